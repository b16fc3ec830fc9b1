//! Spreads the rooms' ticks over a few *phases*, which are offsets within the length of a tick.
//!
//! Rooms of one phase share a wake-up and a read of the socket, so few phases cost least. But those rooms run one after
//! another, so a phase with hundreds of players would send its last snapshots late.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::lock;
use crate::time::Tick;

/// The phases in the order in which they come into use, in eighths of a tick. Each lies midway between earlier ones.
const OFFSETS_IN_EIGHTHS: [u32; 8] = [0, 4, 2, 6, 1, 5, 3, 7];
/// A phase takes rooms until they have this many places for players, and then the next phase comes into use.
const PLAYERS_PER_PHASE: usize = 64;

/// The number of places for players in each phase's rooms.
#[derive(Default)]
pub(crate) struct Phases(Arc<Mutex<[usize; OFFSETS_IN_EIGHTHS.len()]>>);

/// One room's share of a phase, which is given up when this value is dropped.
pub(super) struct Phase {
    phases: Phases,
    index: usize,
    players: usize,
}

impl Phases {
    /// Returns the phase for a room of up to `players`: the first one that has space, or else the emptiest.
    pub(super) fn choose(&self, players: usize) -> Phase {
        let mut loads = lock(&self.0);
        let with_space = loads.iter().position(|&load| load + players <= PLAYERS_PER_PHASE);
        let emptiest = || (0..loads.len()).min_by_key(|&index| loads[index]).unwrap_or_default();
        let index = with_space.unwrap_or_else(emptiest);
        loads[index] += players;
        Phase { phases: Phases(Arc::clone(&self.0)), index, players }
    }
}

impl Phase {
    /// Returns how long after each of the server's ticks the room's own tick is due.
    pub(super) fn offset(&self) -> Duration {
        Tick(1).elapsed() * OFFSETS_IN_EIGHTHS[self.index] / OFFSETS_IN_EIGHTHS.len() as u32
    }
}

impl Drop for Phase {
    fn drop(&mut self) {
        lock(&self.phases.0)[self.index] -= self.players;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rooms_share_a_phase_until_it_is_full_and_then_spread_evenly() {
        let phases = Phases::default();
        let mut rooms: Vec<_> = (0..40).map(|_| phases.choose(16)).collect();
        assert!(rooms[..4].iter().all(|room| room.offset().is_zero()));
        assert_eq!(rooms[4].offset(), Tick(1).elapsed() / 2);
        assert_eq!(*lock(&phases.0), [80; 8]);
        rooms.clear();
        assert_eq!(*lock(&phases.0), [0; 8]);
    }

    #[test]
    fn a_room_that_is_larger_than_a_phase_gets_one_to_itself() {
        let phases = Phases::default();
        let rooms = [128, 128, 2].map(|players| phases.choose(players));
        assert_eq!(rooms.each_ref().map(|room| room.index), [0, 1, 2]);
    }
}
