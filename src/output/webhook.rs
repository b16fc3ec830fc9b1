//! Posts each result to the studio's backend: signed, and retried with backoff, on a thread of its own.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use ring::hmac;

use crate::config::{Secret, WebhookSettings};
use crate::lock;
use crate::net::{self, WallClock};
use crate::protocol::text;

const MAX_UNDELIVERED: usize = 4096;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

struct PendingCall {
    match_id: Arc<str>,
    body: String,
    failures: u32,
}

pub(crate) struct Webhook {
    /// `None` starts the shutdown.
    queue: SyncSender<Option<PendingCall>>,
    undelivered: Arc<AtomicUsize>,
    lost: Counter,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Webhook {
    pub(crate) fn start(url: String, secret: &Secret, settings: WebhookSettings, lost: Counter) -> io::Result<Webhook> {
        let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(net::provider().into()).build();
        // A redirect or a proxy would send a signed result somewhere that the config does not name.
        let agent = ureq::Agent::config_builder()
            .tls_config(tls)
            .max_redirects(0)
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .new_agent();
        let ((queue, deliveries), undelivered) = (sync_channel(MAX_UNDELIVERED + 1), Arc::new(AtomicUsize::new(0)));
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.bytes());
        let (waiting, left) = (BTreeMap::new(), Arc::clone(&undelivered));
        let sender =
            WebhookSender { agent, url, key, settings, waiting, deadline: None, undelivered: left, lost: lost.clone() };
        let thread =
            std::thread::Builder::new().name("tickback-webhook".into()).spawn(move || sender.run(&deliveries))?;
        Ok(Webhook { queue, undelivered, lost, thread: Mutex::new(Some(thread)) })
    }

    pub(crate) fn send(&self, match_id: Arc<str>, body: String) {
        let delivery = PendingCall { match_id: Arc::clone(&match_id), body, failures: 0 };
        if self.undelivered.fetch_add(1, Relaxed) >= MAX_UNDELIVERED || self.queue.try_send(Some(delivery)).is_err() {
            self.undelivered.fetch_sub(1, Relaxed);
            self.lost.inc();
            tracing::error!(%match_id, "too many results await the webhook, so this one will not be sent");
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.undelivered.load(Relaxed) == 0
    }

    /// Keeps trying for up to `webhook.drain_s`, and ends the thread.
    pub(crate) fn close(&self) {
        let _ = self.queue.send(None);
        let _ = lock(&self.thread).take().map(JoinHandle::join);
    }
}

struct WebhookSender {
    agent: ureq::Agent,
    url: String,
    key: hmac::Key,
    settings: WebhookSettings,
    /// By when each is next due, so that one failing result holds up no other.
    waiting: BTreeMap<(Instant, Arc<str>), PendingCall>,
    deadline: Option<Instant>,
    undelivered: Arc<AtomicUsize>,
    lost: Counter,
}

impl WebhookSender {
    fn run(mut self, queue: &Receiver<Option<PendingCall>>) {
        while self.deadline.is_none_or(|deadline| !self.waiting.is_empty() && Instant::now() < deadline) {
            let due = self.waiting.keys().next().map(|&(due, _)| due).into_iter().chain(self.deadline).min();
            match queue.recv_timeout(due.map_or(LONGEST_PAUSE, |due| due.saturating_duration_since(Instant::now()))) {
                Ok(Some(delivery)) => self.schedule(delivery, Duration::ZERO),
                Ok(None) => {
                    self.deadline = Some(Instant::now() + Duration::from_secs_f64(self.settings.drain_s));
                    std::mem::take(&mut self.waiting)
                        .into_values()
                        .for_each(|delivery| self.schedule(delivery, Duration::ZERO));
                }
                Err(RecvTimeoutError::Timeout) => self.attempt_the_first(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        std::mem::take(&mut self.waiting)
            .into_values()
            .for_each(|delivery| self.give_up(&delivery, "the server is exiting"));
    }

    fn schedule(&mut self, delivery: PendingCall, pause: Duration) {
        self.waiting.insert((Instant::now() + pause, Arc::clone(&delivery.match_id)), delivery);
    }

    fn attempt_the_first(&mut self) {
        let Some(first) = self.waiting.first_entry().filter(|first| first.key().0 <= Instant::now()) else { return };
        let mut delivery = first.remove();
        let Err(problem) = self.post(&delivery) else {
            self.undelivered.fetch_sub(1, Relaxed);
            return;
        };
        delivery.failures += 1;
        if delivery.failures >= self.settings.attempts {
            return self.give_up(&delivery, &problem);
        }
        let first_pause = Duration::from_millis(self.settings.backoff_ms.into());
        let pause = (first_pause * (1 << (delivery.failures - 1).min(16))).min(LONGEST_PAUSE);
        tracing::warn!(match_id = %delivery.match_id, problem, retry_in = ?pause, "the webhook failed");
        self.schedule(delivery, pause);
    }

    fn post(&self, delivery: &PendingCall) -> Result<(), String> {
        let timestamp = WallClock::Real.now_s();
        let signature = hmac::sign(&self.key, format!("{timestamp}.{}", delivery.body).as_bytes());
        let left = self.deadline.map_or(REQUEST_TIMEOUT, |deadline| deadline.saturating_duration_since(Instant::now()));
        let response = (self.agent.post(&self.url).config().timeout_global(Some(left.min(REQUEST_TIMEOUT))).build())
            .header("Content-Type", "application/json")
            .header("Idempotency-Key", &*delivery.match_id)
            .header("Tickback-Timestamp", timestamp)
            .header("Tickback-Signature", format!("sha256={}", text::hex(signature.as_ref())))
            .send(&delivery.body);
        match response.map_err(|error| text::reason(&error.to_string()))?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("it answered {status}")),
        }
    }

    fn give_up(&self, delivery: &PendingCall, problem: &str) {
        tracing::error!(match_id = %delivery.match_id, problem, "a result was never delivered to the webhook");
        self.lost.inc();
        self.undelivered.fetch_sub(1, Relaxed);
    }
}
