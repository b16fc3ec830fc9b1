//! The messages of a rollback room, with their encoders and decoders. The room and both kinds of client use them, and
//! `docs/protocol-rollback.md` specifies their bytes.
//!
//! Confirmed frames travel as rows: one row for each frame, with one [`Cell`] for each seat. Recordings also store
//! rows, [`Bytes`], [`Desync`] and [`StatePiece`], so a change to any of those encodings would break stored files.
//!
//! A seat is one player's slot in a match. A *refereed* room simulates the game, and a *relay* room leaves that to its
//! clients. The *neutral* input is the game's default, with nothing pressed. An *epoch* ties a message to one `Begin`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};

use super::{Frame, MAX_INPUT_BYTES, MAX_SEATS};
use crate::protocol::{MAX_STREAM_MESSAGE_BYTES, Malformed, Message, PlayerId};
use crate::time::Tick;

/// The byte that identifies each kind of message.
pub(super) mod tag {
    pub(crate) const BEGIN: u8 = 16;
    pub(crate) const FRAMES: u8 = 17;
    pub(crate) const DESYNC: u8 = 18;
    pub(crate) const END: u8 = 19;
    pub(crate) const INPUTS: u8 = 20;
    pub(crate) const ACK: u8 = 21;
    pub(crate) const FINISH: u8 = 22;
    pub(crate) const FORWARD: u8 = 23;
    pub(crate) const STATE_PIECE: u8 = 24;
}

/// The most inputs in one [`Inputs`] message.
pub(super) const MAX_INPUTS: u32 = 16;
/// The most checksums in one [`Ack`] message.
pub(super) const MAX_CHECKSUMS: u32 = 64;
/// The most frames that the room sends beyond the newest frame that the client has acknowledged.
pub(super) const MAX_UNACKED_FRAMES: u32 = 1000;

/// The largest serialised state that fits in a [`Begin`] beside the other fields.
pub(super) const MAX_STATE_BYTES: usize = MAX_STREAM_MESSAGE_BYTES - 64;

/// The bit of a cell's header byte that marks a replaced input.
const REPLACED_BIT: u8 = 0x80;
/// The bit of a cell's header byte that marks a late input.
const LATE_BIT: u8 = 0x40;
/// The bits of a cell's header byte that are 0 for an empty seat, and otherwise the input's length plus one.
const SIZE_BITS: u8 = 0x3f;

/// A byte string that is encoded as its length and its bytes, and is copied in one piece instead of byte by byte.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(crate) struct Bytes<'a>(pub(crate) &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Starts or restarts a client from a confirmed frame.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Begin<'a> {
    /// The number of this `Begin` for its client. A message that carries another epoch is stale, and is ignored.
    pub(super) epoch: u8,
    /// The tick of frame 0.
    pub(super) origin: Tick,
    /// The match's random seed.
    pub(super) seed: u64,
    /// The seat of each of the client's local players, one byte each. It is empty if the client watches this match.
    #[serde(borrow)]
    pub(super) seats: Bytes<'a>,
    /// The confirmed frame that the client starts from.
    pub(super) frame: Frame,
    /// How many of those seats' inputs the server replaced, up to and including `frame`.
    pub(super) replaced: u32,
    /// The serialised state of `frame`. A relay room has no state, so it sends `None` and `frame` is 0.
    #[serde(borrow)]
    pub(super) state: Option<Bytes<'a>>,
    /// The first frame that a player who dropped in plays, and 0 for any other client.
    pub(super) seated_from: Frame,
    /// The client's first [`Forward::clock_offset`].
    pub(super) clock_offset: i16,
}

/// The confirmed inputs of consecutive frames, as one row of [`Cell`]s for each frame from `first`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Frames<'a> {
    pub(super) epoch: u8,
    pub(super) first: Frame,
    #[serde(borrow)]
    pub(super) rows: Bytes<'a>,
}

/// The inputs that are final although their frames are not yet confirmed, and the client's place in time.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Forward<'a> {
    pub(super) epoch: u8,
    /// For a player, how long after a frame's tick its input for that frame should reach the room. For a spectator, how
    /// long after a frame's tick the room will have confirmed that frame at the latest. The unit is 1/256 tick.
    pub(super) clock_offset: i16,
    /// The first frame that the room has not confirmed.
    pub(super) first: Frame,
    /// For each seat in order, a count byte and then that many [`Cell`]s, for consecutive frames from `first`. Seats at
    /// the end may be left out.
    #[serde(borrow)]
    pub(super) columns: Bytes<'a>,
}

/// Part of the state that a player of a relay room had in a frame that desynced. A player uploads its state in pieces.
/// The room records the state, and passes it to the other player, as a single piece.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StatePiece<'a> {
    pub(super) frame: Frame,
    pub(super) player: PlayerId,
    /// The size of the whole state. Only the start of a very large state is sent.
    pub(super) total_bytes: u32,
    /// The position of this piece in the state.
    pub(super) offset: u32,
    #[serde(borrow)]
    pub(super) bytes: Bytes<'a>,
}

/// Reports that a client's checksum of a confirmed frame was not the expected checksum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Desync {
    /// The first frame that was found to differ.
    pub(crate) frame: Frame,
    /// The client whose checksum differed.
    pub(crate) player: PlayerId,
    /// The player who reported the expected checksum, or `None` if the referee computed it.
    pub(crate) other: Option<PlayerId>,
}

/// One seat's inputs for consecutive ticks from `first`. Each input is a length byte and then that many bytes.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs<'a> {
    pub(super) seat: u8,
    pub(super) first: Tick,
    #[serde(borrow)]
    pub(super) inputs: Bytes<'a>,
}

/// Acknowledges a client's confirmed frames, and reports their checksums.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ack<'a> {
    pub(super) epoch: u8,
    /// The newest frame that the client has simulated from confirmed inputs alone.
    pub(super) frame: Frame,
    /// Four little-endian bytes for each of the consecutive frames that end at `frame`.
    #[serde(borrow)]
    pub(super) checksums: Bytes<'a>,
    /// If the client draws in step with the ticks, how far into a tick its datagrams reach the room, in 256ths.
    pub(super) phase: Option<u8>,
}

/// One player's report of the result of a relayed match.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Finish {
    pub(super) epoch: u8,
    /// The first frame in which the game was over.
    pub(super) frame: Frame,
    /// The final score of each seat.
    pub(super) scores: Vec<i32>,
}

/// A message from a room to a client.
#[derive(Debug, PartialEq)]
pub(super) enum ServerMessage<'a> {
    Begin(Begin<'a>),
    Frames(Frames<'a>),
    Forward(Forward<'a>),
    Desync(Desync),
    StatePiece(StatePiece<'a>),
    /// The match is over, and this is its last frame.
    End(Frame),
}

impl<'a> ServerMessage<'a> {
    /// Decodes `message`. An unknown tag, or a body with bytes left over, is malformed.
    pub(super) fn decode(message: Message<'a>) -> Result<Self, Malformed> {
        Ok(match message.tag {
            tag::BEGIN => ServerMessage::Begin(decode_exact(message.body)?),
            tag::FRAMES => ServerMessage::Frames(decode_exact(message.body)?),
            tag::FORWARD => ServerMessage::Forward(decode_exact(message.body)?),
            tag::STATE_PIECE => ServerMessage::StatePiece(decode_exact(message.body)?),
            tag::DESYNC => ServerMessage::Desync(decode_exact(message.body)?),
            tag::END => ServerMessage::End(decode_exact(message.body)?),
            _ => return Err(Malformed),
        })
    }
}

/// A message from a client to its room.
#[derive(Debug, PartialEq)]
pub(super) enum ClientMessage<'a> {
    Inputs(Inputs<'a>),
    Ack(Ack<'a>),
    Finish(Finish),
    StatePiece(StatePiece<'a>),
}

impl<'a> ClientMessage<'a> {
    /// Decodes `message`. An unknown tag, or a body with bytes left over, is malformed.
    pub(super) fn decode(message: Message<'a>) -> Result<Self, Malformed> {
        Ok(match message.tag {
            tag::INPUTS => ClientMessage::Inputs(decode_exact(message.body)?),
            tag::ACK => ClientMessage::Ack(decode_exact(message.body)?),
            tag::STATE_PIECE => ClientMessage::StatePiece(decode_exact(message.body)?),
            tag::FINISH => ClientMessage::Finish(decode_exact(message.body)?),
            _ => return Err(Malformed),
        })
    }
}

impl<'a> Inputs<'a> {
    /// Appends the length and the postcard bytes of `input` to `encoded`. The error says why the input cannot be sent.
    pub(super) fn put(encoded: &mut Vec<u8>, input: &impl Serialize) -> Result<(), String> {
        let mut buffer = [0; MAX_INPUT_BYTES];
        let Ok(bytes) = postcard::to_slice(input, &mut buffer) else {
            return Err(match postcard::to_stdvec(input) {
                Ok(bytes) => format!("an input encodes to {} bytes, and the limit is {MAX_INPUT_BYTES}", bytes.len()),
                Err(error) => format!("an input cannot be encoded by postcard: {error}"),
            });
        };
        encoded.push(bytes.len() as u8);
        encoded.extend_from_slice(bytes);
        Ok(())
    }

    /// Calls `visit` with the tick and the bytes of each input, and stops at the first error. The message is malformed
    /// if an input is cut short or too long, or if there are more than [`MAX_INPUTS`] inputs.
    pub(super) fn try_for_each(
        &self,
        mut visit: impl FnMut(Tick, &'a [u8]) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        let mut rest = self.inputs.0;
        for index in 0..MAX_INPUTS {
            let Some(&len) = rest.split_off_first() else { break };
            visit(self.first + index.into(), take_input(&mut rest, len)?)?;
        }
        if rest.is_empty() { Ok(()) } else { Err(Malformed) }
    }
}

impl Ack<'_> {
    /// Returns each checksum with its frame, oldest first. The message is malformed if a checksum is cut short, or if
    /// there are more checksums than [`MAX_CHECKSUMS`] or than there have been frames.
    pub(super) fn checksums(&self) -> Result<impl Iterator<Item = (Frame, u32)>, Malformed> {
        let (checksums, rest) = self.checksums.0.as_chunks();
        if !rest.is_empty() || checksums.len() > MAX_CHECKSUMS.min(self.frame.0) as usize {
            return Err(Malformed);
        }
        let frames = (self.frame - checksums.len() as u32).through(self.frame);
        Ok(frames.zip(checksums.iter().copied().map(u32::from_le_bytes)))
    }
}

/// One seat's final input for one frame, as bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cell<'a> {
    /// The input's bytes, which are empty for the neutral input. `None` means that the seat is empty.
    pub(crate) input: Option<&'a [u8]>,
    /// Whether the player's input did not come within its grace period, so that the server supplied this input instead.
    pub(crate) replaced: bool,
    /// Whether the player's own input came after it was due, but within its grace period.
    pub(crate) late: bool,
}

impl<'a> Cell<'a> {
    /// Appends this cell's header byte and input to `row`.
    pub(super) fn put(self, row: &mut Vec<u8>) {
        let size_code = self.input.map_or(0, |input| input.len() as u8 + 1);
        let replaced_bit = if self.replaced { REPLACED_BIT } else { 0 };
        let late_bit = if self.late { LATE_BIT } else { 0 };
        row.push(size_code | replaced_bit | late_bit);
        row.extend_from_slice(self.input.unwrap_or_default());
    }

    /// Decodes one cell from the front of `rows`, and advances `rows` past the cell.
    pub(crate) fn take(rows: &mut &'a [u8]) -> Result<Cell<'a>, Malformed> {
        let header = *rows.split_off_first().ok_or(Malformed)?;
        let input = (header & SIZE_BITS).checked_sub(1).map(|len| take_input(rows, len)).transpose()?;
        Ok(Cell { input, replaced: header & REPLACED_BIT != 0, late: header & LATE_BIT != 0 })
    }
}

/// Splits an input of `len` bytes off the front of `rest`.
fn take_input<'a>(rest: &mut &'a [u8], len: u8) -> Result<&'a [u8], Malformed> {
    rest.split_off(..usize::from(len)).filter(|input| input.len() <= MAX_INPUT_BYTES).ok_or(Malformed)
}

/// Decodes a postcard value that must use all of `bytes`.
pub(super) fn decode_exact<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Malformed> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Malformed),
    }
}

/// Decodes a game's input from a confirmed frame. Empty `bytes` are the neutral input.
///
/// Bytes after the input are ignored, because a stored recording may hold such an input and must replay as it was
/// played.
pub(crate) fn decode_input<I: DeserializeOwned + Default>(bytes: &[u8]) -> Result<I, Malformed> {
    if bytes.is_empty() { Ok(I::default()) } else { postcard::from_bytes(bytes).map_err(|_| Malformed) }
}

/// A function that turns a cell's bytes into an input of type `I`.
pub(super) type InputDecoder<I> = fn(&[u8]) -> Result<I, Malformed>;

/// Every seat's input for one confirmed frame, decoded into the game's input type `I`.
pub(crate) struct Row<I> {
    inputs: [Option<I>; MAX_SEATS],
    players: usize,
}

impl<I: Default + Copy + DeserializeOwned> Row<I> {
    /// Decodes a row of `players` cells from the front of `rows`, and advances `rows` past the row. A relay room passes
    /// on any bytes, so an input that does not decode becomes the neutral input.
    pub(crate) fn take(rows: &mut &[u8], players: usize) -> Result<Self, Malformed> {
        let mut row = Row { inputs: [None; MAX_SEATS], players };
        for input in row.inputs.get_mut(..players).ok_or(Malformed)? {
            *input = Cell::take(rows)?.input.map(|bytes| decode_input(bytes).unwrap_or_default());
        }
        Ok(row)
    }

    /// Returns the input of each seat, which is `None` for an empty seat.
    pub(crate) fn inputs(&self) -> &[Option<I>] {
        &self.inputs[..self.players]
    }
}

/// Folds a game's 64-bit state hash into the 32-bit checksum that is sent in an [`Ack`].
pub(super) fn checksum_of(hash: u64) -> u32 {
    (hash ^ (hash >> 32)) as u32
}
