//! Everything that a server writes as it runs, apart from recordings: its log, the shot log (which explains each shot's
//! hit registration), and match results to a file and a webhook.
//!
//! Each writer is a thread behind a bounded queue, so that a room's tick never waits for a disk or a backend.

mod file;
mod lines;
mod log;
mod post;
mod results;
mod shots;
mod spool;
mod webhook;

use std::time::{Duration, Instant};

pub(crate) use file::is_same_file;
pub(crate) use lines::{JsonLine, JsonLinesWriter, WhenFull};
pub(crate) use log::{Log, LogPriority};
pub use results::MatchResult;
pub(crate) use results::{MAX_HOST_RESULTS, RESULT_VERSION, Results};
pub(crate) use shots::ShotLine;
pub(crate) use spool::Spool;
pub(crate) use webhook::Webhook;

/// How long a blocking wait sleeps between checks.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Blocks until `done` returns true or `deadline` passes, and returns whether `done` is true. With no deadline, the
/// wait has no limit.
///
/// A thread that is stuck in a write cannot be interrupted, so callers wait for a writer with this function and never
/// join the writer's thread.
pub(crate) fn wait_until(deadline: Option<Instant>, done: impl Fn() -> bool) -> bool {
    while !done() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        std::thread::sleep(POLL_INTERVAL);
    }
    done()
}
