//! Opens a mode's room on one of its maps.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::handle::RoomHandle;
use crate::hosting::About;
use crate::mode::{Outbox, Phase, Room};
use crate::protocol::{Malformed, Message, Player, PlayerId};

/// On the map that `handle` is now on.
pub(super) fn open(handle: &RoomHandle, seed: u64) -> Box<dyn Room> {
    catch_unwind(AssertUnwindSafe(|| (handle.blueprint().open)(seed))).unwrap_or_else(|_| Box::new(Unopened))
}

/// The room as it is after this many changes of map.
pub(super) fn about(handle: &RoomHandle, map_changes: usize, tick_zero_us: i64) -> About {
    let kind = &handle.kind;
    About::new(&handle.name, &*kind.mode, kind.after(map_changes), kind.grace, tick_zero_us)
}

/// Stands in for a room whose mode panicked as it opened. It fails once a client is there to be told.
struct Unopened;

impl Room for Unopened {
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
