//! The ring of past ticks.

use glam::Vec4;

use super::{MoverRun, Picture, Pose};
use crate::time::{Tick, View};

/// How many ticks a [`History`] keeps.
pub const HISTORY_TICKS: usize = 64;

/// How many slots a ray's quick test takes at once.
pub(super) const LANES: usize = 4;

/// Where [`LANES`] slots are as seen from above, laid out for vector instructions. Each is in metres, and is not a
/// number where there is no living body, which fails every comparison.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lanes {
    pub(super) x: Vec4,
    pub(super) z: Vec4,
}

/// Every slot at one tick.
#[derive(Clone, Debug)]
pub(super) struct Frame {
    tick: Option<Tick>,
    poses: Vec<Option<Pose>>,
    pub(super) lanes: Vec<Lanes>,
    /// By mover.
    runs: Vec<MoverRun>,
}

impl Frame {
    fn new(slots: usize) -> Frame {
        let empty = Lanes { x: Vec4::NAN, z: Vec4::NAN };
        Frame { tick: None, poses: vec![None; slots], lanes: vec![empty; slots.div_ceil(LANES)], runs: Vec::new() }
    }

    fn fill(&mut self, tick: Tick, poses: &[Option<Pose>], runs: &[MoverRun]) {
        self.tick = Some(tick);
        runs.clone_into(&mut self.runs);
        for (slot, kept) in self.poses.iter_mut().enumerate() {
            *kept = poses.get(slot).copied().flatten();
            let (lanes, lane) = (&mut self.lanes[slot / LANES], slot % LANES);
            [lanes.x[lane], _, lanes.z[lane]] =
                kept.filter(|pose| pose.alive).map_or([f32::NAN; 3], |it| it.position());
        }
    }

    pub(super) fn poses(&self) -> &[Option<Pose>] {
        &self.poses
    }
}

/// Every body's pose for the last [`HISTORY_TICKS`] ticks. It allocates only when made.
#[derive(Clone, Debug)]
#[doc(alias("lag compensation"))]
pub struct History {
    frames: Vec<Frame>,
    newest: Option<Tick>,
}

impl History {
    /// An empty history of `slots` bodies, 65,536 at most.
    pub fn new(slots: usize) -> History {
        History { frames: vec![Frame::new(slots.min(1 << 16)); HISTORY_TICKS], newest: None }
    }

    /// Keeps `poses`, by slot, as the world at `tick`. The world stood still during any ticks that were skipped.
    pub fn record(&mut self, tick: Tick, poses: &[Option<Pose>]) {
        self.record_with_runs(tick, poses, &[]);
    }

    pub(crate) fn record_with_runs(&mut self, tick: Tick, poses: &[Option<Pose>], runs: &[MoverRun]) {
        if let Some(newest) = self.newest.filter(|&newest| tick > newest + 1) {
            let still = self.frames[newest.ring_index(HISTORY_TICKS)].clone();
            for skipped in (newest + 1).max(tick - HISTORY_TICKS as u64).0..tick.0 {
                self.insert(Tick(skipped), &still.poses, &still.runs);
            }
        }
        self.insert(tick, poses, runs);
    }

    /// Keeps one tick and leaves the others as they are, as a client must for snapshots that are lost or reordered.
    pub(crate) fn insert(&mut self, tick: Tick, poses: &[Option<Pose>], runs: &[MoverRun]) {
        self.frames[tick.ring_index(HISTORY_TICKS)].fill(tick, poses, runs);
        self.newest = self.newest.max(Some(tick));
    }

    /// The newest tick kept.
    pub fn newest(&self) -> Option<Tick> {
        self.newest
    }

    /// The poses at `tick`, by slot, if it is kept.
    pub fn poses(&self, tick: Tick) -> Option<&[Option<Pose>]> {
        self.frame(tick).map(Frame::poses)
    }

    /// The movers' runs as `tick` left them; none if it is not kept.
    pub(crate) fn runs(&self, tick: Tick) -> &[MoverRun] {
        self.frame(tick).map_or(&[], |frame| &frame.runs)
    }

    /// The world as `view` shows it, if both of its ticks are kept.
    pub fn picture(&self, view: View) -> Option<Picture<'_>> {
        Some(Picture {
            from: self.frame(view.from())?,
            to: self.frame(view.to())?,
            fraction: view.fraction(),
            shifts: &[],
        })
    }

    fn frame(&self, tick: Tick) -> Option<&Frame> {
        Some(&self.frames[tick.ring_index(HISTORY_TICKS)]).filter(|frame| frame.tick == Some(tick))
    }
}
