//! Parses the part of glTF's JSON that describes geometry, for the map loader.
//!
//! A full glTF parser refuses a file for a material or an animation that it does not know. These types skip everything
//! but geometry. Their fields have the names and the meanings that the glTF 2.0 specification gives them.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

use super::MAX_JSON_VALUES;
use super::error::{Cause, Result, quote};
use crate::encoding::decode_text;
use crate::protocol::text;

/// An index, a count or an offset. glTF allows such a number to be written as `3.0`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct WholeNumber(pub(super) usize);

impl TryFrom<f64> for WholeNumber {
    type Error = &'static str;

    fn try_from(number: f64) -> std::result::Result<WholeNumber, Self::Error> {
        let whole = number as u32;
        if f64::from(whole) == number {
            Ok(WholeNumber(whole as usize))
        } else {
            Err("expected a whole number under 2^32")
        }
    }
}

/// Free-form JSON that can never stop a load. JSON that is too deep or too large for a [`Value`] becomes null.
#[derive(Default, Deserialize)]
#[serde(from = "Box<RawValue>")]
pub(super) struct LenientJson(pub(super) Box<Value>);

impl From<Box<RawValue>> for LenientJson {
    fn from(raw: Box<RawValue>) -> LenientJson {
        LenientJson(serde_json::from_str(raw.get()).unwrap_or_default())
    }
}

/// The top-level object of a glTF file. Its parts refer to each other by their indices in these lists.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub(super) extensions: LenientJson,
    /// The index of the default scene.
    pub(super) scene: Option<WholeNumber>,
    pub(super) scenes: Vec<Scene>,
    pub(super) nodes: Vec<Node>,
    pub(super) meshes: Vec<Mesh>,
    pub(super) accessors: Vec<Accessor>,
    pub(super) buffer_views: Vec<BufferView>,
    pub(super) buffers: Vec<Buffer>,
}

/// A scene, which lists its root nodes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub(super) nodes: Vec<WholeNumber>,
}

/// A node of the scene tree. Its transform is either `matrix`, or `translation`, `rotation` and `scale`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub(super) name: String,
    pub(super) children: Vec<WholeNumber>,
    pub(super) mesh: Option<WholeNumber>,
    pub(super) matrix: Option<Box<[f64; 16]>>,
    pub(super) translation: [f64; 3],
    pub(super) rotation: Option<[f64; 4]>,
    pub(super) scale: Option<[f64; 3]>,
    pub(super) extensions: NodeExtensions,
    /// The custom properties that the level's author gave the node.
    pub(super) extras: Option<LenientJson>,
    /// Present if the mesh is skinned. Skins and morph `weights` are read only to warn that they are not applied.
    pub(super) skin: Option<IgnoredAny>,
    pub(super) weights: Option<LenientJson>,
}

/// The extensions of a node that the loader understands.
#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub(super) instancing: Option<Box<Instancing>>,
    #[serde(rename = "OMI_physics_body")]
    pub(super) body: Option<LenientJson>,
    #[serde(rename = "KHR_node_visibility")]
    pub(super) visibility: Option<LenientJson>,
}

/// GPU instancing, by which one node places many copies of its mesh.
#[derive(Deserialize)]
pub(super) struct Instancing {
    pub(super) attributes: InstanceAttributes,
}

/// The indices of the accessors that hold each instance's transform.
#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) struct InstanceAttributes {
    pub(super) translation: Option<WholeNumber>,
    pub(super) rotation: Option<WholeNumber>,
    pub(super) scale: Option<WholeNumber>,
}

/// A mesh, which any number of nodes can place in the scene.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub(super) name: String,
    pub(super) primitives: Vec<Primitive>,
    pub(super) weights: Option<LenientJson>,
}

/// One part of a mesh, with its own vertices.
#[derive(Deserialize)]
pub(super) struct Primitive {
    pub(super) attributes: Attributes,
    /// The accessor that holds the vertex indices. If unset, the vertices are used in order.
    pub(super) indices: Option<WholeNumber>,
    /// The topology, as an OpenGL constant. If unset, the primitive is a list of triangles.
    pub(super) mode: Option<WholeNumber>,
}

/// The accessors of a primitive's vertex attributes. Only positions matter for collision.
#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) struct Attributes {
    pub(super) position: Option<WholeNumber>,
}

/// A typed array of elements in a buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    pub(super) buffer_view: Option<WholeNumber>,
    #[serde(default)]
    pub(super) byte_offset: WholeNumber,
    pub(super) component_type: WholeNumber,
    #[serde(default)]
    pub(super) normalized: bool,
    pub(super) count: WholeNumber,
    /// The form of one element, such as `SCALAR` or `VEC3`.
    #[serde(rename = "type")]
    pub(super) shape: String,
    pub(super) sparse: Option<Sparse>,
}

/// The elements that replace some of an accessor's elements, and the indices of the replaced elements.
#[derive(Deserialize)]
pub(super) struct Sparse {
    pub(super) count: WholeNumber,
    pub(super) indices: SparsePart,
    pub(super) values: SparsePart,
}

/// The location of a sparse accessor's indices or values.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparsePart {
    pub(super) buffer_view: WholeNumber,
    #[serde(default)]
    pub(super) byte_offset: WholeNumber,
    /// The integer type of the indices. The values do not have this key.
    #[serde(default)]
    pub(super) component_type: WholeNumber,
}

/// A range of bytes in a buffer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BufferView {
    pub(super) buffer: WholeNumber,
    #[serde(default)]
    pub(super) byte_offset: WholeNumber,
    pub(super) byte_length: WholeNumber,
    /// The distance in bytes from one element to the next, or 0 if the elements are tightly packed.
    #[serde(default)]
    pub(super) byte_stride: WholeNumber,
}

/// A block of binary data.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Buffer {
    /// A relative path or a `data:` URI. If unset, the buffer is the binary chunk of a `.glb`.
    pub(super) uri: Option<String>,
    pub(super) byte_length: WholeNumber,
}

/// The file's version and required extensions. These are read first, since they can explain why the rest of the file
/// does not parse.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preamble {
    asset: Option<Asset>,
    #[serde(default)]
    extensions_required: Vec<String>,
}

/// The file's metadata.
#[derive(Deserialize)]
struct Asset {
    /// A string such as `"2.0"`. Early glTF 1 files have a number here, or nothing.
    #[serde(default)]
    version: Value,
}

/// Parses the bytes of a glTF file's `json`. Refuses any version but 2, and any required extension that is not
/// supported.
pub(super) fn parse(json: &[u8]) -> Result<Document> {
    // Some exporters write names in a legacy encoding, so malformed text is accepted. Some pad the JSON with zeros.
    let decoded = decode_text(json);
    let json = decoded.text.trim_end_matches('\0');
    if decoded.text.trim_ascii().is_empty() {
        return Err(Cause::Empty);
    }
    if !json.trim_ascii_start().starts_with('{') {
        return Err(Cause::NotGltf);
    }
    if json.contains('\0') {
        return Err(Cause::ZeroBytes);
    }
    // Every value is the first in its list or object, or follows a comma.
    if json.bytes().filter(|byte| matches!(byte, b',' | b'{' | b'[')).count() > MAX_JSON_VALUES {
        return Err(Cause::TooMuchJson);
    }
    let preamble: Preamble = deserialize(json)?;
    let asset = preamble.asset.ok_or(Cause::NotGltf)?;
    let version = asset.version.as_str().map_or_else(|| asset.version.as_f64().unwrap_or(1.0).to_string(), text::name);
    if version.split('.').next() != Some("2") {
        return Err(Cause::Version(version));
    }
    preamble.extensions_required.iter().try_for_each(|name| check_extension(name))?;
    deserialize(json)
}

/// Deserialises `json`. An error says that the JSON is cut short, or names the path of the damaged value.
fn deserialize<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        if error.inner().is_eof() { Cause::TruncatedJson } else { Cause::Damaged(text::reason(&error.to_string())) }
    })
}

/// Returns an error unless the required extension `name` is supported or cannot affect geometry.
fn check_extension(name: &str) -> Result<()> {
    /// Words in the names of extensions that cannot move a triangle.
    const COSMETIC_WORDS: [&str; 9] =
        ["material", "texture", "image", "technique", "light", "audio", "animation", "visibility", "xmp"];
    match name {
        "KHR_mesh_quantization" | "EXT_mesh_gpu_instancing" | "GODOT_single_root" => Ok(()),
        "OMI_physics_body" | "OMI_physics_shape" => Ok(()),
        "KHR_draco_mesh_compression" => Err(Cause::Compressed("Draco")),
        "EXT_meshopt_compression" | "KHR_meshopt_compression" => Err(Cause::Compressed("meshopt")),
        _ if COSMETIC_WORDS.iter().any(|word| name.contains(word)) => Ok(()),
        _ => Err(Cause::Extension(quote(name))),
    }
}
