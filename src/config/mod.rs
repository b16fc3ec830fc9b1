//! Reads a server's TOML config, and the glTF levels (also called maps) that the config names.
//!
//! [`Config`] is a whole server's configuration, checked and ready for `Server::start` or `tickback sim`. Each
//! `[room.NAME]` table is handed to its game mode, together with its loaded level. [`load_map`] loads a level by
//! itself.

mod document;
mod kind;
mod map;
mod room_keys;
mod rotation;
mod secret;
mod settings;
mod web;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::document::ConfigError;
pub(crate) use self::document::{Document, read_text, suggest};
use self::kind::KindReader;
pub(crate) use self::kind::RoomKind;

pub use self::map::{MapError, load as load_map};
pub(crate) use self::secret::{Environment, Secret, Secrets};
pub(crate) use self::settings::{DEFAULT_ADMIN, Limits, MAX_WEBHOOK_DRAIN_S, Settings, StateLocation, WebhookSettings};
use crate::json::given_value;
use crate::mode::{Modes, Table};

/// A server's config, checked, with its levels loaded.
#[derive(Clone)]
pub struct Config {
    /// The tables that apply to the server as a whole.
    pub(crate) settings: Settings,
    /// The kinds of room, one for each `[room.NAME]` table, in the file's order.
    pub(crate) kinds: Vec<Arc<RoomKind>>,
    /// The function that looks up an environment variable, which can supply a secret instead of a file. Only the
    /// command-line program sets this function, so a server that is embedded in a game reads no variables.
    pub(crate) environment: Environment,
    /// The parsed file, before defaults are filled in, which shows whether a key was given or has its default.
    pub(crate) given: Arc<Value>,
    map_files: Vec<PathBuf>,
}

/// The TOML text of a config, and the folder at which its relative paths start. [`Config::parse`] also takes a plain
/// string, and relative paths then start at the working directory.
#[derive(Clone, Copy, Debug)]
pub struct ConfigText<'a> {
    text: &'a str,
    folder: &'a Path,
}

impl<'a> ConfigText<'a> {
    /// Pairs `text` with the `folder` at which its relative paths start.
    pub fn in_folder(folder: &'a (impl AsRef<Path> + ?Sized), text: &'a str) -> ConfigText<'a> {
        ConfigText { text, folder: folder.as_ref() }
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for ConfigText<'a> {
    fn from(text: &'a T) -> ConfigText<'a> {
        ConfigText::in_folder("", text.as_ref())
    }
}

impl Config {
    /// Reads the config file at `path`, for a server with these `modes`. Relative paths in the file start at its
    /// folder.
    pub fn load(path: impl AsRef<Path>, modes: &Modes) -> Result<Config, ConfigError> {
        Config::read(&Document::load(path.as_ref())?, modes)
    }

    /// Reads a config from a string, or from a [`ConfigText`] that says where relative paths start. The empty string
    /// gives every default.
    pub fn parse<'a>(text: impl Into<ConfigText<'a>>, modes: &Modes) -> Result<Config, ConfigError> {
        let ConfigText { text, folder } = text.into();
        Config::read(&Document::parse("config", text)?.within(folder), modes)
    }

    /// Replaces the config's `server.listen` with `address`, and logs a warning if the file gave another address.
    pub fn listen_at(mut self, address: SocketAddr) -> Config {
        if address != self.settings.server.listen {
            self.warn_of_override("server.listen", &format!("the game's own `listen` address, {address},"));
        }
        self.settings.server.listen = address;
        self
    }

    /// Logs that the dotted `key` is overridden, if the file has that key. `source` is a phrase that names the
    /// override. An override is otherwise easy to miss.
    pub(crate) fn warn_of_override(&self, key: &str, source: &str) {
        if given_value(&self.given, key).is_some() {
            tracing::warn!("the config's {key} is not used, since {source} is set");
        }
    }

    /// Returns the warnings that `tickback check` prints about the rooms and their levels. This builds each level's
    /// navigation graph, which can take seconds.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for kind in &self.kinds {
            // A blueprint holds a room's checked rules for one map.
            for blueprint in kind.blueprints() {
                let place = match &blueprint.map_name {
                    Some(map) if !kind.rotation.is_empty() => format!("room {}, map {map}", kind.name),
                    _ => format!("room {}", kind.name),
                };
                warnings.extend(blueprint.all_warnings().iter().map(|warning| format!("{place}: {warning}")));
            }
        }
        warnings
    }

    /// Returns the files that the config's levels were read from: each map, and each buffer of a `.gltf`. A game that
    /// ships this config must ship these files too.
    pub fn map_files(&self) -> &[PathBuf] {
        &self.map_files
    }

    /// Returns the kind of room that the table `[room.NAME]` with this `name` describes.
    pub(crate) fn kind(&self, name: &str) -> Option<&Arc<RoomKind>> {
        self.kinds.iter().find(|kind| kind.name == name)
    }

    /// Checks a parsed TOML `document` and loads its levels. Fails on an unknown key, on a bad value, and on a key that
    /// the other keys leave with no effect. A document with no `[room.NAME]` table gets a default kind of room for each
    /// of the `modes`, except those that are marked as unlisted.
    pub(crate) fn read(document: &Document, modes: &Modes) -> Result<Config, ConfigError> {
        #[derive(Default, Serialize, Deserialize)]
        #[serde(default)]
        struct Rooms {
            room: serde_json::Map<String, Value>,
        }
        let mut table = Table::new(document.value.clone());
        let mut settings: Settings = table.read().map_err(|error| document.locate(&error))?;
        let Rooms { room: mut rooms } = table.read().map_err(|error| document.locate(&error))?;
        document.refuse_unknown(&table)?;
        settings.check().map_err(|error| document.locate(&error))?;
        settings.refuse_ignored_keys(&document.value).map_err(|error| document.locate(&error))?;
        settings.resolve_paths(|path| document.resolve(path));

        if rooms.is_empty() {
            rooms.extend(modes.listed().map(|name| (name.to_owned(), Value::Object(Default::default()))));
        }
        let mut reader = KindReader { document, modes, maps: BTreeMap::new() };
        let kinds = rooms.into_iter().map(|(name, table)| reader.read(&name, table).map(Arc::new));
        let kinds = kinds.collect::<Result<_, _>>()?;
        let files = reader.maps.into_values().filter_map(|map| map.file).flat_map(|file| file.paths);
        let map_files = Vec::from_iter(BTreeSet::from_iter(files));
        Ok(Config { settings, kinds, environment: |_| None, given: Arc::new(document.value.clone()), map_files })
    }
}
