//! The authoritative server half of the arena, tickback's lag-compensated shooter.
//!
//! `ArenaRoom` implements `Room`, so the server calls it when a client joins, leaves or sends a message, and once in
//! each tick. Start reading at `tick`, which lists the steps of a tick in order. The game's own rules are an
//! `Objective`, which sees and changes the room through the `World`. A *view* is the past moment that a client has on
//! screen.
//!
//! A *body* is a player or an entity. A *verdict* is the result of hit registration for one pellet, and a *cue* tells a
//! client to show a shot's visual effect. `out` takes everything that the room sends, records and counts.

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

use self::client_state::{ClientState, MoveContext};
use self::damage::{DamageDealer, announce_verdict};
use self::hooks::Hooks;
use self::killcam::Killcams;
use self::replication::{DelayedWorld, Downlink, Recipient, SentSnapshots, SentWorld};
use self::teams::TeamChanges;
use self::visibility::Visibility;
pub use self::world::World;
use self::world::character::Character;
use crate::arena::Objective;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::judge::{Judge, JudgeOutput, ShotBatch};
use crate::arena::hitreg::probe::Viewpoint;
use crate::arena::replay::evidence::IrregularInputs;
use crate::arena::replay::{Screen, TickMoves, TickWriter, record_death, record_irregular_inputs};
use crate::arena::rules::Rules;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::{AimedMessage, Inputs, tag};
use crate::mode::{Outbox, Phase, Room, Summary};
use crate::protocol::{Chat, EndReason, Malformed, Message, Player, PlayerId, Role};
use crate::rewind::History;
use crate::time::{TICK_RATE, Tick};

/// How often clients are sent the players' round-trip times.
const TICKS_BETWEEN_ROUND_TRIPS: u64 = 2 * TICK_RATE as u64;

/// One arena room on the server, which plays by the rules of the objective `O`.
pub(crate) struct ArenaRoom<O> {
    rules: Arc<Rules>,
    world: World,
    /// The objective, and the code that calls it.
    hooks: Hooks<O>,
    /// The state of every client, both players and spectators.
    clients: BTreeMap<PlayerId, ClientState>,
    /// Performs lag-compensated hit registration, and keeps the projectiles in flight.
    judge: Judge,
    /// The shots that were fired in this tick, which are the judge's input.
    batch: ShotBatch,
    /// The verdicts and the cues (visual effects) of this tick, which are the judge's output.
    judge_output: JudgeOutput,
    /// The aimed messages whose inputs were played in this tick, each with what its sender saw. An aimed message is a
    /// message for the objective that gets lag compensation, as a shot does.
    aimed: Vec<(Viewpoint, AimedMessage)>,
    damage_dealer: DamageDealer,
    /// The players' movement steps in this tick, collected for the recording.
    moves: TickMoves,
    recording_writer: TickWriter,
    visibility: Visibility,
    /// Builds each client's datagram of snapshot and cues.
    downlink: Downlink,
    /// The earlier state of the world that spectators see, if the room delays its spectators.
    delayed_world: Option<DelayedWorld>,
    killcams: Killcams,
    team_changes: TeamChanges,
    /// The tick at which the latest match started.
    started_at: Tick,
    /// A buffer for decoding input messages, which is reused so that a steady tick allocates nothing.
    inputs: Inputs,
}

impl<O: Objective> ArenaRoom<O> {
    pub(crate) fn new(mut world: World, objective: O) -> ArenaRoom<O> {
        world.set_points_count_for_teams(objective.points_count_for_teams());
        let rules = Arc::clone(&world.rules);
        ArenaRoom {
            world,
            hooks: Hooks::new(objective),
            clients: BTreeMap::new(),
            judge: Judge::new(Arc::clone(&rules)),
            batch: ShotBatch::default(),
            moves: TickMoves::default(),
            recording_writer: TickWriter::default(),
            visibility: Visibility::default(),
            downlink: Downlink::default(),
            delayed_world: DelayedWorld::new(&rules),
            killcams: Killcams::default(),
            team_changes: TeamChanges::default(),
            started_at: Tick(0),
            inputs: Inputs::default(),
            judge_output: JudgeOutput::default(),
            aimed: Vec::new(),
            damage_dealer: DamageDealer::default(),
            rules,
        }
    }

    /// Sets up the state of a client that has joined or reconnected, and sends the client the scores so far. A
    /// spectator, whose id is above every player's, also gets the room's spectator delay.
    fn set_up_client(&mut self, id: PlayerId, out: &mut Outbox) {
        let allowed = if self.rules.settings().visibility.enabled { PlayerSet::default() } else { PlayerSet::ALL };
        let client = match self.clients.get(&id) {
            Some(previous) => previous.reconnected(),
            None => ClientState::new(id, out.now(), SentSnapshots::new(allowed)),
        };
        self.clients.insert(id, client);
        self.killcams.stop_sending(id);
        self.world.send_scores(id, out);
        if id.slot() >= self.rules.data.max_players {
            out.delay(id, self.rules.settings().visibility.spectator_delay_ticks());
        }
    }

    /// Handles an input message: records its acknowledgements and, if the sender is a player, queues its inputs.
    fn take_inputs(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        self.inputs.decode(message.reader())?;
        let Some(client) = self.clients.get_mut(&from) else { return Ok(()) };
        client.acknowledge(&self.inputs);
        if self.world.character(from).is_some() {
            client.enqueue_inputs(&self.inputs, out);
        }
        Ok(())
    }

    /// Handles a player's request to join `team`, and sends the player the reason if the request is refused.
    fn change_team(&mut self, id: PlayerId, team: u8, out: &mut Outbox) {
        let changes = &mut self.team_changes;
        let result = self.hooks.call(&mut self.world, out, |_, world, out| changes.request(id, team, world, out));
        if let Err(refusal) = result {
            out.event(id, tag::TEAM_REFUSED, &refusal);
        }
    }

    /// Periodically sends every player's round-trip time, in milliseconds, to each client that draws the match. A
    /// client that asks for cues is taken to be drawing.
    fn send_round_trips(&self, out: &mut Outbox) {
        let mut drawing_clients = self.clients.values().filter(|client| client.cues.is_wanted()).peekable();
        if out.now().0.is_multiple_of(TICKS_BETWEEN_ROUND_TRIPS) && drawing_clients.peek().is_some() {
            let round_trip = |(id, _)| Some((id, out.link(id)?.rtt.as_millis().min(u16::MAX.into()) as u16));
            let round_trips_ms: Vec<_> = self.world.players().filter_map(round_trip).collect();
            for client in drawing_clients {
                out.event(client.id, tag::ROUND_TRIPS, &round_trips_ms);
            }
        }
    }

    /// Plays each player's queued inputs, and collects the shots and aimed messages that they carry.
    fn move_players(&mut self, out: &mut Outbox) {
        let now = out.now();
        self.world.now = now;
        self.moves.begin_tick();
        for client in self.clients.values_mut() {
            let Some((character, step_context)) = self.world.character_and_step_context(client.id) else { continue };
            if let Some(link) = out.link(client.id) {
                client.lag.measure(link);
            }
            let mut moves = out.is_recording().then_some(&mut self.moves);
            if let Some(moves) = &mut moves {
                moves.begin_turn(client.id, character.avatar, out.is_key_frame());
            }
            client.play_tick(&mut MoveContext {
                step_context,
                now,
                character,
                batch: &mut self.batch,
                moves: moves.as_deref_mut(),
                aimed: &mut self.aimed,
            });
            if let Some(moves) = moves {
                moves.end_turn(client.id, character.avatar);
            }
        }
    }

    /// Runs the rules that follow movement: respawns, damage by the level, pickups, and the objective's own tick and
    /// its veto on shots. Returns the phase that the objective reports, which says whether the match is over.
    fn apply_game_rules(&mut self, out: &mut Outbox) -> Phase {
        let phase = self.hooks.tick(&mut self.world, out);
        self.hooks.refuse_disallowed_shots(&mut self.batch.orders, &mut self.world);
        self.record_changes_by_rules(out);
        phase
    }

    /// Records each change that the rules have made to a player since the player moved, such as a teleport. A replay
    /// could not reproduce those changes from the inputs alone.
    fn record_changes_by_rules(&mut self, out: &Outbox) {
        if !out.is_recording() {
            return;
        }
        for &id in self.clients.keys() {
            if let Some(character) = self.world.character(id) {
                self.moves.record_rule_changes(id, character.avatar);
            }
        }
    }

    /// Adds the state of every body in this tick to the lag compensation history.
    fn record_history(&mut self, out: &Outbox) {
        self.world.record_history();
        self.share_ground_truth(out);
    }

    /// Writes this tick's bodies, moves, shots and verdicts to the recording, and reports each client's irregular
    /// inputs.
    fn write_recording(&mut self, out: &mut Outbox) {
        self.recording_writer.write(
            &self.rules,
            &self.world.history,
            &self.moves,
            &self.batch,
            &self.judge_output.verdicts,
            out,
        );
        self.report_evidence(out);
    }

    /// Moves each client's counts of irregular inputs to the metrics and the recording. An input is irregular if it
    /// came late, if its view broke a limit of lag compensation, or if lost snapshots excused its view from such a
    /// limit.
    fn report_evidence(&mut self, out: &mut Outbox) {
        for client in self.clients.values_mut().filter(|client| client.irregular_inputs != IrregularInputs::default()) {
            let irregular_inputs = std::mem::take(&mut client.irregular_inputs);
            count_irregular_inputs(client.id, irregular_inputs, out);
            record_irregular_inputs(client.id, irregular_inputs, out);
        }
    }

    /// Records which players each player is sent, how far in the past each player's view is, and this tick's deaths.
    fn record_screens_and_deaths(&mut self, out: &mut Outbox) {
        if !out.is_recording() {
            return;
        }
        for client in self.clients.values().filter(|client| self.world.character(client.id).is_some()) {
            let visible_players = Some(self.world.shown_to(client.id).players).filter(|&slots| slots != PlayerSet::ALL);
            self.recording_writer.write_screen(
                client.id,
                Screen { lag_subticks: client.view_lag_subticks, visible_players },
                out,
            );
        }
        for (harm, verdict) in &self.world.deaths {
            record_death(harm.victim, harm.by, harm.cause, verdict.as_ref(), out);
        }
    }

    /// In a `tickback sim` run, shares the true state of this tick with the test bots, which measure how far their own
    /// pictures are from it.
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

    /// Runs hit registration for this tick's shots and for the projectiles in flight. If a blast will not happen where
    /// its shooter predicted, the knockback that the shooter expects from the blast is cancelled.
    fn judge_shots(&mut self, now: Tick) {
        self.judge.judge_tick(&self.world.history, now, &self.batch, &mut self.judge_output);
        for (shooter, shot) in self.judge_output.mispredicted_blasts.drain(..) {
            if let Some(character) = self.world.character_mut(shooter) {
                character.avatar.cancel_own_blast(shot);
            }
        }
    }

    /// Applies and announces this tick's verdicts, and then empties the batch of shots.
    fn deal_damage(&mut self, out: &mut Outbox) {
        self.damage_dealer.deal(
            &mut self.judge_output.verdicts,
            &self.batch.departed,
            &mut self.hooks,
            &mut self.world,
            out,
        );
        self.judge_output.verdicts.clear();
        self.batch.orders.clear();
        self.batch.departed.clear();
    }

    /// Passes this tick's aimed messages to the objective. As with shots, the message with the earliest view comes
    /// first.
    fn deliver_aimed_messages(&mut self, out: &mut Outbox) {
        self.aimed.sort_by_key(|(from, _)| from.view.time());
        for (from, AimedMessage { tag, body, .. }) in self.aimed.drain(..) {
            let message = Message { tag, body: &body };
            let result = self.hooks.call(&mut self.world, out, |objective, world, out| {
                objective.receive_aimed(&from, message, world, out)
            });
            if result.is_err() {
                out.count("malformed_aimed_messages", 1);
            }
        }
    }

    /// Decides which players each client may be sent, and keeps that decision in the recording.
    fn update_visibility(&mut self, out: &mut Outbox) {
        self.visibility.update(&mut self.world, &self.clients, out);
        self.record_screens_and_deaths(out);
    }

    /// Sends the clients their snapshots, and any round-trip times and pieces of killcam clips that are due.
    fn send_updates(&mut self, out: &mut Outbox) {
        self.send_snapshots(out);
        self.send_round_trips(out);
        self.killcams.send(out);
    }

    /// Sends each client this tick's snapshot and cues. Delayed spectators are sent the delayed world instead.
    fn send_snapshots(&mut self, out: &mut Outbox) {
        let are_cues_wanted = self.clients.values().any(|client| client.cues.is_wanted());
        let is_spectator = |id: PlayerId| id.slot() >= self.rules.data.max_players;
        if let Some(delayed) = &mut self.delayed_world {
            let cues = self.judge_output.cues.iter().chain(&self.world.cues).copied();
            delayed.advance(&self.world, cues, self.clients.keys().any(|&id| is_spectator(id)));
        }
        self.downlink
            .begin_tick(self.judge_output.cues.drain(..).chain(self.world.cues.drain(..)).filter(|_| are_cues_wanted));
        let rules = &*self.rules;
        let world = &self.world;
        let sent_world =
            SentWorld { rules, history: &world.history, changed: world.bodies.changed(), judge: Some(&self.judge) };
        for (&id, client) in &mut self.clients {
            if let Some(delayed) = self.delayed_world.as_mut().filter(|_| is_spectator(id)) {
                delayed.send(client, rules, out);
            } else {
                let own = world.character(id).map(|character| client.own_state(character));
                let perception = self.visibility.perception(world, id);
                self.downlink.send(client, Recipient { own, shown: world.shown_to(id), perception }, sent_world, out);
            }
        }
    }

    /// Returns whether the match has reached the config's time limit or score limit.
    fn has_reached_a_limit(&self, now: Tick) -> bool {
        let settings = self.rules.settings();
        let played_s = now.since(self.started_at) as f64 / f64::from(TICK_RATE);
        settings.time_limit_s.is_some_and(|limit| played_s >= limit)
            || settings.score_limit.is_some_and(|limit| self.world.top_score() >= limit)
    }
}

impl<O: Objective> Room for ArenaRoom<O> {
    /// Adds a player or a spectator, and spawns a player.
    fn join(&mut self, player: &Player, out: &mut Outbox) {
        self.set_up_client(player.id, out);
        if player.role == Role::Player {
            self.hooks.join(player, &mut self.world, out);
            count_irregular_inputs(player.id, IrregularInputs::default(), out);
        }
    }

    /// Removes a player or a spectator who has left for good.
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

    /// Tells the game's rules that the player `id` has lost its connection.
    fn disconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        self.hooks.disconnect(id, &mut self.world, out);
    }

    /// Sets up the client `id` afresh, after the player has come back on a new connection.
    fn reconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        self.set_up_client(id, out);
        // The player's last step may have been a second step in one tick, which nobody saw. That step was allowed
        // because the next input had no shot, and that input is lost. So no shot may start from within the step.
        if let Some(Character { avatar, .. }) = self.world.character_mut(id) {
            avatar.previous_position_mm = avatar.state.position_mm;
        }
        self.hooks.reconnect(id, &mut self.world, out);
    }

    /// Starts a match. Cancels the projectiles in flight, and resets the scores, the pickups and the players.
    fn start(&mut self, out: &mut Outbox) {
        self.started_at = out.now();
        self.batch.is_match_running = true;
        self.world.is_playing = true;
        self.recording_writer = TickWriter::default();
        self.judge.void_all_projectiles(out.now(), &mut self.judge_output);
        for verdict in self.judge_output.verdicts.drain(..) {
            announce_verdict(&verdict, &[], &self.batch.departed, &self.world, out);
        }
        self.visibility.reset_pickups();
        self.hooks.start(&mut self.world, out);
    }

    /// Ends the match, and tells the game's rules.
    fn stop(&mut self, out: &mut Outbox) {
        self.batch.is_match_running = false;
        self.world.is_playing = false;
        self.hooks.call(&mut self.world, out, O::ended);
    }

    /// Handles a message from the client `from`: inputs, a request for a team or a killcam, or a message for the
    /// objective. Fails if the message does not decode, or has an unknown tag of the arena's own.
    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        match message.tag {
            tag::INPUTS => self.take_inputs(from, message, out),
            tag::TEAM_REQUEST => message.decode_whole().map(|team| self.change_team(from, team, out)),
            tag::KILLCAM_REQUEST => {
                message.decode_whole::<()>()?;
                self.killcams.request_clip(from, &self.world);
                Ok(())
            }
            FIRST_OBJECTIVE_TAG.. => self
                .hooks
                .call(&mut self.world, out, |objective, world, out| objective.receive(from, message, world, out)),
            _ => Err(Malformed),
        }
    }

    /// Advances the room by one tick. Returns whether the match is over, by the objective's decision or by a limit on
    /// time or score.
    fn tick(&mut self, out: &mut Outbox) -> Phase {
        let now = out.now();
        let is_playing = self.batch.is_match_running;
        self.move_players(out);
        let phase = self.apply_game_rules(out);
        self.record_history(out);
        self.judge_shots(now);
        self.write_recording(out);
        self.deal_damage(out);
        self.deliver_aimed_messages(out);
        self.update_visibility(out);
        self.killcams.record_tick(&mut self.world, self.clients.values_mut(), &self.judge_output.cues);
        self.send_updates(out);
        if is_playing && self.has_reached_a_limit(now) { Phase::Over(EndReason::LIMIT) } else { phase }
    }

    fn score(&self, id: PlayerId) -> i32 {
        self.world.score(id)
    }

    /// Returns the named counters of the player `id`.
    fn stats(&self, id: PlayerId) -> Vec<(&'static str, i32)> {
        self.world.stats(id).collect()
    }

    /// Adds the teams' scores, and anything that the game's rules report, to the match's `summary`.
    fn summarize(&self, summary: &mut Summary) {
        summary.set_team_scores(self.world.team_scores());
        self.hooks.objective.summarize(summary, &self.world);
    }

    /// Returns whether the objective lets `chat` be delivered.
    fn allows_chat(&mut self, chat: &Chat) -> bool {
        self.hooks.objective.allows_chat(chat, &self.world)
    }
}

/// Adds `irregular_inputs` to a player's counters in the metrics. Adding zeroes makes the counters exist.
fn count_irregular_inputs(player: PlayerId, irregular_inputs: IrregularInputs, out: &mut Outbox) {
    for (name, amount) in irregular_inputs.named_counts() {
        out.count_for(player, name, amount);
    }
}
