//! A client's side of the rollback protocol, for one match. A `Begin` message starts or restarts the client from a
//! confirmed frame, which is one whose inputs are all final. Both kinds of rollback client, `RollbackHalf` and
//! `RelayHalf`, keep a [`ClientMatch`] for this.
//!
//! A `ClientMatch` passes the room's final inputs to the predictor, which schedules rollbacks. In each tick it gives
//! the predictor the local inputs, and says which frame to simulate up to. It also sends the client's inputs, checksums
//! and result. It never touches the game's state. A *seat* is one player's slot in the match, and a *row* is every
//! seat's input for one frame. The server either simulates the game as its *referee*, or only *relays* inputs.

use serde::Serialize;

use super::desync::StateHistory;
use super::frame_pacer::FramePacer;
use super::predictor::Predictor;
use super::rules::Rules;
use super::wire::{
    Ack, Begin, Bytes, Cell, Desync, Finish, Forward, Frames, InputDecoder, Inputs, MAX_CHECKSUMS, MAX_INPUTS,
    ServerMessage, checksum_of, tag,
};
use super::{Advance, DesyncReport, Frame, Refusal, Stats, Timing};
use crate::mode::Uplink;
use crate::protocol::{MAX_LOCAL_PLAYERS, MODE_DATAGRAM_BYTES, Malformed, PlayerId};
use crate::time::{Clock, Tick};

/// About how many times each checksum is sent, so that the server finds the first desynced frame even under heavy loss.
const CHECKSUM_REPEATS: u32 = 8;
/// How many times the match's last frame is acknowledged. The client then falls silent, so that its room can rest.
const FINAL_ACKS: u32 = 60;
/// The space that an `Inputs` message needs for its tag, its length and the fields before its inputs.
const INPUTS_HEADER_BYTES: usize = 12;
/// The space that the largest `Ack` message needs.
const MAX_ACK_BYTES: usize = 16 + 4 * MAX_CHECKSUMS as usize;

/// The input that each local player is holding, in seat order.
pub(super) type HeldInputs<I> = [I; MAX_LOCAL_PLAYERS as usize];

/// The protocol state of one client in one match.
pub(super) struct ClientMatch {
    /// The players that this client controls. A client that watches has none.
    pub(super) seats: Vec<PlayerId>,
    /// The match's last frame, once the room has sent `End`.
    pub(super) final_frame: Option<Frame>,
    /// How many of this client's inputs the server has replaced in this match.
    pub(super) replaced_inputs: u32,
    /// The room's tick at frame 0. Together with `seed`, it identifies the match.
    origin: Tick,
    seed: u64,
    /// The first frame that this client plays.
    seated_from: Frame,
    /// The newest confirmed frame of this match that the game has been told about, under this `Begin` or an earlier
    /// `Begin`.
    announced: Frame,
    /// The number of the latest `Begin`, among those sent to this client. Inputs of another epoch are stale.
    epoch: u8,
    players: usize,
    /// The room's latest [`Forward::clock_offset`].
    clock_offset: i16,
    /// The newest frame whose row has been received.
    received: Frame,
    /// The target of the latest [`TickPlan`].
    planned_target: Option<Frame>,
    /// A ring buffer of the checksums of the newest confirmed frames.
    checksums: [u32; MAX_CHECKSUMS as usize],
    /// The frame that the client started from. Only later frames have checksums.
    start_frame: Frame,
    /// The newest confirmed frame whose checksum has been stored.
    checksummed: Frame,
    /// The frame that the previous `Ack` acknowledged.
    acked: Frame,
    /// How many times the match's last frame has been acknowledged.
    final_acks: u32,
    /// The recent confirmed states. Only a player in a relay room keeps them, and only such a player reports a result.
    history: Option<StateHistory>,
    /// The result, once the game is over in a confirmed frame.
    result: Option<Finish>,
    /// Whether the result has been sent on the present connection.
    has_sent_result: bool,
    /// A reused buffer for the encoded inputs or checksums of one message.
    scratch: Vec<u8>,
}

/// How far a client should simulate in a new tick.
#[derive(Clone, Copy)]
pub(super) struct TickPlan {
    /// The frame that the client should reach.
    pub(super) target: Frame,
    /// How many frames have become due since the previous plan.
    due_frames: u32,
}

impl TickPlan {
    /// Returns how many of the due frames `advance` failed to simulate, given that it stopped at the frame `reached`.
    pub(super) fn stalled_ticks(self, advance: Advance, reached: Frame) -> u64 {
        if reached < self.target { self.due_frames.saturating_sub(advance.frames).into() } else { 0 }
    }
}

/// News from the room that the game should hear.
pub(super) enum DesyncNews {
    /// A checksum has differed.
    Found(Desync),
    /// The other player's state of that frame has arrived.
    States(DesyncReport),
}

impl ClientMatch {
    /// Creates the protocol state and the predictor for the match that `begin` starts. The message is malformed if its
    /// seats are not distinct seats of the room, or if it starts after frame 0 without a state.
    pub(super) fn new<I: Copy + Eq + Default, S>(
        begin: &Begin<'_>,
        rules: &Rules<S>,
    ) -> Result<(ClientMatch, Predictor<I>), Malformed> {
        let Begin { epoch, origin, seed, frame, replaced, seated_from, clock_offset, .. } = *begin;
        let seats = seats_of(begin);
        // A spectator has no input whose latency must be hidden, so it predicts nothing and shows confirmed frames.
        let window = if seats.is_empty() { 0 } else { rules.timing.window };
        // The pacer applies the input delay, by choosing an earlier frame to show.
        let timing = Timing::default().with_window(window).with_input_delay(0);
        let mut predictor = Predictor::new(frame, rules.players, &seats, timing);
        let are_seats_valid = predictor.inputs.local_players() == seats && seats.len() <= MAX_LOCAL_PLAYERS.into();
        if !are_seats_valid || (begin.state.is_none() && frame != Frame(0)) {
            return Err(Malformed);
        }
        if rules.drop_in {
            predictor.inputs.allow_drop_in(seated_from);
        }
        let client_match = ClientMatch {
            history: seats.first().filter(|_| rules.relay).map(|&seat| StateHistory::new(seat)),
            seats,
            final_frame: None,
            replaced_inputs: replaced,
            origin,
            seed,
            seated_from,
            announced: frame,
            epoch,
            players: rules.players,
            clock_offset,
            received: frame,
            planned_target: None,
            checksums: [0; _],
            start_frame: frame,
            checksummed: frame,
            acked: frame,
            final_acks: 0,
            result: None,
            has_sent_result: false,
            scratch: Vec::new(),
        };
        Ok((client_match, predictor))
    }

    /// Carries on from the client's own state, if `begin` restarts this same match with no state of its own. That is
    /// how a relay room greets a client that has reconnected. The client's next `Ack` tells the room which frames to
    /// skip. Returns whether the match was resumed.
    pub(super) fn resume(&mut self, begin: &Begin<'_>) -> bool {
        let is_same_match = (begin.origin, begin.seed, begin.seated_from) == (self.origin, self.seed, self.seated_from);
        if !is_same_match || begin.state.is_some() || seats_of(begin) != self.seats {
            return false;
        }
        self.epoch = begin.epoch;
        self.clock_offset = begin.clock_offset;
        self.planned_target = None;
        self.has_sent_result = false;
        if let Some(history) = &mut self.history {
            history.restart_upload();
        }
        true
    }

    /// Returns whether `previous` belongs to the same match, as it does after a fresh state. If so, takes over its
    /// record of announced frames, so that the game is not told about any frame twice.
    pub(super) fn continue_from(&mut self, previous: &ClientMatch) -> bool {
        let is_same_match = (previous.origin, previous.seed) == (self.origin, self.seed);
        if is_same_match {
            self.announced = self.announced.max(previous.announced);
        }
        is_same_match
    }

    /// Handles any message from the room but `Begin`. Gives `predictor` the inputs that it does not have yet, decoding
    /// each input with `decode`. Fails if the inputs do not decode.
    pub(super) fn receive<I: Copy + Eq + Default>(
        &mut self,
        message: ServerMessage<'_>,
        predictor: &mut Predictor<I>,
        decode: InputDecoder<I>,
        stats: &mut Stats,
    ) -> Result<Option<DesyncNews>, Malformed> {
        // A relay room passes on any bytes, so an input that does not decode becomes the neutral input.
        let mut confirm = |player, frame, cell: Cell<'_>| {
            predictor.confirm(player, frame, cell.input.map(|bytes| decode(bytes).unwrap_or_default()))
        };
        match message {
            ServerMessage::Frames(frames) if frames.epoch == self.epoch => {
                self.receive_rows(&frames, &mut confirm, stats)?
            }
            ServerMessage::Forward(forward) if forward.epoch == self.epoch => {
                self.receive_columns(&forward, &mut confirm)?
            }
            ServerMessage::End(final_frame) => self.final_frame = Some(final_frame),
            ServerMessage::Desync(desync) => {
                stats.desyncs += 1;
                if let Some(history) = &mut self.history {
                    history.capture(desync.frame);
                }
                return Ok(Some(DesyncNews::Found(desync)));
            }
            ServerMessage::StatePiece(theirs) => {
                return Ok(self.history.as_ref().and_then(|history| history.compare(&theirs)).map(DesyncNews::States));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Passes each new row of `frames` to `confirm`, and counts the local inputs that were late or replaced. A message
    /// that would leave a gap is ignored.
    fn receive_rows(
        &mut self,
        frames: &Frames<'_>,
        confirm: &mut ConfirmInput<'_>,
        stats: &mut Stats,
    ) -> Result<(), Malformed> {
        let mut rows = frames.rows.0;
        let mut frame = frames.first;
        while !rows.is_empty() && frame <= self.received + 1 {
            for player in (0..self.players as u16).map(PlayerId) {
                let cell = Cell::take(&mut rows)?;
                // The room repeats a row until it is acknowledged, so skip any later copy.
                if frame <= self.received {
                    continue;
                }
                // An input is stale if it has been forwarded already, or if its player has left.
                if confirm(player, frame, cell) == Err(Refusal::Early) {
                    return Ok(());
                }
                if frame >= self.seated_from && self.seats.contains(&player) {
                    self.replaced_inputs = self.replaced_inputs.saturating_add(cell.replaced.into());
                    stats.late_inputs += u64::from(cell.late);
                }
            }
            self.received = self.received.max(frame);
            frame = frame + 1;
        }
        Ok(())
    }

    /// Takes the clock offset from `forward`, and passes each of its inputs to `confirm`.
    fn receive_columns(&mut self, forward: &Forward<'_>, confirm: &mut ConfirmInput<'_>) -> Result<(), Malformed> {
        self.clock_offset = forward.clock_offset;
        let mut columns = forward.columns.0;
        for player in (0..self.players as u16).map(PlayerId) {
            let Some(&count) = columns.split_off_first() else { break };
            for index in 0..count {
                // An input is refused if it is a repeat, or if an earlier input is missing. Neither is an error.
                _ = confirm(player, forward.first + index.into(), Cell::take(&mut columns)?);
            }
        }
        if columns.is_empty() { Ok(()) } else { Err(Malformed) }
    }

    /// Starts a new tick, if one has begun by `clock`. Gives `predictor` the `held` inputs for the frames that have
    /// become due, and returns how far to simulate.
    pub(super) fn begin_tick<I: Copy + Eq + Default>(
        &mut self,
        clock: &Clock,
        pacer: &mut FramePacer,
        predictor: &mut Predictor<I>,
        held: &HeldInputs<I>,
        stats: &mut Stats,
    ) -> Option<TickPlan> {
        let target = if self.seats.is_empty() {
            Frame::at(pacer.spectator_tick(clock, self.clock_offset)?, self.origin)
        } else {
            let clock_frame = Frame::at(pacer.player_tick(clock, self.clock_offset)?, self.origin);
            let input_frame = clock_frame - pacer.held_back_frames;
            predictor.add_local_inputs(input_frame, held);
            self.measure_lag(input_frame, predictor, pacer, stats);
            input_frame.min(clock_frame - pacer.delay.frames())
        };
        if let Some(final_frame) = self.final_frame {
            return Some(TickPlan { target: final_frame, due_frames: 0 });
        }
        let previous_target = self.planned_target.replace(target).unwrap_or(target);
        Some(TickPlan { target, due_frames: target.since(previous_target) })
    }

    /// Measures how far the other players' inputs are behind `input_frame`, for the automatic input delay and for
    /// `stats`.
    fn measure_lag<I: Copy + Eq + Default>(
        &self,
        input_frame: Frame,
        predictor: &Predictor<I>,
        pacer: &mut FramePacer,
        stats: &mut Stats,
    ) {
        if input_frame == Frame(0) || self.final_frame.is_some() {
            return pacer.delay.settle();
        }
        let slowest = predictor.inputs.remote_inputs().map(|(_, frame, _)| frame).min();
        pacer.delay.tick(slowest.map_or(0, |frame| input_frame.since(frame)));
        if let Some(frame) = slowest {
            stats.count_foresight(i64::from(frame.0) - i64::from(input_frame.0));
        }
    }

    /// Returns whether [`note_confirmed_frame`](Self::note_confirmed_frame) needs each frame's serialised state.
    pub(super) fn keeps_states(&self) -> bool {
        self.history.is_some()
    }

    /// Stores the checksum of `frame`, which is the next confirmed frame and has the state hash `hash`. `final_scores`
    /// must return the scores if the game is over in that frame. It is called only while a result is awaited.
    pub(super) fn note_confirmed_frame(
        &mut self,
        frame: Frame,
        hash: u64,
        state: &[u8],
        final_scores: impl FnOnce() -> Option<Vec<i32>>,
    ) {
        self.checksums[frame.ring_index(MAX_CHECKSUMS)] = checksum_of(hash);
        self.checksummed = frame;
        let Some(history) = &mut self.history else { return };
        history.keep(frame, state);
        if self.result.is_none()
            && let Some(mut scores) = final_scores()
        {
            scores.resize(self.players, 0);
            self.result = Some(Finish { epoch: self.epoch, frame, scores });
        }
    }

    /// Notes that the game is being told about the confirmed `frame`. Returns false if the game has already been told.
    pub(super) fn mark_announced(&mut self, frame: Frame) -> bool {
        let is_new = frame > self.announced;
        self.announced = self.announced.max(frame);
        is_new
    }

    /// Sends this tick's messages: the unconfirmed local inputs, an `Ack`, any piece of a state that desynced, and the
    /// result if it is ready. `uplink` is the client's queue of outgoing messages, in which an event is a reliable
    /// message.
    pub(super) fn send<I: Copy + Eq + Default + Serialize>(
        &mut self,
        predictor: &Predictor<I>,
        pacer: &FramePacer,
        uplink: &mut Uplink,
    ) {
        for &seat in predictor.inputs.local_players() {
            if self.final_frame.is_none() {
                self.send_inputs(seat, predictor.inputs.unconfirmed_local_inputs(seat, MAX_INPUTS), uplink);
            }
        }
        if self.final_acks < FINAL_ACKS {
            self.send_ack(pacer.phase, uplink);
            self.final_acks += u32::from(self.final_frame.is_some_and(|last| self.acked >= last));
        }
        if let Some(history) = &mut self.history {
            history.upload_piece(uplink);
        }
        if let Some(result) = self.result.as_mut().filter(|_| !self.has_sent_result) {
            result.epoch = self.epoch;
            uplink.event(tag::FINISH, result);
            self.has_sent_result = true;
        }
    }

    /// Sends the `inputs` of `seat`, which must be for consecutive frames, in one message. The oldest inputs are left
    /// out if they exceed the seat's part of the datagram. An input that cannot be encoded closes the client.
    fn send_inputs(
        &mut self,
        seat: PlayerId,
        inputs: impl Iterator<Item = (Frame, impl Serialize)>,
        uplink: &mut Uplink,
    ) {
        self.scratch.clear();
        let mut first_frame = None;
        for (frame, input) in inputs {
            first_frame.get_or_insert(frame);
            if let Err(problem) = Inputs::put(&mut self.scratch, &input) {
                uplink.close_reason = Some(problem);
            }
        }
        let Some(mut first_frame) = first_frame else { return };
        let max_bytes = (MODE_DATAGRAM_BYTES - MAX_ACK_BYTES) / self.seats.len() - INPUTS_HEADER_BYTES;
        let mut encoded = &self.scratch[..];
        while encoded.len() > max_bytes {
            // Each input starts with its length.
            encoded = &encoded[1 + usize::from(encoded[0])..];
            first_frame = first_frame + 1;
        }
        let first = self.origin + first_frame.0.into();
        uplink.datagram(tag::INPUTS, &Inputs { seat: seat.0 as u8, first, inputs: Bytes(encoded) });
    }

    /// Acknowledges the newest confirmed frame, with the new checksums and repeats of the checksums just before them.
    fn send_ack(&mut self, phase: Option<u8>, uplink: &mut Uplink) {
        let frame = self.checksummed;
        let checksums = &mut self.scratch;
        let after = (self.acked - (CHECKSUM_REPEATS - 1)).max(frame - MAX_CHECKSUMS).max(self.start_frame);
        checksums.clear();
        for frame in after.through(frame) {
            checksums.extend(self.checksums[frame.ring_index(MAX_CHECKSUMS)].to_le_bytes());
        }
        uplink.datagram(tag::ACK, &Ack { epoch: self.epoch, frame, checksums: Bytes(checksums), phase });
        self.acked = frame;
    }
}

/// A function that gives the predictor one player's final input for one frame.
type ConfirmInput<'a> = dyn FnMut(PlayerId, Frame, Cell<'_>) -> Result<(), Refusal> + 'a;

/// Returns the seats that `begin` gives to the client.
fn seats_of(begin: &Begin<'_>) -> Vec<PlayerId> {
    begin.seats.0.iter().map(|&seat| PlayerId(seat.into())).collect()
}
