//! Tests of volumes, which are boxes that act on the players who touch them: jump pads, teleporters, hurt volumes,
//! ladders and zones.

use super::*;

/// Returns a match with one volume named "it", which is 2 m square and `height` metres high. A starts about 2 m west of
/// the volume.
fn match_beside_volume(mut node_settings: Value, height: f32) -> Yard {
    (node_settings["min"], node_settings["max"]) = (json!([-10, 0, -13]), json!([-8, height, -11]));
    Yard::new(json!({"node": {"it": node_settings}, "respawn_ms": 9000}), &[[-12.45, 0.0, -12.0], [0.0; 3]])
}

#[test]
fn a_pad_throws_a_player_in_the_tick_after_its_touch() {
    let mut yard = match_beside_volume(json!({"kind": "pad", "velocity": [0, 12, 4]}), 0.05);
    // A's collider is 0.4 m in radius, so 21 steps of 0.1 m reach the box.
    let heights: Vec<i32> = yard.trace(east(), 22).iter().map(|me| me.state.position_mm[1]).collect();
    assert_eq!(heights[20..], [0, 194]);
    let flight = yard.trace(Controls::default(), 80);
    assert!((highest_mm(&flight) - 3700).abs() < 20 && flight[30].velocity[2] == 4.0, "{}", highest_mm(&flight));
    yard.assert_predicted();
}

#[test]
fn an_aimed_pad_throws_a_player_through_its_peak_from_wherever_it_is_touched() {
    for z in [-0.3, 0.0, 0.3] {
        let mut yard = match_beside_volume(json!({"kind": "pad", "to": [-3, 6, -9]}), 0.05);
        while yard.hold(Controls { walk: [0.9, z], ..east() }, 1).grounded {}
        let flight = yard.trace(Controls::default(), 90);
        let nearest = flight.iter().map(|me| Vec3::from(me.position).distance(Vec3::new(-3.0, 6.0, -9.0)));
        assert!(nearest.fold(9.0, f32::min) < 0.1 && (highest_mm(&flight) - 6000).abs() < 10);
        yard.assert_predicted();
    }
}

#[test]
fn a_teleporter_moves_a_player_once_at_any_speed_and_nobody_sees_it_on_the_way() {
    let gate =
        |x: f32, to: f32| json!({"kind": "teleporter", "min": [x, 0, -13], "max": [x, 2, -11], "to": [to, 0, -12]});
    for speed in [6, 120] {
        // Each teleporter leads into the other.
        let settings = json!({"node": {"in": gate(-9.0, 9.0), "out": gate(9.0, -9.0)}, "movement": {"speed": speed}});
        let mut yard = Yard::new(settings, &[[-12.0, 0.0, -12.0], [0.0; 3]]);
        assert!((0..40).any(|_| yard.hold(east(), 1).position == [9.0, 0.0, -12.0]));
        for _ in 0..40 {
            assert_eq!(yard.hold(Controls::default(), 1).position, [9.0, 0.0, -12.0]);
            assert!(yard.scene(B).players[0].position[0].abs() >= 9.0);
        }
        yard.assert_predicted();
    }
}

#[test]
fn a_hurt_volume_hurts_at_once_and_at_each_interval_even_if_inputs_are_held_back() {
    for is_frozen in [false, true] {
        let mut yard = match_beside_volume(json!({"kind": "hurt", "damage": 30, "interval_ms": 500}), 0.05);
        yard.hold(east(), 21);
        assert_eq!(yard.hold(Controls::default(), 15).health, 70);
        yard.0.conditions(A).frozen = is_frozen;
        yard.0.run(130);
        let events = yard.events(B);
        assert_eq!(
            events.iter().filter(|event| matches!(event, Event::Damage { amount: 30, shooter: None, .. })).count(),
            4
        );
        assert_eq!(
            events.last(),
            Some(&Event::Death { victim: A, killer: None, cause: Cause::Volume, weapon: None, part: None })
        );
    }
}

#[test]
fn a_ladder_is_climbed_and_held_and_left_at_either_end_or_by_a_leap() {
    // The ladder is on the west face of a pillar that is 3 m high.
    let ladder = json!({"kind": "ladder", "min": [4.1, 0, 4.5], "max": [4.2, 3, 5.5]});
    let mut yard = Yard::new(json!({"node": {"rungs": ladder}}), &[[3.0, 0.0, 5.0]]);
    let (west, down) = (Controls { walk: [-1.0, 0.0], ..east() }, Aim { yaw: 0, pitch: -20_000 });
    while !yard.hold(east(), 1).state.abilities.climbing {}
    assert_eq!(yard.hold(east(), 29).state.position_mm, [3800, 1500, 5000]);
    assert_eq!(yard.hold(Controls::default(), 30).state.position_mm, [3800, 1500, 5000]);
    assert_eq!(yard.hold(west, 10).state.position_mm, [3800, 1000, 5000]);
    assert_eq!(yard.hold(Controls { aim: down, ..east() }, 10).state.position_mm, [3800, 500, 5000]);
    assert!(yard.hold(west, 20).grounded && yard.me(A).position[0] < 3.2);

    assert!(
        (0..100).any(|_| yard.hold(east(), 1).position[0] > 4.6)
            && yard.hold(Controls::default(), 30).position[1] == 3.0
    );
    // A player who walks backwards over the edge takes hold of the ladder.
    assert!((0..30).any(|_| yard.hold(west, 1).state.abilities.climbing));
    assert!(yard.hold(west, 20).state.abilities.climbing && yard.hold(jump(), 1).velocity[0] == -3.0);
    assert!(yard.hold(Controls::default(), 60).position[0] < 2.5);
    yard.assert_predicted();
}

#[test]
fn the_rules_can_ask_who_is_in_a_zone() {
    let mut yard = match_beside_volume(json!({"kind": "zone"}), 2.0);
    yard.hold(east(), 40);
    let names =
        yard.with_world(|world, _| [A, B].map(|id| world.volumes_at(id).map(|it| it.name.clone()).collect::<String>()));
    assert_eq!(names, ["it", ""]);
}

#[test]
fn an_invalid_node_is_named_in_the_error() {
    let cases = [
        (json!({"kind": "pad"}), "node.it.kind: a pad needs `velocity` or `to`"),
        (json!({"kind": "pad", "to": [0, 0, 0]}), "node.it.to: is the top of the arc"),
        (json!({"kind": "pad", "to": "sky"}), "node.it.to: the level has no node of that name"),
        (json!({"kind": "pad", "to": 3}), "node.it.to: expected a node's name in quotes, or [x, y, z]"),
        (json!({"kind": "pad", "to": [0, 9, 0], "velocity": [0, 9, 0]}), "node.it.to: give either this or `velocity`"),
        (json!({"kind": "hurt", "speed": 3}), "node.it.speed: means nothing for a hurt volume"),
        (json!({"kind": "ladder"}), "node.it.kind: a ladder needs a wall behind its middle"),
        (json!({"kind": "door", "travel": [0, 3, 0], "trigger": "bell"}), "node.it.trigger: must be \"timer\""),
        (json!({"kind": "lift", "travel": [0, 3, 0], "speed": 0}), "node.it.speed: must be from 0.1 to 20"),
        (json!({"kind": "trap"}), "node.it.kind: unknown value `trap`"),
        (json!({}), "node.it.kind: is needed"),
    ];
    for (mut node_settings, words) in cases {
        (node_settings["min"], node_settings["max"]) = (json!([0, 0, 0]), json!([1, 1, 1]));
        let said = settings_error(json!({"node": {"it": node_settings}}));
        assert!(said.starts_with(words), "{said}");
    }
    assert!(
        settings_error(json!({"node": {"it": {"kind": "zone"}}}))
            .starts_with("node.it: the level has no node of that name")
    );
}
