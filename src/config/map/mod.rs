//! Loads a level and its spawns from a `.glb` or `.gltf` file.
//!
//! Only geometry is read, so nothing about a material, texture or animation can stop a load. Every count in the file
//! is checked against a limit or against the bytes present before it sizes an allocation or a loop.

mod accessor;
mod container;
mod document;
mod error;
mod files;
mod mesh;
mod names;
mod scene;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, DVec3};

use self::accessor::Data;
pub use self::error::MapError;
use self::error::{Cause, Result, quote};
use self::scene::Placed;
use crate::geometry::{Level, LevelError};
use crate::mode::{Map, Spawn};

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
    read(path.as_ref()).map_err(MapError)
}

fn read(path: &Path) -> Result<Map> {
    // The file is freed before the level is built, since each can take much of a small server's memory.
    let (triangles, has_marks, spawns) = {
        let (bytes, mut folder) = files::open(path)?;
        let (json, binary) = container::split(&bytes)?;
        let document = document::parse(json)?;
        let data = Data::new(&document, folder.buffers(&document.buffers, binary)?);
        let contents = scene::contents(&document)?;
        (triangles(&data, &contents.solids)?, contents.has_marks, spawns(&data, &contents.spawns))
    };
    let level = Level::of(triangles).map_err(|error| match error {
        LevelError::Empty if has_marks => Cause::NoMarkedTriangles,
        LevelError::Empty => Cause::NoTriangles,
        other => Cause::Level(other),
    })?;
    Ok(Map { level: Arc::new(level), spawns: spawns? })
}

fn triangles(data: &Data, solids: &[(Placed, usize)]) -> Result<Vec<[[f32; 3]; 3]>> {
    let last_use: BTreeMap<usize, usize> = solids.iter().enumerate().map(|(at, &(_, mesh))| (mesh, at)).collect();
    let (mut world, mut meshes) = (Vec::new(), BTreeMap::new());
    for (at, (placed, index)) in solids.iter().enumerate() {
        let room = Level::MAX_TRIANGLES - world.len();
        let local = meshes.remove(index).map_or_else(|| mesh::triangles(data, *index, room), Ok)?;
        if let Some(most) = room.checked_div(local.len()) {
            for transform in placed.copies(data, most)?.ok_or(LevelError::TooLarge)? {
                world.extend(local.iter().map(|triangle| place(triangle, &transform)));
            }
        }
        meshes.extend((at < last_use[index]).then_some((index, local)));
    }
    Ok(world)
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
