//! Holds back the messages for a client that is shown the match late, such as a spectator.
//!
//! The `Outbox`, which holds a room's outgoing messages, has one `DelayQueue` for each client, and `Outbox::delay` sets
//! the length of its delay.

use std::collections::VecDeque;

use crate::time::Tick;

/// The most bytes that a queue keeps. Above this limit, the oldest messages are released early.
const MAX_BYTES: usize = 1 << 20;

/// Encoded messages that wait a fixed number of ticks before they are sent.
#[derive(Debug, Default)]
pub(super) struct DelayQueue {
    /// How long each new message waits.
    pub(super) delay_ticks: u64,
    /// Batches of whole messages, oldest first. Each batch has the tick at which it is due.
    batches: VecDeque<(Tick, Vec<u8>)>,
}

impl DelayQueue {
    /// Returns the buffer for the messages that are written in the tick `now`, or `None` if they need not wait.
    /// After the delay has been shortened, they still wait behind the earlier messages.
    pub(super) fn batch_for(&mut self, now: Tick) -> Option<&mut Vec<u8>> {
        if self.delay_ticks == 0 && self.batches.is_empty() {
            return None;
        }
        let due = now + self.delay_ticks;
        if self.batches.back().is_none_or(|&(last_due, _)| last_due != due) {
            self.batches.push_back((due, Vec::new()));
        }
        self.batches.back_mut().map(|(_, batch)| batch)
    }

    /// Moves to `events`, the client's buffer of reliable messages to send, each batch that is due by `now`, and
    /// further batches while the queue is over `MAX_BYTES`.
    pub(super) fn release(&mut self, now: Tick, events: &mut Vec<u8>) {
        let mut queued_bytes: usize = self.batches.iter().map(|(_, batch)| batch.len()).sum();
        while let Some((_, batch)) = self.batches.pop_front_if(|(due, _)| *due <= now || queued_bytes > MAX_BYTES) {
            queued_bytes -= batch.len();
            events.extend(batch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_stay_in_order_when_the_delay_ends() {
        let mut queue = DelayQueue { delay_ticks: 10, ..DelayQueue::default() };
        let mut events = Vec::new();
        queue.batch_for(Tick(0)).unwrap_or(&mut events).push(1);
        queue.delay_ticks = 0;
        queue.batch_for(Tick(1)).unwrap_or(&mut events).push(2);
        queue.release(Tick(10), &mut events);
        assert_eq!(events, [1, 2]);
        assert_eq!(queue.batch_for(Tick(11)), None);
    }
}
