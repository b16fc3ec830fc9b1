//! Casts a ray through a rewound world (the world as the shooter saw it), against the level, the movers (lifts and
//! doors) and the bodies (players and entities).
//!
//! Some entities are *cover*, which stops a ray as a wall does and takes no damage. The server's hit registration and
//! the client's crosshair both call this code, which is why they agree. A body's `stance` is the number of its set of
//! hitboxes, which also identifies a player's class and crouch, or an entity's kind.

use glam::Vec3;

use super::rewound_world::RewoundWorld;
use crate::arena::level::{Solids, Surface};
use crate::arena::rules::Rules;
use crate::arena::weapons::{Contact, ContactKind, FlightSegment};
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::{Body, BodyFilter, BodyId, Hit, Impact, StartInside, Target};

/// The most players that one ray can skip because it hit them only where they poke through a wall. After that many, the
/// ray hits no player.
const MAX_PASSED_PLAYERS: usize = 4;

/// The point at which a ray cast or an overlap query hits something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Struck {
    /// The thing that was hit.
    pub target: Target,
    /// The index of the hitbox that was hit, for a player or an entity. The index is 0 for the level, a mover and
    /// cover.
    pub part: u8,
    /// The distance in metres from the ray's origin, or from the overlap's centre.
    pub distance: f32,
    /// The point that was hit, in world coordinates.
    pub point: [f32; 3],
    /// The unit normal of the surface at that point.
    pub normal: [f32; 3],
    /// The index of the entity's kind, if the thing that was hit is cover.
    pub(crate) cover_kind: Option<u8>,
}

/// The result of casting one ray. At most one of `victim` and `obstacle` is set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Trace {
    /// The player or the damageable entity that stops the ray.
    pub(crate) victim: Option<Impact<BodyId>>,
    /// The wall, the mover or the cover that stops the ray.
    pub(crate) obstacle: Option<Struck>,
    /// Whether the ray would have hit a player if no obstacle had been in the way.
    pub(crate) is_blocked: bool,
}

impl Struck {
    /// Converts an impact of `ray` on a body to a `Struck`, by computing the point and the normal.
    pub(crate) fn on_body(rules: &Rules, ray: &Ray, Impact { body, part, distance }: Impact<BodyId>) -> Struck {
        let point = ray.at(distance);
        let hitbox = rules.hitboxes.world_hitboxes(&body).nth(part.into());
        let normal = hitbox.map_or(Vec3::Y, |hitbox| hitbox.normal(point.into())).into();
        Struck { target: body.id.into(), part, distance, point, normal, cover_kind: None }
    }

    /// Converts a hit of `ray` on a `surface` of the level or of a mover to a `Struck`.
    pub(crate) fn on_surface(ray: &Ray, surface: Surface) -> Struck {
        Struck {
            target: surface.mover.map_or(Target::Level, Target::Mover),
            part: 0,
            distance: surface.distance,
            point: ray.at(surface.distance),
            normal: surface.normal,
            cover_kind: None,
        }
    }

    /// Returns this hit in the form that a projectile needs in order to bounce or to land.
    pub(crate) fn contact(&self) -> Contact {
        let kind = match self.target {
            Target::Player(_) => ContactKind::Player,
            Target::Entity(_) if self.cover_kind.is_none() => ContactKind::Entity,
            Target::Mover(number) => ContactKind::Mover(number),
            _ => ContactKind::Wall,
        };
        Contact { distance: self.distance, normal: self.normal.into(), kind }
    }

    /// Returns this hit in the form that a verdict, the server's record of a shot's result, reports. The hit must be on
    /// an obstacle: the level, a mover or cover.
    pub(crate) fn obstacle_hit(&self) -> Hit {
        match (self.target, self.cover_kind) {
            (Target::Entity(id), Some(kind)) => Hit::Cover { id, kind, distance: self.distance },
            (Target::Mover(number), _) => Hit::Mover { number, distance: self.distance },
            _ => Hit::Level { distance: self.distance },
        }
    }
}

impl Trace {
    /// Returns the first thing that stops `segment`. The segment passes through any player that `can_hit` rejects.
    pub(crate) fn cast(
        rules: &Rules,
        world: &RewoundWorld<'_>,
        segment: &FlightSegment,
        can_hit: impl Fn(PlayerId) -> bool,
    ) -> Trace {
        let (ray, range) = (&segment.ray, segment.length);
        let trace = Trace::cast_at_players_and_obstacles(rules, world, segment, can_hit);
        let stopped_at =
            trace.victim.map(|victim| victim.distance).or(trace.obstacle.map(|obstacle| obstacle.distance));
        let takes_damage = |body: &Body<BodyId>| !rules.is_cover(body.stance);
        let reach = stopped_at.unwrap_or(range);
        let picture = world.picture();
        match picture.cast_among(BodyFilter::Entities, StartInside::Passes, &rules.hitboxes, ray, reach, takes_damage) {
            Some(entity) => Trace { victim: Some(entity), ..Trace::default() },
            None => trace,
        }
    }

    /// Returns the hit on the victim or on the obstacle, if there is either. `ray` must be the ray that gave this
    /// trace.
    pub(crate) fn struck(&self, rules: &Rules, ray: &Ray) -> Option<Struck> {
        self.victim.map(|victim| Struck::on_body(rules, ray, victim)).or(self.obstacle)
    }

    /// Finds the nearest player on `segment`, and then any obstacle in front of that player. If the player is hit only
    /// on a part that pokes through a wall, the player is skipped and the ray is cast again.
    fn cast_at_players_and_obstacles(
        rules: &Rules,
        world: &RewoundWorld<'_>,
        segment: &FlightSegment,
        can_hit: impl Fn(PlayerId) -> bool,
    ) -> Trace {
        let (ray, range) = (&segment.ray, segment.length);
        let picture = world.picture();
        // A projectile that rebounds from players must be able to leave a player who has walked onto it.
        let start_inside =
            if segment.bounces_off_players { StartInside::Passes } else { rules.hit_parameters.start_inside_player };
        let mut passed = [None; MAX_PASSED_PLAYERS];
        for passed_count in 0..=MAX_PASSED_PLAYERS {
            let is_solid = |body: &Body<BodyId>| {
                passed_count < MAX_PASSED_PLAYERS && can_be_hit(body, &can_hit) && !passed.contains(&Some(body.id))
            };
            let player = picture.cast_among(BodyFilter::Players, start_inside, &rules.hitboxes, ray, range, is_solid);
            let length = player.map_or(range, |impact| impact.distance);
            let obstacle = first_obstacle(rules, world, &FlightSegment { length, ..*segment });
            let victim = player.filter(|_| obstacle.is_none());
            match victim.filter(|impact| pokes_through(rules, &world.solids, ray, impact)) {
                Some(impact) => passed[passed_count] = Some(impact.body.id),
                None => {
                    let is_blocked = victim.is_none() && (player.is_some() || passed_count > 0);
                    return Trace { victim, obstacle, is_blocked };
                }
            }
        }
        Trace { is_blocked: true, ..Trace::default() }
    }
}

/// Returns true for any entity, and for a player that `can_hit` accepts.
pub(crate) fn can_be_hit(body: &Body<BodyId>, can_hit: impl Fn(PlayerId) -> bool) -> bool {
    match body.id {
        BodyId::Player(id) => can_hit(id),
        BodyId::Entity(_) => true,
    }
}

/// Returns the first wall, mover or cover that `segment` meets.
pub(crate) fn first_obstacle(rules: &Rules, world: &RewoundWorld<'_>, segment: &FlightSegment) -> Option<Struck> {
    let (ray, range) = (&segment.ray, segment.length);
    let mut cover = None;
    if rules.has_cover {
        let is_cover = |body: &Body<BodyId>| rules.is_cover(body.stance);
        cover = world.picture().cast_among(
            BodyFilter::Entities,
            StartInside::Passes,
            &rules.hitboxes,
            ray,
            range,
            is_cover,
        );
    }
    let length = cover.map_or(range, |cover| cover.distance);
    let wall = FlightSegment { length, ..*segment }.first_surface(&world.solids);
    wall.map(|surface| Struck::on_surface(ray, surface)).or_else(|| {
        let cover_kind = rules.kind_of_hitbox_set(cover?.body.stance);
        Some(Struck { part: 0, cover_kind, ..Struck::on_body(rules, ray, cover?) })
    })
}

/// Returns whether `impact` is on a part of a player that pokes through the level, where the player cannot be hit.
///
/// The axis of a player's collider is never in a wall, so the test is whether the level lies between that axis and the
/// point of impact. Two points of the axis are tried, so that the corner of a kerb does not cut off a leg. The result
/// is always false for an entity, and if the rules have `walls_cut_hitboxes` off.
pub(crate) fn pokes_through(rules: &Rules, solids: &Solids<'_>, ray: &Ray, impact: &Impact<BodyId>) -> bool {
    if !rules.hit_parameters.walls_cut_hitboxes || impact.body.as_player().is_none() {
        return false;
    }
    let (class, crouched) = rules.class_and_crouch(impact.body.stance);
    let movement = &rules.class(class).movement;
    let feet = Vec3::from(impact.body.position);
    let point = ray.at(impact.distance);
    let height = movement.collider_height(crouched);
    let impact_height = (point[1] - feet.y).min(height - movement.radius).max(movement.radius);
    [impact_height, height / 2.0].into_iter().all(|up| solids.blocks(point, (feet + Vec3::Y * up).into()))
}
