//! The loop of a room's task. It keeps the 60 Hz clock, takes commands from the rest of the server, and drives the
//! [`RoomMachine`] through each tick.
//!
//! The [`Runner`] decides nothing about the game. It moves data between the machine and the room's connections, and
//! carries out the machine's events.
//!
//! An *arrival* is a client that is waiting to be let in. A *rejoin key* is the secret with which a client returns to
//! its slot, and a *goodbye* is the code and reason with which a connection is closed.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep};

use super::connections::Connections;
use super::handle::{Command, JoinRequest, RoomHandle};
use super::phase::Phase;
use super::reports;
use super::rest::{self, Pace, RestTimer};
use crate::net::quic::Endpoint;
use crate::net::rfc3339;
use crate::protocol::{CloseCode, EndReason, Goodbye, LevelPiece, RESTING_TICKS, RejoinKey, Role};
use crate::recording::Recorder;
use crate::room::{
    Applicant, Arrival, DownloadLimits, Member, RoomConfig, RoomEvent, RoomMachine, Schedule, ServerStatus, TickTime,
    WelcomeTemplate,
};
use crate::server::Shared;
use crate::time::{SUBTICKS, Tick, subticks_in};

/// A room that is up to this many ticks behind runs them back to back. A room further behind skips to the present.
const MAX_CATCH_UP_TICKS: u64 = 6;
const MAX_COMMANDS_PER_TICK: usize = 16;
/// How often levels are sent between ticks, while a client is waiting to join. QUIC buffers only 256 KiB of a stream,
/// so filling that buffer once a tick would limit a download to 15 MB a second.
const DOWNLOAD_INTERVAL: Duration = Duration::from_millis(2);
/// How many times between two ticks a room acts on a message at once, if its mode asks for that. This covers a match of
/// four. Beyond that the room pauses for [`MESSAGE_BATCH_INTERVAL`] each time, so that neither a large match nor a
/// flood multiplies the datagrams that the room sends.
const PROMPT_WAKES_PER_TICK: usize = 4;
const MESSAGE_BATCH_INTERVAL: Duration = Duration::from_millis(4);

/// Everything that one room's task owns.
struct Runner {
    shared: Arc<Shared>,
    handle: Arc<RoomHandle>,
    commands: mpsc::Receiver<Command>,
    room: RoomMachine,
    connections: Connections,
    /// The file of the current match, if the match is being recorded.
    recorder: Option<Recorder>,
    /// The room's offset within the server's ticks.
    phase: Phase,
    /// The number of the server's tick at which the room opened.
    opened: Tick,
    rest_timer: RestTimer,
}

/// Runs a room until it closes.
pub(crate) async fn run(
    shared: Arc<Shared>,
    endpoint: Endpoint,
    handle: Arc<RoomHandle>,
    commands: mpsc::Receiver<Command>,
) {
    let span = tracing::info_span!("room", room = %handle.name);
    let mut runner = span.in_scope(|| Runner::new(shared, endpoint.clone(), handle, commands));
    let mut ticks = 0;
    let goodbye = loop {
        if let Some(goodbye) = runner.room.closing_goodbye() {
            break goodbye.clone();
        }
        if runner.rest_timer.pace() == Pace::Resting {
            ticks = runner.rest(&endpoint, ticks).await;
        } else {
            let due = runner.due(ticks);
            let next_due = runner.due(ticks + 1);
            tokio::select! {
                biased;
                () = endpoint.wait_for_tick(due, Some(next_due)) => {}
                () = runner.work_between_ticks(due, &span) => continue,
            }
        }
        runner.connections.fetch_packets().await;
        let _in_room = span.enter();
        ticks = runner.skip_a_stall(ticks);
        runner.close_on_panic(|runner| runner.tick(ticks));
        ticks += 1;
    };
    runner.shut_down(&goodbye);
}

impl Runner {
    /// Opens the room machine, and schedules its first tick for the server's next tick plus the room's phase.
    fn new(
        shared: Arc<Shared>,
        endpoint: Endpoint,
        handle: Arc<RoomHandle>,
        commands: mpsc::Receiver<Command>,
    ) -> Runner {
        let phase = shared.phases.choose(handle.kind.blueprint.max_players);
        let uptime = shared.started.elapsed();
        let opened = Tick(whole_ticks(uptime) + 1);
        let first_due = shared.started + opened.elapsed() + phase.offset();
        // Every room numbers its ticks from `first_tick`, whenever the room opens.
        let first = TickTime {
            tick: shared.first_tick,
            due: shared.uptime_at(first_due),
            wall_us: shared.wall.at_us(first_due),
        };
        let seed = u64::from_le_bytes(shared.entropy.unique());
        let for_entropy = Arc::clone(&shared);
        let fill_random = move |bytes: &mut [u8]| bytes.fill_with(|| for_entropy.entropy.unique::<1>()[0]);
        let mut room = RoomMachine::new(room_config(&shared, &handle, first), first, seed, Box::new(fill_random));
        // Only in a simulation does the room share its true state with the bots, which check their shots against that
        // state.
        room.live.out.ground_truth = shared.truths.as_ref().map(|truths| truths.for_room(&handle.name));
        handle.note_tick(uptime, false);
        let connections = Connections::new(Arc::clone(&shared), endpoint);
        Runner {
            shared,
            handle,
            commands,
            room,
            connections,
            recorder: None,
            phase,
            opened,
            rest_timer: RestTimer::default(),
        }
    }

    /// Returns when the tick that comes `ticks` after the room's first is due. Rooms of one phase get exactly the same
    /// times, and so share their wake-ups.
    fn due(&self, ticks: u64) -> Instant {
        self.shared.started + (self.opened + ticks).elapsed() + self.phase.offset()
    }

    /// Rests until the next of a resting room's ticks, or until the first tick after any news. `ticks` is the tick that
    /// would come next at the full rate. Returns the tick that is due. Both are counted from the room's first.
    async fn rest(&mut self, endpoint: &Endpoint, ticks: u64) -> u64 {
        let rested = ticks + rest::ticks_to_skip(self.shared.first_tick + ticks);
        tokio::select! {
            biased;
            () = endpoint.wait_for_tick(self.due(rested), None) => return rested,
            () = self.handle.wait_for_news() => {}
        }
        let next = (whole_ticks(self.due(0).elapsed()) + 1).clamp(ticks, rested);
        endpoint.wait_for_tick(self.due(next), None).await;
        next
    }

    /// Does the work that cannot wait for the tick that is `due`: feeding downloads, and passing messages to a mode
    /// that wants them at once. Returns only if the room has closed. `span` is the room's context in the log.
    async fn work_between_ticks(&mut self, due: Instant, span: &tracing::Span) {
        while self.room.arrivals().next().is_some() && Instant::now() + 2 * DOWNLOAD_INTERVAL < due {
            sleep(DOWNLOAD_INTERVAL).await;
            self.connections.send_levels(&mut self.room, Instant::now());
        }
        self.receive_between_ticks(span).await;
    }

    /// Calls `run_mode`, and closes the room if the mode panics.
    fn close_on_panic(&mut self, run_mode: impl FnOnce(&mut Runner)) {
        if catch_unwind(AssertUnwindSafe(|| run_mode(self))).is_err() {
            tracing::error!("the room's mode panicked, so the room is closed");
            self.room.close(EndReason::FAILED, Goodbye::new(CloseCode::ROOM_FAILED, "the room has failed"));
            self.carry_out_events();
        }
    }

    /// Passes each message to the mode as it arrives and sends the mode's datagrams, if the mode has asked for that.
    /// Returns only if the room has closed. `span` is the room's context in the log.
    async fn receive_between_ticks(&mut self, span: &tracing::Span) {
        if !self.room.receives_between_ticks() {
            return std::future::pending().await;
        }
        let mut wakes = 0;
        while self.room.closing_goodbye().is_none() {
            if wakes >= PROMPT_WAKES_PER_TICK {
                sleep(MESSAGE_BATCH_INTERVAL).await;
            }
            self.handle.message_arrived.notified().await;
            wakes += 1;
            let _in_room = span.enter();
            self.close_on_panic(|runner| {
                runner.connections.receive(&mut runner.room, Instant::now());
                runner.room.run_between_ticks();
                runner.carry_out_events();
                runner.connections.send_between_ticks(&mut runner.room);
            });
        }
    }

    /// Runs the tick that comes `ticks` after the room's first.
    fn tick(&mut self, ticks: u64) {
        let due = self.due(ticks);
        let began = Instant::now();
        let has_news = self.handle.take_news();
        self.room.begin_tick(TickTime {
            tick: self.shared.first_tick + ticks,
            due: self.shared.uptime_at(due),
            wall_us: self.shared.wall.now_us(),
        });
        self.carry_out_events();
        self.connections.measure_links(&mut self.room);
        self.take_commands();
        self.connections.receive(&mut self.room, due);
        self.carry_out_events();
        self.connections.send_levels(&mut self.room, due);
        // A full server evicts (closes) a deserted room, to make space for a new room.
        if self.handle.is_evicted() {
            self.room.handle_eviction();
        }
        self.carry_out_events();

        let drain_deadline = self.shared.drain_deadline().map(|deadline| self.shared.uptime_at(deadline));
        let server = ServerStatus { drain_deadline, is_stopping: self.shared.is_stopping() };
        self.room.run_tick(server, || self.handle.close_if_empty());
        // The tick's hit registration results go to the shot log and the metrics, with the game mode's own counters.
        reports::log_shots_and_counts(&mut self.room, &self.handle.name, &self.shared, due);
        self.carry_out_events();

        self.rest_timer.record_tick(!has_news && self.room.is_idle());
        self.connections.update_schedules(&self.room, self.rest_timer.pace());
        self.connections.send(&mut self.room, due);
        self.carry_out_events();
        self.room.end_tick();
        self.report_tick(due, began);
    }

    /// Tells the metrics, the download pacer and the lobby about a tick that was due at `due` and started at `began`.
    /// The lobby is the server's list of rooms. It reads from `handle` when any client was last known to be alive, to
    /// find deserted rooms.
    fn report_tick(&mut self, due: Instant, began: Instant) {
        let ended = Instant::now();
        let lateness = began.duration_since(due);
        // A resting room gives its clients no chance to show that they are alive until its next tick.
        let credit =
            if self.rest_timer.pace() == Pace::Resting { Tick(RESTING_TICKS).elapsed() } else { Duration::ZERO };
        self.handle.note_last_alive(self.connections.last_alive(due).map(|at| self.shared.uptime_at(at) + credit));
        if self.room.members().iter().any(Member::is_connected) {
            self.shared.pacer.record_tick_lateness(lateness);
        }
        self.shared.metrics.tick_lateness.observe(lateness.as_secs_f64());
        self.shared.metrics.tick_time.observe(ended.duration_since(began).as_secs_f64());
        self.handle.note_tick(self.shared.uptime_at(ended), self.room.match_id().is_some());
    }

    /// Returns the tick to run next, counted from the room's first. That is `ticks`, unless the process has stalled.
    /// Tick numbers then jump, so that they keep to the clock that every client has measured.
    fn skip_a_stall(&mut self, ticks: u64) -> u64 {
        let now = Instant::now();
        let present = whole_ticks(now.duration_since(self.due(0)));
        if present <= ticks + MAX_CATCH_UP_TICKS {
            return ticks;
        }
        self.shared.metrics.skipped_ticks.inc_by(present - ticks);
        if self.shared.stall_warnings.try_lock().is_ok_and(|mut warnings| warnings.try_take(now)) {
            tracing::warn!(ticks = present - ticks, "the server stalled or is overloaded, and skipped ahead");
        }
        // Each member counts as just heard from, so that the stall does not time any client out.
        self.connections.forgive_silence(now);
        self.shared.pacer.record_tick_lateness(Tick(present - ticks).elapsed());
        present
    }

    /// Carries out the commands that are waiting, up to the limit for one tick. A reply that nobody awaits is dropped.
    fn take_commands(&mut self) {
        for _ in 0..MAX_COMMANDS_PER_TICK {
            let Ok(command) = self.commands.try_recv() else { break };
            match command {
                Command::Join(_, reply) if reply.is_closed() => {}
                Command::Join(request, reply) => self.take_arrival(*request, reply),
                Command::Locate(applicant, reply) => {
                    let peer = self.room.members().slot_of(&applicant).and_then(|id| self.connections.peer(id));
                    _ = reply.send(peer.map(|peer| peer.address()));
                }
                Command::Remove(account, goodbye, reply) => {
                    let expulsion = self.room.handle_expulsion(&account, &goodbye);
                    for key in expulsion.rejoin_keys {
                        self.shared.gate.revoke(key, goodbye.clone());
                    }
                    // The reply is the number of members and arrivals that were removed.
                    _ = reply.send(expulsion.places);
                }
                Command::End(goodbye, reply) => {
                    let match_id = self.room.close(EndReason::ADMIN, goodbye);
                    // The moderator hears of the match only once its result has been handed over.
                    self.carry_out_events();
                    _ = reply.send(match_id);
                }
                Command::Describe(reply) => {
                    _ = reply.send(reports::describe(&self.room, &self.connections, &self.handle))
                }
            }
            self.carry_out_events();
        }
    }

    /// Brings a client to the room machine, unless the server must refuse it. `reply` hears whether the client got in.
    fn take_arrival(&mut self, request: JoinRequest, reply: oneshot::Sender<Option<Role>>) {
        let JoinRequest { applicant, reservation, known_levels, peer } = request;
        let rejoin_key = match self.issue_rejoin_key(&applicant) {
            Ok(key) => key,
            Err(goodbye) => {
                peer.close(Vec::new(), goodbye);
                _ = reply.send(None);
                return;
            }
        };
        let has_reservation = reservation.is_some();
        // A reservation is a place that the lobby holds for the client. The link is the connection's round-trip time so
        // far and its datagram size.
        let arrival = Arrival { applicant, has_reservation, rejoin_key, known_levels, link: peer.first_link() };
        // The connection is stored first, so that the client still gets a goodbye if the mode panics during the join.
        self.connections.add_arrival(self.room.next_arrival_id(), peer, reservation, reply);
        self.room.handle_arrival(arrival);
    }

    /// Returns the rejoin key that `applicant` will hold, or the goodbye that refuses the applicant.
    fn issue_rejoin_key(&self, applicant: &Applicant) -> Result<RejoinKey, Goodbye> {
        // A moderator may have acted since the applicant's token and bans were checked. Any later ban comes as a
        // command.
        if let Some(goodbye) = self.shared.gate.moderation_refusal(applicant, self.shared.wall.now_s()) {
            return Err(goodbye);
        }
        applicant.rejoin_key.or_else(|| self.shared.entropy.secret()).ok_or_else(|| {
            tracing::error!("the system's random generator has failed, so nobody new can be given a rejoin key");
            Goodbye::new(CloseCode::SERVER_FULL, "the server cannot make a rejoin key")
        })
    }

    /// Acts on every event that the room machine has queued, in order.
    fn carry_out_events(&mut self) {
        while let Some(event) = self.room.poll_event() {
            match event {
                RoomEvent::Admitted { arrival, id } => self.connections.admit(arrival, id, &self.room),
                RoomEvent::Refused { arrival, goodbye } => self.connections.refuse(arrival, goodbye),
                RoomEvent::DownloadCancelled { arrival, goodbye } => self.connections.cancel_download(arrival, goodbye),
                // The connection is closed. The member keeps its place in the room until a `Left` event releases the
                // place.
                RoomEvent::Disconnected { id, account, unsent, goodbye } => {
                    self.connections.hang_up(id, &account, unsent, goodbye);
                }
                RoomEvent::Left { id } => self.connections.release(id),
                RoomEvent::MatchStarted { match_id, tick, started_us } => {
                    self.open_recording(&match_id, tick, started_us)
                }
                RoomEvent::SegmentRecorded(segment) => {
                    if let Some(recorder) = &mut self.recorder {
                        recorder.store(segment);
                    }
                }
                RoomEvent::MatchEnded(ended) => {
                    let result = reports::match_result(&ended, &self.room, &self.handle, &self.shared);
                    let had_players = ended.outcome.reason != EndReason::CANCELLED || !result.players.is_empty();
                    self.shared.metrics.match_ended(ended.outcome.reason, had_players);
                    // The result goes to the log, and to any results file, webhook or hosting game.
                    reports::publish(result, self.recorder.take(), &self.shared);
                }
            }
        }
    }

    /// Starts the file of a match that began at `tick`, if the server records matches.
    fn open_recording(&mut self, match_id: &str, tick: Tick, started_us: i64) {
        let Some(archive) = &self.shared.archive else { return };
        let (mode, started) = (&*self.handle.kind.mode, rfc3339(started_us));
        let recorder =
            Recorder::start(archive, match_id, &self.handle.name, &started, tick, mode, self.room.blueprint());
        self.recorder = Some(recorder);
    }

    /// Closes the room, and disconnects every client with `goodbye`, including the clients whose joins are still in the
    /// command queue. Each connection has its own task, which sends the goodbye and closes the connection.
    fn shut_down(mut self, goodbye: &Goodbye) {
        self.handle.close();
        self.room.dismiss_everyone(goodbye);
        self.carry_out_events();
        self.commands.close();
        while let Ok(command) = self.commands.try_recv() {
            if let Command::Join(request, _unanswered) = command {
                request.peer.close(Vec::new(), goodbye.clone());
            }
        }
    }
}

/// Returns the settings of the room of `handle`, whose first tick is at the moment `first`. The room's `kind` is its
/// table in the config, and the `blueprint` is that kind's rules and map. `grace` is how long a dropped player keeps
/// its slot.
fn room_config(shared: &Shared, handle: &RoomHandle, first: TickTime) -> RoomConfig {
    let (kind, limits) = (&handle.kind, &shared.config.settings.limits);
    let tick_zero_us = first.wall_us - first.tick.elapsed().as_micros() as i64;
    RoomConfig {
        welcome: WelcomeTemplate::new(&handle.name, &*kind.mode, &kind.blueprint, kind.grace, tick_zero_us),
        maps: Arc::clone(kind) as _,
        schedule: Some(Schedule {
            min_players: kind.blueprint.min_players,
            // A room that was asked for by name waits only this long for `min_players`. An automatic room, which the
            // server opened for any comers, waits with no limit.
            wait: (!handle.is_automatic).then_some(kind.wait),
            intermission: kind.rematch.then_some(kind.blueprint.intermission),
        }),
        bots: Some((kind.bot_fill.clone(), Arc::clone(&kind.mode))),
        chat_per_minute: kind.chat_per_minute,
        downloads: DownloadLimits {
            // One piece of a level must never exceed the limit on unsent bytes, at which a client is disconnected.
            piece_bytes: LevelPiece::MAX_BYTES.min(limits.backlog_bytes / 2),
            timeout: Duration::from_secs_f64(limits.download_s),
        },
        is_recorded: shared.archive.is_some(),
    }
}

/// Returns how many whole ticks fit in `duration`.
fn whole_ticks(duration: Duration) -> u64 {
    (subticks_in(duration) / SUBTICKS) as u64
}
