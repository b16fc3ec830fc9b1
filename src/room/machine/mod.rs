//! The [`RoomMachine`], which makes every decision of one room and does no I/O.
//!
//! Its host owns the clock and the connections. The host feeds the machine through `handle_*`, and drains it through
//! `poll_*`. This file has the machine's state and the order of a tick. `membership.rs` has joining, level downloads
//! and leaving, and `matches.rs` starts and ends matches. The *host* is the code that drives a room and does its I/O,
//! such as the server's room task, and is never a player. A blueprint holds a room's checked rules and level for one
//! map.
//!
//! A *member* is a player or spectator who holds a slot, and an *arrival* is a client that is waiting to be let in. The
//! *mode* is the game's own rules. A *verdict* is the mode's decision on one pellet of a shot. To *drain* is to shut
//! the server down gracefully.

mod matches;
mod membership;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::arrival::{ArrivalId, WaitingArrival};
use super::bots::BotPool;
use super::config::{MapRotation, RoomConfig};
use super::download::DownloadLimits;
use super::event::{JudgedShot, RoomEvent};
use super::forfeit::Departures;
use super::live::LiveRoom;
use super::members::{Member, Members};
use super::segments::SegmentBuilder;
use super::stages::{Schedule, Stages};
use crate::mode::{Blueprint, Link, Phase};
use crate::protocol::{Goodbye, Malformed, PlayerId, Pong};
use crate::shots::TickVerdicts;
use crate::time::Tick;

/// The host's function that fills a buffer with random bytes. The room makes its match ids, and the seeds of its later
/// maps, from separate calls. Clients see match ids, so a server's function must not be predictable from its output.
pub(crate) type FillRandom = Box<dyn FnMut(&mut [u8]) + Send>;

/// The moment of one tick, on each of the three clocks that a room uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TickTime {
    pub(crate) tick: Tick,
    /// When the tick is due on the host's monotonic clock. Every other time that the host gives is on the same clock.
    pub(crate) due: Duration,
    /// The wall clock, in microseconds since 1970.
    pub(crate) wall_us: i64,
}

impl TickTime {
    /// Returns the moment of `tick` for a host that has no clock but its count of ticks.
    pub(crate) fn simulated(tick: Tick) -> TickTime {
        TickTime { tick, due: tick.elapsed(), wall_us: 0 }
    }
}

/// The state of the server around a room. The default is a server that is not stopping.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ServerStatus {
    /// The time by which every match must end, once the server has begun to drain.
    pub(crate) drain_deadline: Option<Duration>,
    /// Whether the server is draining or is about to. Nobody loses by forfeit while it is.
    pub(crate) is_stopping: bool,
}

/// The output of one tick for one connected member.
pub(crate) struct Transmit<'a> {
    /// The clock sync message that opens this tick's datagram. It is `None` if the member's link allows no datagram in
    /// this tick.
    pub(crate) pong: Option<Pong>,
    /// The mode's messages that follow the pong. The host must empty this buffer, whether or not it sends them.
    pub(crate) datagram: &'a mut Vec<u8>,
    /// The bytes that are waiting for the stream. The host removes the bytes that it sends, and the rest stay.
    pub(crate) stream: &'a mut Vec<u8>,
}

/// One room: its members, its arrivals, its bots, its mode and its matches.
///
/// The host runs each tick in these steps, and takes every [`poll_event`](Self::poll_event) after each step:
///
/// 1. Call [`begin_tick`](Self::begin_tick).
/// 2. Report what has happened since the last tick through the `handle_*` methods.
/// 3. Send levels with [`poll_arrival_download`](Self::poll_arrival_download) and
///    [`poll_member_download`](Self::poll_member_download). The host may also call these between ticks.
/// 4. Call [`run_tick`](Self::run_tick), and take every [`poll_shot`](Self::poll_shot).
/// 5. Send each member its [`poll_transmit`](Self::poll_transmit).
/// 6. Call [`end_tick`](Self::end_tick).
///
/// While the room [receives between ticks](Self::receives_between_ticks), the host may then pass on each message as it
/// arrives, call [`run_between_ticks`](Self::run_between_ticks), and send each member its
/// [`poll_datagram`](Self::poll_datagram).
///
/// A panic in the mode unwinds through these calls. After a panic, the host should only [`close`](Self::close) the
/// room.
pub(crate) struct RoomMachine {
    /// The mode's room, the members and their mailboxes. Clients in the room's own process use it directly.
    pub(crate) live: LiveRoom,
    maps: Arc<dyn MapRotation>,
    map_changes: usize,
    /// Whether the room starts and ends its own matches, by the schedule in `stages`.
    is_scheduled: bool,
    stages: Stages,
    /// The players who have left the match since the last tick.
    departures: Departures,
    /// The clients that are downloading the level before they are let in. The host's limit on connections bounds them.
    arrivals: BTreeMap<ArrivalId, WaitingArrival>,
    next_arrival: ArrivalId,
    download_limits: DownloadLimits,
    bots: Option<BotPool>,
    is_recorded: bool,
    /// The recording of the current match, if there is one.
    segments: Option<SegmentBuilder>,
    events: VecDeque<RoomEvent>,
    shots: VecDeque<JudgedShot>,
    fill_random: FillRandom,
    /// The moment of the current tick.
    time: TickTime,
    /// The wall clock when the room opened, in microseconds since 1970.
    opened_us: i64,
}

impl RoomMachine {
    /// Opens a room on its first map at the moment `opened`. `seed` seeds the mode's first room, and the bots.
    pub(crate) fn new(config: RoomConfig, opened: TickTime, seed: u64, fill_random: FillRandom) -> RoomMachine {
        let blueprint = config.maps.blueprint(0);
        let mut live =
            LiveRoom::new(config.maps.open(0, seed), config.welcome, blueprint.teams, config.chat_per_minute);
        live.out.now = opened.tick;
        let bots = config.bots.map(|(bot_fill, mode)| BotPool::new(bot_fill, mode, !seed));
        if let Some(bots) = &bots {
            bots.share_level(blueprint.level.as_ref());
        }
        RoomMachine {
            live,
            departures: Departures::new(blueprint),
            maps: config.maps,
            map_changes: 0,
            is_scheduled: config.schedule.is_some(),
            stages: Stages::new(config.schedule.unwrap_or(Schedule::MANUAL), opened.due),
            arrivals: BTreeMap::new(),
            next_arrival: ArrivalId::default(),
            download_limits: config.downloads,
            bots,
            is_recorded: config.is_recorded,
            segments: None,
            events: VecDeque::new(),
            shots: VecDeque::new(),
            fill_random,
            time: opened,
            opened_us: opened.wall_us,
        }
    }

    /// Moves the room's clock to `time`. After a stall of the host, that can be many ticks on.
    pub(crate) fn begin_tick(&mut self, time: TickTime) {
        self.time = time;
        self.live.out.now = time.tick;
        if let Some(segments) = &mut self.segments {
            self.events.extend(segments.before_tick(&mut self.live.out).map(RoomEvent::SegmentRecorded));
        }
    }

    /// Takes the latest measurements of the path to the member `id`. The room fills in the link's backlog (the stream
    /// bytes that are still unsent) itself.
    pub(crate) fn handle_link(&mut self, id: PlayerId, link: Link) {
        if let Some(mailbox) = self.live.out.mailbox(id) {
            mailbox.link = Link { backlog_bytes: mailbox.events.len(), ..link };
        }
    }

    /// Takes a datagram, or whole messages from the stream, that came from the member `id` at the time `arrived`. If a
    /// message is malformed, the messages after it are dropped.
    pub(crate) fn handle_messages(
        &mut self,
        id: PlayerId,
        messages: &[u8],
        arrived: Duration,
    ) -> Result<(), Malformed> {
        self.live.receive(id, messages, arrived)
    }

    /// Runs the tick that [`begin_tick`](Self::begin_tick) began.
    ///
    /// An empty room calls `stop_reservations` before it closes itself. That function must stop the host from reserving
    /// places in the room, or return false if a place is already reserved.
    pub(crate) fn run_tick(&mut self, server: ServerStatus, stop_reservations: impl FnOnce() -> bool) {
        self.admit_ready_arrivals();
        self.remove_expired_members();
        self.update_bots();
        self.welcome_loaded_members();
        let scheduled_end = self.advance_stage(server, stop_reservations);
        let phase = self.live.tick();
        self.record_tick();
        self.collect_reports();
        // The mode's own reason comes first, because its last players may have finished the match as they left.
        let end = if let Phase::Over(reason) = phase { Some(reason) } else { scheduled_end };
        if let Some(reason) = end {
            self.end_match(self.departures.reason_to_publish(reason, server.is_stopping));
            self.collect_reports();
        }
        self.departures = Departures::new(self.blueprint());
    }

    /// Returns this tick's output for the member `id`, if that member is connected. Call this once a tick for each
    /// member.
    pub(crate) fn poll_transmit(&mut self, id: PlayerId) -> Option<Transmit<'_>> {
        let pings = self.live.members.get_mut(id)?.pings_mut()?;
        let mailbox = self.live.out.mailbox(id)?;
        let pong = (mailbox.link.datagram_bytes > 0).then(|| pings.next_pong(self.time.tick, self.time.due));
        Some(Transmit { pong, datagram: &mut mailbox.datagram, stream: &mut mailbox.events })
    }

    /// Runs one frame of each of the room's own bots. This comes last, so that the bots delay nobody's datagram.
    pub(crate) fn end_tick(&mut self) {
        if let Some(bots) = &mut self.bots {
            bots.run_frames(&mut self.live);
        }
    }

    /// Returns whether the room has nothing to do but wait for players, so that the host may skip ticks. Call this
    /// after [`run_tick`](Self::run_tick), and before the tick's output has been taken.
    pub(crate) fn is_idle(&mut self) -> bool {
        let LiveRoom { room, members, out, .. } = &mut self.live;
        let mut is_quiet = |member: &Member| {
            let has_events = out.mailbox(member.player.id).is_some_and(|mailbox| !mailbox.events.is_empty());
            !(member.player.is_bot || member.is_loading() || has_events)
        };
        self.stages.is_waiting() && self.arrivals.is_empty() && room.is_idle() && members.iter().all(&mut is_quiet)
    }

    /// Returns whether the mode wants its messages as they arrive, which it can ask for during a match.
    pub(crate) fn receives_between_ticks(&self) -> bool {
        self.blueprint().receives_between_ticks && self.match_id().is_some()
    }

    /// Lets the mode act on the messages that have come since the last tick.
    pub(crate) fn run_between_ticks(&mut self) {
        self.live.room.between_ticks(&mut self.live.out);
        if let Some(segments) = &mut self.segments {
            segments.between_ticks(&mut self.live.out);
        }
    }

    /// Returns the messages that the mode has written between ticks for a datagram to the member `id`, if there are
    /// any. The host must empty this buffer, whether or not it sends them.
    pub(crate) fn poll_datagram(&mut self, id: PlayerId) -> Option<&mut Vec<u8>> {
        Some(&mut self.live.out.mailbox(id)?.datagram).filter(|messages| !messages.is_empty())
    }

    /// Returns the next event that the host must act on.
    pub(crate) fn poll_event(&mut self) -> Option<RoomEvent> {
        self.events.pop_front()
    }

    /// Returns the next verdict that the mode has given.
    pub(crate) fn poll_shot(&mut self) -> Option<JudgedShot> {
        self.shots.pop_front()
    }

    /// Iterates over the mode's counters that have grown since the last call, each with its name and its growth.
    pub(crate) fn poll_counts(&mut self) -> impl Iterator<Item = (&'static str, u64)> {
        self.live
            .out
            .all_counters_mut()
            .filter(|(_, amount)| **amount > 0)
            .map(|(name, amount)| (name, std::mem::take(amount)))
    }

    /// Returns the current tick.
    pub(crate) fn now(&self) -> Tick {
        self.live.out.now()
    }

    pub(crate) fn members(&self) -> &Members {
        &self.live.members
    }

    /// Iterates over the clients that are downloading the level before they are let in.
    pub(crate) fn arrivals(&self) -> impl Iterator<Item = (ArrivalId, &WaitingArrival)> {
        self.arrivals.iter().map(|(&id, waiting)| (id, waiting))
    }

    /// Returns a player's score. It is `None` if the player sits the current match out, or is not on its map yet.
    pub(crate) fn score(&self, id: PlayerId) -> Option<i32> {
        self.live.score(id)
    }

    /// Returns the blueprint of the current map.
    pub(crate) fn blueprint(&self) -> &Blueprint {
        self.maps.blueprint(self.map_changes)
    }

    /// Returns the name of the room's stage, such as `waiting` or `playing`, as the admin API's `/rooms` shows it.
    pub(crate) fn stage_name(&self) -> &'static str {
        self.stages.name()
    }

    /// Returns the id of the match that is being played, if one is.
    pub(crate) fn match_id(&self) -> Option<&Arc<str>> {
        self.stages.current().map(|current| &current.id)
    }

    /// Returns the close code and reason for the room's clients, once the room has closed. The host must then stop
    /// ticking, and call [`dismiss_everyone`](Self::dismiss_everyone).
    pub(crate) fn closing_goodbye(&self) -> Option<&Goodbye> {
        self.stages.goodbye()
    }

    /// Adds this tick's records and changes of team to the recording, if there is one.
    fn record_tick(&mut self) {
        if let Some(segments) = &mut self.segments {
            for player in &self.live.moved_players {
                segments.change_team(player);
            }
            segments.after_tick(&mut self.live.out);
        }
    }

    /// Adds the verdicts and counts that the mode has reported to the members' statistics, and queues the verdicts for
    /// the host.
    fn collect_reports(&mut self) {
        let LiveRoom { members, out, .. } = &mut self.live;
        for (verdict, hitboxes) in TickVerdicts::of(out).drain(..) {
            // A blast has a further verdict for each further victim, and all of them share the first one's rewind.
            if let Some(shooter) = members.get_mut(verdict.shooter).filter(|_| verdict.further == 0) {
                shooter.rewinds.add(&verdict);
            }
            let account_of = |id| members.get(id).map(|member| Arc::clone(&member.account));
            self.shots.push_back(JudgedShot {
                match_id: self.stages.current().map(|current| Arc::clone(&current.id)),
                account: account_of(verdict.shooter),
                subject_account: verdict.subject().and_then(|(body, _)| account_of(body.id)),
                verdict,
                hitboxes,
            });
        }
        for member in members.iter_mut() {
            let Some(mailbox) = out.mailbox(member.player.id) else { continue };
            for (name, amount) in mailbox.counters.0.drain(..) {
                member.counts.add(name, amount);
            }
        }
    }
}
