//! Plays the local player's inputs ahead of the server, and again whenever the server's result differs.

use std::collections::VecDeque;

use crate::arena::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::arena::wire::{Input, MAX_INPUTS, Own};
use crate::time::Tick;

/// More idle ticks than this in a row leave a player as it is, at rest.
const LONGEST_IDLE: i64 = 600;
/// After a longer hitch the player stood still, and did not keep walking.
const MAX_INPUTS_PER_FRAME: u64 = 12;

#[derive(Debug)]
pub(crate) struct Prediction {
    /// The server's latest word.
    pub(crate) own: Own,
    /// After the input for `tick`.
    pub(crate) avatar: Avatar,
    pub(crate) tick: Tick,
    /// Each input that the server may lack or has not played, and the avatar after it.
    pending: VecDeque<(Input, Avatar)>,
    pub(crate) corrections: u64,
    has_played: bool,
}

impl Prediction {
    pub(crate) fn new(own: Own) -> Prediction {
        Prediction {
            own,
            avatar: own.avatar,
            tick: own.played.max(own.received),
            pending: VecDeque::new(),
            corrections: 0,
            has_played: false,
        }
    }

    /// The tick of the next input to make, when inputs are due up to `due`.
    pub(crate) fn next_tick(&self, due: Tick) -> Tick {
        // The ticks before the first input were spent joining. Inputs for them could only be late.
        let most = if self.has_played { MAX_INPUTS_PER_FRAME } else { 1 };
        (self.tick + 1).max(due - (most - 1))
    }

    /// Plays the next input. Any ticks since the last are idle, as the server will find. One whose tick the server has
    /// already played is only kept for sending, so that its shot is answered.
    pub(crate) fn play(&mut self, rules: &Rules, input: Input) {
        self.has_played = true;
        if input.tick > self.tick {
            advance(&mut self.avatar, rules, self.tick, &input);
            self.tick = input.tick;
        }
        if self.pending.len() == MAX_INPUTS {
            // A shot is kept as long as anything else can go, so that it gets a verdict after an outage.
            let spare =
                self.pending.iter().position(|(input, _)| input.shot.is_none() || input.tick <= self.own.received);
            self.pending.remove(spare.unwrap_or(0));
        }
        self.pending.push_back((input, self.avatar));
    }

    pub(crate) fn reconcile(&mut self, rules: &Rules, own: Own) {
        let foreseen = self.pending.iter().find(|(input, _)| input.tick == own.played).map(|(_, avatar)| *avatar);
        let same = |a: &Avatar, b: &Avatar| (a.motion, a.arms) == (b.motion, b.arms);
        let nothing_new = own.played == self.own.played && same(&own.avatar, &self.own.avatar);
        self.own = own;
        while self.pending.pop_front_if(|(input, _)| input.tick <= own.played.min(own.received)).is_some() {}
        if nothing_new || foreseen.is_some_and(|foreseen| same(&foreseen, &own.avatar)) {
            return;
        }
        self.corrections += u64::from(foreseen.is_some());
        let (mut avatar, mut tick) = (own.avatar, own.played);
        for (input, after) in self.pending.iter_mut().filter(|(input, _)| input.tick > own.played) {
            advance(&mut avatar, rules, tick, input);
            (*after, tick) = (avatar, input.tick);
        }
        (self.avatar, self.tick) = (avatar, self.tick.max(tick));
    }

    /// The inputs that the server has not acknowledged, oldest first.
    pub(crate) fn unacknowledged(&self) -> impl Iterator<Item = &Input> {
        self.pending.iter().map(|(input, _)| input).filter(|input| input.tick > self.own.received)
    }
}

/// Takes an avatar that has played up to `tick` through `input`.
fn advance(avatar: &mut Avatar, rules: &Rules, tick: Tick, input: &Input) {
    for _ in 1..input.tick.since(tick).min(LONGEST_IDLE) {
        avatar.idle(rules);
    }
    let _ = avatar.play(rules, input);
}
