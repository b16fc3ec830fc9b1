//! Converts a shooter's rules, the local player's weapons and the scoreboard to JSON.
//!
//! The shooter's calls from JavaScript return these values. `web/client/types/arena.ts` describes them as `Rules`,
//! `Carried` and `Scoreboard`.

use serde_json::{Value, json};
use tickback::arena::{ArenaClient, Class, Mover, Row, Scoreboard, Volume};

use crate::notices::player_to_json;

/// Returns the room's rules, which stay the same until the map changes. The tables that the server serialises, such as
/// a weapon or a kind of entity, keep their own snake-case keys. `objective` holds the settings of the game's own
/// rules, such as capture the flag. `predictsMovement` is false if the room has custom movement code that this build
/// lacks.
pub(super) fn rules_to_json(arena: &ArenaClient) -> Value {
    json!({
        "weapons": arena.weapons(),
        "classes": Value::from_iter(arena.classes().iter().map(class_to_json)),
        "entityKinds": arena.entity_kinds(),
        "pickups": arena.pickups(),
        "movers": Value::from_iter(arena.movers().iter().map(mover_to_json)),
        "volumes": Value::from_iter(arena.volumes().iter().map(volume_to_json)),
        "settings": arena.settings::<Value>().unwrap_or_default(),
        "objective": arena.objective::<Value>().unwrap_or_default(),
        "predictsMovement": arena.predicts_movement(),
    })
}

/// Describes a player class.
fn class_to_json(class: &Class) -> Value {
    json!({
        "name": class.name,
        "health": class.health,
        "armour": class.armour,
        "weapons": class.weapons,
        "movement": class.movement,
    })
}

/// Describes a lift or a door, with nine coordinates for each triangle of its mesh. `travel` is the offset to the far
/// end of its path, in metres.
fn mover_to_json(mover: &Mover) -> Value {
    let triangles = Value::from_iter(mover.mesh().triangles().flatten().flatten());
    json!({"name": mover.name(), "travel": mover.travel(), "triangles": triangles})
}

/// Describes a trigger volume, such as a jump pad or a ladder, by the name of its kind and its bounding box.
fn volume_to_json(volume: &Volume) -> Value {
    // serde writes a variant with fields as an object whose only key is the variant's name, and any other as a string.
    let kind = json!(volume.kind);
    let kind_name = kind.as_object().and_then(|object| object.keys().next().map(String::as_str)).or(kind.as_str());
    let [min, max] = volume.bounds();
    json!({"name": volume.name, "kind": kind_name, "min": min, "max": max})
}

/// Returns each weapon that the local player carries, with its predicted ammunition. `rounds` are in the magazine, and
/// `reserve` are spare. Null means no magazine, or an unlimited reserve.
pub(super) fn carried_weapons_to_json(arena: &ArenaClient) -> Value {
    let describe = |weapon| {
        let ammunition = arena.ammunition(weapon)?;
        Some(json!({"weapon": weapon, "rounds": ammunition.rounds, "reserve": ammunition.reserve}))
    };
    (0..arena.weapons().len() as u8).filter_map(describe).collect()
}

/// Returns the teams' scores, and a row for each player.
pub(super) fn scoreboard_to_json(scoreboard: &Scoreboard) -> Value {
    json!({"teamScores": scoreboard.team_scores(), "rows": Value::from_iter(scoreboard.rows().map(row_to_json))})
}

/// Describes one player's line of the scoreboard. `stats` holds the game mode's own counters, by name.
fn row_to_json(row: &Row) -> Value {
    json!({
        "player": player_to_json(&row.player),
        "score": row.score,
        "kills": row.kills,
        "deaths": row.deaths,
        "stats": row.stats,
        "roundTripMs": row.round_trip.map(|round_trip| round_trip.as_millis() as u32),
    })
}
