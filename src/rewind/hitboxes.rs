//! Defines hitboxes, which are the parts of a body that a shot can hit. Each stance of a player, such as standing or
//! crouched, and each kind of entity (an object that the game spawns) has its own set. The shapes are given in the
//! body's local space, and this file converts rays and points between local space and world space. Ray casts, blasts
//! and melee attacks all use these conversions.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Body;
use crate::geometry::{Ray, Shape, pitch_rotation, yaw_rotation};

/// One named part of a body, such as the head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hitbox {
    /// The part's name in the shot log and in damage events.
    pub name: String,
    /// The part's shape, in metres from the feet of a body that faces -Z.
    pub shape: Shape,
    /// The factor by which damage to this part is multiplied.
    pub multiplier: f32,
    /// The point about which the part tilts with the body's pitch. If unset, the part ignores the pitch.
    pub pivot: Option<[f32; 3]>,
}

impl Hitbox {
    /// Returns a hitbox with a damage multiplier of 1 and no pivot.
    pub fn new(name: impl Into<String>, shape: Shape) -> Hitbox {
        Hitbox { name: name.into(), shape, multiplier: 1.0, pivot: None }
    }

    /// Returns `point` rotated by `pitch` about the pivot, or unchanged if there is no pivot. A negated `pitch` undoes
    /// the rotation. `pitch` is in 65,536ths of a half turn, and is positive upwards.
    fn tilt_about_pivot(&self, point: Vec3, pitch: i32) -> Vec3 {
        self.pivot.map(Vec3::from).map_or(point, |pivot| pivot + pitch_rotation(pitch)(point - pivot))
    }

    /// Returns the centre and radius of two spheres, one for each end of the hitbox. Any convex volume that contains
    /// both spheres contains the hitbox at every pitch.
    fn bounding_spheres(&self) -> [(Vec3, f32); 2] {
        let (a, b, radius) = self.shape.as_capsule();
        [a, b]
            .map(|end| self.pivot.map(Vec3::from).map_or((end, radius), |pivot| (pivot, pivot.distance(end) + radius)))
    }
}

/// The hitboxes of every stance. A stance is one numbered set of hitboxes, such as that of a standing player or a
/// crouched player. An object such as a door or a crate is given a stance of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Hitboxes {
    stances: Vec<Vec<Hitbox>>,
    /// The height above the feet, in metres, of the centre of a bounding sphere. The sphere contains every hitbox of
    /// every stance at any yaw.
    pub(super) bound_height: f32,
    /// The radius of that bounding sphere, in metres.
    pub(super) bound_radius: f32,
    /// The radius in metres of an upright cylinder around the feet that also contains every hitbox.
    pub(super) bound_width: f32,
    /// Whether any hitbox changes when its body turns. If none does, ray casts skip the rotation.
    depends_on_yaw: bool,
    /// The name of each kind of entity, indexed by kind. The kinds' hitboxes are the last stances.
    entity_kind_names: Vec<String>,
}

/// One hitbox of one body, which answers geometric queries in world space.
pub(crate) struct WorldHitbox<'a> {
    /// The hitbox's index within its stance.
    pub(crate) number: u8,
    part: &'a Hitbox,
    body: Body<()>,
}

impl WorldHitbox<'_> {
    /// Returns the point of the hitbox that is nearest to `point`. Both points are in world space.
    pub(crate) fn nearest(&self, point: Vec3) -> Vec3 {
        self.to_world(self.part.shape.nearest(self.to_local(point)))
    }

    /// Returns three points of the hitbox in world space: the nearest to `point` overall, and the nearest on each of
    /// the hitbox's two ends. The ends are a capsule's two spheres, or a box's bottom and top. A blast tries all three
    /// points, since cover may hide the nearest.
    pub(crate) fn nearest_points(&self, point: Vec3) -> [Vec3; 3] {
        self.part.shape.nearest_points(self.to_local(point)).map(|local| self.to_world(local))
    }

    /// Returns the outward unit normal at `point`, which must be on the hitbox's surface. Both are in world space.
    pub(crate) fn normal(&self, point: Vec3) -> Vec3 {
        let local_normal = self.part.shape.normal(self.to_local(point));
        yaw_rotation(self.body.yaw)(if self.part.pivot.is_some() {
            pitch_rotation(self.body.pitch.into())(local_normal)
        } else {
            local_normal
        })
    }

    /// Converts `point` from world space to the space in which the hitbox's shape is defined.
    fn to_local(&self, point: Vec3) -> Vec3 {
        let upright = yaw_rotation(self.body.yaw.wrapping_neg())(point - Vec3::from(self.body.position));
        self.part.tilt_about_pivot(upright, -i32::from(self.body.pitch))
    }

    /// Converts `point` from the space in which the hitbox's shape is defined to world space.
    fn to_world(&self, point: Vec3) -> Vec3 {
        Vec3::from(self.body.position)
            + yaw_rotation(self.body.yaw)(self.part.tilt_about_pivot(point, self.body.pitch.into()))
    }
}

impl Hitboxes {
    /// Returns a table in which `stances[n]` holds the hitboxes of a body whose [`Pose::stance`](super::Pose::stance)
    /// is `n`. Only the first 256 hitboxes of each stance are kept.
    pub fn new(mut stances: Vec<Vec<Hitbox>>) -> Hitboxes {
        stances.iter_mut().for_each(|parts| parts.truncate(256));
        let bounding_spheres = || stances.iter().flatten().flat_map(Hitbox::bounding_spheres);
        let low = bounding_spheres().map(|(centre, radius)| centre.y - radius).fold(0.0, f32::min);
        let high = bounding_spheres().map(|(centre, radius)| centre.y + radius).fold(0.0, f32::max);
        let bound_height = low.midpoint(high);
        let reach = bounding_spheres()
            .map(|(centre, radius)| centre.distance(Vec3::Y * bound_height) + radius)
            .fold(0.0, f32::max);
        let width = bounding_spheres().map(|(centre, radius)| centre.with_y(0.0).length() + radius).fold(0.0, f32::max);
        let depends_on_yaw = stances.iter().flatten().any(|part| part.shape.changes_with_yaw() || part.pivot.is_some());
        // The margin, in metres, covers rounding in the broad phase, which is less precise than the exact test.
        let margin = 0.02;
        let bound_radius = reach + margin;
        let bound_width = width + margin;
        Hitboxes { stances, bound_height, bound_radius, bound_width, depends_on_yaw, entity_kind_names: Vec::new() }
    }

    /// Returns the same hitboxes with names for the kinds of entity, whose hitboxes are the last stances.
    pub(crate) fn with_kinds(self, entity_kind_names: Vec<String>) -> Hitboxes {
        Hitboxes { entity_kind_names, ..self }
    }

    /// Returns the name of the kind of entity that has the number `kind`, or `None` if there is no such kind.
    pub(crate) fn kind_name(&self, kind: u8) -> Option<&str> {
        self.entity_kind_names.get(usize::from(kind)).map(String::as_str)
    }

    /// Returns the hitboxes of every stance, indexed by stance.
    pub(crate) fn stances(&self) -> &[Vec<Hitbox>] {
        &self.stances
    }

    /// Returns whether any hitbox of `body` may be within `metres` of `point`. This tests only the bounding sphere.
    pub(crate) fn may_be_within<Id>(&self, body: &Body<Id>, point: Vec3, metres: f32) -> bool {
        (Vec3::from(body.position) + Vec3::Y * self.bound_height).distance(point) <= self.bound_radius + metres
    }

    /// Returns how far the hitboxes of `stance` can reach above the feet, and how far from the body's vertical axis.
    /// Both are in metres.
    pub(crate) fn extent(&self, stance: u8) -> (f32, f32) {
        let bounding_spheres = self.parts(stance).iter().flat_map(Hitbox::bounding_spheres);
        bounding_spheres.fold((0.0, 0.0), |(height, width), (centre, radius)| {
            (height.max(centre.y + radius), width.max(centre.with_y(0.0).length() + radius))
        })
    }

    /// Returns each hitbox of `body`, for queries in world space.
    pub(crate) fn world_hitboxes<'a, Id>(
        &'a self,
        body: &Body<Id>,
    ) -> impl Iterator<Item = WorldHitbox<'a>> + use<'a, Id> {
        let body = body.with_id(());
        (0..=u8::MAX).zip(self.parts(body.stance)).map(move |(number, part)| WorldHitbox { number, part, body })
    }

    /// Returns the hitboxes of `stance`, or an empty list if there is no such stance.
    pub fn parts(&self, stance: u8) -> &[Hitbox] {
        self.stances.get(usize::from(stance)).map_or(&[], Vec::as_slice)
    }

    /// Returns each hitbox of `body` as a capsule in world space: the hitbox, the capsule's two ends and its radius. A
    /// box is returned as the sphere around it.
    pub fn placed<Id>(&self, body: &Body<Id>) -> impl Iterator<Item = (&Hitbox, [f32; 3], [f32; 3], f32)> {
        let rotate = yaw_rotation(if self.depends_on_yaw { body.yaw } else { 0 });
        let feet = Vec3::from(body.position);
        let pitch = body.pitch.into();
        self.parts(body.stance).iter().map(move |part| {
            let (a, b, radius) = part.shape.as_capsule();
            let [a, b] = [a, b].map(|end| (feet + rotate(part.tilt_about_pivot(end, pitch))).into());
            (part, a, b, radius)
        })
    }

    /// Returns the index of the hitbox of `body` for which `measure` is smallest, and that measurement. `measure`
    /// receives each hitbox's shape, and `ray` converted to the shape's space. `measure` returns `None` to skip a
    /// hitbox, and the result is `None` if every hitbox is skipped.
    pub(super) fn nearest_part<Id>(
        &self,
        body: &Body<Id>,
        ray: &Ray,
        measure: impl Fn(&Shape, &Ray) -> Option<f32>,
    ) -> Option<(u8, f32)> {
        let rotate = yaw_rotation(if self.depends_on_yaw { body.yaw.wrapping_neg() } else { 0 });
        let origin = rotate(Vec3::from(ray.origin) - Vec3::from(body.position)).into();
        let local = Ray { origin, direction: rotate(ray.direction.into()).into() };
        let inverse_pitch = -i32::from(body.pitch);
        let ray_for_part = |part: &Hitbox| match part.pivot {
            Some(_) => Ray {
                origin: part.tilt_about_pivot(origin.into(), inverse_pitch).into(),
                direction: pitch_rotation(inverse_pitch)(local.direction.into()).into(),
            },
            None => local,
        };
        let numbered_parts = (0..=u8::MAX).zip(self.parts(body.stance));
        numbered_parts
            .filter_map(|(index, part)| Some((index, measure(&part.shape, &ray_for_part(part))?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
