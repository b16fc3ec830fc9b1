//! A verdict as the page gets it.

use serde_json::{Value, json};

use crate::replay::ShotWording;
use crate::rewind::{Clamp, Verdict, VoidReason};
use crate::time::{Tick, ViewTime};

/// Names a shot by fields that its line in the shot log has too.
pub(super) fn link(verdict: &Verdict) -> String {
    let further = if verdict.further > 0 { format!("-{}", verdict.further) } else { String::new() };
    format!("{}-{}-{}-{}{further}", verdict.tick, verdict.shooter, verdict.shot, verdict.pellet)
}

/// Enough to draw its path during playback.
pub(super) fn tracer(verdict: &Verdict) -> Value {
    json!({
        "tick": verdict.tick,
        "kind": verdict.outcome.name(),
        "origin": verdict.ray.origin,
        "direction": verdict.ray.direction,
        "length": verdict.ray_length(),
    })
}

pub(super) fn describe(verdict: &Verdict, wording: ShotWording<'_>) -> Value {
    let (fired, view) = (ShotWording::fired(verdict), verdict.view);
    let subject = verdict.subject().map(|(body, part)| {
        json!({
            "id": body.id,
            "name": wording.name(body.id, view.to()),
            "part": part,
            "part_name": wording.part(&body, part),
            "position": body.position,
            "yaw": body.yaw,
            "stance": body.stance,
            "life": body.life,
            "team": body.team,
        })
    });
    json!({
        "link": link(verdict),
        "tick": verdict.tick,
        "kind": verdict.outcome.name(),
        "void_reason": verdict.outcome.void_reason().map(VoidReason::name),
        "sentence": wording.sentence(verdict),
        "shooter": verdict.shooter,
        "name": wording.name(verdict.shooter, fired),
        "account": ShotWording::account(wording.segment, verdict.shooter, fired),
        "weapon": verdict.weapon,
        "rtt_ms": verdict.rtt.as_secs_f64() * 1000.0,
        "rewind_ms": verdict.rewind_ms(),
        "claimed_ms": ShotWording::claimed_ms(verdict),
        "clamp": verdict.ruling.clamp.map(Clamp::name),
        "view": {"from": view.from(), "to": view.to(), "fraction": f32::from(view.fraction()) / 256.0},
        "view_tick": view.time().since(ViewTime::from(Tick(0))),
        "origin": verdict.ray.origin,
        "direction": verdict.ray.direction,
        "length": verdict.ray_length(),
        "muzzle": verdict.flight.map(|flight| flight.muzzle),
        "distance": verdict.distance(),
        "miss_by": verdict.near_miss.map(|near| near.miss_by),
        "damage": verdict.damage,
        "behind_cover": verdict.behind_cover,
        "subject": subject,
    })
}
