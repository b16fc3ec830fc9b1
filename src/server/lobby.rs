//! Finds or opens the room for each client.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Shared;
use super::census::subscriber;
use super::room::{self, Reservation, RoomHandle};
use crate::config::{Kind, suggest};
use crate::hosting::Applicant;
use crate::lock;
use crate::protocol::{CloseCode, Goodbye, Role, text};

/// The names of the rooms that the server opens for clients who ask for any of a kind.
const AUTO_PREFIX: &str = "auto-";

/// A client that has acknowledged nothing for this long may have vanished without a goodbye.
const SILENT_AFTER: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Lobby(Mutex<Directory>);

#[derive(Default)]
struct Directory {
    /// By full name. A room takes no lock to close, so closed ones are swept out here.
    rooms: BTreeMap<Arc<str>, Listing>,
    opened: u64,
}

struct Listing {
    room: Arc<RoomHandle>,
    number: u64,
    /// Who opened it, unless a token vouched for that.
    stranger: Option<IpAddr>,
}

pub(super) struct Placement {
    pub(super) room: Arc<RoomHandle>,
    /// Without one, the room lets the applicant in only to a slot that is already its own.
    pub(super) reservation: Option<Reservation>,
}

impl Lobby {
    /// The rooms whose tasks are running.
    pub(crate) fn rooms(&self) -> Vec<Arc<RoomHandle>> {
        let mut directory = lock(&self.0);
        directory.sweep();
        directory.rooms.values().map(|listing| Arc::clone(&listing.room)).collect()
    }

    pub(super) fn place(
        &self,
        shared: &Arc<Shared>,
        applicant: &Applicant,
        from: IpAddr,
    ) -> Result<Placement, Goodbye> {
        let (kind, name) = parse(shared, &applicant.room)?;
        let mut directory = lock(&self.0);
        directory.sweep();
        let named = directory.rooms.get(applicant.room.as_str()).map(|it| &it.room).filter(|it| it.is_open()).cloned();
        if applicant.key.is_some() {
            return named.map(|room| Placement { room, reservation: None }).ok_or_else(|| applicant.refusal());
        }
        applicant.check_team(kind.blueprint.teams)?;
        let reservation = match (&named, name) {
            (Some(room), _) => room.reserve(applicant.role),
            (None, None) => directory.any_place(shared, kind, applicant.role),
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
            (None, Some(room)) if applicant.proven => Ok(Placement { room, reservation: None }),
            (None, Some(_)) => Err(applicant.refusal()),
            (None, None) => directory.open(shared, kind, name, applicant, from),
        }
    }
}

impl From<Reservation> for Placement {
    fn from(reservation: Reservation) -> Placement {
        Placement { room: Arc::clone(&reservation.room), reservation: Some(reservation) }
    }
}

impl Directory {
    fn sweep(&mut self) {
        self.rooms.retain(|_, listing| !listing.room.has_ended());
    }

    /// A place in an automatic room: the fullest, and for a spectator one with a match running. A named room is private.
    fn any_place(&self, shared: &Shared, kind: &Arc<Kind>, role: Role) -> Option<Reservation> {
        let fits =
            |room: &&Arc<RoomHandle>| room.is_automatic && Arc::ptr_eq(&room.kind, kind) && !shared.is_stuck(room);
        let mut rooms: Vec<_> = self.rooms.values().map(|listing| &listing.room).filter(fits).collect();
        rooms.sort_by_cached_key(|room| Reverse((role == Role::Spectator && room.is_playing(), room.players())));
        rooms.into_iter().find_map(|room| room.reserve(role))
    }

    fn open(
        &mut self,
        shared: &Arc<Shared>,
        kind: &Arc<Kind>,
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
        // The reservation comes first, since a room with none taken closes.
        let reservation = room.reserve(first.role).ok_or_else(|| first.refusal())?;
        let stranger = (!first.proven).then(|| subscriber(from));
        self.rooms.insert(Arc::clone(&room.name), Listing { room: Arc::clone(&room), number: self.opened, stranger });
        tokio::spawn(room::run(Arc::clone(shared), room, commands, self.opened));
        Ok(reservation.into())
    }

    /// The room to give up for a newcomer: the oldest of those with nobody there, of whoever has left the most so.
    /// A room that a token opened keeps its grace. So does one that is only silent, if it is its opener's only one.
    fn most_deserted(&self, now: Duration) -> Option<&RoomHandle> {
        let is_deserted = |it: &&Listing| it.room.is_open() && it.room.pulse().is_none_or(|at| at + SILENT_AFTER < now);
        let deserted = || self.rooms.values().filter(is_deserted).filter_map(|it| Some((it.stranger?, it)));
        let mut counts = BTreeMap::<IpAddr, usize>::new();
        deserted().for_each(|(stranger, _)| *counts.entry(stranger).or_default() += 1);
        let candidates = deserted().filter(|(stranger, it)| counts[stranger] > 1 || it.room.pulse().is_none());
        candidates.max_by_key(|(stranger, it)| (counts[stranger], Reverse(it.number))).map(|(_, it)| &*it.room)
    }
}

/// Splits `kind` or `kind/name`.
fn parse<'a>(shared: &'a Shared, room: &'a str) -> Result<(&'a Arc<Kind>, Option<&'a str>), Goodbye> {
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
