//! An upright capsule against one triangle: how near they are, and when a move brings them together.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::geometry::Triangle;

/// A move meets a surface only if it would go this deep. So the seams of a flat floor or wall, which a body that has
/// been rounded to millimetres brushes against, are never met.
pub(crate) const SLOP: f64 = 0.003;
/// A move that nears a surface by under this share of its length runs along it.
const PARALLEL: f64 = 1e-5;
const CLOSE_ENOUGH: f64 = 2e-5;
const MAX_ADVANCES: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    /// The centre of its lower end.
    pub(crate) base: DVec3,
    /// How far above that the centre of its upper end is.
    pub(crate) span: f64,
    pub(crate) radius: f64,
}

/// The nearest that a triangle comes to a capsule.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contact {
    pub(crate) point: DVec3,
    /// From the triangle towards the capsule.
    pub(crate) normal: DVec3,
    /// It is negative if they overlap.
    pub(crate) gap: f64,
    /// Whether `point` is inside the triangle, and not on its rim.
    pub(crate) is_face: bool,
    /// How level the triangle itself is: the Y of its upward normal.
    pub(crate) flatness: f64,
    pub(crate) mover: Option<u8>,
}

impl Capsule {
    pub(crate) fn moved(self, by: DVec3) -> Capsule {
        Capsule { base: self.base + by, ..self }
    }

    pub(crate) fn contact(&self, triangle: &Triangle) -> Contact {
        let (corners, face) = (triangle.corners.map(|it| it.as_dvec3()), triangle.normal.as_dvec3());
        // The distance is convex along the axis, so the nearest point of the segment is that of the whole line,
        // clamped.
        let beside = nearest_to_line(self.base.xz(), corners, face);
        let height = beside.y.max(self.base.y).min(self.base.y + self.span);
        let centre = self.base.with_y(height);
        let (point, is_face) = if height == beside.y { (beside, false) } else { nearest_to(centre, corners, face) };
        let (away, distance) = (centre - point, centre.distance(point));
        let normal = if distance > 1e-6 {
            if is_face { face * face.dot(away).signum() } else { away / distance }
        } else {
            // The axis passes through it. The way out is towards the body's middle.
            face * (face.y * (self.base.y + self.span / 2.0 - height)).signum()
        };
        Contact { point, normal, gap: distance - self.radius, is_face, flatness: face.y.abs(), mover: None }
    }

    /// How far along `direction` it goes before it is `depth` deep in `triangle`, from `earliest` up to `reach`. The
    /// distance between convex shapes is convex along a line, so Newton's steps never pass the answer. If it never is,
    /// and is not even nearing the triangle as it sets out, the error is its contact then.
    pub(crate) fn sweep(
        &self,
        direction: DVec3,
        [earliest, reach]: [f64; 2],
        depth: f64,
        triangle: &Triangle,
    ) -> Result<(f64, Contact), Option<Contact>> {
        let mut travelled = earliest;
        for advances in 0..=MAX_ADVANCES {
            let contact = self.moved(direction * travelled).contact(triangle);
            let closing = -contact.normal.dot(direction);
            if closing <= PARALLEL {
                return Err((advances == 0).then_some(contact));
            }
            if contact.gap + depth <= CLOSE_ENOUGH || advances == MAX_ADVANCES {
                return Ok((travelled, contact));
            }
            travelled += (contact.gap + depth) / closing;
            if travelled > reach {
                break;
            }
        }
        Err(None)
    }

    /// How it lies to the triangle's plane. This is far quicker than a [`contact`](Self::contact).
    #[inline]
    pub(crate) fn plane(&self, triangle: &Triangle) -> Plane {
        let face = triangle.normal.as_dvec3();
        let from_base = face.dot(self.base - triangle.corners[0].as_dvec3());
        let side = if from_base < 0.0 { -1.0 } else { 1.0 };
        let (normal, rise) = (face * side, face.y * side * self.span);
        let end = if rise < 0.0 { self.base + DVec3::Y * self.span } else { self.base };
        Plane { normal, end, gap: (from_base * side + rise.min(0.0)).max(0.0) - self.radius }
    }

    /// Its contact after `motion`, if that is inside the triangle. `plane` is from before it.
    #[inline]
    pub(crate) fn face_contact(&self, plane: &Plane, motion: DVec3, triangle: &Triangle) -> Option<Contact> {
        let (Plane { normal, end, gap }, face) = (*plane, triangle.normal.as_dvec3());
        let gap = gap + normal.dot(motion);
        let point = end + motion - normal * (gap + self.radius);
        if !triangle.touches([point.as_vec3(); 2]) {
            return None;
        }
        let [a, b, c] = triangle.corners.map(|it| it.as_dvec3() - point);
        let least = a.cross(b).dot(face).min(b.cross(c).dot(face)).min(c.cross(a).dot(face));
        let contact = Contact { point, normal, gap, is_face: true, flatness: face.y.abs(), mover: None };
        (least >= 0.0 && gap + self.radius > 1e-6).then_some(contact)
    }
}

/// A capsule and the plane of a triangle.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    /// Towards the capsule.
    pub(crate) normal: DVec3,
    /// The end of the axis that is nearer to it.
    end: DVec3,
    /// The triangle itself is no nearer than this.
    pub(crate) gap: f64,
}

impl Plane {
    /// How far along `direction` the capsule goes before it is [`SLOP`] deep in the plane, if it ever is.
    #[inline]
    pub(crate) fn reached_after(&self, direction: DVec3) -> Option<f64> {
        let (depth_left, closing) = (self.gap + SLOP, -self.normal.dot(direction));
        if depth_left <= 0.0 { Some(0.0) } else { (closing > PARALLEL).then(|| depth_left / closing) }
    }
}

/// The triangle's nearest point to an upright line. Of several, as on a wall, it is the highest.
fn nearest_to_line(line: DVec2, corners: [DVec3; 3], face: DVec3) -> DVec3 {
    let (mut nearest, mut point, mut sides) = (f64::MAX, DVec3::ZERO, [0.0; 3]);
    for index in 0..3 {
        let (start, edge) = (corners[index], corners[(index + 1) % 3] - corners[index]);
        let (offset, run) = (line - start.xz(), edge.xz().length_squared());
        sides[index] = edge.xz().perp_dot(offset);
        let share = if run > 1e-12 { (offset.dot(edge.xz()) / run).clamp(0.0, 1.0) } else { f64::from(edge.y > 0.0) };
        let (distance, there) = ((offset - edge.xz() * share).length_squared(), start + edge * share);
        if distance < nearest - 1e-9 || (distance < nearest + 1e-9 && there.y > point.y) {
            (nearest, point) = (distance, there);
        }
    }
    let is_over = face.y.abs() > 1e-6 && (sides.iter().all(|&it| it > 0.0) || sides.iter().all(|&it| it < 0.0));
    if is_over {
        DVec3::new(line.x, corners[0].y - face.xz().dot(line - corners[0].xz()) / face.y, line.y)
    } else {
        point
    }
}

/// The triangle's nearest point to `point`, and whether that is inside it.
fn nearest_to(point: DVec3, corners: [DVec3; 3], face: DVec3) -> (DVec3, bool) {
    let mut on_rim: Option<DVec3> = None;
    for index in 0..3 {
        let (start, edge) = (corners[index], corners[(index + 1) % 3] - corners[index]);
        if edge.cross(point - start).dot(face) < 0.0 {
            let candidate = start + edge * ((point - start).dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
            if on_rim.is_none_or(|best| candidate.distance_squared(point) < best.distance_squared(point)) {
                on_rim = Some(candidate);
            }
        }
    }
    on_rim.map_or_else(|| (point - face * face.dot(point - corners[0]), true), |rim| (rim, false))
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
        // Whole metres make many walls, floors and upright edges.
        let mut point = |grain: f32| [(); 3].map(|()| ((rng.unit() * 6.0 - 3.0) / grain).round() * grain);
        for grain in [0.001, 1.0, 3.0].repeat(1000) {
            let (corners, base) = ([(); 3].map(|()| point(grain)), glam::Vec3::from(point(0.001)));
            let Some(triangle) = Triangle::new(corners.map(Into::into)) else { continue };
            let gap = Capsule { base: base.as_dvec3(), span: 1.0, radius: 0.0 }.contact(&triangle).gap;
            let axis = shape::Segment::new(base.to_array().into(), (base + glam::Vec3::Y).to_array().into());
            let [a, b, c] = corners.map(Into::into);
            let theirs =
                parry3d::query::distance(&Pose::IDENTITY, &axis, &Pose::IDENTITY, &shape::Triangle { a, b, c });
            assert!((gap - f64::from(theirs.unwrap().distance)).abs() < 0.002, "{corners:?} {base} {gap} {theirs:?}");
        }
    }
}
