//! Turns the collision shapes that Godot exports into triangles, for the map loader.
//!
//! The glTF extension `OMI_physics_shape` lists a file's shapes, and `OMI_physics_body` attaches a shape to a node.
//! Round shapes are approximated by meshes.

use glam::DVec3;
use serde::Deserialize;

use super::accessor::AccessorData;
use super::document::WholeNumber;
use super::error::{Cause, Result, quote};
use super::mesh;
use crate::geometry::{LevelError, capsule, cuboid, cylinder};

/// One entry of the `OMI_physics_shape` list.
#[derive(Deserialize)]
struct Shape {
    #[serde(rename = "type")]
    kind: String,
    /// The entry's other keys. The key with the same name as `kind` holds the shape's `Dimensions`.
    #[serde(flatten)]
    dimensions_by_kind: serde_json::Map<String, serde_json::Value>,
}

/// The dimensions of a shape, in metres. Each kind of shape uses only some of these fields.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dimensions {
    /// The lengths of a box's sides.
    size: Option<[f64; 3]>,
    radius: Option<f64>,
    radius_bottom: Option<f64>,
    radius_top: Option<f64>,
    height: Option<f64>,
    /// The index of the mesh of a `convex` or `trimesh` shape.
    mesh: Option<WholeNumber>,
}

/// Returns the triangles of the shape at `index` in the list of the glTF file `data`, in the shape's local space. A
/// missing dimension takes a default. It is an error if the shape is malformed or of an unknown kind, or has more than
/// `max_triangles`.
pub(super) fn triangles(data: &AccessorData, index: usize, max_triangles: usize) -> Result<Vec<[DVec3; 3]>> {
    let damaged = || Cause::Damaged(format!("collision shape {index} is missing or has the wrong keys"));
    let shape =
        Shape::deserialize(&data.document.extensions.0["OMI_physics_shape"]["shapes"][index]).map_err(|_| damaged())?;
    let dimensions = shape
        .dimensions_by_kind
        .get(&shape.kind)
        .map_or(Ok(Dimensions::default()), Dimensions::deserialize)
        .map_err(|_| damaged())?;
    let radii = [dimensions.radius_bottom, dimensions.radius_top].map(|end| end.or(dimensions.radius).unwrap_or(0.5));
    let triangles = match shape.kind.as_str() {
        "box" => {
            let half = DVec3::from(dimensions.size.unwrap_or([1.0; 3])) / 2.0;
            cuboid(-half, half).into()
        }
        "sphere" => capsule(radii, 0.0),
        "cylinder" => cylinder(radii, dimensions.height.unwrap_or(2.0)),
        // With one radius, `height` is the full height. With two, it is the distance between the ends' centres.
        "capsule" if dimensions.radius.is_some() => {
            capsule(radii, (dimensions.height.unwrap_or(2.0) - 2.0 * radii[0]).max(0.0))
        }
        "capsule" => capsule(radii, dimensions.height.unwrap_or(1.0)),
        "convex" | "trimesh" => mesh::triangles(data, dimensions.mesh.ok_or_else(damaged)?.0, max_triangles)?,
        other => return Err(Cause::Shape(quote(other))),
    };
    if triangles.len() > max_triangles { Err(LevelError::TooLarge.into()) } else { Ok(triangles) }
}
