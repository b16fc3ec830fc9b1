//! Tests of what a game's step is given besides its inputs: the frame, the resimulation flag, effects and predictions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Rng;
use crate::harness::Harness;
use crate::protocol::{PlayerId, Role};
use crate::rollback::{EffectEvent, Frame, Game, Refereed, RollbackHalf, Session, StepContext, Timing};

/// A game that emits the effect `press` when a seat's button goes down. If `TAPS`, it predicts that a button is
/// released.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Bell<const TAPS: bool> {
    frame: u32,
    is_held: [bool; 2],
    presses: u32,
}

impl<const TAPS: bool> Game for Bell<TAPS> {
    type Input = bool;
    type Settings = ();

    fn new(_: &(), _: usize, _: u64) -> Self {
        Bell::default()
    }

    fn step(&mut self, inputs: &[Option<bool>]) {
        self.step_with(inputs, &mut StepContext::default());
    }

    fn step_with(&mut self, inputs: &[Option<bool>], context: &mut StepContext<'_>) {
        self.frame += 1;
        assert_eq!(context.frame(), Frame(self.frame));
        if context.is_resimulation() {
            context.emit_effect("resimulated", self.frame as i32);
        }
        for (seat, input) in inputs.iter().enumerate() {
            let is_held = *input == Some(true);
            // Seat 1 blocks seat 0 by holding its own button.
            if is_held && !self.is_held[seat] && (seat == 1 || inputs[1] != Some(true)) {
                self.presses += 1;
                context.emit_effect("press", seat as i32);
            }
            self.is_held[seat] = is_held;
        }
    }

    fn predict_input(_: PlayerId, last: bool) -> bool {
        last && !TAPS
    }
}

fn session() -> Session<Bell<false>> {
    Session::new(Bell::default(), 2, Some(PlayerId(0)), Timing::default().with_input_delay(0))
}

/// Returns the session's waiting events for effects called `name`, as `(is played, frame, value)`.
fn take_events(session: &mut Session<Bell<false>>, name: &str) -> Vec<(bool, u32, i32)> {
    let events = std::iter::from_fn(|| session.next_effect()).map(|event| match event {
        EffectEvent::Play(effect) => (true, effect),
        EffectEvent::Cancel(effect) => (false, effect),
    });
    events
        .filter(|(_, effect)| effect.name == name)
        .map(|(is_played, effect)| (is_played, effect.frame.0, effect.value))
        .collect()
}

fn confirm_remote(session: &mut Session<Bell<false>>, inputs: &[bool]) {
    (1..).zip(inputs).for_each(|(frame, &input)| session.confirm(PlayerId(1), Frame(frame), Some(input)).unwrap());
}

#[test]
fn an_effect_plays_on_its_predicted_frame_and_not_again_in_a_rollback() {
    let mut session = session();
    for input in [false, false, true] {
        session.advance(input, |_| {});
    }
    assert_eq!(take_events(&mut session, "press"), [(true, 3, 0)]);
    confirm_remote(&mut session, &[true, false]);
    assert_eq!(session.advance(true, |_| {}).rollback.unwrap().depth, 3);
    assert_eq!(take_events(&mut session, "press"), [(true, 1, 1)]);
}

#[test]
fn an_effect_that_a_rollback_takes_away_is_cancelled() {
    let mut session = session();
    session.advance(true, |_| {});
    confirm_remote(&mut session, &[true]);
    session.advance(true, |_| {});
    assert_eq!(take_events(&mut session, "press"), [(true, 1, 0), (true, 1, 1), (false, 1, 0)]);
}

#[test]
fn only_the_frames_that_a_rollback_repeats_are_resimulations() {
    let mut session = session();
    session.advance_to(Frame(4), false, |_| {});
    confirm_remote(&mut session, &[false, false, true]);
    session.advance_to(Frame(6), false, |_| {});
    assert_eq!(take_events(&mut session, "resimulated"), [(true, 3, 3), (true, 4, 4)]);
}

#[test]
fn a_client_that_is_catching_up_plays_only_the_last_half_second_of_effects() {
    let mut session = Session::new(Bell::<false>::default(), 2, None, Timing::default());
    for frame in (1..=200).map(Frame) {
        session.confirm(PlayerId(0), frame, Some(frame.0 % 10 == 0)).unwrap();
        session.confirm(PlayerId(1), frame, Some(false)).unwrap();
    }
    session.advance_to(Frame(200), false, |_| {});
    assert_eq!(take_events(&mut session, "press"), [180, 190, 200].map(|frame| (true, frame, 0)));
}

/// Plays 2,000 ticks of short taps over a lossy link, with a reconnection. Returns player 0's rollbacks, the number of
/// `press` effects that it played and did not cancel, and the number of presses in its confirmed state.
fn play_taps<const TAPS: bool>() -> (u64, usize, usize) {
    let mut room = Harness::new(&Refereed::<Bell<TAPS>>::new("bell"), &json!({})).unwrap();
    for _ in 0..2 {
        let id = room.join(Role::Player, None, RollbackHalf::<Bell<TAPS>>::new).unwrap();
        room.conditions(id).one_way_ticks = 4;
        room.conditions(id).loss = 0.05;
    }
    room.start();
    let mut rng = Rng::new(5);
    let mut playing = BTreeMap::new();
    for tick in 0..2100 {
        // Nothing is pressed around the reconnection, because a fresh state skips some frames and their effects.
        let is_quiet = (990..1020).contains(&tick) || tick >= 2000;
        if tick == 1000 {
            room.reconnect(PlayerId(0));
        }
        room.run_with(1, |_, half, _| half.set_input(!is_quiet && rng.below(12) == 0));
        while let Some(event) = room.half(PlayerId(0)).next_effect() {
            match event {
                EffectEvent::Play(effect) => assert_eq!(playing.insert(effect.id, effect.name), None),
                EffectEvent::Cancel(effect) => assert_eq!(playing.remove(&effect.id), Some(effect.name)),
            }
        }
    }
    assert_eq!(room.counted("desyncs"), None);
    let half = room.half(PlayerId(0));
    let presses = half.session().unwrap().confirmed_game().presses as usize;
    (half.stats().rollbacks, playing.values().filter(|name| *name == "press").count(), presses)
}

#[test]
fn the_effects_that_stay_played_are_exactly_those_of_the_confirmed_match() {
    let (_, played, presses) = play_taps::<false>();
    assert!(presses > 200);
    assert_eq!(played, presses);
}

#[test]
fn a_games_own_predictor_halves_the_rollbacks_of_a_tapped_button() {
    let [repeating, releasing] = [play_taps::<false>().0, play_taps::<true>().0];
    assert!(releasing > 100 && releasing < repeating * 6 / 10, "{releasing} and {repeating}");
}
