//! What a level file holds.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::SettingError;
use crate::geometry::Level;

/// A place where a player can appear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spawn {
    /// The feet, in metres.
    pub position: [f32; 3],
    /// The team that it is kept for.
    pub team: Option<u8>,
}

/// What the config's `map` file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map {
    /// Its collision mesh.
    pub level: Arc<Level>,
    /// Its spawn nodes.
    pub spawns: Vec<Spawn>,
    /// Every node that has a name or is marked, each before its children.
    pub nodes: Arc<[Node]>,
    /// What in the file is probably not read as its author meant.
    pub warnings: Vec<String>,
    pub(crate) file: Option<MapFile>,
}

/// One node of a level's scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// As in the file. Several nodes may have the same.
    pub name: String,
    /// From its own space to the world's, a column at a time.
    pub transform: [f32; 16],
    /// The node's custom properties, as JSON. [`extra`](Self::extra) reads one.
    pub extras: Value,
    /// For a marked node, its meshes and those under it, in the world. They are no part of the level.
    pub triangles: Option<Vec<[[f32; 3]; 3]>>,
}

/// Where a map came from.
#[derive(Clone)]
pub(crate) struct MapFile {
    /// The map's own file, and those of its buffers.
    pub(crate) paths: Vec<PathBuf>,
    /// Reads the file again, with the nodes of these names marked.
    pub(crate) read_again: Arc<ReadAgain>,
}

type ReadAgain = dyn Fn(&[&str]) -> Result<Map, String> + Send + Sync;

impl fmt::Debug for MapFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MapFile")
    }
}

impl Map {
    /// A map that comes from no file, as for a test.
    pub fn new(level: Arc<Level>) -> Map {
        Map { level, spawns: Vec::new(), nodes: Arc::new([]), warnings: Vec::new(), file: None }
    }

    /// The same, with the nodes of these names marked, and so with their meshes taken out of the level.
    pub fn without(self, names: &[&str]) -> Result<Map, SettingError> {
        let is_in_the_level = |node: &Node| node.triangles.is_none() && names.contains(&node.name.as_str());
        match &self.file {
            Some(file) if self.nodes.iter().any(is_in_the_level) => {
                (file.read_again)(names).map_err(|why| SettingError::new("map", why))
            }
            _ => Ok(self),
        }
    }
}

impl Node {
    /// A node with this key in its `extras` is marked.
    pub const MARK: &str = "tickback";

    /// Its origin in the world.
    pub fn position(&self) -> [f32; 3] {
        [self.transform[12], self.transform[13], self.transform[14]]
    }

    /// One of its `extras`, which are custom properties in Blender and metadata in Godot. `None` if it has no such key,
    /// or the value is not a `T`.
    pub fn extra<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.extras.get(key)?).ok()
    }
}
