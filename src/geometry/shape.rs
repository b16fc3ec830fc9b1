//! The capsules and boxes that hitboxes are made of, with ray casts and distance queries against them.
//!
//! Hit registration calls these functions with rays and points that are already in the local space of the body (the
//! player or object) that carries the hitbox. Lengths are in metres.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Ray;

/// A solid shape, in the local space of the body that carries the shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Every point within `radius` of a segment. A sphere has `a` equal to `b`.
    Capsule {
        /// One end of the segment.
        a: [f32; 3],
        /// The other end.
        b: [f32; 3],
        /// The radius, in metres.
        radius: f32,
    },
    /// A box that is aligned with the body's axes.
    Cuboid {
        /// The minimum corner.
        min: [f32; 3],
        /// The maximum corner.
        max: [f32; 3],
    },
}

impl Shape {
    /// Returns the distance in metres at which `ray` enters this shape. Returns `None` if the ray misses, or starts
    /// inside the shape.
    pub fn cast(&self, ray: &Ray) -> Option<f32> {
        let (origin, direction) = (Vec3::from(ray.origin), Vec3::from(ray.direction));
        match *self {
            Shape::Capsule { a, b, radius } => enter_capsule(origin, direction, a.into(), b.into(), radius),
            Shape::Cuboid { min, max } => enter_cuboid(origin, direction, min.into(), max.into()),
        }
    }

    /// Returns whether `ray` starts inside [`as_capsule`](Self::as_capsule) and heads deeper, towards the capsule's
    /// axis. Such a point-blank shot counts as a hit, although [`cast`](Self::cast) finds no entry point.
    pub(crate) fn is_hit_from_inside(&self, ray: &Ray) -> bool {
        /// How much nearer to the axis the ray must get. Two players who stand in the same place each have an eye at
        /// the centre of the other's head, and neither player should count as facing the other.
        const MIN_APPROACH_M: f32 = 0.005;
        let (a, b, radius) = self.as_capsule();
        let axis = Shape::Capsule { a: a.into(), b: b.into(), radius: 0.0 };
        let start = axis.distance_to_ray(ray, 0.0);
        start <= radius && axis.distance_to_ray(ray, radius) < start - MIN_APPROACH_M
    }

    /// Returns the two ends and the radius of this shape as a capsule. A box gives its bounding sphere.
    pub(crate) fn as_capsule(&self) -> (Vec3, Vec3, f32) {
        match *self {
            Shape::Capsule { a, b, radius } => (a.into(), b.into(), radius),
            Shape::Cuboid { min, max } => {
                let centre = Vec3::from(min).midpoint(max.into());
                (centre, centre, centre.distance(max.into()))
            }
        }
    }

    /// Returns the point of this shape that is nearest to `point`. A point inside the shape is returned unchanged.
    pub(crate) fn nearest(&self, point: Vec3) -> Vec3 {
        match *self {
            Shape::Capsule { .. } => {
                let (a, b, radius) = self.as_capsule();
                (a + (b - a) * nearest_fraction(point - a, b - a)).move_towards(point, radius)
            }
            Shape::Cuboid { min, max } => point.max(min.into()).min(max.into()),
        }
    }

    /// Returns three points of this shape: the nearest to `point` overall, and the nearest on each of the shape's two
    /// ends. The ends are a capsule's two spheres, or a box's bottom and top.
    pub(crate) fn nearest_points(&self, point: Vec3) -> [Vec3; 3] {
        let nearest = self.nearest(point);
        let [low, high] = match *self {
            Shape::Capsule { a, b, radius } => [a, b].map(|end| Vec3::from(end).move_towards(point, radius)),
            Shape::Cuboid { min, max } => [min, max].map(|corner| nearest.with_y(corner[1])),
        };
        [nearest, low, high]
    }

    /// Returns the outward unit normal at `point`, which must be on the shape's surface.
    pub(crate) fn normal(&self, point: Vec3) -> Vec3 {
        let (a, b, _) = self.as_capsule();
        let outward = point - (a + (b - a) * nearest_fraction(point - a, b - a));
        let Shape::Cuboid { max, .. } = *self else { return outward.normalize_or(Vec3::Y) };
        let axis = (outward.abs() - (Vec3::from(max) - a)).max_position();
        Vec3::AXES[axis] * outward[axis].signum()
    }

    /// Returns whether a rotation about the Y axis can change this shape. Only a capsule on that axis is unchanged.
    pub(crate) fn changes_with_yaw(&self) -> bool {
        !matches!(self, Shape::Capsule { a: [0.0, _, 0.0], b: [0.0, _, 0.0], .. })
    }

    /// Returns the shortest distance in metres between the first `range` metres of `ray` and
    /// [`as_capsule`](Self::as_capsule). Returns 0 if they touch.
    pub(crate) fn distance_to_ray(&self, ray: &Ray, range: f32) -> f32 {
        let (a, b, radius) = self.as_capsule();
        let (origin, direction, axis) = (Vec3::from(ray.origin), Vec3::from(ray.direction), b - a);
        // Seen along the ray, the capsule's axis is a segment and the ray is a point.
        let across = |v: Vec3| v - direction * v.dot(direction);
        let on_axis = a + axis * nearest_fraction(across(origin - a), across(axis));
        let on_ray = origin + direction * (on_axis - origin).dot(direction).min(range).max(0.0);
        let on_axis = a + axis * nearest_fraction(on_ray - a, axis);
        let on_ray = origin + direction * (on_axis - origin).dot(direction).min(range).max(0.0);
        (on_ray.distance(on_axis) - radius).max(0.0)
    }
}

/// Returns how far along the segment from the origin to `axis` the nearest point to `point` lies, from 0 to 1.
fn nearest_fraction(point: Vec3, axis: Vec3) -> f32 {
    let length_squared = axis.length_squared();
    if length_squared > 1e-12 { (point.dot(axis) / length_squared).clamp(0.0, 1.0) } else { 0.0 }
}

/// Returns the distance at which a ray enters the capsule from `a` to `b`. Returns `None` if the ray misses or starts
/// inside.
fn enter_capsule(origin: Vec3, direction: Vec3, a: Vec3, b: Vec3, radius: f32) -> Option<f32> {
    let (axis, start) = (b - a, origin - a);
    if (start - axis * nearest_fraction(start, axis)).length_squared() <= radius * radius {
        return None;
    }
    // Solving from the ray's nearest point to `a` keeps the numbers small, which preserves precision at any distance.
    let skipped = -start.dot(direction);
    let start = start + direction * skipped;
    let mut entry = f32::INFINITY;
    for from_end in [start, start - axis] {
        entry = entry.min(enter_sphere(from_end, direction, radius));
    }
    let length = axis.length();
    if length > 1e-6 {
        let up = axis / length;
        let side = enter_sphere(start - up * start.dot(up), direction - up * direction.dot(up), radius);
        if (0.0..=length).contains(&(start.dot(up) + side * direction.dot(up))) {
            entry = entry.min(side);
        }
    }
    Some(skipped + entry).filter(|distance| (0.0..f32::INFINITY).contains(distance))
}

/// Returns the smaller `t` at which `start + t * step` is `radius` from the origin, or infinity if there is none.
fn enter_sphere(start: Vec3, step: Vec3, radius: f32) -> f32 {
    let speed_squared = step.length_squared();
    let nearest = -start.dot(step) / speed_squared;
    let half_chord_squared = radius * radius - (start + step * nearest).length_squared();
    if speed_squared > 1e-12 && half_chord_squared >= 0.0 {
        nearest - (half_chord_squared / speed_squared).sqrt()
    } else {
        f32::INFINITY
    }
}

/// Returns the distance at which a ray enters a box, by the slab method. Returns `None` if the ray misses or starts
/// inside.
fn enter_cuboid(origin: Vec3, direction: Vec3, min: Vec3, max: Vec3) -> Option<f32> {
    let (mut entry, mut exit) = (f32::NEG_INFINITY, f32::INFINITY);
    for axis in 0..3 {
        if direction[axis] != 0.0 {
            let to_min = (min[axis] - origin[axis]) / direction[axis];
            let to_max = (max[axis] - origin[axis]) / direction[axis];
            entry = entry.max(to_min.min(to_max));
            exit = exit.min(to_min.max(to_max));
        } else if !(min[axis]..=max[axis]).contains(&origin[axis]) {
            return None;
        }
    }
    (entry > 0.0 && entry <= exit).then_some(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODY: Shape = Shape::Capsule { a: [0.0, 0.4, 0.0], b: [0.0, 1.1, 0.0], radius: 0.4 };

    fn along_x(y: f32, z: f32) -> Ray {
        Ray { origin: [-10.0, y, z], direction: [1.0, 0.0, 0.0] }
    }

    #[test]
    fn a_ray_enters_a_capsule_at_its_side_or_its_cap() {
        assert!((BODY.cast(&along_x(0.8, 0.0)).unwrap() - 9.6).abs() < 1e-5);
        let down = Ray { origin: [0.0, 5.0, 0.0], direction: [0.0, -1.0, 0.0] };
        assert!((BODY.cast(&down).unwrap() - 3.5).abs() < 1e-5);
    }

    #[test]
    fn a_ray_ignores_a_shape_that_contains_its_origin_or_lies_behind_it() {
        let door = Shape::Cuboid { min: [-1.0; 3], max: [1.0; 3] };
        for x in [0.1, 3.0] {
            let ray = Ray { origin: [x, 0.8, 0.0], direction: [1.0, 0.0, 0.0] };
            assert_eq!((BODY.cast(&ray), door.cast(&ray)), (None, None));
        }
        assert_eq!(door.cast(&along_x(0.0, 0.0)), Some(9.0));
    }

    #[test]
    fn the_gap_is_the_distance_to_the_surface() {
        assert!((BODY.distance_to_ray(&along_x(0.8, 0.43), 100.0) - 0.03).abs() < 1e-5);
        assert!((BODY.distance_to_ray(&along_x(2.0, 0.0), 100.0) - 0.5).abs() < 1e-5);
        assert!((BODY.distance_to_ray(&along_x(0.8, 0.0), 8.0) - 1.6).abs() < 1e-5);
    }
}
