//! Prediction and rollback for a Rust [`Game`], with no network. `RollbackHalf` runs a [`Session`] for a server's
//! client, and a game with its own networking can use a session directly. A seat is one player's slot in a match.
//!
//! The session keeps a ring buffer of states, and simulates each frame in that frame's own entry. So saving a state
//! costs one `clone_from`, and loading a state for a rollback costs no copy at all.

use super::effects::EffectTracker;
use super::input_queue::INPUT_QUEUE_FRAMES;
use super::predictor::{FrameAction, Predictor};
use super::{Advance, EffectEvent, Frame, Game, Refusal, StepContext, Timing};
use crate::protocol::PlayerId;

/// A confirmed frame, which no rollback can change.
#[non_exhaustive]
pub struct Confirmed<'a, G: Game> {
    /// The frame's number.
    pub frame: Frame,
    /// The state after the frame.
    pub game: &'a G,
    /// Each seat's input in the frame, which is `None` for an empty seat.
    pub inputs: &'a [Option<G::Input>],
}

/// One machine's copy of a match. The session predicts frames ahead of the confirmed inputs, and rolls back when a
/// prediction was wrong.
#[doc(alias("GGPO", "rollback netcode"))]
pub struct Session<G: Game> {
    /// A ring buffer of the states from the confirmed frame to the newest predicted frame. Those two frames are never
    /// more than the prediction window apart.
    states: Vec<G>,
    pub(super) predictor: Predictor<G::Input>,
    pub(super) effects: EffectTracker,
}

impl<G: Game> Session<G> {
    /// Creates a session whose frame 0 is `game`, for 1 to 16 `players`. `local` is the player on this machine, or
    /// `None` for a spectator. `timing` gives the input delay and the prediction window, which is the most frames that
    /// may be predicted.
    pub fn new(game: G, players: usize, local: Option<PlayerId>, timing: Timing) -> Self {
        Self::resume(game, Frame(0), players, local, timing)
    }

    /// Creates a session as [`new`](Self::new) does, except that `game` is the confirmed state of `frame`.
    pub fn resume(game: G, frame: Frame, players: usize, local: Option<PlayerId>, timing: Timing) -> Self {
        Session::from_predictor(game, Predictor::new(frame, players, local.as_slice(), timing))
    }

    /// Lets an empty seat be taken during the match. A confirmed `None` then applies only to its own frame, so you must
    /// confirm every seat in every frame. The local player's seat is empty before the frame `local_from`.
    pub fn with_drop_in(mut self, local_from: Frame) -> Self {
        self.predictor.inputs.allow_drop_in(local_from);
        self
    }

    /// Adds `player` as a further player on this machine. Advance such a session with
    /// [`advance_all_to`](Self::advance_all_to), and send [`local_inputs_of`](Self::local_inputs_of) each local player.
    pub fn with_local_player(mut self, player: PlayerId) -> Self {
        self.predictor.inputs.add_local_player(player);
        self
    }

    /// Changes the input delay, up to 15 frames. A longer delay repeats the next input to fill the gap, and a shorter
    /// delay ignores inputs until the session has caught up with those that it has already been given.
    pub fn set_input_delay(&mut self, frames: u32) {
        self.predictor.timing = self.predictor.timing.with_input_delay(frames);
    }

    /// Returns the newest simulated frame, which is the frame to draw.
    pub fn frame(&self) -> Frame {
        self.predictor.frame()
    }

    /// Returns the state at [`frame`](Self::frame). The state may be predicted, so a rollback can change it.
    pub fn game(&self) -> &G {
        &self.states[self.state_index(self.frame())]
    }

    /// Returns the newest frame that was simulated from confirmed inputs alone.
    pub fn confirmed_frame(&self) -> Frame {
        self.predictor.confirmed_frame()
    }

    /// Returns the state at [`confirmed_frame`](Self::confirmed_frame).
    pub fn confirmed_game(&self) -> &G {
        &self.states[self.state_index(self.confirmed_frame())]
    }

    /// Returns the local inputs that are not yet confirmed, with their frames, oldest first. Send these inputs to the
    /// other machines.
    pub fn local_inputs(&self) -> impl Iterator<Item = (Frame, G::Input)> {
        let first = self.predictor.inputs.local_players().first();
        first.into_iter().flat_map(|&player| self.local_inputs_of(player))
    }

    /// Returns the [`local_inputs`](Self::local_inputs) of `player`, in a session that has several local players.
    pub fn local_inputs_of(&self, player: PlayerId) -> impl Iterator<Item = (Frame, G::Input)> {
        self.predictor.inputs.unconfirmed_local_inputs(player, INPUT_QUEUE_FRAMES)
    }

    /// Removes and returns the oldest waiting instruction to play or cancel an [effect](StepContext::emit_effect). Take
    /// them all after each advance.
    pub fn next_effect(&mut self) -> Option<EffectEvent> {
        self.effects.next_event()
    }

    /// Makes the `input` of `player` for `frame` final. Confirm each player's inputs in frame order. The local player's
    /// inputs must be confirmed too, and a confirmed input may differ from the input that was given to
    /// [`advance`](Self::advance). An input of `None` means that the player has left, and applies to every later frame.
    /// Fails if the input is already confirmed or is too far ahead, or if there is no such player.
    pub fn confirm(&mut self, player: PlayerId, frame: Frame, input: Option<G::Input>) -> Result<(), Refusal> {
        self.predictor.confirm(player, frame, input)
    }

    /// Runs one tick, by calling [`advance_to`](Self::advance_to) with the next frame as the target.
    pub fn advance(&mut self, input: G::Input, on_confirmed: impl FnMut(Confirmed<'_, G>)) -> Advance {
        self.advance_to(self.frame() + 1, input, on_confirmed)
    }

    /// Simulates towards the frame `target`, after rolling back once if a prediction was wrong. Stops early if the
    /// prediction window is full, or after 256 frames. `input` becomes the local input of each frame that has none yet,
    /// up to `target` plus the input delay. The result says how far the session advanced and rolled back.
    ///
    /// `on_confirmed` is called exactly once for each frame, in order, when that frame becomes confirmed.
    pub fn advance_to(
        &mut self,
        target: Frame,
        input: G::Input,
        on_confirmed: impl FnMut(Confirmed<'_, G>),
    ) -> Advance {
        self.advance_all_to(target, &[input], on_confirmed)
    }

    /// Does the same as [`advance_to`](Self::advance_to), with an entry of `inputs` for each local player, in the order
    /// in which the players were added.
    pub fn advance_all_to(
        &mut self,
        target: Frame,
        inputs: &[G::Input],
        on_confirmed: impl FnMut(Confirmed<'_, G>),
    ) -> Advance {
        self.predictor.add_local_inputs(target + self.predictor.timing.input_delay(), inputs);
        self.simulate_to(target, on_confirmed)
    }

    /// Rolls back and simulates towards `target`, whose local inputs the predictor must already have.
    pub(super) fn simulate_to(&mut self, target: Frame, mut on_confirmed: impl FnMut(Confirmed<'_, G>)) -> Advance {
        let Session { states, predictor, effects } = self;
        let advance = predictor.advance_to(target, G::predict_input, |action, frame, inputs| {
            let [from, to] = [frame - 1, frame].map(|frame| frame.ring_index(states.len() as u32));
            let FrameAction::Simulate { is_resimulation } = action else {
                return on_confirmed(Confirmed { frame, game: &states[to], inputs });
            };
            // With a window of 0 the ring has one entry, so `from` equals `to` and the state is stepped in place.
            if let Ok([from, to]) = states.get_disjoint_mut([from, to]) {
                to.clone_from(from);
            }
            effects.begin_frame(frame, target);
            states[to].step_with(inputs, &mut StepContext::new(frame, is_resimulation, Some(effects)));
        });
        effects.settle(predictor.confirmed_frame(), predictor.frame());
        advance
    }

    /// Creates a session around `predictor`. `game` is the state of the frame at which the predictor starts.
    pub(super) fn from_predictor(game: G, predictor: Predictor<G::Input>) -> Self {
        Session { states: vec![game; predictor.saved_state_count()], predictor, effects: EffectTracker::default() }
    }

    /// Applies `change` to the confirmed state, as a cheat or a bug would, and schedules a resimulation of the
    /// predicted frames.
    pub(super) fn corrupt_confirmed_state(&mut self, change: impl FnOnce(&mut G)) {
        let index = self.state_index(self.confirmed_frame());
        change(&mut self.states[index]);
        self.predictor.mark_mispredicted(self.confirmed_frame() + 1);
    }

    /// Returns the index in `states` of the state of `frame`.
    fn state_index(&self, frame: Frame) -> usize {
        frame.ring_index(self.states.len() as u32)
    }
}
