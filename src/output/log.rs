//! A bounded queue between the process's log and standard error.
//!
//! A background thread does the writing, so that no tick stalls when the reader of standard error stops reading. The
//! least important lines are dropped first.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::file::write_until_error;
use super::wait_until;
use crate::lock;

/// The priority of a log line. Each value is the number of queued bytes past which a line of that priority is dropped.
#[derive(Clone, Copy)]
pub(crate) enum LogPriority {
    Ordinary = 2 << 20,
    Error = 4 << 20,
    /// A match's result, which the log must keep in case the results file and the webhook both fail.
    Result = 16 << 20,
}

/// The queue of log lines, shared between the threads that log and the thread that writes.
#[derive(Default)]
pub(crate) struct Log {
    queue: Mutex<Queue>,
    /// Wakes the writer's thread when a line is queued.
    has_lines: Condvar,
}

/// The lines that are waiting to be written, and the counts of lost lines.
#[derive(Default)]
struct Queue {
    lines: VecDeque<Vec<u8>>,
    /// The total size of `lines` and of the line that is being written.
    bytes: usize,
    /// The number of dropped lines that the log has not yet warned about.
    unreported: u64,
    /// The metric that counts lines that were dropped or failed to be written.
    lost: Counter,
}

impl Log {
    /// Starts a thread that writes queued lines to `sink`. The thread lasts as long as the process.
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

    /// Queues `line`, or drops it if the queue is too full for a line of this `priority`. The call never waits for the
    /// writer.
    pub(crate) fn push(&self, line: &[u8], priority: LogPriority) {
        let mut queue = lock(&self.queue);
        if queue.bytes + line.len() > priority as usize {
            queue.unreported += 1;
            queue.lost.inc();
        } else {
            queue.bytes += line.len();
            queue.lines.push_back(line.into());
            self.has_lines.notify_one();
        }
    }

    /// Makes `counter` the metric for lost lines, and adds the lines lost so far to it. The log starts before the
    /// server's metrics exist.
    pub(crate) fn set_lost_counter(&self, counter: Counter) {
        let mut queue = lock(&self.queue);
        counter.inc_by(queue.lost.get());
        queue.lost = counter;
    }

    /// Waits until every line has been written, or `timeout` has passed.
    pub(crate) fn flush(&self, timeout: Duration) {
        wait_until(Some(Instant::now() + timeout), || lock(&self.queue).bytes == 0);
    }

    /// Waits for a line and writes it. Once the queue is empty, logs a warning about any dropped lines.
    fn write_next(&self, sink: &mut impl Write) {
        let has_lines = self.has_lines.wait_while(lock(&self.queue), |queue| queue.lines.is_empty());
        let line = has_lines.unwrap_or_else(PoisonError::into_inner).lines.pop_front().unwrap_or_default();
        let (_, error) = write_until_error(sink, &line);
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
            for (letter, priority) in
                [(b'o', LogPriority::Ordinary), (b'e', LogPriority::Error), (b'r', LogPriority::Result)]
            {
                log.push(&[letter; 1000], priority);
            }
        }
        log.set_lost_counter(lost.clone());
        log.flush(Duration::ZERO);
        let mut text = vec![0; 1000 * (18_000 - lost.get() as usize)];
        reader.read_exact(&mut text).unwrap();
        let [ordinary, errors, results] =
            b"oer".map(|letter| text.iter().filter(|&&byte| byte == letter).count() / 1000);
        assert!(0 < ordinary && ordinary < errors && errors < 6000 && results == 6000, "{ordinary} {errors} {results}");
    }
}
