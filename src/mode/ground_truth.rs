//! A side channel from a room (the server's side of a match) to the bots of a simulation (`tickback sim`), so that the
//! bots can compare the messages that they received with the room's true state. The channel exists only in a
//! simulation, where the server and its bots share a process and a virtual clock.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use super::Extensions;
use crate::lock;

/// The values that one room shares with its bots, at most one of each type. A clone refers to the same values.
///
/// A room gets its handle from [`Outbox::ground_truth`](super::Outbox::ground_truth), and a bot from
/// [`Orders::ground_truth`](super::Orders::ground_truth). A bot should use the values only for measurements, and never
/// to decide how to play.
#[derive(Clone, Default)]
pub struct GroundTruth(Arc<Mutex<Extensions>>);

impl GroundTruth {
    /// Lets `update` set or change the shared value of type `T`, which is `None` at first.
    pub fn update<T: Any + Send>(&self, update: impl FnOnce(&mut Option<T>)) {
        update(lock(&self.0).get());
    }

    /// Calls `read` with the shared value of type `T`, and returns the result. Returns `None` if the room has set no
    /// such value.
    pub fn read<T: Any + Send, R>(&self, read: impl FnOnce(&T) -> R) -> Option<R> {
        lock(&self.0).get::<Option<T>>().as_ref().map(read)
    }
}

impl PartialEq for GroundTruth {
    fn eq(&self, other: &GroundTruth) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for GroundTruth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("GroundTruth")
    }
}

/// The ground truth of each room of a simulation, by the room's name. An entry lasts while the room or a bot holds a
/// handle to the entry.
#[derive(Clone, Debug, Default)]
pub(crate) struct GroundTruths(Arc<Mutex<BTreeMap<String, Weak<Mutex<Extensions>>>>>);

impl GroundTruths {
    /// Returns the ground truth of the room named `room`, which is created on first use.
    pub(crate) fn for_room(&self, room: &str) -> GroundTruth {
        let mut by_room = lock(&self.0);
        by_room.retain(|_, shared| shared.strong_count() > 0);
        let shared = by_room.get(room).and_then(Weak::upgrade).unwrap_or_default();
        by_room.insert(room.into(), Arc::downgrade(&shared));
        GroundTruth(shared)
    }
}
