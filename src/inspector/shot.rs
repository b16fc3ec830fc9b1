//! A shot, with all of its verdicts, as the page gets it.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::mode::{Death, Segment};
use crate::replay::facts::{self, Weight};
use crate::replay::{Ending, ShotWording};
use crate::rewind::{Body, Cause, Clamp, Hitboxes, Verdict, VoidReason};

pub(super) struct Shot {
    /// Never empty.
    pub(super) verdicts: Vec<Verdict>,
    /// What the mode has [explained](crate::mode::Review::explain).
    pub(super) more: Value,
    /// Its roster names all whom the shot concerns.
    pub(super) segment: Arc<Segment>,
    /// All from the shot's view to its last verdict, at least.
    pub(super) deaths: Arc<[Death]>,
}

/// Names a verdict by fields that its line in the shot log has too.
pub(super) fn link(verdict: &Verdict) -> String {
    let further = if verdict.further > 0 { format!("-{}", verdict.further) } else { String::new() };
    format!("{}-{}-{}-{}{further}", verdict.tick, verdict.shooter, verdict.shot, verdict.pellet)
}

/// What killed a player, if no other did.
pub(super) fn cause_in_words(death: &Death) -> &'static str {
    match death.cause {
        Cause::Volume => "a hazard",
        Cause::Fall => "a fall",
        Cause::Crush => "a lift or a door",
        Cause::Rules => "the game's rules",
        _ if death.by.is_some() => "its own blast",
        _ => "one of several shots",
    }
}

impl Shot {
    pub(super) fn lead(&self) -> &Verdict {
        facts::lead(&self.verdicts).unwrap_or(&self.verdicts[0])
    }

    /// The verdict by which it did that.
    pub(super) fn killing(&self, death: &Death) -> Option<&Verdict> {
        let is_fatal = |it: &&Verdict| death.is_by(it) && it.target.is_some_and(|hit| hit.body.id == death.victim);
        self.verdicts.iter().filter(is_fatal).max_by_key(|it| it.damage)
    }

    /// Enough to draw it during playback.
    pub(super) fn tracer(&self) -> Value {
        let (lead, rays) = (self.lead(), self.verdicts.iter().filter(|it| it.further == 0 && it.flight.is_none()));
        let ray = |it: &Verdict| json!({"kind": it.outcome.name(), "origin": it.ray.origin, "direction": it.ray.direction, "length": length(it)});
        json!({
            "link": link(lead),
            "kind": Weight::of(lead).kind(),
            "shooter": lead.shooter,
            "weapon": lead.weapon,
            "fired": facts::fired(lead),
            "start": lead.ruling.used.in_ticks(),
            "rays": Value::from_iter(rays.map(ray)),
            "paths": self.more["paths"],
            "blasts": self.more["blasts"],
        })
    }

    /// A row of the list, about `chosen`.
    pub(super) fn row(&self, chosen: &Verdict, hitboxes: &Hitboxes) -> Value {
        let (lead, fired, (pellets, hits)) = (self.lead(), facts::fired(chosen), facts::pellets(&self.verdicts));
        let ending = self.ending(lead, hitboxes);
        let wording = ShotWording { segment: &self.segment, hitboxes, ending: ending.as_ref() };
        let killed = self.deaths.iter().filter(|death| self.killing(death).is_some());
        let mut row = self.verdict(chosen, hitboxes);
        let of_all = json!({
            "fired": fired,
            "outcome": Weight::of(lead).kind(),
            "sentence": wording.shot_sentence(&self.verdicts, lead),
            "pellets": pellets,
            "hits": hits,
            "killed": Value::from_iter(killed.map(|death| wording.name(death.victim, death.tick))),
            "shooter": chosen.shooter,
            "name": wording.name(chosen.shooter, fired),
            "account": ShotWording::account(&self.segment, chosen.shooter, fired),
            "weapon": chosen.weapon,
            "rtt_ms": chosen.rtt.as_secs_f64() * 1000.0,
            "rewind_ms": chosen.rewind_ms(),
            "claimed_ms": facts::claimed_ms(chosen),
            "clamp": chosen.ruling.clamp.map(Clamp::name),
            "start": chosen.ruling.used.in_ticks(),
            "eye": lead.flight.map_or(self.verdicts[0].ray.origin, |flight| flight.muzzle),
        });
        for (key, value) in of_all.as_object().into_iter().flatten() {
            row[key] = value.clone();
        }
        row
    }

    /// The same, with all that is needed to draw it.
    pub(super) fn describe(&self, chosen: &Verdict, hitboxes: &Hitboxes) -> Value {
        let mut all = self.row(chosen, hitboxes);
        all["verdicts"] = self.verdicts.iter().map(|verdict| self.verdict(verdict, hitboxes)).collect();
        (all["tracer"], all["more"]) = (self.tracer(), self.more.clone());
        all
    }

    fn verdict(&self, verdict: &Verdict, hitboxes: &Hitboxes) -> Value {
        let (ending, view) = (self.ending(verdict, hitboxes), verdict.subject_view());
        let wording = ShotWording { segment: &self.segment, hitboxes, ending: ending.as_ref() };
        let subject = |(body, part): (Body, u8)| {
            json!({
                "id": body.id,
                "is_entity": verdict.entity.is_some(),
                "name": wording.whom(verdict),
                "account": verdict.entity.is_none().then(|| ShotWording::account(&self.segment, body.id, view.to())),
                "part": part,
                "part_name": wording.part(&body, part),
                "position": body.position,
                "yaw": body.yaw,
                "pitch": body.pitch,
                "stance": body.stance,
                "life": body.life,
                "team": body.team,
            })
        };
        json!({
            "link": link(verdict),
            "tick": verdict.tick,
            "kind": verdict.outcome.name(),
            "void_reason": verdict.outcome.void_reason().map(VoidReason::name),
            "cause": verdict.cause.name(),
            "pellet": verdict.pellet,
            "deed": wording.deed(verdict),
            "view": {"from": view.from(), "to": view.to(), "fraction": f32::from(view.fraction()) / 256.0},
            "view_tick": view.in_ticks(),
            "origin": verdict.ray.origin,
            "direction": verdict.ray.direction,
            "length": length(verdict),
            "muzzle": verdict.flight.map(|flight| flight.muzzle),
            "distance": verdict.distance(),
            "miss_by": verdict.near_miss.map(|near| near.miss_by),
            "short_by": verdict.short_by,
            "passed": verdict.pass.map(|pass| pass.point),
            "mover": verdict.mover,
            "damage": verdict.damage,
            "push": verdict.push,
            "behind_cover": verdict.behind_cover,
            "is_met": verdict.impact().is_some(),
            "is_near": facts::is_near(verdict),
            "subject": verdict.subject_or_entity().map(subject),
        })
    }

    /// The end of the life that `verdict` met.
    fn ending(&self, verdict: &Verdict, hitboxes: &Hitboxes) -> Option<Ending> {
        let (victim, wording) =
            (verdict.target?.body.id, ShotWording { segment: &self.segment, hitboxes, ending: None });
        let ticks = verdict.view.from()..=verdict.tick;
        let death = self.deaths.iter().find(|death| death.victim == victim && ticks.contains(&death.tick))?;
        let killer = death.by.filter(|&by| by != victim).map(|by| wording.name(by, death.tick));
        let words = format!("{} had killed it", killer.as_deref().unwrap_or(cause_in_words(death)));
        Some(Ending { victim, tick: death.tick, words })
    }
}

fn length(verdict: &Verdict) -> Option<f32> {
    verdict.ray_length().or(verdict.ran_out)
}
