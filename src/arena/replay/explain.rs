//! Gives the inspector the details of recorded shots that no verdict (the result for one pellet) holds, such as the
//! aim, a projectile's path and the centre of a blast.
//!
//! A recording does not store those details. This file runs the judge, which is the server's hit registration, again on
//! the chosen shots with tracing turned on, and describes the result as JSON. The inspector is the web page that plays
//! a recording back. A *view* is the past moment that a client has on screen. A `Segment` is about a second of a
//! recording, and a `PathSegment` is one step of a pellet's path.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::compare::verdict_key;
use super::reader::MatchReader;
use crate::arena::hitreg::judge::{BlastRecord, Judge, JudgeOutput, PathSegment, ShotOrder, Trail};
use crate::arena::rules::Rules;
use crate::mode::Segment;
use crate::protocol::{Malformed, PlayerId};
use crate::rewind::{Outcome, Verdict};

/// Identifies a shot by its shooter and its number.
type ShotKey = (PlayerId, u64);

/// Everything that was learnt from judging one shot again.
#[derive(Default)]
struct ReplayedShot {
    /// The shot as it was given to the judge, or `None` if the segments do not contain its firing.
    order: Option<ShotOrder>,
    verdicts: Vec<Verdict>,
    /// Each step of each projectile. A hitscan pellet or a melee swing is a single step.
    segments: Vec<PathSegment>,
    blasts: Vec<BlastRecord>,
}

/// Returns a JSON array with the details of each of `shots`, or `null` for a shot that cannot be reproduced from
/// `segments`. Each shot is the list of its recorded verdicts, whose measurements of misses (how near the shot came)
/// are updated in place. Fails if a segment does not decode.
pub(crate) fn explain(
    reader: &MatchReader,
    segments: &[Segment],
    shots: &mut [Vec<Verdict>],
) -> Result<Value, Malformed> {
    let key_of = |shot: &[Verdict]| shot.first().map(|verdict| (verdict.shooter, verdict.shot));
    let mut replayed = shots.iter().filter_map(|shot| Some((key_of(shot)?, ReplayedShot::default()))).collect();
    judge_again(reader, segments, &mut replayed)?;
    let describe = |shot: &mut Vec<Verdict>| replayed.get(&key_of(shot)?)?.describe(&reader.rules, shot);
    Ok(shots.iter_mut().map(describe).collect())
}

/// Plays through `segments`, judges only the shots that have an entry in `replayed`, and fills in those entries.
fn judge_again(
    reader: &MatchReader,
    segments: &[Segment],
    replayed: &mut BTreeMap<ShotKey, ReplayedShot>,
) -> Result<(), Malformed> {
    let rules = &reader.rules;
    let mut judge = Judge::new(Arc::clone(rules));
    let mut history = None;
    let mut output = JudgeOutput { trail: Some(Trail::default()), ..JudgeOutput::default() };
    for segment in segments {
        reader.for_each_tick(segment, |tick| {
            let history = history.get_or_insert_with(|| tick.history_before(rules));
            tick.add_to(history);
            // Each wanted shot is judged once, even if a damaged file repeats its order.
            tick.batch.orders.retain(|order| {
                let wanted = replayed.get_mut(&(order.shooter, order.shot));
                wanted.is_some_and(|shot| shot.order.replace(*order).is_none())
            });
            judge.judge_tick(history, tick.now, &tick.batch, &mut output);
            output.cues.clear();
            Ok(())
        })?;
    }
    let Trail { segments, blasts } = output.trail.unwrap_or_default();
    for verdict in output.verdicts {
        replayed.entry((verdict.shooter, verdict.shot)).or_default().verdicts.push(verdict);
    }
    for segment in segments {
        replayed.entry((segment.pellet.shooter, segment.pellet.shot)).or_default().segments.push(segment);
    }
    for blast in blasts {
        replayed.entry((blast.pellet.shooter, blast.pellet.shot)).or_default().blasts.push(blast);
    }
    Ok(())
}

impl ReplayedShot {
    /// Returns the shot's details as JSON: the aim after recoil, the shooter's team, the spread, the players who were
    /// not sent to the shooter, each projectile's path, the offsets of the lifts and doors for each verdict, and the
    /// blasts. Also copies the replay's measurements of misses into the `recorded` verdicts. Returns `None` if the
    /// replay came out differently, because the details would then not describe the real shot.
    fn describe(&self, rules: &Rules, recorded: &mut [Verdict]) -> Option<Value> {
        let order = self.order?;
        let matching: Vec<_> = recorded.iter().map(|verdict| self.find_matching(verdict)).collect::<Option<_>>()?;
        for (verdict, replayed) in recorded.iter_mut().zip(matching) {
            if verdict.outcome == Outcome::Miss {
                let Verdict { near_miss, short_by, pass, range_end_m, .. } = *replayed;
                *verdict = Verdict { near_miss, short_by, pass, range_end_m, ..*verdict };
            }
        }
        // A verdict whose `further` is above 0 is for an extra victim of a blast, and has no path of its own.
        let projectiles = recorded.iter().filter(|verdict| verdict.further == 0 && verdict.flight.is_some());
        let path_of = |verdict: &Verdict| {
            let segments = self.segments.iter().filter(|segment| segment.pellet.pellet == verdict.pellet);
            Vec::from_iter([order.origin].into_iter().chain(segments.map(|segment| segment.end)))
        };
        let mover_offsets_of = |verdict: &Verdict| {
            Some(&self.segments.iter().find(|segment| segment.view == verdict.subject_view())?.movers)
        };
        Some(json!({
            "aim": order.launch.scatter.apply_recoil(order.aim).direction(),
            "team": order.team,
            "spread_degrees": order.launch.scatter.spread_degrees(rules.weapon(order.weapon)),
            "unsent": Vec::from_iter((0..rules.data.max_players).filter(|&slot| !order.visible.contains(slot))),
            "paths": Vec::from_iter(projectiles.map(path_of)),
            "movers": Vec::from_iter(recorded.iter().map(mover_offsets_of)),
            "blasts": Vec::from_iter(self.blasts.iter().map(describe_blast)),
        }))
    }

    /// Returns the replayed verdict that has the same key, outcome, ray and hit as `recorded`.
    fn find_matching(&self, recorded: &Verdict) -> Option<&Verdict> {
        let compared_fields = |verdict: &Verdict| {
            (verdict_key(verdict), verdict.outcome, verdict.ray, verdict.impact(), verdict.obstacle_distance())
        };
        self.verdicts.iter().find(|replayed| compared_fields(replayed) == compared_fields(recorded))
    }
}

/// Returns a blast as JSON: its centre, its view, and the players that it spared as allies or for being behind cover.
fn describe_blast(blast: &BlastRecord) -> Value {
    json!({
        "centre": blast.centre,
        "view_tick": blast.view.in_ticks(),
        "behind_cover": blast.behind_cover,
        "allies": blast.allies,
    })
}
