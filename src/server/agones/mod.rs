//! Keeps Agones told of this server, and asks to be shut down when its match is done.
//!
//! Each beat sends whatever Agones has not yet accepted, so a call that fails is made again with no queue. Beats run on
//! a thread of their own: a slow sidecar delays no tick, and a stuck room is seen from outside.

mod sdk;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use self::sdk::{Annotations, Sdk};
use super::Shared;

/// How long an annotation may take to show before it is sent again.
const ANNOTATION_PATIENCE: Duration = Duration::from_secs(10);

/// The running thread.
pub(crate) struct Agones {
    /// Dropped to end the thread.
    running: mpsc::Sender<()>,
    overdue: Arc<Notify>,
    thread: JoinHandle<()>,
}

impl Agones {
    pub(crate) fn start(shared: Arc<Shared>, port: u16) -> std::io::Result<Agones> {
        let interval = Duration::from_secs_f64(shared.config.settings.agones.interval_s);
        let ((running, stopped), overdue) = (mpsc::channel(), Arc::new(Notify::new()));
        let (mut reporter, alarm) = (Reporter::new(shared, port), Arc::clone(&overdue));
        let run = move || {
            loop {
                reporter.beat();
                if reporter.is_overdue() {
                    alarm.notify_one();
                }
                if stopped.recv_timeout(interval) != Err(RecvTimeoutError::Timeout) {
                    return reporter.ask_for_shutdown();
                }
            }
        };
        Ok(Agones { running, overdue, thread: std::thread::Builder::new().name("tickback-agones".into()).spawn(run)? })
    }

    /// Returns once the server has asked to be shut down, and has waited long enough for SIGTERM.
    pub(crate) async fn overdue(&self) {
        self.overdue.notified().await;
    }

    /// Call it after the drain. The sidecar holds its pod for the whole grace period unless it is told of the shutdown.
    pub(crate) fn finish(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}

/// What Agones has accepted so far, and how far the allocation has come.
pub(crate) struct Reporter {
    shared: Arc<Shared>,
    sdk: Sdk,
    /// The fingerprints that the sidecar last took, and when.
    annotated: Option<(Annotations, Instant)>,
    /// Whether the cluster has been seen to hold them.
    is_published: bool,
    players: Option<u64>,
    is_ready: bool,
    is_shut_down: bool,
    allocation: Allocation,
}

#[derive(Clone, Copy)]
enum Allocation {
    /// A match that ended before the allocation, such as a smoke test's, is not the one that it was made for.
    Unallocated {
        matches: u64,
    },
    Allocated {
        matches_before: u64,
        used_at: Instant,
    },
    /// It is over, but the pod must stay until its last metrics have been read.
    Unscraped,
    Done {
        since: Instant,
    },
}

impl Reporter {
    pub(crate) fn new(shared: Arc<Shared>, port: u16) -> Reporter {
        let (sdk, allocation) = (Sdk::new(port), Allocation::Unallocated { matches: 0 });
        Reporter {
            shared,
            sdk,
            annotated: None,
            is_published: false,
            players: None,
            is_ready: false,
            is_shut_down: false,
            allocation,
        }
    }

    pub(crate) fn beat(&mut self) {
        // Agones hears of ill health by silence. A sidecar that is not answering is asked nothing more this time.
        if self.shared.stuck_room().is_some() || !self.sdk.health() {
            return;
        }
        self.describe();
        self.follow_allocation();
        match self.allocation {
            // Whoever allocates the server needs its fingerprint, so that goes first.
            Allocation::Unallocated { .. } if !self.is_ready && self.is_published => {
                self.is_ready = self.shared.drain_deadline().is_none() && self.sdk.ready();
            }
            Allocation::Done { .. } => self.ask_for_shutdown(),
            _ => {}
        }
    }

    fn fingerprints(&self) -> Annotations {
        let (native, web) = (self.shared.identity.fingerprint(), self.shared.web_fingerprints().join(","));
        [("cert-sha256", native), ("web-cert-sha256", web)].into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }

    fn describe(&mut self) {
        let fingerprints = self.fingerprints();
        let is_overdue = |at: Instant| !self.is_ready && !self.is_published && at.elapsed() >= ANNOTATION_PATIENCE;
        if self.annotated.as_ref().is_none_or(|(sent, at)| *sent != fingerprints || is_overdue(*at))
            && self.sdk.annotate(&fingerprints)
        {
            self.annotated = Some((fingerprints, Instant::now()));
        }
        let players = self.shared.lobby.rooms().iter().map(|room| room.players()).sum();
        if self.players != Some(players) && self.sdk.count_players(players) {
            self.players = Some(players);
        }
    }

    fn follow_allocation(&mut self) {
        let (shared, now) = (&self.shared, Instant::now());
        // A room has handed over its result by the time it is gone, so the order of these reads matters.
        let is_empty = shared.lobby.rooms().is_empty();
        let matches = shared.metrics.matches_ended();
        self.allocation = match self.allocation {
            Allocation::Unallocated { matches: matches_before } => {
                let Some(server) = self.sdk.game_server() else { return };
                // A container that has been restarted finds the fingerprint of its last life there.
                self.is_published = server.has(&self.fingerprints());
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
                Allocation::Unscraped
            }
            allocation => allocation,
        };
        if matches!(self.allocation, Allocation::Unscraped) && shared.has_been_scraped() {
            self.allocation = Allocation::Done { since: now };
        }
    }

    fn ask_for_shutdown(&mut self) {
        self.is_shut_down = self.is_shut_down || self.sdk.shutdown();
    }

    /// To exit before Agones has acted on the shutdown would look like a crash.
    fn is_overdue(&self) -> bool {
        let wait_s = self.shared.config.settings.agones.sigterm_wait_s;
        matches!(self.allocation, Allocation::Done { since } if since.elapsed().as_secs_f64() >= wait_s)
    }
}
