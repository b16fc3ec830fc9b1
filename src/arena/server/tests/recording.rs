//! Tests of what the room records, and of the review that replays a recording. An honest recording must replay with no
//! difference, and the review must find any change to one.

use super::*;
use crate::Rng;
use crate::arena::replay::ArenaReview;
use crate::arena::replay::format::bodies::{Frame, FrameChanges};
use crate::arena::replay::format::tag::FRAME;
use crate::arena::rules::REVISION;
use crate::mode::{Findings, Recorded, Review, Segment};
use crate::protocol::{Messages, put, put_message_with};
use crate::rewind::BodyRole;
use crate::shots::{ShotFindings, ShotReviewer};

/// Records `ticks` ticks in which B runs east, calling `before_tick` before each. Returns the recording, as segments of
/// 60 ticks, and the verdicts that the room reached.
fn record(rig: &mut Rig, ticks: u64, mut before_tick: impl FnMut(&mut Rig)) -> (Vec<Segment>, Vec<Verdict>) {
    let (mut bodies, mut verdicts) = (Vec::<Vec<u8>>::new(), Vec::new());
    for index in 0..ticks {
        (rig.out.records, rig.out.is_key_frame) = (Some(Vec::new()), index % 60 == 0);
        bodies.extend(rig.out.is_key_frame.then(Vec::new));
        before_tick(rig);
        verdicts.extend(rig.run(1, &[(B, EAST)]));
        let after = if rig.out.is_key_frame { rig.now() } else { 1 };
        Segment::encode_tick(bodies.last_mut().unwrap(), after, rig.out.records.as_ref().unwrap());
    }
    (bodies.into_iter().map(|body| Segment::decode(body).unwrap()).collect(), verdicts)
}

/// Returns the header information that a recording of the rig's match would have.
fn recording_header(rig: &Rig) -> Recorded {
    let (level, rules) = (Some(Arc::clone(&rig.room.rules.level)), serde_json::to_value(&rig.room.rules.data).unwrap());
    Recorded { version: 3, revision: REVISION, level, other_window: None, rules }
}

/// Returns a review of the rig's match. With `other_window_ms`, the review also judges each shot under that rewind
/// window.
fn review(rig: &Rig, other_window_ms: Option<u64>) -> ArenaReview {
    ArenaReview::new(
        &Recorded { other_window: other_window_ms.map(Duration::from_millis), ..recording_header(rig) },
        None,
    )
    .unwrap()
}

/// Replays `segments` in order, and returns the review's findings.
fn check(mut review: ArenaReview, segments: &[Segment]) -> Findings {
    let (mut findings, mut last) = (Findings::default(), None);
    for segment in segments {
        let mut segment = segment.clone();
        segment.continues = last.replace(segment.last_tick() + 1) == Some(segment.first());
        review.check(&segment, &mut findings).unwrap();
    }
    findings
}

/// Has A fire in every tenth tick, at the position that B had six ticks before the shot's input.
fn fire_at_runner(rig: &mut Rig) {
    if rig.now().is_multiple_of(10) {
        let [x, _, z] = rig.body(B, rig.now() - 5).position();
        rig.send(A, &[rig.shot(A, [x, 0.8, z], rig.now() - 5)]);
    }
}

/// Returns a match at tick 110, in which B has begun to run east along a line that is wholly in A's sight.
fn shooting_range(settings: Value) -> Rig {
    let mut rig = Rig::new(settings, &[[0.0, 0.0, -9.0], [-15.0, 0.0, -15.0]]);
    rig.run(10, &[(B, EAST)]);
    rig
}

#[test]
fn every_kind_of_verdict_is_read_back_whole_and_reached_again() {
    let weapons = json!([{}, {"pellets": 5, "spread_degrees": 4}, {"projectile": {"speed": 40, "gravity": 0.5}}]);
    let settings = json!({"health": 200, "teams": 2, "cover_limit_ms": 50, "respawn_ms": 300, "weapon": weapons});
    let mut rig = Rig::new(settings, &[[0.0, 0.0, 9.0], [-12.0, 0.0, 7.0], [-2.0, 0.0, 2.0]]);
    let mut rng = Rng::new(1);
    let (segments, mut verdicts) = record(&mut rig, 900, |rig| {
        let [x, _, z] = rig.body(PlayerId(1 + rng.below(2) as u16), rig.now()).position();
        let input = rig.shot(A, [x + rng.unit() - 0.7, 0.8, z], rig.now() + 2 - u64::from(rng.below(25)));
        if rng.below(4) == 0 {
            rig.send(A, &[Input { intent: Intent { weapon: rng.below(3) as u8, ..input.intent }, ..input }]);
        }
    });
    let kinds: std::collections::BTreeSet<_> = verdicts.iter().map(|it| it.outcome.name()).collect();
    assert_eq!(kinds, ["blocked", "hit", "miss", "void"].into());
    assert!(verdicts.iter().any(|it| it.flight.is_some() && it.outcome == Outcome::Hit));

    let shots = ShotReviewer::of(&review(&rig, None)).unwrap();
    let mut read: Vec<_> = segments.iter().flat_map(|segment| shots.verdicts(segment).unwrap()).collect();
    [&mut read, &mut verdicts].into_iter().for_each(|all| all.sort_by_key(|it| (it.shot, it.pellet)));
    assert_eq!(read, verdicts);
    let findings = check(review(&rig, Some(500)), &segments);
    assert_eq!((&findings.differences.kept[..], findings.unchecked.count), (&[][..], 0));
    assert_eq!((findings.agreed, ShotFindings::of(&findings).changes.len()), (verdicts.len() as u64, 0));
}

#[test]
fn a_shot_that_rewinds_to_before_the_recording_is_checked_and_one_that_rewinds_into_a_gap_is_named() {
    let mut rig = shooting_range(json!({"health": 1000}));
    let (mut segments, verdicts) = record(&mut rig, 180, fire_at_runner);
    assert!(verdicts.len() == 18 && verdicts.iter().all(|it| it.outcome == Outcome::Hit));
    assert_eq!(check(review(&rig, None), &segments).agreed, 18);

    segments.remove(1);
    let findings = check(review(&rig, None), &segments);
    let unchecked: Vec<_> = findings.unchecked.kept.iter().map(|note| note.text.as_str()).collect();
    assert_eq!((findings.agreed, findings.differences.count), (11, 0));
    assert_eq!(unchecked, ["shot 231 rewinds into a gap"]);
}

#[test]
fn a_projectile_that_was_in_the_air_when_recording_began_is_reported_as_unchecked() {
    let mut rig = facing(json!({"weapon": [{"projectile": {"speed": 30}}]}));
    rig.send(A, &[rig.shot(A, AT_B, 100)]);
    rig.run(2, &[]);
    let segments = record(&mut rig, 120, |_| {}).0;
    let findings = check(review(&rig, None), &segments);
    assert_eq!(findings.differences.count, 0);
    assert_eq!(findings.unchecked.kept[0].text, "shot 101 was fired in a tick that was not recorded");
}

#[test]
fn a_shorter_window_changes_the_shots_that_it_would_have_changed() {
    // B covers 0.1 m a tick and is 0.4 m in radius, so a shot still hits if its view is one tick late, and can miss if
    // its view is six ticks late.
    let mut rig = shooting_range(json!({"health": 1000}));
    let segments = record(&mut rig, 180, fire_at_runner).0;
    assert_eq!(ShotFindings::of(&check(review(&rig, Some(84)), &segments)).changes.len(), 0);

    let mut uncompensated = shooting_range(json!({"health": 1000, "max_rewind_ms": 0}));
    let (played, misses) = record(&mut uncompensated, 180, fire_at_runner);
    let misses: Vec<u64> = misses.iter().filter(|it| it.outcome == Outcome::Miss).map(|it| it.shot).collect();
    let shots = |findings: Findings| {
        ShotFindings::of(&findings).changes.iter().map(|(judged, _)| judged.shot).collect::<Vec<_>>()
    };
    assert!(misses.len() >= 5);
    assert_eq!(shots(check(review(&rig, Some(0)), &segments)), misses);
    assert_eq!(shots(check(review(&uncompensated, Some(500)), &played)), misses);
}

#[test]
fn a_change_to_any_byte_of_a_verdict_or_the_loss_of_a_record_is_found() {
    let mut rig = shooting_range(json!({}));
    let segment = record(&mut rig, 1, fire_at_runner).0.remove(0);
    let records: Vec<_> = segment.ticks().flat_map(|(_, records): (_, Messages<'_>)| records.flatten()).collect();
    let [_past, _poses, _moves, order, verdict, ..] = records[..] else { panic!("not the records of a first tick") };
    let is_noticed = |last: &[(u8, &[u8])]| {
        let (mut bytes, mut body) = (Vec::new(), Vec::new());
        for (tag, content) in records[..3].iter().map(|it| (it.tag, it.body)).chain(last.iter().copied()) {
            put_message_with(&mut bytes, tag, |bytes| bytes.extend(content));
        }
        Segment::encode_tick(&mut body, segment.first().0, &bytes);
        let mut findings = Findings::default();
        review(&rig, None).check(&Segment::decode(body).unwrap(), &mut findings).is_err()
            || findings.differences.count > 0
    };
    assert!(!is_noticed(&[(order.tag, order.body), (verdict.tag, verdict.body)]));
    assert!(is_noticed(&[(order.tag, order.body)]) && is_noticed(&[(verdict.tag, verdict.body)]));
    for at in 0..verdict.body.len() {
        let mut changed = verdict.body.to_vec();
        changed[at] ^= 1;
        assert!(is_noticed(&[(order.tag, order.body), (verdict.tag, &changed)]), "byte {at}");
    }
}

/// Records a match in which A walks and fires, and in which `tamper` changes the room just before tick 140. Returns the
/// first difference that a review finds, as "tick: text".
fn first_difference(tamper: fn(&mut Rig)) -> Option<String> {
    let mut rig = shooting_range(json!({"health": 1000, "weapon": [{"magazine": 3}]}));
    let (segments, _) = record(&mut rig, 120, |rig| {
        let input = rig.shot(A, AT_B, rig.now());
        rig.send(A, &[Input { intent: EAST, shot: input.shot.filter(|_| rig.now() % 10 == 9), ..input }]);
        if rig.now() == 139 {
            tamper(rig);
            // This call hides the change from the recorder, so the recording does not account for the change, just like
            // a forged file.
            rig.room.moves.end_turn(A, rig.room.world.character(A).unwrap().avatar);
        }
    });
    check(review(&rig, None), &segments).differences.kept.first().map(|note| format!("{}: {}", note.tick, note.text))
}

#[test]
fn a_review_finds_a_position_or_a_weapon_state_that_the_inputs_do_not_lead_to() {
    assert_eq!(first_difference(|_| {}), None);
    let cases: [(fn(&mut Rig), _); 4] = [
        (
            |rig| rig.room.world.character_mut(A).unwrap().avatar.previous_position_mm[2] += 1,
            "140: shot 140: the origin was",
        ),
        (
            |rig| rig.room.world.character_mut(A).unwrap().avatar.weapons.shared_cooldown_ticks = 5,
            "140: shot 140: the weapon and its",
        ),
        (
            |rig| rig.room.world.character_mut(A).unwrap().avatar.weapons.magazine_used[0] = 0,
            "150: shot 150: the weapon and its",
        ),
        (|rig| rig.room.world.character_mut(A).unwrap().avatar.state.position_mm[2] += 1, "140: its place and stance"),
    ];
    for (tamper, words) in cases {
        let found = first_difference(tamper).unwrap_or_default();
        assert!(found.starts_with(words), "{found}");
    }
}

#[test]
fn a_recording_of_another_movement_revision_has_its_shots_judged_and_its_movement_unchecked() {
    let mut rig = facing(json!({"health": 1000}));
    let (segments, verdicts) = record(&mut rig, 1, |rig| rig.send(A, &[rig.shot(A, AT_B, 100)]));
    assert_eq!(verdicts[0].outcome, Outcome::Hit);
    let moved = check(ArenaReview::new(&Recorded { revision: 99, ..recording_header(&rig) }, None).unwrap(), &segments);
    assert_eq!((moved.agreed, moved.differences.count), (1, 0));
    assert_eq!(moved.unchecked.kept[0].text, "origins and weapons: the match has revision 99 of movement");
}

#[test]
fn any_part_of_a_riders_pose_that_was_tampered_with_is_found() {
    let forgeries: [fn(&mut BodyState); 8] = [
        |pose| pose.position_mm[1] += 1,
        |pose| (pose.position_mm[0], pose.teleports) = (pose.position_mm[0] + 900, pose.teleports + 1),
        |pose| pose.yaw += 64,
        |pose| pose.pitch += 1,
        |pose| pose.hitbox_set ^= 1,
        |pose| pose.role = BodyRole::Player { grounded: false, weapon: 0 },
        |pose| pose.shown[2] = 5,
        |pose| pose.ride.weight -= 1,
    ];
    let lift =
        json!({"kind": "lift", "min": [-19, 0, -16], "max": [19, 0.1, -14], "travel": [0, 9, 0], "trigger": "player"});
    let mut rig = shooting_range(json!({"node": {"lift": lift}}));
    let segments = record(&mut rig, 50, |_| {}).0;
    let rider = rig.body(B, rig.now());
    assert!(rider.ride.weight == 16 && rider.position_mm[1] > 1000);
    // Rewrites the recording with B's pose forged in tick 151, and returns the ticks in which a review finds a
    // difference.
    let differences = |forge: fn(&mut BodyState)| {
        let mut body = Vec::new();
        let mut read = Frame::empty(rig.room.rules.slots());
        let mut written = read.clone();
        for (index, (tick, records)) in segments[0].ticks().enumerate() {
            let mut bytes = Vec::new();
            for record in records.flatten() {
                put_message_with(&mut bytes, record.tag, |bytes| {
                    if record.tag != FRAME {
                        return bytes.extend(record.body);
                    }
                    let (is_playing, mut changes): (bool, FrameChanges) = record.decode().unwrap();
                    read.apply(&changes).unwrap();
                    let mut forged = read.clone();
                    forged.bodies[1].iter_mut().filter(|_| index == 40).for_each(forge);
                    written.advance_to(&forged.bodies, &forged.runs, &mut changes);
                    put(bytes, &(is_playing, changes));
                });
            }
            Segment::encode_tick(&mut body, if index == 0 { tick.0 } else { 1 }, &bytes);
        }
        let found = check(review(&rig, None), &[Segment::decode(body).unwrap()]).differences.kept;
        found.iter().map(|note| note.tick.0).collect::<Vec<_>>()
    };
    assert_eq!(differences(|_| {}), [0; 0]);
    assert_eq!(forgeries.map(differences), [[151]; 8]);
}

#[test]
fn a_push_a_teleport_or_a_change_of_class_by_the_rules_replays_with_no_difference() {
    let mut rig = shooting_range(json!({"class": {"one": {}, "two": {"movement": {"speed": 2}}}}));
    let (segments, _) = record(&mut rig, 120, |rig| match rig.now() % 30 {
        0 => rig.room.world.push(B, [-3.0, 4.0, 0.0]),
        10 => rig.room.world.teleport(B, [-15.0, 1.0, -15.0]),
        20 => rig.room.world.set_class(B, Some((rig.now() / 30 % 2) as u8)),
        _ => {}
    });
    assert_eq!(check(review(&rig, None), &segments).differences.kept, []);
}

#[test]
fn a_forged_recoil_or_knockback_is_found() {
    let splash = json!({"radius": 4, "knockback": 5});
    let weapon = json!({"cooldown_ms": 150, "recoil": {"pattern": [[0, -0.2]]}, "splash": splash});
    let found = |tamper: fn(&mut crate::arena::player::avatar::Avatar)| {
        let mut rig = shooting_range(json!({"health": 1000, "weapon": [weapon]}));
        let (segments, verdicts) = record(&mut rig, 50, |rig| {
            fire_at_runner(rig);
            if rig.now() == 130 {
                tamper(&mut rig.room.world.character_mut(A).unwrap().avatar);
                rig.room.moves.end_turn(A, rig.room.world.character(A).unwrap().avatar);
            }
        });
        assert!(verdicts.iter().any(|it| it.push != [0.0; 3]));
        check(review(&rig, None), &segments).differences.kept.first().map(|note| note.text[..22].to_owned())
    };
    assert_eq!(found(|_| {}), None);
    assert_eq!(found(|avatar| avatar.weapons.recoil.fill(0)).unwrap(), "shot 131: its spread a");
    let blast = |avatar: &mut crate::arena::player::avatar::Avatar| {
        (avatar.own_blasts[3].steps_left, avatar.own_blasts[3].centre_mm) = (1, [0, 5, -9000])
    };
    assert_eq!(found(blast).unwrap(), "its place and stance w");
}
