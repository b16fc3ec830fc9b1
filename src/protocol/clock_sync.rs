//! The two messages of clock sync. A [`Ping`] opens every datagram from a client, and a [`Pong`] opens every datagram
//! from a room.
//!
//! From the pongs, a client estimates the room's time, the delay in each direction, and the packet loss. A room is one
//! game session on the server, with its own count of ticks. A *subtick* is a 256th of a tick.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::{Clock, Tick, ViewTime};

/// The message that opens each datagram from a client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ping {
    /// A wrapping count of the client's datagrams. The room measures loss from the gaps.
    pub(crate) sequence: u8,
    /// The client's own clock when it sent the datagram, in subticks.
    pub(crate) sent: u64,
    /// The median round trip that the client has measured, in subticks, or 0 if it has none.
    pub(crate) round_trip_subticks: u16,
}

/// The number of ticks between two pongs of a room that is resting, which it does while it only waits for players.
/// Every rate at which a congested client is sent datagrams divides this number.
pub(crate) const RESTING_TICKS: u64 = 24;

/// The message that opens each datagram from a room.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pong {
    /// A wrapping count of the room's datagrams to this client.
    pub(crate) sequence: u8,
    /// The tick at which the room sent the datagram.
    pub(crate) tick: Tick,
    /// The share of the client's datagrams that were lost, in thousandths, up to 255.
    pub(crate) loss_per_mille: u8,
    /// The newest ping that arrived since the last pong, if any did.
    pub(crate) echo: Option<PingEcho>,
}

/// The room's report of when a [`Ping`] arrived.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PingEcho {
    /// The ping's own `sent`.
    pub(crate) sent: u64,
    /// How long before the pong's tick the ping arrived. It is negative if the ping came while that tick was overdue.
    pub(crate) waited_subticks: i32,
}

impl Pong {
    /// Gives the client's `clock` the measurements in this pong, which arrived at the time `arrived` on the client's
    /// own clock.
    pub(crate) fn update_clock(&self, clock: &mut Clock, arrived: Duration) {
        clock.on_datagram(self.sequence, self.tick, arrived);
        if let Some(echo) = self.echo {
            let reached_room_at = ViewTime(ViewTime::from(self.tick).0 - i64::from(echo.waited_subticks));
            clock.on_echo(echo.sent as i64, reached_room_at, f32::from(self.loss_per_mille) / 1000.0);
        }
    }
}
