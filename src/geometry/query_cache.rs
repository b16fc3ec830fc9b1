//! A per-thread cache of the triangles around recently queried boxes, which `Level::for_each_triangle_near` uses.
//!
//! Player movement queries much the same boxes again and again, and without the cache, walking the BVH would take a
//! third of each movement step. The cache divides space into cells, and keeps one list of triangles for each cell. No
//! query's result depends on the cache's contents.

use std::cell::RefCell;
use std::ops::Range;

use glam::Vec3;

/// The number of slots in the hash table. The table and the indices together take 6 MB in each thread that moves
/// players.
const MAX_ENTRIES: usize = 1 << 15;
/// The capacity for triangle indices. The whole cache is cleared when the indices are nearly full.
const MAX_INDICES: usize = 1 << 20;
/// The length of a cell's side.
const CELL_M: f32 = 0.5;
/// The margin around a cached box. With this margin, an entry also serves a slightly larger box that is centred
/// anywhere in the same cell.
const MARGIN_M: f32 = CELL_M / 2.0 + 0.05;
/// An offset that makes every coordinate of a level positive, so that a cell's coordinates fit in `u16`s.
const OFFSET_M: f32 = 8192.0;
/// The multiplier of Fibonacci hashing: 2^64 divided by the golden ratio.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A level with up to this many triangles does without the cache. Its whole BVH stays in the processor's cache from one
/// player to the next, while each player's entry in the table would have to come from memory in every tick.
const MAX_UNCACHED_TRIANGLES: usize = 256;

thread_local! {
    /// The result of a search that is not cached.
    static FOUND: RefCell<Vec<u32>> = RefCell::default();
    static CACHE: RefCell<QueryCache> =
        RefCell::new(QueryCache { entries: vec![None; MAX_ENTRIES], indices: Vec::with_capacity(MAX_INDICES) });
}

/// One thread's cached queries, for all levels.
struct QueryCache {
    /// A direct-mapped hash table, keyed by level and cell. A new entry replaces any entry that it collides with.
    entries: Vec<Option<Entry>>,
    /// The triangle indices of all entries, one list after another.
    indices: Vec<u32>,
}

/// The result of one search of the BVH.
#[derive(Clone)]
struct Entry {
    level_id: u64,
    /// The cell that holds the centre of each query that this entry serves.
    cell: [u16; 3],
    /// The minimum and maximum corners of the box that was searched.
    bounds: [Vec3; 2],
    /// The part of `QueryCache::indices` that holds the triangles found.
    indices: Range<u32>,
}

/// Calls `consume` with the indices of all triangles that touch the box from `min` to `max`, and perhaps of other
/// triangles nearby.
///
/// On a cache miss, the function calls `search` with a larger box. `search` must append the indices of the triangles
/// that touch that box to the list that it is given. `level_id` identifies the level that `search` reads, and
/// `triangle_count` is that level's size.
pub(super) fn with_candidates(
    level_id: u64,
    triangle_count: usize,
    [min, max]: [Vec3; 2],
    search: impl FnOnce([Vec3; 2], &mut Vec<u32>),
    consume: impl FnOnce(&[u32]),
) {
    if triangle_count <= MAX_UNCACHED_TRIANGLES {
        return FOUND.with_borrow_mut(|found| {
            found.clear();
            search([min, max], found);
            consume(found);
        });
    }
    let cell = ((min.midpoint(max) + OFFSET_M) / CELL_M).to_array().map(|cells| cells as u16);
    let key = cell.into_iter().fold(level_id, |key, part| key.rotate_left(16) ^ u64::from(part));
    let slot = (key.wrapping_mul(HASH_MULTIPLIER) >> 32) as usize % MAX_ENTRIES;
    CACHE.with_borrow_mut(|QueryCache { entries, indices }| {
        let cached = entries[slot].clone().filter(|entry| (entry.level_id, entry.cell) == (level_id, cell));
        let covers_query = |entry: &&Entry| entry.bounds[0].cmple(min).all() && entry.bounds[1].cmpge(max).all();
        if let Some(entry) = cached.as_ref().filter(covers_query) {
            return consume(&indices[entry.indices.start as usize..entry.indices.end as usize]);
        }
        if indices.len() > MAX_INDICES - MAX_INDICES / 16 {
            entries.fill(None);
            indices.clear();
            indices.shrink_to(MAX_INDICES);
        }
        // The new box covers the query, the margin, and any box that the cell had before.
        let cell_centre = (Vec3::from(cell.map(f32::from)) + 0.5) * CELL_M - OFFSET_M;
        let half_size = (max - min) / 2.0 + MARGIN_M;
        let [old_min, old_max] = cached.map_or([min, max], |entry| entry.bounds);
        let bounds = [old_min.min(min).min(cell_centre - half_size), old_max.max(max).max(cell_centre + half_size)];
        let start = indices.len();
        search(bounds, indices);
        entries[slot] = Some(Entry { level_id, cell, bounds, indices: start as u32..indices.len() as u32 });
        consume(&indices[start..]);
    });
}
