//! Checks a recorded arena match: it judges every shot again, plays every input again, and reports any difference.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::compare::{Key, compare, key};
use super::evidence::Evidence;
use super::format::DeathRecord;
use super::moves::{MoveReplay, Moves, RecordedMoves};
use super::reader::{MatchReader, RecordedTick};
use super::{moments, scenery};
use crate::arena::hitreg::judge::{Judge, Judged, ShotOrder};
use crate::arena::movement::pawn::Pawn;
use crate::arena::rules::{MAX_PROJECTILES, REVISION};
use crate::mode::{Extensions, Findings, Incompatible, Recorded, Review, Segment};
use crate::protocol::{Malformed, Reader};
use crate::rewind::{Cause, History, Ruling, Verdict, ViewPolicy};
use crate::shots::ShotReviewer;
use crate::time::Tick;

/// The most verdicts that wait for their twin from the other judge. It is twice what two judges can have in the air.
const MAX_UNPAIRED: usize = 4 * MAX_PROJECTILES;

/// The arena's reader of one recording.
pub(crate) struct ArenaReview {
    reader: MatchReader,
    /// The policy with the rewind window that `--max-rewind-ms` asks about.
    other_policy: Option<ViewPolicy>,
    /// The revision of movement that the match was played under.
    revision: u32,
    /// Whether the findings already say that the inputs cannot be checked.
    has_reported_unchecked_moves: bool,
    /// This is `None` before the first tick, and after a gap in the recording.
    replay: Option<Replay>,
}

/// The state of the replay of one unbroken stretch of ticks.
struct Replay {
    history: History,
    judge: Judge,
    moves: MoveReplay,
    other_window: Option<OtherWindow>,
    first_tick: Tick,
    /// From this tick on, the history holds all that the server's did.
    history_start: Tick,
    /// The last tick's verdicts. They are kept only for old recordings, whose deaths are inferred from them.
    previous_verdicts: Vec<Verdict>,
}

/// A second judge, which is given the same shots under another rewind window.
struct OtherWindow {
    policy: ViewPolicy,
    judge: Judge,
    /// A projectile can land in different ticks for the two judges, so the verdict that comes first waits here. The first
    /// map is the real judge's, and the second is this one's.
    unpaired: [BTreeMap<Key, Verdict>; 2],
}

impl ArenaReview {
    pub(crate) fn new(recorded: &Recorded, own_pawn: Option<Arc<dyn Pawn>>) -> Result<ArenaReview, Incompatible> {
        let reader = MatchReader::new(recorded, own_pawn)?;
        let allowance = Duration::from_millis(reader.rules.settings().rewind_allowance_ms.into());
        Ok(ArenaReview {
            reader,
            other_policy: recorded.other_window.map(|window| ViewPolicy::new(window, allowance)),
            revision: recorded.revision,
            has_reported_unchecked_moves: false,
            replay: None,
        })
    }

    /// Returns whether this program has the movement that the match was played with.
    fn can_play_moves(&self) -> bool {
        self.revision == REVISION && self.reader.rules.has_the_rooms_pawn()
    }

    fn check_moves(
        &mut self,
        replay: &mut Replay,
        tick: &RecordedTick,
        findings: &mut Findings,
    ) -> Result<(), Malformed> {
        let Some(bytes) = &tick.moves else { return Ok(()) };
        if self.can_play_moves() {
            let moves = &Reader(bytes).take().ok().filter(Moves::is_sound).ok_or(Malformed)?;
            let recorded = RecordedMoves { now: tick.now, moves, orders: &tick.batch.orders, frame: &tick.frame };
            replay.moves.check(&self.reader.rules, &recorded, findings);
        } else if !std::mem::replace(&mut self.has_reported_unchecked_moves, true) {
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

    /// Starts a replay at `tick`, which is the match's first or follows a gap.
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

/// Returns the ruling of `policy` on a recorded order. A ruling's floor binds its own view just as the floor before it did,
/// so the recorded floor can stand in for that one.
fn rule_again(reader: &MatchReader, policy: ViewPolicy, order: &ShotOrder, now: Tick) -> Ruling {
    let ruling = policy.within(order.leeway).rule(order.ruling.claimed, now, order.rtt, order.ruling.floor);
    let ruling = reader.legacy.map_or(ruling, |legacy| legacy.restore_ruling(order, now, ruling));
    Ruling { broken: order.ruling.broken, ..ruling }
}

/// Adds each player's late, clamped and starved inputs to the findings.
fn count_evidence(tick: &RecordedTick, segment: &Segment, findings: &mut Findings) {
    // Every player gets a count of 0 in each segment, so that a clean match still shows that its inputs were counted.
    let opens_segment = tick.now == segment.first() && tick.moves.is_some();
    let zeros = segment.players_at(tick.now).filter(|_| opens_segment).map(|player| (player, Evidence::default()));
    for (player, evidence) in tick.evidence.iter().copied().chain(zeros) {
        for (name, amount) in evidence.named() {
            findings.count(tick.now, player, name, amount);
        }
    }
}

impl Replay {
    fn report_deaths(&mut self, reader: &MatchReader, tick: &RecordedTick, findings: &mut Findings) {
        let mut deaths = Vec::from_iter(tick.deaths.iter().map(|&death| (tick.now, death)));
        if let Some(legacy) = reader.legacy {
            deaths.extend(legacy.infer_deaths(&self.previous_verdicts, tick));
            self.previous_verdicts.clone_from(&tick.verdicts);
        }
        for (when, DeathRecord { victim, killer, cause, shot }) in deaths {
            findings.death(when, victim, Cause::from_code(cause), killer, shot);
        }
    }

    fn judge_again(&mut self, reader: &MatchReader, tick: &mut RecordedTick, findings: &mut Findings) {
        let now = tick.now;
        tick.add_to(&mut self.history);
        self.drop_unknowable_shots(tick, findings);
        for order in &mut tick.batch.orders {
            order.ruling = rule_again(reader, reader.rules.policy, order, now);
        }
        let mut fresh = Judged::default();
        self.judge.judge_tick(&self.history, now, &tick.batch, &mut fresh);

        if let Some(other) = &mut self.other_window {
            for order in &mut tick.batch.orders {
                let ruling = rule_again(reader, other.policy, order, now);
                if ruling.used.from() >= self.history_start {
                    order.ruling = ruling;
                }
            }
            let mut would_be = Judged::default();
            other.judge.judge_tick(&self.history, now, &tick.batch, &mut would_be);
            other.report_changes(&fresh.verdicts, &would_be.verdicts, findings);
        }
        if let Some(legacy) = reader.legacy {
            legacy.match_recorded_detail(&tick.verdicts, &mut fresh.verdicts);
        }
        compare(&mut tick.verdicts, &mut fresh.verdicts, findings);
    }

    /// Takes out of `tick` the shots that depend on ticks which the recording lacks, and reports them as unchecked.
    fn drop_unknowable_shots(&self, tick: &mut RecordedTick, findings: &mut Findings) {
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
    /// Pairs the verdicts that were `judged` with those that `would_be` under the other window, and reports each pair
    /// whose outcome or victim differs.
    fn report_changes(&mut self, judged: &[Verdict], would_be: &[Verdict], findings: &mut Findings) {
        let effect = |verdict: &Verdict| (verdict.outcome, verdict.impact().map(|hit| (hit.body.id, hit.part)));
        for (side, verdicts) in [judged, would_be].into_iter().enumerate() {
            for &verdict in verdicts {
                match self.unpaired[1 - side].remove(&key(&verdict)) {
                    Some(twin) if effect(&twin) == effect(&verdict) => {}
                    Some(twin) if side == 0 => findings.changes(verdict, twin),
                    Some(twin) => findings.changes(twin, verdict),
                    None => drop(self.unpaired[side].insert(key(&verdict), verdict)),
                }
            }
        }
        // A blast or a swing with a victim that the other judge lacks leaves a verdict unpaired for good.
        self.unpaired.iter_mut().filter(|unpaired| unpaired.len() > MAX_UNPAIRED).for_each(BTreeMap::clear);
    }
}

impl Review for ArenaReview {
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed> {
        let reader = self.reader.clone();
        let mut replay = self.replay.take().filter(|_| segment.continues());
        reader.for_each_tick(segment, |tick| {
            let replay = replay.get_or_insert_with(|| self.start_replay(tick));
            self.check_moves(replay, tick, findings)?;
            replay.report_deaths(&reader, tick, findings);
            replay.judge_again(&reader, tick, findings);
            count_evidence(tick, segment, findings);
            Ok(())
        })?;
        self.replay = replay;
        Ok(())
    }

    fn describe(&self, segment: &Segment) -> Result<String, Malformed> {
        Ok(moments::describe(&self.reader, segment, self.can_play_moves())?.to_string())
    }

    fn scenery(&self) -> String {
        scenery::describe(&self.reader.rules).to_string()
    }

    fn extend(&self, extensions: &mut Extensions) {
        *extensions.get::<ShotReviewer>() = ShotReviewer::new(self.reader.clone());
    }
}
