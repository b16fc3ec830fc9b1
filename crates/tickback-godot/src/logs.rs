//! Keeps the hosted server's warnings for the main thread to print. A room must never wait for Godot's output.

use std::collections::VecDeque;
use std::io;
use std::sync::Mutex;

use tracing_subscriber::filter::LevelFilter;

use crate::lock;

/// Past this many, the oldest are dropped.
const MAX_LINES: usize = 256;

static LINES: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

struct Writer;

impl io::Write for Writer {
    /// It is given a whole line at a time.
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

/// It does nothing if this build has a subscriber already.
pub(crate) fn begin() {
    let format = tracing_subscriber::fmt().with_ansi(false).with_target(false).without_time();
    let _ = format.with_max_level(LevelFilter::WARN).with_writer(|| Writer).try_init();
}

pub(crate) fn take() -> VecDeque<String> {
    std::mem::take(&mut lock(&LINES))
}
