//! Encodes one recording as an MCAP file (a container of timestamped messages), for the thread that writes recordings.
//! The file holds a header, the level (the map's geometry), the segments, and the match's result. A *segment* is about
//! a second of play, and a *gap* marks ticks that could not be recorded.
//!
//! Messages are encoded into a buffer in memory, and the buffer is then written to the file. Bytes that a failing disk
//! rejects stay in the buffer, and no further segment is encoded until they have been written. The file is therefore
//! always a prefix of a valid recording, and the buffer holds at most one segment.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::rc::Rc;

use mcap::records::MessageHeader;
use mcap::write::NoSeek;

use super::{Gap, PROFILE, PendingSegment, Preamble, channel};
use crate::time::Tick;

/// The space that is reserved for the match's result and MCAP's summary, which are written last.
pub(super) const CLOSING_BYTES: u64 = 4096;
/// An upper bound on the size of one chunk's entry in the summary's index.
const INDEX_ENTRY_BYTES: u64 = 100;
/// The capacity that the buffer keeps after a flush.
const RETAINED_BUFFER_BYTES: usize = 64 << 10;

/// Encoded bytes that have not been written to the file yet. The MCAP encoder fills the buffer through one clone, and
/// [`McapFile::flush`] drains the buffer through another.
#[derive(Clone, Default)]
struct SharedBuffer(Rc<RefCell<Vec<u8>>>);

impl Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A recording that is being written to `W`, which is a file except in tests.
pub(super) struct McapFile<W> {
    mcap: mcap::Writer<NoSeek<SharedBuffer>>,
    unwritten: SharedBuffer,
    file: W,
    written_bytes: u64,
    chunk_count: u64,
    /// The tick at which the match started.
    start_tick: Tick,
    /// The wall-clock time of `start_tick`, in nanoseconds since 1970.
    start_time_ns: u64,
    /// The last tick of the latest segment or gap. The result is stamped with this tick's time.
    last_tick: Tick,
}

impl<W: Write> McapFile<W> {
    /// Starts a recording by encoding the header and the level. Nothing is written to `file` until the first flush.
    pub(super) fn new(file: W, preamble: &Preamble) -> io::Result<McapFile<W>> {
        let unwritten = SharedBuffer::default();
        let options = mcap::WriteOptions::new()
            .profile(PROFILE)
            .library(concat!("tickback ", env!("CARGO_PKG_VERSION")))
            .chunk_size(None)
            .disable_seeking(true)
            .compression_level(1)
            .compression_threads(0);
        let mut mcap = options.create(NoSeek::new(unwritten.clone())).map_err(io::Error::other)?;
        for (id, topic, encoding) in channel::ALL {
            // The 0 means that the channel has no schema.
            mcap.add_channel_with_id(id, 0, topic, encoding, &BTreeMap::new()).map_err(io::Error::other)?;
        }
        let tick = preamble.header.tick;
        let started = preamble.header.started.parse().unwrap_or(jiff::Timestamp::UNIX_EPOCH);
        let start_time_ns = started.as_nanosecond().try_into().unwrap_or(0);
        let mut mcap_file = McapFile {
            mcap,
            unwritten,
            file,
            written_bytes: 0,
            chunk_count: 0,
            start_tick: tick,
            start_time_ns,
            last_tick: tick,
        };
        mcap_file.encode(channel::HEADER, 0, tick, &serde_json::to_vec(&preamble.header)?)?;
        if let Some(level) = &preamble.level {
            mcap_file.encode(channel::LEVEL, 0, tick, level.bytes())?;
        }
        Ok(mcap_file)
    }

    /// Returns the most that appending `segment`, with a gap before it, can add to
    /// [`projected_bytes`](Self::projected_bytes). The margins allow for data that grows when it is compressed, and for
    /// the chunks' headers and index entries.
    pub(super) fn max_appended_bytes(segment: &PendingSegment) -> u64 {
        (segment.body.len() + segment.body.len() / 128) as u64 + 1024
    }

    /// Returns an estimate of the file's size if the recording were finished at this point.
    pub(super) fn projected_bytes(&self) -> u64 {
        self.written_bytes
            + self.unwritten.0.borrow().len() as u64
            + self.chunk_count * INDEX_ENTRY_BYTES
            + CLOSING_BYTES
    }

    /// Flushes the earlier bytes, and then encodes any `gap` followed by `segment`. Clears `gap` on success. If the
    /// flush fails, neither is encoded and `gap` is left unchanged.
    pub(super) fn append(&mut self, gap: &mut Option<Gap>, segment: &PendingSegment) -> io::Result<()> {
        self.flush()?;
        self.encode_gap(gap.take())?;
        self.last_tick = segment.last;
        self.encode(channel::SEGMENT, segment.sequence, segment.first, &segment.body)
    }

    /// Writes the buffered bytes to the file. After an error, the remaining bytes stay buffered for the next attempt.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        let mut waiting = self.unwritten.0.borrow_mut();
        while !waiting.is_empty() {
            match self.file.write(&waiting) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(taken) => self.written_bytes += waiting.drain(..taken).len() as u64,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        // The level can be far larger than any segment, so the buffer gives that memory back.
        waiting.shrink_to(RETAINED_BUFFER_BYTES);
        Ok(())
    }

    /// Writes any final `gap`, the match's `result` in JSON and MCAP's summary, and returns the file.
    pub(super) fn finish(mut self, gap: Option<Gap>, result: &str) -> io::Result<W> {
        self.encode_gap(gap)?;
        self.encode(channel::RESULT, 0, self.last_tick, result.as_bytes())?;
        self.mcap.finish().map_err(io::Error::other)?;
        self.flush()?;
        Ok(self.file)
    }

    /// Encodes `gap` into the buffer, if there is a gap.
    fn encode_gap(&mut self, gap: Option<Gap>) -> io::Result<()> {
        let Some(gap) = gap else { return Ok(()) };
        self.last_tick = gap.last;
        self.encode(channel::GAP, 0, gap.first, &serde_json::to_vec(&gap)?)
    }

    /// Encodes `message` into the buffer, stamped with the wall-clock time of `tick`. Each message gets its own chunk,
    /// and therefore its own checksum. `sequence` is a segment's number within its match, and 0 for any other message.
    fn encode(&mut self, channel_id: u16, sequence: u32, tick: Tick, message: &[u8]) -> io::Result<()> {
        let log_time = self.start_time_ns.saturating_add((tick - self.start_tick.0).elapsed().as_nanos() as u64);
        let header = MessageHeader { channel_id, sequence, log_time, publish_time: log_time };
        self.chunk_count += 1;
        self.mcap.write_to_known_channel(&header, message).and_then(|()| self.mcap.flush()).map_err(io::Error::other)
    }
}
