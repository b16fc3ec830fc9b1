//! Tests of a relay room: catching up from the input log, comparing checksums between clients, and agreeing on a
//! result.

use serde_json::json;

use super::Mixer;
use super::rig::Rig;
use crate::protocol::{EndReason, PlayerId};
use crate::rollback::wire::{Bytes, Finish, Inputs, tag};
use crate::rollback::{Frame, Game, Relay};
use crate::sans_io::Status;

fn rig(table: serde_json::Value) -> Rig<Mixer> {
    Rig::new(&Relay::with_bots::<Mixer>(), table, &[(1, 0.0), (6, 0.1)])
}

/// Sends a `Finish` from player `id`, which says that the match ended at frame 10 with `scores`.
fn report_result(rig: &mut Rig<Mixer>, id: u16, scores: [i32; 2]) {
    rig.inject(PlayerId(id), tag::FINISH, &Finish { epoch: 1, frame: Frame(10), scores: scores.into() }).unwrap();
}

#[test]
fn a_late_spectator_and_a_returning_player_catch_up_from_the_input_log() {
    let mut rig = rig(json!({}));
    rig.run(5000);
    rig.join(128, (3, 0.0));
    rig.reconnect(PlayerId(1));
    rig.run(120);
    rig.assert_in_step();
    assert!([0, 1, 128].into_iter().all(|id| rig.client(id).stats().frames > 5000));
    assert_eq!(rig.counted("desyncs"), 0);
}

#[test]
fn players_whose_hashes_differ_are_both_told_once() {
    let mut rig = rig(json!({}));
    rig.run(300);
    rig.client(1).bot.half.force_desync(0);
    rig.run(300);
    assert_eq!([rig.counted("desyncs"), rig.client(0).stats().desyncs, rig.client(1).stats().desyncs], [1; 3]);
}

#[test]
fn a_spectator_with_wrong_hashes_causes_no_desync_for_a_player() {
    let mut rig = rig(json!({}));
    rig.join(128, (3, 0.0));
    rig.run(300);
    rig.client(128).bot.half.force_desync(0);
    rig.run(300);
    assert_eq!([0, 1, 128].map(|id| rig.client(id).stats().desyncs), [0, 0, 1]);
}

#[test]
fn a_match_ends_with_the_scores_that_all_players_report() {
    let mut rig = rig(json!({"game": {"frames": 200}}));
    rig.run(300);
    assert_eq!(rig.ended(), Some((EndReason::LIMIT, [100, 101])));
}

#[test]
fn results_that_differ_or_are_withheld_are_a_dispute() {
    for withheld in [false, true] {
        let mut rig = rig(json!({}));
        rig.run(100);
        report_result(&mut rig, 0, [1, 0]);
        rig.run(1790);
        assert_eq!(rig.ended(), None);
        if !withheld {
            report_result(&mut rig, 1, [0, 1]);
        }
        rig.run(if withheld { 20 } else { 1 });
        assert_eq!(rig.ended(), Some((EndReason::DISPUTED, [0, 0])));
    }
}

#[test]
fn the_time_limit_ends_a_match_that_nobody_finishes() {
    let mut rig = rig(json!({"time_limit_s": 2}));
    rig.run(200);
    assert_eq!((rig.ended(), rig.client(1).stats().frames), (Some((EndReason::UNREPORTED, [0, 0])), 120));
}

#[test]
fn bytes_that_are_no_input_of_the_game_count_as_the_neutral_input() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Presses(u32);

    impl Game for Presses {
        type Input = bool;
        type Settings = serde_json::Value;

        fn new(_: &serde_json::Value, _: usize, _: u64) -> Presses {
            Presses(0)
        }

        fn step(&mut self, inputs: &[Option<bool>]) {
            self.0 += inputs.iter().filter(|&&input| input == Some(true)).count() as u32;
        }
    }

    let mut rig = Rig::<Presses>::new(&Relay::with_bots::<Presses>(), json!({}), &[(1, 0.0); 2]);
    rig.link(1).frozen = true;
    rig.run(100);
    let first = rig.now() + 1;
    rig.inject(PlayerId(1), tag::INPUTS, &Inputs { seat: 1, first, inputs: Bytes(&[1, 1, 1, 2, 1, 1, 1, 0xff]) })
        .unwrap();
    rig.run(100);
    assert_eq!(*rig.status(PlayerId(0)), Status::Joined);
    assert_eq!(rig.client(0).bot.half.game().unwrap().0, 2);
}

#[test]
fn a_player_who_has_finished_and_left_can_support_a_result_and_never_dispute_one() {
    let disputed = Some((EndReason::DISPUTED, [0, 0]));
    // The leaver reports a score of 1 for itself. Each case gives the number of other players, the score that they
    // report for the leaver, and the expected ending with the other players' scores.
    for (others, reported_score, ending) in [
        (1, Some(1), Some((EndReason::LIMIT, [7, 0]))),
        (1, Some(0), disputed),
        (1, None, disputed),
        (2, Some(0), Some((EndReason::LIMIT, [7, 7]))),
        (2, None, None),
    ] {
        let mut rig = Rig::<Mixer>::new(&Relay::with_bots::<Mixer>(), json!({}), &vec![(1, 0.0); others + 1]);
        let claim = |rig: &mut Rig<Mixer>, id, leavers_score| {
            let scores = [leavers_score, 7, 7][..=others].into();
            rig.inject(PlayerId(id), tag::FINISH, &Finish { epoch: 1, frame: Frame(10), scores }).unwrap();
        };
        rig.run(100);
        claim(&mut rig, 0, 1);
        rig.leave(0);
        rig.run(30);
        assert_eq!(rig.ended(), None);
        (1..=others as u16).zip(reported_score.into_iter().cycle()).for_each(|(id, score)| claim(&mut rig, id, score));
        rig.run(if reported_score.is_some() { 1 } else { 1800 });
        assert_eq!(rig.ended(), ending, "{others} others, who report {reported_score:?}");
    }
}

#[test]
fn a_relays_seed_fits_the_32_bits_that_a_web_game_gets() {
    use crate::rollback::{RelayHalf, Request};

    let mut harness = crate::harness::Harness::new(&Relay::with_bots::<Mixer>(), &json!({"max_players": 1})).unwrap();
    let player = harness.join(crate::protocol::Role::Player, None, RelayHalf::new).unwrap();
    let mut seeds = std::collections::BTreeSet::new();
    for _ in 0..20 {
        harness.start();
        harness.run(5);
        while let Some(request) = harness.half(player).next_request() {
            match request {
                Request::Start { seed, .. } => _ = seeds.insert(u32::try_from(seed).unwrap()),
                Request::Save => harness.half(player).save(&[], None),
                _ => {}
            }
        }
    }
    assert_eq!(seeds.len(), 20);
}
