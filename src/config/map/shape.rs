//! Collision shapes, as Godot exports them: `OMI_physics_shape` lists them, and `OMI_physics_body` gives one to a node.

use glam::DVec3;
use serde::Deserialize;

use super::accessor::Data;
use super::document::Whole;
use super::error::{Cause, Result, quote};
use super::mesh;
use crate::geometry::{LevelError, capsule, cuboid, cylinder};

#[derive(Deserialize)]
struct Shape {
    #[serde(rename = "type")]
    kind: String,
    /// Under the key that `type` names.
    #[serde(flatten)]
    sizes: serde_json::Map<String, serde_json::Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Size {
    size: Option<[f64; 3]>,
    radius: Option<f64>,
    radius_bottom: Option<f64>,
    radius_top: Option<f64>,
    height: Option<f64>,
    mesh: Option<Whole>,
}

/// The triangles of shape `index` in its own space, of which there may be up to `most`.
pub(super) fn triangles(data: &Data, index: usize, most: usize) -> Result<Vec<[DVec3; 3]>> {
    let damaged = || Cause::Damaged(format!("collision shape {index} is missing or has the wrong keys"));
    let shape =
        Shape::deserialize(&data.document.extensions.0["OMI_physics_shape"]["shapes"][index]).map_err(|_| damaged())?;
    let size = shape.sizes.get(&shape.kind).map_or(Ok(Size::default()), Size::deserialize).map_err(|_| damaged())?;
    let radii = [size.radius_bottom, size.radius_top].map(|end| end.or(size.radius).unwrap_or(0.5));
    let triangles = match shape.kind.as_str() {
        "box" => {
            let half = DVec3::from(size.size.unwrap_or([1.0; 3])) / 2.0;
            cuboid(-half, half).into()
        }
        "sphere" => capsule(radii, 0.0),
        "cylinder" => cylinder(radii, size.height.unwrap_or(2.0)),
        // With one radius, the height is of the whole. With two, it is between the centres of the ends.
        "capsule" if size.radius.is_some() => capsule(radii, (size.height.unwrap_or(2.0) - 2.0 * radii[0]).max(0.0)),
        "capsule" => capsule(radii, size.height.unwrap_or(1.0)),
        "convex" | "trimesh" => mesh::triangles(data, size.mesh.ok_or_else(damaged)?.0, most)?,
        other => return Err(Cause::Shape(quote(other))),
    };
    if triangles.len() > most { Err(LevelError::TooLarge.into()) } else { Ok(triangles) }
}
