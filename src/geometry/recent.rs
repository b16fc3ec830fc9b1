//! The triangles around the places where this thread has lately asked. Players ask about much the same boxes again and
//! again, and walking the tree would be a third of each step. No answer depends on what is kept.

use std::cell::RefCell;
use std::ops::Range;

use glam::Vec3;

/// Together these take 6 MB, in a thread that moves players. When the triangles are full, all is forgotten.
const PLACES: usize = 1 << 15;
const TRIANGLES: usize = 1 << 20;
const CELL_M: f32 = 0.5;
/// What is kept serves a box that is a little larger than the first, anywhere in its cell.
const SLACK_M: f32 = CELL_M / 2.0 + 0.05;
/// It makes every coordinate positive.
const OFFSET_M: f32 = 8192.0;

thread_local! {
    static KEPT: RefCell<Kept> = RefCell::new(Kept { places: vec![None; PLACES], triangles: Vec::with_capacity(TRIANGLES) });
}

struct Kept {
    places: Vec<Option<Place>>,
    triangles: Vec<u32>,
}

#[derive(Clone)]
struct Place {
    level: u64,
    cell: [u16; 3],
    bounds: [Vec3; 2],
    triangles: Range<u32>,
}

/// Gives `take` all that `search` would add to a list for `bounds` in the level with this id, and perhaps more.
pub(super) fn gather(
    level: u64,
    [min, max]: [Vec3; 2],
    search: impl FnOnce([Vec3; 2], &mut Vec<u32>),
    take: impl FnOnce(&[u32]),
) {
    let cell = ((min.midpoint(max) + OFFSET_M) / CELL_M).to_array().map(|cells| cells as u16);
    let key = cell.into_iter().fold(level, |key, part| key.rotate_left(16) ^ u64::from(part));
    let index = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % PLACES;
    KEPT.with_borrow_mut(|Kept { places, triangles }| {
        let known = places[index].clone().filter(|place| (place.level, place.cell) == (level, cell));
        if let Some(place) = known.as_ref().filter(|it| it.bounds[0].cmple(min).all() && it.bounds[1].cmpge(max).all())
        {
            return take(&triangles[place.triangles.start as usize..place.triangles.end as usize]);
        }
        if triangles.len() > TRIANGLES - TRIANGLES / 16 {
            places.fill(None);
            triangles.clear();
            triangles.shrink_to(TRIANGLES);
        }
        let (middle, half) = ((Vec3::from(cell.map(f32::from)) + 0.5) * CELL_M - OFFSET_M, (max - min) / 2.0 + SLACK_M);
        let ([low, high], start) = (known.map_or([min, max], |place| place.bounds), triangles.len());
        let bounds = [low.min(min).min(middle - half), high.max(max).max(middle + half)];
        search(bounds, triangles);
        places[index] = Some(Place { level, cell, bounds, triangles: start as u32..triangles.len() as u32 });
        take(&triangles[start..]);
    });
}
