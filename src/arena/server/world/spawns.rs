//! A room's spawn points, and the teams that they belong to.
//!
//! The room's setup builds `Spawns` from the config or the map. The `respawn` module chooses among them.

use std::collections::BTreeMap;

use crate::arena::config::Settings;
use crate::mode::{Map, SettingError, Spawn};

/// A room's spawn points, of which there is at least one.
#[derive(Debug)]
pub(crate) struct Spawns(Vec<Spawn>);

impl Spawns {
    /// Takes the config's spawn points if it has any, and otherwise the map's. Fails if neither has any.
    pub(crate) fn new(settings: &Settings, map: &Map) -> Result<Spawns, SettingError> {
        let shared = settings.spawns.iter().map(|&position| Spawn { position, team: None, yaw: None });
        let by_team = (0..=u8::MAX).zip(&settings.team_spawns).flat_map(|(team, positions)| {
            positions.iter().map(move |&position| Spawn { position, team: Some(team), yaw: None })
        });
        let given: Vec<Spawn> = shared.chain(by_team).collect();
        match if given.is_empty() { map.spawns.clone() } else { given } {
            none if none.is_empty() => Err(SettingError::new(
                "map",
                "has no spawn points; name a node \"spawn\" in it, or set spawns = [[x, y, z]]",
            )),
            spawns => Ok(Spawns(spawns)),
        }
    }

    pub(crate) fn all(&self) -> &[Spawn] {
        &self.0
    }

    /// Returns the positions of up to 64 spawn points, taken evenly from the whole list. Bots build their navigation
    /// graph from this sample.
    pub(crate) fn sample_positions(&self) -> Vec<[f32; 3]> {
        self.0.iter().step_by(self.len().div_ceil(64)).map(|spawn| spawn.position).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns the points at which `team` may spawn: its own points, or failing that the points of no team, or failing
    /// that all the points.
    pub(crate) fn for_team(&self, team: Option<u8>) -> impl Iterator<Item = &Spawn> {
        let wanted = [team, None].into_iter().find(|&team| self.0.iter().any(|spawn| spawn.team == team));
        self.0.iter().filter(move |spawn| wanted.is_none_or(|team| spawn.team == team))
    }

    /// Returns a line for the operator that says how many points each team has, or `None` if no point belongs to a
    /// team.
    pub(crate) fn describe_team_counts(&self) -> Option<String> {
        let counts = self.count_by_team();
        let count = |(team, count): (&Option<u8>, &usize)| {
            team.map_or(format!("{count} shared"), |team| format!("{count} for team {team}"))
        };
        counts
            .keys()
            .any(Option::is_some)
            .then(|| format!("spawns: {}", counts.iter().map(count).collect::<Vec<_>>().join(", ")))
    }

    /// Returns a warning for each team that has points but does not exist, in a room with this many `teams`.
    pub(crate) fn team_warnings(&self, teams: u8) -> impl Iterator<Item = String> {
        self.count_by_team().into_keys().flatten().filter(move |&team| teams > 0 && team >= teams).map(move |team| {
            format!(
                "a spawn is for team {team}, and the teams are 0 to {}; Godot exports a second spawn_team1 as \
                 spawn_team12, so name them spawn_team1_a, spawn_team1_b and so on",
                teams - 1
            )
        })
    }

    /// Counts the points of each team. The key `None` counts the shared points.
    fn count_by_team(&self) -> BTreeMap<Option<u8>, usize> {
        let mut counts = BTreeMap::new();
        for spawn in &self.0 {
            *counts.entry(spawn.team).or_default() += 1;
        }
        counts
    }
}
