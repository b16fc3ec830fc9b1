//! Who is in the room, and how each is doing.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::arena::wire::{MAX_STATS, Score, Stat, tag};
use crate::protocol::{MAX_PLAYERS, Malformed, Message, Notice, Player, PlayerId, text};

/// The match so far, or the last one until another starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scoreboard {
    team_scores: Vec<i32>,
    rows: BTreeMap<PlayerId, Row>,
}

/// One player's line on a [`Scoreboard`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// Its id, name and team, and whether it is a bot.
    pub player: Player,
    /// Its points.
    pub score: i32,
    /// Of enemies.
    pub kills: i32,
    /// By any cause.
    pub deaths: i32,
    /// The objective's own, from [`World::add_stat`](crate::arena::World::add_stat). One that is missing is 0.
    pub stats: BTreeMap<String, i32>,
    /// As the server has measured it in the last two seconds. `None` while the player has no connection, and for a
    /// client that takes no effects.
    pub round_trip: Option<Duration>,
}

impl Scoreboard {
    /// Each team's score, from team 0.
    pub fn team_scores(&self) -> &[i32] {
        &self.team_scores
    }

    /// Every player, in order of id.
    pub fn rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.values()
    }

    /// One player's line.
    pub fn row(&self, id: PlayerId) -> Option<&Row> {
        self.rows.get(&id)
    }

    pub(crate) fn new(teams: u8) -> Scoreboard {
        Scoreboard { team_scores: vec![0; teams.into()], rows: BTreeMap::new() }
    }

    pub(crate) fn notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Joined(player) | Notice::TeamChanged(player) if player.id.slot() < MAX_PLAYERS => {
                self.rows.entry(player.id).or_default().player = player.clone();
            }
            Notice::Left(id, _) => drop(self.rows.remove(id)),
            Notice::MatchStarted(_) => {
                self.team_scores.fill(0);
                self.rows.values_mut().for_each(|row| (row.kills, row.deaths, row.stats) = Default::default());
            }
            _ => {}
        }
    }

    /// Takes any message that is about it.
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
                self.rows.entry(player).and_modify(|row| row.set(name, value));
            }
            tag::ROUND_TRIPS => {
                let all: BTreeMap<PlayerId, u16> = message.decode_whole()?;
                for (id, row) in &mut self.rows {
                    row.round_trip = all.get(id).map(|&ms| Duration::from_millis(ms.into()));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Row {
    fn set(&mut self, name: &str, value: i32) {
        match name {
            "kills" => self.kills = value,
            "deaths" => self.deaths = value,
            _ if self.stats.len() < MAX_STATS => drop(self.stats.insert(text::name(name), value)),
            _ => {}
        }
    }
}
