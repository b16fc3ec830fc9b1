//! Judges some recorded shots again, to tell the inspector what no verdict holds: the aim, the way and the blast.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::compare::key;
use super::reader::MatchReader;
use crate::arena::hitreg::judge::{Blast, Judge, Judged, ShotOrder, Stride, Trail};
use crate::arena::rules::Rules;
use crate::mode::Segment;
use crate::protocol::{Malformed, PlayerId};
use crate::rewind::{Outcome, Verdict};

/// What came of judging one shot again.
#[derive(Default)]
struct Retrial {
    order: Option<ShotOrder>,
    verdicts: Vec<Verdict>,
    strides: Vec<Stride>,
    blasts: Vec<Blast>,
}

type Retrials = BTreeMap<(PlayerId, u64), Retrial>;

pub(crate) fn explain(
    reader: &MatchReader,
    segments: &[Segment],
    shots: &mut [Vec<Verdict>],
) -> Result<Value, Malformed> {
    let name = |shot: &[Verdict]| shot.first().map(|it| (it.shooter, it.shot));
    let mut retrials = shots.iter().filter_map(|shot| Some((name(shot)?, Retrial::default()))).collect();
    judge_again(reader, segments, &mut retrials)?;
    let told = |shot: &mut Vec<Verdict>| retrials.get(&name(shot)?)?.tell(&reader.rules, shot);
    Ok(shots.iter_mut().map(told).collect())
}

fn judge_again(reader: &MatchReader, segments: &[Segment], retrials: &mut Retrials) -> Result<(), Malformed> {
    let rules = &reader.rules;
    let (mut judge, mut history) = (Judge::new(Arc::clone(rules)), None);
    let mut judged = Judged { trail: Some(Trail::default()), ..Judged::default() };
    for segment in segments {
        reader.for_each_tick(segment, |entry| {
            let history = history.get_or_insert_with(|| entry.history_before(rules));
            entry.add_to(history);
            entry.batch.orders.retain(|order| {
                let retrial = retrials.get_mut(&(order.shooter, order.shot));
                retrial.is_some_and(|retrial| retrial.order.replace(*order).is_none())
            });
            judge.judge_tick(history, entry.now, &entry.batch, &mut judged);
            judged.cues.clear();
            Ok(())
        })?;
    }
    let Trail { strides, blasts } = judged.trail.unwrap_or_default();
    for it in judged.verdicts {
        retrials.entry((it.shooter, it.shot)).or_default().verdicts.push(it);
    }
    for it in strides {
        retrials.entry((it.pellet.shooter, it.pellet.shot)).or_default().strides.push(it);
    }
    for it in blasts {
        retrials.entry((it.pellet.shooter, it.pellet.shot)).or_default().blasts.push(it);
    }
    Ok(())
}

impl Retrial {
    /// Nothing is told of a shot that has come out differently, since it would not be what happened.
    fn tell(&self, rules: &Rules, shot: &mut [Verdict]) -> Option<Value> {
        let order = self.order?;
        let twin = |recorded: &Verdict| {
            let essence = |it: &Verdict| (key(it), it.outcome, it.ray, it.impact(), it.obstacle_distance());
            self.verdicts.iter().find(|fresh| essence(fresh) == essence(recorded))
        };
        let twins: Vec<_> = shot.iter().map(twin).collect::<Option<_>>()?;
        for (verdict, twin) in shot.iter_mut().zip(twins).filter(|(it, _)| it.outcome == Outcome::Miss) {
            let Verdict { near_miss, short_by, pass, ran_out, .. } = *twin;
            *verdict = Verdict { near_miss, short_by, pass, ran_out, ..*verdict };
        }
        let path = |verdict: &Verdict| {
            let ends = self.strides.iter().filter(|it| it.pellet.pellet == verdict.pellet).map(|it| it.end);
            Vec::from_iter([order.origin].into_iter().chain(ends))
        };
        let movers =
            |verdict: &Verdict| Some(&self.strides.iter().find(|stride| stride.view == verdict.subject_view())?.movers);
        let blast = |it: &Blast| json!({"centre": it.centre, "view_tick": it.view.in_ticks(), "behind_cover": it.behind_cover, "allies": it.allies});
        Some(json!({
            "aim": order.launch.scatter.kicked(order.aim).direction(),
            "team": order.team,
            "spread_degrees": order.launch.scatter.spread_degrees(rules.weapon(order.weapon)),
            "unsent": Vec::from_iter((0..rules.data.max_players).filter(|&slot| !order.visible.contains(slot))),
            "paths": Vec::from_iter(shot.iter().filter(|it| it.further == 0 && it.flight.is_some()).map(path)),
            "movers": Vec::from_iter(shot.iter().map(movers)),
            "blasts": Vec::from_iter(self.blasts.iter().map(blast)),
        }))
    }
}
