//! Describes one kind of room, after its settings have been validated. A room hosts one group of players for a series
//! of matches, and a *mode* is the game that the room plays.
//!
//! `Mode::configure` builds a `Blueprint` from a `[room.NAME]` table of the config. The server keeps the blueprint,
//! opens rooms from it, and follows its settings for starting and ending matches. `tickback check` is the command that
//! validates a config, and `tickback serve` runs the server.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::Room;
use crate::geometry::Level;
use crate::protocol::{MAX_LOCAL_PLAYERS, MAX_PLAYERS};

/// A factory for rooms of one kind, with the facts that the server needs about those rooms.
/// [`Mode::configure`](super::Mode::configure) builds a blueprint with [`new`](Self::new) and the methods that follow.
pub struct Blueprint {
    /// Creates a room from a random seed.
    pub(crate) open_room: Box<dyn Fn(u64) -> Box<dyn Room> + Send + Sync>,
    /// The rules that clients are sent and recordings keep.
    pub(crate) rules_json: String,
    pub(crate) max_players: usize,
    /// The number of players that a match waits for.
    pub(crate) min_players: usize,
    /// The most players that may share one connection.
    pub(crate) max_local_players: u8,
    /// Whether a room is given its clients' messages as they arrive during a match.
    pub(crate) receives_between_ticks: bool,
    /// The number of teams, or 0 if the mode has no teams.
    pub(crate) teams: u8,
    /// The pause between matches.
    pub(crate) intermission: Duration,
    /// Whether a match ends by forfeit when only one of its sides is left.
    pub(crate) last_side_wins: bool,
    /// Whether the config gives a match no time or score at which to end.
    pub(crate) is_endless: bool,
    pub(crate) level: Option<Arc<Level>>,
    /// The name of the room's map, which the config's reader fills in.
    pub(crate) map_name: Option<String>,
    /// The number of spawn points in the level.
    pub(crate) spawn_count: usize,
    /// Facts for `tickback check` to print.
    pub(crate) notes: Vec<String>,
    /// Problems that `tickback check` prints and `tickback serve` logs.
    pub(crate) warnings: Vec<String>,
    /// Finds the warnings that only `tickback check` has the time for.
    pub(crate) slow_warnings: Option<Box<dyn Fn() -> Vec<String> + Send + Sync>>,
    /// The name of another mode that can review these rooms' recordings, in a program that lacks their own mode.
    pub(crate) reviewable_as: Option<&'static str>,
}

impl Blueprint {
    /// Creates a blueprint for rooms of up to `max_players` players. The server calls `open` with a random seed to
    /// create each room. A `max_players` above 128 is lowered to 128, with a warning.
    pub fn new<R: Room + 'static>(max_players: usize, open: impl Fn(u64) -> R + Send + Sync + 'static) -> Blueprint {
        let size_warning = (max_players > MAX_PLAYERS)
            .then(|| format!("its mode asks for {max_players} players, and a room holds {MAX_PLAYERS} at most"));
        Blueprint {
            open_room: Box::new(move |seed| Box::new(open(seed))),
            rules_json: "{}".into(),
            max_players: max_players.clamp(1, MAX_PLAYERS),
            min_players: 1,
            max_local_players: 1,
            receives_between_ticks: false,
            teams: 0,
            intermission: Duration::from_secs(5),
            last_side_wins: false,
            is_endless: false,
            level: None,
            map_name: None,
            spawn_count: 0,
            notes: Vec::new(),
            warnings: Vec::from_iter(size_warning),
            slow_warnings: None,
            reviewable_as: None,
        }
    }

    /// Sets the rules that each client reads from [`Welcome::rules`](crate::protocol::Welcome::rules) and that each
    /// recording keeps. The rules are serialised as JSON.
    pub fn rules(self, rules: &impl Serialize) -> Blueprint {
        Blueprint { rules_json: serde_json::to_string(rules).unwrap_or_default(), ..self }
    }

    /// Sets how many players a match waits for. The default is 1, and the config's `min_players` overrides this value.
    /// The number is clamped to between 1 and `max_players`.
    pub fn min_players(self, min_players: usize) -> Blueprint {
        Blueprint { min_players: min_players.clamp(1, self.max_players), ..self }
    }

    /// Lets up to `count` players share one connection, from 1 to 8. The default is 1. Each player after the first
    /// joins through [`Room::join_guest`].
    pub fn max_local_players(self, count: u8) -> Blueprint {
        Blueprint { max_local_players: count.clamp(1, MAX_LOCAL_PLAYERS), ..self }
    }

    /// Makes the server pass on each message as it arrives during a match, and then call [`Room::between_ticks`]. That
    /// saves half a tick of latency on average, and costs a wake-up for each message.
    pub fn receives_between_ticks(self) -> Blueprint {
        Blueprint { receives_between_ticks: true, ..self }
    }

    /// Sets the number of teams. The default is 0, for no teams. A player whose join token names no team joins the
    /// smallest team.
    pub fn teams(self, teams: u8) -> Blueprint {
        Blueprint { teams, ..self }
    }

    /// Sets the pause between matches. The default is 5 s, and the config's `intermission_s` overrides this value.
    pub fn intermission(self, intermission: Duration) -> Blueprint {
        Blueprint { intermission, ..self }
    }

    /// Makes the server end a match by forfeit when only one side is left.
    ///
    /// In a room that has teams and waits for at least two players, each team is a side. In a room that has no teams
    /// and waits until it is full, each player is a side. Players drop in to and out of any other room, so its match
    /// carries on.
    pub fn last_side_wins(self) -> Blueprint {
        Blueprint { last_side_wins: true, ..self }
    }

    /// Declares whether the settings leave a match with no time limit and no score limit. `tickback check` warns if
    /// such a room has a map rotation, since the rotation would never reach its next map.
    pub fn endless(self, is_endless: bool) -> Blueprint {
        Blueprint { is_endless, ..self }
    }

    /// Names another `mode` whose [`Review`](super::Review) can check these rooms' recordings, by simulating them
    /// again. A program that lacks the rooms' own mode uses that review.
    pub fn reviewable_as(self, mode: &'static str) -> Blueprint {
        Blueprint { reviewable_as: Some(mode), ..self }
    }

    /// Sets the `level` that clients download and recordings keep. `spawns` is the level's number of spawn points.
    pub fn level(self, level: Arc<Level>, spawns: usize) -> Blueprint {
        Blueprint { level: Some(level), spawn_count: spawns, ..self }
    }

    /// Adds a fact that follows from the settings, for `tickback check` to print.
    pub fn note(mut self, note: impl Into<String>) -> Blueprint {
        self.notes.push(note.into());
        self
    }

    /// Adds a warning that `tickback check` prints and `tickback serve` logs. A warning makes neither command fail.
    pub fn warning(mut self, warning: impl Into<String>) -> Blueprint {
        self.warnings.push(warning.into());
        self
    }

    /// Sets a function that finds further warnings, and that is too slow to run at each start-up. Only `tickback check`
    /// calls `find`.
    pub fn slow_warnings(self, find: impl Fn() -> Vec<String> + Send + Sync + 'static) -> Blueprint {
        Blueprint { slow_warnings: Some(Box::new(find)), ..self }
    }

    /// Returns every warning, including the slow warnings, which this call computes.
    pub(crate) fn all_warnings(&self) -> Vec<String> {
        self.warnings.iter().cloned().chain(self.slow_warnings.iter().flat_map(|find| find())).collect()
    }
}
