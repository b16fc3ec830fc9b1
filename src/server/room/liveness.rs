//! Finds out whether a client's machine is still there, from the packets that it acknowledges.
//!
//! QUIC acknowledges packets even while the game sends nothing. The room's task keeps one [`Liveness`] for each
//! connection, and the lobby uses the result to find deserted rooms.

use std::sync::Arc;

use quinn::Connection;
use tokio::time::Instant;

use crate::net::PathState;

/// A watch on the count of acknowledged packets of one connection.
pub(super) struct Liveness {
    path: Arc<PathState>,
    /// The count of acknowledged packets when it was last read.
    last_count: u64,
    /// When that count was last seen to change.
    changed_at: Instant,
}

impl Liveness {
    pub(super) fn new(connection: &Connection) -> Liveness {
        Liveness { path: PathState::of(connection), last_count: 0, changed_at: Instant::now() }
    }

    /// Looks up the connection's network path again. A client that seems to have gone may only have changed its
    /// address.
    pub(super) fn refresh_path(&mut self, connection: &Connection) {
        self.path = PathState::of(connection);
    }

    /// Returns how many packets have been acknowledged on the path.
    pub(super) fn acknowledged_packets(&self) -> u64 {
        self.path.acknowledged()
    }

    /// Returns when the client was last known to be alive. That is `now` if it has acknowledged a packet since the
    /// last call.
    pub(super) fn last_alive(&mut self, now: Instant) -> Instant {
        let count = self.acknowledged_packets();
        if count != self.last_count {
            self.last_count = count;
            self.changed_at = now;
        }
        self.changed_at
    }
}
