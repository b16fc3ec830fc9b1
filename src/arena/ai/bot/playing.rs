//! Where a playing bot goes: to its goal, to a pickup that it needs, after an enemy, or somewhere that it has not been.

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};

use super::tactics::Goal;
use super::walker::{Progress, Walker};
use crate::Rng;
use crate::arena::ai::navigation::{Graph, PlaceId};
use crate::arena::{ArenaClient, Controls, Me, Pickup};

/// How far it goes out of its way for a pickup.
const DETOUR_M: f32 = 12.0;
/// How long it keeps away from a goal that it has found no way to.
const SHUN: Duration = Duration::from_secs(3);
/// How many places it weighs when it picks one to go to.
const CHOICES: usize = 40;
/// Staying within this of one spot is being stuck.
const STUCK_M: f32 = 2.0;

/// What a bot is after in one frame.
pub(crate) struct Wants {
    pub(crate) goal: Option<Goal>,
    /// An enemy that it should get nearer to.
    pub(crate) prey: Option<Vec3>,
}

#[derive(Default)]
pub(crate) struct Playing {
    /// With the life and the class that it is for.
    walker: Option<((u8, u8), Walker)>,
    /// By place, when it was last there, in seconds plus one.
    visits: Vec<u32>,
    /// Where it is strolling, and whether that is as a guard.
    errand: Option<(Vec3, bool)>,
    /// A point that it cannot get to, and until when it believes that.
    shunned: Option<(Vec3, Duration)>,
    /// Where it has been since when.
    stay: Option<(Vec3, Duration)>,
    pub(crate) longest_stay: Option<Duration>,
}

impl Playing {
    /// Sets the walk of a living bot. Returns false if it is off its graph, and had better wander.
    pub(crate) fn walk(
        &mut self,
        (client, me): (&ArenaClient, &Me),
        wants: &Wants,
        now: Duration,
        rng: &mut Rng,
        controls: &mut Controls,
    ) -> bool {
        let feet = Vec3::from(me.position);
        let graph = self.graph(client, me, rng);
        self.note_stay(feet, now);
        self.visits.resize(graph.places.len(), 0);
        for id in graph.around(feet, 0).filter(|&id| (graph.place(id).feet.y - feet.y).abs() < 1.5) {
            self.visits[id as usize] = now.as_secs() as u32 + 1;
        }
        let Some(target) = self.choose((client, me), &graph, wants, now, rng) else { return false };
        let Some((_, walker)) = &mut self.walker else { return false };
        match walker.walk(client, &me.state, target, now) {
            Progress::Going { keys, may_sprint } => {
                (controls.walk, controls.jump, controls.crouch) = (keys.walk.into(), keys.jump, keys.crouch);
                controls.sprint = may_sprint;
            }
            Progress::Arrived => self.errand = None,
            Progress::Barred => (self.errand, self.shunned) = (None, Some((target, now + SHUN))),
            Progress::Lost => return false,
        }
        true
    }

    /// It is dead, or is not playing.
    pub(crate) fn rest(&mut self) {
        (self.walker, self.errand, self.stay) = (None, None, None);
    }

    fn graph(&mut self, client: &ArenaClient, me: &Me, rng: &mut Rng) -> Arc<Graph> {
        let body = (client.own().map_or(0, |own| own.life), me.class);
        if self.walker.as_ref().is_some_and(|(other, _)| *other != body) {
            self.rest();
        }
        let (_, walker) =
            self.walker.get_or_insert_with(|| (body, Walker::new(Graph::of(client.rules(), me.class), rng)));
        Arc::clone(&walker.graph)
    }

    fn note_stay(&mut self, feet: Vec3, now: Duration) {
        let (_, since) =
            *self.stay.insert(self.stay.filter(|(spot, _)| spot.distance(feet) < STUCK_M).unwrap_or((feet, now)));
        self.longest_stay = self.longest_stay.max(Some(now.saturating_sub(since)));
    }

    fn choose(
        &mut self,
        (client, me): (&ArenaClient, &Me),
        graph: &Graph,
        wants: &Wants,
        now: Duration,
        rng: &mut Rng,
    ) -> Option<Vec3> {
        let shunned = self.shunned.filter(|&(_, until)| now < until);
        let is_possible = |point: &Vec3| shunned.is_none_or(|(barred, _)| barred.distance(*point) > STUCK_M);
        let post = match wants.goal {
            Some(Goal::Reach(point)) if is_possible(&point.into()) => return Some(point.into()),
            Some(Goal::Guard(centre, radius)) => Some((Vec3::from(centre), radius.max(STUCK_M + graph.cell))),
            _ => None,
        };
        let is_on_post = |point: &Vec3| post.is_none_or(|(centre, radius)| centre.distance(*point) < radius + STUCK_M);
        let prey = wants.prey.filter(is_on_post);
        if let Some(point) = needed_pickup(client, me).into_iter().chain(prey).find(is_possible) {
            return Some(point);
        }
        self.errand = self.errand.filter(|(point, is_guarding)| *is_guarding == post.is_some() && is_on_post(point));
        if self.errand.is_none() {
            // It may be shut in, and then only a place that its own links lead to will do.
            let feet = me.position.into();
            let far = shunned.is_none().then(|| self.stalest(graph, feet, post, rng)).flatten();
            let place = far.or_else(|| graph.stroll(feet, rng))?;
            self.errand = Some((graph.place(place).feet, post.is_some()));
        }
        self.errand.map(|(point, _)| point)
    }

    /// Of a few places, within `post` if any is, the one that it has not been to for longest, and then the nearest.
    fn stalest(&self, graph: &Graph, feet: Vec3, post: Option<(Vec3, f32)>, rng: &mut Rng) -> Option<PlaceId> {
        let within = |(centre, radius): (Vec3, f32)| {
            let is_within = move |&id: &PlaceId| graph.place(id).feet.distance(centre) < radius;
            let is_in_reach = move |&id: &PlaceId| (graph.place(id).feet.y - centre.y).abs() < 2.0;
            graph.around(centre, (radius / graph.cell).min(16.0) as i32).filter(is_within).filter(is_in_reach).collect()
        };
        let near: Vec<PlaceId> = post.map(within).unwrap_or_default();
        let mut any = || {
            near.get(rng.below(near.len() as u32) as usize)
                .copied()
                .unwrap_or_else(|| rng.below(graph.places.len() as u32))
        };
        let is_fit = |&id: &PlaceId| {
            graph
                .places
                .get(id as usize)
                .is_some_and(|it| !it.is_trap && it.aboard.is_none() && it.feet.xz().distance(feet.xz()) > STUCK_M)
        };
        let rank = |&id: &PlaceId| (self.visits[id as usize], graph.place(id).feet.distance(feet).to_bits());
        (0..CHOICES).map(|_| any()).filter(is_fit).min_by_key(rank)
    }
}

/// The nearest of those that are there, and that it is short of.
fn needed_pickup(client: &ArenaClient, me: &Me) -> Option<Vec3> {
    let (class, kind) = (client.rules().class(me.class), client.entity_kinds().len().checked_sub(1)?);
    let is_low = |weapon: u8| {
        let most = client.rules().weapon(weapon).reserve.unwrap_or(0);
        client.ammunition(weapon).and_then(|left| left.reserve).is_some_and(|left| left < most.div_ceil(3))
    };
    let is_needed = |pickup: &&Pickup| {
        let mut loaded = (0..client.weapons().len() as u8).filter(|&it| pickup.ammo_for.is_none_or(|only| only == it));
        (pickup.health > 0 && me.health < pickup.up_to.unwrap_or(class.health).min(class.health) / 3 * 2)
            || (pickup.armour > 0 && me.armour == 0)
            || pickup.weapon.is_some_and(|weapon| client.ammunition(weapon).is_none())
            || (pickup.ammo > 0 && loaded.any(is_low))
    };
    let there = client.scene()?.entities.iter().filter(|(_, it)| usize::from(it.kind) == kind);
    let places = there.filter_map(|(_, it)| client.pickups().get(usize::try_from(it.state[0]).ok()?)).filter(is_needed);
    let metres = |place: &Vec3| ((*place - Vec3::from(me.position)) * Vec3::new(1.0, 4.0, 1.0)).length();
    places.map(|it| Vec3::from(it.position)).filter(|it| metres(it) < DETOUR_M).min_by_key(|it| metres(it).to_bits())
}
