//! Where every player truly was. Only a simulation has it, and its bots measure what they are sent against it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use crate::lock;
use crate::rewind::History;

type Kept = Mutex<Option<History>>;

/// One room's last ticks. A clone shares them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Truth(Arc<Kept>);

/// Each room's by its name, for as long as the room or a bot holds it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Truths(Arc<Mutex<BTreeMap<String, Weak<Kept>>>>);

impl Truth {
    /// Takes the newest tick of the room's own history.
    pub(super) fn follow(&self, history: &History) {
        let Some((now, poses)) = history.newest().and_then(|now| Some((now, history.poses(now)?))) else { return };
        let mut kept = lock(&self.0);
        kept.take_if(|it| it.newest().and_then(|then| it.poses(then)).is_some_and(|it| it.len() != poses.len()));
        kept.get_or_insert_with(|| History::new(poses.len())).record_with_runs(now, poses, history.runs(now));
    }

    /// `None` if the room has told none.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&History) -> T) -> Option<T> {
        lock(&self.0).as_ref().map(read)
    }
}

impl PartialEq for Truth {
    fn eq(&self, other: &Truth) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Truths {
    pub(crate) fn of(&self, room: &str) -> Truth {
        let mut all = lock(&self.0);
        all.retain(|_, kept| kept.strong_count() > 0);
        let kept = all.get(room).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(room.into(), Arc::downgrade(&kept));
        Truth(kept)
    }
}
