//! Supports the shots that the local player fires. This file predicts what a shot hits on the shooter's own screen, so
//! that a game can show tracers and hit markers at once. It also holds shots and aimed messages until an input carries
//! them to the server. An aimed message is a message of the game's own that is lag-compensated as a shot is.
//!
//! A *view* is the past moment that the client has on screen. A `Probe` casts rays against the world in one view. An
//! `Avatar` is a player's movement and weapon state, and an `Intent` is the controls in one input.
//!
//! A weapon's *number* is its index in the room's list of weapons.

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

/// A shot that has been fired and is waiting for the next input to carry it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingShot {
    /// The tick of the input that will carry the shot. The tick is also the shot's number, so it stays fixed however
    /// late the input is made.
    pub(crate) tick: Tick,
    /// The number of the weapon that fired.
    pub(crate) weapon: u8,
    /// The player's spawn counter at the time of firing. The player may respawn before the input is made, and the shot
    /// must not be fired from a spawn point that the player never aimed from.
    pub(crate) life: u8,
    /// The view, the aim and the fraction of the tick at the time of firing.
    pub(crate) shot: Shot,
}

/// The aimed messages that the server has not acknowledged, oldest first.
#[derive(Debug, Default)]
pub(crate) struct AimedMessages(Vec<AimedMessage>);

impl AimedMessages {
    /// Encodes `body` and queues it under the message type `tag`, to travel with the input for `tick`. `shot` holds the
    /// view and the aim. Fails if the tag is reserved, the body is too large, or the queue is full.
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

    /// Drops the messages that travelled with inputs up to `received`, the newest input that the server has.
    pub(crate) fn acknowledge(&mut self, received: Tick) {
        self.0.retain(|message| message.tick > received);
    }

    /// Returns the messages that every inputs datagram must repeat.
    pub(crate) fn unacknowledged(&self) -> &[AimedMessage] {
        &self.0
    }

    /// Returns the tick of the newest message, if that tick is later than `last_input`. An input must still be made for
    /// that tick.
    pub(crate) fn reserved_tick_after(&self, last_input: Tick) -> Option<Tick> {
        self.0.last().map(|message| message.tick).filter(|&tick| tick > last_input)
    }
}

/// Predicts the shot that `avatar` would fire from `origin` along `aim`, against the world in `probe`. `tick` and
/// `intent` belong to the input that would carry the shot, and they decide its weapon and its spread.
pub(crate) fn predict_shot(
    probe: &Probe<'_>,
    avatar: &Avatar,
    tick: Tick,
    intent: &Intent,
    origin: [f32; 3],
    aim: Aim,
) -> Fired {
    let weapon = avatar.weapon_after(probe.rules, intent);
    let scatter = avatar.scatter(probe.rules, intent);
    predict_pellets(probe, avatar.id, FiredShot { shot: tick.0, weapon, scatter }, origin, aim)
}

/// Returns the ray of each pellet of the shot `fire`, and what each ray or melee swing hits in `probe`. `fire` holds
/// the shot's number, weapon, spread and recoil, and `origin` is the shooter's eye. A projectile's pellets have no
/// hits, because those depend on the flight.
pub(crate) fn predict_pellets(
    probe: &Probe<'_>,
    shooter: PlayerId,
    fire: FiredShot,
    origin: [f32; 3],
    aim: Aim,
) -> Fired {
    let rules = probe.rules;
    let weapon = rules.weapon(fire.weapon);
    let pellet = |direction| {
        let ray = Ray { origin, direction };
        let mut hits = weapon.melee.map(|melee| probe.swing(&ray, weapon.range, melee.arc_degrees)).unwrap_or_default();
        if hits.is_empty() && weapon.projectile.is_none() {
            hits.extend(probe.cast(&ray, weapon.range));
        }
        Pellet { ray, hits }
    };
    let pellets = fire.scatter.pellet_directions(weapon, aim, shooter, fire.shot).map(pellet).collect();
    Fired { shot: fire.shot, weapon: rules.clamp_weapon_number(fire.weapon), pellets }
}
