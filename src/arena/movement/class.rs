//! Player classes, such as a scout or a heavy. A class sets a player's health, weapons, movement and hitboxes. `Rules`
//! builds a room's classes once from its settings, and each setting that a class leaves out takes the room's value.

use super::controller::BodyLimits;
use crate::arena::config::{ClassSettings, HitboxSettings, Movement, Settings};
use crate::mode::SettingError;

/// A kind of player. A room whose config declares no classes has a single class, named `default`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Class {
    /// The class's key in the config.
    pub name: String,
    /// The health that a player spawns with, in hit points.
    pub health: u32,
    /// The armour that a player spawns with.
    pub armour: u32,
    /// The weapons that a player spawns with, as indices into the room's list. The first weapon is in the player's
    /// hand.
    pub weapons: Vec<u8>,
    /// The player's size, speeds and abilities.
    pub movement: Movement,
    /// The player's hitboxes when standing and when crouched.
    pub(crate) hitboxes: HitboxSettings,
    /// The values that the character controller derives from `movement`.
    pub(crate) limits: BodyLimits,
}

impl Class {
    /// Builds the room's classes in the config's order. The result always has at least one class. Fails if a class
    /// names an unknown weapon or would have no weapon.
    pub(crate) fn build_all(settings: &Settings) -> Result<Vec<Class>, SettingError> {
        if settings.class.iter().len() == 0 {
            return Ok(vec![Class::new("default", &ClassSettings::default(), settings)?]);
        }
        let build =
            |(name, overrides)| Class::new(name, overrides, settings).map_err(|error| error.under(&["class", name]));
        settings.class.iter().map(build).collect()
    }

    /// Builds the class `name` from its `overrides`, and takes every other value from the `room`. A class that lists no
    /// weapons gets those that the room marks as `carried`. Fails as `build_all` does.
    fn new(name: &str, overrides: &ClassSettings, room: &Settings) -> Result<Class, SettingError> {
        let weapons: Vec<u8> = match &overrides.weapons {
            Some(names) => {
                names.iter().map(|name| room.find_weapon_number("weapons", name)).collect::<Result<_, _>>()?
            }
            None => (0..).zip(&room.weapon).filter(|(_, weapon)| weapon.carried).map(|(number, _)| number).collect(),
        };
        if weapons.is_empty() {
            return Err(SettingError::new("weapon", "a player must spawn with one; give one `carried = true`"));
        }
        let movement = overrides.movement.as_ref().unwrap_or(&room.movement).clone();
        Ok(Class {
            name: name.into(),
            health: overrides.health.unwrap_or(room.health),
            armour: overrides.armour.unwrap_or(room.armour),
            weapons,
            hitboxes: overrides.hitbox.as_ref().unwrap_or(&room.hitbox).clone(),
            limits: BodyLimits::new(&movement),
            movement,
        })
    }
}
