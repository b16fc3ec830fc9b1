//! Simulates the flight of a projectile, one step for each tick.
//!
//! A step has three parts: `ProjectileState::next_segment` gives the line segment to test, the caller casts a ray along
//! it, and `ProjectileState::advance` applies the result. The server's hit registration casts against the rewound
//! world, a client against the scene that it draws, and a player's movement against the level alone, to predict rocket
//! jumps.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::arena::config::Weapon;
use crate::arena::level::{Solids, Surface};
use crate::geometry::Ray;
use crate::time::{TICK_RATE, ticks_in_ms};

/// The most steps in any flight. Even a lobbed projectile has landed after this many.
const MAX_STEPS: u16 = 30 * TICK_RATE as u16;
/// The gap between a surface and a bounce or a blast, so that rounding never puts either behind the surface.
const CLEARANCE_M: f32 = 0.005;
/// A projectile that leaves a bounce below this speed has come to rest. A bounce is also silent unless the projectile's
/// speed into the surface is above this speed.
const REST_SPEED_M_PER_S: f32 = 1.0;

/// The state of a projectile in flight, at the start of a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProjectileState {
    pub(crate) position: [f32; 3],
    /// The velocity, in metres a second.
    pub(crate) velocity: [f32; 3],
    /// The number of steps that the projectile has taken.
    pub(crate) steps: u16,
    /// The distance that the projectile has flown along its path.
    pub(crate) metres: f32,
}

/// The line segment that a projectile covers in one step, or that a hitscan shot covers in all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FlightSegment {
    pub(crate) ray: Ray,
    /// The segment's length, in metres.
    pub(crate) length: f32,
}

/// The first collision along a `FlightSegment`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    /// The distance from the start of the segment, in metres.
    pub(crate) distance: f32,
    /// The unit normal of the surface that was hit.
    pub(crate) normal: Vec3,
    /// Whether a player or an entity was hit, other than an entity that is cover and so acts as a wall. A projectile
    /// never bounces off such a body.
    pub(crate) is_body: bool,
}

/// The result of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FlightOutcome {
    /// The projectile hit nothing and is still in flight.
    Flew,
    /// The projectile bounced and is still in flight. `is_audible` says whether the bounce was hard enough to make a
    /// sound.
    Bounced { is_audible: bool },
    /// The flight ended, whether by a hit, by the fuse, at the weapon's range or by coming to rest.
    Landed(Landing),
}

/// The place and time at which a flight ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Landing {
    /// The projectile's final position, which is the centre of any blast.
    pub(crate) point: [f32; 3],
    /// The fraction of the last step that the projectile completed, from 0 to 1.
    pub(crate) step_fraction: f32,
}

impl From<Surface> for Contact {
    fn from(surface: Surface) -> Contact {
        Contact { distance: surface.distance, normal: surface.normal.into(), is_body: false }
    }
}

impl FlightSegment {
    /// Returns how many metres of the segment are clear: the whole segment, or the part up to `CLEARANCE_M` from the
    /// surface at `contact`.
    ///
    /// The clearance is made by backing up along the segment, not along the normal, so the end is never pushed through
    /// another wall.
    pub(crate) fn clear_length(&self, contact: Option<Contact>) -> f32 {
        let Some(contact) = contact else { return self.length };
        let setback = CLEARANCE_M / contact.normal.dot(self.ray.direction.into()).abs();
        (contact.distance - setback).max(0.0)
    }
}

impl ProjectileState {
    /// Returns the state of a projectile that `weapon` launches along `ray`, or `None` if the weapon fires no
    /// projectiles.
    pub(crate) fn new(weapon: &Weapon, ray: &Ray) -> Option<ProjectileState> {
        let velocity = Vec3::from(ray.direction) * weapon.projectile?.speed;
        Some(ProjectileState { position: ray.origin, velocity: velocity.into(), steps: 0, metres: 0.0 })
    }

    /// Returns the segment that the next step covers, cut short at the weapon's range.
    ///
    /// A projectile that can bounce is first pushed along by any mover (a lift or a door) in `solids` that has run into
    /// it.
    pub(crate) fn next_segment(&self, weapon: &Weapon, solids: &Solids<'_>) -> FlightSegment {
        let can_be_pushed = self.steps > 0 && weapon.projectile.is_some_and(|ballistics| ballistics.bounce.is_some());
        let origin =
            if can_be_pushed { solids.push_point_with_movers(self.position.into()).into() } else { self.position };
        let ray = Ray { origin, direction: self.step_displacement().normalize_or(Vec3::NEG_Y).into() };
        FlightSegment { ray, length: self.step_displacement().length().min(weapon.range - self.metres) }
    }

    /// Moves the projectile along `segment`, bounces it at any `contact`, and applies gravity. If the flight ends,
    /// `self` is left unchanged.
    pub(crate) fn advance(
        &mut self,
        weapon: &Weapon,
        segment: &FlightSegment,
        contact: Option<Contact>,
    ) -> FlightOutcome {
        let step_length = self.step_displacement().length();
        let flown = segment.clear_length(contact);
        let end = segment.ray.at(flown);
        let landed =
            FlightOutcome::Landed(Landing { point: end, step_fraction: (flown / step_length.max(1e-6)).min(1.0) });
        let Some(ballistics) = weapon.projectile else { return landed };
        let has_fuse_expired = ballistics.fuse_ms.is_some_and(|ms| u64::from(self.steps) + 1 >= ticks_in_ms(ms));
        if has_fuse_expired || self.steps >= MAX_STEPS || step_length >= weapon.range - self.metres {
            return landed;
        }
        let mut velocity = Vec3::from(self.velocity);
        let mut progress = FlightOutcome::Flew;
        if let Some(contact) = contact {
            let Some(bounce) = ballistics.bounce.filter(|_| !contact.is_body) else { return landed };
            // The velocity into the surface is reversed and scaled by `bounce`. The velocity along it loses half as
            // much.
            let inward = contact.normal * velocity.dot(contact.normal);
            velocity = (velocity - inward) * bounce.midpoint(1.0) - inward * bounce;
            if ballistics.fuse_ms.is_none() && velocity.length() < REST_SPEED_M_PER_S {
                return landed;
            }
            progress = FlightOutcome::Bounced { is_audible: inward.length() > REST_SPEED_M_PER_S };
        }
        velocity.y -= ballistics.gravity / TICK_RATE as f32;
        *self = ProjectileState {
            position: end,
            velocity: velocity.into(),
            steps: self.steps + 1,
            metres: self.metres + flown,
        };
        progress
    }

    /// Takes one whole step, colliding only with `solids`: the level and the movers.
    pub(crate) fn step(&mut self, weapon: &Weapon, solids: &Solids<'_>) -> FlightOutcome {
        let segment = self.next_segment(weapon, solids);
        self.advance(weapon, &segment, solids.cast(&segment.ray, segment.length).map(Contact::from))
    }

    /// Returns whether every number is finite and of a plausible size. A client uses this to validate a state from the
    /// network.
    pub(crate) fn is_valid(&self) -> bool {
        self.position.iter().chain(&self.velocity).chain([&self.metres]).all(|number| number.abs() < 1e6)
    }

    /// Returns the displacement over one tick at the present velocity, in metres.
    fn step_displacement(&self) -> Vec3 {
        Vec3::from(self.velocity) / TICK_RATE as f32
    }
}
