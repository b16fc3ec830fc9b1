//! Tests of `Session` with no network. Expected states come from a plain loop that steps the game with no rollback.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::{Mixer, MixerSettings};
use crate::Rng;
use crate::protocol::PlayerId;
use crate::rollback::{Frame, Game, Refusal, Rollback, Session, Timing};

const LOCAL: PlayerId = PlayerId(0);
const REMOTE: PlayerId = PlayerId(1);

fn initial_state() -> Mixer {
    Mixer::new(&MixerSettings::default(), 2, 5)
}

/// Returns a two-player session with no input delay and a prediction window of `window` frames.
fn session(window: u32) -> Session<Mixer> {
    Session::new(initial_state(), 2, Some(LOCAL), Timing::default().with_input_delay(0).with_window(window))
}

/// Returns the state after stepping the game once with each of `rows`.
fn plain_loop(rows: impl IntoIterator<Item = [u8; 2]>) -> Mixer {
    let mut game = initial_state();
    rows.into_iter().for_each(|row| game.step(&row.map(Some)));
    game
}

/// Confirms both players' inputs for `frame`.
fn confirm(session: &mut Session<Mixer>, frame: u32, [mine, theirs]: [u8; 2]) {
    session.confirm(LOCAL, Frame(frame), Some(mine)).unwrap();
    session.confirm(REMOTE, Frame(frame), Some(theirs)).unwrap();
}

fn advance(session: &mut Session<Mixer>, input: u8) -> Option<Rollback> {
    session.advance(input, |_| {}).rollback
}

#[test]
fn with_drop_in_the_local_seat_is_empty_until_its_frame_and_another_can_be_taken_again() {
    let (mut session, mut expected) = (session(32).with_drop_in(Frame(3)), initial_state());
    let rows = [[None, Some(1)], [None, None], [Some(7), Some(2)], [Some(7), Some(2)]];
    rows.iter().for_each(|_| _ = advance(&mut session, 7));
    assert_eq!(Vec::from_iter(session.local_inputs()), [(Frame(3), 7), (Frame(4), 7)]);
    for (frame, row) in (1..).zip(rows) {
        session.confirm(LOCAL, Frame(frame), row[0]).unwrap();
        session.confirm(REMOTE, Frame(frame), row[1]).unwrap();
        expected.step(&row);
    }
    advance(&mut session, 7);
    assert_eq!((session.confirmed_frame(), session.confirmed_game()), (Frame(4), &expected));
}

#[test]
fn constant_inputs_cause_no_rollback_after_the_first_correction() {
    let mut session = session(32);
    let rollbacks = (1..=600).filter_map(|frame| {
        if frame > 6 {
            confirm(&mut session, frame - 6, [1, 9]);
        }
        advance(&mut session, 1)
    });
    assert_eq!(rollbacks.collect::<Vec<_>>(), [Rollback { frame: Frame(1), depth: 6 }]);
    assert_eq!(*session.game(), plain_loop([[1, 9]; 600]));
}

#[test]
fn eight_late_inputs_cause_one_rollback_from_the_earliest_wrong_frame() {
    let (mut session, theirs) = (session(32), [0, 0, 3, 4, 0, 6, 7, 8]);
    (0..10).for_each(|_| assert_eq!(advance(&mut session, 0), None));
    (1..).zip(theirs).for_each(|(frame, input)| confirm(&mut session, frame, [0, input]));
    assert_eq!(advance(&mut session, 0), Some(Rollback { frame: Frame(3), depth: 8 }));
    assert_eq!(advance(&mut session, 0), None);
    assert_eq!(*session.game(), plain_loop(theirs.into_iter().chain([8; 4]).map(|input| [0, input])));
}

#[test]
fn a_rollback_uses_the_recorded_local_inputs_and_not_the_live_one() {
    let mut session = session(32);
    (1..=5).for_each(|input| assert_eq!(advance(&mut session, input), None));
    confirm(&mut session, 1, [1, 9]);
    assert!(advance(&mut session, 77).is_some());
    assert_eq!(*session.game(), plain_loop([1, 2, 3, 4, 5, 77].map(|input| [input, 9])));
}

#[test]
fn a_replaced_local_input_is_rolled_back_and_later_ones_are_kept() {
    let mut session = session(32);
    (1..=3).for_each(|input| assert_eq!(advance(&mut session, input), None));
    confirm(&mut session, 1, [0, 0]);
    assert_eq!(advance(&mut session, 4), Some(Rollback { frame: Frame(1), depth: 3 }));
    assert_eq!(*session.game(), plain_loop([[0, 0], [2, 0], [3, 0], [4, 0]]));
}

#[test]
fn an_input_takes_effect_after_the_input_delay() {
    let mut session = Session::new(initial_state(), 2, Some(LOCAL), Timing::default());
    (1..=4).for_each(|input| assert_eq!(advance(&mut session, input), None));
    assert_eq!(*session.game(), plain_loop([[0, 0], [0, 0], [1, 0], [2, 0]]));
    assert_eq!(session.local_inputs().last(), Some((Frame(6), 4)));
}

#[test]
fn a_misprediction_is_corrected_while_the_window_is_full() {
    let mut session = session(4);
    let frames: Vec<_> = (0..6).map(|_| session.advance(0, |_| {}).frames).collect();
    assert_eq!(frames, [1, 1, 1, 1, 0, 0]);
    // The local input stays unconfirmed, so the window stays full.
    session.confirm(REMOTE, Frame(1), Some(9)).unwrap();
    let advance = session.advance(0, |_| {});
    assert_eq!((advance.rollback, advance.frames), (Some(Rollback { frame: Frame(1), depth: 4 }), 0));
    assert_eq!(*session.game(), plain_loop([[0, 9]; 4]));
}

#[test]
fn the_oldest_predicted_frame_is_restored_in_windows_of_1_2_and_8() {
    for window in [1, 2, 8] {
        let mut session = session(window);
        (0..window).for_each(|_| assert_eq!(advance(&mut session, 0), None));
        for frame in 1..=40 {
            confirm(&mut session, frame, [0, frame as u8]);
            assert_eq!(advance(&mut session, 0), Some(Rollback { frame: Frame(frame), depth: window }));
            assert_eq!(*session.confirmed_game(), plain_loop((1..=frame as u8).map(|input| [0, input])));
        }
    }
}

#[test]
fn inputs_for_frames_1_and_a_million_are_refused_at_10000_with_no_rollback() {
    let mut session = session(32);
    for frame in 1..=10_000 {
        confirm(&mut session, frame, [0, 0]);
        advance(&mut session, 0);
    }
    assert_eq!(session.confirm(REMOTE, Frame(1), Some(9)), Err(Refusal::Stale));
    assert_eq!(session.confirm(REMOTE, Frame(1_000_000), Some(9)), Err(Refusal::Early));
    assert_eq!(session.confirm(PlayerId(2), Frame(10_001), Some(9)), Err(Refusal::NoSuchPlayer));
    assert_eq!(advance(&mut session, 0), None);
    assert_eq!(*session.game(), plain_loop([[0, 0]; 10_001]));
}

#[test]
fn a_backlog_is_held_to_1024_frames_and_simulated_256_at_a_time() {
    let mut session = session(32);
    (1..=1024).for_each(|frame| confirm(&mut session, frame, [0, frame as u8]));
    assert_eq!(session.confirm(REMOTE, Frame(1025), Some(0)), Err(Refusal::Early));
    (0..4).for_each(|_| assert_eq!(session.advance_to(Frame(5000), 7, |_| {}).frames, 256));
    assert_eq!(*session.confirmed_game(), plain_loop((1..=1024).map(|frame| [0, frame as u8])));
}

#[test]
fn a_peer_who_has_left_is_not_waited_for() {
    let mut session = session(2);
    session.confirm(REMOTE, Frame(1), None).unwrap();
    for frame in 1..=50 {
        session.confirm(LOCAL, Frame(frame), Some(0)).unwrap();
        advance(&mut session, 0);
    }
    assert_eq!(session.confirmed_game().present, [50, 0, 0, 0]);
}

#[test]
fn each_frame_is_announced_once_with_its_true_state_however_the_inputs_come() {
    for seed in 0..50 {
        let mut rng = Rng::new(seed);
        let timing = Timing::default().with_window(rng.below(10)).with_input_delay(rng.below(4));
        let (mut session, mut truth) = (Session::new(initial_state(), 2, Some(LOCAL), timing), initial_state());
        let rows: Vec<[u8; 2]> = (0..2000).map(|_| [0, 0].map(|_| rng.below(2) as u8)).collect();
        let (mut given, mut announced) = ([0, 0], 0);
        for _ in 0..500 {
            let slot = rng.below(2) as usize;
            for _ in 0..rng.below(5) {
                given[slot] += 1;
                session
                    .confirm(PlayerId(slot as u16), Frame(given[slot]), Some(rows[given[slot] as usize][slot]))
                    .unwrap();
            }
            session.advance_to(session.frame() + rng.below(4), rng.below(2) as u8, |confirmed| {
                announced += 1;
                truth.step(&rows[announced as usize].map(Some));
                assert_eq!((confirmed.frame, confirmed.game), (Frame(announced), &truth));
            });
        }
        assert!(announced > 300, "{announced}");
    }
}

#[test]
fn a_running_session_reuses_its_states_and_never_clones_a_new_one() {
    thread_local!(static CLONES: Cell<u32> = const { Cell::new(0) });

    #[derive(Serialize, Deserialize)]
    struct Counted;

    impl Clone for Counted {
        fn clone(&self) -> Counted {
            CLONES.set(CLONES.get() + 1);
            Counted
        }

        fn clone_from(&mut self, _: &Counted) {}
    }

    impl Game for Counted {
        type Input = u32;
        type Settings = ();

        fn new(_: &(), _: usize, _: u64) -> Counted {
            Counted
        }

        fn step(&mut self, _: &[Option<u32>]) {}
    }

    let mut session = Session::new(Counted, 1, None, Timing::default());
    session.advance_to(Frame(5), 0, |_| {});
    for frame in 1..100 {
        session.confirm(LOCAL, Frame(frame), Some(frame)).unwrap();
        assert!(session.advance(0, |_| {}).rollback.is_some());
    }
    assert_eq!(CLONES.get(), Timing::default().window());
}
