//! Decodes the server's snapshots into complete frames of the client's history, which interpolation then reads.
//!
//! A snapshot lists only the bodies (players and entities) that have changed. An unlisted body keeps its last state,
//! unless the snapshot had no room for the body. Such a *deferred* body is extrapolated at the velocity that it last
//! had.
//!
//! A *frame* is the state of every body at one tick, indexed by the body's *slot*, with `None` where there is no body.
//! A *view* is the two snapshots that the client draws between.

use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::rules::{Rules, SlotCounts};
use crate::arena::wire::SnapshotReader;
use crate::protocol::Malformed;
use crate::rewind::{BodyState, HISTORY_TICKS, History, MoverRun};
use crate::time::{Tick, View};

/// A deferred body stops after it has been extrapolated for this long.
const MAX_EXTRAPOLATION_TICKS: i64 = 30;
/// A snapshot that is more than this much older than the newest is discarded, because it could overwrite a baseline
/// that is still needed. A baseline is the earlier snapshot that a later snapshot is delta-encoded against.
const MAX_REORDER_TICKS: u64 = 8;

/// The state of a body in the last snapshot that listed the body, and that snapshot's tick.
#[derive(Clone, Copy, Debug)]
struct LastListed {
    state: BodyState,
    tick: Tick,
}

impl LastListed {
    /// Returns the state moved on to `tick` at its own velocity, by at most `MAX_EXTRAPOLATION_TICKS`.
    fn extrapolated_to(&self, tick: Tick) -> BodyState {
        let ticks = tick.since(self.tick).min(MAX_EXTRAPOLATION_TICKS) as i32;
        BodyState { position_mm: self.state.position_after(ticks), ..self.state }
    }
}

/// The snapshots of the last second, and the state that is needed to decode the next snapshot.
#[derive(Debug)]
pub(crate) struct ReceivedSnapshots {
    /// The complete frames, by tick.
    pub(crate) history: History,
    /// Bit n is set if the snapshot n + 1 ticks before the newest has not arrived, or arrived out of order.
    pub(crate) missed: u16,
    /// The room's numbers of slots for players and for entities.
    slots: SlotCounts,
    /// Each slot's last listed state. A snapshot that arrives out of order does not update this list, and is reported
    /// to the server as missed.
    last_listed: Vec<Option<LastListed>>,
    /// A ring, indexed by tick, of the players that each snapshot deferred.
    deferred: [PlayerSet; HISTORY_TICKS],
    // These scratch buffers are reused so that a steady frame allocates nothing.
    /// The slots that the snapshot lists, each with its new state, or `None` if the body is gone.
    listed: Vec<(usize, Option<BodyState>)>,
    frame: Vec<Option<BodyState>>,
    /// The snapshot's timetables of the lifts and doors.
    runs: Vec<MoverRun>,
}

impl ReceivedSnapshots {
    pub(crate) fn new(rules: &Rules) -> ReceivedSnapshots {
        let slots = rules.slots();
        ReceivedSnapshots {
            history: rules.new_history(),
            missed: u16::MAX,
            slots,
            last_listed: vec![None; slots.total()],
            deferred: [PlayerSet::NONE; HISTORY_TICKS],
            listed: Vec::new(),
            frame: vec![None; slots.total()],
            runs: Vec::new(),
        }
    }

    /// Adds a snapshot to the history. Returns false if the snapshot is a duplicate, is too old, or needs a baseline
    /// that the history lacks. Fails if the snapshot cannot be decoded.
    pub(crate) fn add(&mut self, snapshot: SnapshotReader<'_>) -> Result<bool, Malformed> {
        let tick = snapshot.head.tick;
        let newest = self.history.newest();
        let is_stored = |tick: Tick| self.history.bodies(tick).is_some();
        let is_too_late = newest.is_some_and(|newest| tick + MAX_REORDER_TICKS < newest);
        if is_too_late || is_stored(tick) || !snapshot.head.baseline.is_none_or(is_stored) {
            return Ok(false);
        }
        self.listed.clear();
        let listed = |slot, state| self.listed.push((slot, state));
        let deferred = snapshot.read_world(self.slots, &self.history, &mut self.runs, listed)?;

        if newest < Some(tick) {
            self.build_newest_frame(tick);
        } else {
            self.build_late_frame(tick);
        }
        self.history.insert(tick, &self.frame, &self.runs);
        self.deferred[tick.ring_index(HISTORY_TICKS)] = deferred;
        if let Some(gap @ 1..) = newest.map(|newest| tick.since(newest)) {
            // The previous newest snapshot becomes bit `gap - 1`, and each tick after it is marked as missed.
            let received = !self.missed << 1 | 1;
            self.missed = !received.unbounded_shl(gap.min(64) as u32 - 1);
        }
        Ok(true)
    }

    /// Returns the players that `view` draws exactly where the server had them, because neither of the view's snapshots
    /// deferred them. The server lets a shot hit only these players.
    pub(crate) fn exact_players(&self, view: View) -> PlayerSet {
        let [from, to] = [view.from(), view.to()].map(|tick| self.deferred[tick.ring_index(HISTORY_TICKS)]);
        PlayerSet::ALL.without(from.union(to))
    }

    /// Builds `self.frame` for a snapshot that is the newest so far. Unlisted bodies are extrapolated to `tick`.
    fn build_newest_frame(&mut self, tick: Tick) {
        for &(slot, state) in &self.listed {
            self.last_listed[slot] = state.map(|state| LastListed { state, tick });
        }
        for (body, last_listed) in self.frame.iter_mut().zip(&self.last_listed) {
            *body = last_listed.as_ref().map(|last_listed| last_listed.extrapolated_to(tick));
        }
    }

    /// Builds `self.frame` for a snapshot that arrived out of order. Unlisted bodies are copied from the nearest
    /// earlier frame.
    fn build_late_frame(&mut self, tick: Tick) {
        match (1..HISTORY_TICKS as u64).find_map(|age| self.history.bodies(tick - age)) {
            Some(earlier) => self.frame.copy_from_slice(earlier),
            None => self.frame.fill(None),
        }
        for &(slot, state) in &self.listed {
            self.frame[slot] = state;
        }
    }
}
