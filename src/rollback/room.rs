//! The server's side of a rollback match, shared by the modes `Refereed` and `Relay`.
//!
//! The room confirms one frame in each tick of its own clock, and replaces any input that has not arrived, so a slow
//! player never stalls the others. It sends the confirmed inputs to every client, and reports a desync when a client's
//! checksum is wrong. The room handles inputs only as bytes, and leaves their meaning to an [`Authority`]. A seat is
//! one player's slot in a match.
//!
//! A *refereed* room simulates the game, and a *relay* room does not. The room sends `Begin` to start or restart a
//! client, and a client sends `Inputs`, `Ack` (its newest confirmed frame, with checksums) and `Finish` (its report of
//! the result). The `Outbox` collects the room's messages, counters and recording. A recording is cut into segments of
//! about a second, and each starts with a key frame, from which a replay can start.

use std::collections::BTreeMap;

use super::feed::FrameFeed;
use super::input_log::InputLog;
use super::seat::{CoopSettings, MAX_EARLY_FRAMES, Seat, Seats};
use super::wire::{Ack, Begin, Bytes, ClientMessage, Desync, Finish, Inputs, checksum_of, tag};
use super::{Frame, record};
use crate::Rng;
use crate::mode::{Outbox, Phase, Room};
use crate::protocol::{EndReason, Malformed, Message, Player, PlayerId};
use crate::time::{TICK_RATE, Tick};

/// The delay before a match's frame 0, or before a drop-in player's first frame. It allows for `Begin` to reach a
/// distant player, and for that player's first input to come back.
const COUNTDOWN_TICKS: u64 = 45;
/// The most frames that are confirmed in one tick, while the room catches up after the server has stalled.
const MAX_CATCH_UP_FRAMES: u32 = 64;
/// How many frames of the input log a refereed room keeps. A client that needs older frames is sent a state instead.
const KEPT_LOG_FRAMES: usize = 512;
const MAX_LOGGED_DESYNCS_PER_MATCH: u32 = 8;

/// The part of a room that knows the game: a referee that simulates the match, or a relay that collects the players'
/// results.
pub(super) trait Authority: Send + 'static {
    /// Whether the authority simulates the game, and so has a state. If not, every client starts from frame 0 and the
    /// room keeps the whole input log.
    const SIMULATES: bool;

    /// Resets the authority for a new match with the random `seed`.
    fn start(&mut self, seed: u64);

    /// Returns an error if the bytes that a player sent are not a valid input.
    fn check_input(&self, input: &[u8]) -> Result<(), Malformed>;

    /// Applies the encoded inputs of the next confirmed frame. Returns the new state's hash, if the authority
    /// simulates.
    fn step(&mut self, row: &[u8]) -> Option<u64>;

    /// Returns the serialised state of the newest confirmed frame, if the authority simulates.
    fn state(&self) -> Option<Vec<u8>>;

    /// Accepts the report of `player` on how the match ended.
    fn receive_result(&mut self, player: PlayerId, finish: Finish);

    /// Tells the authority that a newcomer has dropped in to the seat of `player`.
    fn reseat(&mut self, player: PlayerId) {
        let _ = player;
    }

    /// Returns the reason that the match is over, or `None` if the match continues.
    fn outcome(&mut self, seats: &Seats, log: &InputLog) -> Option<EndReason>;

    /// Returns the score of the seat of `player` for the match's result.
    fn score(&self, player: PlayerId) -> i32;
}

/// A player or spectator in the room.
struct RoomClient {
    /// The client's name, for the log.
    name: String,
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
    /// The tick of frame 0.
    origin: Tick,
    seed: u64,
    seats: Seats,
    log: InputLog,
    /// Whether the recording has a key frame of this match yet.
    has_recorded_key: bool,
    /// How many desyncs of this match have been written to the server's log.
    logged_desyncs: u32,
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
    current: MatchState,
    /// A reused buffer for the encoded inputs of the frame that is being confirmed.
    row: Vec<u8>,
}

impl<A: Authority> RollbackRoom<A> {
    /// Creates a room with `players` seats. `seed` determines the seeds of all of the room's matches.
    pub(super) fn new(authority: A, players: usize, coop: CoopSettings, seed: u64) -> Self {
        RollbackRoom {
            authority,
            players,
            coop,
            seed_rng: Rng::new(seed),
            clients: BTreeMap::new(),
            current: MatchState::default(),
            row: Vec::new(),
        }
    }

    /// Stores a seated player's inputs for unconfirmed frames. The first copy of each input wins. A late input is
    /// ignored, and an input that is too early is counted as refused.
    fn receive_inputs(&mut self, from: PlayerId, inputs: &Inputs<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        let MatchState { is_playing, origin, seats, log, .. } = &mut self.current;
        let Some(seat) = seats.all.get_mut(from.slot()).filter(|seat| seat.is_taken && *is_playing) else {
            return Ok(());
        };
        inputs.try_for_each(|tick, input| {
            let frame = Frame::at(tick, *origin);
            if frame > log.confirmed_frame() + MAX_EARLY_FRAMES {
                out.count("refused_inputs", 1);
            } else if frame > log.confirmed_frame() && frame >= seat.seated_from && !seat.has_input(frame) {
                self.authority.check_input(input)?;
                seat.store_input(frame, input);
            }
            Ok(())
        })
    }

    /// Passes an `Ack` of the current epoch to the client's feed, and reports any desync that the feed finds.
    fn receive_ack(&mut self, from: PlayerId, ack: &Ack<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        let client = self.clients.get_mut(&from).filter(|client| client.epoch == ack.epoch);
        let Some(feed) = client.and_then(|client| client.feed.as_mut()) else { return Ok(()) };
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

    /// Confirms each frame whose deadline has come. If the match ends, stops there and returns the reason.
    fn confirm_due_frames(&mut self, out: &mut Outbox) -> Option<EndReason> {
        // If too few players remain, end the match before confirming another frame. The game could score an empty
        // seat as a knock-out in that frame.
        if !self.current.seats.has_quorum()
            && let Some(reason) = self.outcome()
        {
            return Some(reason);
        }
        let confirmed = self.current.log.confirmed_frame();
        let due = Frame::at(out.now(), self.current.origin);
        for frame in confirmed.through(due.min(confirmed + MAX_CATCH_UP_FRAMES)) {
            self.confirm_frame(frame, out);
            if let Some(reason) = self.outcome() {
                return Some(reason);
            }
        }
        self.outcome()
    }

    /// Makes every seat's input for `frame` final, steps the authority, and adds the frame to the recording and the
    /// input log.
    fn confirm_frame(&mut self, frame: Frame, out: &mut Outbox) {
        self.row.clear();
        for seat in &mut self.current.seats.all {
            let cell = seat.confirm(frame);
            cell.put(&mut self.row);
            if cell.replaced {
                out.count("replaced_inputs", 1);
            }
        }
        let hash = self.authority.step(&self.row);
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

    /// Sends a `Begin` to each client that needs to start or restart, and then sends every client its confirmed frames.
    fn send_to_clients(&mut self, out: &mut Outbox) {
        let MatchState { is_playing, origin, seed, ref log, .. } = self.current;
        // The state is serialised at most once in a tick, however many clients need it.
        let mut cached_state = None;
        for (&id, client) in &mut self.clients {
            let needs_begin = client.feed.as_ref().is_none_or(|feed| A::SIMULATES && feed.needs_state(log, out));
            if needs_begin && is_playing && out.link(id).is_some() && out.now() >= self.current.next_begin_tick {
                let state = cached_state.get_or_insert_with(|| self.authority.state());
                let seat = self.current.seats.taken(id);
                // A relay room's client replays the match from frame 0, and counts its replaced inputs on the way.
                let begin = Begin {
                    epoch: client.epoch.wrapping_add(1),
                    origin,
                    seed,
                    seat: seat.map(|_| id.0 as u8),
                    frame: if A::SIMULATES { log.confirmed_frame() } else { Frame(0) },
                    replaced: if A::SIMULATES { seat.map_or(0, |seat| seat.replaced_inputs) } else { 0 },
                    state: state.as_deref().map(Bytes),
                    seated_from: seat.map_or(Frame(0), |seat| seat.seated_from),
                };
                if out.try_event(id, tag::BEGIN, &begin) {
                    client.epoch = begin.epoch;
                    client.feed = Some(FrameFeed::new(id, begin.epoch, begin.frame, out.now()));
                } else {
                    // The state is too large to send. It may shrink, so try again in a second.
                    self.current.next_begin_tick = out.now() + TICK_RATE.into();
                }
            }
            if let Some(feed) = &mut client.feed {
                feed.send(log, out);
            }
        }
    }
}

impl<A: Authority> Room for RollbackRoom<A> {
    /// Adds a client. In a drop-in match, a player takes the seat of its id after a countdown.
    fn join(&mut self, player: &Player, _: &mut Outbox) {
        self.clients.insert(player.id, RoomClient { name: player.name.clone(), epoch: 0, feed: None });
        let MatchState { is_playing, seats, log, .. } = &mut self.current;
        if let Some(seat) = seats.all.get_mut(player.id.slot()).filter(|_| *is_playing && self.coop.drop_in) {
            *seat = Seat::new(true, log.confirmed_frame() + COUNTDOWN_TICKS as u32);
            self.authority.reseat(player.id);
        }
    }

    /// Removes a client for good, and empties its seat.
    fn leave(&mut self, id: PlayerId, _: &mut Outbox) {
        self.clients.remove(&id);
        if let Some(seat) = self.current.seats.all.get_mut(id.slot()) {
            seat.is_taken = false;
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
        let seats =
            (0..self.players as u16).map(|id| Seat::new(self.clients.contains_key(&PlayerId(id)), Frame(0))).collect();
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
        }
    }

    /// Confirms the frames that are due, sends them to the clients, and returns whether the match is over.
    fn tick(&mut self, out: &mut Outbox) -> Phase {
        let mut outcome = None;
        if self.current.is_playing {
            self.record_key_if_due(out);
            outcome = self.confirm_due_frames(out);
        }
        self.send_to_clients(out);
        outcome.map_or(Phase::Playing, Phase::Over)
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
