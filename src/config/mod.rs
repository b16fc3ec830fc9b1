//! Reads what an operator writes and exports: the TOML config and glTF levels.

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
pub(crate) use self::kind::Kind;
use self::kind::KindReader;
#[allow(deprecated)]
pub use self::map::load_map_shapes;
pub use self::map::{MapError, load as load_map};
pub(crate) use self::secret::{Environment, Secret, Secrets};
pub(crate) use self::settings::{DEFAULT_ADMIN, Limits, MAX_WEBHOOK_DRAIN_S, Settings, StateLocation, WebhookSettings};
use crate::json::{given_value};
use crate::mode::{Blueprint, Modes, Table};

/// A server's config, checked, with its levels loaded.
#[derive(Clone)]
pub struct Config {
    pub(crate) settings: Settings,
    /// In the file's order.
    pub(crate) kinds: Vec<Arc<Kind>>,
    /// Where secrets are looked for before their files. Only the command line has any.
    pub(crate) environment: Environment,
    /// The file as the user wrote it, which tells a key that was given from one that has its default.
    pub(crate) given: Arc<Value>,
    map_files: Vec<PathBuf>,
}

/// The TOML text of a config, and the folder at which its relative paths start. [`Config::parse`] takes this, or a plain
/// string, whose paths start at the working directory.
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
    /// Reads a config file. Its relative paths start at its folder.
    pub fn load(path: impl AsRef<Path>, modes: &Modes) -> Result<Config, ConfigError> {
        Config::read(&Document::load(path.as_ref())?, modes)
    }

    /// Reads a config from a string, or from a [`ConfigText`] that says where relative paths start. The empty string
    /// gives every default.
    pub fn parse<'a>(text: impl Into<ConfigText<'a>>, modes: &Modes) -> Result<Config, ConfigError> {
        let ConfigText { text, folder } = text.into();
        Config::read(&Document::parse("config", text)?.within(folder), modes)
    }

    #[doc(hidden)]
    #[deprecated(note = "use `Config::parse(ConfigText::in_folder(folder, text), modes)`")]
    pub fn parse_in(folder: impl AsRef<Path>, text: &str, modes: &Modes) -> Result<Config, ConfigError> {
        Config::parse(ConfigText::in_folder(&folder, text), modes)
    }

    /// Replaces its `server.listen`, and logs a warning if the file gave another address.
    pub fn listen_at(mut self, address: SocketAddr) -> Config {
        if address != self.settings.server.listen {
            self.warn_of_override("server.listen", &format!("the game's own `listen` address, {address},"));
        }
        self.settings.server.listen = address;
        self
    }

    /// Logs that `source` replaces `key`, if the file has that key. An override is otherwise easy to miss.
    pub(crate) fn warn_of_override(&self, key: &str, source: &str) {
        if given_value(&self.given, key).is_some() {
            tracing::warn!("the config's {key} is not used, since {source} is set");
        }
    }

    /// What `tickback check` warns of in its rooms and their levels. This surveys each level, which can take seconds.
    pub fn warnings(&self) -> Vec<String> {
        let of_kind = |kind: &Arc<Kind>| {
            let of_map = |blueprint: &Blueprint| {
                let map = blueprint.map_name.as_deref().filter(|_| !kind.rotation.is_empty());
                let place = format!("room {}{}", kind.name, map.map(|map| format!(", map {map}")).unwrap_or_default());
                Vec::from_iter(blueprint.all_warnings().iter().map(|warning| format!("{place}: {warning}")))
            };
            Vec::from_iter(kind.blueprints().flat_map(of_map))
        };
        self.kinds.iter().flat_map(of_kind).collect()
    }

    /// The files that its levels were read from: each map, and each buffer of a `.gltf`. A game that ships this config
    /// must ship these with it.
    pub fn map_files(&self) -> &[PathBuf] {
        &self.map_files
    }

    pub(crate) fn kind(&self, name: &str) -> Option<&Arc<Kind>> {
        self.kinds.iter().find(|kind| kind.name == name)
    }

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
