//! What a server does around a mode's room, with no I/O: who is in it, the clock's echo, and its matches' stages.
//!
//! The server's room task, the [harness](crate::harness) and the fuzzers all drive these.

mod echo;
mod live;
mod members;
mod stages;
mod standings;
#[cfg(test)]
mod tests;

pub(crate) use live::{About, LiveRoom};
pub(crate) use members::{Applicant, Attendance, Member, Members};
pub(crate) use stages::{Change, Schedule, Stages};
pub(crate) use standings::Match;
pub use standings::Standing;
