//! A fan of eight horizontal rays from one point, 45 degrees apart.
//!
//! The server's visibility check uses the fan to estimate how far a player could move before meeting a wall. The rays
//! are cast together with SIMD: they share one traversal of the BVH, and each triangle is intersected with their plane
//! only once.

use std::f32::consts::FRAC_1_SQRT_2 as DIAGONAL;

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::Triangle;

/// The X and Z components of the first four rays' unit directions. The other four rays point the opposite ways.
const RAY_X: Vec4 = Vec4::new(1.0, DIAGONAL, 0.0, -DIAGONAL);
const RAY_Z: Vec4 = Vec4::new(0.0, DIAGONAL, 1.0, DIAGONAL);

/// Eight horizontal rays, each with its own length.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RayFan {
    /// The point at which every ray starts.
    pub(crate) origin: Vec3,
    /// The lengths in metres of the first four rays, and then of their opposites.
    lengths: [Vec4; 2],
}

impl RayFan {
    /// Creates a fan whose rays are all `length` metres long.
    pub(crate) fn new(origin: Vec3, length: f32) -> RayFan {
        RayFan { origin, lengths: [Vec4::splat(length); 2] }
    }

    /// Returns a copy in which each ray is `margin` metres shorter, and then clamped to between 0 and `max_length`.
    pub(crate) fn shortened(self, margin: f32, max_length: f32) -> RayFan {
        RayFan {
            lengths: self.lengths.map(|lengths| (lengths - margin).clamp(Vec4::ZERO, Vec4::splat(max_length))),
            ..self
        }
    }

    /// Returns a copy in which no ray reaches further in its own direction than the horizontal circle of `radius`
    /// around `centre` does.
    pub(crate) fn within(self, centre: Vec3, radius: f32) -> RayFan {
        let along = RAY_X * (centre.x - self.origin.x) + RAY_Z * (centre.z - self.origin.z);
        let [ahead, behind] = self.lengths;
        RayFan {
            lengths: [ahead.min(radius + along), behind.min(radius - along)].map(|lengths| lengths.max(Vec4::ZERO)),
            ..self
        }
    }

    /// Returns the end of the ray that reaches furthest in `direction`, a horizontal vector whose `x` and `y` are the
    /// world's X and Z.
    pub(crate) fn furthest(&self, direction: Vec2) -> Vec3 {
        let alignments = RAY_X * direction.x + RAY_Z * direction.y;
        let [ahead, behind] = self.lengths;
        let lengths = Vec4::select(alignments.cmplt(Vec4::ZERO), -behind, ahead);
        let ray = (alignments * lengths).max_position();
        self.origin + Vec3::new(RAY_X[ray], 0.0, RAY_Z[ray]) * lengths[ray]
    }

    /// Returns whether any ray may touch the box from `min` to `max`. The test can give a false positive.
    #[inline]
    pub(super) fn may_touch(&self, [min, max]: [Vec3A; 2]) -> bool {
        if min.y > self.origin.y || max.y < self.origin.y {
            return false;
        }
        let (centre, half) = ((min + max) * 0.5 - Vec3A::from(self.origin), (max - min) * 0.5);
        let along = RAY_X * centre.x + RAY_Z * centre.z;
        let reach = RAY_X.abs() * half.x + RAY_Z.abs() * half.z;
        let is_beside = (RAY_X * centre.z - RAY_Z * centre.x).abs().cmple(RAY_Z.abs() * half.x + RAY_X.abs() * half.z);
        (is_beside & (along - reach).cmple(self.lengths[0]) & (along + reach).cmpge(-self.lengths[1])).any()
    }

    /// Shortens each ray that hits `triangle`, so that the ray ends at the hit.
    #[inline]
    pub(super) fn clip_to(&mut self, triangle: &Triangle) {
        let [a, b, c] = triangle.corners.map(|corner| corner - self.origin);
        // `lone` is the corner that is alone on its side of the rays' plane.
        let [lone, b, c] = match [a, b, c].map(|corner| corner.y > 0.0) {
            [true, true, true] | [false, false, false] => return,
            [_, second, third] if second == third => [a, b, c],
            [first, _, third] if first == third => [b, c, a],
            _ => [c, a, b],
        };
        // Each edge is intersected from its upper end, so that two triangles that share the edge leave no gap.
        let cross_plane = |p: Vec3, q: Vec3| (p + (q - p) * (p.y / (p.y - q.y))).xz();
        let ends = [b, c].map(|other| if lone.y > 0.0 { cross_plane(lone, other) } else { cross_plane(other, lone) });
        // The triangle meets the plane in a segment. Find how far each end is to the side of each ray, and along it.
        let [first, second] = ends.map(|end| RAY_X * end.y - RAY_Z * end.x);
        let [from, to] = ends.map(|end| RAY_X * end.x + RAY_Z * end.y);
        let crosses = (first * second).cmple(Vec4::ZERO) & first.cmpne(second);
        let along = from + (to - from) * (first / (first - second));
        for (lengths, along) in self.lengths.iter_mut().zip([along, -along]) {
            *lengths = Vec4::select(crosses & along.cmpge(Vec4::ZERO), along.min(*lengths), *lengths);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;
    use crate::geometry::{Level, Ray};

    #[test]
    fn each_ray_of_a_fan_ends_where_a_single_ray_would() {
        let mut rng = Rng::new(8);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| size * (rng.unit() - 0.5)));
        let soup = (0..900).map(|_| (point(20.0), [(); 3].map(|()| point(5.0))));
        let level =
            Level::new(&Vec::from_iter(soup.map(|(at, corners)| corners.map(|corner| (at + corner).into())))).unwrap();
        let mut clipped = 0;
        for _ in 0..500 {
            let fan = level.clip(RayFan::new(point(16.0), 4.0));
            for (side, ray) in (0..2).flat_map(|side| (0..4).map(move |ray| (side, ray))) {
                let direction = (Vec3::new(RAY_X[ray], 0.0, RAY_Z[ray]) * [1.0, -1.0][side]).into();
                let wall = level.cast(&Ray { origin: fan.origin.into(), direction }, 4.0);
                assert!((fan.lengths[side][ray] - wall.unwrap_or(4.0)).abs() < 0.001, "{fan:?} {wall:?}");
                clipped += u32::from(wall.is_some());
            }
        }
        assert!((1000..3000).contains(&clipped), "{clipped}");
    }
}
