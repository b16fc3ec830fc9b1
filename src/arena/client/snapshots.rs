//! Turns the snapshots that arrive into whole frames of the client's history.
//!
//! A snapshot lists only the bodies that have changed. Any other body is as it last was, unless the snapshot had no room
//! for it. Such a *deferred* body is extrapolated: it goes on at the velocity that it last had.

use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::rules::{Rules, SlotCounts};
use crate::arena::wire::SnapshotReader;
use crate::protocol::Malformed;
use crate::rewind::{BodyState, HISTORY_TICKS, History, MoverRun};
use crate::time::{Tick, View};

/// A deferred body stops after it has been extrapolated for this long.
const MAX_EXTRAPOLATION_TICKS: i64 = 30;
/// A snapshot that is this much older than the newest could overwrite a baseline that is still needed.
const MAX_REORDER_TICKS: u64 = 8;

/// A body as a snapshot last listed it.
#[derive(Clone, Copy, Debug)]
struct LastListed {
    state: BodyState,
    tick: Tick,
}

impl LastListed {
    fn extrapolated_to(&self, tick: Tick) -> BodyState {
        let ticks = tick.since(self.tick).min(MAX_EXTRAPOLATION_TICKS) as i32;
        BodyState { position_mm: self.state.position_after(ticks), ..self.state }
    }
}

/// The snapshots of the last second.
#[derive(Debug)]
pub(crate) struct ReceivedSnapshots {
    pub(crate) history: History,
    /// Bit n is set if the snapshot n + 1 ticks before the newest has not come, or came after a later one.
    pub(crate) missed: u16,
    slots: SlotCounts,
    /// By slot. Snapshots that come out of order are left out of this, and the server is told that they were missed.
    last_listed: Vec<Option<LastListed>>,
    /// A ring of the players that each snapshot deferred.
    deferred: [PlayerSet; HISTORY_TICKS],
    // These are kept so that a steady frame allocates nothing.
    listed: Vec<(usize, Option<BodyState>)>,
    frame: Vec<Option<BodyState>>,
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

    /// Adds a snapshot to the history. Returns false if it is a duplicate, comes too late, or lacks its baseline.
    pub(crate) fn add(&mut self, snapshot: SnapshotReader<'_>) -> Result<bool, Malformed> {
        let (tick, newest) = (snapshot.head.tick, self.history.newest());
        let has = |tick: Tick| self.history.bodies(tick).is_some();
        let is_too_late = newest.is_some_and(|newest| tick + MAX_REORDER_TICKS < newest);
        if is_too_late || has(tick) || !snapshot.head.baseline.is_none_or(has) {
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
            self.missed = !(!self.missed << 1 | 1).unbounded_shl(gap.min(64) as u32 - 1);
        }
        Ok(true)
    }

    /// Returns the players that `view` draws exactly where the server had them, since neither of its snapshots deferred
    /// them. The server lets a shot hit only these.
    pub(crate) fn exact_players(&self, view: View) -> PlayerSet {
        let [from, to] = [view.from(), view.to()].map(|tick| self.deferred[tick.ring_index(HISTORY_TICKS)]);
        PlayerSet::ALL.without(from.union(to))
    }

    fn build_newest_frame(&mut self, tick: Tick) {
        for &(slot, state) in &self.listed {
            self.last_listed[slot] = state.map(|state| LastListed { state, tick });
        }
        for (body, last_listed) in self.frame.iter_mut().zip(&self.last_listed) {
            *body = last_listed.as_ref().map(|last_listed| last_listed.extrapolated_to(tick));
        }
    }

    /// A snapshot that comes out of order takes the bodies that it does not list from the frame before it.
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
