//! The sync test of a game that keeps its own state.

use std::collections::VecDeque;

use super::request::{Next, Requests, Saved};
use super::synctest::MAX_DEPTH;
use super::{Frame, MAX_SEATS, RawInput, Request};

/// Finds non-determinism in one match with no network, by the requests that a [`RelayHalf`](super::RelayHalf) makes.
/// After each frame it rolls back, simulates again, and compares what is saved.
pub struct RelayTest {
    requests: Requests<Run>,
    depth: u32,
    players: usize,
    frame: Frame,
    /// The inputs of the last `depth` frames.
    inputs: VecDeque<Vec<Option<RawInput>>>,
    /// What the same frames saved when they first ran.
    first: Vec<Saved>,
    mismatch: Option<Mismatch>,
}

enum Run {
    First,
    Again,
}

/// Two runs of one frame that saved different states.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The frame. 0 means that two starts from one seed differ.
    pub frame: Frame,
    /// What the first run saved.
    pub first: Vec<u8>,
    /// What the second saved. If it is the same, the scores differ.
    pub second: Vec<u8>,
}

impl RelayTest {
    /// A match of 1 to 16 `players`, which rolls back `depth` frames, from 1 to 128.
    pub fn new(players: usize, seed: u64, depth: u32) -> RelayTest {
        let (players, depth) = (players.clamp(1, MAX_SEATS), depth.clamp(1, MAX_DEPTH));
        let (mut requests, states) = (Requests::new(), depth as usize + 1);
        for run in [Run::First, Run::Again] {
            requests.start(seed, players, None, states);
            requests.look_at(Frame(0), run);
        }
        let first = vec![Saved::default(); states];
        RelayTest { requests, depth, players, frame: Frame(0), inputs: VecDeque::new(), first, mismatch: None }
    }

    /// Plays one more frame, in which a seat with no input given is empty. It does nothing while requests wait.
    pub fn step(&mut self, inputs: &[Option<RawInput>]) {
        if self.requests.len() > 0 || self.mismatch.is_some() {
            return;
        }
        let inputs: Vec<_> = (0..self.players).map(|seat| inputs.get(seat).copied().flatten()).collect();
        self.frame = self.frame + 1;
        self.requests.simulate(self.frame, &inputs);
        self.requests.look_at(self.frame, Run::First);
        if self.inputs.len() == self.depth as usize {
            self.inputs.pop_front();
        }
        self.inputs.push_back(inputs);
        for (frame, inputs) in (self.frame - self.depth).through(self.frame).zip(&self.inputs) {
            self.requests.simulate(frame, inputs);
            self.requests.look_at(frame, Run::Again);
        }
    }

    /// As [`RelayHalf::next_request`](super::RelayHalf::next_request). There is none after a mismatch, or while a
    /// `Save` is unanswered.
    pub fn next_request(&mut self) -> Option<Request> {
        while self.mismatch.is_none() {
            let (frame, saved, run) = match self.requests.next()? {
                Next::Request(request) => return Some(request),
                Next::Unanswered => break,
                Next::Look(frame, saved, run) => (frame, saved, run),
            };
            let first = &mut self.first[frame.ring_index(self.depth + 1)];
            match run {
                Run::First => first.clone_from(saved),
                Run::Again if first == saved => {}
                Run::Again => {
                    self.mismatch = Some(Mismatch { frame, first: first.state.clone(), second: saved.state.clone() });
                }
            }
        }
        None
    }

    /// As [`RelayHalf::save`](super::RelayHalf::save).
    pub fn save(&mut self, state: &[u8], scores: Option<&[i32]>) {
        self.requests.save(state, scores);
    }

    /// The first difference, if there has been one.
    pub fn mismatch(&self) -> Option<&Mismatch> {
        self.mismatch.as_ref()
    }
}
