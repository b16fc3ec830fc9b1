//! A client's side of the rollback protocol, from one `Begin` message to the next. A `Begin` starts or restarts the
//! client from a confirmed frame, which is one whose inputs are final. Both kinds of rollback client, `RollbackHalf`
//! and `RelayHalf`, keep a [`ClientMatch`] for this.
//!
//! A `ClientMatch` passes the room's confirmed inputs to the predictor, which schedules rollbacks. The `ClientMatch`
//! works out from the clock which frame the client should have reached, which sets the client's frame advantage over
//! the server. It also sends the client's inputs, checksums and result. It never touches the game's state. A *seat* is
//! one player's slot in the match, and a *row* is every seat's input for one frame. The server either simulates the
//! game as its *referee*, or only *relays* inputs.

use serde::Serialize;

use super::predictor::Predictor;
use super::rules::Rules;
use super::wire::{
    Ack, Begin, Bytes, Cell, Finish, Frames, InputDecoder, Inputs, MAX_CHECKSUMS, MAX_INPUTS, Row, checksum_of, tag,
};
use super::{Advance, Frame, Refusal};
use crate::mode::{Tally, Uplink};
use crate::protocol::{Malformed, PlayerId};
use crate::time::{Clock, Pace, Tick};

/// The accepted probability that every copy of an input is lost before the input's deadline.
const ACCEPTED_LOSS_RISK: f32 = 0.001;
/// About how many times each checksum is sent, so that the server finds the first desynced frame even under heavy loss.
const CHECKSUM_REPEATS: u32 = 8;

/// A rollback client's counters, totalled over all of its matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of frames that were confirmed.
    pub frames: u64,
    /// The number of rollbacks.
    pub rollbacks: u64,
    /// The most frames that one rollback resimulated.
    pub max_rollback: u32,
    /// The number of frames that the latest rollback resimulated.
    pub last_rollback: u32,
    /// The number of ticks in which the game could not advance.
    pub stalls: u64,
    /// The number of this player's inputs that missed their deadline and were replaced by the server.
    pub replaced_inputs: u64,
    /// The number of times that the server found this client's checksum to differ.
    pub desyncs: u64,
    /// The game's own count of this player's hits, in confirmed frames.
    pub hits_landed: u64,
}

impl Stats {
    /// Adds these counters to `tally`, which holds a group of bots' totals. Call this from the `report` of your own
    /// [`Bot`](crate::mode::Bot).
    pub fn report(&self, tally: &mut Tally) {
        tally.add("frames", self.frames);
        tally.add("rollbacks", self.rollbacks);
        tally.max("max_rollback", self.max_rollback.into());
        tally.add("stalls", self.stalls);
        tally.add("replaced_inputs", self.replaced_inputs);
        tally.add("desyncs", self.desyncs);
        tally.add("hits_landed", self.hits_landed);
    }

    /// Counts the rollback that `advance` made, if it made one.
    pub(super) fn count_rollback(&mut self, advance: Advance) {
        if let Some(rollback) = advance.rollback {
            self.rollbacks += 1;
            self.max_rollback = self.max_rollback.max(rollback.depth);
            self.last_rollback = rollback.depth;
        }
    }
}

/// The protocol state of one client in one match. Each `Begin` message replaces it with a new `ClientMatch`.
pub(super) struct ClientMatch {
    /// The player that this client controls, or `None` if the client watches.
    pub(super) seat: Option<PlayerId>,
    /// The match's last frame, once the room has sent `End`.
    pub(super) final_frame: Option<Frame>,
    /// How many of this player's inputs the server has replaced in this match.
    pub(super) replaced_inputs: u32,
    /// The room's tick at frame 0. Together with `seed`, it identifies the match.
    origin: Tick,
    seed: u64,
    /// The newest confirmed frame of this match that the game has been told about, under this `Begin` or an earlier
    /// `Begin`.
    announced: Frame,
    /// The number of the `Begin`, among those sent to this client. Frames of another epoch are stale.
    epoch: u8,
    players: usize,
    /// The number of frames by which a local input is delayed.
    input_delay: u32,
    /// The tick of the latest [`TickPlan`].
    planned_tick: Option<Tick>,
    /// A ring buffer of the checksums of the newest confirmed frames.
    checksums: [u32; MAX_CHECKSUMS as usize],
    /// The frame that `Begin` gave. Only later frames have checksums.
    start_frame: Frame,
    /// The newest confirmed frame whose checksum has been stored.
    checksummed: Frame,
    /// The frame that the previous `Ack` acknowledged.
    acked: Frame,
    result_report: ResultReport,
    /// A reused buffer for the encoded inputs or checksums of one message.
    scratch: Vec<u8>,
}

/// The progress of the `Finish` message, in which a player reports the result of a relayed match.
enum ResultReport {
    /// The game is not yet over in any confirmed frame.
    AwaitingGameOver,
    /// The game is over, and this message goes out with the next inputs.
    ReadyToSend(Finish),
    /// The result has been sent, or no result is needed because the room has a referee or the client only watches.
    NothingToSend,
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

impl ClientMatch {
    /// Creates the protocol state and the predictor for the match that `begin` starts. The message is malformed if its
    /// seat does not exist, or if it starts after frame 0 without a state.
    pub(super) fn new<I: Copy + Eq + Default, S>(
        begin: &Begin<'_>,
        rules: &Rules<S>,
    ) -> Result<(ClientMatch, Predictor<I>), Malformed> {
        let Begin { epoch, origin, seed, frame, replaced, seated_from, .. } = *begin;
        let players = rules.players;
        let seat = begin.seat.map(|seat| PlayerId(seat.into()));
        if seat.is_some_and(|seat| seat.slot() >= players) || (begin.state.is_none() && frame != Frame(0)) {
            return Err(Malformed);
        }
        // A spectator has no input whose latency must be hidden, so it predicts nothing and shows confirmed frames.
        let timing = if seat.is_some() { rules.timing } else { rules.timing.with_window(0) };
        let mut predictor = Predictor::new(frame, players, seat, timing);
        if rules.drop_in {
            predictor.allow_drop_in(seated_from);
        }
        let client_match = ClientMatch {
            seat,
            final_frame: None,
            replaced_inputs: replaced,
            origin,
            seed,
            announced: frame,
            epoch,
            players,
            input_delay: timing.input_delay(),
            planned_tick: None,
            checksums: [0; _],
            start_frame: frame,
            checksummed: frame,
            acked: frame,
            result_report: if rules.relay && seat.is_some() {
                ResultReport::AwaitingGameOver
            } else {
                ResultReport::NothingToSend
            },
            scratch: Vec::new(),
        };
        Ok((client_match, predictor))
    }

    /// Returns whether `previous` belongs to the same match, as it does after a rejoin or a fresh state. If so, takes
    /// over its record of announced frames, so that the game is not told about any frame twice.
    pub(super) fn continue_from(&mut self, previous: &ClientMatch) -> bool {
        let is_same_match = (previous.origin, previous.seed) == (self.origin, self.seed);
        if is_same_match {
            self.announced = self.announced.max(previous.announced);
        }
        is_same_match
    }

    /// Gives `predictor` the confirmed inputs in `frames` that it does not have yet, decoding each input with `decode`.
    /// A message is ignored if it is from another epoch, or if it would leave a gap. Fails if the rows do not decode.
    pub(super) fn receive_frames<I: Copy + Eq + Default>(
        &mut self,
        frames: &Frames<'_>,
        predictor: &mut Predictor<I>,
        decode: InputDecoder<I>,
    ) -> Result<(), Malformed> {
        let confirmed_input_frame = predictor.confirmed_input_frame();
        if frames.epoch != self.epoch || frames.first > confirmed_input_frame + 1 {
            return Ok(());
        }
        let mut rows = frames.rows.0;
        for frame in (frames.first.0..=u32::MAX).map(Frame) {
            if rows.is_empty() {
                break;
            }
            if frame <= confirmed_input_frame {
                // The room repeats a row until it is acknowledged, so skip this copy.
                for _ in 0..self.players {
                    Cell::take(&mut rows)?;
                }
                continue;
            }
            let row = Row::take_with(&mut rows, self.players, decode)?;
            if self.confirm_row(frame, &row, predictor).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Confirms every seat's input for `frame`, and counts the local input if the server replaced it for being late.
    /// Fails if the predictor cannot take the row yet.
    fn confirm_row<I: Copy + Eq + Default>(
        &mut self,
        frame: Frame,
        row: &Row<I>,
        predictor: &mut Predictor<I>,
    ) -> Result<(), Refusal> {
        for (player, &input) in (0..).map(PlayerId).zip(row.inputs()) {
            match predictor.confirm(player, frame, input) {
                // After a player has left, every row repeats the empty seat, which the predictor refuses as stale.
                Ok(()) | Err(Refusal::Stale) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        if self.seat.is_some_and(|seat| row.was_replaced(seat)) {
            self.replaced_inputs = self.replaced_inputs.saturating_add(1);
        }
        Ok(())
    }

    /// Returns how far to simulate, or `None` if no new tick has begun or the clock is not yet synchronised. `clock`
    /// estimates the room's time, and `pace` smooths changes in that estimate.
    pub(super) fn plan_tick(&mut self, clock: &Clock, pace: &mut Pace) -> Option<TickPlan> {
        let (time, input_delay) = if self.seat.is_some() {
            // A player runs far enough ahead of the server for its inputs to meet their deadlines. The margin is one
            // tick for each repeat that the packet loss calls for.
            let margin_ticks = clock.uplink_resends(ACCEPTED_LOSS_RISK).max(1) as f32;
            (clock.arrival_time()?.shifted(margin_ticks), self.input_delay)
        } else {
            // A spectator trails the newest tick that it has heard from the server, by the same kind of margin.
            let margin_ticks = clock.downlink_resends(ACCEPTED_LOSS_RISK).max(1) as f32;
            (clock.heard_time()?.shifted(-margin_ticks), 0)
        };
        let tick = pace.follow(clock, time).tick();
        let previous_tick = self.planned_tick.replace(tick);
        if previous_tick == Some(tick) {
            return None;
        }
        let frame_at = |tick: Tick| Frame::at(tick, self.origin) - input_delay;
        let due_frames = match previous_tick {
            Some(previous_tick) if self.final_frame.is_none() => frame_at(tick).since(frame_at(previous_tick)),
            _ => 0,
        };
        Some(TickPlan { target: self.final_frame.unwrap_or(frame_at(tick)), due_frames })
    }

    /// Stores the checksum of `frame`, which is the next confirmed frame and has the state hash `hash`. `final_scores`
    /// must return the scores if the game is over in that frame. It is called only while a result is awaited.
    pub(super) fn note_confirmed_frame(
        &mut self,
        frame: Frame,
        hash: u64,
        final_scores: impl FnOnce() -> Option<Vec<i32>>,
    ) {
        self.checksums[frame.ring_index(MAX_CHECKSUMS)] = checksum_of(hash);
        self.checksummed = frame;
        if matches!(self.result_report, ResultReport::AwaitingGameOver)
            && let Some(mut scores) = final_scores()
        {
            scores.resize(self.players, 0);
            self.result_report = ResultReport::ReadyToSend(Finish { epoch: self.epoch, frame, scores });
        }
    }

    /// Notes that the game is being told about the confirmed `frame`. Returns false if the game has already been told.
    pub(super) fn mark_announced(&mut self, frame: Frame) -> bool {
        let is_new = frame > self.announced;
        self.announced = self.announced.max(frame);
        is_new
    }

    /// Sends this tick's messages: the unconfirmed local inputs, an `Ack`, and the result if it is ready. `uplink` is
    /// the client's queue of outgoing messages, in which an event is a reliable message.
    pub(super) fn send<I: Copy + Eq + Default + Serialize>(&mut self, predictor: &Predictor<I>, uplink: &mut Uplink) {
        if self.final_frame.is_none() {
            self.send_inputs(predictor.local_inputs(MAX_INPUTS), uplink);
        }
        self.send_ack(uplink);
        if let ResultReport::ReadyToSend(finish) = &self.result_report {
            uplink.event(tag::FINISH, finish);
            self.result_report = ResultReport::NothingToSend;
        }
    }

    /// Sends `inputs`, which must be for consecutive frames, in one message. An input that cannot be encoded closes the
    /// client.
    fn send_inputs(&mut self, inputs: impl Iterator<Item = (Frame, impl Serialize)>, uplink: &mut Uplink) {
        self.scratch.clear();
        let mut first_frame = None;
        inputs.for_each(|(frame, input)| {
            first_frame.get_or_insert(frame);
            if let Err(problem) = Inputs::put(&mut self.scratch, &input) {
                uplink.close_reason = Some(problem);
            }
        });
        if let Some(first_frame) = first_frame {
            let first = self.origin + first_frame.0.into();
            uplink.datagram(tag::INPUTS, &Inputs { first, inputs: Bytes(&self.scratch) });
        }
    }

    /// Acknowledges the newest confirmed frame, with the new checksums and repeats of the checksums just before them.
    fn send_ack(&mut self, uplink: &mut Uplink) {
        let frame = self.checksummed;
        let checksums = &mut self.scratch;
        let after = (self.acked - (CHECKSUM_REPEATS - 1)).max(frame - MAX_CHECKSUMS).max(self.start_frame);
        checksums.clear();
        for frame in after.through(frame) {
            checksums.extend(self.checksums[frame.ring_index(MAX_CHECKSUMS)].to_le_bytes());
        }
        uplink.datagram(tag::ACK, &Ack { epoch: self.epoch, frame, checksums: Bytes(checksums) });
        self.acked = frame;
    }
}
