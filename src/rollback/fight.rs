//! A client's part in a match, from one `Begin` to the next.

use super::rules::Rules;
use super::wire::{Ack, Begin, Bytes, Cell, Finish, Frames, Inputs, MAX_HASHES, MAX_INPUTS, Row, short_hash, tag};
use super::{Advance, Confirmed, Frame, Game, Refusal, Session};
use crate::mode::{Tally, Uplink};
use crate::protocol::{Malformed, PlayerId};
use crate::time::Tick;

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
}

pub(super) struct Fight<G: Game> {
    pub(super) session: Session<G>,
    pub(super) origin: Tick,
    pub(super) seed: u64,
    pub(super) seat: Option<PlayerId>,
    /// The match's last frame, once it is known.
    pub(super) last: Option<Frame>,
    /// The newest frame of this match that the game has been told of, under this `Begin` or an earlier one.
    pub(super) announced: Frame,
    pub(super) replaced: u32,
    epoch: u8,
    players: usize,
    hashes: [u32; MAX_HASHES as usize],
    /// The frame that `Begin` gave. Hashes start after it.
    first: Frame,
    acked: Frame,
    claim: Claim,
}

/// This client's account of how a relayed match ended.
enum Claim {
    Awaited,
    Ready(Finish),
    NotDue,
}

impl<G: Game> Fight<G> {
    pub(super) fn new(begin: &Begin<'_>, seated_from: Frame, rules: &Rules<G::Settings>) -> Result<Self, Malformed> {
        let Begin { epoch, origin, seed, frame, replaced, .. } = *begin;
        let (players, seat) = (rules.players, begin.seat.map(|seat| PlayerId(seat.into())));
        if seat.is_some_and(|seat| seat.slot() >= players) {
            return Err(Malformed);
        }
        let game = match begin.state {
            Some(Bytes(state)) => postcard::from_bytes(state).map_err(|_| Malformed)?,
            None if frame == Frame(0) => G::new(&rules.game, players, seed),
            None => return Err(Malformed),
        };
        // A spectator has no input to answer, so it is shown confirmed frames only.
        let timing = if seat.is_some() { rules.timing } else { rules.timing.with_window(0) };
        let session = Session::resume(game, frame, players, seat, timing);
        Ok(Fight {
            session: if rules.drop_in { session.with_drop_in(seated_from) } else { session },
            origin,
            seed,
            seat,
            last: None,
            announced: frame,
            replaced,
            epoch,
            players,
            hashes: [0; _],
            first: frame,
            acked: frame,
            claim: if rules.relay && seat.is_some() { Claim::Awaited } else { Claim::NotDue },
        })
    }

    pub(super) fn hits_landed(&self) -> u32 {
        self.seat.map_or(0, |seat| self.session.confirmed_game().hits_landed(seat))
    }

    /// Confirms the rows that follow those already known.
    pub(super) fn take_frames(&mut self, frames: &Frames<'_>) -> Result<(), Malformed> {
        let known = self.session.known_frame();
        if frames.epoch != self.epoch || frames.first > known + 1 {
            return Ok(());
        }
        let mut rows = frames.rows.0;
        for frame in (frames.first.0..=u32::MAX).map(Frame) {
            if rows.is_empty() {
                break;
            } else if frame <= known {
                (0..self.players).try_for_each(|_| Cell::take(&mut rows).map(drop))?;
            } else if self.confirm(frame, &Row::take(&mut rows, self.players)?).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn confirm(&mut self, frame: Frame, row: &Row<G::Input>) -> Result<(), Refusal> {
        for (player, &input) in (0..).map(PlayerId).zip(row.inputs()) {
            match self.session.confirm(player, frame, input) {
                // Every row says again that a player has left.
                Ok(()) | Err(Refusal::Stale) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        self.replaced = self.replaced.saturating_add(self.seat.is_some_and(|seat| row.was_replaced(seat)).into());
        Ok(())
    }

    pub(super) fn advance_to(
        &mut self,
        target: Frame,
        input: G::Input,
        stats: &mut Stats,
        mut on_confirmed: impl FnMut(Confirmed<'_, G>),
    ) -> Advance {
        let advance = self.session.advance_to(target, input, |confirmed| {
            let Confirmed { frame, game, .. } = confirmed;
            self.hashes[frame.ring_index(MAX_HASHES)] = short_hash(game.state_hash());
            if matches!(self.claim, Claim::Awaited) && game.is_over() {
                let scores = (0..self.players as u16).map(|id| game.score(PlayerId(id))).collect();
                self.claim = Claim::Ready(Finish { epoch: self.epoch, frame, scores });
            }
            if frame > self.announced {
                self.announced = frame;
                stats.frames += 1;
                on_confirmed(confirmed);
            }
        });
        if let Some(rollback) = advance.rollback {
            stats.rollbacks += 1;
            stats.max_rollback = stats.max_rollback.max(rollback.depth);
        }
        advance
    }

    pub(super) fn send(&mut self, scratch: &mut Vec<u8>, uplink: &mut Uplink) {
        if self.last.is_none() {
            self.send_inputs(scratch, uplink);
        }
        self.send_ack(scratch, uplink);
        if let Claim::Ready(finish) = &self.claim {
            uplink.event(tag::FINISH, finish);
            self.claim = Claim::NotDue;
        }
    }

    fn send_inputs(&self, run: &mut Vec<u8>, uplink: &mut Uplink) {
        run.clear();
        let mut first = None;
        self.session.newest_local_inputs(MAX_INPUTS).for_each(|(frame, input)| {
            first.get_or_insert(frame);
            if let Err(problem) = Inputs::put(run, &input) {
                uplink.problem = Some(problem);
            }
        });
        if let Some(first) = first {
            uplink.datagram(tag::INPUTS, &Inputs { first: self.origin + first.0.into(), inputs: Bytes(run) });
        }
    }

    fn send_ack(&mut self, hashes: &mut Vec<u8>, uplink: &mut Uplink) {
        let frame = self.session.confirmed_frame();
        let after = (self.acked - (HASH_REPEATS - 1)).max(frame - MAX_HASHES).max(self.first);
        hashes.clear();
        for frame in after.through(frame) {
            hashes.extend(self.hashes[frame.ring_index(MAX_HASHES)].to_le_bytes());
        }
        uplink.datagram(tag::ACK, &Ack { epoch: self.epoch, frame, hashes: Bytes(hashes) });
        self.acked = frame;
    }
}
