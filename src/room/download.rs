//! The server's side of a level download. The same [`LevelDownload`] serves a client that is joining and a member (a
//! client that is already in the room) at a change of map.
//!
//! At least once a tick, the host passes the download a [`DownloadLink`], and the download sends as many pieces as the
//! link accepts. The *host* is the code that drives a room and does its I/O, such as the server's room task, and is
//! never a player. The *packed* level is its compressed form, which is what is sent.

use std::sync::Arc;
use std::time::Duration;

use crate::geometry::Level;
use crate::protocol::LevelPiece;
use crate::time::Tick;

/// The limits on each download of a room.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DownloadLimits {
    /// The most bytes of a level in one message.
    pub(crate) piece_bytes: usize,
    /// The longest that a client may take over one download, not counting the ticks in which the server's rate limit
    /// held the download back.
    pub(crate) timeout: Duration,
}

impl Default for DownloadLimits {
    /// Returns the largest pieces, and no timeout.
    fn default() -> DownloadLimits {
        DownloadLimits { piece_bytes: LevelPiece::MAX_BYTES, timeout: Duration::MAX }
    }
}

impl DownloadLimits {
    /// Returns the text that tells a client that its download has timed out.
    pub(super) fn timeout_reason(&self) -> String {
        format!("the level was not taken within {} s", self.timeout.as_secs_f64())
    }
}

/// The host's connection to one client, as a download uses it. Neither method may block.
pub(crate) trait DownloadLink {
    /// Removes from the front of `stream` as many bytes as the connection accepts, and sends them.
    fn flush(&mut self, stream: &mut Vec<u8>);

    /// Asks the server's rate limit on downloads for permission to send a piece of `bytes` now. If this returns true,
    /// the bytes have been counted against the limit. If this returns false, ask again later.
    fn take_turn(&mut self, bytes: usize) -> bool;
}

/// One client's download of one level.
#[derive(Default)]
pub(super) struct LevelDownload {
    /// The level to send. It is `None` if the client needs no level, or has yet to say.
    level: Option<Arc<Level>>,
    /// Whether a member has yet to say if it needs the new map's level.
    is_awaiting_answer: bool,
    /// How many bytes of the level have been added to the client's outgoing buffer.
    sent_bytes: usize,
    /// How many ticks have been spent waiting for the client.
    waited_ticks: u64,
    /// Whether the server's rate limit held a piece back in this tick. Such a tick is not the client's fault.
    was_rate_limited: bool,
}

impl LevelDownload {
    /// Returns a download that waits for [`take_answer`](Self::take_answer) before it sends anything.
    pub(super) fn awaiting_answer() -> LevelDownload {
        LevelDownload { is_awaiting_answer: true, ..LevelDownload::default() }
    }

    /// Starts sending `level` from its first byte, or nothing if it is `None`. The time already waited still counts, so
    /// that a client which takes nothing is timed out however often the map changes.
    pub(super) fn restart(&mut self, level: Option<Arc<Level>>) {
        self.level = level;
        self.sent_bytes = 0;
    }

    /// Takes a member's answer to a change of map: the level that it needs, if any. Only the first answer counts.
    pub(super) fn take_answer(&mut self, needed_level: Option<Arc<Level>>) {
        if self.is_awaiting_answer {
            self.is_awaiting_answer = false;
            self.level = needed_level;
        }
    }

    pub(super) fn level(&self) -> Option<&Level> {
        self.level.as_deref()
    }

    pub(super) fn sent_bytes(&self) -> usize {
        self.sent_bytes
    }

    /// Returns the length of the packed level, or 0 if there is no level to send.
    pub(super) fn total_bytes(&self) -> usize {
        self.level().map_or(0, |level| level.packed().len())
    }

    /// Sends pieces of up to `piece_bytes` until `link` takes no more. `stream` holds the bytes that are waiting for
    /// the client. A piece is added only when `stream` is empty, so that at most one piece is ever buffered.
    pub(super) fn send(&mut self, stream: &mut Vec<u8>, piece_bytes: usize, link: &mut impl DownloadLink) {
        link.flush(stream);
        let Some(level) = &self.level else { return };
        while stream.is_empty() && self.sent_bytes < level.packed().len() {
            let piece = LevelPiece::cut(level.packed(), self.sent_bytes, piece_bytes);
            if !link.take_turn(piece.bytes.len()) {
                self.was_rate_limited = true;
                return;
            }
            piece.put(stream);
            self.sent_bytes += piece.bytes.len();
            link.flush(stream);
        }
    }

    /// Returns whether the connection has accepted the whole level, so that the room can send the client its `Welcome`.
    /// `stream` holds the bytes that are still waiting for the client.
    pub(super) fn is_complete(&self, stream: &[u8]) -> bool {
        !self.is_awaiting_answer && self.sent_bytes == self.total_bytes() && stream.is_empty()
    }

    /// Counts a tick in which the download is not complete, and returns whether the client has used up `timeout`.
    pub(super) fn count_tick(&mut self, timeout: Duration) -> bool {
        if !std::mem::take(&mut self.was_rate_limited) {
            self.waited_ticks += 1;
        }
        Tick(self.waited_ticks).elapsed() > timeout
    }
}
