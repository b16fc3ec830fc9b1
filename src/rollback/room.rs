//! The server's side of a rollback match, shared by the modes `Refereed` and `Relay`.
//!
//! The room forwards each player's input to the others as it arrives, and confirms a frame once all of its inputs are
//! in. An input that is overdue for too long is replaced, so a slow player never stalls the others. The room reports a
//! desync when a client's checksum is wrong. It handles inputs only as bytes, and leaves their meaning to an
//! [`Authority`]. A seat is one player's slot in a match.
//!
//! A *refereed* room simulates the game, and a *relay* room does not. The room sends `Begin` to start or restart a
//! client, and a client sends `Inputs`, `Ack` (its newest confirmed frame, with checksums) and `Finish` (its report of
//! the result). The `Outbox` collects the room's messages, counters and recording. A recording is cut into segments of
//! about a second, and each starts with a key frame, from which a replay can start.

use std::collections::BTreeMap;

use super::authority::Authority;
use super::desync::StateCollector;
use super::feed::FrameFeed;
use super::input_log::InputLog;
use super::seat::{CoopSettings, MAX_EARLY_FRAMES, Seat, Seats};
use super::time_sync::TimeSync;
use super::wire::{Ack, Begin, Bytes, ClientMessage, Desync, Finish, Inputs, checksum_of, tag};
use super::{Frame, RawInput, record};
use crate::Rng;
use crate::mode::{Outbox, Phase, Room};
use crate::protocol::{EndReason, Malformed, Message, Player, PlayerId};
use crate::time::{TICK_RATE, Tick};

/// The delay before a match's frame 0, or before a drop-in player's first frame. It allows for `Begin` to reach a
/// distant player, and for that player's first input to come back.
const COUNTDOWN_TICKS: u64 = 45;
/// The most frames that are confirmed in one tick, while the room catches up after the server has stalled.
const MAX_CATCH_UP_FRAMES: u32 = 64;
/// How many frames ahead of the room's clock an input can become final. An earlier input waits, so that no client can
/// hurry a match. A client at 15 frames a second sends its inputs four frames early.
const MAX_FRAMES_AHEAD_OF_CLOCK: u32 = 6;
/// How many frames of the input log a refereed room keeps. A client that needs older frames is sent a state instead.
const KEPT_LOG_FRAMES: usize = 512;
const MAX_LOGGED_DESYNCS_PER_MATCH: u32 = 8;

/// The reason that the room's code is running. Only a tick enforces deadlines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    /// A tick is due.
    Tick,
    /// A message has arrived between two ticks.
    BetweenTicks,
}

/// A player or spectator in the room.
struct RoomClient {
    /// The client's name, for the log.
    name: String,
    /// The players whose inputs the client sends: its own, and then its guests. A spectator has none.
    players: Vec<PlayerId>,
    /// Whether the client is one of the server's own bots.
    is_bot: bool,
    /// The number of the latest `Begin` that was sent to the client. The room ignores an `Ack` or a `Finish` of another
    /// epoch.
    epoch: u8,
    /// The sender of the client's confirmed frames. It is `None` until the client has been sent a `Begin` for this
    /// match on its present connection.
    feed: Option<FrameFeed>,
}

/// The match that is being played, or else the previous match, whose final frames may still need to be sent.
#[derive(Default)]
struct MatchState {
    is_playing: bool,
    /// The reason that the match is over, from its last frame until the server stops the match.
    outcome: Option<EndReason>,
    /// The tick of frame 0.
    origin: Tick,
    seed: u64,
    seats: Seats,
    log: InputLog,
    /// Whether the recording has a key frame of this match yet.
    has_recorded_key: bool,
    /// How many desyncs of this match have been written to the server's log.
    logged_desyncs: u32,
    /// The states of the match's first desync between two players, if there has been one.
    desync_states: Option<StateCollector>,
    /// The earliest tick at which a `Begin` may be sent. It is set when the state was too large to send.
    next_begin_tick: Tick,
}

/// A room that plays one rollback match after another, under the authority `A`.
pub(super) struct RollbackRoom<A> {
    authority: A,
    /// The number of seats.
    players: usize,
    /// Whether players can drop in to a match in progress, and whether one player can play on alone.
    coop: CoopSettings,
    /// The source of each match's seed.
    seed_rng: Rng,
    clients: BTreeMap<PlayerId, RoomClient>,
    time_sync: TimeSync,
    current: MatchState,
    /// A reused buffer for the encoded inputs of the frame that is being confirmed.
    row: Vec<u8>,
}

impl<A: Authority> RollbackRoom<A> {
    /// Creates a room with `players` seats. `seed` determines the seeds of all of the room's matches.
    pub(super) fn new(authority: A, players: usize, coop: CoopSettings, time_sync: TimeSync, seed: u64) -> Self {
        RollbackRoom {
            authority,
            players,
            coop,
            seed_rng: Rng::new(seed),
            clients: BTreeMap::new(),
            time_sync,
            current: MatchState::default(),
            row: Vec::new(),
        }
    }

    /// Seats `player`, whose inputs `client` sends, in the next match. In a drop-in match, the player takes the seat of
    /// its id after a countdown.
    fn add_player(&mut self, player: PlayerId, client: PlayerId, out: &mut Outbox) {
        let Some(room_client) = self.clients.get_mut(&client).filter(|_| player.slot() < self.players) else { return };
        room_client.players.push(player);
        out.count_for(client, "late_inputs", 0);
        out.count_for(client, "replaced_inputs", 0);
        let MatchState { is_playing, origin, seats, log, .. } = &mut self.current;
        if *is_playing && self.coop.drop_in {
            let seated_from =
                seats.newest_finalised_frame().max(Frame::at(out.now(), *origin)) + COUNTDOWN_TICKS as u32;
            seats.all[player.slot()].hand_over(player, client, seated_from, log.confirmed_frame());
            self.authority.reseat(player);
        }
    }

    /// Stores the inputs that the client `from` has sent for one of its seats. The first copy of each input wins. An
    /// input that has been replaced is ignored, and an input that is too early is counted as refused.
    fn receive_inputs(&mut self, from: PlayerId, inputs: &Inputs<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        let MatchState { is_playing, origin, seats, log, .. } = &mut self.current;
        let seat = seats.all.get_mut(usize::from(inputs.seat));
        let Some(seat) = seat.filter(|seat| seat.client == Some(from) && *is_playing) else { return Ok(()) };
        inputs.try_for_each(|tick, input| {
            let frame = Frame::at(tick, *origin);
            if frame > log.confirmed_frame() + MAX_EARLY_FRAMES {
                out.count("refused_inputs", 1);
            } else if seat.needs_input(frame) {
                self.authority.check_input(input)?;
                seat.store_input(frame, RawInput::new(input).ok_or(Malformed)?);
            }
            Ok(())
        })
    }

    /// Passes an `Ack` of the current epoch to the client's feed, and reports any desync that the feed finds.
    fn receive_ack(&mut self, from: PlayerId, ack: &Ack<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        let client = self.clients.get_mut(&from).filter(|client| client.epoch == ack.epoch);
        let Some(feed) = client.and_then(|client| client.feed.as_mut()) else { return Ok(()) };
        self.time_sync.note_phase(from, ack.phase);
        if let Some(desync) = feed.receive_ack(ack, self.current.seats.taken(from).is_some(), &mut self.current.log)? {
            self.report_desync(&desync, out);
        }
        Ok(())
    }

    /// Checks a seated player's report of the result, and passes the report to the authority.
    fn receive_finish(&mut self, from: PlayerId, finish: Finish) -> Result<(), Malformed> {
        let has_begun =
            self.clients.get(&from).is_some_and(|client| client.epoch == finish.epoch && client.feed.is_some());
        if has_begun && self.current.is_playing && self.current.seats.taken(from).is_some() {
            if finish.scores.len() != self.players || finish.frame > self.current.log.confirmed_frame() {
                return Err(Malformed);
            }
            self.authority.receive_result(from, finish);
        }
        Ok(())
    }

    /// Counts, records and logs a desync, and tells the clients that are involved.
    fn report_desync(&mut self, desync: &Desync, out: &mut Outbox) {
        let Desync { frame, player, other } = *desync;
        out.count("desyncs", 1);
        record::write_desync(out, desync);
        out.event(player, tag::DESYNC, desync);
        // When two players disagree, the server cannot know which is wrong, so it tells both. A player is not told
        // about a spectator's desync.
        let is_seated = |id: PlayerId| self.current.seats.taken(id).is_some();
        if let Some(other) = other.filter(|&other| other != player && is_seated(other) && is_seated(player)) {
            out.event(other, tag::DESYNC, desync);
            self.current.desync_states.get_or_insert_with(|| StateCollector::new(frame, [player, other]));
        }
        if self.current.logged_desyncs < MAX_LOGGED_DESYNCS_PER_MATCH {
            self.current.logged_desyncs += 1;
            let name = self.clients.get(&player).map_or("", |client| &client.name);
            let against = other.map_or("the referee".into(), |other| format!("player {other}"));
            tracing::warn!(player = player.0, name, frame = frame.0, against, "desync");
        }
    }

    /// Records a key frame if this tick opens a segment of the recording, or if the match has no key frame yet.
    fn record_key_if_due(&mut self, out: &mut Outbox) {
        let MatchState { origin, seed, ref log, ref mut has_recorded_key, .. } = self.current;
        if out.is_key_frame() || (out.is_recording() && !*has_recorded_key) {
            *has_recorded_key = true;
            let state = self.authority.state();
            let state = state.as_deref().map(Bytes);
            record::write_key(
                out,
                &record::Key { origin, seed, players: self.players as u8, frame: log.confirmed_frame(), state },
            );
        }
    }

    /// Measures the path to each seated client, and updates the clock offsets that keep the players on the same frame.
    fn update_time_sync(&mut self, out: &Outbox) {
        for (&id, client) in &self.clients {
            if let Some(link) = out.link(id).filter(|_| self.current.seats.taken(id).is_some()) {
                self.time_sync.measure(id, link.rtt, client.is_bot, out.now());
            }
        }
        self.time_sync.update(out.now() < self.current.origin);
    }

    /// Makes the inputs that have arrived final, and confirms each frame that then has all of its inputs. In a tick,
    /// also replaces the inputs that are too late. If the match ends, stops there and notes the reason.
    fn confirm_frames(&mut self, moment: Moment, out: &mut Outbox) {
        // If too few players remain, end the match before confirming another frame. The game could score an empty
        // seat as a knock-out in that frame.
        if self.current.outcome.is_none() && !self.current.seats.has_quorum() {
            self.current.outcome = self.outcome();
        }
        if self.current.outcome.is_some() {
            return;
        }
        self.finalise_inputs(moment, out.now());
        for frame in self.current.log.confirmed_frame().through(self.current.seats.complete_frame()) {
            self.confirm_frame(frame, out);
            self.current.outcome = self.outcome();
            if self.current.outcome.is_some() {
                return;
            }
        }
        self.current.outcome = self.outcome();
    }

    /// Makes as many of each seat's inputs final as it can at the tick `now`.
    fn finalise_inputs(&mut self, moment: Moment, now: Tick) {
        let MatchState { origin, ref mut seats, ref log, .. } = self.current;
        let limit = log.confirmed_frame() + MAX_CATCH_UP_FRAMES;
        let clock_frame = Frame::at(now, origin).min(limit);
        let horizon = Frame::at(now + MAX_FRAMES_AHEAD_OF_CLOCK.into(), origin).min(limit);
        for seat in &mut seats.all {
            seat.fill_empty_frames(clock_frame);
            seat.accept_arrived_inputs(horizon);
            if let Some(client) = seat.client.filter(|_| moment == Moment::Tick) {
                let overdue_frame = Frame::at(now - self.time_sync.overdue_ticks(client), origin).min(limit);
                seat.replace_overdue_inputs(overdue_frame, self.time_sync.grace_ticks(client));
                seat.accept_arrived_inputs(horizon);
            }
        }
        // An empty seat never holds a frame up.
        let newest = seats.newest_finalised_frame();
        seats.all.iter_mut().for_each(|seat| seat.fill_empty_frames(newest));
    }

    /// Steps the authority with every seat's final input for `frame`, and adds the frame to the recording and the input
    /// log.
    fn confirm_frame(&mut self, frame: Frame, out: &mut Outbox) {
        self.row.clear();
        for (player, seat) in (0..).map(PlayerId).zip(&mut self.current.seats.all) {
            let cell = seat.cell(frame);
            cell.put(&mut self.row);
            let client = seat.client.unwrap_or(player);
            if cell.replaced {
                out.count_for(client, "replaced_inputs", 1);
            }
            if cell.late {
                out.count_for(client, "late_inputs", 1);
            }
            seat.release(frame);
        }
        let hash = self.authority.step(frame, &self.row);
        record::write_step(out, frame, &self.row, hash);
        self.current.log.push(&self.row, hash.map(checksum_of));
        if A::SIMULATES {
            self.current.log.trim(KEPT_LOG_FRAMES);
        }
    }

    /// Returns the reason that the match is over: the authority's reason, or `LIMIT` (played to its end) if frame
    /// numbers have run out. Returns `None` while the match goes on.
    fn outcome(&mut self) -> Option<EndReason> {
        let current = &self.current;
        let is_out_of_frames = current.log.confirmed_frame() == Frame(u32::MAX);
        self.authority.outcome(&current.seats, &current.log).or(is_out_of_frames.then_some(EndReason::LIMIT))
    }

    /// Sends a `Begin` to each client that needs to start or restart.
    fn begin_clients(&mut self, out: &mut Outbox) {
        let MatchState { origin, seed, ref log, .. } = self.current;
        // The state is serialised at most once in a tick, however many clients need it.
        let mut cached_state = None;
        for (&id, client) in &mut self.clients {
            let needs_begin = client.feed.as_ref().is_none_or(|feed| A::SIMULATES && feed.needs_state(log, out));
            if needs_begin && out.link(id).is_some() && out.now() >= self.current.next_begin_tick {
                let state = cached_state.get_or_insert_with(|| self.authority.state());
                let seats =
                    || client.players.iter().filter_map(|&player| Some((player, self.current.seats.taken(player)?)));
                let seat_numbers = Vec::from_iter(seats().map(|(player, _)| player.0 as u8));
                let replaced = seats().map(|(_, seat)| seat.replaced_inputs).fold(0, u32::saturating_add);
                // A relay room's client replays the match from frame 0, and counts its replaced inputs on the way.
                let begin = Begin {
                    epoch: client.epoch.wrapping_add(1),
                    origin,
                    seed,
                    seats: Bytes(&seat_numbers),
                    frame: if A::SIMULATES { log.confirmed_frame() } else { Frame(0) },
                    replaced: if A::SIMULATES { replaced } else { 0 },
                    state: state.as_deref().map(Bytes),
                    seated_from: seats().next().map_or(Frame(0), |(_, seat)| seat.seated_from),
                    clock_offset: self.time_sync.clock_offset(id),
                };
                if out.try_event(id, tag::BEGIN, &begin) {
                    client.epoch = begin.epoch;
                    client.feed = Some(FrameFeed::new(id, begin.epoch, begin.frame, out.now()));
                } else {
                    // The state is too large to send. It may shrink, so try again in a second.
                    self.current.next_begin_tick = out.now() + TICK_RATE.into();
                }
            }
        }
    }

    /// Sends clients the inputs that they may lack. A tick sends to every client. Between ticks, the room sends only to
    /// the players for whom there is something new.
    fn send_inputs(&mut self, moment: Moment, out: &mut Outbox) {
        let MatchState { is_playing, outcome, ref seats, ref log, .. } = self.current;
        let confirmed = log.confirmed_frame();
        for (&id, client) in &mut self.clients {
            let Some(feed) = &mut client.feed else { continue };
            if moment == Moment::BetweenTicks && !(seats.taken(id).is_some() && feed.has_news(seats, confirmed)) {
                continue;
            }
            feed.send(log, out);
            // Inputs after the match's last frame would let a client confirm a frame that the room never will.
            if is_playing && outcome.is_none() {
                feed.forward(seats, confirmed, self.time_sync.clock_offset(id), out);
            }
        }
    }
}

impl<A: Authority> Room for RollbackRoom<A> {
    fn join(&mut self, player: &Player, out: &mut Outbox) {
        let client =
            RoomClient { name: player.name.clone(), players: Vec::new(), is_bot: player.is_bot, epoch: 0, feed: None };
        self.clients.insert(player.id, client);
        self.add_player(player.id, player.id, out);
    }

    fn join_guest(&mut self, guest: &Player, owner: PlayerId, out: &mut Outbox) {
        self.add_player(guest.id, owner, out);
    }

    /// Removes a client or a guest for good. Its seat is empty from the frame after its last final input.
    fn leave(&mut self, id: PlayerId, _: &mut Outbox) {
        self.clients.remove(&id);
        self.time_sync.remove(id);
        if let Some(seat) = self.current.seats.all.get_mut(id.slot()) {
            seat.client = None;
        }
    }

    /// Drops the feed of a client that has reconnected, so that the client is sent a new `Begin`.
    fn reconnect(&mut self, id: PlayerId, _: &mut Outbox) {
        if let Some(client) = self.clients.get_mut(&id) {
            client.feed = None;
        }
    }

    /// Starts a match with a new seed, and seats the players who are present. Frame 0 follows a countdown.
    fn start(&mut self, out: &mut Outbox) {
        let client_of =
            |player| self.clients.iter().find(|(_, client)| client.players.contains(&player)).map(|(&id, _)| id);
        let seats = (0..self.players as u16).map(PlayerId).map(|player| Seat::new(player, client_of(player))).collect();
        // A relay room's clients may be written in different languages, and JavaScript's integer operators have only
        // 32 bits.
        let seed_mask = if A::SIMULATES { u64::MAX } else { u32::MAX.into() };
        let seed = self.seed_rng.next_u64() & seed_mask;
        let origin = out.now() + COUNTDOWN_TICKS;
        self.current =
            MatchState { is_playing: true, origin, seed, seats: Seats::new(seats, self.coop), ..MatchState::default() };
        self.clients.values_mut().for_each(|client| client.feed = None);
        self.authority.start(seed);
    }

    /// Ends the match, and sends each client its remaining frames and the number of the last frame.
    fn stop(&mut self, out: &mut Outbox) {
        self.current.is_playing = false;
        for (&id, client) in &mut self.clients {
            if let Some(feed) = &mut client.feed {
                // Send the last frames reliably, because the next match may start, or the room may close, before
                // another datagram arrives.
                feed.send_by_stream(&self.current.log, out);
                out.event(id, tag::END, &self.current.log.confirmed_frame());
            }
        }
    }

    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        match ClientMessage::decode(message)? {
            ClientMessage::Inputs(inputs) => self.receive_inputs(from, &inputs, out),
            ClientMessage::Ack(ack) => self.receive_ack(from, &ack, out),
            ClientMessage::Finish(finish) => self.receive_finish(from, finish),
            ClientMessage::StatePiece(piece) => {
                self.current.desync_states.as_mut().map_or(Ok(()), |states| states.receive(from, &piece, out))
            }
        }
    }

    /// Enforces the deadlines, sends every client its inputs, and returns whether the match is over.
    fn tick(&mut self, out: &mut Outbox) -> Phase {
        if self.current.is_playing {
            self.record_key_if_due(out);
            self.update_time_sync(out);
            self.confirm_frames(Moment::Tick, out);
            self.begin_clients(out);
        }
        self.send_inputs(Moment::Tick, out);
        self.current.outcome.filter(|_| self.current.is_playing).map_or(Phase::Playing, Phase::Over)
    }

    /// Forwards the inputs that have just arrived.
    fn between_ticks(&mut self, out: &mut Outbox) {
        if self.current.is_playing {
            self.confirm_frames(Moment::BetweenTicks, out);
            self.send_inputs(Moment::BetweenTicks, out);
        }
    }

    /// Returns whether no match is running, and no client still needs frames of the last one.
    fn is_idle(&self) -> bool {
        let mut feeds = self.clients.values().filter_map(|client| client.feed.as_ref());
        !self.current.is_playing && feeds.all(|feed| feed.has_delivered(&self.current.log))
    }

    /// Returns the score of the player `id`, or 0 if that player has no seat.
    fn score(&self, id: PlayerId) -> i32 {
        self.current.seats.taken(id).map_or(0, |_| self.authority.score(id))
    }

    /// Returns whether the player `id` has a seat in the match.
    fn takes_part(&self, id: PlayerId) -> bool {
        self.current.seats.taken(id).is_some()
    }

    /// Returns the score of a player whose seat is empty, but only if the server does not simulate the game. A relay
    /// room learns the scores only at the end, so the score at the time of leaving would be wrong.
    fn score_after_leaving(&self, id: PlayerId) -> Option<i32> {
        (!A::SIMULATES && self.current.seats.taken(id).is_none()).then(|| self.authority.score(id))
    }
}
