//! Messages: a tag, a length and a body, in datagrams, streams and recordings alike.
//!
//! A reader skips tags that it does not know and ignores the end of a body that is longer than it expects, which is
//! what lets the protocol grow.

use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use super::MAX_STREAM_MESSAGE_BYTES;

/// Tags from here up belong to the room's mode.
pub const FIRST_MODE_TAG: u8 = 16;

/// Bytes that do not decode, or a value that is not allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed message")]
pub struct Malformed;

/// One message, borrowed from the bytes that it came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// What kind of message it is.
    pub tag: u8,
    /// Its content.
    pub body: &'a [u8],
}

impl<'a> Message<'a> {
    /// The value at the start of the body, in postcard's encoding. Bytes after it are ignored.
    pub fn decode<T: Deserialize<'a>>(&self) -> Result<T, Malformed> {
        self.reader().take()
    }

    /// Reads the body value by value, for one with an optional tail.
    pub fn reader(&self) -> Reader<'a> {
        Reader(self.body)
    }
}

/// Takes postcard values off the front of a body.
#[derive(Clone, Debug)]
pub struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    /// The next value.
    pub fn take<T: Deserialize<'a>>(&mut self) -> Result<T, Malformed> {
        let (value, rest) = postcard::take_from_bytes(self.0).map_err(|_| Malformed)?;
        self.0 = rest;
        Ok(value)
    }

    /// Whether the body is used up.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..len).ok_or(Malformed)
    }
}

/// A message's body that is bytes already, as one from another language is. It is sent as it is, with no length.
#[derive(Clone, Copy, Debug)]
pub struct RawBody<'a>(pub &'a [u8]);

impl Serialize for RawBody<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

/// The messages in a run of bytes. It ends after the first that is cut short.
#[derive(Clone, Debug)]
pub struct Messages<'a>(Reader<'a>);

impl<'a> Messages<'a> {
    /// Splits `bytes`, as written by [`put_message`].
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

/// Appends a message whose body is `body` in postcard's encoding.
pub fn put_message<T: Serialize + ?Sized>(buffer: &mut Vec<u8>, tag: u8, body: &T) {
    put_message_with(buffer, tag, |buffer| put(buffer, body));
}

/// As [`put_message`], for a stream. If no client would take so long a body, it appends nothing and returns the length.
pub(crate) fn put_event<T: Serialize + ?Sized>(buffer: &mut Vec<u8>, tag: u8, body: &T) -> Result<(), usize> {
    let (start, mut len) = (buffer.len(), 0);
    put_message_with(buffer, tag, |buffer| {
        let start = buffer.len();
        put(buffer, body);
        len = buffer.len() - start;
    });
    if len > MAX_STREAM_MESSAGE_BYTES {
        buffer.truncate(start);
        return Err(len);
    }
    Ok(())
}

/// Appends a message whose body `write` appends.
pub(crate) fn put_message_with(buffer: &mut Vec<u8>, tag: u8, write: impl FnOnce(&mut Vec<u8>)) {
    buffer.push(tag);
    put_bytes_with(buffer, write);
}

/// Appends a length, and then the bytes that `write` appends.
pub(crate) fn put_bytes_with(buffer: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    buffer.push(0);
    let start = buffer.len();
    write(buffer);
    let len = buffer.len() - start;
    if len < 0x80 {
        buffer[start - 1] = len as u8;
    } else {
        // Appended and then moved into place, since the length's own size is known only now.
        buffer.remove(start - 1);
        put(buffer, &len);
        let len_bytes = buffer.len() - (start - 1) - len;
        buffer[start - 1..].rotate_right(len_bytes);
    }
}

/// Appends `value` in postcard's encoding. One that postcard cannot encode is left out, and its reader refuses it.
pub(crate) fn put<T: Serialize + ?Sized>(buffer: &mut Vec<u8>, value: &T) {
    let start = buffer.len();
    if postcard::serialize_with_flavor(value, Append(buffer)).is_err() {
        buffer.truncate(start);
    }
}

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

/// Why a stream cannot be read any further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unframed {
    #[error("a message on the stream has {bytes} bytes, and the limit is {limit}")]
    TooLarge { bytes: u32, limit: usize },
    #[error("the length of a message on the stream did not decode")]
    BadLength,
}

/// Finds the whole messages in a stream that arrives in arbitrary pieces.
#[derive(Debug)]
pub(crate) struct Reassembler {
    buffer: Vec<u8>,
    taken: usize,
    max_body_bytes: usize,
}

impl Reassembler {
    pub(crate) fn new(max_body_bytes: usize) -> Self {
        Self { buffer: Vec::new(), taken: 0, max_body_bytes }
    }

    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        self.buffer.extend_from_slice(piece);
    }

    /// The next whole message with its tag and length, if it has come. An error if it is over the limit.
    pub(crate) fn next(&mut self) -> Result<Option<&[u8]>, Unframed> {
        let rest = &self.buffer[self.taken..];
        let (len, body) = match postcard::take_from_bytes::<(u8, u32)>(rest) {
            Ok(((_, len), body)) if len as usize <= self.max_body_bytes => (len as usize, body),
            Ok(((_, bytes), _)) => return Err(Unframed::TooLarge { bytes, limit: self.max_body_bytes }),
            Err(postcard::Error::DeserializeUnexpectedEnd) => return Ok(None),
            Err(_) => return Err(Unframed::BadLength),
        };
        let whole = rest.get(..rest.len() - body.len() + len);
        self.taken += whole.map_or(0, <[u8]>::len);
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
        assert_eq!(reassembler.next(), Err(Unframed::TooLarge { bytes: 101, limit: 100 }));
    }

    #[test]
    fn a_longer_body_still_decodes() {
        assert_eq!(Message { tag: 20, body: &[7, 1, 2, 3] }.decode::<u8>(), Ok(7));
    }
}
