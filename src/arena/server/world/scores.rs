//! The [`World`]'s teams, scores and stats.

use super::announce::announce;
use super::harm::Harm;
use super::{Happening, World};
use crate::arena::wire::{Death, MAX_STATS, Score, Stat, tag};
use crate::mode::Outbox;
use crate::protocol::{PlayerId, text};

pub(crate) const KILLS: &str = "kills";
pub(crate) const DEATHS: &str = "deaths";

#[derive(Debug)]
pub(crate) struct Scores {
    by_team: Vec<i32>,
    pub(crate) points_count_for_teams: bool,
    /// In order of first use.
    names: Vec<&'static str>,
    /// By slot, and then by name.
    stats: Vec<[i32; MAX_STATS]>,
}

impl Scores {
    pub(crate) fn new(players: usize, teams: u8) -> Scores {
        let (by_team, stats) = (vec![0; teams.into()], vec![[0; MAX_STATS]; players]);
        Scores { by_team, points_count_for_teams: true, names: vec![KILLS, DEATHS], stats }
    }
}

impl World {
    /// A player's team, if it has one.
    pub fn team(&self, id: PlayerId) -> Option<u8> {
        self.character(id)?.team
    }

    /// Whether a player is one of the server's own bots.
    pub fn is_bot(&self, id: PlayerId) -> bool {
        self.character(id).is_some_and(|character| character.is_bot)
    }

    /// Puts a player on another of the room's teams. If it is alive it dies, which counts as no death, and it spawns
    /// with its new team. Its points so far stay with the old one.
    pub fn set_team(&mut self, id: PlayerId, team: u8, out: &mut Outbox) {
        if self.enlist(id, team, out)
            && let Some(character) = self.character_mut(id).filter(|character| character.died.is_none())
        {
            let harm = Harm::new(id, std::mem::take(&mut character.health));
            character.died = Some(out.now());
            announce(tag::DEATH, &Death { victim: id, killer: None, blame: harm.blame() }, out);
            self.happenings.push_back(Happening::Died(harm));
        }
    }

    /// A player's score in this match.
    pub fn score(&self, id: PlayerId) -> i32 {
        self.character(id).map_or(0, |character| character.score)
    }

    /// Changes a player's score, and tells everyone. It counts for its team too, unless the objective says otherwise.
    /// Without teams, the config's `score_limit` applies to it.
    pub fn add_score(&mut self, id: PlayerId, points: i32, out: &mut Outbox) {
        if let Some(character) = self.character_mut(id).filter(|_| points != 0) {
            character.score = character.score.saturating_add(points);
            announce(tag::SCORE, &Score { player: id, score: character.score }, out);
            if let Some(team) = character.team.filter(|_| self.scores.points_count_for_teams) {
                self.add_team_score(team, points, out);
            }
        }
    }

    /// Each team's score in this match, from team 0.
    pub fn team_scores(&self) -> &[i32] {
        &self.scores.by_team
    }

    /// Changes a team's score, and tells everyone. The config's `score_limit` applies to it.
    pub fn add_team_score(&mut self, team: u8, points: i32, out: &mut Outbox) {
        if let Some(score) = self.scores.by_team.get_mut(usize::from(team)).filter(|_| points != 0) {
            *score = score.saturating_add(points);
            announce(tag::TEAM_SCORE, &(team, *score), out);
        }
    }

    /// One of a player's figures in this match. The arena keeps `kills` and `deaths`.
    pub fn stat(&self, id: PlayerId, name: &str) -> i32 {
        self.stats(id).find(|&(other, _)| other == name).map_or(0, |(_, value)| value)
    }

    /// Adds to one of a player's figures, which the scoreboard and the result have. A room can use 16 names of up to 64
    /// bytes, and each call with another is counted as `refused_stats`.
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

    pub(crate) fn stats(&self, id: PlayerId) -> impl Iterator<Item = (&'static str, i32)> {
        self.scores.names.iter().copied().zip(self.scores.stats.get(id.slot()).into_iter().flatten().copied())
    }

    pub(crate) fn count_points_for_teams(&mut self, they_count: bool) {
        self.scores.points_count_for_teams = they_count;
    }

    /// Changes a player's team and nothing else. Returns whether it has.
    pub(crate) fn enlist(&mut self, id: PlayerId, team: u8, out: &mut Outbox) -> bool {
        let exists = team < self.rules.settings().teams;
        let Some(character) = self.character_mut(id).filter(|it| exists && it.team != Some(team)) else { return false };
        character.team = Some(team);
        out.set_team(id, team);
        true
    }

    /// Tells a client that has just come every score and stat that is not 0.
    pub(crate) fn tell_scores(&self, to: PlayerId, out: &mut Outbox) {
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

    /// The highest score of any team, or without teams of any player.
    pub(crate) fn top_score(&self) -> i32 {
        let loners = self.characters.iter().flatten().filter(|it| it.team.is_none()).map(|it| it.score);
        loners.chain(self.team_scores().iter().copied()).fold(0, i32::max)
    }

    /// A client takes its teams' scores and its stats away by itself, as a match starts.
    pub(crate) fn reset_scores(&mut self, out: &mut Outbox) {
        for (player, character) in self.slots().zip(&mut self.characters) {
            if character.as_mut().is_some_and(|character| std::mem::take(&mut character.score) != 0) {
                announce(tag::SCORE, &Score { player, score: 0 }, out);
            }
        }
        self.scores.by_team.fill(0);
        self.scores.stats.fill([0; MAX_STATS]);
    }

    pub(crate) fn forget_stats(&mut self, id: PlayerId) {
        if let Some(stats) = self.scores.stats.get_mut(id.slot()) {
            stats.fill(0);
        }
    }
}
