//! A room as the rest of the server sees it: a few counters, and a channel for commands.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::arrivals::Arrival;
use super::peer::Peer;
use crate::config::Kind;
use crate::hosting::Applicant;
use crate::mode::Blueprint;
use crate::protocol::{Goodbye, Role};

const COMMAND_CAPACITY: usize = 64;

/// The places taken are one word, so that a room can close, with no lock, exactly when it has none: players in the low
/// bits, spectators above them, and this on top.
const CLOSED: u64 = 1 << 63;
const SPECTATOR: u64 = 1 << 24;

/// A client that has the level, and asks to be let in.
pub(crate) struct Joining {
    pub(crate) applicant: Applicant,
    pub(crate) reservation: Option<Reservation>,
    pub(crate) peer: Peer,
    /// It holds a goodbye if the client was sent away just as its download ended.
    pub(crate) dismissal: oneshot::Receiver<Goodbye>,
    /// The room's, when the client was given its level.
    pub(crate) map_changes: usize,
}

/// Each is carried out at the room's next tick.
pub(crate) enum Command {
    /// Answers whether the client got in. If not, its connection has been handed back.
    Join(Box<Joining>, oneshot::Sender<bool>),
    /// Answers whether the applicant has a slot to return to.
    Vouch(Applicant, oneshot::Sender<bool>),
    /// Answers where that slot's client is connected from.
    Locate(Applicant, oneshot::Sender<Option<std::net::SocketAddr>>),
    /// A client is about to download the level.
    Expect(Box<Arrival>),
    /// Removes an account, and answers how many places it held.
    Remove(Arc<str>, Goodbye, oneshot::Sender<usize>),
    /// Ends the match and closes the room. Answers with the match's id.
    End(Goodbye, oneshot::Sender<Option<Arc<str>>>),
    Describe(oneshot::Sender<serde_json::Value>),
}

pub(crate) struct RoomHandle {
    /// `kind/name`.
    pub(crate) name: Arc<str>,
    pub(crate) kind: Arc<Kind>,
    /// Whether the server named it, for clients who asked for any room of its kind.
    pub(crate) is_automatic: bool,
    commands: mpsc::Sender<Command>,
    reserved: AtomicU64,
    playing: AtomicBool,
    /// Milliseconds from the server's start to the last tick, plus one.
    ticked: AtomicU64,
    /// The same for when any of its clients was last known to be alive, or 0 if it has no connection.
    pulse: AtomicU64,
    evicted: AtomicBool,
    map_changes: AtomicUsize,
}

/// A place in a room, held until it is dropped.
pub(crate) struct Reservation {
    pub(crate) room: Arc<RoomHandle>,
    unit: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.room.reserved.fetch_sub(self.unit, SeqCst);
    }
}

impl RoomHandle {
    pub(crate) fn new(
        name: Arc<str>,
        kind: Arc<Kind>,
        is_automatic: bool,
    ) -> (Arc<RoomHandle>, mpsc::Receiver<Command>) {
        let (commands, receiver) = mpsc::channel(COMMAND_CAPACITY);
        // Its first client is on the way.
        let ((reserved, playing, ticked, evicted, map_changes), pulse) = (Default::default(), u64::MAX.into());
        (
            Arc::new(RoomHandle {
                name,
                kind,
                is_automatic,
                commands,
                reserved,
                playing,
                ticked,
                pulse,
                evicted,
                map_changes,
            }),
            receiver,
        )
    }

    pub(crate) fn reserve(self: &Arc<Self>, role: Role) -> Option<Reservation> {
        let (unit, most) = if role == Role::Player {
            (1, self.kind.blueprint.max_players)
        } else {
            (SPECTATOR, self.kind.max_spectators)
        };
        let take = |reserved: u64| {
            (reserved & CLOSED == 0 && reserved / unit % SPECTATOR < most as u64).then_some(reserved + unit)
        };
        self.reserved.fetch_update(SeqCst, SeqCst, take).ok().map(|_| Reservation { room: Arc::clone(self), unit })
    }

    /// Sends a command and waits for its answer. `None` if the room has closed.
    pub(crate) async fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.tell(command(reply)).await;
        answer.await.ok()
    }

    /// A room that has closed drops the command.
    pub(crate) async fn tell(&self, command: Command) {
        let _ = self.commands.send(command).await;
    }

    pub(crate) fn players(&self) -> u64 {
        self.reserved.load(SeqCst) % SPECTATOR
    }

    pub(crate) fn spectators(&self) -> u64 {
        self.reserved.load(SeqCst) / SPECTATOR % SPECTATOR
    }

    pub(crate) fn is_open(&self) -> bool {
        self.reserved.load(SeqCst) & CLOSED == 0
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.playing.load(Relaxed)
    }

    /// Whether its task is gone, and so its last result published.
    pub(crate) fn has_ended(&self) -> bool {
        self.commands.is_closed()
    }

    /// How long after the server's start it last ticked.
    pub(crate) fn ticked_at(&self) -> Option<Duration> {
        self.ticked.load(Relaxed).checked_sub(1).map(Duration::from_millis)
    }

    /// How long after the server's start any of its clients was last known to be alive. `None` if it has no connection.
    pub(crate) fn pulse(&self) -> Option<Duration> {
        self.pulse.load(Relaxed).checked_sub(1).map(Duration::from_millis)
    }

    /// Has it close at its next tick, to make way for another.
    pub(crate) fn evict(&self) {
        self.close();
        self.evicted.store(true, Relaxed);
    }

    pub(crate) fn is_evicted(&self) -> bool {
        self.evicted.load(Relaxed)
    }

    /// How often it has changed its map.
    pub(crate) fn map_changes(&self) -> usize {
        self.map_changes.load(Relaxed)
    }

    /// That of the map that it is on.
    pub(super) fn blueprint(&self) -> &Blueprint {
        self.kind.after(self.map_changes())
    }

    pub(super) fn note_map_change(&self) {
        self.map_changes.fetch_add(1, Relaxed);
    }

    pub(super) fn note_pulse(&self, since_start: Option<Duration>) {
        self.pulse.store(since_start.map_or(0, |it| it.as_millis() as u64 + 1), Relaxed);
    }

    pub(super) fn note_tick(&self, since_start: Duration, playing: bool) {
        self.ticked.store(since_start.as_millis() as u64 + 1, Relaxed);
        self.playing.store(playing, Relaxed);
    }

    /// Closes the room to newcomers if no place is taken, and returns whether it did.
    pub(super) fn close_if_empty(&self) -> bool {
        self.reserved.compare_exchange(0, CLOSED, SeqCst, SeqCst).is_ok()
    }

    pub(super) fn close(&self) {
        self.reserved.fetch_or(CLOSED, SeqCst);
    }
}
