//! The rollback algorithm, without the game's state. The [`Predictor`] holds the inputs, and decides which frames to
//! simulate, which to resimulate after a misprediction, and which have become confirmed. Its caller keeps the states
//! and does the simulating: `Session` for a Rust game, and `RelayHalf` for a game that keeps its own state. A seat is
//! one player's slot in a match. An input is *confirmed* once it is final, and is `None` for an empty seat. The
//! *prediction window* is the most frames that may be simulated past the confirmed inputs.

use super::input_queue::{INPUT_QUEUE_FRAMES, InputQueue};
use super::{Frame, MAX_SEATS, Refusal, Timing};
use crate::protocol::PlayerId;

/// The most frames that one advance simulates, including resimulated frames.
const MAX_FRAMES_PER_ADVANCE: u32 = 256;

/// A rollback: the resimulation of predicted frames after one of their inputs turned out to be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rollback {
    /// The earliest frame that was mispredicted.
    pub frame: Frame,
    /// How many frames were resimulated.
    pub depth: u32,
}

/// The outcome of one call that advances a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advance {
    /// The rollback that was made before any new frame, if a prediction was wrong.
    pub rollback: Option<Rollback>,
    /// How many new frames were simulated. This is 0 if the session is stalled waiting for inputs, or has already
    /// reached its target.
    pub frames: u32,
}

/// An action that the predictor asks its caller to perform on a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FrameAction {
    /// Simulate or resimulate the frame, starting from the saved state of the previous frame.
    Simulate { is_resimulation: bool },
    /// Treat the frame's saved state as confirmed. No rollback will change it.
    Confirm,
}

/// Tracks the predicted and confirmed frames of one match, for inputs of type `I`.
pub(super) struct Predictor<I> {
    pub(super) inputs: InputQueue<I>,
    pub(super) timing: Timing,
    /// The newest simulated frame, which may be a predicted frame.
    frame: Frame,
    /// The newest frame that was simulated from confirmed inputs alone.
    confirmed: Frame,
    /// The earliest simulated frame whose inputs were wrong. The next advance rolls back and resimulates from this
    /// frame.
    first_mispredicted: Option<Frame>,
}

impl<I: Copy + Eq + Default> Predictor<I> {
    /// Creates a predictor that starts at the confirmed `frame`. `local` has the players on this machine. `timing`
    /// gives the input delay and the prediction window, both in frames.
    pub(super) fn new(frame: Frame, players: usize, local: &[PlayerId], timing: Timing) -> Self {
        let mut inputs = InputQueue::new(frame, players.clamp(1, MAX_SEATS), timing.input_delay());
        local.iter().for_each(|&player| inputs.add_local_player(player));
        Predictor { inputs, timing, frame, confirmed: frame, first_mispredicted: None }
    }

    /// Returns how many states the caller must keep: one for the confirmed frame, and one for each frame of the
    /// prediction window.
    pub(super) fn saved_state_count(&self) -> usize {
        self.timing.window() as usize + 1
    }

    /// Returns the newest simulated frame.
    pub(super) fn frame(&self) -> Frame {
        self.frame
    }

    /// Returns the newest frame that was simulated from confirmed inputs alone.
    pub(super) fn confirmed_frame(&self) -> Frame {
        self.confirmed
    }

    /// Returns the newest frame whose inputs are all confirmed, whether or not that frame has been simulated.
    pub(super) fn confirmed_input_frame(&self) -> Frame {
        self.inputs.confirmed_input_frame()
    }

    /// Stores each local player's entry of `inputs` for the frames up to `last` that have no local inputs yet.
    pub(super) fn add_local_inputs(&mut self, last: Frame, inputs: &[I]) {
        self.inputs.add_local_inputs(last.min(self.confirmed + INPUT_QUEUE_FRAMES), inputs);
    }

    /// Confirms the `input` of `player` for `frame`. If that frame was simulated with another input, schedules a
    /// rollback. Fails, changing nothing, if the player does not exist, the input is already confirmed, or the input is
    /// too far ahead.
    pub(super) fn confirm(&mut self, player: PlayerId, frame: Frame, input: Option<I>) -> Result<(), Refusal> {
        let has_changed = self.inputs.confirm(player.slot(), frame, input, self.confirmed + INPUT_QUEUE_FRAMES)?;
        if has_changed {
            self.mark_mispredicted(frame);
        }
        Ok(())
    }

    /// Rolls back if a prediction was wrong, and simulates towards `target`, whose local inputs must have been added.
    /// Stops early if the prediction window is full, or after [`MAX_FRAMES_PER_ADVANCE`] frames.
    ///
    /// `guess` predicts a remote player's input from its last confirmed input. `perform` is called with each action in
    /// order, with the action's frame and that frame's inputs.
    pub(super) fn advance_to(
        &mut self,
        target: Frame,
        guess: impl Fn(PlayerId, I) -> I,
        mut perform: impl FnMut(FrameAction, Frame, &[Option<I>]),
    ) -> Advance {
        let previous_frame = self.frame;
        let confirmed_input_frame = self.inputs.confirmed_input_frame();
        let rollback = self.roll_back();
        let goal = target
            .min(confirmed_input_frame + self.timing.window())
            .min(self.frame + MAX_FRAMES_PER_ADVANCE)
            .max(previous_frame);
        loop {
            // Confirm frames before each simulation step, because the step may overwrite the oldest saved state.
            while self.confirmed < self.frame.min(confirmed_input_frame) {
                self.confirmed = self.confirmed + 1;
                perform(FrameAction::Confirm, self.confirmed, self.inputs.row(self.confirmed));
            }
            if self.frame == goal {
                return Advance { rollback, frames: goal.since(previous_frame) };
            }
            self.frame = self.frame + 1;
            let action = FrameAction::Simulate { is_resimulation: self.frame <= previous_frame };
            perform(action, self.frame, self.inputs.predict(self.frame, &guess));
        }
    }

    /// Schedules a rollback that resimulates from `frame`, if `frame` is a predicted frame.
    pub(super) fn mark_mispredicted(&mut self, frame: Frame) {
        if self.confirmed < frame && frame <= self.frame {
            self.first_mispredicted = Some(self.first_mispredicted.map_or(frame, |first| first.min(frame)));
        }
    }

    /// Rewinds to the frame before the first mispredicted frame, and returns the rollback. Returns `None` if no frame
    /// was mispredicted.
    fn roll_back(&mut self) -> Option<Rollback> {
        let frame = self.first_mispredicted.take()?;
        let depth = self.frame.since(frame - 1);
        tracing::debug!(frame = frame.0, ticks = depth, "rollback");
        self.frame = frame - 1;
        Some(Rollback { frame, depth })
    }
}
