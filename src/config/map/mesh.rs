//! Turns a glTF mesh's triangle lists, strips and fans into separate triangles, in the mesh's local space.
//!
//! The map loader then places those triangles in the world once for each node that uses the mesh.

use glam::DVec3;

use super::accessor::AccessorData;
use super::document::WholeNumber;
use super::error::{Cause, Result, look_up};
use crate::geometry::LevelError;

/// The way in which a primitive's sequence of corners forms triangles.
#[derive(Clone, Copy)]
enum Topology {
    List,
    Strip,
    Fan,
}

impl Topology {
    /// Returns the number of triangles that a sequence of this many `corners` forms.
    fn triangle_count(self, corners: usize) -> usize {
        match self {
            Topology::List => corners / 3,
            Topology::Strip | Topology::Fan => corners.saturating_sub(2),
        }
    }

    /// Returns the positions in the sequence of the corners of triangle `n`, with the same winding as the first
    /// triangle.
    fn corners(self, n: usize) -> [usize; 3] {
        match self {
            Topology::List => [3 * n, 3 * n + 1, 3 * n + 2],
            Topology::Strip => [n, n + 1 + n % 2, n + 2 - n % 2],
            Topology::Fan => [n + 1, n + 2, 0],
        }
    }
}

/// Returns the triangles of the mesh at `index`. It is an error if there are more than `max_triangles`.
pub(super) fn triangles(data: &AccessorData, index: usize, max_triangles: usize) -> Result<Vec<[DVec3; 3]>> {
    let damaged = |fault: &str| Cause::Damaged(format!("mesh {index} has {fault}"));
    let mut triangles = Vec::new();
    for primitive in &look_up(&data.document.meshes, index, "mesh")?.primitives {
        let topology = match primitive.mode {
            // Points and lines have no surface to collide with.
            Some(WholeNumber(0..=3)) => continue,
            None | Some(WholeNumber(4)) => Topology::List,
            Some(WholeNumber(5)) => Topology::Strip,
            Some(WholeNumber(6)) => Topology::Fan,
            Some(_) => return Err(damaged("a primitive of an unknown mode")),
        };
        let Some(positions) = primitive.attributes.position else { continue };
        let positions = data.reader::<3>(positions)?;
        let indices = primitive.indices.map(|indices| data.indices(indices)).transpose()?;
        let count = topology.triangle_count(indices.as_ref().map_or(positions.count, |indices| indices.count));
        if count > max_triangles - triangles.len() {
            return Err(LevelError::TooLarge.into());
        }
        let vertex = |corner: usize| match &indices {
            Some(indices) => positions.get(indices.get(corner)?[0] as usize),
            None => positions.get(corner),
        };
        for n in 0..count {
            let [Some(a), Some(b), Some(c)] = topology.corners(n).map(vertex) else {
                return Err(damaged("an index past its last vertex"));
            };
            triangles.push([a, b, c].map(DVec3::from));
        }
    }
    Ok(triangles)
}
