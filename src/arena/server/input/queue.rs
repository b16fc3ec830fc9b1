//! One player's inputs, waiting for their ticks.
//!
//! A missing input is never guessed, since a shot would then start somewhere that its client did not predict. The
//! player is held, and owes the room those ticks. Each tick is played once, so no burst gains any time.

use std::collections::VecDeque;

use super::loss_allowance::LossAllowance;
use crate::arena::movement::input::Input;
use crate::time::Tick;

/// How far a player may fall behind the room before it is stepped without input.
pub(crate) const MAX_DEBT: i64 = 30;
/// How early an input may come.
const MAX_LEAD: i64 = 64;
const CAPACITY: usize = 256;
/// Jitter and uneven frames make inputs this late on any link.
const HARMLESS_LATENESS: u64 = 2;

/// An input, and how it came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Arrival {
    pub(crate) input: Input,
    /// The first tick that could have played it: its own, unless it came late.
    pub(crate) due: Tick,
    /// Ticks of its lateness that nothing explains.
    pub(crate) withheld: u64,
    /// The newest snapshot that the client had acknowledged when the input before it came.
    pub(crate) known: Tick,
    /// Whether it was the newest in its message. A frame that makes several inputs gives them all the view of its last.
    pub(crate) is_fresh: bool,
    /// Whether an aimed message goes with it.
    pub(crate) is_aimed: bool,
}

/// What to do next for a player.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Play(Arrival),
    /// Its client made no input for this tick, or none came in time.
    Idle(Tick),
}

/// What became of one message's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Offered {
    /// For how many ticks it came too late, be it with an input or with a gap.
    pub(crate) late: u32,
    /// Whether some were refused as too early.
    pub(crate) early: bool,
}

#[derive(Debug)]
pub(crate) struct InputQueue {
    waiting: VecDeque<Arrival>,
    received: Tick,
    played: Tick,
    known: Tick,
    has_had_any: bool,
}

impl InputQueue {
    /// A queue for a player whose ticks up to `played` are over.
    pub(crate) fn new(played: Tick) -> InputQueue {
        InputQueue { waiting: VecDeque::new(), received: played, played, known: Tick(0), has_had_any: false }
    }

    /// Takes those of one message's inputs that it has not seen.
    pub(crate) fn offer(
        &mut self,
        inputs: &[Input],
        acknowledged: Tick,
        now: Tick,
        excuses: &mut LossAllowance,
    ) -> Offered {
        let (mut early, had, before) = (false, self.received, self.waiting.len());
        for &input in inputs {
            early = input.tick.since(now) > MAX_LEAD || self.waiting.len() == CAPACITY;
            if early {
                break;
            }
            if input.tick > self.received {
                self.received = input.tick;
                let (due, known) = (input.tick.max(now), self.known);
                self.waiting.push_back(Arrival { input, due, withheld: 0, known, is_fresh: false, is_aimed: false });
            }
        }
        let Some(first) = self.waiting.get(before) else { return Offered { late: 0, early } };
        // The ticks before a connection's first input were spent joining.
        let from = if std::mem::replace(&mut self.has_had_any, true) { had + 1 } else { first.input.tick };
        let ticks_before = |tick: Tick| tick.min(self.received + 1).since(from).clamp(0, 2 * MAX_DEBT) as u32;
        let (late, harmless) = (ticks_before(now), now - HARMLESS_LATENESS);
        let is_excused = excuses.cover_lateness(ticks_before(harmless));
        for arrival in self.waiting.range_mut(before..) {
            arrival.withheld = if is_excused { 0 } else { harmless.0.saturating_sub(arrival.input.tick.0) };
            arrival.is_fresh = arrival.input.tick == self.received;
        }
        self.known = acknowledged;
        Offered { late, early }
    }

    /// Notes that an aimed message goes with the first waiting input from `tick` on.
    pub(crate) fn mark_aimed(&mut self, tick: Tick) {
        if let Some(arrival) = self.waiting.iter_mut().find(|arrival| arrival.input.tick >= tick) {
            arrival.is_aimed = true;
        }
    }

    /// Takes an input whose tick is already over.
    pub(crate) fn take_expired(&mut self, now: Tick) -> Option<Input> {
        // More is owed only if the server stalled, and the world stood still meanwhile.
        self.played = self.played.max(now - (MAX_DEBT as u64 + 1));
        self.waiting.pop_front_if(|arrival| arrival.input.tick <= self.played).map(|arrival| arrival.input)
    }

    /// The next step, if it is due by `now`.
    pub(crate) fn peek(&self, now: Tick) -> Option<Step> {
        let overdue = (self.debt(now) > MAX_DEBT).then_some(Step::Idle(self.played + 1));
        self.step_for(self.played + 1).or(overdue).filter(|_| self.debt(now) > 0)
    }

    /// The step after the next, if it is known.
    pub(crate) fn peek_further(&self) -> Option<Step> {
        self.step_for(self.played + 2)
    }

    /// Notes that the next step has been played.
    pub(crate) fn advance(&mut self) {
        self.played = self.played + 1;
        self.waiting.pop_front_if(|arrival| arrival.input.tick == self.played);
    }

    /// How many ticks up to `now` are still to be played.
    pub(crate) fn debt(&self, now: Tick) -> i64 {
        now.since(self.played)
    }

    pub(crate) fn received(&self) -> Tick {
        self.received
    }

    pub(crate) fn played(&self) -> Tick {
        self.played
    }

    /// A client sends its inputs oldest first, so a tick missing before a later input will never come.
    fn step_for(&self, tick: Tick) -> Option<Step> {
        let next = self.waiting.iter().find(|arrival| arrival.input.tick >= tick)?;
        Some(if next.input.tick == tick { Step::Play(*next) } else { Step::Idle(tick) })
    }
}
