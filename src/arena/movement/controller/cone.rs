//! What is left of a move when surfaces stand in its way. Walls, creases and wedges are all this one sum.

use glam::DVec3;

/// The most surfaces that one move or one stance takes account of.
pub(crate) const MAX_SURFACES: usize = 8;
/// A move that leans into a surface by under this share of its length runs along it.
const ALONG: f64 = 1e-6;

/// A short list that needs no allocation. Once it is full it takes no more.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Few<T> {
    items: [T; MAX_SURFACES],
    len: usize,
}

impl<T: Copy + Default> Default for Few<T> {
    fn default() -> Few<T> {
        Few { items: [T::default(); MAX_SURFACES], len: 0 }
    }
}

impl<T: Copy + Default> Few<T> {
    pub(crate) fn push(&mut self, item: T) {
        if let Some(slot) = self.items.get_mut(self.len) {
            (*slot, self.len) = (item, self.len + 1);
        }
    }

    pub(crate) fn map<U: Copy + Default>(&self, change: impl Fn(&T) -> U) -> Few<U> {
        self.iter().map(change).collect()
    }
}

impl<T: Copy + Default> FromIterator<T> for Few<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Few<T> {
        let mut few = Few::default();
        items.into_iter().for_each(|item| few.push(item));
        few
    }
}

impl<T> std::ops::Deref for Few<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> std::ops::DerefMut for Few<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

/// The nearest move to `wanted` that goes into none of the surfaces with these unit normals. It is `wanted` itself, or
/// runs along one surface, or along the crease of two, or is no move at all.
pub(crate) fn slide(wanted: DVec3, normals: &[DVec3]) -> DVec3 {
    let slack = -ALONG * wanted.length();
    let is_free = |candidate: DVec3| normals.iter().all(|normal| normal.dot(candidate) >= slack);
    if is_free(wanted) {
        return wanted;
    }
    let mut best = DVec3::ZERO;
    let mut consider = |candidate: DVec3| {
        if candidate.length_squared() > best.length_squared() && is_free(candidate) {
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
    fn no_free_move_is_nearer_to_the_wanted_one() {
        let mut rng = Rng::new(3);
        let mut vector = || DVec3::from([(); 3].map(|()| f64::from(rng.unit()) * 2.0 - 1.0));
        for count in (0..300).map(|case| case % 5) {
            let (wanted, normals): (_, Vec<_>) = (vector(), (0..count).map(|_| vector().normalize()).collect());
            let found = slide(wanted, &normals);
            assert!(normals.iter().all(|normal| normal.dot(found) > -1e-5));
            let free = (0..2000).map(|_| vector()).filter(|it| normals.iter().all(|normal| normal.dot(*it) >= 0.0));
            assert!(free.into_iter().all(|other| other.distance(wanted) >= found.distance(wanted) - 1e-9));
        }
    }
}
