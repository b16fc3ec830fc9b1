//! Finds the bodies that a blast or a melee swing reaches in a rewound world.
//!
//! The server's judge, the client's probe and a player's predicted step all call this, so they agree.

use glam::Vec3;

use super::rewound_world::RewoundWorld;
use super::trace::{Trace, can_be_hit, first_obstacle, pokes_through};
use crate::arena::config::Splash;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::{Among, Body, BodyId, Impact};

/// A hitbox that is this close to a wall touches it, and is not behind it.
const TOUCHING_M: f32 = 0.001;

/// A body that is reached, and the clear line from the centre to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reached {
    pub(crate) victim: Impact<BodyId>,
    pub(crate) ray: Ray,
}

/// What can stand between the centre and a body.
#[derive(Clone, Copy)]
pub(crate) enum Obstacles<'a> {
    None,
    /// The level and the movers.
    Solids(&'a Solids<'a>),
    /// The level, the movers, and the entities that are cover.
    All(&'a RewoundWorld<'a>),
}

/// The space within `metres` of `centre`, less whatever the obstacles hide from there.
#[derive(Clone, Copy)]
pub(crate) struct Reach<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) obstacles: Obstacles<'a>,
    pub(crate) centre: [f32; 3],
    pub(crate) metres: f32,
}

impl Reach<'_> {
    /// Returns the nearest exposed point of `body`. It tries a few points on the side of each hitbox that faces the centre.
    pub(crate) fn nearest_point(&self, body: Body<BodyId>) -> Option<Reached> {
        let hitboxes = self.rules.hitboxes.parts_of(&body);
        let points = hitboxes.flat_map(|hitbox| hitbox.facing(self.centre.into()).map(|point| (hitbox.number, point)));
        self.cheapest_exposed_point(body, points, |reached| Some(reached.victim.distance))
    }

    /// Returns the bodies that a blast reaches, nearest first. Of the players, only those that `can_hit` accepts count.
    pub(crate) fn blast(&self, world: &RewoundWorld<'_>, can_hit: impl Fn(PlayerId) -> bool) -> Vec<Reached> {
        self.reached_bodies(world, can_hit, |body| self.nearest_point(body))
    }

    /// Returns the bodies that a swing along `direction` reaches, nearest first. Each is hit where the aim meets it, or
    /// else at the point of it that is closest to the aim.
    pub(crate) fn swing(
        &self,
        world: &RewoundWorld<'_>,
        direction: [f32; 3],
        arc_degrees: f32,
        can_hit: impl Fn(PlayerId) -> bool,
    ) -> Vec<Reached> {
        let ray = Ray { origin: self.centre, direction };
        let (eye, ahead) = (Vec3::from(self.centre), Vec3::from(direction));
        let aimed_at = Trace::cast(self.rules, world, &ray, self.metres, &can_hit).victim;
        let min_cosine = libm::cosf(arc_degrees.to_radians() / 2.0);
        let nearest_on_aim = |point: Vec3| eye + ahead * (point - eye).dot(ahead).clamp(0.0, self.metres);
        self.reached_bodies(world, &can_hit, |body| {
            if let Some(victim) = aimed_at.filter(|victim| victim.body.id == body.id) {
                return Some(Reached { victim, ray });
            }
            let points = self.rules.hitboxes.parts_of(&body).flat_map(|hitbox| {
                let nearest = hitbox.nearest(eye);
                // Two rounds of alternating projection come close enough to the point nearest the aim.
                let most_ahead = hitbox.nearest(nearest_on_aim(hitbox.nearest(nearest_on_aim(nearest))));
                [most_ahead, hitbox.nearest(most_ahead.midpoint(nearest)), nearest].map(|point| (hitbox.number, point))
            });
            self.cheapest_exposed_point(body, points, |Reached { victim, ray }| {
                let cosine = if victim.distance > TOUCHING_M { ahead.dot(ray.direction.into()) } else { 1.0 };
                (cosine >= min_cosine).then_some(-cosine)
            })
        })
    }

    /// Calls `reach` for each body that is near enough and can take damage, and returns its results, nearest first.
    fn reached_bodies(
        &self,
        world: &RewoundWorld<'_>,
        can_hit: impl Fn(PlayerId) -> bool,
        reach: impl Fn(Body<BodyId>) -> Option<Reached>,
    ) -> Vec<Reached> {
        let is_candidate = |body: &Body<BodyId>| {
            self.rules.hitboxes.may_reach(body, self.centre.into(), self.metres)
                && can_be_hit(body, &can_hit)
                && !self.rules.is_cover(body.stance)
        };
        let mut reached: Vec<_> =
            world.picture().bodies_among(Among::All).filter(is_candidate).filter_map(reach).collect();
        reached.sort_by(|a, b| a.victim.distance.total_cmp(&b.victim.distance));
        reached
    }

    /// Returns the first of `points` with the least `cost`, among those that are in reach and exposed. Each point comes
    /// with the index of its hitbox. A point whose cost is `None` does not count.
    fn cheapest_exposed_point(
        &self,
        body: Body<BodyId>,
        points: impl Iterator<Item = (u8, Vec3)>,
        cost: impl Fn(&Reached) -> Option<f32>,
    ) -> Option<Reached> {
        let mut best: Option<(f32, Reached)> = None;
        for (part, point) in points {
            let (ray, distance) = Ray::between(self.centre, point.into());
            let reached = Reached { victim: Impact { body, part, distance }, ray };
            if let Some(cost) = cost(&reached).filter(|&cost| best.is_none_or(|(least, _)| cost < least))
                && distance < self.metres
                && !self.is_hidden(&reached)
            {
                best = Some((cost, reached));
            }
        }
        best.map(|(_, reached)| reached)
    }

    fn is_hidden(&self, Reached { victim, ray }: &Reached) -> bool {
        let just_short = (victim.distance - TOUCHING_M).max(0.0);
        let (is_obstructed, solids) = match self.obstacles {
            Obstacles::None => return false,
            Obstacles::Solids(solids) => (solids.cast(ray, just_short).is_some(), solids),
            Obstacles::All(world) => (first_obstacle(self.rules, world, ray, just_short).is_some(), &world.solids),
        };
        is_obstructed || pokes_through(self.rules, solids, ray, victim)
    }
}

/// Returns the velocity that a blast at `centre` adds to a body that is `metres` from it. The push points from the centre
/// through the middle of a player's collider, or through an entity's origin.
pub(crate) fn knockback(
    rules: &Rules,
    splash: &Splash,
    centre: [f32; 3],
    body: &Body<BodyId>,
    metres: f32,
) -> [f32; 3] {
    let (class, crouched) = rules.class_and_crouch(body.stance);
    let height = if body.as_player().is_some() { rules.class(class).movement.height_in(crouched) } else { 0.0 };
    let away = Vec3::from(body.position) + Vec3::Y * (height / 2.0) - Vec3::from(centre);
    // Adding 0 turns any negative zero into a positive one, so that logs never show "-0".
    (away.normalize_or(Vec3::Y) * splash.knockback * splash.share_at(metres) + 0.0).into()
}
