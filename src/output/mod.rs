//! What a server writes as it runs: its log, the shot log, and results to a file and a webhook.

mod file;
mod lines;
mod log;
mod post;
mod results;
mod shots;
mod spool;
mod webhook;

use std::time::{Duration, Instant};

pub(crate) use file::is_at;
pub(crate) use lines::{Line, Lines, WhenFull};
pub(crate) use log::{Log, Worth};
pub use results::MatchResult;
pub(crate) use results::{MAX_KEPT, RESULT_VERSION, Results};
pub(crate) use shots::ShotLine;
pub(crate) use spool::Spool;
pub(crate) use webhook::Webhook;

const POLL: Duration = Duration::from_millis(2);

/// Blocks until `done` or any deadline, and returns whether it was done. A thread that is stuck in a write cannot be
/// interrupted, so it is waited for with this, and never joined.
pub(crate) fn wait_until(deadline: Option<Instant>, done: impl Fn() -> bool) -> bool {
    while !done() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        std::thread::sleep(POLL);
    }
    done()
}
