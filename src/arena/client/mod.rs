//! The client side of the arena, which is tickback's shooter. It predicts the local player, interpolates the other
//! players, and sends inputs and shots to the server.
//!
//! This file defines [`ArenaClient`] and the calls that a game or a bot makes on it in each frame. `room.rs` adds the
//! calls about the room and the match. `update.rs` handles the server's messages and builds each frame's scene.
//!
//! A *scene* is everything that one frame draws. Its *view* is the past moment, between two snapshots, at which the
//! other players are drawn. A *pawn* is the code that moves a player, and a room's *objective* is the game's own rules
//! on the server. A subtick is 1/256 of a tick.

mod api;
mod effects;
mod events;
mod firing;
mod interpolation;
mod killcam;
mod prediction;
mod projectile;
mod room;
mod scene;
mod scoreboard;
mod snapshots;
mod update;

use std::collections::VecDeque;
use std::sync::Arc;

use glam::Vec2;
use serde::Serialize;

pub use self::api::{Controls, Details, Effect, Fired, Me, NotSent, Pellet, Projectile, Scene};
use self::effects::Effects;
pub use self::events::{Event, Reply};
pub(crate) use self::firing::predict_shot;
use self::firing::{AimedMessages, PendingShot};
use self::interpolation::Interpolation;
pub use self::killcam::{Killcam, KillcamFrame};
pub(crate) use self::prediction::Prediction;
pub use self::scoreboard::{Row, Scoreboard};
use crate::arena::config::Weapon;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::probe::Probe;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::{Intent, Shot};
use crate::arena::movement::pawn::Pawn;
use crate::arena::movement::state::Buttons;
use crate::arena::rules::Rules;
use crate::arena::weapons::Ammunition;
use crate::arena::wire::{OwnState, SnapshotReceipt};
use crate::geometry::{Aim, Ray};
use crate::mode::Incompatible;
use crate::protocol::{Player, Welcome};
use crate::rewind::{Impact, MoverRun, Picture, VoidReason};
use crate::time::{Clock, Pace, Tick, View, ViewTime};

/// The accepted probability that packet loss makes an input reach the server late. The server still plays a late input
/// exactly, so a lower risk only makes movement smoother.
pub(crate) const LATE_INPUT_RISK: f32 = 0.005;
/// The accepted probability that packet loss makes an effect arrive after the frame that should show it.
const LATE_EFFECT_RISK: f32 = 0.0005;
/// How far the nearest available view may be from the time that `scene_at` is asked for.
const SCENE_AT_TOLERANCE_TICKS: f64 = 0.1;

/// One client of an arena room. It predicts the local player, reconciles that prediction with the server, and
/// interpolates everything else.
///
/// In each frame, first call [`set_controls`](Self::set_controls) and [`fire`](Self::fire) with the player's actions.
/// Then update the connection, draw the [`scene`](Self::scene), and read the [events](Self::next_event).
#[derive(Debug)]
#[doc(alias("client-side prediction", "reconciliation", "entity interpolation"))]
pub struct ArenaClient {
    /// The room's level, weapons and settings, which the server sent in its welcome.
    rules: Arc<Rules>,
    /// The local player or spectator.
    player: Player,
    scoreboard: Scoreboard,
    /// The pieces of a killcam's clip that have arrived so far.
    killcam_bytes: Vec<u8>,
    /// Whether this client has the same movement code as the room.
    predicts_movement: bool,
    interpolation: Interpolation,
    /// The local player's predicted state. This is `None` for a spectator, and until the first snapshot arrives.
    prediction: Option<Prediction>,
    /// The smoothed clock that decides when each input is due.
    input_pace: Pace,
    controls: Controls,
    /// The buttons that have been pressed since the last input, even if they have since been released.
    pressed: Buttons,
    /// A shot that has been fired and that the next input will carry.
    pending_shot: Option<PendingShot>,
    /// The messages from `send_aimed` that the server has not acknowledged.
    aimed_messages: AimedMessages,
    /// The effects and projectiles to show, or `None` if the game has turned effects off.
    effects: Option<Effects>,
    /// The scene that the last update built.
    scene: Option<Scene>,
    /// How far through its last step the local player is drawn, in 256ths of a tick.
    step_fraction: u8,
    /// The local player's predicted time in the scene. Movers, which are lifts and doors, are drawn at this time.
    mover_time: ViewTime,
    /// The spawn counter of the local player as the scene shows it.
    drawn_life: u8,
    /// The clock's time at the last update, in subticks.
    updated_at: i64,
    /// The clock's time when inputs were last sent, in subticks.
    inputs_sent_at: i64,
    /// The events that the game has not read yet, oldest first.
    events: VecDeque<Event>,
    dropped_events: u64,
    /// The reliable messages that the next update sends, each as a tag and a body.
    outgoing: Vec<(u8, Vec<u8>)>,
    /// The body of the last inputs message. The buffer is reused so that a steady frame allocates nothing.
    encoded_inputs: Vec<u8>,
    /// A tag that the game passed to `send` although the arena reserves it. The next update closes the client.
    refused_tag: Option<u8>,
}

impl ArenaClient {
    /// Returns a client for the room that sent `welcome`. Fails if the server has another revision of the movement
    /// code, or if the room's rules are not valid.
    pub fn new(welcome: &Welcome) -> Result<ArenaClient, Incompatible> {
        ArenaClient::with_optional_pawn(welcome, None)
    }

    /// Returns a client that predicts movement with `pawn`, for a room whose
    /// [`Objective::pawn`](crate::arena::Objective::pawn) is the same pawn. If the room uses the stock movement, the
    /// client predicts the stock movement instead.
    pub fn with_pawn(welcome: &Welcome, pawn: Arc<dyn Pawn>) -> Result<ArenaClient, Incompatible> {
        ArenaClient::with_optional_pawn(welcome, Some(pawn))
    }

    /// Returns a client for the room that sent `welcome`. `pawn` is the game's own movement code, if it has any.
    pub(crate) fn with_optional_pawn(
        welcome: &Welcome,
        pawn: Option<Arc<dyn Pawn>>,
    ) -> Result<ArenaClient, Incompatible> {
        let rules = Arc::new(Rules::from_welcome(welcome, pawn)?);
        Ok(ArenaClient {
            player: welcome.player.clone(),
            scoreboard: Scoreboard::new(rules.settings().teams),
            killcam_bytes: Vec::new(),
            predicts_movement: rules.can_reproduce_movement(),
            interpolation: Interpolation::new(&rules),
            prediction: None,
            input_pace: Pace::default(),
            controls: Controls::default(),
            pressed: Buttons::NONE,
            pending_shot: None,
            aimed_messages: AimedMessages::default(),
            effects: Some(Effects::new(welcome.player.id)),
            scene: None,
            step_fraction: 0,
            mover_time: ViewTime::default(),
            drawn_life: 0,
            updated_at: 0,
            inputs_sent_at: 0,
            events: VecDeque::new(),
            dropped_events: 0,
            outgoing: Vec::new(),
            encoded_inputs: Vec::new(),
            refused_tag: None,
            rules,
        })
    }

    /// Sets the controls that the player is holding. They apply to every input until the next call.
    pub fn set_controls(&mut self, controls: Controls) {
        // A brief press is remembered until the next input, except for the buttons that act only while held.
        let hold_only = Buttons::CROUCH | Buttons::SPRINT | Buttons::SIGHTS;
        let newly_pressed = controls.held().without(self.controls.held() | hold_only);
        self.pressed |= newly_pressed;
        self.controls = controls;
    }

    /// Fires along the aim of the controls, into the current [`scene`](Self::scene), and returns the predicted result.
    /// Call this before the frame's update, while that scene is still on screen.
    ///
    /// An error says why the weapon cannot fire. Before there is a scene, the error is [`VoidReason::DeadShooter`].
    pub fn fire(&mut self) -> Result<Fired, VoidReason> {
        let scene = self.scene.as_ref().ok_or(VoidReason::DeadShooter)?;
        let me = scene.me.filter(|me| me.health > 0);
        let (me, prediction) = me.zip(self.prediction.as_ref()).ok_or(VoidReason::DeadShooter)?;
        if self.pending_shot.is_some() {
            return Err(VoidReason::Cooldown);
        }
        let intent = quantise_controls(&self.rules, &self.controls, self.pressed);
        let weapon_state = prediction.avatar.after_firing(&self.rules, &intent)?;
        let tick = prediction.tick + 1;
        let shot = Shot { view: scene.view, aim: self.controls.aim, fraction: self.step_fraction };
        self.pending_shot = Some(PendingShot { tick, weapon: weapon_state.weapon, life: self.drawn_life, shot });
        let fired = predict_shot(&self.probe(), &prediction.avatar, tick, &intent, me.eye, shot.aim);
        if let Some(effects) = &mut self.effects {
            effects.predict_own_shot(&self.rules, &fired, shot.view.time(), self.mover_time);
        }
        Ok(fired)
    }

    /// Sends a message of up to 128 bytes to the room's
    /// [`Objective::receive_aimed`](crate::arena::Objective::receive_aimed), together with the current scene's view and
    /// the aim of the controls. Call this at the point in the frame where you would call [`fire`](Self::fire). The
    /// message travels with the inputs, so it arrives as promptly as a shot, and exactly once. `tag` is the message's
    /// type number, from 64 up.
    pub fn send_aimed<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) -> Result<(), NotSent> {
        let (scene, prediction) = self.scene.as_ref().zip(self.prediction.as_ref()).ok_or(NotSent::NoPlayer)?;
        let shot = Shot { view: scene.view, aim: self.controls.aim, fraction: self.step_fraction };
        self.aimed_messages.add(prediction.tick + 1, shot, tag, body)
    }

    /// Sets whether scenes contain effects and projectiles, which they do by default. A client that draws nothing can
    /// turn them off to save bandwidth.
    pub fn set_effects(&mut self, wanted: bool) {
        self.effects = wanted.then(|| self.effects.take().unwrap_or_else(|| Effects::new(self.player.id)));
    }

    /// Returns a probe for ray casts and overlap tests against the current scene.
    pub fn probe(&self) -> Probe<'_> {
        self.probe_at(self.scene.as_ref().map(|scene| scene.view), self.mover_time)
    }

    /// Returns the local player's predicted ammunition for the weapon with the number `weapon`, or `None` if the player
    /// does not have that weapon.
    pub fn ammunition(&self, weapon: u8) -> Option<Ammunition> {
        self.prediction.as_ref()?.avatar.ammunition(&self.rules, weapon)
    }

    /// Returns the scene to draw, or `None` until the first snapshots have arrived.
    pub fn scene(&self) -> Option<&Scene> {
        self.scene.as_ref()
    }

    /// Returns the other players and the entities as they were at `time`. The scene has no `me` and no effects. Returns
    /// `None` unless the snapshots of the last second span `time`.
    pub fn scene_at(&self, time: ViewTime) -> Option<Scene> {
        let view = self.view_at(time).filter(|view| view.time().since(time).abs() < SCENE_AT_TOLERANCE_TICKS)?;
        let mut scene = Scene { view, ..Scene::default() };
        scene.fill(&self.rules, &self.interpolation.snapshots, &self.rewound_world_at(view, time)?, self.player.id);
        Some(scene)
    }

    /// Returns the player in the current scene that a crosshair pointed along `aim` would be on, within the weapon's
    /// range. Returns `None` if the ray hits no player first, or if the scene has no local player.
    pub fn under_crosshair(&self, aim: Aim) -> Option<Impact> {
        let ray = Ray { origin: self.scene.as_ref()?.me?.eye, direction: aim.direction() };
        self.probe().trace(&ray, self.weapon().range).victim?.on_player()
    }

    /// Removes and returns the oldest unread event.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Returns how many events were dropped because 65,536 unread events were already waiting.
    pub fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    /// Returns whether the local player's movement is predicted. There is no prediction if this client lacks the room's
    /// pawn, or has another revision of that pawn.
    pub fn predicts_movement(&self) -> bool {
        self.predicts_movement
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Returns the tick of the newest snapshot that has arrived.
    pub(crate) fn newest_snapshot(&self) -> Option<Tick> {
        self.interpolation.history().newest()
    }

    /// Returns a probe of `view`, with the movers at `mover_time`. The probe meets only the players that the server
    /// would let a shot hit. If `view` is `None`, the probe finds nothing.
    pub(crate) fn probe_at(&self, view: Option<View>, mover_time: ViewTime) -> Probe<'_> {
        Probe {
            rules: &self.rules,
            world: view.and_then(|view| self.rewound_world_at(view, mover_time)),
            viewer: self.prediction.as_ref().map(|_| self.player.id),
            visible: view.map_or(PlayerSet::NONE, |view| self.interpolation.snapshots.exact_players(view)),
        }
    }

    /// Returns the acknowledgement for the next inputs message: which snapshots have arrived, and how many copies of
    /// each cue (a description of a shot to draw) the server should send to overcome packet loss.
    pub(crate) fn receipt(&self, clock: &Clock) -> SnapshotReceipt {
        let cue_copies = if self.effects.is_some() { 1 + clock.downlink_resends(LATE_EFFECT_RISK) as u8 } else { 0 };
        SnapshotReceipt { newest: self.newest_snapshot(), missed: self.interpolation.snapshots.missed, cue_copies }
    }

    /// Returns the world at `view`, with the movers where the current scene draws them.
    pub(crate) fn rewound_world(&self, view: View) -> Option<RewoundWorld<'_>> {
        self.rewound_world_at(view, self.mover_time)
    }

    /// Returns the world at `view`, with the movers at `mover_time`, or `None` if the view's snapshots are missing.
    pub(crate) fn rewound_world_at(&self, view: View, mover_time: ViewTime) -> Option<RewoundWorld<'_>> {
        RewoundWorld::new(&self.rules, self.interpolation.history(), view, mover_time)
    }

    /// Returns the ticks at which each triggered mover sets out and starts back, from the newest snapshot.
    pub(crate) fn mover_runs(&self) -> &[MoverRun] {
        self.newest_snapshot().map_or(&[], |tick| self.interpolation.history().runs(tick))
    }

    /// Returns the players and entities interpolated at `view`, or `None` if the view's snapshots are missing.
    pub(crate) fn picture(&self, view: View) -> Option<Picture<'_>> {
        self.interpolation.history().picture(view)
    }

    /// Returns the view nearest to `time` that the stored snapshots can show.
    pub(crate) fn view_at(&self, time: ViewTime) -> Option<View> {
        self.interpolation.view_at(time)
    }

    /// Returns the newest authoritative state of the local player that the server has sent.
    pub(crate) fn server_state(&self) -> Option<OwnState> {
        self.prediction.as_ref().map(|prediction| prediction.server_state)
    }

    /// Returns the tick of the newest input, or `None` for a spectator. [`Me::state`] is the result of that input.
    pub fn predicted_tick(&self) -> Option<Tick> {
        Some(self.prediction.as_ref()?.tick)
    }

    /// Returns how many times the server's state of the local player has differed from the prediction, since the client
    /// last connected.
    pub fn corrections(&self) -> u64 {
        self.prediction.as_ref().map_or(0, |prediction| prediction.corrections)
    }

    /// Returns the weapon that the local player will hold after the next input.
    pub(crate) fn weapon(&self) -> &Weapon {
        let intent = quantise_controls(&self.rules, &self.controls, self.pressed);
        let number = match &self.prediction {
            Some(prediction) => prediction.avatar.weapon_after(&self.rules, &intent),
            None => intent.weapon,
        };
        self.rules.weapon(number)
    }
}

/// Returns the movement, aim and buttons for an input, in their quantised form. `controls` are held now, and `pressed`
/// are the buttons that have been pressed at any time since the last input.
pub(crate) fn quantise_controls(rules: &Rules, controls: &Controls, pressed: Buttons) -> Intent {
    let scaled_walk = Vec2::from(controls.walk).clamp_length_max(1.0) * f32::from(i8::MAX);
    let walk = scaled_walk.to_array().map(|axis| libm::roundf(axis) as i8);
    let buttons = (controls.held() | pressed) & Buttons::all();
    let class = controls.class.filter(|&class| rules.is_class(class));
    Intent { walk, aim: controls.aim, buttons, weapon: controls.weapon, class }
}
