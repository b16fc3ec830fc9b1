//! A projectile's flight, one tick at a time. The judge flies it against the history, a client against what it draws,
//! and a player's own step against the level.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::arena::config::Weapon;
use crate::arena::level::{Solids, Surface};
use crate::geometry::Ray;
use crate::time::{TICK_RATE, ticks_in_ms};

/// Even a lobbed projectile has landed by then.
const MAX_STEPS: u16 = 30 * TICK_RATE as u16;
/// A bounce or a blast is this far from its surface, so that rounding never puts it behind.
const CLEARANCE_M: f32 = 0.005;
/// In metres a second. A projectile that is slower after a bounce has come to rest, and a softer bounce makes no sound.
const GENTLE: f32 = 1.0;

/// A projectile as a step begins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Course {
    pub(crate) position: [f32; 3],
    pub(crate) velocity: [f32; 3],
    /// Those that it has taken.
    pub(crate) steps: u16,
    /// How far it has flown.
    pub(crate) metres: f32,
}

/// The line of one step, or of a shot that is a ray.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    pub(crate) ray: Ray,
    pub(crate) reach: f32,
}

/// The first thing on a leg.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    pub(crate) distance: f32,
    pub(crate) normal: Vec3,
    /// Nothing bounces off a player or an entity.
    pub(crate) is_body: bool,
}

/// What came of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Progress {
    Flew,
    Bounced { is_audible: bool },
    Landed(Landing),
}

/// The end of a flight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Landing {
    /// The centre of any blast.
    pub(crate) point: [f32; 3],
    /// How far through its last step that is, from 0 to 1.
    pub(crate) share: f32,
}

impl From<Surface> for Contact {
    fn from(surface: Surface) -> Contact {
        Contact { distance: surface.distance, normal: surface.normal.into(), is_body: false }
    }
}

impl Leg {
    /// Metres to its end, or to just short of `contact`. That is on the leg itself, and so never through another wall.
    pub(crate) fn clear_length(&self, contact: Option<Contact>) -> f32 {
        let short_of = |it: Contact| it.distance - CLEARANCE_M / it.normal.dot(self.ray.direction.into()).abs();
        contact.map_or(self.reach, |contact| short_of(contact).max(0.0))
    }
}

impl Course {
    /// `None` if the weapon fires no projectile.
    pub(crate) fn new(weapon: &Weapon, ray: &Ray) -> Option<Course> {
        let velocity = Vec3::from(ray.direction) * weapon.projectile?.speed;
        Some(Course { position: ray.origin, velocity: velocity.into(), steps: 0, metres: 0.0 })
    }

    /// The line of its next step. One that bounces is first pushed by any mover that has run into it.
    pub(crate) fn leg(&self, weapon: &Weapon, solids: &Solids<'_>) -> Leg {
        let bounces = self.steps > 0 && weapon.projectile.is_some_and(|it| it.bounce.is_some());
        let origin = if bounces { solids.swept(self.position.into()).into() } else { self.position };
        let ray = Ray { origin, direction: self.stride().normalize_or(Vec3::NEG_Y).into() };
        Leg { ray, reach: self.stride().length().min(weapon.range - self.metres) }
    }

    /// Takes the step along `leg`. After a landing it is as it was.
    pub(crate) fn advance(&mut self, weapon: &Weapon, leg: &Leg, contact: Option<Contact>) -> Progress {
        let (length, clear, mut velocity) =
            (self.stride().length(), leg.clear_length(contact), Vec3::from(self.velocity));
        let landed = Progress::Landed(Landing { point: leg.ray.at(clear), share: (clear / length.max(1e-6)).min(1.0) });
        let Some(ballistics) = weapon.projectile else { return landed };
        let has_burnt = ballistics.fuse_ms.is_some_and(|ms| u64::from(self.steps) + 1 >= ticks_in_ms(ms));
        if has_burnt || self.steps >= MAX_STEPS || length >= weapon.range - self.metres {
            return landed;
        }
        let mut progress = Progress::Flew;
        if let Some(contact) = contact {
            let Some(bounce) = ballistics.bounce.filter(|_| !contact.is_body) else { return landed };
            let inward = contact.normal * velocity.dot(contact.normal);
            velocity = (velocity - inward) * bounce.midpoint(1.0) - inward * bounce;
            if ballistics.fuse_ms.is_none() && velocity.length() < GENTLE {
                return landed;
            }
            progress = Progress::Bounced { is_audible: inward.length() > GENTLE };
        }
        velocity.y -= ballistics.gravity / TICK_RATE as f32;
        let (position, velocity) = (leg.ray.at(clear), velocity.into());
        *self = Course { position, velocity, steps: self.steps + 1, metres: self.metres + clear };
        progress
    }

    /// Takes a step among `solids` alone.
    pub(crate) fn step(&mut self, weapon: &Weapon, solids: &Solids<'_>) -> Progress {
        let leg = self.leg(weapon, solids);
        self.advance(weapon, &leg, solids.cast(&leg.ray, leg.reach).map(Contact::from))
    }

    /// Whether it is made of numbers that a flight could have.
    pub(crate) fn is_sound(&self) -> bool {
        self.position.iter().chain(&self.velocity).chain([&self.metres]).all(|number| number.abs() < 1e6)
    }

    fn stride(&self) -> Vec3 {
        Vec3::from(self.velocity) / TICK_RATE as f32
    }
}
