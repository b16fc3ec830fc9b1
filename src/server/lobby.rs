//! Finds or opens the room for each client.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::Shared;
use super::room::{self, Reservation, RoomHandle};
use crate::config::{Kind, suggest};
use crate::hosting::Applicant;
use crate::lock;
use crate::protocol::{CloseCode, Goodbye, Role, text};

/// The names of the rooms that the server opens for clients who ask for any of a kind.
const AUTO_PREFIX: &str = "auto-";

#[derive(Default)]
pub(crate) struct Lobby(Mutex<Directory>);

#[derive(Default)]
struct Directory {
    /// By full name. A room takes no lock to close, so closed ones are swept out here.
    rooms: BTreeMap<Arc<str>, Arc<RoomHandle>>,
    opened: u64,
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
        directory.rooms.retain(|_, room| !room.has_ended());
        directory.rooms.values().cloned().collect()
    }

    pub(super) fn place(&self, shared: &Arc<Shared>, applicant: &Applicant) -> Result<Placement, Goodbye> {
        let (kind, name) = parse(shared, &applicant.room)?;
        let mut directory = lock(&self.0);
        directory.rooms.retain(|_, room| !room.has_ended());
        let named = directory.rooms.get(applicant.room.as_str()).filter(|room| room.is_open()).cloned();
        if applicant.key.is_some() {
            return named.map(|room| Placement { room, reservation: None }).ok_or_else(|| applicant.refusal());
        }
        applicant.check_team(kind.blueprint.teams)?;
        let reservation = match (&named, name) {
            (Some(room), _) => room.reserve(applicant.role),
            (None, None) => directory.any_place(kind, applicant.role),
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
            (None, None) => directory.open(shared, kind, name, applicant),
        }
    }
}

impl From<Reservation> for Placement {
    fn from(reservation: Reservation) -> Placement {
        Placement { room: Arc::clone(&reservation.room), reservation: Some(reservation) }
    }
}

impl Directory {
    /// A place in an automatic room: the fullest, and for a spectator one with a match running. A named room is private.
    fn any_place(&self, kind: &Arc<Kind>, role: Role) -> Option<Reservation> {
        let mut rooms: Vec<_> =
            self.rooms.values().filter(|room| room.is_automatic && Arc::ptr_eq(&room.kind, kind)).collect();
        rooms.sort_by_cached_key(|room| Reverse((role == Role::Spectator && room.is_playing(), room.players())));
        rooms.into_iter().find_map(|room| room.reserve(role))
    }

    fn open(
        &mut self,
        shared: &Arc<Shared>,
        kind: &Arc<Kind>,
        name: Option<&str>,
        first: &Applicant,
    ) -> Result<Placement, Goodbye> {
        if self.rooms.len() >= shared.config.settings.limits.rooms {
            return Err(Goodbye::new(CloseCode::SERVER_FULL, "the server can open no more rooms"));
        }
        self.opened += 1;
        let full_name =
            format!("{}/{}", kind.name, name.map_or_else(|| format!("{AUTO_PREFIX}{}", self.opened), String::from));
        let (room, commands) = RoomHandle::new(full_name.into(), Arc::clone(kind), name.is_none());
        // The reservation comes first, since a room with none taken closes.
        let reservation = room.reserve(first.role).ok_or_else(|| first.refusal())?;
        self.rooms.insert(Arc::clone(&room.name), Arc::clone(&room));
        tokio::spawn(room::run(Arc::clone(shared), room, commands, self.opened));
        Ok(reservation.into())
    }
}

/// Splits `kind` or `kind/name`.
fn parse<'a>(shared: &'a Shared, room: &'a str) -> Result<(&'a Arc<Kind>, Option<&'a str>), Goodbye> {
    let (kind, name) = room.split_once('/').map_or((room, None), |(kind, name)| (kind, Some(name)));
    if !text::is_room_part(kind) || !name.is_none_or(text::is_room_part) {
        let reason = "a room is KIND or KIND/NAME, each 1 to 64 letters, digits, dots, dashes and underscores";
        return Err(Goodbye::new(CloseCode::NO_SUCH_ROOM, reason));
    }
    let kinds = shared.config.kinds.iter().map(|kind| kind.name.as_str());
    let unknown =
        || Goodbye::new(CloseCode::NO_SUCH_ROOM, format!("no room is called {kind:?}; {}", suggest(kind, kinds)));
    Ok((shared.config.kind(kind).ok_or_else(unknown)?, name))
}
