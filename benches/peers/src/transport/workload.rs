//! The traffic that every transport carries in the benchmark. In each tick, each client sends one input to the server,
//! and the server sends one snapshot to each client.

use std::time::{Duration, Instant};

pub const TICK_HZ: u32 = 60;
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_HZ as u64);
pub const INPUT: &[u8] = &[0x5a; 40];
pub const SNAPSHOT_BYTES: usize = 300;

/// Returns a snapshot that starts with `inputs_received`, the number of inputs that the server has had from the client.
/// With that number, a client can see the loss in both directions.
pub fn snapshot(inputs_received: u32) -> [u8; SNAPSHOT_BYTES] {
    let mut bytes = [0xa5; SNAPSHOT_BYTES];
    bytes[..4].copy_from_slice(&inputs_received.to_le_bytes());
    bytes
}

/// The numbers of messages that have arrived at each end, as far as one client knows.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub snapshots: u32,
    pub inputs: u32,
}

impl Tally {
    /// Counts a received `snapshot`, and takes the server's count of inputs from it.
    pub fn count(&mut self, snapshot: &[u8]) {
        if let (SNAPSHOT_BYTES, Some(inputs)) = (snapshot.len(), snapshot.first_chunk()) {
            self.snapshots += 1;
            self.inputs = self.inputs.max(u32::from_le_bytes(*inputs));
        }
    }
}

/// Returns an iterator that sleeps until each tick is due, and yields the time at which it woke, for `lifetime`.
/// Late ticks are caught up, as they are by tokio's interval.
pub fn ticks(lifetime: Duration) -> impl Iterator<Item = Instant> {
    let start = Instant::now();
    (1..).map(move |tick| start + TICK * tick).take_while(move |_| start.elapsed() < lifetime).map(|due| {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        Instant::now()
    })
}
