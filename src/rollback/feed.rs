//! Sends a match's inputs to one client, and checks the checksums that the client sends back. The room keeps one
//! [`FrameFeed`] for each client. A frame is *confirmed* once its inputs are final, and its *row* holds every player's
//! input. A `Begin` message starts or restarts a client from a confirmed state, and its *epoch* is its number among
//! those sent to that client.
//!
//! Every datagram repeats all unacknowledged frames, and the final inputs of the frames that are not yet confirmed. So
//! the next datagram makes up for a lost one. Frames that do not fit a datagram go on the reliable stream. No frame is
//! sent far beyond the client's acknowledgement, so a client that stops reading costs a bounded amount. In a *relay
//! room*, only the clients simulate the game.

use super::Frame;
use super::input_log::{ExpectedChecksum, InputLog};
use super::input_queue::INPUT_QUEUE_FRAMES;
use super::seat::Seats;
use super::wire::{Ack, Bytes, Desync, Forward, Frames, MAX_UNACKED_FRAMES, tag};
use crate::mode::Outbox;
use crate::protocol::{Malformed, PlayerId};
use crate::time::Tick;

/// The most frames that are repeated in datagrams. A client that lacks more is sent its frames on the stream.
const MAX_DATAGRAM_FRAMES: u32 = 64;
/// The space that a `Frames` message needs for its tag, its length and the fields before its rows.
const FRAMES_HEADER_BYTES: usize = 11;
/// The space that a `Forward` message needs for its tag, its length and the fields before its columns.
const FORWARD_HEADER_BYTES: usize = 14;
/// The most bytes of rows in one message on the stream. Nothing is added to a stream whose backlog has reached this
/// size.
const MAX_STREAM_BYTES: usize = 8 * 1024;
/// A client that is more than this many frames behind is sent a fresh state instead of the frames that it missed.
const FAR_BEHIND_FRAMES: u32 = 180;
/// The shortest time between two states for one client. It bounds the cost of a client that keeps reporting wrong
/// checksums.
const STATE_INTERVAL_TICKS: i64 = 60;

const _: () = assert!(MAX_UNACKED_FRAMES <= INPUT_QUEUE_FRAMES, "a client must have room for all that it is sent");

/// Tracks which confirmed frames one client has received since its latest `Begin` message.
#[derive(Debug)]
pub(super) struct FrameFeed {
    client: PlayerId,
    /// The epoch of the `Begin` that started this feed.
    epoch: u8,
    /// The tick at which that `Begin` was sent.
    began_at: Tick,
    /// The newest frame that the client has acknowledged.
    acked: Frame,
    /// The newest frame that never needs to be sent again, because it was acknowledged or was sent on the reliable
    /// stream.
    guaranteed: Frame,
    /// Whether the client has sent any `Ack` in this epoch.
    has_acked: bool,
    /// Whether a wrong checksum has been found in this epoch. Later checksums are not checked.
    is_desynced: bool,
    /// The value of [`progress`](Self::progress) when the client was last sent a datagram.
    sent_progress: u64,
    /// A reused buffer for the columns of a `Forward` message.
    columns: Vec<u8>,
}

impl FrameFeed {
    /// Creates the feed for a client that was sent a `Begin` for `frame` at the tick `now`. The client is taken to have
    /// every frame up to `frame`.
    pub(super) fn new(client: PlayerId, epoch: u8, frame: Frame, now: Tick) -> FrameFeed {
        FrameFeed {
            client,
            epoch,
            began_at: now,
            acked: frame,
            guaranteed: frame,
            has_acked: false,
            is_desynced: false,
            sent_progress: 0,
            columns: Vec::new(),
        }
    }

    /// Returns whether to send the client a fresh state now, because the client has desynced or is far behind. No state
    /// is sent until the client has acknowledged the previous state.
    pub(super) fn needs_state(&self, log: &InputLog, out: &Outbox) -> bool {
        (self.is_desynced || log.confirmed_frame().since(self.acked) > FAR_BEHIND_FRAMES)
            && self.has_acked
            && out.now().since(self.began_at) >= STATE_INTERVAL_TICKS
            && self.stream_has_room(out)
    }

    /// Applies an `Ack` of this feed's epoch, and returns a `Desync` for the first new frame whose checksum is wrong.
    /// Fails if the `Ack` does not decode, or names a frame that is not confirmed.
    ///
    /// If a frame has no expected checksum yet, as in a relay room, the client's checksum becomes the expected
    /// checksum, but only if the client `is_seated`, which means that it plays in the match. A spectator's checksum is
    /// never trusted.
    pub(super) fn receive_ack(
        &mut self,
        ack: &Ack<'_>,
        is_seated: bool,
        log: &mut InputLog,
    ) -> Result<Option<Desync>, Malformed> {
        let checksums = ack.checksums()?;
        if ack.frame > log.confirmed_frame() {
            return Err(Malformed);
        }
        let previously_acked = self.acked;
        self.has_acked = true;
        self.acked = self.acked.max(ack.frame);
        self.guaranteed = self.guaranteed.max(ack.frame);
        if self.is_desynced {
            return Ok(None);
        }
        for (frame, checksum) in checksums.filter(|&(frame, _)| frame > previously_acked) {
            match log.expected_checksum_mut(frame) {
                Some(Some(expected)) if expected.checksum != checksum => {
                    self.is_desynced = true;
                    return Ok(Some(Desync { frame, player: self.client, other: expected.reported_by }));
                }
                Some(slot @ None) if is_seated => {
                    *slot = Some(ExpectedChecksum { checksum, reported_by: Some(self.client) })
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Sends the confirmed frames that the client may lack: in a datagram as far as they fit, and otherwise on the
    /// stream. `out` is the room's queue of outgoing messages. Nothing is sent to a client that is disconnected or is
    /// loading a map.
    pub(super) fn send(&mut self, log: &InputLog, out: &mut Outbox) {
        let Some(link) = out.link(self.client) else { return };
        if log.confirmed_frame().since(self.guaranteed) > MAX_DATAGRAM_FRAMES {
            return self.send_by_stream(log, out);
        }
        // The client gets no datagram in this tick.
        if link.datagram_bytes == 0 {
            return;
        }
        let rows = log.rows(
            self.guaranteed,
            self.last_sendable_frame(),
            link.datagram_bytes.saturating_sub(FRAMES_HEADER_BYTES + FORWARD_HEADER_BYTES),
        );
        if let Some((rows, _)) = rows {
            out.datagram(self.client, tag::FRAMES, &self.frames_message(rows));
        }
        if rows.map_or(self.guaranteed, |(_, last)| last) < log.confirmed_frame() {
            self.send_by_stream(log, out);
        }
    }

    /// Sends the client its `clock_offset`, and the final inputs of `seats` for the frames after `confirmed`, as far as
    /// they fit the datagram. A client with no seat predicts nothing, so it is sent no such inputs.
    pub(super) fn forward(&mut self, seats: &Seats, confirmed: Frame, clock_offset: i16, out: &mut Outbox) {
        self.sent_progress = self.progress(seats, confirmed);
        self.columns.clear();
        if seats.taken(self.client).is_some() {
            let max_bytes = out.datagram_space(self.client).saturating_sub(FORWARD_HEADER_BYTES);
            seats.put_columns(confirmed, max_bytes, &mut self.columns);
        }
        let forward = Forward { epoch: self.epoch, clock_offset, first: confirmed + 1, columns: Bytes(&self.columns) };
        out.datagram(self.client, tag::FORWARD, &forward);
    }

    /// Returns whether a frame has been confirmed, or another client's input has become final, since the last
    /// `forward`.
    pub(super) fn has_news(&self, seats: &Seats, confirmed: Frame) -> bool {
        self.progress(seats, confirmed) != self.sent_progress
    }

    /// Returns whether the client has, or will surely get, every confirmed frame of `log`.
    pub(super) fn has_delivered(&self, log: &InputLog) -> bool {
        self.guaranteed >= log.confirmed_frame()
    }

    /// Returns a number that grows whenever there is something new to tell this client.
    fn progress(&self, seats: &Seats, confirmed: Frame) -> u64 {
        let others = seats.all.iter().filter(|seat| seat.client.is_some_and(|client| client != self.client));
        others.map(|seat| seat.finalised_frame).chain([confirmed]).map(|frame| u64::from(frame.0)).sum()
    }

    /// Sends the confirmed frames that the client may lack on the reliable stream, as far as the limits allow.
    pub(super) fn send_by_stream(&mut self, log: &InputLog, out: &mut Outbox) {
        if self.stream_has_room(out)
            && let Some((rows, last)) = log.rows(self.guaranteed, self.last_sendable_frame(), MAX_STREAM_BYTES)
        {
            out.event(self.client, tag::FRAMES, &self.frames_message(rows));
            self.guaranteed = last;
        }
    }

    /// Returns the newest frame that may be sent before the client acknowledges more.
    fn last_sendable_frame(&self) -> Frame {
        self.acked + MAX_UNACKED_FRAMES
    }

    /// Returns whether the client can be sent messages, and its stream's backlog is under `MAX_STREAM_BYTES`.
    fn stream_has_room(&self, out: &Outbox) -> bool {
        out.link(self.client).is_some_and(|link| link.backlog_bytes < MAX_STREAM_BYTES)
    }

    /// Wraps `rows`, which must start at the frame after `guaranteed`, in a message.
    fn frames_message<'a>(&self, rows: &'a [u8]) -> Frames<'a> {
        Frames { epoch: self.epoch, first: self.guaranteed + 1, rows: Bytes(rows) }
    }
}
