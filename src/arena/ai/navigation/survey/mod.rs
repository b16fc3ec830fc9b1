//! Builds a navigation graph by a breadth-first flood fill from the spawns, within a budget of work.
//!
//! From each node, the survey simulates the moves in `moves`, and `movers` adds the links that depend on a lift or a
//! door. Each simulated move that works becomes a link, and its end becomes a node. `NavGraph::get_or_build` runs a
//! survey to its end, and the check for unreachable spawns and landmarks runs one only as far as necessary. A *mover*
//! is a lift or a door that travels between two stops: its home and its far end. A *plain walk* is an upright walk on
//! the ground from one node to another, which a bot can join or leave at any point. Lengths are in metres.

mod movers;
mod moves;

use glam::{Vec3, Vec3Swizzles};

use super::devices::{add_mover_wait, mover_that_sweeps};
use super::simulator::{Landing, TraversalSimulator};
use super::traversal::{Traversal, TraversalKind};
use super::{NavGraph, NavLink, NavNode, NodeId};
use crate::arena::level::VolumeKind;
use crate::arena::rules::Rules;

const MAX_NODES: usize = 100_000;
/// The survey's budget, which lasts about ten seconds. The unit is one simulated tick among few triangles.
const MAX_WORK: u64 = 8_000_000;
/// A survey logs its progress each time that it has done this much more work.
const WORK_BETWEEN_REPORTS: u64 = 1_000_000;
/// A simulated tick costs one more unit of work for every this many triangles near the player.
const TRIANGLES_PER_WORK_UNIT: u64 = 200;
/// The survey does not explore from a node that has more triangles than this near it.
const MAX_NEARBY_TRIANGLES: u64 = 20_000;
/// Grid cells are a metre wide, unless the level would then have more than this many cells.
const TARGET_CELL_COUNT: f32 = 100_000.0;
/// Two positions that are nearer than this count as the same node.
const SAME_NODE_M: f32 = 0.3;
/// The most nodes in one cell at about one height. A cell needs several nodes if a thin wall divides the cell.
const MAX_NODES_PER_CELL: usize = 3;
/// The X and Z offsets of a cell's eight neighbours.
const DIRECTIONS: [[f32; 2]; 8] =
    [[1., 0.], [0., 1.], [-1., 0.], [0., -1.], [1., 1.], [-1., 1.], [-1., -1.], [1., -1.]];

/// A navigation graph that is being built, for one player class.
pub(crate) struct Survey<'a> {
    simulator: TraversalSimulator<'a>,
    /// The full health of the toughest class that moves as this class does. A move that deals this much damage makes no
    /// link.
    health: u32,
    pub(crate) graph: NavGraph,
    /// The node of each starting position, or `None` where the survey found nowhere to stand.
    pub(crate) start_nodes: Vec<Option<NodeId>>,
    /// The number of nodes that have been explored. Nodes are explored in the order of their ids.
    explored_count: usize,
    /// The work done so far, in the unit of `MAX_WORK`.
    work: u64,
    /// Whether one of the survey's limits has left part of the level out of the graph.
    pub(crate) is_partial: bool,
}

impl<'a> Survey<'a> {
    /// Begins a survey for `class`, with a node where a player comes to rest from each position in `starts`.
    pub(crate) fn new(rules: &'a Rules, class: u8, starts: &[[f32; 3]]) -> Survey<'a> {
        let simulator = TraversalSimulator::new(rules, class);
        let graph = NavGraph {
            nodes: Vec::new(),
            cell_size_m: cell_size_for_level(rules).max(2.0 * simulator.movement().radius),
            nodes_by_cell: Default::default(),
            walk_speed: simulator.movement().speed,
        };
        let mut survey = Survey {
            simulator,
            health: Survey::greatest_health(rules, class),
            graph,
            start_nodes: Vec::new(),
            explored_count: 0,
            work: 0,
            is_partial: false,
        };
        for &start in starts {
            let is_affordable = survey.measure_work_per_tick(start.into()).is_some();
            let landing = if is_affordable { survey.simulator.settle(start.into()) } else { None };
            let node = landing.and_then(|mut landing| survey.find_or_add_node(&mut landing));
            survey.start_nodes.push(node);
        }
        survey
    }

    /// Returns a text that holds every input of a survey for `class` from `starts`, other than the level. Classes and
    /// rooms that have the same text can share one survey.
    pub(crate) fn cache_key(rules: &Rules, class: u8, starts: &[[f32; 3]]) -> String {
        let data = &rules.data;
        // A game's own movement code (its pawn) may read the class number and the game's own settings (`objective`).
        let custom_pawn = data.pawn.map(|revision| (revision, class, &data.objective, rules.can_reproduce_movement()));
        let has_hazards = data.devices.volumes.iter().any(|volume| matches!(volume.kind, VolumeKind::Hurt { .. }));
        let health = has_hazards.then(|| Survey::greatest_health(rules, class));
        let inputs =
            (&rules.class(class).movement, health, &data.devices.volumes, &data.devices.movers, starts, custom_pawn);
        serde_json::to_string(&inputs).unwrap_or_default()
    }

    /// Returns the greatest health among the classes that move as `class` does.
    fn greatest_health(rules: &Rules, class: u8) -> u32 {
        let alike = rules.classes.iter().filter(|other| other.movement == rules.class(class).movement);
        alike.map(|other| other.health).max().unwrap_or_default()
    }

    /// Explores nodes until `node_count` of them in all have their links. Returns whether a later call could explore
    /// more, which is false once every node is explored or `MAX_WORK` is spent.
    pub(crate) fn advance(&mut self, node_count: usize) -> bool {
        while self.explored_count < self.graph.nodes.len().min(node_count) {
            if self.work > MAX_WORK {
                self.is_partial = true;
                return false;
            }
            let id = self.explored_count as NodeId;
            let reports_before = self.work / WORK_BETWEEN_REPORTS;
            let ticks_before = self.simulator.simulated_ticks;
            if let Some(work_per_tick) = self.measure_work_per_tick(self.graph.node(id).feet) {
                self.explore(id);
                self.work += (self.simulator.simulated_ticks - ticks_before) * work_per_tick;
            }
            self.explored_count += 1;
            if self.work / WORK_BETWEEN_REPORTS > reports_before {
                let percent = (100 * self.work / MAX_WORK).min(100);
                tracing::info!(
                    "surveying a large level: {} places so far, at least {percent}% done",
                    self.explored_count
                );
            }
        }
        self.explored_count < self.graph.nodes.len()
    }

    /// Marks as a trap each node from which no route leads back to the main group of spawns, and returns the graph. The
    /// main group is the largest whose spawns can all reach each other, and `hub` is one of its nodes.
    pub(crate) fn finish(mut self) -> NavGraph {
        let hub = self.graph.find_hub(&self.start_nodes);
        let reaches_hub = hub.map(|hub| self.graph.nodes_reaching(hub)).unwrap_or_default();
        for (node, reaches_hub) in self.graph.nodes.iter_mut().zip(reaches_hub) {
            node.is_trap = !reaches_hub;
            node.links.shrink_to_fit();
        }
        self.graph
    }

    /// Returns the work that one simulated tick costs near `feet`, or `None` if the mesh there is too dense to explore.
    /// Counting the triangles is itself charged as work.
    fn measure_work_per_tick(&mut self, feet: Vec3) -> Option<u64> {
        let mut triangles = 0;
        self.simulator.rules.level.for_each_triangle_near([feet - 1.0, feet + 1.0], |_| triangles += 1);
        // Counting 16 triangles is charged as one unit.
        self.work += triangles / 16;
        self.is_partial |= triangles > MAX_NEARBY_TRIANGLES;
        (triangles <= MAX_NEARBY_TRIANGLES).then_some(1 + triangles / TRIANGLES_PER_WORK_UNIT)
    }

    /// Finds and stores all the links that start at node `id`. Any new nodes at their ends are added to the graph.
    fn explore(&mut self, id: NodeId) {
        let NavNode { feet, on_mover, .. } = *self.graph.node(id);
        let mut links;
        if let Some(stop) = on_mover {
            links = self.find_links(id, &[stop]);
            links.extend(self.find_ride_link(id, stop));
        } else {
            let movers = self.movers_near(feet);
            links = if movers.is_empty() { self.find_links(id, &[]) } else { self.find_links_near_movers(id, &movers) };
        }
        for link in &mut links {
            *link = add_mover_wait(&self.simulator, self.graph.node(id), *link);
        }
        let is_harmless_walk =
            |link: &&NavLink| link.is_plain_walk && link.damage == 0 && self.graph.node(link.to).swept_by.is_none();
        let harmless_walks = links.iter().filter(is_harmless_walk).count();
        let node = &mut self.graph.nodes[id as usize];
        node.is_open = harmless_walks >= DIRECTIONS.len();
        node.links = links;
    }

    /// Returns the node for the position at which a move has ended, or `None` if the cell or the graph is full.
    ///
    /// The first choice is an existing node at that position. The second is a node in the same cell that the player can
    /// walk on to, and the time of that walk is then added to `landing`. Otherwise a new node is added.
    fn find_or_add_node(&mut self, landing: &mut Landing) -> Option<NodeId> {
        let feet = Vec3::from(landing.state.position());
        let on_mover = self.simulator.stop_under(&landing.state);
        let is_same_node = |&id: &NodeId| {
            let node = self.graph.node(id);
            node.feet.distance(feet) < SAME_NODE_M && node.on_mover == on_mover
        };
        if let Some(id) = self.nodes_in_cell(feet).find(is_same_node) {
            return Some(id);
        }

        let neighbours: Vec<_> =
            self.nodes_in_cell(feet).filter(|&id| self.graph.node(id).on_mover == on_mover).collect();
        for &id in &neighbours {
            let node_feet = self.graph.node(id).feet;
            let walk = Traversal { kind: TraversalKind::Walk, target: node_feet.xz() };
            if let Some(walked) = self.simulator.simulate(landing.state, walk)
                && !walked.has_left_the_ground
                && node_feet.distance(walked.state.position().into()) < SAME_NODE_M
            {
                landing.ticks += walked.ticks;
                return Some(id);
            }
        }

        let is_graph_full = self.graph.nodes.len() == MAX_NODES;
        self.is_partial |= is_graph_full;
        if neighbours.len() >= MAX_NODES_PER_CELL || is_graph_full {
            return None;
        }
        let id = self.graph.nodes.len() as NodeId;
        self.graph.nodes.push(NavNode {
            feet,
            is_crouched: landing.state.crouched,
            on_mover,
            links: Vec::new(),
            is_open: false,
            is_trap: false,
            swept_by: if on_mover.is_some() { None } else { mover_that_sweeps(&self.simulator, feet) },
        });
        self.graph.nodes_by_cell.entry(self.graph.cell_of(feet)).or_default().push(id);
        Some(id)
    }

    /// Returns the nodes in the cell of `point` that are at about the height of `point`. A node on a mover counts only
    /// while the simulator has that mover at the node's stop.
    fn nodes_in_cell(&self, point: Vec3) -> impl Iterator<Item = NodeId> {
        self.graph.nodes_around(point, 0).filter(move |&id| {
            let node = self.graph.node(id);
            (node.feet.y - point.y).abs() < self.graph.cell_size_m
                && node.on_mover.is_none_or(|stop| self.simulator.is_mover_at(stop))
        })
    }
}

/// Returns the cell size, from 1 m to 4 m, that covers the level's floors with about `TARGET_CELL_COUNT` cells.
fn cell_size_for_level(rules: &Rules) -> f32 {
    let area_from_above = |[a, b, c]: [Vec3; 3]| (b - a).xz().perp_dot((c - a).xz()).abs() / 2.0;
    let mesh_area: f32 = rules.level.triangles().map(|corners| area_from_above(corners.map(Vec3::from))).sum();
    let [min, max] = rules.level.bounds().map(Vec3::from);
    // Overlapping triangles count as four storeys at most.
    let floor_area = mesh_area.min(4.0 * (max - min).xz().element_product());
    (floor_area / TARGET_CELL_COUNT).sqrt().clamp(1.0, 4.0)
}
