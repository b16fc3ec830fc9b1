//! Connects an [`ArenaClient`] to its connection, by implementing [`ClientHalf`].
//!
//! The connection calls `receive` for each message from the server, and `update` once in each frame. An update advances
//! the interpolated view, makes and predicts the inputs that are due, builds the scene to draw, and sends the inputs.
//!
//! The *view* is the past moment at which other players are drawn. A *pawn* is the code that moves a player. A *tag* is
//! a message's type number, and a subtick is 1/256 of a tick.

use super::effects::Effects;
use super::firing::AimedMessages;
use super::interpolation::Interpolation;
use super::{ArenaClient, Event, Killcam, LATE_INPUT_RISK, Me, Prediction, Scoreboard, quantise_controls};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::Input;
use crate::arena::movement::state::Buttons;
use crate::arena::wire::{FIRST_OBJECTIVE_TAG, Inputs, MAX_CLIP_BYTES, SnapshotReader, tag};
use crate::geometry::Aim;
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice, RawBody, Reader, Welcome};
use crate::rewind::Outcome;
use crate::time::{Clock, SUBTICKS, View};

/// After this long without a snapshot, the client assumes an outage and sends its inputs less often. At the full rate
/// the inputs would fill QUIC's congestion window, and QUIC's backed-off probes would prolong the outage by seconds.
const OUTAGE_TICKS: f64 = 30.0;
/// The time between two input datagrams during an outage.
const OUTAGE_INTERVAL_TICKS: i64 = 12;
/// The most events that can wait for the game to read them. Beyond this, the oldest events are dropped.
const MAX_EVENTS: usize = 1 << 16;

impl ClientHalf for ArenaClient {
    /// Applies one message from the server, according to its tag.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match message.tag {
            tag::SNAPSHOT => self.receive_snapshot(message),
            tag::CUES => self.receive_cues(message),
            tag::KILLCAM => self.receive_killcam_piece(message),
            _ => self.receive_event(message),
        }
    }

    /// Applies a room event, such as a join, to the scoreboard, and queues the event for the game.
    fn notice(&mut self, notice: &Notice) {
        self.scoreboard.apply_notice(notice);
        if let Some(row) = self.scoreboard.row(self.player.id) {
            self.player.team = row.player.team;
        }
        self.queue_event(Event::Notice(notice.clone()));
    }

    /// Runs one frame of the client: advances interpolation, makes the inputs that are due, and queues messages in
    /// `uplink`.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.send_stream_messages(uplink);
        self.fade_correction(clock);
        let Some(view) = self.interpolation.advance(clock) else { return };
        let has_new_inputs = self.make_due_inputs(clock, view);
        // There is no scene until the first round trip is complete, because no input could yet carry a shot fired at
        // it.
        if clock.arrival_time().is_some() {
            self.build_scene(view);
        }
        self.send_inputs_if_due(clock, has_new_inputs, uplink);
    }

    /// Resets the state that belonged to the lost connection, after the client has reconnected.
    fn rejoined(&mut self) {
        self.interpolation = Interpolation::new(&self.rules);
        self.aimed_messages = AimedMessages::default();
        self.effects = self.effects.as_ref().map(|_| Effects::new(self.player.id));
        self.prediction = None;
        self.pending_shot = None;
        self.scene = None;
        self.scoreboard = Scoreboard::new(self.rules.settings().teams);
        self.killcam_bytes = Vec::new();
    }

    /// Moves the client to the room's next map, which `welcome` describes. Fails if this client cannot play the new
    /// rules. The client keeps its present pawn, because it cannot make the game's pawn again.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        let pawn = self.rules.custom_pawn.clone();
        self.remake_for_map(welcome, |welcome| ArenaClient::with_optional_pawn(welcome, pawn))
    }

    /// Changes map by replacing the client with the new client that `make_half` builds, which has the pawn for the new
    /// map. The controls, the unread events and the choice of [`set_effects`](ArenaClient::set_effects) carry over.
    fn remake_for_map(
        &mut self,
        welcome: &Welcome,
        make_half: impl FnOnce(&Welcome) -> Result<ArenaClient, Incompatible>,
    ) -> Result<(), Incompatible> {
        let previous = std::mem::replace(self, make_half(welcome)?);
        self.controls = previous.controls;
        self.events = previous.events;
        self.dropped_events = previous.dropped_events;
        self.set_effects(previous.effects.is_some());
        self.queue_event(Event::MapChanged);
        Ok(())
    }
}

// These methods handle the server's messages.
impl ArenaClient {
    /// Stores a snapshot for interpolation. If the snapshot is the newest so far, this also reconciles the prediction
    /// with the server's state of the local player.
    fn receive_snapshot(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        let snapshot = SnapshotReader::new(message.body)?;
        let head = snapshot.head;
        let is_newest = self.interpolation.add_snapshot(snapshot)?;
        if let Some(mut own) = head.own.filter(|_| is_newest) {
            own.avatar.id = self.player.id;
            self.aimed_messages.acknowledge(own.received);
            let is_new_life =
                self.prediction.as_ref().is_none_or(|prediction| prediction.server_state.life != own.life);
            if let Some(yaw) = own.spawn_yaw.filter(|_| is_new_life) {
                self.controls.aim = Aim { yaw, pitch: 0 };
                self.queue_event(Event::SpawnFacing(self.controls.aim));
            }
            let runs = self.interpolation.history().runs(head.tick);
            self.prediction.get_or_insert_with(|| Prediction::new(own)).reconcile(&self.rules, own, runs);
        }
        Ok(())
    }

    /// Stores the cues, which describe shots, that follow a snapshot in its datagram. The cues are ignored if that
    /// snapshot was discarded, or if the game wants no effects.
    fn receive_cues(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (self.interpolation.last_received_tick, &mut self.effects) {
            (Some(tick), Some(effects)) => effects.receive_cues(tick, message.reader()),
            _ => Ok(()),
        }
    }

    /// Appends one piece of a killcam's clip. After the last piece, this decodes the clip and queues it as an event.
    fn receive_killcam_piece(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        let (is_last, piece): (bool, &[u8]) = message.decode_whole()?;
        if self.killcam_bytes.len() + piece.len() > MAX_CLIP_BYTES {
            return Err(Malformed);
        }
        self.killcam_bytes.extend_from_slice(piece);
        if is_last {
            let killcam = Killcam::decode(&self.rules, Reader(&std::mem::take(&mut self.killcam_bytes)))?;
            self.queue_event(Event::Killcam(killcam));
        }
        Ok(())
    }

    /// Handles a message from the reliable stream, which may change the scoreboard, become an event, or both.
    fn receive_event(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.scoreboard.receive(message)?;
        if let Some(event) = Event::decode(&self.rules, message)? {
            self.queue_event(event);
        }
        Ok(())
    }

    /// Adds `event` to the queue that the game reads. If the event says that the server refused to fire a shot, this
    /// also removes the projectile that the client predicted for that shot.
    fn queue_event(&mut self, event: Event) {
        // A void verdict with no hit is a refusal. `further` is 0 in the pellet's own verdict.
        if let (Event::Verdict(reply), Some(effects)) = (&event, &mut self.effects)
            && matches!(reply.outcome, Outcome::Void(_))
            && reply.hit.is_none()
            && reply.further == 0
        {
            effects.cancel_own_projectile(reply.shot, reply.pellet);
        }
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
            self.dropped_events += 1;
        }
        self.events.push_back(event);
    }
}

// These methods are the steps of one frame's update, in order.
impl ArenaClient {
    /// Sends the reliable messages that the game has queued, and closes the client if the game tried to send a message
    /// with one of the arena's reserved tags.
    fn send_stream_messages(&mut self, uplink: &mut Uplink) {
        for (tag, body) in self.outgoing.drain(..) {
            uplink.event(tag, &RawBody(&body));
        }
        if let Some(tag) = self.refused_tag.take() {
            uplink.refuse_tag(tag, FIRST_OBJECTIVE_TAG);
        }
    }

    /// Shrinks the visual offset that hides a misprediction, according to the time since the last update.
    fn fade_correction(&mut self, clock: &Clock) {
        let elapsed_subticks = clock.now() - self.updated_at;
        self.updated_at = clock.now();
        if let Some(prediction) = &mut self.prediction {
            prediction.fade_offset(elapsed_subticks as f32 / SUBTICKS as f32);
        }
    }

    /// Makes and predicts an input for each tick that is due, and returns whether any tick was due. Every input carries
    /// `view`. Inputs run far enough ahead of the server that a lost input can be resent and still arrive in time.
    fn make_due_inputs(&mut self, clock: &Clock, view: View) -> bool {
        let Some((arrival, prediction)) = clock.arrival_time().zip(self.prediction.as_mut()) else { return false };
        // `arrival` is the server time at which an input sent now arrives. Each resend needs one more tick.
        let lead_ticks = clock.uplink_resends(LATE_INPUT_RISK) as f32;
        let input_time = self.input_pace.follow(clock, arrival.shifted(lead_ticks));
        let is_any_due = input_time.tick() > prediction.tick;
        let is_alive = prediction.server_state.health > 0;
        while input_time.tick() > prediction.tick {
            let pending = self.pending_shot.take();
            // A shot or a message from `send_aimed` has already been given a tick, so that tick must not be skipped.
            let reserved_tick =
                pending.map(|pending| pending.tick).or(self.aimed_messages.reserved_tick_after(prediction.tick));
            let tick = reserved_tick.unwrap_or(prediction.next_tick(input_time.tick()));
            let mut intent = quantise_controls(&self.rules, &self.controls, std::mem::take(&mut self.pressed));
            intent.weapon = pending.map_or(intent.weapon, |pending| pending.weapon);
            if !is_alive {
                intent.walk = [0; 2];
                intent.buttons = Buttons::NONE;
            }
            // `life` is the player's spawn counter. The server refuses a shot that was fired before a respawn.
            let life = pending.map_or(prediction.server_state.life, |pending| pending.life);
            let shot = pending.map(|pending| pending.shot);
            prediction.play(&self.rules, Input { tick, intent, life, view, shot });
        }
        if input_time.tick() == prediction.tick {
            self.step_fraction = input_time.fraction();
        }
        is_any_due
    }

    /// Builds this frame's scene, with the other players and the entities interpolated at `view` and the local player
    /// predicted. The last scene is kept if the history lacks the view's ticks.
    fn build_scene(&mut self, view: View) {
        let rules = &*self.rules;
        let prediction = self.prediction.as_ref();
        // Lifts and doors are drawn at the local player's predicted time, because that player may stand on them.
        let mover_time =
            prediction.map_or(view.time(), |prediction| RewoundWorld::moment(prediction.tick, self.step_fraction));
        let Some(world) = RewoundWorld::new(rules, self.interpolation.history(), view, mover_time) else { return };
        self.mover_time = mover_time;
        self.drawn_life = prediction.map_or(0, |prediction| prediction.server_state.life);

        let scene = self.scene.get_or_insert_default();
        scene.view = view;
        scene.fill(rules, &self.interpolation.snapshots, &world, self.player.id);
        scene.me = prediction.map(|Prediction { server_state, avatar, offset, .. }| {
            if self.predicts_movement {
                Me { offset: offset.to_array(), ..Me::new(rules, server_state, avatar, self.step_fraction) }
            } else {
                Me::new(rules, server_state, &server_state.avatar, self.step_fraction)
            }
        });
        match &mut self.effects {
            Some(effects) => effects.fill_scene(rules, &self.interpolation, scene),
            None => {
                scene.effects = Vec::new();
                scene.projectiles = Vec::new();
            }
        }
    }

    /// Sends a datagram with every unacknowledged input and aimed message, and with the acknowledgement of snapshots.
    /// A datagram is due as soon as there are new inputs, and otherwise once a tick. An outage lowers that rate.
    fn send_inputs_if_due(&mut self, clock: &Clock, has_new_inputs: bool, uplink: &mut Uplink) {
        let silent_ticks =
            clock.heard_time().zip(self.newest_snapshot()).map(|(expected, newest)| expected.since(newest.into()));
        let interval_ticks = if silent_ticks.is_some_and(|ticks| ticks > OUTAGE_TICKS) {
            OUTAGE_INTERVAL_TICKS
        } else if has_new_inputs {
            0
        } else {
            1
        };
        if clock.now() - self.inputs_sent_at >= interval_ticks * SUBTICKS {
            self.inputs_sent_at = clock.now();
            let inputs = self.prediction.iter().flat_map(Prediction::unacknowledged);
            let aimed_messages = self.aimed_messages.unacknowledged();
            Inputs::encode(self.receipt(clock), aimed_messages, inputs, &mut self.encoded_inputs);
            uplink.datagram(tag::INPUTS, &RawBody(&self.encoded_inputs));
        }
    }
}
