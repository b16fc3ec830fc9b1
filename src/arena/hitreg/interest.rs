//! Defines the bit sets of players and movers (lifts and doors) that interest management works with.
//!
//! The server uses the sets to record what each client may be sent. Hit registration uses them to limit a shot to the
//! players that the shooter's client was drawing.

use serde::{Deserialize, Serialize};

use crate::protocol::MAX_PLAYERS;
use crate::rewind::MoverRun;

const _: () = assert!(MAX_PLAYERS <= u128::BITS as usize);

/// A set of players, with one bit for each slot. A slot is a player's index in the room, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PlayerSet(pub(crate) u128);

impl PlayerSet {
    pub(crate) const NONE: PlayerSet = PlayerSet(0);
    pub(crate) const ALL: PlayerSet = PlayerSet(u128::MAX);

    pub(crate) fn contains(&self, slot: usize) -> bool {
        slot < MAX_PLAYERS && self.0 >> slot & 1 == 1
    }

    /// Adds a player. `slot` must be below `MAX_PLAYERS`.
    pub(crate) fn insert(&mut self, slot: usize) {
        self.0 |= 1 << slot;
    }

    pub(crate) fn union(self, other: PlayerSet) -> PlayerSet {
        PlayerSet(self.0 | other.0)
    }

    pub(crate) fn intersection(self, other: PlayerSet) -> PlayerSet {
        PlayerSet(self.0 & other.0)
    }

    /// Returns the players that are in this set and not in `other`.
    pub(crate) fn without(self, other: PlayerSet) -> PlayerSet {
        PlayerSet(self.0 & !other.0)
    }
}

/// The players and the movers whose state one client may be sent in one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InterestSet {
    pub(crate) players: PlayerSet,
    /// A bit for each mover whose run the client may be sent. A run is the schedule on which a triggered mover travels.
    pub(crate) movers: u64,
}

impl InterestSet {
    pub(crate) const ALL: InterestSet = InterestSet { players: PlayerSet::ALL, movers: u64::MAX };

    pub(crate) fn union(self, other: InterestSet) -> InterestSet {
        InterestSet { players: self.players.union(other.players), movers: self.movers | other.movers }
    }

    /// Returns `runs`, which has one entry for each mover, with the runs that the client may not be sent replaced by
    /// the default. A mover that is outside this set therefore appears never to have been triggered. `buffer` is
    /// scratch space for the result.
    pub(crate) fn known_runs<'a>(&self, runs: &'a [MoverRun], buffer: &'a mut Vec<MoverRun>) -> &'a [MoverRun] {
        if self.movers == u64::MAX {
            return runs;
        }
        let known = |(mover, &run)| if self.movers >> mover & 1 == 1 { run } else { MoverRun::default() };
        buffer.clear();
        buffer.extend((0u32..).zip(runs).map(known));
        buffer
    }
}
