//! The network path to the server. [`LinkStats`] gives a game the path's measurements, and a [`SimulatedLink`] adds
//! delay and loss to the path for testing.

use std::time::Duration;

use crate::net::{Impairment, SharedImpairment};

/// Extra delay and loss beneath QUIC, for trying a game on a bad link. Give the link to
/// [`Join::simulate`](super::Join::simulate). It starts with no delay or loss, and its clones all control the same
/// link.
#[derive(Clone, Debug, Default)]
pub struct SimulatedLink(pub(super) SharedImpairment);

impl SimulatedLink {
    const LONGEST_DELAY: Duration = Duration::from_secs(10);

    /// Sets the link. Each direction adds half of `round_trip`, give or take half of `jitter`, and loses the share
    /// `loss` of its packets, from 0 to 1. Both times are limited to 10 s.
    pub fn set(&self, round_trip: Duration, jitter: Duration, loss: f32) {
        let [rtt_ms, jitter_ms] =
            [round_trip, jitter].map(|delay| delay.min(Self::LONGEST_DELAY).as_secs_f64() * 1000.0);
        self.0.set(Impairment { rtt_ms, jitter_ms, loss: loss.into(), ..Impairment::default() });
    }
}

/// QUIC's measurements of one connection. They start afresh when the client reconnects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The smoothed round-trip time.
    pub round_trip: Duration,
    /// How many packets this client has sent.
    pub sent_packets: u64,
    /// How many of the sent packets were lost.
    pub lost_packets: u64,
    /// How many bytes of UDP payload this client has sent.
    pub sent_bytes: u64,
    /// How many bytes of UDP payload this client has received.
    pub received_bytes: u64,
}

impl LinkStats {
    /// Reads the current measurements of `connection`.
    pub(super) fn of(connection: &quinn::Connection) -> LinkStats {
        let stats = connection.stats();
        LinkStats {
            round_trip: stats.path.rtt,
            sent_packets: stats.path.sent_packets,
            lost_packets: stats.path.lost_packets,
            sent_bytes: stats.udp_tx.bytes,
            received_bytes: stats.udp_rx.bytes,
        }
    }
}
