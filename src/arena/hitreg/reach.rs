//! Whom a blast or a swing reaches in a picture. The judge, the client and a player's own step all ask here.

use glam::Vec3;

use super::rewound_world::RewoundWorld;
use super::trace::{Trace, Victim, first_obstacle, pokes_through};
use crate::arena::config::Splash;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::{Body, EntityId, Impact};

/// A hitbox that touches a wall is not behind it.
const TOUCHING_M: f32 = 0.001;

/// A victim, and the clear line to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reached {
    pub(crate) victim: Victim,
    pub(crate) ray: Ray,
}

/// What may stand between a point and a body.
#[derive(Clone, Copy)]
pub(crate) enum Cover<'a> {
    Nothing,
    Solids(&'a Solids<'a>),
    /// Props too.
    World(&'a RewoundWorld<'a>),
}

/// The space within `metres` of `centre`.
#[derive(Clone, Copy)]
pub(crate) struct Reach<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) cover: Cover<'a>,
    pub(crate) centre: [f32; 3],
    pub(crate) metres: f32,
}

impl Reach<'_> {
    /// The nearest exposed point of `body`, of those that each part turns towards the centre.
    pub(crate) fn of(&self, entity: Option<EntityId>, body: Body) -> Option<Reached> {
        let parts = self.rules.hitboxes.parts_of(body);
        let points = parts.flat_map(|part| part.facing(self.centre.into()).map(|point| (part.number, point)));
        self.best(entity, body, points, |reached| Some(reached.victim.impact.distance))
    }

    /// All that a blast reaches of the entities, and of the players that `counts` accepts, nearest first.
    pub(crate) fn blast(&self, sight: &RewoundWorld<'_>, counts: impl Fn(PlayerId) -> bool) -> Vec<Reached> {
        self.each(sight, counts, |entity, body| self.of(entity, body))
    }

    /// The same for a swing along `direction`. Each is hit where the aim meets it, or else as near to the aim as it can
    /// be.
    pub(crate) fn swing(
        &self,
        sight: &RewoundWorld<'_>,
        direction: [f32; 3],
        arc_degrees: f32,
        counts: impl Fn(PlayerId) -> bool,
    ) -> Vec<Reached> {
        let (ray, eye, ahead) =
            (Ray { origin: self.centre, direction }, Vec3::from(self.centre), Vec3::from(direction));
        let aimed_at = Trace::of(self.rules, sight, &ray, self.metres, &counts).victim;
        let least_ahead = libm::cosf(arc_degrees.to_radians() / 2.0);
        let beside = |point: Vec3| eye + ahead * (point - eye).dot(ahead).clamp(0.0, self.metres);
        self.each(sight, &counts, |entity, body| {
            if let Some(victim) = aimed_at.filter(|it| (it.entity, it.impact.body.id) == (entity, body.id)) {
                return Some(Reached { victim, ray });
            }
            let points = self.rules.hitboxes.parts_of(body).flat_map(|part| {
                let nearest = part.nearest(eye);
                let most_ahead = part.nearest(beside(part.nearest(beside(nearest))));
                [most_ahead, part.nearest(most_ahead.midpoint(nearest)), nearest].map(|point| (part.number, point))
            });
            self.best(entity, body, points, |Reached { victim, ray }| {
                let share_ahead =
                    if victim.impact.distance > TOUCHING_M { ahead.dot(ray.direction.into()) } else { 1.0 };
                (share_ahead >= least_ahead).then_some(-share_ahead)
            })
        })
    }

    fn each(
        &self,
        sight: &RewoundWorld<'_>,
        counts: impl Fn(PlayerId) -> bool,
        reach: impl Fn(Option<EntityId>, Body) -> Option<Reached>,
    ) -> Vec<Reached> {
        let is_near = |body: &Body| self.rules.hitboxes.may_reach(body, self.centre.into(), self.metres);
        let players = sight.picture().bodies().filter(|body| !self.rules.is_prop(body.id) && counts(body.id));
        let players = players.filter(is_near).filter_map(|body| reach(None, body));
        let entities = sight.entities.iter().flat_map(|picture| picture.bodies()).filter(is_near);
        let mut all: Vec<_> = players.chain(entities.filter_map(|body| reach(sight.entity_id(&body), body))).collect();
        all.sort_by(|a, b| a.victim.impact.distance.total_cmp(&b.victim.impact.distance));
        all
    }

    /// Of the points that are in reach and exposed, the first with the least `cost`.
    fn best(
        &self,
        entity: Option<EntityId>,
        body: Body,
        points: impl Iterator<Item = (u8, Vec3)>,
        cost: impl Fn(&Reached) -> Option<f32>,
    ) -> Option<Reached> {
        let mut best: Option<(f32, Reached)> = None;
        for (part, point) in points {
            let (ray, distance) = Ray::between(self.centre, point.into());
            let reached = Reached { victim: Victim { entity, impact: Impact { body, part, distance } }, ray };
            if let Some(cost) = cost(&reached).filter(|&cost| best.is_none_or(|(least, _)| cost < least))
                && distance < self.metres
                && !self.is_covered(&reached)
            {
                best = Some((cost, reached));
            }
        }
        best.map(|(_, reached)| reached)
    }

    fn is_covered(&self, Reached { victim, ray }: &Reached) -> bool {
        let short = (victim.impact.distance - TOUCHING_M).max(0.0);
        let (is_hidden, solids) = match self.cover {
            Cover::Nothing => return false,
            Cover::Solids(solids) => (solids.cast(ray, short).is_some(), solids),
            Cover::World(sight) => (first_obstacle(self.rules, sight, ray, short).is_some(), &sight.solids),
        };
        is_hidden || victim.player().is_some_and(|impact| pokes_through(self.rules, solids, ray, &impact))
    }
}

/// The velocity that a blast at `centre` adds to a victim: away from the centre, through the middle of its collider.
pub(crate) fn knockback(rules: &Rules, splash: &Splash, centre: [f32; 3], victim: &Victim, metres: f32) -> [f32; 3] {
    let (body, (class, crouched)) = (victim.impact.body, rules.bearer(victim.impact.body.stance));
    let height = if victim.entity.is_none() { rules.class(class).movement.height_in(crouched) } else { 0.0 };
    let away = Vec3::from(body.position) + Vec3::Y * (height / 2.0) - Vec3::from(centre);
    (away.normalize_or(Vec3::Y) * splash.knockback * splash.share_at(metres) + 0.0).into()
}
