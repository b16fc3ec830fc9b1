//! A room's spawn points, and the choice among them.
//!
//! The room's setup builds `Spawns` from the config or the map, and reports its warnings about badly placed points. The
//! `World` then asks it where each player should appear.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::arena::config::Settings;
use crate::arena::rules::Rules;
use crate::geometry::{Ray, to_mm};
use crate::mode::{Map, SettingError, Spawn};
use crate::time::Tick;

/// A room's spawn points, of which there is at least one.
#[derive(Debug)]
pub(crate) struct Spawns(Vec<Spawn>);

impl Spawns {
    /// Takes the config's spawn points if it has any, and otherwise the map's. Fails if neither has any.
    pub(crate) fn new(settings: &Settings, map: &Map) -> Result<Spawns, SettingError> {
        let shared = settings.spawns.iter().map(|&position| Spawn { position, team: None });
        let by_team = (0..=u8::MAX)
            .zip(&settings.team_spawns)
            .flat_map(|(team, positions)| positions.iter().map(move |&position| Spawn { position, team: Some(team) }));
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

    /// Returns a spawn point for the player who is number `turn`, counted from 0, in `team`. `taken` holds other
    /// players' positions in millimetres.
    ///
    /// The search starts at the team's point number `turn`, and picks the first of the least crowded points. So players
    /// who start together start apart, even if their teams share spawn points.
    pub(crate) fn in_turn(&self, team: Option<u8>, turn: usize, taken: &[[i32; 3]]) -> [f32; 3] {
        let in_order = self.positions_for(team).cycle().skip(turn).take(self.len());
        let occupants = |spawn: &[f32; 3]| {
            let feet = to_mm((*spawn).into());
            taken.iter().filter(|&&other| other == feet).count()
        };
        in_order.min_by_key(occupants).unwrap_or_default()
    }

    /// Returns the spawn point for `team` whose nearest enemy is farthest away. `enemies` yields the enemies'
    /// positions.
    pub(crate) fn safest(&self, team: Option<u8>, enemies: impl Iterator<Item = Vec3> + Clone) -> [f32; 3] {
        let nearest_enemy_distance_squared = |spawn: [f32; 3]| {
            enemies.clone().map(|enemy| enemy.distance_squared(spawn.into())).fold(f32::MAX, f32::min)
        };
        let rated = self.positions_for(team).map(|spawn| (spawn, nearest_enemy_distance_squared(spawn)));
        rated.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(spawn, _)| spawn).unwrap_or_default()
    }

    /// Returns the positions at which `team` may spawn: its own points, or failing that the points of no team, or
    /// failing that all the points.
    fn positions_for(&self, team: Option<u8>) -> impl Iterator<Item = [f32; 3]> + Clone {
        let wanted = [team, None].into_iter().find(|&team| self.0.iter().any(|spawn| spawn.team == team));
        self.0.iter().filter(move |spawn| wanted.is_none_or(|team| spawn.team == team)).map(|spawn| spawn.position)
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

    /// Returns a warning for each point that is inside a wall or over nothing, and for each team that has points but
    /// does not exist.
    pub(crate) fn warnings(&self, rules: &Rules) -> impl Iterator<Item = String> {
        let misplaced = self.0.iter().enumerate().filter_map(|(index, &Spawn { position: [x, y, z], .. })| {
            let (class, problem) = (0..rules.classes.len() as u8)
                .find_map(|class| Some((class, placement_problem(rules, class, [x, y, z])?)))?;
            let whom = if class > 0 { format!(", for the class {}", rules.class(class).name) } else { String::new() };
            Some(format!("spawn {index} at [{x}, {y}, {z}] {problem}{whom}"))
        });
        let teams = rules.settings().teams;
        let unused = self.count_by_team().into_keys().flatten().filter(move |&team| teams > 0 && team >= teams).map(
            move |team| {
                format!(
                    "a spawn is for team {team}, and the teams are 0 to {}; Godot exports a second spawn_team1 as \
                 spawn_team12, so name them spawn_team1_a, spawn_team1_b and so on",
                    teams - 1
                )
            },
        );
        misplaced.chain(unused)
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

/// Returns what is wrong with spawning a player of `class` at a position, as the end of a sentence, or `None` if
/// nothing is.
fn placement_problem(rules: &Rules, class: u8, [x, y, z]: [f32; 3]) -> Option<&'static str> {
    let movement = &rules.class(class).movement;
    // This is the level with its lifts and doors as they are at tick 0, before any has been triggered.
    let solids = rules.solids(&[], Tick(0));
    let waist = [x, y + movement.height / 2.0, z];
    if !rules.controller(class, solids).fits_at([x, y, z]) || is_enclosed(rules, waist) {
        return Some("is inside a wall");
    }
    let below = solids.cast(&Ray { origin: waist, direction: [0.0, -1.0, 0.0] }, f32::MAX);
    (below.is_none() && movement.gravity > 0.0).then_some("is over nothing")
}

/// Returns whether `point` is deep inside a solid, which is so if rays to four sides and upwards all hit the backs of
/// faces. A room whose faces all point outwards looks the same, so only faces within `THICKEST_M` count.
fn is_enclosed(rules: &Rules, point: [f32; 3]) -> bool {
    const THICKEST_M: f32 = 8.0;
    [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::Y].into_iter().all(|direction| {
        let surface = rules.level.cast_with_normal(&Ray { origin: point, direction: direction.into() }, THICKEST_M);
        surface.is_some_and(|(_, normal)| normal.dot(direction) > 0.0)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::arena::level::yard;

    fn warnings(settings: serde_json::Value) -> Vec<String> {
        let rules = Rules::for_test(settings);
        Spawns::new(rules.settings(), &yard::map(0).unwrap()).unwrap().warnings(&rules).collect()
    }

    #[test]
    fn a_spawn_in_a_wall_or_over_nothing_is_named() {
        assert_eq!(warnings(json!({})), [""; 0]);
        assert_eq!(
            warnings(json!({"spawns": [[0, 0, 0], [19.9, 0, 0], [5, 0, 5], [50, 0, 0]]})),
            [
                "spawn 1 at [19.9, 0, 0] is inside a wall",
                "spawn 2 at [5, 0, 5] is inside a wall",
                "spawn 3 at [50, 0, 0] is over nothing"
            ]
        );
    }

    #[test]
    fn a_team_keeps_to_its_own_spawns_and_avoids_enemies() {
        let rules =
            Rules::for_test(json!({"teams": 3, "spawns": [[0, 0, 0]], "team_spawns": [[[1, 0, 0], [9, 0, 0]]]}));
        let spawns = Spawns::new(rules.settings(), &yard::map(0).unwrap()).unwrap();
        assert_eq!([0, 1, 2].map(|turn| spawns.in_turn(Some(0), turn, &[])[0]), [1.0, 9.0, 1.0]);
        assert_eq!(spawns.in_turn(Some(2), 1, &[]), [0.0; 3]);
        assert_eq!(spawns.safest(Some(0), [Vec3::new(8.0, 0.0, 0.0)].into_iter()), [1.0, 0.0, 0.0]);
    }
}
