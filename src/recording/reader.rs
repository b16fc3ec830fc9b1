//! Reads a recording (an MCAP file that holds one match) for the `replay` and `inspect` commands.
//!
//! A [`Reader`] first goes through the file from start to end, with one chunk in memory at a time. Afterwards it can
//! read any segment again by its location. The file is untrusted and may be truncated or damaged, so the reader reports
//! such faults and returns everything that is intact. A *chunk* is a compressed block that holds one message: the
//! header, the level (the map's geometry), a segment (about a second of play), a gap or the result.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use mcap::records::op;
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};
use serde::{Deserialize, Serialize};

use super::chunk::{self, ChunkMessage, FRAMING_BYTES};
use super::{Gap, Header, MAX_MESSAGE_BYTES, PROFILE, VERSION, channel};
use crate::geometry::Level;
use crate::mode::Segment;
use crate::protocol::text;
use crate::time::Tick;

/// The reason why no part of a file can be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The file is not a tickback recording.
    #[error("it is not a tickback recording; give a .mcap file that --record wrote")]
    Foreign,
    /// The file has this version of the format, which is too new for this build.
    #[error("it has format version {0}, and this tickback reads up to version {VERSION}; use a newer tickback")]
    Newer(u32),
    /// The file ends at this byte, inside its header or level.
    #[error("it is cut short at byte {0}, before its first tick")]
    Cut(u64),
    /// The header or the level is damaged at this byte.
    #[error("it is damaged at byte {0}, before its first tick")]
    Damaged(u64),
}

/// The position and length, in bytes, of a chunk's content within the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChunkLocation {
    pub(crate) offset: u64,
    len: u32,
}

/// How a file ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", content = "byte", rename_all = "snake_case")]
pub(crate) enum FileEnd {
    /// The file was finished, and is intact at its end.
    Complete,
    /// The file is truncated at this byte, as happens after a crash or while the match is still being recorded.
    Cut(u64),
    /// The file cannot be parsed from this byte on, or a checksum over the earlier bytes is wrong.
    Damaged(u64),
}

/// One item that [`Reader::next`] found in the file.
#[derive(Debug)]
pub(crate) enum Entry {
    /// About a second of play, and the location from which the segment can be read again.
    Segment(ChunkLocation, Segment),
    /// Ticks that the server could not record.
    Gap(Gap),
    /// The match's result.
    Result(serde_json::Value),
    /// A chunk that cannot be used. Later chunks may still be intact.
    Damaged(ChunkLocation),
    /// The end of the file.
    End(FileEnd),
}

/// An open recording, whose header and level have been read.
pub(crate) struct Reader<R> {
    pub(crate) header: Header,
    pub(crate) level: Option<Arc<Level>>,
    chunks: ChunkReader<R>,
    /// The sequence number and the last tick of the latest segment that was read.
    previous_segment: Option<(u32, Tick)>,
}

impl<R: Read + Seek> Reader<R> {
    /// Reads only the header, which is enough to list a recording.
    pub(crate) fn read_header(source: R) -> Result<Header, OpenError> {
        let (location, header) = ChunkReader::open(source)?.expect_message(channel::HEADER, MAX_MESSAGE_BYTES)?;
        parse_header(&header, location)
    }

    /// Reads the header and the level, and returns a reader that is positioned before the first segment.
    pub(crate) fn open(source: R) -> Result<Reader<R>, OpenError> {
        let mut chunks = ChunkReader::open(source)?;
        let (location, header) = chunks.expect_message(channel::HEADER, MAX_MESSAGE_BYTES)?;
        let header = parse_header(&header, location)?;
        let mut level = None;
        if header.level_bytes > 0 {
            let (location, bytes) = chunks.expect_message(channel::LEVEL, header.level_bytes.min(Level::MAX_BYTES))?;
            level = Some(Arc::new(Level::from_bytes(&bytes).map_err(|_| OpenError::Damaged(location.offset))?));
        }
        Ok(Reader { header, level, chunks, previous_segment: None })
    }

    /// Returns the next entry, skipping messages on unknown channels. Do not call this again after [`Entry::End`].
    pub(crate) fn next(&mut self) -> io::Result<Entry> {
        loop {
            let (location, message) = match self.chunks.next(MAX_MESSAGE_BYTES)? {
                ChunkEvent::Chunk(location, Some(message)) => (location, message),
                ChunkEvent::Chunk(location, None) => return Ok(Entry::Damaged(location)),
                ChunkEvent::End(ending) => return Ok(Entry::End(ending)),
            };
            let entry = match message.channel {
                channel::SEGMENT => self.decode_next_segment(message).map(|segment| Entry::Segment(location, segment)),
                channel::GAP => serde_json::from_slice(&message.body)
                    .ok()
                    .map(|gap: Gap| Entry::Gap(Gap { cause: text::name(&gap.cause), ..gap })),
                channel::RESULT => serde_json::from_slice(&message.body).ok().map(Entry::Result),
                _ => continue,
            };
            return Ok(entry.unwrap_or(Entry::Damaged(location)));
        }
    }

    /// Reads the segment that [`next`](Self::next) found at `location`, and fails if the file has changed there. This
    /// moves the position in the file, so call it only after [`Entry::End`].
    pub(crate) fn read_segment_at(&mut self, location: ChunkLocation) -> io::Result<Segment> {
        let mut content = vec![0; location.len as usize];
        self.chunks.source.seek(SeekFrom::Start(location.offset))?;
        self.chunks.source.read_exact(&mut content)?;
        let segment = chunk::unpack(&content, MAX_MESSAGE_BYTES).and_then(|message| Segment::decode(message.body));
        segment.map_err(|_| io::Error::other("the file has changed since it was opened"))
    }

    /// Decodes a segment, and notes whether it directly follows the previous segment. Returns `None` if the segment is
    /// malformed or goes back in time.
    fn decode_next_segment(&mut self, message: ChunkMessage) -> Option<Segment> {
        let mut segment = Segment::decode(message.body).ok()?;
        let earliest_tick = self.previous_segment.map_or(self.header.tick, |(_, last)| last + 1);
        if segment.first() < earliest_tick {
            return None;
        }
        segment.continues =
            self.previous_segment.is_some_and(|(sequence, _)| message.sequence == sequence.wrapping_add(1));
        self.previous_segment = Some((message.sequence, segment.last_tick()));
        Some(segment)
    }
}

/// Parses the header, checks its version, and makes its text fields safe to print. `location` is used in errors.
fn parse_header(json: &[u8], location: ChunkLocation) -> Result<Header, OpenError> {
    /// The only part of the header that every later version of the format must keep.
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let damaged = |_| OpenError::Damaged(location.offset);
    if let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?
        && version > VERSION
    {
        return Err(OpenError::Newer(version));
    }
    let mut header: Header = serde_json::from_slice(json).map_err(damaged)?;
    for field in [&mut header.match_id, &mut header.room, &mut header.started, &mut header.mode] {
        *field = text::reason(field);
    }
    Ok(header)
}

/// The result of reading up to the next chunk.
enum ChunkEvent {
    /// A chunk, with its message if the chunk is intact.
    Chunk(ChunkLocation, Option<ChunkMessage>),
    End(FileEnd),
}

/// Iterates over the chunks of an MCAP file, and skips the file's other records.
struct ChunkReader<R> {
    source: R,
    records: LinearReader,
    /// The file's length in bytes when it was opened.
    len: u64,
    /// The number of bytes that have been read from `source`.
    bytes_read: u64,
    /// The offset at which the last whole record ends.
    parsed_bytes: u64,
    /// Whether the file ends with MCAP's magic bytes. Such a file was finished, so a record that runs past its end
    /// means damage and not truncation.
    has_closing_magic: bool,
}

impl<R: Read + Seek> ChunkReader<R> {
    /// Checks that `source` starts like a tickback recording, and prepares to read from its start.
    fn open(mut source: R) -> Result<ChunkReader<R>, OpenError> {
        let len = source.seek(SeekFrom::End(0))?;
        let mut bytes_at = |offset: u64, count: usize| {
            let mut bytes = Vec::new();
            source.seek(SeekFrom::Start(offset))?;
            source.by_ref().take(count as u64).read_to_end(&mut bytes).map(|_| bytes)
        };
        let magic = mcap::MAGIC;
        let profile = [&(PROFILE.len() as u32).to_le_bytes(), PROFILE.as_bytes()].concat();
        let has_closing_magic =
            len >= 2 * magic.len() as u64 && bytes_at(len - magic.len() as u64, magic.len())? == magic;
        // The file may be truncated inside the magic bytes or the profile, so a prefix of either is accepted.
        let profile_at = (magic.len() + FRAMING_BYTES) as u64;
        if !magic.starts_with(&bytes_at(0, magic.len())?) || !profile.starts_with(&bytes_at(profile_at, profile.len())?)
        {
            return Err(OpenError::Foreign);
        }
        source.rewind()?;
        let options = LinearReaderOptions::default()
            .with_emit_chunks(true)
            .with_validate_data_section_crc(true)
            .with_validate_summary_section_crc(true)
            .with_record_length_limit(chunk::max_record_bytes(Level::MAX_BYTES));
        let records = LinearReader::new_with_options(options);
        Ok(ChunkReader { source, records, len, bytes_read: 0, parsed_bytes: magic.len() as u64, has_closing_magic })
    }

    /// Returns the location and the body of the next message, which must be intact and on `channel`.
    fn expect_message(
        &mut self,
        channel: u16,
        max_message_bytes: usize,
    ) -> Result<(ChunkLocation, Vec<u8>), OpenError> {
        match self.next(max_message_bytes)? {
            ChunkEvent::Chunk(location, Some(message)) if message.channel == channel => Ok((location, message.body)),
            ChunkEvent::Chunk(location, _) => Err(OpenError::Damaged(location.offset)),
            ChunkEvent::End(FileEnd::Cut(byte)) => Err(OpenError::Cut(byte)),
            ChunkEvent::End(_) => Err(OpenError::Damaged(self.parsed_bytes)),
        }
    }

    /// Reads up to the next chunk and unpacks it, or reports how the file ends. A record that is too large for a
    /// message of `max_message_bytes` counts as damage.
    fn next(&mut self, max_message_bytes: usize) -> io::Result<ChunkEvent> {
        let ending = loop {
            match self.records.next_event() {
                Some(Ok(LinearReadEvent::ReadRequest(wanted))) if wanted as u64 > self.len - self.bytes_read => {
                    break if self.has_closing_magic {
                        FileEnd::Damaged(self.parsed_bytes)
                    } else {
                        FileEnd::Cut(self.len)
                    };
                }
                Some(Ok(LinearReadEvent::ReadRequest(wanted)))
                    if wanted <= chunk::max_record_bytes(max_message_bytes) =>
                {
                    self.source.read_exact(self.records.insert(wanted))?;
                    self.records.notify_read(wanted);
                    self.bytes_read += wanted as u64;
                }
                Some(Ok(LinearReadEvent::Record { opcode, data })) => {
                    let location =
                        ChunkLocation { offset: self.parsed_bytes + FRAMING_BYTES as u64, len: data.len() as u32 };
                    self.parsed_bytes = location.offset + data.len() as u64;
                    if opcode == op::CHUNK {
                        return Ok(ChunkEvent::Chunk(location, chunk::unpack(data, max_message_bytes).ok()));
                    }
                }
                None if self.bytes_read == self.len => break FileEnd::Complete,
                _ => break FileEnd::Damaged(self.parsed_bytes),
            }
        };
        Ok(ChunkEvent::End(ending))
    }
}
