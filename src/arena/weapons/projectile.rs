//! Simulates the flight of a projectile, one step for each tick.
//!
//! A step has three parts: `ProjectileState::next_segment` gives the line segment to test, the caller casts a ray along
//! it, and `ProjectileState::advance` applies the result. The server's hit registration casts against the rewound
//! world, a client against the scene that it draws, and a player's movement against the level alone, to predict rocket
//! jumps. The movers (lifts and doors) go on moving during a step, by the rule in `moving_surfaces`.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::arena::config::Weapon;
use crate::arena::level::moving_surfaces::{CLEARANCE_M, RESTING_HEIGHT_M};
use crate::arena::level::{Solids, Surface};
use crate::arena::rules::Rules;
use crate::geometry::Ray;
use crate::time::{TICK_RATE, ticks_in_ms};

/// The most steps in any flight. Even a lobbed projectile has landed after this many.
const MAX_STEPS: u16 = 30 * TICK_RATE as u16;
/// A shorter step counts as this long, where a length is divided by it.
const MIN_STEP_M: f32 = 1e-6;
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
    /// How far a projectile goes in a whole tick, or `None` if the segment is covered in an instant.
    pub(crate) metres_per_tick: Option<f32>,
    /// Whether the segment is that of a projectile which rebounds from players.
    pub(crate) bounces_off_players: bool,
}

/// The first collision along a `FlightSegment`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    /// The distance from the start of the segment, in metres.
    pub(crate) distance: f32,
    /// The unit normal of the surface that was hit.
    pub(crate) normal: Vec3,
    pub(crate) kind: ContactKind,
}

/// The thing that a `Contact` is with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContactKind {
    /// The level, or an entity that is cover and so acts as a wall.
    Wall,
    /// The mover with this number.
    Mover(u8),
    Player,
    /// An entity that can take damage.
    Entity,
}

/// The result of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FlightOutcome {
    /// The projectile hit nothing and is still in flight.
    Flew,
    /// The projectile bounced and is still in flight. `is_audible` says whether the bounce was hard enough to make a
    /// sound, and `was_carried` whether a mover then carried or pushed the projectile.
    Bounced { is_audible: bool, was_carried: bool },
    /// The flight ended, whether by a hit, by the fuse, at the weapon's range or by coming to rest.
    Landed(Landing),
}

/// The place and time at which a flight ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Landing {
    /// The projectile's final position.
    pub(crate) point: [f32; 3],
    /// The centre of any blast. A blast is judged with the movers where they were as the last step began, so this is
    /// `point` carried back to that moment.
    pub(crate) centre: [f32; 3],
    /// The fraction of the last step that the projectile completed, from 0 to 1.
    pub(crate) step_fraction: f32,
}

impl From<Surface> for Contact {
    fn from(surface: Surface) -> Contact {
        let kind = surface.mover.map_or(ContactKind::Wall, ContactKind::Mover);
        Contact { distance: surface.distance, normal: surface.normal.into(), kind }
    }
}

impl FlightSegment {
    /// Returns the segment of a hitscan shot or of a line of sight, which runs for `length` metres along `ray`.
    pub(crate) fn instant(ray: Ray, length: f32) -> FlightSegment {
        FlightSegment { ray, length, metres_per_tick: None, bounces_off_players: false }
    }

    /// Returns the first surface of the level or of a mover that the segment meets.
    pub(crate) fn first_surface(&self, solids: &Solids<'_>) -> Option<Surface> {
        match self.metres_per_tick {
            Some(metres_per_tick) => solids.sweep(&self.ray, self.length, metres_per_tick),
            None => solids.cast(&self.ray, self.length),
        }
    }

    /// Returns how many metres of the segment are clear: the whole segment, or the part up to `CLEARANCE_M` from the
    /// surface at `contact`.
    ///
    /// The clearance is made by backing up along the segment, not along the normal, so the end is never pushed through
    /// another wall.
    pub(crate) fn clear_length(&self, contact: Option<Contact>, solids: &Solids<'_>) -> f32 {
        let Some(contact) = contact else { return self.length };
        let step_length = self.metres_per_tick.unwrap_or(1.0).max(MIN_STEP_M);
        let approach = Vec3::from(self.ray.direction) - self.shift_of_surface(contact, solids) / step_length;
        (contact.distance - CLEARANCE_M / contact.normal.dot(approach).abs()).max(0.0)
    }

    /// Returns where the movers take a projectile that is at `point` after the share `elapsed` of this segment's step,
    /// by the time that they stand as in `end`. Returns `None` if they crush the projectile.
    fn carry(&self, point: [f32; 3], elapsed: f32, solids: &Solids<'_>, end: &Solids<'_>) -> Option<[f32; 3]> {
        if self.metres_per_tick.is_none() {
            return Some(point);
        }
        let carried = solids.carry(point.into(), elapsed, end, RESTING_HEIGHT_M);
        (!carried.is_crushed).then_some(carried.point.into())
    }

    /// Returns how far the surface at `contact` moves during a whole step.
    fn shift_of_surface(&self, contact: Contact, solids: &Solids<'_>) -> Vec3 {
        match contact.kind {
            ContactKind::Mover(number) if self.metres_per_tick.is_some() => solids.mover_shift(number),
            _ => Vec3::ZERO,
        }
    }
}

impl ProjectileState {
    /// Returns the state of a projectile that `weapon` launches along `ray`, or `None` if the weapon fires no
    /// projectiles.
    pub(crate) fn new(weapon: &Weapon, ray: &Ray) -> Option<ProjectileState> {
        let velocity = Vec3::from(ray.direction) * weapon.projectile?.speed;
        Some(ProjectileState { position: ray.origin, velocity: velocity.into(), steps: 0, metres: 0.0 })
    }

    /// Returns the segment that the next step covers, cut short at the weapon's range. `solids` are the level and the
    /// movers as the step begins.
    pub(crate) fn next_segment(&self, rules: &Rules, weapon: &Weapon, solids: &Solids<'_>) -> FlightSegment {
        let do_movers_move = rules.hit_parameters.movers_move_during_flights;
        let can_bounce = weapon.projectile.is_some_and(|ballistics| ballistics.bounce.is_some());
        let is_pushed_first = !do_movers_move && can_bounce && self.steps > 0;
        let origin =
            if is_pushed_first { solids.push_point_with_movers(self.position.into()).into() } else { self.position };
        let step_length = self.step_displacement().length();
        FlightSegment {
            ray: Ray { origin, direction: self.step_displacement().normalize_or(Vec3::NEG_Y).into() },
            length: step_length.min(weapon.range - self.metres),
            metres_per_tick: do_movers_move.then_some(step_length),
            bounces_off_players: weapon.projectile.is_some_and(|ballistics| ballistics.bounce_off_players),
        }
    }

    /// Moves the projectile along `segment`, bounces it at any `contact`, and applies gravity. `solids` are the level
    /// and the movers as the step begins. If the flight ends, `self` is left unchanged.
    pub(crate) fn advance(
        &mut self,
        weapon: &Weapon,
        segment: &FlightSegment,
        contact: Option<Contact>,
        solids: &Solids<'_>,
    ) -> FlightOutcome {
        let step_length = self.step_displacement().length();
        let flown = segment.clear_length(contact, solids);
        let point = segment.ray.at(flown);
        // A projectile that meets nothing takes the whole step, even if it is not moving.
        let step_fraction = if contact.is_none() && flown == step_length {
            1.0
        } else {
            (flown / step_length.max(MIN_STEP_M)).min(1.0)
        };
        let landed = || {
            let centre = segment.carry(point, step_fraction, solids, solids).unwrap_or(point);
            FlightOutcome::Landed(Landing { point, centre, step_fraction })
        };
        let Some(ballistics) = weapon.projectile else { return landed() };
        let has_fuse_expired = ballistics.fuse_ms.is_some_and(|ms| u64::from(self.steps) + 1 >= ticks_in_ms(ms));
        if has_fuse_expired || self.steps >= MAX_STEPS || step_length >= weapon.range - self.metres {
            return landed();
        }
        let mut position = point;
        let mut velocity = Vec3::from(self.velocity);
        let mut progress = FlightOutcome::Flew;
        if let Some(contact) = contact {
            let can_rebound = match contact.kind {
                ContactKind::Wall | ContactKind::Mover(_) => true,
                ContactKind::Player => ballistics.bounce_off_players,
                ContactKind::Entity => false,
            };
            let Some(bounce) = ballistics.bounce.filter(|_| can_rebound) else { return landed() };
            // Relative to the surface, the velocity into it is reversed and scaled by `bounce`. The velocity along it
            // loses half as much.
            let surface_velocity = segment.shift_of_surface(contact, solids) * TICK_RATE as f32;
            let incoming = velocity - surface_velocity;
            let inward = contact.normal * incoming.dot(contact.normal);
            let outgoing = (incoming - inward) * bounce.midpoint(1.0) - inward * bounce;
            if ballistics.fuse_ms.is_none() && outgoing.length() < REST_SPEED_M_PER_S {
                return landed();
            }
            // The projectile rests where it bounced until the step is over. A mover that crushes it sets it off.
            let Some(carried) = segment.carry(point, step_fraction, solids, &solids.after_a_tick()) else {
                return landed();
            };
            position = carried;
            velocity = outgoing + surface_velocity;
            let is_audible = inward.length() > REST_SPEED_M_PER_S;
            progress = FlightOutcome::Bounced { is_audible, was_carried: carried != point };
        }
        velocity.y -= ballistics.gravity / TICK_RATE as f32;
        *self =
            ProjectileState { position, velocity: velocity.into(), steps: self.steps + 1, metres: self.metres + flown };
        progress
    }

    /// Takes one whole step, colliding only with `solids`: the level and the movers.
    pub(crate) fn step(&mut self, rules: &Rules, weapon: &Weapon, solids: &Solids<'_>) -> FlightOutcome {
        let segment = self.next_segment(rules, weapon, solids);
        self.advance(weapon, &segment, segment.first_surface(solids).map(Contact::from), solids)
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
