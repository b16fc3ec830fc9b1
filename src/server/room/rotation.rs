//! Gives a `RoomMachine` (a room's logic, with no I/O) the maps of a `RoomKind`, which is one of the config's room
//! tables. If the game mode panics while a map opens, the panic is caught here, so that only that room fails.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::config::RoomKind;
use crate::mode::{Blueprint, Outbox, Phase, Room};
use crate::protocol::{Malformed, Message, Player, PlayerId};
use crate::room::MapRotation;

impl MapRotation for RoomKind {
    /// Returns the checked rules and level of the map that a room plays after `map_changes` changes of map.
    fn blueprint(&self, map_changes: usize) -> &Blueprint {
        self.blueprint_after_map_changes(map_changes)
    }

    fn has_several_maps(&self) -> bool {
        !self.rotation.is_empty()
    }

    /// Makes the mode's room for the map that follows `map_changes` changes, from a random `seed`, or a `FailedRoom` if
    /// the mode panics.
    fn open(&self, map_changes: usize, seed: u64) -> Box<dyn Room> {
        let open = || (self.blueprint_after_map_changes(map_changes).open_room)(seed);
        catch_unwind(AssertUnwindSafe(open)).unwrap_or_else(|_| Box::new(FailedRoom))
    }
}

/// The stand-in for a room whose mode panicked as it opened. It panics when its first client joins, so that the room
/// closes in the usual way and that client is told why.
struct FailedRoom;

impl Room for FailedRoom {
    fn join(&mut self, _: &Player, _: &mut Outbox) {
        resume_unwind(Box::new(()));
    }

    fn leave(&mut self, _: PlayerId, _: &mut Outbox) {}

    fn receive(&mut self, _: PlayerId, _: Message<'_>, _: &mut Outbox) -> Result<(), Malformed> {
        Ok(())
    }

    fn tick(&mut self, _: &mut Outbox) -> Phase {
        Phase::Playing
    }
}
