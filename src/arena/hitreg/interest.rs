//! A set of slots.

use serde::{Deserialize, Serialize};

/// Room for every player and prop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PlayerSet([u64; 3]);

const _: () = assert!(crate::protocol::MAX_PLAYERS + crate::arena::rules::MAX_PROPS <= 3 * 64);

impl PlayerSet {
    pub(crate) const ALL: PlayerSet = PlayerSet([u64::MAX; 3]);

    pub(crate) fn contains(&self, slot: usize) -> bool {
        self.0.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    pub(crate) fn insert(&mut self, slot: usize) {
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    pub(crate) fn or(self, other: PlayerSet) -> PlayerSet {
        PlayerSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub(crate) fn and(self, other: PlayerSet) -> PlayerSet {
        PlayerSet(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

/// The part of a room that one client may be sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InterestSet {
    pub(crate) slots: PlayerSet,
    /// A bit for each mover whose run it may know.
    pub(crate) movers: u64,
}

impl InterestSet {
    pub(crate) const ALL: InterestSet = InterestSet { slots: PlayerSet::ALL, movers: u64::MAX };

    pub(crate) fn or(self, other: InterestSet) -> InterestSet {
        InterestSet { slots: self.slots.or(other.slots), movers: self.movers | other.movers }
    }
}
