//! Hands out a room's pickups, and brings them back.

use crate::arena::{Pickup, World};
use crate::protocol::PlayerId;
use crate::rewind::EntityId;
use crate::time::{Tick, ticks_in_ms};

/// Armour can be picked up to this much by a class that spawns with less.
const USUAL_ARMOUR: u32 = 100;

#[derive(Clone, Copy, Debug)]
enum Stock {
    There(EntityId),
    BackAt(Tick),
}

#[derive(Debug, Default)]
pub(crate) struct Pickups {
    /// By pickup. With none, all are due.
    stock: Vec<Stock>,
}

impl Pickups {
    /// Adds each player who takes a pickup in this tick to `taken`, with its number.
    pub(crate) fn tick(&mut self, world: &mut World, now: Tick, taken: &mut Vec<(PlayerId, usize)>) {
        self.stock.resize(world.pickups().len(), Stock::BackAt(now));
        for number in 0..self.stock.len() {
            let pickup = &world.pickups()[number];
            let gone = Stock::BackAt(now + ticks_in_ms(pickup.respawn_ms).max(1));
            match self.stock[number] {
                Stock::BackAt(tick) if now >= tick => {
                    let entity = pickup.entity(number, world.entity_kinds());
                    self.stock[number] = Stock::There(world.spawn_pickup(number, entity));
                }
                Stock::BackAt(_) => {}
                Stock::There(id) if world.entity(id).is_none() => self.stock[number] = gone,
                Stock::There(id) => {
                    let Some(player) = winner(world, number, id) else { continue };
                    give(world, player, &world.pickups()[number].clone());
                    world.remove_entity(id);
                    self.stock[number] = gone;
                    taken.push((player, number));
                }
            }
        }
    }
}

/// Who takes a pickup that is there.
fn winner(world: &mut World, number: usize, id: EntityId) -> Option<PlayerId> {
    let (place, reach) = (world.entity(id)?.position, world.pickups()[number].reach);
    world.toucher(place, reach, |world, player| is_of_use(world, player, &world.pickups()[number]))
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
