//! What a ray meets in a picture. The judge and the client's crosshair both ask here, which is why they agree.

use glam::Vec3;

use super::rules::Rules;
use super::sight::Sight;
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::{Body, Impact};

/// The most bodies that one ray passes where they poke through the level. It meets nobody after them.
const MAX_POKING: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Trace {
    /// The player that the ray reaches.
    pub(super) target: Option<Impact>,
    /// Metres to the wall, mover or prop that comes before any player.
    pub(super) obstacle: Option<f32>,
    /// Whether it would have met a player but for the level or a prop.
    pub(super) is_blocked: bool,
}

impl Trace {
    /// Casts `ray` among the props and those players that `counts` accepts.
    pub(super) fn of(
        rules: &Rules,
        sight: &Sight<'_>,
        ray: &Ray,
        range: f32,
        counts: impl Fn(PlayerId) -> bool,
    ) -> Trace {
        let (picture, mut poking) = (sight.picture(), [None; MAX_POKING]);
        for passed in 0..=MAX_POKING {
            let is_solid = |body: &Body| {
                passed < MAX_POKING && !rules.is_prop(body.id) && counts(body.id) && !poking.contains(&Some(body.id))
            };
            let player = if rules.judging.point_blank {
                picture.cast_point_blank(&rules.hitboxes, ray, range, is_solid)
            } else {
                picture.cast(&rules.hitboxes, ray, range, is_solid)
            };
            let obstacle = first_obstacle(rules, sight, ray, player.map_or(range, |impact| impact.distance));
            let target = player.filter(|_| obstacle.is_none());
            match target.filter(|impact| rules.judging.walls_cut_hitboxes && pokes_through(rules, sight, ray, impact)) {
                Some(impact) => poking[passed] = Some(impact.body.id),
                None => {
                    return Trace {
                        target,
                        obstacle,
                        is_blocked: target.is_none() && (player.is_some() || passed > 0),
                    };
                }
            }
        }
        Trace { target: None, obstacle: None, is_blocked: true }
    }
}

fn first_obstacle(rules: &Rules, sight: &Sight<'_>, ray: &Ray, reach: f32) -> Option<f32> {
    let mut prop = None;
    if !rules.terms.props.is_empty() {
        prop =
            sight.picture().cast(&rules.hitboxes, ray, reach, |body| rules.is_prop(body.id)).map(|prop| prop.distance);
    }
    sight.solids.cast(ray, prop.unwrap_or(reach)).map(|wall| wall.distance).or(prop)
}

/// Whether the level lies between the place that was met and the body that it belongs to. The collider's axis is never
/// in a wall. Two points of it are tried, so that the corner of a kerb does not cut off a leg.
pub(super) fn pokes_through(rules: &Rules, sight: &Sight<'_>, ray: &Ray, impact: &Impact) -> bool {
    let (class, crouched) = rules.bearer(impact.body.stance);
    let (movement, feet, met) =
        (&rules.class(class).movement, Vec3::from(impact.body.position), ray.at(impact.distance));
    let height = movement.height_in(crouched);
    let beside = (met[1] - feet.y).min(height - movement.radius).max(movement.radius);
    [beside, height / 2.0].into_iter().all(|up| sight.solids.blocks(met, (feet + Vec3::Y * up).into()))
}
