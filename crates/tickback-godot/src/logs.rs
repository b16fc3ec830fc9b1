//! Captures the embedded server's warnings and errors, for the game's main thread to print.
//!
//! A room must never wait for Godot's output, so the server's threads only add lines to a bounded queue. The native
//! class behind `TickbackServer` starts the capture and empties the queue.

use std::collections::VecDeque;
use std::io;
use std::sync::Mutex;

use tracing_subscriber::filter::LevelFilter;

use crate::lock;

/// The most lines that the queue holds. A further line pushes out the oldest.
const MAX_LINES: usize = 256;

/// The queue of lines that have not been printed, oldest first.
static LINES: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

/// The log's output, which appends to [`LINES`].
struct QueueWriter;

impl io::Write for QueueWriter {
    /// Queues `line`. The subscriber passes one whole line in each call.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut lines = lock(&LINES);
        if lines.len() == MAX_LINES {
            lines.pop_front();
        }
        lines.push_back(String::from_utf8_lossy(line).trim().into());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Installs the process's `tracing` subscriber, which queues warnings and errors. Does nothing if the process already
/// has a subscriber.
pub(crate) fn start_capturing() {
    let format = tracing_subscriber::fmt().with_ansi(false).with_target(false).without_time();
    let _ = format.with_max_level(LevelFilter::WARN).with_writer(|| QueueWriter).try_init();
}

/// Removes and returns every queued line, oldest first.
pub(crate) fn take_lines() -> VecDeque<String> {
    std::mem::take(&mut lock(&LINES))
}
