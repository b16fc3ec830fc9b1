//! One triangle of a level's collision mesh, with the tests that ray casts and player movement run against it.

use glam::{Vec3, Vec3A};

use super::Ray;

/// A triangle with its bounding box and normal precomputed. Both of its sides are solid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle {
    /// The minimum and maximum corners of the triangle's padded bounding box.
    pub(super) bounds: [Vec3A; 2],
    pub(crate) corners: [Vec3; 3],
    /// The unit normal, on the side from which the corners run anticlockwise.
    pub(crate) normal: Vec3,
}

impl Triangle {
    /// The margin in metres by which a bounding box is larger than its triangle, so that no result depends on rounding
    /// in a test against the box.
    pub(crate) const PADDING_M: f32 = 0.002;

    /// Returns the triangle with these corners, or `None` if it has no area.
    pub(crate) fn new(corners: [Vec3; 3]) -> Option<Triangle> {
        let [a, b, c] = corners.map(Vec3::as_dvec3);
        let normal = (b - a).cross(c - a);
        let bounds = [
            (a.min(b).min(c).as_vec3() - Triangle::PADDING_M).into(),
            (a.max(b).max(c).as_vec3() + Triangle::PADDING_M).into(),
        ];
        (normal.length_squared() > 1e-20).then(|| Triangle { bounds, corners, normal: normal.normalize().as_vec3() })
    }

    /// Returns whether the triangle's bounding box is within `reach` metres of the box from `min` to `max`. This
    /// conservative test is far quicker than an exact test of the triangle.
    #[inline]
    pub(crate) fn may_be_near(&self, [min, max]: [Vec3; 2], reach: f32) -> bool {
        let gap = (self.bounds[0] - Vec3A::from(max)).max(Vec3A::from(min) - self.bounds[1]).max(Vec3A::ZERO);
        gap.length_squared() <= reach * reach
    }

    /// Returns whether the triangle's bounding box touches the box from `min` to `max`.
    #[inline]
    pub(crate) fn touches(&self, [min, max]: [Vec3; 2]) -> bool {
        (self.bounds[0].cmple(max.into()) & self.bounds[1].cmpge(min.into())).all()
    }

    /// Returns the distance in metres at which `ray` hits this triangle, by the Möller–Trumbore algorithm. The test
    /// uses double precision and extends the edges very slightly, so that no ray slips between two triangles that share
    /// an edge. Returns `None` if the ray misses.
    pub(crate) fn cast(&self, ray: &Ray) -> Option<f32> {
        const OVERLAP: f64 = 1e-9;
        let [a, b, c] = self.corners.map(Vec3::as_dvec3);
        let (ab, ac, direction) = (b - a, c - a, Vec3::from(ray.direction).as_dvec3());
        let start = Vec3::from(ray.origin).as_dvec3() - a;
        let (p, q) = (direction.cross(ac), start.cross(ab));
        let scale = 1.0 / ab.dot(p);
        let (u, v, distance) = (start.dot(p) * scale, direction.dot(q) * scale, ac.dot(q) * scale);
        (u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && distance >= 0.0).then_some(distance as f32)
    }

    /// Returns a copy of the triangle that is translated by `offset`.
    pub(crate) fn translated(&self, offset: Vec3) -> Triangle {
        Triangle {
            bounds: self.bounds.map(|corner| corner + Vec3A::from(offset)),
            corners: self.corners.map(|corner| corner + offset),
            ..*self
        }
    }
}
