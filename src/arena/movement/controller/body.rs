//! The character controller's working copy of a player. The `Controller` makes a `MovingBody` from a `PawnState` (a
//! player's stored movement state), moves the body in double precision, and rounds the result back to millimetres. This
//! file has the body's basic operations, and the modules `travel`, `ground`, `overlap` and `fast_path` build on them.
//! Lengths are in metres.

use glam::DVec3;

use super::BodyLimits;
use super::capsule::{Capsule, Contact};
use super::nearby::{CollisionFilter, NearbyTriangles, SweepHit};
use super::slide::ShortList;
use crate::arena::movement::state::PawnState;
use crate::geometry::nearest_mm;

/// A surface within this distance stops a move at once. A resting body therefore does not try to close the gap that
/// rounding to millimetres leaves.
pub(crate) const RESTING_GAP_M: f64 = 0.0015;
/// A length that is far below a millimetre, and far above the error of double-precision arithmetic.
const TIE_BREAK_M: f64 = 1e-9;

/// A player's capsule during one call of the character controller.
pub(crate) struct MovingBody<'a> {
    /// The capsule's size, and the limits on slopes and steps.
    pub(crate) limits: &'a BodyLimits,
    /// The cache of triangles around the body, which answers collision queries.
    pub(crate) nearby: NearbyTriangles<'a>,
    /// The position of the feet in the world.
    pub(crate) feet: DVec3,
    /// The velocity, in metres a second.
    pub(crate) velocity: DVec3,
    /// The ground that the body stands on, or `None` in the air.
    pub(crate) ground: Option<Ground>,
    /// The body's height as it is now, standing or crouched.
    height: f64,
}

/// The surface that supports a body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ground {
    /// The rise of the walking plane for each metre along X and Z. The dot product of the gradient and a horizontal
    /// move is the height that the move gains.
    pub(crate) gradient: DVec3,
    /// The world Y at which the body touches the ground.
    pub(crate) height: f64,
    /// The index of the mover (a lift or a door) that the ground belongs to, or `None` for the static level.
    pub(crate) mover: Option<u8>,
}

impl Ground {
    /// Returns the `gradient` of a plane that has this upward `normal`.
    pub(crate) fn gradient_of(normal: DVec3) -> DVec3 {
        -normal.with_y(0.0) / normal.y
    }

    /// Returns the ground at `contact`, with a walking plane that is perpendicular to `normal`.
    pub(crate) fn at(contact: &Contact, normal: DVec3) -> Ground {
        Ground { gradient: Ground::gradient_of(normal), height: contact.point.y, mover: contact.mover }
    }
}

impl<'a> MovingBody<'a> {
    /// Returns a body with the position, velocity and crouch of `state`. The body's `ground` starts as `None`, even if
    /// `state` is grounded.
    pub(crate) fn new(limits: &'a BodyLimits, nearby: NearbyTriangles<'a>, state: PawnState) -> MovingBody<'a> {
        let state = state.clamped();
        let to_metres = |mm: [i32; 3]| DVec3::from(mm.map(f64::from)) / 1000.0;
        MovingBody {
            limits,
            nearby,
            feet: to_metres(state.position_mm),
            velocity: to_metres(state.velocity_mm_per_s),
            ground: None,
            height: if state.crouched { limits.crouched_height } else { limits.standing_height },
        }
    }

    /// Returns the position of the feet, rounded to millimetres. A half rounds in the direction of travel, so that a
    /// step of exactly 49.5 mm is as long in one part of the level as in any other.
    pub(crate) fn position_mm(&self) -> [i32; 3] {
        (self.feet + self.velocity.signum() * TIE_BREAK_M).to_array().map(nearest_mm)
    }

    /// Copies the body's rounded position, rounded velocity and ground into `state`. A body that has landed loses
    /// any velocity that it inherited from a mover.
    pub(crate) fn write_to(&self, state: &mut PawnState) {
        state.position_mm = self.position_mm();
        state.velocity_mm_per_s = self.velocity.to_array().map(nearest_mm);
        state.grounded = self.ground.is_some();
        state.riding = self.ground.and_then(|ground| ground.mover);
        if state.grounded {
            state.inherited_mm_per_s = [0; 3];
        }
    }

    /// Returns the body's collider. In a room with no gravity, the collider starts one step height above the feet, so
    /// that the body floats over low obstacles.
    pub(crate) fn capsule(&self) -> Capsule {
        let radius = self.limits.radius;
        let clearance = if self.limits.is_weightless { self.limits.step_height } else { 0.0 };
        let base_height = (clearance + radius).min(self.height - radius);
        Capsule { base: self.feet + DVec3::Y * base_height, axis_length: self.height - radius - base_height, radius }
    }

    /// Returns a contact (the nearest point and its normal) for each surface that the body touches, the deepest first.
    pub(crate) fn contacts(&mut self) -> ShortList<Contact> {
        let capsule = self.capsule();
        self.nearby.contacts(&capsule)
    }

    /// Moves the body by `motion` in a straight line, stopping at the first surface that `filter` includes. If a
    /// surface stops the body, returns the fraction of `motion` that was completed and the contact with that surface.
    pub(crate) fn sweep_move(&mut self, motion: DVec3, filter: CollisionFilter) -> Option<(f64, Contact)> {
        self.sweep_move_with_gap(RESTING_GAP_M, motion, filter)
    }

    /// Moves the body as `sweep_move` does, except that an obstacle within `gap` metres stops the body at once.
    pub(crate) fn sweep_move_with_gap(
        &mut self,
        gap: f64,
        motion: DVec3,
        filter: CollisionFilter,
    ) -> Option<(f64, Contact)> {
        let capsule = self.capsule();
        // `approach` is the distance to the surface along the surface's normal, and `distance` is along `motion`.
        let fraction_before = |hit: SweepHit| if hit.approach <= gap { 0.0 } else { hit.distance / motion.length() };
        let stop = self.nearby.sweep(&capsule, motion, filter).map(|hit| (fraction_before(hit), hit.contact));
        let stop = stop.filter(|&(fraction, _)| fraction < 1.0);
        self.feet += motion * stop.map_or(1.0, |(fraction, _)| fraction);
        stop
    }
}
