//! The part of glTF's JSON that describes geometry.
//!
//! A full glTF parser refuses a file for a material or animation that it does not know. These types skip all of that.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

use super::MAX_JSON_VALUES;
use super::error::{Cause, Result, quote};
use crate::encoding::decode_text;
use crate::protocol::text;

/// An index, count or offset. glTF allows it to be written as `3.0`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub(super) usize);

impl TryFrom<f64> for Whole {
    type Error = &'static str;

    fn try_from(number: f64) -> std::result::Result<Whole, Self::Error> {
        let whole = number as u32;
        if f64::from(whole) == number { Ok(Whole(whole as usize)) } else { Err("expected a whole number under 2^32") }
    }
}

/// JSON that can never stop a load. If it is too deep or too large for a [`Value`], it is null.
#[derive(Default, Deserialize)]
#[serde(from = "Box<RawValue>")]
pub(super) struct Loose(pub(super) Box<Value>);

impl From<Box<RawValue>> for Loose {
    fn from(raw: Box<RawValue>) -> Loose {
        Loose(serde_json::from_str(raw.get()).unwrap_or_default())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub(super) extensions: Loose,
    pub(super) scene: Option<Whole>,
    pub(super) scenes: Vec<Scene>,
    pub(super) nodes: Vec<Node>,
    pub(super) meshes: Vec<Mesh>,
    pub(super) accessors: Vec<Accessor>,
    pub(super) buffer_views: Vec<View>,
    pub(super) buffers: Vec<Buffer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub(super) nodes: Vec<Whole>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub(super) name: String,
    pub(super) children: Vec<Whole>,
    pub(super) mesh: Option<Whole>,
    pub(super) matrix: Option<Box<[f64; 16]>>,
    pub(super) translation: [f64; 3],
    pub(super) rotation: Option<[f64; 4]>,
    pub(super) scale: Option<[f64; 3]>,
    pub(super) extensions: NodeExtensions,
    pub(super) extras: Option<Loose>,
    pub(super) skin: Option<IgnoredAny>,
    pub(super) weights: Option<Loose>,
}

#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub(super) instancing: Option<Box<Instancing>>,
    #[serde(rename = "OMI_physics_body")]
    pub(super) body: Option<Loose>,
    #[serde(rename = "KHR_node_visibility")]
    pub(super) visibility: Option<Loose>,
}

#[derive(Deserialize)]
pub(super) struct Instancing {
    pub(super) attributes: InstanceAttributes,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) struct InstanceAttributes {
    pub(super) translation: Option<Whole>,
    pub(super) rotation: Option<Whole>,
    pub(super) scale: Option<Whole>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub(super) name: String,
    pub(super) primitives: Vec<Primitive>,
    pub(super) weights: Option<Loose>,
}

#[derive(Deserialize)]
pub(super) struct Primitive {
    pub(super) attributes: Attributes,
    pub(super) indices: Option<Whole>,
    pub(super) mode: Option<Whole>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) struct Attributes {
    pub(super) position: Option<Whole>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    pub(super) buffer_view: Option<Whole>,
    #[serde(default)]
    pub(super) byte_offset: Whole,
    pub(super) component_type: Whole,
    #[serde(default)]
    pub(super) normalized: bool,
    pub(super) count: Whole,
    #[serde(rename = "type")]
    pub(super) shape: String,
    pub(super) sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub(super) struct Sparse {
    pub(super) count: Whole,
    pub(super) indices: SparsePart,
    pub(super) values: SparsePart,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparsePart {
    pub(super) buffer_view: Whole,
    #[serde(default)]
    pub(super) byte_offset: Whole,
    /// Only the indices have one.
    #[serde(default)]
    pub(super) component_type: Whole,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub(super) buffer: Whole,
    #[serde(default)]
    pub(super) byte_offset: Whole,
    pub(super) byte_length: Whole,
    /// 0 if the elements are packed.
    #[serde(default)]
    pub(super) byte_stride: Whole,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Buffer {
    pub(super) uri: Option<String>,
    pub(super) byte_length: Whole,
}

/// Read first, since it explains why the rest may not parse.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preamble {
    asset: Option<Asset>,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
struct Asset {
    /// Early glTF 1 wrote a number, or nothing.
    #[serde(default)]
    version: Value,
}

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
    preamble.extensions_required.iter().try_for_each(|name| allow_extension(name))?;
    deserialize(json)
}

fn deserialize<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        if error.inner().is_eof() { Cause::TruncatedJson } else { Cause::Damaged(text::reason(&error.to_string())) }
    })
}

fn allow_extension(name: &str) -> Result<()> {
    /// Words in the names of extensions that cannot move a triangle.
    const COSMETIC: [&str; 9] =
        ["material", "texture", "image", "technique", "light", "audio", "animation", "visibility", "xmp"];
    match name {
        "KHR_mesh_quantization" | "EXT_mesh_gpu_instancing" | "GODOT_single_root" => Ok(()),
        "OMI_physics_body" | "OMI_physics_shape" => Ok(()),
        "KHR_draco_mesh_compression" => Err(Cause::Compressed("Draco")),
        "EXT_meshopt_compression" | "KHR_meshopt_compression" => Err(Cause::Compressed("meshopt")),
        _ if COSMETIC.iter().any(|word| name.contains(word)) => Ok(()),
        _ => Err(Cause::Extension(quote(name))),
    }
}
