//! The contents of a level file: its collision mesh, its spawn points and its named nodes.
//!
//! The config's reader loads a `Map` from the glTF file that the `map` key of a `[room.NAME]` table names. A game mode
//! gets the map from `Setup::map`. A *marked* node is one whose meshes are left out of the collision mesh and given to
//! the mode, for example as a trigger or a door.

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
    /// The position of the player's feet, in metres.
    pub position: [f32; 3],
    /// The team that the spawn point is reserved for, if any.
    pub team: Option<u8>,
    /// The direction that a player starts facing, in the units of [`Aim::yaw`](crate::geometry::Aim::yaw). With `None`,
    /// the player keeps its aim.
    pub yaw: Option<u16>,
}

/// The contents of the level file that the config's `map` key names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map {
    /// The collision mesh.
    pub level: Arc<Level>,
    /// The spawn points that the file defines.
    pub spawns: Vec<Spawn>,
    /// Every node that has a name or is [marked](Node::MARK). A parent comes before its children.
    pub nodes: Arc<[Node]>,
    /// Warnings about parts of the file that were probably not read as their author intended.
    pub warnings: Vec<String>,
    /// The map's source, or `None` if the map did not come from a file.
    pub(crate) file: Option<MapFile>,
}

/// One node of a level's scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The node's name in the file. Several nodes may have the same name.
    pub name: String,
    /// The 4 by 4 matrix from the node's local space to world space, in column-major order.
    pub transform: [f32; 16],
    /// The node's custom properties, as JSON. [`extra`](Self::extra) reads one property.
    pub extras: Value,
    /// For a [marked](Self::MARK) node, the triangles of its own and its descendants' meshes, in world space. These
    /// triangles are not part of the level's collision mesh. The value is `None` for any other node.
    pub triangles: Option<Vec<[[f32; 3]; 3]>>,
}

/// The files that a map was loaded from, and a way to load the map again.
#[derive(Clone)]
pub(crate) struct MapFile {
    /// The paths of the map's own file and of its buffer files.
    pub(crate) paths: Vec<PathBuf>,
    /// Loads the map again, and treats the nodes with the given names as marked.
    pub(crate) reload: Arc<ReloadMap>,
}

/// Takes the names of the nodes to mark, and returns the map or the reason that loading failed.
type ReloadMap = dyn Fn(&[&str]) -> Result<Map, String> + Send + Sync;

impl fmt::Debug for MapFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MapFile")
    }
}

impl Map {
    /// Creates a map that has only a collision mesh and comes from no file, for example for a test.
    pub fn new(level: Arc<Level>) -> Map {
        Map { level, spawns: Vec::new(), nodes: Arc::new([]), warnings: Vec::new(), file: None }
    }

    /// Returns this map with the nodes called `names` marked, which takes their meshes out of the collision mesh. The
    /// file is read again if any of those nodes is not marked yet. Fails if that reading fails. A map that came from no
    /// file is returned unchanged.
    pub fn without(self, names: &[&str]) -> Result<Map, SettingError> {
        let needs_marking = |node: &Node| node.triangles.is_none() && names.contains(&node.name.as_str());
        match &self.file {
            Some(file) if self.nodes.iter().any(needs_marking) => {
                (file.reload)(names).map_err(|why| SettingError::new("map", why))
            }
            _ => Ok(self),
        }
    }
}

impl Node {
    /// The key in `extras` that marks a node. A marked node's meshes are left out of the level's collision mesh, and
    /// are given to the mode as [`triangles`](Self::triangles).
    pub const MARK: &str = "tickback";

    /// Returns the position of the node's origin in world space, in metres.
    pub fn position(&self) -> [f32; 3] {
        [self.transform[12], self.transform[13], self.transform[14]]
    }

    /// Returns the value of `key` in the node's `extras`, which are custom properties in Blender and metadata in Godot.
    /// Returns `None` if the node has no such key, or if the value is not a `T`.
    pub fn extra<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.extras.get(key)?).ok()
    }
}
