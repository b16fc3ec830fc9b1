//! Where players appear.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::arena::config::Settings;
use crate::arena::rules::Rules;
use crate::geometry::{Ray, to_mm};
use crate::mode::{Map, SettingError, Spawn};
use crate::time::Tick;

/// At least one spawn.
#[derive(Debug)]
pub(crate) struct Spawns(Vec<Spawn>);

impl Spawns {
    /// The config's spawns if it has any, and otherwise the map's.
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

    /// Up to 64, taken evenly from all.
    pub(crate) fn some(&self) -> Vec<[f32; 3]> {
        self.0.iter().step_by(self.len().div_ceil(64)).map(|spawn| spawn.position).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The spawn for a player of `team`: from the one for its `turn` on, the first that the fewest of `taken` are at.
    /// So players who start together start apart, whichever teams share spawns.
    pub(crate) fn in_turn(&self, team: Option<u8>, turn: usize, taken: &[[i32; 3]]) -> [f32; 3] {
        let in_order = self.open_to(team).cycle().skip(turn).take(self.len());
        let crowd = |spawn: &[f32; 3]| {
            let feet = to_mm((*spawn).into());
            taken.iter().filter(|&&other| other == feet).count()
        };
        in_order.min_by_key(crowd).unwrap_or_default()
    }

    /// The spawn for a player of `team` whose nearest enemy is farthest away.
    pub(crate) fn safest(&self, team: Option<u8>, enemies: impl Iterator<Item = Vec3> + Clone) -> [f32; 3] {
        let room =
            |spawn: [f32; 3]| enemies.clone().map(|at| at.distance_squared(spawn.into())).fold(f32::MAX, f32::min);
        let rated = self.open_to(team).map(|spawn| (spawn, room(spawn)));
        rated.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(spawn, _)| spawn).unwrap_or_default()
    }

    /// A team's own spawns; failing that, those of no team; failing that, all.
    fn open_to(&self, team: Option<u8>) -> impl Iterator<Item = [f32; 3]> + Clone {
        let wanted = [team, None].into_iter().find(|&team| self.0.iter().any(|spawn| spawn.team == team));
        self.0.iter().filter(move |spawn| wanted.is_none_or(|team| spawn.team == team)).map(|spawn| spawn.position)
    }

    /// How many each team has, if any is kept for one.
    pub(crate) fn note(&self) -> Option<String> {
        let counts = self.by_team();
        let count = |(team, count): (&Option<u8>, &usize)| {
            team.map_or(format!("{count} shared"), |team| format!("{count} for team {team}"))
        };
        counts
            .keys()
            .any(Option::is_some)
            .then(|| format!("spawns: {}", counts.iter().map(count).collect::<Vec<_>>().join(", ")))
    }

    pub(crate) fn warnings(&self, rules: &Rules) -> impl Iterator<Item = String> {
        let misplaced = self.0.iter().enumerate().filter_map(|(index, &Spawn { position: [x, y, z], .. })| {
            let (class, problem) =
                (0..rules.classes.len() as u8).find_map(|class| Some((class, problem(rules, class, [x, y, z])?)))?;
            let whom = if class > 0 { format!(", for the class {}", rules.class(class).name) } else { String::new() };
            Some(format!("spawn {index} at [{x}, {y}, {z}] {problem}{whom}"))
        });
        let teams = rules.settings().teams;
        let unused =
            self.by_team().into_keys().flatten().filter(move |&team| teams > 0 && team >= teams).map(move |team| {
                format!(
                    "a spawn is for team {team}, and the teams are 0 to {}; Godot exports a second spawn_team1 as \
                 spawn_team12, so name them spawn_team1_a, spawn_team1_b and so on",
                    teams - 1
                )
            });
        misplaced.chain(unused)
    }

    fn by_team(&self) -> BTreeMap<Option<u8>, usize> {
        let mut counts = BTreeMap::new();
        self.0.iter().for_each(|spawn| *counts.entry(spawn.team).or_default() += 1);
        counts
    }
}

fn problem(rules: &Rules, class: u8, [x, y, z]: [f32; 3]) -> Option<&'static str> {
    let (movement, solids) = (&rules.class(class).movement, rules.solids(&[], Tick(0)));
    let waist = [x, y + movement.height / 2.0, z];
    if !rules.controller(class, solids).fits_at([x, y, z]) || is_enclosed(rules, waist) {
        return Some("is inside a wall");
    }
    let below = solids.cast(&Ray { origin: waist, direction: [0.0, -1.0, 0.0] }, f32::MAX);
    (below.is_none() && movement.gravity > 0.0).then_some("is over nothing")
}

/// Whether `point` is deep in a solid: all around it are the backs of faces, and the one above is a back too. A room
/// whose faces all point outwards looks the same, so only a tight one counts.
fn is_enclosed(rules: &Rules, point: [f32; 3]) -> bool {
    const THICKEST_M: f32 = 8.0;
    [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::Y].into_iter().all(|direction| {
        let surface = rules.level.surface(&Ray { origin: point, direction: direction.into() }, THICKEST_M);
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
