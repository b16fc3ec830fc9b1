//! Converts a shooter's rules and its scoreboard to dictionaries for GDScript.
//!
//! `TickbackNativeArena` returns these dictionaries, and the add-on copies them into its classes `TickbackRules`,
//! `TickbackScoreboard` and `TickbackRow`. The rules are the room's weapons, classes and other settings, and stay the
//! same until the map changes. `record!` builds a dictionary, in which a missing number is -1 and a missing name is
//! empty.

use godot::prelude::*;
use serde_json::Value;
use tickback::arena::{ArenaClient, Class, EntityKind, Mover, Pickup, Row, Scoreboard, Volume, VolumeKind};

use super::hitboxes::local_hitbox_record;
use crate::convert::{ToScript, record, to_array, to_dictionary, via_json};

/// Returns the fields of a `TickbackRules` for the client's room. `objective` holds the settings of the game's own
/// rules, such as capture the flag. `predicts_movement` is false if the room has custom movement code that this build
/// lacks.
pub(super) fn rules_record(arena: &ArenaClient) -> Variant {
    record! {
        weapons: to_array(arena.weapons().iter().map(via_json)),
        classes: to_array(arena.classes()),
        entity_kinds: to_array(arena.entity_kinds().iter().map(|kind| &kind.name)),
        entity_kind_details: to_array(arena.entity_kinds()),
        pickups: to_array(arena.pickups()),
        movers: to_array(arena.movers()),
        volumes: to_array(arena.volumes()),
        settings: arena.settings::<Value>().unwrap_or_default(),
        objective: arena.objective::<Value>().unwrap_or_default(),
        predicts_movement: arena.predicts_movement(),
    }
}

/// Describes a type of game object, such as a flag. Cover, such as a shield, stops shots and takes no damage.
impl ToScript for EntityKind {
    fn to_script(&self) -> Variant {
        record! { is_cover: self.is_cover, hitboxes: to_array(self.hitboxes.iter().map(local_hitbox_record)) }
    }
}

/// Describes a player class. `weapons` holds indices into the room's weapons.
impl ToScript for Class {
    fn to_script(&self) -> Variant {
        record! {
            name: self.name,
            health: self.health,
            armour: self.armour,
            weapons: to_array(&self.weapons),
            movement: via_json(&self.movement),
        }
    }
}

/// Describes where a pickup is and what it gives. `weapon` and `ammo_for` are indices into the room's weapons.
impl ToScript for Pickup {
    fn to_script(&self) -> Variant {
        record! {
            name: self.name,
            position: self.position,
            health: self.health,
            armour: self.armour,
            weapon: self.weapon,
            ammo: self.ammo,
            ammo_for: self.ammo_for,
            respawn_ms: self.respawn_ms,
        }
    }
}

/// Describes a lift or a door. `travel` is the offset to the far end of its path, in metres, and `faces` has three
/// corners for each triangle.
impl ToScript for Mover {
    fn to_script(&self) -> Variant {
        record! { name: self.name(), travel: self.travel(), faces: self.mesh() }
    }
}

/// Describes a trigger volume, such as a jump pad. A `zone` has no effect of its own on a player.
impl ToScript for Volume {
    fn to_script(&self) -> Variant {
        let kind = match self.kind {
            VolumeKind::Pad { .. } | VolumeKind::AimedPad { .. } => "pad",
            VolumeKind::Teleporter { .. } => "teleporter",
            VolumeKind::Ladder { .. } => "ladder",
            VolumeKind::Hurt { .. } => "hurt",
            _ => "zone",
        };
        let [min, max] = self.bounds().map(Vector3::from_array);
        record! { name: self.name, kind: kind, bounds: Aabb::new(min, max - min) }
    }
}

impl ToScript for Scoreboard {
    fn to_script(&self) -> Variant {
        record! { team_scores: self.team_scores(), rows: to_array(self.rows()) }
    }
}

/// Describes one player's line of the scoreboard. `stats` holds the game mode's own counters, by name.
impl ToScript for Row {
    fn to_script(&self) -> Variant {
        record! {
            player: self.player,
            score: self.score,
            kills: self.kills,
            deaths: self.deaths,
            stats: to_dictionary(&self.stats),
            round_trip_ms: self.round_trip.map(|round_trip| round_trip.as_millis() as u32),
        }
    }
}
