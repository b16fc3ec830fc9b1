//! The state of every body (player or entity) at the end of the last tick.
//!
//! The `World` updates this table once in each tick. The lag compensation history, the snapshots and the visibility
//! test all read from it.

use crate::rewind::BodyState;
use crate::time::Tick;

/// The state of every body, indexed by slot. The players' slots come first, and the entities' slots follow.
#[derive(Debug)]
pub(crate) struct BodyTable {
    states: Vec<Option<BodyState>>,
    /// The tick in which each slot last changed.
    changed: Vec<Tick>,
}

impl BodyTable {
    pub(crate) fn new(slots: usize) -> BodyTable {
        BodyTable { states: vec![None; slots], changed: vec![Tick(0); slots] }
    }

    /// Stores a slot's body for the tick `now`, or `None` to empty the slot, and works out its velocity from the slot's
    /// previous state.
    #[inline]
    pub(crate) fn update(&mut self, slot: usize, state: Option<BodyState>, now: Tick) {
        let state = state.map(|state| state.with_velocity_from(self.states[slot].as_ref()));
        if state != self.states[slot] {
            self.states[slot] = state;
            // Tick 0 stands for "never", so a change in the room's very first tick counts as one in the next.
            self.changed[slot] = now.max(Tick(1));
        }
    }

    /// Returns the body in each slot, or `None` for an empty slot.
    pub(crate) fn states(&self) -> &[Option<BodyState>] {
        &self.states
    }

    /// Returns the tick in which each body last changed, by slot. Tick 0 means that the slot has never changed.
    pub(crate) fn changed(&self) -> &[Tick] {
        &self.changed
    }
}
