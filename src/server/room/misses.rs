//! Counts the datagrams that did not reach a client on time.
//!
//! The count comes from QUIC's acknowledgements, which a game cannot forge. Each connection has a [`MissCounter`], and
//! its count reaches the game mode as part of `Link::missed`. The mode can then excuse a client whose view of the game
//! is old because of the network.

use std::time::Duration;

use crate::time::{SUBTICKS, subticks_in};

/// After this many datagrams with no new acknowledgement, the path counts as stalled. QUIC acknowledges every second
/// packet. It declares a run of losses only afterwards, and never declares a delay.
const STALL_DATAGRAMS: u64 = 3;

/// The count of one connection's datagrams that were sent late, or were sent while the path was stalled.
#[derive(Debug)]
pub(super) struct MissCounter {
    /// A countdown of the datagrams in the first round trip, which nothing can have acknowledged yet. It stops at -1.
    first_round_trip_left: i64,
    count: u64,
    /// How many packets had been acknowledged when the last datagram was sent.
    acknowledged_packets: u64,
    /// How many datagrams in a row have been sent with no new acknowledgement.
    unacknowledged_run: u64,
}

impl MissCounter {
    /// Returns a counter for a connection whose round trip is `rtt`.
    pub(super) fn new(rtt: Duration) -> MissCounter {
        // One datagram is sent in each tick, so this is the round trip in whole ticks, plus one.
        let first_round_trip_left = subticks_in(rtt) / SUBTICKS + 1;
        MissCounter { first_round_trip_left, count: 0, acknowledged_packets: 0, unacknowledged_run: 0 }
    }

    /// Notes that a datagram is being sent, when `acknowledged_packets` have been acknowledged in all. `is_late` says
    /// that the server itself is behind its clock.
    pub(super) fn record_datagram(&mut self, acknowledged_packets: u64, is_late: bool) {
        let has_new_acknowledgement = self.acknowledged_packets != acknowledged_packets;
        self.acknowledged_packets = acknowledged_packets;
        self.first_round_trip_left = (self.first_round_trip_left - 1).max(-1);
        if has_new_acknowledgement || self.first_round_trip_left >= 0 {
            self.unacknowledged_run = 0;
        } else {
            self.unacknowledged_run += 1;
        }
        self.count += u64::from(is_late || self.is_path_stalled());
    }

    /// Returns whether acknowledgements have stopped coming.
    pub(super) fn is_path_stalled(&self) -> bool {
        self.unacknowledged_run >= STALL_DATAGRAMS
    }

    /// Returns the count so far. It does not include the packets that QUIC has declared lost.
    pub(super) fn count(&self) -> u64 {
        self.count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misses_after(acknowledged_packets: impl IntoIterator<Item = u64>) -> u64 {
        let mut misses = MissCounter::new(Duration::from_millis(100));
        acknowledged_packets.into_iter().for_each(|so_far| misses.record_datagram(so_far, false));
        misses.count()
    }

    #[test]
    fn a_pause_in_acknowledgements_counts_and_their_usual_pace_does_not() {
        assert_eq!(misses_after((0..600).map(|tick| 1 + tick / 2)), 0);
        assert_eq!(misses_after((0..600).map(|tick| 1 + tick / 3)), 0);
        assert_eq!(misses_after([0; 8].into_iter().chain(1..9)), 0, "the first answer takes a round trip");
        assert_eq!(misses_after((1..9).chain([9; 10]).chain([10, 11])), 10 - STALL_DATAGRAMS);
    }
}
