//! Chooses which bodies go in one client's snapshot, and which baseline each is delta-compressed against. `Downlink`
//! calls `BodyFeed::write` for each snapshot, and the client's acknowledgements arrive through
//! `BodyFeed::take_receipt`.
//!
//! A snapshot lists the bodies, players and entities alike, that have changed since the client last confirmed having
//! them. If they do not all fit, the rest are *deferred*. The most relevant bodies then get most of the space in every
//! snapshot, and the others take turns by a priority that grows while they wait, so none is left out for good.
//!
//! A body's *slot* is its index, and the players' slots come first. A *receipt* is the client's acknowledgement of its
//! newest snapshot and of the 16 ticks before that. *Cover* is an entity that stops shots. A room that *hides* players
//! withholds unseen enemies from each client.

use glam::Vec3;

use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::rules::Rules;
use crate::arena::server::visibility::KnownPickup;
use crate::arena::wire::{Baseline, MAX_BASELINE_AGE, SnapshotReceipt, SnapshotWriter};
use crate::rewind::{BodyState, HISTORY_TICKS, History};
use crate::time::Tick;

/// Bodies are sorted this many at a time, since few more than that can fit in a datagram.
const SORTED_AT_ONCE: usize = 256;
/// A body within this cosine of the viewer's aim, which is about 8 degrees, may soon be shot at.
const AIMED_AT_COSINE: f32 = 0.99;
/// A body that is aimed at counts as this many times nearer.
const AIMED_AT_NEARNESS: f32 = 8.0;
/// Priority grows as one over the distance, clamped to this range in metres. So the farthest bodies wait four times as
/// long.
const PRIORITY_METRES: [f32; 2] = [25.0, 100.0];
/// The priority of a player or of cover grows this many times faster than that of another entity.
const PLAYER_PRIORITY: f32 = 4.0;

// Among the most relevant bodies, cover is listed first, because deferred cover can stop a shot where the client did not
// draw it. Players are listed next, and then other entities.
const COVER_TIER: u8 = 1;
const PLAYER_TIER: u8 = 2;
const ENTITY_TIER: u8 = 3;

/// The room's bodies at one tick, and one client's place among them.
pub(crate) struct BodyView<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) history: &'a History,
    pub(crate) now: Tick,
    /// By slot, the bodies at `now`, or `None` for an empty slot.
    pub(crate) bodies: &'a [Option<BodyState>],
    /// By slot, the tick in which each body last changed.
    pub(crate) changed: &'a [Tick],
    /// The players that this client may know of.
    pub(crate) shown: PlayerSet,
    /// The pickups as this client last saw them, which the client is sent in place of the true states. This is empty in
    /// a room that hides nothing.
    pub(crate) pickups: &'a [KnownPickup],
    /// The position of the client's player.
    pub(crate) viewer: Vec3,
    /// The direction in which the client's player aims.
    pub(crate) facing: Vec3,
}

impl BodyView<'_> {
    /// Returns the client's knowledge of the pickup in `slot`, or `None` unless the slot is a pickup's in a room that
    /// hides players.
    fn known_pickup(&self, slot: usize) -> Option<&KnownPickup> {
        self.pickups.get(slot.checked_sub(self.rules.data.max_players)?)
    }

    /// Returns a slot's body as this client may know it, which is `None` if the slot is empty or hidden, and the tick
    /// in which that knowledge last changed.
    #[inline]
    fn latest(&self, slot: usize, record: &SlotRecord) -> (Option<&BodyState>, Tick) {
        match self.known_pickup(slot) {
            Some(pickup) => (pickup.state.as_ref(), pickup.learned),
            None if record.is_hidden => (None, record.visibility_changed),
            None => (self.bodies[slot].as_ref(), self.changed[slot].max(record.visibility_changed)),
        }
    }

    /// Returns the newest state of a slot that the client is known to have, if that state is recent enough. The history
    /// holds the true states, so there is none where the client may have been told something else.
    #[inline]
    fn baseline(&self, slot: usize, record: &SlotRecord) -> Option<Baseline<'_>> {
        let age = self.now.since(record.confirmed);
        let is_usable = (1..=MAX_BASELINE_AGE).contains(&age)
            && record.confirmed >= record.visibility_changed.max(Tick(1))
            && self.known_pickup(slot).is_none();
        let state = self.history.body(record.confirmed, slot).filter(|_| is_usable)?;
        Some(Baseline { age: age as u8, state })
    }

    /// Returns how far a body is from the viewer, or less if the viewer aims at the body. A body that has just died or
    /// gone counts as right beside the viewer, and a body that the client already knows to be dead counts as farthest.
    /// The result is in metres.
    fn relevant_distance(&self, state: Option<&BodyState>, baseline: Option<Baseline<'_>>) -> f32 {
        let has_just_died = |state: &&BodyState| !state.alive && baseline.is_some_and(|baseline| baseline.state.alive);
        let Some(state) = state.filter(|state| !has_just_died(state)) else { return 0.0 };
        if !state.alive {
            return f32::MAX;
        }
        let offset = Vec3::from(state.position()) - self.viewer;
        let is_aimed_at = offset.dot(self.facing) > AIMED_AT_COSINE * offset.length();
        offset.length() / if is_aimed_at { AIMED_AT_NEARNESS } else { 1.0 }
    }
}

/// The server's record of what one client knows about one body slot.
#[derive(Clone, Copy, Debug, Default)]
struct SlotRecord {
    /// The newest snapshot that the client has confirmed, among those that did not defer this slot.
    confirmed: Tick,
    /// The last snapshot that listed the slot. Until there is one, the client takes the slot to be empty.
    last_listed: Option<Tick>,
    /// Whether the slot's player is withheld from the client.
    is_hidden: bool,
    /// The tick in which `is_hidden` last changed.
    visibility_changed: Tick,
    /// A priority accumulator, which grows while the slot is deferred and is reset when the slot is listed.
    priority: f32,
    /// The priority that the slot had when it was last listed. It gets that back if the snapshot is lost.
    priority_when_listed: f32,
}

impl SlotRecord {
    /// Records that the snapshot of `now` lists the slot, and resets the slot's priority.
    fn mark_listed(&mut self, now: Tick) {
        self.last_listed = Some(now);
        self.priority_when_listed = std::mem::take(&mut self.priority);
    }
}

/// The slots that one recent snapshot deferred.
#[derive(Clone, Debug, Default)]
struct DeferredSlots {
    tick: Option<Tick>,
    /// A bit for each slot.
    bits: Vec<u64>,
}

/// A slot whose newest state the client is not known to have.
#[derive(Clone, Copy, Debug)]
pub(super) struct StaleSlot {
    slot: u16,
    /// The first sort key when the slots do not all fit. The lowest is listed first.
    tier: u8,
    /// The second sort key: a distance or a negated priority. The lowest is listed first.
    rank: f32,
}

/// The server's knowledge of which bodies one client has.
#[derive(Debug, Default)]
pub(crate) struct BodyFeed {
    /// The record of each body slot.
    records: Vec<SlotRecord>,
    /// The newest snapshot that the client has confirmed, among those that deferred nothing. The next `write`
    /// passes it on to every record, so that the usual receipt need not touch the records.
    all_confirmed: Tick,
    /// The tick of the newest snapshot.
    newest_written: Tick,
    /// Bit n is set if a snapshot that deferred nothing was written n ticks before `newest_written`.
    were_complete: u128,
    /// A ring of the recent snapshots that deferred something. It is empty until one does.
    deferred: Vec<DeferredSlots>,
    /// The newest snapshot that a receipt has told of.
    last_receipt: Option<Tick>,
    /// The slots that are still to be listed in this tick. The buffer is borrowed from the caller of `write`.
    stale: Vec<StaleSlot>,
}

impl BodyFeed {
    /// Notes which snapshots have reached the client, and which have not. A snapshot that arrived confirms every slot
    /// that it did not defer. A lost snapshot gives the slots that it listed their priority back.
    pub(crate) fn take_receipt(&mut self, receipt: SnapshotReceipt) {
        let Some(newest) = receipt.newest.filter(|&newest| Some(newest) > self.last_receipt) else { return };
        let unreported = self.last_receipt.replace(newest).map_or(i64::MAX, |last| newest.since(last));
        for age in (0..=u16::BITS).take_while(|&age| i64::from(age) < unreported) {
            let tick = newest - age.into();
            let written_age = u32::try_from(self.newest_written.since(tick)).unwrap_or(u32::MAX);
            let was_complete = self.were_complete.unbounded_shr(written_age) & 1 == 1;
            let has_arrived = receipt.received_bits() >> age & 1 == 1;
            let deferred = self.deferred.get(tick.ring_index(HISTORY_TICKS)).filter(|slots| slots.tick == Some(tick));
            match (has_arrived, deferred) {
                // No snapshot was written in this tick, or it has been forgotten.
                (_, None) if !was_complete => {}
                (true, None) => self.all_confirmed = self.all_confirmed.max(tick),
                (true, Some(deferred)) => {
                    for (slot, record) in self.records.iter_mut().enumerate() {
                        if deferred.bits.get(slot / 64).is_none_or(|word| word >> (slot % 64) & 1 == 0) {
                            record.confirmed = record.confirmed.max(tick);
                        }
                    }
                }
                (false, _) => {
                    for record in self.records.iter_mut().filter(|record| record.last_listed == Some(tick)) {
                        record.priority += record.priority_when_listed;
                    }
                }
            }
        }
    }

    /// Lists the client's stale slots in `snapshot`, which may grow to `max_bytes`. Returns the players that are
    /// deferred. A slot is stale if the client is not known to have its newest state.
    ///
    /// `scratch` is a buffer that all of a room's clients share, so that it stays in the processor's cache.
    pub(super) fn write(
        &mut self,
        view: &BodyView<'_>,
        snapshot: &mut SnapshotWriter<'_>,
        max_bytes: usize,
        scratch: &mut Vec<StaleSlot>,
    ) -> PlayerSet {
        std::mem::swap(&mut self.stale, scratch);
        self.find_stale_slots(view);
        if !self.list_all(view, snapshot, max_bytes) {
            snapshot.clear_list();
            self.list_by_priority(view, snapshot, max_bytes);
        }
        let deferred = self.record_deferred(view);
        std::mem::swap(&mut self.stale, scratch);
        deferred
    }

    /// Fills `stale` with the slots that have changed, as the client may know them, since the client last confirmed
    /// them.
    fn find_stale_slots(&mut self, view: &BodyView<'_>) {
        self.stale.clear();
        // A new slot was in no earlier snapshot, so no receipt so far has confirmed it.
        let confirmed_slots = self.records.len();
        let all_confirmed = std::mem::take(&mut self.all_confirmed);
        self.records.resize(view.bodies.len(), SlotRecord::default());
        for (slot, record) in self.records.iter_mut().enumerate() {
            if slot < confirmed_slots {
                record.confirmed = record.confirmed.max(all_confirmed);
            }
            let is_hidden = slot < view.rules.data.max_players && !view.shown.contains(slot);
            if is_hidden != record.is_hidden {
                record.is_hidden = is_hidden;
                record.visibility_changed = view.now;
            }
            let (state, changed) = view.latest(slot, record);
            if changed > record.confirmed && (state.is_some() || record.last_listed.is_some()) {
                self.stale.push(StaleSlot { slot: slot as u16, tier: 0, rank: 0.0 });
            }
        }
    }

    /// Lists every stale slot in order, which is the cheapest way to name them. Returns false if they do not all fit.
    fn list_all(&mut self, view: &BodyView<'_>, snapshot: &mut SnapshotWriter<'_>, max_bytes: usize) -> bool {
        for stale in &self.stale {
            let slot = usize::from(stale.slot);
            let record = &self.records[slot];
            snapshot.put(slot, view.latest(slot, record).0, view.baseline(slot, record));
            // The argument says that no player is deferred, so the snapshot needs no space to name such players.
            if snapshot.finished_bytes(false) > max_bytes {
                return false;
            }
        }
        for stale in self.stale.drain(..) {
            self.records[usize::from(stale.slot)].mark_listed(view.now);
        }
        true
    }

    /// Lists as many stale slots as fit: first the most relevant, and then those with the highest priority.
    fn list_by_priority(&mut self, view: &BodyView<'_>, snapshot: &mut SnapshotWriter<'_>, max_bytes: usize) {
        self.rank_by_relevance(view);
        // The slot that has waited longest goes first, so that it gets its turn however small the datagram is.
        let priority = |stale: &StaleSlot| self.records[usize::from(stale.slot)].priority;
        let longest_waiting =
            (0..self.stale.len()).max_by(|&a, &b| priority(&self.stale[a]).total_cmp(&priority(&self.stale[b])));
        if let Some(index) = longest_waiting {
            self.stale[index].tier = 0;
            self.list_best(view, snapshot, 1, max_bytes);
        }
        // Cover may take half of the space, cover and players together three quarters, and the other entities half of
        // what is then left. The argument `true` reserves the space in which the snapshot names its deferred players.
        let free_bytes = |snapshot: &SnapshotWriter<'_>| max_bytes.saturating_sub(snapshot.finished_bytes(true));
        let limit_bytes = max_bytes - free_bytes(snapshot) / 4;
        let cover = self.stale.iter().filter(|stale| stale.tier == COVER_TIER).count();
        self.list_best(view, snapshot, cover, max_bytes - free_bytes(snapshot) / 2);
        // Any cover that did not fit competes with the players by distance.
        for stale in &mut self.stale {
            stale.tier = stale.tier.max(PLAYER_TIER);
        }
        let players_and_cover = self.stale.iter().filter(|stale| stale.tier == PLAYER_TIER).count();
        if self.list_best(view, snapshot, players_and_cover, limit_bytes) == players_and_cover {
            let limit_bytes = max_bytes - free_bytes(snapshot) / 2;
            self.list_best(view, snapshot, SORTED_AT_ONCE, limit_bytes);
        }

        for stale in &mut self.stale {
            stale.tier = 0;
            stale.rank = -self.records[usize::from(stale.slot)].priority;
        }
        while self.list_best(view, snapshot, SORTED_AT_ONCE, max_bytes) == SORTED_AT_ONCE {}
    }

    /// Gives each stale slot its tier, and ranks the nearest first within a tier. Each slot's priority grows too.
    fn rank_by_relevance(&mut self, view: &BodyView<'_>) {
        for stale in &mut self.stale {
            let slot = usize::from(stale.slot);
            let record = &mut self.records[slot];
            let (state, _) = view.latest(slot, record);
            stale.tier = match state {
                _ if slot < view.rules.data.max_players => PLAYER_TIER,
                Some(state) if view.rules.is_cover(state.hitbox_set) => COVER_TIER,
                _ => ENTITY_TIER,
            };
            stale.rank = view.relevant_distance(state, view.baseline(slot, record));
            let weight = if stale.tier == ENTITY_TIER { 1.0 } else { PLAYER_PRIORITY };
            record.priority += weight / stale.rank.clamp(PRIORITY_METRES[0], PRIORITY_METRES[1]);
        }
    }

    /// Lists up to `limit` of the best-ranked stale slots, and stops at the first that would take the snapshot past
    /// `max_bytes`. Returns how many it listed.
    fn list_best(
        &mut self,
        view: &BodyView<'_>,
        snapshot: &mut SnapshotWriter<'_>,
        limit: usize,
        max_bytes: usize,
    ) -> usize {
        let by_rank = |a: &StaleSlot, b: &StaleSlot| {
            a.tier.cmp(&b.tier).then(a.rank.total_cmp(&b.rank)).then(a.slot.cmp(&b.slot))
        };
        let sorted = self.stale.len().min(limit);
        if sorted < self.stale.len() {
            self.stale.select_nth_unstable_by(sorted, by_rank);
        }
        self.stale[..sorted].sort_unstable_by(by_rank);
        let mut listed = 0;
        for stale in &self.stale[..sorted] {
            let slot = usize::from(stale.slot);
            let record = &mut self.records[slot];
            if !snapshot.put_within(max_bytes, slot, view.latest(slot, record).0, view.baseline(slot, record)) {
                break;
            }
            record.mark_listed(view.now);
            listed += 1;
        }
        self.stale.drain(..listed);
        listed
    }

    /// Remembers that this tick's snapshot defers the slots that are still stale, and returns the players among them.
    fn record_deferred(&mut self, view: &BodyView<'_>) -> PlayerSet {
        let elapsed_ticks = u32::try_from(view.now.since(self.newest_written)).unwrap_or(u32::MAX);
        self.were_complete = self.were_complete.unbounded_shl(elapsed_ticks) | u128::from(self.stale.is_empty());
        self.newest_written = view.now;
        let mut players = PlayerSet::NONE;
        if self.stale.is_empty() {
            return players;
        }
        self.deferred.resize(HISTORY_TICKS, DeferredSlots::default());
        let deferred = &mut self.deferred[view.now.ring_index(HISTORY_TICKS)];
        deferred.tick = Some(view.now);
        deferred.bits.clear();
        deferred.bits.resize(self.records.len().div_ceil(64), 0);
        for slot in self.stale.iter().map(|stale| usize::from(stale.slot)) {
            deferred.bits[slot / 64] |= 1 << (slot % 64);
            if slot < view.rules.data.max_players {
                players.insert(slot);
            }
        }
        players
    }
}
