//! The requests that drive a game which keeps its own state, such as a game in an engine or in another language. They
//! do the job of GGPO's save, load and advance callbacks. `RelayHalf`, `RelayTest` and `Playback` add requests to a
//! [`RequestQueue`], and the game takes the requests one at a time. The queue also keeps the states that the game
//! saves. A seat is one player's slot in a match.

use std::collections::VecDeque;

use serde::{Serialize, Serializer};

use super::effects::EffectTracker;
use super::{DesyncReport, EffectEvent, Frame, MAX_INPUT_BYTES};
use crate::protocol::{PlayerId, RawBody};

/// One player's input for one frame, as up to 32 bytes that only the game interprets. The neutral input has no bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RawInput {
    len: u8,
    bytes: [u8; MAX_INPUT_BYTES],
}

impl RawInput {
    /// Copies `bytes` into an input. Returns `None` if there are more than 32 bytes.
    pub fn new(bytes: &[u8]) -> Option<RawInput> {
        let mut input = RawInput { len: bytes.len() as u8, ..RawInput::default() };
        input.bytes.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(input)
    }

    /// Returns the input's bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    /// Returns the first eight bytes as a little-endian number. This reverses `RawInput::from(u64)`.
    pub fn number(&self) -> u64 {
        self.bytes().iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}

/// Encodes the number in little-endian order, without trailing zero bytes. So 0 is the neutral input, and eight buttons
/// take one byte.
impl From<u64> for RawInput {
    fn from(number: u64) -> RawInput {
        let len = size_of::<u64>() - number.leading_zeros() as usize / 8;
        RawInput::new(&number.to_le_bytes()[..len]).unwrap_or_default()
    }
}

/// Serialises the bytes alone, with no length before them.
impl Serialize for RawInput {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawBody(self.bytes()).serialize(serializer)
    }
}

/// An instruction or a notification for the game. Carry out each request before taking the next.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// Create frame 0 of a match. A client that joins during a match then catches up. A client that has only
    /// reconnected carries on from the state that it has.
    #[non_exhaustive]
    Start {
        /// The seed from which all of the game's randomness must come.
        seed: u64,
        /// How many seats there are.
        players: usize,
        /// The seat that this client plays, or `None` if the client watches.
        seat: Option<PlayerId>,
        /// The seat of each local player. The first is `seat`, and the others are its guests.
        seats: Vec<PlayerId>,
    },
    /// Simulate one frame. Pass any of the frame's effects to `emit_effect` before taking the next request.
    #[non_exhaustive]
    Advance {
        /// The frame that this step produces.
        frame: Frame,
        /// Each seat's input, which is `None` while the seat is empty. The inputs may be predicted.
        inputs: Vec<Option<RawInput>>,
        /// Whether a rollback is simulating this frame again. The game's state must never depend on this flag.
        is_resimulation: bool,
    },
    /// A remote player's input has changed. To assume another input than `last` in the frames that follow it, pass that
    /// input to `predict`. A game that has no better guess can ignore this request.
    #[non_exhaustive]
    Predict {
        /// The remote player.
        seat: PlayerId,
        /// The player's newest known input.
        last: RawInput,
    },
    /// Play or cancel an effect that the game has emitted.
    Effect(EffectEvent),
    /// Pass the whole state to `save`. Equal states must give equal bytes on every machine, because the checksum is
    /// computed from the bytes.
    Save,
    /// Roll back to this state, which the game saved earlier.
    Load(Vec<u8>),
    /// A frame has become confirmed, so no rollback can change it. This request comes once for each frame, in order.
    #[non_exhaustive]
    Confirmed {
        /// The frame's number.
        frame: Frame,
        /// The state that the game saved after the frame. Read this state, but do not load it.
        state: Vec<u8>,
    },
    /// This client's checksum of a frame differs from another client's checksum. A relay room does not simulate the
    /// game, so it cannot tell which client is wrong, and cannot repair either.
    #[non_exhaustive]
    Desync {
        /// The first frame that was found to differ.
        frame: Frame,
        /// The other client.
        other: Option<PlayerId>,
    },
    /// The two states of a match's first [`Desync`](Request::Desync) are known, and can be compared.
    DesyncStates(DesyncReport),
}

/// The game's answer to one [`Request::Save`].
#[derive(Clone, Default, PartialEq)]
pub(super) struct SavedState {
    pub(super) state: Vec<u8>,
    /// Each seat's final score, if the game was over in this state.
    pub(super) scores: Option<Vec<i32>>,
}

/// An entry in the queue. An entry names a state by its frame, because the game may not save that state until it has
/// carried out the earlier entries.
enum QueueEntry<T> {
    /// A `Request::Start`, with the number of states to keep during that match.
    Start(Request, usize),
    /// A request that is handed to the game unchanged.
    Plain(Request),
    /// A `Request::Advance` for this frame, on the way to the frame `target`.
    Advance { request: Request, frame: Frame, target: Frame },
    /// Ends a run of simulations, and cancels the effects that the run has taken away.
    SettleEffects { confirmed: Frame, newest: Frame },
    /// Asks the game to save, and keeps the answer as the state of this frame.
    Save(Frame),
    /// Asks the game to load the saved state of this frame.
    Load(Frame),
    /// Hands the saved state of this frame, with a context, to the queue's owner. The game does not see this entry.
    Inspect(Frame, T),
}

/// The result of [`RequestQueue::next`].
pub(super) enum QueueOutput<'a, T> {
    /// A request to pass on to the game.
    Request(Request),
    /// The frame, the saved state and the context of a call to [`RequestQueue::inspect`].
    Inspect(Frame, &'a SavedState, T),
    /// The game has not answered the last `Save`, so the queue cannot continue.
    SaveUnanswered,
}

/// Turns frames to simulate into requests for the game, and keeps the states that the game saves. `T` is the context
/// that the queue's owner attaches to an [`inspect`](Self::inspect) call.
pub(super) struct RequestQueue<T> {
    entries: VecDeque<QueueEntry<T>>,
    /// A ring buffer of saved states, indexed by frame.
    states: Vec<SavedState>,
    /// The frame that the game will be at once it has carried out every queued request.
    game_frame: Frame,
    /// The frame whose `Save` the game has taken and not yet answered.
    awaited_save: Option<Frame>,
    pub(super) effects: EffectTracker,
}

impl<T> RequestQueue<T> {
    pub(super) fn new() -> Self {
        RequestQueue {
            entries: VecDeque::new(),
            states: vec![SavedState::default()],
            game_frame: Frame(0),
            awaited_save: None,
            effects: EffectTracker::default(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
    }

    /// Queues the start of a match and a save of frame 0. During the match, the newest `state_count` frames can be
    /// loaded.
    pub(super) fn start(&mut self, seed: u64, players: usize, seats: &[PlayerId], state_count: usize) {
        self.game_frame = Frame(0);
        self.settle_effects(Frame(0));
        self.entries.extend([
            QueueEntry::Start(
                Request::Start { seed, players, seat: seats.first().copied(), seats: seats.into() },
                state_count,
            ),
            QueueEntry::Save(self.game_frame),
        ]);
    }

    /// Queues the simulation of `frame` with `inputs`, and a save of the result. For a rollback, first queues a load of
    /// the previous frame. `target` is the frame that the game is heading for.
    pub(super) fn simulate(&mut self, frame: Frame, inputs: &[Option<RawInput>], is_resimulation: bool, target: Frame) {
        self.load_if_needed(frame - 1);
        self.game_frame = frame;
        let request = Request::Advance { frame, inputs: inputs.into(), is_resimulation };
        self.entries.extend([QueueEntry::Advance { request, frame, target }, QueueEntry::Save(frame)]);
    }

    /// Queues the cancellation of each effect that the queued requests take away. No later request can change a frame
    /// up to `confirmed`.
    pub(super) fn settle_effects(&mut self, confirmed: Frame) {
        self.entries.push_back(QueueEntry::SettleEffects { confirmed, newest: self.game_frame });
    }

    /// Queues a load of `frame`, unless the game will already be at that frame.
    pub(super) fn load_if_needed(&mut self, frame: Frame) {
        if self.game_frame != frame {
            self.game_frame = frame;
            self.entries.push_back(QueueEntry::Load(frame));
        }
    }

    /// Makes [`next`](Self::next) return the saved state of `frame` with `context`, once the game has carried out every
    /// request that is now queued.
    pub(super) fn inspect(&mut self, frame: Frame, context: T) {
        self.entries.push_back(QueueEntry::Inspect(frame, context));
    }

    /// Queues a request that does not change the game's frame.
    pub(super) fn push(&mut self, request: Request) {
        self.entries.push_back(QueueEntry::Plain(request));
    }

    /// Removes the oldest entry, and returns its output. Returns `None` if the queue is empty and no save is awaited.
    pub(super) fn next(&mut self) -> Option<QueueOutput<'_, T>> {
        if self.awaited_save.is_some() {
            return Some(QueueOutput::SaveUnanswered);
        }
        if let Some(event) = self.effects.next_event() {
            return Some(QueueOutput::Request(Request::Effect(event)));
        }
        Some(QueueOutput::Request(match self.entries.pop_front()? {
            QueueEntry::SettleEffects { confirmed, newest } => {
                self.effects.settle(confirmed, newest);
                return self.next();
            }
            QueueEntry::Advance { request, frame, target } => {
                self.effects.begin_frame(frame, target);
                request
            }
            QueueEntry::Start(request, state_count) => {
                self.states.resize(state_count, SavedState::default());
                request
            }
            QueueEntry::Plain(request) => request,
            QueueEntry::Save(frame) => {
                self.awaited_save = Some(frame);
                Request::Save
            }
            QueueEntry::Load(frame) => Request::Load(self.saved_state(frame).state.clone()),
            QueueEntry::Inspect(frame, context) => {
                return Some(QueueOutput::Inspect(frame, self.saved_state(frame), context));
            }
        }))
    }

    /// Stores the game's answer to a `Save`. Does nothing unless a save is awaited.
    pub(super) fn save(&mut self, state: &[u8], scores: Option<&[i32]>) {
        if let Some(frame) = self.awaited_save.take() {
            let saved = self.saved_state(frame);
            state.clone_into(&mut saved.state);
            saved.scores = scores.map(Vec::from);
        }
    }

    /// Returns the entry of the ring buffer that holds the state of `frame`.
    fn saved_state(&mut self, frame: Frame) -> &mut SavedState {
        let index = frame.ring_index(self.states.len() as u32);
        &mut self.states[index]
    }
}
