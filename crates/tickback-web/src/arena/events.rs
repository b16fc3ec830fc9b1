//! Converts a shooter's events, such as verdicts (hit registration results), damage and deaths, to JSON.
//!
//! The `events` call from JavaScript returns these values. Each is an object whose `type` names the event, as
//! `ArenaEvent` in `web/client/types/arena.ts` describes.

use serde_json::{Value, json};
use tickback::arena::{Event, Killcam, KillcamFrame, Reply, Target};
use tickback::ctf::{Deed, FlagEvent};
use tickback::rewind::{Clamp, VoidReason};
use tickback::time::TICK_RATE;

use super::scene::{SceneEncoder, entity_number, fractional_tick};
use crate::notices;

/// Returns `event` as JSON, or `None` for a kind of event that this crate does not know. In capture the flag, the game
/// mode's own messages are decoded into flag events. Otherwise such a message has the type `message`. `part` names the
/// hitbox that was hit, and `from` is the direction from the victim to the source of the damage.
pub(super) fn event_to_json(encoder: SceneEncoder<'_>, event: &Event) -> Option<Value> {
    if let Some(FlagEvent { deed, team, player, .. }) = FlagEvent::of(event).filter(|_| encoder.is_ctf) {
        let deed = match deed {
            Deed::Taken => "taken",
            Deed::Dropped => "dropped",
            Deed::Captured => "captured",
            _ => "returned",
        };
        return Some(json!({"type": "flag", "deed": deed, "team": team, "player": player}));
    }
    Some(match event {
        Event::Notice(notice) => notices::notice_to_json(notice)?,
        Event::Verdict(reply) => verdict_to_json(reply),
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
        Event::Death { victim, killer, cause, weapon, part, .. } => json!({
            "type": "death",
            "victim": victim,
            "by": killer,
            "cause": cause.name(),
            "weapon": weapon,
            "part": part,
        }),
        Event::PickedUp(pickup) => json!({"type": "pickedUp", "pickup": pickup}),
        Event::SpawnFacing(aim) => json!({"type": "spawnFacing", "yaw": aim.radians().0}),
        Event::Score(id, score) => json!({"type": "score", "id": id, "score": score}),
        Event::Killcam(killcam) => {
            json!({"type": "killcam", "killcam": killcam.as_ref().map(|killcam| killcam_to_json(encoder, killcam))})
        }
        Event::TeamRefused(refusal) => json!({"type": "teamRefused", "reason": refusal.to_string()}),
        Event::MapChanged => json!({"type": "mapChanged"}),
        Event::Custom(tag, body) => json!({"type": "message", "tag": tag, "body": body}),
        _ => return None,
    })
}

/// Describes the server's hit registration for one pellet of the local player's shot. `further` is above 0 for the
/// extra victims of a blast or a melee swing. `voidReason` names any game rule that cancelled the shot. `clamp` names
/// any limit that stopped lag compensation from rewinding to the moment on screen, and `judgedAt` is then the
/// fractional tick that the server used instead.
fn verdict_to_json(reply: &Reply) -> Value {
    let entity = match reply.hit {
        Some(Target::Entity(id)) => Some(entity_number(id)),
        _ => None,
    };
    json!({
        "type": "verdict",
        "shot": reply.shot,
        "pellet": reply.pellet,
        "further": reply.further,
        "outcome": reply.outcome.name(),
        "voidReason": reply.outcome.void_reason().map(VoidReason::name),
        "cause": reply.cause.name(),
        "player": reply.player(),
        "entity": entity,
        "damage": reply.damage,
        "clamp": reply.clamp.map(Clamp::name),
        "rewindMs": reply.rewind_ticks * 1000.0 / f64::from(TICK_RATE),
        "judgedAt": reply.judged_at.map(fractional_tick),
    })
}

/// Describes a replay of the local player's death, with the killer's camera and the scene (everything to draw) in each
/// frame. Times are in seconds, and angles in radians.
fn killcam_to_json(encoder: SceneEncoder<'_>, killcam: &Killcam) -> Value {
    let frame_to_json = |frame: &KillcamFrame| {
        let (yaw, pitch) = frame.aim.radians();
        json!({
            "time": frame.time.as_secs_f64(),
            "eye": frame.crosshair.origin,
            "yaw": yaw,
            "pitch": pitch,
            "scene": encoder.scene_to_json(&frame.scene),
        })
    };
    let frames = Value::from_iter(killcam.frames.iter().map(frame_to_json));
    json!({"killer": killcam.killer, "cause": killcam.cause.name(), "weapon": killcam.weapon, "frames": frames})
}
