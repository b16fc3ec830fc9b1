//! The snapshot message: a head, the movers' runs, a list of the bodies that have changed, and last the *deferred*
//! players, whose changes did not fit and must wait for a later snapshot. A *body* is a player or an entity, and each
//! has a numbered slot. A *mover* is a lift or a door, and its *run* is the timetable of its current trip.
//!
//! The server chooses which bodies to list, and gives each to a `SnapshotWriter`. A client reads with a
//! `SnapshotReader`.

use super::bits::{BitReader, BitWriter, Checkpoint};
use super::bodies::{Baseline, blank_state, put_body, take_body};
use super::body_cache::BodyCache;
use super::own_state::OwnState;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::level::MAX_MOVERS;
use crate::arena::rules::SlotCounts;
use crate::protocol::Malformed;
use crate::rewind::{BodyState, HISTORY_TICKS, History, MoverRun};
use crate::time::Tick;

/// The oldest that a baseline may be, in ticks. It is a little less than the history of snapshots that a client keeps,
/// so that a client still has the baseline when snapshots are reordered.
pub(crate) const MAX_BASELINE_AGE: i64 = HISTORY_TICKS as i64 - 8;

/// The width of a baseline's age, which is in ticks.
const AGE_BITS: u32 = 6;
/// In place of a baseline's age, this says that there is no baseline.
const NO_BASELINE: u64 = 0;
/// In place of a baseline's age, this says that the slot is empty.
const REMOVED: u64 = 63;
const MOVER_BITS: u32 = MAX_MOVERS.ilog2();
// The Exp-Golomb orders of the snapshot's tick, and of a run's ticks.
const TICK_ORDER: u32 = 14;
const RUN_TICK_ORDER: u32 = 6;

/// The start of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SnapshotHead {
    pub(crate) tick: Tick,
    /// The earlier snapshot that the runs, and by default each body, are delta-compressed against, or `None` if there
    /// is no such snapshot.
    pub(crate) baseline: Option<Tick>,
    /// The receiving player's own state, for reconciliation. A spectator gets none.
    pub(crate) own: Option<OwnState>,
}

/// Returns how many bits a slot's number takes. The number just past the last slot ends the list, so it must fit too.
fn slot_bits(slots: SlotCounts) -> u32 {
    slots.total().ilog2() + 1
}

/// Returns the tick of a baseline that is `age` ticks older than `tick`, or an error if no baseline can be that old.
fn baseline_tick(tick: Tick, age: u64) -> Result<Tick, Malformed> {
    let age = age.cast_signed();
    tick.offset(-age).filter(|_| age <= MAX_BASELINE_AGE).ok_or(Malformed)
}

/// Writes one snapshot.
#[derive(Debug)]
pub(crate) struct SnapshotWriter<'a> {
    bits: BitWriter<'a>,
    slots: SlotCounts,
    /// The age of the head's baseline, or `NO_BASELINE`.
    default_age: u64,
    /// The slot after the last one listed, which takes only one bit to name.
    next_slot: usize,
    /// The place where the list of bodies begins.
    list_start: Checkpoint,
    /// The players' encodings that other snapshots of this tick have made, if the caller shares them.
    cache: Option<&'a mut BodyCache>,
}

impl<'a> SnapshotWriter<'a> {
    /// Empties `buffer`, and writes the head and each of `runs` that differs from the one in `baseline_runs`.
    pub(crate) fn new(
        buffer: &'a mut Vec<u8>,
        slots: SlotCounts,
        head: &SnapshotHead,
        runs: &[MoverRun],
        baseline_runs: &[MoverRun],
    ) -> SnapshotWriter<'a> {
        let mut bits = BitWriter::new(buffer);
        let default_age = head.baseline.map_or(NO_BASELINE, |baseline| head.tick.since(baseline) as u64);
        bits.put_unsigned(head.tick.0, TICK_ORDER);
        bits.put(default_age, AGE_BITS);
        bits.put_flag(head.own.is_some());
        if let Some(own) = &head.own {
            own.put(&mut bits, head.tick);
        }
        for (mover, run) in runs.iter().enumerate() {
            if *run != baseline_runs.get(mover).copied().unwrap_or_default() {
                bits.put_flag(true);
                bits.put(mover as u64, MOVER_BITS);
                for run_tick in [run.previous_closes, run.opens, run.closes] {
                    // Tick 0 stands for "never", and takes only this flag.
                    if bits.put_flag(run_tick != Tick(0)) {
                        bits.put_signed(run_tick.since(head.tick), RUN_TICK_ORDER);
                    }
                }
            }
        }
        bits.put_flag(false);
        SnapshotWriter { list_start: bits.checkpoint(), bits, slots, default_age, next_slot: 0, cache: None }
    }

    /// Has the writer share the players' encodings through `cache`. Every writer that shares a cache must be given the
    /// same state for a player's slot, and the same state for that slot's baseline of a given age.
    pub(crate) fn sharing(self, cache: &'a mut BodyCache) -> SnapshotWriter<'a> {
        SnapshotWriter { cache: Some(cache), ..self }
    }

    /// Lists one slot: its body's `state`, or with `None` that the slot is empty. The state is written against
    /// `baseline`, or without one against a state that is all zeros.
    #[inline]
    pub(crate) fn put(&mut self, slot: usize, state: Option<&BodyState>, baseline: Option<Baseline<'_>>) {
        self.put_slot(slot);
        let age = if state.is_none() { REMOVED } else { baseline.map_or(NO_BASELINE, |baseline| baseline.age.into()) };
        if !self.bits.put_flag(age == self.default_age) {
            self.bits.put(age, AGE_BITS);
        }
        let Some(state) = state else { return };
        let is_player = slot < self.slots.players;
        let baseline = baseline.unwrap_or(Baseline { age: 0, state: blank_state(is_player) });
        match self.cache.as_deref_mut().filter(|_| is_player) {
            Some(cache) => cache.put(&mut self.bits, slot, baseline.age, |bits| put_body(bits, state, baseline)),
            None => put_body(&mut self.bits, state, baseline),
        }
    }

    /// Does what [`put`](Self::put) does, unless the finished snapshot could then be over `max_bytes`, with its set of
    /// deferred players. Returns whether the slot was listed.
    pub(crate) fn put_within(
        &mut self,
        max_bytes: usize,
        slot: usize,
        state: Option<&BodyState>,
        baseline: Option<Baseline<'_>>,
    ) -> bool {
        let (checkpoint, next_slot) = (self.bits.checkpoint(), self.next_slot);
        self.put(slot, state, baseline);
        // Space is kept for the deferred set, since a later player may not fit.
        let fits = self.finished_bytes(true) <= max_bytes;
        if !fits {
            self.bits.restore(checkpoint);
            self.next_slot = next_slot;
        }
        fits
    }

    /// Takes back every slot that has been listed.
    pub(crate) fn clear_list(&mut self) {
        self.bits.restore(self.list_start);
        self.next_slot = 0;
    }

    /// Returns the most bytes that the snapshot would have if it were finished now.
    pub(crate) fn finished_bytes(&self, has_deferred_players: bool) -> usize {
        let end_of_list = 1 + slot_bits(self.slots) as usize;
        let deferred_set = 1 + if has_deferred_players { self.slots.players } else { 0 };
        (self.bits.bit_count() + end_of_list + deferred_set).div_ceil(8)
    }

    /// Ends the snapshot. `deferred` holds the players who have changed and are not listed.
    pub(crate) fn finish(mut self, deferred: PlayerSet) {
        self.put_slot(self.slots.total());
        if self.bits.put_flag(deferred != PlayerSet::NONE) {
            for slot in 0..self.slots.players {
                self.bits.put_flag(deferred.contains(slot));
            }
        }
        self.bits.finish();
    }

    /// Writes a slot's number, which takes one bit if the slot follows the last one listed.
    #[inline]
    fn put_slot(&mut self, slot: usize) {
        if !self.bits.put_flag(slot == self.next_slot) {
            self.bits.put(slot as u64, slot_bits(self.slots));
        }
        self.next_slot = slot + 1;
    }
}

/// Reads one snapshot in two steps, since the head says whether the rest is of any use.
#[derive(Debug)]
pub(crate) struct SnapshotReader<'a> {
    pub(crate) head: SnapshotHead,
    bits: BitReader<'a>,
}

impl<'a> SnapshotReader<'a> {
    /// Reads the head of the snapshot in `body`.
    pub(crate) fn new(body: &'a [u8]) -> Result<SnapshotReader<'a>, Malformed> {
        let mut bits = BitReader::new(body);
        let tick = Tick::try_from(bits.take_unsigned(TICK_ORDER)?).map_err(|_| Malformed)?;
        let baseline = match bits.take(AGE_BITS)? {
            NO_BASELINE => None,
            age => Some(baseline_tick(tick, age)?),
        };
        let own = if bits.take_flag()? { Some(OwnState::take(&mut bits, tick)?) } else { None };
        Ok(SnapshotReader { head: SnapshotHead { tick, baseline, own }, bits })
    }

    /// Reads the rest of the snapshot, against the baselines in `history`. Sets `runs` to the snapshot's runs, calls
    /// `listed` with each listed slot and its state (`None` for an empty slot), and returns the set of deferred
    /// players. Fails if the bits are malformed, or if `history` lacks a body's baseline.
    pub(crate) fn read_world(
        mut self,
        slots: SlotCounts,
        history: &History,
        runs: &mut Vec<MoverRun>,
        mut listed: impl FnMut(usize, Option<BodyState>),
    ) -> Result<PlayerSet, Malformed> {
        self.head.baseline.map_or(&[][..], |baseline| history.runs(baseline)).clone_into(runs);
        while self.bits.take_flag()? {
            let mover = self.bits.take(MOVER_BITS)? as usize;
            runs.resize(runs.len().max(mover + 1), MoverRun::default());
            runs[mover] =
                MoverRun { previous_closes: self.run_tick()?, opens: self.run_tick()?, closes: self.run_tick()? };
        }

        let mut next_slot = 0;
        loop {
            let slot = if self.bits.take_flag()? { next_slot } else { self.bits.take(slot_bits(slots))? as usize };
            match slot.cmp(&slots.total()) {
                std::cmp::Ordering::Less => listed(slot, self.listed_state(slot, slots, history)?),
                std::cmp::Ordering::Equal => break,
                std::cmp::Ordering::Greater => return Err(Malformed),
            }
            next_slot = slot + 1;
        }

        let mut deferred = PlayerSet::NONE;
        if self.bits.take_flag()? {
            for slot in 0..slots.players {
                if self.bits.take_flag()? {
                    deferred.insert(slot);
                }
            }
        }
        self.bits.finish()?;
        Ok(deferred)
    }

    /// Reads one tick of a mover's run: a flag that is false for tick 0, and otherwise an offset from the snapshot's
    /// tick.
    fn run_tick(&mut self) -> Result<Tick, Malformed> {
        if !self.bits.take_flag()? {
            return Ok(Tick(0));
        }
        self.head.tick.offset(self.bits.take_signed(RUN_TICK_ORDER)?).ok_or(Malformed)
    }

    /// Reads the baseline's age and the state of the body in `slot`. Returns `None` if the slot is listed as empty.
    fn listed_state(
        &mut self,
        slot: usize,
        slots: SlotCounts,
        history: &History,
    ) -> Result<Option<BodyState>, Malformed> {
        let tick = self.head.tick;
        let default_age = self.head.baseline.map_or(NO_BASELINE, |baseline| tick.since(baseline) as u64);
        let age = if self.bits.take_flag()? { default_age } else { self.bits.take(AGE_BITS)? };
        let state = match age {
            REMOVED => return Ok(None),
            NO_BASELINE => blank_state(slot < slots.players),
            _ => history.body(baseline_tick(tick, age)?, slot).ok_or(Malformed)?,
        };
        take_body(&mut self.bits, Baseline { age: age as u8, state }).map(Some)
    }
}
