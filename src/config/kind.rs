//! One `[room.NAME]` table: the keys that every mode has, and then the mode's own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::document::unknown_key;
use super::map::{self, Shapes};
use super::room_keys::RoomKeys;
use super::rotation::{Entry, ROTATION};
use super::{ConfigError, Document, suggest};
use crate::mode::{Blueprint, Incompatible, Map, Mode, Modes, SettingError, Setup, Table};
use crate::protocol::{MAX_STREAM_MESSAGE_BYTES, Welcome, text};
use crate::room::{Filling, USUAL_CHAT_PER_MINUTE, WelcomeTemplate};

/// A kind of room.
pub(crate) struct Kind {
    pub(crate) name: String,
    pub(crate) mode: Arc<dyn Mode>,
    /// On its first map.
    pub(crate) blueprint: Blueprint,
    /// On each of the others, in turn. All have the first's numbers of players and teams.
    pub(crate) rotation: Vec<Blueprint>,
    pub(crate) max_spectators: usize,
    /// How long a named room waits for its minimum of players.
    pub(crate) wait: Duration,
    /// How long a dropped player keeps its slot.
    pub(crate) grace: Duration,
    pub(crate) rematch: bool,
    pub(crate) filling: Filling,
    /// `None` if it has no chat.
    pub(crate) chat_per_minute: Option<u32>,
}

impl Kind {
    pub(crate) fn blueprints(&self) -> impl Iterator<Item = &Blueprint> {
        std::iter::once(&self.blueprint).chain(&self.rotation)
    }

    /// The blueprint of a room that has changed its map this many times.
    pub(crate) fn after(&self, changes: usize) -> &Blueprint {
        self.blueprints().nth(changes % (1 + self.rotation.len())).unwrap_or(&self.blueprint)
    }

    /// What one of its rooms would tell a client, but for who that is.
    pub(crate) fn welcome(&self) -> Welcome {
        WelcomeTemplate::new(&self.name, &*self.mode, &self.blueprint, self.grace, 0).welcome
    }

    /// Makes one of its bots, which also does now whatever would be too slow for a tick.
    fn try_a_bot(&self) -> Result<(), Incompatible> {
        self.mode.bot(&self.welcome(), 0)?.check(&self.filling.orders)
    }
}

/// Reads the kinds of one config, loading each map once.
pub(super) struct KindReader<'a> {
    pub(super) document: &'a Document,
    pub(super) modes: &'a Modes,
    /// By path, and by how its collision shapes were read.
    pub(super) maps: BTreeMap<(PathBuf, Shapes), Map>,
}

impl KindReader<'_> {
    pub(super) fn read(&mut self, name: &str, table: Value) -> Result<Kind, ConfigError> {
        let kind = RoomKeys::read(&mut Table::new(table.clone())).and_then(|keys| match keys.rotation {
            Some(entries) => self.for_a_rotation(name, &table, &entries),
            None => self.for_one_map(name, table),
        });
        kind.map_err(|error| self.document.locate(&error.under(&["room", name])))
    }

    fn for_a_rotation(&mut self, name: &str, table: &Value, entries: &[Value]) -> Result<Kind, SettingError> {
        let entries = Entry::all(entries)?;
        let (first, later) =
            entries.split_first().ok_or_else(|| SettingError::new(ROTATION, "needs at least one map"))?;
        if entries.iter().all(Entry::has_a_map) {
            SettingError::if_given(table, &["map"], "is never played; add it to `rotation`, or remove it")?;
        }
        let mut ineffective = Vec::new();
        let mut read_entry = |entry: &Entry| {
            let mut kind = entry.read_over(table, &mut ineffective, |table| self.for_one_map(name, table))?;
            if kind.blueprint.lacks_a_limit {
                let warning = "the rotation stays on this map unless the game's own rules end the match; set \
                               `time_limit_s` or `score_limit`";
                kind.blueprint.warnings.push(warning.into());
            }
            Ok(kind)
        };
        let mut kind = read_entry(first)?;
        for entry in later {
            let blueprint = entry.fitting(read_entry(entry)?.blueprint, &kind.blueprint)?;
            kind.rotation.push(blueprint);
        }
        Entry::refuse_keys_of_no_map(&entries, &ineffective)?;
        Ok(kind)
    }

    fn for_one_map(&mut self, name: &str, table: Value) -> Result<Kind, SettingError> {
        if !text::is_room_part(name) {
            let problem = "a room's name is 1 to 64 letters, digits, dots, dashes and underscores, with no dot first";
            return Err(SettingError { path: Vec::new(), problem: problem.into() });
        }
        let mut table = Table::new(table);
        let keys = RoomKeys::read(&mut table)?;
        if keys.map_shapes == Some(true) && keys.map.is_none() {
            return Err(SettingError::new("map_shapes", "has no effect without a `map`"));
        }
        let mode = Arc::clone(self.mode(name, keys.mode.as_deref())?);
        let map = keys.map.as_ref().map(|path| self.map(self.document.resolve(path), keys.map_shapes)).transpose()?;
        let blueprint = configure(&*mode, &keys, Setup { table, map })?;

        let mut filling = Filling { players: keys.fill_with_bots.unwrap_or(0), orders: mode.vocabulary().filling() };
        SettingError::within("fill_with_bots", filling.players, 0..=blueprint.max_players)?;
        filling.orders.set_skill(keys.bot_reaction_ms, keys.bot_aim_error_degrees);
        let kind = Kind {
            name: name.into(),
            mode,
            blueprint,
            rotation: Vec::new(),
            max_spectators: keys.max_spectators,
            wait: Duration::from_secs_f64(keys.wait_s),
            grace: Duration::from_secs_f64(keys.grace_s),
            rematch: keys.rematch,
            filling,
            chat_per_minute: (keys.chat == Some(true)).then(|| keys.chat_per_minute.unwrap_or(USUAL_CHAT_PER_MINUTE)),
        };
        if kind.filling.players > 0 {
            kind.try_a_bot().map_err(|why| SettingError::new("fill_with_bots", why.to_string()))?;
        }
        Ok(kind)
    }

    /// The mode that is asked for; or else the one with the room's name; or else the first.
    fn mode(&self, room: &str, asked: Option<&str>) -> Result<&Arc<dyn Mode>, SettingError> {
        let found = asked.map_or_else(|| self.modes.of_room(room), |asked| self.modes.get(asked));
        let asked = asked.unwrap_or(room);
        found.ok_or_else(|| {
            SettingError::new("mode", format!("unknown mode {asked:?}; {}", suggest(asked, self.modes.names())))
        })
    }

    fn map(&mut self, path: PathBuf, map_shapes: Option<bool>) -> Result<Map, SettingError> {
        let shapes = match map_shapes {
            None => Shapes::IfPresent,
            Some(true) => Shapes::Required,
            Some(false) => Shapes::Ignored,
        };
        let key = (path, shapes);
        if let Some(map) = self.maps.get(&key) {
            return Ok(map.clone());
        }
        let map = match self.document.built_in_map {
            Some(bytes) => map::load_built_in(bytes),
            None => map::load_with(&key.0, shapes),
        };
        let map = map.map_err(|error| SettingError::new("map", format!("{}: {error}", key.0.display())))?;
        Ok(self.maps.entry(key).or_insert(map).clone())
    }
}

/// Has the mode read its own keys, refuses any that is then unknown, and applies the room's keys to the blueprint.
fn configure(mode: &dyn Mode, keys: &RoomKeys, mut setup: Setup) -> Result<Blueprint, SettingError> {
    let mut blueprint = mode.configure(&mut setup)?;
    if let Some((path, known)) = setup.table.unknown_key() {
        return Err(unknown_key(path, known));
    }
    if setup.map.is_some() && blueprint.level.is_none() {
        return Err(SettingError::new("map", format!("the mode {:?} uses no map", mode.name())));
    }
    if blueprint.rules_json.len() > MAX_STREAM_MESSAGE_BYTES / 2 {
        let problem = "its rules are over 128 KiB, which is too much to send".into();
        return Err(SettingError { path: Vec::new(), problem });
    }
    blueprint.min_players = keys.min_players.unwrap_or(blueprint.min_players);
    SettingError::within("min_players", blueprint.min_players, 1..=blueprint.max_players)?;
    blueprint.warnings.splice(..0, setup.map.iter().flat_map(|map| map.warnings.clone()));
    blueprint.map_name = keys.map.as_ref().and_then(|path| Some(text::name(&path.file_stem()?.to_string_lossy())));
    blueprint.intermission = keys.intermission_s.map_or(blueprint.intermission, Duration::from_secs_f64);
    Ok(blueprint)
}
