//! Finds out whether a client's machine is still there, from the packets that it acknowledges.
//!
//! A client's QUIC stack acknowledges the server's packets even while the client's game sends nothing. The room's task
//! keeps one [`Liveness`] for each connection, and the lobby uses the times from [`Liveness::last_alive`] to find
//! deserted rooms.

use std::sync::Arc;

use tokio::time::Instant;

use crate::net::PathState;
use crate::net::quic::Connection;

/// Tracks the count of acknowledged packets of one connection.
pub(super) struct Liveness {
    /// The counters of the network path, which is the route to the client's present address.
    path: Arc<PathState>,
    /// The count of acknowledged packets when it was last read.
    last_count: u64,
    /// When that count was last seen to change.
    changed_at: Instant,
}

impl Liveness {
    pub(super) fn new(connection: &Connection) -> Liveness {
        Liveness { path: connection.path(), last_count: 0, changed_at: Instant::now() }
    }

    /// Looks up the connection's network path again. A client that changes its address gets a new path with a new
    /// count, and the old path's count stops. So the room calls this method when the path seems to have stalled.
    pub(super) fn refresh_path(&mut self, connection: &Connection) {
        self.path = connection.path();
    }

    /// Returns how many packets have been acknowledged on the path.
    pub(super) fn acknowledged_packets(&self) -> u64 {
        self.path.acknowledged()
    }

    /// Reads the count, and returns when the client was last known to be alive. That is `now` if it has acknowledged a
    /// packet since the last call.
    pub(super) fn last_alive(&mut self, now: Instant) -> Instant {
        let count = self.acknowledged_packets();
        if count != self.last_count {
            self.last_count = count;
            self.changed_at = now;
        }
        self.changed_at
    }
}
