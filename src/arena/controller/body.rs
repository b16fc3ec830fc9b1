//! A body in the middle of a move.

use glam::DVec3;

use super::Limits;
use super::capsule::{Capsule, Contact};
use super::cone::Few;
use super::nearby::{Among, Hit, Nearby};
use crate::arena::state::PawnState;
use crate::geometry::nearest_mm;

/// A move stops at once at a surface this near, so rounding to millimetres gives a body at rest nothing to close.
pub(super) const TOUCHING: f64 = 0.0015;

pub(super) struct MovingBody<'a> {
    pub(super) limits: &'a Limits,
    pub(super) nearby: Nearby<'a>,
    pub(super) feet: DVec3,
    pub(super) velocity: DVec3,
    pub(super) ground: Option<Ground>,
    height: f64,
}

/// What holds a body up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ground {
    /// How the plane that the body walks in rises along X and Z.
    pub(super) slope: DVec3,
    /// The height at which it is touched.
    pub(super) height: f64,
    pub(super) mover: Option<u8>,
}

impl Ground {
    pub(super) fn slope_of(normal: DVec3) -> DVec3 {
        -normal.with_y(0.0) / normal.y
    }

    pub(super) fn at(contact: &Contact, normal: DVec3) -> Ground {
        Ground { slope: Ground::slope_of(normal), height: contact.point.y, mover: contact.mover }
    }
}

impl<'a> MovingBody<'a> {
    pub(super) fn new(limits: &'a Limits, nearby: Nearby<'a>, state: PawnState) -> MovingBody<'a> {
        let (state, metres) = (state.bounded(), |mm: [i32; 3]| DVec3::from(mm.map(f64::from)) / 1000.0);
        let (feet, velocity) = (metres(state.position_mm), metres(state.velocity_mm_per_s));
        MovingBody { limits, nearby, feet, velocity, ground: None, height: limits.heights[usize::from(state.crouched)] }
    }

    pub(super) fn position_mm(&self) -> [i32; 3] {
        self.feet.to_array().map(nearest_mm)
    }

    pub(super) fn write(&self, state: &mut PawnState) {
        (state.position_mm, state.velocity_mm_per_s) = (self.position_mm(), self.velocity.to_array().map(nearest_mm));
        (state.grounded, state.riding) = (self.ground.is_some(), self.ground.and_then(|ground| ground.mover));
    }

    pub(super) fn capsule(&self) -> Capsule {
        let (radius, legs) = (self.limits.radius, if self.limits.is_weightless { self.limits.step } else { 0.0 });
        let low = (legs + radius).min(self.height - radius);
        Capsule { base: self.feet + DVec3::Y * low, span: self.height - radius - low, radius }
    }

    pub(super) fn touching(&mut self) -> Few<Contact> {
        let capsule = self.capsule();
        self.nearby.touching(&capsule)
    }

    /// Moves in a straight line. If something is in the way, returns the share of `motion` that it made, and what.
    pub(super) fn go(&mut self, motion: DVec3, among: Among) -> Option<(f64, Contact)> {
        self.go_unless_within(TOUCHING, motion, among)
    }

    /// The same, but a surface in its way that is within `gap` stops it at once.
    pub(super) fn go_unless_within(&mut self, gap: f64, motion: DVec3, among: Among) -> Option<(f64, Contact)> {
        let capsule = self.capsule();
        let share = |hit: Hit| if hit.approach <= gap { 0.0 } else { hit.distance / motion.length() };
        let stop = self.nearby.sweep(&capsule, motion, among).map(|hit| (share(hit), hit.contact));
        let stop = stop.filter(|&(share, _)| share < 1.0);
        self.feet += motion * stop.map_or(1.0, |(share, _)| share);
        stop
    }
}
