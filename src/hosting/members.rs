//! Who is in a room: ids, teams, rejoin keys, and how long a dropped member keeps its slot.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::chat::Voice;
use super::echo::Echo;
use super::loading::Loading;
use crate::mode::Counts;
use crate::protocol::{CloseCode, Goodbye, MAX_PLAYERS, Player, PlayerId, RejoinKey, Role};
use crate::shots::Spread;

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
    pub(crate) is_bot: bool,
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
    pub(super) voice: Voice,
    /// Whether the mode has been told of it since the room last changed its map.
    pub(super) is_on_the_map: bool,
    /// While it is connected and has yet to be welcomed to the map.
    pub(super) loading: Option<Loading>,
    /// A datagram whose ping is no later than this is of an earlier map.
    pub(super) stale_ping: Option<u64>,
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
        (self.presence, self.stale_ping) = (Presence::Connected(Echo::default()), None);
    }

    /// Returns whether it was connected.
    pub(super) fn disconnect(&mut self, now: Duration) -> bool {
        let was_connected = self.is_connected();
        if was_connected {
            (self.presence, self.loading) = (Presence::Dropped { at: now }, None);
        }
        was_connected
    }

    fn is_owned_by(&self, applicant: &Applicant) -> bool {
        match applicant.key {
            _ if self.player.is_bot => false,
            // Every byte is compared, so that the time taken tells nothing of the key.
            Some(key) => key.iter().zip(self.key).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0,
            None => applicant.proven && applicant.account == self.account && applicant.role == self.player.role,
        }
    }
}

/// How many there are. Bots count only while a person is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attendance {
    /// Those who are between two maps aside.
    pub(crate) connected_players: usize,
    pub(crate) loading_players: usize,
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
        if !self.has_a_person() {
            return Attendance::default();
        }
        let (players, connected) = (self.players().count(), self.players().filter(|it| it.is_connected()).count());
        let loading_players = self.players().filter(|it| it.loading.is_some()).count();
        Attendance {
            connected_players: connected - loading_players,
            loading_players,
            players,
            spectators: self.by_id.len() - players,
            arriving_players: 0,
        }
    }

    pub(super) fn has_a_person(&self) -> bool {
        self.iter().any(|member| !member.player.is_bot)
    }

    pub(super) fn team_size(&self, team: u8) -> usize {
        self.players().filter(|member| member.player.team == Some(team)).count()
    }

    /// From team 0.
    pub(super) fn team_sizes(&self) -> impl Iterator<Item = usize> {
        (0..self.teams).map(|team| self.team_size(team))
    }

    /// The slot that is already the applicant's own, if there is one.
    pub(crate) fn slot_of(&self, applicant: &Applicant) -> Option<PlayerId> {
        self.iter().find(|member| member.is_owned_by(applicant)).map(|member| member.player.id)
    }

    /// Whether a member has been without a connection for its whole grace period.
    pub(crate) fn has_expired(&self, id: PlayerId, now: Duration) -> bool {
        self.get(id).is_some_and(|member| matches!(member.presence, Presence::Dropped { at } if now >= at + self.grace))
    }

    /// Who an applicant would be as a new member: the lowest free id of its role, and its own team or the smallest. For
    /// a person, that is the one with the fewest people.
    pub(crate) fn place(&self, applicant: &Applicant) -> Player {
        let Applicant { role, is_bot, .. } = *applicant;
        let first = if role == Role::Player { 0 } else { MAX_PLAYERS as u16 };
        let id = (first..).map(PlayerId).find(|id| !self.by_id.contains_key(id)).unwrap_or_default();
        let people = |team| self.players().filter(|it| it.player.team == Some(team) && !it.player.is_bot).count();
        let size_of = |&team: &u8| (if is_bot { 0 } else { people(team) }, self.team_size(team));
        let team = applicant.team.or_else(|| (0..self.teams).min_by_key(size_of));
        Player { id, name: applicant.name.clone(), team: team.filter(|_| role == Role::Player), role, is_bot }
    }

    pub(super) fn add(&mut self, player: Player, account: Arc<str>, key: RejoinKey) {
        let presence = Presence::Connected(Echo::default());
        let (counts, rewinds, voice, is_on_the_map, loading, stale_ping) = Default::default();
        let member =
            Member { player, account, counts, rewinds, key, voice, is_on_the_map, loading, stale_ping, presence };
        self.by_id.insert(member.player.id, member);
    }

    pub(super) fn remove(&mut self, id: PlayerId) -> Option<Member> {
        self.by_id.remove(&id)
    }
}
