//! Boxes and ramps, from which tests build levels. A solid also answers geometric questions from its planes alone, so a
//! test can check the server's collision code without using any of it. Lengths are in metres.

use glam::Vec3;

/// A convex solid: a box, whose top may slope up towards +X.
#[derive(Clone, Copy, Debug)]
pub(in crate::tests) struct Solid {
    pub(in crate::tests) min: Vec3,
    pub(in crate::tests) max: Vec3,
    /// Whether the top rises from `min.y` at the low X to `max.y` at the high X.
    pub(in crate::tests) is_ramp: bool,
}

impl Solid {
    pub(in crate::tests) fn cuboid(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Solid {
        Solid { min: min.into(), max: max.into(), is_ramp: false }
    }

    pub(in crate::tests) fn moved(&self, offset: Vec3) -> Solid {
        Solid { min: self.min + offset, max: self.max + offset, ..*self }
    }

    /// Returns the solid's triangles, whose fronts face outwards.
    pub(in crate::tests) fn triangles(&self) -> Vec<[Vec3; 3]> {
        let (low, high) = (self.min, self.max);
        let ring = [(low.x, low.z), (low.x, high.z), (high.x, high.z), (high.x, low.z)];
        let bottom = ring.map(|(x, z)| Vec3::new(x, low.y, z));
        let top = ring.map(|(x, z)| Vec3::new(x, if self.is_ramp && x == low.x { low.y } else { high.y }, z));
        let sides = (0..4).map(|side| [bottom[side], bottom[(side + 1) % 4], top[(side + 1) % 4], top[side]]);
        let quads = [top, [bottom[3], bottom[2], bottom[1], bottom[0]]].into_iter().chain(sides);
        quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
    }

    /// Returns how far `point` is outside the farthest of the solid's planes. The result is negative inside the solid.
    pub(in crate::tests) fn gap(&self, point: Vec3) -> f32 {
        self.planes().map(|(normal, on_plane)| normal.dot(point - on_plane)).fold(f32::MIN, f32::max)
    }

    /// Returns the length of the part of the line from `from` to `to` that is more than `depth` inside the solid.
    pub(in crate::tests) fn length_inside(&self, from: Vec3, to: Vec3, depth: f32) -> f32 {
        let (mut enters, mut leaves) = (0f32, 1f32);
        for (normal, on_plane) in self.planes() {
            let [start, end] = [from, to].map(|point| normal.dot(point - on_plane) + depth);
            match (start > 0.0, end > 0.0) {
                (true, true) => return 0.0,
                (true, false) => enters = enters.max(start / (start - end)),
                (false, true) => leaves = leaves.min(start / (start - end)),
                (false, false) => {}
            }
        }
        (leaves - enters).max(0.0) * from.distance(to)
    }

    /// Returns the outward normal of each face, and a point on that face.
    fn planes(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        let size = self.max - self.min;
        let slope = self.is_ramp.then(|| (Vec3::new(-size.y, size.x, 0.0).normalize(), self.min));
        Vec3::AXES.into_iter().flat_map(|axis| [(axis, self.max), (-axis, self.min)]).chain(slope)
    }
}
