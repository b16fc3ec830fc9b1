//! Clients that are on their way into a room. An *arrival* has passed the server's checks, but is not a member yet.
//!
//! An arrival that lacks the room's level waits in the `RoomMachine` (a room's logic, with no I/O) as a
//! [`WaitingArrival`] while the level is sent. The mode and the other clients hear nothing of an arrival until it is
//! admitted. The *host* is the code that drives a room and does its I/O, such as the server's room task, and is never a
//! player.
//!
//! A *member* is a player or spectator who holds a slot in the room. A *rejoin key* is the secret with which a client
//! returns to its slot after a disconnection.

use std::sync::Arc;

use super::download::LevelDownload;
use super::members::Applicant;
use crate::geometry::Level;
use crate::mode::Link;
use crate::protocol::{LevelHash, PlayerId, RejoinKey};

/// The number by which a room and its host refer to an arrival. A room never uses a number twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ArrivalId(pub(super) u64);

/// A client that the host brings to a room.
pub(crate) struct Arrival {
    /// The client's account, name, role and team.
    pub(crate) applicant: Applicant,
    /// Whether the host has reserved a free place for the client. If not, it can only return to a slot of its own.
    pub(crate) has_reservation: bool,
    /// The rejoin key that the client will hold once it is in.
    pub(crate) rejoin_key: RejoinKey,
    /// The levels that the client already has.
    pub(crate) known_levels: Vec<LevelHash>,
    /// The latest measurements of the path to the client.
    pub(crate) link: Link,
}

/// An arrival with the state of its download.
pub(crate) struct WaitingArrival {
    pub(crate) arrival: Arrival,
    /// The slot that the client is returning to, if it holds one.
    pub(super) own_slot: Option<PlayerId>,
    pub(super) download: LevelDownload,
    /// The bytes that are waiting for the client's stream.
    pub(super) stream: Vec<u8>,
}

impl WaitingArrival {
    /// Starts the download of the room's `level`, unless the client has that level.
    pub(super) fn new(arrival: Arrival, own_slot: Option<PlayerId>, level: Option<&Arc<Level>>) -> WaitingArrival {
        let mut waiting = WaitingArrival { arrival, own_slot, download: LevelDownload::default(), stream: Vec::new() };
        waiting.set_level(level);
        waiting
    }

    /// Switches the download to `level`, as when the room changes its map. A download of the same level carries on.
    pub(super) fn set_level(&mut self, level: Option<&Arc<Level>>) {
        let needed = level.filter(|level| !self.arrival.known_levels.contains(&level.hash()));
        if needed.map(|level| level.hash()) != self.download.level().map(Level::hash) {
            self.download.restart(needed.cloned());
        }
    }

    /// Returns whether the client has been sent all that it needs to be admitted.
    pub(super) fn is_ready(&self) -> bool {
        self.download.is_complete(&self.stream)
    }

    /// Returns how many bytes of the packed (compressed) level have been sent.
    pub(crate) fn sent_bytes(&self) -> usize {
        self.download.sent_bytes()
    }

    /// Returns the length of the packed level in bytes, or 0 if the client needs no level.
    pub(crate) fn total_bytes(&self) -> usize {
        self.download.total_bytes()
    }
}
