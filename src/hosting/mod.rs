//! What a server does around a mode's room, with no I/O: who is in it, its own bots, the clock's echo, chat, changes
//! of map, and its matches' stages.
//!
//! The server's room task, the [harness](crate::harness) and the fuzzers all drive these.

mod about;
mod chat;
mod echo;
mod fill;
mod forfeit;
mod live;
mod loading;
mod members;
mod remote;
mod stages;
mod standings;
#[cfg(test)]
mod tests;

pub(crate) use about::About;
pub(crate) use chat::USUAL_CHAT_PER_MINUTE;
pub(crate) use fill::{Fill, Filling, Turnover};
pub(crate) use forfeit::Departures;
pub(crate) use live::{Entrance, LiveRoom};
pub(crate) use members::{Applicant, Attendance, Member, Members};
pub use remote::Conditions;
pub(crate) use remote::Remote;
pub(crate) use stages::{Change, Schedule, Stages};
pub use standings::Standing;
pub(crate) use standings::{Conclusion, Match};
