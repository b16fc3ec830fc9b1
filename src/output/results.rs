//! A match's result, and its delivery to every destination.
//!
//! A room publishes a result when its match ends. The result goes to the log, to the results file and the webhook if
//! they are configured, and to a queue for the *host*, which is a game that runs the server in its own process.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use serde::Serialize;
use serde_json::{Map, Value};

use super::{JsonLine, JsonLinesWriter, Webhook};
use crate::lock;
use crate::protocol::Winner;
use crate::room::Standing;

/// The version of a result's format. The version changes only if a field changes its meaning.
pub(crate) const RESULT_VERSION: u32 = 1;

/// The most results that are queued for a game that hosts the server.
pub(crate) const MAX_HOST_RESULTS: usize = 256;

/// The outcome of one match. It serialises to the JSON that the results file and the webhook carry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MatchResult {
    /// The `RESULT_VERSION` of the server that made the result.
    pub(crate) version: u32,
    /// An id that is unique to this match.
    pub match_id: String,
    /// The config's `server.id`.
    pub server: String,
    /// The room's full name, `KIND/NAME`, such as `arena/abc`.
    pub room: String,
    /// The name of the room's game mode.
    pub mode: String,
    /// The name of the level's file, with no folder or extension, as in
    /// [`Welcome::map`](crate::protocol::Welcome::map). It is `None` if the room has no level file.
    pub map: Option<String>,
    /// The time at which the match started, in RFC 3339 and UTC.
    pub started: String,
    /// The time at which the match ended, in RFC 3339 and UTC.
    pub ended: String,
    /// Why the match ended, as given by [`EndReason::name`](crate::protocol::EndReason::name).
    pub reason: &'static str,
    /// The winning team or, in a match without teams, the winning account. It is `None` if nobody won.
    pub winner: Option<Winner<String>>,
    /// Each team's score, starting with team 0.
    pub team_scores: Vec<i32>,
    /// Any further fields that the game adds to the result.
    pub game: Map<String, Value>,
    /// The score and statistics of the players who were still in the match at its end, followed by the players who had
    /// left.
    pub players: Vec<Standing>,
    /// The number of players who came and went but are not listed, in a match that had too many to list.
    pub omitted_players: u64,
    /// The file name of the match's recording, if the recording was completed.
    pub recording: Option<String>,
}

impl JsonLine for MatchResult {
    fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// The results that a game that hosts the server has not yet taken.
#[derive(Default)]
struct HostQueue {
    results: VecDeque<MatchResult>,
    /// The number of results dropped from a full queue since the game last took a result.
    dropped: u64,
}

/// The destinations of a server's results.
pub(crate) struct Results {
    file: Option<JsonLinesWriter<MatchResult>>,
    webhook: Option<Webhook>,
    /// The queue for the hosting game, or `None` until `enable_host_queue` is called.
    host_queue: Mutex<Option<HostQueue>>,
    /// The number of results that are not yet published because their recordings are still being completed.
    pub(crate) awaiting_recording: AtomicUsize,
}

impl Results {
    pub(crate) fn new(file: Option<JsonLinesWriter<MatchResult>>, webhook: Option<Webhook>) -> Results {
        Results { file, webhook, host_queue: Mutex::default(), awaiting_recording: AtomicUsize::new(0) }
    }

    /// Sends `result` to every destination. On a real server the call never blocks. In a simulation, the call waits if
    /// the results file's queue is full. The log gets the whole result too, so the result survives even if both the
    /// disk and the webhook fail.
    pub(crate) fn publish(&self, result: MatchResult) {
        let json = result.to_json().to_string();
        tracing::info!(result = %json, "match ended");
        if let Some(webhook) = &self.webhook {
            webhook.send(result.match_id.as_str().into(), json.into());
        }
        if let Some(file) = &self.file {
            file.write(result.clone());
        }
        if let Some(host_queue) = &mut *lock(&self.host_queue) {
            if host_queue.results.len() == MAX_HOST_RESULTS {
                host_queue.results.pop_front();
                host_queue.dropped += 1;
            }
            host_queue.results.push_back(result);
        }
    }

    /// Saves a result to disk while the match's recording is being completed, so that the webhook gets the result even
    /// if the server is killed before publishing it. The next run of the server then posts the saved copy. Otherwise
    /// `publish` overwrites the copy. Does nothing if there is no webhook.
    pub(crate) fn save_until_published(&self, result: &MatchResult) {
        if let Some(webhook) = &self.webhook {
            webhook.save(&result.match_id.as_str().into(), &result.to_json().to_string().into());
        }
    }

    /// Returns whether every result so far has been published, and written to each place on disk that keeps results.
    /// Unlike `is_idle`, this does not wait for the webhook to accept the results.
    pub(crate) fn is_saved(&self) -> bool {
        !self.is_awaiting()
            && self.file.as_ref().is_none_or(JsonLinesWriter::is_idle)
            && self.webhook.as_ref().is_none_or(Webhook::is_saved)
    }

    /// Starts to queue results for [`take_for_host`](Self::take_for_host).
    pub(crate) fn enable_host_queue(&self) {
        lock(&self.host_queue).get_or_insert_default();
    }

    /// Removes the oldest result from the hosting game's queue. Returns that result, or `None` if the queue is empty or
    /// not enabled, and the number of results dropped since the last call.
    pub(crate) fn take_for_host(&self) -> (Option<MatchResult>, u64) {
        let take =
            |host_queue: &mut HostQueue| (host_queue.results.pop_front(), std::mem::take(&mut host_queue.dropped));
        lock(&self.host_queue).as_mut().map(take).unwrap_or_default()
    }

    /// Returns whether any result is still waiting for its recording.
    pub(crate) fn is_awaiting(&self) -> bool {
        self.awaiting_recording.load(Relaxed) > 0
    }

    /// Returns whether every result so far has been delivered or abandoned.
    pub(crate) fn is_idle(&self) -> bool {
        !self.is_awaiting()
            && self.file.as_ref().is_none_or(JsonLinesWriter::is_idle)
            && self.webhook.as_ref().is_none_or(Webhook::is_idle)
    }

    /// Reopens the results file, for log rotation.
    pub(crate) fn reopen(&self) {
        if let Some(file) = &self.file {
            file.reopen();
        }
    }

    /// Flushes and closes the webhook and then the file, and blocks until both are done. The webhook keeps trying to
    /// post for the config's `webhook.drain_s` seconds. `deadline` limits only the wait for the disk: for the webhook's
    /// undelivered results, and for the file's queued lines.
    pub(crate) fn close(&self, deadline: Instant) {
        if let Some(webhook) = &self.webhook {
            webhook.close(deadline);
        }
        if let Some(file) = &self.file {
            file.close(deadline);
        }
    }
}
