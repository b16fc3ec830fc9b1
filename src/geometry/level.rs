//! The level: a triangle mesh that stops players and rays.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use glam::Vec3;
use sha2::{Digest, Sha256};

use super::mesh::{self, Mesh};
use super::tree::{Tree, span};
use super::{Ray, Triangle, Wheel, recent, sieve};

/// Why a mesh cannot be a level.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// There is nothing to stand on.
    #[error("it has no triangles")]
    Empty,
    /// It has more than [`Level::MAX_TRIANGLES`].
    #[error("it has more than {} triangles; export a simpler collision mesh", Level::MAX_TRIANGLES)]
    TooLarge,
    /// A vertex is not a number, or is past [`Level::MAX_EXTENT`].
    #[error("the vertex {0:?} is not within {max} m of the origin; check the export's scale", max = Level::MAX_EXTENT)]
    OutOfRange([f32; 3]),
    /// The bytes did not come from [`Level::bytes`].
    #[error("its bytes are damaged")]
    Damaged,
}

/// An immutable collision mesh.
pub struct Level {
    solid: Vec<Triangle>,
    tree: Tree,
    triangle_count: usize,
    bounds: [[f32; 3]; 2],
    bytes: Vec<u8>,
    packed: OnceLock<Vec<u8>>,
    hash: [u8; 32],
    /// By key, newest last.
    derived: Mutex<Vec<(String, Arc<dyn Any + Send + Sync>)>>,
}

/// The most things that are kept for having been worked out from one level.
const MAX_DERIVED: usize = 256;

impl Level {
    /// The most triangles in a level.
    pub const MAX_TRIANGLES: usize = mesh::MAX_TRIANGLES;
    /// No coordinate may be larger, in metres. Within it, an `f32` holds every millimetre exactly enough.
    pub const MAX_EXTENT: f32 = 4000.0;
    /// No level's [`bytes`](Self::bytes) are longer.
    pub(crate) const MAX_BYTES: usize = 48 * Level::MAX_TRIANGLES + 16;

    /// A level of these triangles. Those without area are counted, and stop nothing.
    pub fn new(triangles: &[[[f32; 3]; 3]]) -> Result<Level, LevelError> {
        Level::of(triangles)
    }

    /// As [`new`](Self::new). Triangles that it is given to keep are freed before the tree is built.
    pub(crate) fn of(owner: impl AsRef<[[[f32; 3]; 3]]>) -> Result<Level, LevelError> {
        let triangles = owner.as_ref();
        if triangles.len() > Level::MAX_TRIANGLES {
            return Err(LevelError::TooLarge);
        }
        let vertices = triangles.as_flattened();
        if let Some(far) = vertices.iter().find(|v| !v.iter().all(|c| c.abs() <= Level::MAX_EXTENT)) {
            return Err(LevelError::OutOfRange(*far));
        }
        let (triangle_count, bounds) = (triangles.len(), span(vertices.iter().map(|&v| v.into())).map(Into::into));
        let bytes = Mesh::weld(triangles).to_bytes();
        let mut solid = Vec::with_capacity(triangle_count);
        solid.extend(triangles.iter().filter_map(|t| Triangle::new(t.map(Vec3::from))));
        if solid.is_empty() {
            return Err(LevelError::Empty);
        }
        drop(owner);
        let (tree, hash) = (Tree::new(&solid), Sha256::digest(&bytes).into());
        Ok(Level {
            solid,
            tree,
            triangle_count,
            bounds,
            bytes,
            packed: OnceLock::new(),
            hash,
            derived: Mutex::default(),
        })
    }

    /// The level that gave these [`bytes`](Self::bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Level, LevelError> {
        let mesh = Mesh::from_bytes(bytes).ok_or(LevelError::Damaged)?;
        if mesh.faces.len() > Level::MAX_TRIANGLES {
            return Err(LevelError::TooLarge);
        }
        let triangles = mesh.triangles().ok_or(LevelError::Damaged)?;
        drop(mesh);
        Level::of(triangles)
    }

    /// Its [`bytes`](Self::bytes), compressed. The first call takes up to a few seconds.
    pub(crate) fn packed(&self) -> &[u8] {
        self.packed.get_or_init(|| Mesh::pack(&self.bytes).unwrap_or_default())
    }

    /// The [`bytes`](Self::bytes) of the level that gave these [`packed`](Self::packed) ones.
    pub(crate) fn unpack(packed: &[u8]) -> Result<Vec<u8>, LevelError> {
        Mesh::unpack(packed).map(|mesh| mesh.to_bytes()).ok_or(LevelError::Damaged)
    }

    /// Something that is slow to work out from this level and whatever `key` says, made once for all who share the
    /// level.
    pub(crate) fn derived<T: Any + Send + Sync>(&self, key: String, make: impl FnOnce() -> T) -> Arc<T> {
        let mut all = crate::lock(&self.derived);
        if let Some(kept) =
            all.iter().find(|(other, _)| *other == key).and_then(|(_, it)| Arc::clone(it).downcast().ok())
        {
            return kept;
        }
        let made = Arc::new(make());
        if all.len() == MAX_DERIVED {
            all.remove(0);
        }
        all.push((key, Arc::clone(&made) as _));
        made
    }

    /// The mesh as it is sent and recorded. A game can keep these bytes to skip the download next time.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The SHA-256 of [`bytes`](Self::bytes).
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// How many triangles it was made from.
    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// The triangles that have an area.
    pub fn triangles(&self) -> impl Iterator<Item = [[f32; 3]; 3]> + '_ {
        self.solid.iter().map(|triangle| triangle.corners.map(Into::into))
    }

    /// The lowest and highest corners of the box around it.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.bounds
    }

    /// The distance to the first triangle on `ray`, from either side, if that is under `range`.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<f32> {
        self.first_on(ray, range).map(|(_, distance)| distance)
    }

    /// The same, with the normal of that triangle, by its winding.
    pub(crate) fn surface(&self, ray: &Ray, range: f32) -> Option<(f32, Vec3)> {
        self.first_on(ray, range).map(|(index, distance)| (distance, self.solid[index as usize].normal))
    }

    fn first_on(&self, ray: &Ray, range: f32) -> Option<(u32, f32)> {
        self.tree.cast(&self.solid, ray, range)
    }

    /// Whether a triangle lies between the two points.
    pub fn blocks(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let (ray, distance) = Ray::between(from, to);
        self.cast(&ray, distance).is_some()
    }

    /// The number of a triangle that lies between the two points, as a rule one of the nearest to `from`.
    pub(crate) fn blocker(&self, from: Vec3, to: Vec3) -> Option<u32> {
        let (ray, distance) = Ray::between(from.into(), to.into());
        self.tree.any(&self.solid, &ray, distance)
    }

    /// `wheel`, with each spoke ending where it meets the level.
    pub(crate) fn clip(&self, mut wheel: Wheel) -> Wheel {
        self.tree.clip(&self.solid, &mut wheel);
        wheel
    }

    /// `number` must have come from this level's [`blocker`](Self::blocker).
    pub(crate) fn triangle(&self, number: u32) -> &Triangle {
        &self.solid[number as usize]
    }

    /// Gives each triangle that may touch a box, in an order that does not depend on the tree.
    pub(crate) fn gather(&self, bounds: [Vec3; 2], give: impl FnMut(&Triangle)) {
        let search = |bounds, found: &mut Vec<u32>| {
            let start = found.len();
            self.tree.gather(&self.solid, bounds, found);
            found[start..].sort_unstable();
        };
        recent::gather(u64::from_le_bytes(self.hash.as_chunks().0[0]), bounds, search, |indices| {
            let touching = sieve(indices, |&index| self.solid.get(index as usize).is_some_and(|it| it.touches(bounds)));
            touching.map(|(_, &index)| &self.solid[index as usize]).for_each(give);
        });
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Level").field("triangles", &self.triangle_count).field("bounds", &self.bounds).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOOR: [[[f32; 3]; 3]; 2] =
        [[[-1., 0., -1.], [1., 0., -1.], [1., 0., 1.]], [[-1., 0., -1.], [1., 0., 1.], [-1., 0., 1.]]];

    #[test]
    fn no_ray_slips_through_a_shared_edge_from_either_side() {
        let level = Level::new(&FLOOR).unwrap();
        for i in -99..100 {
            let on_diagonal = i as f32 / 100.0;
            for y in [3.0, -3.0] {
                assert!(level.blocks([0.3, y, -0.7], [2.0 * on_diagonal - 0.3, -y, 2.0 * on_diagonal + 0.7]));
            }
        }
    }

    #[test]
    fn a_level_of_one_triangle_answers_rays() {
        let level = Level::new(&FLOOR[..1]).unwrap();
        assert_eq!(level.cast(&Ray { origin: [0.5, 2.0, -0.5], direction: [0.0, -1.0, 0.0] }, 9.0), Some(2.0));
    }

    #[test]
    fn a_box_gathers_the_same_triangles_whatever_was_gathered_before() {
        let mut rng = crate::Rng::new(6);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| size * (rng.unit() - 0.5)));
        let mut soup = |count| {
            (0..count)
                .map(|_| (point(8.0), [(); 3].map(|()| point(1.0))))
                .map(|(at, it)| it.map(|it| (at + it).into()))
                .collect::<Vec<_>>()
        };
        let levels = [100, 101, 3000].map(|count| Level::new(&soup(count)).unwrap());
        for level in levels.iter().cycle().take(9000) {
            let (middle, half, mut found) = (point(12.0), point(6.0).abs(), Vec::new());
            let bounds = [middle - half, middle + half];
            level.gather(bounds, |triangle| found.push(triangle.corners));
            assert!(level.solid.iter().filter(|it| it.touches(bounds)).map(|it| it.corners).eq(found));
        }
    }

    #[test]
    fn its_bytes_give_the_same_level() {
        let level = Level::new(&FLOOR).unwrap();
        assert_eq!(Level::from_bytes(level.bytes()).unwrap().hash(), level.hash());
        assert_eq!(Level::from_bytes(&level.bytes()[..20]).unwrap_err(), LevelError::Damaged);
    }

    #[test]
    fn unusable_meshes_are_refused() {
        assert_eq!(Level::new(&[[[1.0; 3]; 3]]).unwrap_err(), LevelError::Empty);
        assert!(matches!(Level::new(&[[[f32::NAN; 3]; 3]]), Err(LevelError::OutOfRange(_))));
    }
}
