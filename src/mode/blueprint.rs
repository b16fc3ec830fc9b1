//! A kind of room, checked and ready to open.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::Room;
use crate::geometry::Level;
use crate::protocol::MAX_PLAYERS;

/// What a [`Mode`](super::Mode) made of its settings.
pub struct Blueprint {
    pub(crate) open: Box<dyn Fn(u64) -> Box<dyn Room> + Send + Sync>,
    pub(crate) rules_json: String,
    pub(crate) max_players: usize,
    pub(crate) min_players: usize,
    pub(crate) teams: u8,
    pub(crate) intermission: Duration,
    /// Whether a match ends by forfeit when only one of its sides is left.
    pub(crate) last_side_wins: bool,
    /// Whether the config gives a match no time or score at which to end.
    pub(crate) lacks_a_limit: bool,
    pub(crate) level: Option<Arc<Level>>,
    pub(crate) map_name: Option<String>,
    pub(crate) spawns: usize,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) slow_warnings: Option<Box<dyn Fn() -> Vec<String> + Send + Sync>>,

    /// The mode that can review its recordings in a program that lacks its own.
    pub(crate) built_on: Option<&'static str>,
}

impl Blueprint {
    /// Rooms of up to `max_players` (128 at most), each made by `open` from a random seed.
    pub fn new<R: Room + 'static>(max_players: usize, open: impl Fn(u64) -> R + Send + Sync + 'static) -> Blueprint {
        let too_many = (max_players > MAX_PLAYERS)
            .then(|| format!("its mode asks for {max_players} players, and a room holds {MAX_PLAYERS} at most"));
        Blueprint {
            open: Box::new(move |seed| Box::new(open(seed))),
            rules_json: "{}".into(),
            max_players: max_players.clamp(1, MAX_PLAYERS),
            min_players: 1,
            teams: 0,
            intermission: Duration::from_secs(5),
            last_side_wins: false,
            lacks_a_limit: false,
            level: None,
            map_name: None,
            spawns: 0,
            notes: Vec::new(),
            warnings: Vec::from_iter(too_many),
            slow_warnings: None,

            built_on: None,
        }
    }

    /// What each client reads from [`Welcome::rules`](crate::protocol::Welcome::rules), and each recording keeps.
    pub fn rules(self, rules: &impl Serialize) -> Blueprint {
        Blueprint { rules_json: serde_json::to_string(rules).unwrap_or_default(), ..self }
    }

    /// How many players a match waits for, unless the config's `min_players` says otherwise. The default is 1.
    pub fn min_players(self, min_players: usize) -> Blueprint {
        Blueprint { min_players: min_players.clamp(1, self.max_players), ..self }
    }

    /// How many teams there are. A player whose token names none joins the smallest.
    pub fn teams(self, teams: u8) -> Blueprint {
        Blueprint { teams, ..self }
    }

    /// The pause between matches, unless the config's `intermission_s` says otherwise. The default is 5 s.
    pub fn intermission(self, intermission: Duration) -> Blueprint {
        Blueprint { intermission, ..self }
    }

    /// Has the server end a match by forfeit once all but one of its sides have left. The sides are the teams in a room
    /// that waits for two players or more, or else the players in a room that waits until it is full. Any other room is
    /// one that players drop in to and out of, so its match goes on.
    pub fn last_side_wins(self) -> Blueprint {
        Blueprint { last_side_wins: true, ..self }
    }

    /// Says whether the settings give a match no time or score at which it ends. `check` warns of a map rotation that would
    /// then never go on to its next map.
    pub fn endless(self, is_endless: bool) -> Blueprint {
        Blueprint { lacks_a_limit: is_endless, ..self }
    }

    /// Names another mode whose [`Review`](super::Review) can check these rooms' recordings, in a program that lacks this one.
    pub fn reviewable_as(self, mode: &'static str) -> Blueprint {
        Blueprint { built_on: Some(mode), ..self }
    }

    /// The level that clients are sent and recordings keep, and how many spawn points it has.
    pub fn level(self, level: Arc<Level>, spawns: usize) -> Blueprint {
        Blueprint { level: Some(level), spawns, ..self }
    }

    /// Adds a fact that follows from the settings, for `check` to print.
    pub fn note(mut self, note: impl Into<String>) -> Blueprint {
        self.notes.push(note.into());
        self
    }

    /// Adds something that `check` prints and `serve` logs, and that stops neither.
    pub fn warning(mut self, warning: impl Into<String>) -> Blueprint {
        self.warnings.push(warning.into());
        self
    }

    /// Adds warnings that take too long to find at each start, and that only `check` asks for.
    pub fn slow_warnings(self, find: impl Fn() -> Vec<String> + Send + Sync + 'static) -> Blueprint {
        Blueprint { slow_warnings: Some(Box::new(find)), ..self }
    }

    /// Its warnings, with those that take a while to find.
    pub(crate) fn all_warnings(&self) -> Vec<String> {
        self.warnings.iter().cloned().chain(self.slow_warnings.iter().flat_map(|find| find())).collect()
    }
}
