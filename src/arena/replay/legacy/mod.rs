//! Reads recordings of format versions 1 and 2, and converts them to the current types. The arena's `MatchReader` calls
//! this module for an old file. Nothing here writes a file.
//!
//! Only this module knows how those versions differ from the current version:
//!
//! - They have *props*, which are shapes that stop shots. The props' slots follow the players' slots, and the props'
//!   hitbox sets follow those of the first player class. Each prop is converted to a kind of entity that stops shots,
//!   with one entity in a slot after the stored entities.
//! - They store an entity in the fields of a player's pose, with the entity's generation in `life` and `weapon`.
//! - Their header names one of four *revisions of judging* (of hit registration), which `judging.rs` describes.

mod frames;
mod header;
mod judging;
mod records;
mod shots;

#[cfg(all(test, feature = "server"))]
pub(crate) use self::header::migrate_and_read_rules;
pub(crate) use self::records::LegacyTickReader;
use crate::rewind::EntityId;

/// The number of the first prop's hitbox set. Sets 0 and 1 are the first class's, standing and crouched.
const FIRST_PROP_STANCE: u8 = 2;
/// The generation of each prop's entity, which is the counter that tells the occupants of a slot apart. It is constant
/// because no prop is ever replaced.
const PROP_GENERATION: u16 = 1;

/// The layout and the meaning of an old recording's records, as its header gives them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LegacyFormat {
    /// The revision of hit registration that the recording's server had, from 1 to 4.
    judging_revision: u32,
    player_slots: usize,
    prop_count: u8,
    /// The number of slots for entities, not counting the slots that are added for props.
    entity_slots: usize,
    /// The number of player classes. Each class has two hitbox sets.
    class_count: u8,
    /// The number of kinds of entity, not counting the kinds that are added for props.
    kind_count: u8,
}

impl LegacyFormat {
    /// Returns the current number of the hitbox set that an old recording numbers `stance`.
    fn hitbox_set(&self, stance: u8) -> u8 {
        match stance.checked_sub(FIRST_PROP_STANCE) {
            None => stance,
            Some(prop) if prop < self.prop_count => 2 * self.class_count + self.kind_of_prop(prop),
            Some(_) => stance - self.prop_count,
        }
    }

    /// Returns the kind of entity that the prop with the number `prop` is converted to.
    fn kind_of_prop(&self, prop: u8) -> u8 {
        self.kind_count.wrapping_add(prop)
    }

    /// Returns the id of the entity that the prop with the number `prop` is converted to.
    fn entity_of_prop(&self, prop: u8) -> EntityId {
        EntityId { slot: self.entity_slots as u16 + u16::from(prop), generation: PROP_GENERATION }
    }
}
