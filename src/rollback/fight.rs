//! A client's exchange with its room, from one `Begin` to the next: when its frames are due, and what it reports.

use serde::Serialize;

use super::predictor::Predictor;
use super::rules::Rules;
use super::wire::{
    Ack, Begin, Bytes, Cell, Decode, Finish, Frames, Inputs, MAX_HASHES, MAX_INPUTS, Row, short_hash, tag,
};
use super::{Advance, Frame, Refusal};
use crate::mode::{Tally, Uplink};
use crate::protocol::{Malformed, PlayerId};
use crate::time::{Clock, Pace, Tick};

/// The accepted chance that every copy of an input is lost before its deadline.
const RISK: f32 = 0.001;
/// Each hash is sent about this often, so that the referee sees the first wrong one even under heavy loss.
const HASH_REPEATS: u32 = 8;

/// What a client has counted, over all its matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Frames confirmed.
    pub frames: u64,
    /// Rollbacks made.
    pub rollbacks: u64,
    /// The most frames that one rollback simulated again.
    pub max_rollback: u32,
    /// How many the latest one did.
    pub last_rollback: u32,
    /// Ticks in which the game could not advance.
    pub stalls: u64,
    /// This player's inputs that the server filled in.
    pub replaced_inputs: u64,
    /// Times that the server found this client's hash to differ.
    pub desyncs: u64,
    /// The game's own count of this player's hits, in confirmed frames.
    pub hits_landed: u64,
}

impl Stats {
    /// Adds these to the report of a [`Bot`](crate::mode::Bot) of your own.
    pub fn report(&self, tally: &mut Tally) {
        tally.add("frames", self.frames);
        tally.add("rollbacks", self.rollbacks);
        tally.max("max_rollback", self.max_rollback.into());
        tally.add("stalls", self.stalls);
        tally.add("replaced_inputs", self.replaced_inputs);
        tally.add("desyncs", self.desyncs);
        tally.add("hits_landed", self.hits_landed);
    }

    pub(super) fn count(&mut self, advance: Advance) {
        if let Some(rollback) = advance.rollback {
            self.rollbacks += 1;
            self.max_rollback = self.max_rollback.max(rollback.depth);
            self.last_rollback = rollback.depth;
        }
    }
}

pub(super) struct Fight {
    pub(super) seat: Option<PlayerId>,
    /// The match's last frame, once it is known.
    pub(super) last: Option<Frame>,
    pub(super) replaced: u32,
    origin: Tick,
    seed: u64,
    /// The newest frame of this match that the game has been told of, under this `Begin` or an earlier one.
    announced: Frame,
    epoch: u8,
    players: usize,
    input_delay: u32,
    /// The paced tick of the last turn.
    tick: Option<Tick>,
    hashes: [u32; MAX_HASHES as usize],
    /// The frame that `Begin` gave. Hashes start after it.
    first: Frame,
    /// The newest frame that has a hash.
    reported: Frame,
    acked: Frame,
    claim: Claim,
    scratch: Vec<u8>,
}

/// This client's account of how a relayed match ended.
enum Claim {
    Awaited,
    Ready(Finish),
    NotDue,
}

/// What a new tick asks of a client.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub(super) target: Frame,
    /// How many frames have fallen due since the last turn.
    due: u32,
}

impl Turn {
    /// The ticks that an advance, which has ended at `reached`, could not play.
    pub(super) fn stalls(self, advance: Advance, reached: Frame) -> u64 {
        if reached < self.target { self.due.saturating_sub(advance.frames).into() } else { 0 }
    }
}

impl Fight {
    pub(super) fn new<I: Copy + Eq + Default, S>(
        begin: &Begin<'_>,
        rules: &Rules<S>,
    ) -> Result<(Fight, Predictor<I>), Malformed> {
        let Begin { epoch, origin, seed, frame, replaced, seated_from, .. } = *begin;
        let (players, seat) = (rules.players, begin.seat.map(|seat| PlayerId(seat.into())));
        if seat.is_some_and(|seat| seat.slot() >= players) || (begin.state.is_none() && frame != Frame(0)) {
            return Err(Malformed);
        }
        // A spectator has no input to answer, so it is shown confirmed frames only.
        let timing = if seat.is_some() { rules.timing } else { rules.timing.with_window(0) };
        let mut predictor = Predictor::new(frame, players, seat, timing);
        if rules.drop_in {
            predictor.allow_drop_in(seated_from);
        }
        let fight = Fight {
            seat,
            last: None,
            replaced,
            origin,
            seed,
            announced: frame,
            epoch,
            players,
            input_delay: timing.input_delay(),
            tick: None,
            hashes: [0; _],
            first: frame,
            reported: frame,
            acked: frame,
            claim: if rules.relay && seat.is_some() { Claim::Awaited } else { Claim::NotDue },
            scratch: Vec::new(),
        };
        Ok((fight, predictor))
    }

    /// Whether it is the same match as `before`. If so, no frame is announced again.
    pub(super) fn follow(&mut self, before: &Fight) -> bool {
        let is_same = (before.origin, before.seed) == (self.origin, self.seed);
        if is_same {
            self.announced = self.announced.max(before.announced);
        }
        is_same
    }

    /// Confirms the rows that follow those already known.
    pub(super) fn take_frames<I: Copy + Eq + Default>(
        &mut self,
        frames: &Frames<'_>,
        predictor: &mut Predictor<I>,
        decode: Decode<I>,
    ) -> Result<(), Malformed> {
        let known = predictor.known_frame();
        if frames.epoch != self.epoch || frames.first > known + 1 {
            return Ok(());
        }
        let mut rows = frames.rows.0;
        for frame in (frames.first.0..=u32::MAX).map(Frame) {
            if rows.is_empty() {
                break;
            } else if frame <= known {
                (0..self.players).try_for_each(|_| Cell::take(&mut rows).map(drop))?;
            } else if self.confirm(frame, &Row::take_with(&mut rows, self.players, decode)?, predictor).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn confirm<I: Copy + Eq + Default>(
        &mut self,
        frame: Frame,
        row: &Row<I>,
        predictor: &mut Predictor<I>,
    ) -> Result<(), Refusal> {
        for (player, &input) in (0..).map(PlayerId).zip(row.inputs()) {
            match predictor.confirm(player, frame, input) {
                // Every row says again that a player has left.
                Ok(()) | Err(Refusal::Stale) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        self.replaced = self.replaced.saturating_add(self.seat.is_some_and(|seat| row.was_replaced(seat)).into());
        Ok(())
    }

    /// `None` unless a new tick has come.
    pub(super) fn turn(&mut self, clock: &Clock, pace: &mut Pace) -> Option<Turn> {
        // A player aims at the deadline, with a tick in hand for each repeat. A spectator trails what it has heard.
        let (time, delay) = if self.seat.is_some() {
            (clock.arrival_time()?.shifted(clock.uplink_resends(RISK).max(1) as f32), self.input_delay)
        } else {
            (clock.heard_time()?.shifted(-(clock.downlink_resends(RISK).max(1) as f32)), 0)
        };
        let tick = pace.follow(clock, time).tick();
        let before = self.tick.replace(tick);
        let frame_at = |tick: Tick| Frame::at(tick, self.origin) - delay;
        let due = before.filter(|_| self.last.is_none()).map_or(0, |before| frame_at(tick).since(frame_at(before)));
        (before != Some(tick)).then_some(Turn { target: self.last.unwrap_or(frame_at(tick)), due })
    }

    /// Takes the hash of the next confirmed frame. `scores` gives them if the match is over at that frame.
    pub(super) fn report(&mut self, frame: Frame, hash: u64, scores: impl FnOnce() -> Option<Vec<i32>>) {
        (self.hashes[frame.ring_index(MAX_HASHES)], self.reported) = (short_hash(hash), frame);
        if matches!(self.claim, Claim::Awaited)
            && let Some(mut scores) = scores()
        {
            scores.resize(self.players, 0);
            self.claim = Claim::Ready(Finish { epoch: self.epoch, frame, scores });
        }
    }

    /// Whether the game has yet to be told of this confirmed frame. It is then taken to have been.
    pub(super) fn announce(&mut self, frame: Frame) -> bool {
        let is_new = frame > self.announced;
        self.announced = self.announced.max(frame);
        is_new
    }

    pub(super) fn send<I: Copy + Eq + Default + Serialize>(&mut self, predictor: &Predictor<I>, uplink: &mut Uplink) {
        if self.last.is_none() {
            self.send_inputs(predictor.local_inputs(MAX_INPUTS), uplink);
        }
        self.send_ack(uplink);
        if let Claim::Ready(finish) = &self.claim {
            uplink.event(tag::FINISH, finish);
            self.claim = Claim::NotDue;
        }
    }

    fn send_inputs(&mut self, inputs: impl Iterator<Item = (Frame, impl Serialize)>, uplink: &mut Uplink) {
        let (run, mut first) = (&mut self.scratch, None);
        run.clear();
        inputs.for_each(|(frame, input)| {
            first.get_or_insert(frame);
            if let Err(problem) = Inputs::put(run, &input) {
                uplink.problem = Some(problem);
            }
        });
        if let Some(first) = first {
            uplink.datagram(tag::INPUTS, &Inputs { first: self.origin + first.0.into(), inputs: Bytes(run) });
        }
    }

    fn send_ack(&mut self, uplink: &mut Uplink) {
        let (frame, hashes) = (self.reported, &mut self.scratch);
        let after = (self.acked - (HASH_REPEATS - 1)).max(frame - MAX_HASHES).max(self.first);
        hashes.clear();
        for frame in after.through(frame) {
            hashes.extend(self.hashes[frame.ring_index(MAX_HASHES)].to_le_bytes());
        }
        uplink.datagram(tag::ACK, &Ack { epoch: self.epoch, frame, hashes: Bytes(hashes) });
        self.acked = frame;
    }
}
