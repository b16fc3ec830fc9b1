//! The room's end of one connection's clock: pings in, and pongs out.

use std::time::Duration;

use crate::protocol::{Ping, PingEcho, Pong};
use crate::time::{LossMeter, Tick, subticks_in};

#[derive(Debug, Default)]
pub(crate) struct Echo {
    uplink_loss: LossMeter,
    sequence: u8,
    /// The newest ping that has not been echoed, and when it came.
    ping: Option<(u64, Duration)>,
}

impl Echo {
    pub(super) fn pinged(&mut self, ping: Ping, at: Duration) {
        self.uplink_loss.observe(ping.sequence);
        self.ping = self.ping.max(Some((ping.sent, at)));
    }

    /// The message that opens the datagram of `tick`, which was due at `due`.
    pub(crate) fn pong(&mut self, tick: Tick, due: Duration) -> Pong {
        let waited = |at: Duration| (subticks_in(due.saturating_sub(at)) - subticks_in(at.saturating_sub(due))) as i32;
        let echo = self.ping.take().map(|(sent, at)| PingEcho { sent, waited_subticks: waited(at) });
        self.sequence = self.sequence.wrapping_add(1);
        Pong { sequence: self.sequence, tick, loss_per_mille: (self.uplink_loss.share() * 1000.0) as u8, echo }
    }

    /// The share of the client's recent datagrams that did not come.
    pub(crate) fn uplink_loss(&self) -> f32 {
        self.uplink_loss.measured()
    }
}
