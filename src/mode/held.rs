//! Events on their way to a client that is shown the room late.

use std::collections::VecDeque;

use crate::time::Tick;

/// Past this, the oldest go early.
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Held {
    /// How long each waits. With 0, none does.
    pub(super) ticks: u64,
    /// Whole messages, each lot with the tick in which it is due.
    lots: VecDeque<(Tick, Vec<u8>)>,
}

impl Held {
    /// Where to put what happens in the tick `now`, if it must wait.
    pub(super) fn lot(&mut self, now: Tick) -> Option<&mut Vec<u8>> {
        let due = (self.ticks > 0).then(|| now + self.ticks)?;
        if self.lots.back().is_none_or(|&(last, _)| last != due) {
            self.lots.push_back((due, Vec::new()));
        }
        self.lots.back_mut().map(|(_, lot)| lot)
    }

    /// Moves all that is due by `now` to `events`.
    pub(super) fn release(&mut self, now: Tick, events: &mut Vec<u8>) {
        let mut bytes: usize = self.lots.iter().map(|(_, lot)| lot.len()).sum();
        while let Some((_, lot)) = self.lots.pop_front_if(|(due, _)| *due <= now || bytes > MAX_BYTES) {
            bytes -= lot.len();
            events.extend(lot);
        }
    }
}
