//! A cheat's own uplink. It looks through an honest client, throws away what that would send, and writes its own
//! inputs.

use std::collections::VecDeque;

use super::cheat::Cheat;
use crate::arena::client::{LATENESS_RISK, Prediction, foresee, intent};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::{Input, Shot};
use crate::arena::wire::{Inputs, MAX_INPUTS, SnapshotReceipt, tag};
use crate::arena::{ArenaClient, Buttons, Controls, Fired};
use crate::mode::Uplink;
use crate::protocol::RawBody;
use crate::time::{Clock, Pace, Tick, View};

/// A `speed` cheat gains half a tick in each, and stops before the lead at which the room would refuse its inputs.
const SPEED_GAIN: f32 = 0.5;
const MOST_LEAD_TICKS: f32 = 40.0;
/// A lag switch rests for this long, so that the room can work off its debt.
const REST_TICKS: u64 = 40;

#[derive(Debug)]
pub(crate) struct Forger {
    pub(crate) cheat: Cheat,
    pace: Pace,
    lead: f32,
    prediction: Option<Prediction>,
    unacknowledged: VecDeque<Input>,
    click: Option<Shot>,
    /// The first input that the lag switch holds back, or last held.
    switched: Option<Tick>,
    was_walking: bool,
}

impl Forger {
    pub(crate) fn new(cheat: Cheat) -> Forger {
        Forger {
            cheat,
            pace: Pace::default(),
            lead: 0.0,
            prediction: None,
            unacknowledged: VecDeque::new(),
            click: None,
            switched: None,
            was_walking: false,
        }
    }

    /// Where its next shot would start, and the picture to aim into.
    pub(crate) fn vantage(&self, client: &ArenaClient) -> Option<([f32; 3], View)> {
        let prediction = self.prediction.as_ref()?;
        let seen = older(client, self.cheat.backdating(prediction.tick).shot.max(0.0))?;
        let stretched = View::new(seen.from() - View::MAX_SPAN.into(), seen.from(), u8::MAX);
        let stretched = stretched.filter(|&view| self.cheat == Cheat::Stretch && client.picture(view).is_some());
        Some((prediction.avatar.eye(client.rules(), u8::MAX), stretched.unwrap_or(seen)))
    }

    /// Puts a shot in the next input, unless one is there or, for most cheats, the weapon would refuse it.
    pub(crate) fn fire(&mut self, client: &ArenaClient, controls: &Controls) -> Option<Fired> {
        let ((eye, view), prediction) = self.vantage(client).zip(self.prediction.as_ref())?;
        let (tick, intent, aim) = (prediction.tick + 1, intent(client.rules(), controls, Buttons::NONE), controls.aim);
        let is_ready =
            prediction.avatar.after_firing(client.rules(), &intent).is_ok() || self.cheat == Cheat::RapidFire;
        let rests =
            self.cheat == Cheat::Burst && !self.is_switched(prediction.tick + 1) && !self.is_rested(prediction.tick);
        if self.click.is_some() || !is_ready || rests {
            return None;
        }
        let (shot, ahead) = (Shot { view, aim, fraction: u8::MAX }, -self.cheat.backdating(prediction.tick).shot);
        self.click = Some(Shot { view: view.later(ahead as u64), ..shot });
        let probe = client.probe_of(Some(view), RewoundWorld::moment(prediction.tick, shot.fraction));
        Some(foresee(&probe, &prediction.avatar, (tick, &intent), eye, aim))
    }

    pub(crate) fn update(&mut self, client: &ArenaClient, controls: &Controls, clock: &Clock, uplink: &mut Uplink) {
        let Some((own, arrival)) = client.own().zip(clock.arrival_time()) else { return };
        let mut prediction = self.prediction.take().unwrap_or_else(|| Prediction::new(own));
        prediction.reconcile(client.rules(), own, client.runs());
        self.unacknowledged.retain(|input| input.tick > own.received);
        let resends = clock.uplink_resends(LATENESS_RISK) as f32;
        let due = self.pace.follow(clock, arrival.shifted(resends)).shifted(self.lead).tick();
        while prediction.tick < due
            && let Some(input) = self.forge(client, controls, &prediction, due)
        {
            prediction.play(client.rules(), input);
            self.unacknowledged.truncate(MAX_INPUTS - 1);
            self.unacknowledged.push_back(input);
        }
        self.send(client, prediction.tick, clock, uplink);
        self.prediction = Some(prediction);
    }

    pub(crate) fn rejoined(&mut self) {
        *self = Forger::new(self.cheat);
    }

    fn forge(&mut self, client: &ArenaClient, controls: &Controls, last: &Prediction, due: Tick) -> Option<Input> {
        let tick = if self.click.is_some() { last.tick + 1 } else { last.next_tick(due) };
        let (view, mut intent) =
            (older(client, self.cheat.backdating(tick).view)?, intent(client.rules(), controls, Buttons::NONE));
        if self.cheat == Cheat::Abilities {
            // A new press of dash in every other input, and from its first step on another class in each.
            intent.buttons = intent.buttons | Buttons::SPRINT | Buttons::DASH.when(tick.0.is_multiple_of(2));
            intent.class = if last.avatar.may_choose { intent.class } else { Some((tick.0 % 20) as u8) };
        }
        if matches!(self.cheat, Cheat::Speed | Cheat::Abilities) {
            // The longest vector that the wire can carry in that direction.
            let longest = intent.walk.map(|part| i32::from(part).abs()).into_iter().fold(1, i32::max);
            intent.walk = intent.walk.map(|part| (i32::from(part) * 127 / longest) as i8);
            self.lead = (self.lead + SPEED_GAIN / (1.0 + SPEED_GAIN)).min(MOST_LEAD_TICKS);
        }
        let is_walking = intent.walk != [0; 2];
        let sets_off = !std::mem::replace(&mut self.was_walking, is_walking) && is_walking;
        if self.is_rested(tick) && if self.cheat == Cheat::Peek { sets_off } else { self.click.is_some() } {
            self.switched = Some(tick);
        }
        Some(Input { tick, intent, life: last.own.life, view, shot: self.click.take() })
    }

    fn send(&mut self, client: &ArenaClient, newest: Tick, clock: &Clock, uplink: &mut Uplink) {
        let held_from = self.switched.filter(|_| self.is_switched(newest + 1));
        if self.cheat == Cheat::Burst
            && let Some((first, scene)) =
                held_from.or(self.switched.filter(|_| self.is_switched(newest))).zip(client.scene())
        {
            // Each shot that has not gone yet is given the newest picture.
            let held = self.unacknowledged.iter_mut().filter(|input| input.tick >= first);
            held.filter_map(|input| input.shot.as_mut()).for_each(|shot| shot.view = scene.view);
        }
        let inputs = self.unacknowledged.iter().filter(|input| held_from.is_none_or(|first| input.tick < first));
        let (delay, receipt) = (self.cheat.backdating(newest).acknowledgement, client.receipt(clock));
        // The cheat lies about which snapshot is its newest. It must still name one that it has, to decode the next ones.
        let claimed =
            receipt.newest.map(|newest| newest - delay).filter(|&tick| client.picture(View::at(tick)).is_some());
        let receipt =
            if delay == 0 { receipt } else { SnapshotReceipt { newest: claimed, missed: u16::MAX, ..receipt } };
        let mut body = Vec::new();
        Inputs::encode(receipt, &[], inputs, &mut body);
        uplink.datagram(tag::INPUTS, &RawBody(&body));
    }

    /// Whether the input for `tick` is one of those that go together.
    fn is_switched(&self, tick: Tick) -> bool {
        self.switched.is_some_and(|first| tick < first + self.cheat.withholds())
    }

    fn is_rested(&self, tick: Tick) -> bool {
        let rest = if self.cheat == Cheat::HoldBack { 0 } else { REST_TICKS };
        self.switched.is_none_or(|first| tick >= first + self.cheat.withholds() + rest)
    }
}

/// The picture `ticks` before the one on screen.
fn older(client: &ArenaClient, ticks: f32) -> Option<View> {
    let view = client.scene()?.view;
    if ticks == 0.0 { Some(view) } else { client.view_at(view.time().shifted(-ticks)) }
}
