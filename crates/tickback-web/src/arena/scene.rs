//! A scene, and what is cast into it.

use serde_json::{Value, json};
use tickback::arena::{ArenaClient, Details, Effect, Entity, Fired, Me, Projectile, Scene, Struck, Target};
use tickback::ctf::{Flag, Whereabouts};
use tickback::geometry::Aim;
use tickback::rewind::{Body, EntityId};
use tickback::time::ViewTime;

#[derive(Clone, Copy)]
pub(super) struct Drawer<'a> {
    pub(super) arena: &'a ArenaClient,
    pub(super) is_ctf: bool,
}

impl Drawer<'_> {
    pub(super) fn scene(self, scene: &Scene) -> Value {
        let player = |body: &Body| self.player(body, scene.details(body.id).copied().unwrap_or_default());
        let prop = |(number, body): &(usize, Body)| {
            let shapes = Value::from_iter(self.arena.hitboxes().parts(body.stance).iter().map(|it| json!(it.shape)));
            json!({"id": number, "position": body.position, "yaw": aim_of(body).radians().0, "shapes": shapes})
        };
        json!({
            "tick": ticks(scene.view.time()),
            "me": scene.me.as_ref().map(me),
            "players": Value::from_iter(scene.players.iter().map(player)),
            "props": Value::from_iter(scene.props.iter().map(prop)),
            "entities": Value::from_iter(scene.entities.iter().map(|(id, entity)| self.entity(*id, entity))),
            "projectiles": Value::from_iter(scene.projectiles.iter().map(projectile)),
            "effects": Value::from_iter(scene.effects.iter().filter_map(effect)),
            "movers": scene.movers,
        })
    }

    pub(super) fn shot(self, fired: &Fired) -> Value {
        let hit = |(pellet, struck): &(u8, Struck)| {
            let mut hit = self.hit(struck);
            hit["pellet"] = (*pellet).into();
            hit
        };
        json!({
            "id": fired.shot,
            "weapon": fired.weapon,
            "origin": fired.pellets.first().map(|(ray, _)| ray.origin),
            "directions": Value::from_iter(fired.pellets.iter().map(|(ray, _)| json!(ray.direction))),
            "hits": Value::from_iter(fired.struck.iter().map(hit)),
        })
    }

    pub(super) fn hit(self, struck: &Struck) -> Value {
        let ((target, id), Struck { part, distance, point, normal, .. }) = (named(struck.target), struck);
        json!({"target": target, "id": id, "part": part, "distance": distance, "point": point, "normal": normal})
    }

    fn player(self, body: &Body, details: Details) -> Value {
        let (yaw, pitch) = aim_of(body).radians();
        let placed = self.arena.hitboxes().placed(body);
        let hitboxes = placed.map(|(part, a, b, radius)| json!({"name": part.name, "a": a, "b": b, "radius": radius}));
        json!({
            "id": body.id,
            "position": body.position,
            "yaw": yaw,
            "pitch": pitch,
            "team": body.team,
            "life": body.life,
            "velocity": details.velocity,
            "grounded": details.grounded,
            "crouched": details.crouched,
            "class": details.class,
            "weapon": details.weapon,
            "shown": details.shown,
            "hitboxes": Value::from_iter(hitboxes),
        })
    }

    fn entity(self, id: EntityId, entity: &Entity) -> Value {
        let flag = |flag: Flag| json!({"isHome": flag.whereabouts == Whereabouts::Home, "carrier": flag.carrier()});
        let (yaw, pitch) = entity.aim.radians();
        json!({
            "id": entity_id(id),
            "kind": entity.kind,
            "position": entity.position,
            "yaw": yaw,
            "pitch": pitch,
            "team": entity.team,
            "state": entity.state,
            "flag": Flag::of(entity).filter(|_| self.is_ctf).map(flag),
        })
    }
}

pub(super) fn ticks(time: ViewTime) -> f64 {
    time.since(ViewTime::default())
}

pub(super) fn entity_id(id: EntityId) -> u32 {
    id.to_bits().cast_unsigned()
}

fn aim_of(body: &Body) -> Aim {
    Aim { yaw: body.yaw, pitch: body.pitch }
}

fn me(me: &Me) -> Value {
    json!({
        "position": me.position,
        "eye": me.eye,
        "offset": me.offset,
        "velocity": me.velocity,
        "health": me.health,
        "armour": me.armour,
        "grounded": me.grounded,
        "crouched": me.crouched,
        "class": me.class,
        "weapon": me.weapon,
        "rounds": me.rounds,
        "reserve": me.reserve,
        "reloading": me.reloading,
        "weaponCooldown": me.weapon_cooldown,
        "dashCooldown": me.dash_cooldown,
        "sights": me.sights,
        "spreadDegrees": me.spread_degrees,
        "recoil": me.recoil,
        "shown": me.state.shown,
    })
}

fn projectile(it: &Projectile) -> Value {
    json!({
        "id": format!("{}-{}-{}", it.id.shooter, it.id.shot, it.id.pellet),
        "shooter": it.id.shooter,
        "weapon": it.weapon,
        "position": it.position,
        "velocity": it.velocity,
        "age": it.age,
    })
}

fn effect(effect: &Effect) -> Option<Value> {
    Some(match *effect {
        Effect::Shot { shooter, weapon, .. } => json!({"type": "shot", "shooter": shooter, "weapon": weapon}),
        Effect::Tracer { shooter, weapon, from, to, .. } => {
            json!({"type": "tracer", "shooter": shooter, "weapon": weapon, "from": from, "to": to})
        }
        Effect::Impact { shooter, weapon, target, point, normal, .. } => {
            let (target, id) = named(target);
            json!({"type": "impact", "shooter": shooter, "weapon": weapon, "target": target, "id": id, "point": point, "normal": normal})
        }
        Effect::Bounce { weapon, point, .. } => json!({"type": "bounce", "weapon": weapon, "point": point}),
        Effect::Blast { shooter, weapon, centre, .. } => {
            json!({"type": "blast", "shooter": shooter, "weapon": weapon, "point": centre})
        }
        _ => return None,
    })
}

fn named(target: Target) -> (&'static str, Option<u32>) {
    match target {
        Target::Mover(number) => ("mover", Some(number.into())),
        Target::Prop(number) => ("prop", Some(number.into())),
        Target::Player(id) => ("player", Some(id.0.into())),
        Target::Entity(id) => ("entity", Some(entity_id(id))),
        _ => ("level", None),
    }
}
