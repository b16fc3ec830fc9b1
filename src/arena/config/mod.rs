//! An arena's table in the config. `docs/arena.md`, `movement.md` and `weapons.md` describe each key.

mod body;
mod class;
mod ignored;
mod marking;
mod movement;
mod named;
mod visibility;
mod weapon;

use serde::{Deserialize, Serialize};

pub(crate) use self::body::Stances;
pub(crate) use self::class::ClassSettings;
pub(crate) use self::marking::{Kind, Marking, Place};
pub use self::movement::{Dash, Movement};
pub(crate) use self::named::Named;
pub(crate) use self::visibility::VisibilitySettings;
pub use self::weapon::{Ballistics, Bloom, Falloff, Melee, Recoil, Sights, Splash, Weapon};
pub(crate) use self::weapon::{MAX_WEAPONS, TICKS_PER_MINUTE, WIDEST_DEGREES};
use crate::geometry::Level;
use crate::mode::{SettingError, Table};
use crate::rewind::{HISTORY_TICKS, ViewPolicy};

/// The fastest that a player can move along each axis, in metres a second.
pub(crate) const MAX_SPEED: f32 = 120.0;
const MAX_SPAWNS: usize = 1024;
const MAX_CLASSES: usize = 16;
/// An honest lag varies by a whole tick, with where in a tick its frames fall.
const LEAST_STRAY_MS: u32 = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub(crate) max_rewind_ms: u32,
    pub(crate) rewind_allowance_ms: u32,
    pub(crate) rewind_stray_ms: Option<u32>,
    pub(crate) cover_limit_ms: Option<u32>,
    pub(crate) shots_outlive_shooter: bool,
    pub(crate) max_knockback_delay_ms: u32,
    pub(crate) health: u32,
    pub(crate) armour: u32,
    /// How much of any damage the armour takes, while it lasts.
    pub(crate) armour_share: f32,
    pub(crate) respawn_ms: u32,
    pub(crate) teams: u8,
    pub(crate) change_teams: bool,
    pub(crate) balance_teams: bool,
    pub(crate) friendly_fire: bool,
    /// With 0, there is no killcam.
    pub(crate) killcam_ms: u32,
    pub(crate) score_limit: Option<i32>,
    pub(crate) time_limit_s: Option<f64>,
    pub(crate) spawns: Vec<[f32; 3]>,
    pub(crate) team_spawns: Vec<Vec<[f32; 3]>>,
    pub(crate) movement: Movement,
    pub(crate) hitbox: Stances,
    pub(crate) weapon: Vec<Weapon>,
    pub(crate) class: Named<ClassSettings>,
    pub(crate) node: Named<Marking>,
    /// Of the objective's own. Pickups come on top.
    pub(crate) max_entities: u16,

    pub(crate) visibility: VisibilitySettings,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            max_rewind_ms: 500,
            rewind_allowance_ms: 200,
            rewind_stray_ms: None,
            cover_limit_ms: None,
            shots_outlive_shooter: false,
            max_knockback_delay_ms: 300,
            health: 100,
            armour: 0,
            armour_share: 0.66,
            respawn_ms: 2000,
            teams: 0,
            change_teams: false,
            balance_teams: false,
            friendly_fire: false,
            killcam_ms: 0,
            score_limit: None,
            time_limit_s: None,
            spawns: Vec::new(),
            team_spawns: Vec::new(),
            movement: Movement::default(),
            hitbox: Stances::default(),
            weapon: vec![Weapon::default()],
            class: Named::default(),
            node: Named::default(),
            max_entities: 512,
            visibility: VisibilitySettings::default(),
        }
    }
}

impl Settings {
    /// Reads the arena's keys from a config. Rules that come from a server or a recording do not pass through here.
    pub(crate) fn read(table: &mut Table) -> Result<Settings, SettingError> {
        // The keys are the arena's even if the read fails, so that a clash with an objective's key can be named.
        table.learn_keys(&Settings::default())?;

        table.read_edited(|room| {
            class::inherit_movement(room);
            visibility::enable_by_default(room);
            weapon::name_the_unnamed(room);
        })
    }

    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let within_history = [("max_rewind_ms", Some(self.max_rewind_ms)), ("cover_limit_ms", self.cover_limit_ms)];
        for (key, ms) in within_history {
            if let Some(ms) = ms.filter(|&ms| ms > ViewPolicy::MAX_WINDOW_MS) {
                let most = ViewPolicy::MAX_WINDOW_MS;
                let problem =
                    format!("{ms} ms is longer than the history of {HISTORY_TICKS} ticks; use {most} or less");
                return Err(SettingError::new(key, problem));
            }
        }
        SettingError::within("rewind_allowance_ms", self.rewind_allowance_ms, 0..=ViewPolicy::MAX_WINDOW_MS)?;
        SettingError::within("rewind_stray_ms", self.stray_ms(), LEAST_STRAY_MS..=ViewPolicy::MAX_WINDOW_MS)?;
        check_body(self.health, self.armour, &self.movement, &self.hitbox)?;
        SettingError::within("armour_share", self.armour_share, 0.0..=1.0)?;
        SettingError::within("respawn_ms", self.respawn_ms, 0..=3_600_000)?;
        SettingError::within("teams", self.teams, 0..=64)?;
        SettingError::within("killcam_ms", self.killcam_ms, 0..=5000)?;
        for (key, is_set) in [("change_teams", self.change_teams), ("balance_teams", self.balance_teams)] {
            if is_set && self.teams < 2 {
                return Err(SettingError::new(key, "needs `teams` of 2 or more"));
            }
        }
        SettingError::within("score_limit", self.score_limit.unwrap_or(1), 1..=i32::MAX)?;
        SettingError::within("time_limit_s", self.time_limit_s.unwrap_or(1.0), 0.1..=604_800.0)?;
        SettingError::within("max_knockback_delay_ms", self.max_knockback_delay_ms, 0..=1000)?;
        SettingError::within("max_entities", self.max_entities, 1..=4096)?;
        self.visibility.check(self.teams).map_err(|error| error.under(&["visibility"]))?;
        self.check_spawns()?;
        check_count("class", self.class.iter().len().max(1), MAX_CLASSES)?;
        for (name, class) in self.class.iter() {
            self.check_class(name, class).map_err(|error| error.under(&["class", name]))?;
        }
        check_count("weapon", self.weapon.len(), MAX_WEAPONS)?;
        let mut weapons = self.weapon.iter().enumerate();
        weapons.try_for_each(|(index, weapon)| weapon.check().map_err(|error| error.under(&[index]).under(&["weapon"])))
    }

    /// Whoever allows more lag than the default expects clocks that are less steady too.
    pub(crate) fn stray_ms(&self) -> u32 {
        self.rewind_stray_ms.unwrap_or((self.rewind_allowance_ms / 10).max(LEAST_STRAY_MS))
    }

    /// The number of the first weapon of this name. An error is about `key`.
    pub(crate) fn weapon_named(&self, key: &str, name: &str) -> Result<u8, SettingError> {
        let names = || self.weapon.iter().map(|weapon| weapon.name.as_str());
        let unknown =
            || format!("there is no weapon {name:?}; the room has {}", names().collect::<Vec<_>>().join(", "));
        names().position(|it| it == name).map(|index| index as u8).ok_or_else(|| SettingError::new(key, unknown()))
    }

    fn check_class(&self, name: &str, class: &ClassSettings) -> Result<(), SettingError> {
        check_name(name).map_err(|error| SettingError::at(Vec::new(), format!("its name {}", error.problem)))?;
        check_count("weapons", class.weapons.as_ref().map_or(1, Vec::len), MAX_WEAPONS)?;
        let (movement, hitbox) =
            (class.movement.as_ref().unwrap_or(&self.movement), class.hitbox.as_ref().unwrap_or(&self.hitbox));
        check_body(class.health.unwrap_or(1), class.armour.unwrap_or(0), movement, hitbox)
    }

    fn check_spawns(&self) -> Result<(), SettingError> {
        if self.team_spawns.len() > self.teams.into() {
            let problem = format!("has lists for {} teams, but teams is {}", self.team_spawns.len(), self.teams);
            return Err(SettingError::new("team_spawns", problem));
        }
        for (key, points) in [("spawns", self.spawns.clone()), ("team_spawns", self.team_spawns.concat())] {
            check_count(key, points.len().max(1), MAX_SPAWNS)?;
            let extent = -Level::MAX_EXTENT..=Level::MAX_EXTENT;
            points.as_flattened().iter().try_for_each(|&metres| SettingError::within(key, metres, extent.clone()))?;
        }
        Ok(())
    }
}

fn check_body(health: u32, armour: u32, movement: &Movement, hitbox: &Stances) -> Result<(), SettingError> {
    SettingError::within("health", health, 1..=1_000_000_000)?;
    SettingError::within("armour", armour, 0..=1_000_000_000)?;
    movement.check().map_err(|error| error.under(&["movement"]))?;
    hitbox.check().map_err(|error| error.under(&["hitbox"]))
}

fn check_count(key: &str, count: usize, most: usize) -> Result<(), SettingError> {
    if (1..=most).contains(&count) {
        return Ok(());
    }
    Err(SettingError::new(key, format!("needs from 1 to {most} entries, not {count}")))
}

/// Names go into logs and recordings, so they are kept plain.
pub(crate) fn check_name(name: &str) -> Result<(), SettingError> {
    if !name.is_empty() && crate::protocol::text::name(name) == name {
        return Ok(());
    }
    Err(SettingError::new("name", "must be 1 to 64 bytes with no control characters"))
}
