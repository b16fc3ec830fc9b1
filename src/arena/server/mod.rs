//! The server half of the arena.

mod client_state;
mod damage;
mod hooks;
mod input;
mod killcam;
pub(crate) mod objective;
mod replication;
mod teams;
#[cfg(test)]
mod tests;
mod visibility;
pub(crate) mod world;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::client_state::{ClientState, Turn};
use self::damage::{DamageDealer, announce};
use self::hooks::Hooks;
use self::killcam::Killcams;
use self::replication::{DelayedWorld, Downlink, Recipient, SentSnapshots, SentWorld};
use self::teams::TeamChanges;
use self::visibility::Visibility;
pub use self::world::World;
use self::world::character::Character;
use crate::arena::Objective;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::judge::{Judge, Judged, ShotBatch};
use crate::arena::hitreg::probe::Viewpoint;
use crate::arena::replay::evidence::Evidence;
use crate::arena::replay::{Moves, Screen, TickWriter, record_death, record_evidence};
use crate::arena::rules::Rules;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::{AimedMessage, Inputs, tag};
use crate::mode::{Outbox, Phase, Room, Summary};
use crate::protocol::{Chat, EndReason, Malformed, Message, Player, PlayerId, Role};
use crate::rewind::History;
use crate::time::{TICK_RATE, Tick};

const TICKS_BETWEEN_ROUND_TRIPS: u64 = 2 * TICK_RATE as u64;

pub(crate) struct ArenaRoom<O> {
    rules: Arc<Rules>,
    world: World,
    hooks: Hooks<O>,
    /// Spectators too.
    clients: BTreeMap<PlayerId, ClientState>,
    judge: Judge,
    batch: ShotBatch,
    judged: Judged,
    /// The aimed messages whose inputs have been played in this tick.
    aimed: Vec<(Viewpoint, AimedMessage)>,
    dealer: DamageDealer,
    moves: Moves,
    writer: TickWriter,
    visibility: Visibility,
    downlink: Downlink,
    delayed: Option<DelayedWorld>,
    killcams: Killcams,
    team_changes: TeamChanges,
    started: Tick,
    /// Kept only so that a steady tick allocates nothing.
    inputs: Inputs,
}

impl<O: Objective> ArenaRoom<O> {
    pub(crate) fn new(mut world: World, objective: O) -> ArenaRoom<O> {
        world.count_points_for_teams(objective.points_count_for_teams());
        let rules = Arc::clone(&world.rules);
        ArenaRoom {
            world,
            hooks: Hooks::new(objective),
            clients: BTreeMap::new(),
            judge: Judge::new(Arc::clone(&rules)),
            batch: ShotBatch::default(),
            moves: Moves::default(),
            writer: TickWriter::default(),
            visibility: Visibility::default(),
            downlink: Downlink::default(),
            delayed: DelayedWorld::new(&rules),
            killcams: Killcams::default(),
            team_changes: TeamChanges::default(),
            started: Tick(0),
            inputs: Inputs::default(),
            judged: Judged::default(),
            aimed: Vec::new(),
            dealer: DamageDealer::default(),
            rules,
        }
    }

    /// Gives a client a fresh start, and the scores so far.
    fn welcome(&mut self, id: PlayerId, out: &mut Outbox) {
        let allowed = if self.rules.settings().visibility.enabled { PlayerSet::default() } else { PlayerSet::ALL };
        let new = || ClientState::new(id, out.now(), SentSnapshots::new(allowed));
        let client = self.clients.get(&id).map_or_else(new, ClientState::reconnected);
        self.clients.insert(id, client);
        self.killcams.stop_sending(id);
        self.world.tell_scores(id, out);
        if id.slot() >= self.rules.data.max_players {
            out.delay(id, self.rules.settings().visibility.spectator_delay());
        }
    }

    fn take_inputs(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        self.inputs.decode(message.reader())?;
        let Some(client) = self.clients.get_mut(&from) else { return Ok(()) };
        client.acknowledge(&self.inputs);
        if self.world.character(from).is_some() {
            client.take(&self.inputs, out);
        }
        Ok(())
    }

    fn change_team(&mut self, id: PlayerId, team: u8, out: &mut Outbox) {
        let changes = &mut self.team_changes;
        if let Err(refusal) = self.hooks.call(&mut self.world, out, |_, world, out| changes.grant(id, team, world, out))
        {
            out.event(id, tag::TEAM_REFUSED, &refusal);
        }
    }

    /// Now and then, tells each client that draws the match every player's round trip.
    fn send_round_trips(&self, out: &mut Outbox) {
        let mut drawing = self.clients.values().filter(|client| client.cues.is_wanted()).peekable();
        if out.now().0.is_multiple_of(TICKS_BETWEEN_ROUND_TRIPS) && drawing.peek().is_some() {
            let round_trip = |(id, _)| Some((id, out.link(id)?.rtt.as_millis().min(u16::MAX.into()) as u16));
            let all: Vec<_> = self.world.players().filter_map(round_trip).collect();
            for client in drawing {
                out.event(client.id, tag::ROUND_TRIPS, &all);
            }
        }
    }

    fn move_players(&mut self, out: &mut Outbox) {
        let (batch, moves, aimed, now) = (&mut self.batch, &mut self.moves, &mut self.aimed, out.now());
        self.world.now = now;
        moves.begin_tick();
        for client in self.clients.values_mut() {
            let Some((character, around)) = self.world.stage(client.id) else { continue };
            if let Some(link) = out.link(client.id) {
                client.lag.measure(link);
            }
            let mut moves = out.is_recording().then_some(&mut *moves);
            if let Some(moves) = &mut moves {
                moves.begin_turn(client.id, character.avatar, out.is_key_frame());
            }
            client.play(&mut Turn { around, now, character, batch, moves: moves.as_deref_mut(), aimed });
            if let Some(moves) = moves {
                moves.end_turn(client.id, character.avatar);
            }
        }
    }

    /// Tells the recording of whoever the rules have changed since their steps.
    fn note_meddling(&mut self, out: &Outbox) {
        for &id in self.clients.keys().filter(|_| out.is_recording()) {
            if let Some(character) = self.world.character(id) {
                self.moves.end_tick(id, character.avatar);
            }
        }
    }

    fn report_evidence(&mut self, out: &mut Outbox) {
        for client in self.clients.values_mut().filter(|client| client.evidence != Evidence::default()) {
            let evidence = std::mem::take(&mut client.evidence);
            count(client.id, evidence, out);
            record_evidence(client.id, evidence, out);
        }
    }

    /// Records what each player is sent and how late it draws that, and who has died.
    fn record_screens_and_deaths(&mut self, out: &mut Outbox) {
        if !out.is_recording() {
            return;
        }
        for client in self.clients.values().filter(|client| self.world.character(client.id).is_some()) {
            let shown = Some(self.world.shown_to(client.id).players).filter(|&slots| slots != PlayerSet::ALL);
            self.writer.write_screen(client.id, Screen { lag: client.behind, shown }, out);
        }
        self.world
            .deaths
            .iter()
            .for_each(|(harm, verdict)| record_death(harm.victim, harm.by, harm.cause, verdict.as_ref(), out));
    }

    /// In a simulation, shares the tick that the world has just recorded with the bots, which measure their scenes by it.
    fn share_ground_truth(&self, out: &Outbox) {
        let Some(truth) = out.ground_truth() else { return };
        truth.update(|history: &mut Option<History>| {
            let bodies = self.world.bodies.states();
            // After a change of map, the room may have another number of slots.
            history.take_if(|history| history.player_slots() != self.rules.data.max_players);
            let history = history.get_or_insert_with(|| History::new(self.rules.data.max_players));
            history.record_bodies(self.world.now, bodies, &self.world.runs);
        });
    }

    fn judge_shots(&mut self, now: Tick) {
        self.judge.judge_tick(&self.world.history, now, &self.batch, &mut self.judged);
        for (shooter, shot) in self.judged.diverted.drain(..) {
            if let Some(character) = self.world.character_mut(shooter) {
                character.avatar.forget_blast(shot);
            }
        }
    }

    fn deal_damage(&mut self, out: &mut Outbox) {
        self.dealer.deal(&mut self.judged.verdicts, &self.batch.departed, &mut self.hooks, &mut self.world, out);
        self.judged.verdicts.clear();
        self.batch.orders.clear();
        self.batch.departed.clear();
    }

    /// As with shots, the one that saw the earliest picture comes first.
    fn deliver_aimed(&mut self, out: &mut Outbox) {
        self.aimed.sort_by_key(|(from, _)| from.view.time());
        for (from, AimedMessage { tag, body, .. }) in self.aimed.drain(..) {
            let message = Message { tag, body: &body };
            if self
                .hooks
                .call(&mut self.world, out, |it, world, out| it.receive_aimed(&from, message, world, out))
                .is_err()
            {
                out.count("malformed_aimed_messages", 1);
            }
        }
    }

    fn send_snapshots(&mut self, out: &mut Outbox) {
        let is_watched = self.clients.values().any(|client| client.cues.is_wanted());
        let is_spectator = |id: PlayerId| id.slot() >= self.rules.data.max_players;
        if let Some(delayed) = &mut self.delayed {
            let cues = self.judged.cues.iter().chain(&self.world.cues).copied();
            delayed.advance(&self.world, cues, self.clients.keys().any(|&id| is_spectator(id)));
        }
        self.downlink.begin_tick(self.judged.cues.drain(..).chain(self.world.cues.drain(..)).filter(|_| is_watched));
        let (rules, world) = (&*self.rules, &self.world);
        let sent_world =
            SentWorld { rules, history: &world.history, changed: world.bodies.changed(), judge: Some(&self.judge) };
        for (&id, client) in &mut self.clients {
            if let Some(delayed) = self.delayed.as_mut().filter(|_| is_spectator(id)) {
                delayed.send(client, rules, out);
            } else {
                let (own, senses) = (world.character(id).map(|it| client.own(it)), self.visibility.senses(world, id));
                self.downlink.send(client, Recipient { own, shown: world.shown_to(id), senses }, sent_world, out);
            }
        }
    }

    fn has_reached_a_limit(&self, now: Tick) -> bool {
        let settings = self.rules.settings();
        let played_s = now.since(self.started) as f64 / f64::from(TICK_RATE);
        settings.time_limit_s.is_some_and(|limit| played_s >= limit)
            || settings.score_limit.is_some_and(|limit| self.world.top_score() >= limit)
    }
}

impl<O: Objective> Room for ArenaRoom<O> {
    fn join(&mut self, player: &Player, out: &mut Outbox) {
        self.welcome(player.id, out);
        if player.role == Role::Player {
            self.hooks.join(player, &mut self.world, out);
            count(player.id, Evidence::default(), out);
        }
    }

    fn leave(&mut self, id: PlayerId, out: &mut Outbox) {
        self.clients.remove(&id);
        if self.world.character(id).is_some() {
            self.hooks.call(&mut self.world, out, |objective, world, out| objective.left(id, world, out));
            self.batch.departed.push(id);
        }
        self.world.remove(id);
        self.visibility.forget(id);
        self.killcams.forget(id);
        self.team_changes.forget(id);
    }

    fn reconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        self.welcome(id, out);
        // Its last step may have been the unseen second of a tick, taken because the next input, now lost, had no shot.
        if let Some(Character { avatar, .. }) = self.world.character_mut(id) {
            avatar.previous_mm = avatar.state.position_mm;
        }
    }

    fn start(&mut self, out: &mut Outbox) {
        (self.started, self.batch.playing, self.world.is_playing) = (out.now(), true, true);
        self.writer = TickWriter::default();
        self.judge.clear_the_air(out.now(), &mut self.judged);
        for verdict in self.judged.verdicts.drain(..) {
            announce(&verdict, &[], &self.batch.departed, &self.world, out);
        }
        self.visibility.reset_pickups();
        self.hooks.start(&mut self.world, out);
    }

    fn stop(&mut self, out: &mut Outbox) {
        (self.batch.playing, self.world.is_playing) = (false, false);
        self.hooks.call(&mut self.world, out, O::ended);
    }

    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        match message.tag {
            tag::INPUTS => self.take_inputs(from, message, out),
            tag::TEAM_REQUEST => message.decode_whole().map(|team| self.change_team(from, team, out)),
            tag::KILLCAM_REQUEST => {
                message.decode_whole::<()>()?;
                self.killcams.ask(from, &self.world);
                Ok(())
            }
            FIRST_OBJECTIVE_TAG.. => self
                .hooks
                .call(&mut self.world, out, |objective, world, out| objective.receive(from, message, world, out)),
            _ => Err(Malformed),
        }
    }

    fn tick(&mut self, out: &mut Outbox) -> Phase {
        let (now, playing) = (out.now(), self.batch.playing);
        self.move_players(out);
        let phase = self.hooks.tick(&mut self.world, out);
        self.hooks.vet(&mut self.batch.orders, &mut self.world);
        self.note_meddling(out);
        self.world.record();
        self.share_ground_truth(out);
        self.judge_shots(now);
        self.writer.write(&self.rules, &self.world.history, &self.moves, &self.batch, &self.judged.verdicts, out);
        self.report_evidence(out);
        self.deal_damage(out);
        self.deliver_aimed(out);
        self.visibility.look(&mut self.world, &self.clients, out);
        self.record_screens_and_deaths(out);
        self.killcams.keep(&mut self.world, self.clients.values_mut(), &self.judged.cues);
        self.send_snapshots(out);
        self.send_round_trips(out);
        self.killcams.send(out);
        if playing && self.has_reached_a_limit(now) { Phase::Over(EndReason::LIMIT) } else { phase }
    }

    fn score(&self, id: PlayerId) -> i32 {
        self.world.score(id)
    }

    fn stats(&self, id: PlayerId) -> Vec<(&'static str, i32)> {
        self.world.stats(id).collect()
    }

    fn summarize(&self, summary: &mut Summary) {
        summary.set_team_scores(self.world.team_scores());
        self.hooks.objective.summarize(summary, &self.world);
    }

    fn allows_chat(&mut self, chat: &Chat) -> bool {
        self.hooks.objective.allows_chat(chat, &self.world)
    }
}

fn count(player: PlayerId, evidence: Evidence, out: &mut Outbox) {
    evidence.named().into_iter().for_each(|(name, amount)| out.count_for(player, name, amount));
}
