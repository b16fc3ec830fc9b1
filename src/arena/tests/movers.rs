//! Tests of movers, which are doors and lifts: what triggers them, how they block shots, and how they carry, push and
//! crush players.

use super::*;
use crate::Rng;

/// Returns a match in which a door at x = 0 stands between A, to its west, and B, to its east. The door slides up, and
/// `keys` adds to its settings. A zone named "bell" lies west of A.
fn match_with_door(keys: Value) -> Yard {
    let mut door = json!({"kind": "door", "min": [-0.1, 0, -20], "max": [0.1, 3, 20], "travel": [0, 3, 0], "speed": 6});
    door.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let bell = json!({"kind": "zone", "min": [-9, 0, -1], "max": [-8, 1, 1]});
    Yard::new(json!({"node": {"door": door, "bell": bell}, "health": 1_000_000}), &[[-6.0, 0.0, 0.0], [6.0, 0.0, 0.0]])
}

/// Returns a match in which A and B stand on a lift that sets off after two seconds, moves by `travel` metres, and
/// comes back. `keys` adds to the lift's settings.
fn match_on_lift(travel: [f32; 3], keys: Value) -> Yard {
    let mut lift = json!({"kind": "lift", "min": [-14, 0, -14], "max": [-8, 0.2, -8], "travel": travel, "speed": 5});
    lift.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    Yard::new(json!({"node": {"lift": lift}, "health": 1_000_000}), &[[-13.0, 0.2, -11.0], [-9.0, 0.2, -11.0]])
}

/// A point on B's body, behind the door.
const AT_B: [f32; 3] = [6.0, 1.0, 0.0];

#[test]
fn a_shut_door_stops_players_and_shots_until_the_rules_open_it_and_then_it_shuts_again() {
    let mut yard = match_with_door(json!({"trigger": "rules", "wait_ms": 1000}));
    assert_eq!((yard.hold(east(), 90).state.position_mm[0], yard.shoot(AT_B).1), (-500, Outcome::Blocked));
    assert_eq!(yard.with_world(|world, _| ["door", "bell"].map(|name| world.trigger(name))), [true, false]);
    yard.0.run(40);
    assert_eq!((yard.scene(A).movers[0], yard.shoot(AT_B).1), ([0.0, 3.0, 0.0], Outcome::Hit));
    assert_eq!(yard.with_world(|world, _| world.mover_offset(0)), [0.0, 3.0, 0.0]);
    assert!(yard.hold(east(), 20).position[0] > 1.0);
    yard.hold(Controls::default(), 200);
    assert_eq!(yard.hold(Controls { walk: [-1.0, 0.0], ..east() }, 60).state.position_mm[0], 500);
    yard.assert_predicted();
}

#[test]
fn a_door_opens_for_a_player_who_comes_near_or_enters_its_zone_and_is_drawn_with_no_jump() {
    for (trigger, way) in [("player", 1.0), ("bell", -1.0)] {
        let mut door = json!({"trigger": trigger, "wait_ms": 500});
        if trigger == "player" {
            door["reach"] = json!(4);
        }
        let mut yard = match_with_door(door);
        let mut heights = Vec::new();
        for tick in 0..200 {
            yard.hold(Controls { walk: [if tick < 25 { way } else { 0.0 }, 0.0], ..east() }, 1);
            heights.push(yard.scene(A).movers[0][1]);
        }
        // The door stays open for as long as the player is there.
        assert!(heights[15] == 0.0 && heights[80..].iter().all(|&height| height == 3.0), "{heights:?}");
        assert!(heights.windows(2).all(|pair| (0.0..0.35).contains(&(pair[1] - pair[0]))), "{heights:?}");
        yard.assert_predicted();
    }
}

#[test]
fn a_shot_passes_a_moving_door_exactly_when_its_shooter_saw_the_way_clear() {
    for keys in [json!({"wait_ms": 100}), json!({"trigger": "rules", "wait_ms": 100})] {
        let (mut yard, mut rng) = (match_with_door(keys), Rng::new(4));
        let outcomes: Vec<_> = (0..150)
            .map(|_| {
                if rng.below(5) == 0 {
                    yard.with_world(|world, _| world.trigger("door"));
                }
                yard.0.run(rng.below(12).into());
                // The line of fire is 1.31 m up at the door.
                let is_clear = yard.scene(A).movers[0][1] > 1.315;
                let outcome = yard.shoot(AT_B).1;
                assert!((outcome == Outcome::Hit) == is_clear, "{outcome:?}");
                outcome
            })
            .collect();
        assert!((30..120).contains(&outcomes.iter().filter(|&&outcome| outcome == Outcome::Hit).count()));
    }
}

#[test]
fn a_lift_carries_its_riders_and_each_draws_itself_and_the_other_on_it() {
    for (travel, keys) in
        [([0.0, 9.0, 0.0], json!({})), ([12.0, 4.0, 0.0], json!({})), ([0.0, 9.0, 0.0], json!({"trigger": "player"}))]
    {
        let (mut yard, mut farthest) = (match_on_lift(travel, keys), 0.0f32);
        for _ in 0..600 {
            let me = yard.hold(Controls::default(), 1);
            let scene = yard.scene(A);
            let (lift, other) = (Vec3::from(scene.movers[0]), scene.players[0]);
            assert!((Vec3::from(me.position) - lift).distance(Vec3::new(-13.0, 0.2, -11.0)) < 0.002, "{lift} {me:?}");
            assert!(
                (Vec3::from(other.position) - lift).distance(Vec3::new(-9.0, 0.2, -11.0)) < 0.002,
                "{lift} {other:?}"
            );
            assert!(me.grounded && Vec3::from(scene.details(B).unwrap().velocity).length() < 0.01);
            farthest = farthest.max(lift.y);
        }
        assert_eq!(farthest, travel[1]);
        yard.assert_predicted();
    }
}

#[test]
fn a_rider_whose_inputs_are_late_is_shown_and_hit_on_its_lift() {
    let mut yard = match_on_lift([12.0, 4.0, 0.0], json!({}));
    yard.0.run(80);
    yard.0.conditions(B).frozen = true;
    for _ in 0..5 {
        let (lift, [x, y, z]) = (Vec3::from(yard.scene(A).movers[0]), yard.scene(A).players[0].position);
        assert!(lift.y > 0.1 && (Vec3::new(x, y, z) - lift).distance(Vec3::new(-9.0, 0.2, -11.0)) < 0.002);
        assert_eq!(yard.shoot([x, y + 1.7, z + 0.1]), (Some(1), Outcome::Hit));
    }
}

#[test]
fn a_jump_from_a_moving_platform_lands_where_it_began() {
    let mut yard = match_on_lift([20.0, 0.0, 0.0], json!({}));
    yard.0.run(70);
    yard.hold(jump(), 1);
    let landed = (0..60).map(|_| yard.hold(Controls::default(), 1)).find(|me| me.grounded).unwrap();
    assert!((landed.position[0] - yard.scene(A).movers[0][0] + 13.0).abs() < 0.1, "{landed:?}");
    assert!((yard.hold(Controls::default(), 30).position[0] - yard.scene(A).movers[0][0] + 13.0).abs() < 0.1);
    yard.assert_predicted();
}

#[test]
fn a_mover_pushes_a_player_and_never_through_the_level_and_crushes_one_with_nowhere_to_go() {
    // Each mover comes at A, who is 1 m from the yard's east wall. The second value is A's final X coordinate in
    // millimetres, or `None` if A is crushed.
    let cases = [
        (json!({"min": [15, 0, -19], "max": [15.01, 3, -5], "travel": [4.1, 0, 0]}), Some(19_510)),
        (json!({"min": [15, 0, -12.05], "max": [16, 3, -11.95], "travel": [4, 0, 0]}), Some(19_600)),
        (json!({"min": [15, 0, -19], "max": [15.01, 3, -5], "travel": [6, 0, 0]}), None),
        (json!({"min": [15, 3, -19], "max": [20, 3.2, -5], "travel": [0, -3, 0]}), None),
    ];
    for ((mut ram, end_mm), speed) in cases.into_iter().flat_map(|case| [(case.clone(), 1), (case, 20)]) {
        (ram["kind"], ram["speed"]) = (json!("door"), json!(speed));
        let mut yard =
            Yard::new(json!({"node": {"ram": ram}, "respawn_ms": 60_000, "armour": 50}), &[[19.0, 0.0, -12.0]]);
        let trace = yard.trace(Controls::default(), 420);
        assert!(trace.iter().all(|me| me.state.position_mm[0] < 19_605 && me.state.position_mm[1] > -5), "{ram}");
        let end = trace[419];
        assert_eq!(end.health > 0, end_mm.is_some(), "{ram} {end:?}");
        assert!(end_mm.is_none_or(|mm| (end.state.position_mm[0] - mm).abs() < 3), "{ram} {end:?}");
    }
}
