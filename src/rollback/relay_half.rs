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

use super::client_match::{ClientMatch, DesyncNews, HeldInputs, TickPlan};
use super::frame_pacer::FramePacer;
use super::game::hash_state_bytes;
use super::predictor::{FrameAction, Predictor};
use super::request::{QueueOutput, RequestQueue};
use super::rules::Rules;
use super::wire::{Begin, Desync, ServerMessage};
use super::{Advance, Frame, InputDelay, MAX_SEATS, RawInput, Request, Stats};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice, PlayerId, Welcome};
use crate::time::Clock;

/// If this many requests are waiting for the game when a match starts, they are dropped. One advance adds fewer than
/// 1,200 requests, and the client does not advance again until the game has taken them.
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
    /// How many times the client has started from frame 0.
    begin_count: u64,
    held: HeldInputs<RawInput>,
    pacer: FramePacer,
    /// The latest tick's plan, until its requests have been queued. They are queued only when the game asks for them,
    /// so that the game can first be asked for its predictions.
    plan: Option<TickPlan>,
    /// The prediction for each remote seat.
    predictions: [Option<Prediction>; MAX_SEATS],
    /// The seat of the `Predict` request that the game is carrying out.
    predicted_seat: Option<PlayerId>,
    /// The counters. `replaced_inputs` leaves out the current match.
    stats: Stats,
    requests: RequestQueue<PendingConfirmation>,
    /// Whether the game asked for another request without answering a `Save`. The next update closes the client.
    has_skipped_save: bool,
    notices: VecDeque<Notice>,
}

/// The input to assume for a remote player whose newest known input is `last`.
#[derive(Clone, Copy)]
struct Prediction {
    last: RawInput,
    guess: RawInput,
}

/// A frame that has become confirmed, and whose checksum can be computed only once the game has carried out the earlier
/// requests.
struct PendingConfirmation {
    /// The client's `begin_count` when the frame was confirmed. If the client has started again since, the frame's
    /// checksum is stale and is not sent.
    begin_count: u64,
    /// Whether the game has yet to be told about the frame. A client that starts again confirms the same frames.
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
        let rules = rules.ok_or_else(|| Incompatible::new(refusal()))?;
        Ok(RelayHalf {
            pacer: FramePacer::new(rules.timing),
            rules,
            local_id: welcome.player.id,
            current: None,
            has_begun: false,
            begin_count: 0,
            held: Default::default(),
            plan: None,
            predictions: Default::default(),
            predicted_seat: None,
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
        self.set_local_input(0, input);
    }

    /// Sets the input of one of several local players, as [`set_input`](Self::set_input) does for the first. `index` is
    /// the player's position in the `seats` of [`Request::Start`]. An index that has no seat is ignored.
    pub fn set_local_input(&mut self, index: usize, input: RawInput) {
        if let Some(held) = self.held.get_mut(index) {
            *held = input;
        }
    }

    /// Sets this client's own input delay, in place of the room's. It can change during a match, and it affects nobody
    /// else's rollbacks. `None` returns to the room's setting.
    pub fn set_input_delay(&mut self, delay: impl Into<Option<InputDelay>>) {
        self.pacer.delay.chosen = delay.into();
    }

    /// Returns the next request for the game to carry out. Once this returns `None`, the game's state is the state to
    /// draw: predicted during a match, and confirmed after the match. If the game calls this without answering a
    /// [`Request::Save`], the client closes.
    pub fn next_request(&mut self) -> Option<Request> {
        self.predicted_seat = None;
        loop {
            let output = match self.requests.next() {
                Some(output) => output,
                None if self.plan.is_none() => return None,
                None => {
                    // The game has caught up, so it makes its predictions and is then given the latest tick's frames.
                    if let Some(request) = self.ask_for_prediction() {
                        return Some(request);
                    }
                    self.carry_out_plan();
                    continue;
                }
            };
            match output {
                QueueOutput::Request(request) => return Some(request),
                QueueOutput::SaveUnanswered => {
                    self.has_skipped_save = true;
                    return None;
                }
                QueueOutput::Inspect(frame, saved, PendingConfirmation { begin_count, is_new }) => {
                    if let Some((client_match, _)) = self.current.as_mut().filter(|_| begin_count == self.begin_count) {
                        client_match.note_confirmed_frame(frame, hash_state_bytes(&saved.state), &saved.state, || {
                            saved.scores.clone()
                        });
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

    /// Answers a [`Request::Predict`] with the `input` to assume. Does nothing during any other request.
    pub fn predict(&mut self, input: RawInput) {
        if let Some(prediction) = self.predicted_seat.and_then(|seat| self.predictions[seat.slot()].as_mut()) {
            prediction.guess = input;
        }
    }

    /// Emits an effect from the frame of the current [`Request::Advance`], as
    /// [`StepContext::emit_effect`](super::StepContext::emit_effect) does. It comes back as a [`Request::Effect`].
    pub fn emit_effect(&mut self, name: &str, value: i32) {
        self.requests.effects.emit(name, value);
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
        let mut stats = self.stats;
        stats.replaced_inputs +=
            self.current.as_ref().map_or(0, |(client_match, _)| client_match.replaced_inputs.into());
        stats.input_delay = self.pacer.delay.frames();
        stats
    }

    /// Starts from frame 0 of the match that `begin` describes, unless the client can resume that match. A relay room
    /// has no state, so a message with a state is malformed.
    fn begin(&mut self, begin: &Begin<'_>) -> Result<(), Malformed> {
        if self.current.as_mut().is_some_and(|(client_match, _)| client_match.resume(begin)) {
            return Ok(());
        }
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
        self.requests.start(begin.seed, self.rules.players, &next.seats, predictor.saved_state_count());
        self.current = Some((next, predictor));
        self.plan = None;
        self.begin_count += 1;
        Ok(())
    }

    /// Returns a `Predict` request for a remote player whose input has changed since the game was last asked, if there
    /// is such a player.
    fn ask_for_prediction(&mut self) -> Option<Request> {
        let (_, predictor) = self.current.as_ref().filter(|(client_match, _)| !client_match.seats.is_empty())?;
        let has_changed = |&(seat, _, last): &(PlayerId, Frame, RawInput)| {
            self.predictions[seat.slot()].is_none_or(|prediction| prediction.last != last)
        };
        let (seat, _, last) = predictor.inputs.remote_inputs().find(has_changed)?;
        self.predictions[seat.slot()] = Some(Prediction { last, guess: last });
        self.predicted_seat = Some(seat);
        Some(Request::Predict { seat, last })
    }

    /// Queues the requests of the latest tick, and counts any stall.
    fn carry_out_plan(&mut self) {
        if let Some(plan) = self.plan.take()
            && let Some(advance) = self.advance_to(plan.target)
        {
            self.stats.stalls += plan.stalled_ticks(advance, self.frame());
        }
    }

    /// Queues the requests that take the game towards `target`. Returns `None` before the first match, or if too many
    /// requests are waiting.
    fn advance_to(&mut self, target: Frame) -> Option<Advance> {
        let (client_match, predictor) = self.current.as_mut().filter(|_| self.requests.len() < MAX_QUEUED_REQUESTS)?;
        let guess = |seat: PlayerId, last| {
            self.predictions[seat.slot()].filter(|known| known.last == last).map_or(last, |known| known.guess)
        };
        let advance = predictor.advance_to(target, guess, |action, frame, inputs| match action {
            FrameAction::Simulate { is_resimulation } => self.requests.simulate(frame, inputs, is_resimulation, target),
            FrameAction::Confirm => {
                let is_new = client_match.mark_announced(frame);
                self.requests.inspect(frame, PendingConfirmation { begin_count: self.begin_count, is_new });
            }
        });
        if client_match.final_frame.is_some() {
            // The match is over, so leave the game in its confirmed state and not in a predicted state.
            self.requests.load_if_needed(predictor.confirmed_frame());
        }
        self.requests.settle_effects(predictor.confirmed_frame());
        self.stats.count_rollback(advance);
        Some(advance)
    }
}

impl ClientHalf for RelayHalf {
    /// Handles one message from the room. Every message is ignored until a `Begin` has arrived on the present
    /// connection.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (ServerMessage::decode(message)?, self.current.as_mut().filter(|_| self.has_begun)) {
            (ServerMessage::Begin(begin), _) => {
                self.begin(&begin)?;
                self.has_begun = true;
            }
            (message, Some((client_match, predictor))) => {
                let decode = |bytes: &[u8]| RawInput::new(bytes).ok_or(Malformed);
                let news = client_match.receive(message, predictor, decode, &mut self.stats)?;
                match news.filter(|_| self.requests.len() < 2 * MAX_QUEUED_REQUESTS) {
                    Some(DesyncNews::Found(Desync { frame, player, other })) => {
                        let other = if player == self.local_id { other } else { Some(player) };
                        self.requests.push(Request::Desync { frame, other });
                    }
                    Some(DesyncNews::States(report)) => self.requests.push(Request::DesyncStates(report)),
                    None => {}
                }
            }
            (_, None) => {}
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

    /// Plans the frames that bring the game up to the room's `clock`, and puts this client's inputs and checksums in
    /// `uplink`, the buffer of outgoing messages. The connection calls this method in each rendered frame.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        if self.has_skipped_save {
            uplink.close_reason = Some("the game was asked to save its state, and took another request instead".into());
        }
        let Some((client_match, predictor)) = self.current.as_mut().filter(|_| self.has_begun) else { return };
        if let Some(plan) = client_match.begin_tick(clock, &mut self.pacer, predictor, &self.held, &mut self.stats) {
            self.plan = Some(plan);
            client_match.send(predictor, &self.pacer, uplink);
        }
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
        self.plan = None;
        self.pacer.reset(self.rules.timing);
        Ok(())
    }
}
