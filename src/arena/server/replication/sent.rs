//! Records which recent snapshots one client has been sent and has acknowledged, and which players and movers (lifts
//! and doors) were in them.
//!
//! `Downlink` writes the record, and reads it to choose a baseline for delta compression. Lag compensation reads it to
//! check which views the client can have had, and which players the client can have seen in a view. A *view* is the
//! past moment that a client has on screen, which lies between two snapshots that are at most `View::MAX_SPAN` ticks
//! apart.

use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::rewind::HISTORY_TICKS;
use crate::time::{Tick, View};

// Each tick of the history has one bit in a `u64`.
const _: () = assert!(HISTORY_TICKS == u64::BITS as usize);

/// The snapshots of the last `HISTORY_TICKS` ticks, as one client was sent them.
#[derive(Debug, Default)]
pub(crate) struct SentSnapshots {
    /// The tick of the newest snapshot that was sent.
    newest: Tick,
    /// Bit n is set if the snapshot n ticks before `newest` was sent.
    were_sent: u64,
    /// Bit n is set if the snapshot n ticks before `newest` was acknowledged.
    were_acknowledged: u64,
    /// The newest snapshot that has been acknowledged.
    acknowledged: Option<Tick>,
    /// A ring buffer of the contents of each snapshot that left out a player or a mover.
    partial: Vec<(Tick, InterestSet)>,
    /// A ring buffer of the players that the client was allowed to see in each tick. It stays empty in a room that
    /// hides nobody.
    allowed: Vec<(Tick, PlayerSet)>,
    /// The players that the client was most recently allowed to see, which stands in for any tick that is not in
    /// `allowed`.
    allowed_last: PlayerSet,
}

impl SentSnapshots {
    /// Creates an empty record for a client that may so far see the players in `allowed`.
    pub(crate) fn new(allowed: PlayerSet) -> SentSnapshots {
        SentSnapshots { allowed_last: allowed, ..SentSnapshots::default() }
    }

    /// Returns the record for the same client on a new connection, which keeps only who the client was allowed to see.
    pub(crate) fn reconnected(&self) -> SentSnapshots {
        SentSnapshots { allowed: self.allowed.clone(), ..SentSnapshots::new(self.allowed_last) }
    }

    /// Records which players the client may see in `tick`, whether or not it is then sent a snapshot.
    pub(crate) fn allow(&mut self, tick: Tick, slots: PlayerSet) {
        if slots != PlayerSet::ALL {
            ring_store(&mut self.allowed, tick, slots);
        }
        self.allowed_last = slots;
    }

    /// Records that the snapshot of `tick` was sent with the players and movers in `carried`. Ticks must increase.
    pub(crate) fn record_sent(&mut self, tick: Tick, carried: InterestSet) {
        let elapsed_ticks = u32::try_from(tick.since(self.newest)).unwrap_or(u32::MAX);
        self.newest = tick;
        self.were_sent = self.were_sent.unbounded_shl(elapsed_ticks) | 1;
        self.were_acknowledged = self.were_acknowledged.unbounded_shl(elapsed_ticks);
        if carried != InterestSet::ALL {
            ring_store(&mut self.partial, tick, carried);
        }
    }

    /// Records the client's acknowledgement of the snapshot of `tick`. `None`, or a snapshot that was not sent, is
    /// ignored.
    pub(crate) fn acknowledge(&mut self, tick: Option<Tick>) {
        if let Some(tick) = tick.filter(|&tick| self.was_sent(tick)) {
            self.were_acknowledged |= 1 << self.newest.since(tick);
            self.acknowledged = self.acknowledged.max(Some(tick));
        }
    }

    /// Returns the newest snapshot that the client has acknowledged.
    pub(crate) fn acknowledged(&self) -> Option<Tick> {
        self.acknowledged
    }

    /// Returns the newest sent snapshot, at or before `tick`, that a view of that time could interpolate from. Returns
    /// tick 0 if there is none.
    pub(crate) fn sent_by(&self, tick: Tick) -> Tick {
        self.newest_within_a_span(tick, self.were_sent)
    }

    /// Returns the same as `sent_by`, but counts only the snapshots that the client has acknowledged.
    pub(crate) fn acknowledged_by(&self, tick: Tick) -> Tick {
        self.newest_within_a_span(tick, self.were_acknowledged)
    }

    /// Returns the players that the client can have drawn in `view`, which are those in both of the view's snapshots.
    /// For a snapshot that was never sent, as when lag compensation has replaced the claimed view, the players that the
    /// client was allowed to see count instead.
    pub(crate) fn visible(&self, view: View) -> PlayerSet {
        let allowed = |tick: Tick| ring_get(&self.allowed, tick).unwrap_or(self.allowed_last);
        let [from, to] = [view.from(), view.to()]
            .map(|tick| self.carried(tick).map_or_else(|| allowed(tick), |carried| carried.players));
        from.intersection(to)
    }

    /// Returns the players and movers in the snapshot of `tick`, or `None` if that snapshot was not sent.
    pub(crate) fn carried(&self, tick: Tick) -> Option<InterestSet> {
        self.was_sent(tick).then(|| ring_get(&self.partial, tick).unwrap_or(InterestSet::ALL))
    }

    fn was_sent(&self, tick: Tick) -> bool {
        self.rebase_bits(tick, self.were_sent) & 1 == 1
    }

    /// Returns the newest tick that is set in `bits` and is at most `View::MAX_SPAN` before `tick`, or tick 0 if there
    /// is none.
    fn newest_within_a_span(&self, tick: Tick, bits: u64) -> Tick {
        let age = self.rebase_bits(tick, bits).trailing_zeros();
        if age <= View::MAX_SPAN.into() { tick - age.into() } else { Tick(0) }
    }

    /// Returns `bits` shifted so that bit 0 stands for `tick` instead of for the newest snapshot.
    fn rebase_bits(&self, tick: Tick, bits: u64) -> u64 {
        let apart = u32::try_from(tick.0.abs_diff(self.newest.0)).unwrap_or(u32::MAX);
        if tick <= self.newest { bits.unbounded_shr(apart) } else { bits.unbounded_shl(apart) }
    }
}

/// Stores the value for `tick` in a ring buffer, which is allocated on first use.
fn ring_store<T: Copy + Default>(ring: &mut Vec<(Tick, T)>, tick: Tick, value: T) {
    ring.resize(HISTORY_TICKS, Default::default());
    ring[tick.ring_index(HISTORY_TICKS)] = (tick, value);
}

/// Returns the value for `tick` from a ring buffer, unless it was never stored or has been overwritten.
fn ring_get<T: Copy>(ring: &[(Tick, T)], tick: Tick) -> Option<T> {
    ring.get(tick.ring_index(HISTORY_TICKS)).filter(|&&(stored_at, _)| stored_at == tick).map(|&(_, value)| value)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Rng;

    #[test]
    fn the_record_agrees_with_a_plain_list_of_recent_snapshots() {
        let (mut rng, mut sent, mut list) = (Rng::new(22), SentSnapshots::new(PlayerSet::ALL), BTreeMap::new());
        let (mut now, mut newest_acknowledged) = (Tick(100), None);
        for _ in 0..2000 {
            now = now + [1, 1, 1, 1, 2, 3, 14, 70][rng.next_u64() as usize % 8];
            let carried = InterestSet { movers: [u64::MAX, now.0][rng.next_u64() as usize % 2], ..InterestSet::ALL };
            sent.record_sent(now, carried);
            list.insert(now, (carried, false));
            list.retain(|&tick, _| now.since(tick) < HISTORY_TICKS as i64);
            for claimed in [0, 6, 80].map(|spread| now + 1 - rng.next_u64() % (spread + 2)) {
                sent.acknowledge(Some(claimed));
                if let Some((_, is_acknowledged)) = list.get_mut(&claimed) {
                    *is_acknowledged = true;
                    newest_acknowledged = newest_acknowledged.max(Some(claimed));
                }
            }
            assert_eq!(sent.acknowledged(), newest_acknowledged);
            for tick in (0..100).map(|age| now + 20 - age) {
                let span = || list.range(tick - View::MAX_SPAN.into()..=tick).rev();
                assert_eq!(sent.carried(tick), list.get(&tick).map(|entry| entry.0));
                assert_eq!(sent.sent_by(tick), span().next().map_or(Tick(0), |entry| *entry.0));
                assert_eq!(
                    sent.acknowledged_by(tick),
                    span().find(|entry| entry.1.1).map_or(Tick(0), |entry| *entry.0)
                );
            }
        }
    }
}
