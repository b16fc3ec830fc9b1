//! Finds the links from one node of a survey, by simulating the moves that a player could make from there.
//!
//! The survey simulates a walk to each of the eight neighbouring grid cells. Where a walk fails, the survey tries to
//! jump, crouch or leap. It also tries any jump pad or ladder nearby. A *plain walk* is an upright walk on the ground
//! from one node to another, which a bot can join or leave at any point. Lengths are in metres.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{DIRECTIONS, SAME_NODE_M, Survey};
use crate::arena::Step;
use crate::arena::ai::navigation::devices::pad_and_ladder_traversals;
use crate::arena::ai::navigation::traversal::{Traversal, TraversalKind};
use crate::arena::ai::navigation::{MoverStop, NavLink, NavNode, NodeId};
use crate::geometry::Ray;

/// The longest leap that the survey tries.
const MAX_LEAP_M: f32 = 12.0;
/// The penalty of a link that is more than a walk on the ground, for the risk that the move fails.
const RISK_PENALTY_SECONDS: f32 = 0.4;

impl Survey<'_> {
    /// Returns the links that start at node `id` while the given movers stand at `stops`.
    pub(super) fn find_links(&mut self, id: NodeId, stops: &[MoverStop]) -> Vec<NavLink> {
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
}

/// The greatest height and the greatest horizontal distance of a jump from level ground.
struct JumpReach {
    height_m: f32,
    distance_m: f32,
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
