//! Judges a recorded arena's shots again, and describes its ticks for the inspector.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::compare::{Key, compare, key};
use super::evidence::Evidence;
use super::moves::{MoveReplay, Moves, RecordedMoves};
use super::{RecordedTick, deaths, explain, moments, scenery, stored_rules};
use crate::arena::REVISION;
use crate::arena::hitreg::judge::{Judge, Judged, ShotOrder};
use crate::arena::hitreg::rewound_world::Histories;
use crate::arena::judging::Judging;
use crate::arena::movement::pawn::Pawn;
use crate::arena::rules::{MAX_PROJECTILES, Rules};
use crate::mode::{Findings, Incompatible, Recorded, Review, Segment};
use crate::protocol::{Malformed, Reader};
use crate::rewind::{Hitboxes, Ruling, Verdict, ViewPolicy};
use crate::time::Tick;

/// Twice what two judges can have in the air.
const MAX_WAITING: usize = 4 * MAX_PROJECTILES;

pub(crate) struct ArenaReview {
    rules: Arc<Rules>,
    other_policy: Option<ViewPolicy>,
    /// The revision of movement that the match was played under.
    revision: u32,
    has_skipped_moves: bool,
    /// `None` before the first tick, and after a gap.
    run: Option<Run>,
}

/// The replay of an unbroken run of ticks.
struct Run {
    histories: Histories,
    judge: Judge,
    moves: MoveReplay,
    other: Option<OtherWindow>,
    began: Tick,
    /// From this tick on, the history holds all that the server's did.
    known: Tick,
    /// The last tick's, if deaths must be inferred from them.
    last_verdicts: Vec<Verdict>,
}

/// The same shots before a judge with another window.
struct OtherWindow {
    policy: ViewPolicy,
    judge: Judge,
    /// A projectile can land at different ticks for the two judges: the verdict of whichever came first.
    waiting: [BTreeMap<Key, Verdict>; 2],
}

impl ArenaReview {
    pub(crate) fn new(recorded: &Recorded, own_pawn: Option<Arc<dyn Pawn>>) -> Result<ArenaReview, Incompatible> {
        let level = recorded.level.clone().ok_or_else(|| Incompatible::new("it has no level"))?;
        let rules = Rules::new(stored_rules::read(recorded)?, level, own_pawn)
            .map_err(|error| Incompatible::new(format!("its rules are not playable: {error}")))?;
        if rules.data.judging > Judging::REVISION {
            let revision = rules.data.judging;
            return Err(Incompatible::new(format!("it was judged under revision {revision}; use a newer tickback")));
        }
        let allowance = Duration::from_millis(rules.settings().rewind_allowance_ms.into());
        let other_policy =
            recorded.other_window.map(|window| ViewPolicy::new(window, allowance).with_span(rules.judging.span));
        let (rules, revision) = (Arc::new(rules), recorded.revision);
        Ok(ArenaReview { rules, other_policy, revision, has_skipped_moves: false, run: None })
    }

    fn can_play_moves(&self) -> bool {
        self.revision == REVISION && self.rules.has_the_rooms_pawn()
    }

    fn check_moves(&mut self, run: &mut Run, entry: &RecordedTick, findings: &mut Findings) -> Result<(), Malformed> {
        let Some(bytes) = &entry.moves else { return Ok(()) };
        if !self.can_play_moves() {
            if !std::mem::replace(&mut self.has_skipped_moves, true) {
                let (revision, what) = match self.rules.data.pawn.filter(|_| self.revision == REVISION) {
                    Some(revision) => (revision, "a game's own pawn, which this program lacks"),
                    None => (self.revision, "movement"),
                };
                let why = format_args!("origins and weapons: the match has revision {revision} of {what}");
                findings.unchecked(entry.now, None, why);
            }
            return Ok(());
        }
        let moves = &Reader(bytes).take().ok().filter(Moves::is_sound).ok_or(Malformed)?;
        let tick = RecordedMoves { now: entry.now, moves, orders: &entry.batch.orders, frame: &entry.frame };
        run.moves.check(&self.rules, &tick, findings);
        Ok(())
    }

    fn begin(&self, entry: &RecordedTick) -> Run {
        let judge = || Judge::new(Arc::clone(&self.rules));
        Run {
            histories: entry.histories_before(&self.rules),
            judge: judge(),
            moves: MoveReplay::new(&self.rules, entry.past.as_ref().and_then(|past| Some(&past.last()?.1))),
            other: self.other_policy.map(|policy| OtherWindow { policy, judge: judge(), waiting: Default::default() }),
            began: entry.now,
            known: if entry.past.is_some() { Tick(0) } else { entry.now },
            last_verdicts: Vec::new(),
        }
    }
}

/// The ruling of `policy` on an order. A ruling's floor binds its own view just as the floor before it did.
fn rule_again(policy: &ViewPolicy, order: &ShotOrder, now: Tick) -> Ruling {
    let again = policy.rule_within(order.leeway, order.ruling.claimed, now, order.rtt, order.ruling.floor);
    Ruling { broken: order.ruling.broken, ..again }
}

fn count_evidence(entry: &RecordedTick, segment: &Segment, findings: &mut Findings) {
    // So that a match in which nobody has any still shows that it was counted.
    let is_counted = entry.now == segment.first() && entry.moves.is_some();
    let players = segment.roster.iter().filter(|member| is_counted && !member.spectator && member.since <= entry.now);
    let none = players.map(|member| (member.id, Evidence::default()));
    for (player, evidence) in entry.evidence.iter().copied().chain(none) {
        evidence.named().into_iter().for_each(|(name, amount)| findings.count(entry.now, player, name, amount));
    }
}

impl Run {
    fn report_deaths(&mut self, entry: &RecordedTick, findings: &mut Findings) {
        entry.deaths.iter().for_each(|death| death.report(entry.now, findings));
        // Screens and deaths came to be recorded together.
        if entry.screens.is_empty() {
            deaths::infer(&self.last_verdicts, &entry.frame.poses, findings);
            self.last_verdicts.clone_from(&entry.verdicts);
        }
    }

    fn replay(&mut self, rules: &Rules, entry: &mut RecordedTick, findings: &mut Findings) {
        entry.add_to(&mut self.histories);
        let RecordedTick { now, ref mut batch, ref mut verdicts, .. } = *entry;
        batch.orders.retain(|order| order.ruling.used.from() >= self.known);
        batch.orders.iter_mut().for_each(|order| order.ruling = rule_again(&rules.policy, order, now));
        verdicts.retain(|verdict| {
            let why = if verdict.flight.is_some_and(|flight| flight.launched < self.began) {
                "was fired in a tick that was not recorded"
            } else if verdict.ruling.used.from() < self.known {
                "rewinds into a gap"
            } else {
                return true;
            };
            findings.unchecked(now, Some(verdict.shooter), format_args!("shot {} {why}", verdict.shot));
            false
        });
        let mut fresh = Judged::default();
        self.judge.judge_tick(&self.histories, now, batch, &mut fresh);
        compare(verdicts, &mut fresh.verdicts, findings);

        if let Some(other) = &mut self.other {
            for order in &mut batch.orders {
                let ruling = rule_again(&other.policy, order, now);
                order.ruling = if ruling.used.from() >= self.known { ruling } else { order.ruling };
            }
            let mut would_be = Judged::default();
            other.judge.judge_tick(&self.histories, now, batch, &mut would_be);
            other.pair(&fresh.verdicts, &would_be.verdicts, findings);
        }
    }
}

impl OtherWindow {
    fn pair(&mut self, judged: &[Verdict], would_be: &[Verdict], findings: &mut Findings) {
        let effect = |it: &Verdict| (it.outcome, it.entity.is_some(), it.impact().map(|hit| (hit.body.id, hit.part)));
        for (side, verdicts) in [judged, would_be].into_iter().enumerate() {
            for &verdict in verdicts {
                match self.waiting[1 - side].remove(&key(&verdict)) {
                    Some(twin) if effect(&twin) == effect(&verdict) => {}
                    Some(twin) if side == 0 => findings.changes(verdict, twin),
                    Some(twin) => findings.changes(twin, verdict),
                    None => drop(self.waiting[side].insert(key(&verdict), verdict)),
                }
            }
        }
        // A blast or a swing with a victim that the other judge lacks leaves a verdict behind for good.
        self.waiting.iter_mut().filter(|waiting| waiting.len() > MAX_WAITING).for_each(BTreeMap::clear);
    }
}

impl Review for ArenaReview {
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed> {
        let mut run = self.run.take().filter(|_| segment.continues());
        RecordedTick::each(segment, &Arc::clone(&self.rules), |entry| {
            let run = run.get_or_insert_with(|| self.begin(entry));
            self.check_moves(run, entry, findings)?;
            run.report_deaths(entry, findings);
            run.replay(&self.rules, entry, findings);
            count_evidence(entry, segment, findings);
            Ok(())
        })?;
        self.run = run;
        Ok(())
    }

    fn describe(&self, segment: &Segment) -> Result<String, Malformed> {
        Ok(moments::describe(&self.rules, segment, self.can_play_moves())?.to_string())
    }

    fn scenery(&self) -> String {
        scenery::describe(&self.rules).to_string()
    }

    fn explain(&self, segments: &[Segment], shots: &mut [Vec<Verdict>]) -> Result<String, Malformed> {
        Ok(explain::explain(&self.rules, segments, shots)?.to_string())
    }

    fn verdicts(&self, segment: &Segment) -> Result<Vec<Verdict>, Malformed> {
        let mut verdicts = Vec::new();
        RecordedTick::each(segment, &self.rules, |entry| {
            verdicts.extend(entry.amended());
            Ok(())
        })?;
        Ok(verdicts)
    }

    fn hitboxes(&self) -> Option<Arc<Hitboxes>> {
        Some(Arc::clone(&self.rules.hitboxes))
    }
}
