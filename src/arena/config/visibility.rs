//! The settings for interest management, which withholds from each client the enemies that its player could not see.
//!
//! A wallhack cannot draw an enemy that was never sent. The server reads these settings to decide what each player and
//! spectator is sent. `docs/visibility.md` describes each key.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mode::SettingError;
use crate::time::ticks_in_ms;

/// The default delay for spectators who see everything, so that they cannot tell a player where enemies are.
const DEFAULT_SPECTATOR_DELAY_MS: u32 = 10_000;

/// The settings in a room's `[visibility]` table.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct VisibilitySettings {
    /// Whether hidden enemies are withheld. If not, the other settings have no effect.
    pub(crate) enabled: bool,
    /// The distance in metres within which an enemy or a shot's effect is sent even through walls.
    pub(crate) earshot: f32,
    /// How long an enemy is still sent after it was last visible.
    pub(crate) linger_ms: u32,
    /// The room's budget of line-of-sight rays for each tick. When the budget runs out, the enemies that have not been
    /// tested are sent.
    pub(crate) rays_per_tick: u32,
    /// If set, spectators are sent only what this team's players are sent, with no delay.
    pub(crate) spectator_team: Option<u8>,
    /// How far behind the live room spectators are. `spectator_delay_ticks` supplies the default.
    spectator_delay_ms: Option<u32>,
}

impl Default for VisibilitySettings {
    fn default() -> VisibilitySettings {
        VisibilitySettings {
            enabled: false,
            earshot: 3.0,
            linger_ms: 250,
            rays_per_tick: 2500,
            spectator_team: None,
            spectator_delay_ms: None,
        }
    }
}

impl VisibilitySettings {
    /// Returns how many ticks behind the live room its spectators are. The default is 10 seconds, or 0 with
    /// `spectator_team`. There is no delay unless `enabled` is set.
    pub(crate) fn spectator_delay_ticks(&self) -> u64 {
        let default_ms = if self.spectator_team.is_some() { 0 } else { DEFAULT_SPECTATOR_DELAY_MS };
        if self.enabled { ticks_in_ms(self.spectator_delay_ms.unwrap_or(default_ms)) } else { 0 }
    }

    /// Checks that the values are in range, and that `spectator_team` suits a room with `teams` teams.
    pub(crate) fn check(&self, teams: u8) -> Result<(), SettingError> {
        SettingError::within("earshot", self.earshot, 0.0..=10_000.0)?;
        SettingError::within("linger_ms", self.linger_ms, 0..=10_000)?;
        SettingError::within("rays_per_tick", self.rays_per_tick, 1..=1_000_000)?;
        SettingError::within("spectator_delay_ms", self.spectator_delay_ms.unwrap_or(0), 0..=120_000)?;
        let problem = match self.spectator_team {
            Some(_) if teams == 0 => "needs `teams` of 1 or more".into(),
            Some(team) if team >= teams => format!("is {team}, and this room's teams are 0 to {}", teams - 1),
            Some(_) if self.spectator_delay_ms > Some(0) => "cannot be set with `spectator_delay_ms`; keep one".into(),
            _ => return Ok(()),
        };
        Err(SettingError::new("spectator_team", problem))
    }
}

/// Sets `visibility.enabled` to true in `room`, a room's config table as JSON, if the room has a `visibility` table
/// that lacks the key. Writing a `[visibility]` table is therefore enough to turn the feature on.
pub(crate) fn enable_by_default(room: &mut Value) {
    if let Some(table) = room.get_mut("visibility").and_then(Value::as_object_mut) {
        table.entry("enabled").or_insert(Value::Bool(true));
    }
}
