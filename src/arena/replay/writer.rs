//! Writes an arena's ticks to the match's recording. The room calls these functions in every tick, and they write
//! nothing unless the match is being recorded.
//!
//! A recording is divided into segments. Each segment opens with a key frame, which holds the whole state, and the
//! later ticks hold only changes.
//!
//! A *frame* is the state of every body (player or entity), lift and door at one tick. A *verdict* is the result of hit
//! registration for one pellet. `out` is the room's output, which takes the records.

use serde_json::{Value, json};

use super::compare::verdict_key;
use super::evidence::IrregularInputs;
use super::format::bodies::{Frame, FrameChanges};
use super::format::shots::{OrderRecord, VerdictRecord};
use super::format::{DeathRecord, tag};
use super::moves::TickMoves;
use super::screens::{Screen, Screens};
use crate::arena::hitreg::judge::ShotBatch;
use crate::arena::rules::Rules;
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{Cause, HISTORY_TICKS, History, Verdict};

/// The longest JSON text of an event for the trace.
const MAX_EVENT_BYTES: usize = 1024;

/// Writes the ticks of one match.
#[derive(Debug, Default)]
pub(crate) struct TickWriter {
    /// The frame that was written last. It is `None` until the match's first tick has been written.
    previous: Option<Frame>,
    /// The lag and the visible players that were last written for each player.
    screens: Screens,
    /// A scratch buffer that is reused so that a steady tick allocates nothing.
    changes: FrameChanges,
}

impl TickWriter {
    /// Writes the current tick to `out`: the bodies that the lag compensation `history` has just stored, the players'
    /// `moves`, the `batch` of shots, and the `verdicts` on those shots.
    pub(crate) fn write(
        &mut self,
        rules: &Rules,
        history: &History,
        moves: &TickMoves,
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
        out.record(tag::FRAME, &(batch.is_match_running, &self.changes));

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

    /// Writes a player's lag and visible players, if they have changed or this tick is a key frame.
    pub(crate) fn write_screen(&mut self, id: PlayerId, screen: Screen, out: &mut Outbox) {
        if out.is_key_frame() || self.screens.needs_recording(id, screen) {
            self.screens.set(id, screen);
            out.record(tag::SCREEN, &(id, screen));
        }
    }
}

/// Writes the history from before the match, oldest first, since the match's first shots rewind into it.
fn write_past(rules: &Rules, history: &History, out: &mut Outbox) {
    let now = out.now();
    let mut frame = Frame::empty(rules.slots());
    let mut past = Vec::new();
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

/// Records a death. `verdict` is the verdict of the fatal shot, if a shot caused the death.
pub(crate) fn record_death(
    victim: PlayerId,
    killer: Option<PlayerId>,
    cause: Cause,
    verdict: Option<&Verdict>,
    out: &mut Outbox,
) {
    let shot = verdict.map(|verdict| verdict.shot);
    out.record(tag::DEATH, &DeathRecord { victim, killer, cause: cause as u8, shot });
}

/// Records an event for the trace, which has the `type` `kind` and the keys of the JSON object `fields`.
pub(crate) fn record_event(kind: &str, fields: Value, out: &mut Outbox) {
    let mut event = json!({"type": kind});
    if let (Value::Object(event), Value::Object(fields)) = (&mut event, fields) {
        event.extend(fields.into_iter().filter(|(key, _)| key != "type"));
    }
    match event.to_string() {
        text if text.len() <= MAX_EVENT_BYTES => out.record(tag::EVENT, &text),
        _ => out.count("oversized_trace_events", 1),
    }
}

/// Records how many of a player's inputs in this tick were late, broke a limit of lag compensation, or were excused
/// from such a limit by lost snapshots.
pub(crate) fn record_irregular_inputs(player: PlayerId, irregular_inputs: IrregularInputs, out: &mut Outbox) {
    out.record(tag::EVIDENCE, &(player, irregular_inputs));
}

/// Records that the game's rules have changed a verdict's damage or knockback. `verdict` holds the new values.
pub(crate) fn record_amendment(verdict: &Verdict, out: &mut Outbox) {
    out.record(tag::AMENDMENT, &(verdict_key(verdict), verdict.damage, verdict.push));
}
