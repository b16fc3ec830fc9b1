//! The bytes of every arena message, worked out from `docs/protocol-arena.md`, which shows the same ones.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::arena::movement::input::{Input, Intent, Shot};
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::{Rules, RulesData};
use crate::arena::weapons::Scatter;
use crate::arena::wire::*;
use crate::arena::{ArenaClient, Buttons, Event};
use crate::geometry::Aim;
use crate::mode::ClientHalf;
use crate::protocol::tests::{pin_bytes, shown_in};
use crate::protocol::{Message, Messages, PlayerId, Reader, Welcome, put_message, put_message_with};
use crate::rewind::{Clamp, MoverRun, Outcome, Pose, Ride};
use crate::time::{Tick, View};

const PAGE: &str = include_str!("../../../../docs/protocol-arena.md");

fn view(from: u64, to: u64, fraction: u8) -> View {
    View::new(Tick(from), Tick(to), fraction).unwrap()
}

fn pin_inputs(hex: &str, inputs: Vec<Input>) {
    let sent = Inputs { acknowledged: Some(Tick(1000)), inputs, ..Inputs::default() };
    let body = |body: &mut Vec<u8>| Inputs::put(sent.acknowledged, sent.inputs.iter(), body);
    let check = |message: Message<'_>| {
        let mut taken = Inputs::default();
        taken.take(message.reader()).unwrap();
        assert_eq!(taken, sent);
    };
    pin_bytes(&shown_in(PAGE, hex), |out| put_message_with(out, tag::INPUTS, body), check);
}

fn frame(poses: [Option<Pose>; 3]) -> OwnedFrame {
    OwnedFrame { poses: poses.into(), runs: Vec::new() }
}

/// A tail must have begun before more can follow it, so one that is left out grows as an empty one.
fn pin_snapshot(hex: &str, head: Snapshot, baseline: OwnedFrame, frame: OwnedFrame) {
    let mut bytes = Vec::new();
    put_message_with(&mut bytes, tag::SNAPSHOT, |body| {
        head.put(body);
        frame.borrowed().put(&baseline.borrowed(), head.tick, body);
    });
    assert_eq!(bytes, shown_in(PAGE, hex));
    let more: &[u8] = if bytes.ends_with(&[0xff]) { &[7, 7] } else { &[0, 0xff, 7, 7] };
    for body in [bytes[2..].to_vec(), [&bytes[2..], more].concat()] {
        let (mut body, mut taken) = (Reader(&body), baseline.clone());
        assert_eq!(Snapshot::take(&mut body), Ok(head));
        taken.take(&mut body, head.tick).unwrap();
        assert_eq!(taken, frame);
    }
}

fn pin_event<T: Serialize + DeserializeOwned + PartialEq + Debug>(hex: &str, tag: u8, event: T) {
    let check = |message: Message<'_>| assert_eq!(message.decode::<T>().as_ref(), Ok(&event));
    pin_bytes(&shown_in(PAGE, hex), |out| put_message(out, tag, &event), check);
}

fn rules_on_the_page() -> Value {
    serde_json::from_str(PAGE.split_once("```json").unwrap().1.split_once("```").unwrap().0).unwrap()
}

/// Whether `whole` has all that `part` has.
fn covers(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(part) => part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| covers(whole, part))),
        Value::Array(part) if !part.is_empty() => part.iter().enumerate().all(|(at, part)| covers(&whole[at], part)),
        _ => whole == part,
    }
}

#[test]
fn inputs_are_as_the_page_shows_and_may_grow() {
    let aim = Aim { yaw: 16_384, pitch: -256 };
    let intent = Intent { walk: [127, -127], aim, buttons: Buttons::JUMP, weapon: 0, class: None };
    let input = |tick, from, shot| Input { tick: Tick(tick), intent, life: 1, view: view(from, from + 1, 128), shot };
    let shot = Shot { view: view(999, 1001, 64), aim: Aim { yaw: 16_400, pitch: 0 }, fraction: 192 };
    pin_inputs(
        "10 1e 01 e8 07 ec 07 03
         1e 7f 81 00 40 00 ff 01 00 01 0c 01 80
         00
         21 02 12 02 40 10 40 00 00 c0",
        vec![input(1004, 998, None), input(1005, 999, None), input(1008, 1000, Some(shot))],
    );
    let intent = Intent { buttons: Buttons::DASH | Buttons::own(7), class: Some(1), ..Intent::default() };
    pin_inputs(
        "10 0d 01 e8 07 ec 07 01 c8 10 00 01 80 01 02",
        vec![Input { intent, view: view(1004, 1004, 0), ..input(1004, 0, None) }],
    );
    pin_inputs("10 05 01 e8 07 00 00", Vec::new());
}

#[test]
fn the_buttons_are_the_bits_that_the_page_gives_and_others_are_ignored() {
    let held = [
        Buttons::JUMP,
        Buttons::CROUCH,
        Buttons::RELOAD,
        Buttons::SPRINT,
        Buttons::DASH,
        Buttons::SIGHTS,
        Buttons::NONE,
    ];
    for (buttons, held) in [0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0xc0].into_iter().zip(held) {
        let mut taken = Inputs::default();
        taken.take(Reader(&[0x00, 0x05, 0x01, 0x08, buttons, 0x03, 0x09])).unwrap();
        let Input { intent: Intent { buttons, weapon, .. }, life, .. } = taken.inputs[0];
        assert_eq!((buttons, weapon, life), (held, 3, 9));
    }
}

#[test]
fn snapshots_are_as_the_page_shows_and_may_grow() {
    let mut avatar = Avatar { tick: Tick(999), ..Avatar::at([1000, 0, -2000]) };
    (avatar.state.grounded, avatar.arms.cooldown, avatar.arms.spent[0]) = (true, 5, 3);
    let own = OwnState { received: Tick(1003), played: Tick(999), life: 1, health: 100, armour: 0, avatar };
    let first = Pose { position_mm: [1000, 0, -2000], alive: true, life: 1, ..Pose::default() };
    let third =
        Pose { position_mm: [5000, 1500, 0], yaw: 256 * 64, pitch: -2, stance: 1, life: 2, team: Some(1), ..first };
    pin_snapshot(
        "11 2e e8 07 00
         11 06 01 01 64
         d0 0f 00 9f 1f 00 01 00
         00 05 00 01 03
         05
         22 e8 03 83 01 00 01 00 00
         3f 90 4e 00 b8 17 80 04 fe 01 01 02 00 01 01",
        Snapshot { tick: Tick(1000), baseline: None, own: Some(own) },
        frame([None; 3]),
        frame([Some(first), None, Some(third)]),
    );
    pin_snapshot(
        "11 0a ea 07 02 00
         05
         09 64 9c 01
         00",
        Snapshot { tick: Tick(1002), baseline: Some(Tick(1000)), own: None },
        frame([Some(first), None, Some(third)]),
        frame([Some(Pose { position_mm: [1100, 0, -2100], yaw: 1023 * 64, ..first }), None, Some(third)]),
    );
    (avatar.state.velocity_mm_per_s[0], avatar.state.riding) = (6000, Some(0));
    let rider = Pose { grounded: true, ride: Ride { mover: 0, weight: 1 }, shown: [0, -3, 0, 0], ..first };
    let runs = vec![MoverRun { closed: Tick(0), opens: Tick(1026), closes: Tick(1206) }];
    pin_snapshot(
        "11 2a ea 07 02
         16 02 05 01 64 d0 0f 00 9f 1f 00 01 00 00 05 00 01 03
         81 01 e0 5d 02
         01 00
         01 00 25 00 01 05
         00 00 01 30 01 98 03 ff",
        Snapshot { tick: Tick(1002), baseline: Some(Tick(1000)), own: Some(OwnState { avatar, ..own }) },
        frame([Some(first), None, None]),
        OwnedFrame { runs, ..frame([Some(rider), None, None]) },
    );
}

#[test]
fn a_longer_own_state_leaves_the_poses_in_place() {
    let own = [0x06, 0x01, 0x01, 0x64, 0xd0, 0x0f, 0x00, 0x9f, 0x1f, 0x00, 0x01, 0x00, 0x00, 0x05, 0x00, 0x01, 0x03];
    let body = [&[0xe8, 0x07, 0x00, 22][..], &own, &[0x00, 0x00, 0x00, 0xff, 0xff], &[0x05]].concat();
    let mut reader = Reader(&body);
    assert_eq!(Snapshot::take(&mut reader).unwrap().own.unwrap().health, 100);
    assert_eq!(reader.0, [0x05]);
}

#[test]
fn every_event_is_as_the_page_shows_and_may_grow() {
    let (shooter, victim) = (PlayerId(0), PlayerId(2));
    let target = Some((victim, 1));
    let hit = VerdictMessage { shot: 1008, pellet: 0, outcome: 0, target, damage: 20, clamp: 0, rewind_subticks: 2176 };
    let void = VerdictMessage { outcome: 4, target: None, damage: 0, clamp: 3, rewind_subticks: 0, ..hit };
    pin_event("12 0b f0 07 00 00 01 02 01 14 00 80 11", tag::VERDICT, hit);
    pin_event("12 08 f0 07 00 04 00 00 03 00", tag::VERDICT, void);
    pin_event("13 05 02 01 00 14 50", tag::DAMAGE, Damage { victim, shooter: Some(shooter), amount: 20, health: 80 });
    pin_event("14 02 02 00", tag::DEATH, Death { victim, killer: None });
    pin_event("15 02 00 01", tag::SCORE, Score { player: shooter, score: -1 });
}

#[test]
fn every_outcome_and_clamp_has_the_number_that_the_page_gives() {
    let outcome = |code| Outcome::from_code(code).void_reason().map_or(Outcome::from_code(code).name(), |it| it.name());
    let outcomes = (0..=12).map(|code| (code, outcome(code)));
    for (code, name) in outcomes.chain((1..=5).map(|code| (code, Clamp::from_code(code).unwrap().name()))) {
        assert!(PAGE.contains(&format!("| {code} | `{name}` |")), "{code} is not {name} in the page");
    }
    assert_eq!(outcome(200), "other");
}

#[test]
fn the_rules_have_every_key_that_the_page_shows() {
    let data: RulesData = serde_json::from_value(rules_on_the_page()).unwrap();
    let sent = serde_json::from_str(&serde_json::to_string(&data).unwrap()).unwrap();
    assert!(covers(&sent, &rules_on_the_page()), "{sent}");
}

#[test]
fn a_client_skips_the_settings_and_messages_of_a_later_version() {
    let mut rules = rules_on_the_page();
    (rules["weather"], rules["settings"]["movement"]["swim_speed"]) = (json!("rain"), json!(2.0));
    let level = Some(Rules::for_test(json!({})).level.clone());
    let mut client = ArenaClient::new(&Welcome { level, rules_json: rules.to_string(), ..Welcome::default() }).unwrap();
    let bytes = [0x3e, 0x01, 0xff, 0x15, 0x03, 0x00, 0x01, 0xff, 0x3f, 0x00];
    Messages::new(&bytes).for_each(|message| client.receive(message.unwrap()).unwrap());
    assert_eq!([client.next_event(), client.next_event()], [Some(Event::Score(PlayerId(0), -1)), None]);
}

#[test]
fn pellets_go_where_the_pages_formula_puts_them() {
    let rules = Rules::for_test(json!({"weapon": [{"pellets": 2, "spread_degrees": 5}]}));
    let directions = Scatter::default().pellets(rules.weapon(0), Aim { yaw: 8192, pitch: 4096 }, PlayerId(2), 1008);
    let text = directions.map(|[x, y, z]| format!("({x:.4}, {y:.4}, {z:.4})")).collect::<Vec<_>>().join(" and ");
    assert!(text.contains(" and ") && PAGE.contains(&text), "{text}");
}
