//! Clips a move against the surfaces in its way, so that a body slides along them. The character controller uses the
//! one function `slide` for a single wall, for the crease between two walls, and for a wedge that stops the body. This
//! file also has the fixed-capacity list in which the controller keeps those surfaces.

use glam::DVec3;

/// The most surfaces that the controller takes account of in one move or at one position.
pub(crate) const MAX_SURFACES: usize = 8;
/// A move that goes into a surface by less than this fraction of its length counts as parallel to the surface.
const PARALLEL_TOLERANCE: f64 = 1e-6;

/// A list of up to `MAX_SURFACES` items that needs no allocation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShortList<T> {
    items: [T; MAX_SURFACES],
    len: usize,
}

impl<T: Copy + Default> Default for ShortList<T> {
    fn default() -> ShortList<T> {
        ShortList { items: [T::default(); MAX_SURFACES], len: 0 }
    }
}

impl<T: Copy + Default> ShortList<T> {
    /// Appends `item`, or discards it if the list is full.
    pub(crate) fn push(&mut self, item: T) {
        if let Some(slot) = self.items.get_mut(self.len) {
            *slot = item;
            self.len += 1;
        }
    }

    /// Returns a list of the results of calling `convert` on each item.
    pub(crate) fn map<U: Copy + Default>(&self, convert: impl Fn(&T) -> U) -> ShortList<U> {
        self.iter().map(convert).collect()
    }
}

impl<T: Copy + Default> FromIterator<T> for ShortList<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> ShortList<T> {
        let mut list = ShortList::default();
        for item in items {
            list.push(item);
        }
        list
    }
}

impl<T> std::ops::Deref for ShortList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> std::ops::DerefMut for ShortList<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

/// Returns the move nearest to `wanted` that goes into none of the surfaces with these unit `normals`. The result is
/// `wanted` itself, a move along one surface, a move along the crease of two surfaces, or zero.
pub(crate) fn slide(wanted: DVec3, normals: &[DVec3]) -> DVec3 {
    let min_dot = -PARALLEL_TOLERANCE * wanted.length();
    let is_unblocked = |candidate: DVec3| normals.iter().all(|normal| normal.dot(candidate) >= min_dot);
    if is_unblocked(wanted) {
        return wanted;
    }
    // Each candidate is a projection of `wanted`, so the longest candidate is also the nearest.
    let mut best = DVec3::ZERO;
    let mut consider = |candidate: DVec3| {
        if candidate.length_squared() > best.length_squared() && is_unblocked(candidate) {
            best = candidate;
        }
    };
    for (index, &normal) in normals.iter().enumerate() {
        consider(wanted - normal * normal.dot(wanted));
        for crease in normals[..index].iter().filter_map(|&other| normal.cross(other).try_normalize()) {
            consider(crease * crease.dot(wanted));
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn no_unblocked_move_is_nearer_to_the_wanted_move_than_the_slide() {
        let mut rng = Rng::new(3);
        let mut vector = || DVec3::from([(); 3].map(|()| f64::from(rng.unit()) * 2.0 - 1.0));
        for count in (0..300).map(|case| case % 5) {
            let (wanted, normals): (_, Vec<_>) = (vector(), (0..count).map(|_| vector().normalize()).collect());
            let found = slide(wanted, &normals);
            assert!(normals.iter().all(|normal| normal.dot(found) > -1e-5));
            let free =
                (0..2000).map(|_| vector()).filter(|other| normals.iter().all(|normal| normal.dot(*other) >= 0.0));
            assert!(free.into_iter().all(|other| other.distance(wanted) >= found.distance(wanted) - 1e-9));
        }
    }
}
