//! Message framing. A message is a one-byte tag, a length and a body, in datagrams, streams and recordings alike.
//!
//! [`put_message`] writes a message, and [`Messages`] splits a buffer back into messages. A [`Reassembler`] finds whole
//! messages in a stream that arrives in pieces. Bodies are in the encoding of the `postcard` crate.

use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use super::MAX_STREAM_MESSAGE_BYTES;

/// The lowest tag that a game mode may use. Lower tags belong to tickback's own messages.
pub const FIRST_MODE_TAG: u8 = 16;

/// The error for bytes that do not decode, or for a value that is not allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed message")]
pub struct Malformed;

/// One message, borrowed from the bytes that it came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// The kind of message.
    pub tag: u8,
    /// The message's content.
    pub body: &'a [u8],
}

impl<'a> Message<'a> {
    /// Decodes the postcard value at the start of the body. Any bytes after that value are ignored.
    pub fn decode<T: Deserialize<'a>>(&self) -> Result<T, Malformed> {
        self.reader().take()
    }

    /// Decodes the body as exactly one postcard value. A body with bytes left over is malformed.
    pub(crate) fn decode_whole<T: Deserialize<'a>>(&self) -> Result<T, Malformed> {
        let mut reader = self.reader();
        let value = reader.take()?;
        reader.finish()?;
        Ok(value)
    }

    /// Returns a reader that decodes the body one value at a time.
    pub fn reader(&self) -> Reader<'a> {
        Reader(self.body)
    }
}

/// A cursor that decodes postcard values from the front of a message's body.
#[derive(Clone, Debug)]
pub struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    /// Decodes the next value, and moves past it.
    pub fn take<T: Deserialize<'a>>(&mut self) -> Result<T, Malformed> {
        let (value, rest) = postcard::take_from_bytes(self.0).map_err(|_| Malformed)?;
        self.0 = rest;
        Ok(value)
    }

    /// Returns whether the whole body has been read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Ends the reading of a body. A body with bytes left over is malformed.
    pub(crate) fn finish(self) -> Result<(), Malformed> {
        if self.is_empty() { Ok(()) } else { Err(Malformed) }
    }

    /// Returns the next `len` bytes as they are, and moves past them.
    pub(crate) fn bytes(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..len).ok_or(Malformed)
    }
}

/// A body that is already encoded, for example by a game engine's scripting language. It serialises as its own bytes,
/// with no length before them.
#[derive(Clone, Copy, Debug)]
pub struct RawBody<'a>(pub &'a [u8]);

impl Serialize for RawBody<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

/// An iterator over the messages in a buffer. If a message is cut short, the iterator yields one error and ends.
#[derive(Clone, Debug)]
pub struct Messages<'a>(Reader<'a>);

impl<'a> Messages<'a> {
    /// Iterates over `bytes`, which hold messages written by [`put_message`].
    pub fn new(bytes: &'a [u8]) -> Self {
        Messages(Reader(bytes))
    }
}

impl<'a> Iterator for Messages<'a> {
    type Item = Result<Message<'a>, Malformed>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.0.is_empty() {
            return None;
        }
        let message = self.0.take().map(|(tag, body)| Message { tag, body });
        if message.is_err() {
            self.0 = Reader(&[]);
        }
        Some(message)
    }
}

/// Appends a message whose body is `body` in postcard's encoding. A value that postcard cannot encode gives an empty
/// body.
pub fn put_message<T: Serialize + ?Sized>(buffer: &mut Vec<u8>, tag: u8, body: &T) {
    put_message_with(buffer, tag, |buffer| put(buffer, body));
}

/// Appends an event, which is a message for the reliable stream, as [`put_message`] does. If the body is longer than a
/// client accepts, this function appends nothing, and its error is the body's length.
pub(crate) fn put_event<T: Serialize + ?Sized>(buffer: &mut Vec<u8>, tag: u8, body: &T) -> Result<(), usize> {
    let message_start = buffer.len();
    let mut body_len = 0;
    put_message_with(buffer, tag, |buffer| {
        let body_start = buffer.len();
        put(buffer, body);
        body_len = buffer.len() - body_start;
    });
    if body_len > MAX_STREAM_MESSAGE_BYTES {
        buffer.truncate(message_start);
        return Err(body_len);
    }
    Ok(())
}

/// Appends a message. The function `write` appends its body.
pub(crate) fn put_message_with(buffer: &mut Vec<u8>, tag: u8, write: impl FnOnce(&mut Vec<u8>)) {
    buffer.push(tag);
    put_bytes_with(buffer, write);
}

/// Appends the bytes that `write` appends, with their length before them as a varint.
pub(crate) fn put_bytes_with(buffer: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    // One byte is enough for a length below 128, which is the usual case.
    buffer.push(0);
    let start = buffer.len();
    write(buffer);
    let len = buffer.len() - start;
    if len < 0x80 {
        buffer[start - 1] = len as u8;
    } else {
        // A longer length is appended after the bytes, and then rotated to their front.
        buffer.remove(start - 1);
        put(buffer, &len);
        let len_bytes = buffer.len() - (start - 1) - len;
        buffer[start - 1..].rotate_right(len_bytes);
    }
}

/// Appends `value` in postcard's encoding. If postcard cannot encode the value, nothing is appended, and
/// the receiver finds the message malformed.
pub(crate) fn put<T: Serialize + ?Sized>(buffer: &mut Vec<u8>, value: &T) {
    let start = buffer.len();
    if postcard::serialize_with_flavor(value, Append(buffer)).is_err() {
        buffer.truncate(start);
    }
}

/// The postcard output that appends to an existing buffer.
struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // Most values are one or two bytes, for which a call to copy costs more than the copying.
        match *bytes {
            [a] => self.0.push(a),
            [a, b] => self.0.extend([a, b]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// The reason that a stream cannot be read any further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FramingError {
    #[error("a message on the stream has {bytes} bytes, and the limit is {limit}")]
    TooLarge { bytes: u32, limit: usize },
    #[error("the length of a message on the stream did not decode")]
    BadLength,
}

/// A buffer that finds the whole messages in a stream that arrives in arbitrary pieces.
#[derive(Debug)]
pub(crate) struct Reassembler {
    buffer: Vec<u8>,
    /// How many bytes at the front of `buffer` have been returned as messages.
    consumed_bytes: usize,
    max_body_bytes: usize,
}

impl Reassembler {
    /// Returns a reassembler that refuses any message whose body is longer than `max_body_bytes`.
    pub(crate) fn new(max_body_bytes: usize) -> Self {
        Self { buffer: Vec::new(), consumed_bytes: 0, max_body_bytes }
    }

    /// Adds the stream's next bytes.
    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.consumed_bytes));
        self.buffer.extend_from_slice(piece);
    }

    /// Returns the next whole message, with its tag and length, or `None` if more bytes are needed. A message that is
    /// over the limit is an error as soon as its length has arrived.
    pub(crate) fn next(&mut self) -> Result<Option<&[u8]>, FramingError> {
        let rest = &self.buffer[self.consumed_bytes..];
        let (len, body) = match postcard::take_from_bytes::<(u8, u32)>(rest) {
            Ok(((_, len), body)) if len as usize <= self.max_body_bytes => (len as usize, body),
            Ok(((_, bytes), _)) => return Err(FramingError::TooLarge { bytes, limit: self.max_body_bytes }),
            Err(postcard::Error::DeserializeUnexpectedEnd) => return Ok(None),
            Err(_) => return Err(FramingError::BadLength),
        };
        let whole = rest.get(..rest.len() - body.len() + len);
        self.consumed_bytes += whole.map_or(0, <[u8]>::len);
        Ok(whole)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> (Vec<u8>, [usize; 5]) {
        let (mut bytes, lens) = (Vec::new(), [0, 127, 128, 16_383, 16_384]);
        for (tag, len) in (0..).zip(lens) {
            put_message_with(&mut bytes, tag, |body| body.extend((0..len).map(|i| i as u8)));
        }
        (bytes, lens)
    }

    #[test]
    fn bodies_of_every_length_class_come_back_whole() {
        let (bytes, lens) = sample();
        let bodies: Vec<_> = Messages::new(&bytes).map(|message| message.unwrap().body.to_vec()).collect();
        assert_eq!(bodies, lens.map(|len| (0..len).map(|i| i as u8).collect::<Vec<_>>()));
    }

    #[test]
    fn a_stream_cut_anywhere_gives_the_same_messages() {
        let bytes = sample().0;
        for piece_len in [1, 2, 129, 5000] {
            let (mut reassembler, mut seen, mut count) = (Reassembler::new(20_000), Vec::new(), 0);
            for piece in bytes.chunks(piece_len) {
                reassembler.push(piece);
                while let Some(whole) = reassembler.next().unwrap() {
                    seen.extend_from_slice(whole);
                    count += 1;
                }
            }
            assert_eq!((seen, count), (bytes.clone(), 5));
        }
    }

    #[test]
    fn an_oversized_message_is_refused_before_its_body_comes() {
        let mut reassembler = Reassembler::new(100);
        reassembler.push(&[20, 101]);
        assert_eq!(reassembler.next(), Err(FramingError::TooLarge { bytes: 101, limit: 100 }));
    }

    #[test]
    fn only_the_strict_decoder_refuses_bytes_that_are_left_over() {
        let longer = Message { tag: 20, body: &[7, 1, 2, 3] };
        assert_eq!(longer.decode::<u8>(), Ok(7));
        assert_eq!(longer.decode_whole::<u8>(), Err(Malformed));
        assert_eq!(longer.decode_whole::<[u8; 4]>(), Ok([7, 1, 2, 3]));
    }
}
