//! Delivers each match result to the studio's backend, many at a time, and retries failures with exponential backoff.
//!
//! A scheduler thread decides which result is due. Each attempt has a thread of its own, so that a slow response holds
//! up no other result. If the server keeps its state on disk, each result also stays in the [`Spool`], a folder of
//! files, until it has been delivered. A *run* is one lifetime of the server process.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::post::{Backend, PostError};
use super::spool::Spool;
use super::wait_until;
use crate::config::{Secret, WebhookSettings};

/// The most results that wait in memory.
const MAX_UNDELIVERED: usize = 4096;
/// Results from an earlier run are read only while fewer than this many results wait, which leaves room for new
/// results.
const MAX_UNDELIVERED_FOR_BACKLOG: usize = MAX_UNDELIVERED / 2;
/// The most concurrent requests. This is enough for a full server's results to reach a backend that takes a second
/// each, within the default `webhook.drain_s`, which is how long a shutdown waits for deliveries.
const MAX_IN_FLIGHT: usize = 128;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// The least time that a close allows the spool for its last writes, even past the deadline.
const FINAL_WRITE_GRACE: Duration = Duration::from_secs(1);
/// The longest backoff between two attempts, unless the backend asks for longer.
const MAX_BACKOFF: Duration = Duration::from_secs(60);

/// One result that is to be delivered.
#[derive(Clone)]
struct Delivery {
    match_id: Arc<str>,
    /// The result, as JSON.
    body: Arc<str>,
    /// The number of attempts that have failed.
    failures: u32,
}

/// A message to the scheduler's thread.
enum Event {
    /// A new result is ready to be sent.
    Result(Delivery),
    /// An attempt has finished, with this outcome.
    Attempted(Delivery, Result<(), PostError>),
    /// The server is shutting down.
    Closing,
}

/// The handle through which the server queues results for the webhook.
pub(crate) struct Webhook {
    /// The scheduler's inbox. It has room for every result and for two `Closing` events (from `close` and from `drop`),
    /// since each result is in at most one event at a time.
    events: SyncSender<Event>,
    undelivered: Arc<Undelivered>,
    thread: JoinHandle<()>,
}

/// The bookkeeping for results that have been neither delivered nor abandoned.
struct Undelivered {
    /// The number of undelivered results in memory.
    count: AtomicUsize,
    /// The number of results from an earlier run that are still to be read from the spool.
    backlog: AtomicUsize,
    spool: Option<Spool>,
    /// The metric that counts abandoned results.
    lost: Counter,
}

impl Undelivered {
    /// Forgets a result that the backend has accepted, and deletes its file.
    fn mark_delivered(&self, match_id: &Arc<str>) {
        if let Some(spool) = &self.spool {
            spool.delete(match_id);
        }
        self.count.fetch_sub(1, Relaxed);
    }

    /// Stops trying to deliver a result in this run, and logs `problem` as the reason.
    fn give_up(&self, match_id: &str, problem: &str) {
        match &self.spool {
            Some(spool) => {
                let file = spool.path_of(match_id);
                tracing::error!(
                    %match_id,
                    problem,
                    file = %file.display(),
                    "a result was never delivered to the webhook; it stays on disk, and is posted at the next start"
                );
            }
            None => tracing::error!(%match_id, problem, "a result was never delivered to the webhook"),
        }
        self.lost.inc();
        self.count.fetch_sub(1, Relaxed);
    }
}

impl Webhook {
    /// Starts the scheduler's thread, which begins with any results that an earlier run left in `spool`. Requests go to
    /// `url` and are signed with `secret`. Abandoned results are added to `lost`.
    pub(crate) fn start(
        url: String,
        secret: &Secret,
        settings: WebhookSettings,
        spool: Option<Spool>,
        lost: Counter,
    ) -> io::Result<Webhook> {
        let (events, inbox) = sync_channel(MAX_UNDELIVERED + 2);
        let backlog = spool.as_ref().map_or(0, |spool| spool.found().len());
        if backlog > 0 {
            tracing::info!(results = backlog, "posting the results that an earlier run could not deliver");
        }
        let undelivered = Arc::new(Undelivered { count: AtomicUsize::new(0), backlog: backlog.into(), spool, lost });
        let scheduler = Scheduler {
            backend: Arc::new(Backend::new(url, secret)),
            settings,
            events: events.clone(),
            waiting: BTreeMap::new(),
            in_flight: BTreeSet::new(),
            paused_until: Instant::now(),
            deadline: None,
            undelivered: Arc::clone(&undelivered),
        };
        let thread =
            std::thread::Builder::new().name("tickback-webhook".into()).spawn(move || scheduler.run(&inbox))?;
        Ok(Webhook { events, undelivered, thread })
    }

    /// Saves a result in the spool, if there is one, without posting the result yet.
    pub(crate) fn save(&self, match_id: &Arc<str>, body: &Arc<str>) {
        if let Some(spool) = &self.undelivered.spool {
            spool.save(match_id, body);
        }
    }

    /// Saves a result and queues it for delivery. The call never blocks: if too many results wait, the result is
    /// abandoned.
    pub(crate) fn send(&self, match_id: Arc<str>, body: Arc<str>) {
        self.save(&match_id, &body);
        let event = Event::Result(Delivery { match_id: Arc::clone(&match_id), body, failures: 0 });
        if self.undelivered.count.fetch_add(1, Relaxed) >= MAX_UNDELIVERED || self.events.try_send(event).is_err() {
            self.undelivered.give_up(&match_id, &format!("{MAX_UNDELIVERED} results are waiting already"));
        }
    }

    /// Returns whether every result has been delivered or abandoned.
    pub(crate) fn is_idle(&self) -> bool {
        self.undelivered.backlog.load(Relaxed) == 0 && self.undelivered.count.load(Relaxed) == 0
    }

    /// Returns whether the spool, if there is one, has written all of its changes to disk.
    pub(crate) fn is_saved(&self) -> bool {
        self.undelivered.spool.as_ref().is_none_or(|spool| spool.unsaved() == 0)
    }

    /// Keeps trying to deliver for up to `webhook.drain_s` seconds, and ends the thread. The spool then has until
    /// `deadline` to finish its writes.
    pub(crate) fn close(&self, deadline: Instant) {
        let _ = self.events.send(Event::Closing);
        wait_until(None, || self.thread.is_finished());
        if !wait_until(Some(deadline.max(Instant::now() + FINAL_WRITE_GRACE)), || self.is_saved()) {
            tracing::error!("the disk is not taking undelivered results, so the last of them are only in this log");
        }
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        let _ = self.events.try_send(Event::Closing);
    }
}

/// The state of the thread that starts attempts and handles their outcomes.
struct Scheduler {
    backend: Arc<Backend>,
    settings: WebhookSettings,
    /// A sender to the scheduler's own inbox, through which each attempt reports its outcome.
    events: SyncSender<Event>,
    /// The results that wait for an attempt, ordered by due time, so that one failing result holds up no other.
    waiting: BTreeMap<(Instant, Arc<str>), Delivery>,
    /// The match ids of the results that are being posted.
    in_flight: BTreeSet<Arc<str>>,
    /// The time before which no attempt starts. A `Retry-After` applies to the whole backend, and not to one result.
    paused_until: Instant,
    /// The time at which to give up, once the server is shutting down.
    deadline: Option<Instant>,
    undelivered: Arc<Undelivered>,
}

impl Scheduler {
    /// Handles events and starts attempts until the shutdown is finished, and then abandons the results that remain.
    fn run(mut self, inbox: &Receiver<Event>) {
        loop {
            self.read_backlog();
            if self.is_finished() {
                break;
            }
            let wake_at = self.next_due().into_iter().chain(self.deadline).min();
            match inbox.recv_timeout(wake_at.map_or(MAX_BACKOFF, |at| at.saturating_duration_since(Instant::now()))) {
                Ok(Event::Result(delivery)) => self.schedule(delivery, Duration::ZERO),
                Ok(Event::Attempted(delivery, outcome)) => self.finish_attempt(delivery, outcome),
                Ok(Event::Closing) => {
                    self.deadline.get_or_insert(Instant::now() + Duration::from_secs_f64(self.settings.drain_s));
                    let waiting = std::mem::take(&mut self.waiting);
                    waiting.into_values().for_each(|delivery| self.schedule(delivery, Duration::ZERO));
                }
                // The wait has timed out, so an attempt may be due.
                Err(_) => self.start_next_attempt(),
            }
        }
        let abandoned = self.waiting.keys().map(|(_, match_id)| match_id).chain(&self.in_flight);
        abandoned.for_each(|match_id| self.undelivered.give_up(match_id, "the server is exiting"));
    }

    /// Reads and schedules as many of an earlier run's results as there is room for.
    fn read_backlog(&mut self) {
        let undelivered = Arc::clone(&self.undelivered);
        let Some(spool) = &undelivered.spool else { return };
        for match_id in spool.found()[..undelivered.backlog.load(Relaxed)].iter().rev() {
            if undelivered.count.load(Relaxed) >= MAX_UNDELIVERED_FOR_BACKLOG {
                return;
            }
            match spool.read(match_id) {
                Ok(body) => {
                    undelivered.count.fetch_add(1, Relaxed);
                    self.schedule(Delivery { match_id: Arc::clone(match_id), body, failures: 0 }, Duration::ZERO);
                }
                Err(error) => {
                    let file = spool.path_of(match_id);
                    tracing::error!(file = %file.display(), %error, "cannot read this undelivered result");
                }
            }
            undelivered.backlog.fetch_sub(1, Relaxed);
        }
    }

    /// Returns whether a shutdown has begun, and has either reached its deadline or has nothing more that it can send.
    fn is_finished(&self) -> bool {
        self.deadline.is_some_and(|deadline| {
            let can_send_more = !self.waiting.is_empty() && self.paused_until < deadline;
            Instant::now() >= deadline || (self.in_flight.is_empty() && !can_send_more)
        })
    }

    /// Returns when the next attempt may start, or `None` if no result waits or too many requests are in flight.
    fn next_due(&self) -> Option<Instant> {
        let first = self.waiting.keys().next().filter(|_| self.in_flight.len() < MAX_IN_FLIGHT);
        first.map(|&(due, _)| due.max(self.paused_until))
    }

    /// Queues `delivery` for an attempt after `pause`.
    fn schedule(&mut self, delivery: Delivery, pause: Duration) {
        self.waiting.insert((Instant::now() + pause, Arc::clone(&delivery.match_id)), delivery);
    }

    /// Posts the earliest waiting result on a new thread, if that result is due.
    fn start_next_attempt(&mut self) {
        let is_due = self.next_due().is_some_and(|due| due <= Instant::now());
        let Some(delivery) = self.waiting.first_entry().filter(|_| is_due).map(|first| first.remove()) else { return };
        self.in_flight.insert(Arc::clone(&delivery.match_id));
        let backend = Arc::clone(&self.backend);
        let events = self.events.clone();
        let copy = delivery.clone();
        let attempt = move || {
            let outcome = backend.post(&copy.match_id, &copy.body, REQUEST_TIMEOUT);
            let _ = events.send(Event::Attempted(copy, outcome));
        };
        if let Err(error) = std::thread::Builder::new().name("tickback-post".into()).spawn(attempt) {
            self.finish_attempt(delivery, Err(PostError { problem: error.to_string(), retry_after: None }));
        }
    }

    /// Handles an attempt's outcome: marks the result as delivered, schedules a retry, or gives up after the last
    /// attempt.
    fn finish_attempt(&mut self, mut delivery: Delivery, outcome: Result<(), PostError>) {
        self.in_flight.remove(&delivery.match_id);
        let Err(PostError { problem, retry_after }) = outcome else {
            return self.undelivered.mark_delivered(&delivery.match_id);
        };
        let requested_pause = retry_after.unwrap_or_default();
        self.paused_until = self.paused_until.max(Instant::now() + requested_pause);
        delivery.failures += 1;
        if delivery.failures >= self.settings.attempts {
            return self.undelivered.give_up(&delivery.match_id, &problem);
        }
        let first_pause = Duration::from_millis(self.settings.backoff_ms.into());
        let pause = (first_pause * (1 << (delivery.failures - 1).min(16))).min(MAX_BACKOFF);
        let retry_in = pause.max(requested_pause);
        tracing::warn!(match_id = %delivery.match_id, problem, ?retry_in, "the webhook failed");
        self.schedule(delivery, pause);
    }
}
