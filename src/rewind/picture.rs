//! The rewound ray. Client and server both run this code on the same two frames, which is why they agree.

use glam::{Vec2, Vec3, Vec4};

use super::history::{Frame, LANES, Lanes};
use super::{Body, Hitboxes, Pose};
use crate::geometry::{Ray, Shape};
use crate::protocol::PlayerId;

/// Where a ray first meets a body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// The body, as the view showed it.
    pub body: Body,
    /// An index into [`Hitboxes::parts`].
    pub part: u8,
    /// Metres along the ray.
    pub distance: f32,
}

/// The body that a ray came closest to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NearMiss {
    /// The body, as the view showed it.
    pub body: Body,
    /// An index into [`Hitboxes::parts`].
    pub part: u8,
    /// Metres between the ray and that part; 0 if the ray would have met it, had nothing been in the way.
    pub miss_by: f32,
}

/// The world as one view shows it. A body is in it only if both of the view's ticks have it.
#[derive(Clone, Copy, Debug)]
#[doc(alias("rewound world"))]
pub struct Picture<'a> {
    pub(super) from: &'a Frame,
    pub(super) to: &'a Frame,
    pub(super) fraction: u8,
    /// By mover, how far its riders are shown from where the view has them.
    pub(super) shifts: &'a [Vec3],
}

impl<'a> Picture<'a> {
    /// The living body in a slot.
    pub fn body(&self, id: PlayerId) -> Option<Body> {
        let (from, to) = (self.from.poses().get(id.slot())?, self.to.poses().get(id.slot())?);
        let (from, to) = (from.as_ref()?, to.as_ref()?);
        let body = from.blend(to, self.fraction, id)?;
        if self.shifts.is_empty() {
            return Some(body);
        }
        let shift = |pose: &Pose| {
            self.shifts.get(usize::from(pose.ride.mover)).map_or(Vec3::ZERO, |&it| it * pose.ride.share())
        };
        let share = if from.continuity() == to.continuity() { f32::from(self.fraction) / 256.0 } else { 0.0 };
        let position = Vec3::from(body.position) + shift(from) + (shift(to) - shift(from)) * share;
        Some(Body { position: position.into(), ..body })
    }

    /// The pose that gives a body its stance and life.
    pub(crate) fn pose(&self, id: PlayerId) -> Option<&'a Pose> {
        self.from.poses().get(id.slot())?.as_ref()
    }

    pub(crate) fn shifted(self, shifts: &'a [Vec3]) -> Picture<'a> {
        Picture { shifts, ..self }
    }

    /// Every living body.
    pub fn bodies(&self) -> impl Iterator<Item = Body> + use<'a> {
        let picture = *self;
        (0..self.from.poses().len()).filter_map(move |slot| picture.body(PlayerId(slot as u16)))
    }

    /// The nearest hitbox on `ray` within `range`, among the bodies that `solid` accepts.
    pub fn cast(&self, hitboxes: &Hitboxes, ray: &Ray, range: f32, solid: impl Fn(&Body) -> bool) -> Option<Impact> {
        self.cast_by(Shape::cast, hitboxes, ray, range, solid)
    }

    /// As [`cast`](Self::cast), but a ray meets a hitbox that it starts in, at once, if it goes deeper into it.
    pub(crate) fn cast_point_blank(
        &self,
        hitboxes: &Hitboxes,
        ray: &Ray,
        range: f32,
        solid: impl Fn(&Body) -> bool,
    ) -> Option<Impact> {
        let meet = |shape: &Shape, ray: &Ray| shape.cast(ray).or_else(|| shape.swallows(ray).then_some(0.0));
        self.cast_by(meet, hitboxes, ray, range, solid)
    }

    #[inline]
    fn cast_by(
        &self,
        meet: impl Fn(&Shape, &Ray) -> Option<f32>,
        hitboxes: &Hitboxes,
        ray: &Ray,
        range: f32,
        solid: impl Fn(&Body) -> bool,
    ) -> Option<Impact> {
        let mut nearest: Option<Impact> = None;
        self.scan(hitboxes, ray, 0.0, |body, along| {
            let limit = nearest.map_or(range, |impact| impact.distance);
            if along - hitboxes.bound_radius < limit
                && solid(&body)
                && let Some((part, distance)) = hitboxes.least(&body, ray, &meet)
                && distance < limit
            {
                nearest = Some(Impact { body, part, distance });
            }
            0.0
        });
        nearest
    }

    /// A hitbox that holds `point`, among the bodies that `counts` accepts.
    pub(crate) fn containing(
        &self,
        hitboxes: &Hitboxes,
        point: [f32; 3],
        counts: impl Fn(&Body) -> bool,
    ) -> Option<Impact> {
        let (ray, mut found) = (Ray { origin: point, direction: [0.0, 1.0, 0.0] }, None);
        self.scan(hitboxes, &ray, 0.0, |body, _| {
            if counts(&body)
                && let Some((part, 0.0)) = hitboxes.least(&body, &ray, |shape, ray| Some(shape.gap(ray, 0.0)))
            {
                found = found.or(Some(Impact { body, part, distance: 0.0 }));
            }
            0.0
        });
        found
    }

    /// The hitbox ahead that passes closest to the first `range` metres of `ray`, among the bodies that `counts`
    /// accepts.
    pub fn near_miss(
        &self,
        hitboxes: &Hitboxes,
        ray: &Ray,
        range: f32,
        counts: impl Fn(&Body) -> bool,
    ) -> Option<NearMiss> {
        self.nearer_than(f32::INFINITY, hitboxes, ray, range, |body, along| along > 0.0 && counts(body))
    }

    /// The same, if it is nearer than `least`. `counts` is also told how far along the ray each body is.
    pub(crate) fn nearer_than(
        &self,
        mut least: f32,
        hitboxes: &Hitboxes,
        ray: &Ray,
        range: f32,
        counts: impl Fn(&Body, f32) -> bool,
    ) -> Option<NearMiss> {
        let mut nearest = None;
        self.scan(hitboxes, ray, least, |body, along| {
            if along - range - hitboxes.bound_radius < least
                && counts(&body, along)
                && let Some((part, miss_by)) = hitboxes.least(&body, ray, |shape, ray| Some(shape.gap(ray, range)))
                && miss_by < least
            {
                (nearest, least) = (Some(NearMiss { body, part, miss_by }), miss_by);
            }
            least
        });
        nearest
    }

    /// Calls `visit`, in order of slot, for each body whose bounds are within `slack` of the ray, with its distance
    /// along the ray. `visit` returns the slack for the bodies that follow.
    #[inline]
    fn scan(&self, hitboxes: &Hitboxes, ray: &Ray, mut slack: f32, mut visit: impl FnMut(Body, f32) -> f32) {
        const GROUPS: usize = u64::BITS as usize / LANES;
        let (origin, direction) = (Vec3::from(ray.origin) - Vec3::Y * hitboxes.bound_height, Vec3::from(ray.direction));
        let width = hitboxes.bound_width + self.shifts.iter().map(|it| it.x.abs() + it.z.abs()).fold(0.0, f32::max);
        for (block, (from, to)) in self.from.lanes.chunks(GROUPS).zip(self.to.lanes.chunks(GROUPS)).enumerate() {
            let strip = Strip::around(ray, width + slack);
            let groups = from.iter().zip(to).rev();
            let mut near = groups.fold(0, |near, (from, to)| near << LANES | u64::from(strip.touches(from, to)));
            while near != 0 {
                let id = PlayerId((block * GROUPS * LANES) as u16 + near.trailing_zeros() as u16);
                near &= near - 1;
                let Some(body) = self.body(id) else { continue };
                let (offset, reach) = (Vec3::from(body.position) - origin, hitboxes.bound_radius + slack);
                let along = offset.dot(direction);
                if (along >= -reach) & ((offset - direction * along).length_squared() <= reach * reach) {
                    slack = visit(body, along);
                }
            }
        }
    }
}

/// The ground on both sides of a ray's line, as seen from above. Nearly every body is outside it at both ticks, and so
/// is never blended.
struct Strip {
    across: Vec2,
    /// Its edges, measured along `across`.
    low: Vec4,
    high: Vec4,
}

impl Strip {
    #[inline]
    fn around(ray: &Ray, half_width: f32) -> Strip {
        let across = Vec2::new(-ray.direction[2], ray.direction[0]).normalize_or(Vec2::X);
        let middle = across.dot(Vec2::new(ray.origin[0], ray.origin[2]));
        Strip { across, low: Vec4::splat(middle - half_width), high: Vec4::splat(middle + half_width) }
    }

    /// A bit for each lane that is in the strip at either tick, or crosses it between them.
    #[inline]
    fn touches(&self, from: &Lanes, to: &Lanes) -> u32 {
        let [from, to] = [from, to].map(|lanes| lanes.x * self.across.x + lanes.z * self.across.y);
        ((from.cmpge(self.low) | to.cmpge(self.low)) & (from.cmple(self.high) | to.cmple(self.high))).bitmask()
    }
}
