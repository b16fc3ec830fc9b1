//! A table whose keys are names that the user chose.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A table's entries by name, in the order of the file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Named<T>(IndexMap<String, T>);

impl<T> Default for Named<T> {
    fn default() -> Named<T> {
        Named(IndexMap::new())
    }
}

impl<T> Named<T> {
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, entry)| (name.as_str(), entry))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name)
    }
}
