//! Decides when the driver next reads the socket: just before the next tick, after a short pause, or as soon as a
//! packet arrives.
//!
//! Waiting for the tick is cheapest. It is ruled out while a connection cannot wait, and while so much is arriving that
//! the socket's buffer could overflow between two ticks, as in a flood.

use std::time::Duration;

use tokio::time::Instant;

use crate::time::Tick;

/// About how many bytes of the socket's buffer Linux uses for a packet, beyond the packet's own.
const PACKET_OVERHEAD_BYTES: usize = 1100;
/// How long the socket is read between ticks, after a tick's traffic has come near to filling its buffer. A flood that
/// comes in pulses can therefore cost one tick's packets only once in this time.
const FLOOD_MEMORY: Duration = Duration::from_secs(10);
/// The pause between two reads of a busy socket. Waking for each packet would cost more than the packets do.
const BUSY_PAUSE: Duration = Duration::from_millis(1);
/// The number of packets in one tick's time from which the socket counts as busy. These are fifty clients' packets.
const BUSY_PACKETS_PER_TICK: usize = 50;
/// A tick's traffic counts as filling the buffer if it takes more than one part in this many.
const FILLING_SHARE: usize = 2;
/// A busy socket is read with no pause if a tick's traffic is this many times the buffer. A pause of two milliseconds,
/// which a coarse timer can make of one, would then fill a quarter of the buffer.
const NO_PAUSE_BUFFERS_PER_TICK: usize = 2;

/// The moment of the next read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NextRead {
    /// The socket is read when a tick or a timer is due, and no sooner.
    AtNextTick,
    At(Instant),
    OnArrival,
}

/// The packets that were read in some period.
#[derive(Clone, Copy, Default)]
struct Traffic {
    packets: usize,
    /// The space that the packets took in the socket's buffer.
    buffer_bytes: usize,
}

/// The recent traffic of a socket.
pub(super) struct ReadPolicy {
    /// The size of the socket's receive buffer.
    capacity_bytes: usize,
    /// The start of the current period. A period lasts for one tick's time.
    period_start: Instant,
    current: Traffic,
    previous: Traffic,
    /// The time until which the buffer counts as filling.
    filling_until: Instant,
}

impl ReadPolicy {
    pub(super) fn new(capacity_bytes: usize, now: Instant) -> ReadPolicy {
        let none = Traffic::default();
        ReadPolicy { capacity_bytes, period_start: now, current: none, previous: none, filling_until: now }
    }

    /// Counts a packet of `bytes` that came at the time `arrived`.
    pub(super) fn record_packet(&mut self, bytes: usize, arrived: Instant) {
        if arrived >= self.period_start + Tick(1).elapsed() {
            let ended = std::mem::take(&mut self.current);
            let is_adjacent = arrived < self.period_start + Tick(2).elapsed();
            self.previous = if is_adjacent { ended } else { Traffic::default() };
            self.period_start = arrived;
        }
        self.current.packets += 1;
        self.current.buffer_bytes += bytes + PACKET_OVERHEAD_BYTES;
        if self.current.buffer_bytes > self.capacity_bytes / FILLING_SHARE {
            self.filling_until = arrived + FLOOD_MEMORY;
        }
    }

    /// Returns when to read the socket, which was last read at `read_at`. `next_tick` is the time of the next tick that
    /// the read may wait for. It is `None` if there is no such tick, or if some connection cannot wait.
    pub(super) fn next_read(&self, read_at: Instant, next_tick: Option<Instant>) -> NextRead {
        let is_tick_near = next_tick.is_some_and(|due| due <= read_at + Tick(1).elapsed() + BUSY_PAUSE);
        if is_tick_near && read_at >= self.filling_until {
            return NextRead::AtNextTick;
        }
        let is_recent = read_at < self.period_start + Tick(2).elapsed();
        let packets = self.current.packets.max(self.previous.packets);
        let buffer_bytes = self.current.buffer_bytes.max(self.previous.buffer_bytes);
        let is_pause_safe = buffer_bytes / NO_PAUSE_BUFFERS_PER_TICK < self.capacity_bytes;
        if is_recent && packets >= BUSY_PACKETS_PER_TICK && is_pause_safe {
            NextRead::At(read_at + BUSY_PAUSE)
        } else {
            NextRead::OnArrival
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The buffer that Linux grants by default: twice its usual limit of 208 kB.
    const USUAL_BUFFER_BYTES: usize = 2 * 212_992;

    /// Returns the policy after three ticks with `packets_per_tick` small packets each, and the time at their end.
    fn after_traffic(packets_per_tick: u32) -> (ReadPolicy, Instant) {
        let start = Instant::now();
        let mut policy = ReadPolicy::new(USUAL_BUFFER_BYTES, start);
        for packet in 0..3 * packets_per_tick {
            policy.record_packet(60, start + Tick(1).elapsed() * packet / packets_per_tick);
        }
        (policy, start + Tick(3).elapsed())
    }

    #[test]
    fn the_heavier_the_traffic_the_sooner_the_socket_is_read() {
        for (packets_per_tick, pause) in
            [(16, None), (128, None), (300, Some(BUSY_PAUSE)), (2000, Some(Duration::ZERO))]
        {
            let (policy, now) = after_traffic(packets_per_tick);
            let expected = match pause {
                None => NextRead::AtNextTick,
                Some(Duration::ZERO) => NextRead::OnArrival,
                Some(pause) => NextRead::At(now + pause),
            };
            assert_eq!(policy.next_read(now, Some(now + Tick(1).elapsed())), expected, "{packets_per_tick}");
        }
    }

    #[test]
    fn with_no_tick_to_wait_for_a_quiet_socket_is_watched_and_a_busy_one_is_polled() {
        let (quiet, now) = after_traffic(16);
        assert_eq!(quiet.next_read(now, None), NextRead::OnArrival);
        assert_eq!(quiet.next_read(now, Some(now + Tick(2).elapsed())), NextRead::OnArrival);
        let (busy, now) = after_traffic(128);
        assert_eq!(busy.next_read(now, None), NextRead::At(now + BUSY_PAUSE));
        assert_eq!(busy.next_read(now + Duration::from_secs(1), None), NextRead::OnArrival);
    }

    #[test]
    fn a_flood_is_remembered_for_ten_seconds() {
        let (policy, ended) = after_traffic(2000);
        let next_read_after = |seconds| {
            let now = ended + Duration::from_secs(seconds);
            policy.next_read(now, Some(now + Tick(1).elapsed()))
        };
        assert_eq!([9, 11].map(next_read_after), [NextRead::OnArrival, NextRead::AtNextTick]);
    }
}
