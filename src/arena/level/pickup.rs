//! A place where something can be picked up, and what that gives.

use serde::{Deserialize, Serialize};

use super::entity::{Entity, EntityKind};
use crate::arena::config::{Marking, Settings};
use crate::mode::SettingError;

/// Health, armour, ammunition or a weapon. While it is there, it is an entity of the kind named `pickup`, whose first
/// value of state is this one's number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pickup {
    /// Its node's name.
    pub name: String,
    /// In metres.
    pub position: [f32; 3],
    /// How near a player's collider must come.
    pub reach: f32,
    /// What it gives.
    pub health: u32,
    /// What it gives.
    pub armour: u32,
    /// The most that it raises either to. With none, that is the class's own, and for armour 100 at least.
    pub up_to: Option<u32>,
    /// The number of the weapon that it gives.
    pub weapon: Option<u8>,
    /// The rounds that it gives.
    pub ammo: u16,
    /// The number of the weapon that they are for. With none, each that the player has gets that many.
    pub ammo_for: Option<u8>,
    /// From being taken until it is back.
    pub respawn_ms: u32,
}

impl Pickup {
    /// The name of the kind of entity that pickups are.
    pub const KIND: &str = "pickup";

    pub(crate) fn new(
        name: &str,
        position: [f32; 3],
        marking: &Marking,
        settings: &Settings,
    ) -> Result<Pickup, SettingError> {
        let number = |key, name: &Option<String>| name.as_ref().map(|it| settings.weapon_named(key, it)).transpose();
        let weapon = number("weapon", &marking.weapon)?;
        let pickup = Pickup {
            name: name.into(),
            position,
            reach: marking.reach.unwrap_or(0.5),
            health: marking.health.unwrap_or(0),
            armour: marking.armour.unwrap_or(0),
            up_to: marking.up_to,
            weapon,
            ammo: marking.ammo.unwrap_or(0),
            ammo_for: number("ammo_for", &marking.ammo_for)?.or(weapon),
            respawn_ms: marking.respawn_ms.unwrap_or(20_000),
        };
        let mut armed = (0..).zip(&settings.weapon).filter(|(it, _)| pickup.ammo_for.is_none_or(|only| only == *it));
        if pickup.ammo > 0 && !armed.any(|(_, weapon)| weapon.reserve.is_some()) {
            return Err(SettingError::new("ammo", "needs a weapon with a `reserve` to add to"));
        }
        if pickup.gifts(settings).is_empty() {
            return Err(SettingError::new("kind", "a pickup needs `health`, `armour`, `ammo` or `weapon`"));
        }
        Ok(pickup)
    }

    /// The entity that stands for the pickup with this number. Its kind is the last of the room's `kinds`.
    pub(crate) fn entity(&self, number: usize, kinds: &[EntityKind]) -> Entity {
        Entity { state: [number as i32, 0, 0, 0], ..Entity::new((kinds.len() - 1) as u8, self.position) }
    }

    /// What it gives, in words.
    pub(crate) fn gifts(&self, settings: &Settings) -> Vec<String> {
        let name = |number: Option<u8>| Some(settings.weapon.get(usize::from(number?))?.name.as_str());
        let rounds = format!("rounds for {}", name(self.ammo_for).unwrap_or("each weapon"));
        let amounts = [(self.health, "health"), (self.armour, "armour"), (self.ammo.into(), &rounds)];
        let amounts = amounts.into_iter().filter(|&(amount, _)| amount > 0).map(|(it, what)| format!("{it} {what}"));
        name(self.weapon).map(|name| format!("the weapon {name}")).into_iter().chain(amounts).collect()
    }
}
