//! What does not change in a room, and its scoreboard.

use godot::prelude::*;
use serde_json::Value;
use tickback::arena::{ArenaClient, Class, Mover, Pickup, Row, Scoreboard, Volume, VolumeKind};

use crate::plain::{Plain, json, list, record, table};

/// The fields of `TickbackRules`.
pub(super) fn room(arena: &ArenaClient) -> Variant {
    record! {
        weapons: list(arena.weapons().iter().map(json)),
        classes: list(arena.classes()),
        entity_kinds: list(arena.entity_kinds().iter().map(|kind| &kind.name)),
        pickups: list(arena.pickups()),
        movers: list(arena.movers()),
        volumes: list(arena.volumes()),
        settings: arena.settings::<Value>().unwrap_or_default(),
        objective: arena.objective::<Value>().unwrap_or_default(),
        predicts_movement: arena.predicts_movement(),
    }
}

impl Plain for Class {
    fn plain(&self) -> Variant {
        record! {
            name: self.name,
            health: self.health,
            armour: self.armour,
            weapons: list(&self.weapons),
            movement: json(&self.movement),
        }
    }
}

impl Plain for Pickup {
    fn plain(&self) -> Variant {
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

impl Plain for Mover {
    fn plain(&self) -> Variant {
        record! { name: self.name(), travel: self.travel(), faces: self.mesh() }
    }
}

impl Plain for Volume {
    fn plain(&self) -> Variant {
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

impl Plain for Scoreboard {
    fn plain(&self) -> Variant {
        record! { team_scores: self.team_scores(), rows: list(self.rows()) }
    }
}

impl Plain for Row {
    fn plain(&self) -> Variant {
        record! {
            player: self.player,
            score: self.score,
            kills: self.kills,
            deaths: self.deaths,
            stats: table(&self.stats),
            round_trip_ms: self.round_trip.map(|time| time.as_millis() as u32),
        }
    }
}
