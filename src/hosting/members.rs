//! Who is in a room: ids, teams, rejoin keys, and how long a dropped member keeps its slot.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::echo::Echo;
use crate::mode::Counts;
use crate::protocol::{CloseCode, Goodbye, MAX_PLAYERS, Player, PlayerId, RejoinKey, Role, Takes};
use crate::rewind::Spread;

/// A client that has passed the server's checks, and asks a room for a slot.
#[derive(Clone, Default)]
pub(crate) struct Applicant {
    pub(crate) room: String,
    pub(crate) account: Arc<str>,
    pub(crate) name: String,
    pub(crate) team: Option<u8>,
    pub(crate) role: Role,
    pub(crate) key: Option<RejoinKey>,
    /// Whether a token vouches for the account. If so, it may take over a slot that the account already has.
    pub(crate) proven: bool,
    pub(crate) takes: Takes,
}

impl Applicant {
    /// Refuses a team that a room of `teams` does not have. A room with none ignores it.
    pub(crate) fn check_team(&self, teams: u8) -> Result<(), Goodbye> {
        let Some(team) = self.team.filter(|&team| teams > 0 && team >= teams) else { return Ok(()) };
        let reason = format!("the token's team is {team}, and this room's teams are 0 to {}", teams - 1);
        Err(Goodbye::new(CloseCode::TOKEN_INVALID, reason))
    }

    /// What it is told if there is no place for it.
    pub(crate) fn refusal(&self) -> Goodbye {
        match self.key {
            Some(_) => Goodbye::new(CloseCode::REJOIN_REFUSED, "that slot is no longer held"),
            None => Goodbye::new(CloseCode::ROOM_FULL, "the room is full"),
        }
    }
}

enum Presence {
    Connected(Echo),
    Dropped { at: Duration },
}

pub(crate) struct Member {
    pub(crate) player: Player,
    pub(crate) account: Arc<str>,
    /// What the mode has counted for it, and how far back its shots were judged, since it joined.
    pub(crate) counts: Counts,
    pub(crate) rewinds: Spread,
    pub(crate) key: RejoinKey,
    presence: Presence,
}

impl Member {
    pub(crate) fn plays(&self) -> bool {
        self.player.role == Role::Player
    }

    /// Its connection's clock, while it has one.
    pub(crate) fn echo(&self) -> Option<&Echo> {
        if let Presence::Connected(echo) = &self.presence { Some(echo) } else { None }
    }

    pub(crate) fn echo_mut(&mut self) -> Option<&mut Echo> {
        if let Presence::Connected(echo) = &mut self.presence { Some(echo) } else { None }
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.echo().is_some()
    }

    pub(super) fn connect(&mut self) {
        self.presence = Presence::Connected(Echo::default());
    }

    /// Returns whether it was connected.
    pub(super) fn disconnect(&mut self, now: Duration) -> bool {
        let was_connected = self.is_connected();
        if was_connected {
            self.presence = Presence::Dropped { at: now };
        }
        was_connected
    }

    fn is_owned_by(&self, applicant: &Applicant) -> bool {
        match applicant.key {
            // Every byte is compared, so that the time taken tells nothing of the key.
            Some(key) => key.iter().zip(self.key).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0,
            None => applicant.proven && applicant.account == self.account && applicant.role == self.player.role,
        }
    }
}

/// How many there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attendance {
    pub(crate) connected_players: usize,
    pub(crate) players: usize,
    pub(crate) spectators: usize,
    /// Those who have a place, and are still downloading the level.
    pub(crate) arriving_players: usize,
}

pub(crate) struct Members {
    by_id: BTreeMap<PlayerId, Member>,
    teams: u8,
    grace: Duration,
}

impl Members {
    pub(super) fn new(teams: u8, grace: Duration) -> Members {
        Members { by_id: BTreeMap::new(), teams, grace }
    }

    pub(crate) fn get(&self, id: PlayerId) -> Option<&Member> {
        self.by_id.get(&id)
    }

    pub(crate) fn get_mut(&mut self, id: PlayerId) -> Option<&mut Member> {
        self.by_id.get_mut(&id)
    }

    /// In order of id, and so players before spectators.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Member> {
        self.by_id.values()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.by_id.values_mut()
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = &Member> {
        self.iter().filter(|member| member.plays())
    }

    pub(crate) fn attendance(&self) -> Attendance {
        let (players, connected) = (self.players().count(), self.players().filter(|it| it.is_connected()).count());
        Attendance {
            connected_players: connected,
            players,
            spectators: self.by_id.len() - players,
            arriving_players: 0,
        }
    }

    /// The slot that is already the applicant's own, if there is one.
    pub(crate) fn slot_of(&self, applicant: &Applicant) -> Option<PlayerId> {
        self.iter().find(|member| member.is_owned_by(applicant)).map(|member| member.player.id)
    }

    /// Whether a member has been without a connection for its whole grace period.
    pub(crate) fn has_expired(&self, id: PlayerId, now: Duration) -> bool {
        self.get(id).is_some_and(|member| matches!(member.presence, Presence::Dropped { at } if now >= at + self.grace))
    }

    /// Who an applicant would be as a new member: the lowest free id of its role, and its own team or the smallest.
    pub(crate) fn place(&self, applicant: &Applicant) -> Player {
        let first = if applicant.role == Role::Player { 0 } else { MAX_PLAYERS as u16 };
        let id = (first..).map(PlayerId).find(|id| !self.by_id.contains_key(id)).unwrap_or_default();
        let size_of = |team: &u8| self.players().filter(|member| member.player.team == Some(*team)).count();
        let team = applicant.team.or_else(|| (0..self.teams).min_by_key(size_of));
        let (name, role) = (applicant.name.clone(), applicant.role);
        Player { id, name, team: team.filter(|_| role == Role::Player), role }
    }

    pub(super) fn add(&mut self, player: Player, account: Arc<str>, key: RejoinKey) {
        let (presence, (counts, rewinds)) = (Presence::Connected(Echo::default()), Default::default());
        self.by_id.insert(player.id, Member { player, account, counts, rewinds, key, presence });
    }

    pub(super) fn remove(&mut self, id: PlayerId) -> Option<Member> {
        self.by_id.remove(&id)
    }
}
