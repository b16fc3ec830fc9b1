//! Defines the errors of the map loader.
//!
//! Each message is written for the person who exported the map, and gives both the cause and the cure. `docs/levels.md`
//! lists the messages.

use std::io;

use super::{MAX_BYTES, MAX_JSON_VALUES, MAX_SPARSE_ENTRIES, MAX_SPAWNS};
use crate::geometry::{Level, LevelError};
use crate::protocol::text;

pub(super) type Result<T> = std::result::Result<T, Cause>;

/// The reason that a map file cannot be used. The message gives the cause and what to do, and the caller adds the path.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct MapError(pub(super) Cause);

/// Every reason that a load can fail. In the messages, "it" is the map file, or a buffer file under `Buffer`. Text from
/// the file must pass through [`quote`] or `text::reason` before it enters a message, so that the file cannot send
/// control characters to a terminal.
#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("it cannot be read: {0}; check the path and its permissions")]
    Unreadable(#[from] io::Error),
    #[error("it is not a regular file; name a .glb or .gltf file")]
    NotAFile,
    #[error("the map and its buffers come to more than {} MiB; export without textures", MAX_BYTES >> 20)]
    TooManyBytes,
    #[error("it is a Git LFS pointer, not the file itself; run `git lfs pull`")]
    LfsPointer,
    #[error("it is empty; export or copy it again")]
    Empty,
    #[error("it is not glTF; export the level as glTF 2.0 (.glb or .gltf)")]
    NotGltf,
    /// The file is not glTF, and its extension is that of another format for levels.
    #[error("it is {format}, not glTF; {conversion}")]
    OtherFormat { format: &'static str, conversion: &'static str },
    #[error("its JSON has zero bytes, as UTF-16 with no byte-order mark does; save it as UTF-8, or export it again")]
    ZeroBytes,
    #[error("it is glTF {0}; export the level as glTF 2.0")]
    Version(String),
    #[error("it is truncated: it has {found} of {expected} bytes; export or copy it again")]
    Truncated { found: usize, expected: usize },
    #[error("it is truncated: its JSON stops early; export or copy it again")]
    TruncatedJson,
    #[error("it is longer than its header says, as if its line endings were converted; copy it again as binary")]
    Overlong,
    #[error("it is damaged: {0}; export it again")]
    Damaged(String),
    #[error("its JSON has more than {MAX_JSON_VALUES} values; join objects, or export only those that collide")]
    TooMuchJson,
    /// The file's sparse accessors (glTF's lists of overridden array elements) have too many entries in total.
    #[error("it has more than {MAX_SPARSE_ENTRIES} sparse entries; export it without sparse accessors")]
    TooSparse,
    #[error("its meshes use {0} compression; export it with compression off")]
    Compressed(&'static str),
    #[error("it requires the extension {0}, which is not supported; export it without that")]
    Extension(String),
    /// A physics shape has a type that the loader cannot turn into triangles. `map_shapes = false`, in the room's
    /// config, makes the loader ignore all physics shapes.
    #[error(
        "it has a collision shape of the type {0}, which is not supported; use a mesh shape in its place, or set map_shapes = false"
    )]
    Shape(String),
    /// The room's config sets `map_shapes = true`, which requires physics shapes, and the file has nothing marked for
    /// collision.
    #[error("it has no collision shapes, and no mesh marked -col; export it with its bodies, or drop map_shapes")]
    NoShapes,
    #[error("its buffer {name}: {cause}")]
    Buffer { name: String, cause: Box<Cause> },
    /// A buffer file that the map refers to does not exist.
    #[error("it is missing; copy it beside the map, or export one .glb file")]
    Missing,
    /// A buffer file's path leads out of the map's folder.
    #[error("it is outside the map's folder; put it beside the map, or export one .glb file")]
    Outside,
    /// No solid geometry is left. A node whose name ends in `-noimp` (Godot's "do not import") or starts with `spawn`
    /// is not solid.
    #[error("it has no triangles that collide; export the level's meshes, and check their names for -noimp or spawn")]
    NoTriangles,
    /// Some nodes are marked for collision, as by the name suffix `-col`, which makes the unmarked meshes non-solid.
    /// The marked nodes have no triangles.
    #[error("the nodes marked for collision have no triangles; put -col on the meshes that should be solid")]
    NoMarkedTriangles,
    /// The collision geometry could not be built from the map's triangles.
    #[error("{0}")]
    Level(#[from] LevelError),
    #[error("the spawn {0} names no team from 0 to 255; write it like spawn_team0")]
    Team(String),
    /// One of the named spawn's coordinates is beyond `Level::MAX_EXTENT`.
    #[error("the spawn {0} is not within {max} m of the origin; check the export's scale", max = Level::MAX_EXTENT)]
    FarSpawn(String),
    #[error("it has more than {MAX_SPAWNS} spawns; remove or rename some")]
    TooManySpawns,
}

/// Returns a `name` from the file in quotes, cut to at most 256 bytes and without control characters. `text::reason`
/// does the cleaning.
pub(super) fn quote(name: &str) -> String {
    format!("\"{}\"", text::reason(name))
}

/// Returns the entry of `list` at an `index` that came from the file. If there is no such entry, the error calls the
/// entry a `kind`, such as "mesh".
pub(super) fn look_up<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| Cause::Damaged(format!("{kind} {index} does not exist")))
}
