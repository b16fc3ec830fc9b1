//! The client half of the arena: predicts the local player, interpolates the others, and sends inputs and shots.

mod api;
mod interpolation;
mod prediction;
mod scene;

use std::collections::VecDeque;
use std::sync::Arc;

use glam::Vec2;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::api::{Controls, Details, Event, Fired, Me, Reply, Scene};
use self::interpolation::Interpolation;
pub(super) use self::prediction::Prediction;
use super::REVISION;
use super::class::Class;
use super::devices::{Mover, Volume};
use super::pawn::Pawn;
use super::rules::Rules;
use super::settings::Weapon;
use super::sight::Sight;
use super::state::Buttons;
use super::trace::Trace;
use super::weapon::pellets;
use super::wire::{Input, Inputs, Intent, Own, Shot, Snapshot, tag};
use crate::geometry::{Aim, Level, Ray};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice, Player, Welcome, put_message, put_message_with};
use crate::rewind::{Hitboxes, Impact, Picture, Run, VoidReason};
use crate::time::{Clock, Pace, SUBTICKS, Tick, View, ViewTime};

/// The share of inputs that may come late. A late one is still played exactly, so this only buys smoothness.
pub(super) const LATENESS_RISK: f32 = 0.005;
/// After this long with no snapshot, inputs go out only now and then. At full rate they would fill QUIC's window, and
/// its backed-off probes would then prolong the outage by seconds.
const OUTAGE_TICKS: f64 = 30.0;
const OUTAGE_INTERVAL_TICKS: i64 = 12;
/// Past this many unread events, the oldest are dropped.
const MAX_EVENTS: usize = 1 << 16;

/// One client of an arena room.
///
/// In each frame, call [`set_controls`](Self::set_controls) and [`fire`](Self::fire) with what the player did, then
/// update the connection, then draw the [`scene`](Self::scene) and take the [events](Self::next_event).
#[derive(Debug)]
#[doc(alias("client-side prediction", "reconciliation", "entity interpolation"))]
pub struct ArenaClient {
    rules: Arc<Rules>,
    player: Player,
    predicts_movement: bool,
    interpolation: Interpolation,
    prediction: Option<Prediction>,
    pace: Pace,
    controls: Controls,
    /// What has been pressed since the last input, though it may be up again.
    pressed: Buttons,
    click: Option<Click>,
    scene: Option<Scene>,
    /// How far through its last move the local player is drawn.
    fraction: u8,
    /// The same as a time, at which the movers are drawn.
    moment: ViewTime,
    /// The life in which it is drawn.
    life: u8,
    updated_at: i64,
    sent_at: i64,
    events: VecDeque<Event>,
    dropped_events: u64,
    outgoing: Vec<u8>,
}

/// A shot that waits for the next input. Its tick is its number, so it keeps it however late that input is made.
#[derive(Clone, Copy, Debug)]
struct Click {
    tick: Tick,
    weapon: u8,
    /// The life at the click. By the time of its input the player may have been put at a spawn, which it never aimed
    /// from.
    life: u8,
    shot: Shot,
}

impl ArenaClient {
    /// A client for the room that sent `welcome`.
    pub fn new(welcome: &Welcome) -> Result<ArenaClient, Incompatible> {
        ArenaClient::with_any_pawn(welcome, None)
    }

    /// A client for a room whose [`Objective::pawn`](super::Objective::pawn) is `pawn`. In a room that has the stock
    /// movement it predicts that.
    pub fn with_pawn(welcome: &Welcome, pawn: Arc<dyn Pawn>) -> Result<ArenaClient, Incompatible> {
        ArenaClient::with_any_pawn(welcome, Some(pawn))
    }

    pub(super) fn with_any_pawn(welcome: &Welcome, pawn: Option<Arc<dyn Pawn>>) -> Result<ArenaClient, Incompatible> {
        let rules = Arc::new(Rules::from_welcome(welcome, pawn)?);
        Ok(ArenaClient {
            player: welcome.player.clone(),
            predicts_movement: welcome.revision == REVISION && rules.has_the_rooms_pawn(),
            interpolation: Interpolation::new(rules.slots()),
            prediction: None,
            pace: Pace::default(),
            controls: Controls::default(),
            pressed: Buttons::NONE,
            click: None,
            scene: None,
            fraction: 0,
            moment: ViewTime::default(),
            life: 0,
            updated_at: 0,
            sent_at: 0,
            events: VecDeque::new(),
            dropped_events: 0,
            outgoing: Vec::new(),
            rules,
        })
    }

    /// What the player holds from now on.
    pub fn set_controls(&mut self, controls: Controls) {
        self.pressed = self.pressed | controls.held().without(self.controls.held() | Buttons::CROUCH | Buttons::SPRINT);
        self.controls = controls;
    }

    /// Fires along the controls' aim, into the [`scene`](Self::scene) as it is now. Call it before this frame's update,
    /// while that scene is still the one on screen. An error says why the weapon cannot fire; before there is a
    /// scene, that is [`VoidReason::DeadShooter`].
    pub fn fire(&mut self) -> Result<Fired, VoidReason> {
        let scene = self.scene.as_ref().ok_or(VoidReason::DeadShooter)?;
        let me = scene.me.filter(|me| me.health > 0);
        let (me, prediction) = me.zip(self.prediction.as_ref()).ok_or(VoidReason::DeadShooter)?;
        if self.click.is_some() {
            return Err(VoidReason::Cooldown);
        }
        let arms = prediction.avatar.after_firing(&self.rules, &intent(&self.rules, &self.controls, self.pressed))?;
        let (tick, shot) =
            (prediction.tick + 1, Shot { view: scene.view, aim: self.controls.aim, fraction: self.fraction });
        self.click = Some(Click { tick, weapon: arms.weapon, life: self.life, shot });
        Ok(self.foresee(tick, me.eye, shot))
    }

    /// What to draw. `None` until the first snapshots have come.
    pub fn scene(&self) -> Option<&Scene> {
        self.scene.as_ref()
    }

    /// The player under the crosshair in the scene, were it aimed along `aim`.
    pub fn under_crosshair(&self, aim: Aim) -> Option<Impact> {
        let scene = self.scene.as_ref()?;
        self.trace(&self.sight(scene.view)?, &Ray { origin: scene.me?.eye, direction: aim.direction() })
    }

    /// The oldest event that has not been taken.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Sends the room's objective a message, once and in order. `tag` starts at
    /// [`FIRST_OBJECTIVE_TAG`](super::FIRST_OBJECTIVE_TAG).
    pub fn send<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        put_message(&mut self.outgoing, tag, body);
    }

    /// How many events were dropped because 65,536 were waiting to be taken.
    pub fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    /// Whether the local player's movement is predicted. It is not if the server runs another revision of the rules
    /// or of the pawn.
    pub fn predicts_movement(&self) -> bool {
        self.predicts_movement
    }

    /// The level's collision mesh.
    pub fn level(&self) -> &Level {
        &self.rules.level
    }

    /// The parts of each stance.
    pub fn hitboxes(&self) -> &Hitboxes {
        &self.rules.hitboxes
    }

    /// The room's classes, by number, each with its movement settings.
    pub fn classes(&self) -> &[Class] {
        &self.rules.classes
    }

    /// The room's lifts and doors, by number. [`Scene::movers`] says where each is.
    pub fn movers(&self) -> &[Mover] {
        &self.rules.terms.devices.movers
    }

    /// The room's pads, teleporters, ladders and other volumes.
    pub fn volumes(&self) -> &[Volume] {
        &self.rules.terms.devices.volumes
    }

    /// The arena's keys of the room's config, with their defaults filled in, as any type that has some of them.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        serde_json::to_value(self.rules.settings()).and_then(serde_json::from_value).map_err(|_| Malformed)
    }

    /// The settings of the room's [`Objective`](super::Objective).
    pub fn objective<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules.terms.objective).map_err(|_| Malformed)
    }

    pub(super) fn player(&self) -> &Player {
        &self.player
    }

    pub(super) fn rules(&self) -> &Rules {
        &self.rules
    }

    pub(super) fn newest_snapshot(&self) -> Option<Tick> {
        self.interpolation.history.newest()
    }

    /// What the shot in the input for `tick` meets on this client, with the weapon in hand.
    pub(super) fn foresee(&self, tick: Tick, origin: [f32; 3], shot: Shot) -> Fired {
        let directions = pellets(self.weapon(), shot.aim, self.player.id, tick.0);
        let rays = directions.map(|direction| Ray { origin, direction });
        let sight =
            Sight::new(&self.rules, &self.interpolation.history, shot.view, Sight::moment(tick - 1, shot.fraction));
        let met = |ray: &Ray| self.trace(sight.as_ref()?, ray);
        Fired { shot: tick.0, pellets: rays.map(|ray| (ray, met(&ray))).collect() }
    }

    /// `view`, with the movers as they are drawn now.
    pub(super) fn sight(&self, view: View) -> Option<Sight<'_>> {
        Sight::new(&self.rules, &self.interpolation.history, view, self.moment)
    }

    /// The movers' runs, as the server last told them.
    pub(super) fn runs(&self) -> &[Run] {
        self.newest_snapshot().map_or(&[], |tick| self.interpolation.history.runs(tick))
    }

    pub(super) fn picture(&self, view: View) -> Option<Picture<'_>> {
        self.interpolation.history.picture(view)
    }

    pub(super) fn view_at(&self, time: ViewTime) -> Option<View> {
        self.interpolation.view_at(time)
    }

    /// The server's latest word on the local player.
    pub(super) fn own(&self) -> Option<Own> {
        self.prediction.as_ref().map(|prediction| prediction.own)
    }

    /// The tick of the newest input, which [`Me::state`] follows. `None` for a spectator.
    pub fn predicted_tick(&self) -> Option<Tick> {
        Some(self.prediction.as_ref()?.tick)
    }

    /// How often the server's word on the local player was not as predicted, since the connection was last made.
    pub fn corrections(&self) -> u64 {
        self.prediction.as_ref().map_or(0, |prediction| prediction.corrections)
    }

    /// The one that the next input will hold.
    fn weapon(&self) -> &Weapon {
        let intent = intent(&self.rules, &self.controls, self.pressed);
        let class = self.prediction.as_ref().map_or(0, |prediction| prediction.avatar.class_for(&self.rules, &intent));
        self.rules.weapon(self.rules.weapon_for(class, intent.weapon))
    }

    fn trace(&self, sight: &Sight<'_>, ray: &Ray) -> Option<Impact> {
        Trace::of(&self.rules, sight, ray, self.weapon().range, |id| id != self.player.id).target
    }

    fn take_snapshot(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        let mut body = message.reader();
        let snapshot = Snapshot::take(&mut body)?;
        let is_newest = self.interpolation.take(&snapshot, &mut body)?;
        if let Some(own) = snapshot.own.filter(|_| is_newest) {
            let runs = self.interpolation.history.runs(snapshot.tick);
            self.prediction.get_or_insert_with(|| Prediction::new(own)).reconcile(&self.rules, own, runs);
        }
        Ok(())
    }

    /// Makes the inputs that are due, and returns whether there were any.
    fn make_inputs(&mut self, clock: &Clock, view: View) -> bool {
        let Some((arrival, prediction)) = clock.arrival_time().zip(self.prediction.as_mut()) else { return false };
        let lead = clock.uplink_resends(LATENESS_RISK) as f32;
        let time = self.pace.follow(clock, arrival.shifted(lead));
        let (made_any, alive) = (time.tick() > prediction.tick, prediction.own.health > 0);
        while time.tick() > prediction.tick {
            let click = self.click.take();
            let tick = click.map_or(prediction.next_tick(time.tick()), |click| click.tick);
            let mut intent = intent(&self.rules, &self.controls, std::mem::take(&mut self.pressed));
            intent.weapon = click.map_or(intent.weapon, |click| click.weapon);
            if !alive {
                (intent.walk, intent.buttons) = ([0; 2], Buttons::NONE);
            }
            let (life, shot) = click.map_or((prediction.own.life, None), |click| (click.life, Some(click.shot)));
            prediction.play(&self.rules, Input { tick, intent, life, view, shot });
        }
        if time.tick() == prediction.tick {
            self.fraction = time.fraction();
        }
        made_any
    }

    fn compose(&mut self, view: View) {
        let (rules, history, prediction) = (&*self.rules, &self.interpolation.history, self.prediction.as_ref());
        let moment = prediction.map_or(view.time(), |prediction| Sight::moment(prediction.tick, self.fraction));
        let Some(sight) = Sight::new(rules, history, view, moment) else { return };
        (self.moment, self.life) = (moment, prediction.map_or(0, |prediction| prediction.own.life));
        let scene = self.scene.get_or_insert_default();
        scene.view = view;
        scene.fill(rules, history, &sight, self.player.id);
        scene.me = prediction.map(|Prediction { own, avatar, offset, .. }| match self.predicts_movement {
            true => Me { offset: offset.to_array(), ..Me::new(rules, own, avatar, self.fraction) },
            false => Me::new(rules, own, &own.avatar, self.fraction),
        });
    }

    fn queue(&mut self, event: Event) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
            self.dropped_events += 1;
        }
        self.events.push_back(event);
    }
}

impl ClientHalf for ArenaClient {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        if message.tag == tag::SNAPSHOT {
            return self.take_snapshot(message);
        }
        Event::decode(message)?.into_iter().for_each(|event| self.queue(event));
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) {
        self.queue(Event::Notice(notice.clone()));
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        uplink.stream.append(&mut self.outgoing);
        let passed = clock.now() - std::mem::replace(&mut self.updated_at, clock.now());
        if let Some(prediction) = &mut self.prediction {
            prediction.fade_offset(passed as f32 / SUBTICKS as f32);
        }
        let Some(view) = self.interpolation.advance(clock) else { return };
        let made_inputs = self.make_inputs(clock, view);
        // Until the first round trip there is no tick for a shot to ride in.
        if clock.arrival_time().is_some() {
            self.compose(view);
        }
        let silent_for = |(heard, newest): (ViewTime, Tick)| heard.since(newest.into());
        let cut_off = clock.heard_time().zip(self.interpolation.history.newest()).map(silent_for) > Some(OUTAGE_TICKS);
        let interval = if cut_off { OUTAGE_INTERVAL_TICKS } else { i64::from(!made_inputs) };
        if clock.now() - self.sent_at >= interval * SUBTICKS {
            self.sent_at = clock.now();
            let inputs = self.prediction.iter().flat_map(Prediction::unacknowledged);
            let acknowledged = self.interpolation.history.newest();
            put_message_with(&mut uplink.datagram, tag::INPUTS, |body| Inputs::put(acknowledged, inputs, body));
        }
    }

    fn rejoined(&mut self) {
        self.interpolation = Interpolation::new(self.rules.slots());
        (self.prediction, self.click, self.scene) = (None, None, None);
    }
}

/// It has only what the room can use, since a server of the first form refuses the rest.
pub(super) fn intent(rules: &Rules, controls: &Controls, pressed: Buttons) -> Intent {
    let walk =
        (Vec2::from(controls.walk).clamp_length_max(1.0) * 127.0).to_array().map(|part| libm::roundf(part) as i8);
    let (stock, own) = (controls.held() | pressed).parts();
    let buttons = Buttons::from_parts(stock, if rules.terms.pawn.is_some() { own } else { 0 });
    let class = controls.class.filter(|&class| rules.classes.len() > 1 && rules.is_class(class));
    Intent { walk, aim: controls.aim, buttons, weapon: controls.weapon, class }
}
