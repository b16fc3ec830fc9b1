//! What happens in an arena. Each is a dictionary whose `type` names it.

use godot::prelude::*;
use tickback::arena::{Event, Killcam, Reply};
use tickback::ctf::FlagEvent;
use tickback::rewind::{Clamp, VoidReason};
use tickback::time::TICK_RATE;

use crate::plain::{Plain, list, or_null, record};

pub(super) fn event(event: &Event) -> Variant {
    match event {
        Event::Notice(notice) => notice.plain(),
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
        Event::Score(id, score) => record! { type: "score", id: id, score: score },
        Event::Killcam(killcam) => record! { type: "killcam", killcam: or_null(killcam.as_ref()) },
        Event::TeamRefused(refusal) => record! { type: "team_refused", reason: refusal.to_string() },
        Event::MapChanged => record! { type: "map_changed" },
        Event::Custom(tag, body) => record! { type: "message", tag: tag, body: &body[..] },
        _ => record! { type: "unknown" },
    }
}

impl Plain for FlagEvent {
    fn plain(&self) -> Variant {
        record! { type: "flag", deed: self.deed as u8, team: self.team, player: self.player }
    }
}

impl Plain for Reply {
    fn plain(&self) -> Variant {
        record! {
            shot: self.shot,
            pellet: self.pellet,
            further: self.further,
            outcome: self.outcome.name(),
            void_reason: self.outcome.void_reason().map(VoidReason::name),
            cause: self.cause.name(),
            player: self.target.map(|(id, _)| id),
            entity: self.entity.map_or((-1).plain(), |(id, _)| id.plain()),
            prop: self.prop,
            part: self.target.map(|(_, part)| part).or(self.entity.map(|(_, part)| part)),
            damage: self.damage,
            clamp: self.clamp.map(Clamp::name),
            rewind_ms: self.rewind_ticks * 1000.0 / f64::from(TICK_RATE),
        }
    }
}

impl Plain for Killcam {
    fn plain(&self) -> Variant {
        let frames = self.frames.iter().map(|frame| {
            let ((yaw, pitch), eye) = (frame.aim.radians(), Vector3::from_array(frame.crosshair.origin));
            let camera = Transform3D::new(Basis::from_euler(EulerOrder::YXZ, Vector3::new(pitch, yaw, 0.0)), eye);
            record! { time: frame.time, camera: camera, scene: frame.scene }
        });
        record! { killer: self.killer, cause: self.cause.name(), weapon: self.weapon, frames: list(frames) }
    }
}
