//! Makes a whole frame of entities for each snapshot, from those that it carries and those that came before.

use crate::arena::wire::take_entities;
use crate::protocol::{Malformed, Reader};
use crate::rewind::{HISTORY_TICKS, History, Pose};
use crate::time::Tick;

/// A moving entity that the snapshots have no room for goes on as it was going, for this long.
const LONGEST_GUESS_TICKS: i64 = 30;

/// An entity as a snapshot last carried it.
#[derive(Clone, Copy, Debug)]
struct Sample {
    pose: Pose,
    tick: Tick,
    /// Millimetres in each tick.
    velocity: [f32; 3],
}

#[derive(Debug)]
pub(crate) struct EntityFrames {
    /// By slot. Snapshots that came out of order are left out, and the room is told that they were missed.
    latest: Vec<Option<Sample>>,
    frame: Vec<Option<Pose>>,
}

impl Sample {
    fn after(before: Option<Sample>, pose: Pose, tick: Tick) -> Sample {
        let before = before.filter(|it| !pose.grounded && it.pose.continuity() == pose.continuity() && it.tick < tick);
        let pace = |it: Sample, axis: usize| {
            pose.position_mm[axis].wrapping_sub(it.pose.position_mm[axis]) as f32 / tick.since(it.tick) as f32
        };
        Sample { pose, tick, velocity: std::array::from_fn(|axis| before.map_or(0.0, |it| pace(it, axis))) }
    }

    fn at(&self, tick: Tick) -> Pose {
        let ticks = tick.since(self.tick).min(LONGEST_GUESS_TICKS) as f32;
        let moved = |axis: usize| self.pose.position_mm[axis].wrapping_add((self.velocity[axis] * ticks) as i32);
        Pose { position_mm: std::array::from_fn(moved), ..self.pose }
    }
}

impl EntityFrames {
    pub(crate) fn new(slots: usize) -> EntityFrames {
        EntityFrames { latest: vec![None; slots], frame: vec![None; slots] }
    }

    /// Keeps the frame of a new snapshot, as if that carried no entity.
    pub(crate) fn begin(&mut self, history: &mut History, tick: Tick) {
        if history.newest() < Some(tick) {
            self.frame.iter_mut().zip(&self.latest).for_each(|(pose, sample)| *pose = sample.map(|it| it.at(tick)));
        } else if let Some(before) = (1..HISTORY_TICKS as u64).find_map(|age| history.poses(tick - age)) {
            self.frame.copy_from_slice(before);
        } else {
            self.frame.fill(None);
        }
        history.insert(tick, &self.frame, &[]);
    }

    /// Takes the entities that come with the snapshot that was last begun.
    pub(crate) fn take(&mut self, history: &mut History, tick: Tick, mut body: Reader<'_>) -> Result<(), Malformed> {
        let is_newest = history.newest() == Some(tick);
        let baseline = |slot: usize, age: u8| history.poses(tick - age.into())?[slot];
        take_entities(&mut body, self.frame.len(), baseline, |slot, pose| {
            self.frame[slot] = pose;
            if is_newest {
                self.latest[slot] = pose.map(|pose| Sample::after(self.latest[slot], pose, tick));
            }
        })?;
        history.insert(tick, &self.frame, &[]);
        Ok(())
    }
}
