//! The client's copy of the scoreboard: the players in the room, their scores and their statistics. The `ArenaClient`
//! keeps the scoreboard up to date from the server's messages, and a game reads it to draw a score table.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::arena::wire::{MAX_STATS, Score, Stat, tag};
use crate::protocol::{MAX_PLAYERS, Malformed, Message, Notice, Player, PlayerId, text};

/// The scores of the current match. Between matches, the scoreboard keeps the scores of the last match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scoreboard {
    team_scores: Vec<i32>,
    rows: BTreeMap<PlayerId, Row>,
}

/// One player's line on a [`Scoreboard`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The player's id, name and team, and whether the player is a bot.
    pub player: Player,
    /// The player's points.
    pub score: i32,
    /// The number of enemies that the player has killed.
    pub kills: i32,
    /// The number of times that the player has died, by any cause.
    pub deaths: i32,
    /// The game's own statistics by name, from [`World::add_stat`](crate::arena::World::add_stat). A missing statistic
    /// is 0.
    pub stats: BTreeMap<String, i32>,
    /// The player's round-trip time, as the server measured it in the last two seconds. This is `None` while the player
    /// has no connection. It is always `None` on a client that has turned visual effects off with `set_effects`,
    /// because the server then sends no round-trip times.
    pub round_trip: Option<Duration>,
}

impl Scoreboard {
    /// Returns each team's score, indexed by team.
    pub fn team_scores(&self) -> &[i32] {
        &self.team_scores
    }

    /// Returns every player's row, in order of id.
    pub fn rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.values()
    }

    /// Returns one player's row, if that player is in the room.
    pub fn row(&self, id: PlayerId) -> Option<&Row> {
        self.rows.get(&id)
    }

    /// Returns a scoreboard with no players, for a room that has this number of `teams`.
    pub(crate) fn new(teams: u8) -> Scoreboard {
        Scoreboard { team_scores: vec![0; teams.into()], rows: BTreeMap::new() }
    }

    /// Updates the scoreboard when a player joins, leaves or changes team, or when a match starts. A new match clears
    /// the team scores and the statistics. A player's points change only through `receive`.
    pub(crate) fn apply_notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Joined(player) | Notice::TeamChanged(player) if player.id.slot() < MAX_PLAYERS => {
                self.rows.entry(player.id).or_default().player = player.clone();
            }
            Notice::Left(id, _) => drop(self.rows.remove(id)),
            Notice::MatchStarted(_) => {
                self.team_scores.fill(0);
                for row in self.rows.values_mut() {
                    row.kills = 0;
                    row.deaths = 0;
                    row.stats.clear();
                }
            }
            _ => {}
        }
    }

    /// Applies `message` if it holds a score, a statistic or round-trip times. Any other message is ignored. Fails if
    /// the body cannot be decoded or names a team that the room lacks.
    pub(crate) fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match message.tag {
            tag::SCORE => {
                let Score { player, score } = message.decode_whole()?;
                self.rows.entry(player).and_modify(|row| row.score = score);
            }
            tag::TEAM_SCORE => {
                let (team, score): (u8, i32) = message.decode_whole()?;
                *self.team_scores.get_mut(usize::from(team)).ok_or(Malformed)? = score;
            }
            tag::STAT => {
                let Stat { player, name, value } = message.decode_whole()?;
                self.rows.entry(player).and_modify(|row| row.set_stat(name, value));
            }
            tag::ROUND_TRIPS => {
                let round_trips_ms: BTreeMap<PlayerId, u16> = message.decode_whole()?;
                for (id, row) in &mut self.rows {
                    row.round_trip = round_trips_ms.get(id).map(|&ms| Duration::from_millis(ms.into()));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Row {
    /// Sets the statistic called `name`. Once the row has `MAX_STATS` of the game's own statistics, updates to the
    /// game's own are ignored.
    fn set_stat(&mut self, name: &str, value: i32) {
        match name {
            "kills" => self.kills = value,
            "deaths" => self.deaths = value,
            _ if self.stats.len() < MAX_STATS => drop(self.stats.insert(text::name(name), value)),
            _ => {}
        }
    }
}
