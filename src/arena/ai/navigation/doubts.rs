//! Spawns and landmarks that players cannot get to, for `check`.

use std::collections::BTreeMap;

use super::survey::Survey;
use crate::arena::rules::Rules;
use crate::mode::Spawn;

/// A survey is looked at after this many places, and then each time that it has doubled. It stops once all is well.
const FIRST_LOOK: usize = 64;

/// A warning for each that no class can get to from where most spawns are, or for a spawn, back from.
pub(crate) fn doubts(rules: &Rules, spawns: &[Spawn], landmarks: &[(String, [f32; 3])]) -> Vec<String> {
    let starts: Vec<_> = spawns.iter().map(|spawn| spawn.position).collect();
    let mut left: Option<BTreeMap<usize, String>> = None;
    for (number, class) in (0..).zip(&rules.classes) {
        let is_new = rules.classes[..number.into()].iter().all(|other| other.movement != class.movement);
        if is_new && class.movement.speed > 0.0 && left.as_ref().is_none_or(|left| !left.is_empty()) {
            let Some(own) = of_class(rules, number, &starts, landmarks) else { return Vec::new() };
            left.get_or_insert_with(|| own.clone()).retain(|index, _| own.contains_key(index));
        }
    }
    left.unwrap_or_default().into_values().collect()
}

/// By number, with the landmarks after the spawns. `None` if the level is too large to tell.
fn of_class(
    rules: &Rules,
    class: u8,
    starts: &[[f32; 3]],
    landmarks: &[(String, [f32; 3])],
) -> Option<BTreeMap<usize, String>> {
    let (mut survey, mut places) = (Survey::new(rules, class, starts), FIRST_LOOK);
    loop {
        let has_more = survey.advance(places);
        let graph = &survey.graph;
        let hub = graph.hub(&survey.starts)?;
        let (reached, reaching) = (graph.reached(hub), graph.reaching(hub));
        // One that is over nothing has a warning already.
        let spawns = survey.starts.iter().zip(starts).enumerate().map(|(index, (&place, [x, y, z]))| {
            let problem = match place? as usize {
                id if !reached[id] && !reaching[id] => "cannot be reached from the other spawns, nor they from it",
                id if !reached[id] => "cannot be reached from the other spawns",
                id if !reaching[id] => "can be reached, but the other spawns cannot be reached from it",
                _ => return None,
            };
            Some(format!("spawn {index} at [{x}, {y}, {z}] {problem}"))
        });
        let marks = landmarks.iter().map(|(name, point @ [x, y, z])| {
            let is_by = |&id: &u32| reached[id as usize];
            let near: Vec<_> = graph.around((*point).into(), 2).filter(is_by).map(|id| graph.place(id).feet).collect();
            let place = graph.nearest(&rules.level, (*point).into(), |place| near.contains(&place.feet));
            place.is_none().then(|| format!("{name} at [{x}, {y}, {z}] cannot be reached from the spawns"))
        });
        let found: BTreeMap<_, _> =
            spawns.chain(marks).enumerate().filter_map(|(index, it)| Some((index, it?))).collect();
        if found.is_empty() || !has_more {
            return Some(found).filter(|found| found.is_empty() || !survey.is_partial);
        }
        places *= 2;
    }
}
