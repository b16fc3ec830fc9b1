//! Plays the local player's inputs ahead of the server, and again whenever the server's result differs.

use std::collections::VecDeque;

use glam::Vec3;

use crate::arena::movement::input::Input;
use crate::arena::player::avatar::{Avatar, Surroundings};
use crate::arena::rules::Rules;
use crate::arena::wire::{MAX_INPUTS, OwnState};
use crate::geometry::from_mm;
use crate::rewind::MoverRun;
use crate::time::Tick;

/// More idle ticks than this in a row leave a player as it is, at rest.
const LONGEST_IDLE: i64 = 600;
/// After a longer hitch the player stood still, and did not keep walking.
const MAX_INPUTS_PER_FRAME: u64 = 12;
/// A longer correction is shown at once, since a camera that glided so far would pass through walls.
const LONGEST_OFFSET_M: f32 = 4.0;
/// An offset falls to a third in this many ticks.
const FADE_TICKS: f32 = 5.0;

#[derive(Debug)]
pub(crate) struct Prediction {
    /// The server's latest word.
    pub(crate) own: OwnState,
    /// After the input for `tick`.
    pub(crate) avatar: Avatar,
    pub(crate) tick: Tick,
    /// Each input that the server may lack or has not played, and the avatar after it.
    pending: VecDeque<(Input, Avatar)>,
    pub(crate) corrections: u64,
    /// What the corrections have moved the player by, the other way round, less what has faded.
    pub(crate) offset: Vec3,
    /// The movers' runs, as the server last told them.
    runs: Vec<MoverRun>,
    has_played: bool,
}

impl Prediction {
    pub(crate) fn new(own: OwnState) -> Prediction {
        Prediction {
            own,
            avatar: own.avatar,
            tick: own.played.max(own.received),
            pending: VecDeque::new(),
            corrections: 0,
            offset: Vec3::ZERO,
            runs: Vec::new(),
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
            advance(&mut self.avatar, Surroundings { rules, runs: &self.runs }, self.tick, &input);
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

    pub(crate) fn reconcile(&mut self, rules: &Rules, own: OwnState, runs: &[MoverRun]) {
        let foreseen = self.pending.iter().find(|(input, _)| input.tick == own.played).map(|(_, avatar)| *avatar);
        let nothing_new = own.played == self.own.played && own.avatar.is_as(&self.own.avatar);
        let was_right = nothing_new || foreseen.is_some_and(|foreseen| foreseen.is_as(&own.avatar));
        // None of these makes the past wrong, and each can change what follows from it.
        let is_knocked = own.avatar.knocks != foreseen.unwrap_or(self.own.avatar).knocks;
        let news = is_knocked || runs != self.runs || (self.avatar.may_choose && !own.avatar.may_choose);
        let before = std::mem::replace(&mut self.own, own);
        while self.pending.pop_front_if(|(input, _)| input.tick <= own.played.min(own.received)).is_some() {}
        if was_right && !news {
            return;
        }
        runs.clone_into(&mut self.runs);
        let (mut avatar, mut tick) = (own.avatar, own.played);
        for (input, after) in self.pending.iter_mut().filter(|(input, _)| input.tick > own.played) {
            advance(&mut avatar, Surroundings { rules, runs }, tick, input);
            (*after, tick) = (avatar, input.tick);
        }
        let (old, new) = (&self.avatar.state, &avatar.state);
        self.corrections += u64::from(foreseen.is_some() && (!was_right || (is_knocked && old != new)));
        let offset = self.offset + from_mm(old.position_mm) - from_mm(new.position_mm);
        let is_continuous = (before.life, old.teleports) == (own.life, new.teleports) && tick == self.tick;
        self.offset = if is_continuous && offset.length() < LONGEST_OFFSET_M { offset } else { Vec3::ZERO };
        (self.avatar, self.tick) = (avatar, self.tick.max(tick));
    }

    pub(crate) fn fade_offset(&mut self, ticks: f32) {
        self.offset = (self.offset * libm::expf(-ticks / FADE_TICKS)).move_towards(Vec3::ZERO, ticks * 0.001);
    }

    /// The inputs that the server has not acknowledged, oldest first.
    pub(crate) fn unacknowledged(&self) -> impl Iterator<Item = &Input> {
        self.pending.iter().map(|(input, _)| input).filter(|input| input.tick > self.own.received)
    }
}

/// Takes an avatar that has played up to `tick` through `input`.
fn advance(avatar: &mut Avatar, around: Surroundings<'_>, tick: Tick, input: &Input) {
    for idle in 1..input.tick.since(tick).min(LONGEST_IDLE) {
        avatar.idle(around, tick + idle as u64);
    }
    avatar.play(around, input);
}
