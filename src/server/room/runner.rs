//! The tick, and the commands that reach a room between ticks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::Instant;

use super::arrivals::Arrivals;
use super::connections::{Connections, Gone};
use super::handle::{Command, Joining, RoomHandle};
use super::{opening, reports};
use crate::hosting::{
    Applicant, Attendance, Change, Conditions, Departures, Entrance, Fill, LiveRoom, Match, Member, Schedule, Stages,
    Turnover,
};
use crate::mode::Phase;
use crate::net::{Timer, rfc3339};
use crate::protocol::{CloseCode, EndReason, Goodbye, Player, PlayerId, RejoinKey, Role, text};
use crate::recording::Recorder;
use crate::server::Shared;
use crate::time::{SUBTICKS, Tick, subticks_in};

/// A room this many ticks behind runs them back to back. Further behind, it skips to the present.
const MAX_CATCH_UP: u64 = 6;
const MAX_COMMANDS_PER_TICK: usize = 16;
/// Making a bot can take a millisecond.
const MAX_TURNOVERS_PER_TICK: usize = 2;

struct Runner {
    shared: Arc<Shared>,
    handle: Arc<RoomHandle>,
    commands: mpsc::Receiver<Command>,
    live: LiveRoom,
    stages: Stages,
    connections: Connections,
    arrivals: Arrivals,
    /// Who has left the match since the last tick.
    departures: Departures,
    fill: Fill,
    recorder: Option<Recorder>,
    /// The time of its first tick.
    opened: Instant,
    opened_us: i64,
    tick_zero_us: i64,
}

/// Runs the server's room number `number` until it closes.
pub(crate) async fn run(shared: Arc<Shared>, handle: Arc<RoomHandle>, commands: mpsc::Receiver<Command>, number: u64) {
    let span = tracing::info_span!("room", room = %handle.name);
    let precise = shared.config.settings.server.precise_timer && !shared.wall.is_virtual();
    let timer = if precise { Timer::precise() } else { Timer::Portable };
    let mut runner = span.in_scope(|| Runner::new(shared, handle, commands, number));
    let mut ticks = 0;
    let goodbye = loop {
        if let Some(goodbye) = runner.stages.goodbye() {
            break goodbye.clone();
        }
        timer.sleep_until(runner.opened + Tick(ticks).elapsed()).await;
        let _in_room = span.enter();
        ticks = runner.skip_a_stall(ticks);
        if catch_unwind(AssertUnwindSafe(|| runner.tick(ticks))).is_err() {
            tracing::error!("the room's mode panicked, so the room is closed");
            runner.close(EndReason::FAILED, Goodbye::new(CloseCode::ROOM_FAILED, "the room has failed"));
        }
        ticks += 1;
    };
    runner.say_goodbye(&goodbye);
}

impl Runner {
    fn new(shared: Arc<Shared>, handle: Arc<RoomHandle>, commands: mpsc::Receiver<Command>, number: u64) -> Runner {
        // Steps of the golden ratio spread any number of rooms evenly over a tick.
        let phase = Tick(1).elapsed().mul_f64((number as f64 * 0.618_033_988_749_895).fract());
        let (kind, since_start) = (&handle.kind, shared.started.elapsed());
        let opened = shared.started + Tick(whole_ticks(since_start) + 1).elapsed() + phase;
        let (seed, opened_us) = (u64::from_le_bytes(shared.entropy.unique()), shared.wall.at_us(opened));
        let tick_zero_us = opened_us - shared.first_tick.elapsed().as_micros() as i64;
        let mut live = LiveRoom::new(opening::open(&handle, seed), opening::about(&handle, 0, tick_zero_us));
        live.out.truth = shared.truths.as_ref().map(|truths| truths.of(&handle.name));
        live.chat_per_minute = kind.chat_per_minute;
        let fill = Fill::new(kind.filling.clone(), Arc::clone(&kind.mode), !seed);
        fill.share(kind.blueprint.level.as_ref());
        let schedule = Schedule {
            min_players: kind.blueprint.min_players,
            wait: (!handle.is_automatic).then_some(kind.wait),
            intermission: kind.rematch.then_some(kind.blueprint.intermission),
        };
        handle.note_tick(since_start, false);
        Runner {
            live,
            fill,
            tick_zero_us,
            stages: Stages::new(schedule, shared.uptime_at(opened)),
            connections: Connections::new(Arc::clone(&shared)),
            arrivals: Arrivals::default(),
            departures: Departures::new(&kind.blueprint),
            recorder: None,
            opened,
            opened_us,
            shared,
            handle,
            commands,
        }
    }

    /// Runs the tick that comes `ticks` after the room's first.
    fn tick(&mut self, ticks: u64) {
        let (due, began) = (self.opened + Tick(ticks).elapsed(), Instant::now());
        self.live.out.now = self.shared.first_tick + ticks;
        if let Some(recorder) = &mut self.recorder {
            recorder.before_tick(&mut self.live.out);
        }
        self.connections.measure(&mut self.live);
        self.obey();
        let gone = self.connections.receive(&mut self.live, &self.arrivals, due);
        self.let_go(gone);
        self.fill.deliver(&mut self.live);
        self.turn_bots_over();
        let late = self.connections.load(&mut self.live, due);
        self.let_go(late);
        let ending = self.change_stage(due);
        let phase = self.live.tick();
        if let Some(recorder) = &mut self.recorder {
            self.live.moved.iter().for_each(|player| recorder.change_team(player));
            recorder.after_tick(&mut self.live.out);
        }
        reports::pass_on(&mut self.live, &self.stages, &self.handle.name, &self.shared, due);
        // The mode's word comes first, since its last players may have finished the match as they left.
        if let Some(reason) = if let Phase::Over(reason) = phase { Some(reason) } else { ending } {
            self.end_match(self.departures.reason_to_publish(reason, self.shared.is_stopping()));
        }
        self.departures = Departures::new(self.handle.blueprint());
        let slow = self.connections.send(&mut self.live, due);
        self.let_go(slow);
        self.fill.play(&mut self.live);

        let (ended, pulse) = (Instant::now(), self.connections.pulse(due).max(self.arrivals.sweep(due)));
        self.handle.note_pulse(pulse.map(|at| self.shared.uptime_at(at)));
        if self.live.members.iter().any(Member::is_connected) {
            self.shared.pacer.note_tick(began.duration_since(due));
        }
        self.shared.metrics.tick_lateness.observe(began.duration_since(due).as_secs_f64());
        self.shared.metrics.tick_time.observe(ended.duration_since(began).as_secs_f64());
        self.handle.note_tick(self.shared.uptime_at(ended), self.stages.current().is_some());
    }

    /// The tick to run next: `ticks`, unless the process has stalled. Tick numbers then jump, so that they keep to the
    /// clock that every client has measured.
    fn skip_a_stall(&mut self, ticks: u64) -> u64 {
        let now = Instant::now();
        let present = whole_ticks(now.duration_since(self.opened));
        if present <= ticks + MAX_CATCH_UP {
            return ticks;
        }
        self.shared.metrics.skipped_ticks.inc_by(present - ticks);
        if self.shared.stall_warnings.try_lock().is_ok_and(|mut warnings| warnings.take(now)) {
            tracing::warn!(ticks = present - ticks, "the server stalled or is overloaded, and skipped ahead");
        }
        self.connections.forgive_silence(now);
        self.shared.pacer.note_tick(Tick(present - ticks).elapsed());
        present
    }

    fn obey(&mut self) {
        for _ in 0..MAX_COMMANDS_PER_TICK {
            // An asker that has gone needs no answer.
            match self.commands.try_recv() {
                Ok(Command::Join(_, reply)) if reply.is_closed() => {}
                Ok(Command::Join(joining, reply)) => _ = reply.send(self.admit(*joining)),
                Ok(Command::Expect(arrival)) => self.arrivals.expect(*arrival, &self.live.members),
                Ok(Command::Vouch(applicant, reply)) => _ = reply.send(self.live.members.slot_of(&applicant).is_some()),
                Ok(Command::Locate(applicant, reply)) => {
                    let peer = self.live.members.slot_of(&applicant).and_then(|id| self.connections.peer(id));
                    _ = reply.send(peer.map(|peer| peer.address()));
                }
                Ok(Command::Remove(account, goodbye, reply)) => _ = reply.send(self.expel(&account, &goodbye)),
                Ok(Command::End(goodbye, reply)) => _ = reply.send(self.close(EndReason::ADMIN, goodbye)),
                Ok(Command::Describe(reply)) => {
                    _ = reply.send(reports::describe(
                        &self.live,
                        &self.stages,
                        &self.connections,
                        &self.arrivals,
                        &self.handle,
                    ));
                }
                Err(_) => break,
            }
        }
    }

    /// Lets a client in, or hands its connection back. Returns whether it got in.
    fn admit(&mut self, Joining { applicant, reservation, peer, mut dismissal, map_changes }: Joining) -> bool {
        // A moderator may have acted since the gate let it through.
        let objection =
            dismissal.try_recv().ok().or_else(|| self.shared.gate.objection(&applicant, self.shared.wall.now_s()));
        let no_key = || {
            tracing::error!("the system's random generator has failed, so nobody new can be given a rejoin key");
            Goodbye::new(CloseCode::SERVER_FULL, "the server cannot make a rejoin key")
        };
        let key = || applicant.key.or_else(|| self.shared.entropy.secret()).ok_or_else(no_key);
        let is_outdated = !std::ptr::eq(self.handle.kind.after(map_changes), self.handle.blueprint());
        let outdated = is_outdated.then(|| opening::about(&self.handle, map_changes, self.tick_zero_us));
        match (objection.map_or_else(key, Err), self.live.members.slot_of(&applicant), reservation) {
            (Ok(key), Some(id), _) => {
                self.disconnect(id, Goodbye::new(CloseCode::REPLACED, "a newer connection has taken this slot"));
                let link = self.connections.connect(id, peer, self.live.out.now);
                self.live.rejoin(id, Some(key), Entrance { link, outdated });
            }
            (Ok(key), None, Some(reservation)) => {
                let player = self.place(&applicant);
                let (account, address) = (&applicant.account, peer.address());
                tracing::debug!(id = %player.id, ?account, role = ?player.role, %address, "joined");
                self.connections.reserve(player.id, reservation);
                let link = self.connections.connect(player.id, peer, self.live.out.now);
                self.take_in(&player, applicant.account, key, Entrance { link, outdated });
            }
            (key, ..) => {
                peer.part(Vec::new(), key.err().unwrap_or_else(|| applicant.refusal()));
                return false;
            }
        }
        true
    }

    /// Takes an account out on a moderator's word, and returns how many places it held.
    fn expel(&mut self, account: &str, goodbye: &Goodbye) -> usize {
        let held = self.live.members.iter().filter(|member| *member.account == *account && !member.player.is_bot);
        let held: Vec<_> = held.map(|member| (member.player.id, member.key)).collect();
        for &(id, key) in &held {
            self.shared.gate.revoke(key, goodbye.clone());
            self.remove(id, goodbye.clone());
        }
        held.len() + self.arrivals.dismiss(goodbye, |applicant| *applicant.account == *account)
    }

    /// Who a new person is to be, once any bot has made way for it. One that left this match has its team again.
    fn place(&mut self, applicant: &Applicant) -> Player {
        let mut player = self.live.members.place(applicant);
        if player.role == Role::Player {
            let team = self.stages.current().and_then(|current| current.team_of(&applicant.account)).or(player.team);
            if let Some(bot) = self.fill.making_way(&self.live, team) {
                self.remove(bot, Goodbye::new(CloseCode::LEFT, ""));
            }
            player = Player { team, ..self.live.members.place(applicant) };
            if let Some(current) = self.stages.current_mut() {
                current.note_return(&applicant.account, player.id);
            }
        }
        player
    }

    fn take_in(&mut self, player: &Player, account: Arc<str>, key: RejoinKey, entrance: Entrance) {
        if let Some(recorder) = &mut self.recorder {
            recorder.join(player, &account, self.live.out.now);
        }
        self.live.join(player, account, key, entrance);
    }

    fn turn_bots_over(&mut self) {
        for _ in 0..MAX_TURNOVERS_PER_TICK {
            match self.fill.due(&self.live) {
                Some(Turnover::Add(bot)) => {
                    self.take_in(
                        &bot,
                        bot.name.as_str().into(),
                        RejoinKey::default(),
                        Conditions::default().link().into(),
                    );
                    self.fill.start(&mut self.live, bot.id);
                }
                Some(Turnover::Remove(bot)) => self.remove(bot, Goodbye::new(CloseCode::LEFT, "")),
                None => break,
            }
        }
    }

    fn let_go(&mut self, gone: Vec<(PlayerId, Gone)>) {
        for (id, gone) in gone {
            match gone {
                Gone::Dropped(goodbye) => self.disconnect(id, goodbye),
                Gone::ForGood(goodbye) => self.remove(id, goodbye),
            }
        }
    }

    fn disconnect(&mut self, id: PlayerId, goodbye: Goodbye) {
        self.connections.hang_up(&mut self.live, id, goodbye);
        self.live.disconnect(id, self.shared.started.elapsed());
    }

    fn remove(&mut self, id: PlayerId, goodbye: Goodbye) {
        let code = goodbye.code;
        self.connections.hang_up(&mut self.live, id, goodbye);
        self.connections.release(id);
        self.fill.forget(id);
        self.live.hang_up(id);
        let Some(member) = self.live.members.get(id) else { return };
        tracing::debug!(%id, account = ?member.account, %code, "left");
        if let Some(current) = self.stages.current_mut().filter(|_| member.plays()) {
            current.note_departure(member, self.live.stay(id));
            self.departures.note(member, self.live.members.players());
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.leave(id, self.live.out.now);
        }
        self.live.leave(id, code);
    }

    /// Returns why the match must end with this tick, if it must.
    fn change_stage(&mut self, due: Instant) -> Option<EndReason> {
        let (now, drain) =
            (self.shared.uptime_at(due), self.shared.drain_deadline().map(|at| self.shared.uptime_at(at)));
        let attendance = Attendance { arriving_players: self.arrivals.players(), ..self.live.members.attendance() };
        if self.handle.is_evicted() {
            let reason = if self.stages.current().is_some() { EndReason::ABANDONED } else { EndReason::CANCELLED };
            self.close(reason, Goodbye::new(CloseCode::MATCH_OVER, "the room was deserted, and the server is full"));
        }
        let is_forfeit = self.departures.have_left_one_side(self.live.members.players());
        let change = self.stages.due(now, drain, attendance, || self.handle.close_if_empty());
        match change.or(is_forfeit.then_some(Change::End(EndReason::FORFEIT)))? {
            Change::Start => self.start_match(),
            Change::Resume if self.handle.kind.rotation.is_empty() => {}
            Change::Resume => self.change_map(),
            Change::End(reason) => return Some(reason),
            Change::Close(reason, goodbye) => _ = self.close(reason, goodbye),
        }
        None
    }

    fn change_map(&mut self) {
        self.handle.note_map_change();
        let (handle, seed) = (&self.handle, u64::from_le_bytes(self.shared.entropy.unique()));
        tracing::info!(map = handle.blueprint().map_name, "map changed");
        self.fill.share(handle.blueprint().level.as_ref());
        self.live
            .change_map(opening::open(handle, seed), opening::about(handle, handle.map_changes(), self.tick_zero_us));
    }

    fn start_match(&mut self) {
        let (id, started_us, kind) = (match_id(&self.shared), self.shared.wall.now_us(), &self.handle.kind);
        tracing::info!(match_id = %id, players = self.live.members.players().count(), "match started");
        if let Some(archive) = &self.shared.archive {
            let (about, mode) =
                ((&*id, &*self.handle.name, &*rfc3339(started_us)), (&*kind.mode, self.handle.blueprint()));
            let recorder = self.recorder.insert(Recorder::start(archive, about, mode, &mut self.live.out));
            self.live.members.iter().for_each(|member| recorder.join(&member.player, &member.account, Tick(0)));
        }
        self.stages.start(Match::new(Arc::clone(&id), started_us));
        self.live.start(id);
    }

    fn end_match(&mut self, reason: EndReason) {
        if let Some(ended) = self.stages.end(self.shared.started.elapsed()) {
            self.conclude(&ended, reason);
        }
    }

    /// Ends any match for `reason`, and closes the room. Returns the id of the result, if there is one.
    fn close(&mut self, reason: EndReason, goodbye: Goodbye) -> Option<Arc<str>> {
        let ended = self.stages.close(goodbye, || Match::new(match_id(&self.shared), self.opened_us))?;
        self.conclude(&ended, reason);
        Some(ended.id)
    }

    fn conclude(&mut self, ended: &Match, reason: EndReason) {
        let conclusion = self.live.conclude(ended, reason);
        let result = reports::result(ended, &conclusion, &self.handle, &self.shared);
        self.shared
            .metrics
            .match_ended(conclusion.reason, reason != EndReason::CANCELLED || !result.players.is_empty());
        reports::publish(result, self.recorder.take(), &mut self.live.out, &self.shared);
        self.live.stop(&conclusion);
    }

    fn say_goodbye(mut self, goodbye: &Goodbye) {
        self.handle.close();
        for id in self.live.ids() {
            self.connections.hang_up(&mut self.live, id, goodbye.clone());
        }
        self.commands.close();
        while let Ok(command) = self.commands.try_recv() {
            match command {
                Command::Join(joining, _unanswered) => joining.peer.part(Vec::new(), goodbye.clone()),
                Command::Expect(arrival) => self.arrivals.expect(*arrival, &self.live.members),
                _ => {}
            }
        }
        self.arrivals.dismiss(goodbye, |_| true);
    }
}

fn match_id(shared: &Shared) -> Arc<str> {
    text::hex(&shared.entropy.unique::<12>()).into()
}

fn whole_ticks(duration: Duration) -> u64 {
    (subticks_in(duration) / SUBTICKS) as u64
}
