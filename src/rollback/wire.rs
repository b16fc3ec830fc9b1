//! The messages of a rollback room. `docs/protocol-rollback.md` specifies their bytes.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};

use super::{Frame, MAX_INPUT_BYTES, MAX_SEATS};
use crate::protocol::{MAX_STREAM_MESSAGE_BYTES, Malformed, Message, PlayerId};
use crate::time::Tick;

pub(super) mod tag {
    pub(crate) const BEGIN: u8 = 16;
    pub(crate) const FRAMES: u8 = 17;
    pub(crate) const DESYNC: u8 = 18;
    pub(crate) const END: u8 = 19;
    pub(crate) const INPUTS: u8 = 20;
    pub(crate) const ACK: u8 = 21;
    pub(crate) const FINISH: u8 = 22;
}

/// The most inputs in one message.
pub(super) const MAX_INPUTS: u32 = 16;
/// The most hashes in one message.
pub(super) const MAX_HASHES: u32 = 64;
/// The most frames that a client is sent beyond the one that it acknowledged.
pub(super) const MAX_UNACKED_FRAMES: u32 = 1000;

/// What a [`Begin`] has room for.
pub(super) const MAX_STATE_BYTES: usize = MAX_STREAM_MESSAGE_BYTES - 64;

const REPLACED: u8 = 0x80;

/// A length and that many bytes, copied whole.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(crate) struct Bytes<'a>(pub(crate) &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Starts a client from a frame. Whatever carries another epoch is from before it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Begin<'a> {
    pub(super) epoch: u8,
    /// The tick of frame 0.
    pub(super) origin: Tick,
    pub(super) seed: u64,
    /// `None` for a client that watches this match.
    pub(super) seat: Option<u8>,
    pub(super) frame: Frame,
    /// How many of that seat's inputs were replaced up to `frame`.
    pub(super) replaced: u32,
    /// `None` in a relay room, where `frame` is 0.
    #[serde(borrow)]
    pub(super) state: Option<Bytes<'a>>,
    /// The first frame that a player who dropped in plays, and 0 for any other client.
    pub(super) seated_from: Frame,
}

/// Confirmed inputs: a row of [`Cell`]s for each frame from `first`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Frames<'a> {
    pub(super) epoch: u8,
    pub(super) first: Frame,
    #[serde(borrow)]
    pub(super) rows: Bytes<'a>,
}

/// A client's hash was not the one expected.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Desync {
    pub(crate) frame: Frame,
    pub(crate) player: PlayerId,
    /// The player whose hash it was compared with; `None` for the referee.
    pub(crate) other: Option<PlayerId>,
}

/// A player's inputs for consecutive ticks, each a length and its bytes.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs<'a> {
    pub(super) first: Tick,
    #[serde(borrow)]
    pub(super) inputs: Bytes<'a>,
}

/// The newest frame that a client has confirmed, and the short hashes of the frames that end with it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ack<'a> {
    pub(super) epoch: u8,
    pub(super) frame: Frame,
    #[serde(borrow)]
    pub(super) hashes: Bytes<'a>,
}

/// How a relayed match ended, by one player's simulation.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Finish {
    pub(super) epoch: u8,
    pub(super) frame: Frame,
    pub(super) scores: Vec<i32>,
}

/// What a room sends.
#[derive(Debug, PartialEq)]
pub(super) enum Down<'a> {
    Begin(Begin<'a>),
    Frames(Frames<'a>),
    Desync(Desync),
    /// The match's last frame.
    End(Frame),
}

impl<'a> Down<'a> {
    /// Decodes `message`. An unknown tag, or a body with bytes left over, is malformed.
    pub(super) fn decode(message: Message<'a>) -> Result<Self, Malformed> {
        Ok(match message.tag {
            tag::BEGIN => Down::Begin(decode_exact(message.body)?),
            tag::FRAMES => Down::Frames(decode_exact(message.body)?),
            tag::DESYNC => Down::Desync(decode_exact(message.body)?),
            tag::END => Down::End(decode_exact(message.body)?),
            _ => return Err(Malformed),
        })
    }
}

/// What a client sends.
#[derive(Debug, PartialEq)]
pub(super) enum Up<'a> {
    Inputs(Inputs<'a>),
    Ack(Ack<'a>),
    Finish(Finish),
}

impl<'a> Up<'a> {
    /// Decodes `message`. An unknown tag, or a body with bytes left over, is malformed.
    pub(super) fn decode(message: Message<'a>) -> Result<Self, Malformed> {
        Ok(match message.tag {
            tag::INPUTS => Up::Inputs(decode_exact(message.body)?),
            tag::ACK => Up::Ack(decode_exact(message.body)?),
            tag::FINISH => Up::Finish(decode_exact(message.body)?),
            _ => return Err(Malformed),
        })
    }
}

impl<'a> Inputs<'a> {
    /// Appends one input to the run, or says why it cannot be sent.
    pub(super) fn put(run: &mut Vec<u8>, input: &impl Serialize) -> Result<(), String> {
        let mut buffer = [0; MAX_INPUT_BYTES];
        let Ok(bytes) = postcard::to_slice(input, &mut buffer) else {
            return Err(match postcard::to_stdvec(input) {
                Ok(bytes) => format!("an input encodes to {} bytes, and the limit is {MAX_INPUT_BYTES}", bytes.len()),
                Err(error) => format!("an input cannot be encoded by postcard: {error}"),
            });
        };
        run.push(bytes.len() as u8);
        run.extend_from_slice(bytes);
        Ok(())
    }

    /// Calls `take` with each input and its tick, and stops at the first error.
    pub(super) fn each(&self, mut take: impl FnMut(Tick, &'a [u8]) -> Result<(), Malformed>) -> Result<(), Malformed> {
        let mut rest = self.inputs.0;
        for index in 0..MAX_INPUTS {
            let Some(&len) = rest.split_off_first() else { break };
            take(self.first + index.into(), take_input(&mut rest, len)?)?;
        }
        if rest.is_empty() { Ok(()) } else { Err(Malformed) }
    }
}

impl Ack<'_> {
    /// Each hash with its frame, oldest first.
    pub(super) fn hashes(&self) -> Result<impl Iterator<Item = (Frame, u32)>, Malformed> {
        let (hashes, rest) = self.hashes.0.as_chunks();
        if !rest.is_empty() || hashes.len() > MAX_HASHES.min(self.frame.0) as usize {
            return Err(Malformed);
        }
        let frames = (self.frame - hashes.len() as u32).through(self.frame);
        Ok(frames.zip(hashes.iter().copied().map(u32::from_le_bytes)))
    }
}

/// One player's part of a confirmed frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cell<'a> {
    /// `None` once the player has left; empty for the neutral input.
    pub(crate) input: Option<&'a [u8]>,
    /// Whether the server filled it in.
    pub(crate) replaced: bool,
}

impl<'a> Cell<'a> {
    pub(super) fn put(self, row: &mut Vec<u8>) {
        let size = self.input.map_or(0, |input| input.len() as u8 + 1);
        row.push(if self.replaced { size | REPLACED } else { size });
        row.extend_from_slice(self.input.unwrap_or_default());
    }

    /// Takes a cell off the front of `rows`.
    pub(crate) fn take(rows: &mut &'a [u8]) -> Result<Cell<'a>, Malformed> {
        let head = *rows.split_off_first().ok_or(Malformed)?;
        let input = (head & !REPLACED).checked_sub(1).map(|len| take_input(rows, len)).transpose()?;
        Ok(Cell { input, replaced: head & REPLACED != 0 })
    }
}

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

pub(super) type Decode<I> = fn(&[u8]) -> Result<I, Malformed>;

/// A row in a game's own terms.
pub(crate) struct Row<I> {
    inputs: [Option<I>; MAX_SEATS],
    players: usize,
    /// Bit n is set if the server filled in seat n.
    replaced: u16,
}

impl<I: Default + Copy> Row<I> {
    /// Takes a row off the front of `rows`. A relay passes on any bytes, so those that are no input are the neutral
    /// one.
    pub(crate) fn take(rows: &mut &[u8], players: usize) -> Result<Self, Malformed>
    where
        I: DeserializeOwned,
    {
        Row::take_with(rows, players, decode_input)
    }

    pub(super) fn take_with(rows: &mut &[u8], players: usize, decode: Decode<I>) -> Result<Self, Malformed> {
        let mut row = Row { inputs: [None; MAX_SEATS], players, replaced: 0 };
        for (seat, input) in row.inputs.get_mut(..players).ok_or(Malformed)?.iter_mut().enumerate() {
            let cell = Cell::take(rows)?;
            *input = cell.input.map(|bytes| decode(bytes).unwrap_or_default());
            row.replaced |= u16::from(cell.replaced) << seat;
        }
        Ok(row)
    }

    pub(crate) fn inputs(&self) -> &[Option<I>] {
        &self.inputs[..self.players]
    }

    pub(crate) fn was_replaced(&self, seat: PlayerId) -> bool {
        seat.slot() < self.players && self.replaced >> seat.0 & 1 != 0
    }
}

/// The 32 bits of a hash that travel.
pub(super) fn short_hash(hash: u64) -> u32 {
    (hash ^ (hash >> 32)) as u32
}
