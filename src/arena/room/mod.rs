//! The server half of the arena.

mod catch_up;
mod character;
mod client_state;
mod excuses;
mod lag;
mod queue;
mod snapshots;
#[cfg(test)]
mod tests;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::character::Character;
use self::client_state::{ClientState, Turn};
use self::snapshots::Encoder;
pub use self::world::World;
use super::evidence::Evidence;
use super::judge::{Judge, ShotBatch};
use super::record::{Moves, TickWriter, put_evidence};
use super::rules::Rules;
use super::wire::{Inputs, Score, VerdictMessage, tag};
use super::{FIRST_OBJECTIVE_TAG, Objective};
use crate::mode::{Outbox, Phase, Room};
use crate::protocol::{EndReason, Malformed, Message, Player, PlayerId, Role};
use crate::rewind::{History, Outcome, Pose, Verdict};
use crate::time::{TICK_RATE, Tick};

pub(super) struct ArenaRoom<O> {
    rules: Arc<Rules>,
    world: World,
    objective: O,
    /// Spectators too.
    clients: BTreeMap<PlayerId, ClientState>,
    history: History,
    judge: Judge,
    batch: ShotBatch,
    moves: Moves,
    writer: TickWriter,
    encoder: Encoder,
    started: Tick,
    // The rest are kept only so that a steady tick allocates nothing.
    inputs: Inputs,
    poses: Vec<Option<Pose>>,
    verdicts: Vec<Verdict>,
}

impl<O: Objective> ArenaRoom<O> {
    pub(super) fn new(world: World, objective: O) -> ArenaRoom<O> {
        let rules = Arc::clone(&world.rules);
        ArenaRoom {
            world,
            objective,
            clients: BTreeMap::new(),
            history: History::new(rules.slots()),
            judge: Judge::new(Arc::clone(&rules)),
            batch: ShotBatch::default(),
            moves: Moves::default(),
            writer: TickWriter::default(),
            encoder: Encoder::default(),
            started: Tick(0),
            inputs: Inputs::default(),
            poses: Vec::new(),
            verdicts: Vec::new(),
            rules,
        }
    }

    /// Gives a client a fresh start, and the scores so far.
    fn welcome(&mut self, id: PlayerId, out: &mut Outbox) {
        let client = self.clients.get(&id).map_or_else(|| ClientState::new(id, out.now()), ClientState::reconnected);
        self.clients.insert(id, client);
        for (player, _) in self.world.players().filter(|&(player, _)| self.world.score(player) != 0) {
            out.event(id, tag::SCORE, &Score { player, score: self.world.score(player) });
        }
    }

    fn take_inputs(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        self.inputs.take(message.reader())?;
        let Some(client) = self.clients.get_mut(&from) else { return Ok(()) };
        client.snapshots.acknowledge(self.inputs.acknowledged);
        let plays = self.world.character(from).is_some();
        if plays && !client.take(&self.inputs, out.now()) {
            out.count("early_inputs", 1);
        }
        Ok(())
    }

    fn move_players(&mut self, out: &mut Outbox) {
        let (batch, moves, now) = (&mut self.batch, &mut self.moves, out.now());
        self.world.now = now;
        moves.begin_tick();
        for client in self.clients.values_mut() {
            let Some((character, around)) = self.world.stage(client.id) else { continue };
            out.link(client.id).inspect(|&link| client.lag.measure(link));
            moves.begin_turn(client.id, character.avatar, out.is_key_frame());
            client.play(&mut Turn { around, now, character, batch, moves });
            moves.end_turn(client.id, character.avatar);
        }
        self.world.tend(out);
    }

    /// Tells the recording of whoever the rules have changed since their steps.
    fn note_meddling(&mut self, out: &Outbox) {
        for &id in self.clients.keys().filter(|_| out.is_recording()) {
            self.world.character(id).inspect(|character| self.moves.end_tick(id, character.avatar));
        }
    }

    fn report_evidence(&mut self, out: &mut Outbox) {
        for client in self.clients.values_mut().filter(|client| client.evidence != Evidence::default()) {
            let evidence = std::mem::take(&mut client.evidence);
            count(client.id, evidence, out);
            put_evidence(client.id, evidence, out);
        }
    }

    fn record_history(&mut self, now: Tick) {
        self.world.start_movers();
        self.poses.clear();
        self.poses.extend(self.world.poses());
        self.history.record_with_runs(now, &self.poses, &self.world.runs);
    }

    fn judge_shots(&mut self, now: Tick) {
        self.verdicts.clear();
        self.judge.judge_tick(&self.history, now, &self.batch, &mut self.verdicts);
    }

    /// The shot that saw the earliest picture lands first, and then the nearest, so ids do not decide who gets a kill.
    fn deal_damage(&mut self, out: &mut Outbox) {
        let precedence = |verdict: &Verdict| {
            (verdict.view.time(), verdict.distance().map(f32::to_bits), verdict.shooter, verdict.shot, verdict.pellet)
        };
        self.verdicts.sort_unstable_by_key(precedence);
        for verdict in &self.verdicts {
            announce(verdict, &self.batch, &self.rules, out);
            if let Some(victim) =
                verdict.target.map(|impact| impact.body.id).filter(|_| verdict.outcome == Outcome::Hit)
                && self.world.hurt(victim, verdict.damage, Some(verdict.shooter), out)
            {
                self.objective.killed(verdict.shooter, victim, &mut self.world, out);
            }
            self.objective.judged(verdict, &mut self.world, out);
        }
        self.batch.orders.clear();
        self.batch.departed.clear();
    }

    fn send_snapshots(&mut self, out: &mut Outbox) {
        self.encoder.begin_tick();
        for client in self.clients.values_mut() {
            let own = self.world.character(client.id).map(|character| client.own(character));
            self.encoder.send(&self.rules, &self.history, (client.id, &mut client.snapshots, own), out);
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
            self.world.add(player.id, player.team);
            count(player.id, Evidence::default(), out);
        }
    }

    fn leave(&mut self, id: PlayerId, _out: &mut Outbox) {
        self.clients.remove(&id);
        self.batch.departed.extend(self.world.character(id).map(|_| id));
        self.world.remove(id);
    }

    fn reconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        self.welcome(id, out);
        // Its last step may have been the unseen second of a tick, taken because the next input, now lost, had no shot.
        if let Some(Character { avatar, .. }) = self.world.character_mut(id) {
            avatar.previous_mm = avatar.state.position_mm;
        }
    }

    fn start(&mut self, out: &mut Outbox) {
        (self.started, self.batch.playing) = (out.now(), true);
        self.writer = TickWriter::default();
        self.judge.clear_the_air(out.now()).for_each(|verdict| announce(&verdict, &self.batch, &self.rules, out));
        self.world.reset(out);
        self.objective.start(&mut self.world, out);
    }

    fn stop(&mut self, _out: &mut Outbox) {
        self.batch.playing = false;
    }

    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        match message.tag {
            tag::INPUTS => self.take_inputs(from, message, out),
            FIRST_OBJECTIVE_TAG.. => self.objective.receive(from, message, &mut self.world, out),
            _ => Ok(()),
        }
    }

    fn tick(&mut self, out: &mut Outbox) -> Phase {
        let (now, playing) = (out.now(), self.batch.playing);
        self.move_players(out);
        let phase = if playing { self.objective.tick(&mut self.world, out) } else { Phase::Playing };
        self.note_meddling(out);
        self.record_history(now);
        self.judge_shots(now);
        self.writer.write(&self.history, &self.moves, &self.batch, &self.verdicts, out);
        self.report_evidence(out);
        self.deal_damage(out);
        self.send_snapshots(out);
        if playing && self.has_reached_a_limit(now) { Phase::Over(EndReason::LIMIT) } else { phase }
    }

    fn score(&self, id: PlayerId) -> i32 {
        self.world.score(id)
    }
}

/// Tells a verdict's shooter, unless it has left, and the shot log.
fn announce(verdict: &Verdict, batch: &ShotBatch, rules: &Rules, out: &mut Outbox) {
    if !batch.departed.contains(&verdict.shooter) {
        out.event(verdict.shooter, tag::VERDICT, &VerdictMessage::from(verdict));
    }
    out.verdict(*verdict, &rules.hitboxes);
}

fn count(player: PlayerId, evidence: Evidence, out: &mut Outbox) {
    evidence.named().into_iter().for_each(|(name, amount)| out.count_for(player, name, amount));
}
