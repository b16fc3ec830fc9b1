//! The server's estimate of a client's round trip, on which rewind limits and a rollback match's timing depend.
//!
//! A client's acknowledgements wait for its next input, and each one states that delay. But QUIC subtracts the delay
//! only if the result is no less than the shortest round trip so far (RFC 9002, section 5.3). A game's steady traffic
//! may never give a shorter sample than its handshake did, so QUIC's estimate can stay several milliseconds too high.
//! The client's own clock sync has no such error, and its report corrects the estimate, within limits that leave a liar
//! little more than QUIC itself does.

use std::time::Duration;

use crate::net::quic::RoundTrips;

/// The longest that a client usually delays an acknowledgement, which bounds the error in QUIC's estimate.
const MAX_ACK_DELAY: Duration = Duration::from_millis(25);
/// How far the true round trip can be below QUIC's shortest sample, which includes the client's work on a handshake.
const HANDSHAKE_WORK: Duration = Duration::from_millis(3);

/// Returns the round trip, given QUIC's measurements and the figure that the client has `reported`, if any.
pub(super) fn estimate(quic: RoundTrips, reported: Option<Duration>) -> Duration {
    let lowest = quic.smoothed.saturating_sub(MAX_ACK_DELAY).max(quic.shortest.saturating_sub(HANDSHAKE_WORK));
    reported.unwrap_or(quic.smoothed).max(lowest).min(quic.smoothed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_lowers_the_estimate_within_limits_and_never_raises_it() {
        let ms = Duration::from_millis;
        for (shortest, smoothed, reported, expected) in [
            (51, 58, None, 58),
            (51, 58, Some(50), 50),
            (51, 58, Some(400), 58),
            (51, 58, Some(1), 48),
            (51, 200, Some(50), 175),
        ] {
            let quic = RoundTrips { shortest: ms(shortest), smoothed: ms(smoothed) };
            assert_eq!(estimate(quic, reported.map(ms)), ms(expected), "{shortest} {smoothed} {reported:?}");
        }
    }
}
