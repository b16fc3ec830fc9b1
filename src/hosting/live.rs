//! A mode's room with its members. Each change is told to the mode and to the clients, in the order that they expect.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::about::About;
use super::chat::hears;
use super::forfeit;
use super::loading::{Loading, Need};
use super::members::Members;
use super::standings::{Conclusion, Match, Stay};
use crate::mode::{Link, Outbox, Phase, Room, Summary};
use crate::protocol::{
    ChatRefusal, CloseCode, EndReason, FIRST_MODE_TAG, Malformed, Messages, Notice, Ping, Player, PlayerId,
    ReadyForMap, RejoinKey, Role, Say, tag,
};
use crate::shots::TickVerdicts;
use crate::time::Tick;

/// A connection that is about to be welcomed.
pub(crate) struct Entrance {
    pub(crate) link: Link,
    /// The map whose level it has, if the room has since left that.
    pub(crate) outdated: Option<About>,
}

impl From<Link> for Entrance {
    fn from(link: Link) -> Entrance {
        Entrance { link, outdated: None }
    }
}

pub(crate) struct LiveRoom {
    pub(crate) room: Box<dyn Room>,
    pub(crate) out: Outbox,
    pub(crate) members: Members,
    /// `None` if the room has no chat.
    pub(crate) chat_per_minute: Option<u32>,
    /// Those whose teams the last tick changed.
    pub(crate) moved: Vec<Player>,
    about: About,
    /// The match that the mode has been told of, and not yet told is over.
    started: Option<Arc<str>>,
    /// Whether the side that won by forfeit has had no opponent since. Its members can play on, but win nothing.
    is_unopposed: bool,
}

impl LiveRoom {
    pub(crate) fn new(room: Box<dyn Room>, about: About) -> LiveRoom {
        let (members, out) = (Members::new(about.teams, about.grace), Outbox::default());
        LiveRoom {
            room,
            out,
            members,
            chat_per_minute: None,
            moved: Vec::new(),
            about,
            started: None,
            is_unopposed: false,
        }
    }

    /// Lets in a new member, whom [`Members::place`] has placed.
    pub(crate) fn join(&mut self, player: &Player, account: Arc<str>, key: RejoinKey, entrance: Entrance) {
        if player.role == Role::Player {
            self.announce(&Notice::Joined(player.clone()));
        }
        self.members.add(player.clone(), account, key);
        self.enter(player.id, entrance);
    }

    /// Gives a dropped member a connection again. With `new_key`, its old key is void.
    pub(crate) fn rejoin(&mut self, id: PlayerId, new_key: Option<RejoinKey>, entrance: Entrance) {
        let Some(member) = self.members.get_mut(id) else { return };
        member.key = new_key.unwrap_or(member.key);
        member.connect();
        if member.plays() {
            self.announce(&Notice::Returned(id));
        }
        self.enter(id, entrance);
    }

    /// Stops sending to a client, and returns the events that were still waiting for it. Follow it with
    /// [`disconnect`](Self::disconnect) or [`leave`](Self::leave).
    pub(crate) fn hang_up(&mut self, id: PlayerId) -> Vec<u8> {
        let Some(mut mailbox) = self.out.disconnect(id) else { return Vec::new() };
        // Or a spectator could hear the news early by leaving.
        if self.started.is_none() {
            mailbox.stop_holding();
        }
        mailbox.events
    }

    /// Keeps a member's slot for the grace period.
    pub(crate) fn disconnect(&mut self, id: PlayerId, now: Duration) {
        let Some(member) = self.members.get_mut(id) else { return };
        let is_playing_here = member.is_on_the_map && member.loading.is_none();
        if member.disconnect(now) {
            if member.plays() {
                self.announce(&Notice::Dropped(id));
            }
            if is_playing_here {
                self.room.disconnect(id, &mut self.out);
            }
        }
    }

    /// Takes a member out for good, which voids its rejoin key.
    pub(crate) fn leave(&mut self, id: PlayerId, code: CloseCode) {
        let Some(member) = self.members.remove(id) else { return };
        if member.plays() {
            self.announce(&Notice::Left(id, code));
        }
        if member.is_on_the_map {
            self.room.leave(id, &mut self.out);
        }
        self.out.team_changes.retain(|&(other, _)| other != id);
    }

    /// Takes a connected client's datagram, or whole messages from its stream, which came at `at`.
    pub(crate) fn receive(&mut self, from: PlayerId, messages: &[u8], at: Duration) -> Result<(), Malformed> {
        let mut is_stale = false;
        for message in Messages::new(messages) {
            let Some(member) = self.members.get_mut(from).filter(|member| member.is_connected()) else { break };
            let message = message?;
            match message.tag {
                tag::PING => {
                    let ping: Ping = message.decode_whole()?;
                    is_stale = Some(ping.sent) <= member.stale_ping;
                    if let Some(echo) = member.echo_mut() {
                        echo.pinged(ping, at);
                    }
                }
                tag::READY_FOR_MAP => {
                    let ReadyForMap { map_start, needs_level, last_ping } = message.decode_whole()?;
                    if let Some(loading) = member.loading.as_mut().filter(|_| map_start == self.about.welcome.map_start)
                    {
                        loading.take_answer(needs_level);
                        member.stale_ping = Some(last_ping);
                    }
                }
                tag::SAY => self.pass_on(from, &message.decode_whole()?, at),
                FIRST_MODE_TAG.. if !is_stale && member.loading.is_none() => {
                    self.room.receive(from, message, &mut self.out)?;
                }
                FIRST_MODE_TAG.. => {}
                _ => return Err(Malformed),
            }
        }
        Ok(())
    }

    pub(crate) fn tick(&mut self) -> Phase {
        let phase = self.room.tick(&mut self.out);
        self.out.release_events();
        self.moved.clear();
        for (id, team) in std::mem::take(&mut self.out.team_changes) {
            let member = self.members.get_mut(id).filter(|it| team < self.about.teams && it.player.team != Some(team));
            let Some(member) = member else { continue };
            member.player.team = Some(team);
            let player = member.player.clone();
            self.announce(&Notice::TeamChanged(player.clone()));
            self.moved.push(player);
        }
        if self.is_unopposed {
            self.is_unopposed = forfeit::only_side(self.members.players(), self.about.teams).is_some();
        }
        phase
    }

    /// Puts `room` in the place of the last, between two matches. Each member joins it once its client has the level.
    pub(crate) fn change_map(&mut self, room: Box<dyn Room>, mut about: About) {
        about.welcome.map_start = self.out.now();
        (self.room, self.about) = (room, about);
        for id in self.ids() {
            self.begin_loading(id);
        }
        self.members.iter_mut().for_each(|member| member.is_on_the_map = false);
    }

    /// Sends each client that is between two maps a piece of up to `most_bytes` if `has_turn` allows one of that size,
    /// or else its welcome. Returns those that have taken longer than `patience`.
    pub(crate) fn load(
        &mut self,
        (most_bytes, patience): (usize, Duration),
        mut has_turn: impl FnMut(usize) -> bool,
    ) -> Vec<PlayerId> {
        let (now, mut ready, mut late) = (self.out.now().elapsed(), Vec::new(), Vec::new());
        for member in self.members.iter_mut() {
            let id = member.player.id;
            let Some((loading, mailbox)) = member.loading.as_mut().zip(self.out.mailbox(id)) else { continue };
            match (loading.need(self.about.level(), mailbox, most_bytes), self.about.level()) {
                (Need::Welcome, _) => ready.push(id),
                _ if now > loading.since + patience => late.push(id),
                (Need::Piece(bytes), Some(level)) if has_turn(bytes) => loading.send(level, bytes, mailbox),
                (Need::Piece(_), _) => loading.since += Tick(1).elapsed(),
                (Need::Nothing, _) => {}
            }
        }
        ready.into_iter().for_each(|id| self.welcome(id));
        late
    }

    pub(crate) fn start(&mut self, match_id: Arc<str>) {
        self.announce(&Notice::MatchStarted(match_id.to_string()));
        self.started = Some(match_id);
        self.room.start(&mut self.out);
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.started.is_some()
    }

    /// `None` for a player who only watches the match that is being played, or is not on its map yet.
    pub(crate) fn score(&self, id: PlayerId) -> Option<i32> {
        let takes_part = self.members.get(id)?.is_on_the_map && (!self.is_playing() || self.room.takes_part(id));
        takes_part.then(|| self.room.score(id))
    }

    pub(crate) fn stay(&self, id: PlayerId) -> Option<Stay> {
        Some(Stay { score: self.score(id)?, stats: self.room.stats(id) })
    }

    /// How `ended` has come out, which is the match that is being played or one that never began.
    pub(crate) fn conclude(&self, ended: &Match, mut reason: EndReason) -> Conclusion {
        // A room that has panicked may well do so again, and its players then have nothing.
        let stay = |id| catch_unwind(AssertUnwindSafe(|| self.stay(id))).unwrap_or(Some(Stay::default()));
        let settled = |id| catch_unwind(AssertUnwindSafe(|| self.room.score_after_leaving(id))).ok().flatten();
        let standings = ended.standings(&self.members, stay, settled);
        let mut summary = Summary::default();
        if self.is_playing() && catch_unwind(AssertUnwindSafe(|| self.room.summarize(&mut summary))).is_err() {
            summary = Summary::default();
        }
        if reason == EndReason::FORFEIT {
            let players = Vec::from_iter(self.members.players().filter(|member| stay(member.player.id).is_some()));
            let winner = forfeit::winner(&players, self.about.teams, summary.winner.flatten());
            summary.set_winner(winner);
            if winner.is_none() {
                reason = EndReason::ABANDONED;
            }
        } else if self.is_unopposed {
            summary.winner.get_or_insert(None);
        }
        let scores = self.members.players().filter_map(|it| Some((it.player.id, stay(it.player.id)?.score)));
        Conclusion { scores: scores.collect(), ..Conclusion::new(standings, summary, self.about.teams, reason) }
    }

    /// Adds the tick's verdicts and counts to the figures of the members whose they are.
    pub(crate) fn credit_members(&mut self) {
        for (verdict, _) in TickVerdicts::of(&mut self.out).iter().filter(|(verdict, _)| verdict.further == 0) {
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
    pub(crate) fn stop(&mut self, conclusion: &Conclusion) {
        let reason = conclusion.reason;
        self.is_unopposed |= reason == EndReason::FORFEIT;
        if let Some(winner) = conclusion.winner {
            self.announce(&Notice::Won(winner));
        }
        self.announce(&Notice::MatchEnded(reason, conclusion.scores.clone()));
        if self.started.take().is_some() && reason != EndReason::FAILED {
            self.room.stop(&mut self.out);
        }
    }

    pub(crate) fn ids(&self) -> Vec<PlayerId> {
        self.members.iter().map(|member| member.player.id).collect()
    }

    /// Opens a member's mailbox. One that has come with an outdated level is welcomed to that, and then follows the
    /// room.
    fn enter(&mut self, id: PlayerId, Entrance { link, outdated }: Entrance) {
        let mailbox = self.out.connect(id);
        mailbox.link = link;
        let Some(about) = outdated else { return self.welcome(id) };
        greet(id, &about, &self.members, None, &mut self.out);
        self.begin_loading(id);
    }

    fn begin_loading(&mut self, id: PlayerId) {
        let now = self.out.now().elapsed();
        let Some((member, mailbox)) = self.members.get_mut(id).zip(self.out.mailbox(id)) else { return };
        (member.loading, mailbox.is_loading) = (Some(Loading::new(now)), true);
        mailbox.datagram.clear();
        mailbox.stop_holding();
        self.about.next_map().put(&mut mailbox.events);
    }

    /// Tells a client that has the level how things stand, and the mode that it is there.
    fn welcome(&mut self, id: PlayerId) {
        greet(id, &self.about, &self.members, self.started.as_deref(), &mut self.out);
        let Some(member) = self.members.get_mut(id) else { return };
        member.loading = None;
        if std::mem::replace(&mut member.is_on_the_map, true) {
            self.room.reconnect(id, &mut self.out);
        } else {
            self.room.join(&member.player, &mut self.out);
        }
    }

    fn pass_on(&mut self, from: PlayerId, said: &Say<'_>, at: Duration) {
        let Some(member) = self.members.get_mut(from).filter(|_| !said.text.trim().is_empty()) else { return };
        let (speaker, account) = (member.player.clone(), Arc::clone(&member.account));
        let chat = member.voice.say(&speaker, said, self.chat_per_minute, at);
        match chat.and_then(|chat| self.room.allows_chat(&chat).then_some(chat).ok_or(ChatRefusal::NotAllowed)) {
            Ok(chat) => {
                tracing::debug!(?account, audience = ?chat.audience, text = ?chat.text, "chat");
                let audience = chat.audience;
                self.tell(&Notice::Chat(chat), |listener| hears(listener, &speaker, audience));
            }
            Err(refusal) => {
                self.out.refusals.add("refused_chat", 1);
                self.tell(&Notice::ChatRefused(refusal), |listener| listener.id == from);
            }
        }
    }

    fn announce(&mut self, notice: &Notice) {
        self.tell(notice, |_| true);
    }

    /// It reaches those who are between two maps too.
    fn tell(&mut self, notice: &Notice, is_told: impl Fn(&Player) -> bool) {
        let (now, is_chat) = (self.out.now(), matches!(notice, Notice::Chat(_) | Notice::ChatRefused(_)));
        for member in self.members.iter().filter(|member| is_told(&member.player)) {
            if let Some(mailbox) = self.out.mailbox(member.player.id) {
                notice.put(if is_chat { &mut mailbox.events } else { mailbox.news(now) });
            }
        }
    }
}

/// Sends a client a welcome, the roster, and any match that is being played.
fn greet(id: PlayerId, about: &About, members: &Members, match_id: Option<&str>, out: &mut Outbox) {
    let Some((member, mailbox)) = members.get(id).zip(out.mailbox(id)) else { return };
    about.put_welcome(&member.player, member.key, &mut mailbox.events);
    for other in members.players() {
        Notice::Joined(other.player.clone()).put(&mut mailbox.events);
        if !other.is_connected() {
            Notice::Dropped(other.player.id).put(&mut mailbox.events);
        }
    }
    if let Some(match_id) = match_id {
        Notice::MatchStarted(match_id.into()).put(&mut mailbox.events);
    }
    (mailbox.link.backlog_bytes, mailbox.is_loading) = (mailbox.events.len(), false);
}
