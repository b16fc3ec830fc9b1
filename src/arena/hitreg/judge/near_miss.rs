//! Works out how near a missed shot came to a player, and writes the answer to the shot's verdict, which is the record
//! of what a pellet hit.
//!
//! A shot can miss to the side, or can be on target and fall short. The server's hit registration calls these methods
//! so that the shot log and the inspector can explain a miss. No outcome or damage depends on anything in this file.
//! The inspector is the web page that plays a recording back.
//!
//! A `ShotOrder` describes one shot, and a *view* is the past moment that the shooter had on screen. In a verdict,
//! `miss_by` is the gap to the side and `short_by` is the shortfall, both in metres.

use glam::Vec3;

use super::context::TickContext;
use super::order::ShotOrder;
use crate::arena::hitreg::reach::{AreaQuery, Obstacles};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::first_obstacle;
use crate::arena::weapons::FlightSegment;
use crate::geometry::Level;
use crate::rewind::{Body, BodyFilter, BodyId, NearMiss, Outcome, Pass, StartInside, Verdict};
use crate::time::View;

/// A missed melee swing looks for a player that it fell short of, out to this many times the weapon's range.
const SWING_SEARCH_FACTOR: f32 = 4.0;

/// The closest that a projectile has come to any player so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClosestApproach {
    /// The player, the nearest hitbox, and the size of the gap.
    near_miss: NearMiss,
    /// The place and the view in which the projectile passed that player.
    pass: Pass,
}

impl TickContext<'_> {
    /// Returns whether `body` can be reported as a near miss, which requires that the shot could have hit and hurt that
    /// player.
    pub(crate) fn can_miss(&self, order: &ShotOrder, view: View, body: &Body) -> bool {
        self.can_hit(order, view, body.id) && !self.is_protected_team(order, body)
    }

    /// Extends `verdict.ray`, which ended after `range` metres without a hit. If a longer ray would have hit a player,
    /// this records that player in `verdict`, with the distance by which the shot fell short.
    pub(crate) fn record_shortfall(
        &self,
        order: &ShotOrder,
        world: &RewoundWorld<'_>,
        verdict: &mut Verdict,
        range: f32,
    ) {
        let rules = self.rules;
        let ray = verdict.ray;
        let can_miss =
            |body: &Body<BodyId>| body.as_player().is_some_and(|body| self.can_miss(order, verdict.view, &body));
        let beyond = world
            .picture()
            .cast_among(BodyFilter::Players, StartInside::Passes, &rules.hitboxes, &ray, Level::MAX_EXTENT, can_miss)
            .and_then(|impact| impact.on_player());
        let Some(hit) = beyond else { return };
        if hit.distance >= range && first_obstacle(rules, world, &FlightSegment::instant(ray, hit.distance)).is_none() {
            verdict.near_miss = Some(NearMiss { body: hit.body, part: hit.part, miss_by: 0.0 });
            verdict.short_by = Some(hit.distance - range);
            verdict.pass = None;
        }
    }

    /// Looks for a player who is within the arc of a missed melee swing but beyond its range. If there is such a
    /// player, this records the nearest in `verdict`, with the distance by which the swing fell short.
    pub(crate) fn record_swing_shortfall(
        &self,
        order: &ShotOrder,
        world: &RewoundWorld<'_>,
        verdict: &mut Verdict,
        arc_degrees: f32,
    ) {
        let rules = self.rules;
        let ray = verdict.ray;
        let range = rules.weapon(order.weapon).range;
        let radius = range * SWING_SEARCH_FACTOR;
        let area = AreaQuery { rules, obstacles: Obstacles::All(world), centre: ray.origin, radius };
        let victims = area.swing(world, ray.direction, arc_degrees, |id| self.can_hit(order, verdict.view, id));
        let mut players = victims.iter().filter_map(|hit| hit.victim.on_player());
        let Some(in_arc) = players.find(|hit| hit.distance >= range && self.can_miss(order, verdict.view, &hit.body))
        else {
            return;
        };
        let nearest = area
            .nearest_point(in_arc.body.into())
            .and_then(|hit| hit.victim.on_player())
            .filter(|hit| hit.distance >= range);
        let hit = nearest.unwrap_or(in_arc);
        verdict.near_miss = Some(NearMiss { body: hit.body, part: hit.part, miss_by: 0.0 });
        verdict.short_by = Some(hit.distance - range);
    }

    /// Returns a projectile's closest approach after it has flown `segment`, the step that `verdict` describes. The
    /// result is `closest`, the closest approach of the earlier steps, unless this step came nearer to a player.
    pub(crate) fn update_closest_approach(
        &self,
        order: &ShotOrder,
        world: &RewoundWorld<'_>,
        verdict: &Verdict,
        segment: FlightSegment,
        closest: Option<ClosestApproach>,
    ) -> Option<ClosestApproach> {
        let hitboxes = &*self.rules.hitboxes;
        let FlightSegment { ray, length, .. } = segment;
        let view = verdict.view;
        // A player behind the muzzle counts only when the projectile is flying towards that player, as after a bounce.
        let aim = Vec3::from(order.aim.direction());
        // The player is taken to be a point 1 m above the feet. `along` is a distance along the segment.
        let is_ahead = |body: &Body| (Vec3::from(body.position) + Vec3::Y - Vec3::from(order.origin)).dot(aim) > 0.0;
        let is_candidate =
            |body: &Body, along: f32| (along > 0.0 || is_ahead(body)) && self.can_miss(order, view, body);
        let smallest_gap = closest.map_or(f32::INFINITY, |closest| closest.near_miss.miss_by);
        let Some(near_miss) = world.picture().near_miss_within(smallest_gap, hitboxes, &ray, length, is_candidate)
        else {
            return closest;
        };
        let part = hitboxes.world_hitboxes(&near_miss.body).nth(near_miss.part.into())?;
        let project = |point: Vec3| (part.nearest(point) - Vec3::from(ray.origin)).dot(ray.direction.into());
        // Three rounds of alternating projection find the point of the segment that is nearest to the hitbox.
        let mut along = 0.0;
        for _ in 0..3 {
            along = project(ray.at(along).into()).min(length).max(0.0);
        }
        let metres = verdict.flight.map_or(0.0, |flight| flight.metres) + along;
        Some(ClosestApproach { near_miss, pass: Pass { view, point: ray.at(along), metres } })
    }

    /// Writes `closest`, the closest approach of a whole flight, to the `verdict` of a projectile that missed.
    ///
    /// If a projectile with no gravity ended in mid-air on course for that same player, the verdict says instead how
    /// far the projectile fell short.
    pub(crate) fn record_closest_approach(
        &self,
        order: &ShotOrder,
        world: &RewoundWorld<'_>,
        verdict: &mut Verdict,
        closest: Option<ClosestApproach>,
    ) {
        let Some(ClosestApproach { near_miss, pass }) = closest.filter(|_| verdict.outcome == Outcome::Miss) else {
            return;
        };
        verdict.near_miss = Some(near_miss);
        verdict.pass = Some(pass);
        let is_straight =
            self.rules.weapon(order.weapon).projectile.is_some_and(|ballistics| ballistics.gravity == 0.0);
        // `range_end_m` is set only if nothing stopped the projectile. It is the length of the last step.
        if let Some(range) = verdict.range_end_m.filter(|_| is_straight) {
            let mut beyond = *verdict;
            self.record_shortfall(order, world, &mut beyond, range);
            if beyond.near_miss.is_some_and(|short| short.body.id == near_miss.body.id) {
                *verdict = beyond;
            }
        }
    }
}
