//! The server's own bots, which hold a room's empty slots until people come.
//!
//! Each bot is a client like any other, but runs inside the room with no socket. The `RoomMachine` (a room's logic,
//! with no I/O) asks the [`BotPool`] which bot should join or leave next, and has the pool run the bots in each tick. A
//! `LiveRoom` holds the game mode's room, its members (players and spectators) and their outgoing messages.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::live::LiveRoom;
use super::local_client::LocalClient;
use super::members::{Applicant, Member};
use crate::Rng;
use crate::geometry::Level;
use crate::mode::{Bot, Mode, Orders, SharedWork};
use crate::protocol::{Player, PlayerId};
use crate::sans_io::{Request, Status};
use crate::time::{TICK_RATE, Tick};

/// After a bot has failed, no other bot joins for this long.
const PAUSE_AFTER_FAILURE_TICKS: u64 = 10 * TICK_RATE as u64;

/// A room's settings for `fill_with_bots`.
#[derive(Clone, Debug, Default)]
pub(crate) struct BotFill {
    /// The number of players that the room should have, counting people and bots together. With 0, no bot joins.
    pub(crate) players: usize,
    /// How the bots move and aim.
    pub(crate) orders: Orders,
}

/// One change that brings a room nearer to its number of players, with even teams.
#[derive(Debug, PartialEq)]
pub(super) enum BotChange {
    Add(Player),
    Remove(PlayerId),
}

/// The bots of one room.
pub(super) struct BotPool {
    bot_fill: BotFill,
    mode: Arc<dyn Mode>,
    /// The join request that every bot clones, so that all of the bots share one cache of levels.
    request: Request,
    bots: BTreeMap<PlayerId, LocalClient<Box<dyn Bot>>>,
    rng: Rng,
    /// How many bots have ever joined, which gives each bot a name of its own.
    joined_count: u64,
    /// No bot joins before this tick.
    paused_until: Tick,
}

impl BotPool {
    pub(super) fn new(mut bot_fill: BotFill, mode: Arc<dyn Mode>, seed: u64) -> BotPool {
        bot_fill.orders.shared_work = Some(SharedWork::default());
        BotPool {
            bot_fill,
            mode,
            request: Request::new(""),
            bots: BTreeMap::new(),
            rng: Rng::new(seed),
            joined_count: 0,
            paused_until: Tick(0),
        }
    }

    /// Puts `level` in the bots' cache, so that they need not download it.
    pub(super) fn share_level(&self, level: Option<&Arc<Level>>) {
        if let Some(level) = level {
            self.request.levels.keep(Arc::clone(level));
        }
    }

    /// Returns the next bot that should join or leave, if any should. Nothing changes while no person is in the room.
    pub(super) fn next_change(&mut self, live: &LiveRoom) -> Option<BotChange> {
        let members = &live.members;
        if self.bot_fill.players == 0 || !members.has_a_person() {
            return None;
        }
        for (&id, bot) in &self.bots {
            if let Status::Closed(goodbye) = bot.driver.status() {
                tracing::error!(reason = goodbye.reason, "one of the room's own bots has failed");
                self.paused_until = live.out.now() + PAUSE_AFTER_FAILURE_TICKS;
                return Some(BotChange::Remove(id));
            }
        }
        let players = members.players().count();
        if players < self.bot_fill.players && live.out.now() >= self.paused_until {
            self.joined_count += 1;
            let name = format!("Bot {}", self.joined_count);
            return Some(BotChange::Add(members.place(&Applicant { name, is_bot: true, ..Applicant::default() })));
        }
        let has_too_many = players > self.bot_fill.players;
        let smallest_team = members.team_sizes().min();
        let is_too_large = |size: usize| smallest_team.is_some_and(|smallest| size > smallest + 1);
        // Nearly every tick returns here, and so does not rank the bots.
        if !has_too_many && !members.team_sizes().any(is_too_large) {
            return None;
        }
        let spare = most_dispensable_bot(live, None)?;
        let is_uneven = spare.team.is_some_and(|team| is_too_large(members.team_size(team)));
        (has_too_many || is_uneven).then_some(BotChange::Remove(spare.id))
    }

    /// Returns the bot that must leave for a person who is about to join `team`, if the room has enough players. `team`
    /// is `None` if the person has no team.
    pub(super) fn bot_to_replace(&self, live: &LiveRoom, team: Option<u8>) -> Option<PlayerId> {
        let has_enough = live.members.players().count() >= self.bot_fill.players;
        Some(most_dispensable_bot(live, team).filter(|_| has_enough)?.id)
    }

    /// Makes the client for the member `id`, who has just joined as a bot.
    pub(super) fn start_client(&mut self, live: &mut LiveRoom, id: PlayerId) {
        let mode = Arc::clone(&self.mode);
        let seed = self.rng.next_u64();
        let mut bot = LocalClient::new(self.request.clone(), move |welcome| mode.bot(welcome, seed), live.out.now());
        bot.take_welcome(live, id);
        self.bots.insert(id, bot);
    }

    /// Drops the client of the member `id`, if that member is a bot.
    pub(super) fn drop_client(&mut self, id: PlayerId) {
        self.bots.remove(&id);
    }

    /// Gives the room the messages that the bots have sent. Call this before the mode's tick.
    pub(super) fn deliver_uplinks(&mut self, live: &mut LiveRoom) {
        for (&id, bot) in &mut self.bots {
            bot.deliver_uplink(live, id);
        }
    }

    /// Gives each bot the room's messages of this tick, and runs one frame of the bot.
    pub(super) fn run_frames(&mut self, live: &mut LiveRoom) {
        let now = live.out.now();
        self.bot_fill.orders.shared_work.iter().for_each(SharedWork::reset);
        for (&id, client) in &mut self.bots {
            client.take_downlink(live, id, &mut self.rng);
            client.run_frame(now, &mut self.rng, |bot| bot.act(&self.bot_fill.orders, now.elapsed()));
        }
    }
}

/// Returns the bot with the lowest score on the largest team. The team `joining` counts as one player larger. Returns
/// `None` if the room has no bot.
fn most_dispensable_bot(live: &LiveRoom, joining: Option<u8>) -> Option<&Player> {
    let size = |team| live.members.team_size(team) + usize::from(Some(team) == joining);
    let rank = |bot: &&Member| {
        let Player { id, team, .. } = bot.player;
        (team.map(size), team == joining, Reverse(live.score(id)), id)
    };
    Some(&live.members.players().filter(|member| member.player.is_bot).max_by_key(rank)?.player)
}
