//! How near a shot that met nobody came to somebody. No outcome depends on anything here.

use glam::Vec3;

use super::order::ShotOrder;
use super::strike::JudgedTick;
use crate::arena::hitreg::reach::{Obstacles, Reach};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::first_obstacle;
use crate::arena::weapons::Leg;
use crate::geometry::Level;
use crate::rewind::{Among, Body, BodyId, NearMiss, Outcome, Pass, StartInside, Verdict};
use crate::time::View;

/// A swing falls short of those who are within this many times its range.
const SWING_SIGHT: f32 = 4.0;

/// The nearest that a projectile has come to anyone so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Closest {
    near_miss: NearMiss,
    pass: Pass,
}

impl JudgedTick<'_> {
    /// Whether a shot can be said to have missed `body`.
    pub(crate) fn can_miss(&self, order: &ShotOrder, view: View, body: &Body) -> bool {
        self.counts(order, view, body.id) && !self.is_safe_team(order, body)
    }

    /// Finds whom a ray that was spent after `range` would have met with more.
    pub(crate) fn look_beyond(&self, order: &ShotOrder, sight: &RewoundWorld<'_>, verdict: &mut Verdict, range: f32) {
        let (rules, ray) = (self.rules, verdict.ray);
        let can_miss =
            |body: &Body<BodyId>| body.as_player().is_some_and(|body| self.can_miss(order, verdict.view, &body));
        let beyond = sight
            .picture()
            .cast_among(Among::Players, StartInside::Passes, &rules.hitboxes, &ray, Level::MAX_EXTENT, can_miss)
            .and_then(|impact| impact.on_player());
        if let Some(hit) =
            beyond.filter(|it| it.distance >= range && first_obstacle(rules, sight, &ray, it.distance).is_none())
        {
            verdict.near_miss = Some(NearMiss { body: hit.body, part: hit.part, miss_by: 0.0 });
            (verdict.short_by, verdict.pass) = (Some(hit.distance - range), None);
        }
    }

    /// The same for a swing, whose whole arc counts.
    pub(crate) fn look_beyond_swing(
        &self,
        order: &ShotOrder,
        sight: &RewoundWorld<'_>,
        verdict: &mut Verdict,
        arc: f32,
    ) {
        let (rules, ray, range) = (self.rules, verdict.ray, self.rules.weapon(order.weapon).range);
        let reach = Reach { rules, obstacles: Obstacles::All(sight), centre: ray.origin, metres: range * SWING_SIGHT };
        let victims = reach.swing(sight, ray.direction, arc, |id| self.counts(order, verdict.view, id));
        let mut players = victims.iter().filter_map(|it| it.victim.on_player());
        let Some(in_arc) = players.find(|it| it.distance >= range && self.can_miss(order, verdict.view, &it.body))
        else {
            return;
        };
        let nearest = reach
            .nearest_point(in_arc.body.into())
            .and_then(|it| it.victim.on_player())
            .filter(|it| it.distance >= range);
        let hit = nearest.unwrap_or(in_arc);
        verdict.near_miss = Some(NearMiss { body: hit.body, part: hit.part, miss_by: 0.0 });
        verdict.short_by = Some(hit.distance - range);
    }

    /// `closest`, after a projectile has flown `leg` as the step that `verdict` describes.
    pub(crate) fn close_in(
        &self,
        order: &ShotOrder,
        sight: &RewoundWorld<'_>,
        verdict: &Verdict,
        leg: Leg,
        closest: Option<Closest>,
    ) -> Option<Closest> {
        let (hitboxes, Leg { ray, reach }, view) = (&*self.rules.hitboxes, leg, verdict.view);
        // One who stands behind the muzzle is missed only by a projectile that comes back.
        let aim = Vec3::from(order.aim.direction());
        let is_ahead = |body: &Body| (Vec3::from(body.position) + Vec3::Y - Vec3::from(order.origin)).dot(aim) > 0.0;
        let counts = |body: &Body, along: f32| (along > 0.0 || is_ahead(body)) && self.can_miss(order, view, body);
        let least = closest.map_or(f32::INFINITY, |it| it.near_miss.miss_by);
        let Some(near_miss) = sight.picture().near_miss_within(least, hitboxes, &ray, reach, counts) else {
            return closest;
        };
        let part = hitboxes.parts_of(&near_miss.body).nth(near_miss.part.into())?;
        let towards = |point: Vec3| (part.nearest(point) - Vec3::from(ray.origin)).dot(ray.direction.into());
        let along = (0..3).fold(0.0, |along, _| towards(ray.at(along).into()).min(reach).max(0.0));
        let metres = verdict.flight.map_or(0.0, |flight| flight.metres) + along;
        Some(Closest { near_miss, pass: Pass { view, point: ray.at(along), metres } })
    }

    /// Gives the verdict of a projectile that has landed on nobody the nearest of its whole flight.
    pub(crate) fn sum_up_flight(
        &self,
        order: &ShotOrder,
        sight: &RewoundWorld<'_>,
        verdict: &mut Verdict,
        closest: Option<Closest>,
    ) {
        let Some(Closest { near_miss, pass }) = closest.filter(|_| verdict.outcome == Outcome::Miss) else { return };
        (verdict.near_miss, verdict.pass) = (Some(near_miss), Some(pass));
        let is_straight = self.rules.weapon(order.weapon).projectile.is_some_and(|it| it.gravity == 0.0);
        if let Some(range) = verdict.ran_out.filter(|_| is_straight) {
            let mut beyond = *verdict;
            self.look_beyond(order, sight, &mut beyond, range);
            if beyond.near_miss.is_some_and(|it| it.body.id == near_miss.body.id) {
                *verdict = beyond;
            }
        }
    }
}
