//! The client of a relay room, for a game that keeps its own state. The Godot and web bindings wrap it for games in
//! GDScript and JavaScript. It predicts and rolls back as `RollbackHalf` does, but it cannot call the game. Instead it
//! queues [`Request`]s to save, load and advance, which the game takes and carries out. A seat is one player's slot in
//! a match.
//!
//! A *relay room* confirms the players' inputs but does not simulate the game. A *half* is a game mode's code on one
//! side of the connection. `Begin` is the server's message that starts or restarts a client in a match, and a *notice*
//! tells of a change in the room, such as a player joining.

use std::collections::VecDeque;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client_match::ClientMatch;
use super::game::hash_state_bytes;
use super::predictor::{FrameAction, Predictor};
use super::request::{QueueOutput, RequestQueue};
use super::rules::Rules;
use super::wire::{Begin, Desync, ServerMessage};
use super::{Advance, Frame, MAX_SEATS, RawInput, Request, Stats};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice, PlayerId, Welcome};
use crate::time::{Clock, Pace};

/// The client stops advancing while this many requests are waiting for the game. One advance adds fewer than 1,200
/// requests.
const MAX_QUEUED_REQUESTS: usize = 2048;
/// The most notices that wait for the game. When another notice arrives, the oldest is dropped.
const MAX_NOTICES: usize = 4096;

/// A client that plays or watches in a [`Relay`](super::Relay) room by asking the game to save, load and advance. Use
/// it for a game that cannot implement [`Game`](super::Game), such as a game in a scripting language.
///
/// After each update of the connection, carry out every request that [`next_request`](Self::next_request) returns, and
/// then draw.
pub struct RelayHalf {
    rules: Rules<Value>,
    /// This client's id in the room.
    local_id: PlayerId,
    /// The protocol state and the predictor of the current or most recent match.
    current: Option<(ClientMatch, Predictor<RawInput>)>,
    /// Whether a `Begin` has arrived on the present connection. After a rejoin, the client waits for a new `Begin`.
    has_begun: bool,
    /// How many `Begin` messages have arrived.
    begin_count: u64,
    /// The input that the player is holding.
    input: RawInput,
    /// The client's smoothed estimate of the room's time.
    pace: Pace,
    /// The counters. `replaced_inputs` leaves out the current match.
    stats: Stats,
    requests: RequestQueue<PendingConfirmation>,
    /// Whether the game asked for another request without answering a `Save`. The next update closes the client.
    has_skipped_save: bool,
    notices: VecDeque<Notice>,
}

/// A frame that has become confirmed, and whose checksum can be computed only once the game has carried out the earlier
/// requests.
struct PendingConfirmation {
    /// The client's `begin_count` when the frame was confirmed. If another `Begin` has arrived since, the frame's
    /// checksum is stale and is not sent.
    begin_count: u64,
    /// Whether the game has yet to be told about the frame. A client that rejoins confirms the same frames again.
    is_new: bool,
}

impl RelayHalf {
    /// Creates a client for the room that sent `welcome`. Fails unless the room is a relay room.
    pub fn new(welcome: &Welcome) -> Result<RelayHalf, Incompatible> {
        let rules = welcome
            .rules::<Rules<Value>>()
            .ok()
            .filter(|rules| rules.relay && (1..=MAX_SEATS).contains(&rules.players));
        let refusal = || format!("the room's mode is {:?}, and this game needs `mode = \"relay\"`", welcome.mode);
        Ok(RelayHalf {
            rules: rules.ok_or_else(|| Incompatible::new(refusal()))?,
            local_id: welcome.player.id,
            current: None,
            has_begun: false,
            begin_count: 0,
            input: RawInput::default(),
            pace: Pace::default(),
            stats: Stats::default(),
            requests: RequestQueue::new(),
            has_skipped_save: false,
            notices: VecDeque::new(),
        })
    }

    /// Deserialises the `game` table of the room's config.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules.game).map_err(|_| Malformed)
    }

    /// Sets the input that the player is holding. The input is read once in each tick, so hold a press until
    /// [`frame`](Self::frame) has changed.
    pub fn set_input(&mut self, input: RawInput) {
        self.input = input;
    }

    /// Returns the next request for the game to carry out. Once this returns `None`, the game's state is the state to
    /// draw: predicted during a match, and confirmed after the match. If the game calls this without answering a
    /// [`Request::Save`], the client closes.
    pub fn next_request(&mut self) -> Option<Request> {
        loop {
            match self.requests.next()? {
                QueueOutput::Request(request) => return Some(request),
                QueueOutput::SaveUnanswered => {
                    self.has_skipped_save = true;
                    return None;
                }
                QueueOutput::Inspect(frame, saved, PendingConfirmation { begin_count, is_new }) => {
                    if let Some((client_match, _)) = self.current.as_mut().filter(|_| begin_count == self.begin_count) {
                        client_match
                            .note_confirmed_frame(frame, hash_state_bytes(&saved.state), || saved.scores.clone());
                    }
                    if is_new {
                        self.stats.frames += 1;
                        return Some(Request::Confirmed { frame, state: saved.state.clone() });
                    }
                }
            }
        }
    }

    /// Answers a [`Request::Save`] with the game's serialised `state`. Once the game is over, also pass each seat's
    /// score in `scores`. The match ends when every player has reported its scores.
    pub fn save(&mut self, state: &[u8], scores: Option<&[i32]>) {
        self.requests.save(state, scores);
    }

    /// Removes and returns the oldest waiting notice. Only the newest 4,096 notices are kept.
    pub fn next_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    /// Returns the newest frame that the game has been asked to simulate, or 0 before the first match.
    pub fn frame(&self) -> Frame {
        self.current.as_ref().map_or(Frame(0), |(_, predictor)| predictor.frame())
    }

    /// Returns the client's counters so far.
    pub fn stats(&self) -> Stats {
        let replaced = self.current.as_ref().map_or(0, |(client_match, _)| client_match.replaced_inputs.into());
        Stats { replaced_inputs: self.stats.replaced_inputs + replaced, ..self.stats }
    }

    /// Restarts from frame 0 of the match that `begin` describes. A relay room has no state, so a message with a state
    /// is malformed.
    fn begin(&mut self, begin: &Begin<'_>) -> Result<(), Malformed> {
        let (mut next, predictor) = ClientMatch::new(begin, &self.rules)?;
        if begin.state.is_some() {
            return Err(Malformed);
        }
        if let Some(confirmed_input_frame) =
            self.current.as_ref().map(|(_, predictor)| predictor.confirmed_input_frame())
        {
            // Simulate the frames that arrived in the same update as this `Begin`. Otherwise the game would never be
            // told about those frames.
            self.advance_to(confirmed_input_frame);
        }
        if self.current.as_ref().is_some_and(|(previous, _)| !next.continue_from(previous)) {
            // A new match is starting, so add the previous match's counts to the totals.
            self.stats = self.stats();
        }
        if self.requests.len() >= MAX_QUEUED_REQUESTS {
            self.requests.clear();
        }
        self.requests.start(begin.seed, self.rules.players, next.seat, predictor.saved_state_count());
        self.current = Some((next, predictor));
        self.has_begun = true;
        self.begin_count += 1;
        Ok(())
    }

    /// Queues the requests that take the game towards `target`. Returns `None` before the first match, or if too many
    /// requests are waiting.
    fn advance_to(&mut self, target: Frame) -> Option<Advance> {
        let (client_match, predictor) = self.current.as_mut().filter(|_| self.requests.len() < MAX_QUEUED_REQUESTS)?;
        let advance = predictor.advance_to(target, self.input, |action, frame, inputs| match action {
            FrameAction::Simulate => self.requests.simulate(frame, inputs),
            FrameAction::Confirm => {
                let is_new = client_match.mark_announced(frame);
                self.requests.inspect(frame, PendingConfirmation { begin_count: self.begin_count, is_new });
            }
        });
        if client_match.final_frame.is_some() {
            // The match is over, so leave the game in its confirmed state and not in a predicted state.
            self.requests.load_if_needed(predictor.confirmed_frame());
        }
        self.stats.count_rollback(advance);
        Some(advance)
    }
}

impl ClientHalf for RelayHalf {
    /// Handles one message from the room. Confirmed frames and a match's end are ignored until a `Begin` has arrived.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (ServerMessage::decode(message)?, self.current.as_mut().filter(|_| self.has_begun)) {
            (ServerMessage::Begin(begin), _) => self.begin(&begin)?,
            (ServerMessage::Frames(frames), Some((client_match, predictor))) => {
                client_match.receive_frames(&frames, predictor, |bytes| RawInput::new(bytes).ok_or(Malformed))?;
            }
            (ServerMessage::End(final_frame), Some((client_match, _))) => client_match.final_frame = Some(final_frame),
            (ServerMessage::Desync(Desync { frame, player, other }), _) => {
                self.stats.desyncs += 1;
                if self.requests.len() < 2 * MAX_QUEUED_REQUESTS {
                    let other = if player == self.local_id { other } else { Some(player) };
                    self.requests.push(Request::Desync { frame, other });
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Queues `notice` for the game to take.
    fn notice(&mut self, notice: &Notice) {
        if self.notices.len() == MAX_NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back(notice.clone());
    }

    /// Queues the requests that bring the game up to the room's `clock`, and puts this client's inputs and checksums in
    /// `uplink`, the buffer of outgoing messages. The connection calls this method in each rendered frame.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        if self.has_skipped_save {
            uplink.close_reason = Some("the game was asked to save its state, and took another request instead".into());
        }
        let Some((client_match, _)) = self.current.as_mut().filter(|_| self.has_begun) else { return };
        let Some(plan) = client_match.plan_tick(clock, &mut self.pace) else { return };
        let Some((advance, (client_match, predictor))) = self.advance_to(plan.target).zip(self.current.as_mut()) else {
            return;
        };
        self.stats.stalls += plan.stalled_ticks(advance, predictor.frame());
        client_match.send(predictor, uplink);
    }

    /// Makes the client wait for a new `Begin` message, after the client has reconnected.
    fn rejoined(&mut self) {
        self.has_begun = false;
    }

    /// Takes the room's new rules from `welcome` and drops the current match, but keeps the statistics.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        self.rules = RelayHalf::new(welcome)?.rules;
        self.stats = self.stats();
        self.current = None;
        self.pace = Pace::default();
        Ok(())
    }
}
