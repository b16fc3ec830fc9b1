//! The client half of the arena: predicts the local player, interpolates the others, and sends inputs and shots.

mod api;
mod effects;

mod events;
mod firing;
mod flight;
mod interpolation;
mod killcam;
mod prediction;
mod room;
mod scene;
mod scoreboard;
mod snapshots;

use std::collections::VecDeque;
use std::sync::Arc;

use glam::Vec2;
use serde::Serialize;

pub use self::api::{Controls, Details, Effect, Fired, Me, NotSent, Pellet, Projectile, Scene};
use self::effects::Effects;
pub use self::events::{Event, Reply};
pub(crate) use self::firing::foresee;
use self::firing::{AimedMessages, Click};
use self::interpolation::Interpolation;
pub use self::killcam::{Killcam, KillcamFrame};
pub(crate) use self::prediction::Prediction;
pub use self::scoreboard::{Row, Scoreboard};
use crate::arena::config::Weapon;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::probe::Probe;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::{Input, Intent, Shot};
use crate::arena::movement::pawn::Pawn;
use crate::arena::movement::state::Buttons;
use crate::arena::rules::Rules;
use crate::arena::weapons::Ammunition;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::{Inputs, MAX_CLIP_BYTES, OwnState, SnapshotReader, SnapshotReceipt, tag};

use crate::geometry::{Aim, Ray};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice, Player, RawBody, Reader, Welcome};
use crate::rewind::{Impact, MoverRun, Outcome, Picture, VoidReason};
use crate::time::{Clock, Pace, SUBTICKS, Tick, View, ViewTime};

/// The share of inputs that may come late. A late one is still played exactly, so this only buys smoothness.
pub(crate) const LATENESS_RISK: f32 = 0.005;
/// The share of effects that may come after their frames.
const LATE_EFFECT_RISK: f32 = 0.0005;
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
    scoreboard: Scoreboard,
    /// The pieces of a killcam so far.
    clip: Vec<u8>,
    predicts_movement: bool,
    interpolation: Interpolation,
    prediction: Option<Prediction>,
    pace: Pace,
    controls: Controls,
    /// What has been pressed since the last input, though it may be up again.
    pressed: Buttons,
    click: Option<Click>,
    aimed: AimedMessages,
    /// `None` if the game wants none.
    effects: Option<Effects>,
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
    /// The messages for the stream that the next update sends, each as its tag and its body.
    outgoing: Vec<(u8, Vec<u8>)>,
    /// The body of the last inputs message. It is kept so that a steady frame allocates nothing.
    encoded_inputs: Vec<u8>,
    /// A tag that the game has tried to send, and that belongs to the arena.
    refused_tag: Option<u8>,
}

impl ArenaClient {
    /// A client for the room that sent `welcome`.
    pub fn new(welcome: &Welcome) -> Result<ArenaClient, Incompatible> {
        ArenaClient::with_any_pawn(welcome, None)
    }

    /// A client for a room whose [`Objective::pawn`](crate::arena::Objective::pawn) is `pawn`. In a room that has the stock
    /// movement it predicts that.
    pub fn with_pawn(welcome: &Welcome, pawn: Arc<dyn Pawn>) -> Result<ArenaClient, Incompatible> {
        ArenaClient::with_any_pawn(welcome, Some(pawn))
    }

    pub(crate) fn with_any_pawn(welcome: &Welcome, pawn: Option<Arc<dyn Pawn>>) -> Result<ArenaClient, Incompatible> {
        let rules = Arc::new(Rules::from_welcome(welcome, pawn)?);
        Ok(ArenaClient {
            player: welcome.player.clone(),
            scoreboard: Scoreboard::new(rules.settings().teams),
            clip: Vec::new(),
            predicts_movement: rules.has_the_rooms_pawn(),
            interpolation: Interpolation::new(&rules),
            prediction: None,
            pace: Pace::default(),
            controls: Controls::default(),
            pressed: Buttons::NONE,
            click: None,
            aimed: AimedMessages::default(),
            effects: Some(Effects::new(welcome.player.id)),
            scene: None,
            fraction: 0,
            moment: ViewTime::default(),
            life: 0,
            updated_at: 0,
            sent_at: 0,
            events: VecDeque::new(),
            dropped_events: 0,
            outgoing: Vec::new(),
            encoded_inputs: Vec::new(),
            refused_tag: None,
            rules,
        })
    }

    /// What the player holds from now on.
    pub fn set_controls(&mut self, controls: Controls) {
        self.pressed = self.pressed
            | controls.held().without(self.controls.held() | Buttons::CROUCH | Buttons::SPRINT | Buttons::SIGHTS);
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
        let intent = intent(&self.rules, &self.controls, self.pressed);
        let arms = prediction.avatar.after_firing(&self.rules, &intent)?;
        let (tick, shot) =
            (prediction.tick + 1, Shot { view: scene.view, aim: self.controls.aim, fraction: self.fraction });
        self.click = Some(Click { tick, weapon: arms.weapon, life: self.life, shot });
        let fired = foresee(&self.probe(), &prediction.avatar, (tick, &intent), me.eye, shot.aim);
        if let Some(effects) = &mut self.effects {
            effects.fire(&self.rules, &fired, shot.view.time(), self.moment);
        }
        Ok(fired)
    }

    /// Sends the room's objective a message of up to 128 bytes, with the scene as it is now and the controls' aim, for
    /// [`Objective::receive_aimed`](crate::arena::Objective::receive_aimed). Call it where you would [`fire`](Self::fire). It
    /// travels with the inputs, so it comes as promptly as a shot, and once.
    pub fn send_aimed<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) -> Result<(), NotSent> {
        let (scene, prediction) = self.scene.as_ref().zip(self.prediction.as_ref()).ok_or(NotSent::NoPlayer)?;
        let shot = Shot { view: scene.view, aim: self.controls.aim, fraction: self.fraction };
        self.aimed.add(prediction.tick + 1, shot, tag, body)
    }

    /// Whether scenes have effects and projectiles, as they do at first. A client that draws nothing saves their bytes.
    pub fn set_effects(&mut self, wanted: bool) {
        self.effects = wanted.then(|| self.effects.take().unwrap_or_else(|| Effects::new(self.player.id)));
    }

    /// The scene, to cast or overlap against.
    pub fn probe(&self) -> Probe<'_> {
        self.probe_of(self.scene.as_ref().map(|scene| scene.view), self.moment)
    }

    /// What the local player has left for a weapon, as predicted, if it has that weapon.
    pub fn ammunition(&self, weapon: u8) -> Option<Ammunition> {
        self.prediction.as_ref()?.avatar.ammunition(&self.rules, weapon)
    }

    /// What to draw. `None` until the first snapshots have come.
    pub fn scene(&self) -> Option<&Scene> {
        self.scene.as_ref()
    }

    /// The others as they were at `time`, with no `me` and no effects. `None` unless the last second's snapshots span it.
    pub fn scene_at(&self, time: ViewTime) -> Option<Scene> {
        let view = self.view_at(time).filter(|view| view.time().since(time).abs() < 0.1)?;
        let mut scene = Scene { view, ..Scene::default() };
        scene.fill(&self.rules, &self.interpolation.snapshots, &self.sight_at(view, time)?, self.player.id);
        Some(scene)
    }

    /// The player under the crosshair in the scene, were it aimed along `aim`.
    pub fn under_crosshair(&self, aim: Aim) -> Option<Impact> {
        let ray = Ray { origin: self.scene.as_ref()?.me?.eye, direction: aim.direction() };
        self.probe().trace(&ray, self.weapon().range).victim?.on_player()
    }

    /// The oldest event that has not been taken.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// How many events were dropped because 65,536 were waiting to be taken.
    pub fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    /// Whether the local player's movement is predicted. It is not if this client lacks the room's pawn, or has
    /// another revision of it.
    pub fn predicts_movement(&self) -> bool {
        self.predicts_movement
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    pub(crate) fn newest_snapshot(&self) -> Option<Tick> {
        self.interpolation.history().newest()
    }

    /// Returns a probe of `view`, with the movers at `moment`. It meets only the players that the server would let a shot hit.
    pub(crate) fn probe_of(&self, view: Option<View>, moment: ViewTime) -> Probe<'_> {
        Probe {
            rules: &self.rules,
            sight: view.and_then(|view| self.sight_at(view, moment)),
            viewer: self.prediction.as_ref().map(|_| self.player.id),
            visible: view.map_or(PlayerSet::NONE, |view| self.interpolation.snapshots.exact_players(view)),
        }
    }

    /// Returns what the next inputs message says of the snapshots that have come.
    pub(crate) fn receipt(&self, clock: &Clock) -> SnapshotReceipt {
        let cue_copies = if self.effects.is_some() { 1 + clock.downlink_resends(LATE_EFFECT_RISK) as u8 } else { 0 };
        SnapshotReceipt { newest: self.newest_snapshot(), missed: self.interpolation.snapshots.missed, cue_copies }
    }

    /// `view`, with the movers as they are drawn now.
    pub(crate) fn sight(&self, view: View) -> Option<RewoundWorld<'_>> {
        self.sight_at(view, self.moment)
    }

    pub(crate) fn sight_at(&self, view: View, moment: ViewTime) -> Option<RewoundWorld<'_>> {
        RewoundWorld::new(&self.rules, self.interpolation.history(), view, moment)
    }

    /// The movers' runs, as the server last told them.
    pub(crate) fn runs(&self) -> &[MoverRun] {
        self.newest_snapshot().map_or(&[], |tick| self.interpolation.history().runs(tick))
    }

    pub(crate) fn picture(&self, view: View) -> Option<Picture<'_>> {
        self.interpolation.history().picture(view)
    }

    pub(crate) fn view_at(&self, time: ViewTime) -> Option<View> {
        self.interpolation.view_at(time)
    }

    /// The server's latest word on the local player.
    pub(crate) fn own(&self) -> Option<OwnState> {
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
    pub(crate) fn weapon(&self) -> &Weapon {
        let intent = intent(&self.rules, &self.controls, self.pressed);
        self.rules
            .weapon(self.prediction.as_ref().map_or(intent.weapon, |it| it.avatar.weapon_for(&self.rules, &intent)))
    }

    fn take_snapshot(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        let snapshot = SnapshotReader::new(message.body)?;
        let head = snapshot.head;
        let is_newest = self.interpolation.take(snapshot)?;
        if let Some(mut own) = head.own.filter(|_| is_newest) {
            own.avatar.id = self.player.id;
            self.aimed.0.retain(|message| message.tick > own.received);
            let runs = self.interpolation.history().runs(head.tick);
            self.prediction.get_or_insert_with(|| Prediction::new(own)).reconcile(&self.rules, own, runs);
        }
        Ok(())
    }

    fn take_clip(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        let (is_last, piece): (bool, &[u8]) = message.decode_whole()?;
        if self.clip.len() + piece.len() > MAX_CLIP_BYTES {
            return Err(Malformed);
        }
        self.clip.extend_from_slice(piece);
        if is_last {
            let killcam = Killcam::read(&self.rules, Reader(&std::mem::take(&mut self.clip)))?;
            self.queue(Event::Killcam(killcam));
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
            let promised = click.map(|click| click.tick).or(self.aimed.waiting(prediction.tick));
            let tick = promised.unwrap_or(prediction.next_tick(time.tick()));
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
        let (rules, prediction) = (&*self.rules, self.prediction.as_ref());
        let moment = prediction.map_or(view.time(), |prediction| RewoundWorld::moment(prediction.tick, self.fraction));
        let Some(sight) = RewoundWorld::new(rules, self.interpolation.history(), view, moment) else { return };
        (self.moment, self.life) = (moment, prediction.map_or(0, |prediction| prediction.own.life));
        let scene = self.scene.get_or_insert_default();
        scene.view = view;
        scene.fill(rules, &self.interpolation.snapshots, &sight, self.player.id);
        scene.me = prediction.map(|Prediction { own, avatar, offset, .. }| match self.predicts_movement {
            true => Me { offset: offset.to_array(), ..Me::new(rules, own, avatar, self.fraction) },
            false => Me::new(rules, own, &own.avatar, self.fraction),
        });
        match &mut self.effects {
            Some(effects) => effects.show(rules, &self.interpolation, scene),
            None => (scene.effects, scene.projectiles) = Default::default(),
        }
    }

    fn queue(&mut self, event: Event) {
        if let (Event::Verdict(reply), Some(effects)) = (&event, &mut self.effects)
            && matches!(reply.outcome, Outcome::Void(_))
            && (reply.hit, reply.further) == (None, 0)
        {
            effects.refused(reply.shot, reply.pellet);
        }
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
            self.dropped_events += 1;
        }
        self.events.push_back(event);
    }
}

impl ClientHalf for ArenaClient {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (message.tag, self.interpolation.current.zip(self.effects.as_mut())) {
            (tag::SNAPSHOT, _) => self.take_snapshot(message),

            (tag::CUES, Some((tick, effects))) => effects.take(tick, message.reader()),
            (tag::CUES, None) => Ok(()),
            (tag::KILLCAM, _) => self.take_clip(message),
            _ => {
                self.scoreboard.receive(message)?;
                Event::decode(&self.rules, message).map(|event| event.into_iter().for_each(|event| self.queue(event)))
            }
        }
    }

    fn notice(&mut self, notice: &Notice) {
        self.scoreboard.notice(notice);
        if let Some(row) = self.scoreboard.row(self.player.id) {
            self.player.team = row.player.team;
        }
        self.queue(Event::Notice(notice.clone()));
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        for (tag, body) in self.outgoing.drain(..) {
            uplink.event(tag, &RawBody(&body));
        }
        if let Some(tag) = self.refused_tag.take() {
            uplink.refuse_tag(tag, FIRST_OBJECTIVE_TAG);
        }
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
        let cut_off =
            clock.heard_time().zip(self.interpolation.history().newest()).map(silent_for) > Some(OUTAGE_TICKS);
        let interval = if cut_off { OUTAGE_INTERVAL_TICKS } else { i64::from(!made_inputs) };
        if clock.now() - self.sent_at >= interval * SUBTICKS {
            self.sent_at = clock.now();
            let inputs = self.prediction.iter().flat_map(Prediction::unacknowledged);
            Inputs::encode(self.receipt(clock), &self.aimed.0, inputs, &mut self.encoded_inputs);
            uplink.datagram(tag::INPUTS, &RawBody(&self.encoded_inputs));
        }
    }

    fn rejoined(&mut self) {
        self.interpolation = Interpolation::new(&self.rules);
        (self.aimed, self.effects) =
            (AimedMessages::default(), self.effects.as_ref().map(|_| Effects::new(self.player.id)));
        (self.prediction, self.click, self.scene) = (None, None, None);
        (self.scoreboard, self.clip) = (Scoreboard::new(self.rules.settings().teams), Vec::new());
    }

    /// With no way to make the game's pawn again, it keeps the one that it has.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        let pawn = self.rules.own_pawn.clone();
        self.remake_for_map(welcome, |welcome| ArenaClient::with_any_pawn(welcome, pawn))
    }

    /// It keeps its controls and its events, and takes the pawn that `make_half` gives it for the new map.
    fn remake_for_map(
        &mut self,
        welcome: &Welcome,
        make_half: impl FnOnce(&Welcome) -> Result<ArenaClient, Incompatible>,
    ) -> Result<(), Incompatible> {
        let last = std::mem::replace(self, make_half(welcome)?);
        (self.controls, self.events, self.dropped_events) = (last.controls, last.events, last.dropped_events);
        self.set_effects(last.effects.is_some());
        self.queue(Event::MapChanged);
        Ok(())
    }
}

/// Returns the intent of a player who holds `controls`, and who has also `pressed` some buttons since the last input.
pub(crate) fn intent(rules: &Rules, controls: &Controls, pressed: Buttons) -> Intent {
    let walk =
        (Vec2::from(controls.walk).clamp_length_max(1.0) * 127.0).to_array().map(|part| libm::roundf(part) as i8);
    let buttons = (controls.held() | pressed) & Buttons::all();
    let class = controls.class.filter(|&class| rules.is_class(class));
    Intent { walk, aim: controls.aim, buttons, weapon: controls.weapon, class }
}
