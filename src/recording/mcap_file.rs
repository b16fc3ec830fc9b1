//! One recording as it is written.
//!
//! MCAP is encoded into memory and only then written. What a failing disk refuses waits there, and nothing more is
//! encoded until it has gone, so the file is always the start of a valid one and memory holds one segment at most.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::rc::Rc;

use mcap::records::MessageHeader;
use mcap::write::NoSeek;

use super::{Batch, Gap, Opening, PROFILE, channel};
use crate::time::Tick;

/// Set aside for the result and the summary, until they are written.
pub(super) const CLOSING_BYTES: u64 = 4096;
/// More than a chunk's entry in the summary's index.
const INDEX_BYTES: u64 = 100;

/// Encoded bytes that the file has not taken yet.
#[derive(Clone, Default)]
struct Unwritten(Rc<RefCell<Vec<u8>>>);

impl Write for Unwritten {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct McapFile<W> {
    mcap: mcap::Writer<NoSeek<Unwritten>>,
    unwritten: Unwritten,
    file: W,
    written: u64,
    chunks: u64,
    /// A tick, and its time in nanoseconds since 1970.
    epoch: (Tick, u64),
    newest: Tick,
}

impl<W: Write> McapFile<W> {
    /// It writes nothing yet.
    pub(super) fn new(file: W, opening: &Opening) -> io::Result<McapFile<W>> {
        let unwritten = Unwritten::default();
        let options = mcap::WriteOptions::new()
            .profile(PROFILE)
            .library(concat!("tickback ", env!("CARGO_PKG_VERSION")))
            .chunk_size(None)
            .disable_seeking(true)
            .compression_level(1)
            .compression_threads(0);
        let mut mcap = options.create(NoSeek::new(unwritten.clone())).map_err(io::Error::other)?;
        for (id, topic, encoding) in channel::ALL {
            mcap.add_channel_with_id(id, 0, topic, encoding, &BTreeMap::new()).map_err(io::Error::other)?;
        }
        let tick = opening.header.tick;
        let started = opening.header.started.parse().unwrap_or(jiff::Timestamp::UNIX_EPOCH);
        let epoch = (tick, started.as_nanosecond().try_into().unwrap_or(0));
        let mut mcap_file = McapFile { mcap, unwritten, file, written: 0, chunks: 0, epoch, newest: tick };
        mcap_file.encode(channel::HEADER, 0, tick, &serde_json::to_vec(&opening.header)?)?;
        opening.level.iter().try_for_each(|level| mcap_file.encode(channel::LEVEL, 0, tick, level.bytes()))?;
        Ok(mcap_file)
    }

    /// The most that appending `batch` can add to [`final_bytes`](Self::final_bytes), with a gap before it.
    pub(super) fn most_bytes(batch: &Batch) -> u64 {
        (batch.body.len() + batch.body.len() / 128) as u64 + 1024
    }

    /// How long the file would be if it were finished now.
    pub(super) fn final_bytes(&self) -> u64 {
        self.written + self.unwritten.0.borrow().len() as u64 + self.chunks * INDEX_BYTES + CLOSING_BYTES
    }

    /// Takes the `gap` that comes before `batch`, and then `batch`. On an error it has taken neither.
    pub(super) fn append(&mut self, gap: &mut Option<Gap>, batch: &Batch) -> io::Result<()> {
        self.flush()?;
        self.mark(gap.take())?;
        self.newest = batch.last;
        self.encode(channel::SEGMENT, batch.sequence, batch.first, &batch.body)
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        let mut waiting = self.unwritten.0.borrow_mut();
        while !waiting.is_empty() {
            match self.file.write(&waiting) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(taken) => self.written += waiting.drain(..taken).len() as u64,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        // A level can be far longer than any segment.
        waiting.shrink_to(64 << 10);
        Ok(())
    }

    pub(super) fn finish(mut self, gap: Option<Gap>, result: &str) -> io::Result<W> {
        self.mark(gap)?;
        self.encode(channel::RESULT, 0, self.newest, result.as_bytes())?;
        self.mcap.finish().map_err(io::Error::other)?;
        self.flush()?;
        Ok(self.file)
    }

    fn mark(&mut self, gap: Option<Gap>) -> io::Result<()> {
        let Some(gap) = gap else { return Ok(()) };
        self.newest = gap.last;
        self.encode(channel::GAP, 0, gap.first, &serde_json::to_vec(&gap)?)
    }

    /// Each message gets a chunk of its own, and so its own checksum.
    fn encode(&mut self, channel_id: u16, sequence: u32, tick: Tick, message: &[u8]) -> io::Result<()> {
        let log_time = self.epoch.1.saturating_add((tick - self.epoch.0.0).elapsed().as_nanos() as u64);
        let header = MessageHeader { channel_id, sequence, log_time, publish_time: log_time };
        self.chunks += 1;
        self.mcap.write_to_known_channel(&header, message).and_then(|()| self.mcap.flush()).map_err(io::Error::other)
    }
}
