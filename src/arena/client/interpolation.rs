//! Keeps the snapshots that have come, and picks the two to draw between.

use super::entities::EntityFrames;
use crate::arena::hitreg::rewound_world::Histories;
use crate::arena::rules::Rules;
use crate::arena::wire::{Frame, OwnedFrame, Snapshot};
use crate::protocol::{Malformed, Reader};
use crate::rewind::HISTORY_TICKS;
use crate::time::{Clock, Pace, SUBTICKS, Tick, View, ViewTime};

/// The share of frames that may find no newer snapshot to move towards.
const STARVATION_RISK: f32 = 0.02;
const MAX_DELAY_TICKS: f32 = 6.0;
/// A snapshot this much older than the newest could overwrite a baseline that is still needed.
const MAX_REORDER: u64 = 8;

#[derive(Debug)]
pub(crate) struct Interpolation {
    pub(crate) histories: Histories,
    /// The tick of the snapshot that the rest of a datagram goes with, if it was new and has been kept.
    pub(crate) current: Option<Tick>,
    /// As [`SnapshotReceipt::missed`](crate::arena::wire::SnapshotReceipt::missed).
    pub(crate) missed: u16,
    entities: EntityFrames,
    frame: OwnedFrame,
    /// Ticks between the latest snapshots. The least of them is the room's sending interval, whatever was lost.
    gaps: [u8; 8],
    pace: Pace,
    view: Option<View>,
}

impl Interpolation {
    pub(crate) fn new(rules: &Rules) -> Interpolation {
        Interpolation {
            histories: Histories::new(rules),
            current: None,
            missed: u16::MAX,
            entities: EntityFrames::new(rules.entity_slots()),
            frame: OwnedFrame::new(rules.slots()),
            gaps: [1; 8],
            pace: Pace::default(),
            view: None,
        }
    }

    /// Keeps the poses that follow `snapshot`'s head. Returns whether it is the newest so far.
    pub(crate) fn take(&mut self, snapshot: &Snapshot, body: &mut Reader<'_>) -> Result<bool, Malformed> {
        let newest = self.histories.players.newest();
        self.current = None;
        if newest.is_some_and(|newest| snapshot.tick + MAX_REORDER < newest)
            || self.histories.players.poses(snapshot.tick).is_some()
        {
            return Ok(false);
        }
        let Some(baseline) =
            snapshot.baseline.map_or(Some(Frame::EMPTY), |tick| Frame::of(&self.histories.players, tick))
        else {
            return Ok(false);
        };
        self.frame.set(baseline);
        self.frame.take(body, snapshot.tick)?;
        self.histories.players.insert(snapshot.tick, &self.frame.poses, &self.frame.runs);
        self.entities.begin(&mut self.histories.entities, snapshot.tick);
        self.current = Some(snapshot.tick);
        if let Some(gap @ 1..) = newest.map(|newest| snapshot.tick.since(newest)) {
            self.missed = !(!self.missed << 1 | 1).unbounded_shl(gap.min(64) as u32 - 1);
            self.gaps.rotate_right(1);
            self.gaps[0] = gap.min(View::MAX_SPAN.into()) as u8;
        }
        Ok(newest < Some(snapshot.tick))
    }

    pub(crate) fn take_entities(&mut self, body: Reader<'_>) -> Result<(), Malformed> {
        self.current.map_or(Ok(()), |tick| self.entities.take(&mut self.histories.entities, tick, body))
    }

    /// The view for this frame. It never moves backwards.
    pub(crate) fn advance(&mut self, clock: &Clock) -> Option<View> {
        let interval = f32::from(self.gaps.into_iter().min()?);
        let wanted = interval * (1 + clock.downlink_resends(STARVATION_RISK)) as f32 + 0.25;
        let delay = wanted.min(MAX_DELAY_TICKS.max(interval));
        let time = self.pace.follow(clock, clock.heard_time()?.shifted(-delay));
        let held = self.view.filter(|&view| self.histories.players.picture(view).is_some());
        self.view = match (held, self.view_at(time)) {
            (Some(held), Some(next)) if next.time() < held.time() => Some(held),
            (_, next) => next,
        };
        self.view
    }

    /// The picture nearest to `time` that the kept snapshots can make.
    pub(crate) fn view_at(&self, time: ViewTime) -> Option<View> {
        let newest = self.histories.players.newest()?;
        let oldest = newest - (HISTORY_TICKS as u64 - 1);
        if time.tick() >= newest {
            return Some(View::at(newest));
        }
        let is_kept = |tick: &Tick| self.histories.players.poses(*tick).is_some();
        let to = ((time.tick() + 1).max(oldest).0..=newest.0).map(Tick).find(is_kept)?;
        let from = (oldest.0..=time.tick().0).rev().map(Tick).find(is_kept);
        let between = from.and_then(|from| {
            let fraction = time.since(from.into()) / to.since(from) as f64 * SUBTICKS as f64;
            View::new(from, to, fraction as u8)
        });
        Some(between.unwrap_or(View::at(to)))
    }
}
