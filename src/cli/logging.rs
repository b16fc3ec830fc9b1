//! Logs, on standard error.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tracing::{Level, Metadata};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::MakeWriter;

use crate::output::{Log, Worth};

/// How long an exit waits for standard error to be read.
pub(super) const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

/// Set for a command that runs in real time. The others write directly, and so lose no line to a slow reader.
static QUEUE: OnceLock<Arc<Log>> = OnceLock::new();

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum LogFormat {
    Text,
    Json,
}

/// Starts logging at `level`, unless `TICKBACK_LOG` or `RUST_LOG` says otherwise, or the program already has a logger.
/// Returns whether it did.
pub(super) fn start(format: LogFormat, level: &str) -> bool {
    let asked = super::env("TICKBACK_LOG").or_else(|| super::env("RUST_LOG"));
    // quinn warns of things that any client can cause at will, so it is silent unless it is asked for by name.
    let filter = EnvFilter::new(format!("{level},quinn=off,rustls=off,{}", asked.unwrap_or_else(|| level.into())));
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(StandardError(Worth::Ordinary));
    let logger = logger.with_target(false).log_internal_errors(false);
    let started = match format {
        LogFormat::Text => logger.with_ansi(io::stderr().is_terminal() && super::env("NO_COLOR").is_none()).try_init(),
        LogFormat::Json => logger.json().flatten_event(true).with_span_list(false).try_init(),
    };
    started.is_ok()
}

/// From now on nothing waits for standard error, not even a panic.
pub(super) fn never_wait() {
    let Ok(log) = Log::start(io::stderr()) else { return };
    let _ = QUEUE.set(log);
    std::panic::set_hook(Box::new(|panic| {
        let (at, problem) = (panic.location().map(ToString::to_string), panic.payload_as_str());
        let backtrace = Some(Backtrace::capture()).filter(|it| it.status() == BacktraceStatus::Captured);
        tracing::error!(at, problem, backtrace = backtrace.map(|it| it.to_string()), "panicked");
        if cfg!(panic = "abort") || std::thread::current().name() == Some("main") {
            flush(FLUSH_PATIENCE);
        }
    }));
}

pub(super) fn count_lost_lines(counter: Counter) {
    QUEUE.get().inspect(|log| log.count_in(counter));
}

/// Writes a line of plain text, whatever the format.
pub(super) fn complain(line: &str) {
    let _ = StandardError(Worth::Result).write_all(format!("{line}\n").as_bytes());
}

pub(super) fn flush(patience: Duration) {
    QUEUE.get().inspect(|log| log.flush(patience));
}

/// Each write is one whole line.
#[derive(Clone, Copy)]
struct StandardError(Worth);

impl MakeWriter<'_> for StandardError {
    type Writer = StandardError;

    fn make_writer(&self) -> StandardError {
        *self
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> StandardError {
        StandardError(match event.fields().field("result") {
            Some(_) => Worth::Result,
            None if *event.level() == Level::ERROR => Worth::Error,
            None => Worth::Ordinary,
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
