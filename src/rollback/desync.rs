//! Captures the two states that differed in a relay room, so that a developer can see what went wrong.
//!
//! The server of a relay room has no state of its own. So each player keeps its recent confirmed states in a
//! [`StateHistory`], and uploads one when the room reports a desync. The room's [`StateCollector`] puts both states in
//! the recording and sends each to the other player. A [`DesyncReport`] holds the states, and says where they differ.
//! Only the first desync between two players of a match is captured, since later desyncs follow from it.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::difference::find_difference;
use super::wire::{Bytes, StatePiece, tag};
use super::{Frame, record};
use crate::mode::{Outbox, Uplink};
use crate::protocol::{Malformed, PlayerId, text};

/// The most bytes of one state that are kept, uploaded and recorded.
const MAX_CAPTURED_BYTES: usize = 64 * 1024;
/// How many confirmed states a player keeps. The room's report of a desync comes within about a round trip.
const KEPT_STATES: u32 = 128;
/// The size of an uploaded piece, which fits the smallest `limits.message_bytes` that a server can have.
const PIECE_BYTES: usize = 2000;

/// One player's state in a frame that desynced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DesyncState {
    /// The player who had this state.
    pub player: PlayerId,
    /// The state as the game saved it, or its first 64 KiB if it was larger.
    pub bytes: Vec<u8>,
    /// The size of the whole state.
    pub total_bytes: usize,
}

/// The states that two players of a relay room had in the first frame that differed. Its `Display` is a sentence that
/// names the first byte that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DesyncReport {
    /// The first frame whose checksums differed.
    pub frame: Frame,
    /// The two states. In a live match, this client's own state is first. A recording has only one state if the other
    /// player did not send its own.
    pub states: Vec<DesyncState>,
}

impl DesyncReport {
    /// Returns the position of the first byte that differs. Returns `None` if a state is missing, or if the captured
    /// bytes are equal.
    pub fn first_difference(&self) -> Option<usize> {
        let [first, second] = &self.states[..] else { return None };
        let equal_bytes = first.bytes.iter().zip(&second.bytes).take_while(|(a, b)| a == b).count();
        (first.bytes != second.bytes).then_some(equal_bytes)
    }

    /// Returns the first field that differs and its two values, as in `fighters[0].x is 1200 for player 0, and 1250 for
    /// player 1`. Returns `None` unless both states are whole values of `G` in postcard's encoding.
    pub fn differing_field<G: Serialize + DeserializeOwned>(&self) -> Option<String> {
        let [first, second] = &self.states[..] else { return None };
        let json = |state: &DesyncState| serde_json::to_value(postcard::from_bytes::<G>(&state.bytes).ok()?).ok();
        let difference = find_difference("", &json(first)?, &json(second)?)?;
        let field =
            Some(difference.path.trim_start_matches('.')).filter(|path| !path.is_empty()).unwrap_or("the state");
        let [field, first_value, second_value] = [field, &difference.first, &difference.second].map(text::reason);
        Some(format!(
            "{field} is {first_value} for player {}, and {second_value} for player {}",
            first.player, second.player
        ))
    }

    /// Adds the whole state in `piece` to `report`, and returns the report. The piece starts a new report unless it is
    /// the second state of the report's frame.
    pub(super) fn add_state<'a>(report: &'a mut Option<DesyncReport>, piece: &StatePiece<'_>) -> &'a DesyncReport {
        report.take_if(|report| report.frame != piece.frame || report.states.len() > 1);
        let report = report.get_or_insert(DesyncReport { frame: piece.frame, states: Vec::new() });
        let total_bytes = piece.total_bytes as usize;
        report.states.push(DesyncState { player: piece.player, bytes: piece.bytes.0.into(), total_bytes });
        report
    }
}

impl fmt::Display for DesyncReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let frame = self.frame;
        let [first, second] = &self.states[..] else {
            let bytes = self.states.first().map_or(0, |state| state.total_bytes);
            return write!(f, "frame {frame} desynced, and this player's state of {bytes} bytes is saved");
        };
        write!(f, "the states of players {} and {} in frame {frame} ", first.player, second.player)?;
        let Some(offset) = self.first_difference() else {
            return write!(f, "are equal in the {} bytes that were saved", first.bytes.len());
        };
        let [a, b] = [first, second].map(|state| match state.bytes.get(offset) {
            Some(&byte) => format!("0x{}", text::hex(&[byte])),
            None => "the end".into(),
        });
        write!(
            f,
            "first differ at byte {offset}: {a} and {b}, in {} and {} bytes",
            first.total_bytes, second.total_bytes
        )
    }
}

impl DesyncState {
    /// Returns the piece of this state that has the bytes `offset..end`.
    fn piece(&self, frame: Frame, offset: usize, end: usize) -> StatePiece<'_> {
        let total_bytes = self.total_bytes.try_into().unwrap_or(u32::MAX);
        StatePiece {
            frame,
            player: self.player,
            total_bytes,
            offset: offset as u32,
            bytes: Bytes(&self.bytes[offset..end]),
        }
    }
}

/// A player's recent confirmed states, and the upload of the state that desynced.
pub(super) struct StateHistory {
    /// A ring buffer of states, each with its frame. Frame 0 marks an unused entry.
    states: Vec<(Frame, DesyncState)>,
    /// The state of the first frame that desynced, with that frame.
    captured: Option<(Frame, DesyncState)>,
    /// How much of the captured state has been sent, or `None` if nothing is left to send.
    uploaded_bytes: Option<usize>,
}

impl StateHistory {
    /// Creates the empty history of `player`.
    pub(super) fn new(player: PlayerId) -> StateHistory {
        let unused = (Frame(0), DesyncState { player, ..DesyncState::default() });
        StateHistory { states: vec![unused; KEPT_STATES as usize], captured: None, uploaded_bytes: None }
    }

    /// Keeps `bytes` as the state of the confirmed `frame`.
    pub(super) fn keep(&mut self, frame: Frame, bytes: &[u8]) {
        let (kept_frame, state) = &mut self.states[frame.ring_index(KEPT_STATES)];
        *kept_frame = frame;
        state.total_bytes = bytes.len();
        bytes[..bytes.len().min(MAX_CAPTURED_BYTES)].clone_into(&mut state.bytes);
    }

    /// Starts to upload the state of `frame`, unless that state is no longer kept or another has been captured.
    pub(super) fn capture(&mut self, frame: Frame) {
        let entry = &self.states[frame.ring_index(KEPT_STATES)];
        if self.captured.is_none() && entry.0 == frame {
            self.captured = Some(entry.clone());
            self.restart_upload();
        }
    }

    /// Sends any captured state again from its start, since a reconnection loses the pieces that were on their way.
    pub(super) fn restart_upload(&mut self) {
        self.uploaded_bytes = self.captured.as_ref().map(|_| 0);
    }

    /// Sends the next piece of the captured state, if any is left. One piece in each tick leaves room for the inputs.
    pub(super) fn upload_piece(&mut self, uplink: &mut Uplink) {
        let Some(((frame, state), offset)) = self.captured.as_ref().zip(self.uploaded_bytes) else { return };
        let end = state.bytes.len().min(offset + PIECE_BYTES);
        uplink.event(tag::STATE_PIECE, &state.piece(*frame, offset, end));
        self.uploaded_bytes = (end < state.bytes.len()).then_some(end);
    }

    /// Returns the captured state beside the other player's, which `theirs` holds. Returns `None` unless both states
    /// are of the same frame.
    pub(super) fn compare(&self, theirs: &StatePiece<'_>) -> Option<DesyncReport> {
        let (frame, ours) = self.captured.clone().filter(|(frame, _)| *frame == theirs.frame)?;
        let mut report = Some(DesyncReport { frame, states: vec![ours] });
        DesyncReport::add_state(&mut report, theirs);
        report
    }
}

/// Gathers the states of the two players who desynced, in a relay room.
pub(super) struct StateCollector {
    frame: Frame,
    players: [PlayerId; 2],
    /// The states that are still being uploaded.
    uploads: Vec<DesyncState>,
    /// The states that are complete.
    report: Option<DesyncReport>,
}

impl StateCollector {
    /// Starts to wait for the states that both `players` had in `frame`.
    pub(super) fn new(frame: Frame, players: [PlayerId; 2]) -> StateCollector {
        let uploads = players.map(|player| DesyncState { player, ..DesyncState::default() }).into();
        StateCollector { frame, players, uploads, report: None }
    }

    /// Adds a `piece` from the client `from` to its upload, and ignores a piece that the room is not waiting for. A
    /// complete state is recorded, and is sent to the other player. Fails if the piece leaves a gap or passes the size
    /// limit.
    pub(super) fn receive(
        &mut self,
        from: PlayerId,
        piece: &StatePiece<'_>,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        let index = self.uploads.iter().position(|upload| upload.player == from && piece.frame == self.frame);
        let Some(index) = index else { return Ok(()) };
        let upload = &mut self.uploads[index];
        upload.total_bytes = piece.total_bytes as usize;
        let expected_bytes = upload.total_bytes.min(MAX_CAPTURED_BYTES);
        let offset = piece.offset as usize;
        if offset > upload.bytes.len() || offset + piece.bytes.0.len() > expected_bytes {
            return Err(Malformed);
        }
        upload.bytes.truncate(offset);
        upload.bytes.extend_from_slice(piece.bytes.0);
        if upload.bytes.len() < expected_bytes {
            return Ok(());
        }
        let state = self.uploads.remove(index);
        let whole = state.piece(self.frame, 0, expected_bytes);
        out.record(record::DESYNC_STATE, &whole);
        out.broadcast_to(|id| id != from && self.players.contains(&id), tag::STATE_PIECE, &whole);
        let report = DesyncReport::add_state(&mut self.report, &whole);
        if self.uploads.is_empty() {
            tracing::warn!("{report}");
        }
        Ok(())
    }
}
