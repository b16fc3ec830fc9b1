//! Pickups: places in the level where a player collects health, armour, ammunition or a weapon. This file holds each
//! pickup's fixed description, which the `build` module makes from a node of the level or from the config. The server
//! hands out the contents, and keeps track of which pickups are waiting to respawn. The number of a weapon or a pickup
//! is its index in the room's list.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use serde::{Deserialize, Serialize};

use super::entity::{Entity, EntityKind};
use crate::arena::config::{NodeSettings, Settings};
use crate::mode::SettingError;

const DEFAULT_REACH_M: f32 = 0.5;
const DEFAULT_RESPAWN_MS: u32 = 20_000;

/// A place that gives health, armour, ammunition or a weapon. While a pickup is available, clients are sent it as an
/// entity (a networked object) of the kind named `pickup`, whose `state[0]` is the pickup's number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pickup {
    /// The name of the level's node that the pickup was made from.
    pub name: String,
    /// The position, in metres.
    pub position: [f32; 3],
    /// How near a player's collider must come to take the pickup, in metres.
    pub reach: f32,
    /// The health that the pickup gives.
    pub health: u32,
    /// The armour that the pickup gives.
    pub armour: u32,
    /// The highest value to which the pickup raises health or armour. If unset, the limit is the starting value of the
    /// player's class, and for armour is at least 100.
    pub up_to: Option<u32>,
    /// The number of the weapon that the pickup gives.
    pub weapon: Option<u8>,
    /// The number of rounds that the pickup gives.
    pub ammo: u16,
    /// The number of the weapon that the rounds are for. If unset, each of the player's weapons gets `ammo` rounds.
    pub ammo_for: Option<u8>,
    /// The time from when the pickup is taken until it is available again, in milliseconds.
    pub respawn_ms: u32,
}

impl Pickup {
    /// The name of the entity kind that represents pickups.
    pub const KIND: &str = "pickup";

    /// Builds the pickup `name` at `position` from `node_settings`. `settings` are the room's. Fails if the pickup
    /// names an unknown weapon, gives ammunition that no weapon can hold, or gives nothing.
    pub(crate) fn new(
        name: &str,
        position: [f32; 3],
        node_settings: &NodeSettings,
        settings: &Settings,
    ) -> Result<Pickup, SettingError> {
        let weapon_number =
            |key, name: &Option<String>| name.as_ref().map(|name| settings.find_weapon_number(key, name)).transpose();
        let weapon = weapon_number("weapon", &node_settings.weapon)?;
        let pickup = Pickup {
            name: name.into(),
            position,
            reach: node_settings.reach.unwrap_or(DEFAULT_REACH_M),
            health: node_settings.health.unwrap_or(0),
            armour: node_settings.armour.unwrap_or(0),
            up_to: node_settings.up_to,
            weapon,
            ammo: node_settings.ammo.unwrap_or(0),
            ammo_for: weapon_number("ammo_for", &node_settings.ammo_for)?.or(weapon),
            respawn_ms: node_settings.respawn_ms.unwrap_or(DEFAULT_RESPAWN_MS),
        };
        let mut supplied_weapons =
            (0..).zip(&settings.weapon).filter(|(number, _)| pickup.ammo_for.is_none_or(|only| only == *number));
        if pickup.ammo > 0 && !supplied_weapons.any(|(_, weapon)| weapon.reserve.is_some()) {
            return Err(SettingError::new("ammo", "needs a weapon with a `reserve` to add to"));
        }
        if pickup.describe_contents(settings).is_empty() {
            return Err(SettingError::new("kind", "a pickup needs `health`, `armour`, `ammo` or `weapon`"));
        }
        Ok(pickup)
    }

    /// Returns the entity that represents this pickup, whose index among the room's pickups is `number`. The entity's
    /// kind is the last of the room's `kinds`, because the room adds the pickups' kind after the game's own.
    pub(crate) fn entity(&self, number: usize, kinds: &[EntityKind]) -> Entity {
        Entity { state: [number as i32, 0, 0, 0], ..Entity::new((kinds.len() - 1) as u8, self.position) }
    }

    /// Returns a phrase for each thing that the pickup gives, such as "25 health".
    pub(crate) fn describe_contents(&self, settings: &Settings) -> Vec<String> {
        let weapon_name = |number: Option<u8>| Some(settings.weapon.get(usize::from(number?))?.name.as_str());
        let mut phrases = Vec::new();
        if let Some(name) = weapon_name(self.weapon) {
            phrases.push(format!("the weapon {name}"));
        }
        let rounds = format!("rounds for {}", weapon_name(self.ammo_for).unwrap_or("each weapon"));
        for (amount, label) in [(self.health, "health"), (self.armour, "armour"), (self.ammo.into(), &rounds)] {
            if amount > 0 {
                phrases.push(format!("{amount} {label}"));
            }
        }
        phrases
    }
}
