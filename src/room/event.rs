//! The output of a `RoomMachine` (a room's logic, with no I/O) that is not addressed to a client: [`RoomEvent`]s, which
//! the host must act on, and [`JudgedShot`]s for the shot log and the metrics. The *host* is the code that drives a
//! room and does its I/O, such as the server's room task, and is never a player.
//!
//! An *arrival* is a client that is waiting to be let in, and a *member* is a client that holds a slot. A *goodbye* is
//! the code and reason with which a connection is closed.

use std::sync::Arc;

use super::arrival::ArrivalId;
use super::segments::RecordedSegment;
use super::standings::MatchOutcome;
use crate::protocol::{Goodbye, PlayerId};
use crate::rewind::{Hitboxes, Verdict};
use crate::time::Tick;

/// Something that has happened in a room. The host must act on events in order, because an id can be freed by one
/// event and given out again by the next.
#[derive(Debug)]
pub(crate) enum RoomEvent {
    /// An arrival is the member `id` from here on. It is either a new member, or has returned to its own slot.
    Admitted { arrival: ArrivalId, id: PlayerId },
    /// An arrival cannot come in. The host sends it the goodbye.
    Refused { arrival: ArrivalId, goodbye: Goodbye },
    /// An arrival has been sent away during its download. Its stream may have stopped inside a message, so the host
    /// closes the connection without writing to the stream.
    DownloadCancelled { arrival: ArrivalId, goodbye: Goodbye },
    /// The member `id` has lost its connection. The host sends the `unsent` stream bytes and the goodbye, and closes
    /// it.
    Disconnected { id: PlayerId, account: Arc<str>, unsent: Vec<u8>, goodbye: Goodbye },
    /// The member `id` has gone for good, so the host releases its reservation.
    Left { id: PlayerId },
    /// A match has started at `tick`, which is `started_us` on the wall clock. The host opens any recording.
    MatchStarted { match_id: Arc<str>, tick: Tick, started_us: i64 },
    /// The next segment of the current match's recording is complete, and the host stores it.
    SegmentRecorded(RecordedSegment),
    /// A match has ended. The host completes any recording, and publishes the result.
    MatchEnded(Box<FinishedMatch>),
}

/// A match that has ended, or that was cancelled before it began.
#[derive(Debug)]
pub(crate) struct FinishedMatch {
    pub(crate) id: Arc<str>,
    /// The wall clock at the match's start, in microseconds since 1970.
    pub(crate) started_us: i64,
    /// How many players came and went, and are left out of the standings.
    pub(crate) omitted_players: u64,
    pub(crate) outcome: MatchOutcome,
}

/// The game mode's verdict on one pellet of a shot, such as a hit or a miss, with the match and the accounts as they
/// were at the verdict's tick.
pub(crate) struct JudgedShot {
    pub(crate) verdict: Verdict,
    /// The hitbox shapes against which the shot was judged.
    pub(crate) hitboxes: Arc<Hitboxes>,
    /// The match in which the shot was fired, or `None` between matches.
    pub(crate) match_id: Option<Arc<str>>,
    /// The shooter's account, unless the shooter has left.
    pub(crate) account: Option<Arc<str>>,
    /// The account of the player whom the shot hit or came nearest to.
    pub(crate) subject_account: Option<Arc<str>>,
}
