//! A mode's room together with its members and their outgoing messages.
//!
//! The `RoomMachine` (a room's logic, with no I/O) decides *what* happens, such as who joins and when a match starts.
//! [`LiveRoom`] carries each decision out: it tells the mode and the clients, in the order that they expect. It also
//! routes each client's messages. A blueprint holds a room's checked rules and level for one map.
//!
//! A *member* is a player or spectator who holds a slot. A *dropped* member has lost its connection, and can return
//! with its secret *rejoin key* during a grace period. Each connected member has a *mailbox* of outgoing messages, and
//! a *link*, which is the measurements of its network path. A *welcome* is the message that lets a client in to a map.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::chat::hears;
use super::download::LevelDownload;
use super::forfeit;
use super::members::{Member, Members};
use super::standings::{Match, MatchOutcome, Stay};
use super::welcome::WelcomeTemplate;
use crate::mode::{Blueprint, Link, Outbox, Phase, Room, Summary};
use crate::protocol::{
    ChatRefusal, CloseCode, EndReason, FIRST_MODE_TAG, Malformed, Messages, Notice, Ping, Player, PlayerId,
    ReadyForMap, RejoinKey, Role, Say, tag,
};

/// A mode's room, its members, and the outbox that holds the messages for each connected member.
pub(crate) struct LiveRoom {
    /// The mode's own room, on the current map.
    pub(crate) room: Box<dyn Room>,
    pub(crate) out: Outbox,
    pub(super) members: Members,
    /// The players whose teams the last tick changed.
    pub(super) moved_players: Vec<Player>,
    /// The part of the welcome that is the same for every client.
    pub(super) template: WelcomeTemplate,
    /// How many lines each member may say in a minute, or `None` if the room has no chat.
    chat_per_minute: Option<u32>,
    /// The id of the match that the mode has been told to start, until the mode is told to stop it.
    match_id: Option<Arc<str>>,
    /// Whether the side that won by forfeit has had no opponent since. Its members can play on, but win nothing.
    is_unopposed: bool,
}

impl LiveRoom {
    pub(super) fn new(room: Box<dyn Room>, template: WelcomeTemplate, teams: u8, chat_per_minute: Option<u32>) -> Self {
        LiveRoom {
            room,
            out: Outbox::default(),
            members: Members::new(teams, template.grace),
            moved_players: Vec::new(),
            template,
            chat_per_minute,
            match_id: None,
            is_unopposed: false,
        }
    }

    /// Adds `player` as a new member, announces the player, and welcomes its client. The client must have the level.
    pub(super) fn join(&mut self, player: &Player, account: Arc<str>, rejoin_key: RejoinKey, link: Link) {
        if player.role == Role::Player {
            self.announce(&Notice::Joined(player.clone()));
        }
        self.members.add(player.clone(), account, rejoin_key, None);
        self.out.connect(player.id).link = link;
        self.welcome(player.id);
    }

    /// Adds `guest` as a new member on the connection of the member `owner`, and tells the clients and the mode.
    pub(super) fn join_guest(&mut self, guest: &Player, account: Arc<str>, owner: PlayerId) {
        self.announce(&Notice::Joined(guest.clone()));
        // No key opens a guest's slot, so its key need not be secret.
        self.members.add(guest.clone(), account, RejoinKey::default(), Some(owner));
        self.introduce_guests(owner);
    }

    /// Gives a dropped member a connection again, and welcomes its client. `rejoin_key` replaces the member's old key.
    pub(super) fn rejoin(&mut self, id: PlayerId, rejoin_key: RejoinKey, link: Link) {
        let Some(member) = self.members.get_mut(id) else { return };
        member.rejoin_key = rejoin_key;
        member.connect();
        if member.is_player() {
            self.announce(&Notice::Returned(id));
        }
        for guest in self.members.guests_of(id) {
            self.members.get_mut(guest).map(Member::connect);
            self.announce(&Notice::Returned(guest));
        }
        self.out.connect(id).link = link;
        self.welcome(id);
    }

    /// Stops sending to a member. Returns the stream bytes that were still waiting, or `None` if it had no connection.
    /// A *delayed* spectator is one who is shown the match late.
    pub(super) fn close_mailbox(&mut self, id: PlayerId) -> Option<Vec<u8>> {
        let mut mailbox = self.out.disconnect(id)?;
        // A delayed spectator's held events are dropped during a match, or it could hear them early by leaving.
        if !self.is_playing() {
            mailbox.end_delay();
        }
        Some(mailbox.events)
    }

    /// Starts a member's grace period at the time `now`, and tells the others and the mode. Close its mailbox first.
    pub(super) fn disconnect(&mut self, id: PlayerId, now: Duration) {
        let Some(member) = self.members.get_mut(id) else { return };
        let was_on_the_map = member.is_known_to_mode && !member.is_loading();
        if member.disconnect(now) {
            if member.is_player() {
                self.announce(&Notice::Dropped(id));
            }
            if was_on_the_map {
                self.room.disconnect(id, &mut self.out);
            }
            for guest in self.members.guests_of(id) {
                self.members.get_mut(guest).map(|guest| guest.disconnect(now));
                self.announce(&Notice::Dropped(guest));
            }
        }
    }

    /// Removes a member for good, which voids its rejoin key, and tells the others and the mode. `code` says why the
    /// member left. Close its mailbox first.
    pub(super) fn leave(&mut self, id: PlayerId, code: CloseCode) {
        let Some(member) = self.members.remove(id) else { return };
        if member.is_player() {
            self.announce(&Notice::Left(id, code));
        }
        if member.is_known_to_mode {
            self.room.leave(id, &mut self.out);
        }
        self.out.team_changes.retain(|&(other, _)| other != id);
    }

    /// Routes a datagram, or whole messages from the stream, that came from the member `from` at the time `arrived`.
    /// It stops at the first message that is malformed. The room handles pings, answers to a change of map and chat
    /// itself. Other messages go to the mode, unless they were sent for the previous map.
    pub(super) fn receive(&mut self, from: PlayerId, messages: &[u8], arrived: Duration) -> Result<(), Malformed> {
        let mut is_from_old_map = false;
        for message in Messages::new(messages) {
            let Some(member) = self.members.get_mut(from).filter(|member| member.is_connected()) else { break };
            let message = message?;
            match message.tag {
                tag::PING => {
                    let ping: Ping = message.decode_whole()?;
                    is_from_old_map = member.last_ping_of_old_map.is_some_and(|last| ping.sent <= last);
                    if let Some(pings) = member.pings_mut() {
                        pings.record_ping(ping, arrived);
                    }
                }
                tag::READY_FOR_MAP => {
                    let answer: ReadyForMap = message.decode_whole()?;
                    if let Some(download) = &mut member.download
                        && answer.map_start == self.template.welcome.map_start
                    {
                        download.take_answer(self.template.level().filter(|_| answer.needs_level).cloned());
                        member.last_ping_of_old_map = Some(answer.last_ping);
                    }
                }
                tag::SAY => self.pass_on_chat(from, &message.decode_whole()?, arrived),
                FIRST_MODE_TAG.. if is_from_old_map || member.is_loading() => {}
                FIRST_MODE_TAG.. => self.room.receive(from, message, &mut self.out)?,
                _ => return Err(Malformed),
            }
        }
        Ok(())
    }

    /// Runs the mode's tick, and applies the changes of team that the mode asked for. Returns the mode's word on
    /// whether the match is over.
    pub(crate) fn tick(&mut self) -> Phase {
        let phase = self.room.tick(&mut self.out);
        self.out.release_delayed_events();
        self.apply_team_changes();
        if self.is_unopposed {
            self.is_unopposed = forfeit::only_side(self.members.players(), self.members.teams()).is_some();
        }
        phase
    }

    /// Replaces the mode's room with `room`, which is on the map of `blueprint`, and tells each connected member to
    /// load that map. The new room hears of each member only when that member is [welcomed](Self::welcome).
    pub(super) fn change_map(&mut self, room: Box<dyn Room>, blueprint: &Blueprint) {
        self.room = room;
        self.template.set_map(blueprint, self.out.now());
        for member in self.members.iter_mut() {
            member.is_known_to_mode = false;
            let Some(mailbox) = self.out.mailbox(member.player.id) else { continue };
            member.download = Some(LevelDownload::awaiting_answer());
            mailbox.is_loading = true;
            mailbox.datagram.clear();
            mailbox.end_delay();
            self.template.next_map().put(&mut mailbox.events);
        }
    }

    /// Sends a member who has the level its welcome, the list of players and any current match. Then tells the mode
    /// that the member has joined or reconnected.
    pub(super) fn welcome(&mut self, id: PlayerId) {
        let Some((member, mailbox)) = self.members.get(id).zip(self.out.mailbox(id)) else { return };
        self.template.put_welcome(&member.player, member.rejoin_key, &mut mailbox.events);
        for other in self.members.players() {
            Notice::Joined(other.player.clone()).put(&mut mailbox.events);
            if !other.is_connected() {
                Notice::Dropped(other.player.id).put(&mut mailbox.events);
            }
        }
        if let Some(match_id) = &self.match_id {
            Notice::MatchStarted(match_id.to_string()).put(&mut mailbox.events);
        }
        mailbox.link.backlog_bytes = mailbox.events.len();
        mailbox.is_loading = false;

        let Some(member) = self.members.get_mut(id) else { return };
        member.download = None;
        if member.is_known_to_mode {
            self.room.reconnect(id, &mut self.out);
        } else {
            member.is_known_to_mode = true;
            self.room.join(&member.player, &mut self.out);
            self.introduce_guests(id);
        }
    }

    /// Tells the mode of each guest of the member `owner` that the mode does not know yet.
    fn introduce_guests(&mut self, owner: PlayerId) {
        for guest in self.members.iter_mut().filter(|member| member.owner == Some(owner) && !member.is_known_to_mode) {
            guest.is_known_to_mode = true;
            self.room.join_guest(&guest.player, owner, &mut self.out);
        }
    }

    /// Tells the clients and the mode that a match has started.
    pub(super) fn start(&mut self, match_id: Arc<str>) {
        self.announce(&Notice::MatchStarted(match_id.to_string()));
        self.match_id = Some(match_id);
        self.room.start(&mut self.out);
    }

    /// Returns a player's score. It is `None` if the player sits the current match out, or is not on its map yet.
    pub(super) fn score(&self, id: PlayerId) -> Option<i32> {
        let takes_part = self.members.get(id)?.is_known_to_mode && (!self.is_playing() || self.room.takes_part(id));
        takes_part.then(|| self.room.score(id))
    }

    /// Returns a player's score and statistics since it last joined. It is `None` whenever the score is.
    pub(super) fn stay(&self, id: PlayerId) -> Option<Stay> {
        Some(Stay { score: self.score(id)?, stats: self.room.stats(id) })
    }

    /// Works out the scores and the winner of `ended`, which is the current match or a match that never began. A
    /// forfeit that nobody can win gets the reason `ABANDONED` in place of `reason`.
    pub(super) fn decide_outcome(&self, ended: &Match, mut reason: EndReason) -> MatchOutcome {
        // A mode that has panicked may well panic again when it is asked. Its players then score nothing.
        let stay = |id| catch_unwind(AssertUnwindSafe(|| self.stay(id))).unwrap_or(Some(Stay::default()));
        let final_score = |id| catch_unwind(AssertUnwindSafe(|| self.room.score_after_leaving(id))).ok().flatten();
        let standings = ended.standings(&self.members, stay, final_score);
        let mut summary = Summary::default();
        if self.is_playing() && catch_unwind(AssertUnwindSafe(|| self.room.summarize(&mut summary))).is_err() {
            summary = Summary::default();
        }
        let teams = self.members.teams();
        if reason == EndReason::FORFEIT {
            let players = Vec::from_iter(self.members.players().filter(|member| stay(member.player.id).is_some()));
            let winner = forfeit::winner(&players, teams, summary.winner.flatten());
            summary.set_winner(winner);
            if winner.is_none() {
                reason = EndReason::ABANDONED;
            }
        } else if self.is_unopposed {
            // `Some(None)` means that nobody won. A winner that the mode has named is kept.
            summary.winner.get_or_insert(None);
        }
        let scores =
            self.members.players().filter_map(|member| Some((member.player.id, stay(member.player.id)?.score)));
        MatchOutcome { scores: scores.collect(), ..MatchOutcome::new(standings, summary, teams, reason) }
    }

    /// Tells the clients that the match is over. Tells the mode too, unless the match never began or the mode panicked.
    pub(super) fn stop(&mut self, outcome: &MatchOutcome) {
        self.is_unopposed |= outcome.reason == EndReason::FORFEIT;
        if let Some(winner) = outcome.winner {
            self.announce(&Notice::Won(winner));
        }
        self.announce(&Notice::MatchEnded(outcome.reason, outcome.scores.clone()));
        if self.match_id.take().is_some() && outcome.reason != EndReason::FAILED {
            self.room.stop(&mut self.out);
        }
    }

    fn is_playing(&self) -> bool {
        self.match_id.is_some()
    }

    /// Moves players to the teams that the mode has chosen in this tick, and announces each move.
    fn apply_team_changes(&mut self) {
        self.moved_players.clear();
        for (id, team) in std::mem::take(&mut self.out.team_changes) {
            let team_exists = team < self.members.teams();
            let Some(member) = self.members.get_mut(id) else { continue };
            if team_exists && member.player.team != Some(team) {
                member.player.team = Some(team);
                let player = member.player.clone();
                self.announce(&Notice::TeamChanged(player.clone()));
                self.moved_players.push(player);
            }
        }
    }

    /// Sends a member's line to its audience, or tells the member why the line is refused. A blank line is ignored.
    fn pass_on_chat(&mut self, from: PlayerId, say: &Say<'_>, arrived: Duration) {
        let Some(member) = self.members.get_mut(from).filter(|_| !say.text.trim().is_empty()) else { return };
        let speaker = member.player.clone();
        let chat = member.chat_limiter.accept(&speaker, say, self.chat_per_minute, arrived);
        match chat.and_then(|chat| self.room.allows_chat(&chat).then_some(chat).ok_or(ChatRefusal::NotAllowed)) {
            Ok(chat) => {
                tracing::debug!(account = ?member.account, audience = ?chat.audience, text = ?chat.text, "chat");
                let audience = chat.audience;
                self.notify(&Notice::Chat(chat), |listener| hears(listener, &speaker, audience));
            }
            Err(refusal) => {
                self.out.refusals.add("refused_chat", 1);
                self.notify(&Notice::ChatRefused(refusal), |listener| listener.id == from);
            }
        }
    }

    /// Sends `notice` to every connected member.
    fn announce(&mut self, notice: &Notice) {
        self.notify(notice, |_| true);
    }

    /// Sends `notice` to each connected member whom `is_recipient` picks, even if the member is loading a map. A
    /// delayed spectator gets chat at once, and other notices after its delay.
    fn notify(&mut self, notice: &Notice, is_recipient: impl Fn(&Player) -> bool) {
        let now = self.out.now();
        let is_chat = matches!(notice, Notice::Chat(_) | Notice::ChatRefused(_));
        for member in self.members.iter().filter(|member| is_recipient(&member.player)) {
            if let Some(mailbox) = self.out.mailbox(member.player.id) {
                notice.put(if is_chat { &mut mailbox.events } else { mailbox.event_buffer(now) });
            }
        }
    }
}
