//! What does not change in a room, what the player carries, and the scoreboard.

use serde_json::{Value, json};
use tickback::arena::{ArenaClient, Class, Mover, Row, Scoreboard, Volume};

/// What comes from the config keeps the config's own keys.
pub(super) fn rules(arena: &ArenaClient) -> Value {
    let class = |it: &Class| json!({"name": it.name, "health": it.health, "armour": it.armour, "weapons": it.weapons, "movement": it.movement});
    let mover = |it: &Mover| {
        let triangles = Value::from_iter(it.mesh().triangles().flatten().flatten());
        json!({"name": it.name(), "travel": it.travel(), "triangles": triangles})
    };
    let volume = |it: &Volume| {
        let (kind, [min, max]) = (json!(it.kind), it.bounds());
        let kind = kind.as_object().and_then(|it| it.keys().next().map(String::as_str)).or(kind.as_str());
        json!({"name": it.name, "kind": kind, "min": min, "max": max})
    };
    json!({
        "weapons": arena.weapons(),
        "classes": Value::from_iter(arena.classes().iter().map(class)),
        "entityKinds": arena.entity_kinds(),
        "pickups": arena.pickups(),
        "movers": Value::from_iter(arena.movers().iter().map(mover)),
        "volumes": Value::from_iter(arena.volumes().iter().map(volume)),
        "settings": arena.settings::<Value>().unwrap_or_default(),
        "objective": arena.objective::<Value>().unwrap_or_default(),
        "predictsMovement": arena.predicts_movement(),
    })
}

pub(super) fn carried(arena: &ArenaClient) -> Value {
    let left = |weapon| {
        arena.ammunition(weapon).map(|it| json!({"weapon": weapon, "rounds": it.rounds, "reserve": it.reserve}))
    };
    (0..arena.weapons().len() as u8).filter_map(left).collect()
}

pub(super) fn scoreboard(scoreboard: &Scoreboard) -> Value {
    let row = |it: &Row| {
        json!({
            "player": crate::notices::player(&it.player),
            "score": it.score,
            "kills": it.kills,
            "deaths": it.deaths,
            "stats": it.stats,
            "roundTripMs": it.round_trip.map(|time| time.as_millis() as u32),
        })
    };
    json!({"teamScores": scoreboard.team_scores(), "rows": Value::from_iter(scoreboard.rows().map(row))})
}
