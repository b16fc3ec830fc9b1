//! Settings for which enemies a client is sent.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mode::SettingError;
use crate::time::ticks_in_ms;

const USUAL_SPECTATOR_DELAY_MS: u32 = 10_000;

/// A `[visibility]` table. `docs/visibility.md` describes each key.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct VisibilitySettings {
    pub(crate) enabled: bool,
    /// In metres.
    pub(crate) earshot: f32,
    pub(crate) linger_ms: u32,
    pub(crate) rays_per_tick: u32,
    pub(crate) spectator_team: Option<u8>,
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
    /// How many ticks behind the room its spectators are.
    pub(crate) fn spectator_delay(&self) -> u64 {
        let usual = if self.spectator_team.is_some() { 0 } else { USUAL_SPECTATOR_DELAY_MS };
        if self.enabled { ticks_in_ms(self.spectator_delay_ms.unwrap_or(usual)) } else { 0 }
    }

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

/// Turns visibility on in a room's table that has a `visibility` table with no `enabled`.
pub(crate) fn enable_by_default(room: &mut Value) {
    if let Some(table) = room.get_mut("visibility").and_then(Value::as_object_mut) {
        table.entry("enabled").or_insert(Value::Bool(true));
    }
}
