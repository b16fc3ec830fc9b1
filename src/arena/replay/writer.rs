//! Writes an arena's ticks to its recording. The room calls this in every tick, and it does nothing unless the match is
//! being recorded.

use super::compare::key;
use super::evidence::Evidence;
use super::format::bodies::{Frame, FrameChanges};
use super::format::shots::{OrderRecord, VerdictRecord};
use super::format::{DeathRecord, tag};
use super::moves::Moves;
use super::screens::{Screen, Screens};
use crate::arena::hitreg::judge::ShotBatch;
use crate::arena::rules::Rules;
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{Cause, HISTORY_TICKS, History, Verdict};

/// Writes the ticks of one match.
#[derive(Debug, Default)]
pub(crate) struct TickWriter {
    /// The frame that was written last. It is `None` until the match's first tick has been written.
    previous: Option<Frame>,
    screens: Screens,
    /// This is kept so that a steady tick allocates nothing.
    changes: FrameChanges,
}

impl TickWriter {
    /// Writes the tick that `history` has just recorded, with its inputs, its shots and their verdicts.
    pub(crate) fn write(
        &mut self,
        rules: &Rules,
        history: &History,
        moves: &Moves,
        batch: &ShotBatch,
        verdicts: &[Verdict],
        out: &mut Outbox,
    ) {
        let now = out.now();
        let Some(bodies) = history.bodies(now).filter(|_| out.is_recording()) else { return };
        if self.previous.is_none() {
            write_past(rules, history, out);
        }
        self.previous.take_if(|_| out.is_key_frame());
        let previous = self.previous.get_or_insert_with(|| Frame::empty(rules.slots()));
        previous.advance_to(bodies, history.runs(now), &mut self.changes);
        out.record(tag::FRAME, &(batch.playing, &self.changes));

        for id in &batch.departed {
            out.record(tag::DEPARTED, id);
        }
        out.record(tag::MOVES, moves);
        for order in &batch.orders {
            out.record(tag::ORDER, &OrderRecord::new(order, now));
        }
        for verdict in verdicts {
            out.record(tag::VERDICT, &VerdictRecord::new(verdict));
        }
    }

    /// Writes what a player has on screen, if that has changed or a segment is beginning.
    pub(crate) fn write_screen(&mut self, id: PlayerId, screen: Screen, out: &mut Outbox) {
        if out.is_key_frame() || self.screens.differs(id, screen) {
            self.screens.set(id, screen);
            out.record(tag::SCREEN, &(id, screen));
        }
    }
}

/// Writes the history from before the match, oldest first, since the match's first shots rewind into it.
fn write_past(rules: &Rules, history: &History, out: &mut Outbox) {
    let (now, mut frame, mut past) = (out.now(), Frame::empty(rules.slots()), Vec::new());
    for age in (1..HISTORY_TICKS as u8).rev().filter(|&age| u64::from(age) <= now.0) {
        let tick = now - age.into();
        if let Some(bodies) = history.bodies(tick) {
            let mut changes = FrameChanges::default();
            frame.advance_to(bodies, history.runs(tick), &mut changes);
            past.push((age, changes));
        }
    }
    out.record(tag::PAST, &past);
}

/// Records a death. `verdict` is that of the fatal shot, if there was one.
pub(crate) fn record_death(
    victim: PlayerId,
    killer: Option<PlayerId>,
    cause: Cause,
    verdict: Option<&Verdict>,
    out: &mut Outbox,
) {
    out.record(
        tag::DEATH,
        &DeathRecord { victim, killer, cause: cause as u8, shot: verdict.map(|verdict| verdict.shot) },
    );
}

/// Records a player's late, clamped and starved inputs of this tick.
pub(crate) fn record_evidence(player: PlayerId, evidence: Evidence, out: &mut Outbox) {
    out.record(tag::EVIDENCE, &(player, evidence));
}

/// Records that the objective has changed a verdict's damage or push to what `verdict` now has.
pub(crate) fn record_amendment(verdict: &Verdict, out: &mut Outbox) {
    out.record(tag::AMENDMENT, &(key(verdict), verdict.damage, verdict.push));
}
