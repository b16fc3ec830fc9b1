//! The bytes that `docs/protocol-combat.md` shows, worked out from that page.

use crate::arena::Target;
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::movement::input::Shot;
use crate::arena::wire::*;
use crate::geometry::Aim;
use crate::protocol::tests::{pin_bytes, shown_in};
use crate::protocol::{Message, PlayerId, Reader, put, put_bytes_with, put_message, put_message_with};
use crate::rewind::{EntityId, Pose};
use crate::time::{Tick, View};

const PAGE: &str = include_str!("../../../../docs/protocol-combat.md");

fn written(tag: u8, body: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_message_with(&mut bytes, tag, body);
    bytes
}

#[test]
fn the_tail_of_inputs_is_as_the_page_shows_and_may_grow() {
    let view = View::new(Tick(999), Tick(1001), 64).unwrap();
    let shot = Shot { view, aim: Aim { yaw: 16_400, pitch: 0 }, fraction: 192 };
    let (receipt, aimed) =
        (SnapshotReceipt { missed: 2, copies: 3 }, [AimedMessage { tick: Tick(1008), shot, tag: 64, body: vec![7] }]);
    let body = |body: &mut Vec<u8>| Inputs::put_whole((Some(Tick(1000)), receipt), [].iter(), &aimed, body);
    let check = |message: Message<'_>| {
        let mut taken = Inputs::default();
        taken.take(message.reader()).unwrap();
        assert_eq!((taken.receipt, &taken.aimed[..]), (Some(receipt), &aimed[..]));
    };
    let hex = "10 15 01 e8 07 00 00
               02 03 01
               f0 07 12 02 40 10 40 00 00 c0
               40 01 07";
    pin_bytes(&shown_in(PAGE, hex), |out| put_message_with(out, tag::INPUTS, body), check);
}

#[test]
fn entities_are_as_the_page_shows() {
    let before = Pose { position_mm: [1000, 0, -2000], alive: true, stance: 2, life: 1, ..Pose::default() };
    let (new, moved) =
        (Pose { grounded: true, shown: [100, 0, 0, 0], ..before }, Pose { position_mm: [1100, 0, -2100], ..before });
    let bytes = written(tag::ENTITIES, |body| {
        put_entity(body, 300, Some(&new), None);
        put_entity(body, 5, Some(&moved), Some((3, &before)));
        put_entity(body, 6, None, None);
    });
    let hex = "17 16 ac 02 80 22 e8 03 83 01 02 01 00 00 11 c8 01
               05 03 01 64 9c
               06 40";
    assert_eq!(bytes, shown_in(PAGE, hex));
    let (mut taken, baseline) = (Vec::new(), |slot, age| ((slot, age) == (5, 3)).then_some(before));
    take_entities(&mut Reader(&bytes[2..]), 301, baseline, |slot, pose| taken.push((slot, pose))).unwrap();
    assert_eq!(taken, [(300, Some(new)), (5, Some(moved)), (6, None)]);
    assert!(take_entities(&mut Reader(&bytes[2..]), 300, baseline, |_, _| {}).is_err());
}

#[test]
fn cues_are_as_the_page_shows() {
    let (shooter, end) = (PlayerId(2), ShotEnd { point_mm: [1000, 0, -2000], met: Some((Target::Level, [0, 127, 0])) });
    let cues = (
        Cue::Ray { shooter, weapon: 0, is_first: true, end },
        Cue::Void { id: ProjectileId { shooter, shot: 1008, pellet: 0 } },
    );
    let bytes = written(tag::CUES, |body| {
        body.push(1);
        put_bytes_with(body, |batch| put(batch, &cues));
    });
    let hex = "16 15 01 13
               00 02 00 01 d0 0f 00 9f 1f 01 00 00 7f 00
               03 02 f0 07 00";
    assert_eq!(bytes, shown_in(PAGE, hex));
}

#[test]
fn the_tails_of_events_are_as_the_page_shows() {
    let hit =
        VerdictMessage { shot: 1008, pellet: 0, outcome: 0, target: None, damage: 20, clamp: 0, rewind_subticks: 0 };
    let entity = Some((EntityId { slot: 300, generation: 1 }, 0));
    let tail = VerdictTail { cause: 3, further: 1, has_more: false, entity, prop: None };
    let hex = "12 11 f0 07 00 00 00 14 00 00 03 01 00 01 ac 02 01 00 00";
    pin_bytes(
        &shown_in(PAGE, hex),
        |out| put_message(out, tag::VERDICT, &(hit, tail)),
        |it| assert_eq!(it.decode(), Ok((hit, tail))),
    );
    let damage = Damage { victim: PlayerId(2), shooter: Some(PlayerId(0)), amount: 20, health: 80 };
    let body = (damage, Blame { cause: 2, weapon: Some(3), part: Some((0, 1)) });
    let hex = "13 0b 02 01 00 14 50 02 01 03 01 00 01";
    pin_bytes(&shown_in(PAGE, hex), |out| put_message(out, tag::DAMAGE, &body), |it| assert_eq!(it.decode(), Ok(body)));
    let body = (body, Bearing::of(Aim { yaw: 16_384 + 1000, pitch: 9000 }.direction()).unwrap());
    let hex = "13 0c 02 01 00 14 50 02 01 03 01 00 01 08";
    pin_bytes(&shown_in(PAGE, hex), |out| put_message(out, tag::DAMAGE, &body), |it| assert_eq!(it.decode(), Ok(body)));
}
