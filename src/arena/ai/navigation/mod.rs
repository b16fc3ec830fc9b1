//! How to get about a level: places a metre or so apart, and the manoeuvres that lead from one to another.
//!
//! The graph is found by playing each manoeuvre with the room's own pawn, outwards from the spawns. So it has the
//! jumps, drops, pads, ladders and lifts that a class can really take, where a navigation mesh would have only its
//! floors.

mod devices;
mod doubts;
mod manoeuvre;
mod route;
mod survey;
#[cfg(test)]
mod tests;
mod trial;

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use hashbrown::HashMap;

pub(crate) use self::doubts::doubts;
pub(crate) use self::manoeuvre::{Attempt, Gait, Keys, Manoeuvre, has_footing, steer};
use self::survey::Survey;
use crate::arena::rules::Rules;
use crate::geometry::Level;

/// A place's number.
pub(crate) type PlaceId = u32;

/// A mover, at its far end or at home.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stop {
    pub(crate) mover: u8,
    pub(crate) is_far: bool,
}

/// Somewhere to stand.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) feet: Vec3,
    crouched: bool,
    pub(crate) aboard: Option<Stop>,
    pub(crate) links: Vec<Link>,
    /// Whether plain walks lead from it in every direction.
    pub(crate) is_open: bool,
    /// Whether there is no way back from it to where most spawns are.
    pub(crate) is_trap: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) to: PlaceId,
    pub(crate) manoeuvre: Manoeuvre,
    /// How long it takes.
    pub(crate) seconds: f32,
    /// What its waiting, its harm and its risk are worth, in seconds.
    toll: f32,
    /// Whether it is a walk on firm ground, which can be begun and left anywhere.
    pub(crate) is_plain: bool,
    /// Where a mover must be.
    pub(crate) needs: Option<Stop>,
    /// Whether a player who waits for that may wait for ever.
    pub(crate) is_doubtful: bool,
}

/// The ways of one class through one level.
#[derive(Debug)]
pub(crate) struct Graph {
    pub(crate) places: Vec<Place>,
    /// The side of a cell, in metres.
    pub(crate) cell: f32,
    by_cell: HashMap<[i32; 2], Vec<PlaceId>, CellHasher>,
    /// The class's, on foot.
    speed: f32,
}

impl Graph {
    /// It is made once for all who share the level, which takes about a second.
    pub(crate) fn of(rules: &Rules, class: u8) -> Arc<Graph> {
        let data = &rules.data;
        let own = data.pawn.map(|revision| (revision, class, &data.objective, rules.has_the_rooms_pawn()));
        let (movement, health) = (&rules.class(class).movement, rules.class(class).health);
        let key = serde_json::to_string(&(movement, health, &data.devices, &data.starts, own)).unwrap_or_default();
        rules.level.derived(key, || {
            let mut survey = Survey::new(rules, class, &data.starts);
            survey.advance(usize::MAX);
            survey.finish()
        })
    }

    pub(crate) fn place(&self, id: PlaceId) -> &Place {
        &self.places[id as usize]
    }

    /// The places in the cells up to `cells` from that of `point`, at any height.
    pub(crate) fn around(&self, point: Vec3, cells: i32) -> impl Iterator<Item = PlaceId> {
        let [x, z] = self.cell_of(point);
        let near = (-cells..=cells).flat_map(move |dx| (-cells..=cells).map(move |dz| [x + dx, z + dz]));
        near.filter_map(|cell| self.by_cell.get(&cell)).flatten().copied()
    }

    /// The nearest place from which a thing at `point` is in reach and in sight, of those that `counts`.
    pub(crate) fn nearest(&self, level: &Level, point: Vec3, counts: impl Fn(&Place) -> bool) -> Option<PlaceId> {
        let is_level =
            |&id: &PlaceId| (-1.0..2.5).contains(&(point.y - self.place(id).feet.y)) && counts(self.place(id));
        let mut near: Vec<_> = self.around(point, 2).filter(is_level).collect();
        near.sort_by_key(|&id| (self.place(id).feet.distance(point).to_bits(), id));
        let knee = |feet: Vec3| (feet + Vec3::Y * 0.5).to_array();
        near.into_iter().take(8).find(|&id| !level.blocks(knee(self.place(id).feet), knee(point)))
    }

    fn cell_of(&self, point: Vec3) -> [i32; 2] {
        (point.xz() / self.cell).round().to_array().map(|cells| cells.clamp(-1e6, 1e6) as i32)
    }
}

type CellHasher = std::hash::BuildHasherDefault<std::hash::DefaultHasher>;
