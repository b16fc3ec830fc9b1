//! Writes the inputs of a cheating bot, in order to test the server's defences.
//!
//! A cheating bot still reads the game through an honest `ArenaClient`. `ArenaBot` discards the datagram that the
//! client would send, and the forger writes its own datagram, with its own client-side prediction. The forger can lie
//! about an input's *view*, which is the moment that the player claims to have had on screen, and to which lag
//! compensation rewinds. The forger can also act as a *lag switch*, which holds inputs back and then sends them
//! together. An *avatar* is a player's simulated movement and weapon state. A fraction of a tick is in 256ths, so a
//! fraction of `u8::MAX` is the end of the tick.

use std::collections::VecDeque;

use super::cheat::Cheat;
use crate::arena::client::{LATE_INPUT_RISK, Prediction, predict_shot, quantise_controls};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::{Input, Shot};
use crate::arena::wire::{Inputs, MAX_INPUTS, SnapshotReceipt, tag};
use crate::arena::{ArenaClient, Buttons, Controls, Fired};
use crate::mode::Uplink;
use crate::protocol::RawBody;
use crate::time::{Clock, Pace, Tick, View};

/// A speed hack sends this many extra inputs in each tick of real time.
const SPEED_GAIN: f32 = 0.5;
/// A speed hack stops gaining when it is this far ahead of an honest client, which is short of the point at which the
/// room would refuse its inputs.
const MAX_LEAD_TICKS: f32 = 40.0;
/// A lag switch waits this long between uses, so that the room can catch up on the late inputs.
const LAG_SWITCH_COOLDOWN_TICKS: u64 = 40;

/// The state of one cheating bot's stream of inputs.
#[derive(Debug)]
pub(crate) struct InputForger {
    pub(crate) cheat: Cheat,
    /// A smoothed clock that says which tick's input an honest client would send now.
    pace: Pace,
    /// The number of ticks by which a speed hack has run ahead of `pace`.
    lead_ticks: f32,
    /// The bot's own player, predicted from the forged inputs. This is `None` until the first snapshot is in.
    prediction: Option<Prediction>,
    /// The inputs that the server has not acknowledged, with the oldest first.
    unacknowledged: VecDeque<Input>,
    /// The shot that the next input will carry.
    pending_shot: Option<Shot>,
    /// The tick of the first input that the lag switch is holding back, or held back the last time.
    lag_switch_start: Option<Tick>,
    /// Whether the previous input had any walking in it.
    was_walking: bool,
}

impl InputForger {
    pub(crate) fn new(cheat: Cheat) -> InputForger {
        InputForger {
            cheat,
            pace: Pace::default(),
            lead_ticks: 0.0,
            prediction: None,
            unacknowledged: VecDeque::new(),
            pending_shot: None,
            lag_switch_start: None,
            was_walking: false,
        }
    }

    /// Returns the position from which the next shot would start, and the view in which the bot should aim that shot.
    /// Returns `None` until the client has snapshots.
    pub(crate) fn shot_origin_and_view(&self, client: &ArenaClient) -> Option<([f32; 3], View)> {
        let prediction = self.prediction.as_ref()?;
        // A view in the future has no snapshots yet, so the bot aims in the present view instead.
        let mut view = backdated_view(client, self.cheat.backdating(prediction.tick).shot_view_ticks.max(0.0))?;
        // `Stretch` claims the longest span allowed, if the client still has both of its snapshots.
        if self.cheat == Cheat::Stretch
            && let Some(stretched) = View::new(view.from() - View::MAX_SPAN.into(), view.from(), u8::MAX)
            && client.picture(stretched).is_some()
        {
            view = stretched;
        }
        Some((prediction.avatar.eye(client.rules(), u8::MAX), view))
    }

    /// Queues a shot for the next input, and returns the hits that the bot expects from the shot.
    ///
    /// Returns `None` if a shot is already queued, if the weapon is not ready (which `RapidFire` ignores), or if
    /// `Burst` is waiting to use its lag switch again.
    pub(crate) fn fire(&mut self, client: &ArenaClient, controls: &Controls) -> Option<Fired> {
        let (eye, view) = self.shot_origin_and_view(client)?;
        let prediction = self.prediction.as_ref()?;
        let tick = prediction.tick + 1;
        let intent = quantise_controls(client.rules(), controls, Buttons::NONE);
        let is_weapon_ready =
            prediction.avatar.after_firing(client.rules(), &intent).is_ok() || self.cheat == Cheat::RapidFire;
        let is_between_bursts =
            self.cheat == Cheat::Burst && !self.is_holding_back(tick) && !self.is_lag_switch_ready(prediction.tick);
        if self.pending_shot.is_some() || !is_weapon_ready || is_between_bursts {
            return None;
        }
        // The cast turns a negative number into 0, so only a cheat that claims a future view is moved forwards.
        let future_ticks = (-self.cheat.backdating(prediction.tick).shot_view_ticks) as u64;
        let shot = Shot { view: view.later(future_ticks), aim: controls.aim, fraction: u8::MAX };
        self.pending_shot = Some(shot);
        let probe = client.probe_at(Some(view), RewoundWorld::moment(prediction.tick, shot.fraction));
        Some(predict_shot(&probe, &prediction.avatar, tick, &intent, eye, controls.aim))
    }

    /// Reconciles the prediction with the server, forges the inputs that are due, and writes the datagram to `uplink`.
    pub(crate) fn update(&mut self, client: &ArenaClient, controls: &Controls, clock: &Clock, uplink: &mut Uplink) {
        let Some((own, arrival)) = client.server_state().zip(clock.arrival_time()) else { return };
        let mut prediction = self.prediction.take().unwrap_or_else(|| Prediction::new(own));
        prediction.reconcile(client.rules(), own, client.mover_runs());
        self.unacknowledged.retain(|input| input.tick > own.received);
        // Inputs are made early enough that a lost datagram can be repeated before the server needs them.
        let resends = clock.uplink_resends(LATE_INPUT_RISK) as f32;
        let due = self.pace.follow(clock, arrival.shifted(resends)).shifted(self.lead_ticks).tick();
        while prediction.tick < due
            && let Some(input) = self.forge_input(client, controls, &prediction, due)
        {
            prediction.play(client.rules(), input);
            self.unacknowledged.truncate(MAX_INPUTS - 1);
            self.unacknowledged.push_back(input);
        }
        self.send(client, prediction.tick, clock, uplink);
        self.prediction = Some(prediction);
    }

    /// Starts afresh with the same cheat, after the bot has reconnected.
    pub(crate) fn rejoined(&mut self) {
        *self = InputForger::new(self.cheat);
    }

    /// Returns the next input after `prediction`, with the cheat's lies in it, and starts the lag switch if it is time.
    /// `due` is the last tick that needs an input in this frame. Returns `None` if the client lacks the view to claim.
    fn forge_input(
        &mut self,
        client: &ArenaClient,
        controls: &Controls,
        prediction: &Prediction,
        due: Tick,
    ) -> Option<Input> {
        let tick = if self.pending_shot.is_some() { prediction.tick + 1 } else { prediction.next_tick(due) };
        let view = backdated_view(client, self.cheat.backdating(tick).input_view_ticks)?;
        let mut intent = quantise_controls(client.rules(), controls, Buttons::NONE);
        if self.cheat == Cheat::Abilities {
            // The cheat presses dash anew in every other input. Once its class is fixed until the next respawn, the
            // cheat also claims a different class in each input.
            intent.buttons = intent.buttons | Buttons::SPRINT | Buttons::DASH.when(tick.0.is_multiple_of(2));
            if !prediction.avatar.can_change_class {
                intent.class = Some((tick.0 % 20) as u8);
            }
        }
        if matches!(self.cheat, Cheat::Speed | Cheat::Abilities) {
            // Scale the walk up to the longest vector in the same direction that the wire format can carry.
            let largest_component =
                intent.walk.map(|component| i32::from(component).abs()).into_iter().fold(1, i32::max);
            intent.walk = intent.walk.map(|component| (i32::from(component) * 127 / largest_component) as i8);
            self.lead_ticks = (self.lead_ticks + SPEED_GAIN / (1.0 + SPEED_GAIN)).min(MAX_LEAD_TICKS);
        }
        let is_walking = intent.walk != [0; 2];
        let starts_walking = is_walking && !self.was_walking;
        self.was_walking = is_walking;
        let triggers_lag_switch = if self.cheat == Cheat::Peek { starts_walking } else { self.pending_shot.is_some() };
        if triggers_lag_switch && self.is_lag_switch_ready(tick) {
            self.lag_switch_start = Some(tick);
        }
        Some(Input { tick, intent, life: prediction.server_state.life, view, shot: self.pending_shot.take() })
    }

    /// Writes a datagram with the unacknowledged inputs, other than those that the lag switch is holding back. `newest`
    /// is the tick of the newest input.
    fn send(&mut self, client: &ArenaClient, newest: Tick, clock: &Clock, uplink: &mut Uplink) {
        // The held inputs are released as soon as the last of them exists.
        let first_held = self.lag_switch_start.filter(|_| self.is_holding_back(newest + 1));
        if self.cheat == Cheat::Burst
            && let Some(first_unsent) = first_held.or(self.lag_switch_start.filter(|_| self.is_holding_back(newest)))
            && let Some(scene) = client.scene()
        {
            // Each shot that has not been sent yet claims the newest view.
            for input in self.unacknowledged.iter_mut().filter(|input| input.tick >= first_unsent) {
                if let Some(shot) = &mut input.shot {
                    shot.view = scene.view;
                }
            }
        }
        let inputs = self.unacknowledged.iter().filter(|input| first_held.is_none_or(|first| input.tick < first));
        let mut body = Vec::new();
        Inputs::encode(self.forge_receipt(client, newest, clock), &[], inputs, &mut body);
        uplink.datagram(tag::INPUTS, &RawBody(&body));
    }

    /// Returns the acknowledgement of snapshots to send with the input for `tick`. Some cheats claim an older snapshot
    /// as their newest, and report the 16 snapshots before that one as missed.
    fn forge_receipt(&self, client: &ArenaClient, tick: Tick, clock: &Clock) -> SnapshotReceipt {
        let honest = client.receipt(clock);
        let delay_ticks = self.cheat.backdating(tick).acknowledgement_ticks;
        if delay_ticks == 0 {
            return honest;
        }
        // The server uses the claimed snapshot as its baseline for delta compression, so the cheat must name a snapshot
        // that the client has.
        let claimed = honest.newest.map(|newest| newest - delay_ticks);
        let newest = claimed.filter(|&claimed| client.picture(View::at(claimed)).is_some());
        SnapshotReceipt { newest, missed: u16::MAX, ..honest }
    }

    /// Returns whether `tick` is before the end of the latest batch of inputs that the lag switch holds back.
    fn is_holding_back(&self, tick: Tick) -> bool {
        self.lag_switch_start.is_some_and(|start| tick < start + self.cheat.held_input_count())
    }

    /// Returns whether the lag switch may begin to hold back a new batch of inputs at `tick`.
    fn is_lag_switch_ready(&self, tick: Tick) -> bool {
        let cooldown_ticks = if self.cheat == Cheat::HoldBack { 0 } else { LAG_SWITCH_COOLDOWN_TICKS };
        self.lag_switch_start.is_none_or(|start| tick >= start + self.cheat.held_input_count() + cooldown_ticks)
    }
}

/// Returns the view that is `ticks` older than the view on the client's screen, or the nearest view that the client's
/// snapshots can show. Returns `None` if the client has no such view yet.
fn backdated_view(client: &ArenaClient, ticks: f32) -> Option<View> {
    let view = client.scene()?.view;
    if ticks == 0.0 { Some(view) } else { client.view_at(view.time().shifted(-ticks)) }
}
