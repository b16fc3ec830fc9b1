//! The members of a room: their ids, teams and rejoin keys, and how long a dropped member keeps its slot.
//!
//! A *member* is a player or a spectator whom the room has let in, whether or not it is connected at the moment. An
//! [`Applicant`] is a client that asks to become one. The `RoomMachine` (a room's logic, with no I/O) keeps its members
//! in [`Members`]. A *rejoin key* is the secret with which a client returns to its slot, and a *token* is a
//! matchmaker's signed permission to join.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use subtle::ConstantTimeEq;

use super::chat::ChatLimiter;
use super::download::LevelDownload;
use super::pings::PingTracker;
use crate::mode::{Blueprint, Counters};
use crate::protocol::{CloseCode, Goodbye, MAX_PLAYERS, Player, PlayerId, RejoinKey, Role};
use crate::shots::RewindStats;

/// The identity and wishes of a client that asks a room for a slot.
#[derive(Clone, Default)]
pub(crate) struct Applicant {
    /// The room that the client asked for, as `KIND` or `KIND/NAME`. A kind is one of the config's room tables.
    pub(crate) room: String,
    /// The account in the client's token, or else the client's name.
    pub(crate) account: Arc<str>,
    pub(crate) name: String,
    /// The team in the client's token.
    pub(crate) team: Option<u8>,
    pub(crate) role: Role,
    /// How many further players share the client's connection. Each of them is called a guest.
    pub(crate) guests: u8,
    /// The key that the client presented, if it is returning to a slot.
    pub(crate) rejoin_key: Option<RejoinKey>,
    /// Whether a token vouches for the account. If so, the client may take over a slot that the account already has.
    pub(crate) is_authenticated: bool,
    pub(crate) is_bot: bool,
}

impl Applicant {
    /// Refuses the applicant if it has more guests than the rooms of `blueprint` allow, or if its team is not one of
    /// their teams. A room with no teams ignores the team.
    pub(crate) fn check_fits(&self, blueprint: &Blueprint) -> Result<(), Goodbye> {
        let Blueprint { teams, max_local_players, .. } = *blueprint;
        if self.guests >= max_local_players {
            let asked = u16::from(self.guests) + 1;
            let reason =
                format!("this room's max_local_players is {max_local_players}, and the client asks for {asked}");
            return Err(Goodbye::new(CloseCode::ROOM_FULL, reason));
        }
        let Some(team) = self.team.filter(|&team| teams > 0 && team >= teams) else { return Ok(()) };
        let reason = format!("the token's team is {team}, and this room's teams are 0 to {}", teams - 1);
        Err(Goodbye::new(CloseCode::TOKEN_INVALID, reason))
    }

    /// Returns the close code and reason that the applicant gets if the room has no slot for it.
    pub(crate) fn refusal(&self) -> Goodbye {
        match self.rejoin_key {
            Some(_) => Goodbye::new(CloseCode::REJOIN_REFUSED, "that slot is no longer held"),
            None => Goodbye::new(CloseCode::ROOM_FULL, "the room is full"),
        }
    }
}

/// Whether a member has a connection.
enum Presence {
    Connected(PingTracker),
    Dropped { at: Duration },
}

/// A player or a spectator who holds a slot in a room.
pub(crate) struct Member {
    pub(crate) player: Player,
    pub(crate) account: Arc<str>,
    /// The sums that the mode has counted for this member since it joined.
    pub(crate) counts: Counters,
    /// The statistics of how far lag compensation has rewound this member's shots.
    pub(crate) rewinds: RewindStats,
    pub(crate) rejoin_key: RejoinKey,
    /// The member whose connection this member shares, if this member is a guest. A guest has no mailbox, and is
    /// connected whenever its owner is.
    pub(super) owner: Option<PlayerId>,
    pub(super) chat_limiter: ChatLimiter,
    /// Whether the mode has been told of this member since the room last changed its map.
    pub(super) is_known_to_mode: bool,
    /// The member's download of a new map, from the change of map until the member is let in to that map.
    pub(super) download: Option<LevelDownload>,
    /// The client's timestamp in the member's last ping on the previous map. A datagram whose ping is no later belongs
    /// to that map.
    pub(super) last_ping_of_old_map: Option<u64>,
    presence: Presence,
}

impl Member {
    /// Returns whether the member is a player, and not a spectator.
    pub(crate) fn is_player(&self) -> bool {
        self.player.role == Role::Player
    }

    /// Returns the clock sync of the member's connection, if it is connected.
    pub(crate) fn pings(&self) -> Option<&PingTracker> {
        if let Presence::Connected(pings) = &self.presence { Some(pings) } else { None }
    }

    pub(super) fn pings_mut(&mut self) -> Option<&mut PingTracker> {
        if let Presence::Connected(pings) = &mut self.presence { Some(pings) } else { None }
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.pings().is_some()
    }

    /// Returns whether the member is between a change of map and its welcome to the new map.
    pub(super) fn is_loading(&self) -> bool {
        self.download.is_some()
    }

    /// Marks the member as connected, on a new connection.
    pub(super) fn connect(&mut self) {
        self.presence = Presence::Connected(PingTracker::default());
        self.last_ping_of_old_map = None;
    }

    /// Starts the member's grace period at `now`, unless it has already dropped. Returns whether it was connected.
    pub(super) fn disconnect(&mut self, now: Duration) -> bool {
        let was_connected = self.is_connected();
        if was_connected {
            self.presence = Presence::Dropped { at: now };
            self.download = None;
        }
        was_connected
    }

    /// Returns whether `applicant` has proved that it is this member, by a rejoin key or by a token.
    fn is_owned_by(&self, applicant: &Applicant) -> bool {
        match applicant.rejoin_key {
            _ if self.player.is_bot || self.owner.is_some() => false,
            // The comparison takes constant time, so that its duration reveals nothing about the key.
            Some(key) => key.ct_eq(&self.rejoin_key).into(),
            None => {
                applicant.is_authenticated && applicant.account == self.account && applicant.role == self.player.role
            }
        }
    }
}

/// A head count of a room. Bots are counted only while at least one person is a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attendance {
    /// The players who are connected, and are not loading a map.
    pub(crate) connected_players: usize,
    /// The players who are loading the room's new map.
    pub(crate) loading_players: usize,
    /// All the players who hold a slot, connected or not.
    pub(crate) players: usize,
    pub(crate) spectators: usize,
    /// The players who are downloading the level before they are let in.
    pub(crate) arriving_players: usize,
}

/// All the members of one room, by id.
pub(crate) struct Members {
    by_id: BTreeMap<PlayerId, Member>,
    teams: u8,
    /// How long a dropped member keeps its slot.
    grace: Duration,
}

impl Members {
    pub(super) fn new(teams: u8, grace: Duration) -> Members {
        Members { by_id: BTreeMap::new(), teams, grace }
    }

    pub(crate) fn get(&self, id: PlayerId) -> Option<&Member> {
        self.by_id.get(&id)
    }

    pub(super) fn get_mut(&mut self, id: PlayerId) -> Option<&mut Member> {
        self.by_id.get_mut(&id)
    }

    /// Iterates over the members in order of id, which puts players before spectators.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Member> {
        self.by_id.values()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.by_id.values_mut()
    }

    /// Returns the id of every member, in order.
    pub(super) fn ids(&self) -> Vec<PlayerId> {
        self.by_id.keys().copied().collect()
    }

    /// Iterates over the members who are not spectators.
    pub(crate) fn players(&self) -> impl Iterator<Item = &Member> {
        self.iter().filter(|member| member.is_player())
    }

    /// Returns the ids of the guests who share the connection of the member `owner`, in order.
    pub(super) fn guests_of(&self, owner: PlayerId) -> Vec<PlayerId> {
        self.iter().filter(|member| member.owner == Some(owner)).map(|member| member.player.id).collect()
    }

    /// Returns the number of teams in the room, which may be 0.
    pub(super) fn teams(&self) -> u8 {
        self.teams
    }

    /// Counts the members. Arrivals are not members, so `arriving_players` is 0.
    pub(crate) fn attendance(&self) -> Attendance {
        if !self.has_a_person() {
            return Attendance::default();
        }
        let players = self.players().count();
        let connected_players = self.players().filter(|player| player.is_connected()).count();
        let is_loading =
            |player: &&Member| player.owner.and_then(|owner| self.get(owner)).unwrap_or(player).is_loading();
        let loading_players = self.players().filter(is_loading).count();
        Attendance {
            connected_players: connected_players - loading_players,
            loading_players,
            players,
            spectators: self.by_id.len() - players,
            arriving_players: 0,
        }
    }

    /// Returns whether any member is not one of the server's own bots.
    pub(super) fn has_a_person(&self) -> bool {
        self.iter().any(|member| !member.player.is_bot)
    }

    pub(super) fn team_size(&self, team: u8) -> usize {
        self.players().filter(|member| member.player.team == Some(team)).count()
    }

    /// Iterates over the size of each team, from team 0.
    pub(super) fn team_sizes(&self) -> impl Iterator<Item = usize> {
        (0..self.teams).map(|team| self.team_size(team))
    }

    /// Returns the slot that already belongs to `applicant`, if there is one.
    pub(crate) fn slot_of(&self, applicant: &Applicant) -> Option<PlayerId> {
        self.iter().find(|member| member.is_owned_by(applicant)).map(|member| member.player.id)
    }

    /// Iterates over the members who, at the time `now`, have had no connection for their whole grace period. Guests
    /// are left out, since they stay for as long as their owners do.
    pub(super) fn expired(&self, now: Duration) -> impl Iterator<Item = PlayerId> {
        let has_expired =
            move |member: &&Member| matches!(member.presence, Presence::Dropped { at } if now >= at + self.grace);
        self.iter().filter(has_expired).filter(|member| member.owner.is_none()).map(|member| member.player.id)
    }

    /// Returns the id and team that `applicant` would get as a new member. The id is the lowest free id of its role.
    /// An applicant with no team of its own gets the smallest team, and for a person that means the fewest people.
    pub(crate) fn place(&self, applicant: &Applicant) -> Player {
        let Applicant { role, is_bot, .. } = *applicant;
        // Spectators' ids start after the highest id that a player can have.
        let first_id = if role == Role::Player { 0 } else { MAX_PLAYERS as u16 };
        let id = (first_id..).map(PlayerId).find(|id| !self.by_id.contains_key(id)).unwrap_or_default();
        let people_in =
            |team| self.players().filter(|member| member.player.team == Some(team) && !member.player.is_bot).count();
        let size_of = |&team: &u8| (if is_bot { 0 } else { people_in(team) }, self.team_size(team));
        let team = applicant.team.or_else(|| (0..self.teams).min_by_key(size_of));
        Player { id, name: applicant.name.clone(), team: team.filter(|_| role == Role::Player), role, is_bot }
    }

    /// Adds a connected member, with the id and team that [`place`](Self::place) chose. A guest has an `owner`.
    pub(super) fn add(&mut self, player: Player, account: Arc<str>, rejoin_key: RejoinKey, owner: Option<PlayerId>) {
        let member = Member {
            player,
            account,
            counts: Counters::default(),
            rewinds: RewindStats::default(),
            rejoin_key,
            owner,
            chat_limiter: ChatLimiter::default(),
            is_known_to_mode: false,
            download: None,
            last_ping_of_old_map: None,
            presence: Presence::Connected(PingTracker::default()),
        };
        self.by_id.insert(member.player.id, member);
    }

    pub(super) fn remove(&mut self, id: PlayerId) -> Option<Member> {
        self.by_id.remove(&id)
    }
}
