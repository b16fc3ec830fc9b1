//! Integration with Agones, which runs fleets of game servers on Kubernetes. The server reports its health, readiness,
//! certificate fingerprints and player count, and asks to be shut down when its match is over.
//!
//! Each heartbeat sends whatever Agones has not yet accepted, so a failed call is repeated without any queue.
//! Heartbeats run on a thread of their own, so a slow sidecar delays no tick, and a stuck room can be detected from
//! outside.

mod sdk;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use self::sdk::{Annotations, Sdk};
use super::Shared;

/// How long an annotation may take to appear in the cluster before it is sent again.
const ANNOTATION_TIMEOUT: Duration = Duration::from_secs(10);

/// The handle of the heartbeat thread.
pub(crate) struct Agones {
    /// A sender that is never used. Dropping it ends the thread.
    stop_on_drop: mpsc::Sender<()>,
    /// Notified when the wait for Agones' SIGTERM has timed out.
    sigterm_timed_out: Arc<Notify>,
    thread: JoinHandle<()>,
}

impl Agones {
    /// Starts the heartbeat thread, which talks to the Agones sidecar at `port` on loopback.
    pub(crate) fn start(shared: Arc<Shared>, port: u16) -> std::io::Result<Agones> {
        let interval = Duration::from_secs_f64(shared.config.settings.agones.interval_s);
        let (stop_on_drop, stopped) = mpsc::channel();
        let sigterm_timed_out = Arc::new(Notify::new());
        let alarm = Arc::clone(&sigterm_timed_out);
        let mut reporter = Reporter::new(shared, port);
        let run = move || {
            loop {
                reporter.heartbeat();
                if reporter.is_overdue() {
                    alarm.notify_one();
                }
                if stopped.recv_timeout(interval) != Err(RecvTimeoutError::Timeout) {
                    return reporter.request_shutdown();
                }
            }
        };
        Ok(Agones {
            stop_on_drop,
            sigterm_timed_out,
            thread: std::thread::Builder::new().name("tickback-agones".into()).spawn(run)?,
        })
    }

    /// Calls `start`, and meanwhile tells the sidecar at `port` once in each `interval` that the server is healthy. A
    /// server with a large level takes longer to start than Agones waits for its first sign of life.
    pub(crate) fn report_health_during<T>(port: u16, interval: Duration, start: impl FnOnce() -> T) -> T {
        let (stop_on_drop, stopped) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut sdk = Sdk::new(port);
                while stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                    sdk.health();
                }
            });
            let _stop_on_drop = stop_on_drop;
            start()
        })
    }

    /// Returns once the server has asked to be shut down, and has waited `agones.sigterm_wait_s` for SIGTERM.
    pub(crate) async fn sigterm_timed_out(&self) {
        self.sigterm_timed_out.notified().await;
    }

    /// Tells Agones of the shutdown, and ends the thread. Call this after the drain, which is the server's graceful
    /// shutdown. Unless the sidecar is told, it holds its pod for the whole grace period.
    pub(crate) fn finish(self) {
        drop(self.stop_on_drop);
        let _ = self.thread.join();
    }
}

/// The heartbeat's state: what Agones has accepted so far, and the stage of the server's allocation.
pub(crate) struct Reporter {
    shared: Arc<Shared>,
    sdk: Sdk,
    /// The certificate fingerprints that the sidecar last accepted, and when it accepted them.
    annotated: Option<(Annotations, Instant)>,
    /// Whether the fingerprints have been seen in the cluster's record of this server.
    is_published: bool,
    /// The player count that the sidecar last accepted.
    reported_players: Option<u64>,
    /// Whether Agones has accepted that the server is ready to be allocated.
    is_ready: bool,
    is_shutdown_accepted: bool,
    allocation: Allocation,
}

/// The stages of a server's life in a fleet, in order. To allocate a server is to reserve it for a match.
#[derive(Clone, Copy)]
enum Allocation {
    /// The server is waiting to be allocated. `matches` counts the matches that have ended so far, such as a smoke
    /// test's, so that none is mistaken for the match that the allocation is for.
    Unallocated { matches: u64 },
    /// The server has been allocated. `matches_before` matches had ended by then. `used_at` is the last time that a
    /// room was open, or else the time of the allocation.
    Allocated { matches_before: u64, used_at: Instant },
    /// The server's work is over, but the pod must stay until its last metrics have been scraped.
    AwaitingScrape,
    /// The server has been asking to be shut down since `since`.
    Done { since: Instant },
}

impl Reporter {
    /// Returns a reporter that talks to the sidecar at `port` on loopback, and has reported nothing yet.
    pub(crate) fn new(shared: Arc<Shared>, port: u16) -> Reporter {
        let sdk = Sdk::new(port);
        let allocation = Allocation::Unallocated { matches: 0 };
        Reporter {
            shared,
            sdk,
            annotated: None,
            is_published: false,
            reported_players: None,
            is_ready: false,
            is_shutdown_accepted: false,
            allocation,
        }
    }

    /// Runs one heartbeat: reports the server's health and status, and advances the allocation's stage.
    pub(crate) fn heartbeat(&mut self) {
        // Agones treats missing health pings as ill health. If the sidecar does not answer, this heartbeat ends here.
        if self.shared.stuck_room().is_some() || !self.sdk.health() {
            return;
        }
        self.publish_status();
        self.update_allocation();
        match self.allocation {
            // Whoever allocates the server needs its fingerprint, so the fingerprint is published before readiness.
            Allocation::Unallocated { .. } if !self.is_ready && self.is_published => {
                self.is_ready = self.shared.drain_deadline().is_none() && self.sdk.ready();
            }
            Allocation::Done { .. } => self.request_shutdown(),
            _ => {}
        }
    }

    /// Returns the annotations that give the server's certificate fingerprints, for native clients and for browsers.
    fn fingerprints(&self) -> Annotations {
        let (native, web) = (self.shared.identity.fingerprint(), self.shared.web_fingerprints().join(","));
        [("cert-sha256", native), ("web-cert-sha256", web)].into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }

    /// Sends the fingerprints and the player count, if Agones does not have their current values.
    fn publish_status(&mut self) {
        let fingerprints = self.fingerprints();
        let needs_resend = |at: Instant| !self.is_ready && !self.is_published && at.elapsed() >= ANNOTATION_TIMEOUT;
        if self.annotated.as_ref().is_none_or(|(sent, at)| *sent != fingerprints || needs_resend(*at))
            && self.sdk.annotate(&fingerprints)
        {
            self.annotated = Some((fingerprints, Instant::now()));
        }
        let players = self.shared.lobby.rooms().iter().map(|room| room.players()).sum();
        if self.reported_players != Some(players) && self.sdk.set_player_count(players) {
            self.reported_players = Some(players);
        }
    }

    /// Advances the allocation's stage. An allocated server begins to drain once it has no rooms and no undelivered
    /// match results, and either its match has ended or it has been unused for too long.
    fn update_allocation(&mut self) {
        let (shared, now) = (&self.shared, Instant::now());
        // A room has handed over its result by the time that the room is gone, so the order of these reads matters.
        let is_empty = shared.lobby.rooms().is_empty();
        let matches = shared.metrics.matches_ended();
        self.allocation = match self.allocation {
            Allocation::Unallocated { matches: matches_before } => {
                let Some(server) = self.sdk.game_server() else { return };
                // A restarted container finds its previous run's fingerprint in the annotations, so values are
                // compared.
                self.is_published = server.has_annotations(&self.fingerprints());
                if server.is_allocated {
                    tracing::info!("Agones has allocated this server");
                    Allocation::Allocated { matches_before, used_at: now }
                } else {
                    Allocation::Unallocated { matches }
                }
            }
            Allocation::Allocated { matches_before, .. } if !is_empty => {
                Allocation::Allocated { matches_before, used_at: now }
            }
            Allocation::Allocated { matches_before, used_at } if shared.results.is_idle() => {
                let why = match (now - used_at).as_secs_f64() {
                    _ if matches > matches_before => "its match is over",
                    unused_s if unused_s >= shared.config.settings.agones.unused_s => "nobody came",
                    _ => return,
                };
                tracing::info!(why, "asking Agones to shut this server down");
                // Nobody may start a match on a server that is about to go.
                shared.drain.send_replace(Some(now));
                Allocation::AwaitingScrape
            }
            allocation => allocation,
        };
        if matches!(self.allocation, Allocation::AwaitingScrape) && shared.has_been_scraped() {
            self.allocation = Allocation::Done { since: now };
        }
    }

    /// Asks Agones to shut the server down, unless Agones has already accepted that request.
    fn request_shutdown(&mut self) {
        self.is_shutdown_accepted = self.is_shutdown_accepted || self.sdk.shutdown();
    }

    /// Returns whether the server has waited long enough for Agones to act on the shutdown. Exiting earlier would look
    /// like a crash.
    fn is_overdue(&self) -> bool {
        let wait_s = self.shared.config.settings.agones.sigterm_wait_s;
        matches!(self.allocation, Allocation::Done { since } if since.elapsed().as_secs_f64() >= wait_s)
    }
}
