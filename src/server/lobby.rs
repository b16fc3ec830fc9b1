//! The server's list of rooms. The [`Lobby`] finds or opens the room that each client asks for, and reserves a place.
//!
//! A client names one room as `KIND/NAME`, or asks for any room of a `KIND` and gets an *automatic* room. When the
//! server has no space for another room, the lobby evicts a deserted one. A *kind* is one of the config's room tables,
//! and a *token* is a matchmaker's signed permission to join.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Shared;
use super::connection_counts::address_group;
use super::room::{self, Reservation, RoomHandle};
use crate::config::{RoomKind, suggest};
use crate::lock;
use crate::net::quic::Endpoint;
use crate::protocol::{CloseCode, Goodbye, Role, text};
use crate::room::Applicant;

/// The start of the name of every automatic room.
const AUTO_PREFIX: &str = "auto-";

/// A client that has acknowledged nothing for this long may have vanished without a goodbye.
const SILENT_AFTER: Duration = Duration::from_millis(500);

/// All the rooms of one server.
#[derive(Default)]
pub(crate) struct Lobby(Mutex<Directory>);

/// The lobby's state, which one lock guards.
#[derive(Default)]
struct Directory {
    /// The rooms by full name, which is `KIND/NAME`. A room takes no lock to close, so a closed room stays here until
    /// the next sweep.
    rooms: BTreeMap<Arc<str>, Listing>,
    /// How many rooms have ever been opened.
    opened: u64,
}

/// One room's entry in the lobby.
struct Listing {
    room: Arc<RoomHandle>,
    /// The room's place in the order of opening.
    number: u64,
    /// The address (for IPv6, the /64 prefix) of the client that opened the room, or `None` if that client had a token.
    anonymous_opener: Option<IpAddr>,
}

/// The room that the lobby has chosen for a client.
pub(super) struct Placement {
    pub(super) room: Arc<RoomHandle>,
    /// The client's place. Without a reservation, the room lets the applicant in only to a slot that is already its
    /// own.
    pub(super) reservation: Option<Reservation>,
}

impl Lobby {
    /// Returns the rooms whose tasks are running.
    pub(crate) fn rooms(&self) -> Vec<Arc<RoomHandle>> {
        let mut directory = lock(&self.0);
        directory.sweep();
        directory.rooms.values().map(|listing| Arc::clone(&listing.room)).collect()
    }

    /// Finds or opens the room for `applicant`, who connects from the address `from`, and reserves a place if it can.
    /// An applicant with a rejoin key is returning to its own slot, and needs no reservation. The error is the close
    /// code and reason for a client that is refused.
    pub(super) fn place(
        &self,
        shared: &Arc<Shared>,
        endpoint: &Endpoint,
        applicant: &Applicant,
        from: IpAddr,
    ) -> Result<Placement, Goodbye> {
        let (kind, name) = parse_room_name(shared, &applicant.room)?;
        let mut directory = lock(&self.0);
        directory.sweep();
        let named = directory
            .rooms
            .get(applicant.room.as_str())
            .map(|listing| &listing.room)
            .filter(|room| room.is_open())
            .cloned();
        if applicant.rejoin_key.is_some() {
            return named.map(|room| Placement { room, reservation: None }).ok_or_else(|| applicant.refusal());
        }
        applicant.check_fits(&kind.blueprint)?;
        let reservation = match (&named, name) {
            (Some(room), _) => room.reserve(applicant),
            (None, None) => directory.reserve_in_any_room(shared, kind, applicant),
            (None, Some(name)) if name.starts_with(AUTO_PREFIX) => {
                return Err(Goodbye::new(
                    CloseCode::NO_SUCH_ROOM,
                    "that room has closed; only the server opens rooms named auto-",
                ));
            }
            (None, Some(_)) => None,
        };
        match (reservation, named.filter(|room| room.is_open())) {
            (Some(reservation), _) => Ok(reservation.into()),
            // The room is full, but the token's account may already hold one of its slots.
            (None, Some(room)) if applicant.is_authenticated => Ok(Placement { room, reservation: None }),
            (None, Some(_)) => Err(applicant.refusal()),
            (None, None) => directory.open(shared, endpoint, kind, name, applicant, from),
        }
    }
}

impl From<Reservation> for Placement {
    fn from(reservation: Reservation) -> Placement {
        Placement { room: Arc::clone(&reservation.room), reservation: Some(reservation) }
    }
}

impl Directory {
    /// Forgets the rooms whose tasks have ended.
    fn sweep(&mut self) {
        self.rooms.retain(|_, listing| !listing.room.has_ended());
    }

    /// Reserves a place in the fullest automatic room of `kind` that has one. A spectator prefers a room in which a
    /// match is being played. Named rooms are private, and are never chosen.
    fn reserve_in_any_room(&self, shared: &Shared, kind: &Arc<RoomKind>, applicant: &Applicant) -> Option<Reservation> {
        let fits =
            |room: &&Arc<RoomHandle>| room.is_automatic && Arc::ptr_eq(&room.kind, kind) && !shared.is_stuck(room);
        let mut rooms: Vec<_> = self.rooms.values().map(|listing| &listing.room).filter(fits).collect();
        rooms.sort_by_cached_key(|room| {
            Reverse((applicant.role == Role::Spectator && room.is_playing(), room.players()))
        });
        rooms.into_iter().find_map(|room| room.reserve(applicant))
    }

    /// Opens a room of `kind`, starts its task, and reserves a place for its `first` client, whose address is `from`.
    /// With no `name`, the room is automatic. If the server has its limit of rooms, a deserted room is evicted first,
    /// and with no such room the call fails.
    fn open(
        &mut self,
        shared: &Arc<Shared>,
        endpoint: &Endpoint,
        kind: &Arc<RoomKind>,
        name: Option<&str>,
        first: &Applicant,
        from: IpAddr,
    ) -> Result<Placement, Goodbye> {
        let most = shared.config.settings.limits.rooms;
        if self.rooms.values().filter(|listing| !listing.room.is_evicted()).count() >= most {
            let full =
                || Goodbye::new(CloseCode::SERVER_FULL, format!("the server can open no more than {most} rooms"));
            self.most_deserted(shared.started.elapsed()).ok_or_else(full)?.evict();
            shared.metrics.evicted_rooms.inc();
        }
        self.opened += 1;
        let full_name =
            format!("{}/{}", kind.name, name.map_or_else(|| format!("{AUTO_PREFIX}{}", self.opened), String::from));
        let (room, commands) = RoomHandle::new(full_name.into(), Arc::clone(kind), name.is_none());
        // The reservation comes first, since a room with no reservations closes itself.
        let reservation = room.reserve(first).ok_or_else(|| first.refusal())?;
        let anonymous_opener = (!first.is_authenticated).then(|| address_group(from));
        self.rooms
            .insert(Arc::clone(&room.name), Listing { room: Arc::clone(&room), number: self.opened, anonymous_opener });
        tokio::spawn(room::run(Arc::clone(shared), endpoint.clone(), room, commands));
        Ok(reservation.into())
    }

    /// Returns the room to evict for a newcomer, if any can be. `now` is the time since the server started. A room is
    /// deserted if it has no connection, or if all of its clients are silent. The choice is the oldest deserted room of
    /// the address that has opened the most such rooms.
    ///
    /// A room that was opened with a token is never evicted. Nor is a room that still has a connection, if it is its
    /// opener's only deserted room.
    fn most_deserted(&self, now: Duration) -> Option<&RoomHandle> {
        let is_deserted = |listing: &&Listing| {
            listing.room.is_open() && listing.room.last_alive().is_none_or(|at| at + SILENT_AFTER < now)
        };
        let deserted =
            || self.rooms.values().filter(is_deserted).filter_map(|listing| Some((listing.anonymous_opener?, listing)));
        let mut counts = BTreeMap::<IpAddr, usize>::new();
        deserted().for_each(|(opener, _)| *counts.entry(opener).or_default() += 1);
        let candidates =
            deserted().filter(|(opener, listing)| counts[opener] > 1 || listing.room.last_alive().is_none());
        candidates
            .max_by_key(|(opener, listing)| (counts[opener], Reverse(listing.number)))
            .map(|(_, listing)| &*listing.room)
    }
}

/// Checks a room name of the form `KIND` or `KIND/NAME`, and returns the configured kind and any name.
fn parse_room_name<'a>(shared: &'a Shared, room: &'a str) -> Result<(&'a Arc<RoomKind>, Option<&'a str>), Goodbye> {
    let (kind, name) = room.split_once('/').map_or((room, None), |(kind, name)| (kind, Some(name)));
    if !text::is_room_part(kind) || !name.is_none_or(text::is_room_part) {
        let reason = "a room is KIND or KIND/NAME, each 1 to 64 letters, digits, dots, dashes and underscores, with no dot first";
        return Err(Goodbye::new(CloseCode::NO_SUCH_ROOM, reason));
    }
    let kinds = shared.config.kinds.iter().map(|kind| kind.name.as_str());
    let unknown =
        || Goodbye::new(CloseCode::NO_SUCH_ROOM, format!("no room is called {kind:?}; {}", suggest(kind, kinds)));
    Ok((shared.config.kind(kind).ok_or_else(unknown)?, name))
}
