//! Unpacks one MCAP chunk, within a limit that is known before anything is allocated.

use mcap::records::{Record, op};
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};

use crate::protocol::Malformed;

/// A record's opcode and length.
pub(super) const FRAMING_BYTES: usize = 9;
/// More than a chunk holds beside its message.
const SLACK_BYTES: usize = 4096;

/// The one message in a chunk.
pub(super) struct Packed {
    pub(super) channel: u16,
    pub(super) sequence: u32,
    pub(super) body: Vec<u8>,
}

/// The longest record that can hold a message of `message_bytes`, which compression may have made longer.
pub(super) fn longest(message_bytes: usize) -> usize {
    message_bytes + message_bytes / 128 + SLACK_BYTES
}

/// `chunk` is the record's content, without its framing.
pub(super) fn unpack(chunk: &[u8], max_message_bytes: usize) -> Result<Packed, Malformed> {
    let limit = longest(max_message_bytes);
    // After two times come the unpacked length, the checksum and the compression's name.
    let unpacked = chunk.get(16..24).and_then(|bytes| bytes.try_into().ok()).map(u64::from_le_bytes);
    if unpacked.is_none_or(|len| len > limit as u64) || chunk.get(28..36) != Some(b"\x04\0\0\0zstd") {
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
    // It has been given the whole chunk, so a request for more means that there was no message.
    while let Some(Ok(LinearReadEvent::Record { opcode, data })) = reader.next_event() {
        if opcode == op::MESSAGE
            && let Ok(Record::Message { header, data }) = mcap::parse_record(opcode, data)
        {
            return Ok(Packed { channel: header.channel_id, sequence: header.sequence, body: data.into_owned() });
        }
    }
    Err(Malformed)
}
