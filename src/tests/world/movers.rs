//! Tests of how players, projectiles, blasts and pickups meet a moving surface.

use super::*;

/// Returns the config of a deck that is 120 m square and 0.3 m thick, with its top at the height 0. The deck moves
/// steadily at `velocity` from the start, or stays at rest if that is zero.
fn deck(velocity: [f32; 3]) -> String {
    let speed = Vec3::from(velocity).length();
    let motion = if speed == 0.0 {
        "travel = [0, 1, 0], trigger = 'rules'".into()
    } else {
        format!("travel = {:?}, speed = {speed}, wait_ms = 0", velocity.map(|axis| axis * 15.0))
    };
    format!("node.deck = {{ kind = 'lift', min = [-60, -0.3, -60], max = [60, 0, 60], {motion} }}\n")
}

/// Returns a level that is far below any deck.
fn abyss() -> [Solid; 1] {
    [floor().moved(Vec3::NEG_Y * 200.0)]
}

/// Returns the path of the player `name` over the deck, from 1 s on.
fn path_on_deck(played: &Match, name: &str) -> Vec<Vec3> {
    played.ticks.iter().skip(60).take(200).map(|tick| tick.named(name).position - tick.movers[0]).collect()
}

#[track_caller]
fn assert_same_path(actual: &[Vec3], expected: &[Vec3]) {
    assert_eq!(actual.len(), expected.len());
    actual.iter().zip(expected).for_each(|(&actual, &expected)| assert_near(actual, expected, 0.05));
}

#[test]
fn every_rocket_at_a_rising_lift_bursts_on_top_of_its_deck() {
    let shots = String::from_iter((0..40).map(|shot| {
        let (time_s, ahead) = (1.0 + 0.117 * shot as f32, 2000 + 250 * shot);
        format!("time_s = {time_s}, look_at = [0, -10000, {ahead}], fire = true\n")
    }));
    for speed in [3.0, 8.0, 20.0] {
        let room = format!(
            "spawns = [[0, 0, 0], [0.5, 0, 0]]\nhealth = 1000000\n{}\
             weapon = [{{ projectile = {{ speed = 25 }}, splash = {{ radius = 5, damage = 60 }} }}]",
            deck([0.0, speed, 0.0])
        );
        let played = play(&abyss(), &room, 6.5, &[manual("shooter", &shots), manual("witness", "")]);
        let heights = Vec::from_iter(played.events("blast").map(|(_, blast)| blast.position.y - blast.movers[0].y));
        assert_eq!(heights.len(), 40);
        assert!(heights.iter().all(|height| (0.0..0.02).contains(height)), "at {speed} m/s: {heights:?}");
        let splashes = played.ticks.iter().flat_map(|tick| tick.hits()).filter(|hit| hit.victim == Some(1));
        assert_eq!(splashes.count(), 40);
    }
}

#[test]
fn a_rocket_jump_on_a_lift_hurts_and_throws_as_it_does_at_rest() {
    let jump = |speed: f32| {
        let room = format!(
            "spawns = [[0, 0, 0]]\nhealth = 1000\n{}\
             weapon = [{{ projectile = {{ speed = 25 }}, splash = {{ radius = 3, damage = 60, knockback = 11 }} }}]",
            deck([0.0, speed, 0.0])
        );
        let run =
            scenario(&abyss(), &room, 5.0, &[manual("rider", "time_s = 1.5, look_at = [0, -10000, 0], fire = true")])
                .run();
        assert_eq!(run.bots.get("rider", "corrections"), Some(0.0));
        let played = &run.matches[0];
        let damage: u32 = played.ticks.iter().flat_map(|tick| tick.hits()).map(|hit| hit.damage).sum();
        (damage, path_on_deck(played, "rider").iter().map(|place| place.y).fold(0.0, f32::max))
    };
    let (damage_at_rest, height_at_rest) = jump(0.0);
    // A push of nearly 11 m/s against a gravity of 20 m/s² rises nearly 3 m.
    assert!(damage_at_rest == 30 && (2.5..3.0).contains(&height_at_rest), "{damage_at_rest} {height_at_rest}");
    for speed in [1.0, 3.0, -3.0, 10.0, -10.0] {
        let (damage, height) = jump(speed);
        assert!(
            damage == damage_at_rest && (height - height_at_rest).abs() < 0.05,
            "at {speed} m/s: {damage} {height}"
        );
    }
}

#[test]
fn a_jump_on_a_moving_deck_goes_where_it_does_on_a_deck_at_rest() {
    let moves = "
        time_s = 1.2, walk = [0, 1], hold = ['jump']
        time_s = 2.0, walk = [1, 0]
        time_s = 2.8, walk = [-1, 0]
        time_s = 3.6, walk = [0, 0], hold = []";
    for movement in ["", "acceleration = 60, air_acceleration = 16"] {
        let path = |velocity| {
            let room = format!("spawns = [[0, 0, 0]]\nmovement = {{ {movement} }}\n{}", deck(velocity));
            path_on_deck(&play(&abyss(), &room, 5.0, &[manual("rider", moves)]), "rider")
        };
        let at_rest = path([0.0; 3]);
        assert!(at_rest.iter().any(|place| place.y > 1.0 && place.z > 1.0));
        for velocity in [[3.0, 0.0, 0.0], [10.0, 0.0, 0.0], [0.0, -8.0, 0.0], [-4.3, 7.0, 2.9]] {
            assert_same_path(&path(velocity), &at_rest);
        }
    }
}

#[test]
fn a_player_who_jumps_from_a_rising_lift_into_a_ceiling_falls_at_once() {
    let room = "spawns = [[0, 0.3, 0]]
        node.lift = { kind = 'lift', min = [-2, 0, -2], max = [2, 0.3, 2], travel = [0, 4, 0], speed = 8, wait_ms = 2000 }";
    let ceiling = Solid::cuboid([-5.0, 7.0, -5.0], [5.0, 8.0, 5.0]);
    let rider = manual("rider", "time_s = 2.1, hold = ['jump']\ntime_s = 2.15, hold = []");
    let played = play(&[floor(), ceiling], room, 4.0, &[rider]);
    let at_ceiling = played.ticks.iter().flat_map(|tick| &tick.players).filter(|player| player.position.y > 5.19);
    assert!((1..5).contains(&at_ceiling.count()));
}

#[test]
fn a_dash_ends_at_walking_speed_whatever_interrupts_it() {
    let tram = "{ kind = 'lift', min = [-2, 0, -2], max = [1, 1, 2], travel = [0, 0, -20], speed = 0.5, wait_ms = 0 }";
    let pad = "{ kind = 'pad', min = [1.5, 0, -1], max = [2, 0.2, 1], velocity = [0, 8, 0] }";
    let unused = "{ kind = 'zone', min = [9, 0, 9], max = [10, 1, 10] }";
    let blast = "time_s = 0.98, look_at = [0, -10000, 0], fire = true";
    for (height, node, shot) in [(1, tram, ""), (0, pad, ""), (0, unused, blast)] {
        let room = format!(
            "spawns = [[0, {height}, 0]]\nmovement = {{ dash = {{}} }}\nnode.thing = {node}\n\
             weapon = [{{ projectile = {{ speed = 25 }}, splash = {{ radius = 4, knockback = 1, self_share = 0 }} }}]"
        );
        let moves = format!("{shot}\ntime_s = 1, walk = [1, 0], hold = ['dash']\ntime_s = 1.15, hold = ['jump']");
        let played = play(&[floor()], &room, 4.0, &[manual("dasher", &moves)]);
        let x_at = |time_s| played.at(time_s).named("dasher").position.x;
        assert!(x_at(1.6) > 3.0, "{node}");
        assert!((5.9..6.5).contains(&(x_at(3.0) - x_at(2.0))), "{node}: {}", x_at(3.0) - x_at(2.0));
    }
}

#[test]
fn a_grenade_rides_a_tram_and_goes_off_under_a_door() {
    let grenade = "weapon = [{ projectile = { speed = 3, gravity = 14, bounce = 0.1, fuse_ms = 4000 }, splash = { radius = 1 } }]";
    let thrower = [manual("thrower", "time_s = 0.5, look_at = [10000, -10000, 0], fire = true")];
    let played = play(&abyss(), &format!("spawns = [[0, 0, 0]]\n{}{grenade}", deck([0.0, 2.0, 6.0])), 5.0, &thrower);
    let (_, blast) = played.events("blast").next().unwrap();
    let resting = &played.at(2.5).projectiles[0];
    assert_near(blast.position - blast.movers[0], resting.from - resting.movers[0], 0.05);

    let door =
        "node.door = { kind = 'door', min = [0.5, 3, -2], max = [2.5, 6, 2], travel = [0, -3, 0], wait_ms = 1000 }";
    let played = play(&[floor()], &format!("spawns = [[0, 0, 0]]\n{door}\n{grenade}"), 5.0, &thrower);
    // The door is shut after 2 s, long before the fuse runs out.
    let (tick, blast) = played.events("blast").next().unwrap();
    assert!(tick.time_s < 2.3 && blast.position.y < 3.0 + blast.movers[0].y, "{} {blast:?}", tick.time_s);
}

#[test]
fn a_pickup_and_a_spawn_on_a_platform_travel_with_it() {
    let room = format!(
        "spawns = [[0, 0, 0], [5, 0, 0]]\n{}node.vest = {{ kind = 'pickup', at = [5, 0.5, 3], armour = 50 }}",
        deck([4.0, 1.0, 0.0])
    );
    let latecomer = manual("latecomer", "time_s = 3, walk = [0, 1]").replace("move =", "join_s = 2\nmove =");
    let played = play(&abyss(), &room, 4.0, &[manual("first", ""), latecomer]);
    let tick = played.at(2.9);
    assert_near(tick.named("latecomer").position - tick.movers[0], [5.0, 0.0, 0.0], 0.005);
    assert_near(tick.entities[0].position - tick.movers[0], [5.0, 0.5, 3.0], 0.005);
    assert_eq!(Vec::from_iter(played.events("picked_up").map(|(_, event)| event.player)), [Some(1)]);
}

#[test]
fn a_crushed_player_cannot_fire_from_inside_the_lift() {
    let room = "spawns = [[0, 0, 0]]
        weapon = [{ cooldown_ms = 30 }]
        node.lift = { kind = 'lift', min = [-2, 3, -2], max = [2, 3.4, 2], travel = [0, -3, 0], wait_ms = 1000 }";
    let shots = String::from_iter((20..50).map(|step| format!("time_s = {}, fire = true\n", f64::from(step) * 0.04)));
    let played = play(&[floor()], room, 2.5, &[manual("victim", &shots)]);
    let (crushed, _) = played.events("died").next().unwrap();
    let (before, after): (Vec<_>, Vec<_>) = played.events("shot").partition(|(tick, _)| tick.tick <= crushed.tick);
    assert!(!before.is_empty() && before.iter().all(|(_, shot)| shot.refused.is_none()));
    assert!(!after.is_empty() && after.iter().all(|(_, shot)| shot.refused.is_some()), "{after:?}");
}

#[test]
fn a_pickup_and_a_flag_ride_a_lift_that_starts_flush_with_the_floor() {
    let room = "mode = 'ctf'
        flags = [[-20, 0, 20], [1, 0, 1]]
        team_spawns = [[[-9, 0, 0]], [[9, 0, 0]]]
        node.lift = { kind = 'lift', min = [-2, -0.3, -2], max = [2, 0, 2], travel = [0, 4, 0], speed = 4, wait_ms = 1000 }
        node.medkit = { kind = 'pickup', at = [-1, 0.5, -1], health = 25 }";
    let played = play(&[floor()], room, 3.0, &[manual("red", ""), manual("blue", "")]);
    let heights = Vec::from_iter(played.at(2.5).entities.iter().map(|entity| entity.position.y));
    assert_eq!(heights, [4.5, 0.0, 4.0]);
}

#[test]
fn a_weightless_player_who_spawns_on_a_moving_lift_does_not_drift() {
    let room = format!("spawns = [[0, 0, 0]]\nmovement.gravity = 0\n{}", deck([3.0, 0.0, 0.0]));
    let played = play(&abyss(), &room, 3.0, &[manual("ada", "")]);
    assert_near(played.at(2.9).named("ada").position, played.at(1.0).named("ada").position, 0.0);
}

#[test]
fn an_air_jump_beside_a_descending_lift_goes_up() {
    let room = "spawns = [[0, 40, 0]]
        movement.air_jumps = 1
        node.lift = { kind = 'lift', min = [-1, 39, -1], max = [1, 40, 1], travel = [0, -39, 0], speed = 8, wait_ms = 0 }";
    let moves = "time_s = 1, walk = [1, 0]\ntime_s = 1.5, hold = ['jump']";
    let played = play(&[floor()], room, 2.5, &[manual("ada", moves)]);
    let [before, after] = [1.62, 1.85].map(|time_s| played.at(time_s).named("ada").position.y);
    assert!(after > before + 0.5, "{before} {after}");
}

#[test]
fn a_player_whose_legs_a_door_traps_does_not_slip_through_the_door() {
    let room = "spawns = [[1.5, 0, 0]]
        node.door = { kind = 'door', min = [0, 0, -9], max = [0.28, 0.75, 9], travel = [2, 0, 0], speed = 7, wait_ms = 1000 }";
    let played = play(&[floor(), Solid::cuboid([2.0, 0.0, -9.0], [3.0, 4.0, 9.0])], room, 1.8, &[manual("ada", "")]);
    let is_behind_the_door = |tick: &TraceTick| {
        tick.players
            .iter()
            .any(|player| player.alive && player.position.y < 0.3 && player.position.x < tick.movers[0].x)
    };
    assert!(!played.ticks.iter().any(is_behind_the_door));
    assert!(played.at(1.7).movers[0].x > 1.9);
}

/// A tram that sets out after a second, and passes through `wall_across_the_track`.
const TRAM: &str = "spawns = [[0, 0.3, 0]]
    node.tram = { kind = 'lift', min = [-2, 0, -2], max = [2, 0.3, 2], travel = [20, 0, 0], speed = 6, wait_ms = 1000 }\n";

/// Returns a floor, and a wall from X = 8 to X = 12.
fn wall_across_the_track() -> [Solid; 2] {
    [floor(), Solid::cuboid([8.0, 0.0, -9.0], [12.0, 4.0, 9.0])]
}

#[test]
fn a_rider_whose_inputs_are_late_is_not_shown_inside_a_wall() {
    let played = play(&wall_across_the_track(), TRAM, 3.0, &[manual("rider", "time_s = 2.1, freeze_ms = 450")]);
    let farthest = played.ticks.iter().flat_map(|tick| &tick.players).map(|rider| rider.position.x).fold(0.0, f32::max);
    assert!((farthest - 7.6).abs() < 0.005, "{farthest}");
}

#[test]
fn a_player_whose_inputs_are_late_does_not_respawn_on_a_tram_inside_a_wall() {
    let lava = "node.lava = { kind = 'hurt', damage = 1000, min = [-9, 0, -9], max = [30, 9, 9] }";
    let room = format!("respawn_ms = 100\n{TRAM}{lava}");
    let bots = [manual("rider", "time_s = 0.5, link = { loss = 1 }")];
    let played = play(&wall_across_the_track(), &room, 8.5, &bots);
    // The tram comes back out of the wall after 7.4 s, and the rider is half a second behind the room.
    let spawns = played.events("spawned").filter(|(tick, _)| tick.time_s > 6.5);
    let places = Vec::from_iter(spawns.map(|(tick, _)| tick.named("rider").position.x));
    assert!(places.iter().any(|&x| x > 1.0) && places.iter().all(|&x| x < 4.7), "{places:?}");
}
