//! Estimates packet loss from the gaps in datagrams' one-byte sequence numbers.
//!
//! The client and the server each measure the datagrams that they receive, and the server reports its estimate to the
//! client. The estimates decide how many extra copies of a message are sent, in case the first copy is lost.

/// A datagram counts as lost once this many later ones have been sent, so that reordering is not taken for loss.
const REORDER_DEPTH: u8 = 8;
/// The most datagrams that one gap counts as, since an outage says little about the loss that follows the outage.
const MAX_GAP: u8 = 12;
/// The number of datagrams that the moving average spans.
const AVERAGE_WINDOW: f32 = 256.0;
/// The prior, which is the loss assumed at the start, weighs as much as this many datagrams. The weight is small, so
/// that the estimate soon falls on a clean link.
const PRIOR_WEIGHT: f32 = 32.0;
/// The fraction of datagrams that is assumed lost before any has arrived.
const PRIOR_LOSS: f32 = 0.04;
/// A sequence number up to this far behind the newest is late. Any other number is taken to be ahead of the newest.
const MAX_LATENESS: u8 = 64;

/// A moving average of the fraction of datagrams that are lost in one direction.
#[derive(Clone, Debug)]
pub(crate) struct LossMeter {
    /// The newest sequence number received.
    newest: Option<u8>,
    /// Bit n is set if the datagram n places before the newest has arrived.
    arrived_mask: u16,
    /// The average loss, including the prior.
    planning_loss: f32,
    /// The number of datagrams in the average, including the prior's weight.
    weight: f32,
    /// The average loss without the prior.
    measured_loss: f32,
}

impl Default for LossMeter {
    /// Starts by assuming a poor link, since too much margin at first costs less than too little.
    fn default() -> Self {
        Self {
            newest: None,
            arrived_mask: u16::MAX,
            planning_loss: PRIOR_LOSS,
            weight: PRIOR_WEIGHT,
            measured_loss: 0.0,
        }
    }
}

impl LossMeter {
    /// Records the arrival of the datagram numbered `sequence`. A datagram that arrives `REORDER_DEPTH` to
    /// `MAX_LATENESS` places late is ignored, since it has already counted as lost.
    pub(crate) fn observe(&mut self, sequence: u8) {
        let newest = *self.newest.get_or_insert(sequence);
        let behind = newest.wrapping_sub(sequence);
        if behind < REORDER_DEPTH {
            self.arrived_mask |= 1 << behind;
        } else if behind > MAX_LATENESS {
            for _ in 0..sequence.wrapping_sub(newest).min(MAX_GAP) {
                self.arrived_mask <<= 1;
                let lost = self.arrived_mask & (1 << REORDER_DEPTH) == 0;
                let sample = f32::from(u8::from(lost));
                self.weight = (self.weight + 1.0).min(AVERAGE_WINDOW + PRIOR_WEIGHT);
                self.planning_loss += (sample - self.planning_loss) / self.weight.min(AVERAGE_WINDOW);
                self.measured_loss += (sample - self.measured_loss) / (self.weight - PRIOR_WEIGHT);
            }
            self.arrived_mask |= 1;
            self.newest = Some(sequence);
        }
    }

    /// Returns the fraction of loss to plan for, from 0 to 1. This estimate starts pessimistic.
    pub(crate) fn planning_loss(&self) -> f32 {
        self.planning_loss
    }

    /// Returns the fraction of loss that was actually observed, from 0 to 1, for reports.
    pub(crate) fn measured_loss(&self) -> f32 {
        self.measured_loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loss_after(sequence: impl Iterator<Item = u32>) -> f32 {
        let mut meter = LossMeter::default();
        sequence.for_each(|n| meter.observe(n as u8));
        meter.planning_loss()
    }

    #[test]
    fn one_missing_in_ten_reads_ten_percent() {
        assert!((loss_after((0..3000).filter(|n| n % 10 != 3)) - 0.1).abs() < 0.005);
    }

    #[test]
    fn the_measured_loss_leaves_out_the_prior() {
        let (mut clean, mut lossy) = (LossMeter::default(), LossMeter::default());
        (0..40).for_each(|n| clean.observe(n));
        (0..=200).filter(|n| n % 10 != 3).for_each(|n| lossy.observe(n));
        assert!(
            clean.measured_loss() == 0.0 && clean.planning_loss() > 0.01 && (lossy.measured_loss() - 0.1).abs() < 0.006
        );
    }

    #[test]
    fn reordered_and_doubled_datagrams_are_not_loss() {
        assert!(loss_after((0..3000).flat_map(|n| [n ^ 1, n ^ 1])) < 0.001);
    }
}
