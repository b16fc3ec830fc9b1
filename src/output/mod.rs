//! What a server writes as it runs: the shot log, and results to a file and a webhook.

mod lines;
mod results;
mod shots;
mod webhook;

pub(crate) use lines::{Line, Lines, WhenFull};
pub use results::MatchResult;
pub(crate) use results::{RESULT_VERSION, Results};
pub(crate) use shots::ShotLine;
pub(crate) use webhook::Webhook;
