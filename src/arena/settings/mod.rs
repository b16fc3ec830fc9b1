//! An arena's table in the config. `docs/arena.md` describes each key.

mod body;
mod weapon;

use serde::{Deserialize, Serialize};

pub(super) use self::body::{Movement, Stances};
pub(super) use self::weapon::{MAX_WEAPONS, Weapon};
use crate::geometry::Level;
use crate::mode::SettingError;
use crate::rewind::{HISTORY_TICKS, ViewPolicy};

const MAX_SPAWNS: usize = 1024;
/// An honest lag varies by a whole tick, with where in a tick its frames fall.
const LEAST_STRAY_MS: u32 = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub(super) max_rewind_ms: u32,
    pub(super) rewind_allowance_ms: u32,
    pub(super) rewind_stray_ms: Option<u32>,
    pub(super) cover_limit_ms: Option<u32>,
    pub(super) shots_outlive_shooter: bool,
    pub(super) health: u32,
    pub(super) respawn_ms: u32,
    pub(super) teams: u8,
    pub(super) friendly_fire: bool,
    pub(super) score_limit: Option<i32>,
    pub(super) time_limit_s: Option<f64>,
    pub(super) spawns: Vec<[f32; 3]>,
    pub(super) team_spawns: Vec<Vec<[f32; 3]>>,
    pub(super) movement: Movement,
    pub(super) hitbox: Stances,
    pub(super) weapon: Vec<Weapon>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            max_rewind_ms: 500,
            rewind_allowance_ms: 200,
            rewind_stray_ms: None,
            cover_limit_ms: None,
            shots_outlive_shooter: false,
            health: 100,
            respawn_ms: 2000,
            teams: 0,
            friendly_fire: false,
            score_limit: None,
            time_limit_s: None,
            spawns: Vec::new(),
            team_spawns: Vec::new(),
            movement: Movement::default(),
            hitbox: Stances::default(),
            weapon: vec![Weapon::default()],
        }
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<(), SettingError> {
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
        SettingError::within("health", self.health, 1..=1_000_000_000)?;
        SettingError::within("respawn_ms", self.respawn_ms, 0..=3_600_000)?;
        SettingError::within("teams", self.teams, 0..=64)?;
        SettingError::within("score_limit", self.score_limit.unwrap_or(1), 1..=i32::MAX)?;
        SettingError::within("time_limit_s", self.time_limit_s.unwrap_or(1.0), 0.1..=604_800.0)?;
        self.check_spawns()?;
        self.movement.check().map_err(|error| error.under(&["movement"]))?;
        self.hitbox.check().map_err(|error| error.under(&["hitbox"]))?;
        check_count("weapon", self.weapon.len(), MAX_WEAPONS)?;
        let mut weapons = self.weapon.iter().enumerate();
        weapons.try_for_each(|(index, weapon)| weapon.check().map_err(|error| error.under(&[index]).under(&["weapon"])))
    }

    /// Whoever allows more lag than the default expects clocks that are less steady too.
    pub(super) fn stray_ms(&self) -> u32 {
        self.rewind_stray_ms.unwrap_or((self.rewind_allowance_ms / 10).max(LEAST_STRAY_MS))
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

fn check_count(key: &str, count: usize, most: usize) -> Result<(), SettingError> {
    if (1..=most).contains(&count) {
        return Ok(());
    }
    Err(SettingError::new(key, format!("needs from 1 to {most} entries, not {count}")))
}

/// Names go into logs and recordings, so they are kept plain.
fn check_name(name: &str) -> Result<(), SettingError> {
    if !name.is_empty() && crate::protocol::text::name(name) == name {
        return Ok(());
    }
    Err(SettingError::new("name", "must be 1 to 64 bytes with no control characters"))
}
