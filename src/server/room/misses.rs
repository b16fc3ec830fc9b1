//! Counts the datagrams that did not reach a client on time, from what the transport sees and a game cannot forge.

use std::time::Duration;

use crate::time::{SUBTICKS, subticks_in};

/// QUIC acknowledges every second packet. This many with no word back means that the path has stopped, be it for a
/// run of losses, which QUIC only declares afterwards, or for a delay, which it never does.
const UNANSWERED: u64 = 3;

#[derive(Debug)]
pub(super) struct Misses {
    /// How many of the first datagrams are still to go before any could have been answered.
    unanswerable: i64,
    held_up: u64,
    acknowledged_packets: u64,
    unanswered: u64,
}

impl Misses {
    pub(super) fn new(rtt: Duration) -> Misses {
        Misses { unanswerable: subticks_in(rtt) / SUBTICKS + 1, held_up: 0, acknowledged_packets: 0, unanswered: 0 }
    }

    /// Notes a datagram. `is_late` says that the server itself was behind its clock.
    pub(super) fn sent(&mut self, acknowledged_packets: u64, is_late: bool) {
        let is_answered =
            std::mem::replace(&mut self.acknowledged_packets, acknowledged_packets) != acknowledged_packets;
        self.unanswerable = (self.unanswerable - 1).max(-1);
        self.unanswered = if is_answered || self.unanswerable >= 0 { 0 } else { self.unanswered + 1 };
        self.held_up += u64::from(is_late || self.is_stopped());
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.unanswered >= UNANSWERED
    }

    /// The count, without the packets that QUIC has declared lost.
    pub(super) fn held_up(&self) -> u64 {
        self.held_up
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(acknowledged_packets: impl IntoIterator<Item = u64>) -> u64 {
        let mut misses = Misses::new(Duration::from_millis(100));
        acknowledged_packets.into_iter().for_each(|so_far| misses.sent(so_far, false));
        misses.held_up()
    }

    #[test]
    fn a_pause_in_acknowledgements_counts_and_their_usual_pace_does_not() {
        assert_eq!(after((0..600).map(|tick| 1 + tick / 2)), 0);
        assert_eq!(after((0..600).map(|tick| 1 + tick / 3)), 0);
        assert_eq!(after([0; 8].into_iter().chain(1..9)), 0, "the first answer takes a round trip");
        assert_eq!(after((1..9).chain([9; 10]).chain([10, 11])), 10 - UNANSWERED);
    }
}
