//! Sets up the command line's logs, which go to standard error as text or as JSON.
//!
//! A command that runs in real time must never block on a slow reader of standard error. So such a command calls
//! `stop_blocking`, after which lines go through a bounded queue that drops the least important lines when it is full.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tracing::{Level, Metadata};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::MakeWriter;

use crate::output::{Log, LogPriority};

/// How long the process waits at its exit for the queued lines to be written.
pub(super) const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// The queue of lines, which only a command that runs in real time has. Other commands write directly, and so lose no
/// line to a slow reader.
static QUEUE: OnceLock<Arc<Log>> = OnceLock::new();

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum LogFormat {
    Text,
    Json,
}

/// Installs the global logger at `level`, which `TICKBACK_LOG` or `RUST_LOG` can override. Returns false if the program
/// already has a logger of its own.
pub(super) fn start(format: LogFormat, level: &str) -> bool {
    let requested = super::non_empty_env("TICKBACK_LOG").or_else(|| super::non_empty_env("RUST_LOG"));
    // quinn warns of things that any client can cause at will, so its logs are off unless the filter names quinn.
    let filter = EnvFilter::new(format!("{level},quinn=off,rustls=off,{}", requested.unwrap_or_else(|| level.into())));
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(StandardError(LogPriority::Ordinary));
    let logger = logger.with_target(false).log_internal_errors(false);
    let started = match format {
        LogFormat::Text => {
            logger.with_ansi(io::stderr().is_terminal() && super::non_empty_env("NO_COLOR").is_none()).try_init()
        }
        LogFormat::Json => logger.json().flatten_event(true).with_span_list(false).try_init(),
    };
    started.is_ok()
}

/// Sends all later lines through the queue, so that no caller waits for standard error. Panic messages go through the
/// queue too.
pub(super) fn stop_blocking() {
    let Ok(log) = Log::start(io::stderr()) else { return };
    let _ = QUEUE.set(log);
    std::panic::set_hook(Box::new(|panic| {
        let (at, problem) = (panic.location().map(ToString::to_string), panic.payload_as_str());
        let backtrace = Some(Backtrace::capture()).filter(|backtrace| backtrace.status() == BacktraceStatus::Captured);
        tracing::error!(at, problem, backtrace = backtrace.map(|backtrace| backtrace.to_string()), "panicked");
        if cfg!(panic = "abort") || std::thread::current().name() == Some("main") {
            flush(FLUSH_TIMEOUT);
        }
    }));
}

/// Makes the queue, if there is one, count its dropped lines in the metric `counter`.
pub(super) fn count_lost_lines(counter: Counter) {
    QUEUE.get().inspect(|log| log.set_lost_counter(counter));
}

/// Writes `line` as plain text, whatever the log's format, with the highest priority in the queue.
pub(super) fn print_error(line: &str) {
    let _ = StandardError(LogPriority::Result).write_all(format!("{line}\n").as_bytes());
}

/// Waits up to `timeout` for the queued lines to be written.
pub(super) fn flush(timeout: Duration) {
    QUEUE.get().inspect(|log| log.flush(timeout));
}

/// A writer to standard error, through the queue if there is one. Each write must be one whole line. The `LogPriority`
/// is the line's priority when the queue is full, and a match's result has the highest priority.
#[derive(Clone, Copy)]
struct StandardError(LogPriority);

impl MakeWriter<'_> for StandardError {
    type Writer = StandardError;

    fn make_writer(&self) -> StandardError {
        *self
    }

    /// Returns a writer with the priority of `event`. An event with a `result` field is a match's result.
    fn make_writer_for(&self, event: &Metadata<'_>) -> StandardError {
        StandardError(match event.fields().field("result") {
            Some(_) => LogPriority::Result,
            None if *event.level() == Level::ERROR => LogPriority::Error,
            None => LogPriority::Ordinary,
        })
    }
}

impl Write for StandardError {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match QUEUE.get() {
            Some(log) => log.push(line, self.0),
            None => io::stderr().write_all(line)?,
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
