//! One client's place in an arena: its inputs become moves and orders, and it is told its own state.

use std::collections::VecDeque;

use super::input::catch_up::{CatchUp, changes_nothing, needs_the_whole_tick};
use super::input::lag::Lag;
use super::input::queue::{Arrival, InputQueue, MAX_DEBT, Step};
use super::replication::{BodyFeed, CueFeed, SentSnapshots};
use super::visibility::CueSieve;
use super::world::character::Character;
use crate::arena::hitreg::judge::{ShotBatch, ShotOrder};
use crate::arena::hitreg::probe::Viewpoint;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::{Input, Shot};
use crate::arena::player::avatar::{Played, Surroundings};
use crate::arena::replay::evidence::Evidence;
use crate::arena::replay::{Move, Moves};
use crate::arena::weapons::Launch;
use crate::arena::wire::{AimedMessage, Camera, FiredShot, Inputs, OwnState};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{Ruling, ViewBounds, VoidReason};
use crate::time::{SUBTICKS, Tick, ViewTime};

/// Subticks for each message by which a client's foresight is forgotten.
const FORESIGHT_DECAY: i64 = SUBTICKS / 64;
/// Several times what an honest client can have waiting.
const MAX_AIMED: usize = 256;

#[derive(Debug)]
pub(crate) struct ClientState {
    pub(crate) id: PlayerId,
    pub(crate) queue: InputQueue,
    pub(crate) snapshots: SentSnapshots,
    pub(crate) cues: CueFeed,
    pub(crate) sieve: CueSieve,
    pub(crate) bodies: BodyFeed,
    pub(crate) lag: Lag,
    /// Since the room last took it.
    pub(crate) evidence: Evidence,
    /// What it had on screen in this tick, if the room has a killcam and has played an input.
    pub(crate) camera: Option<Camera>,
    /// In subticks, from the view of its last input to the tick that played it.
    pub(crate) behind: u32,
    /// How far through a step it is drawn, as its last shot said.
    fraction: u8,
    catch_up: CatchUp,
    /// In subticks, the most that its newest input has lately been ahead of its newest snapshot.
    foresight: i64,
    /// Those whose inputs have yet to be played.
    aimed: VecDeque<AimedMessage>,
    /// Whether it has done nothing yet. A client needs a round trip to make its first input, and owes nothing for that.
    is_new: bool,
}

/// One player's part of a tick: what it is played with, and where its results go.
pub(crate) struct Turn<'a> {
    pub(crate) around: Surroundings<'a>,
    pub(crate) now: Tick,
    pub(crate) character: &'a mut Character,
    pub(crate) batch: &'a mut ShotBatch,
    /// `None` unless the match is being recorded.
    pub(crate) moves: Option<&'a mut Moves>,
    pub(crate) aimed: &'a mut Vec<(Viewpoint, AimedMessage)>,
}

impl ClientState {
    pub(crate) fn new(id: PlayerId, played: Tick, snapshots: SentSnapshots) -> ClientState {
        ClientState {
            id,
            queue: InputQueue::new(played),
            snapshots,
            cues: CueFeed::default(),
            sieve: CueSieve::default(),
            bodies: BodyFeed::default(),
            foresight: 0,
            aimed: VecDeque::new(),
            lag: Lag::default(),
            evidence: Evidence::default(),
            camera: None,
            behind: 0,
            fraction: 0,
            catch_up: CatchUp::default(),
            is_new: true,
        }
    }

    /// The state for the same client, which remembers nothing.
    pub(crate) fn reconnected(&self) -> ClientState {
        ClientState {
            lag: self.lag.reconnected(),
            ..ClientState::new(self.id, self.queue.played(), self.snapshots.reconnected())
        }
    }

    /// Notes which snapshots the client has.
    pub(crate) fn acknowledge(&mut self, inputs: &Inputs) {
        self.snapshots.acknowledge(inputs.receipt.newest);
        self.cues.take_receipt(inputs.receipt);
        self.bodies.take_receipt(inputs.receipt);
    }

    /// Queues a player's inputs, and the aimed messages that go with them.
    pub(crate) fn take(&mut self, inputs: &Inputs, out: &mut Outbox) {
        let (acknowledged, had, now) = (self.snapshots.acknowledged(), self.queue.received(), out.now());
        if let Some(tick) = acknowledged {
            self.lag.heard(tick, now);
        }
        let offered = self.queue.offer(&inputs.inputs, acknowledged.unwrap_or_default(), now, &mut self.lag.excuses);
        self.evidence.late += offered.late;
        let received = self.queue.received();
        let ahead = acknowledged.map_or(0, |tick| received.since(tick));
        self.foresight = (self.foresight - FORESIGHT_DECAY).max(ahead * SUBTICKS);
        if offered.early {
            out.count("early_inputs", 1);
        }
        for message in inputs.aimed.iter().filter(|it| it.tick > had && it.tick <= received) {
            if self.aimed.len() == MAX_AIMED {
                out.count("dropped_aimed_messages", 1);
            } else {
                self.queue.mark_aimed(message.tick);
                self.aimed.push_back(message.clone());
            }
        }
    }

    /// Plays the step that is due and perhaps a second, and puts any shot in the batch.
    pub(crate) fn play(&mut self, turn: &mut Turn<'_>) {
        // A harm by the rules can come just after this tick's snapshot has gone.
        turn.character.horizon = turn.now + (self.foresight as u64).div_ceil(SUBTICKS as u64) + 2;
        self.catch_up.tick();
        self.answer_expired(turn);
        self.skip_the_wait(turn);
        let Some(first) = self.queue.peek(turn.now) else { return };
        let is_alone = needs_the_whole_tick(turn.around.rules, &turn.character.avatar, first);
        self.step(first, turn);
        let (debt, next) = (self.queue.debt(turn.now), [self.queue.peek(turn.now), self.queue.peek_further()]);
        if let [Some(second), _] = next
            && !is_alone
            && self.catch_up.allows(turn.around, &turn.character.avatar, debt, next)
        {
            self.step(second, turn);
        }
    }

    pub(crate) fn own(&self, character: &Character) -> OwnState {
        let (received, played) = (self.queue.received(), self.queue.played());
        OwnState {
            received,
            played,
            life: character.life,
            health: character.health,
            armour: character.armour,
            avatar: character.avatar,
        }
    }

    fn answer_expired(&mut self, turn: &mut Turn<'_>) {
        while let Some(input) = self.queue.take_expired(turn.now) {
            let Some(shot) = input.shot else { continue };
            let ruled = self.lag.rule_expired(turn.around.rules, input.tick, shot.view, turn.now);
            let order = self.order(turn, &input, shot, ruled);
            turn.batch.orders.push(ShotOrder { refused: Some(VoidReason::Expired), ..order });
        }
    }

    fn skip_the_wait(&mut self, turn: &mut Turn<'_>) {
        for _ in 0..MAX_DEBT {
            let Some(step) = self.queue.peek(turn.now).filter(|_| self.is_new) else { return };
            self.is_new = changes_nothing(turn.around, &turn.character.avatar, step) && self.queue.debt(turn.now) > 1;
            if self.is_new {
                self.step(step, turn);
            }
        }
    }

    fn step(&mut self, step: Step, turn: &mut Turn<'_>) {
        self.queue.advance();
        let (rules, start) = (turn.around.rules, turn.character.avatar.state);
        let played = match step {
            Step::Idle(tick) => {
                if let Some(moves) = &mut turn.moves {
                    moves.step(self.id, turn.now, tick, Move::Idle);
                }
                turn.character.avatar.idle(turn.around, tick)
            }
            Step::Play(arrival) => self.play_input(&arrival, turn),
        };
        turn.character.after_step(rules, &start, played);
    }

    fn play_input(&mut self, arrival: &Arrival, turn: &mut Turn<'_>) -> Played {
        let (rules, input) = (turn.around.rules, &arrival.input);
        self.rule_on_aimed(arrival, turn);
        let ruled = self.lag.rule(rules, &self.snapshots, arrival, turn.now);
        self.behind = (ViewTime::from(turn.now).0 - ruled.own.time().0).clamp(0, u32::MAX.into()) as u32;
        self.evidence.clamped += u32::from(ruled.clamped);
        self.evidence.starved += u32::from(ruled.starved);
        let order = input.shot.zip(ruled.shot).map(|(shot, ruled)| self.order(turn, input, shot, ruled));
        if let Some(moves) = &mut turn.moves {
            moves.step(self.id, turn.now, input.tick, Move::of(input, &turn.character.avatar, rules));
        }
        self.fraction = input.shot.map_or(self.fraction, |shot| shot.fraction);
        let eye = turn.character.avatar.eye(rules, self.fraction);
        let played = turn.character.avatar.play(turn.around, input);
        turn.character.chosen_class =
            input.intent.class.filter(|&it| rules.is_class(it)).or(turn.character.chosen_class);
        let refused = |order: ShotOrder| ShotOrder {
            refused: order.refused.or(played.fired.err()),
            launch: played.launch,
            ..order
        };
        turn.batch.orders.extend(order.map(refused));
        if rules.settings().killcam_ms > 0 && self.camera.is_none() {
            self.camera = Some(self.camera_of(input, eye, order.map(refused)));
        }
        played
    }

    fn camera_of(&self, input: &Input, eye: [f32; 3], order: Option<ShotOrder>) -> Camera {
        let (view, aim) = order.map_or((input.view, input.intent.aim), |order| (order.ruling.used, order.aim));
        let mut camera = Camera::new(view, RewoundWorld::moment(input.tick - 1, self.fraction).0, eye, aim);
        let fired = order.filter(|order| order.refused.is_none());
        camera.fire = fired.map(|it| FiredShot { shot: it.shot, weapon: it.weapon, scatter: it.launch.scatter });
        camera
    }

    fn rule_on_aimed(&mut self, arrival: &Arrival, turn: &mut Turn<'_>) {
        let (rules, tick) = (turn.around.rules, arrival.input.tick);
        while let Some(message) = self.aimed.pop_front_if(|message| message.tick <= tick) {
            let Shot { view, aim, fraction } = message.shot;
            let Ruling { used: view, clamp, .. } = self.lag.rule_aimed(rules, &self.snapshots, arrival, view, turn.now);
            let (eye, moment) = (turn.character.avatar.eye(rules, fraction), RewoundWorld::moment(tick - 1, fraction));
            let visible = self.snapshots.visible(view);
            turn.aimed.push((Viewpoint { player: self.id, eye, aim, view, clamp, moment, visible }, message));
        }
    }

    fn order(&self, turn: &Turn<'_>, input: &Input, shot: Shot, (ruling, leeway): (Ruling, ViewBounds)) -> ShotOrder {
        let (rules, character) = (turn.around.rules, &*turn.character);
        let had_not_seen = |death: Tick| rules.settings().shots_outlive_shooter && ruling.used.time() <= death.into();
        let alive = input.life == character.life && character.died.is_none_or(had_not_seen);
        ShotOrder {
            shooter: self.id,
            team: character.team,
            shot: input.tick.0,
            weapon: character.avatar.weapon_for(rules, &input.intent),
            rtt: self.lag.rtt(),
            ruling,
            leeway,
            origin: character.avatar.eye(rules, shot.fraction),
            aim: shot.aim,
            fraction: shot.fraction,
            launch: Launch::default(),
            visible: self.snapshots.visible(ruling.used),
            refused: (!alive).then_some(VoidReason::DeadShooter),
        }
    }
}
