//! Combat of your own: monsters that chase players and can be shot, a turret that shoots back, and a lag-compensated
//! ability that heals an ally or stuns a monster.
//!
//! ```sh
//! cargo run --example siege -- sim examples/siege-bots.toml --config examples/siege.toml
//! ```
//!
//! A game draws `Scene::entities` by their kinds, and uses the ability with `client.send_aimed(BEAM, &())`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use tickback::arena::{Arena, Entity, EntityKind, Harm, Objective, Target, Viewpoint, World};
use tickback::geometry::{Aim, Ray, Shape};
use tickback::mode::{Outbox, Phase, SettingError};
use tickback::protocol::{Malformed, Message, PlayerId};
use tickback::rewind::{Hitbox, Outcome, Verdict};
use tickback::time::{TICK_RATE, Tick};

/// The message that uses the ability.
pub const BEAM: u8 = tickback::arena::FIRST_OBJECTIVE_TAG;
const BEAM_RANGE: f32 = 30.0;
const MONSTER: u8 = 0;
const TURRET: u8 = 1;
/// In a monster's state, its health, and the ticks for which it is stunned.
const HEALTH: usize = 0;
const STUN: usize = 1;
const SECOND: u64 = TICK_RATE as u64;

/// Each field that is not skipped is a key of the room's table in the config.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Siege {
    /// How many there are at once.
    monsters: usize,
    monster_health: i32,
    /// In metres a second.
    monster_speed: f32,
    /// When each player can next use its beam.
    #[serde(skip)]
    beam_ready: BTreeMap<PlayerId, Tick>,
}

impl Default for Siege {
    fn default() -> Siege {
        Siege { monsters: 6, monster_health: 100, monster_speed: 4.0, beam_ready: BTreeMap::new() }
    }
}

impl Objective for Siege {
    const NAME: &'static str = "siege";

    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("monsters", self.monsters, 0..=500)?;
        SettingError::within("monster_health", self.monster_health, 1..=1_000_000)?;
        SettingError::within("monster_speed", self.monster_speed, 0.0..=30.0)
    }

    fn entity_kinds(&self) -> Vec<EntityKind> {
        let body = Hitbox::new("body", Shape::Capsule { a: [0.0, 0.5, 0.0], b: [0.0, 0.9, 0.0], radius: 0.5 });
        let mut eye = Hitbox::new("eye", Shape::Capsule { a: [0.0, 1.4, -0.3], b: [0.0, 1.4, -0.3], radius: 0.2 });
        eye.multiplier = 3.0;
        vec![EntityKind::new("monster", [body, eye]), EntityKind::new("turret", [])]
    }

    fn start(&mut self, world: &mut World, _: &mut Outbox) {
        world.spawn_entity(Entity::new(TURRET, [0.0, 4.0, 0.0]));
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let all: Vec<_> = world.entities().map(|(id, &entity)| (id, entity)).collect();
        if all.iter().filter(|(_, entity)| entity.kind == MONSTER).count() < self.monsters {
            let mut monster = Entity::new(MONSTER, [world.rng().unit() * 36.0 - 18.0, 0.0, -18.0]);
            monster.state[HEALTH] = self.monster_health;
            world.spawn_entity(monster);
        }
        for (id, mut entity) in all {
            let Some((ray, metres)) = to_the_nearest_player(world, entity.position) else { break };
            entity.aim = Aim::towards(ray.origin, ray.at(1.0));
            match entity.kind {
                MONSTER if entity.state[STUN] > 0 => entity.state[STUN] -= 1,
                MONSTER => entity.position = prowl(&entity, metres, self.monster_speed),
                TURRET if out.now().0.is_multiple_of(SECOND) => shoot(world, &ray, out),
                _ => continue,
            }
            world.change_entity(id, |it| *it = entity);
        }
        Phase::Playing
    }

    fn judged(&mut self, verdict: &Verdict, world: &mut World, out: &mut Outbox) {
        let Some(hit) = verdict.entity_hit().filter(|_| verdict.outcome == Outcome::Hit) else { return };
        world.change_entity(hit.id, |it| it.state[HEALTH] = it.state[HEALTH].saturating_sub_unsigned(verdict.damage));
        if world.entity(hit.id).is_some_and(|monster| monster.state[HEALTH] <= 0) {
            world.remove_entity(hit.id);
            world.add_score(verdict.shooter, 1, out);
        }
    }

    fn receive_aimed(
        &mut self,
        from: &Viewpoint,
        message: Message<'_>,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        let ready = self.beam_ready.entry(from.player).or_default();
        if message.tag != BEAM || !world.is_alive(from.player) || out.now() < *ready {
            return Ok(());
        }
        *ready = out.now() + SECOND;
        // The cast is against what the player had on screen, and what it does is done to the present.
        let struck = world.seen_from(from).cast(&from.ray(), BEAM_RANGE);
        world.show_ray(0, &from.ray(), struck);
        match struck.map(|it| it.target) {
            Some(Target::Player(ally)) => _ = world.heal(ally, 25),
            Some(Target::Entity(monster)) => world.change_entity(monster, |it| it.state[STUN] = 2 * SECOND as i32),
            _ => {}
        }
        Ok(())
    }

    fn left(&mut self, player: PlayerId, _: &mut World, _: &mut Outbox) {
        self.beam_ready.remove(&player);
    }
}

/// The line from `place` to the chest of the nearest living player, and its length.
fn to_the_nearest_player(world: &World, place: [f32; 3]) -> Option<(Ray, f32)> {
    let feet = world.players().filter(|(_, pose)| pose.alive).map(|(_, pose)| pose.position());
    feet.map(|[x, y, z]| Ray::between(place, [x, y + 1.0, z])).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Where a monster is a tick later: it runs at its prey, and then around it.
fn prowl(monster: &Entity, metres: f32, speed: f32) -> [f32; 3] {
    let turn = if metres > 3.0 { 0 } else { u16::MAX / 4 };
    let heading = Aim { yaw: monster.aim.yaw.wrapping_add(turn), pitch: 0 };
    Ray { origin: monster.position, direction: heading.direction() }.at(speed / TICK_RATE as f32)
}

/// Fires the room's first weapon for a turret.
fn shoot(world: &mut World, ray: &Ray, out: &mut Outbox) {
    let (range, damage) = (world.weapons()[0].range, world.weapons()[0].damage);
    let struck = world.probe().cast(ray, range);
    world.show_ray(0, ray, struck);
    if let Some(Target::Player(victim)) = struck.map(|it| it.target) {
        let mut harm = Harm::new(victim, damage);
        harm.weapon = Some(0);
        world.harm(&harm, out);
    }
}

fn main() -> ExitCode {
    tickback::cli::run(tickback::cli::built_in().with(Arena::<Siege>::default()))
}
