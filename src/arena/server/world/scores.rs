//! The `World`'s teams, scores and stats. A stat is a named counter for each player, such as `kills`.
//!
//! The objective (the game's own rules) and the arena (the shooter mode) both call these methods. Each change is
//! announced through the outbox `out` to the clients, which keep their own scoreboards.

use serde_json::json;

use super::announce::announce;
use super::harm::Harm;
use super::{PlayerEvent, World};
use crate::arena::wire::{Death, MAX_STATS, Score, Stat, tag};
use crate::mode::Outbox;
use crate::protocol::{PlayerId, text};

/// The names of the two stats that the arena itself keeps.
pub(crate) const KILLS: &str = "kills";
pub(crate) const DEATHS: &str = "deaths";

/// The teams' scores and the players' stats. A player's own score is in its `Character`.
#[derive(Debug)]
pub(crate) struct Scores {
    /// The score of each team, by team number.
    by_team: Vec<i32>,
    pub(crate) points_count_for_teams: bool,
    /// The names of the stats, in order of first use.
    names: Vec<&'static str>,
    /// The values of the stats, indexed by player slot and then as `names` is.
    stats: Vec<[i32; MAX_STATS]>,
}

impl Scores {
    pub(crate) fn new(players: usize, teams: u8) -> Scores {
        Scores {
            by_team: vec![0; teams.into()],
            points_count_for_teams: true,
            names: vec![KILLS, DEATHS],
            stats: vec![[0; MAX_STATS]; players],
        }
    }
}

impl World {
    /// Returns a player's team, or `None` if the player has no team.
    pub fn team(&self, id: PlayerId) -> Option<u8> {
        self.character(id)?.team
    }

    /// Returns whether a player is one of the server's own bots.
    pub fn is_bot(&self, id: PlayerId) -> bool {
        self.character(id).is_some_and(|character| character.is_bot)
    }

    /// Returns whether a player is in the room and has a connection. A player whose connection is lost keeps its slot
    /// and its body for the room's `grace_s`, but [touches](Self::toucher) nothing.
    pub fn is_connected(&self, id: PlayerId) -> bool {
        self.character(id).is_some_and(|character| !character.is_disconnected)
    }

    /// Moves a player to another of the room's teams. A living player dies, without adding to its `deaths`, and
    /// respawns with the new team. The points that the player has scored for its old team stay with that team.
    ///
    /// Nothing happens if the team does not exist or the player is already on it.
    pub fn set_team(&mut self, id: PlayerId, team: u8, out: &mut Outbox) {
        if self.assign_team(id, team, out)
            && let Some(character) = self.character_mut(id).filter(|character| character.died.is_none())
        {
            let harm = Harm::new(id, std::mem::take(&mut character.health));
            character.died = Some(out.now());
            announce(tag::DEATH, &Death { victim: id, killer: None, blame: harm.blame() }, out);
            self.pending_events.push_back(PlayerEvent::Died(harm));
        }
    }

    /// Returns a player's score in this match.
    pub fn score(&self, id: PlayerId) -> i32 {
        self.character(id).map_or(0, |character| character.score)
    }

    /// Adds `points`, which may be negative, to a player's score, and tells every client. The points also count for the
    /// player's team, unless the objective says otherwise. In a room without teams, the config's `score_limit` applies
    /// to this score.
    pub fn add_score(&mut self, id: PlayerId, points: i32, out: &mut Outbox) {
        self.add_score_for_team(id, self.team(id), points, out);
    }

    /// Does as [`add_score`](Self::add_score) does, for points that the player has earned as a member of `team`.
    pub(crate) fn add_score_for_team(&mut self, id: PlayerId, team: Option<u8>, points: i32, out: &mut Outbox) {
        if let Some(character) = self.character_mut(id).filter(|_| points != 0) {
            character.score = character.score.saturating_add(points);
            let score = character.score;
            announce(tag::SCORE, &Score { player: id, score }, out);
            self.record_event("score", || json!({"player": id, "score": score}), out);
            if let Some(team) = team.filter(|_| self.scores.points_count_for_teams) {
                self.add_team_score(team, points, out);
            }
        }
    }

    /// Returns each team's score in this match, indexed by team number.
    pub fn team_scores(&self) -> &[i32] {
        &self.scores.by_team
    }

    /// Adds `points`, which may be negative, to a team's score, and tells every client. The config's `score_limit`
    /// applies to this score.
    pub fn add_team_score(&mut self, team: u8, points: i32, out: &mut Outbox) {
        if let Some(score) = self.scores.by_team.get_mut(usize::from(team)).filter(|_| points != 0) {
            *score = score.saturating_add(points);
            let score = *score;
            announce(tag::TEAM_SCORE, &(team, score), out);
            self.record_event("team_score", || json!({"team": team, "score": score}), out);
        }
    }

    /// Returns a player's stat called `name` in this match, or 0 if there is no such stat. The arena itself keeps
    /// `kills` and `deaths`.
    pub fn stat(&self, id: PlayerId, name: &str) -> i32 {
        self.stats(id).find(|&(other, _)| other == name).map_or(0, |(_, value)| value)
    }

    /// Adds `amount` to a player's stat called `name`. Stats appear on the scoreboard and in the match's result.
    ///
    /// A room can use 16 names of up to 64 bytes, including `kills` and `deaths`. A call with any other name changes
    /// nothing, and is counted in the metrics as `refused_stats`.
    pub fn add_stat(&mut self, id: PlayerId, name: &'static str, amount: i32, out: &mut Outbox) {
        if self.character(id).is_none() {
            return;
        }
        let Scores { names, stats, .. } = &mut self.scores;
        if !names.contains(&name) && names.len() < MAX_STATS && name.len() <= text::MAX_NAME_BYTES {
            names.push(name);
        }
        let Some(index) = names.iter().position(|&other| other == name) else { return out.count("refused_stats", 1) };
        let value = &mut stats[id.slot()][index];
        *value = value.saturating_add(amount);
        announce(tag::STAT, &Stat { player: id, name, value: *value }, out);
    }

    /// Returns the name and the value of each of a player's stats.
    pub(crate) fn stats(&self, id: PlayerId) -> impl Iterator<Item = (&'static str, i32)> {
        self.scores.names.iter().copied().zip(self.scores.stats.get(id.slot()).into_iter().flatten().copied())
    }

    /// Sets whether a player's points also count for the player's team.
    pub(crate) fn set_points_count_for_teams(&mut self, points_count: bool) {
        self.scores.points_count_for_teams = points_count;
    }

    /// Changes a player's team without killing the player. Returns whether the team changed.
    pub(crate) fn assign_team(&mut self, id: PlayerId, team: u8, out: &mut Outbox) -> bool {
        let exists = team < self.rules.settings().teams;
        let Some(character) = self.character_mut(id).filter(|character| exists && character.team != Some(team)) else {
            return false;
        };
        character.team = Some(team);
        out.set_team(id, team);
        true
    }

    /// Sends the client `to`, which has just connected, every score and stat that is not 0.
    pub(crate) fn send_scores(&self, to: PlayerId, out: &mut Outbox) {
        for (player, _) in self.players() {
            if self.score(player) != 0 {
                out.event(to, tag::SCORE, &Score { player, score: self.score(player) });
            }
            for (name, value) in self.stats(player).filter(|&(_, value)| value != 0) {
                out.event(to, tag::STAT, &Stat { player, name, value });
            }
        }
        for (team, score) in (0u8..).zip(self.team_scores()).filter(|&(_, &score)| score != 0) {
            out.event(to, tag::TEAM_SCORE, &(team, score));
        }
    }

    /// Returns the highest score of any team or any player without a team, and at least 0.
    pub(crate) fn top_score(&self) -> i32 {
        let teamless_scores = self
            .characters
            .iter()
            .flatten()
            .filter(|character| character.team.is_none())
            .map(|character| character.score);
        teamless_scores.chain(self.team_scores().iter().copied()).fold(0, i32::max)
    }

    /// Sets every score and stat to 0 for a new match. Only the players' scores are announced, since a client clears
    /// the teams' scores and the stats by itself when a match starts.
    pub(crate) fn reset_scores(&mut self, out: &mut Outbox) {
        for (player, character) in self.slots().zip(&mut self.characters) {
            if character.as_mut().is_some_and(|character| std::mem::take(&mut character.score) != 0) {
                announce(tag::SCORE, &Score { player, score: 0 }, out);
            }
        }
        self.scores.by_team.fill(0);
        self.scores.stats.fill([0; MAX_STATS]);
    }

    /// Clears the stats of a player who has left, so that the next player with that id starts from 0.
    pub(crate) fn forget_stats(&mut self, id: PlayerId) {
        if let Some(stats) = self.scores.stats.get_mut(id.slot()) {
            stats.fill(0);
        }
    }
}
