//! Tests of a refereed room with its clients: input deadlines, joining and leaving, desyncs, and the end of a match.

use serde_json::json;

use super::rig::{Client, Rig};
use super::{Mixer, UnseededDice};
use crate::harness::Harness;
use crate::mode::ClientHalf;
use crate::protocol::{EndReason, Messages, PlayerId, Welcome};
use crate::rollback::wire::{Bytes, Desync, Inputs, tag};
use crate::rollback::{Frame, Game, Refereed, RollbackHalf, record};
use crate::time::Tick;

const COUNTDOWN_TICKS: u64 = 45;
/// A link with one tick of latency each way, and no loss.
const NEAR: (u64, f32) = (1, 0.0);
/// The id of the first spectator.
const SPECTATOR: u16 = 128;

fn mode() -> Refereed<Mixer> {
    Refereed::new("mixer")
}

fn rig(links: &[(u64, f32)]) -> Rig<Mixer> {
    Rig::new(&mode(), json!({}), links)
}

fn recorded_desyncs<G: Game>(rig: &Rig<G>) -> Vec<Desync> {
    let records = Messages::new(rig.room.live.out.records.as_ref().unwrap()).map(Result::unwrap);
    records.filter(|record| record.tag == record::DESYNC).map(|record| record.decode().unwrap()).collect()
}

#[test]
fn mispredictions_at_300_ms_cause_rollbacks_but_no_desync() {
    let mut rig = rig(&[(9, 0.0), (9, 0.0)]);
    rig.run(1000);
    rig.assert_in_step();
    assert!(rig.client(0).stats().rollbacks > 50);
    assert_eq!((rig.counted("desyncs"), rig.counted("replaced_inputs"), rig.client(0).stats().stalls), (0, 0, 0));
}

#[test]
fn the_inputs_of_a_slow_and_lossy_player_are_counted_as_late_and_are_still_used() {
    let mut rig = rig(&[NEAR, (9, 0.25), (4, 0.05)]);
    rig.run(5000);
    rig.assert_in_step();
    let replaced = [0, 1, 2].map(|id| rig.client(id).stats().replaced_inputs);
    assert!(replaced[0] == 0 && replaced[1] < 25 && replaced[2] < 25, "{replaced:?}");
    assert_eq!(rig.counted("replaced_inputs"), replaced.iter().sum::<u64>());
    assert!(rig.client(1).stats().late_inputs > 100);
    assert_eq!(rig.counted("late_inputs"), (0..3).map(|id| rig.client(id).stats().late_inputs).sum::<u64>());
}

#[test]
fn a_missing_input_repeats_the_last_for_30_frames_and_is_then_neutral() {
    let mut rig = rig(&[NEAR, NEAR]);
    rig.run(200);
    rig.link(1).frozen = true;
    rig.run(100);
    let theirs: Vec<_> = rig.client(0).confirmed_frames().into_values().map(|(inputs, _)| inputs[1].unwrap()).collect();
    let replaced = rig.counted("replaced_inputs") as usize - 1;
    let (last, filled) = (theirs[theirs.len() - replaced - 1], &theirs[theirs.len() - replaced..]);
    assert_ne!(last, 0);
    assert_eq!(filled, [vec![last; 30], vec![0; replaced - 30]].concat());
}

#[test]
fn a_frozen_player_stalls_nobody_and_is_back_in_step_within_a_second() {
    for frozen_ticks in [10, 100, 180, 400, 3000] {
        let mut rig = rig(&[NEAR, (4, 0.0)]);
        rig.run(200);
        rig.link(1).frozen = true;
        rig.run(frozen_ticks);
        rig.link(1).frozen = false;
        rig.run(60);
        rig.assert_in_step();
        let replaced = rig.counted("replaced_inputs");
        rig.run(200);
        assert_eq!((rig.client(0).stats().stalls, rig.counted("desyncs")), (0, 0));
        assert_eq!([rig.counted("replaced_inputs"), rig.client(1).stats().replaced_inputs], [replaced; 2]);
    }
}

#[test]
fn everyone_drops_a_leaver_after_its_last_input_that_reached_the_server() {
    for frames in [0, 300] {
        let mut rig = rig(&[NEAR, (9, 0.1), (5, 0.0)]);
        rig.join(SPECTATOR, (3, 0.1));
        rig.run(COUNTDOWN_TICKS + frames);
        rig.leave(2);
        rig.run(200);
        rig.assert_in_step();
        // The leaver's last five inputs were still on their way.
        for id in rig.ids.clone() {
            assert_eq!(
                rig.client(id).bot.half.session().unwrap().confirmed_game().present[2],
                frames.saturating_sub(5) as u32
            );
        }
        assert_eq!((rig.ended(), rig.counted("desyncs")), (None, 0));
    }
}

#[test]
fn a_match_with_one_player_left_ends_by_forfeit() {
    let mut rig = rig(&[NEAR, NEAR]);
    rig.run(100);
    rig.leave(1);
    rig.run(1);
    assert_eq!(rig.ended().unwrap().0, EndReason::FORFEIT);
}

#[test]
fn a_newcomer_with_a_leavers_id_watches_until_the_next_match() {
    let mut rig = rig(&[NEAR; 3]);
    rig.run(100);
    rig.leave(2);
    rig.join(2, NEAR);
    rig.run(100);
    rig.assert_in_step();
    assert_eq!((rig.client(2).bot.half.seat(), rig.client(2).bot.half.game().unwrap().present[2]), (None, 54));
    assert_eq!([1, 2].map(|id| rig.score(PlayerId(id))), [101, 0]);
    rig.start();
    rig.run(10);
    assert_eq!(rig.client(2).bot.half.seat(), Some(PlayerId(2)));
}

#[test]
fn a_player_who_reconnects_takes_its_seat_from_a_fresh_state() {
    let mut rig = rig(&[NEAR, (4, 0.0)]);
    rig.run(700);
    rig.reconnect(PlayerId(1));
    rig.run(300);
    rig.assert_in_step();
    let stats = rig.client(1).stats();
    assert!(stats.frames < 300 && stats.replaced_inputs < 15, "{stats:?}");
    assert_eq!(rig.client(1).bot.half.seat(), Some(PlayerId(1)));
}

#[test]
fn inputs_for_frames_1_and_a_million_change_nothing_at_frame_10000() {
    let mut rig = rig(&[NEAR, NEAR]);
    (0..2).for_each(|id| rig.client(id).orders.movement = "still".into());
    rig.run(COUNTDOWN_TICKS + 10_000);
    for frame in [1, 1_000_000] {
        rig.inject(
            PlayerId(1),
            tag::INPUTS,
            &Inputs { seat: 1, first: Tick(COUNTDOWN_TICKS + frame), inputs: Bytes(&[1, 9]) },
        )
        .unwrap();
    }
    rig.run(300);
    assert!(rig.client(0).confirmed_frames().values().all(|(inputs, _)| *inputs == [Some(0); 2]));
    assert_eq!((rig.counted("refused_inputs"), rig.client(0).stats().rollbacks), (1, 0));
}

#[test]
fn an_input_with_bytes_left_over_is_malformed() {
    let mut rig = rig(&[NEAR, NEAR]);
    rig.run(100);
    let first = rig.now() + 50;
    let mut send = |inputs| rig.inject(PlayerId(1), tag::INPUTS, &Inputs { seat: 1, first, inputs: Bytes(inputs) });
    assert!(send(&[2, 9, 0]).is_err());
    assert!(send(&[1, 9, 0]).is_ok(), "a one-byte input and then the neutral input");
}

#[test]
fn a_spectator_that_stops_reading_stalls_nobody_and_is_sent_a_bounded_amount() {
    let mut rig = rig(&[NEAR, NEAR]);
    (0..4).for_each(|index| rig.join(SPECTATOR + index, (3, 0.0)));
    rig.run(200);
    rig.link(SPECTATOR).frozen = true;
    rig.run(2000);
    let sent = rig.stream_bytes(SPECTATOR);
    rig.run(5000);
    assert!(sent < 6000 && rig.stream_bytes(SPECTATOR) == sent, "{sent}");
    assert_eq!([0, 1, SPECTATOR + 1].map(|id| rig.client(id).stats().stalls), [0; 3]);
    rig.link(SPECTATOR).frozen = false;
    rig.run(60);
    rig.assert_in_step();
}

#[test]
fn joining_at_frame_36000_costs_what_joining_at_frame_600_does() {
    let cost = [600, 36_000].map(|frame| {
        let mut rig = rig(&[NEAR, NEAR]);
        rig.run(COUNTDOWN_TICKS + frame);
        rig.join(SPECTATOR, (3, 0.0));
        rig.run(60);
        rig.assert_in_step();
        assert!(rig.stream_bytes(SPECTATOR) < 64);
        rig.client(SPECTATOR).stats().frames
    });
    assert!(cost[0] == cost[1] && cost[0] < 60, "{cost:?}");
}

#[test]
fn frames_that_do_not_fit_a_datagram_come_by_stream() {
    for datagram_bytes in [0, 5, 20] {
        let mut rig = Rig::<Mixer>::new(&mode(), json!({"window": 128}), &[NEAR, (5, 0.0)]);
        rig.link(1).datagram_bytes = datagram_bytes;
        rig.run(COUNTDOWN_TICKS + 65 * 15 + 10);
        rig.assert_in_step();
        assert!(rig.stream_bytes(1) > 1000);
    }
}

#[test]
fn a_desync_is_named_at_its_first_frame_and_repaired_while_the_opponent_plays_on() {
    let mut rig = rig(&[NEAR, (6, 0.25)]);
    rig.room.live.out.records = Some(Vec::new());
    rig.run(400);
    let frame = rig.client(1).bot.half.session().unwrap().confirmed_frame() + 1;
    rig.client(1).bot.half.force_desync(0);
    rig.run(400);
    assert_eq!(recorded_desyncs(&rig), [Desync { frame, player: PlayerId(1), other: None }]);
    let (honest, repaired) = (rig.client(0).confirmed_frames(), rig.client(1).confirmed_frames());
    assert!(honest[&frame] != repaired[&frame] && honest[&(frame + 40)] == repaired[&(frame + 40)]);
    let honest = rig.client(0).stats();
    assert_eq!((honest.desyncs, honest.stalls, rig.client(1).stats().desyncs), (0, 0, 1));
}

#[test]
fn a_game_with_an_unseeded_generator_is_caught_and_sent_one_state_a_second() {
    let mut rig = Rig::<UnseededDice>::new(&Refereed::<UnseededDice>::new("dice"), json!({}), &[NEAR, NEAR]);
    rig.room.live.out.records = Some(Vec::new());
    rig.run(COUNTDOWN_TICKS + 100 + 600);
    assert_eq!(recorded_desyncs(&rig)[0].frame, Frame(100));
    assert!((20..=22).contains(&rig.counted("desyncs")), "{}", rig.counted("desyncs"));
}

#[test]
fn every_client_ends_on_the_last_frame_and_then_plays_the_next_match() {
    let mut rig = Rig::<Mixer>::new(&mode(), json!({"frames": 300}), &[NEAR, (9, 0.25)]);
    rig.join(SPECTATOR, (5, 0.25));
    for matches in 1..=3 {
        while rig.ended().is_none() && rig.now().0 < matches * 400 {
            rig.run(1);
        }
        assert_eq!(rig.ended(), Some((EndReason::LIMIT, [100, 101])));
        rig.start();
        assert!(rig.client(1).stats().frames < matches * 300);
    }
    rig.start();
    rig.run(20);
    assert_eq!([0, 1, SPECTATOR].map(|id| rig.client(id).stats().frames), [900; 3]);
    assert_eq!(rig.counted("desyncs"), 0);
}

#[test]
fn after_the_server_stalls_it_catches_up_and_the_clients_follow() {
    let mut rig = rig(&[NEAR, (4, 0.0)]);
    rig.run(200);
    rig.room.live.out.now = rig.now() + 600;
    rig.run(1);
    assert!(rig.counted("replaced_inputs") <= 2 * 64);
    rig.run(100);
    rig.assert_in_step();
    assert!(rig.client(0).confirmed_frames().contains_key(&Frame(850)));
}

#[test]
fn a_client_of_another_revision_is_refused_and_a_rejoining_one_waits_for_its_state() {
    let mut rig = rig(&[NEAR, NEAR]);
    let refusal = RollbackHalf::<Mixer>::new(&Welcome { revision: 2, ..rig.client(0).welcome.clone() }).err().unwrap();
    assert!(refusal.to_string().contains("revision 2"));
    rig.run(100);
    rig.client(1).bot.half.rejoined();
    let frames = rig.client(1).stats().frames;
    rig.run(20);
    assert_eq!(rig.client(1).stats().frames, frames);
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    for (key, value) in [
        ("window", 0),
        ("window", 129),
        ("input_delay", 16),
        ("max_players", 1),
        ("max_players", 5),
        ("max_auto_delay", 16),
        ("max_local_players", 0),
        ("max_local_players", 3),
    ] {
        assert_eq!(Harness::<Client<Mixer>>::new(&mode(), &json!({key: value})).err().unwrap().path, [key]);
    }
}
