//! The navigation graph of a level: nodes about a metre apart, and the links that lead from one node to another.
//!
//! A `Survey` builds the graph by simulating moves with the room's own movement code, outwards from the spawns. The
//! graph therefore has the jumps, drops, jump pads, ladders and lifts that a player class can really use, whereas a
//! navigation mesh would have only the floors. Bots find their routes on the graph, and `tickback check` uses the graph
//! to warn of unreachable spawns. A *mover* is a lift or a door that travels between two stops.

mod devices;
mod reachability;
mod search;
mod simulator;
mod survey;
#[cfg(test)]
mod tests;
mod traversal;

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use hashbrown::HashMap;

pub(crate) use self::reachability::reachability_warnings;
pub(crate) use self::search::{RouteSearch, SearchOutcome};
use self::survey::Survey;
pub(crate) use self::traversal::{MoveInput, Traversal, TraversalAttempt, TraversalKind, has_footing, steer};
use crate::arena::rules::Rules;
use crate::geometry::Level;

/// The most nodes that `NavGraph::nearest_node` tests for a line of sight, since each test casts a ray.
const MAX_SIGHT_TESTS: usize = 8;
/// The height above a node from which that line of sight is tested.
const KNEE_HEIGHT_M: f32 = 0.5;

/// An index into `NavGraph::nodes`.
pub(crate) type NodeId = u32;

/// A hasher with fixed keys, so that the graph needs no source of randomness.
type CellHasher = std::hash::BuildHasherDefault<std::hash::DefaultHasher>;

/// One of the two ends of a mover's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MoverStop {
    /// The mover's index among the level's movers.
    pub(crate) mover: u8,
    /// Whether the stop is the far end of the path. The other stop is the mover's home, where the mover starts.
    pub(crate) is_far: bool,
}

/// A position at which a player can stand.
#[derive(Clone, Debug)]
pub(crate) struct NavNode {
    /// The position of the player's feet.
    pub(crate) feet: Vec3,
    /// Whether the player was crouched on first arriving here.
    is_crouched: bool,
    /// If the node is on top of a mover, the stop at which that mover must be for the node to exist.
    pub(crate) on_mover: Option<MoverStop>,
    /// The links that start at this node.
    pub(crate) links: Vec<NavLink>,
    /// Whether the node is in open ground, with a harmless plain walk in each of the eight directions.
    pub(crate) is_open: bool,
    /// Whether no route leads from this node back to the main group of spawns.
    pub(crate) is_trap: bool,
    /// The mover that can run into a player who stands here, if any. A bot does not linger at such a node.
    pub(crate) swept_by: Option<u8>,
}

/// A one-way edge of the graph. A link that is not a plain walk is what a navigation mesh calls an off-mesh link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NavLink {
    pub(crate) to: NodeId,
    /// The move that takes a player along the link.
    pub(crate) traversal: Traversal,
    /// The time that the move takes.
    pub(crate) seconds: f32,
    /// An extra cost for pathfinding, which stands for the link's waiting and its risk of failure.
    penalty_seconds: f32,
    /// The largest single hit of damage among the hurt volumes that the link crosses, in hit points.
    pub(crate) damage: u32,
    /// Whether the link is a walk on static ground, which a bot can join or leave at any point.
    pub(crate) is_plain_walk: bool,
    /// The stop at which a mover must be for the link to be usable.
    pub(crate) required_stop: Option<MoverStop>,
    /// Whether the mover might never come to `required_stop` while a player waits at the start of the link.
    pub(crate) may_wait_forever: bool,
}

/// The navigation graph of one player class in one level.
#[derive(Debug)]
pub(crate) struct NavGraph {
    pub(crate) nodes: Vec<NavNode>,
    /// The side of a cell in the horizontal grid. Neighbouring nodes are about one cell apart.
    pub(crate) cell_size_m: f32,
    /// The nodes in each cell at any height, keyed by the cell's X and Z index.
    nodes_by_cell: HashMap<[i32; 2], Vec<NodeId>, CellHasher>,
    /// The walking speed of the class, in metres a second.
    walk_speed: f32,
}

impl NavGraph {
    /// Returns the graph for the player class with the index `class`. `rules` holds the room's level and settings.
    ///
    /// Building a graph takes about a second, so the level caches the graph for everyone who shares that level.
    pub(crate) fn get_or_build(rules: &Rules, class: u8) -> Arc<NavGraph> {
        rules.level.get_or_derive(Survey::cache_key(rules, class, &rules.data.starts), || {
            let mut survey = Survey::new(rules, class, &rules.data.starts);
            survey.advance(usize::MAX);
            survey.finish()
        })
    }

    pub(crate) fn node(&self, id: NodeId) -> &NavNode {
        &self.nodes[id as usize]
    }

    /// Returns the nodes, at any height, whose cells are at most `radius_cells` from the cell of `point` in X and Z.
    pub(crate) fn nodes_around(&self, point: Vec3, radius_cells: i32) -> impl Iterator<Item = NodeId> {
        let [x, z] = self.cell_of(point);
        let offsets = move || -radius_cells..=radius_cells;
        let cells = offsets().flat_map(move |dx| offsets().map(move |dz| [x + dx, z + dz]));
        cells.filter_map(|cell| self.nodes_by_cell.get(&cell)).flatten().copied()
    }

    /// Returns the nearest node that passes `is_eligible` and from which `point` is within reach and in sight.
    ///
    /// A point is within reach if it is at most two cells away, and from 1 m below the node to 2.5 m above the node.
    /// Returns `None` if no such node is found.
    pub(crate) fn nearest_node(
        &self,
        level: &Level,
        point: Vec3,
        is_eligible: impl Fn(&NavNode) -> bool,
    ) -> Option<NodeId> {
        let is_candidate = |&id: &NodeId| {
            let node = self.node(id);
            (-1.0..2.5).contains(&(point.y - node.feet.y)) && is_eligible(node)
        };
        let mut candidates: Vec<_> = self.nodes_around(point, 2).filter(is_candidate).collect();
        // The bits of floats that are not negative sort in the same order as the floats.
        candidates.sort_by_key(|&id| (self.node(id).feet.distance(point).to_bits(), id));
        let knee = |feet: Vec3| (feet + Vec3::Y * KNEE_HEIGHT_M).to_array();
        candidates.into_iter().take(MAX_SIGHT_TESTS).find(|&id| !level.blocks(knee(self.node(id).feet), knee(point)))
    }

    /// Returns the X and Z index of the grid cell that contains `point`.
    fn cell_of(&self, point: Vec3) -> [i32; 2] {
        (point.xz() / self.cell_size_m).round().to_array().map(|index| index.clamp(-1e6, 1e6) as i32)
    }
}
