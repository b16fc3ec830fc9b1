//! The built-in level, which a room uses when its config names no map. The level is a walled yard of 40 m by 40 m with
//! pillars, low walls, a ramp and stairs. Tests also use `add_quad` and `add_block` to build levels of their own.
//! Lengths are in metres, and Y is up.

use std::f32::consts::TAU;
use std::sync::{Arc, LazyLock};

use crate::geometry::{Level, LevelError};
use crate::mode::{Map, Node, SettingError, Spawn};

/// A list of triangles, each given by its three corners.
type Mesh = Vec<[[f32; 3]; 3]>;

const SPAWN_COUNT: u8 = 16;
/// The radius of the circle on which the spawn points lie.
const SPAWN_RING_RADIUS_M: f32 = 11.0;

/// Returns the yard as a map, with a ring of spawn points and a named point at each end of the Z axis, where capture
/// the flag puts a team's flag. If `teams` is from 2 to 16, each team gets an arc of the ring. Otherwise the spawn
/// points belong to no team.
pub(crate) fn map(teams: u8) -> Result<Map, SettingError> {
    // Every room shares one level, and so shares the bots' navigation graphs, which the level caches.
    static LEVEL: LazyLock<Result<Arc<Level>, LevelError>> = LazyLock::new(|| Level::new(&mesh()).map(Arc::new));
    let level = LEVEL.as_ref().map_err(|error| SettingError::new("map", error.to_string()))?;
    let spawn = |index: u8| {
        let (sin, cos) = libm::sincosf(f32::from(index) / f32::from(SPAWN_COUNT) * TAU);
        let team = (2..=SPAWN_COUNT).contains(&teams).then(|| index * teams / SPAWN_COUNT);
        Spawn {
            position: [libm::roundf(cos * SPAWN_RING_RADIUS_M), 0.0, libm::roundf(sin * SPAWN_RING_RADIUS_M)],
            team,
            yaw: None,
        }
    };
    let node = |name: &str, z: f32| {
        let transform = glam::Mat4::from_translation(glam::Vec3::Z * z).to_cols_array();
        Node { name: name.into(), transform, extras: Default::default(), triangles: None }
    };
    let nodes = Arc::new([node("flag_team0", 17.0), node("flag_team1", -17.0)]);
    let mut map = Map::new(Arc::clone(level));
    map.spawns = (0..SPAWN_COUNT).map(spawn).collect();
    map.nodes = nodes;
    Ok(map)
}

/// Returns the yard's triangles.
fn mesh() -> Mesh {
    let mut mesh = Mesh::new();
    add_quad(&mut mesh, [[-20.0, 0.0, -20.0], [-20.0, 0.0, 20.0], [20.0, 0.0, 20.0], [20.0, 0.0, -20.0]]);
    for side in [-1.0f32, 1.0] {
        // Each side has two outer walls, a pillar, a low wall and a tall screen.
        add_block(&mut mesh, [side * 20.25, 0.0], [0.5, 41.0], 5.0);
        add_block(&mut mesh, [0.0, side * 20.25], [41.0, 0.5], 5.0);
        add_block(&mut mesh, [side * 5.0, side * 5.0], [1.6, 1.6], 3.0);
        add_block(&mut mesh, [side * 5.0, side * -5.0], [3.0, 0.6], 1.3);
        add_block(&mut mesh, [side * 15.5, 0.0], [0.6, 4.0], 2.4);
    }
    // A platform in one corner is reached by a ramp from the west and by stairs from the north.
    add_block(&mut mesh, [17.5, 17.5], [5.0, 5.0], 1.5);
    add_quad(&mut mesh, [[11.0, 0.0, 17.0], [11.0, 0.0, 20.0], [15.0, 1.5, 20.0], [15.0, 1.5, 17.0]]);
    mesh.push([[11.0, 0.0, 17.0], [15.0, 1.5, 17.0], [15.0, 0.0, 17.0]]);
    for step in [1.0, 2.0, 3.0, 4.0] {
        add_block(&mut mesh, [18.5, 12.75 + step * 0.5], [3.0, 0.5], step * 0.3);
    }
    mesh
}

/// Adds a quadrilateral to `mesh` as two triangles. The four corners are given in order around its edge.
pub(crate) fn add_quad(mesh: &mut Mesh, [a, b, c, d]: [[f32; 3]; 4]) {
    mesh.extend([[a, b, c], [a, c, d]]);
}

/// Adds a box that stands on the floor to `mesh`. The box is centred on `x` and `z`, is `width` along X and `depth`
/// along Z, and has no bottom face.
pub(crate) fn add_block(mesh: &mut Mesh, [x, z]: [f32; 2], [width, depth]: [f32; 2], height: f32) {
    let corners = [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)];
    let ring = |y: f32| corners.map(|(across, along)| [x + across * width, y, z + along * depth]);
    let (low, high) = (ring(0.0), ring(height));
    add_quad(mesh, high);
    for corner in 0..4 {
        let next = (corner + 1) % 4;
        add_quad(mesh, [low[corner], low[next], high[next], high[corner]]);
    }
}
