//! A body in the middle of a move.

use glam::DVec3;

use super::Limits;
use super::capsule::{Capsule, Contact};
use super::cone::Few;
use super::nearby::{Among, Hit, Nearby};
use crate::arena::movement::state::PawnState;
use crate::geometry::nearest_mm;

/// A move stops at once at a surface this near, so rounding to millimetres gives a body at rest nothing to close.
pub(crate) const TOUCHING: f64 = 0.0015;

pub(crate) struct MovingBody<'a> {
    pub(crate) limits: &'a Limits,
    pub(crate) nearby: Nearby<'a>,
    pub(crate) feet: DVec3,
    pub(crate) velocity: DVec3,
    pub(crate) ground: Option<Ground>,
    height: f64,
}

/// What holds a body up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ground {
    /// How the plane that the body walks in rises along X and Z.
    pub(crate) slope: DVec3,
    /// The height at which it is touched.
    pub(crate) height: f64,
    pub(crate) mover: Option<u8>,
}

impl Ground {
    pub(crate) fn slope_of(normal: DVec3) -> DVec3 {
        -normal.with_y(0.0) / normal.y
    }

    pub(crate) fn at(contact: &Contact, normal: DVec3) -> Ground {
        Ground { slope: Ground::slope_of(normal), height: contact.point.y, mover: contact.mover }
    }
}

impl<'a> MovingBody<'a> {
    pub(crate) fn new(limits: &'a Limits, nearby: Nearby<'a>, state: PawnState) -> MovingBody<'a> {
        let (state, metres) = (state.bounded(), |mm: [i32; 3]| DVec3::from(mm.map(f64::from)) / 1000.0);
        let (feet, velocity) = (metres(state.position_mm), metres(state.velocity_mm_per_s));
        MovingBody { limits, nearby, feet, velocity, ground: None, height: limits.heights[usize::from(state.crouched)] }
    }

    pub(crate) fn position_mm(&self) -> [i32; 3] {
        self.feet.to_array().map(nearest_mm)
    }

    pub(crate) fn write(&self, state: &mut PawnState) {
        (state.position_mm, state.velocity_mm_per_s) = (self.position_mm(), self.velocity.to_array().map(nearest_mm));
        (state.grounded, state.riding) = (self.ground.is_some(), self.ground.and_then(|ground| ground.mover));
    }

    pub(crate) fn capsule(&self) -> Capsule {
        let (radius, legs) = (self.limits.radius, if self.limits.is_weightless { self.limits.step } else { 0.0 });
        let low = (legs + radius).min(self.height - radius);
        Capsule { base: self.feet + DVec3::Y * low, span: self.height - radius - low, radius }
    }

    pub(crate) fn touching(&mut self) -> Few<Contact> {
        let capsule = self.capsule();
        self.nearby.touching(&capsule)
    }

    /// Moves in a straight line. If something is in the way, returns the share of `motion` that it made, and what.
    pub(crate) fn go(&mut self, motion: DVec3, among: Among) -> Option<(f64, Contact)> {
        self.go_unless_within(TOUCHING, motion, among)
    }

    /// The same, but a surface in its way that is within `gap` stops it at once.
    pub(crate) fn go_unless_within(&mut self, gap: f64, motion: DVec3, among: Among) -> Option<(f64, Contact)> {
        let capsule = self.capsule();
        let share = |hit: Hit| if hit.approach <= gap { 0.0 } else { hit.distance / motion.length() };
        let stop = self.nearby.sweep(&capsule, motion, among).map(|hit| (share(hit), hit.contact));
        let stop = stop.filter(|&(share, _)| share < 1.0);
        self.feet += motion * stop.map_or(1.0, |(share, _)| share);
        stop
    }
}
