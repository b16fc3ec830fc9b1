//! An example of your own combat. Monsters chase the players and can be shot, and a turret shoots at the players. Each
//! player has a beam, which is a lag-compensated ability that heals an ally or stuns a monster.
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

/// The tag of the message with which a client fires the beam.
pub const BEAM: u8 = tickback::arena::FIRST_OBJECTIVE_TAG;
/// The beam's reach, in metres.
const BEAM_RANGE: f32 = 30.0;
/// The monster's index in the list that `entity_kinds` returns.
const MONSTER: u8 = 0;
/// The turret's index in the list that `entity_kinds` returns.
const TURRET: u8 = 1;
/// The index in a monster's `state` of its health.
const HEALTH: usize = 0;
/// The index in a monster's `state` of the number of ticks for which the monster stays stunned.
const STUN: usize = 1;
const TICKS_PER_SECOND: u64 = TICK_RATE as u64;

/// The mode's settings and its state in one room. Each field that serde does not skip is a key of the room's table in
/// the config.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Siege {
    /// The number of monsters that are alive at once.
    monsters: usize,
    monster_health: i32,
    /// A monster's speed, in metres a second.
    monster_speed: f32,
    /// The tick at which each player can next fire the beam.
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

    /// Spawns a monster if there are too few. Then turns each entity towards its nearest player, moves the monsters,
    /// and fires the turret once a second.
    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let entities: Vec<_> = world.entities().map(|(id, &entity)| (id, entity)).collect();
        if entities.iter().filter(|(_, entity)| entity.kind == MONSTER).count() < self.monsters {
            let mut monster = Entity::new(MONSTER, [world.rng().unit() * 36.0 - 18.0, 0.0, -18.0]);
            monster.state[HEALTH] = self.monster_health;
            world.spawn_entity(monster);
        }
        for (id, mut entity) in entities {
            let Some((ray, distance_m)) = ray_to_nearest_player(world, entity.position) else { break };
            entity.aim = Aim::towards(ray.origin, ray.at(1.0));
            match entity.kind {
                MONSTER if entity.state[STUN] > 0 => entity.state[STUN] -= 1,
                MONSTER => entity.position = next_position(&entity, distance_m, self.monster_speed),
                TURRET if out.now().0.is_multiple_of(TICKS_PER_SECOND) => fire_turret(world, &ray, out),
                _ => continue,
            }
            world.change_entity(id, |stored| *stored = entity);
        }
        Phase::Playing
    }

    /// Damages a monster that a shot hit. If the monster dies, removes it and gives the shooter a point.
    fn judged(&mut self, verdict: &Verdict, world: &mut World, out: &mut Outbox) {
        let Some(hit) = verdict.entity_hit().filter(|_| verdict.outcome == Outcome::Hit) else { return };
        world.change_entity(hit.id, |monster| {
            monster.state[HEALTH] = monster.state[HEALTH].saturating_sub_unsigned(verdict.damage)
        });
        if world.entity(hit.id).is_some_and(|monster| monster.state[HEALTH] <= 0) {
            world.remove_entity(hit.id);
            world.add_score(verdict.shooter, 1, out);
        }
    }

    /// Fires a player's beam, unless the player is dead or the beam is cooling down.
    fn receive_aimed(
        &mut self,
        from: &Viewpoint,
        message: Message<'_>,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        let ready_at = self.beam_ready.entry(from.player).or_default();
        if message.tag != BEAM || !world.is_alive(from.player) || out.now() < *ready_at {
            return Ok(());
        }
        *ready_at = out.now() + TICKS_PER_SECOND;
        // The ray is cast in the rewound world that the player saw. The heal or the stun applies to the present world.
        let first_hit = world.seen_from(from).cast(&from.ray(), BEAM_RANGE);
        world.show_ray(0, &from.ray(), first_hit);
        match first_hit.map(|hit| hit.target) {
            Some(Target::Player(ally)) => _ = world.heal(ally, 25),
            Some(Target::Entity(id)) => {
                world.change_entity(id, |monster| monster.state[STUN] = 2 * TICKS_PER_SECOND as i32)
            }
            _ => {}
        }
        Ok(())
    }

    fn left(&mut self, player: PlayerId, _: &mut World, _: &mut Outbox) {
        self.beam_ready.remove(&player);
    }
}

/// Returns the ray from `place` to the chest of the nearest living player, and the distance in metres.
fn ray_to_nearest_player(world: &World, place: [f32; 3]) -> Option<(Ray, f32)> {
    let feet = world.players().filter(|(_, pose)| pose.alive).map(|(_, pose)| pose.position());
    feet.map(|[x, y, z]| Ray::between(place, [x, y + 1.0, z])).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Returns the position of `monster` after one tick at `speed` metres a second. The monster runs towards the player
/// that it faces, who is `distance_m` away, and circles that player once within 3 m.
fn next_position(monster: &Entity, distance_m: f32, speed: f32) -> [f32; 3] {
    let turn = if distance_m > 3.0 { 0 } else { u16::MAX / 4 };
    let heading = Aim { yaw: monster.aim.yaw.wrapping_add(turn), pitch: 0 };
    Ray { origin: monster.position, direction: heading.direction() }.at(speed / TICK_RATE as f32)
}

/// Fires the room's first weapon along `ray`, and damages any player that the ray hits first.
fn fire_turret(world: &mut World, ray: &Ray, out: &mut Outbox) {
    let range = world.weapons()[0].range;
    let damage = world.weapons()[0].damage;
    let first_hit = world.probe().cast(ray, range);
    world.show_ray(0, ray, first_hit);
    if let Some(Target::Player(victim)) = first_hit.map(|hit| hit.target) {
        let mut harm = Harm::new(victim, damage);
        harm.weapon = Some(0);
        world.harm(&harm, out);
    }
}

fn main() -> ExitCode {
    tickback::cli::run(tickback::cli::built_in().with(Arena::<Siege>::default()))
}
