//! Chooses the destination of a bot that plays the game in earnest (`move = "play"` in its test script), and has a
//! `RouteFollower` take the bot there.
//!
//! In order of priority, the bot goes to a point that the game's tactics (its own strategy code for bots) tell it to
//! reach, to a pickup that it needs, after an enemy, or to a node of the navigation graph that it has not visited
//! lately. `ArenaBot` calls `Navigator::walk` in each frame while the bot is alive. `me` is always the bot's own
//! predicted player.

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};

use super::route_follower::{Progress, RouteFollower};
use super::tactics::Goal;
use crate::Rng;
use crate::arena::ai::navigation::{NavGraph, NodeId};
use crate::arena::{ArenaClient, Controls, Me, Pickup};
use crate::mode::Orders;

/// The furthest that a bot goes out of its way for a pickup.
const MAX_PICKUP_DISTANCE_M: f32 = 12.0;
/// A difference in height counts this many times over in the distance to a pickup, since another floor is far on foot.
const PICKUP_HEIGHT_WEIGHT: f32 = 4.0;
/// The time for which a bot ignores a destination to which it has found no route.
const UNREACHABLE_COOLDOWN: Duration = Duration::from_secs(3);
/// The number of random nodes that a bot compares when it picks a node to roam to.
const ROAM_SAMPLES: usize = 40;
/// Two points within this distance count as the same spot. A bot that stays at one spot counts as stuck.
const SAME_SPOT_M: f32 = 2.0;

/// The things that a bot wants to move towards in one frame.
pub(crate) struct Intentions<'a> {
    /// The bot's orders, which hold its budget for path searches.
    pub(crate) orders: &'a Orders,
    /// The goal from the game's tactics.
    pub(crate) goal: Option<Goal>,
    /// The position of an enemy whom the bot should get nearer to.
    pub(crate) enemy_to_chase: Option<Vec3>,
}

/// One bot's destination, and its memory of where it has been.
#[derive(Default)]
pub(crate) struct Navigator {
    follower: Option<RouteFollower>,
    /// The spawn counter (`life`) and the class for which `follower` was made. A change of either needs a new follower.
    follower_life_and_class: (u8, u8),
    /// For each node, the time of the bot's last visit in seconds, plus one. Zero means that there has been no visit.
    last_visits: Vec<u32>,
    /// The destination that the bot has picked for lack of anything better to do.
    roam_target: Option<RoamTarget>,
    /// The last destination to which the bot found no route, and the time until which the bot ignores that destination.
    unreachable: Option<(Vec3, Duration)>,
    /// The spot at which the bot is, and the time at which the bot came there.
    current_spot: Option<(Vec3, Duration)>,
    /// The longest time that the bot has stayed at one spot, for the report. This is `None` until the bot has played.
    pub(crate) longest_stuck: Option<Duration>,
}

/// A point that a bot is roaming to.
#[derive(Clone, Copy)]
struct RoamTarget {
    position: Vec3,
    /// Whether the point was picked to patrol a `GuardArea`, instead of to explore the whole level.
    is_patrol: bool,
}

/// The sphere that a bot with a `Goal::Guard` patrols.
#[derive(Clone, Copy)]
struct GuardArea {
    centre: Vec3,
    radius_m: f32,
}

impl Navigator {
    /// Sets the movement in `controls` for one frame of a living bot. Returns false if the bot is off the navigation
    /// graph, and the caller should then make the bot wander.
    pub(crate) fn walk(
        &mut self,
        client: &ArenaClient,
        me: &Me,
        intentions: &Intentions<'_>,
        now: Duration,
        rng: &mut Rng,
        controls: &mut Controls,
    ) -> bool {
        let feet = Vec3::from(me.position);
        let graph = self.prepare_follower(client, me, rng);
        self.update_stuck_time(feet, now);
        self.record_visit(&graph, feet, now);
        let Some(destination) = self.choose_destination(client, me, &graph, intentions, now, rng) else { return false };
        let Some(follower) = &mut self.follower else { return false };
        match follower.walk(client, intentions.orders, &me.state, destination, now) {
            Progress::Moving { input, may_sprint } => {
                controls.walk = input.walk.into();
                controls.jump = input.jump;
                controls.crouch = input.crouch;
                controls.sprint = may_sprint;
            }
            Progress::Arrived => self.roam_target = None,
            Progress::Unreachable => {
                self.roam_target = None;
                self.unreachable = Some((destination, now + UNREACHABLE_COOLDOWN));
            }
            Progress::OffGraph => return false,
        }
        true
    }

    /// Forgets the route and the destination, because the bot has died or has stopped playing.
    pub(crate) fn reset(&mut self) {
        self.follower = None;
        self.roam_target = None;
        self.current_spot = None;
    }

    /// Makes a new `follower` if there is none, or if the bot has respawned or changed class, and returns the
    /// follower's graph.
    fn prepare_follower(&mut self, client: &ArenaClient, me: &Me, rng: &mut Rng) -> Arc<NavGraph> {
        let life_and_class = (client.server_state().map_or(0, |state| state.life), me.class);
        if self.follower.is_some() && self.follower_life_and_class != life_and_class {
            self.reset();
        }
        self.follower_life_and_class = life_and_class;
        let follower = self
            .follower
            .get_or_insert_with(|| RouteFollower::new(NavGraph::get_or_build(client.rules(), me.class), rng));
        Arc::clone(&follower.graph)
    }

    /// Updates `current_spot` and `longest_stuck` for a bot that is at `feet`.
    fn update_stuck_time(&mut self, feet: Vec3, now: Duration) {
        let unchanged_spot = self.current_spot.filter(|(spot, _)| spot.distance(feet) < SAME_SPOT_M);
        let (spot, since) = unchanged_spot.unwrap_or((feet, now));
        self.current_spot = Some((spot, since));
        self.longest_stuck = self.longest_stuck.max(Some(now.saturating_sub(since)));
    }

    /// Marks as visited the nodes that are in the grid cell of `feet`, on the same floor.
    fn record_visit(&mut self, graph: &NavGraph, feet: Vec3, now: Duration) {
        self.last_visits.resize(graph.nodes.len(), 0);
        for id in graph.nodes_around(feet, 0).filter(|&id| (graph.node(id).feet.y - feet.y).abs() < 1.5) {
            self.last_visits[id as usize] = now.as_secs() as u32 + 1;
        }
    }

    /// Returns the point that the bot should head for in this frame, or `None` if the graph offers nowhere to go.
    fn choose_destination(
        &mut self,
        client: &ArenaClient,
        me: &Me,
        graph: &NavGraph,
        intentions: &Intentions<'_>,
        now: Duration,
        rng: &mut Rng,
    ) -> Option<Vec3> {
        let unreachable = self.unreachable.filter(|&(_, until)| now < until).map(|(point, _)| point);
        let may_be_reachable = |point: &Vec3| unreachable.is_none_or(|failed| failed.distance(*point) > SAME_SPOT_M);
        let guard_area = match intentions.goal {
            Some(Goal::Reach(point)) if may_be_reachable(&point.into()) => return Some(point.into()),
            Some(Goal::Guard(centre, radius_m)) => {
                Some(GuardArea { centre: centre.into(), radius_m: radius_m.max(SAME_SPOT_M + graph.cell_size_m) })
            }
            _ => None,
        };
        let is_in_bounds =
            |point: &Vec3| guard_area.is_none_or(|area| area.centre.distance(*point) < area.radius_m + SAME_SPOT_M);
        let pickup = nearest_needed_pickup(client, me).filter(may_be_reachable);
        let enemy = intentions.enemy_to_chase.filter(is_in_bounds).filter(may_be_reachable);
        if let Some(point) = pickup.or(enemy) {
            return Some(point);
        }

        let is_patrol = guard_area.is_some();
        self.roam_target =
            self.roam_target.filter(|target| target.is_patrol == is_patrol && is_in_bounds(&target.position));
        if self.roam_target.is_none() {
            // A bot that has just failed to find a route may be shut in. A random walk along the links from the bot's
            // own node then gives a destination that the bot can reach.
            let feet = me.position.into();
            let unvisited =
                if unreachable.is_none() { self.least_recently_visited(graph, feet, guard_area, rng) } else { None };
            let node = unvisited.or_else(|| graph.random_walk(feet, rng))?;
            self.roam_target = Some(RoamTarget { position: graph.node(node).feet, is_patrol });
        }
        self.roam_target.map(|target| target.position)
    }

    /// Samples some random nodes, and returns the node that the bot visited longest ago. The nearest node wins a tie.
    /// The samples come from `guard_area` if that area has any nodes, and otherwise from the whole graph.
    fn least_recently_visited(
        &self,
        graph: &NavGraph,
        feet: Vec3,
        guard_area: Option<GuardArea>,
        rng: &mut Rng,
    ) -> Option<NodeId> {
        let area_nodes = guard_area.map(|area| area.nodes(graph)).unwrap_or_default();
        let mut random_node = || match area_nodes.get(rng.below(area_nodes.len() as u32) as usize) {
            Some(&id) => id,
            None => rng.below(graph.nodes.len() as u32),
        };
        let is_worth_visiting = |&id: &NodeId| {
            graph.nodes.get(id as usize).is_some_and(|node| {
                !node.is_trap
                    && node.on_mover.is_none()
                    && node.swept_by.is_none()
                    && node.feet.xz().distance(feet.xz()) > SAME_SPOT_M
            })
        };
        let rank = |&id: &NodeId| (self.last_visits[id as usize], graph.node(id).feet.distance(feet).to_bits());
        (0..ROAM_SAMPLES).map(|_| random_node()).filter(is_worth_visiting).min_by_key(rank)
    }
}

impl GuardArea {
    /// Returns the nodes of `graph` that are inside this area, and on about the same floor as its centre.
    fn nodes(self, graph: &NavGraph) -> Vec<NodeId> {
        let radius_cells = (self.radius_m / graph.cell_size_m).min(16.0) as i32;
        let is_inside = |&id: &NodeId| {
            let feet = graph.node(id).feet;
            feet.distance(self.centre) < self.radius_m && (feet.y - self.centre.y).abs() < 2.0
        };
        graph.nodes_around(self.centre, radius_cells).filter(is_inside).collect()
    }
}

/// Returns the position of the nearest pickup that is available, that the bot needs, and that is worth the detour.
fn nearest_needed_pickup(client: &ArenaClient, me: &Me) -> Option<Vec3> {
    // Each available pickup is an entity of the last kind, whose first state value is the index of the pickup.
    let pickup_kind = client.entity_kinds().len().checked_sub(1)?;
    let entities = client.scene()?.entities.iter().filter(|(_, entity)| usize::from(entity.kind) == pickup_kind);
    let pickups = entities.filter_map(|(_, entity)| {
        Some((client.pickups().get(usize::try_from(entity.state[0]).ok()?)?, entity.position))
    });
    let weights = Vec3::new(1.0, PICKUP_HEIGHT_WEIGHT, 1.0);
    let distance_to = |position: &Vec3| ((*position - Vec3::from(me.position)) * weights).length();
    pickups
        .filter(|(pickup, _)| needs_pickup(client, me, pickup))
        .map(|(_, position)| Vec3::from(position))
        .filter(|position| distance_to(position) < MAX_PICKUP_DISTANCE_M)
        .min_by_key(|position| distance_to(position).to_bits())
}

/// Returns whether the bot is short of the health, armour, weapon or ammunition that `pickup` gives.
fn needs_pickup(client: &ArenaClient, me: &Me, pickup: &Pickup) -> bool {
    let full_health = client.rules().class(me.class).health;
    let is_low_on_ammunition = |weapon: u8| {
        let full_reserve = client.rules().weapon(weapon).reserve.unwrap_or(0);
        let reserve = client.ammunition(weapon).and_then(|ammunition| ammunition.reserve);
        reserve.is_some_and(|reserve| reserve < full_reserve.div_ceil(3))
    };
    let mut refilled_weapons =
        (0..client.weapons().len() as u8).filter(|&weapon| pickup.ammo_for.is_none_or(|only| only == weapon));
    let needs_health = pickup.health > 0 && me.health < pickup.up_to.unwrap_or(full_health).min(full_health) / 3 * 2;
    let needs_armour = pickup.armour > 0 && me.armour == 0;
    let needs_weapon = pickup.weapon.is_some_and(|weapon| client.ammunition(weapon).is_none());
    let needs_ammunition = pickup.ammo > 0 && refilled_weapons.any(is_low_on_ammunition);
    needs_health || needs_armour || needs_weapon || needs_ammunition
}
