//! The character controller's collision queries: capsule sweeps, contacts and short rays. `NearbyTriangles` caches the
//! triangles around one player, so that the many queries of one move seldom search the whole level. `MovingBody` and
//! `StepProfile` make the queries. Lengths are in metres.
//!
//! A *body* is a player's capsule, and a *mover* is a lift or a door. `SLOP_M` is the 3 mm to which a move must
//! penetrate a surface to count as a hit. A contact's `gap` is its distance from the capsule, and is negative in an
//! overlap.

use std::cell::RefCell;

use glam::{DVec3, Vec3};

use super::capsule::{Capsule, Contact, SLOP_M};
use super::slide::ShortList;
use crate::arena::level::Solids;
use crate::geometry::{Ray, Triangle, filter_branchless};

/// A surface within this distance of a capsule counts as touching the capsule.
pub(crate) const CONTACT_GAP_M: f64 = 0.004;
/// A sweep looks this far past the end of its move, so that a move shorter than `SLOP_M` is stopped just as a longer
/// move is.
const LOOK_AHEAD_M: f64 = 0.04;
/// The cache extends this far past a query's box, so that the next query is seldom outside the cache.
const CACHE_MARGIN_M: f32 = 0.085;
/// Two planes that a sweep reaches within this distance of each other count as one plane.
const SAME_PLANE_M: f64 = 1e-5;

thread_local! {
    /// Each thread reuses its buffers, so that a movement step allocates nothing.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The reusable buffers behind a `NearbyTriangles`.
#[derive(Default)]
struct Scratch {
    /// The cached triangles, each with the number of its mover, or `None` for the static level.
    triangles: Vec<(Triangle, Option<u8>)>,
    /// The contacts that a query has found, before duplicates are removed.
    contacts: Vec<Contact>,
    /// The triangles that a query may meet at an edge or a corner. Each entry is an index into `triangles` and the
    /// shortest distance at which a sweep can meet that triangle.
    edge_candidates: Vec<(usize, f64)>,
}

/// A cache of the triangles around a body. Each capsule query first refills the cache if the query can reach outside
/// it, so no move is checked against too few triangles.
pub(crate) struct NearbyTriangles<'a> {
    /// The level and the movers from which the cache is filled.
    pub(crate) solids: Solids<'a>,
    scratch: &'a mut Scratch,
    /// The lowest and highest corners of the box whose triangles are cached, or `None` if the cache is not valid.
    cached_bounds: Option<[Vec3; 2]>,
}

/// Selects the triangles that a sweep can hit: those of the static level, with or without those of the movers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CollisionFilter {
    LevelAndMovers,
    LevelOnly,
}

/// The first surface in the way of a move, or just past the move's end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SweepHit {
    /// How far the body can move before it touches the surface. It is negative if the body already overlaps a face.
    pub(crate) distance: f64,
    /// How much nearer to the surface a move of `distance` brings the body, measured along the contact's normal.
    pub(crate) approach: f64,
    pub(crate) contact: Contact,
}

impl NearbyTriangles<'_> {
    /// Calls `action` with an empty cache over `solids`, and returns the action's result. The cache borrows this
    /// thread's buffers, so calls must not be nested.
    pub(crate) fn with<T>(solids: Solids<'_>, action: impl FnOnce(NearbyTriangles<'_>) -> T) -> T {
        SCRATCH.with_borrow_mut(|scratch| action(NearbyTriangles { solids, scratch, cached_bounds: None }))
    }

    /// Makes the next query refill the cache. Call this after changing the time of `solids`, which moves the movers.
    pub(crate) fn invalidate(&mut self) {
        self.cached_bounds = None;
    }

    /// Makes sure that the cache has every triangle that `capsule` can touch when it is moved by any offset in the box
    /// `motion_bounds`. Returns the bounding box of the capsule's axis over those offsets.
    fn ensure_cached(&mut self, capsule: &Capsule, motion_bounds: [DVec3; 2]) -> [Vec3; 2] {
        let axis_bounds = swept_axis_bounds(capsule, motion_bounds);
        let (min, max) = (axis_bounds[0] - capsule.radius as f32, axis_bounds[1] + capsule.radius as f32);
        if !self.cached_bounds.is_some_and(|[low, high]| low.cmple(min).all() && high.cmpge(max).all()) {
            let bounds = [min - CACHE_MARGIN_M, max + CACHE_MARGIN_M];
            self.solids.gather(bounds, &mut self.scratch.triangles);
            self.cached_bounds = Some(bounds);
        }
        axis_bounds
    }

    /// Returns the triangles that pass `is_wanted` and that `capsule` may touch when it is moved by any offset in the
    /// box `motion_bounds`. Each triangle comes with the number of its mover.
    pub(crate) fn candidates(
        &mut self,
        capsule: &Capsule,
        motion_bounds: [DVec3; 2],
        is_wanted: impl Fn(&Triangle) -> bool,
    ) -> impl Iterator<Item = &(Triangle, Option<u8>)> {
        let axis_bounds = self.ensure_cached(capsule, motion_bounds);
        let radius = capsule.radius as f32;
        filter_branchless(&self.scratch.triangles, move |(triangle, _)| {
            triangle.may_be_near(axis_bounds, radius) & is_wanted(triangle)
        })
        .map(|(_, entry)| entry)
    }

    /// Sweeps `capsule` along `motion`, and returns the first surface that it hits among those that `filter` includes.
    /// The hit may be up to `LOOK_AHEAD_M` past the end of the motion. Returns `None` if nothing is hit, or if `motion`
    /// is zero.
    pub(crate) fn sweep(&mut self, capsule: &Capsule, motion: DVec3, filter: CollisionFilter) -> Option<SweepHit> {
        let direction = motion.try_normalize()?;
        // `reach` is the distance that is still worth searching. It shrinks with each hit.
        let mut reach = motion.length() + LOOK_AHEAD_M;
        let mut first_hit: Option<(Contact, &Triangle)> = None;
        let motion_bounds = |reach: f64| [(direction * reach).min(DVec3::ZERO), (direction * reach).max(DVec3::ZERO)];
        let mut axis_bounds = self.ensure_cached(capsule, motion_bounds(reach));
        let Scratch { triangles, edge_candidates, .. } = &mut *self.scratch;
        // A hit must go `SLOP_M` deep, so the bounding-box tests can use a thinner capsule.
        let core_radius = (capsule.radius - SLOP_M) as f32 - Triangle::PADDING_M / 2.0;

        // Faces are tested first, because the test is quick and a hit rules out most of the other triangles.
        edge_candidates.clear();
        let in_reach =
            filter_branchless(triangles, move |(triangle, _)| triangle.may_be_near(axis_bounds, core_radius));
        for (index, &(ref triangle, mover)) in in_reach {
            if filter == CollisionFilter::LevelOnly && mover.is_some() {
                continue;
            }
            let plane = capsule.plane_distance(triangle);
            let Some(distance) = plane.distance_to_hit(direction).filter(|&distance| distance < reach - SAME_PLANE_M)
            else {
                continue;
            };
            match (distance > 0.0).then(|| capsule.face_contact(&plane, direction * distance, triangle)).flatten() {
                Some(contact) => {
                    reach = distance;
                    first_hit = Some((Contact { mover, ..contact }, triangle));
                    axis_bounds = swept_axis_bounds(capsule, motion_bounds(reach));
                }
                None => edge_candidates.push((index, distance)),
            }
        }

        // Edges and corners are tested next. The move cannot hit a triangle behind a surface that it only passes by.
        let mut passed_surface = None;
        for &(index, earliest) in edge_candidates.iter() {
            let (ref triangle, mover) = triangles[index];
            if (earliest < reach - SAME_PLANE_M || earliest == 0.0)
                && triangle.may_be_near(axis_bounds, core_radius)
                && !passed_surface.is_some_and(|surface| is_behind(triangle, &surface))
            {
                match capsule.sweep(direction, earliest, reach, SLOP_M, triangle) {
                    Ok((distance, contact))
                        if distance < reach || first_hit.is_none_or(|(best, _)| contact.gap < best.gap) =>
                    {
                        reach = distance;
                        first_hit = Some((Contact { mover, ..contact }, triangle));
                    }
                    Err(Some(surface)) if earliest == 0.0 && surface.gap > -SLOP_M / 2.0 => {
                        passed_surface = Some(surface);
                    }
                    _ => {}
                }
            }
        }

        // The hit was found inside the surface, so back up to the distance at which the capsule first touches it.
        let (contact, triangle) = first_hit?;
        let closing_rate = -contact.normal.dot(direction);
        let mut distance = reach + contact.gap.min(0.0) / closing_rate;
        if !contact.is_face {
            // The gap between a round body and an edge closes along a curve, so the linear estimate is too short.
            distance = capsule.sweep(direction, 0.0, reach, 0.0, triangle).map_or(distance, |(exact, _)| exact);
        }
        Some(SweepHit { distance, approach: distance * closing_rate, contact })
    }

    /// Returns whether the short line from `from` to `to` crosses a wall, which is a triangle whose normal has a Y
    /// under `min_ground_normal_y`. Only the triangles that are already cached are tested.
    pub(crate) fn has_cached_wall_across(&self, from: Vec3, to: Vec3, min_ground_normal_y: f64) -> bool {
        let (ray, length) = Ray::between(from.into(), to.into());
        self.cached_ray_hits(&ray, length).any(|(_, wall)| f64::from(wall.normal.y.abs()) < min_ground_normal_y)
    }

    /// Casts `ray` up to `range`, and returns the distance to the first surface and the Y of that surface's upward
    /// normal. The whole level is searched only if the ray leaves the cached box, which is rare.
    pub(crate) fn cast(&self, ray: &Ray, range: f32) -> Option<(f32, f32)> {
        let is_cached = |point: Vec3| {
            self.cached_bounds.is_some_and(|[low, high]| low.cmple(point).all() && high.cmpge(point).all())
        };
        if is_cached(ray.origin.into()) {
            let first = self.cached_ray_hits(ray, range).min_by(|a, b| a.0.total_cmp(&b.0));
            if is_cached(ray.at(first.map_or(range, |(distance, _)| distance)).into()) {
                return first.map(|(distance, triangle)| (distance, triangle.normal.y.abs()));
            }
        }
        self.solids.cast(ray, range).map(|surface| (surface.distance, surface.normal[1].abs()))
    }

    /// Returns each cached triangle that `ray` hits within `range`, with the distance to the hit, in no useful order.
    fn cached_ray_hits(&self, ray: &Ray, range: f32) -> impl Iterator<Item = (f32, &Triangle)> {
        let (from, to) = (Vec3::from(ray.origin), Vec3::from(ray.at(range)));
        let near = filter_branchless(&self.scratch.triangles, move |(triangle, _)| {
            triangle.touches([from.min(to), from.max(to)])
        });
        near.filter_map(move |(_, (triangle, _))| {
            let distance = triangle.cast(ray).filter(|&distance| distance < range)?;
            Some((distance, triangle))
        })
    }

    /// Returns a contact for each surface that `capsule` touches, the deepest first. A contact that does not protrude
    /// from a deeper contact's plane is part of the same surface and is left out, so that a seam in a slope does not
    /// act as a ledge.
    pub(crate) fn contacts(&mut self, capsule: &Capsule) -> ShortList<Contact> {
        let axis_bounds = self.ensure_cached(capsule, [DVec3::splat(-CONTACT_GAP_M), DVec3::splat(CONTACT_GAP_M)]);
        let Scratch { triangles, contacts, edge_candidates, .. } = &mut *self.scratch;
        contacts.clear();
        edge_candidates.clear();
        let in_reach =
            filter_branchless(triangles, |(triangle, _)| triangle.may_be_near(axis_bounds, capsule.radius as f32));
        for (index, &(ref triangle, mover)) in in_reach {
            let plane = capsule.plane_distance(triangle);
            if plane.gap < CONTACT_GAP_M {
                match capsule.face_contact(&plane, DVec3::ZERO, triangle) {
                    Some(contact) => contacts.push(Contact { mover, ..contact }),
                    None => edge_candidates.push((index, 0.0)),
                }
            }
        }
        for &(ref triangle, mover) in edge_candidates.iter().map(|&(index, _)| &triangles[index]) {
            // An edge underfoot (with a normal whose Y is 0.1 or more) hides nothing, because the triangle on the
            // edge's other side may be the walkable one.
            let hides_triangle =
                |found: &Contact| (found.is_face || found.normal.y < 0.1) && is_behind(triangle, found);
            if !contacts.iter().any(hides_triangle) {
                let contact = Contact { mover, ..capsule.contact(triangle) };
                contacts.extend((contact.gap < CONTACT_GAP_M).then_some(contact));
            }
        }
        let mut surfaces = ShortList::<Contact>::default();
        // A sort would leave equal gaps in an order that depends on the standard library.
        while let Some(index) = (0..contacts.len()).min_by(|&a, &b| contacts[a].gap.total_cmp(&contacts[b].gap)) {
            let deepest = contacts.swap_remove(index);
            // Where several triangles share the contact's point, the flattest triangle decides whether it is walkable.
            let coincident = contacts.iter().filter(|other| other.point.distance_squared(deepest.point) < 1e-6);
            let face_normal_y =
                coincident.fold(deepest.face_normal_y, |flattest, other| flattest.max(other.face_normal_y));
            contacts.retain(|other| protrudes(other.point, &deepest));
            surfaces.push(Contact { face_normal_y, ..deepest });
        }
        surfaces
    }
}

/// Returns the bounding box of the capsule's axis when the capsule is moved by any offset in the box `motion_bounds`.
fn swept_axis_bounds(capsule: &Capsule, motion_bounds: [DVec3; 2]) -> [Vec3; 2] {
    let [min, max] = motion_bounds;
    [(capsule.base + min).as_vec3(), (capsule.base + max + DVec3::Y * capsule.axis_length).as_vec3()]
}

/// Returns whether `point` is more than a millimetre (a third of `SLOP_M`) in front of the contact plane of `surface`.
fn protrudes(point: DVec3, surface: &Contact) -> bool {
    (point - surface.point).dot(surface.normal) > SLOP_M / 3.0
}

/// Returns whether no corner of `triangle` protrudes from the contact plane of `surface`.
fn is_behind(triangle: &Triangle, surface: &Contact) -> bool {
    !triangle.corners.iter().any(|corner| protrudes(corner.as_dvec3(), surface))
}
