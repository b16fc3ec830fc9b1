//! The driver's agenda: the connections that want a turn, and the times at which rooms want to be woken. Any task adds
//! to the agenda, and the driver works it off.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use tokio::time::Instant;

use super::state::{ConnectionCell, ConnectionState, wake};
use crate::lock;

/// The work that is waiting for the driver. No other lock is ever taken while the agenda's lock is held.
#[derive(Default)]
pub(super) struct Agenda(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// The connections that want a turn. Each is here once at most.
    connections: VecDeque<Arc<ConnectionCell>>,
    /// The times of the coming ticks, each with the rooms that are waiting for it. A tick that has been announced, and
    /// that no room is waiting for yet, has an empty list.
    ticks: BTreeMap<Instant, Vec<Waker>>,
    /// The time at which the driver last read the socket and woke the rooms that were due.
    woken_up_to: Option<Instant>,
    /// The driver, while it is asleep.
    driver: Option<Waker>,
}

impl Agenda {
    /// Calls `change` on the state of a connection, and puts the connection on the agenda if it then needs the driver.
    pub(super) fn update<T>(&self, cell: &Arc<ConnectionCell>, change: impl FnOnce(&mut ConnectionState) -> T) -> T {
        let mut state = lock(&cell.state);
        let result = change(&mut state);
        if state.take_driver_request() {
            let mut entries = lock(&self.0);
            entries.connections.push_back(Arc::clone(cell));
            wake(&mut entries.driver);
        }
        result
    }

    /// Returns ready once the driver has read the socket at `due` or later, and otherwise has `room` woken then.
    ///
    /// `next_due` announces the room's following tick. The driver can then set its timer for that tick straight away,
    /// and knows that the socket will soon be read again.
    pub(super) fn poll_tick(&self, room: &Waker, due: Instant, next_due: Option<Instant>) -> Poll<()> {
        let mut entries = lock(&self.0);
        if entries.woken_up_to >= Some(due) {
            return Poll::Ready(());
        }
        if entries.ticks.first_key_value().is_none_or(|(&first, _)| due < first) {
            wake(&mut entries.driver);
        }
        let rooms = entries.ticks.entry(due).or_default();
        if !rooms.iter().any(|waiting| waiting.will_wake(room)) {
            rooms.push(room.clone());
        }
        if let Some(next_due) = next_due {
            entries.ticks.entry(next_due).or_default();
        }
        Poll::Pending
    }

    /// Wakes the rooms whose ticks were due at `read_at`, which is when the driver read the socket.
    pub(super) fn wake_rooms(&self, read_at: Instant) {
        let mut entries = lock(&self.0);
        entries.woken_up_to = Some(read_at);
        while let Some(tick) = entries.ticks.first_entry().filter(|tick| *tick.key() <= read_at) {
            tick.remove().into_iter().for_each(Waker::wake);
        }
    }

    /// Takes the connection that has waited longest for its turn.
    pub(super) fn next_connection(&self) -> Option<Arc<ConnectionCell>> {
        lock(&self.0).connections.pop_front()
    }

    /// Returns what is on the agenda, and has `driver` woken if more is added.
    pub(super) fn watch(&self, driver: &Waker) -> Outlook {
        let mut entries = lock(&self.0);
        entries.driver = Some(driver.clone());
        Outlook {
            has_connections: !entries.connections.is_empty(),
            next_tick: entries.ticks.first_key_value().map(|(&due, _)| due),
        }
    }

    /// Wakes the driver, so that it looks at a change that is not on the agenda.
    pub(super) fn wake_driver(&self) {
        wake(&mut lock(&self.0).driver);
    }
}

/// A summary of the agenda, from which the driver decides how long to sleep.
pub(super) struct Outlook {
    pub(super) has_connections: bool,
    pub(super) next_tick: Option<Instant>,
}
