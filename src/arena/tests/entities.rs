//! Tests of a game's own entities: how they are replicated to clients, and how lag-compensated shots hit them.

use super::*;
use crate::rewind::EntityId;

/// Returns a match that has the entity kinds `MONSTER`, `CRATE` and `FLAG`, with A alone at the origin.
fn match_with_entities(mut settings: Value) -> Yard {
    settings["has_entities"] = json!(true);
    Yard::new(settings, &[[0.0; 3]])
}

/// Has the rules spawn `entity`, waits until the clients draw it, and returns its id.
fn spawn(yard: &mut Yard, entity: Entity) -> EntityId {
    let id = yard.with_world(move |world, _| world.spawn_entity(entity)).unwrap();
    yard.0.run(3 * ONE_WAY_TICKS);
    id
}

#[test]
fn an_entity_is_drawn_with_its_kind_team_and_state_until_it_is_removed() {
    let mut yard = match_with_entities(json!({}));
    let flag = Entity {
        team: Some(1),
        state: [i32::MIN, 0, -1, 7],
        aim: Aim { yaw: 640, pitch: -512 },
        ..Entity::new(FLAG, [1.0, 2.0, -3.5])
    };
    let id = spawn(&mut yard, flag);
    assert_eq!((&yard.scene(A).entities[..], EntityId::from_bits(id.to_bits())), (&[(id, flag)][..], id));
    assert_eq!(yard.with_world(move |world, _| [0; 2].map(|_| world.remove_entity(id))), [Some(flag), None]);
    yard.0.run(3 * ONE_WAY_TICKS);
    assert_eq!(yard.scene(A).entities, []);
}

#[test]
fn a_moving_entity_is_hit_where_it_was_drawn_and_the_verdict_and_the_reply_name_it() {
    let mut yard = match_with_entities(json!({}));
    let id =
        spawn(&mut yard, Entity { aim: Aim { yaw: 32_768, pitch: 0 }, ..Entity::new(MONSTER, [-8.0, 1.62, -12.0]) });
    for tick in 0..50 {
        if tick == 30 {
            let [x, y, z] = yard.scene(A).entities[0].1.position;
            let fired = yard.fire(A, 0, [x, y, z + 1.0]);
            assert_eq!((fired.pellets[0].player(), fired.pellets[0].hits[0].target), (None, Target::Entity(id)));
        }
        yard.with_world(move |world, _| world.change_entity(id, |it| it.position[0] += 0.3));
    }
    let [verdict] = yard.verdicts(0)[..] else { panic!("not one verdict") };
    let hit = verdict.entity_hit().unwrap();
    assert_eq!((verdict.outcome, verdict.player_hit(), verdict.damage), (Outcome::Hit, None, 40));
    assert_eq!((hit.id, hit.kind, hit.part), (id, MONSTER, 1));
    assert!(
        yard.events(A)
            .iter()
            .any(|it| matches!(it, Event::Verdict(reply) if (reply.hit, reply.part) == (Some(Target::Entity(id)), 1)))
    );
}

#[test]
fn a_shot_at_a_removed_entity_does_not_hurt_the_next_entity_in_its_slot() {
    let mut yard = match_with_entities(json!({"max_entities": 1}));
    let monster = Entity::new(MONSTER, [0.0, 1.0, -5.0]);
    let old = spawn(&mut yard, monster);
    yard.fire(A, 0, [0.0, 1.0, -5.0]);
    let (full, new) = yard.with_world(move |world, _| {
        (world.spawn_entity(monster), world.remove_entity(old).and_then(|it| world.spawn_entity(it)))
    });
    assert!(full.is_none() && new.is_some_and(|new| new != old));
    assert_eq!(yard.verdicts(20)[0].outcome, Outcome::Void(VoidReason::OldLife));
    assert_eq!(
        yard.with_world(move |world, _| (world.entity(old).copied(), world.spawn_entity(Entity::new(3, [0.0; 3])))),
        (None, None)
    );
}

#[test]
fn an_entity_shields_a_player_only_if_it_has_a_hitbox_and_an_allied_entity_is_unhurt() {
    let cases = [
        (CRATE, None, Outcome::Hit, true),
        (CRATE, Some(0), Outcome::Blocked, true),
        (FLAG, None, Outcome::Hit, false),
    ];
    for (kind, team, outcome, is_met) in cases {
        let mut yard = Yard::new(json!({"has_entities": true, "teams": 2}), &[[0.0; 3], [0.0, 0.0, -8.0]]);
        spawn(&mut yard, Entity { team, ..Entity::new(kind, [0.0, 0.0, -7.0]) });
        yard.fire(A, 0, [0.0, 0.6, -8.0]);
        let verdict = yard.verdicts(20)[0];
        assert_eq!(
            (verdict.outcome, verdict.entity_hit().is_some(), verdict.player_hit().is_none()),
            (outcome, is_met, is_met)
        );
    }
}

#[test]
fn blasts_and_swings_reach_entities_and_a_projectile_meets_one_that_runs_onto_it() {
    let weapons =
        json!([{"splash": {"radius": 2}}, {"range": 3, "melee": {}}, {"range": 10, "projectile": {"speed": 1}}]);
    let mut yard = match_with_entities(json!({"weapon": weapons}));
    let id = spawn(&mut yard, Entity::new(CRATE, [2.0, 0.5, -2.5]));
    let met = |verdicts: Vec<Verdict>| {
        verdicts.iter().filter_map(|it| Some((it.entity_hit()?.id, it.cause, it.damage))).collect::<Vec<_>>()
    };
    yard.fire(A, 0, [2.0, 0.0, -3.6]);
    // The ray passes under the crate, and the blast is 1 m behind the crate and 0.5 m below it.
    assert_eq!(met(yard.verdicts(20)).len(), 1);
    yard.fire(A, 1, [0.0, 1.62, -9.0]);
    assert_eq!(met(yard.verdicts(20)), [(id, Cause::Swing, 20)]);
    yard.fire(A, 2, [-9.0, 1.62, 0.0]);
    yard.0.run(120);
    let monster = yard.with_world(|world, _| world.spawn_entity(Entity::new(MONSTER, [-2.1, 1.62, 0.0]))).unwrap();
    assert_eq!(met(yard.verdicts(20)), [(monster, Cause::Projectile, 20)]);
}

#[test]
fn a_teleported_entity_is_never_drawn_on_the_way_and_a_new_match_removes_all() {
    let mut yard = match_with_entities(json!({}));
    let id = spawn(&mut yard, Entity::new(MONSTER, [0.0; 3]));
    yard.with_world(move |world, _| world.teleport_entity(id, [9.0, 0.0, 0.0]));
    let mut places: Vec<_> = yard.scenes(A, 20).iter().map(|scene| scene.entities[0].1.position[0]).collect();
    places.dedup();
    assert_eq!(places, [0.0, 9.0]);
    yard.0.start();
    assert_eq!(yard.scenes(A, 20)[19].entities, []);
}

#[test]
fn a_client_ends_up_with_just_what_the_room_has_whatever_is_lost_and_however_small_its_datagrams() {
    for (seed, datagram_bytes) in (0..6).zip([1120, 300, 120].into_iter().cycle()) {
        let mut yard = match_with_entities(json!({"max_entities": 120}));
        (yard.0.conditions(A).loss, yard.0.conditions(A).datagram_bytes) = (0.3, datagram_bytes);
        for tick in 0..400 {
            if tick == 200 && seed > 2 {
                yard.0.reconnect(A);
            }
            yard.with_world(move |world, _| change_entities_at_random(world, &mut crate::Rng::new(seed << 32 | tick)));
        }
        yard.0.run(200);
        let truth: Vec<_> = yard.with_world(|world, _| world.entities().map(|(id, &entity)| (id, entity)).collect());
        assert!(truth.len() > 30);
        assert_eq!(yard.scene(A).entities, truth, "{seed}");
    }
}

/// Spawns, removes, moves and changes entities at random, on whole metres.
fn change_entities_at_random(world: &mut World, rng: &mut crate::Rng) {
    let mut place = || [0; 3].map(|_| rng.below(200) as f32 - 100.0);
    let (here, there) = (place(), place());
    world.spawn_entity(Entity::new(rng.below(3) as u8, here));
    for id in world.entities().map(|(id, _)| id).collect::<Vec<_>>() {
        match rng.below(80) {
            0 => drop(world.remove_entity(id)),
            1 => world.teleport_entity(id, there),
            2..=5 => world.change_entity(id, |it| (it.kind, it.state[3]) = (rng.below(3) as u8, rng.next_u64() as i32)),
            6..=20 => world.change_entity(id, |it| it.position[0] += 1.0),
            _ => {}
        }
    }
}

#[test]
fn a_verdict_says_which_cover_or_mover_stopped_the_shot() {
    let door = json!({"kind": "door", "min": [3, 0, -1], "max": [3.2, 3, 1], "travel": [0, 3, 0], "trigger": "rules"});
    let mut yard = Yard::new(json!({"has_cover": true, "node": {"door": door}}), &[[0.0; 3]]);
    let cover = yard.with_world(|world, _| world.spawn_entity(Entity::new(COVER, [0.0, 0.0, -4.0]))).unwrap();
    yard.0.run(20);
    let stopped = [[0.0, 1.0, -4.0], [3.0, 1.0, 0.0], [0.0, 1.0, 20.0]].map(|point| {
        let predicted = yard.fire(A, 0, point).pellets[0].hits[0];
        let verdict = yard.verdicts(20)[0];
        assert_eq!(verdict.damage, 0);
        (predicted.target, predicted.normal, verdict.hit.unwrap().target())
    });
    let expected = [
        (Target::Entity(cover), [0.0, 0.0, 1.0]),
        (Target::Mover(0), [-1.0, 0.0, 0.0]),
        (Target::Level, [0.0, 0.0, -1.0]),
    ];
    assert_eq!(stopped, expected.map(|(target, normal)| (target, normal, target)));
}
