//! One bot's frame loop: a game's, with a script in place of a person.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::destination::Destination;
use super::report::Totals;
use super::script::{Cue, Group, Script};
use crate::client::{Client, Status};
use crate::mode::{Bot, Incompatible, Orders};
use crate::net::{Impaired, Impairment};
use crate::protocol::{CloseCode, Goodbye, Welcome};
use crate::time::TICK_RATE;
use crate::{Rng, lock};

/// How long a bot waits for its last verdicts. It covers a projectile's longest flight.
const SETTLE_PATIENCE: Duration = Duration::from_secs(12);
const FAREWELL_PATIENCE: Duration = Duration::from_secs(2);

/// What a run shares with each of its bots. Each sender is only ever dropped, which is how the run counts them.
pub(super) struct RunSignals {
    /// When the script's time began, once it has.
    pub(super) start: watch::Receiver<Option<Instant>>,
    /// Held until this bot is in its room, or has failed to get there.
    pub(super) arriving: Option<mpsc::Sender<()>>,
    /// Held until this bot has its last verdict.
    pub(super) unsettled: Option<mpsc::Sender<()>>,
    /// Whether every bot has. Until then they stay, since a target that left would void a shot still on its way.
    pub(super) over: watch::Receiver<bool>,
}

pub(super) struct BotTask {
    pub(super) script: Arc<Script>,
    pub(super) group: usize,
    /// Its number in its group, and among all the bots.
    pub(super) number: (usize, usize),
    pub(super) rng: Rng,
    pub(super) totals: Arc<Mutex<Totals>>,
    pub(super) signals: RunSignals,
}

/// A bot with its connection open.
struct Playing {
    client: Client<Box<dyn Bot>>,
    socket: Arc<Impaired>,
    link: Impairment,
    orders: Orders,
    /// Whether the script has given it one yet.
    has_an_aim: bool,
    next_cue: usize,
    joins: usize,
    map_changes: u64,
}

impl BotTask {
    pub(super) async fn play(mut self, destination: Arc<Destination>) {
        let script = Arc::clone(&self.script);
        let group = &script.plan.bot[self.group];
        if group.join_s > 0.0 {
            self.signals.arriving = None;
            let Some(start) = self.signals.start.wait_for(Option::is_some).await.ok().and_then(|start| *start) else {
                return;
            };
            sleep_until(start + Duration::from_secs_f64(group.join_s.min(script.plan.duration_s))).await;
        }
        let link = group.link.applied_to(Impairment::default());
        let (join, socket) = match destination.prepare(&script, group, self.number, &mut self.rng) {
            Ok((join, socket)) => (join, Impaired::new(socket, link, self.rng.next_u64())),
            Err(problem) => return lock(&self.totals).closed(&Goodbye::new(CloseCode::DROPPED, problem)),
        };
        let (for_bot, index, seed) = (Arc::clone(&script), self.group, self.rng.next_u64());
        let (mut client, connection) = Client::unstarted(join, move |welcome| make_bot(&for_bot, index, welcome, seed));
        (client.clock_rate, client.received) = (group.clock_rate, Some(Vec::new()));
        let quic_seed = destination.wall.is_virtual().then(|| self.rng.next_u64());
        let connection = tokio::spawn(connection.run(Arc::clone(&socket) as _, destination.server, quic_seed));

        let fire_every = Duration::from_secs_f64(group.fire_every_ms / 1000.0);
        let mut orders = Orders { fire_every, ..resting(group) };
        let has_an_aim = change(&mut orders, [&group.movement, &group.aim, &group.cheat], false);
        let (next_cue, joins, map_changes) = Default::default();
        let mut playing =
            Playing { client, socket: Arc::clone(&socket), link, orders, has_an_aim, next_cue, joins, map_changes };
        self.run_frames(&mut playing, group, &destination).await;
        self.add_up(playing);
        let farewell = async {
            let _ = connection.await;
            while !socket.is_flushed() {
                sleep(Duration::from_millis(10)).await;
            }
        };
        let _ = timeout(FAREWELL_PATIENCE, farewell).await;
    }

    async fn run_frames(&mut self, playing: &mut Playing, group: &Group, destination: &Destination) {
        let frame = Duration::from_secs_f64(1.0 / (group.fps * group.clock_rate));
        let mut end = Duration::from_secs_f64(group.leave_s.unwrap_or(f64::MAX).min(self.script.plan.duration_s));
        let mut leaves_early = end.as_secs_f64() < self.script.plan.duration_s;
        let (mut due, mut last) = (Instant::now() + frame.mul_f32(self.rng.unit()), Instant::now());
        let resting = resting(group);
        loop {
            sleep_until(due).await;
            let (now, map) = (Instant::now(), playing.client.welcome().map(|welcome| welcome.map_start));
            let was_joined = matches!(playing.client.status(), Status::Joined | Status::Loading);
            let time = self.signals.start.borrow().map(|start| now.duration_since(start));
            match playing.client.update() {
                Status::Closed(goodbye) => return lock(&self.totals).closed(goodbye),
                Status::Joined | Status::Loading if !was_joined => {
                    (playing.joins, self.signals.arriving) = (playing.joins + 1, None)
                }
                _ => {}
            }
            playing.map_changes += u64::from(map.is_some() && map != playing.client.welcome().map(|it| it.map_start));
            let has_seen_enough = self.script.plan.matches.is_some_and(|it| playing.client.driver.matches_ended >= it);
            if let Some(time) = time.filter(|&time| has_seen_enough && time < end) {
                (end, leaves_early) = (time, false);
            }
            let passed = now.duration_since(std::mem::replace(&mut last, now));
            self.measure(
                playing,
                destination,
                Some(passed).filter(|_| was_joined && time.is_some_and(|time| time < end)),
            );
            let ended = time.is_some_and(|time| time >= end);
            if ended {
                playing.orders.aim.clone_from(&resting.aim);
                playing.orders.movement.clone_from(&resting.movement);
            }
            match destination.simulated_server.as_ref().and_then(|server| server.truths.as_ref()) {
                Some(truths) if !ended && playing.orders.truth.is_none() => {
                    playing.orders.truth = playing.client.welcome().map(|welcome| truths.of(&welcome.room));
                }
                _ if ended => playing.orders.truth = None,
                _ => {}
            }
            let local = playing.client.local(now);
            let settled = playing.client.half().is_some_and(|bot| {
                bot.act(if time.is_some() { &playing.orders } else { &resting }, local);
                bot.is_settled()
            });
            if ended && (settled || time > Some(end + SETTLE_PATIENCE)) {
                self.signals.unsettled = None;
                if leaves_early || *self.signals.over.borrow() {
                    return;
                }
            }
            due = (due + frame.mul_f64(1.0 + group.fps_jitter * f64::from(2.0 * self.rng.unit() - 1.0))).max(now);
            let is_due = |cue: &&Cue| !ended && time.is_some_and(|time| time.as_secs_f64() >= cue.time_s);
            while let Some(cue) = group.at.get(playing.next_cue).filter(is_due) {
                due = due.max(playing.follow(cue, now));
            }
        }
    }

    /// Takes this frame's arrivals. They count only with `passed`, the time that they cover.
    fn measure(&self, playing: &mut Playing, destination: &Destination, passed: Option<Duration>) {
        let arrivals = playing.client.received.iter_mut().flat_map(|received| received.drain(..));
        let Some(passed) = passed else { return arrivals.for_each(drop) };
        let snapshots = &mut lock(&self.totals).snapshots;
        snapshots.ticks += passed.as_secs_f64() * f64::from(TICK_RATE);
        for (arrival, at) in arrivals {
            let one_way_us = (playing.link.rtt_ms * 500.0) as i64;
            snapshots.observe(
                destination.wall.at_us(at).saturating_sub(arrival.sent_us).saturating_sub(one_way_us),
                arrival.mode_bytes,
            );
        }
    }

    fn add_up(&mut self, mut playing: Playing) {
        let mut totals = lock(&self.totals);
        totals.joined += playing.joins.min(1);
        totals.rejoined += playing.joins.saturating_sub(1);
        if playing.map_changes > 0 {
            totals.tally.add("map_changes", playing.map_changes);
        }
        playing.client.half().inspect(|bot| bot.report(&mut totals.tally));
        if *playing.client.status() == Status::Connecting {
            totals.closed(&Goodbye::new(CloseCode::TIMEOUT, "the script ended before it got in"));
        }
        (self.signals.arriving, self.signals.unsettled) = (None, None);
    }
}

impl Playing {
    /// Carries out a cue, and returns the earliest time for the next frame.
    fn follow(&mut self, cue: &Cue, now: Instant) -> Instant {
        let ms = |ms: u32| Duration::from_millis(ms.into());
        self.next_cue += 1;
        self.link = cue.link.applied_to(self.link);
        self.socket.set(self.link);
        self.has_an_aim = change(&mut self.orders, [&cue.movement, &cue.aim, &cue.cheat], self.has_an_aim);
        self.orders.set_skill(cue.reaction_ms, cue.aim_error_degrees);
        self.orders.own.extend(cue.own.given.clone());
        self.orders.class = cue.class.clone().or(self.orders.class.take());
        self.orders.weapon = cue.weapon.clone().or(self.orders.weapon.take());
        cue.reconnect_after_ms.inspect(|&pause| self.client.sever(ms(pause)));
        let thaw = cue.freeze_ms.map(|freeze| now + ms(freeze));
        thaw.inspect(|&thaw| self.socket.freeze_until(thaw)).unwrap_or(now)
    }
}

/// Takes a `move`, an `aim` and a `cheat`, and returns whether the bot now has an aim from its script. Until it has, it
/// fires only while it plays.
fn change(orders: &mut Orders, words: [&Option<String>; 3], had_an_aim: bool) -> bool {
    for (order, word) in [&mut orders.movement, &mut orders.aim, &mut orders.cheat].into_iter().zip(words) {
        word.iter().for_each(|word| order.clone_from(word));
    }
    let has_an_aim = had_an_aim || words[1].is_some();
    if !has_an_aim {
        orders.aim = if orders.movement == "play" { "center" } else { "none" }.into();
    }
    has_an_aim
}

fn make_bot(script: &Script, group: usize, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
    let unknown = || Incompatible::new(format!("this program has no bots for the mode {:?}", welcome.mode));
    let mode = script.modes.get(&welcome.mode).ok_or_else(unknown)?;
    let group = &script.plan.bot[group];
    let words = group.check_words(&[mode.vocabulary()]);
    words.map_err(|error| Incompatible::new(format!("in the mode {:?}, {error}", welcome.mode)))?;
    let bot = mode.bot(welcome, seed)?;
    let mut orders = resting(group);
    orders.movement = group.movement.clone().unwrap_or(orders.movement);
    let later = group.at.iter().map(|cue| {
        let (movement, own) = (cue.movement.clone().unwrap_or_else(|| "still".into()), cue.own.given.clone());
        Orders { movement, class: cue.class.clone(), weapon: cue.weapon.clone(), own, ..Orders::default() }
    });
    later.chain([orders]).try_for_each(|orders| bot.check(&orders))?;
    Ok(bot)
}

/// A group's orders before the script begins.
fn resting(group: &Group) -> Orders {
    let (class, weapon, own) = (group.class.clone(), group.weapon.clone(), group.own.given.clone());
    let mut orders = Orders { class, weapon, effects: group.effects, own, ..Orders::default() };
    orders.set_skill(group.reaction_ms, group.aim_error_degrees);
    orders
}
