//! Finds the triangles along a ray or in a box, without trying them all.

use glam::{Vec3, Vec3A};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, TraversalAction};

use super::{Ray, Triangle, Wheel};

/// A leaf costs 190 bytes while the tree is built. Past this many, neighbouring triangles share one.
const MAX_LEAVES: usize = 250_000;

pub(super) struct Tree {
    bvh: Bvh,
    /// The triangles of leaf 0, then those of leaf 1, and so on.
    members: Vec<u32>,
    per_leaf: usize,
}

impl Tree {
    pub(super) fn new(triangles: &[Triangle]) -> Tree {
        Tree::with_leaves_of(triangles.len().div_ceil(MAX_LEAVES), triangles)
    }

    /// The first triangle on `ray` within `range`, and how far it is.
    pub(super) fn cast(&self, triangles: &[Triangle], ray: &Ray, range: f32) -> Option<(u32, f32)> {
        let first_in = |leaf: u32| {
            let hits = self.leaf(leaf).filter_map(|index| Some((index, triangles[index as usize].cast(ray)?)));
            hits.min_by(|a, b| a.1.total_cmp(&b.1))
        };
        let query = parry3d::query::Ray::new(ray.origin.into(), ray.direction.into());
        let (leaf, distance) = self.bvh.cast_ray(&query, range, |leaf, _| Some(first_in(leaf)?.1))?;
        let index = if self.per_leaf == 1 { leaf } else { first_in(leaf)?.0 };
        (distance < range).then_some((index, distance))
    }

    /// As [`cast`](Self::cast), but it stops at the first that it comes upon.
    pub(super) fn any(&self, triangles: &[Triangle], ray: &Ray, range: f32) -> Option<u32> {
        let is_met = |&index: &u32| triangles[index as usize].cast(ray).is_some_and(|distance| distance < range);
        let query = parry3d::query::Ray::new(ray.origin.into(), ray.direction.into());
        let (leaf, _) = self.bvh.cast_ray(&query, range, |leaf, _| self.leaf(leaf).find(is_met).map(|_| 0.0))?;
        self.leaf(leaf).find(is_met)
    }

    /// Ends each spoke at the first triangle that it meets.
    pub(super) fn clip(&self, triangles: &[Triangle], wheel: &mut Wheel) {
        self.bvh.traverse(|node| {
            if !wheel.may_touch([node.mins().into(), node.maxs().into()]) {
                return TraversalAction::Prune;
            }
            node.leaf_data()
                .into_iter()
                .flat_map(|leaf| self.leaf(leaf))
                .for_each(|it| wheel.cut(&triangles[it as usize]));
            TraversalAction::Continue
        });
    }

    /// The triangles whose boxes touch this one, in no order.
    pub(super) fn gather(&self, triangles: &[Triangle], bounds: [Vec3; 2], found: &mut Vec<u32>) {
        let aabb = aabb(bounds.map(Vec3A::from));
        for leaf in self.bvh.intersect_aabb(&aabb) {
            found.extend(self.leaf(leaf).filter(|&index| triangles[index as usize].touches(bounds)));
        }
    }

    fn with_leaves_of(per_leaf: usize, triangles: &[Triangle]) -> Tree {
        let mut members: Vec<u32> = (0..triangles.len() as u32).collect();
        if per_leaf > 1 {
            bring_neighbours_together(&mut members, per_leaf, triangles);
        }
        let boxes =
            members.chunks(per_leaf).map(|leaf| aabb(span(leaf.iter().flat_map(|&it| triangles[it as usize].bounds))));
        Tree { bvh: Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate()), members, per_leaf }
    }

    fn leaf(&self, leaf: u32) -> impl Iterator<Item = u32> {
        self.members[leaf as usize * self.per_leaf..].iter().take(self.per_leaf).copied()
    }
}

/// Halves `members` across their longest side, again and again, until each part is a leaf.
fn bring_neighbours_together(members: &mut [u32], per_leaf: usize, triangles: &[Triangle]) {
    if members.len() <= per_leaf {
        return;
    }
    let centre = |&index: &u32| triangles[index as usize].bounds.into_iter().sum::<Vec3A>();
    let [min, max] = span(members.iter().map(centre));
    let (axis, middle) = ((max - min).max_position(), members.len().div_ceil(per_leaf) / 2 * per_leaf);
    members.select_nth_unstable_by(middle, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
    let (low, high) = members.split_at_mut(middle);
    [low, high].into_iter().for_each(|half| bring_neighbours_together(half, per_leaf, triangles));
}

/// The lowest and highest corners of the box around `points`.
pub(super) fn span(points: impl IntoIterator<Item = Vec3A>) -> [Vec3A; 2] {
    points.into_iter().fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], |[min, max], p| [min.min(p), max.max(p)])
}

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
            triangles.filter_map(|(at, corners)| Triangle::new(corners.map(|it| at + it))).collect();
        for per_leaf in 1..=4 {
            let (tree, mut hits) = (Tree::with_leaves_of(per_leaf, &triangles), 0);
            for _ in 0..200 {
                let (from, to, mut found) = (point(20.0), point(20.0), Vec::new());
                let ((ray, range), bounds) = (Ray::between(from.into(), to.into()), [from, from + point(4.0)]);
                let all = (0..).zip(&triangles).filter_map(|(index, it)| Some((index, it.cast(&ray)?)));
                let first = all.filter(|hit| hit.1 < range).min_by(|a, b| a.1.total_cmp(&b.1));
                assert_eq!(tree.cast(&triangles, &ray, range), first);
                hits += usize::from(first.is_some());
                tree.gather(&triangles, bounds, &mut found);
                found.sort_unstable();
                assert!((0u32..).zip(&triangles).filter(|(_, it)| it.touches(bounds)).map(|it| it.0).eq(found));
            }
            assert!(hits > 50);
        }
    }
}
