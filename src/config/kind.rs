//! One `[room.NAME]` table: the keys that every mode has, and then the mode's own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::unknown_key;
use super::rotation::{Entry, ROTATION};
use super::{ConfigError, Document, load_map, load_map_shapes, map, suggest};
use crate::hosting::{About, Filling, USUAL_CHAT_PER_MINUTE};
use crate::mode::{Blueprint, Incompatible, Map, Mode, Modes, Orders, SettingError, Setup, Table};
use crate::protocol::{MAX_STREAM_MESSAGE_BYTES, Takes, Welcome, text};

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

/// Keys of every room that came after a mode could have taken their names.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Later {
    rotation: Option<Vec<Value>>,
    fill_with_bots: usize,
    bot_reaction_ms: Option<u32>,
    bot_aim_error_degrees: Option<f32>,
    chat: bool,
    chat_per_minute: Option<u32>,
}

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

    /// What it has that a client cannot take.
    pub(crate) fn beyond(&self, takes: Takes) -> Option<&'static str> {
        let rotation = (!self.rotation.is_empty()).then_some((Takes::MAP_CHANGES, "maps in rotation"));
        let mut needs = self.blueprints().filter_map(|blueprint| blueprint.needs).chain(rotation);
        needs.find(|&(needed, _)| !takes.includes(needed)).map(|(_, what)| what)
    }

    /// What one of its rooms would tell a client, but for who that is.
    pub(crate) fn welcome(&self) -> Welcome {
        About::new(&self.name, &*self.mode, &self.blueprint, self.grace, 0).welcome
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
    /// By path, and whether its shapes were read.
    pub(super) maps: BTreeMap<(PathBuf, bool), Map>,
}

impl KindReader<'_> {
    pub(super) fn read(&mut self, name: &str, table: Value) -> Result<Kind, ConfigError> {
        let mut setup = Setup { table: Table::new(table.clone()), map: None };
        let plain = self.for_one_map(name, &mut setup);
        let document = self.document;
        let in_room = |error: SettingError| document.locate(&error.under(&["room", name]));
        let Some(entries) = table.get(ROTATION).and_then(Value::as_array).filter(|_| !setup.table.knows(ROTATION))
        else {
            return plain.and_then(|kind| finish(kind, &mut setup.table)).map_err(in_room);
        };
        let entries = Entry::all(entries).map_err(in_room)?;
        let mut kinds = entries.iter().map(|entry| {
            let mut setup = Setup { table: Table::new(entry.over(&table)), map: None };
            let kind = self.for_one_map(name, &mut setup).and_then(|kind| finish(kind, &mut setup.table));
            kind.map_err(|error| entry.blame(error))
        });
        let whole = || {
            let mut first = kinds.next().ok_or_else(|| SettingError::new(ROTATION, "needs at least one map"))??;
            if !first.rematch {
                return Err(SettingError::new(
                    ROTATION,
                    "needs `rematch`, since a room changes its map between matches",
                ));
            }
            if table.get("map").is_some() && entries.iter().all(Entry::has_a_map) {
                first.blueprint.warnings.push("its `map` is never played; add it to `rotation`, or remove it".into());
            }
            for (kind, entry) in kinds.zip(&entries[1..]) {
                first.rotation.push(entry.fitting(kind?.blueprint, &first.blueprint)?);
            }
            Ok(first)
        };
        whole().map_err(in_room)
    }

    fn for_one_map(&mut self, name: &str, setup: &mut Setup) -> Result<Kind, SettingError> {
        let whole = |problem: &str| SettingError { path: Vec::new(), problem: problem.into() };
        if !text::is_room_part(name) {
            return Err(whole(
                "a room's name is 1 to 64 letters, digits, dots, dashes and underscores, with no dot first",
            ));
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
        blueprint.map_name =
            common.map.as_ref().and_then(|path| Some(text::name(&path.file_stem()?.to_string_lossy())));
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
            rotation: Vec::new(),
            filling: Filling::default(),
            chat_per_minute: None,
        })
    }

    /// The mode that is asked for; or else the one with the room's name; or else the first.
    fn mode(&self, room: &str, asked: Option<&str>) -> Result<&Arc<dyn Mode>, SettingError> {
        let found = asked.map_or_else(|| self.modes.of_room(room), |asked| self.modes.get(asked));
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
        let map = match self.document.built_in_map {
            Some(bytes) => map::load_built_in(bytes),
            None if common.map_shapes => load_map_shapes(&key.0),
            None => load_map(&key.0),
        };
        let map = map.map_err(|error| SettingError::new("map", format!("{}: {error}", key.0.display())))?;
        Ok(self.maps.entry(key).or_insert(map).clone())
    }
}

/// Reads the keys that the mode has left, and refuses any that is then unknown.
fn finish(mut kind: Kind, table: &mut Table) -> Result<Kind, SettingError> {
    let later: Later = table.read_the_rest()?;
    if let Some((path, known)) = table.unknown_key() {
        return Err(unknown_key(path, known));
    }
    let per_minute = later.chat_per_minute.unwrap_or(USUAL_CHAT_PER_MINUTE);
    SettingError::within("chat_per_minute", per_minute, 1..=600)?;
    SettingError::within("fill_with_bots", later.fill_with_bots, 0..=kind.blueprint.max_players)?;
    Orders::check_skill("bot_", later.bot_reaction_ms, later.bot_aim_error_degrees)?;
    kind.chat_per_minute = later.chat.then_some(per_minute);
    kind.filling = Filling { players: later.fill_with_bots, orders: kind.mode.vocabulary().filling() };
    kind.filling.orders.set_skill(later.bot_reaction_ms, later.bot_aim_error_degrees);
    if later.fill_with_bots > 0 {
        kind.try_a_bot().map_err(|why| SettingError::new("fill_with_bots", why.to_string()))?;
    }
    Ok(kind)
}
