//! The sync test for a game that keeps its own state and is driven by [`Request`]s. The Godot and web bindings offer it
//! to games in GDScript and JavaScript. `synctest.rs` has the equivalent test for a Rust game. A seat is one player's
//! slot in a match, and scores are the seats' final scores, which the game reports once it is over.

use std::collections::VecDeque;

use super::request::{QueueOutput, RequestQueue, SavedState};
use super::synctest::MAX_ROLLBACK_DEPTH;
use super::{Frame, MAX_SEATS, RawInput, Request};

/// Finds non-determinism in one match with no network, by making the same requests as a
/// [`RelayHalf`](super::RelayHalf). After each frame, the test rolls back, resimulates, and compares each saved state
/// with the state from the first simulation.
pub struct RelayTest {
    requests: RequestQueue<Pass>,
    /// How many frames each rollback resimulates.
    depth: u32,
    players: usize,
    /// The newest frame that has been played.
    frame: Frame,
    /// The inputs of the last `depth` frames.
    inputs: VecDeque<Vec<Option<RawInput>>>,
    /// A ring buffer of the states that the newest frames saved when they were first simulated.
    first_states: Vec<SavedState>,
    mismatch: Option<Mismatch>,
}

/// Which simulation of a frame produced a saved state.
enum Pass {
    First,
    Resimulation,
}

/// Two simulations of one frame that saved different states.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The frame that differed. Frame 0 means that two starts from the same seed differ.
    pub frame: Frame,
    /// The state that the first simulation saved.
    pub first: Vec<u8>,
    /// The state that the resimulation saved. If the two states are equal, the difference is in the scores.
    pub second: Vec<u8>,
}

impl RelayTest {
    /// Creates a test of a match with 1 to 16 `players`. After each frame, the test rolls back `depth` frames, from 1
    /// to 128. Either number is clamped to its range. `seed` is the game's random seed.
    pub fn new(players: usize, seed: u64, depth: u32) -> RelayTest {
        let players = players.clamp(1, MAX_SEATS);
        let depth = depth.clamp(1, MAX_ROLLBACK_DEPTH);
        let state_count = depth as usize + 1;
        let mut requests = RequestQueue::new();
        // Start twice, to check that one seed always gives the same frame 0.
        for pass in [Pass::First, Pass::Resimulation] {
            requests.start(seed, players, &[], state_count);
            requests.inspect(Frame(0), pass);
        }
        let first_states = vec![SavedState::default(); state_count];
        RelayTest { requests, depth, players, frame: Frame(0), inputs: VecDeque::new(), first_states, mismatch: None }
    }

    /// Queues one more frame with `inputs`, followed by a rollback. A seat that has no entry in `inputs` is empty. Does
    /// nothing while requests are waiting, or after a mismatch.
    pub fn step(&mut self, inputs: &[Option<RawInput>]) {
        if self.requests.len() > 0 || self.mismatch.is_some() {
            return;
        }
        let inputs: Vec<_> = (0..self.players).map(|seat| inputs.get(seat).copied().flatten()).collect();
        self.frame = self.frame + 1;
        self.requests.simulate(self.frame, &inputs, false, self.frame);
        self.requests.inspect(self.frame, Pass::First);
        if self.inputs.len() == self.depth as usize {
            self.inputs.pop_front();
        }
        self.inputs.push_back(inputs);
        for (frame, inputs) in (self.frame - self.depth).through(self.frame).zip(&self.inputs) {
            self.requests.simulate(frame, inputs, true, self.frame);
            self.requests.inspect(frame, Pass::Resimulation);
        }
    }

    /// Returns the next request for the game, as [`RelayHalf::next_request`](super::RelayHalf::next_request) does, and
    /// compares the states that the game has saved. Returns `None` if no request is waiting, after a mismatch, and
    /// while a `Save` is unanswered.
    pub fn next_request(&mut self) -> Option<Request> {
        while self.mismatch.is_none() {
            let (frame, saved, pass) = match self.requests.next()? {
                QueueOutput::Request(request) => return Some(request),
                QueueOutput::SaveUnanswered => break,
                QueueOutput::Inspect(frame, saved, pass) => (frame, saved, pass),
            };
            let first = &mut self.first_states[frame.ring_index(self.depth + 1)];
            match pass {
                Pass::First => first.clone_from(saved),
                Pass::Resimulation if first == saved => {}
                Pass::Resimulation => {
                    self.mismatch = Some(Mismatch { frame, first: first.state.clone(), second: saved.state.clone() });
                }
            }
        }
        None
    }

    /// Answers a [`Request::Save`], as [`RelayHalf::save`](super::RelayHalf::save) does. `state` is the game's
    /// serialised state, and `scores` is `None` until the game is over.
    pub fn save(&mut self, state: &[u8], scores: Option<&[i32]>) {
        self.requests.save(state, scores);
    }

    /// Returns the first mismatch, if the test has found any.
    pub fn mismatch(&self) -> Option<&Mismatch> {
        self.mismatch.as_ref()
    }
}
