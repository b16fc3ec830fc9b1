//! An ordered map for config tables whose keys are names that the user chose, such as `[class.NAME]` and `[node.NAME]`.
//!
//! The arena's `Settings` holds these maps. Their order matters, because a player class is identified on the wire by
//! its position in the file.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A config table's entries by name, in the order in which the file lists them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct NamedMap<T>(IndexMap<String, T>);

impl<T> Default for NamedMap<T> {
    fn default() -> NamedMap<T> {
        NamedMap(IndexMap::new())
    }
}

impl<T> NamedMap<T> {
    /// Returns each name with its entry, in the order of the file.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, entry)| (name.as_str(), entry))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name)
    }
}
