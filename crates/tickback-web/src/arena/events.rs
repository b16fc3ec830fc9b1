//! What happens in an arena. Each is an object whose `type` names it.

use serde_json::{Value, json};
use tickback::arena::{Event, Killcam, KillcamFrame, Reply};
use tickback::ctf::{Deed, FlagEvent};
use tickback::rewind::{Clamp, VoidReason};
use tickback::time::TICK_RATE;

use super::scene::{Drawer, entity_id, ticks};
use crate::notices;

/// `None` for one that is newer than this crate.
pub(super) fn event(drawer: Drawer<'_>, event: &Event) -> Option<Value> {
    if let Some(FlagEvent { deed, team, player, .. }) = FlagEvent::of(event).filter(|_| drawer.is_ctf) {
        let deed = match deed {
            Deed::Taken => "taken",
            Deed::Dropped => "dropped",
            Deed::Captured => "captured",
            _ => "returned",
        };
        return Some(json!({"type": "flag", "deed": deed, "team": team, "player": player}));
    }
    Some(match event {
        Event::Notice(notice) => notices::notice(notice)?,
        Event::Verdict(reply) => verdict(reply),
        Event::Damage { victim, shooter, amount, health, cause, weapon, part, from, .. } => json!({
            "type": "damage",
            "victim": victim,
            "by": shooter,
            "amount": amount,
            "health": health,
            "cause": cause.name(),
            "weapon": weapon,
            "part": part,
            "from": from,
        }),
        Event::Death { victim, killer, cause, weapon, part, .. } => {
            json!({"type": "death", "victim": victim, "by": killer, "cause": cause.name(), "weapon": weapon, "part": part})
        }
        Event::PickedUp(pickup) => json!({"type": "pickedUp", "pickup": pickup}),
        Event::Score(id, score) => json!({"type": "score", "id": id, "score": score}),
        Event::Killcam(it) => json!({"type": "killcam", "killcam": it.as_ref().map(|it| killcam(drawer, it))}),
        Event::TeamRefused(refusal) => json!({"type": "teamRefused", "reason": refusal.to_string()}),
        Event::MapChanged => json!({"type": "mapChanged"}),
        Event::Custom(tag, body) => json!({"type": "message", "tag": tag, "body": body}),
        _ => return None,
    })
}

fn verdict(reply: &Reply) -> Value {
    json!({
        "type": "verdict",
        "shot": reply.shot,
        "pellet": reply.pellet,
        "further": reply.further,
        "outcome": reply.outcome.name(),
        "voidReason": reply.outcome.void_reason().map(VoidReason::name),
        "cause": reply.cause.name(),
        "player": reply.target.map(|(id, _)| id),
        "entity": reply.entity.map(|(id, _)| entity_id(id)),
        "damage": reply.damage,
        "clamp": reply.clamp.map(Clamp::name),
        "rewindMs": reply.rewind_ticks * 1000.0 / f64::from(TICK_RATE),
        "judgedAt": reply.judged_at.map(ticks),
    })
}

fn killcam(drawer: Drawer<'_>, killcam: &Killcam) -> Value {
    let frame = |it: &KillcamFrame| {
        let ((yaw, pitch), scene) = (it.aim.radians(), drawer.scene(&it.scene));
        json!({"time": it.time.as_secs_f64(), "eye": it.crosshair.origin, "yaw": yaw, "pitch": pitch, "scene": scene})
    };
    let frames = Value::from_iter(killcam.frames.iter().map(frame));
    json!({"killer": killcam.killer, "cause": killcam.cause.name(), "weapon": killcam.weapon, "frames": frames})
}
