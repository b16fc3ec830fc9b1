//! What is asked of a game that keeps its own state, as one in an engine or another language does.

use std::collections::VecDeque;

use serde::{Serialize, Serializer};

use super::{Frame, MAX_INPUT_BYTES};
use crate::protocol::{PlayerId, RawBody};

/// One player's input for a frame, as up to 32 bytes that only the game reads. The neutral input has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RawInput {
    len: u8,
    bytes: [u8; MAX_INPUT_BYTES],
}

impl RawInput {
    /// `None` if there are more than 32 bytes.
    pub fn new(bytes: &[u8]) -> Option<RawInput> {
        let mut input = RawInput { len: bytes.len() as u8, ..RawInput::default() };
        input.bytes.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(input)
    }

    /// What it was made from.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    /// The number that it was made from. Of other bytes, the first eight are read so.
    pub fn number(&self) -> u64 {
        self.bytes().iter().rfold(0, |whole, &byte| whole << 8 | u64::from(byte))
    }
}

/// Little-endian, less the zeros at its end. So 0 is the neutral input, and eight buttons take one byte.
impl From<u64> for RawInput {
    fn from(number: u64) -> RawInput {
        RawInput::new(&number.to_le_bytes()[..8 - number.leading_zeros() as usize / 8]).unwrap_or_default()
    }
}

/// The bytes themselves, with no length before them.
impl Serialize for RawInput {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawBody(self.bytes()).serialize(serializer)
    }
}

/// Something for the game to do, or to know. Carry each out before taking the next.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// Make frame 0 of a match. A client that has reconnected starts again, and catches up.
    #[non_exhaustive]
    Start {
        /// All randomness must come from it.
        seed: u64,
        /// How many seats there are.
        players: usize,
        /// The one that this client plays, if any.
        seat: Option<PlayerId>,
    },
    /// Simulate one frame.
    #[non_exhaustive]
    Advance {
        /// The frame that this makes.
        frame: Frame,
        /// For each seat, and `None` while it is empty. They may be guesses.
        inputs: Vec<Option<RawInput>>,
    },
    /// Give the whole state to `save`. Equal states must give equal bytes on every machine, since those are hashed.
    Save,
    /// Go back to a state that was saved.
    Load(Vec<u8>),
    /// No rollback can change this frame. It comes once for each frame, in order: play sounds here.
    #[non_exhaustive]
    Confirmed {
        /// Its number.
        frame: Frame,
        /// What was saved after it. Read it, and do not load it.
        state: Vec<u8>,
    },
    /// This client's hash of a frame is not another's. A relay cannot tell which is wrong, or mend either.
    #[non_exhaustive]
    Desync {
        /// The first frame that was found to differ.
        frame: Frame,
        /// The other client.
        other: Option<PlayerId>,
    },
}

/// What a game has saved.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Saved {
    pub(super) state: Vec<u8>,
    /// Given once the match is over.
    pub(super) scores: Option<Vec<i32>>,
}

/// A request that waits its turn. States are looked up only then, since they may not have been saved before.
enum Waiting<T> {
    /// With how many states to keep.
    Start(Request, usize),
    Plain(Request),
    Save(Frame),
    Load(Frame),
    Look(Frame, T),
}

/// What [`Requests::next`] has come to.
pub(super) enum Next<'a, T> {
    Request(Request),
    /// As asked for by [`Requests::look_at`].
    Look(Frame, &'a Saved, T),
    /// The game has passed over a `Save`.
    Unanswered,
}

/// Turns frames to simulate into requests, and keeps the states that come back.
pub(super) struct Requests<T> {
    waiting: VecDeque<Waiting<T>>,
    states: Vec<Saved>,
    /// The frame that the game is at once it has done all that waits.
    at: Frame,
    saving: Option<Frame>,
}

impl<T> Requests<T> {
    pub(super) fn new() -> Self {
        Requests { waiting: VecDeque::new(), states: vec![Saved::default()], at: Frame(0), saving: None }
    }

    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn clear(&mut self) {
        self.waiting.clear();
    }

    /// Starts a match, of which the newest `states` frames can be loaded.
    pub(super) fn start(&mut self, seed: u64, players: usize, seat: Option<PlayerId>, states: usize) {
        self.at = Frame(0);
        self.waiting.extend([Waiting::Start(Request::Start { seed, players, seat }, states), Waiting::Save(self.at)]);
    }

    pub(super) fn simulate(&mut self, frame: Frame, inputs: &[Option<RawInput>]) {
        self.go_to(frame - 1);
        self.at = frame;
        self.waiting.extend([Waiting::Plain(Request::Advance { frame, inputs: inputs.into() }), Waiting::Save(frame)]);
    }

    pub(super) fn go_to(&mut self, frame: Frame) {
        if std::mem::replace(&mut self.at, frame) != frame {
            self.waiting.push_back(Waiting::Load(frame));
        }
    }

    /// Has [`next`](Self::next) give what was saved for `frame`, once the game has done all that now waits.
    pub(super) fn look_at(&mut self, frame: Frame, purpose: T) {
        self.waiting.push_back(Waiting::Look(frame, purpose));
    }

    pub(super) fn tell(&mut self, request: Request) {
        self.waiting.push_back(Waiting::Plain(request));
    }

    pub(super) fn next(&mut self) -> Option<Next<'_, T>> {
        if self.saving.is_some() {
            return Some(Next::Unanswered);
        }
        Some(Next::Request(match self.waiting.pop_front()? {
            Waiting::Start(request, states) => {
                self.states.resize(states, Saved::default());
                request
            }
            Waiting::Plain(request) => request,
            Waiting::Save(frame) => {
                self.saving = Some(frame);
                Request::Save
            }
            Waiting::Load(frame) => Request::Load(self.saved(frame).state.clone()),
            Waiting::Look(frame, purpose) => return Some(Next::Look(frame, self.saved(frame), purpose)),
        }))
    }

    /// It does nothing unless the last request was a `Save`.
    pub(super) fn save(&mut self, state: &[u8], scores: Option<&[i32]>) {
        if let Some(frame) = self.saving.take() {
            let saved = self.saved(frame);
            state.clone_into(&mut saved.state);
            saved.scores = scores.map(Vec::from);
        }
    }

    fn saved(&mut self, frame: Frame) -> &mut Saved {
        let place = frame.ring_index(self.states.len() as u32);
        &mut self.states[place]
    }
}
