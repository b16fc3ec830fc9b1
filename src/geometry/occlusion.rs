//! An occlusion test: whether the level hides the whole of a line segment from an eye. The server's visibility check
//! uses the test to decide whether one player can see another.
//!
//! Think of the eye as a light. A triangle then shadows one interval of the segment, and that interval can be computed
//! without casting a ray. The test first tries the triangles that hid the segment last time, four at once with SIMD,
//! and casts a ray only into a gap that their shadows leave.

use glam::{BVec4A, Vec3, Vec4};

use super::{Level, Triangle};

/// The most occluding triangles that are cached at once.
const MAX_OCCLUDERS: usize = 32;
/// A gap between two shadows that is narrower than this is taken for a rounding error, and ignored.
const CRACK_M: f32 = 0.01;
/// While rays keep hitting thin slivers, the step between rays doubles, up to this distance.
const MAX_RAY_SPACING_M: f32 = 0.16;
/// On a long segment the step may grow beyond `MAX_RAY_SPACING_M`, so that the segment takes about this many rays at
/// most.
const MAX_RAYS_PER_LINE: f32 = 64.0;

/// A cache of the triangles that recently blocked a line of sight in one level. The caller keeps the cache between
/// tests.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OccluderCache {
    /// The triangles' indices in the level. Only the first `count` slots are in use.
    indices: [u32; MAX_OCCLUDERS],
    count: usize,
}

/// The error that an occlusion test returns when its budget of rays runs out before it has an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OutOfRays;

/// Four vectors laid out for SIMD: their four Xs, their four Ys and their four Zs.
type Vec3x4 = [Vec4; 3];

/// The working state of one occlusion test. When the test is dropped, an [`OccluderCache`] that is at least half full
/// keeps only the triangles that the test used.
pub(crate) struct OcclusionTest<'a> {
    level: &'a Level,
    cache: &'a mut OccluderCache,
    /// The number of rays that may still be cast.
    ray_budget: &'a mut u32,
    /// The corners of the cached triangles, in groups of four triangles.
    corners: [[Vec3x4; 3]; MAX_OCCLUDERS / 4],
    /// Each group's shadows from the current eye.
    cones: [ShadowCones; MAX_OCCLUDERS / 4],
    /// The intervals that each group shadows on the current segment.
    intervals: [ShadowIntervals; MAX_OCCLUDERS / 4],
    /// One bit for each slot of `cache`, which is set if this test has used the slot's triangle.
    used_mask: u32,
    /// The slot that a new occluder takes when every slot has been used.
    next_eviction: usize,
}

/// The shadows that four triangles cast from one eye.
///
/// A vector from the eye can be written as a weighted sum of the vectors to a triangle's three corners. Each of the
/// three planes gives one of those weights, as its dot product with the vector.
#[derive(Clone, Copy, Default)]
struct ShadowCones([Vec3x4; 3]);

/// The start and end of four shadows on a segment, as fractions of its length. A shadow that misses ends at 0.
#[derive(Clone, Copy, Default)]
struct ShadowIntervals {
    begin: Vec4,
    end: Vec4,
}

impl<'a> OcclusionTest<'a> {
    /// Starts a test that reads and updates `cache`. Each ray that is cast takes 1 from `ray_budget`.
    #[inline]
    pub(crate) fn new(level: &'a Level, cache: &'a mut OccluderCache, ray_budget: &'a mut u32) -> OcclusionTest<'a> {
        let (corners, cones, intervals) = Default::default();
        let mut test =
            OcclusionTest { level, cache, ray_budget, corners, cones, intervals, used_mask: 0, next_eviction: 0 };
        (0..test.cache.count).for_each(|slot| test.load_corners(slot));
        test
    }

    /// Returns whether any point of any segment in `lines` is visible from `eye`. Fails if the budget of rays runs out
    /// first.
    pub(crate) fn is_any_visible(&mut self, eye: Vec3, lines: &[[Vec3; 2]]) -> Result<bool, OutOfRays> {
        (0..self.group_count()).for_each(|group| self.cones[group] = ShadowCones::new(&self.corners[group], eye));
        for &line in lines {
            if self.is_line_visible(eye, line)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether any point of the segment from `a` to `b` is visible. `self.cones` must already be set for `eye`.
    fn is_line_visible(&mut self, eye: Vec3, [a, b]: [Vec3; 2]) -> Result<bool, OutOfRays> {
        let ends = [a - eye, b - eye];
        // Most segments are wholly behind one triangle.
        for group in 0..self.group_count() {
            if let lanes @ 1.. = self.cones[group].covers_line(ends).bitmask() {
                self.used_mask |= 1 << (4 * group as u32 + lanes.trailing_zeros());
                return Ok(false);
            }
        }
        (0..self.group_count()).for_each(|group| self.intervals[group] = self.cones[group].intervals_on(ends));
        let per_metre = 1.0 / a.distance(b).max(3.0 * CRACK_M);
        // These values are all fractions of the segment's length.
        let crack = CRACK_M * per_metre;
        let max_spacing = (MAX_RAY_SPACING_M * per_metre).max(1.0 / MAX_RAYS_PER_LINE);
        let mut hidden_until = 0.0;
        let mut spacing = crack;
        let mut last_ray = f32::MIN;
        while hidden_until < 1.0 - crack {
            if let Some((slot, end)) = furthest_shadow(&self.intervals[..self.group_count()], hidden_until, crack) {
                self.used_mask |= 1 << slot;
                hidden_until = end;
                continue;
            }
            // No cached shadow goes further, so cast a ray just past the hidden part.
            spacing = if hidden_until - last_ray < 2.0 * spacing { max_spacing.min(2.0 * spacing) } else { crack };
            last_ray = hidden_until + spacing;
            hidden_until = 1f32.min(last_ray);
            *self.ray_budget = self.ray_budget.checked_sub(1).ok_or(OutOfRays)?;
            let Some(index) = self.level.find_blocker(eye, a.lerp(b, hidden_until)) else { return Ok(true) };
            let group = self.add_occluder(index) / 4;
            self.cones[group] = ShadowCones::new(&self.corners[group], eye);
            self.intervals[group] = self.cones[group].intervals_on(ends);
        }
        Ok(false)
    }

    /// Caches the level's triangle `index`, marks the triangle as used, and returns its slot. A full cache evicts an
    /// unused triangle if there is one.
    fn add_occluder(&mut self, index: u32) -> usize {
        let OccluderCache { indices, count } = self.cache;
        let slot = indices[..*count].iter().position(|&cached| cached == index).unwrap_or(match *count {
            ..MAX_OCCLUDERS => *count,
            _ if self.used_mask != u32::MAX => self.used_mask.trailing_ones() as usize,
            _ => self.next_eviction % MAX_OCCLUDERS,
        });
        indices[slot] = index;
        *count = (*count).max(slot + 1);
        self.used_mask |= 1 << slot;
        self.next_eviction = slot + 1;
        self.load_corners(slot);
        slot
    }

    /// Copies the corners of the triangle in `slot` into that slot's SIMD lane.
    fn load_corners(&mut self, slot: usize) {
        let Triangle { corners, .. } = self.level.triangle(self.cache.indices[slot]);
        for (wide, corner) in self.corners[slot / 4].iter_mut().zip(corners) {
            (0..3).for_each(|axis| wide[axis][slot % 4] = corner[axis]);
        }
    }

    /// Returns how many groups of four the cached triangles take up.
    fn group_count(&self) -> usize {
        self.cache.count.div_ceil(4)
    }
}

impl Drop for OcclusionTest<'_> {
    /// Evicts the triangles that this test did not use, if the cache is at least half full.
    fn drop(&mut self) {
        if self.cache.count < MAX_OCCLUDERS / 2 {
            return;
        }
        let old_count = std::mem::take(&mut self.cache.count);
        for slot in (0..old_count).filter(|slot| self.used_mask >> slot & 1 == 1) {
            self.cache.indices[self.cache.count] = self.cache.indices[slot];
            self.cache.count += 1;
        }
    }
}

impl ShadowCones {
    /// Computes the shadows that the four triangles with these `corners` cast from `eye`.
    #[inline]
    fn new(corners: &[Vec3x4; 3], eye: Vec3) -> ShadowCones {
        let [a, b, c] = corners.map(|[x, y, z]| [x - eye.x, y - eye.y, z - eye.z]);
        // Using an edge in place of a second corner keeps the precision of a small triangle that is far away.
        let planes = [cross(b, subtract(c, b)), cross(c, subtract(a, c)), cross(a, subtract(b, a))];
        let volume = a[0] * planes[0][0] + a[1] * planes[0][1] + a[2] * planes[0][2];
        // An empty slot, or a triangle that is seen edge on, gives every vector zero weights, and so hides nothing.
        let scale = Vec4::select(volume.abs().cmpgt(Vec4::splat(1e-7)), volume.recip(), Vec4::ZERO);
        ShadowCones(planes.map(|plane| plane.map(|part| part * scale)))
    }

    /// Returns the three corner weights of `point`, which is relative to the eye, and the amount by which their sum
    /// exceeds 1. The point is in a triangle's shadow if none of the four values is negative.
    #[inline]
    fn half_space_values(&self, point: Vec3) -> [Vec4; 4] {
        let [a, b, c] = self.0.map(|[x, y, z]| x * point.x + y * point.y + z * point.z);
        [a, b, c, a + b + c - 1.0]
    }

    /// Returns which of the four triangles hide the whole of a segment, whose ends are relative to the eye.
    #[inline]
    fn covers_line(&self, [from, to]: [Vec3; 2]) -> BVec4A {
        let least = |[a, b, c, d]: [Vec4; 4]| a.min(b).min(c.min(d));
        least(self.half_space_values(from)).min(least(self.half_space_values(to))).cmpge(Vec4::ZERO)
    }

    /// Returns the interval that each triangle shadows on a segment, whose ends are relative to the eye.
    #[inline]
    fn intervals_on(&self, [from, to]: [Vec3; 2]) -> ShadowIntervals {
        let (mut begin, mut end, mut misses) = (Vec4::ZERO, Vec4::ONE, BVec4A::FALSE);
        for (first, last) in self.half_space_values(from).into_iter().zip(self.half_space_values(to)) {
            let (enters, leaves) = (first.cmplt(Vec4::ZERO), last.cmplt(Vec4::ZERO));
            let crossing = first / (first - last);
            begin = begin.max(Vec4::select(enters, crossing, Vec4::ZERO));
            end = end.min(Vec4::select(leaves, crossing, Vec4::ONE));
            misses |= enters & leaves;
        }
        ShadowIntervals { begin, end: Vec4::select(misses | begin.cmpgt(end), Vec4::ZERO, end) }
    }
}

/// Finds the shadow that extends the hidden part of a segment furthest, and returns the shadow's slot and end. The
/// shadow must begin no more than `crack` after `hidden_until`. Returns `None` if no shadow extends the hidden part.
#[inline]
fn furthest_shadow(intervals: &[ShadowIntervals], hidden_until: f32, crack: f32) -> Option<(usize, f32)> {
    let ends = |group: &ShadowIntervals| {
        Vec4::select(group.begin.cmple(Vec4::splat(hidden_until + crack)), group.end, Vec4::ZERO)
    };
    let end =
        Some(intervals.iter().map(ends).fold(Vec4::ZERO, Vec4::max).max_element()).filter(|&end| end > hidden_until)?;
    let lanes = intervals.iter().map(|group| ends(group).cmpeq(Vec4::splat(end)).bitmask());
    lanes
        .enumerate()
        .find(|&(_, lanes)| lanes != 0)
        .map(|(group, mask)| (4 * group + mask.trailing_zeros() as usize, end))
}

#[inline]
fn cross([ax, ay, az]: Vec3x4, [bx, by, bz]: Vec3x4) -> Vec3x4 {
    [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
}

#[inline]
fn subtract([ax, ay, az]: Vec3x4, [bx, by, bz]: Vec3x4) -> Vec3x4 {
    [ax - bx, ay - by, az - bz]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;
    use crate::geometry::cuboid;

    #[test]
    fn a_line_is_visible_exactly_when_a_thousand_rays_say_so_whatever_was_cached() {
        let mut rng = Rng::new(18);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| size * (rng.unit() - 0.5)));
        let soup = (0..900).map(|_| (point(20.0), [(); 3].map(|()| point(5.0))));
        let level =
            Level::new(&Vec::from_iter(soup.map(|(at, corners)| corners.map(|corner| (at + corner).into())))).unwrap();
        let (mut cache, mut counts) = (OccluderCache::default(), [0; 2]);
        for _ in 0..600 {
            let (eye, a) = (point(16.0), point(16.0));
            let b = a + point(4.0);
            let is_clear = |step: i32| !level.blocks(eye.into(), a.lerp(b, step as f32 / 1000.0).into());
            let clear_m = (0..=1000).filter(|&step| is_clear(step)).count() as f32 * a.distance(b) / 1000.0;
            for _ in 0..2 {
                let is_visible =
                    OcclusionTest::new(&level, &mut cache, &mut 1000).is_any_visible(eye, &[[a, b]]).unwrap();
                assert!(if is_visible { clear_m > 0.0 } else { clear_m < 4.0 * CRACK_M }, "{is_visible} {clear_m}");
                counts[usize::from(is_visible)] += 1;
            }
        }
        assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
    }

    #[test]
    fn a_slit_of_three_centimetres_shows_and_a_whole_wall_needs_no_ray_the_second_time() {
        let line = [[Vec3::new(-2.0, 0.5, -1.0), Vec3::new(2.0, 1.5, -1.0)]];
        for (slit, is_visible) in [(0.03, true), (0.0, false)] {
            let wall = |[from, to]: [f64; 2]| cuboid([from, 0.0, 0.0].into(), [to, 3.0, 0.02].into());
            let halves = [[-9.0, 0.3], [0.3 + slit, 9.0]]
                .map(|span| wall(span).map(|face| face.map(|corner| corner.as_vec3().into())));
            let (level, mut cache) = (Level::new(&halves.concat()).unwrap(), OccluderCache::default());
            let mut look = |mut rays| {
                OcclusionTest::new(&level, &mut cache, &mut rays).is_any_visible(Vec3::new(0.0, 1.0, 9.0), &line)
            };
            assert_eq!(
                [look(0), look(9), look(u32::from(is_visible))],
                [Err(OutOfRays), Ok(is_visible), Ok(is_visible)]
            );
        }
    }
}
