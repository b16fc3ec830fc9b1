//! Prediction and rollback, with no network.
//!
//! Each frame is simulated in its own place in a ring, so saving is one `clone_from` and restoring is no copy at all.

use super::timeline::{HELD_FRAMES, Timeline};
use super::{Frame, Game, MAX_SEATS, Refusal, Timing};
use crate::protocol::PlayerId;

/// The most frames that one advance simulates.
const MAX_STEPS: u32 = 256;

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

/// A correction of frames that had been predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rollback {
    /// The earliest frame that was wrong.
    pub frame: Frame,
    /// How many frames were simulated again.
    pub depth: u32,
}

/// What one advance did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advance {
    /// The rollback that came first, if a guess was wrong.
    pub rollback: Option<Rollback>,
    /// How many new frames were simulated; none if the session is stalled.
    pub frames: u32,
}

/// One machine's copy of a match, run ahead of the inputs that are known.
#[doc(alias("GGPO", "rollback netcode"))]
pub struct Session<G: Game> {
    /// The states from `confirmed` to `frame`, which are never more than the window apart.
    states: Vec<G>,
    timeline: Timeline<G::Input>,
    timing: Timing,
    frame: Frame,
    confirmed: Frame,
    wrong: Option<Frame>,
}

impl<G: Game> Session<G> {
    /// A session at frame 0, for 1 to 16 `players`. `local` is the one on this machine, or `None` to watch.
    pub fn new(game: G, players: usize, local: Option<PlayerId>, timing: Timing) -> Self {
        Self::resume(game, Frame(0), players, local, timing)
    }

    /// As [`new`](Self::new), from the confirmed state of `frame`.
    pub fn resume(game: G, frame: Frame, players: usize, local: Option<PlayerId>, timing: Timing) -> Self {
        let players = players.clamp(1, MAX_SEATS);
        let timeline = Timeline::new(frame, players, local.map(PlayerId::slot), timing.input_delay());
        let states = vec![game; timing.window() as usize + 1];
        Session { states, timeline, timing, frame, confirmed: frame, wrong: None }
    }

    /// Lets an empty seat be taken. `None` then holds for its own frame alone, so confirm every seat in every frame.
    /// The local player's seat is empty before `local_from`.
    pub fn with_drop_in(mut self, local_from: Frame) -> Self {
        self.timeline.allow_drop_in(local_from);
        self
    }

    /// The newest frame simulated, which is the one to draw.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// The state at [`frame`](Self::frame). It may rest on guesses.
    pub fn game(&self) -> &G {
        &self.states[self.place(self.frame)]
    }

    /// The newest frame that was simulated from confirmed inputs alone.
    pub fn confirmed_frame(&self) -> Frame {
        self.confirmed
    }

    /// The state at [`confirmed_frame`](Self::confirmed_frame).
    pub fn confirmed_game(&self) -> &G {
        &self.states[self.place(self.confirmed)]
    }

    /// The local inputs that have been given a frame and are not yet confirmed, oldest first. These are what to send.
    pub fn local_inputs(&self) -> impl Iterator<Item = (Frame, G::Input)> {
        self.timeline.unconfirmed(HELD_FRAMES)
    }

    /// Makes a player's input for `frame` final. Give each player's inputs in order, the local player's too: it may
    /// differ from the one recorded. `None` says that the player has left, and holds for every later frame.
    pub fn confirm(&mut self, player: PlayerId, frame: Frame, input: Option<G::Input>) -> Result<(), Refusal> {
        let differs = self.timeline.confirm(player.slot(), frame, input, self.confirmed + HELD_FRAMES)?;
        if differs {
            self.doubt(frame);
        }
        Ok(())
    }

    /// Runs one tick: [`advance_to`](Self::advance_to) the next frame.
    pub fn advance(&mut self, input: G::Input, on_confirmed: impl FnMut(Confirmed<'_, G>)) -> Advance {
        self.advance_to(self.frame + 1, input, on_confirmed)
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
        self.timeline.record((target + self.timing.input_delay()).min(self.confirmed + HELD_FRAMES), input);
        let (before, known) = (self.frame, self.timeline.known());
        let rollback = self.roll_back();
        let goal = target.min(known + self.timing.window()).min(self.frame + MAX_STEPS).max(before);
        loop {
            // Before each step, since that step may overwrite the oldest state.
            while self.confirmed < self.frame.min(known) {
                self.confirmed = self.confirmed + 1;
                let frame = self.confirmed;
                on_confirmed(Confirmed { frame, game: self.confirmed_game(), inputs: self.timeline.row(frame) });
            }
            if self.frame == goal {
                return Advance { rollback, frames: goal.since(before) };
            }
            self.step();
        }
    }

    /// The newest frame whose inputs are all confirmed, simulated or not.
    pub(super) fn known_frame(&self) -> Frame {
        self.timeline.known()
    }

    pub(super) fn newest_local_inputs(&self, most: u32) -> impl Iterator<Item = (Frame, G::Input)> {
        self.timeline.unconfirmed(most)
    }

    /// Changes the confirmed state, as a cheat or a fault would.
    pub(super) fn tamper(&mut self, change: impl FnOnce(&mut G)) {
        let place = self.place(self.confirmed);
        change(&mut self.states[place]);
        self.doubt(self.confirmed + 1);
    }

    fn doubt(&mut self, frame: Frame) {
        if self.confirmed < frame && frame <= self.frame {
            self.wrong = Some(self.wrong.map_or(frame, |wrong| wrong.min(frame)));
        }
    }

    fn roll_back(&mut self) -> Option<Rollback> {
        let frame = self.wrong.take()?;
        let depth = self.frame.since(frame - 1);
        tracing::debug!(frame = frame.0, ticks = depth, "rollback");
        self.frame = frame - 1;
        Some(Rollback { frame, depth })
    }

    fn step(&mut self) {
        let from = self.place(self.frame);
        let to = if from + 1 == self.states.len() { 0 } else { from + 1 };
        // With a window of 0 the two are one, and the state is stepped where it is.
        if let Ok([from, to]) = self.states.get_disjoint_mut([from, to]) {
            to.clone_from(from);
        }
        self.frame = self.frame + 1;
        self.states[to].step(self.timeline.guess(self.frame));
    }

    fn place(&self, frame: Frame) -> usize {
        frame.ring_index(self.states.len() as u32)
    }
}
