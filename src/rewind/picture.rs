//! Defines [`Picture`], which is the world rewound to one view, and casts rays against its bodies. A view is the past
//! moment on a client's screen, as two ticks and a fraction between them. A *body* is a player or an entity, which is
//! an object that the game spawns. A *frame* holds every body at one tick, indexed by slot.
//!
//! The client and the server both run this code on the same two frames, which is why they agree on every hit.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};

use super::history::{Frame, LANES, Lanes};
use super::{Body, BodyId, BodyState, EntityId, Hitboxes};
use crate::geometry::{Ray, Shape};
use crate::protocol::PlayerId;

/// The place where a ray first meets a body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact<Id = PlayerId> {
    /// The body, as the view showed it.
    pub body: Body<Id>,
    /// The hitbox that was met, as an index into [`Hitboxes::parts`].
    pub part: u8,
    /// The distance along the ray, in metres.
    pub distance: f32,
}

impl Impact<BodyId> {
    /// Returns the impact under its player's id, or `None` if the body is an entity.
    pub(crate) fn on_player(&self) -> Option<Impact> {
        Some(Impact { body: self.body.as_player()?, part: self.part, distance: self.distance })
    }
}

/// The player that a ray came closest to without hitting.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NearMiss {
    /// The player's body, as the view showed it.
    pub body: Body,
    /// The nearest hitbox, as an index into [`Hitboxes::parts`].
    pub part: u8,
    /// The gap between the ray and that hitbox, in metres. The gap is 0 if the ray would have hit but for an obstacle.
    pub miss_by: f32,
}

/// Selects the bodies that a query tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BodyFilter {
    Players,
    Entities,
    All,
}

/// What a ray does with a hitbox that it starts inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StartInside {
    /// The ray hits the hitbox at a distance of 0, unless the ray points away. This makes point-blank shots hit.
    Hits,
    /// The ray ignores the hitbox.
    Passes,
}

/// The world as one view shows it, interpolated between two ticks. A body is in the picture only if both ticks have
/// that body.
#[derive(Clone, Copy, Debug)]
#[doc(alias("rewound world"))]
pub struct Picture<'a> {
    /// The frame of the view's earlier tick.
    pub(super) from: &'a Frame,
    /// The frame of the view's later tick.
    pub(super) to: &'a Frame,
    /// How far the view is from `from` to `to`, in 256ths.
    pub(super) fraction: u8,
    /// The number of slots for players. The slots for entities follow them.
    pub(super) player_slots: usize,
    /// For each mover (a lift or a door), the offset in metres that is added to the interpolated positions of its
    /// riders, the bodies that it carries. A client draws movers at a later time than other players, so riders must be
    /// shifted to stay on. The list is empty if no rider is shifted.
    pub(super) rider_shifts: &'a [Vec3],
}

impl<'a> Picture<'a> {
    /// Returns the body of a player, if that player is alive in this picture.
    pub fn body(&self, id: PlayerId) -> Option<Body> {
        self.body_in_slot(id.slot())?.as_player()
    }

    /// Returns the body of every living player.
    pub fn bodies(&self) -> impl Iterator<Item = Body> + use<'a> {
        self.bodies_among(BodyFilter::Players).filter_map(|body| body.as_player())
    }

    /// Returns the nearest hitbox on `ray` within `range` metres, among the players for which `solid` returns true. A
    /// ray that starts inside a hitbox hits at a distance of 0, unless the ray points away from the hitbox.
    pub fn cast(&self, hitboxes: &Hitboxes, ray: &Ray, range: f32, solid: impl Fn(&Body) -> bool) -> Option<Impact> {
        let accepts = |body: &Body<BodyId>| body.as_player().is_some_and(|player| solid(&player));
        self.cast_among(BodyFilter::Players, StartInside::Hits, hitboxes, ray, range, accepts)?.on_player()
    }

    /// Returns the hitbox that comes closest to the first `range` metres of `ray`. Only players that are ahead of the
    /// ray's origin, and for which `counts` returns true, are tested.
    pub fn near_miss(
        &self,
        hitboxes: &Hitboxes,
        ray: &Ray,
        range: f32,
        counts: impl Fn(&Body) -> bool,
    ) -> Option<NearMiss> {
        self.near_miss_within(f32::INFINITY, hitboxes, ray, range, |body, along| along > 0.0 && counts(body))
    }

    /// Returns the same picture, with each mover's riders moved by that mover's entry of `rider_shifts`.
    pub(crate) fn with_rider_shifts(self, rider_shifts: &'a [Vec3]) -> Picture<'a> {
        Picture { rider_shifts, ..self }
    }

    /// Returns a player's or an entity's body, if it is alive in this picture.
    pub(crate) fn find(&self, id: BodyId) -> Option<Body<BodyId>> {
        self.body_in_slot(self.slot_of(id)).filter(|body| body.id == id)
    }

    /// Returns a body's state at the view's earlier tick, which is the source of every value that is not interpolated.
    /// The state is that of whichever body holds the slot of `id`, and is `None` for an empty slot.
    pub(crate) fn state_of(&self, id: BodyId) -> Option<&'a BodyState> {
        self.from.bodies.get(self.slot_of(id))?.as_ref()
    }

    /// Returns the living bodies, in order of slot.
    pub(crate) fn bodies_among(&self, filter: BodyFilter) -> impl Iterator<Item = Body<BodyId>> + use<'a> {
        let picture = *self;
        self.slots(filter).filter_map(move |slot| picture.body_in_slot(slot))
    }

    /// Returns the nearest hitbox on `ray` within `range` metres, among the bodies for which `accepts` returns true.
    #[inline]
    pub(crate) fn cast_among(
        &self,
        filter: BodyFilter,
        start_inside: StartInside,
        hitboxes: &Hitboxes,
        ray: &Ray,
        range: f32,
        accepts: impl Fn(&Body<BodyId>) -> bool,
    ) -> Option<Impact<BodyId>> {
        let distance_to = |shape: &Shape, ray: &Ray| {
            shape
                .cast(ray)
                .or_else(|| (start_inside == StartInside::Hits && shape.is_hit_from_inside(ray)).then_some(0.0))
        };
        let mut nearest: Option<Impact<BodyId>> = None;
        self.visit_bodies_near(filter, hitboxes, ray, 0.0, |body, along| {
            let limit = nearest.map_or(range, |impact| impact.distance);
            if along - hitboxes.bound_radius < limit
                && accepts(&body)
                && let Some((part, distance)) = hitboxes.nearest_part(&body, ray, distance_to)
                && distance < limit
            {
                nearest = Some(Impact { body, part, distance });
            }
            0.0
        });
        nearest
    }

    /// Returns the first hitbox that contains `point`, among the bodies for which `accepts` returns true. The impact's
    /// distance is 0.
    pub(crate) fn hitbox_containing(
        &self,
        filter: BodyFilter,
        hitboxes: &Hitboxes,
        point: [f32; 3],
        accepts: impl Fn(&Body<BodyId>) -> bool,
    ) -> Option<Impact<BodyId>> {
        // A ray of length 0 stands for the point, so its direction does not matter.
        let ray = Ray { origin: point, direction: [0.0, 1.0, 0.0] };
        let mut found = None;
        self.visit_bodies_near(filter, hitboxes, &ray, 0.0, |body, _| {
            if accepts(&body)
                && let Some((part, 0.0)) =
                    hitboxes.nearest_part(&body, &ray, |shape, ray| Some(shape.distance_to_ray(ray, 0.0)))
            {
                found = found.or(Some(Impact { body, part, distance: 0.0 }));
            }
            0.0
        });
        found
    }

    /// Returns the player's hitbox that comes closest to the first `range` metres of `ray`, if the gap is under
    /// `widest_gap` metres. `counts` selects the players to test. It receives each body and the body's distance along
    /// the ray.
    pub(crate) fn near_miss_within(
        &self,
        mut widest_gap: f32,
        hitboxes: &Hitboxes,
        ray: &Ray,
        range: f32,
        counts: impl Fn(&Body, f32) -> bool,
    ) -> Option<NearMiss> {
        let gap_to = |shape: &Shape, ray: &Ray| Some(shape.distance_to_ray(ray, range));
        let mut nearest = None;
        self.visit_bodies_near(BodyFilter::Players, hitboxes, ray, widest_gap, |body, along| {
            if along - range - hitboxes.bound_radius < widest_gap
                && let Some(body) = body.as_player().filter(|player| counts(player, along))
                && let Some((part, miss_by)) = hitboxes.nearest_part(&body, ray, gap_to)
                && miss_by < widest_gap
            {
                nearest = Some(NearMiss { body, part, miss_by });
                widest_gap = miss_by;
            }
            widest_gap
        });
        nearest
    }

    /// Returns the range of slots that `filter` selects.
    fn slots(&self, filter: BodyFilter) -> Range<usize> {
        match filter {
            BodyFilter::Players => 0..self.player_slots,
            BodyFilter::Entities => self.player_slots..self.from.bodies.len(),
            BodyFilter::All => 0..self.from.bodies.len(),
        }
    }

    /// Returns the index of the body `id` in a frame.
    fn slot_of(&self, id: BodyId) -> usize {
        match id {
            BodyId::Player(id) => id.slot(),
            BodyId::Entity(id) => self.player_slots + usize::from(id.slot),
        }
    }

    /// Returns the body in `slot`, interpolated and then shifted with any mover that it rides. Returns `None` if the
    /// body is dead or either frame lacks it.
    #[inline]
    fn body_in_slot(&self, slot: usize) -> Option<Body<BodyId>> {
        let from = self.from.bodies.get(slot)?.as_ref()?;
        let to = self.to.bodies.get(slot)?.as_ref()?;
        let id = match slot.checked_sub(self.player_slots) {
            None => BodyId::Player(PlayerId(slot as u16)),
            Some(entity_slot) => BodyId::Entity(EntityId { slot: entity_slot as u16, generation: from.generation }),
        };
        let body = from.interpolate(to, self.fraction, id)?;
        if self.rider_shifts.is_empty() {
            return Some(body);
        }
        let shift = |state: &BodyState| {
            let whole_shift = self.rider_shifts.get(usize::from(state.ride.mover));
            whole_shift.map_or(Vec3::ZERO, |&shift| shift * state.ride.fraction())
        };
        // The keys differ across a spawn, a death or a teleport, where nothing is interpolated.
        let share = if from.continuity_key() == to.continuity_key() { f32::from(self.fraction) / 256.0 } else { 0.0 };
        let position = Vec3::from(body.position) + shift(from) + (shift(to) - shift(from)) * share;
        Some(Body { position: position.into(), ..body })
    }

    /// The broad phase. Calls `visit`, in order of slot, for each body whose bounding sphere is within `slack` metres
    /// of the ray, with the body's distance along the ray. `visit` returns the slack for the bodies that follow.
    #[inline]
    fn visit_bodies_near(
        &self,
        filter: BodyFilter,
        hitboxes: &Hitboxes,
        ray: &Ray,
        mut slack: f32,
        mut visit: impl FnMut(Body<BodyId>, f32) -> f32,
    ) {
        // A group is `LANES` slots. A block is 64 slots, so that its candidates fit in the bits of one `u64`.
        const GROUPS_PER_BLOCK: usize = u64::BITS as usize / LANES;
        let origin = Vec3::from(ray.origin) - Vec3::Y * hitboxes.bound_height;
        let direction = Vec3::from(ray.direction);
        let widest_shift = self.rider_shifts.iter().map(|shift| shift.x.abs() + shift.z.abs()).fold(0.0, f32::max);
        let slots = self.slots(filter);
        let groups = slots.start / LANES..slots.end.div_ceil(LANES);
        let from_blocks = self.from.lanes[groups.clone()].chunks(GROUPS_PER_BLOCK);
        let to_blocks = self.to.lanes[groups.clone()].chunks(GROUPS_PER_BLOCK);
        for (block, (from, to)) in from_blocks.zip(to_blocks).enumerate() {
            let strip = Strip::around(ray, hitboxes.bound_width + widest_shift + slack);
            let pairs = from.iter().zip(to).rev();
            let mut candidates = pairs.fold(0, |bits, (from, to)| bits << LANES | u64::from(strip.touches(from, to)));
            while candidates != 0 {
                let slot = (groups.start + block * GROUPS_PER_BLOCK) * LANES + candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                let Some(body) = self.body_in_slot(slot).filter(|_| slots.contains(&slot)) else { continue };
                let offset = Vec3::from(body.position) - origin;
                let reach = hitboxes.bound_radius + slack;
                let along = offset.dot(direction);
                if (along >= -reach) & ((offset - direction * along).length_squared() <= reach * reach) {
                    slack = visit(body, along);
                }
            }
        }
    }
}

/// The band of ground on both sides of a ray, as seen from above. The broad phase rejects nearly every body because the
/// body is outside this band at both ticks, which saves interpolating it.
struct Strip {
    /// The unit vector across the band.
    across: Vec2,
    /// The band's two edges, measured along `across` and repeated in every lane.
    low: Vec4,
    high: Vec4,
}

impl Strip {
    /// Returns the band that extends `half_width` metres to each side of `ray`.
    #[inline]
    fn around(ray: &Ray, half_width: f32) -> Strip {
        let across = Vec2::new(-ray.direction[2], ray.direction[0]).normalize_or(Vec2::X);
        let middle = across.dot(Vec2::new(ray.origin[0], ray.origin[2]));
        Strip { across, low: Vec4::splat(middle - half_width), high: Vec4::splat(middle + half_width) }
    }

    /// Tests `LANES` slots at once, one in each SIMD lane. Returns a bit for each lane whose body is in the band at
    /// either tick, or crosses the band between the ticks.
    #[inline]
    fn touches(&self, from: &Lanes, to: &Lanes) -> u32 {
        let [from, to] = [from, to].map(|lanes| lanes.x * self.across.x + lanes.z * self.across.y);
        ((from.cmpge(self.low) | to.cmpge(self.low)) & (from.cmple(self.high) | to.cmple(self.high))).bitmask()
    }
}
