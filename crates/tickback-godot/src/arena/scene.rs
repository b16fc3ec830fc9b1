//! Converts a shooter's scene, and the results of casts and shots into it, to dictionaries for GDScript.
//!
//! A scene is everything to draw in one frame. A mover is a lift or a door, and cover is an entity that stops shots and
//! takes no damage. `TickbackNativeArena` returns these dictionaries, which are called *records*. The add-on copies
//! each into the data class of the same fields, such as `TickbackScene`, `TickbackMe` (the predicted local player) or
//! `TickbackProjectile`.

use godot::prelude::*;
use tickback::arena::{ArenaClient, Details, Effect, Entity, Fired, Me, Projectile, Scene, Struck, Target};
use tickback::geometry::Aim;
use tickback::rewind::{Body, EntityId};

use crate::convert::{ToScript, body_transform, or_null, record, to_array};

/// The time that a scene shows is a tick and a fraction. The fraction counts this many steps to a tick.
const FRACTION_STEPS: f64 = 256.0;

/// The values of the GDScript enum `TickbackEffect.Kind`.
mod effect_kind {
    pub(super) const SHOT: u8 = 0;
    pub(super) const TRACER: u8 = 1;
    pub(super) const IMPACT: u8 = 2;
    pub(super) const BOUNCE: u8 = 3;
    pub(super) const BLAST: u8 = 4;
}

/// The values of the GDScript enum `TickbackHit.Target`, which has no value 2.
mod target_type {
    pub(super) const LEVEL: u8 = 0;
    pub(super) const MOVER: u8 = 1;
    pub(super) const PLAYER: u8 = 3;
    pub(super) const ENTITY: u8 = 4;
}

/// `tick` is the interpolated server time that the scene shows, `me` is null for a spectator, and `movers` holds each
/// mover's offset from its starting position.
impl ToScript for Scene {
    fn to_script(&self) -> Variant {
        let time = self.view.time();
        let player = |body: &Body| player_record(body, self.details(body.id).copied().unwrap_or_default());
        record! {
            tick: time.tick().0 as f64 + f64::from(time.fraction()) / FRACTION_STEPS,
            me: or_null(self.me.as_ref()),
            players: to_array(self.players.iter().map(player)),
            entities: to_array(self.entities.iter().map(|(id, entity)| entity_record(*id, entity))),
            projectiles: to_array(&self.projectiles),
            effects: to_array(self.effects.iter().filter_map(effect_record)),
            movers: to_array(&self.movers),
        }
    }
}

/// Describes the predicted local player. `offset` is added when drawing, to smooth out corrections. `own` and `shown`
/// are the state of a game's custom movement code: the private part, and the part that every client gets.
impl ToScript for Me {
    fn to_script(&self) -> Variant {
        record! {
            position: self.position,
            eye: self.eye,
            offset: self.offset,
            velocity: self.velocity,
            health: self.health,
            armour: self.armour,
            grounded: self.grounded,
            crouched: self.crouched,
            climbing: self.state.abilities.climbing,
            player_class: self.class,
            weapon: self.weapon,
            rounds: self.rounds,
            reserve: self.reserve,
            reloading: self.reloading,
            weapon_cooldown: self.weapon_cooldown,
            dash_cooldown: self.dash_cooldown,
            sights: self.sights,
            spread_degrees: self.spread_degrees,
            recoil: Vector2::from_array(self.recoil),
            own: self.state.own,
            shown: self.state.shown,
        }
    }
}

/// Returns the fields of a `TickbackBody`, which describes a remote player. `life` is a counter that changes at each
/// respawn.
fn player_record(body: &Body, details: Details) -> Variant {
    record! {
        id: body.id,
        transform: body_transform(body.position, body.yaw),
        pitch: Aim { yaw: 0, pitch: body.pitch }.radians().1,
        team: body.team,
        life: body.life,
        velocity: details.velocity,
        grounded: details.grounded,
        crouched: details.crouched,
        player_class: details.class,
        weapon: details.weapon,
        shown: details.shown,
        is_extrapolated: details.is_extrapolated,
    }
}

/// Returns the fields of a `TickbackEntity`, such as a pickup or a flag. The meaning of `state` depends on the `kind`.
fn entity_record(id: EntityId, entity: &Entity) -> Variant {
    record! {
        id: id,
        kind: entity.kind,
        transform: body_transform(entity.position, entity.aim.yaw),
        pitch: entity.aim.radians().1,
        team: entity.team,
        state: entity.state,
    }
}

/// An entity's id is never negative in GDScript, so that -1 can mean that there is no entity.
impl ToScript for EntityId {
    fn to_script(&self) -> Variant {
        self.to_bits().cast_unsigned().to_script()
    }
}

/// The `id` packs the shot, the shooter and the pellet into one integer, by which GDScript follows the projectile from
/// frame to frame.
impl ToScript for Projectile {
    fn to_script(&self) -> Variant {
        record! {
            id: self.id.shot << 24 | u64::from(self.id.shooter.0) << 8 | u64::from(self.id.pellet),
            shooter: self.id.shooter,
            weapon: self.weapon,
            position: self.position,
            velocity: self.velocity,
            age: self.age,
        }
    }
}

/// Returns the fields of a `TickbackEffect`, or `None` for a kind of effect that the add-on does not know.
fn effect_record(effect: &Effect) -> Option<Variant> {
    Some(match *effect {
        Effect::Shot { shooter, weapon, .. } => record! { kind: effect_kind::SHOT, shooter: shooter, weapon: weapon },
        Effect::Tracer { shooter, weapon, from, to, .. } => {
            record! { kind: effect_kind::TRACER, shooter: shooter, weapon: weapon, from: from, point: to }
        }
        Effect::Impact { shooter, weapon, target, point, normal, .. } => {
            let (target, target_id) = target_type_and_id(target);
            record! {
                kind: effect_kind::IMPACT,
                shooter: shooter,
                weapon: weapon,
                point: point,
                normal: normal,
                target: target,
                target_id: target_id,
            }
        }
        Effect::Bounce { weapon, point, .. } => record! { kind: effect_kind::BOUNCE, weapon: weapon, point: point },
        Effect::Blast { shooter, weapon, centre, .. } => {
            record! { kind: effect_kind::BLAST, shooter: shooter, weapon: weapon, point: centre }
        }
        _ => return None,
    })
}

/// Splits `target` into a `TickbackHit.Target` and the id of the mover, player or entity. The level's id is -1.
pub(super) fn target_type_and_id(target: Target) -> (u8, Variant) {
    match target {
        Target::Mover(number) => (target_type::MOVER, number.to_script()),
        Target::Player(id) => (target_type::PLAYER, id.to_script()),
        Target::Entity(id) => (target_type::ENTITY, id.to_script()),
        _ => (target_type::LEVEL, (-1).to_script()),
    }
}

/// Returns the fields of a `TickbackHit`, which is the place where a ray or a sphere met something.
pub(super) fn hit_record(arena: &ArenaClient, hit: &Struck) -> Variant {
    let (target, target_id) = target_type_and_id(hit.target);
    record! {
        target: target,
        target_id: target_id,
        part: hitbox_name(arena, hit.target, hit.part),
        distance: hit.distance,
        point: hit.point,
        normal: hit.normal,
    }
}

/// Returns the name of the hitbox with the index `part`, for `target` as it stands in the client's scene. A player's
/// `stance` (class and crouch) selects the set of hitboxes. Returns `None` if the target is not in the scene, and for
/// the level, a mover and cover, whose hits name no hitbox.
fn hitbox_name(arena: &ArenaClient, target: Target, part: u8) -> Option<&str> {
    let scene = arena.scene()?;
    let hitboxes = match target {
        Target::Player(id) => arena.hitboxes().parts(scene.player(id)?.stance),
        Target::Entity(id) => {
            let kind = arena.entity_kinds().get(usize::from(scene.entity(id)?.kind));
            &kind.filter(|kind| !kind.is_cover)?.hitboxes
        }
        _ => return None,
    };
    Some(&hitboxes.get(usize::from(part))?.name)
}

/// Returns the fields of a `TickbackShot`, which is the local player's shot as the client traced it on screen.
pub(super) fn shot_record(arena: &ArenaClient, fired: &Fired) -> Variant {
    let hits = fired.pellets.iter().flat_map(|pellet| &pellet.hits);
    record! {
        id: fired.shot,
        weapon: fired.weapon,
        origin: fired.pellets.first().map(|pellet| pellet.ray.origin).unwrap_or_default(),
        directions: to_array(fired.pellets.iter().map(|pellet| pellet.ray.direction)),
        hits: to_array(hits.map(|hit| hit_record(arena, hit))),
    }
}
