//! The parts of a body that can be hit, for each stance.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Body;
use crate::geometry::{Ray, Shape, tilt, turn};

/// One named part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hitbox {
    /// Its name in verdicts.
    pub name: String,
    /// Relative to the feet of a body that faces -Z.
    pub shape: Shape,
    /// Damage to this part is multiplied by it.
    pub multiplier: f32,
    /// The point about which it tilts with the body's pitch, if it does.
    pub pivot: Option<[f32; 3]>,
}

impl Hitbox {
    /// A part that takes plain damage.
    pub fn new(name: impl Into<String>, shape: Shape) -> Hitbox {
        Hitbox { name: name.into(), shape, multiplier: 1.0, pivot: None }
    }

    /// Where a point goes when the part is tilted by `pitch`. With a negated one, where it comes from.
    fn tilted(&self, point: Vec3, pitch: i32) -> Vec3 {
        self.pivot.map(Vec3::from).map_or(point, |pivot| pivot + tilt(pitch)(point - pivot))
    }

    /// Two balls that hold it at any pitch.
    fn balls(&self) -> [(Vec3, f32); 2] {
        let (a, b, radius) = self.shape.as_capsule();
        [a, b].map(|end| self.pivot.map(Vec3::from).map_or((end, radius), |it| (it, it.distance(end) + radius)))
    }
}

/// A list of parts for each stance. A door or a crate is one more stance.
#[derive(Clone, Debug, PartialEq)]
pub struct Hitboxes {
    stances: Vec<Vec<Hitbox>>,
    /// One sphere, this far above the feet, holds every part of every stance at any yaw.
    pub(super) bound_height: f32,
    pub(super) bound_radius: f32,
    /// So does an upright cylinder of this radius.
    pub(super) bound_width: f32,
    turns: bool,
    /// The names of the last stances, which are those of kinds of entity.
    kinds: Vec<String>,
}

/// One part of one body, and the way between its own space and the world's.
pub(crate) struct PlacedPart<'a> {
    pub(crate) number: u8,
    part: &'a Hitbox,
    body: Body<()>,
}

impl PlacedPart<'_> {
    /// As [`Shape::nearest`], in the world.
    pub(crate) fn nearest(&self, point: Vec3) -> Vec3 {
        self.to_world(self.part.shape.nearest(self.to_own(point)))
    }

    /// As [`Shape::facing`], in the world.
    pub(crate) fn facing(&self, point: Vec3) -> [Vec3; 3] {
        self.part.shape.facing(self.to_own(point)).map(|it| self.to_world(it))
    }

    /// As [`Shape::normal`], in the world.
    pub(crate) fn normal(&self, point: Vec3) -> Vec3 {
        let own = self.part.shape.normal(self.to_own(point));
        turn(self.body.yaw)(if self.part.pivot.is_some() { tilt(self.body.pitch.into())(own) } else { own })
    }

    fn to_own(&self, point: Vec3) -> Vec3 {
        let upright = turn(self.body.yaw.wrapping_neg())(point - Vec3::from(self.body.position));
        self.part.tilted(upright, -i32::from(self.body.pitch))
    }

    fn to_world(&self, point: Vec3) -> Vec3 {
        Vec3::from(self.body.position) + turn(self.body.yaw)(self.part.tilted(point, self.body.pitch.into()))
    }
}

impl Hitboxes {
    /// `stances[n]` holds the parts of a body whose [`Pose::stance`](super::Pose::stance) is `n`, 256 at most.
    pub fn new(mut stances: Vec<Vec<Hitbox>>) -> Hitboxes {
        stances.iter_mut().for_each(|parts| parts.truncate(256));
        let balls = || stances.iter().flatten().flat_map(Hitbox::balls);
        let low = balls().map(|(centre, radius)| centre.y - radius).fold(0.0, f32::min);
        let high = balls().map(|(centre, radius)| centre.y + radius).fold(0.0, f32::max);
        let bound_height = low.midpoint(high);
        let reach =
            balls().map(|(centre, radius)| centre.distance(Vec3::Y * bound_height) + radius).fold(0.0, f32::max);
        let width = balls().map(|(centre, radius)| centre.with_y(0.0).length() + radius).fold(0.0, f32::max);
        let turns = stances.iter().flatten().any(|part| part.shape.turns() || part.pivot.is_some());
        // It covers the rounding of the quick tests, which are coarser than the exact one.
        let margin = 0.02;
        let (bound_radius, bound_width) = (reach + margin, width + margin);
        Hitboxes { stances, bound_height, bound_radius, bound_width, turns, kinds: Vec::new() }
    }

    /// The same, with names for its last stances.
    pub(crate) fn with_kinds(self, kinds: Vec<String>) -> Hitboxes {
        Hitboxes { kinds, ..self }
    }

    pub(crate) fn kind_name(&self, kind: u8) -> Option<&str> {
        self.kinds.get(usize::from(kind)).map(String::as_str)
    }

    pub(crate) fn stances(&self) -> &[Vec<Hitbox>] {
        &self.stances
    }

    /// Whether any part of `body` may be within `metres` of `point`.
    pub(crate) fn may_reach<Id>(&self, body: &Body<Id>, point: Vec3, metres: f32) -> bool {
        (Vec3::from(body.position) + Vec3::Y * self.bound_height).distance(point) <= self.bound_radius + metres
    }

    /// How high a stance's parts can reach, and how far from its axis.
    pub(crate) fn extent(&self, stance: u8) -> (f32, f32) {
        let balls = self.parts(stance).iter().flat_map(Hitbox::balls);
        balls.fold((0.0, 0.0), |(height, width), (centre, radius)| {
            (height.max(centre.y + radius), width.max(centre.with_y(0.0).length() + radius))
        })
    }

    pub(crate) fn parts_of<'a, Id>(&'a self, body: &Body<Id>) -> impl Iterator<Item = PlacedPart<'a>> + use<'a, Id> {
        let body = body.with_id(());
        (0..=u8::MAX).zip(self.parts(body.stance)).map(move |(number, part)| PlacedPart { number, part, body })
    }

    /// The parts of a stance; none if there is no such stance.
    pub fn parts(&self, stance: u8) -> &[Hitbox] {
        self.stances.get(usize::from(stance)).map_or(&[], Vec::as_slice)
    }

    /// Each part of `body` as a capsule in the world: the part, its two ends and its radius. A box is given as the
    /// sphere around it.
    pub fn placed<Id>(&self, body: &Body<Id>) -> impl Iterator<Item = (&Hitbox, [f32; 3], [f32; 3], f32)> {
        let (rotate, feet) = (turn(if self.turns { body.yaw } else { 0 }), Vec3::from(body.position));
        let pitch = body.pitch.into();
        self.parts(body.stance).iter().map(move |part| {
            let (a, b, radius) = part.shape.as_capsule();
            let [a, b] = [a, b].map(|end| (feet + rotate(part.tilted(end, pitch))).into());
            (part, a, b, radius)
        })
    }

    /// The part of `body` with the least `measure`, which is given `ray` in the body's own space.
    pub(super) fn nearest_part<Id>(
        &self,
        body: &Body<Id>,
        ray: &Ray,
        measure: impl Fn(&Shape, &Ray) -> Option<f32>,
    ) -> Option<(u8, f32)> {
        let rotate = turn(if self.turns { body.yaw.wrapping_neg() } else { 0 });
        let origin = rotate(Vec3::from(ray.origin) - Vec3::from(body.position)).into();
        let local = Ray { origin, direction: rotate(ray.direction.into()).into() };
        let for_part = |part: &Hitbox| match (part.pivot, -i32::from(body.pitch)) {
            (Some(_), back) => Ray {
                origin: part.tilted(origin.into(), back).into(),
                direction: tilt(back)(local.direction.into()).into(),
            },
            (None, _) => local,
        };
        let measured = (0..=u8::MAX).zip(self.parts(body.stance));
        measured
            .filter_map(|(index, part)| Some((index, measure(&part.shape, &for_part(part))?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
