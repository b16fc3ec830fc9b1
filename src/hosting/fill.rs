//! The server's own bots, which hold a room's empty slots. Each is a client like any other, with no socket.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::live::LiveRoom;
use super::members::{Applicant, Member};
use super::remote::Remote;
use crate::Rng;
use crate::geometry::Level;
use crate::mode::{Bot, Mode, Orders};
use crate::protocol::{Player, PlayerId};
use crate::sans_io::{Request, Status};
use crate::time::{TICK_RATE, Tick};

/// After a bot has failed, no other comes for this long.
const PAUSE_TICKS: u64 = 10 * TICK_RATE as u64;

/// A kind of room's `fill_with_bots`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filling {
    /// People and bots together.
    pub(crate) players: usize,
    pub(crate) orders: Orders,
}

/// What brings a room nearer to its number, with even teams.
#[derive(Debug, PartialEq)]
pub(crate) enum Turnover {
    Add(Player),
    Remove(PlayerId),
}

pub(crate) struct Fill {
    filling: Filling,
    mode: Arc<dyn Mode>,
    request: Request,
    bots: BTreeMap<PlayerId, Remote<Box<dyn Bot>>>,
    rng: Rng,
    /// How many there have been, so that each has a name of its own.
    count: u64,
    paused_until: Tick,
}

impl Fill {
    pub(crate) fn new(filling: Filling, mode: Arc<dyn Mode>, seed: u64) -> Fill {
        let (request, bots, rng) = (Request::new(""), BTreeMap::new(), Rng::new(seed));
        Fill { filling, mode, request, bots, rng, count: 0, paused_until: Tick(0) }
    }

    /// Spares the bots the download of a level.
    pub(crate) fn share(&self, level: Option<&Arc<Level>>) {
        level.inspect(|level| self.request.levels.keep(Arc::clone(level)));
    }

    /// The next change, if one is due. Bots come only while a person is in the room.
    pub(crate) fn due(&mut self, live: &LiveRoom) -> Option<Turnover> {
        let (members, now) = (&live.members, live.out.now());
        if self.filling.players == 0 || !members.has_a_person() {
            return None;
        }
        for (&id, bot) in &self.bots {
            if let Status::Closed(goodbye) = bot.driver.status() {
                tracing::error!(reason = goodbye.reason, "one of the room's own bots has failed");
                self.paused_until = now + PAUSE_TICKS;
                return Some(Turnover::Remove(id));
            }
        }
        let players = members.players().count();
        if players < self.filling.players && now >= self.paused_until {
            self.count += 1;
            let applicant = Applicant { name: format!("Bot {}", self.count), is_bot: true, ..Applicant::default() };
            return Some(Turnover::Add(members.place(&applicant)));
        }
        let (is_over, smallest) = (players > self.filling.players, members.team_sizes().min());
        let is_too_large = |size: usize| smallest.is_some_and(|smallest| size > smallest + 1);
        // As in nearly every tick, and then no bot need be ranked.
        if !is_over && !members.team_sizes().any(is_too_large) {
            return None;
        }
        let spare = Fill::most_dispensable(live, None)?;
        let is_uneven = spare.team.is_some_and(|team| is_too_large(members.team_size(team)));
        (is_over || is_uneven).then_some(Turnover::Remove(spare.id))
    }

    /// The bot that makes way for a person who is about to join `team`, if the room already has its number.
    pub(crate) fn making_way(&self, live: &LiveRoom, team: Option<u8>) -> Option<PlayerId> {
        let is_full = live.members.players().count() >= self.filling.players;
        Some(Fill::most_dispensable(live, team).filter(|_| is_full)?.id)
    }

    /// Makes the client of a member who has just joined as a bot.
    pub(crate) fn start(&mut self, live: &mut LiveRoom, id: PlayerId) {
        let (mode, seed) = (Arc::clone(&self.mode), self.rng.next_u64());
        let mut bot = Remote::new(self.request.clone(), move |welcome| mode.bot(welcome, seed), live.out.now());
        bot.greet(live, id);
        self.bots.insert(id, bot);
    }

    pub(crate) fn forget(&mut self, id: PlayerId) {
        self.bots.remove(&id);
    }

    /// Gives the room what the bots have sent. Call it before the room's tick.
    pub(crate) fn deliver(&mut self, live: &mut LiveRoom) {
        self.bots.iter_mut().for_each(|(&id, bot)| bot.deliver_uplink(live, id));
    }

    /// Gives each bot what the tick has for it, and a frame.
    pub(crate) fn play(&mut self, live: &mut LiveRoom) {
        let now = live.out.now();
        for (&id, remote) in &mut self.bots {
            remote.take_downlink(live, id, &mut self.rng);
            remote.frame(now, &mut self.rng, |bot| bot.act(&self.filling.orders, now.elapsed()));
        }
    }

    /// One of the largest team, were `joining` to have one more. Of those, it is the one with the lowest score.
    fn most_dispensable(live: &LiveRoom, joining: Option<u8>) -> Option<&Player> {
        let size = |team| live.members.team_size(team) + usize::from(Some(team) == joining);
        let rank = |bot: &&Member| {
            let Player { id, team, .. } = bot.player;
            (team.map(size), team == joining, Reverse(live.score(id)), id)
        };
        Some(&live.members.players().filter(|member| member.player.is_bot).max_by_key(rank)?.player)
    }
}
