//! The log's way to standard error. A thread of its own writes it, so that a reader who stops holds nobody else up.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::file::write_most;
use super::wait_until;
use crate::lock;

/// How hard the log tries to keep a line. Each is the number of waiting bytes past which such a line is dropped.
#[derive(Clone, Copy)]
pub(crate) enum Worth {
    Ordinary = 2 << 20,
    Error = 4 << 20,
    Result = 16 << 20,
}

#[derive(Default)]
pub(crate) struct Log {
    queue: Mutex<Queue>,
    filled: Condvar,
}

#[derive(Default)]
struct Queue {
    lines: VecDeque<Vec<u8>>,
    /// Of those lines, and of the one that is being written.
    bytes: usize,
    /// Lines dropped that the log has not yet owned up to.
    unreported: u64,
    lost: Counter,
}

impl Log {
    /// Its thread lasts as long as the process.
    pub(crate) fn start(mut sink: impl Write + Send + 'static) -> io::Result<Arc<Log>> {
        let log = Arc::<Log>::default();
        let writer = Arc::clone(&log);
        let run = move || {
            loop {
                writer.write_next(&mut sink);
            }
        };
        std::thread::Builder::new().name("tickback-log".into()).spawn(run).map(|_| log)
    }

    /// Never waits.
    pub(crate) fn push(&self, line: &[u8], worth: Worth) {
        let mut queue = lock(&self.queue);
        if queue.bytes + line.len() > worth as usize {
            queue.unreported += 1;
            queue.lost.inc();
        } else {
            queue.bytes += line.len();
            queue.lines.push_back(line.into());
            self.filled.notify_one();
        }
    }

    /// Has lost lines counted by `counter`, those lost so far included.
    pub(crate) fn count_in(&self, counter: Counter) {
        let mut queue = lock(&self.queue);
        counter.inc_by(queue.lost.get());
        queue.lost = counter;
    }

    /// Waits until every line has been written, or `patience` is up.
    pub(crate) fn flush(&self, patience: Duration) {
        wait_until(Some(Instant::now() + patience), || lock(&self.queue).bytes == 0);
    }

    fn write_next(&self, sink: &mut impl Write) {
        let filled = self.filled.wait_while(lock(&self.queue), |queue| queue.lines.is_empty());
        let line = filled.unwrap_or_else(PoisonError::into_inner).lines.pop_front().unwrap_or_default();
        let (_, error) = write_most(sink, &line);
        let unreported = {
            let mut queue = lock(&self.queue);
            queue.lost.inc_by(error.is_some().into());
            if queue.lines.is_empty() { std::mem::take(&mut queue.unreported) } else { 0 }
        };
        if unreported > 0 {
            tracing::warn!(
                lines = unreported,
                "standard error was not read in time, so lines of this log were dropped"
            );
        }
        lock(&self.queue).bytes -= line.len();
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_reader_that_stops_loses_ordinary_lines_and_then_errors_and_keeps_its_results() {
        let ((mut reader, writer), lost) = (io::pipe().unwrap(), Counter::default());
        let log = Log::start(writer).unwrap();
        for _ in 0..6000 {
            for (letter, worth) in [(b'o', Worth::Ordinary), (b'e', Worth::Error), (b'r', Worth::Result)] {
                log.push(&[letter; 1000], worth);
            }
        }
        log.count_in(lost.clone());
        log.flush(Duration::ZERO);
        let mut text = vec![0; 1000 * (18_000 - lost.get() as usize)];
        reader.read_exact(&mut text).unwrap();
        let [ordinary, errors, results] = b"oer".map(|letter| text.iter().filter(|&&it| it == letter).count() / 1000);
        assert!(0 < ordinary && ordinary < errors && errors < 6000 && results == 6000, "{ordinary} {errors} {results}");
    }
}
