//! The state that the driver, the rooms and the connections' tasks share, and the steps that more than one of them
//! takes: reading the socket, giving a connection a turn, and sending a batch.
//!
//! Locks are taken in this order only: the router, then one connection, then the agenda.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::agenda::Agenda;
use super::router::Router;
use super::sending::{SendBacklog, SendBuffers};
use super::socket::{PacketBatch, ServerSocket};
use super::state::ConnectionCell;
use crate::lock;

/// For this long after a read, its time can stand for the present. This bounds the error that batching adds to one
/// sample of the round trip.
const FRESH_READ: Duration = Duration::from_micros(250);

/// The shared state of one endpoint.
pub(super) struct Transport {
    pub(super) socket: Arc<dyn ServerSocket>,
    pub(super) router: Mutex<Router>,
    pub(super) agenda: Agenda,
    pub(super) backlog: SendBacklog,
    /// The send buffers that no task is using. There is at most one set for each thread.
    pub(super) spare_buffers: Mutex<Vec<SendBuffers>>,
}

impl Transport {
    /// Calls `change` on the router, and then sends the responses that the router has queued.
    pub(super) fn with_router<T>(&self, change: impl FnOnce(&mut Router) -> T) -> T {
        let mut router = lock(&self.router);
        let result = change(&mut router);
        self.send(&mut router.responses);
        result
    }

    /// Reads the socket, and returns the time of that read.
    pub(super) fn read(&self) -> Instant {
        self.with_router(|router| {
            router.read(&*self.socket, &self.agenda);
            router.read_at
        })
    }

    /// Returns the time at which to send packets now. Packets that are still in the socket could no longer count as
    /// arriving before that time, so this reads the socket first, unless it has only just been read.
    pub(super) fn time_for_sending(&self) -> Instant {
        self.with_router(|router| {
            if router.read_at.elapsed() > FRESH_READ {
                router.read(&*self.socket, &self.agenda);
                if router.is_behind {
                    self.agenda.wake_driver();
                }
            }
            router.read_at
        })
    }

    /// Gives a connection a turn at the time `now`, and adds its packets to `buffers`.
    pub(super) fn give_turn(&self, cell: &Arc<ConnectionCell>, now: Instant, buffers: &mut SendBuffers) {
        let events = self.agenda.update(cell, |state| state.take_turn(now, self.socket.max_segments(), buffers));
        if !events.is_empty() {
            lock(&self.router).handle_events(cell, events, &self.agenda);
        }
    }

    /// Sends the packets of `batch`, and empties it. The driver sends any packets that the socket cannot take yet.
    pub(super) fn send(&self, batch: &mut PacketBatch) {
        if !batch.is_empty() && !self.backlog.send(&*self.socket, batch) {
            self.agenda.wake_driver();
        }
    }
}
