//! Gives pickups (health, armour, weapons and ammunition) to the players who touch them, and respawns the pickups
//! later.
//!
//! A pickup that is present is an entity in the `World`. The room's `Hooks` calls `Pickups::tick` once in each tick,
//! after the players have moved.

use crate::arena::{Pickup, World};
use crate::protocol::PlayerId;
use crate::rewind::EntityId;
use crate::time::{Tick, ticks_in_ms};

/// A class that spawns with less armour than this can still pick up armour to this amount.
const DEFAULT_ARMOUR_LIMIT: u32 = 100;

/// Whether one pickup is available.
#[derive(Clone, Copy, Debug)]
enum PickupState {
    /// The pickup is in the world as this entity.
    Present(EntityId),
    /// The pickup is gone until this tick.
    RespawnsAt(Tick),
}

/// The state of all of a room's pickups.
#[derive(Debug, Default)]
pub(crate) struct Pickups {
    /// The state of each pickup, by number. While this is empty, every pickup is due to spawn.
    states: Vec<PickupState>,
}

impl Pickups {
    /// Respawns the pickups that are due, and hands out those that are touched. Adds the player and the pickup's number
    /// to `taken` for each pickup that is taken.
    pub(crate) fn tick(&mut self, world: &mut World, now: Tick, taken: &mut Vec<(PlayerId, usize)>) {
        self.states.resize(world.pickups().len(), PickupState::RespawnsAt(now));
        for number in 0..self.states.len() {
            let pickup = &world.pickups()[number];
            let gone = PickupState::RespawnsAt(now + ticks_in_ms(pickup.respawn_ms).max(1));
            match self.states[number] {
                PickupState::RespawnsAt(tick) if now >= tick => {
                    let entity = pickup.entity(number, world.entity_kinds());
                    self.states[number] = PickupState::Present(world.spawn_pickup(number, entity));
                }
                PickupState::RespawnsAt(_) => {}
                // The game's own rules removed the entity, so the pickup respawns as if it had been taken.
                PickupState::Present(id) if world.entity(id).is_none() => self.states[number] = gone,
                PickupState::Present(id) => {
                    let Some(player) = find_taker(world, number, id) else { continue };
                    give(world, player, &world.pickups()[number].clone());
                    world.remove_entity(id);
                    self.states[number] = gone;
                    taken.push((player, number));
                }
            }
        }
    }
}

/// Returns the player who takes the pickup `number`, whose entity is `id`. That is the nearest player who touches the
/// pickup and can use it.
fn find_taker(world: &mut World, number: usize, id: EntityId) -> Option<PlayerId> {
    let place = world.entity(id)?.position;
    let reach = world.pickups()[number].reach;
    world.toucher(place, reach, |world, player| is_useful_to(world, player, &world.pickups()[number]))
}

/// Returns whether `pickup` would give the player any health, armour, weapon or ammunition.
fn is_useful_to(world: &World, id: PlayerId, pickup: &Pickup) -> bool {
    let [health, armour] = health_and_armour_limits(world, id, pickup);
    let lacks_rounds = |weapon: u8| {
        let settings = &world.weapons()[usize::from(weapon)];
        world.ammunition(id, weapon).and_then(|ammunition| ammunition.reserve)
            < settings.max_reserve.or(settings.reserve)
    };
    (pickup.health > 0 && world.health(id) < health)
        || (pickup.armour > 0 && world.armour(id) < armour)
        || pickup.weapon.is_some_and(|weapon| world.ammunition(id, weapon).is_none())
        || weapons_to_refill(world, id, pickup).into_iter().any(lacks_rounds)
}

/// Gives a player the contents of `pickup`. Health or armour that is already above the limit is not lowered.
fn give(world: &mut World, id: PlayerId, pickup: &Pickup) {
    let [health, armour] = health_and_armour_limits(world, id, pickup);
    let raised = |current: u32, gain: u32, limit: u32| current.saturating_add(gain).min(limit).max(current);
    world.set_health(id, raised(world.health(id), pickup.health, health));
    world.set_armour(id, raised(world.armour(id), pickup.armour, armour));
    if let Some(weapon) = pickup.weapon {
        world.give_weapon(id, weapon);
    }
    for weapon in weapons_to_refill(world, id, pickup) {
        world.give_ammo(id, weapon, pickup.ammo);
    }
}

/// Returns the most health and the most armour, in that order, that `pickup` can raise a player to. Both are the
/// pickup's `up_to` if that is set, and otherwise follow from the player's class.
fn health_and_armour_limits(world: &World, id: PlayerId, pickup: &Pickup) -> [u32; 2] {
    let class = &world.classes()[world.state(id).map_or(0, |state| state.class.into())];
    [class.health, class.armour.max(DEFAULT_ARMOUR_LIMIT)].map(|usual| pickup.up_to.unwrap_or(usual))
}

/// Returns the weapons that the player has and that the pickup's ammunition fits.
fn weapons_to_refill(world: &World, id: PlayerId, pickup: &Pickup) -> Vec<u8> {
    let takes_ammo = |&weapon: &u8| {
        pickup.ammo > 0 && pickup.ammo_for.is_none_or(|only| only == weapon) && world.ammunition(id, weapon).is_some()
    };
    (0..world.weapons().len() as u8).filter(takes_ammo).collect()
}
