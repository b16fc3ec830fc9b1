//! Predicts the knockback that a player gets from the blasts of its own shots, so that a rocket jump needs no
//! correction.
//!
//! When a player fires, the movement step flies the shot against the level and the movers (lifts and doors) alone, and
//! schedules the blast. That result depends only on the player's inputs and the level, so the client and the server
//! agree on it. If the real shot hits a player or an entity first, the server cancels the scheduled blast and corrects
//! the client.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use serde::{Deserialize, Serialize};

use super::reach::{AreaQuery, Obstacles, knockback};
use crate::arena::config::Weapon;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::{Contact, FlightOutcome, FlightSegment, ProjectileState};
use crate::geometry::{Ray, from_mm, to_mm};
use crate::rewind::Body;
use crate::time::{TICK_RATE, Tick};

/// The most blasts that can be scheduled for one player at once.
pub(crate) const MAX_PREDICTED_BLASTS: usize = 4;
/// The longest flight that is predicted, in steps of one tick.
const MAX_PREDICTED_STEPS: u16 = 3 * TICK_RATE as u16;
/// The speed at which a player is assumed to be able to follow its own shot. A blast that the player could not reach in
/// time at this speed is not scheduled.
const MAX_CHASE_SPEED_M_PER_S: f32 = 15.0;
/// An allowance for the size of the shooter's body, since the distance to a blast is measured from the eye.
const BODY_MARGIN_M: f32 = 2.0;

/// A scheduled blast from one of the player's own shots. The default value is an empty slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PredictedBlast {
    /// The number of movement steps until the blast pushes the player, or 0 in an empty slot.
    pub(crate) steps_left: u8,
    /// The number of the weapon that fired the shot.
    pub(crate) weapon: u8,
    /// The low byte of the tick of the firing input, which identifies the blast if the server has to cancel it.
    pub(crate) shot: u8,
    /// The blast's centre, carried by any mover to the moment at which the blast pushes the player.
    pub(crate) centre_mm: [i32; 3],
}

impl PredictedBlast {
    /// Predicts the blast of a shot that `weapon` fires along `ray` in the input of tick `shot`. `solids` are the level
    /// and the movers at the moment of firing.
    ///
    /// Returns `None` if `predict_landing` does not predict the shot, or if the blast is too far away to push the
    /// shooter.
    pub(crate) fn predict(
        rules: &Rules,
        weapon: u8,
        shot: Tick,
        ray: &Ray,
        solids: Solids<'_>,
    ) -> Option<PredictedBlast> {
        let (centre, steps) = predict_landing(rules, rules.weapon(weapon), ray, solids)?;
        let chase_distance = MAX_CHASE_SPEED_M_PER_S * f32::from(steps) / TICK_RATE as f32;
        let radius = rules.weapon(weapon).splash?.radius;
        let max_distance = radius + BODY_MARGIN_M + chase_distance;
        let (_, distance) = Ray::between(ray.origin, centre);
        let steps_left = PredictedBlast::wait_after(steps) as u8;
        // The push comes before its own input's movement, when the player and the movers are still at the tick before.
        let at_push = solids.at(shot + u64::from(steps_left) - 1);
        let carried = solids.at(solids.time.shifted(steps.into())).carry(centre.into(), 0.0, &at_push, radius);
        let blast = PredictedBlast { steps_left, weapon, shot: shot.0 as u8, centre_mm: to_mm(carried.point) };
        (distance < max_distance).then_some(blast)
    }

    /// Returns how many inputs after the firing input a blast pushes its shooter, for a shot that flies `steps` whole
    /// steps. The wait is at least one input, even for a hitscan shot.
    pub(crate) fn wait_after(steps: u16) -> u16 {
        steps.max(1)
    }

    /// Returns the velocity that the blast adds to the shooter's `body`, in metres a second, or `None` if the body is
    /// out of range or is shielded by `solids`.
    pub(crate) fn knockback(&self, rules: &Rules, solids: &Solids<'_>, body: Body) -> Option<[f32; 3]> {
        let splash = rules.weapon(self.weapon).splash?;
        let centre = from_mm(self.centre_mm).into();
        let area = AreaQuery { rules, obstacles: Obstacles::Solids(solids), centre, radius: splash.radius };
        let victim = area.nearest_point(body.into())?.victim;
        Some(knockback(rules, &splash, centre, &victim.body, victim.distance))
    }
}

/// Returns the centre of the blast of a shot along `ray` among `solids`, and the number of whole steps that the shot
/// flies first.
///
/// Returns `None` if the weapon has no knockback or has several pellets, or if the flight is too long to predict.
fn predict_landing(rules: &Rules, weapon: &Weapon, ray: &Ray, solids: Solids<'_>) -> Option<([f32; 3], u16)> {
    let has_knockback = weapon.splash.is_some_and(|splash| splash.knockback > 0.0);
    if !has_knockback || weapon.pellets != 1 {
        return None;
    }
    let Some(mut projectile) = ProjectileState::new(weapon, ray) else {
        let wall = solids.cast(ray, weapon.range).map(Contact::from);
        let segment = FlightSegment::instant(*ray, weapon.range);
        return Some((ray.at(segment.clear_length(wall, &solids)), 0));
    };
    for steps in 0..MAX_PREDICTED_STEPS {
        let solids_at_step = solids.at(solids.time.shifted(steps.into()));
        if let FlightOutcome::Landed(landing) = projectile.step(rules, weapon, &solids_at_step) {
            return Some((landing.centre, steps));
        }
    }
    None
}
