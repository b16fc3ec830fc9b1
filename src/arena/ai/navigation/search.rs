//! Searches of the navigation graph: weighted A* pathfinding, random walks, and flood fills for reachability.
//!
//! Bots use the first two to choose where to walk. The survey that builds the graph uses the flood fills to find dead
//! ends, and `tickback check` uses them to find unreachable spawns. All costs are in seconds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use hashbrown::HashMap;

use super::{NavGraph, NavLink, NodeId};
use crate::Rng;

/// The most nodes that one search expands. The search then settles for the node that is nearest to the goal.
const MAX_EXPANDED_NODES: u32 = 25_000;
/// The A* heuristic is the time of a straight walk, multiplied by this weight. Overestimating keeps the search narrow.
const HEURISTIC_WEIGHT: f32 = 1.3;
/// The part of a straight walk that is further than this from the goal has `FAR_HEURISTIC_WEIGHT` instead. That weight
/// exceeds the cost of any open ground, so a search crosses a large level in a line and not in a widening circle.
const FAR_M: f32 = 80.0;
const FAR_HEURISTIC_WEIGHT: f32 = 6.0;
/// The extra cost of a node that is not in open ground (from which a player can safely walk in every direction), which
/// keeps routes a little away from walls and edges.
const CRAMPED_PENALTY_SECONDS: f32 = 0.08;
/// The extra cost of a node at which a lift or a door can run into a player.
const SWEPT_PENALTY_SECONDS: f32 = 3.0;
/// The most groups of spawns that `find_hub` compares.
const MAX_SPAWN_GROUPS: usize = 32;
/// The number of steps in a random walk.
const RANDOM_WALK_STEPS: usize = 30;

/// The cheapest route to one node that an A* search has found so far.
#[derive(Clone, Copy)]
struct BestRoute {
    cost: f32,
    /// The node before the last link of the route.
    previous: NodeId,
    /// The index of that last link among the links of `previous`.
    link_index: u16,
    /// Whether the search has followed the node's own links, which it does once.
    is_expanded: bool,
}

/// A weighted A* search that can be spread over several frames. Its cost follows the nodes that it visits, and not the
/// size of the graph.
pub(crate) struct RouteSearch {
    pub(crate) from: NodeId,
    to: NodeId,
    best: HashMap<NodeId, BestRoute, NodeHasher>,
    /// The nodes to expand, by the bits of each one's estimate, which sort in the same order as floats that are not
    /// negative.
    open: BinaryHeap<Reverse<(u32, NodeId)>>,
    /// The expanded node that is nearest to the goal.
    nearest: NodeId,
    /// The number of nodes that have been expanded.
    pub(crate) expanded_count: u32,
}

/// How far a `RouteSearch` has come.
pub(crate) enum SearchOutcome {
    /// These links lead to the goal, or part of the way if the search reached its limit first.
    Found(Vec<NavLink>),
    NoRoute,
    /// The search needs more steps.
    Unfinished,
}

impl RouteSearch {
    pub(crate) fn new(from: NodeId, to: NodeId) -> RouteSearch {
        let start = BestRoute { cost: 0.0, previous: from, link_index: 0, is_expanded: false };
        let best = HashMap::from_iter([(from, start)]);
        RouteSearch { from, to, best, open: BinaryHeap::from([Reverse((0, from))]), nearest: from, expanded_count: 0 }
    }

    /// Expands up to `steps` more nodes of `graph`.
    ///
    /// `link_cost` receives a link's starting node, the link and its base cost. It returns the cost for this traveller,
    /// or `None` to forbid the link. A route enters no trap (a node with no way back), unless one of its ends is a
    /// trap.
    pub(crate) fn advance(
        &mut self,
        graph: &NavGraph,
        steps: u32,
        mut link_cost: impl FnMut(NodeId, &NavLink, f32) -> Option<f32>,
    ) -> SearchOutcome {
        let goal = graph.node(self.to).feet;
        let metres_left = |id: NodeId| graph.node(id).feet.distance(goal);
        let heuristic = |id: NodeId| {
            let metres = metres_left(id);
            let weighted = HEURISTIC_WEIGHT * metres.min(FAR_M) + FAR_HEURISTIC_WEIGHT * (metres - FAR_M).max(0.0);
            weighted / graph.walk_speed.max(0.01)
        };
        let may_enter_traps = graph.node(self.from).is_trap || graph.node(self.to).is_trap;
        for _ in 0..steps {
            let Some((id, cost_so_far)) = self.take_next_node() else { return SearchOutcome::NoRoute };
            if id == self.to || metres_left(id) < metres_left(self.nearest) {
                self.nearest = id;
            }
            if id == self.to || self.expanded_count == MAX_EXPANDED_NODES {
                let has_moved = self.nearest != self.from || id == self.to;
                return if has_moved {
                    SearchOutcome::Found(self.route_to_nearest(graph))
                } else {
                    SearchOutcome::NoRoute
                };
            }
            for (link_index, link) in (0..).zip(&graph.node(id).links) {
                let known = self.best.get(&link.to).copied();
                let next = graph.node(link.to);
                if known.is_some_and(|known| known.is_expanded) || (next.is_trap && !may_enter_traps) {
                    continue;
                }
                let cramped_penalty = if next.is_open { 0.0 } else { CRAMPED_PENALTY_SECONDS };
                let swept_penalty = if next.swept_by.is_some() { SWEPT_PENALTY_SECONDS } else { 0.0 };
                let base_cost = link.seconds + link.penalty_seconds + cramped_penalty + swept_penalty;
                let Some(cost) = link_cost(id, link, base_cost).map(|cost| cost_so_far + cost) else { continue };
                if known.is_none_or(|known| cost < known.cost) {
                    self.best.insert(link.to, BestRoute { cost, previous: id, link_index, is_expanded: false });
                    self.open.push(Reverse(((cost + heuristic(link.to)).to_bits(), link.to)));
                }
            }
        }
        SearchOutcome::Unfinished
    }

    /// Marks the most promising node as expanded, and returns that node with the cost of reaching it.
    fn take_next_node(&mut self) -> Option<(NodeId, f32)> {
        loop {
            let Reverse((_, id)) = self.open.pop()?;
            // A node is in the heap once for each cheaper route that was found to it.
            if let Some(route) = self.best.get_mut(&id).filter(|route| !route.is_expanded) {
                route.is_expanded = true;
                self.expanded_count += 1;
                return Some((id, route.cost));
            }
        }
    }

    /// Returns the links from the start to `nearest` in order, by following the best routes backwards.
    fn route_to_nearest(&self, graph: &NavGraph) -> Vec<NavLink> {
        let mut links = Vec::new();
        let mut id = self.nearest;
        while id != self.from {
            let BestRoute { previous, link_index, .. } = self.best[&id];
            links.push(graph.node(previous).links[usize::from(link_index)]);
            id = previous;
        }
        links.reverse();
        links
    }
}

/// Hashes a `NodeId` with one multiplication. The ids come from the survey, so no client can choose them to collide.
#[derive(Clone, Copy, Default)]
struct IdHasher(u64);

type NodeHasher = std::hash::BuildHasherDefault<IdHasher>;

impl std::hash::Hasher for IdHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn write_u32(&mut self, id: u32) {
        self.0 = (self.0.rotate_left(8) ^ u64::from(id)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

impl NavGraph {
    /// Follows random links from the node nearest to `feet`, and returns the node at which the walk ends. The walk
    /// avoids links that need a lift or a door which might never come, and the nodes that such a mover can run into.
    /// Returns `None` if no node is near `feet`.
    pub(crate) fn random_walk(&self, feet: Vec3, rng: &mut Rng) -> Option<NodeId> {
        let mut id = self.nodes_around(feet, 1).min_by_key(|&id| self.node(id).feet.distance(feet).to_bits())?;
        for _ in 0..RANDOM_WALK_STEPS {
            let links = &self.node(id).links;
            if let Some(link) = links.get(rng.below(links.len() as u32) as usize)
                && !link.may_wait_forever
                && (self.node(link.to).swept_by.is_none() || self.node(id).swept_by.is_some())
            {
                id = link.to;
            }
        }
        Some(id)
    }

    /// Returns a flag for each node, which says whether a route leads from `from` to that node.
    pub(crate) fn nodes_reachable_from(&self, from: NodeId) -> Vec<bool> {
        self.flood_fill(from, |id| self.node(id).links.iter().map(|link| link.to))
    }

    /// Returns a flag for each node, which says whether a route leads from that node to `to`.
    pub(crate) fn nodes_reaching(&self, to: NodeId) -> Vec<bool> {
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for (id, node) in (0..).zip(&self.nodes) {
            for link in &node.links {
                predecessors[link.to as usize].push(id);
            }
        }
        self.flood_fill(to, |id| predecessors[id as usize].iter().copied())
    }

    /// Returns the *hub*: one node of the largest group of `starts` whose members can all reach each other. Among
    /// groups of equal size, the group that the most nodes can reach wins. `starts` holds each spawn's node, if it has
    /// one. Returns `None` if no spawn has a node.
    pub(crate) fn find_hub(&self, starts: &[Option<NodeId>]) -> Option<NodeId> {
        let mut ungrouped: Vec<NodeId> = starts.iter().flatten().copied().collect();
        let mut groups = Vec::new();
        while groups.len() < MAX_SPAWN_GROUPS
            && let Some(&first) = ungrouped.first()
        {
            let reachable = self.nodes_reachable_from(first);
            let reaching = self.nodes_reaching(first);
            let count_before = ungrouped.len();
            ungrouped.retain(|&id| !(reachable[id as usize] && reaching[id as usize]));
            let group_size = count_before - ungrouped.len();
            let reaching_count = reaching.into_iter().filter(|&reaches| reaches).count();
            groups.push((group_size, reaching_count, Reverse(first)));
        }
        groups.into_iter().max().map(|(_, _, Reverse(id))| id)
    }

    /// Returns a flag for each node, which says whether repeated steps to `neighbours` lead from `from` to that node.
    fn flood_fill<I: Iterator<Item = NodeId>>(&self, from: NodeId, neighbours: impl Fn(NodeId) -> I) -> Vec<bool> {
        let mut is_found = vec![false; self.nodes.len()];
        is_found[from as usize] = true;
        let mut open = vec![from];
        while let Some(id) = open.pop() {
            for neighbour in neighbours(id) {
                if !is_found[neighbour as usize] {
                    is_found[neighbour as usize] = true;
                    open.push(neighbour);
                }
            }
        }
        is_found
    }
}
