//! Loads a level's collision mesh, its spawn points and its named nodes from a `.glb` or `.gltf` file.
//!
//! The config's reader calls this module for each room's `map`, and games call it as `load_map`. Only geometry is read,
//! so no material, texture or animation can stop a load. Every count in the file is checked against a limit, or against
//! the bytes that are present, before the count sizes an allocation or a loop.
//!
//! A *solid* is a mesh or a collision shape that players collide with. A *marked node*, such as a door, is one whose
//! solids are kept apart from the static level.

mod accessor;
mod container;
mod document;
mod error;
mod files;
mod mesh;
mod names;
mod other_formats;
mod scene;
mod shape;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use glam::{DMat4, DVec3};

use self::accessor::AccessorData;
pub use self::error::MapError;
use self::error::{Cause, Result, quote};
use self::files::MapSource;
pub(super) use self::scene::Shapes;
use self::scene::{PlacedNode, ReadOptions, SolidGroup, TriangleSource};
use crate::geometry::{Aim, Level, LevelError};
use crate::lock;
use crate::mode::{Map, MapFile, Node, Spawn};

/// The most bytes that a map file and its buffers may have together.
const MAX_BYTES: u64 = 512 << 20;
/// The most values that a file's JSON may have, which bounds the memory that parsing takes.
const MAX_JSON_VALUES: usize = 4_000_000;
/// The most entries of sparse accessors that one load may read.
const MAX_SPARSE_ENTRIES: usize = 16_000_000;
const MAX_SPAWNS: usize = 4096;
/// A spawn has a yaw if the horizontal part of the unit vector that it faces along is at least this long.
const MIN_SPAWN_HEADING: f32 = 0.01;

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

/// Loads the map at `path`. `shapes` says whether the file's collision shapes are required, optional or ignored.
pub(super) fn load_with(path: &Path, shapes: Shapes) -> std::result::Result<Map, MapError> {
    let map = read_map(MapSource::File(path.into()), ReadOptions { shapes, marked: &[] });
    map.map_err(|cause| MapError(other_formats::explain(path, cause)))
}

/// Loads a map whose `bytes` are built into the program. The map's buffers must be embedded in those bytes.
pub(super) fn load_built_in(bytes: &'static [u8]) -> std::result::Result<Map, MapError> {
    read_map(MapSource::BuiltIn(bytes), ReadOptions::default()).map_err(MapError)
}

/// Reads the file, walks its scene and builds the level. The result can read the file again with more nodes marked,
/// which is how a config turns named nodes into doors, lifts and volumes.
fn read_map(source: MapSource, options: ReadOptions<'_>) -> Result<Map> {
    let (bytes, mut folder) = source.open()?;
    let (json, binary) = container::split(&bytes)?;
    let document = document::parse(json)?;
    let data = AccessorData::new(&document, folder.load_buffers(&document.buffers, binary));
    let contents = scene::find_contents(&document, options)?;
    let has_colliders = contents.level.has_colliders();
    if options.shapes == Shapes::Required && !has_colliders {
        return Err(Cause::NoShapes);
    }
    let triangles = world_triangles(&data, &contents.level, Level::MAX_TRIANGLES)?;
    let nodes = build_nodes(&data, &contents.nodes, Level::MAX_TRIANGLES - triangles.len())?;
    // An error in the level is reported before an error in the spawns.
    let spawns = build_spawns(&data, &contents.spawns);
    let warnings = contents.warnings.messages().collect();
    // The file is freed before the level is built, since each can take much of a small server's memory.
    drop((contents, data));
    drop((document, bytes));
    let level = Level::from_owned(triangles).map_err(|error| match error {
        LevelError::Empty if has_colliders => Cause::NoMarkedTriangles,
        LevelError::Empty => Cause::NoTriangles,
        other => Cause::Level(other),
    })?;
    let shapes = options.shapes;
    let paths = source.paths(&folder);
    // The rooms and the rotation entries that mark the same nodes share one level, and so one survey for their bots.
    let versions = Mutex::new(BTreeMap::new());
    let read_again = move |marked: &[&str]| {
        let read = || read_map(source.clone(), ReadOptions { shapes, marked }).map_err(|cause| cause.to_string());
        lock(&versions)
            .entry(BTreeSet::from_iter(marked.iter().map(|&name| name.to_owned())))
            .or_insert_with(read)
            .clone()
    };
    Ok(Map {
        level: Arc::new(level),
        spawns: spawns?,
        nodes: nodes.into(),
        warnings,
        file: Some(MapFile { paths, reload: Arc::new(read_again) }),
    })
}

/// Returns the triangles of every solid in `group`, in world space. It is an error if there are more than
/// `max_triangles`.
fn world_triangles(data: &AccessorData, group: &SolidGroup, max_triangles: usize) -> Result<Vec<[[f32; 3]; 3]>> {
    let solids = group.solids();
    let last_use: BTreeMap<TriangleSource, usize> =
        solids.iter().enumerate().map(|(index, &(_, source))| (source, index)).collect();
    let mut world = Vec::new();
    // A mesh that several nodes share is decoded once, and is kept only until its last use.
    let mut cache = BTreeMap::new();
    for (index, &(placed, source)) in solids.iter().enumerate() {
        let triangles_left = max_triangles - world.len();
        let local = match (cache.remove(&source), source) {
            (Some(local), _) => local,
            (None, TriangleSource::Mesh(mesh_index)) => mesh::triangles(data, mesh_index, triangles_left)?,
            (None, TriangleSource::Shape(shape_index)) => shape::triangles(data, shape_index, triangles_left)?,
        };
        if let Some(max_copies) = triangles_left.checked_div(local.len()) {
            for transform in placed.instance_transforms(data, max_copies)?.ok_or(LevelError::TooLarge)? {
                world.extend(local.iter().map(|triangle| transform_triangle(triangle, &transform)));
            }
        }
        if index < last_use[&source] {
            cache.insert(source, local);
        }
    }
    Ok(world)
}

/// Converts the scene's `named` nodes to the form that a game mode sees. A marked node gets triangles of its own, and
/// all marked nodes together may have `triangles_left` triangles.
fn build_nodes(
    data: &AccessorData,
    named: &[(PlacedNode, Option<SolidGroup>)],
    mut triangles_left: usize,
) -> Result<Vec<Node>> {
    let node = |(placed, group): &(PlacedNode, Option<SolidGroup>)| {
        let triangles = group.as_ref().map(|group| world_triangles(data, group, triangles_left)).transpose()?;
        triangles_left -= triangles.as_ref().map_or(0, Vec::len);
        let name = placed.node.name.clone();
        let extras = scene::json_or_null(&placed.node.extras).clone();
        Ok(Node { name, transform: placed.transform.as_mat4().to_cols_array(), extras, triangles })
    };
    named.iter().map(node).collect()
}

/// Moves `triangle` into world space. A mirroring `transform` reverses the winding, so two corners are then swapped to
/// keep the front facing out.
fn transform_triangle(triangle: &[DVec3; 3], transform: &DMat4) -> [[f32; 3]; 3] {
    let [a, b, c] = triangle.map(|corner| transform_point(transform, corner));
    if transform.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
}

fn transform_point(transform: &DMat4, local: DVec3) -> [f32; 3] {
    (*transform * local.extend(1.0)).truncate().as_vec3().into()
}

/// Returns a spawn point for each GPU instance (usually one) of each node in `markers`, which pairs each node with its
/// team. Fails if there are over `MAX_SPAWNS`, or if a spawn is too far from the origin.
fn build_spawns(data: &AccessorData, markers: &[(PlacedNode, Option<u8>)]) -> Result<Vec<Spawn>> {
    let mut spawns = Vec::new();
    for (placed, team) in markers {
        for transform in placed.instance_transforms(data, MAX_SPAWNS - spawns.len())?.ok_or(Cause::TooManySpawns)? {
            let position = transform_point(&transform, DVec3::ZERO);
            if !position.iter().all(|c| c.abs() <= Level::MAX_EXTENT) {
                return Err(Cause::FarSpawn(quote(&placed.node.name)));
            }
            // A node faces along its own -Z, as in Godot. One that points straight up or down has no yaw.
            let ahead = transform.transform_vector3(DVec3::NEG_Z).normalize_or_zero().as_vec3().with_y(0.0);
            let yaw = (ahead.length() > MIN_SPAWN_HEADING).then(|| Aim::towards([0.0; 3], ahead.into()).yaw);
            spawns.push(Spawn { position, team: *team, yaw });
        }
    }
    // If no spawn is turned, the level's author has not chosen where players face.
    if spawns.iter().all(|spawn| spawn.yaw.unwrap_or(0) == 0) {
        spawns.iter_mut().for_each(|spawn| spawn.yaw = None);
    }
    Ok(spawns)
}
