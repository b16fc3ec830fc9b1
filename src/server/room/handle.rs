//! A room as the rest of the server sees it: a few atomic counters, and a channel for commands to the room's task.
//!
//! The lobby reserves places through a [`RoomHandle`], and the admin API and the connection tasks send it [`Command`]s.
//! No lock here is held across I/O, so no other task can hold up a tick. A *goodbye* is the code and reason with which
//! a client's connection is closed.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot};

use super::peer::Peer;
use crate::config::RoomKind;
use crate::protocol::{Goodbye, LevelHash, Role};
use crate::room::Applicant;

const COMMAND_CAPACITY: usize = 64;

// A room's reserved places are one atomic word, so that the room can close exactly when no place is reserved. The count
// of players is in the low bits, the count of spectators is above that, and the top bit says that the room has closed.
const ONE_PLAYER: u64 = 1;
const ONE_SPECTATOR: u64 = 1 << 24;
const CLOSED: u64 = 1 << 63;

/// A client that has passed the server's checks, and asks a room to let it in.
pub(crate) struct JoinRequest {
    pub(crate) applicant: Applicant,
    /// The client's place. Without one, the client can only return to a slot that is already its own.
    pub(crate) reservation: Option<Reservation>,
    /// The levels that the client already has.
    pub(crate) known_levels: Vec<LevelHash>,
    /// The room's end of the client's connection.
    pub(crate) peer: Peer,
}

/// A request to a room's task, with the channel for the answer. The task takes commands at the start of each tick.
pub(crate) enum Command {
    /// Sends a client the level and lets it in. The answer, which comes after the download, is the role in which the
    /// client got in. If it is `None`, the room has handed the client's connection back.
    Join(Box<JoinRequest>, oneshot::Sender<Option<Role>>),
    /// Answers with the address of the client that is connected to the applicant's slot.
    Locate(Applicant, oneshot::Sender<Option<SocketAddr>>),
    /// Removes an account, and answers with the number of places that it held.
    Remove(Arc<str>, Goodbye, oneshot::Sender<usize>),
    /// Ends the match and closes the room. The answer is the match's id, or `None` if no match gets a result.
    End(Goodbye, oneshot::Sender<Option<Arc<str>>>),
    /// Answers with the room's entry in the admin API's `/rooms`.
    Describe(oneshot::Sender<serde_json::Value>),
}

/// The state of a room that other tasks share with the room's own task.
pub(crate) struct RoomHandle {
    /// The room's full name, `KIND/NAME`.
    pub(crate) name: Arc<str>,
    /// The config's room table from which the room was opened.
    pub(crate) kind: Arc<RoomKind>,
    /// Whether the server opened and named the room, for clients that asked for any room of its kind.
    pub(crate) is_automatic: bool,
    /// Wakes the room's task when a player's datagram has arrived, if the room's mode receives between ticks.
    pub(super) message_arrived: Notify,
    /// Whether anything but a datagram has come for the room since its last tick.
    has_news: AtomicBool,
    /// Wakes the room's task from a rest, when `has_news` is set.
    news_arrived: Notify,
    commands: mpsc::Sender<Command>,
    /// The reserved places, as a sum of [`ONE_PLAYER`], [`ONE_SPECTATOR`] and [`CLOSED`].
    reserved: AtomicU64,
    is_playing: AtomicBool,
    ticked_at: AtomicUptime,
    last_alive: AtomicUptime,
    is_evicted: AtomicBool,
}

/// An optional time since the server's start, to the millisecond. It is stored plus one, so that 0 can mean `None`.
struct AtomicUptime(AtomicU64);

impl AtomicUptime {
    fn load(&self) -> Option<Duration> {
        self.0.load(Relaxed).checked_sub(1).map(Duration::from_millis)
    }

    fn store(&self, uptime: Option<Duration>) {
        self.0.store(uptime.map_or(0, |uptime| uptime.as_millis() as u64 + 1), Relaxed);
    }
}

/// The places in a room for one connection, which are held until this value is dropped.
pub(crate) struct Reservation {
    pub(crate) room: Arc<RoomHandle>,
    /// A multiple of [`ONE_PLAYER`] or of [`ONE_SPECTATOR`].
    places: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.room.reserved.fetch_sub(self.places, SeqCst);
    }
}

impl RoomHandle {
    /// Returns the handle of a new room, and the receiver of its commands for the room's task.
    pub(crate) fn new(
        name: Arc<str>,
        kind: Arc<RoomKind>,
        is_automatic: bool,
    ) -> (Arc<RoomHandle>, mpsc::Receiver<Command>) {
        let (commands, receiver) = mpsc::channel(COMMAND_CAPACITY);
        let handle = RoomHandle {
            name,
            kind,
            is_automatic,
            message_arrived: Notify::new(),
            has_news: AtomicBool::new(false),
            news_arrived: Notify::new(),
            commands,
            reserved: AtomicU64::new(0),
            is_playing: AtomicBool::new(false),
            ticked_at: AtomicUptime(0.into()),
            // The room's first client is on its way, so the room must not look deserted before its first tick.
            last_alive: AtomicUptime(u64::MAX.into()),
            is_evicted: AtomicBool::new(false),
        };
        (Arc::new(handle), receiver)
    }

    /// Reserves a place for `applicant`, and for each of its guests. Returns `None` if the room has too few such places
    /// free, or has closed.
    pub(crate) fn reserve(self: &Arc<Self>, applicant: &Applicant) -> Option<Reservation> {
        let (unit, capacity) = if applicant.role == Role::Player {
            (ONE_PLAYER, self.kind.blueprint.max_players)
        } else {
            (ONE_SPECTATOR, self.kind.max_spectators)
        };
        let count = 1 + u64::from(applicant.guests);
        let places = count * unit;
        let add_places = |reserved: u64| {
            (reserved & CLOSED == 0 && count_of(unit, reserved) + count <= capacity as u64).then_some(reserved + places)
        };
        self.reserved.fetch_update(SeqCst, SeqCst, add_places).ok()?;
        Some(Reservation { room: Arc::clone(self), places })
    }

    /// Returns whether the room should be woken for each datagram from a client with `role`. A spectator's datagrams
    /// are never urgent, and an audience must not add to the players' latency.
    pub(crate) fn is_woken_by(&self, role: Role) -> bool {
        self.kind.blueprint.receives_between_ticks && role == Role::Player
    }

    /// Tells the room's task that a datagram is waiting.
    pub(crate) fn announce_message(&self) {
        self.message_arrived.notify_one();
    }

    /// Tells the room that a command, a message from a stream or the end of a connection is waiting for it, so that the
    /// room stops resting.
    pub(crate) fn announce_news(&self) {
        self.has_news.store(true, SeqCst);
        self.news_arrived.notify_one();
    }

    /// Returns whether there has been news since the last call.
    pub(super) fn take_news(&self) -> bool {
        self.has_news.swap(false, SeqCst)
    }

    /// Waits until there is news that has not been taken.
    pub(super) async fn wait_for_news(&self) {
        while !self.has_news.load(SeqCst) {
            self.news_arrived.notified().await;
        }
    }

    /// Sends the command that `command` makes, and waits for its answer. Returns `None` if the room has closed.
    pub(crate) async fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.commands.send(command(reply)).await.ok()?;
        self.announce_news();
        answer.await.ok()
    }

    /// Returns how many players' places are reserved. The room's own bots reserve none.
    pub(crate) fn players(&self) -> u64 {
        count_of(ONE_PLAYER, self.reserved.load(SeqCst))
    }

    /// Returns how many spectators' places are reserved.
    pub(crate) fn spectators(&self) -> u64 {
        count_of(ONE_SPECTATOR, self.reserved.load(SeqCst))
    }

    /// Returns whether the room still takes reservations.
    pub(crate) fn is_open(&self) -> bool {
        self.reserved.load(SeqCst) & CLOSED == 0
    }

    /// Returns whether a match was being played at the room's last tick.
    pub(crate) fn is_playing(&self) -> bool {
        self.is_playing.load(Relaxed)
    }

    /// Returns whether the room's task has finished, which means that its last result has been handed over.
    pub(crate) fn has_ended(&self) -> bool {
        self.commands.is_closed()
    }

    /// Returns how long after the server's start the room last ticked. It is `None` until the room's task has started.
    pub(crate) fn ticked_at(&self) -> Option<Duration> {
        self.ticked_at.load()
    }

    /// Returns how long after the server's start any of the room's clients was last known to be alive. It is `None` if
    /// the room has no connection.
    pub(crate) fn last_alive(&self) -> Option<Duration> {
        self.last_alive.load()
    }

    /// Makes the room close at its next tick, so that another room can open.
    pub(crate) fn evict(&self) {
        self.close();
        self.is_evicted.store(true, Relaxed);
        self.announce_news();
    }

    pub(crate) fn is_evicted(&self) -> bool {
        self.is_evicted.load(Relaxed)
    }

    /// Sets the value of [`last_alive`](Self::last_alive).
    pub(super) fn note_last_alive(&self, uptime: Option<Duration>) {
        self.last_alive.store(uptime);
    }

    /// Notes that the room ticked at `uptime`, and whether a match is being played.
    pub(super) fn note_tick(&self, uptime: Duration, is_playing: bool) {
        self.ticked_at.store(Some(uptime));
        self.is_playing.store(is_playing, Relaxed);
    }

    /// Stops reservations if no place is reserved, and returns whether it did.
    pub(super) fn close_if_empty(&self) -> bool {
        self.reserved.compare_exchange(0, CLOSED, SeqCst, SeqCst).is_ok()
    }

    /// Stops reservations.
    pub(super) fn close(&self) {
        self.reserved.fetch_or(CLOSED, SeqCst);
    }
}

/// Returns the count of players or of spectators in the word `reserved`. `unit` says which.
fn count_of(unit: u64, reserved: u64) -> u64 {
    reserved / unit % ONE_SPECTATOR
}
