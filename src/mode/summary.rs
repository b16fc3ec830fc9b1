//! What a mode adds to a match's result.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::protocol::Winner;

/// As JSON, all of a result's own fields together.
const MAX_FIELD_BYTES: usize = 64 * 1024;

/// How a match came out. Whatever a mode leaves unsaid, the server works out from the players' scores.
#[derive(Debug, Default)]
pub struct Summary {
    pub(crate) team_scores: Option<Vec<i32>>,
    pub(crate) winner: Option<Option<Winner>>,
    pub(crate) fields: Map<String, Value>,
    bytes: usize,
}

impl Summary {
    /// Each team's score, from team 0, in place of the sums of their players'.
    pub fn set_team_scores(&mut self, scores: &[i32]) {
        self.team_scores = Some(scores.to_vec());
    }

    /// Names the winner, or with `None` says that there is none. Otherwise it is the team, or without teams the player,
    /// that alone has the highest score in a match that was played to its limit.
    pub fn set_winner(&mut self, winner: Option<Winner>) {
        self.winner = Some(winner);
    }

    /// Puts a field of the game's own in the result's `game`. One that is not JSON, or that would take them all past
    /// 64 KiB, is logged and left out.
    pub fn set_field(&mut self, name: &str, value: impl Serialize) {
        let bytes = |value: &Value| self.bytes + name.len() + value.to_string().len();
        match serde_json::to_value(value).map(|value| (bytes(&value), value)) {
            Ok((bytes @ ..=MAX_FIELD_BYTES, value)) => {
                self.bytes = bytes;
                self.fields.insert(name.into(), value);
            }
            _ => tracing::error!(
                name,
                "a result's own fields are JSON of {MAX_FIELD_BYTES} bytes at most, so this one is left out"
            ),
        }
    }
}
