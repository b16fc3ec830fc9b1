//! The queue in which one player's inputs wait for their ticks. `ClientState` fills it from input messages, and takes
//! steps from it in each tick.
//!
//! A missing input is never guessed, since a shot would then start somewhere that its client did not predict. Instead
//! the player stands still and falls behind the room, and the number of unplayed ticks is the player's *debt*. Each
//! tick is played only once, so a burst of inputs gains no time.

use std::collections::VecDeque;

use super::loss_allowance::LossAllowance;
use crate::arena::movement::input::Input;
use crate::time::Tick;

/// How far a player may fall behind the room before the player is stepped without input.
pub(crate) const MAX_DEBT_TICKS: i64 = 30;
/// How far ahead of the room an input may be when it arrives.
const MAX_LEAD_TICKS: i64 = 64;
/// The most inputs that can wait in the queue.
const CAPACITY: usize = 256;
/// Jitter and uneven frames make inputs this late on any connection, so this much lateness needs no excuse.
const HARMLESS_LATENESS_TICKS: u64 = 2;

/// An input in the queue, with the circumstances of its arrival.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct QueuedInput {
    pub(crate) input: Input,
    /// The first tick that could have played the input. That is the input's own tick, unless the input came late.
    pub(crate) due: Tick,
    /// How many ticks of the input's lateness neither packet loss nor a hitch explains.
    pub(crate) withheld_ticks: u64,
    /// The newest snapshot that the client had acknowledged when the previous input arrived. Lag compensation uses it
    /// to tell how old a picture lost snapshots can explain.
    pub(crate) acknowledged_before: Tick,
    /// Whether the input was the newest in its message. A frame that makes several inputs gives them all the last one's
    /// view (the past moment that was on screen), so only the newest input measures the client's lag.
    pub(crate) is_newest_in_message: bool,
    /// Whether an aimed message (a lag-compensated message for the game's own rules) goes with the input.
    pub(crate) is_aimed: bool,
}

/// One tick of a player's movement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InputStep {
    /// Play this input.
    Play(QueuedInput),
    /// Step without input, because the client made none for this tick or none came in time.
    Idle(Tick),
}

/// The problems that were found while queuing one message's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct EnqueueResult {
    /// The number of ticks for which the message came too late, whether it had an input for the tick or a gap.
    pub(crate) late_ticks: u32,
    /// Whether some inputs were refused, because they were too early or the queue was full.
    pub(crate) has_early_inputs: bool,
}

/// One player's unplayed inputs, in order of tick.
#[derive(Debug)]
pub(crate) struct InputQueue {
    waiting: VecDeque<QueuedInput>,
    /// The tick of the newest input that has been accepted.
    received: Tick,
    /// The last tick that has been played for this player.
    played: Tick,
    /// The newest snapshot that the client had acknowledged when its newest input arrived.
    acknowledged_before: Tick,
    has_received_input: bool,
}

impl InputQueue {
    /// Creates an empty queue for a player whose ticks up to `played` are over.
    pub(crate) fn new(played: Tick) -> InputQueue {
        InputQueue {
            waiting: VecDeque::new(),
            received: played,
            played,
            acknowledged_before: Tick(0),
            has_received_input: false,
        }
    }

    /// Queues the inputs of one message, skipping any that were received before, and charges their lateness to
    /// `loss_allowance`. `acknowledged` is the newest snapshot that the client has acknowledged. `now` is the room's
    /// tick.
    pub(crate) fn enqueue(
        &mut self,
        inputs: &[Input],
        acknowledged: Tick,
        now: Tick,
        loss_allowance: &mut LossAllowance,
    ) -> EnqueueResult {
        let previously_received = self.received;
        let first_new = self.waiting.len();
        let mut has_early_inputs = false;
        for &input in inputs {
            has_early_inputs = input.tick.since(now) > MAX_LEAD_TICKS || self.waiting.len() == CAPACITY;
            if has_early_inputs {
                break;
            }
            if input.tick > self.received {
                self.received = input.tick;
                let due = input.tick.max(now);
                let acknowledged_before = self.acknowledged_before;
                self.waiting.push_back(QueuedInput {
                    input,
                    due,
                    withheld_ticks: 0,
                    acknowledged_before,
                    is_newest_in_message: false,
                    is_aimed: false,
                });
            }
        }
        let Some(first) = self.waiting.get(first_new) else { return EnqueueResult { late_ticks: 0, has_early_inputs } };
        // The ticks before a connection's first input were spent joining, so they do not count as late.
        let from = if self.has_received_input { previously_received + 1 } else { first.input.tick };
        self.has_received_input = true;
        let ticks_before = |tick: Tick| tick.min(self.received + 1).since(from).clamp(0, 2 * MAX_DEBT_TICKS) as u32;
        let late_ticks = ticks_before(now);
        let oldest_harmless = now - HARMLESS_LATENESS_TICKS;
        let is_excused = loss_allowance.cover_lateness(ticks_before(oldest_harmless));
        for queued in self.waiting.range_mut(first_new..) {
            queued.withheld_ticks = if is_excused { 0 } else { oldest_harmless.0.saturating_sub(queued.input.tick.0) };
            queued.is_newest_in_message = queued.input.tick == self.received;
        }
        self.acknowledged_before = acknowledged;
        EnqueueResult { late_ticks, has_early_inputs }
    }

    /// Marks the first waiting input at or after `tick` as carrying an aimed message.
    pub(crate) fn mark_aimed(&mut self, tick: Tick) {
        if let Some(queued) = self.waiting.iter_mut().find(|queued| queued.input.tick >= tick) {
            queued.is_aimed = true;
        }
    }

    /// Removes and returns the oldest input, if its tick has already been played without it.
    pub(crate) fn take_expired(&mut self, now: Tick) -> Option<Input> {
        // The debt is larger than this only if the server stalled, and the world stood still meanwhile.
        self.played = self.played.max(now - (MAX_DEBT_TICKS as u64 + 1));
        self.waiting.pop_front_if(|queued| queued.input.tick <= self.played).map(|queued| queued.input)
    }

    /// Returns the next step, if it is due by `now`. Returns `None` if no step is due, or while the player waits for a
    /// missing input. A player whose debt exceeds `MAX_DEBT_TICKS` stops waiting, and gets an idle step.
    pub(crate) fn peek(&self, now: Tick) -> Option<InputStep> {
        let overdue = (self.debt(now) > MAX_DEBT_TICKS).then_some(InputStep::Idle(self.played + 1));
        self.step_for(self.played + 1).or(overdue).filter(|_| self.debt(now) > 0)
    }

    /// Returns the step after the next, if that step is known.
    pub(crate) fn peek_second(&self) -> Option<InputStep> {
        self.step_for(self.played + 2)
    }

    /// Marks the next step as played, and removes its input.
    pub(crate) fn advance(&mut self) {
        self.played = self.played + 1;
        self.waiting.pop_front_if(|queued| queued.input.tick == self.played);
    }

    /// Returns how many ticks up to `now` are still to be played.
    pub(crate) fn debt(&self, now: Tick) -> i64 {
        now.since(self.played)
    }

    /// Returns the tick of the newest input that has been accepted.
    pub(crate) fn received(&self) -> Tick {
        self.received
    }

    /// Returns the last tick that has been played.
    pub(crate) fn played(&self) -> Tick {
        self.played
    }

    /// Returns the step for `tick`, or `None` if its input may still come. A client sends its inputs oldest first, so
    /// an input that is missing before a later one will never come.
    fn step_for(&self, tick: Tick) -> Option<InputStep> {
        let next = self.waiting.iter().find(|queued| queued.input.tick >= tick)?;
        Some(if next.input.tick == tick { InputStep::Play(*next) } else { InputStep::Idle(tick) })
    }
}
