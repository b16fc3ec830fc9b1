//! One room's task: a drift-free 60 Hz tick around a mode's [`Room`].

mod handle;
mod life;
mod members;
mod misses;
mod peer;
mod recording;
mod throttle;
mod traffic;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::Instant;

pub(crate) use self::handle::{Applicant, Command, RoomHandle, Seat};
use self::life::Stage;
use self::members::Member;
use self::peer::Post;
pub(crate) use self::peer::{Inbound, Parting, Peer};
use super::Shared;
use crate::mode::{Outbox, Phase, Room};
use crate::net::Timer;
use crate::protocol::{CloseCode, EndReason, Goodbye, Malformed, Message, Player, PlayerId};
use crate::record::recording::Recorder;
use crate::time::{SUBTICKS, Tick, subticks_in};

/// A room this many ticks behind runs them back to back. Further behind, it skips to the present.
const MAX_CATCH_UP: u64 = 6;
const MAX_COMMANDS_PER_TICK: usize = 16;

struct Runner {
    shared: Arc<Shared>,
    handle: Arc<RoomHandle>,
    commands: mpsc::Receiver<Command>,
    room: Box<dyn Room>,
    out: Outbox,
    members: BTreeMap<PlayerId, Member>,
    stage: Stage,
    recorder: Option<Recorder>,
    /// Whether the mode has been told of a match that it has not yet been told is over.
    has_started: bool,
    /// How many it has published.
    results: u64,
    post: Post,
    /// The time of its first tick.
    opened: Instant,
    opened_us: i64,
}

/// Runs the server's room number `number` until it closes.
pub(super) async fn run(shared: Arc<Shared>, handle: Arc<RoomHandle>, commands: mpsc::Receiver<Command>, number: u64) {
    let span = tracing::info_span!("room", room = %handle.name);
    let precise = shared.config.settings.server.precise_timer && !shared.wall.is_virtual();
    let timer = if precise { Timer::precise() } else { Timer::Portable };
    let mut runner = span.in_scope(|| Runner::new(shared, handle, commands, number));
    let mut ticks = 0;
    while !matches!(runner.stage, Stage::Closing(_)) {
        timer.sleep_until(runner.opened + Tick(ticks).elapsed()).await;
        let _in_room = span.enter();
        ticks = runner.skip_a_stall(ticks);
        if catch_unwind(AssertUnwindSafe(|| runner.tick(ticks))).is_err() {
            runner.fail();
        }
        ticks += 1;
    }
    runner.say_goodbye();
}

impl Runner {
    fn new(shared: Arc<Shared>, handle: Arc<RoomHandle>, commands: mpsc::Receiver<Command>, number: u64) -> Runner {
        // Steps of the golden ratio spread any number of rooms evenly over a tick.
        let phase = Tick(1).elapsed().mul_f64((number as f64 * 0.618_033_988_749_895).fract());
        let since_start = shared.started.elapsed();
        let opened = shared.started + Tick(whole_ticks(since_start) + 1).elapsed() + phase;
        let seed = u64::from_le_bytes(shared.random());
        let room = catch_unwind(AssertUnwindSafe(|| (handle.kind.blueprint.open)(seed)));
        handle.note_tick(since_start, false);
        Runner {
            room: room.unwrap_or_else(|_| Box::new(Unopened)),
            out: Outbox::default(),
            members: BTreeMap::new(),
            stage: Stage::Waiting(opened),
            recorder: None,
            has_started: false,
            results: 0,
            post: Post::default(),
            opened_us: shared.wall.at_us(opened),
            opened,
            shared,
            handle,
            commands,
        }
    }

    /// Runs the tick that comes `ticks` after the room's first.
    fn tick(&mut self, ticks: u64) {
        let (due, began) = (self.opened + Tick(ticks).elapsed(), Instant::now());
        self.out.now = self.shared.first_tick + ticks;
        self.recorder.iter_mut().for_each(|recorder| recorder.before_tick(&mut self.out));
        self.measure_links();
        self.obey();
        self.receive(due);
        self.tend_match(due);
        let phase = self.room.tick(&mut self.out);
        self.recorder.iter_mut().for_each(|recorder| recorder.after_tick(&mut self.out));
        self.report(due);
        if let Phase::Over(reason) = phase {
            self.end_match(reason);
        }
        self.send(due);

        let ended = Instant::now();
        self.shared.metrics.tick_lateness.observe(began.duration_since(due).as_secs_f64());
        self.shared.metrics.tick_time.observe(ended.duration_since(began).as_secs_f64());
        self.handle.note_tick(ended.duration_since(self.shared.started), self.match_id().is_some());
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
        self.members.values_mut().filter_map(|member| member.peer.as_mut()).for_each(|peer| peer.heard_at = now);
        present
    }

    fn obey(&mut self) {
        for _ in 0..MAX_COMMANDS_PER_TICK {
            // An asker that has gone needs no answer.
            match self.commands.try_recv() {
                Ok(Command::Join(joining, reply)) => _ = reply.send(self.admit(joining.0, joining.1, joining.2)),
                Ok(Command::Vouch(applicant, reply)) => _ = reply.send(self.slot_of(&applicant).is_some()),
                Ok(Command::Remove(account, goodbye, reply)) => {
                    let held: Vec<_> =
                        self.members.values().filter(|it| it.account == account).map(|it| it.player.id).collect();
                    held.iter().for_each(|&id| self.remove(id, goodbye.clone()));
                    _ = reply.send(held.len());
                }
                Ok(Command::End(goodbye, reply)) => _ = reply.send(self.close(EndReason::ADMIN, goodbye)),
                Ok(Command::Describe(reply)) => _ = reply.send(self.describe()),
                Err(_) => break,
            }
        }
    }

    fn fail(&mut self) {
        tracing::error!("the room's mode panicked, so the room is closed");
        self.close(EndReason::FAILED, Goodbye::new(CloseCode::ROOM_FAILED, "the room has failed"));
    }

    fn say_goodbye(mut self) {
        let Stage::Closing(goodbye) = std::mem::replace(&mut self.stage, Stage::Waiting(self.opened)) else { return };
        self.handle.close();
        for id in self.members.keys().copied().collect::<Vec<_>>() {
            self.hang_up(id, goodbye.clone());
        }
        self.commands.close();
        while let Ok(command) = self.commands.try_recv() {
            if let Command::Join(joining, _unanswered) = command {
                joining.2.part(Vec::new(), goodbye.clone());
            }
        }
    }

    /// The wall clock at tick 0.
    fn tick_zero_us(&self) -> i64 {
        self.opened_us - self.shared.first_tick.elapsed().as_micros() as i64
    }
}

fn whole_ticks(duration: Duration) -> u64 {
    (subticks_in(duration) / SUBTICKS) as u64
}

/// Stands in for a room whose mode panicked as it opened. It fails once a client is there to be told.
struct Unopened;

impl Room for Unopened {
    fn join(&mut self, _: &Player, _: &mut Outbox) {
        resume_unwind(Box::new(()));
    }

    fn leave(&mut self, _: PlayerId, _: &mut Outbox) {}

    fn receive(&mut self, _: PlayerId, _: Message<'_>, _: &mut Outbox) -> Result<(), Malformed> {
        Ok(())
    }

    fn tick(&mut self, _: &mut Outbox) -> Phase {
        Phase::Playing
    }
}
