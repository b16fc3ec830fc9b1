//! Finds the bodies (players and entities) that a blast or a melee swing reaches in a rewound world, which is the world
//! as the shooter saw it.
//!
//! A body is reached if a point on one of its hitboxes is within range and has a clear line to the centre. The server's
//! hit registration, the client's `Probe` and the prediction of rocket jumps all call this code, so they agree.
//!
//! A *mover* is a lift or a door, and *cover* is an entity that stops shots and takes no damage. A body's `stance` is
//! the number of its set of hitboxes, which also identifies a player's class and crouch, or an entity's kind.

use glam::Vec3;

use super::rewound_world::RewoundWorld;
use super::trace::{Trace, can_be_hit, first_obstacle, pokes_through};
use crate::arena::config::Splash;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::FlightSegment;
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::{Body, BodyFilter, BodyId, Impact};

/// Points that are this close count as touching. A hitbox that touches a wall is not hidden by that wall.
const CONTACT_TOLERANCE_M: f32 = 0.001;

/// A body that an `AreaQuery` reaches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AreaHit {
    /// The body, the hitbox that is reached, and the distance from the centre.
    pub(crate) victim: Impact<BodyId>,
    /// The unobstructed ray from the centre to the point that is reached.
    pub(crate) ray: Ray,
}

/// The things that can shield a body from the centre of a query.
#[derive(Clone, Copy)]
pub(crate) enum Obstacles<'a> {
    /// Nothing shields a body, so the query is a plain overlap test.
    None,
    /// The level and the movers.
    Solids(&'a Solids<'a>),
    /// The level, the movers, and the entities that are cover.
    All(&'a RewoundWorld<'a>),
}

/// A query for the bodies within `radius` metres of `centre` that the `obstacles` do not hide from the centre.
#[derive(Clone, Copy)]
pub(crate) struct AreaQuery<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) obstacles: Obstacles<'a>,
    pub(crate) centre: [f32; 3],
    pub(crate) radius: f32,
}

impl AreaQuery<'_> {
    /// Returns the nearest exposed point of `body`, or `None` if the body is hidden or out of range. Only a few points
    /// are tried, on the side of each hitbox that faces the centre.
    pub(crate) fn nearest_point(&self, body: Body<BodyId>) -> Option<AreaHit> {
        let hitboxes = self.rules.hitboxes.world_hitboxes(&body);
        let points =
            hitboxes.flat_map(|hitbox| hitbox.nearest_points(self.centre.into()).map(|point| (hitbox.number, point)));
        self.cheapest_exposed_point(body, points, |hit| Some(hit.victim.distance))
    }

    /// Returns the bodies that a blast reaches, nearest first. Players that `can_hit` rejects are left out.
    pub(crate) fn blast(&self, world: &RewoundWorld<'_>, can_hit: impl Fn(PlayerId) -> bool) -> Vec<AreaHit> {
        self.collect_hits(world, can_hit, |body| self.nearest_point(body))
    }

    /// Returns the bodies that a melee swing reaches, nearest first. The swing fills a cone around `direction`, whose
    /// full angle is `arc_degrees`. Players that `can_hit` rejects are left out.
    ///
    /// A body under the crosshair is hit where the aim meets it. Any other body is hit at its exposed point that is at
    /// the smallest angle from the aim.
    pub(crate) fn swing(
        &self,
        world: &RewoundWorld<'_>,
        direction: [f32; 3],
        arc_degrees: f32,
        can_hit: impl Fn(PlayerId) -> bool,
    ) -> Vec<AreaHit> {
        let ray = Ray { origin: self.centre, direction };
        let eye = Vec3::from(self.centre);
        let ahead = Vec3::from(direction);
        let aimed_at = Trace::cast(self.rules, world, &FlightSegment::instant(ray, self.radius), &can_hit).victim;
        let min_cosine = libm::cosf(arc_degrees.to_radians() / 2.0);
        let nearest_on_aim = |point: Vec3| eye + ahead * (point - eye).dot(ahead).clamp(0.0, self.radius);
        self.collect_hits(world, &can_hit, |body| {
            if let Some(victim) = aimed_at.filter(|victim| victim.body.id == body.id) {
                return Some(AreaHit { victim, ray });
            }
            let points = self.rules.hitboxes.world_hitboxes(&body).flat_map(|hitbox| {
                let nearest = hitbox.nearest(eye);
                // Two rounds of alternating projection come close enough to the point nearest the aim.
                let nearest_to_aim = hitbox.nearest(nearest_on_aim(hitbox.nearest(nearest_on_aim(nearest))));
                [nearest_to_aim, hitbox.nearest(nearest_to_aim.midpoint(nearest)), nearest]
                    .map(|point| (hitbox.number, point))
            });
            self.cheapest_exposed_point(body, points, |AreaHit { victim, ray }| {
                let cosine = if victim.distance > CONTACT_TOLERANCE_M { ahead.dot(ray.direction.into()) } else { 1.0 };
                (cosine >= min_cosine).then_some(-cosine)
            })
        })
    }

    /// Calls `test_body` for each body that may be in range and can take damage, and returns the hits, nearest first.
    fn collect_hits(
        &self,
        world: &RewoundWorld<'_>,
        can_hit: impl Fn(PlayerId) -> bool,
        test_body: impl Fn(Body<BodyId>) -> Option<AreaHit>,
    ) -> Vec<AreaHit> {
        let is_candidate = |body: &Body<BodyId>| {
            self.rules.hitboxes.may_be_within(body, self.centre.into(), self.radius)
                && can_be_hit(body, &can_hit)
                && !self.rules.is_cover(body.stance)
        };
        let mut hits: Vec<_> =
            world.picture().bodies_among(BodyFilter::All).filter(is_candidate).filter_map(test_body).collect();
        hits.sort_by(|a, b| a.victim.distance.total_cmp(&b.victim.distance));
        hits
    }

    /// Returns the point of `body` with the lowest `cost`, among the `points` that are in range and exposed.
    ///
    /// Each point comes with the index of its hitbox. A point whose cost is `None` is skipped, and the earlier point
    /// wins a tie.
    fn cheapest_exposed_point(
        &self,
        body: Body<BodyId>,
        points: impl Iterator<Item = (u8, Vec3)>,
        cost: impl Fn(&AreaHit) -> Option<f32>,
    ) -> Option<AreaHit> {
        let mut best: Option<(f32, AreaHit)> = None;
        for (part, point) in points {
            let (ray, distance) = Ray::between(self.centre, point.into());
            let hit = AreaHit { victim: Impact { body, part, distance }, ray };
            if let Some(cost) = cost(&hit).filter(|&cost| best.is_none_or(|(lowest, _)| cost < lowest))
                && distance < self.radius
                && !self.is_hidden(&hit)
            {
                best = Some((cost, hit));
            }
        }
        best.map(|(_, hit)| hit)
    }

    /// Returns whether an obstacle lies between the centre and the point that is hit, or whether that point is on a
    /// part of a player that pokes through a wall.
    fn is_hidden(&self, AreaHit { victim, ray }: &AreaHit) -> bool {
        let line = FlightSegment::instant(*ray, (victim.distance - CONTACT_TOLERANCE_M).max(0.0));
        let (is_obstructed, solids) = match self.obstacles {
            Obstacles::None => return false,
            Obstacles::Solids(solids) => (line.first_surface(solids).is_some(), solids),
            Obstacles::All(world) => (first_obstacle(self.rules, world, &line).is_some(), &world.solids),
        };
        is_obstructed || pokes_through(self.rules, solids, ray, victim)
    }
}

/// Returns the velocity, in metres a second, that a blast at `centre` adds to a `body` that is `metres` away. The push
/// points from the centre through the middle of a player's collider, or through an entity's origin.
pub(crate) fn knockback(
    rules: &Rules,
    splash: &Splash,
    centre: [f32; 3],
    body: &Body<BodyId>,
    metres: f32,
) -> [f32; 3] {
    let (class, crouched) = rules.class_and_crouch(body.stance);
    let height = if body.as_player().is_some() { rules.class(class).movement.collider_height(crouched) } else { 0.0 };
    let away = Vec3::from(body.position) + Vec3::Y * (height / 2.0) - Vec3::from(centre);
    // Adding 0 turns any negative zero into a positive one, so that logs never show "-0".
    (away.normalize_or(Vec3::Y) * splash.knockback * splash.share_at(metres) + 0.0).into()
}
