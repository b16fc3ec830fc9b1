//! The lines of `tickback replay --trace` as types, with the keys that `docs/recordings.md` lists.

use glam::Vec3;
use serde::{Deserialize, Deserializer};

fn vector<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec3, D::Error> {
    <[f32; 3]>::deserialize(deserializer).map(Vec3::from)
}

fn optional_vector<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec3>, D::Error> {
    Ok(Option::<[f32; 3]>::deserialize(deserializer)?.map(Vec3::from))
}

fn vectors<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec3>, D::Error> {
    Ok(Vec::<[f32; 3]>::deserialize(deserializer)?.into_iter().map(Vec3::from).collect())
}

#[derive(Debug, Deserialize)]
pub(in crate::tests) struct TraceTick {
    pub tick: u64,
    pub time_s: f64,
    pub players: Vec<Player>,
    pub entities: Vec<Entity>,
    pub events: Vec<Event>,
    #[serde(deserialize_with = "vectors")]
    pub movers: Vec<Vec3>,
    pub projectiles: Vec<FlightStep>,
}

#[derive(Debug, Deserialize)]
pub(in crate::tests) struct Player {
    pub id: u16,
    pub name: String,
    pub team: Option<u8>,
    pub alive: bool,
    #[serde(deserialize_with = "vector")]
    pub position: Vec3,
    #[serde(deserialize_with = "vector")]
    pub facing: Vec3,
    pub grounded: bool,
    pub crouched: bool,
    pub input_tick: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub(in crate::tests) struct Entity {
    pub kind: String,
    pub team: Option<u8>,
    #[serde(deserialize_with = "vector")]
    pub position: Vec3,
    pub state: [i32; 4],
}

#[derive(Debug, Deserialize)]
pub(in crate::tests) struct FlightStep {
    pub player: u16,
    pub shot: u64,
    pub pellet: u8,
    #[serde(deserialize_with = "vector")]
    pub from: Vec3,
    #[serde(deserialize_with = "vectors")]
    pub movers: Vec<Vec3>,
}

/// Any event. Each kind has only some of these keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::tests) struct Event {
    #[serde(rename = "type")]
    pub kind: String,
    pub player: Option<u16>,
    pub by: Option<u16>,
    pub victim: Option<u16>,
    pub team: Option<u8>,
    pub shot: Option<u64>,
    pub pellet: u8,
    pub further: u16,
    pub weapon: String,
    pub refused: Option<String>,
    pub cause: String,
    pub outcome: String,
    pub damage: u32,
    pub score: i32,
    #[serde(deserialize_with = "vector")]
    pub push: Vec3,
    #[serde(deserialize_with = "vector")]
    pub position: Vec3,
    #[serde(deserialize_with = "vector")]
    pub from: Vec3,
    #[serde(deserialize_with = "vector")]
    pub direction: Vec3,
    #[serde(deserialize_with = "vector")]
    pub aim: Vec3,
    #[serde(deserialize_with = "optional_vector")]
    pub to: Option<Vec3>,
    #[serde(deserialize_with = "vectors")]
    pub movers: Vec<Vec3>,
}

impl TraceTick {
    pub(in crate::tests) fn player(&self, id: u16) -> Option<&Player> {
        self.players.iter().find(|player| player.id == id)
    }

    /// Returns the player called `name`, who must be in the room.
    pub(in crate::tests) fn named(&self, name: &str) -> &Player {
        self.players.iter().find(|player| player.name == name).expect("the player is in the room")
    }

    /// Returns the flag that `team` owns, which must exist.
    pub(in crate::tests) fn flag(&self, team: u8) -> &Entity {
        self.entities.iter().find(|entity| entity.kind == "flag" && entity.team == Some(team)).expect("the flag exists")
    }

    pub(in crate::tests) fn events_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(move |event| event.kind == kind)
    }

    /// Returns whether the tick has an event of this `kind` about the player `id`.
    pub(in crate::tests) fn has_event(&self, kind: &str, id: u16) -> bool {
        self.events_of(kind).any(|event| event.player == Some(id))
    }

    /// Returns the verdicts that hit a player.
    pub(in crate::tests) fn hits(&self) -> impl Iterator<Item = &Event> {
        self.events_of("verdict").filter(|verdict| verdict.outcome == "hit" && verdict.victim.is_some())
    }
}
