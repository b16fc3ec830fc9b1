//! A game mode's additions to the result of a match.
//!
//! When a match ends, the server passes an empty `Summary` to `Room::summarize`. The server then combines the summary
//! with the players' scores, and publishes the result.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::protocol::Winner;

/// The limit on the total size of a game's own fields in one result, counting their names and their values as JSON.
const MAX_FIELD_BYTES: usize = 64 * 1024;

/// The outcome of a match, as the mode states it. The server works out anything that the mode does not set from the
/// players' scores.
#[derive(Debug, Default)]
pub struct Summary {
    pub(crate) team_scores: Option<Vec<i32>>,
    /// The winner that the mode named. `None` leaves the choice to the server, and `Some(None)` means that nobody won.
    pub(crate) winner: Option<Option<Winner>>,
    /// The game's own fields.
    pub(crate) fields: Map<String, Value>,
    /// The total size of the fields that have been set, as `MAX_FIELD_BYTES` counts size.
    field_bytes: usize,
}

impl Summary {
    /// Sets each team's score, starting with team 0. By default, a team's score is the sum of its players' scores.
    pub fn set_team_scores(&mut self, scores: &[i32]) {
        self.team_scores = Some(scores.to_vec());
    }

    /// Sets the winner, where `None` means that nobody won.
    ///
    /// By default, a match that was played to its time or score limit is won by the team that alone has the highest
    /// score. In a room without teams, the same rule picks a player.
    pub fn set_winner(&mut self, winner: Option<Winner>) {
        self.winner = Some(winner);
    }

    /// Sets the field called `name` in the result's `game` object, which holds the game's own JSON data. The field is
    /// logged and left out if `value` cannot be serialised as JSON, or if the fields would total more than 64 KiB.
    pub fn set_field(&mut self, name: &str, value: impl Serialize) {
        let size_of = |value: &Value| name.len() + value.to_string().len();
        let other_fields_bytes = self.field_bytes - self.fields.get(name).map_or(0, size_of);
        let total_with = |value: &Value| other_fields_bytes + size_of(value);
        match serde_json::to_value(value).map(|value| (total_with(&value), value)) {
            Ok((field_bytes @ ..=MAX_FIELD_BYTES, value)) => {
                self.field_bytes = field_bytes;
                self.fields.insert(name.into(), value);
            }
            _ => tracing::error!(
                name,
                "a result's own fields are JSON of {MAX_FIELD_BYTES} bytes at most, so this one is left out"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_that_is_set_again_counts_once_against_the_limit() {
        let mut summary = Summary::default();
        for letter in ["a", "b"] {
            summary.set_field("log", letter.repeat(40_000));
        }
        summary.set_field("other", "c".repeat(40_000));
        assert_eq!(Value::from(summary.fields), serde_json::json!({"log": "b".repeat(40_000)}));
    }
}
