//! The character controller: an upright capsule that is swept through the level. `docs/movement.md` gives its rules.
//!
//! Every change of place is a sweep that stops short of the first surface, so nothing tunnels at any speed. It works in
//! double precision, with only the operations that IEEE 754 fixes, and rounds to millimetres at the end of each call.

mod body;
mod capsule;
mod cone;
mod ground;
mod nearby;
mod open;
mod overlap;
mod steps;
#[cfg(test)]
mod tests;
mod travel;

use glam::DVec3;

use self::body::MovingBody;
use self::capsule::SLOP;
use self::nearby::{Among, Nearby};
use crate::arena::config::Movement;
use crate::arena::level::Solids;
use crate::arena::movement::state::PawnState;
use crate::geometry::{from_mm, to_mm};
use crate::time::{TICK_RATE, Tick, ViewTime};

const DT: f64 = 1.0 / TICK_RATE as f64;

/// The size of one class's body, and what it can climb.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    radius: f64,
    /// Standing, and crouched.
    heights: [f64; 2],
    step: f64,
    gravity: f64,
    /// It has no ground, and floats over whatever is lower than a step.
    is_weightless: bool,
    /// The least Y of the normal of walkable ground.
    flat_enough: f64,
    /// The same limit, as rise over run.
    slope: f64,
    /// How wide the sloping face of a step can be.
    bevel: f64,
    /// How deep a ledge must be for the body to stand on it, beside a wall.
    ledge: f64,
}

impl Limits {
    pub(crate) fn new(movement: &Movement) -> Limits {
        // A slope of exactly the limit is walkable, however its corners were rounded.
        let (sin, cos) = libm::sincos(f64::from(movement.max_slope_degrees + 0.01).to_radians());
        let (radius, step) = (f64::from(movement.radius), f64::from(movement.step_height));
        Limits {
            radius,
            heights: [movement.height, movement.crouch_height].map(f64::from),
            step,
            gravity: movement.gravity.into(),
            is_weightless: movement.gravity == 0.0,
            flat_enough: cos,
            slope: sin / cos,
            bevel: (step * cos / sin).min(2.0 * step) + 0.01,
            ledge: radius * (1.0 - sin),
        }
    }
}

/// One class's body in the level at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Controller<'a> {
    pub(crate) limits: &'a Limits,
    pub(crate) solids: Solids<'a>,
}

impl Controller<'_> {
    /// Moves a body at its velocity for one tick.
    pub(crate) fn move_and_slide(&self, state: &mut PawnState) {
        let is_held = state.grounded || self.limits.is_weightless;
        if is_held && state.velocity_mm_per_s == [0; 3] && !self.is_near_a_mover(state) {
            return;
        }
        let was_grounded = state.grounded && state.velocity_mm_per_s[1] <= 0 && !self.limits.is_weightless;
        self.with_body(*state, |body| {
            if !body.cross_the_open(DT, was_grounded) {
                let contacts = body.get_clear();
                body.ground = if was_grounded { body.ground_among(&contacts) } else { None };
                body.travel(DT, &contacts);
            }
            body.write(state);
        });
    }

    /// Crouches, or stands if there is room.
    pub(crate) fn set_crouched(&self, state: &mut PawnState, crouched: bool) {
        let growth = DVec3::Y * (self.limits.heights[0] - self.limits.heights[1] - SLOP / 2.0).max(0.0);
        let is_held_down = |body: &mut MovingBody<'_>| body.go(growth, Among::Everything).is_some();
        state.crouched = crouched || (state.crouched && self.with_body(*state, is_held_down));
    }

    /// Lets the movers carry and push a body, from where they were at `since`. Returns false if one crushes it.
    pub(crate) fn meet_the_movers(&self, state: &mut PawnState, since: Tick) -> bool {
        if !self.is_near_a_mover(state) {
            return true;
        }
        let (end, start) = (self.solids.time, ViewTime::from(since));
        let carried = state.riding.map(|mover| self.solids.offset(mover) - self.solids.at(start).offset(mover));
        // No mover goes far enough in one piece to pass the body's axis.
        let fastest = self.solids.movers.iter().map(|mover| mover.speed()).fold(0.0, f32::max);
        let pieces = (f64::from(fastest) * DT / (self.limits.radius / 2.0)).ceil().clamp(1.0, 16.0) as f32;
        self.with_body(*state, |body| {
            let mut is_whole = true;
            for piece in (0..pieces as u32).rev() {
                body.nearby.solids = body.nearby.solids.at(end.shifted(-(piece as f32) / pieces));
                body.nearby.forget();
                body.be_pushed((carried.unwrap_or_default() / pieces).as_dvec3());
                is_whole &= body.give_way();
            }
            state.position_mm = body.position_mm();
            is_whole
        })
    }

    /// Whether a standing body at `feet` is clear of walls. Ground that it is a little way into only lifts it.
    pub(crate) fn fits_at(&self, feet: [f32; 3]) -> bool {
        self.with_body(PawnState::at(to_mm(feet.into())), |body| {
            let start = body.feet;
            let is_clear = body.get_clear().iter().all(|contact| contact.gap > -SLOP);
            is_clear && (body.feet - start).with_y(0.0).length() < 2.0 * SLOP
        })
    }

    fn is_near_a_mover(&self, state: &PawnState) -> bool {
        let (feet, reach) = (from_mm(state.position_mm), self.limits.radius as f32 + 0.1);
        self.solids.may_move_within([feet - reach, feet + reach + glam::Vec3::Y * self.limits.heights[0] as f32])
    }

    fn with_body<T>(&self, state: PawnState, act: impl FnOnce(&mut MovingBody<'_>) -> T) -> T {
        Nearby::with(self.solids, |nearby| act(&mut MovingBody::new(self.limits, nearby, state)))
    }
}
