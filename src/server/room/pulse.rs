//! Whether a client's machine is still there. It acknowledges packets even while its game sends nothing.

use std::sync::Arc;

use quinn::Connection;
use tokio::time::Instant;

use crate::net::PathState;

pub(super) struct Pulse {
    path: Arc<PathState>,
    acknowledged: u64,
    at: Instant,
}

impl Pulse {
    pub(super) fn new(connection: &Connection) -> Pulse {
        Pulse { path: PathState::of(connection), acknowledged: 0, at: Instant::now() }
    }

    /// Looks for the connection's path again, since a client that seems gone may only have moved.
    pub(super) fn follow(&mut self, connection: &Connection) {
        self.path = PathState::of(connection);
    }

    /// How many packets have been acknowledged on the path.
    pub(super) fn acknowledged(&self) -> u64 {
        self.path.acknowledged()
    }

    /// When that count was last seen to change.
    pub(super) fn take(&mut self, now: Instant) -> Instant {
        if self.acknowledged != self.acknowledged() {
            (self.acknowledged, self.at) = (self.acknowledged(), now);
        }
        self.at
    }
}
