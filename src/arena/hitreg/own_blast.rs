//! The knockback of a player's own shots. It follows from the player's inputs and the level alone, so it is a part of
//! the step, and a rocket jump is predicted. If the shot meets anything else first, the room takes it back.

use serde::{Deserialize, Serialize};

use super::reach::{Obstacles, Reach, knockback};
use crate::arena::config::Weapon;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::{Contact, Course, Leg, Progress};
use crate::geometry::{Ray, from_mm, to_mm};
use crate::rewind::Body;
use crate::time::{TICK_RATE, Tick};

pub(crate) const MAX_OWN_BLASTS: usize = 4;
/// A longer flight is not followed.
const LONGEST_STEPS: u16 = 3 * TICK_RATE as u16;
/// In metres a second. A blast that the player could not reach at this speed is not kept.
const FASTEST_CHASE: f32 = 15.0;

/// A blast that is still to come. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OwnBlast {
    /// Steps until it pushes.
    pub(crate) wait: u8,
    pub(crate) weapon: u8,
    /// The low byte of its shot's number.
    pub(crate) shot: u8,
    pub(crate) centre_mm: [i32; 3],
}

impl OwnBlast {
    /// The blast of a shot along `ray`, if it may push its shooter. `solids` are at the moment of the shot.
    pub(crate) fn foresee(rules: &Rules, weapon: u8, shot: Tick, ray: &Ray, solids: Solids<'_>) -> Option<OwnBlast> {
        let (centre, steps) = landing(rules.weapon(weapon), ray, solids)?;
        let within = rules.weapon(weapon).splash?.radius + 2.0 + FASTEST_CHASE * f32::from(steps) / TICK_RATE as f32;
        let (wait, centre_mm) = (OwnBlast::wait_after(steps) as u8, to_mm(centre.into()));
        (Ray::between(ray.origin, centre).1 < within).then_some(OwnBlast {
            wait,
            weapon,
            shot: shot.0 as u8,
            centre_mm,
        })
    }

    /// How many inputs after its own a shot pushes its shooter, if it lands after this many whole steps.
    pub(crate) fn wait_after(steps: u16) -> u16 {
        steps.max(1)
    }

    /// The velocity that it adds to `body`.
    pub(crate) fn push(&self, rules: &Rules, solids: &Solids<'_>, body: Body) -> Option<[f32; 3]> {
        let (splash, centre) = (rules.weapon(self.weapon).splash?, from_mm(self.centre_mm).into());
        let victim = Reach { rules, obstacles: Obstacles::Solids(solids), centre, metres: splash.radius }
            .nearest_point(body.into())?
            .victim;
        Some(knockback(rules, &splash, centre, &victim.body, victim.distance))
    }
}

/// Where a shot that has knockback ends among `solids`, and after how many whole steps.
fn landing(weapon: &Weapon, ray: &Ray, solids: Solids<'_>) -> Option<([f32; 3], u16)> {
    weapon.splash.filter(|splash| splash.knockback > 0.0 && weapon.pellets == 1)?;
    let Some(mut course) = Course::new(weapon, ray) else {
        let wall = solids.cast(ray, weapon.range).map(Contact::from);
        return Some((ray.at(Leg { ray: *ray, reach: weapon.range }.clear_length(wall)), 0));
    };
    (0..LONGEST_STEPS).find_map(|steps| match course.step(weapon, &solids.at(solids.time.shifted(steps.into()))) {
        Progress::Landed(landing) => Some((landing.point, steps)),
        _ => None,
    })
}
