//! Tests of how long a room waits for an input, and of what a player gains by sending its inputs late or early.

use serde_json::json;

use super::Mixer;
use super::rig::Rig;
use crate::protocol::PlayerId;
use crate::rollback::wire::{Bytes, Inputs, tag};
use crate::rollback::{Frame, InputDelay, Refereed};

fn rig(table: serde_json::Value, links: &[(u64, f32)]) -> Rig<Mixer> {
    Rig::new(&Refereed::<Mixer>::new("mixer"), table, links)
}

/// Returns how many of player 1's inputs are late, and how many are replaced, when its link is dead for `ticks`.
fn cost_of_an_outage(ticks: u64) -> [u64; 2] {
    let mut rig = rig(json!({}), &[(1, 0.0); 2]);
    rig.run(200);
    rig.link(1).loss = 1.0;
    rig.run(ticks);
    rig.link(1).loss = 0.0;
    rig.run(100);
    rig.assert_in_step();
    assert_eq!([rig.client(0).stats().stalls, rig.counted("desyncs")], [0, 0]);
    ["late_inputs", "replaced_inputs"].map(|name| rig.counted(name))
}

#[test]
fn an_input_is_on_time_for_one_tick_and_is_waited_for_twelve_more() {
    assert_eq!([1, 2, 13, 14, 16].map(cost_of_an_outage), [[0, 0], [1, 0], [12, 0], [12, 1], [12, 3]]);
}

#[test]
fn a_player_who_is_always_late_is_waited_for_half_a_tick_on_average() {
    const TICKS: u64 = 6000;
    for held_back in [2, 3, 6, 13] {
        let mut rig = rig(json!({}), &[(1, 0.0); 2]);
        rig.client(1).orders.cheat = "hold_back".into();
        rig.client(1).orders.game_keys.insert("hold_back_frames".into(), held_back.into());
        rig.run(TICKS);
        // The first tick of lateness is free. The budget starts with 180 ticks, and earns half a tick in each tick.
        let waited_ticks = rig.counted("late_inputs") * (held_back - 1);
        assert!((TICKS / 5..=180 + TICKS / 2).contains(&waited_ticks), "{held_back}: {waited_ticks}");
        assert!(rig.counted("replaced_inputs") > 0);
        assert_eq!((rig.client(0).stats().late_inputs, rig.client(0).stats().stalls), (0, 0));
    }
}

#[test]
fn a_frozen_player_does_not_fill_a_small_prediction_window() {
    let mut rig = rig(json!({"window": 8}), &[(1, 0.0); 2]);
    rig.run(200);
    rig.link(1).frozen = true;
    rig.run(300);
    assert_eq!(rig.client(0).stats().stalls, 0);
}

#[test]
fn a_very_distant_opponent_does_not_shorten_a_players_grace() {
    let mut rig = rig(json!({}), &[(1, 0.0), (18, 0.0)]);
    rig.run(300);
    rig.link(0).loss = 1.0;
    rig.run(13);
    rig.link(0).loss = 0.0;
    rig.run(100);
    assert_eq!((rig.client(0).stats().late_inputs, rig.client(0).stats().replaced_inputs), (12, 0));
}

#[test]
fn a_distant_player_does_not_fill_a_near_players_small_prediction_window() {
    let mut rig = rig(json!({"window": 4}), &[(1, 0.0), (7, 0.0)]);
    rig.run(600);
    let session = rig.client(0).bot.half.session().unwrap();
    assert!(session.frame().since(session.confirmed_frame()) < 4);
    assert_eq!(rig.client(0).stats().stalls, 0);
}

#[test]
fn a_forwarded_input_is_kept_although_its_player_sends_another_and_then_leaves() {
    let mut rig = rig(json!({}), &[(1, 0.0), (1, 0.0), (6, 0.0)]);
    rig.client(1).orders.movement = "still".into();
    rig.run(145);
    let first = rig.now() + 3;
    for input in [7, 9] {
        rig.inject(PlayerId(1), tag::INPUTS, &Inputs { seat: 1, first, inputs: Bytes(&[1, input]) }).unwrap();
        rig.run(2);
    }
    // The distant player's input is still on its way, so frame 103 is not yet confirmed.
    assert!(!rig.client(0).confirmed_frames().contains_key(&Frame(103)));
    rig.leave(1);
    rig.run(50);
    assert_eq!(rig.client(0).confirmed_frames()[&Frame(103)].0[1], Some(7));
    assert_eq!(rig.counted("desyncs"), 0);
}

#[test]
fn players_who_send_their_inputs_early_cannot_hurry_the_match() {
    let mut rig = rig(json!({"frames": 60}), &[(1, 0.0); 2]);
    for seat in 0..2 {
        for first in (46..126).step_by(16).map(crate::time::Tick) {
            rig.inject(PlayerId(seat.into()), tag::INPUTS, &Inputs { seat, first, inputs: Bytes(&[0; 16]) }).unwrap();
        }
    }
    rig.run(45 + 60 - 7);
    assert_eq!(rig.ended(), None);
    rig.run(1);
    assert!(rig.ended().is_some());
}

#[test]
fn a_player_cannot_send_another_seats_inputs() {
    let mut rig = rig(json!({}), &[(1, 0.0); 2]);
    rig.client(0).orders.movement = "still".into();
    rig.run(100);
    let first = rig.now() + 20;
    rig.inject(PlayerId(1), tag::INPUTS, &Inputs { seat: 0, first, inputs: Bytes(&[1, 9]) }).unwrap();
    rig.run(100);
    assert!(rig.client(1).confirmed_frames().values().all(|(inputs, _)| inputs[0] == Some(0)));
}

#[test]
fn a_change_of_input_delay_shortens_that_players_rollbacks_alone_and_costs_no_input() {
    let mut rig = rig(json!({}), &[(4, 0.0); 2]);
    for (delay, depth) in [(2, 6), (6, 2), (0, 8)] {
        rig.client(0).bot.half.set_input_delay(InputDelay::Frames(delay));
        rig.run(300);
        let [changed, other] = [0, 1].map(|id| rig.client(id).stats());
        assert_eq!((changed.input_delay, changed.last_rollback, other.last_rollback), (delay, depth, 6));
        assert_eq!((changed.stalls, changed.late_inputs, changed.replaced_inputs), (0, 0, 0));
    }
}

#[test]
fn the_automatic_delay_follows_the_path_up_to_its_limit() {
    let mut rig = rig(json!({"input_delay": "auto", "max_auto_delay": 6}), &[(1, 0.0); 2]);
    for (one_way_ticks, delay) in [(1, 2), (3, 4), (7, 6), (2, 3)] {
        rig.link(1).one_way_ticks = one_way_ticks;
        rig.run(900);
        assert_eq!([0, 1].map(|id| rig.client(id).stats().input_delay), [delay; 2], "{one_way_ticks}");
    }
}
