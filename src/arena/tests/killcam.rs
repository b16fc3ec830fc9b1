//! Tests of the killcam, which replays a player's death from the killer's point of view. They cover what the clip
//! shows, who may ask for it, and how a client copes with a corrupt clip.

use std::time::Duration;

use super::*;
use crate::arena::wire::tag;
use crate::arena::{Killcam, KillcamFrame};
use crate::mode::ClientHalf;
use crate::protocol::{Message, put};

/// Has a player ask for its killcam, and asserts that exactly one answer comes. Returns `None` if the room has no clip
/// for the player.
fn request_killcam(yard: &mut Yard, id: PlayerId) -> Option<Killcam> {
    yard.0.half(id).ask_for_killcam();
    yard.0.run(60);
    let mut answers =
        yard.events(id).into_iter().filter_map(|it| if let Event::Killcam(it) = it { Some(it) } else { None });
    let answer = answers.next().expect("an answer");
    assert!(answers.next().is_none());
    answer
}

/// Has A kill B with `weapon`, while both walk about on a moving lift. Returns the match, each scene that A drew, and
/// the fatal verdict.
fn play_a_kill(weapon: Value) -> (Yard, Vec<Scene>, Verdict) {
    let lift =
        json!({"kind": "lift", "min": [-4, 0, -4], "max": [4, 0.2, 4], "travel": [0, 9, 0], "speed": 1, "wait_ms": 0});
    let settings = json!({"killcam_ms": 2000, "has_entities": true, "weapon": [weapon], "node": {"lift": lift}});
    let mut yard = Yard::new(settings, &[[0.0, 1.0, 1.0], [0.0, 1.0, -1.0], [9.0, 0.0, 0.0]]);
    yard.with_world(|world, _| world.spawn_entity(Entity::new(MONSTER, [0.0, 1.0, -9.0])));
    [A, B].into_iter().for_each(|id| yard.0.conditions(id).loss = 0.05);
    let mut scenes = Vec::new();
    for tick in 0..600 {
        let way = if tick / 20 % 2 == 0 { 0.3 } else { -0.3 };
        let Some(body) = yard.scene(A).players.iter().find(|body| body.id == B).copied() else { break };
        let aim = Aim::towards(yard.me(A).eye, (Vec3::from(body.position) + Vec3::Y).into());
        yard.0.half(A).set_controls(Controls { aim, walk: [way, 0.0], ..Controls::default() });
        yard.0.half(B).set_controls(Controls { walk: [-way, 0.0], ..Controls::default() });
        if tick > 130 && tick % 25 == 0 {
            yard.0.half(A).fire().unwrap();
        }
        scenes.extend(yard.scenes(A, 1));
    }
    let mut hits = yard
        .0
        .take_verdicts()
        .into_iter()
        .filter(|it| it.outcome == Outcome::Hit && it.player_hit().unwrap().body.id == B);
    (yard, scenes, hits.next_back().unwrap())
}

#[test]
fn the_last_frame_has_the_crosshair_on_the_verdicts_ray_and_the_victim_where_it_was_hit() {
    for (weapon, cause) in [
        (json!({"damage": 40}), Cause::Ray),
        (json!({"damage": 100, "spread_degrees": 3, "recoil": {"pattern": [[1, 1]]}}), Cause::Ray),
        (json!({"damage": 40, "range": 3, "melee": {"arc_degrees": 90}}), Cause::Swing),
        (json!({"damage": 40, "projectile": {"speed": 20}}), Cause::Projectile),
        (
            json!({"projectile": {"speed": 1, "fuse_ms": 300}, "splash": {"radius": 6, "damage": 60, "self_share": 0}}),
            Cause::Blast,
        ),
    ] {
        let (mut yard, _, verdict) = play_a_kill(weapon);
        let killcam = request_killcam(&mut yard, B).unwrap();
        let KillcamFrame { crosshair, aim, scene, time } = killcam.frames.last().unwrap();
        assert_eq!((killcam.killer, killcam.cause, killcam.weapon, verdict.cause), (A, cause, Some(0), cause));
        assert_eq!((*crosshair, scene.me.unwrap().eye, scene.view), (verdict.ray, verdict.ray.origin, verdict.view));
        assert!(distance(aim.direction(), verdict.ray.direction) < 1e-4);
        assert_eq!(
            scene.players.iter().find(|body| body.id == B),
            Some(&verdict.player_hit().unwrap().body),
            "{cause:?}"
        );
        assert!(
            time.as_millis().abs_diff(2000) < 60 && killcam.frames.len() > 105,
            "{time:?} {}",
            killcam.frames.len()
        );
        assert_eq!(killcam.until(Duration::ZERO), &killcam.frames[..1]);
    }
}

#[test]
fn every_frame_is_one_that_the_killer_drew_with_its_shots() {
    let (mut yard, drawn, _) = play_a_kill(json!({"damage": 40}));
    let frames = request_killcam(&mut yard, B).unwrap().frames;
    for KillcamFrame { scene, .. } in &frames {
        let real = drawn.iter().find(|real| real.view == scene.view).unwrap();
        assert!(real.entities == scene.entities && scene.entities.len() == 1 && scene.players.len() == 2);
        // Between the killer's shots, the room knows the time of the killer's frames only to the nearest tick.
        assert!(real.players.iter().zip(&scene.players).all(|(a, b)| distance(a.position, b.position) < 0.04));
        assert!(distance(real.me.unwrap().eye, scene.me.unwrap().eye) < 0.08);
    }
    let is_a_tracer = |effect: &&Effect| matches!(effect, Effect::Tracer { shooter: Some(A), .. });
    assert_eq!(frames.iter().flat_map(|frame| &frame.scene.effects).filter(is_a_tracer).count(), 3);
}

#[test]
fn only_a_victim_is_shown_its_death_once_and_soon_in_a_room_that_has_a_killcam() {
    let rifle = || play_a_kill(json!({"damage": 40})).0;
    let mut yard = rifle();
    assert_eq!([A, C, B, B].map(|id| request_killcam(&mut yard, id).is_some()), [false, false, true, false]);
    let mut yard = rifle();
    yard.0.run(600);
    assert_eq!(request_killcam(&mut yard, B), None);
    let mut yard = rifle();
    yard.0.leave(B);
    assert_eq!(yard.0.join(Role::Player, None, ArenaClient::new), Ok(B));
    assert_eq!(request_killcam(&mut yard, B), None);
    for (killcam_ms, by, is_shown) in [(500, Some(A), true), (500, None, false), (0, Some(A), false)] {
        let mut yard = Yard::new(json!({"killcam_ms": killcam_ms}), &[[0.0; 3], [0.0, 0.0, -3.0]]);
        yard.with_world(move |world, out| world.harm(&Harm { by, ..Harm::new(B, 999) }, out));
        assert_eq!(request_killcam(&mut yard, B).is_some(), is_shown);
    }
}

#[test]
fn an_attacker_who_is_credited_with_a_fall_has_no_killcam() {
    let mut yard = Yard::new(json!({"killcam_ms": 500}), &[[0.0; 3], [0.0, 0.0, -3.0]]);
    yard.with_world(|world, out| world.harm(&Harm::new(B, 1).by(A), out));
    yard.with_world(|world, _| world.teleport(B, [0.0, -500.0, 0.0]));
    yard.0.run(10);
    assert_eq!(yard.with_world(|world, _| world.score(A)), 1);
    assert_eq!(request_killcam(&mut yard, B), None);
}

#[test]
fn a_corrupt_clip_never_makes_a_client_panic() {
    let (mut yard, ..) = play_a_kill(json!({"damage": 40, "pellets": 2, "projectile": {"speed": 20}}));
    yard.0.conditions(B).frozen = true;
    yard.0.inject(B, tag::KILLCAM_REQUEST, &()).unwrap();
    let mut clip = Vec::new();
    for _ in 0..60 {
        yard.0.room.live.out.now = yard.0.now() + 1;
        yard.0.room.live.tick();
        let events = std::mem::take(&mut yard.0.room.live.out.mailbox(B).unwrap().events);
        for message in crate::protocol::Messages::new(&events).flatten().filter(|it| it.tag == tag::KILLCAM) {
            clip.extend_from_slice(message.decode::<(bool, &[u8])>().unwrap().1);
        }
    }
    let (mut rng, mut taken) = (crate::Rng::new(1), 0);
    for _ in 0..1500 {
        let (mut damaged, mut body) = (clip.clone(), Vec::new());
        for _ in 0..=rng.below(3) {
            let (at, byte) =
                (rng.below(clip.len() as u32) as usize, [0xff, 0x7f, rng.next_u64() as u8][rng.below(3) as usize]);
            damaged[at..].iter_mut().take(1 + rng.below(9) as usize).for_each(|it| *it = byte);
        }
        put(&mut body, &(true, damaged));
        taken += u32::from(yard.0.half(B).receive(Message { tag: tag::KILLCAM, body: &body }).is_ok());
        yard.events(B);
    }
    assert!(clip.len() > 5000 && (50..1450).contains(&taken), "{} {taken}", clip.len());
}
