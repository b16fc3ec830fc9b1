//! Converts a shooter's scene, and the results of casts and shots into it, to JSON.
//!
//! A scene is everything to draw in one frame. The shooter's calls from JavaScript return these values, and
//! `web/client/types/arena.ts` describes them. Lengths are in metres, and angles are converted to radians.

use serde_json::{Value, json};
use tickback::arena::{ArenaClient, Details, Effect, Entity, Fired, Me, Projectile, Scene, Struck, Target};
use tickback::ctf::{Flag, Whereabouts};
use tickback::geometry::Aim;
use tickback::rewind::{Body, EntityId};
use tickback::time::ViewTime;

/// The facts about a room that are needed to convert its scenes.
#[derive(Clone, Copy)]
pub(super) struct SceneEncoder<'a> {
    /// The room's client, which has the players' hitboxes.
    pub(super) arena: &'a ArenaClient,
    /// Whether the room plays capture the flag, so that some entities are flags.
    pub(super) is_ctf: bool,
}

impl SceneEncoder<'_> {
    /// Describes everything in `scene`. `me` is null for a spectator. A mover is a lift or a door, and `movers` holds
    /// each one's offset from its starting position.
    pub(super) fn scene_to_json(self, scene: &Scene) -> Value {
        let player = |body: &Body| self.player_to_json(body, scene.details(body.id).copied().unwrap_or_default());
        json!({
            "tick": fractional_tick(scene.view.time()),
            "me": scene.me.as_ref().map(local_player_to_json),
            "players": Value::from_iter(scene.players.iter().map(player)),
            "entities": Value::from_iter(scene.entities.iter().map(|(id, entity)| self.entity_to_json(*id, entity))),
            "projectiles": Value::from_iter(scene.projectiles.iter().map(projectile_to_json)),
            "effects": Value::from_iter(scene.effects.iter().filter_map(effect_to_json)),
            "movers": scene.movers,
        })
    }

    /// Describes a remote player, with its hitboxes placed in the world as capsules from `a` to `b`. `life` is a
    /// counter that changes at each respawn.
    fn player_to_json(self, body: &Body, details: Details) -> Value {
        let (yaw, pitch) = Aim { yaw: body.yaw, pitch: body.pitch }.radians();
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
            "isExtrapolated": details.is_extrapolated,
            "hitboxes": Value::from_iter(hitboxes),
        })
    }

    /// Describes an entity, such as a pickup, whose `kind` decides the meaning of its `state`. Its `flag` is null
    /// unless the entity is a flag in capture the flag.
    fn entity_to_json(self, id: EntityId, entity: &Entity) -> Value {
        let flag = |flag: Flag| json!({"isHome": flag.whereabouts == Whereabouts::Home, "carrier": flag.carrier()});
        let (yaw, pitch) = entity.aim.radians();
        json!({
            "id": entity_number(id),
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

/// Describes the local player's shot as the client traced it on screen. Each hit has the index of its pellet.
pub(super) fn shot_to_json(fired: &Fired) -> Value {
    let mut hits = Vec::new();
    for (index, pellet) in fired.pellets.iter().enumerate() {
        for hit in &pellet.hits {
            let mut hit = hit_to_json(hit);
            hit["pellet"] = index.into();
            hits.push(hit);
        }
    }
    json!({
        "id": fired.shot,
        "weapon": fired.weapon,
        "origin": fired.pellets.first().map(|pellet| pellet.ray.origin),
        "directions": Value::from_iter(fired.pellets.iter().map(|pellet| json!(pellet.ray.direction))),
        "hits": Value::Array(hits),
    })
}

/// Describes the place where a ray met something. `part` is the index of the hitbox.
pub(super) fn hit_to_json(hit: &Struck) -> Value {
    let (target, id) = target_type_and_id(hit.target);
    let Struck { part, distance, point, normal, .. } = hit;
    json!({"target": target, "id": id, "part": part, "distance": distance, "point": point, "normal": normal})
}

/// Returns `time` as a number of ticks since tick 0, with a fraction.
pub(super) fn fractional_tick(time: ViewTime) -> f64 {
    time.since(ViewTime::default())
}

/// Returns the number by which JavaScript knows an entity.
pub(super) fn entity_number(id: EntityId) -> u32 {
    id.to_bits().cast_unsigned()
}

/// Describes the local player, as client-side prediction has it. `offset` is added when drawing, to smooth out
/// corrections. `shown` is the state that a game's custom movement code shares with every client.
fn local_player_to_json(me: &Me) -> Value {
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

/// Describes a projectile in flight. Its `id` is a string that stays the same from frame to frame.
fn projectile_to_json(projectile: &Projectile) -> Value {
    json!({
        "id": format!("{}-{}-{}", projectile.id.shooter, projectile.id.shot, projectile.id.pellet),
        "shooter": projectile.id.shooter,
        "weapon": projectile.weapon,
        "position": projectile.position,
        "velocity": projectile.velocity,
        "age": projectile.age,
    })
}

/// Returns a visual or sound effect as an object whose `type` names it, or `None` for a kind of effect that this crate
/// does not know.
fn effect_to_json(effect: &Effect) -> Option<Value> {
    Some(match *effect {
        Effect::Shot { shooter, weapon, .. } => json!({"type": "shot", "shooter": shooter, "weapon": weapon}),
        Effect::Tracer { shooter, weapon, from, to, .. } => {
            json!({"type": "tracer", "shooter": shooter, "weapon": weapon, "from": from, "to": to})
        }
        Effect::Impact { shooter, weapon, target, point, normal, .. } => {
            let (target, id) = target_type_and_id(target);
            json!({
                "type": "impact",
                "shooter": shooter,
                "weapon": weapon,
                "target": target,
                "id": id,
                "point": point,
                "normal": normal,
            })
        }
        Effect::Bounce { weapon, point, .. } => json!({"type": "bounce", "weapon": weapon, "point": point}),
        Effect::Blast { shooter, weapon, centre, .. } => {
            json!({"type": "blast", "shooter": shooter, "weapon": weapon, "point": centre})
        }
        _ => return None,
    })
}

/// Splits `target` into the name of its type and the id of the mover, player or entity. The level has no id.
fn target_type_and_id(target: Target) -> (&'static str, Option<u32>) {
    match target {
        Target::Mover(number) => ("mover", Some(number.into())),
        Target::Player(id) => ("player", Some(id.0.into())),
        Target::Entity(id) => ("entity", Some(entity_number(id))),
        _ => ("level", None),
    }
}
