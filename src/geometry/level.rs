//! The level: a static triangle mesh that stops players and rays.
//!
//! The server builds a [`Level`] from a map file and sends the level's bytes to each client, so both sides collide with
//! the same triangles. Movement, shots, visibility tests and bot navigation all query the level. A bounding volume
//! hierarchy (BVH) keeps those queries fast.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use glam::Vec3;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::bvh::{TriangleBvh, bounding_box};
use super::mesh::{self, Mesh};
use super::{Ray, RayFan, Triangle, filter_branchless, query_cache};

/// The reason why a mesh cannot be a level.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// The mesh has no triangle with an area.
    #[error("it has no triangles")]
    Empty,
    /// The mesh has more than [`Level::MAX_TRIANGLES`] triangles.
    #[error("it has more than {} triangles; export a simpler collision mesh", Level::MAX_TRIANGLES)]
    TooLarge,
    /// A coordinate of this vertex is not a number, or is beyond [`Level::MAX_EXTENT`].
    #[error("the vertex {0:?} is not within {max} m of the origin; check the export's scale", max = Level::MAX_EXTENT)]
    OutOfRange([f32; 3]),
    /// The bytes did not come from [`Level::bytes`].
    #[error("its bytes are damaged")]
    Damaged,
}

/// An immutable collision mesh.
pub struct Level {
    /// The triangles that have an area. A triangle's index is its position in this list.
    triangles: Vec<Triangle>,
    bvh: TriangleBvh,
    /// The number of triangles in the source mesh, including those with no area.
    triangle_count: usize,
    /// The minimum and maximum corners of the level's bounding box.
    bounds: [[f32; 3]; 2],
    /// The serialised mesh.
    bytes: Vec<u8>,
    /// The compressed form of `bytes`, which is made on first use.
    packed: OnceLock<Vec<u8>>,
    /// The SHA-256 of `bytes`.
    hash: [u8; 32],
    /// Cached values that were computed from this level, such as navigation graphs. The oldest entry is first.
    derived: Mutex<IndexMap<(TypeId, String), Arc<dyn Any + Send + Sync>>>,
}

/// The most values that one level's cache of derived data holds.
const MAX_DERIVED: usize = 256;

impl Level {
    /// The most triangles in a level.
    pub const MAX_TRIANGLES: usize = mesh::MAX_TRIANGLES;
    /// The largest magnitude of any coordinate, in metres. Within this range, an `f32` can tell every millimetre apart.
    pub const MAX_EXTENT: f32 = 4000.0;
    /// An upper bound on the length of any level's [`bytes`](Self::bytes). A triangle takes at most 36 bytes of
    /// vertices and 12 of indices.
    pub(crate) const MAX_BYTES: usize = 48 * Level::MAX_TRIANGLES + 16;

    /// Builds a level from `triangles`, each of which is three corners in metres. A triangle with no area counts
    /// towards the total, but stops nothing.
    pub fn new(triangles: &[[[f32; 3]; 3]]) -> Result<Level, LevelError> {
        Level::from_owned(triangles)
    }

    /// Builds a level as [`new`](Self::new) does. If `source` owns its triangles, they are freed before the BVH is
    /// built, which lowers the peak use of memory.
    pub(crate) fn from_owned(source: impl AsRef<[[[f32; 3]; 3]]>) -> Result<Level, LevelError> {
        let source_triangles = source.as_ref();
        let triangle_count = source_triangles.len();
        if triangle_count > Level::MAX_TRIANGLES {
            return Err(LevelError::TooLarge);
        }
        let vertices = source_triangles.as_flattened();
        let is_in_range = |vertex: &[f32; 3]| vertex.iter().all(|coordinate| coordinate.abs() <= Level::MAX_EXTENT);
        if let Some(vertex) = vertices.iter().find(|vertex| !is_in_range(vertex)) {
            return Err(LevelError::OutOfRange(*vertex));
        }
        let bounds = bounding_box(vertices.iter().map(|&vertex| vertex.into())).map(Into::into);
        let bytes = Mesh::weld(source_triangles).to_bytes();
        let mut triangles = Vec::with_capacity(triangle_count);
        triangles.extend(source_triangles.iter().filter_map(|corners| Triangle::new(corners.map(Vec3::from))));
        if triangles.is_empty() {
            return Err(LevelError::Empty);
        }
        drop(source);
        let bvh = TriangleBvh::new(&triangles);
        let hash = Sha256::digest(&bytes).into();
        Ok(Level {
            triangles,
            bvh,
            triangle_count,
            bounds,
            bytes,
            packed: OnceLock::new(),
            hash,
            derived: Mutex::default(),
        })
    }

    /// Rebuilds a level from the output of [`bytes`](Self::bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Level, LevelError> {
        let mesh = Mesh::from_bytes(bytes).ok_or(LevelError::Damaged)?;
        if mesh.faces.len() > Level::MAX_TRIANGLES {
            return Err(LevelError::TooLarge);
        }
        let triangles = mesh.triangles().ok_or(LevelError::Damaged)?;
        drop(mesh);
        Level::from_owned(triangles)
    }

    /// Returns the level's [`bytes`](Self::bytes), compressed for download. The first call takes up to a few seconds.
    pub(crate) fn packed(&self) -> &[u8] {
        self.packed.get_or_init(|| Mesh::pack(&self.bytes).unwrap_or_default())
    }

    /// Decompresses the output of [`packed`](Self::packed), and returns the level's [`bytes`](Self::bytes).
    pub(crate) fn unpack(packed: &[u8]) -> Result<Vec<u8>, LevelError> {
        Mesh::unpack(packed).map(|mesh| mesh.to_bytes()).ok_or(LevelError::Damaged)
    }

    /// Returns the cached value of type `T` for `key`, and calls `compute` to make the value if none is cached.
    ///
    /// Everyone who shares the level shares the cache, so a slow computation runs only once. `key` must describe every
    /// input of `compute` other than the level. A full cache evicts its oldest value.
    pub(crate) fn get_or_derive<T: Any + Send + Sync>(&self, key: String, compute: impl FnOnce() -> T) -> Arc<T> {
        let key = (TypeId::of::<T>(), key);
        let mut cache = crate::lock(&self.derived);
        if let Some(cached) = cache.get(&key).and_then(|value| Arc::clone(value).downcast().ok()) {
            return cached;
        }
        let value = Arc::new(compute());
        if cache.len() == MAX_DERIVED {
            cache.shift_remove_index(0);
        }
        cache.insert(key, Arc::clone(&value) as _);
        value
    }

    /// Returns how many values [`get_or_derive`](Self::get_or_derive) has cached.
    #[cfg(test)]
    pub(crate) fn derived_count(&self) -> usize {
        crate::lock(&self.derived).len()
    }

    /// Returns the serialised mesh, as the server sends and records it. A game can keep these bytes to skip the
    /// download next time.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the SHA-256 of [`bytes`](Self::bytes).
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// Returns the number of triangles that the level was built from, including those with no area.
    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// Returns the corners of each triangle that has an area.
    pub fn triangles(&self) -> impl Iterator<Item = [[f32; 3]; 3]> + '_ {
        self.triangles.iter().map(|triangle| triangle.corners.map(Into::into))
    }

    /// Returns the minimum and maximum corners of the level's bounding box.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.bounds
    }

    /// Returns the distance in metres to the first triangle that `ray` hits, if that distance is less than `range`.
    /// Both sides of a triangle stop a ray.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<f32> {
        self.first_hit(ray, range).map(|(_, distance)| distance)
    }

    /// Casts `ray` as [`cast`](Self::cast) does, and returns the distance and the normal of the triangle that was hit.
    /// The normal follows the triangle's winding, so it may point away from the ray's origin.
    pub(crate) fn cast_with_normal(&self, ray: &Ray, range: f32) -> Option<(f32, Vec3)> {
        self.first_hit(ray, range).map(|(index, distance)| (distance, self.triangles[index as usize].normal))
    }

    /// Returns the index of the first triangle that `ray` hits within `range`, and the distance to the hit.
    fn first_hit(&self, ray: &Ray, range: f32) -> Option<(u32, f32)> {
        self.bvh.cast(&self.triangles, ray, range)
    }

    /// Returns whether a triangle lies between the two points.
    pub fn blocks(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let (ray, distance) = Ray::between(from, to);
        self.cast(&ray, distance).is_some()
    }

    /// Returns the index of some triangle that lies between the two points. The triangle is usually among the nearest
    /// to `from`.
    pub(crate) fn find_blocker(&self, from: Vec3, to: Vec3) -> Option<u32> {
        let (ray, distance) = Ray::between(from.into(), to.into());
        self.bvh.any(&self.triangles, &ray, distance)
    }

    /// Shortens each horizontal ray of `fan` (eight rays from one point) to end at the first triangle that the ray
    /// hits, and returns the fan.
    pub(crate) fn clip(&self, mut fan: RayFan) -> RayFan {
        self.bvh.clip(&self.triangles, &mut fan);
        fan
    }

    /// Returns the triangle at `index`, which must have come from this level's [`find_blocker`](Self::find_blocker).
    pub(crate) fn triangle(&self, index: u32) -> &Triangle {
        &self.triangles[index as usize]
    }

    /// Calls `visit` with each triangle whose bounding box touches `bounds` (a minimum and a maximum corner). The
    /// triangles come in order of index, so the order does not depend on how the BVH was built.
    pub(crate) fn for_each_triangle_near(&self, bounds: [Vec3; 2], visit: impl FnMut(&Triangle)) {
        let search = |bounds, found: &mut Vec<u32>| {
            let start = found.len();
            self.bvh.gather(&self.triangles, bounds, found);
            found[start..].sort_unstable();
        };
        // A per-thread cache answers repeated queries without walking the BVH. The start of the hash is this level's
        // key in that cache.
        let level_id = u64::from_le_bytes(self.hash.as_chunks().0[0]);
        query_cache::with_candidates(level_id, self.triangles.len(), bounds, search, |candidates| {
            let touches =
                |&index: &u32| self.triangles.get(index as usize).is_some_and(|triangle| triangle.touches(bounds));
            filter_branchless(candidates, touches).map(|(_, &index)| &self.triangles[index as usize]).for_each(visit);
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
        let mut random_triangles = |count| {
            (0..count)
                .map(|_| (point(8.0), [(); 3].map(|()| point(1.0))))
                .map(|(at, corners)| corners.map(|corner| (at + corner).into()))
                .collect::<Vec<_>>()
        };
        let levels = [100, 101, 3000].map(|count| Level::new(&random_triangles(count)).unwrap());
        for level in levels.iter().cycle().take(9000) {
            let (middle, half, mut found) = (point(12.0), point(6.0).abs(), Vec::new());
            let bounds = [middle - half, middle + half];
            level.for_each_triangle_near(bounds, |triangle| found.push(triangle.corners));
            assert!(
                level
                    .triangles
                    .iter()
                    .filter(|triangle| triangle.touches(bounds))
                    .map(|triangle| triangle.corners)
                    .eq(found)
            );
        }
    }

    #[test]
    fn a_level_survives_a_round_trip_through_its_bytes() {
        let level = Level::new(&FLOOR).unwrap();
        assert_eq!(Level::from_bytes(level.bytes()).unwrap().hash(), level.hash());
        assert_eq!(Level::from_bytes(&level.bytes()[..20]).unwrap_err(), LevelError::Damaged);
    }

    #[test]
    fn derived_values_are_cached_by_key_and_type_and_the_oldest_is_evicted() {
        let level = Level::new(&FLOOR).unwrap();
        let get = |key: usize, fresh: u32| *level.get_or_derive(key.to_string(), || fresh);
        assert_eq!(get(0, 1), 1);
        assert_eq!(*level.get_or_derive("0".into(), || "another type"), "another type");
        (2..MAX_DERIVED).for_each(|key| _ = get(key, 1));
        assert_eq!(get(0, 2), 1);
        get(MAX_DERIVED, 1);
        assert_eq!([get(2, 2), get(0, 2)], [1, 2]);
    }

    #[test]
    fn unusable_meshes_are_refused() {
        assert_eq!(Level::new(&[[[1.0; 3]; 3]]).unwrap_err(), LevelError::Empty);
        assert!(matches!(Level::new(&[[[f32::NAN; 3]; 3]]), Err(LevelError::OutOfRange(_))));
    }
}
