//! One room of a server, with no I/O: admission, level downloads, members, the room's own bots, chat, changes of map,
//! and the stages of its matches.
//!
//! [`RoomMachine`] is the entry point, and the other files are its parts. The server's room task, the
//! [harness](crate::harness) and the fuzzers each drive a `RoomMachine`, and are called its *host*.

mod arrival;
mod bots;
mod chat;
mod config;
mod download;
mod event;
mod forfeit;
mod live;
mod local_client;
mod machine;
mod members;
mod pings;
mod segments;
mod stages;
mod standings;
#[cfg(test)]
mod tests;
mod welcome;

pub(crate) use arrival::{Arrival, ArrivalId, WaitingArrival};
pub(crate) use bots::BotFill;
pub(crate) use chat::DEFAULT_CHAT_PER_MINUTE;
pub(crate) use config::{MapRotation, RoomConfig};
pub(crate) use download::{DownloadLimits, DownloadLink};
pub(crate) use event::{FinishedMatch, JudgedShot, RoomEvent};
pub use local_client::Conditions;
pub(crate) use local_client::LocalClient;
pub(crate) use machine::{RoomMachine, ServerStatus, TickTime, Transmit};
pub(crate) use members::{Applicant, Member};
pub(crate) use segments::RecordedSegment;
#[cfg(test)]
pub(crate) use segments::SegmentBuilder;
pub(crate) use stages::Schedule;
pub(crate) use standings::MatchOutcome;
pub use standings::Standing;
pub(crate) use welcome::WelcomeTemplate;
