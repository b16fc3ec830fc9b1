//! The character controller's narrow phase: tests of an upright capsule against one triangle. The tests find how near
//! the two shapes are, and how far the capsule can move before they meet. `NearbyTriangles` calls them for each
//! triangle around a player. Lengths are in metres, and a triangle is solid from both sides.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::geometry::Triangle;

/// The penetration slop: a move hits a surface only if the move would go this deep into it. A body whose position was
/// rounded to millimetres brushes the seams of a flat floor or wall, and the slop stops it from catching on them.
pub(crate) const SLOP_M: f64 = 0.003;
/// A move that approaches a surface by less than this fraction of its length counts as parallel to the surface.
const PARALLEL_TOLERANCE: f64 = 1e-5;
/// A sweep has converged once the capsule is within this distance of the wanted depth.
const SWEEP_TOLERANCE_M: f64 = 2e-5;
/// The most Newton iterations in one sweep.
const MAX_SWEEP_ITERATIONS: usize = 12;

/// An upright capsule: all points within `radius` of a vertical line segment, which is called its axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    /// The lower end of the axis, which is the centre of the lower hemisphere.
    pub(crate) base: DVec3,
    /// The distance from `base` up to the centre of the upper hemisphere.
    pub(crate) axis_length: f64,
    pub(crate) radius: f64,
}

/// The closest approach between a triangle and a capsule. The two need not touch.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contact {
    /// The point of the triangle that is nearest to the capsule.
    pub(crate) point: DVec3,
    /// The unit vector from `point` towards the capsule.
    pub(crate) normal: DVec3,
    /// The distance from `point` to the capsule's surface, which is negative if the shapes overlap.
    pub(crate) gap: f64,
    /// Whether `point` is in the triangle's interior, and not on an edge or a corner.
    pub(crate) is_face: bool,
    /// The Y of the triangle's own upward normal, which is 1 for a flat floor and 0 for a wall.
    pub(crate) face_normal_y: f64,
    /// The index of the mover (a lift or a door) that the triangle belongs to. This file leaves it `None` for the
    /// caller to fill in.
    pub(crate) mover: Option<u8>,
}

impl Capsule {
    /// Returns a copy of the capsule that is translated by `offset`.
    pub(crate) fn moved(self, offset: DVec3) -> Capsule {
        Capsule { base: self.base + offset, ..self }
    }

    /// Returns the closest approach between the capsule and `triangle`, however far apart they are.
    pub(crate) fn contact(&self, triangle: &Triangle) -> Contact {
        let corners = triangle.corners.map(|corner| corner.as_dvec3());
        let face_normal = triangle.normal.as_dvec3();
        // The distance is convex along the axis, so the axis's nearest point is the nearest point of the infinite
        // line, clamped to the axis's ends.
        let beside_axis = nearest_to_line(self.base.xz(), corners, face_normal);
        let height = beside_axis.y.max(self.base.y).min(self.base.y + self.axis_length);
        let centre = self.base.with_y(height);
        let (point, is_face) =
            if height == beside_axis.y { (beside_axis, false) } else { nearest_to_point(centre, corners, face_normal) };
        let away = centre - point;
        let distance = centre.distance(point);
        let normal = if distance > 1e-6 {
            if is_face { face_normal * face_normal.dot(away).signum() } else { away / distance }
        } else {
            // The axis passes through the triangle, so the normal points to the side that has the capsule's middle.
            face_normal * (face_normal.y * (self.base.y + self.axis_length / 2.0 - height)).signum()
        };
        Contact { point, normal, gap: distance - self.radius, is_face, face_normal_y: face_normal.y.abs(), mover: None }
    }

    /// Sweeps the capsule along the unit vector `direction`, and returns the distance at which the capsule is `depth`
    /// deep in `triangle`, with the contact there. Only distances from `min_distance` to `max_distance` are searched.
    /// The distance between convex shapes is convex along a line, so Newton's method never overshoots the answer.
    ///
    /// A miss is an `Err`. If the capsule is not even approaching the triangle at `min_distance`, the `Err` holds the
    /// contact at that distance. Any other miss is `Err(None)`.
    pub(crate) fn sweep(
        &self,
        direction: DVec3,
        min_distance: f64,
        max_distance: f64,
        depth: f64,
        triangle: &Triangle,
    ) -> Result<(f64, Contact), Option<Contact>> {
        let mut travelled = min_distance;
        for iteration in 0..=MAX_SWEEP_ITERATIONS {
            let contact = self.moved(direction * travelled).contact(triangle);
            let closing_rate = -contact.normal.dot(direction);
            if closing_rate <= PARALLEL_TOLERANCE {
                return Err((iteration == 0).then_some(contact));
            }
            if contact.gap + depth <= SWEEP_TOLERANCE_M || iteration == MAX_SWEEP_ITERATIONS {
                return Ok((travelled, contact));
            }
            travelled += (contact.gap + depth) / closing_rate;
            if travelled > max_distance {
                break;
            }
        }
        Err(None)
    }

    /// Returns the capsule's distance from the infinite plane of `triangle`. This is far quicker than `contact`.
    #[inline]
    pub(crate) fn plane_distance(&self, triangle: &Triangle) -> PlaneDistance {
        let face_normal = triangle.normal.as_dvec3();
        let from_base = face_normal.dot(self.base - triangle.corners[0].as_dvec3());
        let side = if from_base < 0.0 { -1.0 } else { 1.0 };
        let normal = face_normal * side;
        // This is how much further from the plane the axis's upper end is than its lower end.
        let rise = face_normal.y * side * self.axis_length;
        let nearer_end = if rise < 0.0 { self.base + DVec3::Y * self.axis_length } else { self.base };
        PlaneDistance { normal, nearer_end, gap: (from_base * side + rise.min(0.0)).max(0.0) - self.radius }
    }

    /// Returns the capsule's contact with `triangle` after `motion`, if the nearest point of the triangle's plane is
    /// then inside the triangle. The result is `None` otherwise, and if the capsule's axis reaches the plane. `plane`
    /// must be the result of `plane_distance` before the motion.
    #[inline]
    pub(crate) fn face_contact(&self, plane: &PlaneDistance, motion: DVec3, triangle: &Triangle) -> Option<Contact> {
        let PlaneDistance { normal, nearer_end, gap } = *plane;
        let face_normal = triangle.normal.as_dvec3();
        let gap = gap + normal.dot(motion);
        let point = nearer_end + motion - normal * (gap + self.radius);
        if !triangle.touches([point.as_vec3(); 2]) {
            return None;
        }
        let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3() - point);
        // The point is inside the triangle if none of the signed areas that it makes with the edges is negative.
        let smallest_area =
            a.cross(b).dot(face_normal).min(b.cross(c).dot(face_normal)).min(c.cross(a).dot(face_normal));
        let contact = Contact { point, normal, gap, is_face: true, face_normal_y: face_normal.y.abs(), mover: None };
        (smallest_area >= 0.0 && gap + self.radius > 1e-6).then_some(contact)
    }
}

/// The position of a capsule relative to the infinite plane of a triangle.
#[derive(Clone, Copy)]
pub(crate) struct PlaneDistance {
    /// The plane's unit normal, on the side of the capsule's base.
    pub(crate) normal: DVec3,
    /// The end of the capsule's axis that is nearer to the plane.
    nearer_end: DVec3,
    /// The distance from the plane to the capsule's surface. The triangle itself is at least this far away.
    pub(crate) gap: f64,
}

impl PlaneDistance {
    /// Returns how far the capsule goes along the unit vector `direction` before it is `SLOP_M` deep in the plane, or
    /// `None` if the capsule never gets that deep.
    #[inline]
    pub(crate) fn distance_to_hit(&self, direction: DVec3) -> Option<f64> {
        let depth_left = self.gap + SLOP_M;
        let closing_rate = -self.normal.dot(direction);
        if depth_left <= 0.0 {
            Some(0.0)
        } else {
            (closing_rate > PARALLEL_TOLERANCE).then(|| depth_left / closing_rate)
        }
    }
}

/// Returns the point of a triangle that is nearest to the vertical line at the X and Z of `line`. If several points are
/// equally near, as on a wall, returns the highest.
fn nearest_to_line(line: DVec2, corners: [DVec3; 3], face_normal: DVec3) -> DVec3 {
    let mut best_distance_squared = f64::MAX;
    let mut best_point = DVec3::ZERO;
    // The sign of each value says which side of an edge the line is on, seen from above.
    let mut sides = [0.0; 3];
    for index in 0..3 {
        let start = corners[index];
        let edge = corners[(index + 1) % 3] - start;
        let offset = line - start.xz();
        let run_squared = edge.xz().length_squared();
        sides[index] = edge.xz().perp_dot(offset);
        let fraction = if run_squared > 1e-12 {
            (offset.dot(edge.xz()) / run_squared).clamp(0.0, 1.0)
        } else {
            // The edge is vertical, so its upper end is taken.
            f64::from(edge.y > 0.0)
        };
        let distance_squared = (offset - edge.xz() * fraction).length_squared();
        let candidate = start + edge * fraction;
        let is_nearer = distance_squared < best_distance_squared - 1e-9;
        let is_as_near_and_higher = distance_squared < best_distance_squared + 1e-9 && candidate.y > best_point.y;
        if is_nearer || is_as_near_and_higher {
            best_distance_squared = distance_squared;
            best_point = candidate;
        }
    }
    let line_crosses_face =
        face_normal.y.abs() > 1e-6 && (sides.iter().all(|&side| side > 0.0) || sides.iter().all(|&side| side < 0.0));
    if line_crosses_face {
        DVec3::new(line.x, corners[0].y - face_normal.xz().dot(line - corners[0].xz()) / face_normal.y, line.y)
    } else {
        best_point
    }
}

/// Returns the point of a triangle that is nearest to `point`, and whether the result is in the triangle's interior.
fn nearest_to_point(point: DVec3, corners: [DVec3; 3], face_normal: DVec3) -> (DVec3, bool) {
    let mut on_edge: Option<DVec3> = None;
    for index in 0..3 {
        let start = corners[index];
        let edge = corners[(index + 1) % 3] - start;
        if edge.cross(point - start).dot(face_normal) < 0.0 {
            let candidate = start + edge * ((point - start).dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
            if on_edge.is_none_or(|best| candidate.distance_squared(point) < best.distance_squared(point)) {
                on_edge = Some(candidate);
            }
        }
    }
    on_edge.map_or_else(
        || (point - face_normal * face_normal.dot(point - corners[0]), true),
        |edge_point| (edge_point, false),
    )
}

#[cfg(test)]
mod tests {
    use parry3d::math::Pose;
    use parry3d::shape;

    use super::*;
    use crate::Rng;

    #[test]
    fn the_gap_is_the_distance_that_parry_finds() {
        let mut rng = Rng::new(8);
        // Rounding to whole metres makes many walls, floors and vertical edges.
        let mut point = |grid_size: f32| [(); 3].map(|()| ((rng.unit() * 6.0 - 3.0) / grid_size).round() * grid_size);
        for grid_size in [0.001, 1.0, 3.0].repeat(1000) {
            let (corners, base) = ([(); 3].map(|()| point(grid_size)), glam::Vec3::from(point(0.001)));
            let Some(triangle) = Triangle::new(corners.map(Into::into)) else { continue };
            let gap = Capsule { base: base.as_dvec3(), axis_length: 1.0, radius: 0.0 }.contact(&triangle).gap;
            let axis = shape::Segment::new(base.to_array().into(), (base + glam::Vec3::Y).to_array().into());
            let [a, b, c] = corners.map(Into::into);
            let expected =
                parry3d::query::distance(&Pose::IDENTITY, &axis, &Pose::IDENTITY, &shape::Triangle { a, b, c });
            assert!(
                (gap - f64::from(expected.unwrap().distance)).abs() < 0.002,
                "{corners:?} {base} {gap} {expected:?}"
            );
        }
    }
}
