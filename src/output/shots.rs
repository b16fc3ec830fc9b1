//! Formats one line of the shot log.
//!
//! The shot log is a file of JSON lines that explains the server's hit registration. A room writes one line for each
//! verdict, which is the server's decision on one pellet. A *view* is the past moment that was on the shooter's screen,
//! as two snapshots' ticks and a fraction between them. The client claims a view, and the server uses another if the
//! claim breaks a limit of lag compensation.

use std::sync::Arc;

use serde_json::{Value, json};

use super::JsonLine;
use crate::net::rfc3339;
use crate::rewind::{Clamp, Hit, Hitboxes, Verdict, VoidReason};
use crate::time::View;

/// A verdict, with the context that its line in the shot log needs.
pub(crate) struct ShotLine {
    pub(crate) verdict: Verdict,
    /// The room's hitboxes, which give the names and shapes of body parts.
    pub(crate) hitboxes: Arc<Hitboxes>,
    /// The time of the verdict, in microseconds since 1970.
    pub(crate) time_us: i64,
    pub(crate) room: Arc<str>,
    pub(crate) match_id: Option<Arc<str>>,
    /// The shooter's account.
    pub(crate) account: Option<Arc<str>>,
    /// The account of the player who was hit or nearly hit, whose hitboxes the line lists.
    pub(crate) subject_account: Option<Arc<str>>,
}

impl JsonLine for ShotLine {
    /// Returns the line, whose keys `docs/arena.md` lists. Distances are in metres. `shapes` holds the rewound hitboxes
    /// of the body that was hit or nearly hit, as capsules from `a` to `b`. `prop` and `mover` identify the entity, or
    /// the lift or door, that blocked the shot. `further` numbers the extra victims of a blast or a melee swing, from
    /// 1.
    fn to_json(&self) -> Value {
        let ShotLine { verdict, hitboxes, .. } = self;
        let subject = verdict.subject_or_entity().map(|(body, _)| body);
        let (entity, cover_slot) = match verdict.hit {
            Some(Hit::Entity(hit)) => (Some((hit.id, hit.kind)), None),
            Some(Hit::Cover { id, kind, .. }) => (Some((id, kind)), Some(id.slot)),
            _ => (None, None),
        };
        let shapes = subject.into_iter().flat_map(|body| hitboxes.placed(&body).collect::<Vec<_>>());
        let shapes = shapes.map(|(part, a, b, radius)| {
            json!({"part": part.name, "a": widen_vector(a), "b": widen_vector(b), "radius": widen(radius)})
        });
        // A stance is a numbered set of hitboxes, such as standing or crouched, and `part` is an index into that set.
        let part_name = |stance: u8, part: u8| hitboxes.parts(stance).get(usize::from(part)).map(|part| &part.name);
        // A view's fraction is in 256ths.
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
            "origin": widen_vector(verdict.ray.origin),
            "direction": widen_vector(verdict.ray.direction),
            "claimed_view": verdict.ruling.claimed.in_ticks(),
            "used_view": verdict.ruling.used.in_ticks(),
            "claimed_frames": frames(verdict.ruling.claimed),
            "used_frames": frames(verdict.ruling.used),
            "clamp": verdict.ruling.clamp.map(Clamp::name),
            "bounds_broken": verdict.ruling.broken().map(Clamp::name).collect::<Vec<_>>(),
            "outcome": verdict.outcome.name(),
            "void_reason": verdict.outcome.void_reason().map(VoidReason::name),
            "target": verdict.player_hit().map(|hit| hit.body.id),
            "part": verdict.impact().and_then(|hit| part_name(hit.body.stance, hit.part)),
            "distance": verdict.distance().map(widen),
            "damage": verdict.damage,
            "behind_cover": verdict.behind_cover,
            "miss_by": verdict.near_miss.map(|near| widen(near.miss_by)),
            "nearest": verdict.near_miss.map(|near| near.body.id),
            "nearest_part": verdict.near_miss.and_then(|near| part_name(near.body.stance, near.part)),
            "short_by": verdict.short_by.map(widen),
            "passed": verdict.pass.map(|pass| {
                json!({"point": widen_vector(pass.point), "distance": widen(pass.metres), "view": pass.view.in_ticks()})
            }),
            "shapes": shapes.collect::<Vec<_>>(),
            "shapes_account": self.subject_account,
            "flight": verdict.flight.map(|flight| {
                let muzzle = widen_vector(flight.muzzle);
                json!({"launched": flight.launched, "muzzle": muzzle, "view": verdict.view.in_ticks()})
            }),
            "cause": verdict.cause.name(),
            "further": verdict.further,
            "entity": entity.map(|(id, kind)| json!({"id": id.to_string(), "kind": hitboxes.kind_name(kind)})),
            "prop": cover_slot,
            "mover": verdict.mover(),
            "push": (verdict.push != [0.0; 3]).then(|| widen_vector(verdict.push)),
        })
    }
}

/// Widens `value` by way of the shortest decimal that reads back as `value`. Widening directly would print 0.4 as
/// 0.4000000059604645.
fn widen(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}

/// Applies [`widen`] to each component.
fn widen_vector(vector: [f32; 3]) -> [f64; 3] {
    vector.map(widen)
}
