//! Decides when a client sends a ping, and writes it. The room answers with the pongs from which the client estimates
//! the room's clock.
//!
//! A room that is only waiting for players *rests*: it sends a pong every [`RESTING_TICKS`] ticks. Each of the client's
//! packets would wake that server, so the client then sends one ping for each pong.

use crate::protocol::{Ping, Pong, RESTING_TICKS};
use crate::time::{Clock, SUBTICKS, Tick};

/// The longest time between two pings. A half with nothing to send still pings, so that clock sync goes on.
const PING_INTERVAL_SUBTICKS: i64 = 3 * SUBTICKS / 2;
/// The longest time between two pings to a resting room, which matters only if a pong is lost.
const RESTING_PING_INTERVAL_SUBTICKS: i64 = 2 * RESTING_TICKS as i64 * SUBTICKS;

/// The client's end of clock sync.
#[derive(Debug, Default)]
pub(super) struct Pinger {
    sequence: u8,
    /// The local time of the last ping, in subticks.
    pub(super) last_ping_at: i64,
    /// The sequence number and the tick of the last pong to arrive.
    last_pong: Option<(u8, Tick)>,
    is_room_resting: bool,
    /// Whether a pong has arrived since the last ping.
    has_new_pong: bool,
}

impl Pinger {
    /// Notes a pong, and returns in how many ticks the room sent nothing just before it. The room is resting if that
    /// gap is long. After a lost pong the gap is unknown, and counts as 0.
    pub(super) fn record_pong(&mut self, pong: &Pong) -> u64 {
        self.has_new_pong = true;
        let previous = self.last_pong.replace((pong.sequence, pong.tick));
        let Some((_, tick)) = previous.filter(|&(sequence, _)| pong.sequence == sequence.wrapping_add(1)) else {
            return 0;
        };
        let interval_ticks = pong.tick.since(tick).max(1) as u64;
        self.is_room_resting = interval_ticks >= RESTING_TICKS;
        interval_ticks - 1
    }

    /// Returns whether a datagram must be sent in this frame, even if it holds nothing but a ping.
    pub(super) fn is_ping_due(&self, clock: &Clock) -> bool {
        let elapsed_subticks = clock.now() - self.last_ping_at;
        if self.is_room_resting {
            self.has_new_pong || elapsed_subticks >= RESTING_PING_INTERVAL_SUBTICKS
        } else {
            elapsed_subticks >= PING_INTERVAL_SUBTICKS
        }
    }

    /// Returns the ping that opens this frame's datagram.
    pub(super) fn next_ping(&mut self, clock: &Clock) -> Ping {
        self.sequence = self.sequence.wrapping_add(1);
        self.last_ping_at = clock.now();
        self.has_new_pong = false;
        let round_trip = clock.median_round_trip_subticks().map_or(0, |subticks| subticks.clamp(1, u16::MAX.into()));
        Ping { sequence: self.sequence, sent: self.last_ping_at as u64, round_trip_subticks: round_trip as u16 }
    }
}
