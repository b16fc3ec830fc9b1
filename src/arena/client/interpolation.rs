//! Entity interpolation: picks the two snapshots that each frame is drawn between.
//!
//! The view runs a little behind the newest snapshot. That interpolation delay grows with packet loss, so that there is
//! nearly always a newer snapshot to move towards.

use super::snapshots::ReceivedSnapshots;
use crate::arena::rules::Rules;
use crate::arena::wire::SnapshotReader;
use crate::protocol::Malformed;
use crate::rewind::{HISTORY_TICKS, History};
use crate::time::{Clock, Pace, SUBTICKS, Tick, View, ViewTime};

/// The share of frames that may find no newer snapshot to move towards.
const STARVATION_RISK: f32 = 0.02;
const MAX_DELAY_TICKS: f32 = 6.0;

/// The snapshots that a client has, and the view that it draws them in.
#[derive(Debug)]
pub(crate) struct Interpolation {
    pub(crate) snapshots: ReceivedSnapshots,
    /// The tick of the snapshot that was taken last, if it was kept. Cues in the same datagram count from that tick.
    pub(crate) current: Option<Tick>,
    /// The ticks between the latest snapshots. The least of them is the server's sending interval, whatever was lost.
    gaps: [u8; 8],
    pace: Pace,
    view: Option<View>,
}

impl Interpolation {
    pub(crate) fn new(rules: &Rules) -> Interpolation {
        Interpolation {
            snapshots: ReceivedSnapshots::new(rules),
            current: None,
            gaps: [1; 8],
            pace: Pace::default(),
            view: None,
        }
    }

    pub(crate) fn history(&self) -> &History {
        &self.snapshots.history
    }

    /// Takes a snapshot, and returns whether it was kept and is the newest so far.
    pub(crate) fn take(&mut self, snapshot: SnapshotReader<'_>) -> Result<bool, Malformed> {
        let (tick, newest) = (snapshot.head.tick, self.history().newest());
        self.current = None;
        if !self.snapshots.add(snapshot)? {
            return Ok(false);
        }
        self.current = Some(tick);
        if let Some(gap @ 1..) = newest.map(|newest| tick.since(newest)) {
            self.gaps.rotate_right(1);
            self.gaps[0] = gap.min(View::MAX_SPAN.into()) as u8;
        }
        Ok(newest < Some(tick))
    }

    /// The view for this frame. It never moves backwards.
    pub(crate) fn advance(&mut self, clock: &Clock) -> Option<View> {
        let interval = f32::from(self.gaps.into_iter().min()?);
        let wanted = interval * (1 + clock.downlink_resends(STARVATION_RISK)) as f32 + 0.25;
        let delay = wanted.min(MAX_DELAY_TICKS.max(interval));
        let time = self.pace.follow(clock, clock.heard_time()?.shifted(-delay));
        let held = self.view.filter(|&view| self.history().picture(view).is_some());
        self.view = match (held, self.view_at(time)) {
            (Some(held), Some(next)) if next.time() < held.time() => Some(held),
            (_, next) => next,
        };
        self.view
    }

    /// The picture nearest to `time` that the kept snapshots can make.
    pub(crate) fn view_at(&self, time: ViewTime) -> Option<View> {
        let newest = self.history().newest()?;
        let oldest = newest - (HISTORY_TICKS as u64 - 1);
        if time.tick() >= newest {
            return Some(View::at(newest));
        }
        let is_kept = |tick: &Tick| self.history().bodies(*tick).is_some();
        let to = ((time.tick() + 1).max(oldest).0..=newest.0).map(Tick).find(is_kept)?;
        let from = (oldest.0..=time.tick().0).rev().map(Tick).find(is_kept);
        let between = from.and_then(|from| {
            let fraction = time.since(from.into()) / to.since(from) as f64 * SUBTICKS as f64;
            View::new(from, to, fraction as u8)
        });
        Some(between.unwrap_or(View::at(to)))
    }
}
