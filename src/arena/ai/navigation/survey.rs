//! Builds a navigation graph by a breadth-first flood fill from the spawns.
//!
//! From each node, the survey simulates a walk to each of the eight neighbouring grid cells. Where a walk fails, the
//! survey tries to jump, crouch or leap. Each simulated move that works becomes a link, and its end becomes a node.
//! `NavGraph::get_or_build` runs a survey to its end, and the check for unreachable spawns and landmarks runs one only
//! as far as necessary. A *mover* is a lift or a door that travels between two stops: its home and its far end. A
//! *plain walk* is an upright walk on the ground from one node to another, which a bot can join or leave at any point.
//! Lengths are in metres.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::devices::{add_mover_wait, mover_that_sweeps, pad_and_ladder_traversals};
use super::simulator::{Landing, TraversalSimulator};
use super::traversal::{Traversal, TraversalKind};
use super::{MoverStop, NavGraph, NavLink, NavNode, NodeId};
use crate::arena::Step;
use crate::arena::level::{Mover, VolumeKind};
use crate::arena::rules::Rules;
use crate::geometry::Ray;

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
/// The longest leap that the survey tries.
const MAX_LEAP_M: f32 = 12.0;
/// The penalty of a link that is more than a walk on the ground, for the risk that the move fails.
const RISK_PENALTY_SECONDS: f32 = 0.4;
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

    fn movers(&self) -> &'a [Mover] {
        &self.simulator.rules.data.devices.movers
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

    /// Returns the indices of the movers whose paths come near `feet`, with the nearest first.
    fn movers_near(&self, feet: Vec3) -> Vec<u8> {
        let distance_to = |mover: &Mover| feet.distance(feet.clamp(mover.path_bounds()[0], mover.path_bounds()[1]));
        let max_distance = 2.0 * self.graph.cell_size_m + 1.0;
        let mut near: Vec<_> =
            (0..).zip(self.movers()).filter(|(_, mover)| distance_to(mover) < max_distance).collect();
        // The bits of a float that is not negative sort in the same order as the float.
        near.sort_by_key(|&(index, mover)| (distance_to(mover).to_bits(), index));
        near.into_iter().map(|(index, _)| index).collect()
    }

    /// Returns the links from node `id`, found once with all of `movers` at home and once with all at their far ends.
    ///
    /// A link that exists in only one of the two cases is taken to depend on the nearest mover, which is `movers[0]`.
    fn find_links_near_movers(&mut self, id: NodeId, movers: &[u8]) -> Vec<NavLink> {
        let all_at = |is_far| Vec::from_iter(movers.iter().map(|&mover| MoverStop { mover, is_far }));
        let home_links = self.find_links(id, &all_at(false));
        let far_links = self.find_links(id, &all_at(true));
        let has_equivalent = |links: &[NavLink], link: &NavLink| {
            links.iter().any(|other| other.to == link.to && other.is_plain_walk == link.is_plain_walk)
        };
        let requiring_stop = |link: &NavLink, is_far| {
            let required_stop = link.required_stop.or(Some(MoverStop { mover: movers[0], is_far }));
            NavLink { required_stop, ..*link }
        };
        let mut links = Vec::new();
        for link in &home_links {
            links.push(if has_equivalent(&far_links, link) { *link } else { requiring_stop(link, false) });
        }
        for link in &far_links {
            if !has_equivalent(&home_links, link) {
                links.push(requiring_stop(link, true));
            }
        }
        links
    }

    /// Returns the links that start at node `id` while the given movers stand at `stops`.
    fn find_links(&mut self, id: NodeId, stops: &[MoverStop]) -> Vec<NavLink> {
        self.simulator.place_movers(stops);
        let NavNode { feet, on_mover, .. } = *self.graph.node(id);
        let mut links = Vec::new();
        if self.simulator.is_inside_a_mover(feet, on_mover) {
            return links;
        }
        let cell_size_m = self.graph.cell_size_m;
        let own_cell = Vec2::from(self.graph.cell_of(feet).map(|index| index as f32));
        for direction in DIRECTIONS.map(Vec2::from) {
            self.link_to_cell(id, (own_cell + direction) * cell_size_m, &mut links);
        }
        for traversal in pad_and_ladder_traversals(&self.simulator, feet, cell_size_m) {
            self.try_traversal(id, traversal, &mut links);
        }
        links
    }

    /// Adds to `links` the moves from node `id` towards the neighbouring cell whose centre is `cell_centre`.
    ///
    /// The survey tries a walk first. If the walk falls off an edge, the survey also tries to leap the gap. If the walk
    /// is blocked, the survey tries to jump over the obstacle and to crouch under the obstacle.
    fn link_to_cell(&mut self, id: NodeId, cell_centre: Vec2, links: &mut Vec<NavLink>) {
        let feet = self.graph.node(id).feet;
        let neighbour = self
            .nodes_in_cell(cell_centre.extend(feet.y).xzy())
            .min_by_key(|&other| self.graph.node(other).feet.distance(feet).to_bits());
        if let Some(link) = neighbour.and_then(|other| self.reverse_known_walk(id, other)) {
            keep_best_link(link, links);
            return;
        }
        let target = neighbour.map_or(cell_centre, |other| self.graph.node(other).feet.xz());
        let walk_end = self.try_traversal(id, Traversal { kind: TraversalKind::Walk, target }, links);
        if walk_end.is_none_or(|end| end.y < feet.y - 1.0) {
            self.try_leaps(id, target, links);
        } else if walk_end.is_some_and(|end| end.xz().distance(target) > SAME_NODE_M) {
            self.try_jump_and_crouch(id, target, links);
        }
    }

    /// Tries ever longer running jumps from node `id` in the direction of `target`, until one crosses the gap.
    fn try_leaps(&mut self, id: NodeId, target: Vec2, links: &mut Vec<NavLink>) {
        let feet = self.graph.node(id).feet;
        let movement = self.simulator.movement();
        let heading = horizontal_direction(feet, target);
        let jump = self.jump_reach();
        let max_distance = (jump.distance_m + target.distance(feet.xz())).min(MAX_LEAP_M);
        let cell_size_m = self.graph.cell_size_m;
        let distances = (2..).map(|cells| cells as f32 * cell_size_m);
        for distance in distances.take_while(|&distance| distance < max_distance) {
            // Two rays rule out most leaps, and cost far less than a simulation.
            let above_landing = feet + heading * distance + Vec3::Y * jump.height_m;
            let down = Ray { origin: above_landing.into(), direction: [0.0, -1.0, 0.0] };
            let has_ground = self.simulator.solids().cast(&down, jump.height_m + 1.0).is_some();
            if !has_ground || !self.is_clear(feet, jump.height_m + 0.2, heading, distance) {
                continue;
            }
            let target = (feet + heading * (distance + movement.radius)).xz();
            let leap_end = self.try_traversal(id, Traversal { kind: TraversalKind::Leap, target }, links);
            if leap_end.is_some_and(|end| end.y > feet.y - 1.0) {
                break;
            }
        }
    }

    /// Tries a jump and a crouched walk from node `id` to `target`, each only if a ray finds room for that move.
    fn try_jump_and_crouch(&mut self, id: NodeId, target: Vec2, links: &mut Vec<NavLink>) {
        let feet = self.graph.node(id).feet;
        let movement = self.simulator.movement();
        let heading = horizontal_direction(feet, target);
        let distance = target.distance(feet.xz());
        let jump_clearance = self.jump_reach().height_m + movement.radius;
        if movement.gravity > 0.0 && self.is_clear(feet, jump_clearance, heading, distance) {
            self.try_traversal(id, Traversal { kind: TraversalKind::Jump, target }, links);
        }
        if self.is_clear(feet, movement.crouch_height / 2.0, heading, distance + movement.radius) {
            self.try_traversal(id, Traversal { kind: TraversalKind::Crouch, target }, links);
        }
    }

    /// Estimates how high and how far the class can jump, with up to three of its air jumps.
    fn jump_reach(&self) -> JumpReach {
        let movement = self.simulator.movement();
        let seconds_to_apex = movement.jump_speed / movement.gravity.max(0.1);
        let jumps = f32::from(movement.air_jumps.min(3)) + 1.0;
        JumpReach {
            height_m: jumps * movement.jump_speed * seconds_to_apex / 2.0,
            distance_m: jumps * 2.0 * seconds_to_apex * movement.speed,
        }
    }

    /// Returns whether a ray that starts `height_m` above `feet` hits nothing for `distance_m` along `heading`.
    fn is_clear(&self, feet: Vec3, height_m: f32, heading: Vec3, distance_m: f32) -> bool {
        let ray = Ray { origin: (feet + Vec3::Y * height_m).into(), direction: heading.into() };
        self.simulator.solids().cast(&ray, distance_m).is_none()
    }

    /// Returns a link from `from` to `to`, if `to` is in open ground (it has a harmless plain walk in all eight
    /// directions) and one of its walks is a level walk to `from`. Such a walk works in both directions, which saves a
    /// simulation.
    fn reverse_known_walk(&self, from: NodeId, to: NodeId) -> Option<NavLink> {
        let (start, end) = (self.graph.node(from), self.graph.node(to));
        let known = end.links.iter().find(|link| link.to == from && end.is_open && link.is_plain_walk)?;
        let traversal = Traversal { kind: TraversalKind::Walk, target: end.feet.xz() };
        let is_level = (start.feet.y - end.feet.y).abs() < 0.02;
        is_level.then_some(NavLink { to, traversal, ..*known })
    }

    /// Simulates `traversal` from node `id`, and adds a link to `links` if the move leads to another node.
    ///
    /// Returns the position at which the move ends, or `None` if the move fails or would kill the player.
    fn try_traversal(&mut self, id: NodeId, traversal: Traversal, links: &mut Vec<NavLink>) -> Option<Vec3> {
        let NavNode { feet, is_crouched, on_mover, .. } = *self.graph.node(id);
        let start = self.simulator.starting_state(feet, is_crouched, traversal);
        let mut landing = self.simulator.simulate(start, traversal).filter(|landing| landing.damage < self.health)?;
        let end = Vec3::from(landing.state.position());
        let is_ground_walk =
            matches!(traversal.kind, TraversalKind::Walk | TraversalKind::Crouch) && !landing.has_left_the_ground;
        if end.distance(feet) > SAME_NODE_M
            && let Some(to) = self.find_or_add_node(&mut landing).filter(|&to| to != id)
        {
            let destination = self.graph.node(to);
            let is_plain_walk =
                is_ground_walk && traversal.kind == TraversalKind::Walk && end.distance(destination.feet) < SAME_NODE_M;
            let seconds = if is_plain_walk {
                feet.distance(destination.feet) / self.graph.walk_speed
            } else {
                landing.ticks as f32 * Step::SECONDS
            };
            let risk_penalty = if is_ground_walk { 0.0 } else { RISK_PENALTY_SECONDS };
            let link = NavLink {
                to,
                traversal,
                seconds,
                penalty_seconds: risk_penalty,
                damage: landing.damage,
                is_plain_walk,
                required_stop: destination.on_mover.or(on_mover),
                may_wait_forever: false,
            };
            keep_best_link(link, links);
        }
        Some(end)
    }

    /// Returns the link that rides a lift from node `id`, which is on the lift at `stop`, to the lift's other stop.
    ///
    /// Returns `None` if the node is near the edge of the lift, if the rider would have no node on the lift at the
    /// other stop, or if the level would block the rider on the way.
    fn find_ride_link(&mut self, id: NodeId, stop: MoverStop) -> Option<NavLink> {
        let mover = &self.movers()[usize::from(stop.mover)];
        let movement = self.simulator.movement();
        let feet = self.graph.node(id).feet;
        let travel = Vec3::from(mover.travel());
        let end = if stop.is_far { feet - travel } else { feet + travel };

        // The bounds of the mover's mesh are those that the mover has at home.
        let feet_at_home = if stop.is_far { end } else { feet };
        let [min, max] = mover.mesh().bounds().map(Vec3::from);
        let margin = ((max - min).xz() / 2.0 - self.graph.cell_size_m / 2.0).min(Vec2::splat(movement.radius));
        if feet_at_home.xz().cmplt(min.xz() + margin).any() || feet_at_home.xz().cmpgt(max.xz() - margin).any() {
            return None;
        }

        let other_stop = MoverStop { is_far: !stop.is_far, ..stop };
        self.simulator.place_movers(&[other_stop]);
        let mut landing = self.simulator.settle(end)?;
        if self.simulator.stop_under(&landing.state) != Some(other_stop) {
            return None;
        }
        let up = Vec3::Y * movement.height;
        // The way must be clear at the height of the rider's knees and of the top of the head.
        for height_share in [0.3, 1.0] {
            if self.simulator.rules.level.blocks((feet + up * height_share).into(), (end + up * height_share).into()) {
                return None;
            }
        }
        let (travel_seconds, _) = mover.travel_and_wait_seconds();
        Some(NavLink {
            to: self.find_or_add_node(&mut landing)?,
            traversal: Traversal { kind: TraversalKind::Ride, target: end.xz() },
            seconds: travel_seconds,
            penalty_seconds: 0.0,
            damage: 0,
            is_plain_walk: false,
            required_stop: Some(other_stop),
            may_wait_forever: false,
        })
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

/// The greatest height and the greatest horizontal distance of a jump from level ground.
struct JumpReach {
    height_m: f32,
    distance_m: f32,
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

/// Returns the horizontal unit vector from `feet` towards the X and Z in `target`, or zero if the two coincide.
fn horizontal_direction(feet: Vec3, target: Vec2) -> Vec3 {
    (target - feet.xz()).normalize_or_zero().extend(0.0).xzy()
}

/// Adds `link` to `links`, which keeps one link for each destination. A plain walk is best, then the least
/// damage, and then the lowest cost.
fn keep_best_link(link: NavLink, links: &mut Vec<NavLink>) {
    let rank = |link: &NavLink| (!link.is_plain_walk, link.damage, (link.seconds + link.penalty_seconds).to_bits());
    match links.iter_mut().find(|other| other.to == link.to) {
        Some(other) if rank(&link) < rank(other) => *other = link,
        Some(_) => {}
        None => links.push(link),
    }
}
