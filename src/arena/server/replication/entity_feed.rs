//! Sends one client the entities that have changed since it last had them. When they do not all fit, the nearest come
//! in every snapshot, and the rest take turns by accumulated priority.

use glam::Vec3;

use super::snapshots::MAX_BASELINE_AGE;
use crate::arena::server::visibility::KnownPickup;
use crate::arena::wire::{SnapshotReceipt, put_entity};
use crate::geometry::from_mm;
use crate::rewind::{HISTORY_TICKS, History, Pose};
use crate::time::Tick;

/// No entity takes fewer.
const LEAST_BYTES: usize = 2;
/// No more than this many are ranked, since no more that move can fit.
const MOST_RANKED: usize = 256;
/// Within about 8 degrees of the aim, an entity counts as this many times nearer, since it may soon be shot at.
const AIMED_AT: (f32, f32) = (0.99, 8.0);
/// Priority grows as one over the distance, which is held between these, so that the farthest wait four times as long.
const PRIORITY_METRES: [f32; 2] = [25.0, 100.0];

/// The entities at one tick, and one client's place among them.
pub(crate) struct EntityView<'a> {
    pub(crate) history: &'a History,
    /// By slot, when each last changed.
    pub(crate) changed: &'a [Tick],
    /// What this client is sent in place of the first slots, which are the pickups'. It is empty if nothing is hidden.
    pub(crate) pickups: &'a [KnownPickup],
    pub(crate) now: Tick,
    pub(crate) viewer: Vec3,
    pub(crate) facing: Vec3,
}

impl EntityView<'_> {
    /// A slot's pose as this client may know it, and the tick in which that last changed. `poses` are this tick's.
    fn latest<'a>(&'a self, slot: usize, poses: &'a [Option<Pose>]) -> (Option<&'a Pose>, Tick) {
        match self.pickups.get(slot) {
            Some(pickup) => (pickup.pose.as_ref(), pickup.learned),
            None => (poses[slot].as_ref(), self.changed[slot]),
        }
    }

    /// The pose that the client acknowledged in `tick`, and its age, if it can serve as a baseline. The history has the
    /// true pickups and not those that the client was sent, so a pickup that may be hidden has none.
    fn baseline(&self, slot: usize, tick: Tick) -> Option<(u8, &Pose)> {
        let age = self.now.since(tick);
        if tick == Tick(0) || !(1..=MAX_BASELINE_AGE).contains(&age) || slot < self.pickups.len() {
            return None;
        }
        Some((age as u8, self.history.poses(tick)?[slot].as_ref()?))
    }
}

/// What the client has of one slot.
#[derive(Clone, Copy, Debug, Default)]
struct Known {
    /// The newest snapshot that carried it and arrived.
    acknowledged: Tick,
    last_sent: Option<Tick>,
    priority: f32,
    /// What it had when it was last sent, and gets back if that is lost.
    priority_then: f32,
}

#[derive(Debug, Default)]
pub(crate) struct EntityFeed {
    known: Vec<Known>,
    /// A ring of recent snapshots, each with the slots that it carried.
    sent: Vec<(Tick, Vec<u16>)>,
    /// The newest snapshot in the last receipt.
    settled: Option<Tick>,
    /// The slots that are out of date, each with its rank. Kept so that a steady tick allocates nothing.
    stale: Vec<(f32, u16)>,
}

impl EntityFeed {
    pub(crate) fn take_receipt(&mut self, acknowledged: Tick, receipt: SnapshotReceipt) {
        // Those that the last receipt told of are settled.
        let news = self.settled.replace(acknowledged).map_or(-1, |last| acknowledged.since(last));
        for age in (0..=u16::BITS).take(self.sent.len().min(usize::try_from(news).unwrap_or(usize::MAX))) {
            let (tick, has_arrived) = (acknowledged - age.into(), receipt.had() >> age & 1 == 1);
            let (sent, slots) = &mut self.sent[tick.ring_index(HISTORY_TICKS)];
            for slot in slots.drain(..if *sent == tick { slots.len() } else { 0 }) {
                let known = &mut self.known[usize::from(slot)];
                if has_arrived {
                    known.acknowledged = known.acknowledged.max(tick);
                } else if known.last_sent == Some(tick) {
                    known.priority += known.priority_then;
                }
            }
        }
    }

    /// Finds what is out of date, and returns whether anything is.
    pub(crate) fn begin_tick(&mut self, view: &EntityView<'_>) -> bool {
        let Some(poses) = view.history.poses(view.now).filter(|poses| !poses.is_empty()) else { return false };
        self.known.resize(poses.len(), Known::default());
        self.sent.resize(HISTORY_TICKS, Default::default());
        self.stale.clear();
        for (slot, known) in (0u16..).zip(&mut self.known) {
            let (pose, changed) = view.latest(slot.into(), poses);
            if changed > known.acknowledged && (pose.is_some() || known.last_sent.is_some()) {
                let way = pose.map_or(Vec3::ZERO, |pose| from_mm(pose.position_mm) - view.viewer);
                let is_aimed_at = way.dot(view.facing) > AIMED_AT.0 * way.length();
                let metres = way.length() / if is_aimed_at { AIMED_AT.1 } else { 1.0 };
                known.priority += 1.0 / metres.clamp(PRIORITY_METRES[0], PRIORITY_METRES[1]);
                self.stale.push((metres, slot));
            }
        }
        !self.stale.is_empty()
    }

    /// Appends those that fit in `room` bytes. Half is for the nearest.
    pub(crate) fn put(&mut self, view: &EntityView<'_>, room: usize, buffer: &mut Vec<u8>) {
        let (sent, slots) = &mut self.sent[view.now.ring_index(HISTORY_TICKS)];
        *sent = view.now;
        slots.clear();
        let start = buffer.len();
        self.put_best(view, start + room / 2, buffer);
        self.stale.iter_mut().for_each(|(rank, slot)| *rank = -self.known[usize::from(*slot)].priority);
        while self.put_best(view, start + room, buffer) == MOST_RANKED {}
    }

    /// Moves the stale slots of the least rank into `buffer`, up to its byte `end`. Returns how many.
    fn put_best(&mut self, view: &EntityView<'_>, end: usize, buffer: &mut Vec<u8>) -> usize {
        let by_rank = |a: &(f32, u16), b: &(f32, u16)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let ranked = self.stale.len().min(MOST_RANKED).min(end.saturating_sub(buffer.len()) / LEAST_BYTES);
        if ranked < self.stale.len() {
            self.stale.select_nth_unstable_by(ranked, by_rank);
        }
        self.stale[..ranked].sort_unstable_by(by_rank);
        let (mut count, poses) = (0, view.history.poses(view.now).unwrap_or_default());
        for &(_, slot) in &self.stale[..ranked] {
            let (known, before) = (&mut self.known[usize::from(slot)], buffer.len());
            let (pose, _) = view.latest(slot.into(), poses);
            put_entity(buffer, slot, pose, view.baseline(slot.into(), known.acknowledged));
            if buffer.len() > end {
                buffer.truncate(before);
                break;
            }
            *known = Known { last_sent: Some(view.now), priority: 0.0, priority_then: known.priority, ..*known };
            count += 1;
            self.sent[view.now.ring_index(HISTORY_TICKS)].1.push(slot);
        }
        self.stale.drain(..count);
        count
    }
}
