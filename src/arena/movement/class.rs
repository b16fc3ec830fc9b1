//! A kind of player, with all that it takes from the room filled in.

use super::controller::Limits;
use crate::arena::config::{ClassSettings, Movement, Settings, Stances};
use crate::mode::SettingError;

/// A kind of player. A room whose config has none has one, named `default`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Class {
    /// Its key in the config.
    pub name: String,
    /// At a spawn.
    pub health: u32,
    /// At a spawn.
    pub armour: u32,
    /// The numbers of the weapons that it spawns with. It holds the first.
    pub weapons: Vec<u8>,
    /// Its size, speeds and abilities.
    pub movement: Movement,
    pub(crate) hitbox: Stances,
    pub(crate) limits: Limits,
}

impl Class {
    /// At least one.
    pub(crate) fn all(settings: &Settings) -> Result<Vec<Class>, SettingError> {
        if settings.class.iter().len() == 0 {
            return Ok(vec![Class::new("default", &ClassSettings::default(), settings)?]);
        }
        let class = |(name, own)| Class::new(name, own, settings).map_err(|error| error.under(&["class", name]));
        settings.class.iter().map(class).collect()
    }

    fn new(name: &str, own: &ClassSettings, room: &Settings) -> Result<Class, SettingError> {
        let weapons: Vec<u8> = match &own.weapons {
            Some(names) => names.iter().map(|name| room.weapon_named("weapons", name)).collect::<Result<_, _>>()?,
            None => (0..).zip(&room.weapon).filter(|(_, weapon)| weapon.carried).map(|(number, _)| number).collect(),
        };
        if weapons.is_empty() {
            return Err(SettingError::new("weapon", "a player must spawn with one; give one `carried = true`"));
        }
        let movement = own.movement.as_ref().unwrap_or(&room.movement).clone();
        Ok(Class {
            name: name.into(),
            health: own.health.unwrap_or(room.health),
            armour: own.armour.unwrap_or(room.armour),
            weapons,
            hitbox: own.hitbox.as_ref().unwrap_or(&room.hitbox).clone(),
            limits: Limits::new(&movement),
            movement,
        })
    }
}
