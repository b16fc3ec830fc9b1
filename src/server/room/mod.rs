//! One room's task: a drift-free 60 Hz tick around a mode's [`Room`](crate::mode::Room).
//!
//! What a room decides is in [`hosting`](crate::hosting). Here are its clock, its connections and its files.

mod connections;
mod handle;
mod misses;
mod peer;
mod reports;
mod runner;
mod throttle;

pub(crate) use self::handle::{Command, Reservation, RoomHandle};
pub(crate) use self::peer::{Inbound, Parting, Peer};
pub(super) use self::runner::run;
