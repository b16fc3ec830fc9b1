//! Eight level rays from one point, which are cast together: they share the way down the tree, and a triangle is cut by
//! their plane only once.

use std::f32::consts::FRAC_1_SQRT_2 as HALF;

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::Triangle;

/// The X and the Z of the first four spokes. The other four point the opposite ways.
const XS: Vec4 = Vec4::new(1.0, HALF, 0.0, -HALF);
const ZS: Vec4 = Vec4::new(0.0, HALF, 1.0, HALF);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wheel {
    pub(crate) hub: Vec3,
    /// Those of the first four spokes, and of their opposites.
    lengths: [Vec4; 2],
}

impl Wheel {
    pub(crate) fn new(hub: Vec3, length: f32) -> Wheel {
        Wheel { hub, lengths: [Vec4::splat(length); 2] }
    }

    /// The same with each spoke `by` shorter, and no longer than `most`.
    pub(crate) fn shortened(self, by: f32, most: f32) -> Wheel {
        Wheel { lengths: self.lengths.map(|it| (it - by).clamp(Vec4::ZERO, Vec4::splat(most))), ..self }
    }

    /// The same with no spoke going further in its direction than a circle of `radius` around `centre` does.
    pub(crate) fn within(self, centre: Vec3, radius: f32) -> Wheel {
        let (along, [ahead, behind]) = (XS * (centre.x - self.hub.x) + ZS * (centre.z - self.hub.z), self.lengths);
        Wheel { lengths: [ahead.min(radius + along), behind.min(radius - along)].map(|it| it.max(Vec4::ZERO)), ..self }
    }

    /// The end of the spoke that goes furthest in a direction over the ground.
    pub(crate) fn furthest(&self, direction: Vec2) -> Vec3 {
        let (shares, [ahead, behind]) = (XS * direction.x + ZS * direction.y, self.lengths);
        let lengths = Vec4::select(shares.cmplt(Vec4::ZERO), -behind, ahead);
        let spoke = (shares * lengths).max_position();
        self.hub + Vec3::new(XS[spoke], 0.0, ZS[spoke]) * lengths[spoke]
    }

    /// Whether a spoke may touch a box.
    #[inline]
    pub(super) fn may_touch(&self, [min, max]: [Vec3A; 2]) -> bool {
        if min.y > self.hub.y || max.y < self.hub.y {
            return false;
        }
        let (centre, half) = ((min + max) * 0.5 - Vec3A::from(self.hub), (max - min) * 0.5);
        let (along, reach) = (XS * centre.x + ZS * centre.z, XS.abs() * half.x + ZS.abs() * half.z);
        let is_beside = (XS * centre.z - ZS * centre.x).abs().cmple(ZS.abs() * half.x + XS.abs() * half.z);
        (is_beside & (along - reach).cmple(self.lengths[0]) & (along + reach).cmpge(-self.lengths[1])).any()
    }

    /// Ends each spoke that meets `triangle` there.
    #[inline]
    pub(super) fn cut(&mut self, triangle: &Triangle) {
        let [a, b, c] = triangle.corners.map(|corner| corner - self.hub);
        let [lone, b, c] = match [a, b, c].map(|corner| corner.y > 0.0) {
            [true, true, true] | [false, false, false] => return,
            [_, second, third] if second == third => [a, b, c],
            [first, _, third] if first == third => [b, c, a],
            _ => [c, a, b],
        };
        // Each edge is cut from its upper end, so that two triangles that share it leave no gap.
        let cut = |p: Vec3, q: Vec3| (p + (q - p) * (p.y / (p.y - q.y))).xz();
        let ends = [b, c].map(|other| if lone.y > 0.0 { cut(lone, other) } else { cut(other, lone) });
        let [first, second] = ends.map(|end| XS * end.y - ZS * end.x);
        let [from, to] = ends.map(|end| XS * end.x + ZS * end.y);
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
    fn each_spoke_ends_where_a_ray_would() {
        let mut rng = Rng::new(8);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| size * (rng.unit() - 0.5)));
        let soup = (0..900).map(|_| (point(20.0), [(); 3].map(|()| point(5.0))));
        let level = Level::new(&Vec::from_iter(soup.map(|(at, it)| it.map(|it| (at + it).into())))).unwrap();
        let mut cut = 0;
        for _ in 0..500 {
            let wheel = level.clip(Wheel::new(point(16.0), 4.0));
            for (side, spoke) in (0..2).flat_map(|side| (0..4).map(move |spoke| (side, spoke))) {
                let direction = (Vec3::new(XS[spoke], 0.0, ZS[spoke]) * [1.0, -1.0][side]).into();
                let wall = level.cast(&Ray { origin: wheel.hub.into(), direction }, 4.0);
                assert!((wheel.lengths[side][spoke] - wall.unwrap_or(4.0)).abs() < 0.001, "{wheel:?} {wall:?}");
                cut += u32::from(wall.is_some());
            }
        }
        assert!((1000..3000).contains(&cut), "{cut}");
    }
}
