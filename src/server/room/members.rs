//! Who is in a room: joining, dropping, returning and leaving.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Applicant, Peer, Runner, Seat};
use crate::mode::Counts;
use crate::protocol::{
    CloseCode, Goodbye, MAX_PLAYERS, Notice, Player, PlayerId, RejoinKey, Role, Welcome, WelcomeMessage,
};
use crate::record::Standing;
use crate::rewind::Spread;

pub(super) struct Member {
    pub(super) player: Player,
    pub(super) account: Arc<str>,
    key: RejoinKey,
    pub(super) peer: Option<Peer>,
    /// When it last lost its connection.
    pub(super) dropped_at: Instant,
    /// What the mode has counted for it, and how far back its shots were judged, since it joined.
    pub(super) counts: Counts,
    pub(super) rewinds: Spread,
    _seat: Seat,
}

impl Member {
    pub(super) fn plays(&self) -> bool {
        self.player.role == Role::Player
    }

    pub(super) fn standing(&self, score: i32, left: bool) -> Standing {
        Standing {
            account: Arc::clone(&self.account),
            name: self.player.name.clone(),
            team: self.player.team,
            score,
            left,
        }
    }

    fn is_owned_by(&self, applicant: &Applicant) -> bool {
        match applicant.key {
            // Every byte is compared, so that the time taken tells nothing of the key.
            Some(key) => key.iter().zip(self.key).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0,
            None => applicant.proven && applicant.account == self.account && applicant.role == self.player.role,
        }
    }
}

impl Runner {
    pub(super) fn players(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| member.plays())
    }

    pub(super) fn slot_of(&self, applicant: &Applicant) -> Option<PlayerId> {
        self.members.values().find(|member| member.is_owned_by(applicant)).map(|member| member.player.id)
    }

    /// Lets a client in, or hands its connection back. Returns whether it got in.
    pub(super) fn admit(&mut self, applicant: Applicant, seat: Option<Seat>, peer: Peer) -> bool {
        // A ban may have come while the client was downloading the level.
        let ban = applicant
            .key
            .is_none()
            .then(|| self.shared.gate.ban_on(&applicant.account, self.shared.wall.now_s()))
            .flatten();
        match (ban, self.slot_of(&applicant), seat) {
            (None, Some(id), _) => self.take_back(id, &applicant, peer),
            (None, None, Some(seat)) => self.take_in(applicant, seat, peer),
            (ban, ..) => {
                peer.part(Vec::new(), ban.unwrap_or_else(|| applicant.refusal()));
                return false;
            }
        }
        true
    }

    fn take_in(&mut self, applicant: Applicant, seat: Seat, peer: Peer) {
        let Applicant { account, name, team, role, .. } = applicant;
        let first = if role == Role::Player { 0 } else { MAX_PLAYERS as u16 };
        let id = (first..).map(PlayerId).find(|id| !self.members.contains_key(id)).unwrap_or_default();
        let team = if role == Role::Player { self.note_return(&account, id).or(team) } else { None };
        let size_of = |team: &u8| self.players().filter(|member| member.player.team == Some(*team)).count();
        let team =
            team.or_else(|| (0..self.handle.kind.blueprint.teams).min_by_key(size_of)).filter(|_| role == Role::Player);
        let player = Player { id, name, team, role };
        tracing::debug!(%id, ?account, ?role, address = %peer.address(), "joined");
        if role == Role::Player {
            self.announce(&Notice::Joined(player.clone()));
        }
        self.recorder.iter_mut().for_each(|recorder| recorder.join(&player, &account, self.out.now));
        let (key, dropped_at) = (self.shared.random(), Instant::now());
        let (counts, rewinds) = Default::default();
        let member =
            Member { player: player.clone(), account, key, peer: None, dropped_at, counts, rewinds, _seat: seat };
        self.members.insert(id, member);
        self.connect(id, peer);
        self.room.join(&player, &mut self.out);
    }

    fn take_back(&mut self, id: PlayerId, applicant: &Applicant, peer: Peer) {
        self.disconnect(id, Goodbye::new(CloseCode::REPLACED, "a newer connection has taken this slot"));
        let Some(member) = self.members.get_mut(&id) else { return };
        if applicant.key.is_none() {
            member.key = self.shared.random();
        }
        if member.plays() {
            self.announce(&Notice::Returned(id));
        }
        self.connect(id, peer);
        self.room.reconnect(id, &mut self.out);
    }

    /// Gives a member its connection, and tells it how things stand.
    fn connect(&mut self, id: PlayerId, mut peer: Peer) {
        let Some(member) = self.members.get(&id) else { return };
        let (kind, mut events) = (&self.handle.kind, Vec::new());
        let welcome = Welcome {
            player: member.player.clone(),
            room: self.handle.name.to_string(),
            mode: kind.mode.name().into(),
            revision: kind.mode.revision(),
            level: None,
            rules_json: kind.blueprint.rules_json.clone(),
        };
        let (level_hash, grace_ms) =
            (kind.blueprint.level.as_ref().map(|level| level.hash()), kind.grace.as_millis() as u32);
        WelcomeMessage { welcome, level_hash, rejoin_key: member.key, grace_ms, tick_zero_us: self.tick_zero_us() }
            .put(&mut events);
        for other in self.players() {
            Notice::Joined(other.player.clone()).put(&mut events);
            if other.peer.is_none() && other.player.id != id {
                Notice::Dropped(other.player.id).put(&mut events);
            }
        }
        self.match_id().inspect(|match_id| Notice::MatchStarted(match_id.to_string()).put(&mut events));
        let link = peer.link(self.out.now, events.len());
        let mailbox = self.out.connect(id);
        (mailbox.link, mailbox.events) = (link, events);
        self.members.entry(id).and_modify(|member| member.peer = Some(peer));
    }

    /// Ends a member's connection, if it has one, and keeps its slot.
    pub(super) fn disconnect(&mut self, id: PlayerId, goodbye: Goodbye) {
        if !self.hang_up(id, goodbye) {
            return;
        }
        if self.members.get(&id).is_some_and(Member::plays) {
            self.announce(&Notice::Dropped(id));
        }
        self.room.disconnect(id, &mut self.out);
    }

    /// Takes a member out for good, which voids its rejoin key.
    pub(super) fn remove(&mut self, id: PlayerId, goodbye: Goodbye) {
        let code = goodbye.code;
        self.hang_up(id, goodbye);
        let Some(member) = self.members.remove(&id) else { return };
        tracing::debug!(%id, account = ?member.account, %code, "left");
        if member.plays() {
            self.note_departure(&member);
            self.announce(&Notice::Left(id, code));
        }
        self.recorder.iter_mut().for_each(|recorder| recorder.leave(id, self.out.now));
        self.room.leave(id, &mut self.out);
    }

    /// Returns whether there was a connection to end.
    pub(super) fn hang_up(&mut self, id: PlayerId, goodbye: Goodbye) -> bool {
        let Some(member) = self.members.get_mut(&id) else { return false };
        let Some(peer) = member.peer.take() else { return false };
        member.dropped_at = Instant::now();
        self.shared.metrics.closed(goodbye.code);
        if [CloseCode::FLOOD, CloseCode::TOO_SLOW, CloseCode::PROTOCOL].contains(&goodbye.code)
            && self.shared.may_complain()
        {
            tracing::warn!(account = ?member.account, code = %goodbye.code, reason = ?goodbye.reason, "closed a client");
        }
        peer.part(self.out.disconnect(id).map(|mailbox| mailbox.events).unwrap_or_default(), goodbye);
        true
    }

    pub(super) fn announce(&mut self, notice: &Notice) {
        self.out.broadcast_with(|buffer| notice.put(buffer));
    }

    pub(super) fn describe(&self) -> Value {
        let tenths = |ms: f64| (ms * 10.0).round() / 10.0;
        let describe = |member: &Member| {
            let (Player { id, name, team, role }, peer) = (&member.player, member.peer.as_ref());
            json!({
                "id": id,
                "account": member.account,
                "name": name,
                "role": role,
                "team": team,
                "score": member.plays().then(|| self.room.score(*id)),
                "connected": peer.is_some(),
                "address": peer.map(Peer::address),
                "rtt_ms": peer.map(|peer| peer.rtt().as_micros() as f64 / 1000.0),
                "loss": peer.map(|peer| (f64::from(peer.uplink_loss.share()) * 1000.0).round() / 1000.0),
                "rewind_ms": member.rewinds.mean_ms().map(tenths),
                "rewind_spread_ms": member.rewinds.deviation_ms().map(tenths),
                "counts": Value::from_iter(member.counts.0.iter().copied()),
            })
        };
        json!({
            "name": self.handle.name,
            "mode": self.handle.kind.mode.name(),
            "stage": self.stage.name(),
            "match_id": self.match_id(),
            "tick": self.out.now,
            "players": self.members.values().map(describe).collect::<Vec<_>>(),
        })
    }
}
