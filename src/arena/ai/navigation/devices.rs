//! What a survey knows of pads, ladders and the triggers of movers, which it could not find by walking about.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::manoeuvre::{Gait, Manoeuvre};
use super::trial::Trials;
use super::{Link, Place, Stop};
use crate::arena::level::{Trigger, VolumeKind};

/// Onto each pad, and up each ladder, that is beside `feet`.
pub(crate) fn through_volumes(trials: &Trials<'_>, feet: Vec3, cell: f32) -> Vec<Manoeuvre> {
    let (mut all, reach) = (Vec::new(), trials.movement().radius + cell);
    for volume in &trials.rules.data.devices.volumes {
        let [min, max] = volume.bounds().map(Vec3::from);
        let (middle, nearest) = (min.midpoint(max).xz(), feet.clamp(min, max));
        if nearest.xz().distance(feet.xz()) > reach || (nearest.y - feet.y).abs() > 1.0 {
            continue;
        }
        match volume.kind {
            VolumeKind::Ladder { towards, .. } => {
                let wall = Vec3::from(towards).xz();
                let via = feet.xz() + wall * 2.0 * reach;
                let is_before_it =
                    (middle - feet.xz()).perp_dot(wall).abs() < (max - min).xz().dot(wall.perp().abs()) / 2.0 + 0.3;
                all.extend(is_before_it.then_some(Manoeuvre { gait: Gait::Climb, via }));
            }
            VolumeKind::Pad { .. } | VolumeKind::AimedPad { .. } => {
                let around = (0..8).map(|eighth| Vec2::from(libm::sincosf(eighth as f32 * TAU / 8.0)));
                let ledges = around.flat_map(|way| [3.0, 6.0].map(|metres| Some(middle + way * metres)));
                let is_straight_up = matches!(volume.kind, VolumeKind::Pad { velocity: [0.0, _, 0.0], .. });
                let then = ledges.filter(|_| is_straight_up).chain([None]);
                all.extend(then.map(|then| Manoeuvre { gait: Gait::Pad(then), via: middle }));
            }
            _ => {}
        }
    }
    all
}

/// The same link from `place`, with what it takes to get its mover where it must be.
pub(crate) fn with_its_wait(trials: &Trials<'_>, place: &Place, link: Link) -> Link {
    let Some(Stop { mover, is_far }) = link.needs else { return link };
    let mover = &trials.rules.data.devices.movers[usize::from(mover)];
    let state = trials.standing(place.feet, place.crouched, link.manoeuvre);
    let is_held_far = match mover.trigger() {
        Some(Trigger::Region(region)) => Some(region.is_crossed(trials.movement(), &state, &state)),
        Some(Trigger::Rider) => Some(place.aboard.is_some()),
        Some(Trigger::Rules) => Some(!is_far),
        None => None,
    };
    let (journey, wait) = mover.timing();
    let toll = if place.aboard.is_some() {
        0.0
    } else if is_held_far.is_some() {
        0.3
    } else {
        (journey + wait) / 2.0
    };
    let is_there = place.aboard == link.needs;
    Link { toll: link.toll + toll, is_doubtful: !is_there && is_held_far == Some(!is_far), is_plain: false, ..link }
}
