//! What a ray meets in a picture. The judge and the client's crosshair both ask here, which is why they agree.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::rewound_world::RewoundWorld;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::Contact;
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::{Body, EntityId, Impact};

/// The most bodies that one ray passes where they poke through the level. It meets nobody after them.
const MAX_POKING: usize = 4;

/// Something that stops a shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Target {
    /// The level's mesh.
    Level,
    /// A lift or a door, by number.
    Mover(u8),
    /// A prop, by number.
    Prop(u8),
    /// A player.
    Player(PlayerId),
    /// An entity.
    Entity(EntityId),
}

/// Where something is met.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Struck {
    /// What it is.
    pub target: Target,
    /// For a player or an entity, an index into its hitboxes.
    pub part: u8,
    /// Metres from the ray's origin, or from the centre.
    pub distance: f32,
    /// In the world.
    pub point: [f32; 3],
    /// The unit normal of its surface there.
    pub normal: [f32; 3],
}

/// A player or an entity that is met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Victim {
    /// With one, the body's id is a slot of the entities'.
    pub(crate) entity: Option<EntityId>,
    pub(crate) impact: Impact,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Trace {
    /// The player or entity that the ray reaches.
    pub(crate) victim: Option<Victim>,
    /// The wall, mover or prop that comes before any of those.
    pub(crate) obstacle: Option<Struck>,
    /// Whether it would have met a player but for the level or a prop.
    pub(crate) is_blocked: bool,
}

impl Struck {
    pub(crate) fn contact(&self) -> Contact {
        let is_body = matches!(self.target, Target::Player(_) | Target::Entity(_));
        Contact { distance: self.distance, normal: self.normal.into(), is_body }
    }

    fn on_body(rules: &Rules, target: Target, ray: &Ray, Impact { body, part, distance }: Impact) -> Struck {
        let (point, placed) = (ray.at(distance), rules.hitboxes.parts_of(body).nth(part.into()));
        let normal = placed.map_or(Vec3::Y, |placed| placed.normal(point.into())).into();
        Struck { target, part, distance, point, normal }
    }
}

impl Victim {
    pub(crate) fn target(&self) -> Target {
        self.entity.map_or(Target::Player(self.impact.body.id), Target::Entity)
    }

    pub(crate) fn player(&self) -> Option<Impact> {
        self.entity.is_none().then_some(self.impact)
    }

    pub(crate) fn struck(&self, rules: &Rules, ray: &Ray) -> Struck {
        Struck::on_body(rules, self.target(), ray, self.impact)
    }
}

impl Trace {
    /// Casts `ray` among the props, the entities, and those players that `counts` accepts.
    pub(crate) fn of(
        rules: &Rules,
        sight: &RewoundWorld<'_>,
        ray: &Ray,
        range: f32,
        counts: impl Fn(PlayerId) -> bool,
    ) -> Trace {
        let trace = Trace::among_players(rules, sight, ray, range, counts);
        let reach = trace.victim.map(|it| it.impact.distance).or(trace.obstacle.map(|it| it.distance)).unwrap_or(range);
        let Some(impact) = sight.entities.and_then(|it| it.cast(&rules.hitboxes, ray, reach, |_| true)) else {
            return trace;
        };
        Trace { victim: Some(Victim { entity: sight.entity_id(&impact.body), impact }), ..Trace::default() }
    }

    /// Whatever stops the ray.
    pub(crate) fn struck(&self, rules: &Rules, ray: &Ray) -> Option<Struck> {
        self.victim.map(|victim| victim.struck(rules, ray)).or(self.obstacle)
    }

    fn among_players(
        rules: &Rules,
        sight: &RewoundWorld<'_>,
        ray: &Ray,
        range: f32,
        counts: impl Fn(PlayerId) -> bool,
    ) -> Trace {
        let (picture, mut poking) = (sight.picture(), [None; MAX_POKING]);
        for passed in 0..=MAX_POKING {
            let is_solid = |body: &Body| {
                passed < MAX_POKING && !rules.is_prop(body.id) && counts(body.id) && !poking.contains(&Some(body.id))
            };
            let player = if rules.judging.point_blank {
                picture.cast_point_blank(&rules.hitboxes, ray, range, is_solid)
            } else {
                picture.cast(&rules.hitboxes, ray, range, is_solid)
            };
            let obstacle = first_obstacle(rules, sight, ray, player.map_or(range, |impact| impact.distance));
            let target = player.filter(|_| obstacle.is_none());
            match target.filter(|impact| pokes_through(rules, &sight.solids, ray, impact)) {
                Some(impact) => poking[passed] = Some(impact.body.id),
                None => {
                    let is_blocked = target.is_none() && (player.is_some() || passed > 0);
                    return Trace {
                        victim: target.map(|impact| Victim { entity: None, impact }),
                        obstacle,
                        is_blocked,
                    };
                }
            }
        }
        Trace { is_blocked: true, ..Trace::default() }
    }
}

pub(crate) fn first_obstacle(rules: &Rules, sight: &RewoundWorld<'_>, ray: &Ray, reach: f32) -> Option<Struck> {
    let mut prop = None;
    if !rules.data.props.is_empty() {
        prop = sight.picture().cast(&rules.hitboxes, ray, reach, |body| rules.is_prop(body.id));
    }
    let Some(wall) = sight.solids.cast(ray, prop.map_or(reach, |prop| prop.distance)) else {
        return prop.and_then(|it| Some(Struck::on_body(rules, Target::Prop(rules.prop(it.body.id)?), ray, it)));
    };
    let target = wall.mover.map_or(Target::Level, Target::Mover);
    Some(Struck { target, part: 0, distance: wall.distance, point: ray.at(wall.distance), normal: wall.normal })
}

/// Whether the level lies between the place that was met and the player that it belongs to. The collider's axis is
/// never in a wall. Two points of it are tried, so that the corner of a kerb does not cut off a leg.
pub(crate) fn pokes_through(rules: &Rules, solids: &Solids<'_>, ray: &Ray, impact: &Impact) -> bool {
    let (class, crouched) = rules.bearer(impact.body.stance);
    let (movement, feet, met) =
        (&rules.class(class).movement, Vec3::from(impact.body.position), ray.at(impact.distance));
    let height = movement.height_in(crouched);
    let beside = (met[1] - feet.y).min(height - movement.radius).max(movement.radius);
    rules.judging.walls_cut_hitboxes
        && [beside, height / 2.0].into_iter().all(|up| solids.blocks(met, (feet + Vec3::Y * up).into()))
}
