//! A token bucket rate limiter.
//!
//! The server uses token buckets to limit each client's messages, to limit each client's faults (messages that the
//! server has to drop), and to limit its own log warnings.

use tokio::time::Instant;

/// A token bucket. Tokens build up at a steady rate, and each permitted event takes one token.
#[derive(Debug)]
pub(super) struct TokenBucket {
    refill_per_s: f64,
    /// The most tokens that the bucket holds, which is the largest burst of events.
    capacity: f64,
    tokens: f64,
    refilled_at: Instant,
}

impl TokenBucket {
    /// Creates a full bucket that gains `refill_per_s` tokens each second.
    pub(super) fn new(refill_per_s: f64, capacity: f64, now: Instant) -> TokenBucket {
        TokenBucket { refill_per_s, capacity, tokens: capacity, refilled_at: now }
    }

    /// Creates a client's allowance of faults, such as malformed messages. The bucket gains `refill_per_s` tokens each
    /// second, and holds ten seconds' worth. The caller disconnects a client whose bucket is empty.
    pub(super) fn for_faults(refill_per_s: u32, now: Instant) -> TokenBucket {
        TokenBucket::new(refill_per_s.into(), 10.0 * f64::from(refill_per_s), now)
    }

    /// Adds the tokens that have built up by the time `now`, and takes one token. Returns false, and takes nothing, if
    /// the bucket has no whole token.
    pub(super) fn try_take(&mut self, now: Instant) -> bool {
        let elapsed = now.duration_since(self.refilled_at);
        self.refilled_at = self.refilled_at.max(now);
        self.tokens = (self.tokens + elapsed.as_secs_f64() * self.refill_per_s).min(self.capacity);
        let has_token = self.tokens >= 1.0;
        if has_token {
            self.tokens -= 1.0;
        }
        has_token
    }
}
