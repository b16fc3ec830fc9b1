//! Gets each result to the studio's backend: many at a time, and each retried with backoff.
//!
//! One thread decides what is due. Each attempt has a thread of its own, so that a slow answer holds up no other.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::post::{Backend, Refusal};
use super::wait_until;
use crate::config::{Secret, WebhookSettings};

const MAX_UNDELIVERED: usize = 4096;
/// Enough for a full server's results to reach a backend that takes a second, within the default `drain_s`.
const MAX_IN_FLIGHT: usize = 128;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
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
    undelivered: Arc<AtomicUsize>,
    lost: Counter,
    thread: JoinHandle<()>,
}

impl Webhook {
    pub(crate) fn start(url: String, secret: &Secret, settings: WebhookSettings, lost: Counter) -> io::Result<Webhook> {
        let ((news, inbox), undelivered) = (sync_channel(MAX_UNDELIVERED + 2), Arc::<AtomicUsize>::default());
        let scheduler = Scheduler {
            backend: Arc::new(Backend::new(url, secret)),
            settings,
            news: news.clone(),
            waiting: BTreeMap::new(),
            in_flight: BTreeSet::new(),
            quiet_until: Instant::now(),
            deadline: None,
            undelivered: Arc::clone(&undelivered),
            lost: lost.clone(),
        };
        let thread =
            std::thread::Builder::new().name("tickback-webhook".into()).spawn(move || scheduler.run(&inbox))?;
        Ok(Webhook { news, undelivered, lost, thread })
    }

    pub(crate) fn send(&self, match_id: Arc<str>, body: String) {
        let news = News::Result(Delivery { match_id: Arc::clone(&match_id), body: body.into(), failures: 0 });
        if self.undelivered.fetch_add(1, Relaxed) >= MAX_UNDELIVERED || self.news.try_send(news).is_err() {
            self.undelivered.fetch_sub(1, Relaxed);
            self.lost.inc();
            tracing::error!(%match_id, "{MAX_UNDELIVERED} results await the webhook, so this one will not be sent");
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.undelivered.load(Relaxed) == 0
    }

    /// Keeps trying for up to `webhook.drain_s`, and ends the thread.
    pub(crate) fn close(&self) {
        let _ = self.news.send(News::Closing);
        wait_until(None, || self.thread.is_finished());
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
    undelivered: Arc<AtomicUsize>,
    lost: Counter,
}

impl Scheduler {
    fn run(mut self, inbox: &Receiver<News>) {
        while !self.is_finished() {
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
        left.for_each(|match_id| self.give_up(match_id, "the server is exiting"));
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
            self.undelivered.fetch_sub(1, Relaxed);
            return;
        };
        let asked = retry_after.unwrap_or_default();
        self.quiet_until = self.quiet_until.max(Instant::now() + asked);
        delivery.failures += 1;
        if delivery.failures >= self.settings.attempts {
            return self.give_up(&delivery.match_id, &problem);
        }
        let first_pause = Duration::from_millis(self.settings.backoff_ms.into());
        let pause = (first_pause * (1 << (delivery.failures - 1).min(16))).min(LONGEST_PAUSE);
        tracing::warn!(match_id = %delivery.match_id, problem, retry_in = ?pause.max(asked), "the webhook failed");
        self.schedule(delivery, pause);
    }

    fn give_up(&self, match_id: &str, problem: &str) {
        tracing::error!(%match_id, problem, "a result was never delivered to the webhook");
        self.lost.inc();
        self.undelivered.fetch_sub(1, Relaxed);
    }
}
