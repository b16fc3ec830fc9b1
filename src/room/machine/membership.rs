//! The methods of the [`RoomMachine`] that change who is in the room.
//!
//! A client comes as an *arrival*, downloads the level if it lacks it, and is then admitted as a *member*. A member
//! downloads again at each change of map. A member whose connection drops keeps its slot for a grace period, and is
//! then removed. The room's own bots join and leave here too. The *host* is the code that drives a room and does its
//! I/O, such as the server's room task, and is never a player.
//!
//! The server *reserves* a place for a newcomer before the newcomer arrives. A member's *rejoin key* is the secret with
//! which it returns to its own slot. A *goodbye* is the code and reason with which a connection is closed.

use std::sync::Arc;

use super::RoomMachine;
use crate::mode::Link;
use crate::protocol::{CloseCode, Goodbye, Player, PlayerId, RejoinKey, Role, text};
use crate::room::arrival::{Arrival, ArrivalId, WaitingArrival};
use crate::room::bots::BotChange;
use crate::room::download::DownloadLink;
use crate::room::event::RoomEvent;
use crate::room::local_client::Conditions;
use crate::room::members::{Applicant, Member};

/// The most bots that join or leave in one tick. Making a bot can take a millisecond.
const MAX_BOT_CHANGES_PER_TICK: usize = 2;

/// The effect of a moderator's removal of an account.
pub(crate) struct Expulsion {
    /// The rejoin key of each member who was removed.
    pub(crate) rejoin_keys: Vec<RejoinKey>,
    /// How many places the account held, as a member or as an arrival.
    pub(crate) places: usize,
}

impl RoomMachine {
    /// Returns the id by which events will name the next arrival.
    pub(crate) fn next_arrival_id(&self) -> ArrivalId {
        self.next_arrival
    }

    /// Takes a client that has passed the server's checks. A client that has the level is admitted or refused at once.
    /// Any other client first waits for its download.
    pub(crate) fn handle_arrival(&mut self, mut arrival: Arrival) {
        let id = self.next_arrival;
        self.next_arrival.0 += 1;
        let own_slot = self.live.members.slot_of(&arrival.applicant);
        // A client with a rejoin key is whoever holds that slot, whatever account and role it claims.
        if let Some(member) = own_slot.and_then(|slot| self.live.members.get(slot)) {
            arrival.applicant.account = Arc::clone(&member.account);
            arrival.applicant.role = member.player.role;
        }
        let has_a_place = own_slot.is_some() || arrival.has_reservation;
        let waiting = WaitingArrival::new(arrival, own_slot, self.live.template.level());
        // A client with no place, such as one with a made-up rejoin key, is refused without being sent the level.
        if waiting.is_ready() || !has_a_place {
            self.admit(id, waiting.arrival);
        } else {
            self.arrivals.insert(id, waiting);
        }
    }

    /// Sends an arrival away with `goodbye`, as when its connection has ended or it has stopped reading.
    pub(crate) fn handle_arrival_lost(&mut self, arrival: ArrivalId, goodbye: Goodbye) {
        if self.arrivals.remove(&arrival).is_some() {
            self.events.push_back(RoomEvent::DownloadCancelled { arrival, goodbye });
        }
    }

    /// Sends an arrival as much of the level as `connection` takes. `link` is the latest measurement of its path.
    pub(crate) fn poll_arrival_download(&mut self, arrival: ArrivalId, link: Link, connection: &mut impl DownloadLink) {
        if let Some(waiting) = self.arrivals.get_mut(&arrival) {
            waiting.arrival.link = link;
            waiting.download.send(&mut waiting.stream, self.download_limits.piece_bytes, connection);
        }
    }

    /// Sends the member `id` as much of a new map's level as `connection` takes, if that member is loading a map.
    pub(crate) fn poll_member_download(&mut self, id: PlayerId, connection: &mut impl DownloadLink) {
        let download = self.live.members.get_mut(id).and_then(|member| member.download.as_mut());
        if let Some((download, mailbox)) = download.zip(self.live.out.mailbox(id)) {
            download.send(&mut mailbox.events, self.download_limits.piece_bytes, connection);
        }
    }

    /// Ends the connection of the member `id` with `goodbye`. The member keeps its slot for the grace period.
    pub(crate) fn handle_disconnect(&mut self, id: PlayerId, goodbye: Goodbye) {
        self.hang_up(id, goodbye);
        self.live.disconnect(id, self.time.due);
    }

    /// Removes the member `id` and its guests for good, and ends any connection that it has with `goodbye`.
    pub(crate) fn handle_leave(&mut self, id: PlayerId, goodbye: Goodbye) {
        let guests = self.live.members.guests_of(id);
        for member in [id].into_iter().chain(guests) {
            self.remove_member(member, goodbye.clone());
        }
    }

    /// Does the work of [`handle_leave`](Self::handle_leave) for one member.
    fn remove_member(&mut self, id: PlayerId, goodbye: Goodbye) {
        let code = goodbye.code;
        self.hang_up(id, goodbye);
        let Some(member) = self.live.members.get(id) else { return };
        self.events.push_back(RoomEvent::Left { id });
        tracing::debug!(%id, account = ?member.account, %code, "left");
        if let Some(bots) = &mut self.bots {
            bots.drop_client(id);
        }
        if let Some(current) = self.stages.current_mut().filter(|_| self.is_scheduled && member.is_player()) {
            current.note_departure(member, self.live.stay(id));
            self.departures.note(member, self.live.members.players());
        }
        if let Some(segments) = &mut self.segments {
            segments.leave(id, self.live.out.now());
        }
        self.live.leave(id, code);
    }

    /// Removes every member and arrival that has `account`, on a moderator's order. Bots are never removed.
    pub(crate) fn handle_expulsion(&mut self, account: &str, goodbye: &Goodbye) -> Expulsion {
        let is_expelled = |member: &&Member| *member.account == *account && !member.player.is_bot;
        // A guest leaves with its owner, whose account it shares.
        let members = self.live.members.iter().filter(is_expelled).filter(|member| member.owner.is_none());
        let (ids, rejoin_keys): (Vec<_>, Vec<_>) = members.map(|member| (member.player.id, member.rejoin_key)).unzip();
        let mut places = ids.len();
        for id in ids {
            self.handle_leave(id, goodbye.clone());
        }
        let has_account = |_: &ArrivalId, waiting: &mut WaitingArrival| *waiting.arrival.applicant.account == *account;
        for (arrival, waiting) in self.arrivals.extract_if(.., has_account) {
            // An arrival that is returning to its own slot has been counted as a member.
            places += usize::from(waiting.own_slot.is_none());
            self.events.push_back(RoomEvent::DownloadCancelled { arrival, goodbye: goodbye.clone() });
        }
        Expulsion { rejoin_keys, places }
    }

    /// Ends every connection with `goodbye`, once the room has closed. The mode is not told.
    pub(crate) fn dismiss_everyone(&mut self, goodbye: &Goodbye) {
        for id in self.live.members.ids() {
            self.hang_up(id, goodbye.clone());
        }
        while let Some((arrival, _)) = self.arrivals.pop_first() {
            self.events.push_back(RoomEvent::DownloadCancelled { arrival, goodbye: goodbye.clone() });
        }
    }

    /// Admits each arrival whose download is complete, and sends away each arrival that has taken too long.
    pub(super) fn admit_ready_arrivals(&mut self) {
        for id in Vec::from_iter(self.arrivals.keys().copied()) {
            let Some(waiting) = self.arrivals.get_mut(&id) else { continue };
            if waiting.is_ready() {
                if let Some(waiting) = self.arrivals.remove(&id) {
                    self.admit(id, waiting.arrival);
                }
            } else if waiting.download.count_tick(self.download_limits.timeout) {
                self.handle_arrival_lost(id, Goodbye::new(CloseCode::TIMEOUT, self.download_limits.timeout_reason()));
            }
        }
    }

    /// Welcomes each member who has loaded the new map, and removes each member who has taken too long.
    pub(super) fn welcome_loaded_members(&mut self) {
        let mut loaded = Vec::new();
        let mut late = Vec::new();
        for member in self.live.members.iter_mut() {
            let id = member.player.id;
            let Some((download, mailbox)) = member.download.as_mut().zip(self.live.out.mailbox(id)) else { continue };
            if download.is_complete(&mailbox.events) {
                loaded.push(id);
            } else if download.count_tick(self.download_limits.timeout) {
                late.push(id);
            }
        }
        for id in loaded {
            self.live.welcome(id);
        }
        for id in late {
            self.handle_leave(id, Goodbye::new(CloseCode::TOO_SLOW, self.download_limits.timeout_reason()));
        }
    }

    /// Removes each member whose grace period is over, unless its client is already downloading the level to return.
    pub(super) fn remove_expired_members(&mut self) {
        let is_returning = |id: PlayerId| self.arrivals.values().any(|waiting| waiting.own_slot == Some(id));
        let expired: Vec<_> = self.live.members.expired(self.time.due).filter(|&id| !is_returning(id)).collect();
        for id in expired {
            self.handle_leave(id, Goodbye::new(CloseCode::DROPPED, ""));
        }
    }

    /// Takes the bots' messages, and then adds or removes bots to keep the room full and its teams even.
    pub(super) fn update_bots(&mut self) {
        if let Some(bots) = &mut self.bots {
            bots.deliver_uplinks(&mut self.live);
        }
        for _ in 0..MAX_BOT_CHANGES_PER_TICK {
            match self.bots.as_mut().and_then(|bots| bots.next_change(&self.live)) {
                Some(BotChange::Add(bot)) => self.add_bot(&bot),
                Some(BotChange::Remove(id)) => self.remove_bot(id),
                None => break,
            }
        }
    }

    /// Returns how many arrivals will be players.
    pub(super) fn arriving_players(&self) -> usize {
        let applicants = self.arrivals.values().map(|waiting| &waiting.arrival.applicant);
        applicants.filter(|applicant| applicant.role == Role::Player).map(|player| 1 + usize::from(player.guests)).sum()
    }

    /// Puts an arrival back in its own slot, or else in its reserved place, or else refuses it.
    ///
    /// The event is queued before the mode is called, so that the host can still tell the client if the mode panics.
    fn admit(&mut self, arrival: ArrivalId, Arrival { applicant, has_reservation, rejoin_key, link, .. }: Arrival) {
        if let Some(id) = self.live.members.slot_of(&applicant) {
            self.handle_disconnect(id, Goodbye::new(CloseCode::REPLACED, "a newer connection has taken this slot"));
            self.events.push_back(RoomEvent::Admitted { arrival, id });
            self.live.rejoin(id, rejoin_key, link);
        } else if has_reservation {
            let player = self.place_person(&applicant);
            self.events.push_back(RoomEvent::Admitted { arrival, id: player.id });
            self.add_member(&player, Arc::clone(&applicant.account), rejoin_key, link);
            self.add_guests(&player, applicant);
        } else {
            self.events.push_back(RoomEvent::Refused { arrival, goodbye: applicant.refusal() });
        }
    }

    /// Chooses a new person's id and team, after removing any bot that must make way. A player who left the current
    /// match gets its team back, and its line in the result.
    fn place_person(&mut self, applicant: &Applicant) -> Player {
        let player = self.live.members.place(applicant);
        if player.role != Role::Player {
            return player;
        }
        let team = self.stages.current().and_then(|current| current.team_of(&applicant.account)).or(player.team);
        if let Some(bot) = self.bots.as_ref().and_then(|bots| bots.bot_to_replace(&self.live, team)) {
            self.remove_bot(bot);
        }
        // The bot may have freed a lower id.
        let player = Player { team, ..self.live.members.place(applicant) };
        if let Some(current) = self.stages.current_mut() {
            current.note_return(&applicant.account, player.id);
        }
        player
    }

    /// Adds a person or a bot to the recording and to the room.
    fn add_member(&mut self, player: &Player, account: Arc<str>, rejoin_key: RejoinKey, link: Link) {
        if let Some(segments) = &mut self.segments {
            segments.join(player, &account, self.live.out.now());
        }
        self.live.join(player, account, rejoin_key, link);
    }

    /// Adds the guests of `applicant`, who has just joined as `owner`. They have the owner's account and team, and its
    /// name with a number.
    fn add_guests(&mut self, owner: &Player, mut applicant: Applicant) {
        applicant.team = owner.team;
        for number in (2..).take(applicant.guests.into()) {
            applicant.name = text::numbered_name(&owner.name, number);
            let guest = self.place_person(&applicant);
            if let Some(segments) = &mut self.segments {
                segments.join(&guest, &applicant.account, self.live.out.now());
            }
            self.live.join_guest(&guest, Arc::clone(&applicant.account), owner.id);
        }
    }

    /// Adds `bot` as a member with a perfect link, and starts its client.
    fn add_bot(&mut self, bot: &Player) {
        // No key opens a bot's slot, so its key need not be secret.
        self.add_member(bot, bot.name.as_str().into(), RejoinKey::default(), Conditions::default().link());
        if let Some(bots) = &mut self.bots {
            bots.start_client(&mut self.live, bot.id);
        }
    }

    fn remove_bot(&mut self, id: PlayerId) {
        self.handle_leave(id, Goodbye::new(CloseCode::LEFT, ""));
    }

    /// Stops sending to the member `id`, and tells the host to close the member's connection, if it has one.
    fn hang_up(&mut self, id: PlayerId, goodbye: Goodbye) {
        if let Some(unsent) = self.live.close_mailbox(id)
            && let Some(member) = self.live.members.get(id)
        {
            let account = Arc::clone(&member.account);
            self.events.push_back(RoomEvent::Disconnected { id, account, unsent, goodbye });
        }
    }
}
