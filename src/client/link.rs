//! The path to the server: its figures, and a way to make it worse.

use std::time::Duration;

use crate::net::{Impairment, SharedImpairment};

/// Delay and loss beneath QUIC, on top of the real path's, to try a game on a bad link. Give it to
/// [`Join::simulate`](super::Join::simulate). It starts perfect, and its clones are the same link.
#[derive(Clone, Debug, Default)]
pub struct SimulatedLink(pub(super) SharedImpairment);

impl SimulatedLink {
    const LONGEST_DELAY: Duration = Duration::from_secs(10);

    /// From now on, each way takes half of `round_trip`, give or take half of `jitter`, and loses the share `loss` of its
    /// packets. Each time is held to 10 s.
    pub fn set(&self, round_trip: Duration, jitter: Duration, loss: f32) {
        let [rtt_ms, jitter_ms] = [round_trip, jitter].map(|it| it.min(Self::LONGEST_DELAY).as_secs_f64() * 1000.0);
        self.0.set(Impairment { rtt_ms, jitter_ms, loss: loss.into(), ..Impairment::default() });
    }
}

/// What QUIC has measured of one connection. A reconnection starts it afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkStats {
    /// Smoothed.
    pub round_trip: Duration,
    /// All that this client has sent.
    pub sent_packets: u64,
    /// Those of them that were lost.
    pub lost_packets: u64,
    /// Of UDP payload.
    pub sent_bytes: u64,
    /// Of UDP payload.
    pub received_bytes: u64,
}

impl LinkStats {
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
