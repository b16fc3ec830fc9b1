//! A bounding volume hierarchy (BVH) over a level's triangles, which finds the triangles along a ray or in a box
//! without testing them all.
//!
//! `Level` owns both the BVH and the triangles, and passes the triangles to each query.

use glam::{Vec3, Vec3A};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, TraversalAction};

use super::{Ray, RayFan, Triangle};

/// The most leaves in a BVH, since a leaf costs 190 bytes during the build. In a level with more triangles than this,
/// neighbouring triangles share a leaf.
const MAX_LEAVES: usize = 250_000;

/// A BVH whose leaves hold indices into a list of triangles. Every query must be given the list that the BVH was built
/// from.
pub(super) struct TriangleBvh {
    bvh: Bvh,
    /// The triangle indices of leaf 0, then those of leaf 1, and so on.
    triangle_indices: Vec<u32>,
    /// The number of triangles in each leaf. The last leaf may have fewer.
    leaf_size: usize,
}

impl TriangleBvh {
    /// Builds a BVH over `triangles`, with the smallest leaves that `MAX_LEAVES` allows. `triangles` must not be empty.
    pub(super) fn new(triangles: &[Triangle]) -> TriangleBvh {
        TriangleBvh::with_leaf_size(triangles.len().div_ceil(MAX_LEAVES), triangles)
    }

    /// Returns the index of the first triangle that `ray` hits within `range` metres, and the distance to the hit.
    pub(super) fn cast(&self, triangles: &[Triangle], ray: &Ray, range: f32) -> Option<(u32, f32)> {
        let first_hit_in = |leaf: u32| {
            let hits =
                self.leaf_triangles(leaf).filter_map(|index| Some((index, triangles[index as usize].cast(ray)?)));
            hits.min_by(|a, b| a.1.total_cmp(&b.1))
        };
        let query = parry3d::query::Ray::new(ray.origin.into(), ray.direction.into());
        let (leaf, distance) = self.bvh.cast_ray(&query, range, |leaf, _| Some(first_hit_in(leaf)?.1))?;
        let index = if self.leaf_size == 1 { leaf } else { first_hit_in(leaf)?.0 };
        (distance < range).then_some((index, distance))
    }

    /// Returns the index of any triangle that `ray` hits within `range` metres. The search stops at the first hit that
    /// it finds, which need not be the nearest.
    pub(super) fn any(&self, triangles: &[Triangle], ray: &Ray, range: f32) -> Option<u32> {
        let is_hit = |&index: &u32| triangles[index as usize].cast(ray).is_some_and(|distance| distance < range);
        let query = parry3d::query::Ray::new(ray.origin.into(), ray.direction.into());
        let (leaf, _) =
            self.bvh.cast_ray(&query, range, |leaf, _| self.leaf_triangles(leaf).find(is_hit).map(|_| 0.0))?;
        self.leaf_triangles(leaf).find(is_hit)
    }

    /// Shortens each horizontal ray of `fan` (eight rays from one point) to end at the first triangle that the ray
    /// hits.
    pub(super) fn clip(&self, triangles: &[Triangle], fan: &mut RayFan) {
        self.bvh.traverse(|node| {
            if !fan.may_touch([node.mins().into(), node.maxs().into()]) {
                return TraversalAction::Prune;
            }
            if let Some(leaf) = node.leaf_data() {
                self.leaf_triangles(leaf).for_each(|index| fan.clip_to(&triangles[index as usize]));
            }
            TraversalAction::Continue
        });
    }

    /// Appends to `found` the index of each triangle whose bounding box touches `bounds` (a minimum and a maximum
    /// corner), in no particular order.
    pub(super) fn gather(&self, triangles: &[Triangle], bounds: [Vec3; 2], found: &mut Vec<u32>) {
        let aabb = aabb(bounds.map(Vec3A::from));
        for leaf in self.bvh.intersect_aabb(&aabb) {
            found.extend(self.leaf_triangles(leaf).filter(|&index| triangles[index as usize].touches(bounds)));
        }
    }

    /// Builds a BVH with `leaf_size` triangles in each leaf.
    fn with_leaf_size(leaf_size: usize, triangles: &[Triangle]) -> TriangleBvh {
        let mut triangle_indices: Vec<u32> = (0..triangles.len() as u32).collect();
        if leaf_size > 1 {
            group_into_leaves(&mut triangle_indices, leaf_size, triangles);
        }
        let boxes = triangle_indices
            .chunks(leaf_size)
            .map(|leaf| aabb(bounding_box(leaf.iter().flat_map(|&index| triangles[index as usize].bounds))));
        TriangleBvh { bvh: Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate()), triangle_indices, leaf_size }
    }

    /// Returns the indices of the triangles in `leaf`.
    fn leaf_triangles(&self, leaf: u32) -> impl Iterator<Item = u32> {
        self.triangle_indices[leaf as usize * self.leaf_size..].iter().take(self.leaf_size).copied()
    }
}

/// Reorders `triangle_indices` so that each run of `leaf_size` triangles lies close together. The function splits the
/// triangles at the median of their longest axis, recursively, until each part fits one leaf.
fn group_into_leaves(triangle_indices: &mut [u32], leaf_size: usize, triangles: &[Triangle]) {
    if triangle_indices.len() <= leaf_size {
        return;
    }
    let centre = |&index: &u32| triangles[index as usize].bounds.into_iter().sum::<Vec3A>();
    let [min, max] = bounding_box(triangle_indices.iter().map(centre));
    let axis = (max - min).max_position();
    let middle = triangle_indices.len().div_ceil(leaf_size) / 2 * leaf_size;
    triangle_indices.select_nth_unstable_by(middle, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
    let (low, high) = triangle_indices.split_at_mut(middle);
    group_into_leaves(low, leaf_size, triangles);
    group_into_leaves(high, leaf_size, triangles);
}

/// Returns the minimum and maximum corners of the box around `points`.
pub(super) fn bounding_box(points: impl IntoIterator<Item = Vec3A>) -> [Vec3A; 2] {
    points.into_iter().fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], |[min, max], p| [min.min(p), max.max(p)])
}

/// Converts a pair of corners to parry's axis-aligned bounding box.
fn aabb([min, max]: [Vec3A; 2]) -> Aabb {
    Aabb::new(min.to_array().into(), max.to_array().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn leaves_of_any_size_find_what_trying_every_triangle_finds() {
        let mut rng = Rng::new(5);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| size * rng.unit()));
        let triangles = (0..1001).map(|_| (point(20.0), [(); 3].map(|()| point(3.0))));
        let triangles: Vec<_> =
            triangles.filter_map(|(at, corners)| Triangle::new(corners.map(|corner| at + corner))).collect();
        for leaf_size in 1..=4 {
            let (tree, mut hits) = (TriangleBvh::with_leaf_size(leaf_size, &triangles), 0);
            for _ in 0..200 {
                let (from, to, mut found) = (point(20.0), point(20.0), Vec::new());
                let ((ray, range), bounds) = (Ray::between(from.into(), to.into()), [from, from + point(4.0)]);
                let all = (0..).zip(&triangles).filter_map(|(index, triangle)| Some((index, triangle.cast(&ray)?)));
                let first = all.filter(|hit| hit.1 < range).min_by(|a, b| a.1.total_cmp(&b.1));
                assert_eq!(tree.cast(&triangles, &ray, range), first);
                hits += usize::from(first.is_some());
                tree.gather(&triangles, bounds, &mut found);
                found.sort_unstable();
                assert!(
                    (0u32..)
                        .zip(&triangles)
                        .filter(|(_, triangle)| triangle.touches(bounds))
                        .map(|(index, _)| index)
                        .eq(found)
                );
            }
            assert!(hits > 50);
        }
    }
}
