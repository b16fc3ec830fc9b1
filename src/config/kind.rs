//! One `[room.NAME]` table: the keys that every mode has, and then the mode's own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ConfigError, Document, load_map, load_map_shapes, suggest};
use crate::mode::{Blueprint, Map, Mode, Modes, SettingError, Setup, Table};
use crate::protocol::{MAX_STREAM_MESSAGE_BYTES, text};

#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Common {
    mode: Option<String>,
    map: Option<PathBuf>,
    map_shapes: bool,
    min_players: Option<usize>,
    max_spectators: usize,
    wait_s: f64,
    grace_s: f64,
    rematch: bool,
    intermission_s: Option<f64>,
}

impl Default for Common {
    fn default() -> Common {
        Common {
            mode: None,
            map: None,
            map_shapes: false,
            min_players: None,
            max_spectators: 16,
            wait_s: 60.0,
            grace_s: 30.0,
            rematch: true,
            intermission_s: None,
        }
    }
}

/// A kind of room.
pub(crate) struct Kind {
    pub(crate) name: String,
    pub(crate) mode: Arc<dyn Mode>,
    pub(crate) blueprint: Blueprint,
    pub(crate) max_spectators: usize,
    /// How long a named room waits for its minimum of players.
    pub(crate) wait: Duration,
    /// How long a dropped player keeps its slot.
    pub(crate) grace: Duration,
    pub(crate) rematch: bool,
}

/// Reads the kinds of one config, loading each map once.
pub(super) struct KindReader<'a> {
    pub(super) document: &'a Document,
    pub(super) modes: &'a Modes,
    /// By path, and whether its shapes were read.
    pub(super) maps: BTreeMap<(PathBuf, bool), Map>,
}

impl KindReader<'_> {
    pub(super) fn read(&mut self, name: &str, table: Value) -> Result<Kind, ConfigError> {
        let mut setup = Setup { table: Table::new(table), map: None };
        let kind =
            self.configure(name, &mut setup).map_err(|error| self.document.locate(&error.under(&["room", name])))?;
        self.document.refuse_unknown(&["room", name], &setup.table)?;
        Ok(kind)
    }

    fn configure(&mut self, name: &str, setup: &mut Setup) -> Result<Kind, SettingError> {
        let whole = |problem: &str| SettingError { path: Vec::new(), problem: problem.into() };
        if !text::is_room_part(name) {
            return Err(whole("a room's name is 1 to 64 letters, digits, dots, dashes and underscores"));
        }
        let common: Common = setup.settings()?;
        let mode = Arc::clone(self.mode(name, common.mode.as_deref())?);
        setup.map = common.map.as_ref().map(|path| self.map(self.document.resolve(path), &common)).transpose()?;
        if common.map_shapes && setup.map.is_none() {
            return Err(SettingError::new("map_shapes", "needs a map"));
        }
        let mut blueprint = mode.configure(setup)?;
        blueprint.warnings.splice(..0, setup.map.iter().flat_map(|map| map.warnings.clone()));
        if setup.map.is_some() && blueprint.level.is_none() {
            return Err(SettingError::new("map", format!("the mode {:?} uses no map", mode.name())));
        }
        if blueprint.rules_json.len() > MAX_STREAM_MESSAGE_BYTES / 2 {
            return Err(whole("its rules are over 128 KiB, which is too much to send"));
        }
        let min_players = common.min_players.unwrap_or(blueprint.min_players);
        SettingError::within("min_players", min_players, 1..=blueprint.max_players)?;
        SettingError::within("max_spectators", common.max_spectators, 0..=4096)?;
        let seconds = |key, seconds| {
            SettingError::within(key, seconds, 0.0..=86_400.0).map(|()| Duration::from_secs_f64(seconds))
        };
        blueprint.min_players = min_players;
        blueprint.intermission =
            common.intermission_s.map_or(Ok(blueprint.intermission), |s| seconds("intermission_s", s))?;
        let (wait, grace) = (seconds("wait_s", common.wait_s)?, seconds("grace_s", common.grace_s)?);
        Ok(Kind {
            name: name.into(),
            mode,
            blueprint,
            max_spectators: common.max_spectators,
            wait,
            grace,
            rematch: common.rematch,
        })
    }

    /// The mode that is asked for; or else the one with the room's name; or else the first.
    fn mode(&self, room: &str, asked: Option<&str>) -> Result<&Arc<dyn Mode>, SettingError> {
        let found =
            asked.map_or_else(|| self.modes.get(room).or(self.modes.iter().next()), |asked| self.modes.get(asked));
        let asked = asked.unwrap_or(room);
        found.ok_or_else(|| {
            SettingError::new("mode", format!("unknown mode {asked:?}; {}", suggest(asked, self.modes.names())))
        })
    }

    fn map(&mut self, path: PathBuf, common: &Common) -> Result<Map, SettingError> {
        let key = (path, common.map_shapes);
        if let Some(map) = self.maps.get(&key) {
            return Ok(map.clone());
        }
        let map = if common.map_shapes { load_map_shapes(&key.0) } else { load_map(&key.0) };
        let map = map.map_err(|error| SettingError::new("map", format!("{}: {error}", key.0.display())))?;
        Ok(self.maps.entry(key).or_insert(map).clone())
    }
}
