//! Client-side prediction and reconciliation for the local player. The client plays each input at once, ahead of the
//! server, and keeps the input until the server has played it too. When the server's result differs from the
//! prediction, the client restarts from the server's state and replays the kept inputs. The `ArenaClient` and the
//! cheating test bots use this file.
//!
//! An `Avatar` is a player's movement and weapon state. In the server's `OwnState`, `received` is the tick of the
//! newest input that has arrived, `played` is the tick of the newest that has been simulated, and `life` counts spawns.

use std::collections::VecDeque;

use glam::Vec3;

use crate::arena::movement::input::Input;
use crate::arena::player::avatar::{Avatar, StepContext};
use crate::arena::rules::Rules;
use crate::arena::wire::{MAX_INPUTS, OwnState};
use crate::geometry::from_mm;
use crate::rewind::MoverRun;
use crate::time::Tick;

/// The most idle ticks in a row that are simulated. By then the player is at rest, so more would change nothing.
const MAX_IDLE_TICKS: i64 = 600;
/// The most inputs that one frame makes. After a longer hitch, the player stands still for the earlier ticks and does
/// not keep walking.
const MAX_INPUTS_PER_FRAME: u64 = 12;
/// A longer correction is not smoothed, because a camera that glided so far would pass through walls.
const MAX_OFFSET_M: f32 = 4.0;
/// The time constant with which a correction's offset fades. The offset falls to about a third in this many ticks.
const FADE_TICKS: f32 = 5.0;
/// The offset also shrinks at this constant rate, so that it reaches exactly zero.
const LINEAR_FADE_M_PER_TICK: f32 = 0.001;

/// The predicted state of the local player, and the inputs that the server has yet to confirm.
#[derive(Debug)]
pub(crate) struct Prediction {
    /// The newest authoritative state that the server has sent.
    pub(crate) server_state: OwnState,
    /// The predicted movement and weapon state after the input for `tick`.
    pub(crate) avatar: Avatar,
    /// The tick of the newest input that has been predicted.
    pub(crate) tick: Tick,
    /// Each input that the server may not have received or has not played, with the avatar that the input led to.
    pending: VecDeque<(Input, Avatar)>,
    /// The number of times that the server's state has differed from the prediction.
    pub(crate) corrections: u64,
    /// An offset in metres to add to the drawn position. It cancels the jump of each correction, and then fades.
    pub(crate) offset: Vec3,
    /// The timetables of the lifts and doors, as the server last sent them.
    runs: Vec<MoverRun>,
    /// Whether any input has been played since this prediction was created.
    has_played_input: bool,
}

impl Prediction {
    /// Starts a prediction from `server_state`, the player's state on the server.
    pub(crate) fn new(server_state: OwnState) -> Prediction {
        Prediction {
            server_state,
            avatar: server_state.avatar,
            tick: server_state.played.max(server_state.received),
            pending: VecDeque::new(),
            corrections: 0,
            offset: Vec3::ZERO,
            runs: Vec::new(),
            has_played_input: false,
        }
    }

    /// Returns the tick of the next input to make, when inputs are due up to the tick `due`. If too many inputs are
    /// due, the earliest ticks are skipped.
    pub(crate) fn next_tick(&self, due: Tick) -> Tick {
        // The ticks before the first input were spent joining. Inputs for them could only be late.
        let max_inputs = if self.has_played_input { MAX_INPUTS_PER_FRAME } else { 1 };
        (self.tick + 1).max(due - (max_inputs - 1))
    }

    /// Predicts `input` and keeps it for sending. Skipped ticks are simulated as idle, as the server will simulate
    /// them. If the server has already played the input's tick, the input is only kept for sending, so that the server
    /// still reports a result (a verdict) for its shot.
    pub(crate) fn play(&mut self, rules: &Rules, input: Input) {
        self.has_played_input = true;
        if input.tick > self.tick {
            simulate_input(&mut self.avatar, StepContext { rules, runs: &self.runs }, self.tick, &input);
            self.tick = input.tick;
        }
        if self.pending.len() == MAX_INPUTS {
            // An unacknowledged shot is dropped last, so that the shot still gets a verdict after an outage.
            let expendable = self
                .pending
                .iter()
                .position(|(input, _)| input.shot.is_none() || input.tick <= self.server_state.received);
            self.pending.remove(expendable.unwrap_or(0));
        }
        self.pending.push_back((input, self.avatar));
    }

    /// Compares `server_state` with the prediction for the same tick, and drops the confirmed inputs. If the
    /// prediction was wrong, or the server has sent something that affects later ticks, this replays the remaining
    /// inputs from the server's state. `runs` are the timetables of the lifts and doors in the same snapshot.
    pub(crate) fn reconcile(&mut self, rules: &Rules, server_state: OwnState, runs: &[MoverRun]) {
        let predicted =
            self.pending.iter().find(|(input, _)| input.tick == server_state.played).map(|(_, avatar)| *avatar);
        let is_unchanged = server_state.played == self.server_state.played
            && server_state.avatar.matches_prediction(&self.server_state.avatar);
        let was_right =
            is_unchanged || predicted.is_some_and(|predicted| predicted.matches_prediction(&server_state.avatar));
        // These three changes do not make the past prediction wrong, but each can change the ticks that follow.
        let has_new_knockback =
            server_state.avatar.pending_knockbacks != predicted.unwrap_or(self.server_state.avatar).pending_knockbacks;
        let have_movers_changed = runs != self.runs;
        // A player can change class at once only until it acts or is hurt after a spawn.
        let has_class_choice_ended = self.avatar.can_change_class && !server_state.avatar.can_change_class;
        let is_future_affected = has_new_knockback || have_movers_changed || has_class_choice_ended;

        let previous_state = std::mem::replace(&mut self.server_state, server_state);
        let confirmed_tick = server_state.played.min(server_state.received);
        while self.pending.pop_front_if(|(input, _)| input.tick <= confirmed_tick).is_some() {}
        if was_right && !is_future_affected {
            return;
        }

        runs.clone_into(&mut self.runs);
        let (avatar, tick) = self.replay_pending_inputs(rules);
        let (old, new) = (&self.avatar.state, &avatar.state);
        if predicted.is_some() && (!was_right || (has_new_knockback && old != new)) {
            self.corrections += 1;
        }
        // A respawn or a teleport is a real jump, and must not be smoothed.
        let is_continuous =
            previous_state.life == server_state.life && old.teleports == new.teleports && tick == self.tick;
        let offset = self.offset + from_mm(old.position_mm) - from_mm(new.position_mm);
        self.offset = if is_continuous && offset.length() < MAX_OFFSET_M { offset } else { Vec3::ZERO };
        self.avatar = avatar;
        self.tick = self.tick.max(tick);
    }

    /// Starts from the server's newest state and replays each input that the server has not played, updating the avatar
    /// that is kept with each input. Returns the final avatar and its tick.
    fn replay_pending_inputs(&mut self, rules: &Rules) -> (Avatar, Tick) {
        let mut avatar = self.server_state.avatar;
        let mut tick = self.server_state.played;
        for (input, avatar_after) in self.pending.iter_mut().filter(|(input, _)| input.tick > self.server_state.played)
        {
            simulate_input(&mut avatar, StepContext { rules, runs: &self.runs }, tick, input);
            *avatar_after = avatar;
            tick = input.tick;
        }
        (avatar, tick)
    }

    /// Shrinks the correction offset by the amount for `ticks` of elapsed time.
    pub(crate) fn fade_offset(&mut self, ticks: f32) {
        self.offset =
            (self.offset * libm::expf(-ticks / FADE_TICKS)).move_towards(Vec3::ZERO, ticks * LINEAR_FADE_M_PER_TICK);
    }

    /// Returns the inputs that the server has not acknowledged, oldest first.
    pub(crate) fn unacknowledged(&self) -> impl Iterator<Item = &Input> {
        self.pending.iter().map(|(input, _)| input).filter(|input| input.tick > self.server_state.received)
    }
}

/// Advances `avatar`, which has played up to `tick`, through any ticks that have no input and then through `input`.
fn simulate_input(avatar: &mut Avatar, step_context: StepContext<'_>, tick: Tick, input: &Input) {
    for idle in 1..input.tick.since(tick).min(MAX_IDLE_TICKS) {
        avatar.idle(step_context, tick + idle as u64);
    }
    avatar.play(step_context, input);
}
