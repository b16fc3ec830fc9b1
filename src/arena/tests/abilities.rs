//! Tests that each setting of the stock movement does what the docs say, and that the client predicts its effect.

use super::*;

/// Returns a match with the settings `movement`, in which A stands alone on open floor.
fn solo_match(movement: Value) -> Yard {
    Yard::new(json!({"movement": movement}), &[[-12.0, 0.0, -12.0]])
}

/// Returns the eastward speed at each tick of `trace`, in millimetres a second.
fn speeds(trace: &[Me]) -> Vec<i32> {
    trace.iter().map(|me| me.state.velocity_mm_per_s[0]).collect()
}

#[test]
fn by_default_a_player_walks_six_metres_a_second_and_can_neither_sprint_nor_dash() {
    let mut yard = solo_match(json!({}));
    let trace = yard.trace(Controls { sprint: true, dash: true, ..east() }, 60);
    assert!(speeds(&trace) == [6000; 60] && trace[59].state.position_mm[0] == -6000);
    assert_eq!(speeds(&yard.trace(Controls::default(), 1)), [0]);
    yard.assert_predicted();
}

#[test]
fn speed_changes_at_the_acceleration_and_the_friction_and_in_the_air_only_by_steering() {
    let mut yard = solo_match(json!({"acceleration": 120, "friction": 180, "air_acceleration": 6, "sprint_speed": 9}));
    assert_eq!(speeds(&yard.trace(east(), 4)), [2000, 4000, 6000, 6000]);
    assert_eq!(speeds(&yard.trace(Controls { sprint: true, ..east() }, 3)), [8000, 9000, 9000]);
    assert_eq!(speeds(&yard.trace(Controls::default(), 4)), [6000, 3000, 0, 0]);
    yard.hold(Controls { sprint: true, ..east() }, 9);
    yard.hold(Controls { sprint: true, jump: true, ..east() }, 1);
    assert_eq!(speeds(&[yard.trace(Controls::default(), 2), yard.trace(east(), 2)].concat()), [9000; 4]);
    assert_eq!(speeds(&yard.trace(Controls { walk: [-1.0, 0.0], ..east() }, 2)), [8900, 8800]);
    yard.assert_predicted();
}

#[test]
fn each_air_jump_needs_a_new_press_and_landing_gives_them_back() {
    let mut yard = solo_match(json!({"air_jumps": 2}));
    // A jump of 7 m/s under 20 m/s^2 rises for 21 ticks, to 1.17 m.
    assert_eq!(highest_mm(&yard.trace(jump(), 40)), 1168);
    for _ in 0..2 {
        yard.hold(Controls::default(), 120);
        let presses = (0..6).flat_map(|_| [yard.trace(jump(), 1), yard.trace(Controls::default(), 20)].concat());
        assert_eq!(highest_mm(&presses.take(21 * 4).collect::<Vec<_>>()), 3 * 1168);
    }
    yard.assert_predicted();
}

#[test]
fn the_jump_buffer_and_coyote_time_last_exactly_as_long_as_the_config_says() {
    for (ticks, is_forgiven) in [(6, true), (7, false)] {
        let mut yard = solo_match(json!({"early_jump_ms": 100}));
        yard.hold(jump(), 1);
        let in_the_air = yard.trace(Controls::default(), 60).iter().position(|me| me.grounded).unwrap() as u64;
        // The first tick in which the player could jump again is the tick after the landing.
        yard.hold(jump(), 1);
        yard.hold(Controls::default(), in_the_air + 1 - ticks);
        yard.hold(jump(), 1);
        assert_eq!(yard.hold(Controls::default(), 25).position[1] > 1.0, is_forgiven, "early by {ticks}");

        // The player walks off the north side of the platform, and jumps during coyote time or just after it.
        let mut yard = Yard::new(json!({"movement": {"late_jump_ms": 100}}), &[[16.0, 1.5, 16.0]]);
        let north = Controls { walk: [0.0, -1.0], ..east() };
        while yard.hold(north, 1).grounded {}
        yard.hold(north, ticks - 1);
        assert_eq!(yard.hold(jump(), 1).velocity[1] > 6.0, is_forgiven, "late by {ticks}");
        yard.assert_predicted();
    }
}

#[test]
fn a_dash_covers_its_speed_times_its_duration_and_then_waits_for_its_cooldown() {
    let mut yard = solo_match(json!({"dash": {"speed": 18, "duration_ms": 150, "cooldown_ms": 1000}}));
    let dash = Controls { dash: true, aim: Aim::towards([0.0; 3], [1.0, 0.5, 0.0]), ..Controls::default() };
    let trace = yard.trace(dash, 70);
    assert_eq!((speeds(&trace[8..10]), trace[69].state.position_mm), (vec![18_000, 0], [-9300, 0, -12_000]));
    assert_eq!((trace[0].dash_cooldown, trace[30].dash_cooldown, trace[60].dash_cooldown), (1.0, 0.5, 0.0));

    // A player who presses the button in every other tick dashes once a second, for 9 ticks each time.
    let mashed = (0..75).flat_map(|_| [yard.hold(Controls::default(), 1), yard.hold(dash, 1)]).collect::<Vec<_>>();
    assert_eq!(speeds(&mashed).into_iter().filter(|&speed| speed > 0).count(), 3 * 9);
    yard.assert_predicted();
}

#[test]
fn the_correction_for_a_push_is_smoothed_away_and_a_teleport_is_not_smoothed() {
    let mut yard = solo_match(json!({}));
    yard.with_world(|world, _| world.push(A, [5.0, 7.0, 0.0]));
    let trace = yard.trace(Controls::default(), 90);
    // The player flies for 41 ticks, and then skids for v^2 / 2a.
    assert!((trace[89].position[0] + 12.0 - 5.0 * 41.0 / 60.0 - 25.0 / 80.0).abs() < 0.1, "{:?}", trace[89]);
    let longest_step =
        |place: fn(&Me) -> Vec3| trace.windows(2).map(|it| place(&it[0]).distance(place(&it[1]))).fold(0.0, f32::max);
    assert!(longest_step(|me| me.position.into()) > 1.0);
    assert!(longest_step(|me| Vec3::from(me.position) + Vec3::from(me.offset)) < 0.4);
    assert_eq!((trace[89].offset, yard.0.half(A).corrections()), ([0.0; 3], 1));

    yard.with_world(|world, _| world.teleport(A, [-9.0, 0.0, -11.0]));
    assert!(yard.trace(Controls::default(), 20).iter().all(|me| me.offset == [0.0; 3]));
}

#[test]
fn others_are_drawn_with_their_velocity_and_footing_and_weapon() {
    let mut yard = Yard::new(json!({"weapon": [{}, {}]}), &[[-12.0, 0.0, -12.0], [0.0; 3]]);
    yard.hold(Controls { weapon: 1, crouch: true, ..east() }, 30);
    let seen = *yard.scene(B).details(A).unwrap();
    assert!(Vec3::from(seen.velocity).distance(Vec3::X * 3.0) < 0.01, "{seen:?}");
    assert_eq!((seen.grounded, seen.crouched, seen.weapon, yard.scene(B).details(B)), (true, true, 1, None));
    yard.hold(jump(), 20);
    let seen = *yard.scene(B).details(A).unwrap();
    assert!(!seen.grounded && seen.velocity[1] > 2.0, "{seen:?}");
    assert_eq!(yard.0.half(B).settings::<Value>().unwrap()["movement"]["crouch_speed"], 3.0);
}

#[test]
fn a_hitbox_with_a_pivot_follows_the_pitch_of_the_aim() {
    let head = json!({"name": "head", "a": [0, 1.6, 0], "radius": 0.1, "pivot": [0, 1.2, 0]});
    let mut yard = Yard::new(json!({"hitbox": {"standing": [head]}}), &[[0.0, 0.0, 3.0], [0.0, 0.0, -3.0]]);
    // B faces -X and looks straight down, so its head is ahead of the pivot and level with it.
    let (upright, bowed) = ([0.0, 1.6, -3.0], [-0.4, 1.2, -3.0]);
    assert_eq!([upright, bowed].map(|point| yard.shoot(point).1), [Outcome::Hit, Outcome::Miss]);
    yard.0.half(B).set_controls(Controls { aim: Aim { yaw: 1 << 14, pitch: i16::MIN }, ..Controls::default() });
    yard.0.run(30);
    assert_eq!([upright, bowed].map(|point| yard.shoot(point).1), [Outcome::Miss, Outcome::Hit]);
    let body = yard.scene(A).players[0];
    assert!(Vec3::from(yard.0.half(A).hitboxes().placed(&body).next().unwrap().1).distance(bowed.into()) < 0.001);
}

#[test]
fn a_movement_key_that_is_out_of_range_or_unknown_is_named_in_the_error() {
    assert_eq!(
        settings_error(json!({"movement": {"dash": {"speed": 500}}})),
        "movement.dash.speed: must be from 0 to 120, not 500"
    );
    assert!(settings_error(json!({"movement": {"dash": {"sped": 5}}})).starts_with("movement.dash.sped: unknown key"));
}
