//! Tests of what becomes of a dropped flag.

use super::*;

/// Team 0 spawns 3 m from the enemy's flag, which is 6 m from the origin.
const CTF: &str = "mode = 'ctf'
    flags = [[-20, 0, 20], [-6, 0, 0]]
    team_spawns = [[[-9, 0, 0]], [[-20, 0, -20]]]\n";
/// These moves take the enemy's flag and end at the origin.
const TO_THE_ORIGIN: &str = "time_s = 0.5, walk = [1, 0]\ntime_s = 2, walk = [0, 0]\n";

/// Returns a carrier who makes `moves` and leaves the game at `leave_s`, and a watcher who stays.
fn carrier_and_watcher(moves: &str, leave_s: f32) -> [String; 2] {
    [manual("carrier", moves).replace("move =", &format!("leave_s = {leave_s}\nmove =")), manual("watcher", "")]
}

/// Returns the time of the one event of this `kind`, if there is one.
fn time_of(played: &Match, kind: &str) -> Option<f64> {
    let times = Vec::from_iter(played.events(kind).map(|(tick, _)| tick.time_s));
    assert!(times.len() < 2, "{kind} at {times:?}");
    times.first().copied()
}

#[test]
fn a_flag_that_is_dropped_on_a_tram_rides_it() {
    let tram =
        "node.tram = { kind = 'lift', min = [-2, 0, -2], max = [2, 0.3, 2], travel = [12, 0, 0], wait_ms = 3000 }";
    let played = play(&[floor()], &format!("{CTF}{tram}"), 8.0, &carrier_and_watcher(TO_THE_ORIGIN, 2.3));
    let dropped = played.at(2.9).flag(1).position;
    assert_near(dropped, [0.0, 0.3, 0.0], 0.2);
    assert_near(played.at(7.5).flag(1).position, dropped + Vec3::X * 12.0, 0.005);
}

#[test]
fn a_door_that_comes_down_on_a_flag_sends_it_home() {
    for gap in [0.0, 0.2] {
        let door = format!(
            "node.door = {{ kind = 'door', min = [-0.3, 3, -2], max = [0.3, 6, 2], travel = [0, {}, 0], wait_ms = 3000 }}",
            gap - 3.0
        );
        let played = play(&[floor()], &format!("{CTF}{door}"), 5.0, &carrier_and_watcher(TO_THE_ORIGIN, 2.3));
        assert!(time_of(&played, "flag_returned").is_some_and(|time_s| (3.5..4.1).contains(&time_s)));
        assert_near(played.at(4.5).flag(1).position, [-6.0, 0.0, 0.0], 0.0);
    }
}

#[test]
fn a_sliding_door_pushes_a_flag_clear() {
    let door = "node.door = { kind = 'door', min = [-1, 0, 1], max = [1, 3, 4], travel = [0, 0, -3], trigger = 'timer', wait_ms = 3000 }";
    let played = play(&[floor()], &format!("{CTF}{door}"), 5.0, &carrier_and_watcher(TO_THE_ORIGIN, 2.3));
    let flag = played.at(4.5).flag(1);
    assert!(flag.state[0] == 2 && (-2.02..-2.0).contains(&flag.position.z), "{flag:?}");
}

#[test]
fn a_flag_goes_home_at_once_from_lava_and_stays_in_a_mild_hazard() {
    let level =
        [Solid::cuboid([-30.0, -1.0, -30.0], [0.0, 0.0, 30.0]), Solid::cuboid([0.0, -9.0, -30.0], [30.0, -8.0, 30.0])];
    let time_lying = |hazard: &str| {
        let room = format!("{CTF}node.lava = {{ kind = 'hurt', {hazard}, max = [30, -4, 30] }}");
        let moves = "time_s = 0.5, walk = [1, 0]\ntime_s = 2.4, walk = [0, 0]";
        let played = play(&level, &room, 6.0, &carrier_and_watcher(moves, 3.3));
        Some(time_of(&played, "flag_returned")? - time_of(&played, "flag_dropped").unwrap())
    };
    for deadly in
        ["min = [0, -8, -30], damage = 1000", "min = [0, -4.1, -30], damage = 1000", "min = [0, -8, -30], damage = 30"]
    {
        assert!(time_lying(deadly).is_some_and(|seconds| seconds < 0.2), "{deadly}");
    }
    assert_eq!(time_lying("min = [0, -8, -30], damage = 1"), None);
}

#[test]
fn a_carrier_whose_connection_is_lost_drops_the_flag_and_does_not_take_it_again() {
    let carrier = manual("carrier", &format!("{TO_THE_ORIGIN}time_s = 2.5, link = {{ loss = 1 }}"));
    let run = scenario(&[floor()], CTF, 16.0, &[carrier, manual("watcher", "")]).run();
    let played = &run.matches[0];
    let lost_at = time_of(played, "disconnected").unwrap();
    assert_eq!(time_of(played, "flag_dropped"), Some(lost_at));
    let later = played.at(lost_at + 1.0);
    assert_near(later.flag(1).position, later.named("carrier").position, 0.01);
    assert_eq!(later.flag(1).state[0], 2);
}

#[test]
fn a_flag_that_a_late_carrier_drops_where_a_tall_door_has_arrived_goes_home() {
    let carrier = manual("carrier", &format!("{TO_THE_ORIGIN}time_s = 2.5, link = {{ loss = 1 }}"));
    let bots = [carrier, manual("watcher", "")];
    let without_door = scenario(&[floor()], CTF, 16.0, &bots).run();
    let dropped_s = time_of(&without_door.matches[0], "flag_dropped").unwrap();
    // The carrier is half a second behind the room, so the door has not reached it when its connection times out.
    let wait_ms = (1000.0 * dropped_s) as u32 - 300;
    let door = format!(
        "node.door = {{ kind = 'door', min = [-1, 0, 1], max = [1, 5, 4], travel = [0, 0, -2], speed = 20, \
        trigger = 'timer', wait_ms = {wait_ms} }}"
    );
    let run = scenario(&[floor()], &format!("{CTF}{door}"), 16.0, &bots).run();
    let played = &run.matches[0];
    assert_near(played.at(dropped_s).movers[0], [0.0, 0.0, -2.0], 0.0);
    assert!(time_of(played, "flag_returned").is_some_and(|time_s| (time_s - dropped_s).abs() < 0.05));
}
