//! The settings of the arena, which is tickback's shooter mode: the keys of a room's table in the config, with their
//! defaults and valid ranges.
//!
//! `setup` reads the settings from a config. They then become part of the rules, which are sent to clients and stored
//! in recordings as JSON, so every field name here is part of a format. `docs/arena.md`, `docs/movement.md` and
//! `docs/weapons.md` describe each key.

mod class;
mod hitbox;
mod ignored;
mod movement;
mod named;
mod node;
mod visibility;
mod weapon;

use serde::{Deserialize, Serialize};

pub(crate) use self::class::ClassSettings;
pub(crate) use self::hitbox::HitboxSettings;
pub use self::movement::{Dash, Movement};
pub(crate) use self::named::NamedMap;
pub(crate) use self::node::{Destination, NodeKind, NodeSettings};
pub(crate) use self::visibility::VisibilitySettings;
pub use self::weapon::{Ballistics, Bloom, Falloff, Melee, Recoil, Sights, Splash, Weapon};
pub(crate) use self::weapon::{MAX_SPREAD_DEGREES, MAX_WEAPONS, TICKS_PER_MINUTE};
use crate::geometry::Level;
use crate::mode::{SettingError, Table};
use crate::rewind::{HISTORY_TICKS, ViewPolicy};

/// The fastest that a player can move along each axis, in metres a second.
pub(crate) const MAX_SPEED: f32 = 120.0;
/// The most spawn points in `spawns`, and in all the lists of `team_spawns` together.
const MAX_SPAWNS: usize = 1024;
const MAX_CLASSES: usize = 16;
/// The smallest valid `rewind_stray_ms`. An honest client's lag varies by a whole tick, depending on where in a tick
/// its frames fall.
const MIN_STRAY_MS: u32 = 20;

/// The settings of one arena room. Each field is a key of the room's table in the config.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    /// The furthest that lag compensation rewinds the world. A value of 0 turns lag compensation off.
    pub(crate) max_rewind_ms: u32,
    /// How much a view's age may exceed the client's round-trip time. A view is the past moment that the client was
    /// drawing.
    pub(crate) rewind_allowance_ms: u32,
    /// How much a view's age may differ, either way, from the player's recent lag. This stops a cheat from choosing a
    /// convenient moment for one shot. `stray_ms` supplies the default.
    pub(crate) rewind_stray_ms: Option<u32>,
    /// If set, a hit does not count when the victim has been behind cover for longer than this.
    pub(crate) cover_limit_ms: Option<u32>,
    /// Whether a shot counts if its shooter was dead when the shot arrived, but had not yet seen the death.
    pub(crate) shots_outlive_shooter: bool,
    /// The longest that the server delays knockback so that the victim's client can predict it.
    pub(crate) max_knockback_delay_ms: u32,
    /// A player's health at spawn, unless the player's class sets its own.
    pub(crate) health: u32,
    /// A player's armour at spawn, unless the player's class sets its own.
    pub(crate) armour: u32,
    /// The fraction of any damage that armour absorbs, until the armour is used up.
    pub(crate) armour_share: f32,
    /// The time from a player's death to the next spawn.
    pub(crate) respawn_ms: u32,
    /// The number of teams. A value of 0 means a free-for-all.
    pub(crate) teams: u8,
    /// Whether a player may ask to change team.
    pub(crate) change_teams: bool,
    /// Whether a player who is about to spawn is moved to the smallest team when the teams are uneven.
    pub(crate) balance_teams: bool,
    /// Whether allies can damage each other. If not, an ally blocks a shot and is unhurt.
    pub(crate) friendly_fire: bool,
    /// The length of the killcam. A value of 0 turns the killcam off.
    pub(crate) killcam_ms: u32,
    /// The score at which a player or a team wins the match. If unset, there is no limit.
    pub(crate) score_limit: Option<i32>,
    /// The longest that a match lasts. If unset, there is no limit.
    pub(crate) time_limit_s: Option<f64>,
    /// The spawn points, as positions of the feet. If the list is empty, the map's spawn points are used.
    pub(crate) spawns: Vec<[f32; 3]>,
    /// A list of spawn points for each team. A team that has no list uses the shared spawn points.
    pub(crate) team_spawns: Vec<Vec<[f32; 3]>>,
    /// The movement settings, which a class can override key by key.
    pub(crate) movement: Movement,
    /// A player's hitboxes, unless the player's class sets its own.
    pub(crate) hitbox: HitboxSettings,
    /// The room's weapons. A weapon's number is its index in this list.
    pub(crate) weapon: Vec<Weapon>,
    /// The player classes, by name.
    pub(crate) class: NamedMap<ClassSettings>,
    /// The settings that turn nodes of the level into trigger volumes, lifts, doors and pickups, by node name.
    pub(crate) node: NamedMap<NodeSettings>,
    /// The most entities (objects such as flags) that the game's own rules can have at once. Pickups do not count
    /// towards this limit.
    pub(crate) max_entities: u16,
    /// The settings for withholding hidden enemies from clients.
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
            hitbox: HitboxSettings::default(),
            weapon: vec![Weapon::default()],
            class: NamedMap::default(),
            node: NamedMap::default(),
            max_entities: 512,
            visibility: VisibilitySettings::default(),
        }
    }
}

impl Settings {
    /// Reads the arena's keys from a room's `table` in a config, and fills in the defaults that depend on other keys.
    ///
    /// Settings that come from a server or a recording are already complete, and do not pass through this function.
    pub(crate) fn read(table: &mut Table) -> Result<Settings, SettingError> {
        // The keys are registered as the arena's even if the read fails, so that an error can name a clash with a key
        // of the game's own rules.
        table.learn_keys(&Settings::default())?;

        table.read_edited(|room| {
            class::inherit_movement(room);
            visibility::enable_by_default(room);
            weapon::assign_default_names(room);
        })
    }

    /// Checks that every value is in range and that the values agree with each other. The error names the first bad
    /// key. An unset or empty value is checked as a valid stand-in, such as 1.
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        self.check_rewind()?;
        check_character(self.health, self.armour, &self.movement, &self.hitbox)?;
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
        for (index, weapon) in self.weapon.iter().enumerate() {
            weapon.check().map_err(|error| error.under(&[index]).under(&["weapon"]))?;
        }
        Ok(())
    }

    /// Returns `rewind_stray_ms`, which defaults to a tenth of `rewind_allowance_ms`. The default scales because a room
    /// that allows more lag should also expect less steady clocks.
    pub(crate) fn stray_ms(&self) -> u32 {
        self.rewind_stray_ms.unwrap_or((self.rewind_allowance_ms / 10).max(MIN_STRAY_MS))
    }

    /// Returns the index of the first weapon called `name`. If there is no such weapon, the error blames the key `key`.
    pub(crate) fn find_weapon_number(&self, key: &str, name: &str) -> Result<u8, SettingError> {
        let names = || self.weapon.iter().map(|weapon| weapon.name.as_str());
        let Some(index) = names().position(|candidate| candidate == name) else {
            let known = names().collect::<Vec<_>>().join(", ");
            return Err(SettingError::new(key, format!("there is no weapon {name:?}; the room has {known}")));
        };
        Ok(index as u8)
    }

    /// Checks the limits on lag compensation, none of which may reach further back than the stored history of past
    /// ticks.
    fn check_rewind(&self) -> Result<(), SettingError> {
        let max_ms = ViewPolicy::MAX_WINDOW_MS;
        let within_history = [("max_rewind_ms", Some(self.max_rewind_ms)), ("cover_limit_ms", self.cover_limit_ms)];
        for (key, ms) in within_history {
            if let Some(ms) = ms.filter(|&ms| ms > max_ms) {
                let problem =
                    format!("{ms} ms is longer than the history of {HISTORY_TICKS} ticks; use {max_ms} or less");
                return Err(SettingError::new(key, problem));
            }
        }
        SettingError::within("rewind_allowance_ms", self.rewind_allowance_ms, 0..=max_ms)?;
        SettingError::within("rewind_stray_ms", self.stray_ms(), MIN_STRAY_MS..=max_ms)
    }

    /// Checks a class's name, and the settings that the class overrides.
    fn check_class(&self, name: &str, class: &ClassSettings) -> Result<(), SettingError> {
        check_name(name).map_err(|error| SettingError::at(Vec::new(), format!("its name {}", error.problem())))?;
        check_count("weapons", class.weapons.as_ref().map_or(1, Vec::len), MAX_WEAPONS)?;
        let movement = class.movement.as_ref().unwrap_or(&self.movement);
        let hitbox = class.hitbox.as_ref().unwrap_or(&self.hitbox);
        check_character(class.health.unwrap_or(1), class.armour.unwrap_or(0), movement, hitbox)
    }

    /// Checks that there are not too many spawn points or team lists, and that each point is within the largest
    /// possible level.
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

/// Checks the settings that both the room and a class can give to a player's character.
fn check_character(health: u32, armour: u32, movement: &Movement, hitbox: &HitboxSettings) -> Result<(), SettingError> {
    SettingError::within("health", health, 1..=1_000_000_000)?;
    SettingError::within("armour", armour, 0..=1_000_000_000)?;
    movement.check().map_err(|error| error.under(&["movement"]))?;
    hitbox.check().map_err(|error| error.under(&["hitbox"]))
}

/// Checks that the list under `key`, which has `count` entries, has from 1 to `max` of them.
fn check_count(key: &str, count: usize, max: usize) -> Result<(), SettingError> {
    if (1..=max).contains(&count) {
        return Ok(());
    }
    Err(SettingError::new(key, format!("needs from 1 to {max} entries, not {count}")))
}

/// Checks that `name` is short and has no control characters, since names are written to logs and recordings.
pub(crate) fn check_name(name: &str) -> Result<(), SettingError> {
    if !name.is_empty() && crate::protocol::text::name(name) == name {
        return Ok(());
    }
    Err(SettingError::new("name", "must be 1 to 64 bytes with no control characters"))
}
