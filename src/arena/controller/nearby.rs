//! The triangles around a body, and what its capsule finds among them.

use std::cell::RefCell;

use glam::{DVec3, Vec3};

use super::capsule::{Capsule, Contact, SLOP};
use super::cone::Few;
use crate::arena::devices::Solids;
use crate::geometry::Triangle;

/// A surface this near is touched.
pub(super) const NEAR: f64 = 0.004;
/// A sweep looks this much further, so that a move shorter than [`SLOP`] is stopped as a longer one is.
const LOOK_AHEAD: f64 = 0.04;
/// What is gathered reaches this far past what was asked for, so that the next query is seldom outside it.
const MARGIN: f32 = 0.05;

thread_local! {
    /// Kept so that a step allocates nothing.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Default)]
struct Scratch {
    indices: Vec<u32>,
    triangles: Vec<(Triangle, Option<u8>)>,
    contacts: Vec<Contact>,
}

/// Every query first makes sure that it holds all that the query can reach, so no move is checked against too few.
pub(super) struct Nearby<'a> {
    pub(super) solids: Solids<'a>,
    scratch: &'a mut Scratch,
    /// The box whose triangles it holds.
    covered: Option<[Vec3; 2]>,
}

/// What a sweep can meet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Among {
    Everything,
    TheLevel,
}

/// The first surface in a move's way, or just past its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    /// How far the body can go to touch it. It is negative if the body is in a face already.
    pub(super) distance: f64,
    /// How much nearer to the surface that brings it.
    pub(super) approach: f64,
    pub(super) contact: Contact,
}

impl Nearby<'_> {
    pub(super) fn with<T>(solids: Solids<'_>, act: impl FnOnce(Nearby<'_>) -> T) -> T {
        SCRATCH.with_borrow_mut(|scratch| act(Nearby { solids, scratch, covered: None }))
    }

    /// Forgets what it holds, since the movers are somewhere else now.
    pub(super) fn forget(&mut self) {
        self.covered = None;
    }

    /// Gathers for a capsule whose base may go anywhere from `least` to `most` of where it is. Returns the box of its
    /// axis.
    pub(super) fn cover(&mut self, capsule: &Capsule, [least, most]: [DVec3; 2]) -> [Vec3; 2] {
        let axis = [(capsule.base + least).as_vec3(), (capsule.base + most + DVec3::Y * capsule.span).as_vec3()];
        let (min, max) = (axis[0] - capsule.radius as f32, axis[1] + capsule.radius as f32);
        if !self.covered.is_some_and(|[low, high]| low.cmple(min).all() && high.cmpge(max).all()) {
            let (bounds, Scratch { indices, triangles, .. }) = ([min - MARGIN, max + MARGIN], &mut *self.scratch);
            triangles.clear();
            self.solids.gather(bounds, indices, |triangle, mover| triangles.push((triangle, mover)));
            self.covered = Some(bounds);
        }
        axis
    }

    pub(super) fn sweep(&mut self, capsule: &Capsule, motion: DVec3, among: Among) -> Option<Hit> {
        let (length, direction) = (motion.length(), motion.try_normalize()?);
        let (mut reach, mut first) = (length + LOOK_AHEAD, None::<(Contact, &Triangle)>);
        let end = direction * reach;
        let axis = self.cover(capsule, [end.min(DVec3::ZERO), end.max(DVec3::ZERO)]);
        for &(ref triangle, mover) in &self.scratch.triangles {
            if (among == Among::Everything || mover.is_none())
                && triangle.may_be_near(axis, capsule.radius as f32)
                && !capsule.stays_off_the_plane(direction * reach, triangle)
                && let Some((distance, contact)) = capsule.sweep(direction, reach, SLOP, triangle)
                && (distance < reach || first.is_none_or(|(first, _)| contact.gap < first.gap))
            {
                (reach, first) = (distance, Some((Contact { mover, ..contact }, triangle)));
            }
        }
        let (contact, triangle) = first?;
        let closing = -contact.normal.dot(direction);
        let mut distance = reach + contact.gap.min(0.0) / closing;
        if !contact.is_face {
            // A round body nears an edge along a curve, and touches it later than the tangent says.
            distance = capsule.sweep(direction, reach, 0.0, triangle).map_or(distance, |(exact, _)| exact);
        }
        Some(Hit { distance, approach: distance * closing, contact })
    }

    /// Each surface that the capsule touches, the deepest first. A point that does not stand out from a nearer surface
    /// is only more of that surface, and is left out: the seam in a slope is no ledge.
    pub(super) fn touching(&mut self, capsule: &Capsule) -> Few<Contact> {
        let axis = self.cover(capsule, [DVec3::splat(-NEAR), DVec3::splat(NEAR)]);
        let Scratch { triangles, contacts, .. } = &mut *self.scratch;
        contacts.clear();
        for &(ref triangle, mover) in triangles.iter() {
            if triangle.may_be_near(axis, capsule.radius as f32) && capsule.is_near_the_plane(NEAR, triangle) {
                let contact = Contact { mover, ..capsule.contact(triangle) };
                contacts.extend((contact.gap < NEAR).then_some(contact));
            }
        }
        let mut surfaces = Few::<Contact>::default();
        // A sort would leave equal gaps in an order that depends on the standard library.
        while let Some(index) = (0..contacts.len()).min_by(|&a, &b| contacts[a].gap.total_cmp(&contacts[b].gap)) {
            let deepest = contacts.swap_remove(index);
            let twins = contacts.iter().filter(|other| other.point.distance_squared(deepest.point) < 1e-6);
            let flatness = twins.fold(deepest.flatness, |most, twin| most.max(twin.flatness));
            contacts.retain(|other| (other.point - deepest.point).dot(deepest.normal) > SLOP / 3.0);
            surfaces.push(Contact { flatness, ..deepest });
        }
        surfaces
    }
}
