//! Prediction and rollback, with no network.
//!
//! Each frame is simulated in its own place in a ring, so saving is one `clone_from` and restoring is no copy at all.

use super::predictor::{Predictor, Work};
use super::timeline::HELD_FRAMES;
use super::{Advance, Frame, Game, Refusal, Timing};
use crate::protocol::PlayerId;

/// A frame that no rollback can change.
#[non_exhaustive]
pub struct Confirmed<'a, G: Game> {
    /// Its number.
    pub frame: Frame,
    /// The state after it.
    pub game: &'a G,
    /// What each player did in it.
    pub inputs: &'a [Option<G::Input>],
}

/// One machine's copy of a match, run ahead of the inputs that are known.
#[doc(alias("GGPO", "rollback netcode"))]
pub struct Session<G: Game> {
    /// The states from the confirmed frame to the newest, which are never more than the window apart.
    states: Vec<G>,
    pub(super) predictor: Predictor<G::Input>,
}

impl<G: Game> Session<G> {
    /// A session at frame 0, for 1 to 16 `players`. `local` is the one on this machine, or `None` to watch.
    pub fn new(game: G, players: usize, local: Option<PlayerId>, timing: Timing) -> Self {
        Self::resume(game, Frame(0), players, local, timing)
    }

    /// As [`new`](Self::new), from the confirmed state of `frame`.
    pub fn resume(game: G, frame: Frame, players: usize, local: Option<PlayerId>, timing: Timing) -> Self {
        Session::of(game, Predictor::new(frame, players, local, timing))
    }

    /// Lets an empty seat be taken. `None` then holds for its own frame alone, so confirm every seat in every frame.
    /// The local player's seat is empty before `local_from`.
    pub fn with_drop_in(mut self, local_from: Frame) -> Self {
        self.predictor.allow_drop_in(local_from);
        self
    }

    /// The newest frame simulated, which is the one to draw.
    pub fn frame(&self) -> Frame {
        self.predictor.frame()
    }

    /// The state at [`frame`](Self::frame). It may rest on guesses.
    pub fn game(&self) -> &G {
        &self.states[self.place(self.frame())]
    }

    /// The newest frame that was simulated from confirmed inputs alone.
    pub fn confirmed_frame(&self) -> Frame {
        self.predictor.confirmed_frame()
    }

    /// The state at [`confirmed_frame`](Self::confirmed_frame).
    pub fn confirmed_game(&self) -> &G {
        &self.states[self.place(self.confirmed_frame())]
    }

    /// The local inputs that have been given a frame and are not yet confirmed, oldest first. These are what to send.
    pub fn local_inputs(&self) -> impl Iterator<Item = (Frame, G::Input)> {
        self.predictor.local_inputs(HELD_FRAMES)
    }

    /// Makes a player's input for `frame` final. Give each player's inputs in order, the local player's too: it may
    /// differ from the one recorded. `None` says that the player has left, and holds for every later frame.
    pub fn confirm(&mut self, player: PlayerId, frame: Frame, input: Option<G::Input>) -> Result<(), Refusal> {
        self.predictor.confirm(player, frame, input)
    }

    /// Runs one tick: [`advance_to`](Self::advance_to) the next frame.
    pub fn advance(&mut self, input: G::Input, on_confirmed: impl FnMut(Confirmed<'_, G>)) -> Advance {
        self.advance_to(self.frame() + 1, input, on_confirmed)
    }

    /// Records `input` for each frame that has none up to `target` plus the input delay, rolls back once if a guess
    /// was wrong, and simulates towards `target`. It stops short when the window is full, or after 256 frames.
    ///
    /// `on_confirmed` is called exactly once for each frame, in order, when it becomes final. Play sounds there.
    pub fn advance_to(
        &mut self,
        target: Frame,
        input: G::Input,
        mut on_confirmed: impl FnMut(Confirmed<'_, G>),
    ) -> Advance {
        let states = &mut self.states;
        self.predictor.advance_to(target, input, |work, frame, inputs| {
            let [from, to] = [frame - 1, frame].map(|frame| frame.ring_index(states.len() as u32));
            if work == Work::Confirm {
                return on_confirmed(Confirmed { frame, game: &states[to], inputs });
            }
            // With a window of 0 the two are one, and the state is stepped where it is.
            if let Ok([from, to]) = states.get_disjoint_mut([from, to]) {
                to.clone_from(from);
            }
            states[to].step(inputs);
        })
    }

    /// `game` is the state at the frame where `predictor` starts.
    pub(super) fn of(game: G, predictor: Predictor<G::Input>) -> Self {
        Session { states: vec![game; predictor.states()], predictor }
    }

    /// Changes the confirmed state, as a cheat or a fault would.
    pub(super) fn tamper(&mut self, change: impl FnOnce(&mut G)) {
        let place = self.place(self.confirmed_frame());
        change(&mut self.states[place]);
        self.predictor.doubt(self.confirmed_frame() + 1);
    }

    fn place(&self, frame: Frame) -> usize {
        frame.ring_index(self.states.len() as u32)
    }
}
