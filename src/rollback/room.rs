//! The room that closes frames on its own clock. It sees inputs as bytes, and leaves their meaning to an [`Authority`].

use std::collections::BTreeMap;

use super::feed::Feed;
use super::log::Log;
use super::seat::{Coop, MAX_EARLY_FRAMES, Seat, Seats};
use super::wire::{Ack, Begin, Bytes, Desync, Finish, Inputs, Up, short_hash, tag};
use super::{Frame, record};
use crate::Rng;
use crate::mode::{Outbox, Phase, Room};
use crate::protocol::{EndReason, Malformed, Message, Player, PlayerId};
use crate::time::{TICK_RATE, Tick};

/// Time for `Begin` to reach a distant player, and for its first input to come back.
const COUNTDOWN_TICKS: u64 = 45;
/// The most frames closed in one tick, after the server has stalled.
const MAX_CATCH_UP_FRAMES: u32 = 64;
/// How much of the log is kept when there is a state to start clients from.
const KEPT_FRAMES: usize = 512;
const MAX_DESYNC_LINES_PER_MATCH: u32 = 8;

/// What tells a refereed room from a relay.
pub(super) trait Authority: Send + 'static {
    /// Whether it has a state. If not, clients start from frame 0 and the whole log is kept.
    const SIMULATES: bool;

    fn start(&mut self, seed: u64);

    fn check_input(&self, input: &[u8]) -> Result<(), Malformed>;

    /// Takes a confirmed frame, and returns its hash if it knows it.
    fn step(&mut self, row: &[u8]) -> Option<u64>;

    fn state(&self) -> Option<Vec<u8>>;

    /// Takes a player's word on how the match ended.
    fn finish(&mut self, player: PlayerId, finish: Finish);

    /// A seat has a new holder.
    fn reseat(&mut self, player: PlayerId) {
        let _ = player;
    }

    /// Why the match is over, if it is.
    fn outcome(&mut self, seats: &Seats, log: &Log) -> Option<EndReason>;

    fn score(&self, player: PlayerId) -> i32;
}

struct RoomClient {
    name: String,
    epoch: u8,
    /// `None` until it has been sent a `Begin` for this match on this connection.
    feed: Option<Feed>,
}

/// The match being played, or the last one, whose final frames may still be on their way.
#[derive(Default)]
struct Running {
    playing: bool,
    origin: Tick,
    seed: u64,
    seats: Seats,
    log: Log,
    recorded_key: bool,
    desync_lines: u32,
    /// After a state that was too large to send, no client is begun before this.
    next_begin: Tick,
}

pub(super) struct RollbackRoom<A> {
    authority: A,
    players: usize,
    coop: Coop,
    seeds: Rng,
    peers: BTreeMap<PlayerId, RoomClient>,
    current: Running,
    row: Vec<u8>,
}

impl<A: Authority> RollbackRoom<A> {
    pub(super) fn new(authority: A, players: usize, coop: Coop, seed: u64) -> Self {
        let (seeds, peers) = (Rng::new(seed), BTreeMap::new());
        RollbackRoom { authority, players, coop, seeds, peers, current: Running::default(), row: Vec::new() }
    }

    fn take_inputs(&mut self, from: PlayerId, inputs: &Inputs<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        let Running { playing, origin, seats, log, .. } = &mut self.current;
        let Some(seat) = seats.all.get_mut(from.slot()).filter(|seat| seat.taken && *playing) else { return Ok(()) };
        inputs.each(|tick, input| {
            let frame = Frame::at(tick, *origin);
            if frame > log.closed() + MAX_EARLY_FRAMES {
                out.count("refused_inputs", 1);
            } else if frame > log.closed() && frame >= seat.from && !seat.has(frame) {
                self.authority.check_input(input)?;
                seat.put(frame, input);
            }
            Ok(())
        })
    }

    fn take_ack(&mut self, from: PlayerId, ack: &Ack<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        let peer = self.peers.get_mut(&from).filter(|peer| peer.epoch == ack.epoch);
        let Some(feed) = peer.and_then(|peer| peer.feed.as_mut()) else { return Ok(()) };
        if let Some(desync) = feed.ack(ack, self.current.seats.taken(from).is_some(), &mut self.current.log)? {
            self.report(&desync, out);
        }
        Ok(())
    }

    fn take_finish(&mut self, from: PlayerId, finish: Finish) -> Result<(), Malformed> {
        let begun = self.peers.get(&from).is_some_and(|peer| peer.epoch == finish.epoch && peer.feed.is_some());
        if begun && self.current.playing && self.current.seats.taken(from).is_some() {
            if finish.scores.len() != self.players || finish.frame > self.current.log.closed() {
                return Err(Malformed);
            }
            self.authority.finish(from, finish);
        }
        Ok(())
    }

    fn report(&mut self, desync: &Desync, out: &mut Outbox) {
        let Desync { frame, player, other } = *desync;
        out.count("desyncs", 1);
        record::desync(out, desync);
        out.event(player, tag::DESYNC, desync);
        // Between two players nothing says who is wrong, so both are told. A spectator's word troubles nobody.
        let seated = |id: PlayerId| self.current.seats.taken(id).is_some();
        if let Some(other) = other.filter(|&other| other != player && seated(other) && seated(player)) {
            out.event(other, tag::DESYNC, desync);
        }
        if self.current.desync_lines < MAX_DESYNC_LINES_PER_MATCH {
            self.current.desync_lines += 1;
            let name = self.peers.get(&player).map_or("", |peer| &peer.name);
            let against = other.map_or("the referee".into(), |other| format!("player {other}"));
            tracing::warn!(player = player.0, name, frame = frame.0, against, "desync");
        }
    }

    fn record_key(&mut self, out: &mut Outbox) {
        let Running { origin, seed, ref log, ref mut recorded_key, .. } = self.current;
        if out.is_key_frame() || (out.is_recording() && !*recorded_key) {
            *recorded_key = true;
            let state = self.authority.state();
            let (players, frame, state) = (self.players as u8, log.closed(), state.as_deref().map(Bytes));
            record::key(out, &record::Key { origin, seed, players, frame, state });
        }
    }

    /// Closes each frame whose deadline has come, until the match is over.
    fn close_frames(&mut self, out: &mut Outbox) -> Option<EndReason> {
        // The match ends as it stood when the player left. One more frame could score the empty seat as a knock-out.
        if !self.current.seats.are_enough()
            && let Some(reason) = self.outcome()
        {
            return Some(reason);
        }
        let (closed, due) = (self.current.log.closed(), Frame::at(out.now(), self.current.origin));
        for frame in closed.through(due.min(closed + MAX_CATCH_UP_FRAMES)) {
            self.close(frame, out);
            if let Some(reason) = self.outcome() {
                return Some(reason);
            }
        }
        self.outcome()
    }

    fn close(&mut self, frame: Frame, out: &mut Outbox) {
        self.row.clear();
        for seat in &mut self.current.seats.all {
            let cell = seat.close(frame);
            cell.put(&mut self.row);
            if cell.replaced {
                out.count("replaced_inputs", 1);
            }
        }
        let hash = self.authority.step(&self.row);
        record::step(out, frame, &self.row, hash);
        self.current.log.push(&self.row, hash.map(short_hash));
        if A::SIMULATES {
            self.current.log.trim(KEPT_FRAMES);
        }
    }

    fn outcome(&mut self) -> Option<EndReason> {
        let current = &self.current;
        let out_of_frames = current.log.closed() == Frame(u32::MAX);
        self.authority.outcome(&current.seats, &current.log).or(out_of_frames.then_some(EndReason::LIMIT))
    }

    fn send(&mut self, out: &mut Outbox) {
        let Running { playing, origin, seed, ref log, .. } = self.current;
        let mut state = None;
        for (&id, peer) in &mut self.peers {
            let begins = peer.feed.as_ref().is_none_or(|feed| A::SIMULATES && feed.needs_state(log, out));
            if begins && playing && out.link(id).is_some() && out.now() >= self.current.next_begin {
                let state = state.get_or_insert_with(|| self.authority.state()).as_deref().map(Bytes);
                let (epoch, seat) = (peer.epoch.wrapping_add(1), self.current.seats.taken(id));
                let (frame, replaced) =
                    if A::SIMULATES { (log.closed(), seat.map_or(0, |seat| seat.replaced)) } else { (Frame(0), 0) };
                let (seated_from, seat) = (seat.map_or(Frame(0), |seat| seat.from), seat.map(|_| id.0 as u8));
                let begin = Begin { epoch, origin, seed, seat, frame, replaced, state, seated_from };
                if out.event_reserved(id, tag::BEGIN, &begin) {
                    (peer.epoch, peer.feed) = (epoch, Some(Feed::new(id, epoch, frame, out.now())));
                } else {
                    // The state may shrink again.
                    self.current.next_begin = out.now() + TICK_RATE.into();
                }
            }
            if let Some(feed) = &mut peer.feed {
                feed.send(log, out);
            }
        }
    }
}

impl<A: Authority> Room for RollbackRoom<A> {
    fn join(&mut self, player: &Player, _: &mut Outbox) {
        self.peers.insert(player.id, RoomClient { name: player.name.clone(), epoch: 0, feed: None });
        let Running { playing, seats, log, .. } = &mut self.current;
        if let Some(seat) = seats.all.get_mut(player.id.slot()).filter(|_| *playing && self.coop.drop_in) {
            *seat = Seat::new(true, log.closed() + COUNTDOWN_TICKS as u32);
            self.authority.reseat(player.id);
        }
    }

    fn leave(&mut self, id: PlayerId, _: &mut Outbox) {
        self.peers.remove(&id);
        if let Some(seat) = self.current.seats.all.get_mut(id.slot()) {
            seat.taken = false;
        }
    }

    fn reconnect(&mut self, id: PlayerId, _: &mut Outbox) {
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.feed = None;
        }
    }

    fn start(&mut self, out: &mut Outbox) {
        let seats =
            (0..self.players as u16).map(|id| Seat::new(self.peers.contains_key(&PlayerId(id)), Frame(0))).collect();
        // A relay's players may be in different languages, and JavaScript does arithmetic on only 32 bits.
        let seed_mask = if A::SIMULATES { u64::MAX } else { u32::MAX.into() };
        let (origin, seed) = (out.now() + COUNTDOWN_TICKS, self.seeds.next_u64() & seed_mask);
        self.current =
            Running { playing: true, origin, seed, seats: Seats::new(seats, self.coop), ..Running::default() };
        self.peers.values_mut().for_each(|peer| peer.feed = None);
        self.authority.start(seed);
    }

    fn stop(&mut self, out: &mut Outbox) {
        self.current.playing = false;
        for (&id, peer) in &mut self.peers {
            if let Some(feed) = &mut peer.feed {
                // Reliably, since the next match or the room's closing may come before another datagram does.
                feed.stream(&self.current.log, out);
                out.event(id, tag::END, &self.current.log.closed());
            }
        }
    }

    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        match Up::decode(message)? {
            Up::Inputs(inputs) => self.take_inputs(from, &inputs, out),
            Up::Ack(ack) => self.take_ack(from, &ack, out),
            Up::Finish(finish) => self.take_finish(from, finish),
        }
    }

    fn tick(&mut self, out: &mut Outbox) -> Phase {
        let mut outcome = None;
        if self.current.playing {
            self.record_key(out);
            outcome = self.close_frames(out);
        }
        self.send(out);
        outcome.map_or(Phase::Playing, Phase::Over)
    }

    fn score(&self, id: PlayerId) -> i32 {
        self.current.seats.taken(id).map_or(0, |_| self.authority.score(id))
    }

    fn takes_part(&self, id: PlayerId) -> bool {
        self.current.seats.taken(id).is_some()
    }

    fn score_after_leaving(&self, id: PlayerId) -> Option<i32> {
        (!A::SIMULATES && self.current.seats.taken(id).is_none()).then(|| self.authority.score(id))
    }
}
