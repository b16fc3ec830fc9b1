//! A scene and what is cast into it, as the fields of `TickbackScene` and its parts.

use godot::prelude::*;
use tickback::arena::{ArenaClient, Details, Effect, Entity, Fired, Me, Projectile, Scene, Struck, Target};
use tickback::geometry::{Aim, Shape};
use tickback::rewind::{Body, EntityId, Hitbox};

use crate::plain::{Plain, list, or_null, placed, record};

impl Plain for Scene {
    fn plain(&self) -> Variant {
        let time = self.view.time();
        record! {
            tick: time.tick().0 as f64 + f64::from(time.fraction()) / 256.0,
            me: or_null(self.me.as_ref()),
            players: list(self.players.iter().map(|it| body(it, self.details(it.id).copied().unwrap_or_default()))),
            props: list(self.props.iter().map(|(number, it)| record! { id: number, transform: placed(it.position, it.yaw) })),
            entities: list(self.entities.iter().map(|(id, it)| entity(*id, it))),
            projectiles: list(&self.projectiles),
            effects: list(self.effects.iter().filter_map(effect)),
            movers: list(&self.movers),
        }
    }
}

impl Plain for Me {
    fn plain(&self) -> Variant {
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

fn body(body: &Body, details: Details) -> Variant {
    record! {
        id: body.id,
        transform: placed(body.position, body.yaw),
        pitch: Aim { yaw: 0, pitch: body.pitch }.radians().1,
        team: body.team,
        life: body.life,
        velocity: details.velocity,
        grounded: details.grounded,
        crouched: details.crouched,
        player_class: details.class,
        weapon: details.weapon,
        shown: details.shown,
    }
}

fn entity(id: EntityId, entity: &Entity) -> Variant {
    record! {
        id: id,
        kind: entity.kind,
        transform: placed(entity.position, entity.aim.yaw),
        pitch: entity.aim.radians().1,
        team: entity.team,
        state: entity.state,
    }
}

/// Never negative, so that -1 can mean none.
impl Plain for EntityId {
    fn plain(&self) -> Variant {
        self.to_bits().cast_unsigned().plain()
    }
}

impl Plain for Projectile {
    fn plain(&self) -> Variant {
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

/// Its `kind` is a `TickbackEffect.Kind`.
fn effect(effect: &Effect) -> Option<Variant> {
    Some(match *effect {
        Effect::Shot { shooter, weapon, .. } => record! { kind: 0, shooter: shooter, weapon: weapon },
        Effect::Tracer { shooter, weapon, from, to, .. } => {
            record! { kind: 1, shooter: shooter, weapon: weapon, from: from, point: to }
        }
        Effect::Impact { shooter, weapon, target, point, normal, .. } => {
            let (target, target_id) = named(target);
            record! { kind: 2, shooter: shooter, weapon: weapon, point: point, normal: normal, target: target, target_id: target_id }
        }
        Effect::Bounce { weapon, point, .. } => record! { kind: 3, weapon: weapon, point: point },
        Effect::Blast { shooter, weapon, centre, .. } => {
            record! { kind: 4, shooter: shooter, weapon: weapon, point: centre }
        }
        _ => return None,
    })
}

/// A `TickbackHit.Target`, and which one.
fn named(target: Target) -> (u8, Variant) {
    match target {
        Target::Mover(number) => (1, number.plain()),
        Target::Prop(number) => (2, number.plain()),
        Target::Player(id) => (3, id.plain()),
        Target::Entity(id) => (4, id.plain()),
        _ => (0, (-1).plain()),
    }
}

pub(super) fn hit(arena: &ArenaClient, struck: &Struck) -> Variant {
    let (target, target_id) = named(struck.target);
    record! {
        target: target,
        target_id: target_id,
        part: part_name(arena, struck.target, struck.part),
        distance: struck.distance,
        point: struck.point,
        normal: struck.normal,
    }
}

/// As the target now stands in the scene, if it is there.
fn part_name(arena: &ArenaClient, target: Target, part: u8) -> Option<&str> {
    let scene = arena.scene()?;
    let parts = match target {
        Target::Player(id) => arena.hitboxes().parts(scene.players.iter().find(|body| body.id == id)?.stance),
        Target::Entity(id) => parts_of(arena, &scene.entities.iter().find(|(it, _)| *it == id)?.1),
        _ => return None,
    };
    Some(&parts.get(usize::from(part))?.name)
}

fn parts_of<'a>(arena: &'a ArenaClient, entity: &Entity) -> &'a [Hitbox] {
    arena.entity_kinds().get(usize::from(entity.kind)).map_or(&[], |kind| &kind.hitboxes)
}

pub(super) fn shot(arena: &ArenaClient, fired: &Fired) -> Variant {
    record! {
        id: fired.shot,
        weapon: fired.weapon,
        origin: fired.pellets.first().map(|(ray, _)| ray.origin).unwrap_or_default(),
        directions: list(fired.pellets.iter().map(|(ray, _)| ray.direction)),
        hits: list(fired.struck.iter().map(|(_, struck)| hit(arena, struck))),
    }
}

/// All that a shot can meet in the scene but the level and its movers, as the fields of `TickbackHitbox`.
pub(super) fn hitboxes(arena: &ArenaClient) -> Vec<Variant> {
    let (Some(scene), mut all) = (arena.scene(), Vec::new()) else { return Vec::new() };
    let props = scene.props.iter().map(|(number, body)| (Target::Prop(*number as u8), body));
    for (target, body) in scene.players.iter().map(|body| (Target::Player(body.id), body)).chain(props) {
        let at = placed(body.position, body.yaw);
        all.extend(arena.hitboxes().placed(body).map(|(part, a, b, _)| hitbox(target, part, at, Some([a, b]))));
    }
    for (id, entity) in &scene.entities {
        let at = placed(entity.position, entity.aim.yaw);
        all.extend(parts_of(arena, entity).iter().map(|part| hitbox(Target::Entity(*id), part, at, None)));
    }
    all
}

/// `ends` are those of a capsule that has been placed already, with its tilt.
fn hitbox(target: Target, part: &Hitbox, at: Transform3D, ends: Option<[[f32; 3]; 2]>) -> Variant {
    let ((target, target_id), vector) = (named(target), Vector3::from_array);
    let (transform, size, radius) = match part.shape {
        Shape::Capsule { a, b, radius } => {
            let [a, b] = ends.map_or([at * vector(a), at * vector(b)], |ends| ends.map(vector));
            let up = (b - a).try_normalized().unwrap_or(Vector3::UP);
            let side = up.cross(Vector3::BACK).try_normalized().unwrap_or(Vector3::RIGHT);
            let transform = Transform3D::new(Basis::from_cols(side, up, side.cross(up)), a.lerp(b, 0.5));
            (transform, Vector3::UP * a.distance_to(b), radius)
        }
        Shape::Cuboid { min, max } => {
            (at.translated_local(vector(min).lerp(vector(max), 0.5)), vector(max) - vector(min), 0.0)
        }
        _ => (at, Vector3::ZERO, 0.0),
    };
    record! { target: target, target_id: target_id, part: part.name, transform: transform, size: size.to_array(), radius: radius }
}
