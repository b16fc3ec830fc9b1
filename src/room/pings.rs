//! The room's end of clock sync. The room keeps one [`PingTracker`] for each connection, gives it each ping that the
//! client sends, and asks it for the pong that opens each datagram to that client.

use std::time::Duration;

use crate::protocol::{Ping, PingEcho, Pong};
use crate::time::{LossMeter, SUBTICKS, Tick, subticks_in};

/// The state of clock sync for one connection.
#[derive(Debug, Default)]
pub(crate) struct PingTracker {
    /// The loss of the client's datagrams, which is found from gaps in the pings' sequence numbers.
    uplink_loss: LossMeter,
    pong_sequence: u8,
    /// The round trip that the client last reported, in subticks, or 0 if it has reported none.
    round_trip_subticks: u16,
    /// The client's timestamp in the newest ping that has not been echoed, and the time at which that ping arrived.
    unechoed_ping: Option<(u64, Duration)>,
}

impl PingTracker {
    /// Notes a ping that came at the time `arrived`.
    pub(super) fn record_ping(&mut self, ping: Ping, arrived: Duration) {
        self.uplink_loss.observe(ping.sequence);
        self.round_trip_subticks = ping.round_trip_subticks;
        self.unechoed_ping = self.unechoed_ping.max(Some((ping.sent, arrived)));
    }

    /// Returns the pong that opens the datagram of `tick`, which was due at the time `due`. The pong echoes the newest
    /// ping once, with how long that ping waited at the server in subticks (256ths of a tick), so that the client can
    /// work out the round trip. It also reports the client's loss in thousandths, up to 255.
    pub(super) fn next_pong(&mut self, tick: Tick, due: Duration) -> Pong {
        let echo = self.unechoed_ping.take().map(|(sent, arrived)| {
            // A `Duration` has no sign, so one of these two terms is always 0.
            let waited = subticks_in(due.saturating_sub(arrived)) - subticks_in(arrived.saturating_sub(due));
            PingEcho { sent, waited_subticks: waited as i32 }
        });
        self.pong_sequence = self.pong_sequence.wrapping_add(1);
        Pong {
            sequence: self.pong_sequence,
            tick,
            loss_per_mille: (self.uplink_loss.planning_loss() * 1000.0) as u8,
            echo,
        }
    }

    /// Returns the round trip that the client says it has measured, which may be a lie.
    pub(crate) fn reported_round_trip(&self) -> Option<Duration> {
        (self.round_trip_subticks > 0).then(|| Tick(self.round_trip_subticks.into()).elapsed() / SUBTICKS as u32)
    }

    /// Returns the share of the client's recent datagrams that were lost, from 0 to 1.
    pub(crate) fn uplink_loss(&self) -> f32 {
        self.uplink_loss.measured_loss()
    }
}
