//! A match's result, and the places that it goes.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Line, Lines, Webhook};
use crate::lock;
use crate::protocol::Winner;
use crate::room::Standing;

/// The version of a result's fields. It changes only if one changes its meaning.
pub(crate) const RESULT_VERSION: u32 = 1;

/// The most results that wait for a game that hosts the server.
pub(crate) const MAX_KEPT: usize = 256;

/// How a match ended. It serialises as the results file and the webhook have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MatchResult {
    pub(crate) version: u32,
    /// Unique to this match.
    pub match_id: String,
    /// The config's `server.id`.
    pub server: String,
    /// The room's full name.
    pub room: String,
    /// The room's mode.
    pub mode: String,
    /// As [`Welcome::map`](crate::protocol::Welcome::map).
    pub map: Option<String>,
    /// In RFC 3339, and UTC.
    pub started: String,
    /// The same.
    pub ended: String,
    /// As [`EndReason::name`](crate::protocol::EndReason::name).
    pub reason: &'static str,
    /// A team, or without teams an account.
    pub winner: Option<Winner<String>>,
    /// From team 0.
    pub team_scores: Vec<i32>,
    /// The game's own fields.
    pub game: Map<String, Value>,
    /// Those who held a slot at the end, and then those who had left.
    pub players: Vec<Standing>,
    /// Players who came and went in a match too long to list them all.
    pub omitted_players: u64,
    /// The name of its recording, if that was completed.
    pub recording: Option<String>,
}

impl Line for MatchResult {
    fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// The results that wait for a game that hosts the server.
#[derive(Default)]
struct Kept {
    results: VecDeque<MatchResult>,
    /// Those that made way, and that the game has not been told of.
    dropped: u64,
}

pub(crate) struct Results {
    file: Option<Lines<MatchResult>>,
    webhook: Option<Webhook>,
    /// `None` if there is no owner to take them.
    kept: Mutex<Option<Kept>>,
    /// How many are waiting for their recordings.
    pub(crate) awaited: AtomicUsize,
}

impl Results {
    pub(crate) fn new(file: Option<Lines<MatchResult>>, webhook: Option<Webhook>) -> Results {
        Results { file, webhook, kept: Mutex::default(), awaited: AtomicUsize::new(0) }
    }

    /// Never blocks in real time. The log gets the whole result too, so a failing disk and webhook cannot lose it.
    pub(crate) fn publish(&self, result: MatchResult) {
        let json = result.to_json().to_string();
        tracing::info!(result = %json, "match ended");
        if let Some(webhook) = &self.webhook {
            webhook.send(result.match_id.as_str().into(), json.into());
        }
        if let Some(file) = &self.file {
            file.write(result.clone());
        }
        if let Some(kept) = &mut *lock(&self.kept) {
            if kept.results.len() == MAX_KEPT {
                kept.results.pop_front();
                kept.dropped += 1;
            }
            kept.results.push_back(result);
        }
    }

    /// Puts a result that is waiting for its recording on disk, so that it is delivered even if the server is killed
    /// before it is published.
    pub(crate) fn save_until_published(&self, result: &MatchResult) {
        if let Some(webhook) = &self.webhook {
            webhook.save(&result.match_id.as_str().into(), &result.to_json().to_string().into());
        }
    }

    /// Whether every result so far has been published, and written wherever it is to be kept on disk.
    pub(crate) fn is_saved(&self) -> bool {
        !self.is_awaiting()
            && self.file.as_ref().is_none_or(Lines::is_idle)
            && self.webhook.as_ref().is_none_or(Webhook::is_saved)
    }

    pub(crate) fn begin_to_keep(&self) {
        lock(&self.kept).get_or_insert_default();
    }

    /// The oldest, and how many have been dropped since the last call.
    pub(crate) fn take_kept(&self) -> (Option<MatchResult>, u64) {
        let take = |kept: &mut Kept| (kept.results.pop_front(), std::mem::take(&mut kept.dropped));
        lock(&self.kept).as_mut().map(take).unwrap_or_default()
    }

    /// Whether any result is still waiting for its recording.
    pub(crate) fn is_awaiting(&self) -> bool {
        self.awaited.load(Relaxed) > 0
    }

    /// Whether every result so far has been delivered or given up.
    pub(crate) fn is_idle(&self) -> bool {
        !self.is_awaiting()
            && self.file.as_ref().is_none_or(Lines::is_idle)
            && self.webhook.as_ref().is_none_or(Webhook::is_idle)
    }

    pub(crate) fn reopen(&self) {
        if let Some(file) = &self.file {
            file.reopen();
        }
    }

    /// The file has until `deadline`, and the webhook its own time. Both work meanwhile.
    pub(crate) fn close(&self, deadline: Instant) {
        if let Some(webhook) = &self.webhook {
            webhook.close(deadline);
        }
        if let Some(file) = &self.file {
            file.close(deadline);
        }
    }
}
