//! One room's task: a drift-free 60 Hz tick around a mode's [`Room`](crate::mode::Room).
//!
//! What a room decides is in [`hosting`](crate::hosting). Here are its clock, its connections and its files.

mod arrivals;
mod connections;
mod handle;
mod misses;
mod opening;
mod peer;
mod pulse;
mod reports;
mod runner;
mod throttle;

pub(crate) use self::arrivals::Arrival;
pub(crate) use self::handle::{Command, Joining, Reservation, RoomHandle};
pub(crate) use self::peer::{Inbound, Parting, Peer};
pub(super) use self::runner::run;
