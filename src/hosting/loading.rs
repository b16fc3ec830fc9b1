//! One client's way from a room's last map to its next.

use std::time::Duration;

use crate::geometry::Level;
use crate::mode::Mailbox;
use crate::protocol::LevelPiece;

#[derive(Clone, Copy, Debug)]
pub(super) struct Loading {
    /// How much of the level it has been sent. `None` until it has answered.
    sent: Option<usize>,
    /// When it was told of the change, plus the time that it has since waited for its turn.
    pub(super) since: Duration,
}

/// What a client that is loading needs in this tick.
pub(super) enum Need {
    Nothing,
    /// A piece of the level, of this many bytes.
    Piece(usize),
    Welcome,
}

impl Loading {
    pub(super) fn new(since: Duration) -> Loading {
        Loading { sent: None, since }
    }

    pub(super) fn take_answer(&mut self, needs_level: bool) {
        self.sent.get_or_insert(if needs_level { 0 } else { usize::MAX });
    }

    /// A piece waits until the stream has taken all before it, so that a level is never a backlog.
    pub(super) fn need(&self, level: Option<&Level>, mailbox: &Mailbox, most_bytes: usize) -> Need {
        let Some(sent) = self.sent.filter(|_| mailbox.events.is_empty()) else { return Need::Nothing };
        match level.filter(|_| sent != usize::MAX).map_or(0, |level| level.packed().len() - sent) {
            0 => Need::Welcome,
            left => Need::Piece(left.min(most_bytes)),
        }
    }

    pub(super) fn send(&mut self, level: &Level, bytes: usize, mailbox: &mut Mailbox) {
        let sent = self.sent.get_or_insert(0);
        LevelPiece::cut(level.packed(), *sent, bytes).put(&mut mailbox.events);
        *sent += bytes;
    }
}
