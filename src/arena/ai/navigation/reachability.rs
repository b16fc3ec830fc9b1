//! Finds the spawns and landmarks that players cannot reach, for the warnings of `tickback check`.
//!
//! A landmark is a named position that the game needs players to reach, such as a flag's stand. The check builds a
//! navigation graph for each player class, with a `Survey` that explores outwards from the spawns, and tests each
//! position against the *hub*, which is a node in the largest group of spawns that can all reach each other.

use std::collections::BTreeMap;

use glam::Vec3;

use super::survey::Survey;
use super::{NavGraph, NodeId};
use crate::arena::rules::Rules;
use crate::mode::Spawn;

/// The graph is first checked when this many nodes have been explored, and again each time that the number doubles. The
/// survey stops early once everything is reachable.
const FIRST_CHECK_NODES: usize = 64;

/// The text of each warning, keyed by the index of its spawn. Landmarks are numbered after the spawns.
type Warnings = BTreeMap<usize, String>;

/// Returns a warning for each spawn or landmark that no class can reach from the hub, and for each spawn from which no
/// class can get back to the hub. Returns no warnings if the level is too large to be sure. `rules` holds the room's
/// level and classes.
pub(crate) fn reachability_warnings(rules: &Rules, spawns: &[Spawn], landmarks: &[(String, [f32; 3])]) -> Vec<String> {
    let starts: Vec<_> = spawns.iter().map(|spawn| spawn.position).collect();
    // These are the warnings that hold for every class that has been checked so far.
    let mut common: Option<Warnings> = None;
    for (number, class) in (0..).zip(&rules.classes) {
        let has_new_movement = rules.classes[..number.into()].iter().all(|earlier| earlier.movement != class.movement);
        let is_all_reachable = common.as_ref().is_some_and(Warnings::is_empty);
        if has_new_movement && class.movement.speed > 0.0 && !is_all_reachable {
            // A map that a rotation lists several times is surveyed once.
            let key = format!("{}{landmarks:?}", Survey::cache_key(rules, number, &starts));
            let found = rules.level.get_or_derive(key, || warnings_for_class(rules, number, &starts, landmarks));
            let Some(warnings) = found.as_ref() else { return Vec::new() };
            common.get_or_insert_with(|| warnings.clone()).retain(|index, _| warnings.contains_key(index));
        }
    }
    common.unwrap_or_default().into_values().collect()
}

/// Returns the warnings for one class. `starts` holds the spawns' positions. Returns `None` if the level is too large
/// to be sure, or if no spawn has ground.
fn warnings_for_class(
    rules: &Rules,
    class: u8,
    starts: &[[f32; 3]],
    landmarks: &[(String, [f32; 3])],
) -> Option<Warnings> {
    let mut survey = Survey::new(rules, class, starts);
    let mut node_count = FIRST_CHECK_NODES;
    loop {
        let has_more = survey.advance(node_count);
        let graph = &survey.graph;
        let hub = graph.find_hub(&survey.start_nodes)?;
        let reachable_from_hub = graph.nodes_reachable_from(hub);
        let reaches_hub = graph.nodes_reaching(hub);

        let mut warnings = Warnings::new();
        for (index, (&node, [x, y, z])) in survey.start_nodes.iter().zip(starts).enumerate() {
            // Another check warns of a spawn that has no ground under it.
            let Some(node) = node else { continue };
            let problem = match (reachable_from_hub[node as usize], reaches_hub[node as usize]) {
                (false, false) => "cannot be reached from the other spawns, nor they from it",
                (false, true) => "cannot be reached from the other spawns",
                (true, false) => "can be reached, but the other spawns cannot be reached from it",
                (true, true) => continue,
            };
            warnings.insert(index, format!("spawn {index} at [{x}, {y}, {z}] {problem}"));
        }
        for (index, (name, point @ [x, y, z])) in (starts.len()..).zip(landmarks) {
            if !is_landmark_reachable(rules, graph, &reachable_from_hub, Vec3::from(*point)) {
                warnings.insert(index, format!("{name} at [{x}, {y}, {z}] cannot be reached from the spawns"));
            }
        }

        if warnings.is_empty() {
            return Some(warnings);
        }
        if !has_more {
            return (!survey.is_partial).then_some(warnings);
        }
        node_count *= 2;
    }
}

/// Returns whether a player can touch `point` from one of the nodes that are flagged in `is_reachable`. The node must
/// be within two grid cells of `point`, at about its height, and in sight of it.
fn is_landmark_reachable(rules: &Rules, graph: &NavGraph, is_reachable: &[bool], point: Vec3) -> bool {
    let reachable_nodes = graph.nodes_around(point, 2).filter(|&id: &NodeId| is_reachable[id as usize]);
    let reachable_positions: Vec<_> = reachable_nodes.map(|id| graph.node(id).feet).collect();
    graph.nearest_node(&rules.level, point, |node| reachable_positions.contains(&node.feet)).is_some()
}
