//! Whether the level hides the whole of a line from a point.
//!
//! A triangle's shadow on a line is one stretch of it, which is found with no ray. So the triangles that hid a line the
//! last time are tried first, four at once, and a ray is cast only into a gap that they leave.

use glam::{BVec4A, Vec3, Vec4};

use super::{Level, Triangle};

/// The most triangles in use at once.
const MOST: usize = 32;
/// A gap between two shadows that is narrower than this is rounding.
const CRACK_M: f32 = 0.01;
/// Rays that go on meeting slivers are spread out, up to this far apart.
const WIDEST_STRIDE_M: f32 = 0.16;
/// Those of a longer line are spread further, so that it takes about this many at most.
const MOST_RAYS: f32 = 64.0;

/// The triangles that have lately hidden something, by their numbers in one level.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blockers {
    numbers: [u32; MOST],
    count: usize,
}

/// There are no rays left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OutOfRays;

/// Four vectors, as their Xs, their Ys and their Zs.
type Wide = [Vec4; 3];

/// One look at a level. When it is dropped, [`Blockers`] that are filling up keep only those that were of use.
pub(crate) struct Shadows<'a> {
    level: &'a Level,
    blockers: &'a mut Blockers,
    rays: &'a mut u32,
    corners: [[Wide; 3]; MOST / 4],
    /// From the eye that is being tried, and on the line that is.
    cones: [Cones; MOST / 4],
    stretches: [Stretches; MOST / 4],
    /// A bit for each blocker.
    used: u32,
    /// The place that a new blocker takes when all are of use.
    turn: usize,
}

/// Four triangles as seen from one point. Each plane gives the weight of one corner in a vector from there.
#[derive(Clone, Copy, Default)]
struct Cones([Wide; 3]);

/// Where four shadows begin and end on a line, from 0 to 1.
#[derive(Clone, Copy, Default)]
struct Stretches {
    begin: Vec4,
    end: Vec4,
}

impl<'a> Shadows<'a> {
    /// Each ray that it casts is taken from `rays`.
    #[inline]
    pub(crate) fn new(level: &'a Level, blockers: &'a mut Blockers, rays: &'a mut u32) -> Shadows<'a> {
        let (corners, cones, stretches) = Default::default();
        let mut shadows = Shadows { level, blockers, rays, corners, cones, stretches, used: 0, turn: 0 };
        (0..shadows.blockers.count).for_each(|place| shadows.load(place));
        shadows
    }

    /// Whether any point of any of `lines` can be seen from `eye`.
    pub(crate) fn shows(&mut self, eye: Vec3, lines: &[[Vec3; 2]]) -> Result<bool, OutOfRays> {
        (0..self.groups()).for_each(|group| self.cones[group] = Cones::new(&self.corners[group], eye));
        for &line in lines {
            if self.shows_line(eye, line)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn shows_line(&mut self, eye: Vec3, [a, b]: [Vec3; 2]) -> Result<bool, OutOfRays> {
        let ends = [a - eye, b - eye];
        // Most lines are behind one triangle.
        for group in 0..self.groups() {
            if let lanes @ 1.. = self.cones[group].hide(ends).bitmask() {
                self.used |= 1 << (4 * group as u32 + lanes.trailing_zeros());
                return Ok(false);
            }
        }
        (0..self.groups()).for_each(|group| self.stretches[group] = self.cones[group].on(ends));
        let per_metre = 1.0 / a.distance(b).max(3.0 * CRACK_M);
        let (crack, widest) = (CRACK_M * per_metre, (WIDEST_STRIDE_M * per_metre).max(1.0 / MOST_RAYS));
        let (mut hidden, mut stride, mut last_ray) = (0.0, crack, f32::MIN);
        while hidden < 1.0 - crack {
            if let Some((place, end)) = furthest(&self.stretches[..self.groups()], hidden, crack) {
                (self.used, hidden) = (self.used | 1 << place, end);
                continue;
            }
            stride = if hidden - last_ray < 2.0 * stride { widest.min(2.0 * stride) } else { crack };
            (hidden, last_ray) = (1f32.min(hidden + stride), hidden + stride);
            *self.rays = self.rays.checked_sub(1).ok_or(OutOfRays)?;
            let Some(number) = self.level.blocker(eye, a.lerp(b, hidden)) else { return Ok(true) };
            let group = self.keep(number) / 4;
            self.cones[group] = Cones::new(&self.corners[group], eye);
            self.stretches[group] = self.cones[group].on(ends);
        }
        Ok(false)
    }

    /// Returns its place.
    fn keep(&mut self, number: u32) -> usize {
        let Blockers { numbers, count } = self.blockers;
        let place = numbers[..*count].iter().position(|&it| it == number).unwrap_or(match *count {
            ..MOST => *count,
            _ if self.used != u32::MAX => self.used.trailing_ones() as usize,
            _ => self.turn % MOST,
        });
        (numbers[place], *count) = (number, (*count).max(place + 1));
        (self.used, self.turn) = (self.used | 1 << place, place + 1);
        self.load(place);
        place
    }

    fn load(&mut self, place: usize) {
        let Triangle { corners, .. } = self.level.triangle(self.blockers.numbers[place]);
        for (wide, corner) in self.corners[place / 4].iter_mut().zip(corners) {
            (0..3).for_each(|axis| wide[axis][place % 4] = corner[axis]);
        }
    }

    fn groups(&self) -> usize {
        self.blockers.count.div_ceil(4)
    }
}

impl Drop for Shadows<'_> {
    fn drop(&mut self) {
        if self.blockers.count < MOST / 2 {
            return;
        }
        let all = std::mem::take(&mut self.blockers.count);
        for place in (0..all).filter(|place| self.used >> place & 1 == 1) {
            self.blockers.numbers[self.blockers.count] = self.blockers.numbers[place];
            self.blockers.count += 1;
        }
    }
}

impl Cones {
    #[inline]
    fn new(corners: &[Wide; 3], eye: Vec3) -> Cones {
        let [a, b, c] = corners.map(|[x, y, z]| [x - eye.x, y - eye.y, z - eye.z]);
        // An edge in place of a second corner keeps the precision of a small triangle that is far away.
        let planes = [cross(b, less(c, b)), cross(c, less(a, c)), cross(a, less(b, a))];
        let volume = a[0] * planes[0][0] + a[1] * planes[0][1] + a[2] * planes[0][2];
        // An empty place, or a triangle that is seen edge on, gives every vector no weight, and so hides nothing.
        let scale = Vec4::select(volume.abs().cmpgt(Vec4::splat(1e-7)), volume.recip(), Vec4::ZERO);
        Cones(planes.map(|plane| plane.map(|part| part * scale)))
    }

    /// A point is in a shadow if none of these is negative: its three weights, and how far their sum is over 1.
    #[inline]
    fn depths(&self, point: Vec3) -> [Vec4; 4] {
        let [a, b, c] = self.0.map(|[x, y, z]| x * point.x + y * point.y + z * point.z);
        [a, b, c, a + b + c - 1.0]
    }

    /// Which of the four hide the whole of a line.
    #[inline]
    fn hide(&self, [from, to]: [Vec3; 2]) -> BVec4A {
        let least = |[a, b, c, d]: [Vec4; 4]| a.min(b).min(c.min(d));
        least(self.depths(from)).min(least(self.depths(to))).cmpge(Vec4::ZERO)
    }

    #[inline]
    fn on(&self, [from, to]: [Vec3; 2]) -> Stretches {
        let (mut begin, mut end, mut misses) = (Vec4::ZERO, Vec4::ONE, BVec4A::FALSE);
        for (first, last) in self.depths(from).into_iter().zip(self.depths(to)) {
            let (enters, leaves, crossing) = (first.cmplt(Vec4::ZERO), last.cmplt(Vec4::ZERO), first / (first - last));
            begin = begin.max(Vec4::select(enters, crossing, Vec4::ZERO));
            end = end.min(Vec4::select(leaves, crossing, Vec4::ONE));
            misses |= enters & leaves;
        }
        Stretches { begin, end: Vec4::select(misses | begin.cmpgt(end), Vec4::ZERO, end) }
    }
}

/// Of the shadows that go on from the point `hidden`, the place of the one that goes furthest, and where it ends.
#[inline]
fn furthest(stretches: &[Stretches], hidden: f32, crack: f32) -> Option<(usize, f32)> {
    let ends = |it: &Stretches| Vec4::select(it.begin.cmple(Vec4::splat(hidden + crack)), it.end, Vec4::ZERO);
    let end = Some(stretches.iter().map(ends).fold(Vec4::ZERO, Vec4::max).max_element()).filter(|&end| end > hidden)?;
    let lanes = stretches.iter().map(|it| ends(it).cmpeq(Vec4::splat(end)).bitmask());
    lanes.enumerate().find(|&(_, lanes)| lanes != 0).map(|(group, it)| (4 * group + it.trailing_zeros() as usize, end))
}

#[inline]
fn cross([ax, ay, az]: Wide, [bx, by, bz]: Wide) -> Wide {
    [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
}

#[inline]
fn less([ax, ay, az]: Wide, [bx, by, bz]: Wide) -> Wide {
    [ax - bx, ay - by, az - bz]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;
    use crate::geometry::cuboid;

    #[test]
    fn a_line_shows_just_when_a_thousand_rays_say_so_whatever_was_remembered() {
        let mut rng = Rng::new(18);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| size * (rng.unit() - 0.5)));
        let soup = (0..900).map(|_| (point(20.0), [(); 3].map(|()| point(5.0))));
        let level = Level::new(&Vec::from_iter(soup.map(|(at, it)| it.map(|it| (at + it).into())))).unwrap();
        let (mut blockers, mut counts) = (Blockers::default(), [0; 2]);
        for _ in 0..600 {
            let (eye, a) = (point(16.0), point(16.0));
            let b = a + point(4.0);
            let is_clear = |step: i32| !level.blocks(eye.into(), a.lerp(b, step as f32 / 1000.0).into());
            let clear_m = (0..=1000).filter(|&step| is_clear(step)).count() as f32 * a.distance(b) / 1000.0;
            for _ in 0..2 {
                let shows = Shadows::new(&level, &mut blockers, &mut 1000).shows(eye, &[[a, b]]).unwrap();
                assert!(if shows { clear_m > 0.0 } else { clear_m < 4.0 * CRACK_M }, "{shows} {clear_m}");
                counts[usize::from(shows)] += 1;
            }
        }
        assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
    }

    #[test]
    fn a_slit_of_three_centimetres_shows_and_a_whole_wall_needs_no_ray_the_second_time() {
        let line = [[Vec3::new(-2.0, 0.5, -1.0), Vec3::new(2.0, 1.5, -1.0)]];
        for (slit, shows) in [(0.03, true), (0.0, false)] {
            let wall = |[from, to]: [f64; 2]| cuboid([from, 0.0, 0.0].into(), [to, 3.0, 0.02].into());
            let halves = [[-9.0, 0.3], [0.3 + slit, 9.0]].map(|it| wall(it).map(|it| it.map(|it| it.as_vec3().into())));
            let (level, mut blockers) = (Level::new(&halves.concat()).unwrap(), Blockers::default());
            let mut look =
                |mut rays| Shadows::new(&level, &mut blockers, &mut rays).shows(Vec3::new(0.0, 1.0, 9.0), &line);
            assert_eq!([look(0), look(9), look(u32::from(shows))], [Err(OutOfRays), Ok(shows), Ok(shows)]);
        }
    }
}
