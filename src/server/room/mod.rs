//! The task that runs one room at 60 ticks a second.
//!
//! The [`RoomMachine`](crate::room::RoomMachine) makes all of a room's decisions. This module is its host on a real
//! server: it has the clock, the QUIC connections, the metrics and the files. The lobby starts the task with [`run`],
//! and the rest of the server reaches the task through a [`RoomHandle`].

mod connections;
mod handle;
mod liveness;
mod misses;
mod peer;
mod phase;
mod reports;
mod rest;
mod rotation;
mod round_trip;
mod runner;
mod throttle;

pub(crate) use self::handle::{Command, JoinRequest, Reservation, RoomHandle};
pub(crate) use self::peer::{CloseRequest, Inbound, Peer};
pub(super) use self::phase::Phases;
pub(super) use self::runner::run;
