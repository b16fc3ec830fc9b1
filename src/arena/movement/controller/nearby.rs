//! The triangles around a body, and what its capsule finds among them.

use std::cell::RefCell;

use glam::{DVec3, Vec3};

use super::capsule::{Capsule, Contact, SLOP};
use super::cone::Few;
use crate::arena::level::Solids;
use crate::geometry::{Ray, Triangle, sieve};

/// A surface this near is touched.
pub(crate) const NEAR: f64 = 0.004;
/// A sweep looks this much further, so that a move shorter than [`SLOP`] is stopped as a longer one is.
const LOOK_AHEAD: f64 = 0.04;
/// What is gathered reaches this far past what was asked for, so that the next query is seldom outside it.
const MARGIN: f32 = 0.085;
/// Two planes that a move reaches this close together are one.
const SAME_PLANE: f64 = 1e-5;

thread_local! {
    /// Kept so that a step allocates nothing.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Default)]
struct Scratch {
    triangles: Vec<(Triangle, Option<u8>)>,
    contacts: Vec<Contact>,
    /// The triangles that a query may meet at their rims, and the least distance at which it can.
    rims: Vec<(usize, f64)>,
}

/// Every query first makes sure that it holds all that the query can reach, so no move is checked against too few.
pub(crate) struct Nearby<'a> {
    pub(crate) solids: Solids<'a>,
    scratch: &'a mut Scratch,
    /// The box whose triangles it holds.
    covered: Option<[Vec3; 2]>,
}

/// What a sweep can meet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Among {
    Everything,
    TheLevel,
}

/// The first surface in a move's way, or just past its end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    /// How far the body can go to touch it. It is negative if the body is in a face already.
    pub(crate) distance: f64,
    /// How much nearer to the surface that brings it.
    pub(crate) approach: f64,
    pub(crate) contact: Contact,
}

impl Nearby<'_> {
    pub(crate) fn with<T>(solids: Solids<'_>, act: impl FnOnce(Nearby<'_>) -> T) -> T {
        SCRATCH.with_borrow_mut(|scratch| act(Nearby { solids, scratch, covered: None }))
    }

    /// Forgets what it holds, since the movers are somewhere else now.
    pub(crate) fn forget(&mut self) {
        self.covered = None;
    }

    /// Gathers for a capsule whose base may move by anything between two corners. Returns the box of its axis.
    fn cover(&mut self, capsule: &Capsule, moves: [DVec3; 2]) -> [Vec3; 2] {
        let axis = axis_of(capsule, moves);
        let (min, max) = (axis[0] - capsule.radius as f32, axis[1] + capsule.radius as f32);
        if !self.covered.is_some_and(|[low, high]| low.cmple(min).all() && high.cmpge(max).all()) {
            let bounds = [min - MARGIN, max + MARGIN];
            self.solids.gather(bounds, &mut self.scratch.triangles);
            self.covered = Some(bounds);
        }
        axis
    }

    /// The triangles that such a capsule may touch and that are `wanted`, each with its mover.
    pub(crate) fn within(
        &mut self,
        capsule: &Capsule,
        moves: [DVec3; 2],
        wanted: impl Fn(&Triangle) -> bool,
    ) -> impl Iterator<Item = &(Triangle, Option<u8>)> {
        let (axis, radius) = (self.cover(capsule, moves), capsule.radius as f32);
        sieve(&self.scratch.triangles, move |(it, _)| it.may_be_near(axis, radius) & wanted(it)).map(|(_, it)| it)
    }

    pub(crate) fn sweep(&mut self, capsule: &Capsule, motion: DVec3, among: Among) -> Option<Hit> {
        let (length, direction) = (motion.length(), motion.try_normalize()?);
        let (mut reach, mut first) = (length + LOOK_AHEAD, None::<(Contact, &Triangle)>);
        let path = |reach: f64| [(direction * reach).min(DVec3::ZERO), (direction * reach).max(DVec3::ZERO)];
        let mut axis = self.cover(capsule, path(reach));
        let Scratch { triangles, rims, .. } = &mut *self.scratch;
        let core = (capsule.radius - SLOP) as f32 - Triangle::PADDING / 2.0;
        // Faces first: they are quick, and one that is met rules out most of the rest.
        rims.clear();
        for (index, &(ref triangle, mover)) in sieve(triangles, move |(it, _)| it.may_be_near(axis, core)) {
            if among == Among::TheLevel && mover.is_some() {
                continue;
            }
            let plane = capsule.plane(triangle);
            let Some(distance) = plane.reached_after(direction).filter(|&it| it < reach - SAME_PLANE) else { continue };
            match (distance > 0.0).then(|| capsule.face_contact(&plane, direction * distance, triangle)).flatten() {
                Some(contact) => {
                    (reach, first) = (distance, Some((Contact { mover, ..contact }, triangle)));
                    axis = axis_of(capsule, path(reach));
                }
                None => rims.push((index, distance)),
            }
        }
        // Nothing that is behind a surface which the move passes by can be met.
        let mut passed = None;
        for &(index, earliest) in rims.iter() {
            let (ref triangle, mover) = triangles[index];
            if (earliest < reach - SAME_PLANE || earliest == 0.0)
                && triangle.may_be_near(axis, core)
                && !passed.is_some_and(|surface| is_behind(triangle, &surface))
            {
                match capsule.sweep(direction, [earliest, reach], SLOP, triangle) {
                    Ok((distance, contact)) if distance < reach || first.is_none_or(|(it, _)| contact.gap < it.gap) => {
                        (reach, first) = (distance, Some((Contact { mover, ..contact }, triangle)));
                    }
                    Err(Some(surface)) if earliest == 0.0 && surface.gap > -SLOP / 2.0 => passed = Some(surface),
                    _ => {}
                }
            }
        }
        let (contact, triangle) = first?;
        let closing = -contact.normal.dot(direction);
        let mut distance = reach + contact.gap.min(0.0) / closing;
        if !contact.is_face {
            // A round body nears an edge along a curve, and touches it later than the tangent says.
            distance = capsule.sweep(direction, [0.0, reach], 0.0, triangle).map_or(distance, |(exact, _)| exact);
        }
        Some(Hit { distance, approach: distance * closing, contact })
    }

    /// Whether a triangle that it already holds, and whose flatness is under `flat_enough`, lies across a short line.
    pub(crate) fn holds_a_wall_across(&self, [from, to]: [Vec3; 2], flat_enough: f64) -> bool {
        let (ray, length) = Ray::between(from.into(), to.into());
        self.held_on(&ray, length).any(|(_, wall)| f64::from(wall.normal.y.abs()) < flat_enough)
    }

    /// The distance to the first surface on a ray, and its flatness. A ray seldom leaves what is already held.
    pub(crate) fn cast(&self, ray: &Ray, range: f32) -> Option<(f32, f32)> {
        let is_held =
            |point: Vec3| self.covered.is_some_and(|[low, high]| low.cmple(point).all() && high.cmpge(point).all());
        if is_held(ray.origin.into()) {
            let first = self.held_on(ray, range).min_by(|a, b| a.0.total_cmp(&b.0));
            if is_held(ray.at(first.map_or(range, |(distance, _)| distance)).into()) {
                return first.map(|(distance, triangle)| (distance, triangle.normal.y.abs()));
            }
        }
        self.solids.cast(ray, range).map(|surface| (surface.distance, surface.normal[1].abs()))
    }

    fn held_on(&self, ray: &Ray, range: f32) -> impl Iterator<Item = (f32, &Triangle)> {
        let (from, to) = (Vec3::from(ray.origin), Vec3::from(ray.at(range)));
        let near = sieve(&self.scratch.triangles, move |(triangle, _)| triangle.touches([from.min(to), from.max(to)]));
        near.filter_map(move |(_, (triangle, _))| Some((triangle.cast(ray).filter(|&it| it < range)?, triangle)))
    }

    /// Each surface that the capsule touches, the deepest first. A point that does not stand out from a nearer surface
    /// is only more of that surface, and is left out: the seam in a slope is no ledge.
    pub(crate) fn touching(&mut self, capsule: &Capsule) -> Few<Contact> {
        let axis = self.cover(capsule, [DVec3::splat(-NEAR), DVec3::splat(NEAR)]);
        let Scratch { triangles, contacts, rims, .. } = &mut *self.scratch;
        contacts.clear();
        rims.clear();
        for (index, &(ref triangle, mover)) in sieve(triangles, |(it, _)| it.may_be_near(axis, capsule.radius as f32)) {
            let plane = capsule.plane(triangle);
            if plane.gap < NEAR {
                match capsule.face_contact(&plane, DVec3::ZERO, triangle) {
                    Some(contact) => contacts.push(Contact { mover, ..contact }),
                    None => rims.push((index, 0.0)),
                }
            }
        }
        for &(ref triangle, mover) in rims.iter().map(|&(index, _)| &triangles[index]) {
            // The other side of an edge underfoot is still needed, since it may be the walkable one.
            if !contacts.iter().any(|it| (it.is_face || it.normal.y < 0.1) && is_behind(triangle, it)) {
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
            contacts.retain(|other| stands_out(other.point, &deepest));
            surfaces.push(Contact { flatness, ..deepest });
        }
        surfaces
    }
}

fn axis_of(capsule: &Capsule, [least, most]: [DVec3; 2]) -> [Vec3; 2] {
    [(capsule.base + least).as_vec3(), (capsule.base + most + DVec3::Y * capsule.span).as_vec3()]
}

fn stands_out(point: DVec3, surface: &Contact) -> bool {
    (point - surface.point).dot(surface.normal) > SLOP / 3.0
}

fn is_behind(triangle: &Triangle, surface: &Contact) -> bool {
    !triangle.corners.iter().any(|corner| stands_out(corner.as_dvec3(), surface))
}
