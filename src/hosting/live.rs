//! A mode's room with its members. Each change is told to the mode and to the clients, in the order that they expect.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::members::Members;
use crate::mode::{Blueprint, Link, Mode, Outbox, Phase, Room};
use crate::protocol::{
    CloseCode, EndReason, FIRST_MODE_TAG, Malformed, Messages, Notice, Player, PlayerId, RejoinKey, Role, Takes,
    Welcome, WelcomeMessage, tag,
};

/// What a room tells each client that it lets in.
pub(crate) struct About {
    /// For no player yet.
    welcome: Welcome,
    level_hash: Option<[u8; 32]>,
    teams: u8,
    grace: Duration,
}

impl About {
    /// `tick_zero_us` is the server's wall clock at the room's tick 0.
    pub(crate) fn new(name: &str, mode: &dyn Mode, blueprint: &Blueprint, grace: Duration, tick_zero_us: i64) -> About {
        let welcome = Welcome {
            room: name.into(),
            mode: mode.name().into(),
            revision: mode.revision(),
            rules_json: blueprint.rules_json.clone(),
            tick_zero_us,
            ..Welcome::default()
        };
        About { welcome, level_hash: blueprint.level.as_ref().map(|level| level.hash()), teams: blueprint.teams, grace }
    }
}

pub(crate) struct LiveRoom {
    pub(crate) room: Box<dyn Room>,
    pub(crate) out: Outbox,
    pub(crate) members: Members,
    about: About,
    /// The match that the mode has been told of, and not yet told is over.
    started: Option<Arc<str>>,
}

impl LiveRoom {
    pub(crate) fn new(room: Box<dyn Room>, about: About) -> LiveRoom {
        let members = Members::new(about.teams, about.grace);
        LiveRoom { room, out: Outbox::default(), members, about, started: None }
    }

    /// Lets in a new member, whom [`Members::place`] has placed.
    pub(crate) fn join(&mut self, player: &Player, account: Arc<str>, key: RejoinKey, link: Link, takes: Takes) {
        if player.role == Role::Player {
            self.announce(&Notice::Joined(player.clone()));
        }
        self.members.add(player.clone(), account, key);
        self.greet(player.id, link, takes);
        self.room.join(player, &mut self.out);
    }

    /// Gives a dropped member a connection again. With `new_key`, its old key is void.
    pub(crate) fn rejoin(&mut self, id: PlayerId, new_key: Option<RejoinKey>, link: Link, takes: Takes) {
        let Some(member) = self.members.get_mut(id) else { return };
        member.key = new_key.unwrap_or(member.key);
        member.connect();
        if member.plays() {
            self.announce(&Notice::Returned(id));
        }
        self.greet(id, link, takes);
        self.room.reconnect(id, &mut self.out);
    }

    /// Stops sending to a client, and returns the events that were still waiting for it. Follow it with
    /// [`disconnect`](Self::disconnect) or [`leave`](Self::leave).
    pub(crate) fn hang_up(&mut self, id: PlayerId) -> Vec<u8> {
        self.out.disconnect(id).map(|mailbox| mailbox.events).unwrap_or_default()
    }

    /// Keeps a member's slot for the grace period.
    pub(crate) fn disconnect(&mut self, id: PlayerId, now: Duration) {
        let Some(member) = self.members.get_mut(id) else { return };
        if member.disconnect(now) {
            if member.plays() {
                self.announce(&Notice::Dropped(id));
            }
            self.room.disconnect(id, &mut self.out);
        }
    }

    /// Takes a member out for good, which voids its rejoin key.
    pub(crate) fn leave(&mut self, id: PlayerId, code: CloseCode) {
        let Some(member) = self.members.remove(id) else { return };
        if member.plays() {
            self.announce(&Notice::Left(id, code));
        }
        self.room.leave(id, &mut self.out);
    }

    /// Takes a connected client's datagram, or whole messages from its stream, which came at `at`.
    pub(crate) fn receive(&mut self, from: PlayerId, messages: &[u8], at: Duration) -> Result<(), Malformed> {
        let Some(echo) = self.members.get_mut(from).and_then(|member| member.echo_mut()) else { return Ok(()) };
        Messages::new(messages).try_for_each(|message| match message? {
            message if message.tag == tag::PING => message.decode().map(|ping| echo.pinged(ping, at)),
            message if message.tag >= FIRST_MODE_TAG => self.room.receive(from, message, &mut self.out),
            _ => Ok(()),
        })
    }

    pub(crate) fn tick(&mut self) -> Phase {
        self.room.tick(&mut self.out)
    }

    pub(crate) fn start(&mut self, match_id: Arc<str>) {
        self.announce(&Notice::MatchStarted(match_id.to_string()));
        self.started = Some(match_id);
        self.room.start(&mut self.out);
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.started.is_some()
    }

    /// The score of each player who takes part. A room that has panicked may well do so again, and its players then have 0.
    pub(crate) fn scores(&self) -> Vec<(PlayerId, i32)> {
        let score = |id: PlayerId| catch_unwind(AssertUnwindSafe(|| self.score(id))).unwrap_or(Some(0));
        self.members.players().filter_map(|member| Some((member.player.id, score(member.player.id)?))).collect()
    }

    /// `None` for a player who only watches the match that is being played.
    pub(crate) fn score(&self, id: PlayerId) -> Option<i32> {
        (!self.is_playing() || self.room.takes_part(id)).then(|| self.room.score(id))
    }

    pub(crate) fn score_after_leaving(&self, id: PlayerId) -> Option<i32> {
        catch_unwind(AssertUnwindSafe(|| self.room.score_after_leaving(id))).ok().flatten()
    }

    /// Adds the tick's verdicts and counts to the figures of the members whose they are.
    pub(crate) fn credit_members(&mut self) {
        for (verdict, _) in self.out.verdicts.iter().filter(|(verdict, _)| verdict.further == 0) {
            if let Some(shooter) = self.members.get_mut(verdict.shooter) {
                shooter.rewinds.add(verdict);
            }
        }
        for member in self.members.iter_mut() {
            let Some(mailbox) = self.out.mailbox(member.player.id) else { continue };
            mailbox.counts.0.drain(..).for_each(|(name, amount)| _ = member.counts.add(name, amount));
        }
    }

    /// Tells the clients that the match is over, and the mode too if it has one to end.
    pub(crate) fn stop(&mut self, reason: EndReason, scores: Vec<(PlayerId, i32)>) {
        self.announce(&Notice::MatchEnded(reason, scores));
        if self.started.take().is_some() && reason != EndReason::FAILED {
            self.room.stop(&mut self.out);
        }
    }

    /// Opens a member's mailbox with the welcome, and how things stand.
    fn greet(&mut self, id: PlayerId, link: Link, takes: Takes) {
        let Some(member) = self.members.get(id) else { return };
        let (about, mut events) = (&self.about, Vec::new());
        let welcome = Welcome { player: member.player.clone(), ..about.welcome.clone() };
        let grace_ms = about.grace.as_millis() as u32;
        WelcomeMessage { welcome, level_hash: about.level_hash, rejoin_key: member.key, grace_ms }.put(&mut events);
        for other in self.members.players() {
            Notice::Joined(other.player.clone()).put(&mut events);
            if !other.is_connected() {
                Notice::Dropped(other.player.id).put(&mut events);
            }
        }
        if let Some(match_id) = &self.started {
            Notice::MatchStarted(match_id.to_string()).put(&mut events);
        }
        let mailbox = self.out.connect(id);
        (mailbox.link, mailbox.events, mailbox.takes) = (Link { backlog_bytes: events.len(), ..link }, events, takes);
    }

    fn announce(&mut self, notice: &Notice) {
        self.out.broadcast_with(|buffer| notice.put(buffer));
    }
}
