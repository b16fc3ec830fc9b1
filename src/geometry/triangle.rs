//! One triangle of the level. Both of its sides are solid.

use glam::{Vec3, Vec3A};

use super::Ray;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle {
    /// The lowest and highest corners of the box around it.
    pub(super) bounds: [Vec3A; 2],
    pub(crate) corners: [Vec3; 3],
    pub(crate) normal: Vec3,
}

impl Triangle {
    /// Boxes are this much larger than their triangles, so that no answer depends on rounding in a test against a box.
    pub(crate) const PADDING: f32 = 0.002;

    /// `None` if it has no area.
    pub(crate) fn new(corners: [Vec3; 3]) -> Option<Triangle> {
        let [a, b, c] = corners.map(Vec3::as_dvec3);
        let normal = (b - a).cross(c - a);
        let bounds = [
            (a.min(b).min(c).as_vec3() - Triangle::PADDING).into(),
            (a.max(b).max(c).as_vec3() + Triangle::PADDING).into(),
        ];
        (normal.length_squared() > 1e-20).then(|| Triangle { bounds, corners, normal: normal.normalize().as_vec3() })
    }

    /// Whether it may have a point within `reach` of the box from `min` to `max`. This is far quicker than knowing.
    #[inline]
    pub(crate) fn may_be_near(&self, [min, max]: [Vec3; 2], reach: f32) -> bool {
        let gap = (self.bounds[0] - Vec3A::from(max)).max(Vec3A::from(min) - self.bounds[1]).max(Vec3A::ZERO);
        gap.length_squared() <= reach * reach
    }

    /// Whether its box touches this one.
    #[inline]
    pub(crate) fn touches(&self, [min, max]: [Vec3; 2]) -> bool {
        (self.bounds[0].cmple(max.into()) & self.bounds[1].cmpge(min.into())).all()
    }

    /// How far along `ray` it meets this triangle. In double precision, with a hair of overlap at the edges, so that
    /// no ray slips between two triangles that share one.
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

    pub(crate) fn moved(&self, by: Vec3) -> Triangle {
        Triangle {
            bounds: self.bounds.map(|it| it + Vec3A::from(by)),
            corners: self.corners.map(|it| it + by),
            ..*self
        }
    }
}
