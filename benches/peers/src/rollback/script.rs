//! Generates the inputs that every rollback contender plays. Each input differs from the one before it, so a session
//! that predicts a repeat of the last input is wrong in every frame, and must roll back.

use super::game::{Input, State};

/// The inputs go on for this many frames after the timed frames, while the timed frames are confirmed.
pub const SPARE_FRAMES: usize = 64;

/// Both players' inputs for a whole run.
pub struct Script {
    /// How many frames are timed.
    pub frames: usize,
    /// The inputs, as `inputs[frame][player]`. Frame 0 is blank, as it is in a session with one frame of input delay.
    pub inputs: Vec<[Input; 2]>,
}

impl Script {
    /// Returns random inputs for `frames` timed frames and the spare frames after them.
    pub fn generate(frames: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let next = |inputs: &[Input; 2]| Some(inputs.map(|input| input ^ random.u8(1..)));
        Self { frames, inputs: std::iter::successors(Some([0; 2]), next).take(frames + SPARE_FRAMES).collect() }
    }

    /// Returns the state after the timed frames, as a plain loop with no rollback computes it.
    pub fn final_state(&self) -> State {
        let mut state = State::default();
        for &inputs in &self.inputs[..self.frames] {
            state.step(inputs);
        }
        state
    }
}
