//! Converts a recorded shot to the JSON that the inspector (the web page that plays a recording back) draws and lists.
//! A shot has one [`Verdict`] (the server's judgement) for each pellet, and one for each further victim of a blast or a
//! melee swing. The page gets a shot in three sizes: a tracer for playback, a row for the event list, and a full
//! description. A shot's *view* is the past moment to which lag compensation rewound the targets.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::mode::Segment;
use crate::replay::facts::{self, VerdictRank};
use crate::replay::{DeathDescription, ShotWording};
use crate::rewind::{Body, BodyId, Cause, Clamp, Hitboxes, Verdict, VoidReason};
use crate::shots::Death;

/// One shot, with the context that is needed to describe it.
pub(super) struct Shot {
    /// The shot's verdicts, in order of pellet. The list is never empty.
    pub(super) verdicts: Vec<Verdict>,
    /// The extra JSON from the mode's [`explain`](crate::shots::ShotReview::explain), such as projectiles' paths.
    pub(super) explanation: Value,
    /// A segment (about a second of the recording) whose list of players names every player that the shot concerns.
    pub(super) segment: Arc<Segment>,
    /// The deaths around the shot. They cover at least the time from the shot's rewound view to its last verdict.
    pub(super) deaths: Arc<[Death]>,
}

/// Returns a verdict's id in URLs, `TICK-SHOOTER-SHOT-PELLET[-FURTHER]`. `FURTHER` numbers the further victims from 1.
/// The verdict's line in the server's shot log has the same fields, so a link can be built from the log.
pub(super) fn link(verdict: &Verdict) -> String {
    let further = if verdict.further > 0 { format!("-{}", verdict.further) } else { String::new() };
    format!("{}-{}-{}-{}{further}", verdict.tick, verdict.shooter, verdict.shot, verdict.pellet)
}

/// Returns a phrase for the cause of a death that no other player is credited with. A death that still has a killer is
/// a suicide.
pub(super) fn describe_cause(death: &Death) -> &'static str {
    match death.cause {
        Cause::Volume => "a hazard",
        Cause::Fall => "a fall",
        Cause::Crush => "a lift or a door",
        Cause::Rules => "the game's rules",
        _ if death.killer.is_some() => "its own blast",
        _ => "one of several shots",
    }
}

impl Shot {
    /// Returns the verdict that represents the shot: its most damaging hit, or else its nearest miss.
    pub(super) fn primary_verdict(&self) -> &Verdict {
        facts::primary_verdict(&self.verdicts).unwrap_or(&self.verdicts[0])
    }

    /// Returns the verdict with which this shot caused `death`, or `None` if the death had another cause.
    pub(super) fn killing_verdict(&self, death: &Death) -> Option<&Verdict> {
        let is_fatal = |verdict: &&Verdict| {
            death.is_caused_by(verdict) && verdict.player_hit().is_some_and(|hit| hit.body.id == death.victim)
        };
        self.verdicts.iter().filter(is_fatal).max_by_key(|verdict| verdict.damage)
    }

    /// Returns the rays, projectile paths and blasts that the page draws for this shot during playback.
    pub(super) fn tracer(&self) -> Value {
        let primary = self.primary_verdict();
        let rays = self.verdicts.iter().filter(|verdict| verdict.further == 0 && verdict.flight.is_none());
        let ray = |verdict: &Verdict| {
            json!({
                "kind": verdict.outcome.name(),
                "origin": verdict.ray.origin,
                "direction": verdict.ray.direction,
                "length": drawn_length(verdict),
            })
        };
        json!({
            "link": link(primary),
            "kind": VerdictRank::of(primary).outcome_name(),
            "shooter": primary.shooter,
            "weapon": primary.weapon,
            "fired": facts::fired_tick(primary),
            // The time of the view that the server used, in fractional ticks.
            "start": primary.ruling.used.in_ticks(),
            "rays": Value::from_iter(rays.map(ray)),
            "paths": self.explanation["paths"],
            "blasts": self.explanation["blasts"],
        })
    }

    /// Returns the shot's row in the event list: the fields of `chosen`, which is one of the shot's verdicts, and a
    /// summary of the whole shot.
    pub(super) fn row(&self, chosen: &Verdict, hitboxes: &Hitboxes) -> Value {
        let primary = self.primary_verdict();
        let fired = facts::fired_tick(chosen);
        let (pellets, hits) = facts::count_pellets(&self.verdicts);
        let victim_death = self.victim_death(primary, hitboxes);
        let wording = ShotWording { segment: &self.segment, hitboxes, victim_death: victim_death.as_ref() };
        let killed = self.deaths.iter().filter(|death| self.killing_verdict(death).is_some());
        let mut row = self.verdict_json(chosen, hitboxes);
        let shot_fields = json!({
            "fired": fired,
            "outcome": VerdictRank::of(primary).outcome_name(),
            "sentence": wording.shot_sentence(&self.verdicts, primary),
            "pellets": pellets,
            "hits": hits,
            "killed": Value::from_iter(killed.map(|death| wording.player_name(death.victim, death.tick))),
            "shooter": chosen.shooter,
            "name": wording.player_name(chosen.shooter, fired),
            "account": ShotWording::account(&self.segment, chosen.shooter, fired),
            "weapon": chosen.weapon,
            "rtt_ms": chosen.rtt.as_secs_f64() * 1000.0,
            "rewind_ms": chosen.rewind_ms(),
            // The rewind that the client asked for, and the limit, if any, that made the server change it.
            "claimed_ms": facts::claimed_rewind_ms(chosen),
            "clamp": chosen.ruling.clamp.map(Clamp::name),
            "start": chosen.ruling.used.in_ticks(),
            "eye": primary.flight.map_or(self.verdicts[0].ray.origin, |flight| flight.muzzle),
        });
        for (key, value) in shot_fields.as_object().into_iter().flatten() {
            row[key] = value.clone();
        }
        row
    }

    /// Returns the [`row`](Self::row) together with every verdict, the tracer and the mode's explanation.
    pub(super) fn describe(&self, chosen: &Verdict, hitboxes: &Hitboxes) -> Value {
        let mut details = self.row(chosen, hitboxes);
        details["verdicts"] = self.verdicts.iter().map(|verdict| self.verdict_json(verdict, hitboxes)).collect();
        details["tracer"] = self.tracer();
        details["more"] = self.explanation.clone();
        details
    }

    /// Returns one verdict's fields. The `subject` is the body that the verdict hit or came closest to.
    fn verdict_json(&self, verdict: &Verdict, hitboxes: &Hitboxes) -> Value {
        let victim_death = self.victim_death(verdict, hitboxes);
        let view = verdict.subject_view();
        let wording = ShotWording { segment: &self.segment, hitboxes, victim_death: victim_death.as_ref() };
        let subject = |(body, part): (Body<BodyId>, u8)| {
            let (slot, player) = match body.id {
                BodyId::Player(id) => (id.0, Some(id)),
                BodyId::Entity(id) => (id.slot, None),
            };
            json!({
                "id": slot,
                "is_entity": player.is_none(),
                "name": wording.subject_name(verdict),
                "account": player.map(|id| ShotWording::account(&self.segment, id, view.to())),
                "part": part,
                "part_name": wording.part_name(&body, part),
                "position": body.position,
                "yaw": body.yaw,
                "pitch": body.pitch,
                // `stance` picks a set of hitboxes, such as crouched, and `life` changes at each spawn.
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
            // A phrase such as "missed the head of Bo by 3 cm".
            "deed": wording.action(verdict),
            // A view blends two snapshots' ticks, with a weight in 256ths.
            "view": {"from": view.from(), "to": view.to(), "fraction": f32::from(view.fraction()) / 256.0},
            "view_tick": view.in_ticks(),
            "origin": verdict.ray.origin,
            "direction": verdict.ray.direction,
            "length": drawn_length(verdict),
            "muzzle": verdict.flight.map(|flight| flight.muzzle),
            "distance": verdict.distance(),
            // The metres by which the shot missed or fell short, and the point at which a projectile passed.
            "miss_by": verdict.near_miss.map(|near| near.miss_by),
            "short_by": verdict.short_by,
            "passed": verdict.pass.map(|pass| pass.point),
            // The number of the lift or door that stopped the shot.
            "mover": verdict.mover(),
            "damage": verdict.damage,
            // The knockback, in metres a second.
            "push": verdict.push,
            "behind_cover": verdict.behind_cover,
            // Whether the shot met a body, and whether it is a near miss that measures an error of aim.
            "is_met": verdict.impact().is_some(),
            "is_near": facts::is_aim_error(verdict),
            "subject": verdict.subject_or_entity().map(subject),
        })
    }

    /// Describes the death of the verdict's target, if the target died between the rewound view and the verdict's tick.
    /// Such a death can explain why a shot that met its target did no damage.
    fn victim_death(&self, verdict: &Verdict, hitboxes: &Hitboxes) -> Option<DeathDescription> {
        let victim = verdict.player_hit()?.body.id;
        let wording = ShotWording { segment: &self.segment, hitboxes, victim_death: None };
        let ticks = verdict.view.from()..=verdict.tick;
        let death = self.deaths.iter().find(|death| death.victim == victim && ticks.contains(&death.tick))?;
        let killer =
            death.killer.filter(|&killer| killer != victim).map(|killer| wording.player_name(killer, death.tick));
        let text = format!("{} had killed it", killer.as_deref().unwrap_or(describe_cause(death)));
        Some(DeathDescription { victim, tick: death.tick, text })
    }
}

/// Returns the distance in metres at which the verdict's ray met something or ran out of range, if that is known.
fn drawn_length(verdict: &Verdict) -> Option<f32> {
    verdict.ray_length().or(verdict.range_end_m)
}
