//! Checks a recorded arena match, for `tickback replay` and the inspector. The check runs the judge (the server's hit
//! registration) again on every shot, simulates every input again, and reports each difference from the recording. It
//! can also report which shots would have ended differently under another rewind window. A shot's *view* is the past
//! moment that the shooter saw, and its *ruling* is lag compensation's decision on which view to use. A `ShotOrder`
//! asks the judge to judge one shot, and a `Verdict` is the result. The inspector is the web page that plays a
//! recording back. A *segment* is about a second of a recording, and a *mover* is a lift or a door.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::compare::{VerdictKey, compare_verdicts, verdict_key};
use super::evidence::IrregularInputs;
use super::format::DeathRecord;
use super::moves::{MoveReplay, RecordedMoves, TickMoves};
use super::reader::{MatchReader, RecordedTick};
use super::trace::Tracer;
use super::{moments, scenery};
use crate::arena::hitreg::judge::{Judge, JudgeOutput, ShotOrder, Trail};
use crate::arena::movement::pawn::Pawn;
use crate::arena::rules::{MAX_PROJECTILES, REVISION};
use crate::mode::{Extensions, Findings, Incompatible, Recorded, Review, Segment};
use crate::protocol::{Malformed, Reader};
use crate::rewind::{Cause, History, Ruling, Verdict, ViewPolicy};
use crate::shots::ShotReviewer;
use crate::time::Tick;

/// The most verdicts of one judge that can wait for their partners from the other judge. The limit is well above the
/// number of projectiles that can be in flight.
const MAX_UNPAIRED: usize = 4 * MAX_PROJECTILES;

/// Checks and describes one recorded arena match.
pub(crate) struct ArenaReview {
    reader: MatchReader,
    /// The lag compensation policy with the rewind window that `--max-rewind-ms` asks about, if that flag is given.
    other_policy: Option<ViewPolicy>,
    /// The revision of the movement code that the match was played with.
    revision: u32,
    /// Whether the findings already say that the inputs cannot be checked.
    has_reported_unchecked_moves: bool,
    /// The replay in progress. This is `None` before the first tick, and after a gap in the recording.
    replay: Option<Replay>,
    tracer: Tracer,
}

/// The state of the replay of one unbroken stretch of ticks.
struct Replay {
    /// The lag compensation history, rebuilt from the recorded frames.
    history: History,
    judge: Judge,
    moves: MoveReplay,
    other_window: Option<OtherWindow>,
    /// The first tick of this stretch.
    first_tick: Tick,
    /// The earliest tick from which `history` holds everything that the server's history held.
    history_start: Tick,
    /// The previous tick's verdicts. They are kept only for old recordings, whose deaths are inferred from verdicts.
    previous_verdicts: Vec<Verdict>,
}

/// A second judge, which is given the same shots under another rewind window.
struct OtherWindow {
    policy: ViewPolicy,
    judge: Judge,
    /// The verdicts that only one judge has given so far. A projectile can land in different ticks for the two judges,
    /// so the earlier verdict waits here. Index 0 holds the real judge's verdicts, and index 1 holds this judge's.
    unpaired: [BTreeMap<VerdictKey, Verdict>; 2],
}

impl ArenaReview {
    /// Returns a review of the match whose header is `recorded`. `custom_pawn` is the game's own movement code, if it
    /// has any.
    pub(crate) fn new(recorded: &Recorded, custom_pawn: Option<Arc<dyn Pawn>>) -> Result<ArenaReview, Incompatible> {
        let reader = MatchReader::new(recorded, custom_pawn)?;
        let allowance = Duration::from_millis(reader.rules.settings().rewind_allowance_ms.into());
        Ok(ArenaReview {
            reader,
            other_policy: recorded.other_window.map(|window| ViewPolicy::new(window, allowance)),
            revision: recorded.revision,
            has_reported_unchecked_moves: false,
            replay: None,
            tracer: Tracer::default(),
        })
    }

    /// Returns whether this program has the movement code that the match was played with.
    fn can_play_moves(&self) -> bool {
        self.revision == REVISION && self.reader.rules.can_reproduce_movement()
    }

    /// Simulates the inputs of `tick` again, and adds any difference to `findings`. If this program lacks the match's
    /// movement code, this reports once that the shots' starting positions and weapons, which follow from the inputs,
    /// are unchecked. Fails if the recorded inputs do not decode, or name an invalid weapon.
    fn check_moves(
        &mut self,
        replay: &mut Replay,
        tick: &RecordedTick,
        findings: &mut Findings,
    ) -> Result<(), Malformed> {
        let Some(bytes) = &tick.moves else { return Ok(()) };
        if self.can_play_moves() {
            let moves = &Reader(bytes).take().ok().filter(TickMoves::is_sound).ok_or(Malformed)?;
            let recorded = RecordedMoves { now: tick.now, moves, orders: &tick.batch.orders, frame: &tick.frame };
            replay.moves.check(&self.reader.rules, &recorded, findings);
        } else if !self.has_reported_unchecked_moves {
            self.has_reported_unchecked_moves = true;
            let (revision, what) = match self.reader.rules.data.pawn.filter(|_| self.revision == REVISION) {
                Some(revision) => (revision, "a game's own pawn, which this program lacks"),
                None => (self.revision, "movement"),
            };
            findings.unchecked(
                tick.now,
                None,
                format_args!("origins and weapons: the match has revision {revision} of {what}"),
            );
        }
        Ok(())
    }

    /// Starts a replay at `tick`, which is either the match's first tick or the first tick after a gap.
    fn start_replay(&self, tick: &RecordedTick) -> Replay {
        let rules = &self.reader.rules;
        let new_judge = || Judge::new(Arc::clone(rules));
        let other_window = |policy| OtherWindow { policy, judge: new_judge(), unpaired: Default::default() };
        Replay {
            history: tick.history_before(rules),
            judge: new_judge(),
            moves: MoveReplay::new(rules, tick.past.last().map(|(_, frame)| frame)),
            other_window: self.other_policy.map(other_window),
            first_tick: tick.now,
            history_start: if tick.starts_match { Tick(0) } else { tick.now },
            previous_verdicts: Vec::new(),
        }
    }
}

/// Returns the ruling of `policy` on the view that a recorded shot claimed at the tick `now`. The set of limits that
/// the view broke, `broken`, is copied from the recording. A ruling needs a floor, which is the earliest view that the
/// player's previous input left allowed. The recording holds only the floor that this shot's own ruling produced, which
/// limits the shot's view in the same way, and so is used instead.
fn rule_again(reader: &MatchReader, policy: ViewPolicy, order: &ShotOrder, now: Tick) -> Ruling {
    let ruling = policy.within(order.view_bounds).rule(order.ruling.claimed, now, order.rtt, order.ruling.floor);
    let ruling = reader.legacy.map_or(ruling, |legacy| legacy.restore_ruling(order, now, ruling));
    Ruling { broken: order.ruling.broken, ..ruling }
}

/// Adds each player's counts of late, clamped and starved inputs in `tick` to `findings`, as evidence for a moderator
/// who looks for cheats. A late input arrived after its tick. A clamped input's view broke a limit of lag compensation.
/// A starved input's view was too old, but was accepted because the player had missed snapshots.
fn count_irregular_inputs(tick: &RecordedTick, segment: &Segment, findings: &mut Findings) {
    // Every player gets a count of 0 in each segment, so that a clean match still shows that its inputs were counted.
    let opens_segment = tick.now == segment.first() && tick.moves.is_some();
    let zeros =
        segment.players_at(tick.now).filter(|_| opens_segment).map(|player| (player, IrregularInputs::default()));
    for (player, irregular_inputs) in tick.irregular_inputs.iter().copied().chain(zeros) {
        for (name, amount) in irregular_inputs.named_counts() {
            findings.count(tick.now, player, name, amount);
        }
    }
}

impl Replay {
    /// Adds the deaths in `tick` to `findings`, and returns them. For an old recording that has no records of deaths,
    /// this infers them.
    fn report_deaths(
        &mut self,
        reader: &MatchReader,
        tick: &RecordedTick,
        findings: &mut Findings,
    ) -> Vec<DeathRecord> {
        let mut deaths = Vec::from_iter(tick.deaths.iter().map(|&death| (tick.now, death)));
        if let Some(legacy) = reader.legacy {
            deaths.extend(legacy.infer_deaths(&self.previous_verdicts, tick));
            self.previous_verdicts.clone_from(&tick.verdicts);
        }
        for &(when, DeathRecord { victim, killer, cause, shot }) in &deaths {
            findings.death(when, victim, Cause::from_code(cause), killer, shot);
        }
        deaths.into_iter().map(|(_, death)| death).collect()
    }

    /// Adds `tick` to the history, judges its shots again, and reports to `findings` how the verdicts compare with the
    /// recorded verdicts. If another rewind window was asked about, this also judges the shots under that window.
    /// Returns the paths of the shots, if `findings` asks for a trace.
    fn judge_again(&mut self, reader: &MatchReader, tick: &mut RecordedTick, findings: &mut Findings) -> Option<Trail> {
        let now = tick.now;
        tick.add_to(&mut self.history);
        self.drop_uncheckable_shots(tick, findings);
        for order in &mut tick.batch.orders {
            order.ruling = rule_again(reader, reader.rules.view_policy, order, now);
        }
        let mut replayed = JudgeOutput { trail: findings.is_tracing().then(Trail::default), ..JudgeOutput::default() };
        self.judge.judge_tick(&self.history, now, &tick.batch, &mut replayed);

        if let Some(other) = &mut self.other_window {
            for order in &mut tick.batch.orders {
                let ruling = rule_again(reader, other.policy, order, now);
                if ruling.used.from() >= self.history_start {
                    order.ruling = ruling;
                }
            }
            let mut would_be = JudgeOutput::default();
            other.judge.judge_tick(&self.history, now, &tick.batch, &mut would_be);
            other.report_changes(&replayed.verdicts, &would_be.verdicts, findings);
        }
        if let Some(legacy) = reader.legacy {
            legacy.match_recorded_detail(&tick.verdicts, &mut replayed.verdicts);
        }
        compare_verdicts(&mut tick.verdicts, &mut replayed.verdicts, findings);
        replayed.trail
    }

    /// Removes from `tick` the shots that depend on ticks which the recording lacks, and reports those shots as
    /// unchecked.
    fn drop_uncheckable_shots(&self, tick: &mut RecordedTick, findings: &mut Findings) {
        tick.batch.orders.retain(|order| order.ruling.used.from() >= self.history_start);
        tick.verdicts.retain(|verdict| {
            let why = if verdict.flight.is_some_and(|flight| flight.launched < self.first_tick) {
                "was fired in a tick that was not recorded"
            } else if verdict.ruling.used.from() < self.history_start {
                "rewinds into a gap"
            } else {
                return true;
            };
            findings.unchecked(tick.now, Some(verdict.shooter), format_args!("shot {} {why}", verdict.shot));
            false
        });
    }
}

impl OtherWindow {
    /// Pairs the real verdicts in `judged` with the other window's verdicts in `would_be`, and reports each pair whose
    /// outcome, victim or hitbox differs.
    fn report_changes(&mut self, judged: &[Verdict], would_be: &[Verdict], findings: &mut Findings) {
        let effect = |verdict: &Verdict| (verdict.outcome, verdict.impact().map(|hit| (hit.body.id, hit.part)));
        for (side, verdicts) in [judged, would_be].into_iter().enumerate() {
            for &verdict in verdicts {
                match self.unpaired[1 - side].remove(&verdict_key(&verdict)) {
                    Some(partner) if effect(&partner) == effect(&verdict) => {}
                    Some(partner) if side == 0 => findings.changes(verdict, partner),
                    Some(partner) => findings.changes(partner, verdict),
                    None => drop(self.unpaired[side].insert(verdict_key(&verdict), verdict)),
                }
            }
        }
        // If only one judge finds some victim of a blast or a swing, that verdict never gets a partner. Such verdicts
        // are discarded, unreported, once there are too many.
        self.unpaired.iter_mut().filter(|unpaired| unpaired.len() > MAX_UNPAIRED).for_each(BTreeMap::clear);
    }
}

impl Review for ArenaReview {
    /// Simulates the inputs and judges the shots of `segment` again, and adds the differences and the deaths to
    /// `findings`.
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed> {
        let reader = self.reader.clone();
        let mut replay = self.replay.take().filter(|_| segment.continues());
        reader.for_each_tick(segment, |tick| {
            let replay = replay.get_or_insert_with(|| self.start_replay(tick));
            self.check_moves(replay, tick, findings)?;
            let deaths = replay.report_deaths(&reader, tick, findings);
            if let Some(trail) = replay.judge_again(&reader, tick, findings) {
                findings.trace(tick.now, self.tracer.describe(&reader.rules, tick, &replay.moves, &trail, &deaths));
            }
            count_irregular_inputs(tick, segment, findings);
            Ok(())
        })?;
        self.replay = replay;
        Ok(())
    }

    /// Returns a JSON array with the players, entities and movers at each tick of `segment`, for the inspector to draw.
    fn describe(&self, segment: &Segment) -> Result<String, Malformed> {
        Ok(moments::describe(&self.reader, segment, self.can_play_moves())?.to_string())
    }

    /// Returns a JSON object with the parts of the match that never change, such as the hitboxes, weapons and pickups.
    fn scenery(&self) -> String {
        scenery::describe(&self.reader.rules).to_string()
    }

    /// Offers the match's shots to the tools that read recordings, which look for a `ShotReviewer` in `extensions`.
    fn extend(&self, extensions: &mut Extensions) {
        *extensions.get::<ShotReviewer>() = ShotReviewer::new(self.reader.clone());
    }
}
