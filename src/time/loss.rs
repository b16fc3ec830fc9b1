//! The share of datagrams lost, from the gaps in their one-byte sequence numbers.

/// A datagram counts as lost once this many later ones have been sent, so that reordering is not taken for loss.
const REORDER_DEPTH: u8 = 8;
/// An outage says little about the loss that follows it, so a long gap counts as this many datagrams.
const LONGEST_GAP: u8 = 12;
const AVERAGED_OVER: f32 = 256.0;
/// The first guess weighs as much as this many datagrams, so that a clean link is soon believed.
const GUESS_WEIGHT: f32 = 32.0;

#[derive(Clone, Debug)]
pub(crate) struct LossMeter {
    newest: Option<u8>,
    /// Bit n is set if the datagram n before the newest came.
    arrived: u16,
    share: f32,
    weight: f32,
}

impl Default for LossMeter {
    /// Starts from a poor link, since too much margin at first costs less than too little.
    fn default() -> Self {
        Self { newest: None, arrived: u16::MAX, share: 0.04, weight: GUESS_WEIGHT }
    }
}

impl LossMeter {
    pub(crate) fn observe(&mut self, sequence: u8) {
        let newest = *self.newest.get_or_insert(sequence);
        let behind = newest.wrapping_sub(sequence);
        if behind < REORDER_DEPTH {
            self.arrived |= 1 << behind;
        } else if behind > 64 {
            for _ in 0..sequence.wrapping_sub(newest).min(LONGEST_GAP) {
                self.arrived <<= 1;
                let lost = self.arrived & (1 << REORDER_DEPTH) == 0;
                self.weight = (self.weight + 1.0).min(AVERAGED_OVER);
                self.share += (f32::from(u8::from(lost)) - self.share) / self.weight;
            }
            self.arrived |= 1;
            self.newest = Some(sequence);
        }
    }

    pub(crate) fn share(&self) -> f32 {
        self.share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share_after(sequence: impl Iterator<Item = u32>) -> f32 {
        let mut meter = LossMeter::default();
        sequence.for_each(|n| meter.observe(n as u8));
        meter.share()
    }

    #[test]
    fn one_missing_in_ten_reads_ten_percent() {
        assert!((share_after((0..3000).filter(|n| n % 10 != 3)) - 0.1).abs() < 0.005);
    }

    #[test]
    fn reordered_and_doubled_datagrams_are_not_loss() {
        assert!(share_after((0..3000).flat_map(|n| [n ^ 1, n ^ 1])) < 0.001);
    }
}
