//! Decides which frames to simulate, to simulate again and to make final. It holds inputs, and no state.

use super::timeline::{HELD_FRAMES, Timeline};
use super::{Frame, MAX_SEATS, Refusal, Timing};
use crate::protocol::PlayerId;

/// The most frames that one advance simulates.
const MAX_STEPS: u32 = 256;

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

/// What to do with a frame, given its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    /// Make it from the state of the frame before.
    Simulate,
    /// Its state is final.
    Confirm,
}

pub(super) struct Predictor<I> {
    timeline: Timeline<I>,
    timing: Timing,
    frame: Frame,
    confirmed: Frame,
    wrong: Option<Frame>,
}

impl<I: Copy + Eq + Default> Predictor<I> {
    pub(super) fn new(frame: Frame, players: usize, local: Option<PlayerId>, timing: Timing) -> Self {
        let timeline =
            Timeline::new(frame, players.clamp(1, MAX_SEATS), local.map(PlayerId::slot), timing.input_delay());
        Predictor { timeline, timing, frame, confirmed: frame, wrong: None }
    }

    pub(super) fn allow_drop_in(&mut self, local_from: Frame) {
        self.timeline.allow_drop_in(local_from);
    }

    /// How many states are needed at once: those from the confirmed frame to the newest.
    pub(super) fn states(&self) -> usize {
        self.timing.window() as usize + 1
    }

    /// The newest frame simulated.
    pub(super) fn frame(&self) -> Frame {
        self.frame
    }

    pub(super) fn confirmed_frame(&self) -> Frame {
        self.confirmed
    }

    /// The newest frame whose inputs are all confirmed, simulated or not.
    pub(super) fn known_frame(&self) -> Frame {
        self.timeline.known()
    }

    /// The newest `most` of the local inputs that are not yet confirmed.
    pub(super) fn local_inputs(&self, most: u32) -> impl Iterator<Item = (Frame, I)> {
        self.timeline.unconfirmed(most)
    }

    pub(super) fn confirm(&mut self, player: PlayerId, frame: Frame, input: Option<I>) -> Result<(), Refusal> {
        if self.timeline.confirm(player.slot(), frame, input, self.confirmed + HELD_FRAMES)? {
            self.doubt(frame);
        }
        Ok(())
    }

    /// As [`Session::advance_to`](super::Session::advance_to), with `work` to carry out each part.
    pub(super) fn advance_to(
        &mut self,
        target: Frame,
        input: I,
        mut work: impl FnMut(Work, Frame, &[Option<I>]),
    ) -> Advance {
        self.timeline.record((target + self.timing.input_delay()).min(self.confirmed + HELD_FRAMES), input);
        let (before, known) = (self.frame, self.timeline.known());
        let rollback = self.roll_back();
        let goal = target.min(known + self.timing.window()).min(self.frame + MAX_STEPS).max(before);
        loop {
            // Before each step, since that step may overwrite the oldest state.
            while self.confirmed < self.frame.min(known) {
                self.confirmed = self.confirmed + 1;
                work(Work::Confirm, self.confirmed, self.timeline.row(self.confirmed));
            }
            if self.frame == goal {
                return Advance { rollback, frames: goal.since(before) };
            }
            self.frame = self.frame + 1;
            work(Work::Simulate, self.frame, self.timeline.guess(self.frame));
        }
    }

    /// Has `frame` simulated again, if it has been predicted.
    pub(super) fn doubt(&mut self, frame: Frame) {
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
}
