//! Which snapshots one client has been sent and has acknowledged, and what was in them.

use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::rewind::HISTORY_TICKS;
use crate::time::{Tick, View};

const _: () = assert!(HISTORY_TICKS == u64::BITS as usize);

#[derive(Debug, Default)]
pub(crate) struct SentSnapshots {
    newest: Tick,
    /// Bit n is for the snapshot n ticks before the newest.
    were_sent: u64,
    were_acknowledged: u64,
    acknowledged: Option<Tick>,
    /// A ring of what those carried that left something out.
    partial: Vec<(Tick, InterestSet)>,
    /// A ring of whom it could be shown in each recent tick. It stays empty in a room that hides nobody.
    allowed: Vec<(Tick, PlayerSet)>,
    /// The same, for a tick that is not in that.
    allowed_last: PlayerSet,
}

impl SentSnapshots {
    /// For a client that has so far been `allowed` those slots.
    pub(crate) fn new(allowed: PlayerSet) -> SentSnapshots {
        SentSnapshots { allowed_last: allowed, ..SentSnapshots::default() }
    }

    /// For the same client on a new connection.
    pub(crate) fn reconnected(&self) -> SentSnapshots {
        SentSnapshots { allowed: self.allowed.clone(), ..SentSnapshots::new(self.allowed_last) }
    }

    /// Notes whom it may be shown in `tick`, whether or not it is then sent a snapshot.
    pub(crate) fn allow(&mut self, tick: Tick, slots: PlayerSet) {
        if slots != PlayerSet::ALL {
            keep(&mut self.allowed, tick, slots);
        }
        self.allowed_last = slots;
    }

    /// Notes a snapshot that is newer than any before.
    pub(crate) fn send(&mut self, tick: Tick, carried: InterestSet) {
        let passed = u32::try_from(tick.since(self.newest)).unwrap_or(u32::MAX);
        (self.newest, self.were_sent) = (tick, self.were_sent.unbounded_shl(passed) | 1);
        self.were_acknowledged = self.were_acknowledged.unbounded_shl(passed);
        if carried != InterestSet::ALL {
            keep(&mut self.partial, tick, carried);
        }
    }

    pub(crate) fn acknowledge(&mut self, tick: Option<Tick>) {
        if let Some(tick) = tick.filter(|&tick| self.was_sent(tick)) {
            self.were_acknowledged |= 1 << self.newest.since(tick);
            self.acknowledged = self.acknowledged.max(Some(tick));
        }
    }

    /// The newest snapshot that the client admits to.
    pub(crate) fn acknowledged(&self) -> Option<Tick> {
        self.acknowledged
    }

    /// The newest snapshot up to `tick` that a view of that time could start from; tick 0 if there is none.
    pub(crate) fn sent_by(&self, tick: Tick) -> Tick {
        self.newest_within_a_span(tick, self.were_sent)
    }

    /// The same among those that the client has acknowledged.
    pub(crate) fn acknowledged_by(&self, tick: Tick) -> Tick {
        self.newest_within_a_span(tick, self.were_acknowledged)
    }

    /// The slots that the client can have drawn in `view`. For a tick that it was never sent, as after a clamp, they
    /// are those that it could have been sent.
    pub(crate) fn visible(&self, view: View) -> PlayerSet {
        let allowed = |tick: Tick| kept(&self.allowed, tick).unwrap_or(self.allowed_last);
        let [from, to] =
            [view.from(), view.to()].map(|it| self.carried(it).map_or_else(|| allowed(it), |it| it.players));
        from.intersection(to)
    }

    /// What the snapshot of `tick` had, if it was sent.
    pub(crate) fn carried(&self, tick: Tick) -> Option<InterestSet> {
        self.was_sent(tick).then(|| kept(&self.partial, tick).unwrap_or(InterestSet::ALL))
    }

    fn was_sent(&self, tick: Tick) -> bool {
        self.back_from(tick, self.were_sent) & 1 == 1
    }

    fn newest_within_a_span(&self, tick: Tick, bits: u64) -> Tick {
        let age = self.back_from(tick, bits).trailing_zeros();
        if age <= View::MAX_SPAN.into() { tick - age.into() } else { Tick(0) }
    }

    /// `bits`, with bit 0 for `tick` in place of the newest.
    fn back_from(&self, tick: Tick, bits: u64) -> u64 {
        let apart = u32::try_from(tick.0.abs_diff(self.newest.0)).unwrap_or(u32::MAX);
        if tick <= self.newest { bits.unbounded_shr(apart) } else { bits.unbounded_shl(apart) }
    }
}

fn keep<T: Copy + Default>(ring: &mut Vec<(Tick, T)>, tick: Tick, value: T) {
    ring.resize(HISTORY_TICKS, Default::default());
    ring[tick.ring_index(HISTORY_TICKS)] = (tick, value);
}

fn kept<T: Copy>(ring: &[(Tick, T)], tick: Tick) -> Option<T> {
    ring.get(tick.ring_index(HISTORY_TICKS)).filter(|&&(then, _)| then == tick).map(|&(_, value)| value)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Rng;

    #[test]
    fn it_answers_as_a_list_of_the_snapshots_in_the_history_would() {
        let (mut rng, mut sent, mut list) = (Rng::new(22), SentSnapshots::new(PlayerSet::ALL), BTreeMap::new());
        let (mut now, mut newest_acknowledged) = (Tick(100), None);
        for _ in 0..2000 {
            now = now + [1, 1, 1, 1, 2, 3, 14, 70][rng.next_u64() as usize % 8];
            let carried = InterestSet { movers: [u64::MAX, now.0][rng.next_u64() as usize % 2], ..InterestSet::ALL };
            sent.send(now, carried);
            list.insert(now, (carried, false));
            list.retain(|&tick, _| now.since(tick) < HISTORY_TICKS as i64);
            for claimed in [0, 6, 80].map(|spread| now + 1 - rng.next_u64() % (spread + 2)) {
                sent.acknowledge(Some(claimed));
                if let Some((_, is_acknowledged)) = list.get_mut(&claimed) {
                    (*is_acknowledged, newest_acknowledged) = (true, newest_acknowledged.max(Some(claimed)));
                }
            }
            assert_eq!(sent.acknowledged(), newest_acknowledged);
            for tick in (0..100).map(|age| now + 20 - age) {
                let span = || list.range(tick - View::MAX_SPAN.into()..=tick).rev();
                assert_eq!(sent.carried(tick), list.get(&tick).map(|it| it.0));
                assert_eq!(sent.sent_by(tick), span().next().map_or(Tick(0), |it| *it.0));
                assert_eq!(sent.acknowledged_by(tick), span().find(|it| it.1.1).map_or(Tick(0), |it| *it.0));
            }
        }
    }
}
