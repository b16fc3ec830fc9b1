//! Runs one scripted bot, from connecting to adding its figures to the report.
//!
//! The bot has the same frame loop as a game: on each frame it updates its client and then acts. The mode's `Bot`
//! decides the inputs, from the `Orders` that this module takes from the script. `Destination::run` spawns one
//! `BotTask` for each bot. A *script* is the TOML file that tells test bots how to behave.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::destination::{BotNumber, Destination};
use super::report::GroupTotals;
use super::script::{Group, Script, TimedChange};
use crate::client::{Client, Status};
use crate::mode::{Bot, Incompatible, Orders};
use crate::net::{ImpairedSocket, Impairment};
use crate::protocol::{CloseCode, Goodbye, Welcome};
use crate::time::TICK_RATE;
use crate::{Rng, lock};

/// How long a bot waits after the script's end for the server's verdicts (hit or miss) on its last shots. This covers a
/// projectile's longest flight.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(12);
/// How long a bot that has finished waits for its connection to close and its last packets to be sent.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// The channels that keep one bot in step with the run of the whole script. Nothing is sent on the two senders. The run
/// waits until every bot has dropped its copy.
pub(super) struct RunSignals {
    /// The instant at which the script's clock started, once it has started.
    pub(super) start: watch::Receiver<Option<Instant>>,
    /// The bot holds this sender until it is in its room, or has failed to get there.
    pub(super) arriving: Option<mpsc::Sender<()>>,
    /// The bot holds this sender until it has the verdict on its last shot.
    pub(super) unsettled: Option<mpsc::Sender<()>>,
    /// Whether every bot has its last verdict. Bots stay until then, since a target that left would invalidate a shot
    /// that is still on its way.
    pub(super) over: watch::Receiver<bool>,
}

/// One bot of a script, with everything that the bot needs in order to connect and play.
pub(super) struct BotTask {
    pub(super) script: Arc<Script>,
    /// The index of the bot's `[[bot]]` table in the script.
    pub(super) group_index: usize,
    /// The bot's number in its group, and among all the bots.
    pub(super) number: BotNumber,
    pub(super) rng: Rng,
    /// The figures of the bot's group, to which the bot adds its own.
    pub(super) totals: Arc<Mutex<GroupTotals>>,
    pub(super) signals: RunSignals,
}

/// The state of a bot whose connection has been started.
struct ConnectedBot {
    client: Client<Box<dyn Bot>>,
    /// The bot's socket, which simulates the network conditions in `link`.
    socket: Arc<ImpairedSocket>,
    link: Impairment,
    /// The orders that the script currently gives to the bot.
    orders: Orders,
    /// Whether the script has given the bot an `aim` yet.
    has_scripted_aim: bool,
    /// The index of the group's next `[[bot.at]]` table.
    next_change: usize,
    /// The number of times that the bot has joined its room, including after a reconnection.
    joins: usize,
    map_changes: u64,
}

impl BotTask {
    /// Waits until the script time `join_s` of the bot's group, connects to `destination`, plays the script, and adds
    /// the bot's figures to its group's totals.
    pub(super) async fn play(mut self, destination: Arc<Destination>) {
        let script = Arc::clone(&self.script);
        let group = &script.plan.bot[self.group_index];
        if group.join_s > 0.0 {
            self.signals.arriving = None;
            let Some(start) = self.signals.start.wait_for(Option::is_some).await.ok().and_then(|start| *start) else {
                return;
            };
            sleep_until(start + Duration::from_secs_f64(group.join_s.min(script.plan.duration_s))).await;
        }
        let link = group.link.applied_to(Impairment::default());
        let (join, socket) = match destination.prepare_join(&script, group, self.number, &mut self.rng) {
            Ok((join, socket)) => (join, ImpairedSocket::new(socket, link, self.rng.next_u64())),
            Err(problem) => return lock(&self.totals).record_close(&Goodbye::new(CloseCode::DROPPED, problem)),
        };
        let bot_script = Arc::clone(&script);
        let group_index = self.group_index;
        let seed = self.rng.next_u64();
        let (mut client, connection) =
            Client::without_thread(join, move |welcome| make_bot(&bot_script, group_index, welcome, seed));
        client.clock_rate = group.clock_rate;
        // An empty list makes the client keep each datagram's measurements, for `measure_snapshots`.
        client.received = Some(Vec::new());
        // Under `tickback sim` the wall clock is virtual, and QUIC is seeded so that the run is repeatable.
        let quic_seed = destination.wall.is_virtual().then(|| self.rng.next_u64());
        let connection = tokio::spawn(connection.run(Arc::clone(&socket) as _, destination.server, quic_seed));

        let fire_every = Duration::from_secs_f64(group.fire_every_ms / 1000.0);
        let mut orders = Orders { fire_every, ..idle_orders(group) };
        let has_scripted_aim = set_behaviour(&mut orders, [&group.movement, &group.aim, &group.cheat], false);
        let mut connected = ConnectedBot {
            client,
            socket: Arc::clone(&socket),
            link,
            orders,
            has_scripted_aim,
            next_change: 0,
            joins: 0,
            map_changes: 0,
        };
        self.run_frames(&mut connected, group, &destination).await;
        self.add_to_totals(connected);
        let closing = async {
            let _ = connection.await;
            while !socket.is_flushed() {
                sleep(Duration::from_millis(10)).await;
            }
        };
        let _ = timeout(CLOSE_TIMEOUT, closing).await;
    }

    /// Runs the bot's frame loop until the bot is closed, or until its part of the script has ended and it may leave.
    async fn run_frames(&mut self, connected: &mut ConnectedBot, group: &Group, destination: &Destination) {
        let frame_length = Duration::from_secs_f64(1.0 / (group.fps * group.clock_rate));
        let mut end = Duration::from_secs_f64(group.leave_s.unwrap_or(f64::MAX).min(self.script.plan.duration_s));
        let mut leaves_early = end.as_secs_f64() < self.script.plan.duration_s;
        // A random phase keeps the bots from all running their frames at the same moment.
        let mut next_frame_at = Instant::now() + frame_length.mul_f32(self.rng.unit());
        let mut last_frame_at = Instant::now();
        let idle = idle_orders(group);
        loop {
            sleep_until(next_frame_at).await;
            let now = Instant::now();
            let previous_map_start = connected.client.welcome().map(|welcome| welcome.map_start);
            let was_joined = matches!(connected.client.status(), Status::Joined | Status::Loading);
            let script_time = self.signals.start.borrow().map(|start| now.duration_since(start));
            match connected.client.update() {
                Status::Closed(goodbye) => return lock(&self.totals).record_close(goodbye),
                Status::Joined | Status::Loading if !was_joined => {
                    connected.joins += 1;
                    self.signals.arriving = None;
                }
                _ => {}
            }
            if previous_map_start.is_some()
                && previous_map_start != connected.client.welcome().map(|welcome| welcome.map_start)
            {
                connected.map_changes += 1;
            }
            let has_seen_enough =
                self.script.plan.matches.is_some_and(|matches| connected.client.driver.matches_ended >= matches);
            if let Some(script_time) = script_time.filter(|&time| has_seen_enough && time < end) {
                end = script_time;
                leaves_early = false;
            }
            let elapsed = now.duration_since(std::mem::replace(&mut last_frame_at, now));
            let is_measured = was_joined && script_time.is_some_and(|time| time < end);
            self.measure_snapshots(connected, destination, is_measured.then_some(elapsed));
            let has_ended = script_time.is_some_and(|time| time >= end);
            if has_ended {
                connected.orders.aim.clone_from(&idle.aim);
                connected.orders.movement.clone_from(&idle.movement);
                connected.orders.ground_truth = None;
            } else {
                connected.attach_truth(destination);
            }
            let local = connected.client.local_time(now);
            // The client's `half` is the mode's bot, which exists once the room has welcomed the client.
            let settled = connected.client.half().is_some_and(|bot| {
                bot.act(if script_time.is_some() { &connected.orders } else { &idle }, local);
                bot.is_settled()
            });
            connected.orders.team_request = None;
            if has_ended && (settled || script_time > Some(end + SETTLE_TIMEOUT)) {
                self.signals.unsettled = None;
                if leaves_early || *self.signals.over.borrow() {
                    return;
                }
            }
            let jitter_share = group.fps_jitter * f64::from(2.0 * self.rng.unit() - 1.0);
            next_frame_at = (next_frame_at + frame_length.mul_f64(1.0 + jitter_share)).max(now);
            let is_due = |change: &&TimedChange| {
                !has_ended && script_time.is_some_and(|time| time.as_secs_f64() >= change.time_s)
            };
            // A press must last a frame to count, so the tables after one with manual keys wait for the next frame.
            let mut manual_time_s = None;
            while let Some(change) = group.at.get(connected.next_change).filter(is_due)
                && manual_time_s.is_none_or(|time_s| time_s == change.time_s)
            {
                manual_time_s = change.manual_key().map(|_| change.time_s).or(manual_time_s);
                next_frame_at = next_frame_at.max(connected.apply_change(change, now));
            }
        }
    }

    /// Takes the snapshots that arrived during this frame, and records them in the group's statistics. `elapsed` is the
    /// frame's length. If it is `None`, the frame is outside the measured time and its snapshots are discarded. For
    /// each snapshot, the statistics get its delay beyond the simulated link's one-way latency, in microseconds, and
    /// the size of the game mode's messages in it, in bytes.
    fn measure_snapshots(&self, connected: &mut ConnectedBot, destination: &Destination, elapsed: Option<Duration>) {
        let arrivals = connected.client.received.iter_mut().flat_map(|received| received.drain(..));
        let Some(elapsed) = elapsed else { return arrivals.for_each(drop) };
        let snapshots = &mut lock(&self.totals).snapshots;
        snapshots.ticks += elapsed.as_secs_f64() * f64::from(TICK_RATE);
        for (arrival, at) in arrivals {
            snapshots.ticks -= arrival.rested_ticks as f64;
            // This is half of the round trip, in microseconds.
            let one_way_us = (connected.link.rtt_ms * 500.0) as i64;
            snapshots.observe(
                destination.wall.at_us(at).saturating_sub(arrival.sent_us).saturating_sub(one_way_us),
                arrival.mode_bytes,
            );
        }
    }

    /// Adds the finished bot's figures to its group's totals, closes its client, and tells the run not to wait for this
    /// bot.
    fn add_to_totals(&mut self, mut connected: ConnectedBot) {
        let mut totals = lock(&self.totals);
        totals.joined += connected.joins.min(1);
        totals.rejoined += connected.joins.saturating_sub(1);
        if connected.map_changes > 0 {
            totals.tally.add("map_changes", connected.map_changes);
        }
        connected.client.half().inspect(|bot| bot.report(&mut totals.tally));
        if *connected.client.status() == Status::Connecting {
            totals.record_close(&Goodbye::new(CloseCode::TIMEOUT, "the script ended before it got in"));
        }
        self.signals.arriving = None;
        self.signals.unsettled = None;
    }
}

impl ConnectedBot {
    /// Gives the bot's orders access to the true state of its room, if the server is simulated and keeps that state.
    /// The bot checks its shots against that state.
    fn attach_truth(&mut self, destination: &Destination) {
        if let Some(truths) = destination.simulated_server.as_ref().and_then(|server| server.truths.as_ref())
            && self.orders.ground_truth.is_none()
        {
            self.orders.ground_truth = self.client.welcome().map(|welcome| truths.for_room(&welcome.room));
        }
    }

    /// Applies one `[[bot.at]]` table. Returns the earliest time for the next frame, which is later than `now` if the
    /// change freezes the bot. A table can change the bot's network conditions, behaviour, skill, class, weapon,
    /// manual controls and `game_keys` (the script keys that a game defines for itself). It can also `sever` the
    /// connection, which drops the connection and reconnects after a pause.
    fn apply_change(&mut self, change: &TimedChange, now: Instant) -> Instant {
        let ms = |ms: u32| Duration::from_millis(ms.into());
        self.next_change += 1;
        self.link = change.link.applied_to(self.link);
        self.socket.set(self.link);
        self.has_scripted_aim =
            set_behaviour(&mut self.orders, [&change.movement, &change.aim, &change.cheat], self.has_scripted_aim);
        self.orders.set_skill(change.reaction_ms, change.aim_error_degrees);
        self.orders.game_keys.extend(change.game_keys.given.clone());
        self.orders.class = change.class.clone().or(self.orders.class.take());
        self.orders.weapon = change.weapon.clone().or(self.orders.weapon.take());
        self.orders.team_request = change.ask_for_team.or(self.orders.team_request);
        change.apply_to(&mut self.orders.manual);
        change.reconnect_after_ms.inspect(|&pause| self.client.sever(ms(pause)));
        let freeze_end = change.freeze_ms.map(|freeze| now + ms(freeze));
        freeze_end.inspect(|&freeze_end| self.socket.freeze_until(freeze_end)).unwrap_or(now)
    }
}

/// Copies into `orders` each of `words` that is set. The words are the script's `move`, `aim` and `cheat`, in that
/// order. Returns whether the script has given the bot an aim by now. Until it has, the bot aims and fires only while
/// its movement is `play`, the word for playing the game in earnest.
fn set_behaviour(orders: &mut Orders, words: [&Option<String>; 3], had_scripted_aim: bool) -> bool {
    for (order, word) in [&mut orders.movement, &mut orders.aim, &mut orders.cheat].into_iter().zip(words) {
        word.iter().for_each(|word| order.clone_from(word));
    }
    let has_scripted_aim = had_scripted_aim || words[1].is_some();
    if !has_scripted_aim {
        orders.aim = if orders.movement == "play" { "center" } else { "none" }.into();
    }
    has_scripted_aim
}

/// Makes a bot for the mode that `welcome` names. It is an error if that mode cannot carry out every order of the
/// group.
fn make_bot(script: &Script, group_index: usize, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
    let unknown = || Incompatible::new(format!("this program has no bots for the mode {:?}", welcome.mode));
    let mode = script.modes.get(&welcome.mode).ok_or_else(unknown)?;
    let group = &script.plan.bot[group_index];
    let words = group.check_words(&[mode.vocabulary()]);
    words.map_err(|error| Incompatible::new(format!("in the mode {:?}, {error}", welcome.mode)))?;
    let bot = mode.bot(welcome, seed)?;
    let mut orders = idle_orders(group);
    orders.movement = group.movement.clone().unwrap_or(orders.movement);
    let later_orders = group.at.iter().map(|change| {
        let movement = change.movement.clone().unwrap_or_else(|| "still".into());
        let game_keys = change.game_keys.given.clone();
        let (class, weapon) = (change.class.clone(), change.weapon.clone());
        Orders { movement, class, weapon, team_request: change.ask_for_team, game_keys, ..Orders::default() }
    });
    for orders in later_orders.chain([orders]) {
        bot.check(&orders)?;
        bot.prepare(&orders);
    }
    Ok(bot)
}

/// Returns the orders of `group` before the script's clock starts. With these orders a bot stands still and does not
/// fire. The orders carry the group's class, weapon and skill, the script keys that a game defines for itself
/// (`game_keys`), and whether to ask the server for visual `effects`.
fn idle_orders(group: &Group) -> Orders {
    let mut orders = Orders {
        class: group.class.clone(),
        weapon: group.weapon.clone(),
        effects: group.effects,
        game_keys: group.game_keys.given.clone(),
        ..Orders::default()
    };
    orders.set_skill(group.reaction_ms, group.aim_error_degrees);
    orders
}
