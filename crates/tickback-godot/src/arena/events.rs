//! Converts a shooter's events, such as verdicts (hit registration results), damage and deaths, to dictionaries for
//! GDScript.
//!
//! `TickbackNativeArena::next_event` returns these dictionaries. Each has a `type`, by which the GDScript node
//! `TickbackClient` chooses the signal to emit. `record!` builds a dictionary, in which a missing number is -1 and a
//! missing name is empty.

use godot::prelude::*;
use tickback::arena::{Event, Killcam, Reply, Target};
use tickback::ctf::FlagEvent;
use tickback::rewind::{Clamp, VoidReason};
use tickback::time::TICK_RATE;

use crate::convert::{ToScript, or_null, record, to_array};

/// A notice is an event that every kind of room has, such as a join or chat. A `Custom` event is a message from the
/// game's own rules. The `harm` of a `damage` or `death` event has the fields of a `TickbackHarm`. Its `part` names the
/// hitbox, and its `from` is the direction from the victim to the source.
impl ToScript for Event {
    fn to_script(&self) -> Variant {
        match self {
            Event::Notice(notice) => notice.to_script(),
            Event::Verdict(reply) => record! { type: "verdict", verdict: reply },
            Event::Damage { victim, shooter, amount, health, cause, weapon, part, from, .. } => {
                let harm = record! {
                    victim: victim,
                    by: shooter,
                    amount: amount,
                    health: health,
                    cause: cause.name(),
                    weapon: weapon,
                    part: part.as_deref(),
                    from: from.unwrap_or_default(),
                };
                record! { type: "damage", harm: harm }
            }
            Event::Death { victim, killer, cause, weapon, part, .. } => {
                let harm =
                    record! { victim: victim, by: killer, cause: cause.name(), weapon: weapon, part: part.as_deref() };
                record! { type: "death", harm: harm }
            }
            Event::PickedUp(pickup) => record! { type: "picked_up", pickup: pickup },
            Event::SpawnFacing(aim) => record! { type: "spawn_facing", yaw: aim.radians().0 },
            Event::Score(id, score) => record! { type: "score", id: id, score: score },
            Event::Killcam(killcam) => record! { type: "killcam", killcam: or_null(killcam.as_ref()) },
            Event::TeamRefused(refusal) => record! { type: "team_refused", reason: refusal.to_string() },
            Event::MapChanged => record! { type: "map_changed" },
            Event::Custom(tag, body) => record! { type: "message", tag: tag, body: &body[..] },
            _ => record! { type: "unknown" },
        }
    }
}

/// The `deed` is a `TickbackClient.FlagDeed`: the flag of `team` was taken, dropped, returned or captured.
impl ToScript for FlagEvent {
    fn to_script(&self) -> Variant {
        record! { type: "flag", deed: self.deed as u8, team: self.team, player: self.player }
    }
}

/// A reply is the server's hit registration for one pellet. Its dictionary has the fields of a `TickbackVerdict`.
/// `further` is above 0 for the extra victims of a blast or a melee swing. `void_reason` names any game rule that
/// cancelled the shot. `part` is the hitbox's index. `clamp` names any limit that stopped lag compensation from
/// rewinding to the moment on screen.
impl ToScript for Reply {
    fn to_script(&self) -> Variant {
        let entity = match self.hit {
            Some(Target::Entity(id)) => id.to_script(),
            _ => (-1).to_script(),
        };
        let has_met_body = matches!(self.hit, Some(Target::Player(_) | Target::Entity(_)));
        record! {
            shot: self.shot,
            pellet: self.pellet,
            further: self.further,
            outcome: self.outcome.name(),
            void_reason: self.outcome.void_reason().map(VoidReason::name),
            cause: self.cause.name(),
            player: self.player(),
            entity: entity,
            part: has_met_body.then_some(self.part),
            damage: self.damage,
            clamp: self.clamp.map(Clamp::name),
            rewind_ms: self.rewind_ticks * 1000.0 / f64::from(TICK_RATE),
        }
    }
}

/// A killcam's dictionary has the fields of a `TickbackKillcam`. Each frame's `camera` is the killer's eye and aim, and
/// its `scene` is everything that the killer's client drew.
impl ToScript for Killcam {
    fn to_script(&self) -> Variant {
        let frames = self.frames.iter().map(|frame| {
            let (yaw, pitch) = frame.aim.radians();
            let eye = Vector3::from_array(frame.crosshair.origin);
            let camera = Transform3D::new(Basis::from_euler(EulerOrder::YXZ, Vector3::new(pitch, yaw, 0.0)), eye);
            record! { time: frame.time, camera: camera, scene: frame.scene }
        });
        record! { killer: self.killer, cause: self.cause.name(), weapon: self.weapon, frames: to_array(frames) }
    }
}
