//! Tests the map loader. This file has the helpers, which build glTF files in code and load them from disk as the
//! server does. The tests are in the submodules.

mod files;
mod geometry;
mod marks;
mod mutations;
mod names;
mod refusals;
mod warnings;

use std::fs;
use std::io::Write;
use std::sync::Arc;

use base64::Engine;
use glam::DVec3;
use serde_json::{Value, json};

use super::{MapError, load};
use crate::config::{Config, RoomKind};
use crate::geometry::cuboid;
use crate::mode::Map;

type Triangle = [[f32; 3]; 3];

const TRIANGLE: Triangle = [[0., 0., 0.], [1., 0., 0.], [0., 2., 0.]];
/// This constant and the next four are glTF's codes for component types.
const I16: u32 = 5122;
const U8: u32 = 5121;
const U16: u32 = 5123;
const U32: u32 = 5125;
const F32: u32 = 5126;

/// A glTF file that a test is building.
#[derive(Clone)]
struct Sample {
    json: Value,
    binary: Vec<u8>,
}

impl Sample {
    /// Returns a file with one node, whose mesh is `TRIANGLE`. The node, the mesh and the accessor all have index 0.
    fn new() -> Sample {
        let json = json!({
            "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [], "bufferViews": [], "buffers": [{}],
        });
        let mut sample = Sample { json, binary: Vec::new() };
        sample.vectors(&TRIANGLE);
        sample
    }

    /// Returns a file that has these `nodes` and no scene.
    fn of_nodes(nodes: Value) -> Sample {
        Sample::new().with("/nodes", nodes).without("scene").without("scenes")
    }

    /// Sets the key that a JSON pointer names.
    fn with(mut self, pointer: &str, value: impl Into<Value>) -> Sample {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        self.json.pointer_mut(parent).unwrap()[key] = value.into();
        self
    }

    /// Removes a top-level `key`.
    fn without(mut self, key: &str) -> Sample {
        self.json.as_object_mut().unwrap().remove(key).unwrap();
        self
    }

    /// Replaces the first mesh's primitives with `primitive`.
    fn with_primitive(self, primitive: Value) -> Sample {
        self.with("/meshes/0/primitives", json!([primitive]))
    }

    /// Appends `entry` to the top-level `list`, and returns the entry's index.
    fn push(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    /// Appends `bytes` to the buffer, and returns the index of a new buffer view of them.
    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        self.push("bufferViews", view)
    }

    /// Adds an accessor of `count` elements in `bytes`, and returns its index. `number` is the component type.
    fn accessor(&mut self, bytes: &[u8], number: u32, shape: &str, count: usize) -> usize {
        let view = self.view(bytes);
        self.push("accessors", json!({"bufferView": view, "componentType": number, "type": shape, "count": count}))
    }

    /// Adds an accessor that holds `vectors`, and returns its index.
    fn vectors<const N: usize>(&mut self, vectors: &[[f32; N]]) -> usize {
        self.accessor(&floats(vectors.as_flattened()), F32, &format!("VEC{N}"), vectors.len())
    }

    /// Adds an accessor that holds vertex `indices`, and returns its index.
    fn indices(&mut self, indices: &[u8]) -> usize {
        self.accessor(indices, U8, "SCALAR", indices.len())
    }

    /// Returns the `sparse` object of an accessor whose elements at `indices` are replaced by `values`.
    fn sparse(&mut self, indices: &[u8], values: &[[f32; 3]]) -> Value {
        json!({
            "count": indices.len(),
            "indices": {"bufferView": self.view(indices), "componentType": U8},
            "values": {"bufferView": self.view(&floats(values.as_flattened()))},
        })
    }

    /// Returns the file as a `.glb`.
    fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |n: usize| (n as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + json.len() + self.binary.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), &json, &word(self.binary.len()), b"BIN\0", &self.binary].concat()
    }

    /// Returns the file as a `.gltf` whose buffer is at `uri`.
    fn gltf(&self, uri: &str) -> String {
        format!("{:#}", self.clone().with("/buffers/0/uri", uri).json)
    }

    /// Returns the file as a `.gltf` whose buffer is in a `data:` URI.
    fn embedded(&self) -> String {
        let encoded = base64::engine::general_purpose::STANDARD.encode(&self.binary);
        self.gltf(&format!("data:application/octet-stream;base64,{encoded}"))
    }

    fn load(&self) -> Result<Map, MapError> {
        load_bytes(self.glb())
    }

    /// Loads a config whose only room has this file as its map and the TOML `keys`, and returns that room.
    fn room(&self, keys: &str) -> Result<Arc<RoomKind>, String> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&self.glb()).unwrap();
        let text = format!("[room.arena]\nmap = '{}'\n{keys}", file.path().display());
        Config::parse(&text, &crate::cli::built_in())
            .map(|mut it| it.kinds.remove(0))
            .map_err(|error| error.to_string())
    }

    /// Returns a file with a floor, a spawn point and then these `nodes`. Mesh 1 is the cube from -1 to 1.
    fn furnished(nodes: Value) -> Sample {
        let floor = json!({"name": "floor", "mesh": 1, "scale": [20, 1, 20], "translation": [0, -1, 0]});
        let first = [floor, json!({"name": "spawn", "translation": [-9, 0, -9]})];
        let mut sample = Sample::of_nodes([&first[..], nodes.as_array().unwrap()].concat().into());
        let cube = cuboid(DVec3::NEG_ONE, DVec3::ONE).map(|it| it.map(|corner| corner.as_vec3().to_array()));
        let corners = sample.vectors(cube.as_flattened());
        sample.push("meshes", json!({"primitives": [{"attributes": {"POSITION": corners}}]}));
        sample
    }

    fn triangles(&self) -> Vec<Triangle> {
        triangles(self.load())
    }
}

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn load_bytes(bytes: impl AsRef<[u8]>) -> Result<Map, MapError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    load(&file)
}

/// Returns the level's triangles, rounded to a tenth of a millimetre to hide the rounding error of a rotation.
fn triangles(map: Result<Map, MapError>) -> Vec<Triangle> {
    map.unwrap().level.triangles().map(|t| t.map(|corner| corner.map(|c| (c * 1e4).round() / 1e4))).collect()
}

/// Asserts that the load failed with a message that contains `cause`.
#[track_caller]
fn assert_refused(map: Result<Map, MapError>, cause: &str) {
    let message = map.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} should say {cause:?}");
}
