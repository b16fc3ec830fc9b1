//! Tests of the interface between the arena and a game's rules: the `Objective` hooks that the arena calls, what the
//! rules can do through `World`, and the aimed messages that clients send to the rules.

use super::*;
use crate::arena::NotSent;
use crate::geometry::Ray;
use crate::protocol::EndReason;

/// Spawn points for A and B, eight metres apart in the open.
const FACING: [[f32; 3]; 2] = [[0.0; 3], [0.0, 0.0, -8.0]];
/// A point on the body of B, at its spawn point in `FACING`.
const AT_B: [f32; 3] = [0.0, 0.8, -8.0];

#[test]
fn the_rules_learn_of_joins_spawns_the_start_the_end_and_leaves_in_order() {
    take_hook_log();
    let mut yard = Yard::new(json!({}), &FACING);
    yard.0.join(Role::Spectator, None, ArenaClient::new).unwrap();
    yard.0.stop(EndReason::ADMIN);
    yard.0.leave(B);
    let expected = [
        "joined 0 with 100",
        "spawned 0",
        "joined 1 with 100",
        "spawned 1",
        "start",
        "spawned 0",
        "spawned 1",
        "ended",
        "left 1 with 100",
    ];
    assert_eq!(take_hook_log(), expected);
    assert!(!yard.with_world(|world, _| world.is_playing()));
}

#[test]
fn the_rules_learn_of_every_death_whatever_its_cause() {
    let nodes = json!({
        "lava": {"kind": "hurt", "min": [9, 0, 9], "max": [11, 1, 11], "damage": 100},
        "press": {"kind": "door", "min": [-16, 2, -16], "max": [-8, 3, -8], "travel": [0, -2, 0], "trigger": "rules"},
    });
    let mut yard = Yard::new(json!({"health": 20, "respawn_ms": 500, "is_vengeful": true, "node": nodes}), &FACING);
    take_hook_log();
    yard.fire(A, 0, AT_B);
    yard.0.run(100);
    assert_eq!(take_hook_log(), ["died 1 by Some(0) of ray", "died 0 by Some(1) of rules", "spawned 0", "spawned 1"]);
    for (place, cause) in [([10.0, 0.0, 10.0], "volume"), ([-12.0, 0.0, -12.0], "crush"), ([50.0, 0.0, 0.0], "fall")] {
        yard.with_world(move |world, _| (world.teleport(A, place), world.trigger("press")));
        yard.0.run(150);
        assert_eq!(take_hook_log(), [format!("died 0 by None of {cause}"), "spawned 0".into()]);
    }
    let causes = yard
        .events(B)
        .into_iter()
        .filter_map(|it| if let Event::Death { cause, .. } = it { Some(cause) } else { None });
    assert_eq!(causes.collect::<Vec<_>>(), [Cause::Ray, Cause::Rules, Cause::Volume, Cause::Crush, Cause::Fall]);
}

#[test]
fn the_rules_can_refuse_a_shot_and_change_damage_and_heal() {
    let mut yard = Yard::new(json!({"weapon": [{}, {}], "refused_weapon": 1, "harm_times": 3}), &FACING);
    let results = [1, 0].map(|weapon| {
        yard.fire(A, weapon, AT_B);
        let verdict = yard.verdicts(20)[0];
        (verdict.outcome, verdict.damage, yard.me(B).health)
    });
    assert_eq!(results, [(Outcome::Void(VoidReason::Refused), 0, 100), (Outcome::Hit, 60, 40)]);
    yard.assert_predicted();
    assert_eq!(yard.with_world(|world, _| [25, 99, 1].map(|amount| world.heal(B, amount))), [25, 35, 0]);
    assert_eq!(
        yard.with_world(|world, out| (world.harm(&Harm::new(B, 100), out), world.heal(B, 50), world.health(B))),
        (true, 0, 0)
    );
}

#[test]
fn the_rules_can_choose_every_spawn_and_their_generator_repeats() {
    let draws = [0; 2].map(|_| {
        let mut yard = Yard::new(json!({"spawn_at": [7, 0, 9], "respawn_ms": 0}), &FACING);
        yard.hold(east(), 30);
        yard.hold(Controls::default(), 20);
        yard.with_world(|world, out| world.harm(&Harm::new(A, 100), out));
        yard.0.run(30);
        assert_eq!([A, B].map(|id| yard.me(id).position), [[7.0, 0.0, 9.0], [8.0, 0.0, 9.0]]);
        yard.with_world(|world, _| [0; 2].map(|_| world.rng().next_u64()))
    });
    assert!(draws[0] == draws[1] && draws[0][0] != draws[0][1]);
}

#[test]
fn an_aimed_message_comes_once_and_in_order_and_the_rules_see_just_what_its_sender_saw() {
    let mut yard = Yard::new(json!({}), &[[0.0; 3], [-6.0, 0.0, -10.0]]);
    yard.0.conditions(A).loss = 0.1;
    yard.0.run(300);
    take_hook_log();
    let mut seen = Vec::new();
    for number in 0..600u32 {
        let way = if number % 240 < 120 { 1.0 } else { -1.0 };
        yard.0.half(B).set_controls(Controls { walk: [way, 0.0], ..Controls::default() });
        let (eye, [x, y, z]) = (yard.me(A).eye, yard.scene(A).players[0].position);
        // B's body is 0.4 m in radius, so A aims just inside and just outside its edge in turn.
        let (aim, client) = (Aim::towards(eye, [x + [0.38, 0.44][number as usize % 2], y + 0.8, z]), yard.0.half(A));
        client.set_controls(Controls { aim, walk: [-way / 4.0, 0.0], ..Controls::default() });
        client.send_aimed(64, &number).unwrap();
        let (probe, ray) = (client.probe(), Ray { origin: eye, direction: aim.direction() });
        seen.push(format!("{number}: {:?} {:?}", probe.cast(&ray, 50.0), probe.overlap(eye, 12.0)));
        yard.hold(Controls { walk: [-way / 4.0, 0.0], ..Controls::default() }, 1);
    }
    yard.0.run(60);
    assert!((100..500).contains(&seen.iter().filter(|it| it.contains("Some(Struck { target: Player")).count()));
    assert_eq!(take_hook_log(), seen);
}

#[test]
fn an_aimed_message_that_cannot_go_is_refused_and_one_that_the_rules_cannot_read_is_counted() {
    let mut yard = Yard::new(json!({}), &FACING);
    let watcher = yard.0.join(Role::Spectator, None, ArenaClient::new).unwrap();
    yard.0.run(30);
    // Tag 64 is the first that a game may use.
    assert_eq!(yard.0.half(watcher).send_aimed(64, &0), Err(NotSent::NoPlayer));
    let client = yard.0.half(A);
    assert_eq!(
        [client.send_aimed(16, &0), client.send_aimed(64, &[0u8; 128][..])],
        [Err(NotSent::Tag), Err(NotSent::TooLarge)]
    );
    assert_eq!((0..40).map(|_| client.send_aimed(64, &())).position(|it| it == Err(NotSent::TooMany)), Some(32));
    yard.0.run(30);
    assert_eq!((yard.0.counted("malformed_aimed_messages"), yard.0.half(A).send_aimed(64, &0)), (Some(32), Ok(())));
}

#[test]
fn the_rules_can_cast_with_normals_and_overlap_with_or_without_walls_and_show_what_they_do() {
    let mut yard = Yard::new(json!({}), &[[14.0, 0.0, 0.0], [17.0, 0.0, 0.0]]);
    let ray = Ray { origin: [10.0, 0.8, 0.0], direction: [1.0, 0.0, 0.0] };
    let (struck, counts) = yard.with_world(move |world, _| {
        let probe = world.probe();
        let counts = [probe.overlap(ray.origin, 9.0), probe.blast(ray.origin, 9.0), probe.swing(&ray, 3.0, 90.0)]
            .map(|it| it.len());
        let struck = probe.cast(&ray, 50.0);
        world.show_ray(0, &ray, struck);
        world.show_blast(0, ray.origin);
        (struck.unwrap(), counts)
    });
    assert_eq!((struck.target, struck.normal, counts), (Target::Player(A), [-1.0, 0.0, 0.0], [2, 1, 0]));
    let effects: Vec<_> = yard.scenes(B, 20).into_iter().flat_map(|scene| scene.effects).collect();
    let [Effect::Tracer { shooter: None, from, .. }, Effect::Impact { point, .. }, Effect::Blast { centre, .. }] =
        effects[..]
    else {
        panic!("{effects:?}");
    };
    assert_eq!([from, point, centre], [ray.origin, [13.6, 0.8, 0.0], ray.origin]);
}

#[test]
fn a_kill_is_worth_the_same_points_by_a_shot_and_by_the_rules_and_a_suicide_none() {
    let mut yard = Yard::new(json!({"health": 20, "respawn_ms": 100, "kill_points": 7}), &FACING);
    yard.fire(A, 0, AT_B);
    yard.0.run(60);
    assert_eq!(yard.with_world(|world, _| world.score(A)), 7);
    for victim in [B, A] {
        yard.with_world(move |world, out| world.harm(&Harm::new(victim, 20).by(A), out));
        assert_eq!(yard.with_world(|world, _| world.score(A)), 14);
    }
}

#[test]
fn the_rules_and_a_scene_find_a_player_by_its_id() {
    let mut yard = Yard::new(json!({}), &FACING);
    let feet = yard.me(B).position;
    assert_eq!(yard.with_world(|world, _| [B, C].map(|id| world.position(id))), [Some(feet), None]);
    assert_eq!([B, C].map(|id| yard.scene(A).player(id).map(|body| body.position)), [Some(feet), None]);
    assert_eq!(yard.with_world(|world, _| [B, C].map(|id| world.is_alive(id))), [true, false]);
    yard.with_world(|world, out| world.harm(&Harm::new(B, 100), out));
    assert!(!yard.with_world(|world, _| world.is_alive(B)));
}
