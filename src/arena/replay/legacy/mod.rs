//! Reads recordings of versions 1 and 2, and converts them to today's types. Nothing here writes a file.
//!
//! Only this module knows how those versions differed:
//!
//! - They have *props*: shapes that stopped shots, whose slots followed the players' and whose hitbox sets followed the first
//!   class's. Each prop becomes a kind of entity that is cover, with one entity in a slot after the stored entities.
//! - They store an entity in a player's pose, with its generation in the pose's life and weapon.
//! - Their header names one of four *revisions of judging*, which `judging.rs` describes.

mod frames;
mod header;
mod judging;
mod records;
mod shots;

#[cfg(all(test, feature = "server"))]
pub(crate) use self::header::migrate_and_read_rules;
pub(crate) use self::records::LegacyTickReader;
use crate::rewind::EntityId;

/// The props' hitbox sets came after the first class's two.
const FIRST_PROP_STANCE: u8 = 2;
/// No prop is ever replaced by another, so each prop's entity has this generation.
const PROP_GENERATION: u16 = 1;

/// What the header of an old recording says about the layout and the meaning of its records.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LegacyFormat {
    judging_revision: u32,
    player_slots: usize,
    prop_count: u8,
    /// How many slots the recording has for entities, without those that are added for its props.
    entity_slots: usize,
    class_count: u8,
    /// How many kinds of entity the recording has, without those that are added for its props.
    kind_count: u8,
}

impl LegacyFormat {
    /// Returns today's number for the hitbox set that an old recording calls `stance`.
    fn hitbox_set(&self, stance: u8) -> u8 {
        match stance.checked_sub(FIRST_PROP_STANCE) {
            None => stance,
            Some(prop) if prop < self.prop_count => 2 * self.class_count + self.kind_of_prop(prop),
            Some(_) => stance - self.prop_count,
        }
    }

    fn kind_of_prop(&self, prop: u8) -> u8 {
        self.kind_count.wrapping_add(prop)
    }

    fn entity_of_prop(&self, prop: u8) -> EntityId {
        EntityId { slot: self.entity_slots as u16 + u16::from(prop), generation: PROP_GENERATION }
    }
}
