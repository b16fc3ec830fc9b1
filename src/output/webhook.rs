//! Gets each result to the studio's backend: many at a time, and each retried with backoff.
//!
//! One thread decides what is due. Each attempt has a thread of its own, so that a slow answer holds up no other.
//! If the server keeps its state on disk, each result is also in the [`Spool`] until it has been delivered.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::post::{Backend, Refusal};
use super::spool::Spool;
use super::wait_until;
use crate::config::{Secret, WebhookSettings};

/// The most results that wait in memory.
const MAX_UNDELIVERED: usize = 4096;
/// Results that an earlier run left are read while fewer than this many wait, which leaves room for new ones.
const MAX_UNDELIVERED_FOR_BACKLOG: usize = MAX_UNDELIVERED / 2;
/// Enough for a full server's results to reach a backend that takes a second, within the default `drain_s`.
const MAX_IN_FLIGHT: usize = 128;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// What a close allows the spool for its last writes, even past the deadline.
const LAST_WRITE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone)]
struct Delivery {
    match_id: Arc<str>,
    body: Arc<str>,
    failures: u32,
}

enum News {
    Result(Delivery),
    Attempted(Delivery, Result<(), Refusal>),
    Closing,
}

pub(crate) struct Webhook {
    /// It has room for every result and a close or two, since a result is in one piece of news at most.
    news: SyncSender<News>,
    undelivered: Arc<Undelivered>,
    thread: JoinHandle<()>,
}

/// The results that have been neither delivered nor given up.
struct Undelivered {
    /// How many are in memory.
    count: AtomicUsize,
    /// How many that an earlier run left are still to be read from the spool.
    backlog: AtomicUsize,
    spool: Option<Spool>,
    lost: Counter,
}

impl Undelivered {
    fn note_delivery(&self, match_id: &Arc<str>) {
        if let Some(spool) = &self.spool {
            spool.delete(match_id);
        }
        self.count.fetch_sub(1, Relaxed);
    }

    /// Stops trying to deliver a result in this run.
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
    /// Starts with the results that an earlier run left in `spool`.
    pub(crate) fn start(
        url: String,
        secret: &Secret,
        settings: WebhookSettings,
        spool: Option<Spool>,
        lost: Counter,
    ) -> io::Result<Webhook> {
        let (news, inbox) = sync_channel(MAX_UNDELIVERED + 2);
        let backlog = spool.as_ref().map_or(0, |spool| spool.found().len());
        if backlog > 0 {
            tracing::info!(results = backlog, "posting the results that an earlier run could not deliver");
        }
        let undelivered = Arc::new(Undelivered { count: AtomicUsize::new(0), backlog: backlog.into(), spool, lost });
        let scheduler = Scheduler {
            backend: Arc::new(Backend::new(url, secret)),
            settings,
            news: news.clone(),
            waiting: BTreeMap::new(),
            in_flight: BTreeSet::new(),
            quiet_until: Instant::now(),
            deadline: None,
            undelivered: Arc::clone(&undelivered),
        };
        let thread =
            std::thread::Builder::new().name("tickback-webhook".into()).spawn(move || scheduler.run(&inbox))?;
        Ok(Webhook { news, undelivered, thread })
    }

    /// Keeps a result on disk without posting it yet.
    pub(crate) fn save(&self, match_id: &Arc<str>, body: &Arc<str>) {
        if let Some(spool) = &self.undelivered.spool {
            spool.save(match_id, body);
        }
    }

    pub(crate) fn send(&self, match_id: Arc<str>, body: Arc<str>) {
        self.save(&match_id, &body);
        let news = News::Result(Delivery { match_id: Arc::clone(&match_id), body, failures: 0 });
        if self.undelivered.count.fetch_add(1, Relaxed) >= MAX_UNDELIVERED || self.news.try_send(news).is_err() {
            self.undelivered.give_up(&match_id, &format!("{MAX_UNDELIVERED} results are waiting already"));
        }
    }

    /// Whether every result has been delivered or given up.
    pub(crate) fn is_idle(&self) -> bool {
        self.undelivered.backlog.load(Relaxed) == 0 && self.undelivered.count.load(Relaxed) == 0
    }

    /// Whether every result that is to be kept on disk has been written there.
    pub(crate) fn is_saved(&self) -> bool {
        self.undelivered.spool.as_ref().is_none_or(|spool| spool.unsaved() == 0)
    }

    /// Keeps trying for up to `webhook.drain_s`, and ends the thread. The disk then has until `deadline`.
    pub(crate) fn close(&self, deadline: Instant) {
        let _ = self.news.send(News::Closing);
        wait_until(None, || self.thread.is_finished());
        if !wait_until(Some(deadline.max(Instant::now() + LAST_WRITE)), || self.is_saved()) {
            tracing::error!("the disk is not taking undelivered results, so the last of them are only in this log");
        }
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        let _ = self.news.try_send(News::Closing);
    }
}

struct Scheduler {
    backend: Arc<Backend>,
    settings: WebhookSettings,
    news: SyncSender<News>,
    /// By when each is next due, so that one failing result holds up no other.
    waiting: BTreeMap<(Instant, Arc<str>), Delivery>,
    in_flight: BTreeSet<Arc<str>>,
    /// A `Retry-After` speaks for the whole backend, and not for one result.
    quiet_until: Instant,
    deadline: Option<Instant>,
    undelivered: Arc<Undelivered>,
}

impl Scheduler {
    fn run(mut self, inbox: &Receiver<News>) {
        loop {
            self.read_backlog();
            if self.is_finished() {
                break;
            }
            let wake = self.next_due().into_iter().chain(self.deadline).min();
            match inbox.recv_timeout(wake.map_or(LONGEST_PAUSE, |at| at.saturating_duration_since(Instant::now()))) {
                Ok(News::Result(delivery)) => self.schedule(delivery, Duration::ZERO),
                Ok(News::Attempted(delivery, outcome)) => self.conclude(delivery, outcome),
                Ok(News::Closing) => {
                    self.deadline.get_or_insert(Instant::now() + Duration::from_secs_f64(self.settings.drain_s));
                    let waiting = std::mem::take(&mut self.waiting);
                    waiting.into_values().for_each(|delivery| self.schedule(delivery, Duration::ZERO));
                }
                Err(_) => self.attempt_the_first(),
            }
        }
        let left = self.waiting.keys().map(|(_, match_id)| match_id).chain(&self.in_flight);
        left.for_each(|match_id| self.undelivered.give_up(match_id, "the server is exiting"));
    }

    /// Schedules as many of an earlier run's results as there is room for.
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

    fn is_finished(&self) -> bool {
        self.deadline.is_some_and(|deadline| {
            let can_send_more = !self.waiting.is_empty() && self.quiet_until < deadline;
            Instant::now() >= deadline || (self.in_flight.is_empty() && !can_send_more)
        })
    }

    fn next_due(&self) -> Option<Instant> {
        let first = self.waiting.keys().next().filter(|_| self.in_flight.len() < MAX_IN_FLIGHT);
        first.map(|&(due, _)| due.max(self.quiet_until))
    }

    fn schedule(&mut self, delivery: Delivery, pause: Duration) {
        self.waiting.insert((Instant::now() + pause, Arc::clone(&delivery.match_id)), delivery);
    }

    fn attempt_the_first(&mut self) {
        let is_due = self.next_due().is_some_and(|due| due <= Instant::now());
        let Some(delivery) = self.waiting.first_entry().filter(|_| is_due).map(|first| first.remove()) else { return };
        self.in_flight.insert(Arc::clone(&delivery.match_id));
        let (backend, news, copy) = (Arc::clone(&self.backend), self.news.clone(), delivery.clone());
        let attempt = move || {
            let outcome = backend.post(&copy.match_id, &copy.body, REQUEST_TIMEOUT);
            let _ = news.send(News::Attempted(copy, outcome));
        };
        if let Err(error) = std::thread::Builder::new().name("tickback-post".into()).spawn(attempt) {
            self.conclude(delivery, Err(Refusal { problem: error.to_string(), retry_after: None }));
        }
    }

    fn conclude(&mut self, mut delivery: Delivery, outcome: Result<(), Refusal>) {
        self.in_flight.remove(&delivery.match_id);
        let Err(Refusal { problem, retry_after }) = outcome else {
            return self.undelivered.note_delivery(&delivery.match_id);
        };
        let asked = retry_after.unwrap_or_default();
        self.quiet_until = self.quiet_until.max(Instant::now() + asked);
        delivery.failures += 1;
        if delivery.failures >= self.settings.attempts {
            return self.undelivered.give_up(&delivery.match_id, &problem);
        }
        let first_pause = Duration::from_millis(self.settings.backoff_ms.into());
        let pause = (first_pause * (1 << (delivery.failures - 1).min(16))).min(LONGEST_PAUSE);
        tracing::warn!(match_id = %delivery.match_id, problem, retry_in = ?pause.max(asked), "the webhook failed");
        self.schedule(delivery, pause);
    }
}
