//! The built-in level: a walled yard of 40 m by 40 m with pillars, low walls, a ramp and stairs.

use std::f32::consts::TAU;
use std::sync::Arc;

use crate::geometry::Level;
use crate::mode::{Map, Node, SettingError, Spawn};

type Mesh = Vec<[[f32; 3]; 3]>;

const SPAWNS: u8 = 16;
const SPAWN_RING_M: f32 = 11.0;

/// The yard, with its ring of spawns shared out in arcs among `teams`, and a place for a flag behind each half.
pub(crate) fn map(teams: u8) -> Result<Map, SettingError> {
    let level = Level::new(&mesh()).map_err(|error| SettingError::new("map", error.to_string()))?;
    let spawn = |index: u8| {
        let (sin, cos) = libm::sincosf(f32::from(index) / f32::from(SPAWNS) * TAU);
        let team = (2..=SPAWNS).contains(&teams).then(|| index * teams / SPAWNS);
        Spawn { position: [libm::roundf(cos * SPAWN_RING_M), 0.0, libm::roundf(sin * SPAWN_RING_M)], team }
    };
    let node = |name: &str, z: f32| {
        let transform = glam::Mat4::from_translation(glam::Vec3::Z * z).to_cols_array();
        Node { name: name.into(), transform, extras: Default::default(), triangles: None }
    };
    let nodes = Arc::new([node("flag_team0", 17.0), node("flag_team1", -17.0)]);
    Ok(Map { spawns: (0..SPAWNS).map(spawn).collect(), nodes, ..Map::new(Arc::new(level)) })
}

fn mesh() -> Mesh {
    let mut mesh = Mesh::new();
    quad(&mut mesh, [[-20.0, 0.0, -20.0], [-20.0, 0.0, 20.0], [20.0, 0.0, 20.0], [20.0, 0.0, -20.0]]);
    for side in [-1.0f32, 1.0] {
        block(&mut mesh, [side * 20.25, 0.0], [0.5, 41.0], 5.0);
        block(&mut mesh, [0.0, side * 20.25], [41.0, 0.5], 5.0);
        block(&mut mesh, [side * 5.0, side * 5.0], [1.6, 1.6], 3.0);
        block(&mut mesh, [side * 5.0, side * -5.0], [3.0, 0.6], 1.3);
        block(&mut mesh, [side * 15.5, 0.0], [0.6, 4.0], 2.4);
    }
    // A platform in one corner, reached by a ramp from the west and by stairs from the north.
    block(&mut mesh, [17.5, 17.5], [5.0, 5.0], 1.5);
    quad(&mut mesh, [[11.0, 0.0, 17.0], [11.0, 0.0, 20.0], [15.0, 1.5, 20.0], [15.0, 1.5, 17.0]]);
    mesh.push([[11.0, 0.0, 17.0], [15.0, 1.5, 17.0], [15.0, 0.0, 17.0]]);
    for step in [1.0, 2.0, 3.0, 4.0] {
        block(&mut mesh, [18.5, 12.75 + step * 0.5], [3.0, 0.5], step * 0.3);
    }
    mesh
}

pub(crate) fn quad(mesh: &mut Mesh, [a, b, c, d]: [[f32; 3]; 4]) {
    mesh.extend([[a, b, c], [a, c, d]]);
}

/// A box on the floor, by its centre and size in X and Z.
pub(crate) fn block(mesh: &mut Mesh, [x, z]: [f32; 2], [width, depth]: [f32; 2], height: f32) {
    let corners = [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)];
    let ring = |y: f32| corners.map(|(across, along)| [x + across * width, y, z + along * depth]);
    let (low, high) = (ring(0.0), ring(height));
    quad(mesh, high);
    (0..4).for_each(|i| quad(mesh, [low[i], low[(i + 1) % 4], high[(i + 1) % 4], high[i]]));
}
