//! Searches of the navigation graph: weighted A* pathfinding, random walks, and flood fills for reachability.
//!
//! Bots use the first two to choose where to walk. The survey that builds the graph uses the flood fills to find dead
//! ends, and `tickback check` uses them to find unreachable spawns. All costs are in seconds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;

use super::{NavGraph, NavLink, NodeId};
use crate::Rng;

/// The most nodes that one search expands. The search then settles for the node that is nearest to the goal.
const MAX_EXPANDED_NODES: usize = 25_000;
/// The A* heuristic is the time of a straight walk, multiplied by this weight. Overestimating keeps the search narrow.
const HEURISTIC_WEIGHT: f32 = 1.3;
/// The extra cost of a node that is not in open ground (from which a player can safely walk in every direction), which
/// keeps routes a little away from walls and edges.
const CRAMPED_PENALTY_SECONDS: f32 = 0.08;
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
}

impl NavGraph {
    /// Returns the links of a route from `from` to `to`, or `None` if there is no route. If the search reaches its
    /// limit first, the route leads only part of the way.
    ///
    /// `link_cost` receives a link's starting node, the link and its base cost. It returns the cost for this traveller,
    /// or `None` to forbid the link. A route enters no trap (a node with no way back), unless one of its ends is a
    /// trap.
    pub(crate) fn find_route(
        &self,
        from: NodeId,
        to: NodeId,
        link_cost: impl Fn(NodeId, &NavLink, f32) -> Option<f32>,
    ) -> Option<Vec<NavLink>> {
        let heuristic =
            |id: NodeId| HEURISTIC_WEIGHT * self.node(id).feet.distance(self.node(to).feet) / self.walk_speed.max(0.01);
        let may_enter_traps = self.node(from).is_trap || self.node(to).is_trap;
        let mut best = vec![BestRoute { cost: f32::MAX, previous: from, link_index: 0 }; self.nodes.len()];
        best[from as usize].cost = 0.0;
        // The heap is ordered by the bits of each estimate, which sort in the same order as floats that are not
        // negative.
        let mut open = BinaryHeap::from([Reverse((heuristic(from).to_bits(), from))]);
        let mut nearest = from;
        for _ in 0..MAX_EXPANDED_NODES {
            // Skip the entries that a cheaper route to the same node has made stale.
            let (id, cost_so_far) = loop {
                let Reverse((estimate, id)) = open.pop()?;
                let cost_so_far = best[id as usize].cost;
                if estimate == (cost_so_far + heuristic(id)).to_bits() {
                    break (id, cost_so_far);
                }
            };
            if id == to || heuristic(id) < heuristic(nearest) {
                nearest = id;
            }
            if id == to {
                break;
            }
            for (link_index, link) in (0..).zip(&self.node(id).links) {
                let next = self.node(link.to);
                let cramped_penalty = if next.is_open { 0.0 } else { CRAMPED_PENALTY_SECONDS };
                let base_cost = link.seconds + link.penalty_seconds + cramped_penalty;
                let Some(cost) = link_cost(id, link, base_cost) else { continue };
                let total = cost_so_far + cost;
                if (may_enter_traps || !next.is_trap) && total < best[link.to as usize].cost {
                    best[link.to as usize] = BestRoute { cost: total, previous: id, link_index };
                    open.push(Reverse(((total + heuristic(link.to)).to_bits(), link.to)));
                }
            }
        }
        if nearest == from && nearest != to {
            return None;
        }
        Some(self.trace_route(&best, from, nearest))
    }

    /// Returns the links from `from` to `to` in order, by following the search's `best` routes backwards from `to`.
    fn trace_route(&self, best: &[BestRoute], from: NodeId, to: NodeId) -> Vec<NavLink> {
        let mut links = Vec::new();
        let mut id = to;
        while id != from {
            let BestRoute { previous, link_index, .. } = best[id as usize];
            links.push(self.node(previous).links[usize::from(link_index)]);
            id = previous;
        }
        links.reverse();
        links
    }

    /// Follows random links from the node nearest to `feet`, and returns the node at which the walk ends. The walk
    /// avoids links that need a lift or a door which might never come. Returns `None` if no node is near `feet`.
    pub(crate) fn random_walk(&self, feet: Vec3, rng: &mut Rng) -> Option<NodeId> {
        let mut id = self.nodes_around(feet, 1).min_by_key(|&id| self.node(id).feet.distance(feet).to_bits())?;
        for _ in 0..RANDOM_WALK_STEPS {
            let links = &self.node(id).links;
            if let Some(link) = links.get(rng.below(links.len() as u32) as usize)
                && !link.may_wait_forever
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
