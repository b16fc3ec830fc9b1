//! One line of the shot log.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Line;
use crate::net::rfc3339;
use crate::rewind::{Clamp, Hitboxes, Verdict, VoidReason};
use crate::time::View;

pub(crate) struct ShotLine {
    pub(crate) verdict: Verdict,
    pub(crate) hitboxes: Arc<Hitboxes>,
    pub(crate) time_us: i64,
    pub(crate) room: Arc<str>,
    pub(crate) match_id: Option<Arc<str>>,
    pub(crate) account: Option<Arc<str>>,
    pub(crate) subject_account: Option<Arc<str>>,
}

impl Line for ShotLine {
    fn to_json(&self) -> Value {
        let ShotLine { verdict, hitboxes, .. } = self;
        let subject = verdict.impact().map(|hit| hit.body).or(verdict.near_miss.map(|near| near.body));
        let shapes = subject.into_iter().flat_map(|body| hitboxes.placed(&body).collect::<Vec<_>>());
        let shapes = shapes.map(
            |(part, a, b, radius)| json!({"part": part.name, "a": vector(a), "b": vector(b), "radius": short(radius)}),
        );
        let part_name = |stance: u8, part: u8| hitboxes.parts(stance).get(usize::from(part)).map(|part| &part.name);
        let frames =
            |view: View| json!({"from": view.from(), "to": view.to(), "fraction": f64::from(view.fraction()) / 256.0});
        json!({
            "time": rfc3339(self.time_us),
            "match_id": self.match_id,
            "tick": verdict.tick,
            "room": self.room,
            "shooter": verdict.shooter,
            "account": self.account,
            "rtt_ms": verdict.rtt.as_micros() as f64 / 1000.0,
            "shot": verdict.shot,
            "pellet": verdict.pellet,
            "weapon": verdict.weapon,
            "origin": vector(verdict.ray.origin),
            "direction": vector(verdict.ray.direction),
            "claimed_view": verdict.ruling.claimed.in_ticks(),
            "used_view": verdict.ruling.used.in_ticks(),
            "claimed_frames": frames(verdict.ruling.claimed),
            "used_frames": frames(verdict.ruling.used),
            "clamp": verdict.ruling.clamp.map(Clamp::name),
            "bounds_broken": verdict.ruling.broken().map(Clamp::name).collect::<Vec<_>>(),
            "outcome": verdict.outcome.name(),
            "void_reason": verdict.outcome.void_reason().map(VoidReason::name),
            "target": verdict.target.map(|hit| hit.body.id),
            "part": verdict.impact().and_then(|hit| part_name(hit.body.stance, hit.part)),
            "distance": verdict.distance().map(short),
            "damage": verdict.damage,
            "behind_cover": verdict.behind_cover,
            "miss_by": verdict.near_miss.map(|near| short(near.miss_by)),
            "nearest": verdict.near_miss.map(|near| near.body.id),
            "nearest_part": verdict.near_miss.and_then(|near| part_name(near.body.stance, near.part)),
            "short_by": verdict.short_by.map(short),
            "passed": verdict.pass.map(|pass| {
                json!({"point": vector(pass.point), "distance": short(pass.metres), "view": pass.view.in_ticks()})
            }),
            "shapes": shapes.collect::<Vec<_>>(),
            "shapes_account": self.subject_account,
            "flight": verdict.flight.map(|flight| {
                json!({"launched": flight.launched, "muzzle": vector(flight.muzzle), "view": verdict.view.in_ticks()})
            }),
            "cause": verdict.cause.name(),
            "further": verdict.further,
            "entity": verdict.entity.map(|hit| json!({"id": hit.id.to_string(), "kind": hitboxes.kind_name(hit.kind)})),
            "prop": verdict.prop,
            "mover": verdict.mover,
            "push": (verdict.push != [0.0; 3]).then(|| vector(verdict.push)),
        })
    }
}

/// The shortest decimal that reads back as `value`. Widening it directly would print 0.4 as 0.4000000059604645.
fn short(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}

fn vector(vector: [f32; 3]) -> [f64; 3] {
    vector.map(short)
}
