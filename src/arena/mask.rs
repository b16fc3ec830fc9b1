//! A set of slots.

use serde::{Deserialize, Serialize};

/// Room for every player and prop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mask([u64; 3]);

const _: () = assert!(crate::protocol::MAX_PLAYERS + super::rules::MAX_PROPS <= 3 * 64);

impl Mask {
    pub(super) const ALL: Mask = Mask([u64::MAX; 3]);

    pub(super) fn contains(&self, slot: usize) -> bool {
        self.0.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    pub(super) fn insert(&mut self, slot: usize) {
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    pub(super) fn or(self, other: Mask) -> Mask {
        Mask(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub(super) fn and(self, other: Mask) -> Mask {
        Mask(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

/// The part of a room that one client may be sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Shown {
    pub(super) slots: Mask,
    /// A bit for each mover whose run it may know.
    pub(super) movers: u64,
}

impl Shown {
    pub(super) const ALL: Shown = Shown { slots: Mask::ALL, movers: u64::MAX };

    pub(super) fn or(self, other: Shown) -> Shown {
        Shown { slots: self.slots.or(other.slots), movers: self.movers | other.movers }
    }
}
