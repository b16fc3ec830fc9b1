//! Everything that the server keeps about one client of an arena.
//!
//! The room passes each input message to `ClientState::enqueue_inputs`, and calls `ClientState::play_tick` once in each
//! tick. Playing an input moves the player, validates the view (the past moment that the client claims to have had on
//! screen), and turns any shot into an order for hit registration. The state also holds the client's replication
//! records, which the `replication` module uses.
//!
//! A *verdict* is the result of hit registration for one pellet. An *aimed message* is a message for the game's own
//! rules that gets lag compensation, as a shot does. A player whose inputs come late falls *behind* the room, and its
//! *debt* is the number of ticks that are still unplayed. A *subtick* is a 256th of a tick.

use std::collections::VecDeque;

use super::input::catch_up::{CatchUp, changes_nothing, needs_the_whole_tick};
use super::input::lag::{LagTracker, RuledView};
use super::input::queue::{InputQueue, InputStep, MAX_DEBT_TICKS, QueuedInput};
use super::replication::{BodyFeed, CueFeed, SentSnapshots};
use super::visibility::CueFilter;
use super::world::character::Character;
use crate::arena::hitreg::judge::{ShotBatch, ShotOrder};
use crate::arena::hitreg::probe::Viewpoint;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::{Input, Shot};
use crate::arena::player::avatar::{StepContext, StepOutcome};
use crate::arena::replay::evidence::IrregularInputs;
use crate::arena::replay::{Move, TickMoves};
use crate::arena::weapons::Launch;
use crate::arena::wire::{AimedMessage, Camera, FiredShot, Inputs, OwnState};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{Ruling, VoidReason};
use crate::time::{SUBTICKS, Tick, ViewTime};

/// How much the remembered prediction lead shrinks with each input message.
const LEAD_DECAY_SUBTICKS: i64 = SUBTICKS / 64;
/// The most aimed messages that can wait for their inputs. This is several times what an honest client needs.
const MAX_AIMED_MESSAGES: usize = 256;

/// The server's state for one player or spectator.
#[derive(Debug)]
pub(crate) struct ClientState {
    pub(crate) id: PlayerId,
    /// The inputs that have arrived and have not been played.
    pub(crate) queue: InputQueue,
    /// Which snapshots the client has been sent and has acknowledged.
    pub(crate) snapshots: SentSnapshots,
    /// The cues (visual effects of shots) that the client has yet to acknowledge.
    pub(crate) cues: CueFeed,
    /// Removes the cues that would reveal hidden players to the client.
    pub(crate) cue_filter: CueFilter,
    /// Which state of each player and entity the client is known to have.
    pub(crate) bodies: BodyFeed,
    /// The client's recent lag, which limits the views that it may claim.
    pub(crate) lag: LagTracker,
    /// The counts of inputs that were late, clamped (the view broke a limit) or starved (lost snapshots excused the
    /// view), since the room last reported them.
    pub(crate) irregular_inputs: IrregularInputs,
    /// The player's camera in this tick, if the room has a killcam and has played an input.
    pub(crate) camera: Option<Camera>,
    /// The time from the view of the last input to the tick that played the input.
    pub(crate) view_lag_subticks: u32,
    /// How far through a movement step the client draws its own player, in 256ths, as reported with the last shot.
    fraction: u8,
    /// Decides when a player who is behind may take two steps in one tick.
    catch_up: CatchUp,
    /// The most that the client's newest input has recently been ahead of its newest acknowledged snapshot.
    prediction_lead_subticks: i64,
    /// The aimed messages whose inputs have yet to be played.
    aimed: VecDeque<AimedMessage>,
    /// Whether the player has yet to move or fire. A client needs a round trip to make its first input, and that wait
    /// must not leave the player behind the room.
    is_new: bool,
}

/// The state that one player's steps need in a tick, and the buffers that collect their results.
pub(crate) struct MoveContext<'a> {
    /// The rules and the timetables of the lifts and doors.
    pub(crate) step_context: StepContext<'a>,
    pub(crate) now: Tick,
    /// The player's state in the world, such as its movement, weapons and health.
    pub(crate) character: &'a mut Character,
    /// Collects the shots to be judged in this tick.
    pub(crate) batch: &'a mut ShotBatch,
    /// Collects the steps for the recording. It is `None` unless the match is being recorded.
    pub(crate) moves: Option<&'a mut TickMoves>,
    /// Collects the aimed messages to be delivered in this tick.
    pub(crate) aimed: &'a mut Vec<(Viewpoint, AimedMessage)>,
}

impl ClientState {
    /// Creates the state of a client whose ticks up to `played` count as already played.
    pub(crate) fn new(id: PlayerId, played: Tick, snapshots: SentSnapshots) -> ClientState {
        ClientState {
            id,
            queue: InputQueue::new(played),
            snapshots,
            cues: CueFeed::default(),
            cue_filter: CueFilter::default(),
            bodies: BodyFeed::default(),
            prediction_lead_subticks: 0,
            aimed: VecDeque::new(),
            lag: LagTracker::default(),
            irregular_inputs: IrregularInputs::default(),
            camera: None,
            view_lag_subticks: 0,
            fraction: 0,
            catch_up: CatchUp::default(),
            is_new: true,
        }
    }

    /// Returns the state for the same client on a new connection, on which the client remembers nothing it was sent.
    pub(crate) fn reconnected(&self) -> ClientState {
        ClientState {
            lag: self.lag.reconnected(),
            ..ClientState::new(self.id, self.queue.played(), self.snapshots.reconnected())
        }
    }

    /// Records which snapshots the client has received, according to an input message.
    pub(crate) fn acknowledge(&mut self, inputs: &Inputs) {
        self.snapshots.acknowledge(inputs.receipt.newest);
        self.cues.take_receipt(inputs.receipt);
        self.bodies.take_receipt(inputs.receipt);
    }

    /// Queues a player's inputs and the aimed messages that go with them. Also updates the measurements of the client's
    /// lag and lateness.
    pub(crate) fn enqueue_inputs(&mut self, inputs: &Inputs, out: &mut Outbox) {
        let now = out.now();
        let acknowledged = self.snapshots.acknowledged();
        let previously_received = self.queue.received();
        if let Some(tick) = acknowledged {
            self.lag.record_acknowledgement(tick, now);
        }
        let enqueued =
            self.queue.enqueue(&inputs.inputs, acknowledged.unwrap_or_default(), now, &mut self.lag.loss_allowance);
        self.irregular_inputs.late += enqueued.late_ticks;
        let received = self.queue.received();
        let ahead = acknowledged.map_or(0, |tick| received.since(tick));
        self.prediction_lead_subticks = (self.prediction_lead_subticks - LEAD_DECAY_SUBTICKS).max(ahead * SUBTICKS);
        if enqueued.has_early_inputs {
            out.count("early_inputs", 1);
        }
        for message in
            inputs.aimed.iter().filter(|message| message.tick > previously_received && message.tick <= received)
        {
            if self.aimed.len() == MAX_AIMED_MESSAGES {
                out.count("dropped_aimed_messages", 1);
            } else {
                self.queue.mark_aimed(message.tick);
                self.aimed.push_back(message.clone());
            }
        }
    }

    /// Plays the step that is due, and a second step if the player is behind and may catch up. Adds any shot to the
    /// batch.
    pub(crate) fn play_tick(&mut self, context: &mut MoveContext<'_>) {
        // Knockback is delayed until `first_predictable_tick`, so that the client hears of it in time to predict it.
        // The 2 extra ticks allow for harm that the rules do just after this tick's snapshot has been sent.
        context.character.first_predictable_tick =
            context.now + (self.prediction_lead_subticks as u64).div_ceil(SUBTICKS as u64) + 2;
        self.catch_up.tick();
        self.refuse_expired_shots(context);
        self.skip_initial_wait(context);
        let Some(first) = self.queue.peek(context.now) else { return };
        let takes_whole_tick = needs_the_whole_tick(context.step_context.rules, &context.character.avatar, first);
        self.play_step(first, context);
        let debt = self.queue.debt(context.now);
        let third = self.queue.peek_second();
        if let Some(second) = self.queue.peek(context.now)
            && !takes_whole_tick
            && self.catch_up.try_second_step(context.step_context, &context.character.avatar, debt, second, third)
        {
            self.play_step(second, context);
        }
    }

    /// Returns the authoritative state of the client's own player, which the client uses for reconciliation.
    pub(crate) fn own_state(&self, character: &Character) -> OwnState {
        OwnState {
            received: self.queue.received(),
            played: self.queue.played(),
            life: character.life,
            health: character.health,
            armour: character.armour,
            spawn_yaw: character.spawn_yaw,
            avatar: character.avatar,
        }
    }

    /// Discards the inputs that came too late to be played. Each of their shots becomes a refused order, so that the
    /// client still gets a verdict.
    fn refuse_expired_shots(&mut self, context: &mut MoveContext<'_>) {
        while let Some(input) = self.queue.take_expired(context.now) {
            let Some(shot) = input.shot else { continue };
            let ruled = self.lag.rule_expired(context.step_context.rules, input.tick, shot.view, context.now);
            let order = self.shot_order(context, &input, shot, ruled);
            context.batch.orders.push(ShotOrder { refused: Some(VoidReason::Expired), ..order });
        }
    }

    /// Plays a new player's overdue steps all at once, for as long as they neither move the player nor fire.
    fn skip_initial_wait(&mut self, context: &mut MoveContext<'_>) {
        for _ in 0..MAX_DEBT_TICKS {
            let Some(step) = self.queue.peek(context.now).filter(|_| self.is_new) else { return };
            self.is_new = changes_nothing(context.step_context, &context.character.avatar, step)
                && self.queue.debt(context.now) > 1;
            if self.is_new {
                self.play_step(step, context);
            }
        }
    }

    /// Takes `step` off the queue, moves the player, and applies the level's effects on the player.
    fn play_step(&mut self, step: InputStep, context: &mut MoveContext<'_>) {
        self.queue.advance();
        let rules = context.step_context.rules;
        let start = context.character.avatar.state;
        let outcome = match step {
            InputStep::Idle(tick) => {
                if let Some(moves) = &mut context.moves {
                    moves.record_step(self.id, context.now, tick, Move::Idle);
                }
                context.character.avatar.idle(context.step_context, tick)
            }
            InputStep::Play(queued) => self.play_input(&queued, context),
        };
        context.character.after_step(rules, &start, outcome);
    }

    /// Validates an input's views, moves the player by the input, and adds any shot to the batch. Returns the result of
    /// the movement step.
    fn play_input(&mut self, queued: &QueuedInput, context: &mut MoveContext<'_>) -> StepOutcome {
        let rules = context.step_context.rules;
        let input = &context.character.with_spawn_facing(queued.input);
        self.collect_aimed_messages(queued, context);
        let ruled = self.lag.rule_on_input(rules, &self.snapshots, queued, context.now);
        self.view_lag_subticks =
            (ViewTime::from(context.now).0 - ruled.input_view.time().0).clamp(0, u32::MAX.into()) as u32;
        self.irregular_inputs.clamped += u32::from(ruled.is_clamped);
        self.irregular_inputs.starved += u32::from(ruled.is_starved);
        let order = input.shot.zip(ruled.shot).map(|(shot, ruled)| self.shot_order(context, input, shot, ruled));
        if let Some(moves) = &mut context.moves {
            moves.record_step(
                self.id,
                context.now,
                input.tick,
                Move::from_input(input, &context.character.avatar, rules),
            );
        }
        self.fraction = input.shot.map_or(self.fraction, |shot| shot.fraction);
        let eye = context.character.avatar.eye(rules, self.fraction);
        let outcome = context.character.avatar.play(context.step_context, input);
        context.character.chosen_class =
            input.intent.class.filter(|&class| rules.is_class(class)).or(context.character.chosen_class);
        // Only the step itself shows whether the weapon was able to fire.
        let order = order.map(|order| ShotOrder {
            refused: order.refused.or(outcome.fired.err()),
            launch: outcome.launch,
            ..order
        });
        context.batch.orders.extend(order);
        if rules.settings().killcam_ms > 0 && self.camera.is_none() {
            self.camera = Some(self.camera_of(input, eye, order));
        }
        outcome
    }

    /// Returns the camera from which a killcam shows `input`, with the eye at `eye`, in metres. If the input has a
    /// shot, the camera uses the shot's view and aim.
    fn camera_of(&self, input: &Input, eye: [f32; 3], order: Option<ShotOrder>) -> Camera {
        let (view, aim) = order.map_or((input.view, input.intent.aim), |order| (order.ruling.used, order.aim));
        let mut camera = Camera::new(view, RewoundWorld::moment(input.tick - 1, self.fraction).0, eye, aim);
        let fired = order.filter(|order| order.refused.is_none());
        camera.fire =
            fired.map(|order| FiredShot { shot: order.shot, weapon: order.weapon, scatter: order.launch.scatter });
        camera
    }

    /// Validates the view of each aimed message that goes with `queued`, and hands the message to the room with the
    /// sender's viewpoint: the eye, the aim, the view and the players that were visible.
    fn collect_aimed_messages(&mut self, queued: &QueuedInput, context: &mut MoveContext<'_>) {
        let rules = context.step_context.rules;
        let tick = queued.input.tick;
        while let Some(message) = self.aimed.pop_front_if(|message| message.tick <= tick) {
            let Shot { view, aim, fraction } = message.shot;
            let Ruling { used: view, clamp, .. } =
                self.lag.rule_aimed(rules, &self.snapshots, queued, view, context.now);
            let eye = context.character.avatar.eye(rules, fraction);
            let moment = RewoundWorld::moment(tick - 1, fraction);
            let visible = self.snapshots.visible(view);
            context.aimed.push((Viewpoint { player: self.id, eye, aim, view, clamp, moment, visible }, message));
        }
    }

    /// Builds the order that asks hit registration to judge `shot`. `ruled` holds the view that lag compensation chose.
    /// The order is refused if the shooter has respawned since firing, or was crushed before firing. It is also refused
    /// if the shooter is dead, unless the room lets shots outlive their shooter and the shot's view is no later than
    /// the death.
    fn shot_order(&self, context: &MoveContext<'_>, input: &Input, shot: Shot, ruled: RuledView) -> ShotOrder {
        let RuledView { ruling, bounds, .. } = ruled;
        let rules = context.step_context.rules;
        let character = &*context.character;
        let outlives_death = |death: Tick| rules.settings().shots_outlive_shooter && ruling.used.time() <= death.into();
        let is_alive =
            input.life == character.life && !character.was_crushed && character.died.is_none_or(outlives_death);
        ShotOrder {
            shooter: self.id,
            team: character.team_of_life,
            shot: input.tick.0,
            weapon: character.avatar.weapon_after(rules, &input.intent),
            rtt: self.lag.rtt(),
            ruling,
            view_bounds: bounds,
            origin: character.avatar.eye(rules, shot.fraction),
            aim: shot.aim,
            fraction: shot.fraction,
            launch: Launch::default(),
            visible: self.snapshots.visible(ruling.used),
            refused: (!is_alive).then_some(VoidReason::DeadShooter),
        }
    }
}
