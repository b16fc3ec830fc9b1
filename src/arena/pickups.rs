//! Hands out a room's pickups, and brings them back. It uses only the [`World`] that an objective gets.

use glam::Vec3;

use super::{Entity, Pickup, World};
use crate::geometry::{Ray, Shape};
use crate::protocol::PlayerId;
use crate::rewind::{EntityId, Pose};
use crate::time::{Tick, ticks_in_ms};

/// Armour can be picked up to this much by a class that spawns with less.
const USUAL_ARMOUR: u32 = 100;
/// Two players whose distances differ by less than this are equally near.
const A_DRAW_M: f32 = 0.001;

#[derive(Clone, Copy, Debug)]
enum Stock {
    There(EntityId),
    BackAt(Tick),
}

#[derive(Debug, Default)]
pub(super) struct Pickups {
    /// By pickup. With none, all are due.
    stock: Vec<Stock>,
    /// By slot, each living player a tick ago, and now.
    players: Vec<Option<[Pose; 2]>>,
}

impl Pickups {
    /// Adds each player who takes a pickup in this tick to `taken`, with its number.
    pub(super) fn tick(&mut self, world: &mut World, now: Tick, taken: &mut Vec<(PlayerId, usize)>) {
        if world.pickups().is_empty() {
            return;
        }
        self.follow(world);
        self.stock.resize(world.pickups().len(), Stock::BackAt(now));
        for number in 0..self.stock.len() {
            let pickup = &world.pickups()[number];
            let gone = Stock::BackAt(now + ticks_in_ms(pickup.respawn_ms).max(1));
            match self.stock[number] {
                Stock::BackAt(tick) if now >= tick => {
                    let kind = (world.entity_kinds().len() - 1) as u8;
                    let entity = Entity { state: [number as i32, 0, 0, 0], ..Entity::new(kind, pickup.position) };
                    self.stock[number] = world.spawn_entity(entity).map_or(Stock::BackAt(tick), Stock::There);
                }
                Stock::BackAt(_) => {}
                Stock::There(id) if world.entity(id).is_none() => self.stock[number] = gone,
                Stock::There(id) => {
                    let Some(player) = self.winner(world, number, id) else { continue };
                    give(world, player, &world.pickups()[number].clone());
                    world.remove_entity(id);
                    self.stock[number] = gone;
                    taken.push((player, number));
                }
            }
        }
    }

    fn follow(&mut self, world: &World) {
        self.players.resize(world.players().last().map_or(0, |(id, _)| id.slot() + 1), None);
        let mut living = world.players().filter(|(_, pose)| pose.alive).peekable();
        for (slot, kept) in self.players.iter_mut().enumerate() {
            *kept = living.next_if(|(id, _)| id.slot() == slot).map(|(_, now)| {
                [
                    kept.map(|[_, then]| then)
                        .filter(|then| (then.life, then.mark) == (now.life, now.mark))
                        .unwrap_or(now),
                    now,
                ]
            });
        }
    }

    /// Of those who touch a pickup and can use it, the one who came nearest in this tick. A draw is settled by lot.
    fn winner(&self, world: &mut World, number: usize, id: EntityId) -> Option<PlayerId> {
        let (pickup, place) = (&world.pickups()[number], world.entity(id)?.position);
        let players = (0..).map(PlayerId).zip(&self.players).filter_map(|(id, poses)| Some((id, poses.as_ref()?)));
        let touching = players.filter_map(|(id, poses)| Some((id, nearness(world, id, poses, place, pickup.reach)?)));
        let mut rivals: Vec<_> = touching.filter(|&(id, _)| is_of_use(world, id, pickup)).collect();
        let least = rivals.iter().map(|&(_, metres)| metres).min_by(f32::total_cmp)?;
        rivals.retain(|&(_, metres)| metres < least + A_DRAW_M);
        Some(rivals[world.rng().below(rivals.len() as u32) as usize].0)
    }
}

/// How near a player's axis came to `place` on its way, if its collider came within `reach` with no wall between.
fn nearness(world: &World, id: PlayerId, poses: &[Pose; 2], place: [f32; 3], reach: f32) -> Option<f32> {
    let state = world.state(id)?;
    let (movement, [from, to]) = (&world.classes()[usize::from(state.class)].movement, poses.map(|it| it.position()));
    let height = if state.crouched { movement.crouch_height } else { movement.height };
    let up = Vec3::Y * (place[1] - to[1]).min(height - movement.radius).max(movement.radius);
    let way = Shape::Capsule { a: (Vec3::from(from) + up).into(), b: (Vec3::from(to) + up).into(), radius: 0.0 };
    let (ray, metres) = Ray::between(way.nearest(place.into()).into(), place);
    // A pickup may lie in the floor.
    (metres < movement.radius + reach && world.cast(&ray, (metres - 0.05).max(0.0)).is_none()).then_some(metres)
}

fn is_of_use(world: &World, id: PlayerId, pickup: &Pickup) -> bool {
    let [health, armour] = limits(world, id, pickup);
    let lacks_rounds = |weapon: u8| {
        let settings = &world.weapons()[usize::from(weapon)];
        world.ammunition(id, weapon).and_then(|it| it.reserve) < settings.max_reserve.or(settings.reserve)
    };
    (pickup.health > 0 && world.health(id) < health)
        || (pickup.armour > 0 && world.armour(id) < armour)
        || pickup.weapon.is_some_and(|weapon| world.ammunition(id, weapon).is_none())
        || loaded_weapons(world, id, pickup).into_iter().any(lacks_rounds)
}

fn give(world: &mut World, id: PlayerId, pickup: &Pickup) {
    let [health, armour] = limits(world, id, pickup);
    let raised = |now: u32, by: u32, most: u32| now.saturating_add(by).min(most).max(now);
    world.set_health(id, raised(world.health(id), pickup.health, health));
    world.set_armour(id, raised(world.armour(id), pickup.armour, armour));
    if let Some(weapon) = pickup.weapon {
        world.give_weapon(id, weapon);
    }
    for weapon in loaded_weapons(world, id, pickup) {
        world.give_ammo(id, weapon, pickup.ammo);
    }
}

/// The most health and armour that it raises a player to.
fn limits(world: &World, id: PlayerId, pickup: &Pickup) -> [u32; 2] {
    let class = &world.classes()[world.state(id).map_or(0, |state| state.class.into())];
    [class.health, class.armour.max(USUAL_ARMOUR)].map(|usual| pickup.up_to.unwrap_or(usual))
}

/// Those of a player's weapons that its rounds are for.
fn loaded_weapons(world: &World, id: PlayerId, pickup: &Pickup) -> Vec<u8> {
    let is_loaded = |&weapon: &u8| {
        pickup.ammo > 0 && pickup.ammo_for.is_none_or(|only| only == weapon) && world.ammunition(id, weapon).is_some()
    };
    (0..world.weapons().len() as u8).filter(is_loaded).collect()
}
