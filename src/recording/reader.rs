//! Reads a recording from start to end, one chunk in memory at a time, and again at any place that it has passed.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use mcap::records::op;
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};
use serde::{Deserialize, Serialize};

use super::chunk::{self, FRAMING_BYTES, Packed};
use super::{Gap, Header, MAX_MESSAGE_BYTES, PROFILE, VERSION, channel};
use crate::geometry::Level;
use crate::mode::Segment;
use crate::protocol::text;
use crate::time::Tick;

/// Why nothing of a file can be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is not a tickback recording; give a .mcap file that --record wrote")]
    Foreign,
    #[error("it has format version {0}, and this tickback reads up to version {VERSION}; use a newer tickback")]
    Newer(u32),
    #[error("it is cut short at byte {0}, before its first tick")]
    Cut(u64),
    #[error("it is damaged at byte {0}, before its first tick")]
    Damaged(u64),
}

/// Where a chunk's content is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) offset: u64,
    len: u32,
}

/// How a file ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", content = "byte", rename_all = "snake_case")]
pub(crate) enum FileEnd {
    Complete,
    /// It stops at this byte, as after a crash or while it is being written.
    Cut(u64),
    /// From this byte on it makes no sense, or a checksum over all before it is wrong.
    Damaged(u64),
}

#[derive(Debug)]
pub(crate) enum Entry {
    Segment(Place, Segment),
    Gap(Gap),
    Result(serde_json::Value),
    /// A chunk that cannot be used. Those after it may be.
    Damaged(Place),
    End(FileEnd),
}

pub(crate) struct Reader<R> {
    pub(crate) header: Header,
    pub(crate) level: Option<Arc<Level>>,
    chunks: Chunks<R>,
    /// The sequence number and last tick of the newest segment.
    previous: Option<(u32, Tick)>,
}

impl<R: Read + Seek> Reader<R> {
    /// Reads no more than the header.
    pub(crate) fn peek(source: R) -> Result<Header, OpenError> {
        let (place, header) = Chunks::open(source)?.expect(channel::HEADER, MAX_MESSAGE_BYTES)?;
        parse_header(&header, place)
    }

    pub(crate) fn open(source: R) -> Result<Reader<R>, OpenError> {
        let mut chunks = Chunks::open(source)?;
        let (place, header) = chunks.expect(channel::HEADER, MAX_MESSAGE_BYTES)?;
        let header = parse_header(&header, place)?;
        let mut level = None;
        if header.level_bytes > 0 {
            let (place, bytes) = chunks.expect(channel::LEVEL, header.level_bytes.min(Level::MAX_BYTES))?;
            level = Some(Arc::new(Level::from_bytes(&bytes).map_err(|_| OpenError::Damaged(place.offset))?));
        }
        Ok(Reader { header, level, chunks, previous: None })
    }

    /// The next thing in the file. Do not call it again after [`Entry::End`].
    pub(crate) fn next(&mut self) -> io::Result<Entry> {
        loop {
            let (place, packed) = match self.chunks.next(MAX_MESSAGE_BYTES)? {
                Next::Chunk(place, Some(packed)) => (place, packed),
                Next::Chunk(place, None) => return Ok(Entry::Damaged(place)),
                Next::End(ending) => return Ok(Entry::End(ending)),
            };
            let entry = match packed.channel {
                channel::SEGMENT => self.follow(packed).map(|segment| Entry::Segment(place, segment)),
                channel::GAP => serde_json::from_slice(&packed.body)
                    .ok()
                    .map(|gap: Gap| Entry::Gap(Gap { cause: text::name(&gap.cause), ..gap })),
                channel::RESULT => serde_json::from_slice(&packed.body).ok().map(Entry::Result),
                _ => continue,
            };
            return Ok(entry.unwrap_or(Entry::Damaged(place)));
        }
    }

    /// The segment that [`next`](Self::next) found at `place`. Call it only after [`Entry::End`].
    pub(crate) fn segment(&mut self, place: Place) -> io::Result<Segment> {
        let mut content = vec![0; place.len as usize];
        self.chunks.source.seek(SeekFrom::Start(place.offset))?;
        self.chunks.source.read_exact(&mut content)?;
        let segment = chunk::unpack(&content, MAX_MESSAGE_BYTES).and_then(|packed| Segment::decode(packed.body));
        segment.map_err(|_| io::Error::other("the file has changed since it was opened"))
    }

    fn follow(&mut self, packed: Packed) -> Option<Segment> {
        let mut segment = Segment::decode(packed.body).ok()?;
        if segment.first() < self.previous.map_or(self.header.tick, |(_, last)| last + 1) {
            return None;
        }
        segment.continues = self.previous.is_some_and(|(sequence, _)| packed.sequence == sequence.wrapping_add(1));
        self.previous = Some((packed.sequence, segment.last()));
        Some(segment)
    }
}

fn parse_header(json: &[u8], place: Place) -> Result<Header, OpenError> {
    /// All that a later format must keep.
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let damaged = |_| OpenError::Damaged(place.offset);
    if let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?
        && version > VERSION
    {
        return Err(OpenError::Newer(version));
    }
    let mut header: Header = serde_json::from_slice(json).map_err(damaged)?;
    for words in [&mut header.match_id, &mut header.room, &mut header.started, &mut header.mode] {
        *words = text::reason(words);
    }
    Ok(header)
}

enum Next {
    /// With its message, if that is sound.
    Chunk(Place, Option<Packed>),
    End(FileEnd),
}

/// The top level of an MCAP file.
struct Chunks<R> {
    source: R,
    records: LinearReader,
    len: u64,
    /// How many bytes have been read, and how many of them were whole records.
    read: u64,
    passed: u64,
    /// A file that was finished is never merely cut, whatever its lengths say.
    finished: bool,
}

impl<R: Read + Seek> Chunks<R> {
    fn open(mut source: R) -> Result<Chunks<R>, OpenError> {
        let len = source.seek(SeekFrom::End(0))?;
        let mut bytes_at = |offset: u64, count: usize| {
            let mut bytes = Vec::new();
            source.seek(SeekFrom::Start(offset))?;
            source.by_ref().take(count as u64).read_to_end(&mut bytes).map(|_| bytes)
        };
        let (magic, profile) = (mcap::MAGIC, [&(PROFILE.len() as u32).to_le_bytes(), PROFILE.as_bytes()].concat());
        let finished = len >= 2 * magic.len() as u64 && bytes_at(len - magic.len() as u64, magic.len())? == magic;
        // Either may be cut, and is ours as far as it goes.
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
            .with_record_length_limit(chunk::longest(Level::MAX_BYTES));
        let records = LinearReader::new_with_options(options);
        Ok(Chunks { source, records, len, read: 0, passed: magic.len() as u64, finished })
    }

    fn expect(&mut self, channel: u16, max_message_bytes: usize) -> Result<(Place, Vec<u8>), OpenError> {
        match self.next(max_message_bytes)? {
            Next::Chunk(place, Some(packed)) if packed.channel == channel => Ok((place, packed.body)),
            Next::Chunk(place, _) => Err(OpenError::Damaged(place.offset)),
            Next::End(FileEnd::Cut(byte)) => Err(OpenError::Cut(byte)),
            Next::End(_) => Err(OpenError::Damaged(self.passed)),
        }
    }

    fn next(&mut self, max_message_bytes: usize) -> io::Result<Next> {
        let ending = loop {
            match self.records.next_event() {
                Some(Ok(LinearReadEvent::ReadRequest(wanted))) if wanted as u64 > self.len - self.read => {
                    break if self.finished { FileEnd::Damaged(self.passed) } else { FileEnd::Cut(self.len) };
                }
                Some(Ok(LinearReadEvent::ReadRequest(wanted))) if wanted <= chunk::longest(max_message_bytes) => {
                    self.source.read_exact(self.records.insert(wanted))?;
                    self.records.notify_read(wanted);
                    self.read += wanted as u64;
                }
                Some(Ok(LinearReadEvent::Record { opcode, data })) => {
                    let place = Place { offset: self.passed + FRAMING_BYTES as u64, len: data.len() as u32 };
                    self.passed = place.offset + data.len() as u64;
                    if opcode == op::CHUNK {
                        return Ok(Next::Chunk(place, chunk::unpack(data, max_message_bytes).ok()));
                    }
                }
                None if self.read == self.len => break FileEnd::Complete,
                _ => break FileEnd::Damaged(self.passed),
            }
        };
        Ok(Next::End(ending))
    }
}
