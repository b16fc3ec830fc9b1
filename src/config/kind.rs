//! Turns each `[room.NAME]` table of the config into a `RoomKind`, from which the server opens rooms.
//!
//! The keys that every room has are read here. The room's game mode then reads its own keys and returns a `Blueprint`,
//! which holds the checked rules and the level. A room with a map rotation has one blueprint for each map.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::document::unknown_key;
use super::map::{self, Shapes};
use super::room_keys::RoomKeys;
use super::rotation::{ROTATION, RotationEntry};
use super::{ConfigError, Document, suggest};
use crate::mode::{Blueprint, Incompatible, Map, Mode, Modes, SettingError, Setup, Table};
use crate::protocol::{MAX_STREAM_MESSAGE_BYTES, Welcome, text};
use crate::room::{BotFill, DEFAULT_CHAT_PER_MINUTE, WelcomeTemplate};

/// A kind of room: one checked `[room.NAME]` table. The server can run many rooms of one kind at once.
pub(crate) struct RoomKind {
    pub(crate) name: String,
    pub(crate) mode: Arc<dyn Mode>,
    /// The rules and the level of the first map.
    pub(crate) blueprint: Blueprint,
    /// The blueprints of the later maps, in order of play. All have the same numbers of players and teams as the first
    /// map.
    pub(crate) rotation: Vec<Blueprint>,
    pub(crate) max_spectators: usize,
    /// How long a room that was asked for by name, as a matchmaker does, waits for its minimum of players.
    pub(crate) wait: Duration,
    /// How long a dropped player keeps its slot.
    pub(crate) grace: Duration,
    /// Whether a room starts another match after each match, instead of closing.
    pub(crate) rematch: bool,
    /// The number of players up to which the server adds bots, and how those bots behave.
    pub(crate) bot_fill: BotFill,
    /// The number of chat messages that a member may send in a minute, or `None` if the room has no chat.
    pub(crate) chat_per_minute: Option<u32>,
}

impl RoomKind {
    /// Returns the blueprint of every map, in order of play.
    pub(crate) fn blueprints(&self) -> impl Iterator<Item = &Blueprint> {
        std::iter::once(&self.blueprint).chain(&self.rotation)
    }

    /// Returns the blueprint of a room that has changed its map `map_changes` times. The rotation wraps around.
    pub(crate) fn blueprint_after_map_changes(&self, map_changes: usize) -> &Blueprint {
        self.blueprints().nth(map_changes % (1 + self.rotation.len())).unwrap_or(&self.blueprint)
    }

    /// Returns the `Welcome` that a room of this kind sends to admit a joining client, without the client's own
    /// details. The wall-clock time of the room's first tick is left at 0.
    pub(crate) fn welcome(&self) -> Welcome {
        WelcomeTemplate::new(&self.name, &*self.mode, &self.blueprint, self.grace, 0).welcome
    }

    /// Makes a bot with an arbitrary seed, and checks that the bot can behave as `bot_fill` asks.
    fn check_bots_can_play(&self) -> Result<(), Incompatible> {
        self.mode.bot(&self.welcome(), 0)?.check(&self.bot_fill.orders)
    }

    /// Does the preparation for the room's own bots that would be too slow during a tick, on each of its maps. That is
    /// usually a survey of the level, which can take many seconds.
    pub(crate) fn prepare_bots(&self) {
        for blueprint in self.blueprints().filter(|_| self.bot_fill.players > 0) {
            let welcome = WelcomeTemplate::new(&self.name, &*self.mode, blueprint, self.grace, 0).welcome;
            if let Ok(bot) = self.mode.bot(&welcome, 0) {
                bot.prepare(&self.bot_fill.orders);
            }
        }
    }
}

/// Reads the room tables of one config, and loads each map only once.
pub(super) struct KindReader<'a> {
    pub(super) document: &'a Document,
    pub(super) modes: &'a Modes,
    /// The maps that have been loaded, by path and by how their collision shapes were treated.
    pub(super) maps: BTreeMap<(PathBuf, Shapes), Map>,
}

impl KindReader<'_> {
    /// Reads the `table` of `[room.NAME]` with this `name`. An error names the file and the line.
    pub(super) fn read(&mut self, name: &str, table: Value) -> Result<RoomKind, ConfigError> {
        let kind = RoomKeys::read(&mut Table::new(table.clone())).and_then(|keys| match keys.rotation {
            Some(entries) => self.read_rotation(name, &table, &entries),
            None => self.read_single_map(name, table),
        });
        kind.map_err(|error| self.document.locate(&error.under(&["room", name])))
    }

    /// Reads a room's `table` once for each of the `entries` in its `rotation` list. Each entry's keys override the
    /// table's keys for one map. Fails if the maps differ in their numbers of players or teams, or if no map uses one
    /// of the table's keys.
    fn read_rotation(&mut self, name: &str, table: &Value, entries: &[Value]) -> Result<RoomKind, SettingError> {
        let entries = RotationEntry::parse_all(entries)?;
        let (first, later) =
            entries.split_first().ok_or_else(|| SettingError::new(ROTATION, "needs at least one map"))?;
        if entries.iter().all(RotationEntry::has_a_map) {
            SettingError::if_given(table, &["map"], "is never played; add it to `rotation`, or remove it")?;
        }
        let mut ineffective = Vec::new();
        let mut read_entry = |entry: &RotationEntry| {
            let mut kind = entry.read_merged(table, &mut ineffective, |table| self.read_single_map(name, table))?;
            if kind.blueprint.is_endless {
                let warning = "the rotation stays on this map unless the game's own rules end the match; set \
                               `time_limit_s` or `score_limit`";
                kind.blueprint.warnings.push(warning.into());
            }
            Ok(kind)
        };
        let mut kind = read_entry(first)?;
        for entry in later {
            let blueprint = entry.check_same_size(read_entry(entry)?.blueprint, &kind.blueprint)?;
            kind.rotation.push(blueprint);
        }
        RotationEntry::refuse_unused_room_keys(&entries, &ineffective)?;
        Ok(kind)
    }

    /// Reads a room's `table` for one map, and ignores any `rotation` key.
    fn read_single_map(&mut self, name: &str, table: Value) -> Result<RoomKind, SettingError> {
        if !text::is_room_part(name) {
            let problem = "a room's name is 1 to 64 letters, digits, dots, dashes and underscores, with no dot first";
            return Err(SettingError::at(Vec::new(), problem));
        }
        let mut table = Table::new(table);
        let keys = RoomKeys::read(&mut table)?;
        if keys.map_shapes == Some(true) && keys.map.is_none() {
            return Err(SettingError::ineffective("map_shapes", "has no effect without a `map`"));
        }
        let mode = Arc::clone(self.find_mode(name, keys.mode.as_deref())?);
        let map =
            keys.map.as_ref().map(|path| self.load_map(self.document.resolve(path), keys.map_shapes)).transpose()?;
        let blueprint = configure(&*mode, &keys, Setup { table, map })?;

        let mut bot_fill =
            BotFill { players: keys.fill_with_bots.unwrap_or(0), orders: mode.vocabulary().fill_bot_orders() };
        SettingError::within("fill_with_bots", bot_fill.players, 0..=blueprint.max_players)?;
        bot_fill.orders.set_skill(keys.bot_reaction_ms, keys.bot_aim_error_degrees);
        let kind = RoomKind {
            name: name.into(),
            mode,
            blueprint,
            rotation: Vec::new(),
            max_spectators: keys.max_spectators,
            wait: Duration::from_secs_f64(keys.wait_s),
            grace: Duration::from_secs_f64(keys.grace_s),
            rematch: keys.rematch,
            bot_fill,
            chat_per_minute: (keys.chat == Some(true)).then(|| keys.chat_per_minute.unwrap_or(DEFAULT_CHAT_PER_MINUTE)),
        };
        if kind.bot_fill.players > 0 {
            kind.check_bots_can_play().map_err(|why| SettingError::new("fill_with_bots", why.to_string()))?;
        }
        Ok(kind)
    }

    /// Returns the `requested` mode. If the table requests no mode, returns the mode with the name `room`, or else the
    /// first mode.
    fn find_mode(&self, room: &str, requested: Option<&str>) -> Result<&Arc<dyn Mode>, SettingError> {
        let found = requested.map_or_else(|| self.modes.default_for_room(room), |requested| self.modes.get(requested));
        let requested = requested.unwrap_or(room);
        found.ok_or_else(|| {
            SettingError::new("mode", format!("unknown mode {requested:?}; {}", suggest(requested, self.modes.names())))
        })
    }

    /// Loads the map at `path`, or returns the copy that is already loaded. `map_shapes` is the room's key of that
    /// name, which requires (`true`) or ignores (`false`) the file's collision shapes. With `None`, the shapes are used
    /// if there are any.
    fn load_map(&mut self, path: PathBuf, map_shapes: Option<bool>) -> Result<Map, SettingError> {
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

/// Has `mode` read its own keys from `setup`, and refuses any key that is still unknown. Returns the mode's blueprint,
/// with the room's common `keys` applied to it.
fn configure(mode: &dyn Mode, keys: &RoomKeys, mut setup: Setup) -> Result<Blueprint, SettingError> {
    let mut blueprint = mode.configure(&mut setup)?;
    if let Some((path, known)) = setup.table.unknown_key() {
        return Err(unknown_key(path, known));
    }
    if setup.map.is_some() && blueprint.level.is_none() {
        return Err(SettingError::new("map", format!("the mode {:?} uses no map", mode.name())));
    }
    if blueprint.rules_json.len() > MAX_STREAM_MESSAGE_BYTES / 2 {
        let problem = "its rules are over 128 KiB, which is too much to send";
        return Err(SettingError::at(Vec::new(), problem));
    }
    blueprint.min_players = keys.min_players.unwrap_or(blueprint.min_players);
    SettingError::within("min_players", blueprint.min_players, 1..=blueprint.max_players)?;
    blueprint.warnings.splice(..0, setup.map.iter().flat_map(|map| map.warnings.clone()));
    blueprint.map_name = keys.map.as_ref().and_then(|path| Some(text::name(&path.file_stem()?.to_string_lossy())));
    blueprint.intermission = keys.intermission_s.map_or(blueprint.intermission, Duration::from_secs_f64);
    Ok(blueprint)
}
