//! Entity interpolation: picks the view for each frame. A view is the two snapshots that the frame is drawn between,
//! and how far it is from the first to the second, in 256ths.
//!
//! The view runs a little behind the newest snapshot. That interpolation delay grows with packet loss, so that there is
//! nearly always a newer snapshot to move towards. The `ArenaClient` adds each snapshot here, and advances the view
//! once a frame.

use super::snapshots::ReceivedSnapshots;
use crate::arena::rules::Rules;
use crate::arena::wire::SnapshotReader;
use crate::protocol::Malformed;
use crate::rewind::{HISTORY_TICKS, History};
use crate::time::{Clock, Pace, SUBTICKS, Tick, View, ViewTime};

/// The accepted probability that a frame has no newer snapshot to move towards.
const STARVATION_RISK: f32 = 0.02;
/// The longest interpolation delay, unless the server's sending interval is longer still.
const MAX_DELAY_TICKS: f32 = 6.0;
/// The limits of a margin that is added to the interpolation delay, so that the view stops short of a snapshot that is
/// later than most. The margin follows the jitter, since every shot is rewound that much further.
const MIN_MARGIN_TICKS: f32 = 1.0 / 16.0;
const MAX_MARGIN_TICKS: f32 = 0.25;

/// The snapshots that a client has received, and the view that the client is drawing.
#[derive(Debug)]
pub(crate) struct Interpolation {
    pub(crate) snapshots: ReceivedSnapshots,
    /// The tick of the last snapshot to arrive, or `None` if that snapshot was discarded. The cues (descriptions of
    /// shots to draw) in the same datagram give their times relative to this tick.
    pub(crate) last_received_tick: Option<Tick>,
    /// The gaps in ticks between the latest snapshots. Loss only lengthens a gap, so the smallest gap is the server's
    /// sending interval.
    recent_gaps: [u8; 8],
    /// The smoothed clock that the view follows.
    pace: Pace,
    /// The view of the last frame.
    view: Option<View>,
}

impl Interpolation {
    pub(crate) fn new(rules: &Rules) -> Interpolation {
        Interpolation {
            snapshots: ReceivedSnapshots::new(rules),
            last_received_tick: None,
            recent_gaps: [1; 8],
            pace: Pace::default(),
            view: None,
        }
    }

    /// Returns the states of the players and entities in each stored snapshot, by tick.
    pub(crate) fn history(&self) -> &History {
        &self.snapshots.history
    }

    /// Stores `snapshot`, and returns whether the snapshot was kept and is the newest so far. Fails if the snapshot
    /// cannot be decoded.
    pub(crate) fn add_snapshot(&mut self, snapshot: SnapshotReader<'_>) -> Result<bool, Malformed> {
        let tick = snapshot.head.tick;
        let newest = self.history().newest();
        self.last_received_tick = None;
        if !self.snapshots.add(snapshot)? {
            return Ok(false);
        }
        self.last_received_tick = Some(tick);
        if let Some(gap @ 1..) = newest.map(|newest| tick.since(newest)) {
            self.recent_gaps.rotate_right(1);
            self.recent_gaps[0] = gap.min(View::MAX_SPAN.into()) as u8;
        }
        Ok(newest < Some(tick))
    }

    /// Returns the view for this frame, or `None` until a snapshot has arrived. The view never moves backwards.
    pub(crate) fn advance(&mut self, clock: &Clock) -> Option<View> {
        let interval = f32::from(self.recent_gaps.into_iter().min()?);
        let margin = clock.downlink_jitter_ticks().clamp(MIN_MARGIN_TICKS, MAX_MARGIN_TICKS);
        // The delay is one sending interval, plus one for each snapshot in a row that may well be lost.
        let wanted_delay = interval * (1 + clock.downlink_resends(STARVATION_RISK)) as f32 + margin;
        let delay = wanted_delay.min(MAX_DELAY_TICKS.max(interval));
        // `heard_time` is the newest server time whose snapshot should have arrived by now.
        let time = self.pace.follow(clock, clock.heard_time()?.shifted(-delay));
        let previous = self.view.filter(|&view| self.history().picture(view).is_some());
        self.view = match (previous, self.view_at(time)) {
            (Some(previous), Some(next)) if next.time() < previous.time() => Some(previous),
            (_, next) => next,
        };
        self.view
    }

    /// Returns the view nearest to `time` that the stored snapshots can show. The view never extrapolates past the
    /// newest snapshot. Returns `None` if no snapshot is stored.
    pub(crate) fn view_at(&self, time: ViewTime) -> Option<View> {
        let newest = self.history().newest()?;
        let oldest = newest - (HISTORY_TICKS as u64 - 1);
        if time.tick() >= newest {
            return Some(View::at(newest));
        }
        let is_stored = |tick: &Tick| self.history().bodies(*tick).is_some();
        let to = ((time.tick() + 1).max(oldest).0..=newest.0).map(Tick).find(is_stored)?;
        let from = (oldest.0..=time.tick().0).rev().map(Tick).find(is_stored);
        let between = from.and_then(|from| {
            let fraction = time.since(from.into()) / to.since(from) as f64 * SUBTICKS as f64;
            View::new(from, to, fraction as u8)
        });
        Some(between.unwrap_or(View::at(to)))
    }
}
