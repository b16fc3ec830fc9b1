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
    /// The same average, without the first guess.
    measured: f32,
}

impl Default for LossMeter {
    /// Starts from a poor link, since too much margin at first costs less than too little.
    fn default() -> Self {
        Self { newest: None, arrived: u16::MAX, share: 0.04, weight: GUESS_WEIGHT, measured: 0.0 }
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
                let sample = f32::from(u8::from(lost));
                self.weight = (self.weight + 1.0).min(AVERAGED_OVER + GUESS_WEIGHT);
                self.share += (sample - self.share) / self.weight.min(AVERAGED_OVER);
                self.measured += (sample - self.measured) / (self.weight - GUESS_WEIGHT);
            }
            self.arrived |= 1;
            self.newest = Some(sequence);
        }
    }

    /// What to plan for.
    pub(crate) fn share(&self) -> f32 {
        self.share
    }

    /// What to report.
    pub(crate) fn measured(&self) -> f32 {
        self.measured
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
    fn what_is_reported_owes_nothing_to_the_first_guess() {
        let (mut clean, mut lossy) = (LossMeter::default(), LossMeter::default());
        (0..40).for_each(|n| clean.observe(n));
        (0..=200).filter(|n| n % 10 != 3).for_each(|n| lossy.observe(n));
        assert!(clean.measured() == 0.0 && clean.share() > 0.01 && (lossy.measured() - 0.1).abs() < 0.006);
    }

    #[test]
    fn reordered_and_doubled_datagrams_are_not_loss() {
        assert!(share_after((0..3000).flat_map(|n| [n ^ 1, n ^ 1])) < 0.001);
    }
}
