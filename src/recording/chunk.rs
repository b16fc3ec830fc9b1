//! Decompresses one chunk for the recording's `Reader`. A recording is an MCAP file, which is a container of
//! timestamped messages, and a chunk is a compressed block of that file. A recording stores each message in a chunk of
//! its own. The file is untrusted, so the chunk's declared size is checked against a limit before anything is
//! allocated.

use std::ops::Range;

use mcap::records::{Record, op};
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};

use crate::protocol::Malformed;

/// The size of the opcode and the length that come before every MCAP record.
pub(super) const FRAMING_BYTES: usize = 9;
/// An upper bound on the bytes that a chunk holds besides its message.
const MAX_OVERHEAD_BYTES: usize = 4096;
/// Where a chunk's header holds the uncompressed length. The length follows the chunk's start and end times.
const UNCOMPRESSED_LEN_FIELD: Range<usize> = 16..24;
/// Where a chunk's header holds the length-prefixed name of the compression. The name follows the checksum.
const COMPRESSION_FIELD: Range<usize> = 28..36;

/// The single message that a chunk holds.
pub(super) struct ChunkMessage {
    /// The MCAP channel, which gives the message's type.
    pub(super) channel: u16,
    /// For a segment (about a second of play), the segment's number within its match.
    pub(super) sequence: u32,
    pub(super) body: Vec<u8>,
}

/// Returns the largest size of a chunk record that holds a message of `message_bytes`. The size allows for data that
/// grows when it is compressed.
pub(super) fn max_record_bytes(message_bytes: usize) -> usize {
    message_bytes + message_bytes / 128 + MAX_OVERHEAD_BYTES
}

/// Verifies and decompresses `chunk`, which is a chunk record without its framing, and returns the message inside.
/// Fails if the chunk is damaged, does not use zstd, or is larger than a message of `max_message_bytes` needs.
pub(super) fn unpack(chunk: &[u8], max_message_bytes: usize) -> Result<ChunkMessage, Malformed> {
    let limit = max_record_bytes(max_message_bytes);
    let uncompressed_len =
        chunk.get(UNCOMPRESSED_LEN_FIELD).and_then(|bytes| bytes.try_into().ok()).map(u64::from_le_bytes);
    if uncompressed_len.is_none_or(|len| len > limit as u64) || chunk.get(COMPRESSION_FIELD) != Some(b"\x04\0\0\0zstd")
    {
        return Err(Malformed);
    }
    let options = LinearReaderOptions::default()
        .with_skip_start_magic(true)
        .with_skip_end_magic(true)
        .with_prevalidate_chunk_crcs(true)
        .with_record_length_limit(limit);
    let mut reader = LinearReader::new_with_options(options);
    for piece in [&[op::CHUNK][..], &(chunk.len() as u64).to_le_bytes(), chunk] {
        reader.insert(piece.len()).copy_from_slice(piece);
        reader.notify_read(piece.len());
    }
    // The reader has the whole chunk, so a request for more bytes means that the chunk holds no message.
    while let Some(Ok(LinearReadEvent::Record { opcode, data })) = reader.next_event() {
        if opcode == op::MESSAGE
            && let Ok(Record::Message { header, data }) = mcap::parse_record(opcode, data)
        {
            return Ok(ChunkMessage { channel: header.channel_id, sequence: header.sequence, body: data.into_owned() });
        }
    }
    Err(Malformed)
}
