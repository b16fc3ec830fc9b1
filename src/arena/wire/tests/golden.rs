//! The bytes of every arena message, worked out from `docs/protocol-arena.md` and in that page's order. Each test
//! checks that the page shows the same bytes.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PAGE, PAGE_SLOTS, Snapshot, client_of_the_page, empty_history, rules_on_the_page, view};
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::movement::input::{Input, Intent, Shot};
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::{REVISION, Rules, RulesData};
use crate::arena::weapons::{ProjectileState, Scatter};
use crate::arena::wire::bits::BitWriter;
use crate::arena::wire::fields::FieldList;
use crate::arena::wire::*;
use crate::arena::{Buttons, Event};
use crate::geometry::Aim;
use crate::mode::ClientHalf;
use crate::protocol::tests::{pin_bytes, shown_in};
use crate::protocol::{Message, PlayerId, RawBody, put, put_bytes_with, put_message};
use crate::rewind::{BodyRole, BodyState, Cause, Clamp, EntityId, MoverRun, Outcome, Ride, Target, YAW_STEP};
use crate::time::{SUBTICKS, Tick};

/// The four snapshots that the page's spectator gets.
const SPECTATOR_SNAPSHOTS: [&str; 4] = [
    "20 32 d1 07 80 27 00 60 f4 01 00 82 9e 07 07 15 44 04 e8 10 0d 00 46 9c e0 04
     00 98 bb 80 04 c8 c1 82 83 05 f0 04 03 00 18 77 13 00 98 de 83 83 85 31 01 06",
    "20 0e d5 07 41 c0 70 62 fb 88 ce 73 17 45 e8 67",
    "20 07 d7 87 80 31 36 c0 09",
    "20 0a d9 87 80 11 11 ce 0d 52 90 18",
];
const PLAYER_SNAPSHOT: &str = "20 11 d1 07 a0 da c1 07 79 b0 82 be d6 e7 93 a1 d0 84 30";

/// Asserts that the page shows `hex`, and that `hex` is the message with this `tag` and `body`.
fn assert_shown(hex: &str, tag: u8, body: &[u8]) {
    pin_bytes(&shown_in(PAGE, hex), |out| put_message(out, tag, &RawBody(body)), |_| {});
}

/// Asserts that the page shows `hex`, that `value` is encoded so under `tag`, and that those bytes decode to `value`.
fn assert_golden<T: Serialize + Deserialize<'static> + PartialEq + Debug>(hex: &str, tag: u8, value: T) {
    let bytes: &[u8] = shown_in(PAGE, hex).leak();
    pin_bytes(bytes, |out| put_message(out, tag, &value), |_| {});
    assert_eq!(Message { tag, body: &bytes[2..] }.decode_whole(), Ok(value));
}

/// Does for an inputs message what `assert_golden` does for an event.
fn assert_golden_inputs(hex: &str, sent: Inputs) {
    let mut body = Vec::new();
    Inputs::encode(sent.receipt, &sent.aimed, sent.inputs.iter(), &mut body);
    assert_shown(hex, tag::INPUTS, &body);
    let mut decoded = Inputs::default();
    decoded.decode(Message { tag: tag::INPUTS, body: &body }.reader()).unwrap();
    assert_eq!(decoded, sent);
}

/// Returns the bits of `bytes` as digits, in the order in which they are read.
fn bit_string(bytes: &[u8]) -> String {
    bytes.iter().flat_map(|byte| (0..8).map(move |bit| if byte >> bit & 1 == 1 { '1' } else { '0' })).collect()
}

/// Asserts that the page shows a snapshot's `body` as `hex`, and also bit by bit.
fn assert_snapshot_shown(hex: &str, body: &[u8]) {
    assert_shown(hex, tag::SNAPSHOT, body);
    let one_line = hex.split_whitespace().collect::<Vec<_>>().join(" ");
    let listing = PAGE.split_once(&one_line).unwrap().1.split("```").nth(1).unwrap();
    let columns = listing.lines().skip(1).filter_map(|line| line.split("  ").next());
    assert_eq!(columns.flat_map(str::split_whitespace).collect::<String>(), bit_string(body));
}

/// Returns whether `whole` has every key and value that `part` has.
fn covers(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(part) => part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| covers(whole, part))),
        Value::Array(part) if !part.is_empty() => part.iter().enumerate().all(|(at, part)| covers(&whole[at], part)),
        _ => whole == part,
    }
}

fn receipt(missed: u16, cue_copies: u8) -> SnapshotReceipt {
    SnapshotReceipt { newest: Some(Tick(1000)), missed, cue_copies }
}

fn shot_1008() -> Shot {
    Shot { view: view(999, 1001, 64), aim: Aim { yaw: 16_400, pitch: 0 }, fraction: 192 }
}

#[test]
fn every_message_has_the_tag_that_the_page_gives() {
    for (tag, name) in [
        (tag::INPUTS, "Inputs"),
        (tag::TEAM_REQUEST, "Team request"),
        (tag::KILLCAM_REQUEST, "Killcam request"),
        (tag::SNAPSHOT, "Snapshot"),
        (tag::CUES, "Cues"),
        (tag::VERDICT, "Verdict"),
        (tag::DAMAGE, "Damage"),
        (tag::DEATH, "Death"),
        (tag::PICKED_UP, "Picked up"),
        (tag::SCORE, "Score"),
        (tag::TEAM_SCORE, "Team score"),
        (tag::STAT, "Stat"),
        (tag::ROUND_TRIPS, "Round trips"),
        (tag::TEAM_REFUSED, "Team refused"),
        (tag::KILLCAM, "Killcam"),
    ] {
        assert!(PAGE.contains(&format!("| {tag} | [{name}](")), "{name} is not tag {tag} on the page");
    }
    assert!(PAGE.contains(&format!("| {FIRST_OBJECTIVE_TAG} to 255 |")));
}

#[test]
fn the_rules_are_sent_with_every_key_that_the_page_shows() {
    let data: RulesData = serde_json::from_value(rules_on_the_page()).unwrap();
    let sent: Value = serde_json::from_str(&serde_json::to_string(&data).unwrap()).unwrap();
    assert!(covers(&sent, &rules_on_the_page()), "{sent}");
    assert!(sent.as_object().unwrap().keys().all(|key| rules_on_the_page().get(key).is_some()), "{sent}");
    assert!(PAGE.contains(&format!("the Welcome's revision, which is {REVISION}.")));
}

#[test]
fn a_client_ignores_keys_of_the_rules_that_it_does_not_know() {
    let mut rules = rules_on_the_page();
    rules["weather"] = json!("rain");
    rules["settings"]["movement"]["swim_speed"] = json!(2.0);
    assert!(serde_json::from_value::<RulesData>(rules).is_ok());
}

#[test]
fn inputs_are_as_the_page_shows() {
    let aim = Aim { yaw: 16_384, pitch: -256 };
    let intent = Intent { walk: [127, -127], aim, buttons: Buttons::JUMP, weapon: 0, class: None };
    let input = |tick, from, shot| Input { tick: Tick(tick), intent, life: 1, view: view(from, from + 1, 128), shot };
    let inputs = vec![input(1004, 998, None), input(1005, 999, None), input(1008, 1000, Some(shot_1008()))];
    let hex = "10 22
               01 e8 07 02 03
               00 ec 07 03
               3e 7f 81 00 40 00 ff
               01 00 00 01 0c 01 80
               00
               41 02
               12 02 40 10 40 00 00 c0";
    assert_golden_inputs(hex, Inputs { receipt: receipt(0b10, 3), aimed: Vec::new(), inputs });

    assert_golden_inputs("10 08 01 e8 07 00 01 00 00 00", Inputs { receipt: receipt(0, 1), ..Inputs::default() });
    let no_snapshot = SnapshotReceipt { newest: None, missed: u16::MAX, cue_copies: 0 };
    assert_golden_inputs("10 08 00 ff ff 03 00 00 00 00", Inputs { receipt: no_snapshot, ..Inputs::default() });

    let intent = Intent { buttons: Buttons::DASH | Buttons::own(7), weapon: 1, class: Some(1), ..Intent::default() };
    let inputs = vec![Input { tick: Tick(1004), intent, life: 1, view: view(1004, 1004, 0), shot: None }];
    let hex = "10 11 01 e8 07 00 01 00 ec 07 01 18 90 80 02 01 01 01 01";
    assert_golden_inputs(hex, Inputs { receipt: receipt(0, 1), aimed: Vec::new(), inputs });
}

#[test]
fn the_buttons_are_the_bits_that_the_page_gives() {
    for (buttons, name) in [
        (Buttons::JUMP, "jump"),
        (Buttons::CROUCH, "crouch"),
        (Buttons::RELOAD, "reload"),
        (Buttons::SPRINT, "sprint"),
        (Buttons::DASH, "dash"),
        (Buttons::SIGHTS, "sights"),
    ] {
        assert!(PAGE.contains(&format!("`{:02x}` {name}", buttons.bits())), "{name} is another bit on the page");
    }
    assert_eq!([Buttons::own(0).bits(), Buttons::own(15).bits()], [1 << 8, 1 << 23]);
}

#[test]
fn an_aimed_message_is_as_the_page_shows() {
    let aimed = vec![AimedMessage { tick: Tick(1008), shot: shot_1008(), tag: 64, body: vec![7] }];
    let hex = "10 15
               01 e8 07 00 01
               01 f0 07
               12 02 40 10 40 00 00 c0
               40 01 07
               00 00";
    assert_golden_inputs(hex, Inputs { receipt: receipt(0, 1), aimed, inputs: Vec::new() });
}

#[test]
fn the_two_requests_are_as_the_page_shows() {
    assert_golden("11 01 01", tag::TEAM_REQUEST, 1_u8);
    assert_golden("12 00", tag::KILLCAM_REQUEST, ());
}

#[test]
fn each_type_of_the_bit_stream_is_as_the_page_shows() {
    let assert_row = |code: &str, value: i64, put: &dyn Fn(&mut BitWriter<'_>)| {
        let mut bytes = Vec::new();
        let mut bits = BitWriter::new(&mut bytes);
        put(&mut bits);
        let count = bits.bit_count();
        bits.finish();
        let row = format!("| `{code}` | {value} | `{}` |", &bit_string(&bytes)[..count]);
        assert!(PAGE.contains(&row), "the page has no row {row}");
    };
    assert_row("bits(6)", 2, &|bits| bits.put(2, 6));
    for (order, value) in [(0, 0), (0, 1), (0, 7), (2, 1), (2, 6)] {
        assert_row(&format!("unsigned({order})"), value, &|bits| bits.put_unsigned(value as u64, order));
    }
    for (order, value) in [(0, -2), (5, 100)] {
        assert_row(&format!("signed({order})"), value, &|bits| bits.put_signed(value, order));
    }
    for value in [-1, 100] {
        assert_row("nonzero", value.into(), &|bits| bits.put_nonzero(value));
    }
}

#[test]
fn a_bodys_status_fields_are_in_the_pages_order() {
    let player = BodyState {
        alive: true,
        generation: 101,
        hitbox_set: 102,
        team: Some(102),
        teleports: 104,
        ride: Ride { mover: 105, weight: 106 },
        shown: [107, 108, 109, 110],
        ..BodyState::blank(BodyRole::Player { grounded: false, weapon: 112 })
    };
    assert_eq!(player.to_numbers(), [1, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 0, 112]);
    assert_eq!(BodyState { role: BodyRole::Entity { kind: 111 }, ..player }.to_numbers()[11..], [111, 0]);
}

/// Returns what the page says that each of `SPECTATOR_SNAPSHOTS` holds.
fn spectator_snapshots() -> [Snapshot; 4] {
    let living = |role| BodyState { alive: true, generation: 1, ..BodyState::blank(role) };
    let standing = BodyState {
        position_mm: [1000, 0, -2000],
        team: Some(0),
        ..living(BodyRole::Player { grounded: true, weapon: 0 })
    };
    let walking = BodyState {
        position_mm: [1100, 0, -2100],
        velocity_mm_per_tick: [100, 0, -100],
        yaw: 1023 * YAW_STEP,
        ..standing
    };
    let rearmed =
        |position_mm| BodyState { position_mm, role: BodyRole::Player { grounded: true, weapon: 1 }, ..walking };
    let crouching = |x_mm, mm_per_tick| BodyState {
        position_mm: [x_mm, 1500, 0],
        velocity_mm_per_tick: [mm_per_tick, 0, 0],
        yaw: 256 * YAW_STEP,
        pitch: -2,
        generation: 2,
        hitbox_set: 1,
        team: Some(1),
        ..living(BodyRole::Player { grounded: false, weapon: 0 })
    };
    let pickup = BodyState { position_mm: [0, 500, 3000], hitbox_set: 3, ..living(BodyRole::Entity { kind: 1 }) };
    let runs = vec![MoverRun { previous_closes: Tick(0), opens: Tick(1026), closes: Tick(1206) }];
    [
        Snapshot {
            listed: vec![(0, Some(standing)), (2, Some(crouching(5000, 100))), (4, Some(pickup))],
            ..Snapshot::empty(1000, None)
        },
        Snapshot {
            runs: runs.clone(),
            listed: vec![(0, Some(walking)), (2, Some(crouching(5200, 100))), (4, None)],
            ..Snapshot::empty(1002, Some(1000))
        },
        Snapshot {
            runs: runs.clone(),
            listed: vec![(0, Some(rearmed([1200, 0, -2200])))],
            deferred: PlayerSet(1 << 2),
            ..Snapshot::empty(1003, Some(1002))
        },
        Snapshot {
            runs,
            listed: vec![(0, Some(rearmed([1300, 0, -2300]))), (2, Some(crouching(5360, 70)))],
            ..Snapshot::empty(1004, Some(1003))
        },
    ]
}

#[test]
fn a_spectators_snapshots_are_as_the_page_shows() {
    let mut history = empty_history(PAGE_SLOTS);
    // By slot, the last snapshot that listed the slot.
    let mut baselines = vec![None; PAGE_SLOTS.total()];
    for (hex, snapshot) in SPECTATOR_SNAPSHOTS.into_iter().zip(spectator_snapshots()) {
        let body = snapshot.encode(PAGE_SLOTS, &history, |slot| baselines[slot]);
        assert_snapshot_shown(hex, &body);
        assert_eq!(Snapshot::decode(&body, PAGE_SLOTS, &history).as_ref(), Ok(&snapshot));

        let mut bodies = vec![None; PAGE_SLOTS.total()];
        for (slot, state) in snapshot.listed {
            bodies[slot] = state;
            baselines[slot] = Some(snapshot.head.tick);
        }
        history.insert(snapshot.head.tick, &bodies, &snapshot.runs);
    }
}

#[test]
fn a_players_snapshot_is_as_the_page_shows() {
    let mut avatar = Avatar { tick: Tick(999), ..Avatar::at([1000, 0, -2000]) };
    avatar.state.grounded = true;
    avatar.weapons.shared_cooldown_ticks = 5;
    avatar.weapons.magazine_used[0] = 3;
    let mut snapshot = Snapshot::empty(1000, None);
    snapshot.head.own = Some(OwnState {
        received: Tick(1003),
        played: Tick(999),
        life: 1,
        health: 100,
        armour: 0,
        spawn_yaw: None,
        avatar,
    });

    let history = empty_history(PAGE_SLOTS);
    let body = snapshot.encode(PAGE_SLOTS, &history, |_| None);
    assert_snapshot_shown(PLAYER_SNAPSHOT, &body);
    assert_eq!(Snapshot::decode(&body, PAGE_SLOTS, &history), Ok(snapshot));
}

#[test]
fn a_client_builds_the_frames_and_the_picture_that_the_page_gives() {
    let mut client = client_of_the_page();
    for hex in SPECTATOR_SNAPSHOTS {
        client.receive(Message { tag: tag::SNAPSHOT, body: &shown_in(PAGE, hex)[2..] }).unwrap();
    }
    let deferred_player = client.picture(view(1003, 1003, 0)).unwrap().body(PlayerId(2)).unwrap();
    assert_eq!(deferred_player.position, [5.3, 1.5, 0.0]);

    let mut rows = String::new();
    for body in client.picture(view(1000, 1002, 128)).unwrap().bodies() {
        let [x, y, z] = body.position;
        rows += &format!("| {} | ({x}, {y}, {z}) | {} | {} |\n", body.id.0, body.yaw, body.pitch);
    }
    assert!(PAGE.contains(&format!("|---|\n{rows}\n")), "the page has no table of\n{rows}");
}

#[test]
fn every_clamp_has_the_code_that_the_page_gives() {
    for clamp in Clamp::ALL {
        let row = format!("| {} | `{}` |", Clamp::code(Some(clamp)), clamp.name());
        assert!(PAGE.contains(&row), "the page has no row {row}");
    }
}

#[test]
fn pellets_go_where_the_pages_formula_puts_them() {
    let rules = Rules::for_test(json!({"weapon": [{"pellets": 2, "spread_degrees": 5}]}));
    let directions =
        Scatter::default().pellet_directions(rules.weapon(0), Aim { yaw: 8192, pitch: 4096 }, PlayerId(2), 1008);
    let text = directions.map(|[x, y, z]| format!("({x:.4}, {y:.4}, {z:.4})")).collect::<Vec<_>>().join(" and ");
    assert!(text.contains(" and ") && PAGE.contains(&text), "{text}");
}

/// Returns the body of a cues message that has these batches, each as its age and its cues.
fn cues_body(batches: &[(u8, &[Cue])]) -> Vec<u8> {
    let mut body = Vec::new();
    for &(age, cues) in batches {
        body.push(age);
        put_bytes_with(&mut body, |batch| cues.iter().for_each(|cue| put(batch, cue)));
    }
    body
}

#[test]
fn every_kind_of_cue_is_as_the_page_shows() {
    let shooter = PlayerId(2);
    let id = ProjectileId { shooter, shot: 1008, pellet: 0 };
    let floor = ShotEnd { point_mm: [1000, 0, -2000], hit: Some((Target::Level, [0, 127, 0])) };
    let course = ProjectileState { position: [0.0, 2.0, 0.0], velocity: [0.0, 0.0, -30.0], steps: 0, metres: 0.0 };
    let newer = [
        Cue::Ray { shooter, weapon: 0, is_first: true, end: floor },
        Cue::Course { id, weapon: 1, start: 1000 * SUBTICKS, course },
    ];
    let older = [Cue::Void { id: ProjectileId { shot: 900, ..id } }];
    let hex = "21 3d
               00 34
               00 02 00 01
               d0 0f 00 9f 1f 01 00 00 7f 00
               01 02 f0 07 00 01 80 a0 1f
               00 00 00 00 00 00 00 40 00 00 00 00
               00 00 00 00 00 00 00 00 00 00 f0 c1
               00 00 00 00 00
               02 05
               03 02 84 07 00";
    assert_shown(hex, tag::CUES, &cues_body(&[(0, &newer), (2, &older)]));

    let shield = Target::Entity(EntityId { slot: 1, generation: 1 });
    let on_shield = ShotEnd { point_mm: [0, 2000, -10_000], hit: Some((shield, [0, 0, 127])) };
    let cues = [
        Cue::Landing { id, weapon: 1, time: 1020 * SUBTICKS, end: on_shield },
        Cue::Tracer { weapon: 0, from_mm: [0, 1000, 0], end: ShotEnd { point_mm: [0, 1000, -5000], hit: None } },
        Cue::Blast { weapon: 1, centre_mm: [1000, 0, -2000] },
    ];
    let hex = "21 2b
               01 29
               02 02 f0 07 00 01 80 f0 1f
               00 a0 1f 9f 9c 01 01 03 01 01 00 00 7f
               04 00 00 d0 0f 00
               00 d0 0f 8f 4e 00
               05 01 d0 0f 00 9f 1f";
    assert_shown(hex, tag::CUES, &cues_body(&[(1, &cues)]));
}

#[test]
fn verdicts_are_as_the_page_shows() {
    let hit = VerdictMessage {
        shot: 1008,
        pellet: 0,
        further: 0,
        has_more: false,
        cause: Cause::Ray as u8,
        outcome: Outcome::Hit.code(),
        hit: Some((Target::Player(PlayerId(2)), 1)),
        damage: 20,
        rewind_subticks: 2176,
        clamp: None,
    };
    assert_golden("22 0f f0 07 00 00 00 00 00 01 02 02 01 14 80 11 00", tag::VERDICT, hit);

    let clamp = Some((Clamp::code(Some(Clamp::Latency)), 1000 * SUBTICKS as u64));
    let void = VerdictMessage { outcome: 4, hit: None, damage: 0, rewind_subticks: 2048, clamp, ..hit };
    assert_golden("22 10 f0 07 00 00 00 00 04 00 00 80 10 01 03 80 d0 0f", tag::VERDICT, void);

    let entity = Some((Target::Entity(EntityId { slot: 300, generation: 1 }), 0));
    let swing = VerdictMessage { further: 1, has_more: true, cause: Cause::Swing as u8, hit: entity, ..hit };
    assert_golden("22 11 f0 07 00 01 01 03 00 01 03 ac 02 01 00 14 80 11 00", tag::VERDICT, swing);
}

#[test]
fn every_outcome_and_cause_has_the_code_that_the_page_gives() {
    let name = |outcome: Outcome| outcome.void_reason().map_or(outcome.name(), |reason| reason.name());
    for code in 0..=12 {
        let row = format!("| {code} | `{}` |", name(Outcome::from_code(code)));
        assert!(PAGE.contains(&row), "the page has no row {row}");
    }
    assert_eq!([13, 200].map(|code| name(Outcome::from_code(code))), ["other"; 2]);

    let causes = [0, 1, 2, 3, 4, 5, 6, 7, 200].map(|code| Cause::from_code(code).name());
    assert_eq!(causes, ["ray", "projectile", "blast", "swing", "volume", "fall", "crush", "rules", "rules"]);
}

#[test]
fn damage_is_as_the_page_shows() {
    let blame = Blame { cause: Cause::Blast as u8, weapon: Some(1), part: Some((0, 1)) };
    let damage =
        Damage { victim: PlayerId(2), shooter: Some(PlayerId(0)), amount: 20, health: 80, blame, bearing: None };
    assert_golden("23 0c 02 01 00 14 50 02 01 01 01 00 01 00", tag::DAMAGE, damage);

    // The source is a little off -X, and above the victim.
    let bearing = Bearing::of(Aim { yaw: 16_384 + 1000, pitch: 9000 }.direction());
    assert_golden("23 0d 02 01 00 14 50 02 01 01 01 00 01 01 08", tag::DAMAGE, Damage { bearing, ..damage });
}

#[test]
fn deaths_are_as_the_page_shows() {
    let victim = PlayerId(2);
    let blame = Blame { cause: Cause::Ray as u8, weapon: Some(0), part: Some((0, 1)) };
    assert_golden("24 09 02 01 00 00 01 00 01 00 01", tag::DEATH, Death { victim, killer: Some(PlayerId(0)), blame });
    let blame = Blame { cause: Cause::Fall as u8, weapon: None, part: None };
    assert_golden("24 05 02 00 05 00 00", tag::DEATH, Death { victim, killer: None, blame });
}

#[test]
fn pickups_the_scoreboard_and_a_refused_team_are_as_the_page_shows() {
    assert_golden("25 01 00", tag::PICKED_UP, 0_usize);
    assert_golden("26 02 00 01", tag::SCORE, Score { player: PlayerId(0), score: -1 });
    assert_golden("27 02 01 06", tag::TEAM_SCORE, (1_u8, 3_i32));
    assert_golden("28 08 02 05 6b 69 6c 6c 73 08", tag::STAT, Stat { player: PlayerId(2), name: "kills", value: 4 });
    assert_golden("29 06 02 00 28 02 ac 02", tag::ROUND_TRIPS, vec![(PlayerId(0), 40_u16), (PlayerId(2), 300)]);
    assert_golden("2a 01 02", tag::TEAM_REFUSED, TeamRefusal::Uneven);

    let mut codes = Vec::new();
    put(&mut codes, &[TeamRefusal::NotAllowed, TeamRefusal::NoSuchTeam, TeamRefusal::Uneven, TeamRefusal::TooSoon]);
    assert_eq!(codes, [0, 1, 2, 3]);
}

#[test]
fn a_killcam_is_as_the_page_shows() {
    assert_golden("2b 02 01 00", tag::KILLCAM, (true, Vec::<u8>::new()));

    let eye = [1.0, 1.5, -2.0];
    let mut camera = Camera::new(view(1000, 1000, 0), 1000 * SUBTICKS, eye, Aim { yaw: 16_384, pitch: 0 });
    camera.fire = Some(FiredShot { shot: 1000, weapon: 0, scatter: Scatter::default() });
    let blame = Blame { cause: Cause::Ray as u8, weapon: Some(0), part: None };
    let mut clip = Vec::new();
    put(&mut clip, &ClipHead { killer: PlayerId(0), blame });
    put(&mut clip, &ClipTick { snapshot: &shown_in(PAGE, PLAYER_SNAPSHOT)[2..], cues: &[], camera: Some(camera) });
    let hex = "2b 3a
               01 38
               00 00 01 00 00
               11 d1 07 a0 da c1 07 79 b0 82 be d6
               e7 93 a1 d0 84 30
               00 01
               e8 07 00 00 80 a0 1f
               00 00 80 3f 00 00 c0 3f 00 00 00 c0
               80 80 01 00 00
               01 e8 07 00 00 00 00";
    assert_golden(hex, tag::KILLCAM, (true, clip));

    let mut client = client_of_the_page();
    client.receive(Message { tag: tag::KILLCAM, body: &shown_in(PAGE, hex)[2..] }).unwrap();
    let Some(Event::Killcam(Some(killcam))) = client.next_event() else { panic!("the client has no killcam") };
    assert_eq!((killcam.killer, killcam.frames.len(), killcam.frames[0].crosshair.origin), (PlayerId(0), 1, eye));
}
