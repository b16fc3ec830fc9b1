//! Loads a level, its spawns and its nodes from a `.glb` or `.gltf` file.
//!
//! Only geometry is read, so nothing about a material, texture or animation can stop a load. Every count in the file
//! is checked against a limit or against the bytes present before it sizes an allocation or a loop.

mod accessor;
mod container;
mod document;
mod doubts;
mod error;
mod files;
mod mesh;
mod names;
mod scene;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, DVec3};

use self::accessor::Data;
pub use self::error::MapError;
use self::error::{Cause, Result, quote};
use self::files::Origin;
pub(super) use self::scene::Shapes;
use self::scene::{Contents, Group, Placed, Reading, Source};
use crate::geometry::{Level, LevelError};
use crate::mode::{Map, MapFile, Node, Spawn};

/// The most bytes in a file and its buffers together.
const MAX_BYTES: u64 = 512 << 20;
/// The most values in a file's JSON, which bounds the memory that parsing takes.
const MAX_JSON_VALUES: usize = 4_000_000;
/// The most sparse entries read in one load.
const MAX_SPARSE_ENTRIES: usize = 16_000_000;
const MAX_SPAWNS: usize = 4096;

/// Loads the collision mesh and spawns of a `.glb` or `.gltf` file, exactly as the server does.
///
/// ```no_run
/// let map = tickback::config::load_map("level.glb")?;
/// println!("{} triangles, {} spawns", map.level.triangle_count(), map.spawns.len());
/// # Ok::<(), tickback::config::MapError>(())
/// ```
pub fn load(path: impl AsRef<Path>) -> std::result::Result<Map, MapError> {
    load_with(path.as_ref(), Shapes::IfPresent)
}

#[doc(hidden)]
#[deprecated(note = "use `load_map`, which reads a file's collision shapes if it has any")]
pub fn load_map_shapes(path: impl AsRef<Path>) -> std::result::Result<Map, MapError> {
    load_with(path.as_ref(), Shapes::Required)
}

pub(super) fn load_with(path: &Path, shapes: Shapes) -> std::result::Result<Map, MapError> {
    read(Origin::File(path.into()), Reading { shapes, marked: &[] }).map_err(MapError)
}

/// A map that is part of the binary. Its buffers must be inside it.
pub(super) fn load_built_in(bytes: &'static [u8]) -> std::result::Result<Map, MapError> {
    read(Origin::BuiltIn(bytes), Reading::default()).map_err(MapError)
}

fn read(origin: Origin, reading: Reading<'_>) -> Result<Map> {
    let (bytes, mut folder) = origin.open()?;
    let (triangles, has_marks, spawns, nodes, warnings) = {
        let (json, binary) = container::split(&bytes)?;
        let document = document::parse(json)?;
        let data = Data::new(&document, folder.buffers(&document.buffers, binary));
        let Contents { level, spawns: markers, nodes: named, doubts } = scene::contents(&document, reading)?;
        if reading.shapes == Shapes::Required && !level.has_colliders() {
            return Err(Cause::NoShapes);
        }
        let triangles = triangles(&data, &level, Level::MAX_TRIANGLES)?;
        let nodes = nodes(&data, &named, Level::MAX_TRIANGLES - triangles.len())?;
        (triangles, level.has_colliders(), spawns(&data, &markers), nodes, doubts.warnings().collect())
    };
    // The file is freed before the level is built, since each can take much of a small server's memory.
    drop(bytes);
    let level = Level::of(triangles).map_err(|error| match error {
        LevelError::Empty if has_marks => Cause::NoMarkedTriangles,
        LevelError::Empty => Cause::NoTriangles,
        other => Cause::Level(other),
    })?;
    let (shapes, paths) = (reading.shapes, origin.paths(&folder));
    let again =
        move |marked: &[&str]| read(origin.clone(), Reading { shapes, marked }).map_err(|cause| cause.to_string());
    Ok(Map {
        level: Arc::new(level),
        spawns: spawns?,
        nodes: nodes.into(),
        warnings,
        file: Some(MapFile { paths, read_again: Arc::new(again) }),
    })
}

/// A group's triangles in the world, of which there may be up to `most`.
fn triangles(data: &Data, group: &Group, most: usize) -> Result<Vec<[[f32; 3]; 3]>> {
    let solids = group.solids();
    let last_use: BTreeMap<Source, usize> = solids.iter().enumerate().map(|(at, &(_, source))| (source, at)).collect();
    let (mut world, mut kept) = (Vec::new(), BTreeMap::new());
    for (at, &(placed, source)) in solids.iter().enumerate() {
        let room = most - world.len();
        let local = match (kept.remove(&source), source) {
            (Some(local), _) => local,
            (None, Source::Mesh(index)) => mesh::triangles(data, index, room)?,
            (None, Source::Shape(index)) => shape::triangles(data, index, room)?,
        };
        if let Some(most) = room.checked_div(local.len()) {
            for transform in placed.copies(data, most)?.ok_or(LevelError::TooLarge)? {
                world.extend(local.iter().map(|triangle| place(triangle, &transform)));
            }
        }
        kept.extend((at < last_use[&source]).then_some((source, local)));
    }
    Ok(world)
}

/// The marked ones may have `room` triangles between them.
fn nodes(data: &Data, named: &[(Placed, Option<Group>)], mut room: usize) -> Result<Vec<Node>> {
    let node = |(placed, group): &(Placed, Option<Group>)| {
        let triangles = group.as_ref().map(|group| triangles(data, group, room)).transpose()?;
        room -= triangles.as_ref().map_or(0, Vec::len);
        let (name, extras) = (placed.node.name.clone(), scene::json(&placed.node.extras).clone());
        Ok(Node { name, transform: placed.transform.as_mat4().to_cols_array(), extras, triangles })
    };
    named.iter().map(node).collect()
}

/// A mirror reverses a triangle's winding. Undoing that keeps its front facing out.
fn place(triangle: &[DVec3; 3], transform: &DMat4) -> [[f32; 3]; 3] {
    let [a, b, c] = triangle.map(|corner| point(transform, corner));
    if transform.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
}

fn point(transform: &DMat4, local: DVec3) -> [f32; 3] {
    (*transform * local.extend(1.0)).truncate().as_vec3().into()
}

fn spawns(data: &Data, markers: &[(Placed, Option<u8>)]) -> Result<Vec<Spawn>> {
    let mut spawns = Vec::new();
    for (placed, team) in markers {
        for transform in placed.copies(data, MAX_SPAWNS - spawns.len())?.ok_or(Cause::TooManySpawns)? {
            let position = point(&transform, DVec3::ZERO);
            if !position.iter().all(|c| c.abs() <= Level::MAX_EXTENT) {
                return Err(Cause::FarSpawn(quote(&placed.node.name)));
            }
            spawns.push(Spawn { position, team: *team });
        }
    }
    Ok(spawns)
}
