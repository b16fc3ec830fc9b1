//! What a shot meets on the shooter's own screen, and the aimed messages that are on their way.

use serde::Serialize;

use super::api::{Fired, NotSent, Pellet};
use crate::arena::hitreg::probe::Probe;
use crate::arena::movement::input::{Intent, Shot};
use crate::arena::player::avatar::Avatar;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::{AimedMessage, FiredShot};
use crate::geometry::{Aim, Ray};
use crate::protocol::{PlayerId, put};
use crate::time::Tick;

/// A shot that waits for the next input. Its tick is its number, so it keeps it however late that input is made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Click {
    pub(crate) tick: Tick,
    pub(crate) weapon: u8,
    /// The life at the click. By the time of its input the player may have been put at a spawn, which it never aimed
    /// from.
    pub(crate) life: u8,
    pub(crate) shot: Shot,
}

/// Those that the room has not acknowledged, oldest first.
#[derive(Debug, Default)]
pub(crate) struct AimedMessages(pub(crate) Vec<AimedMessage>);

impl AimedMessages {
    pub(crate) fn add<T: Serialize + ?Sized>(
        &mut self,
        tick: Tick,
        shot: Shot,
        tag: u8,
        body: &T,
    ) -> Result<(), NotSent> {
        let mut message = AimedMessage { tick, shot, tag, body: Vec::new() };
        put(&mut message.body, body);
        if tag < FIRST_OBJECTIVE_TAG {
            return Err(NotSent::Tag);
        }
        if message.body.len() > AimedMessage::MAX_BODY_BYTES {
            return Err(NotSent::TooLarge);
        }
        if self.0.iter().chain([&message]).map(AimedMessage::max_bytes).sum::<usize>() > AimedMessage::MAX_TOTAL_BYTES {
            return Err(NotSent::TooMany);
        }
        self.0.push(message);
        Ok(())
    }

    /// The tick of one that waits for an input after `made`.
    pub(crate) fn waiting(&self, made: Tick) -> Option<Tick> {
        self.0.last().map(|message| message.tick).filter(|&tick| tick > made)
    }
}

/// What `avatar`'s shot from `origin` meets in `probe`, if it goes in the input for `tick`, with `intent`.
pub(crate) fn foresee(
    probe: &Probe<'_>,
    avatar: &Avatar,
    (tick, intent): (Tick, &Intent),
    origin: [f32; 3],
    aim: Aim,
) -> Fired {
    let (weapon, scatter) = (avatar.weapon_for(probe.rules, intent), avatar.scatter(probe.rules, intent));
    foresee_fire(probe, avatar.id, FiredShot { shot: tick.0, weapon, scatter }, origin, aim)
}

pub(crate) fn foresee_fire(probe: &Probe<'_>, shooter: PlayerId, fire: FiredShot, origin: [f32; 3], aim: Aim) -> Fired {
    let (rules, weapon) = (probe.rules, probe.rules.weapon(fire.weapon));
    let pellet = |direction| {
        let ray = Ray { origin, direction };
        let mut hits = weapon.melee.map(|melee| probe.swing(&ray, weapon.range, melee.arc_degrees)).unwrap_or_default();
        if hits.is_empty() && weapon.projectile.is_none() {
            hits.extend(probe.cast(&ray, weapon.range));
        }
        Pellet { ray, hits }
    };
    let pellets = fire.scatter.pellets(weapon, aim, shooter, fire.shot).map(pellet).collect();
    Fired { shot: fire.shot, weapon: rules.weapon_number(fire.weapon), pellets }
}
