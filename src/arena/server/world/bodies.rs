//! The state of every player and entity at the end of the last tick, in the one table that history and snapshots read.

use crate::rewind::BodyState;
use crate::time::Tick;

/// Every body by slot, with the players' slots first.
#[derive(Debug)]
pub(crate) struct BodyTable {
    states: Vec<Option<BodyState>>,
    changed: Vec<Tick>,
}

impl BodyTable {
    pub(crate) fn new(slots: usize) -> BodyTable {
        BodyTable { states: vec![None; slots], changed: vec![Tick(0); slots] }
    }

    /// Stores a slot's body for the tick `now`, and works out its velocity from the slot's previous state.
    #[inline]
    pub(crate) fn update(&mut self, slot: usize, state: Option<BodyState>, now: Tick) {
        let state = state.map(|state| state.following(self.states[slot].as_ref()));
        if state != self.states[slot] {
            self.states[slot] = state;
            // Tick 0 stands for "never", so a change in the room's very first tick counts as one in the next.
            self.changed[slot] = now.max(Tick(1));
        }
    }

    pub(crate) fn states(&self) -> &[Option<BodyState>] {
        &self.states
    }

    /// Returns, by slot, the tick in which each body last changed.
    pub(crate) fn changed(&self) -> &[Tick] {
        &self.changed
    }
}
