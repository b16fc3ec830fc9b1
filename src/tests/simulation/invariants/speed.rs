//! A player's speed stays within what the config and the pushes explain.
//!
//! Each blast, pad and mover that a player meets adds its speed to an allowance, which lasts until the player is next
//! seen walking. Beyond that allowance, a player may be fast for only as long as a dash lasts. Speeds are in metres a
//! second.

use std::collections::BTreeMap;

use glam::Vec3;

use super::Invariant;
use crate::tests::scenario::{Player, TraceTick};
use crate::tests::simulation::level::MAX_PAD_RISE;
use crate::tests::simulation::{Checked, Coverage, Plan};

const TOLERANCE: f32 = 0.5;
/// A push can land this long after the event that tells of it.
const PUSH_DELAY_TICKS: u64 = 60;
/// Climbing a step, or slipping off an edge, can add this speed for this many ticks.
const SLIP_SPEED: f32 = 30.0;
const SLIP_TICKS: u32 = 8;
const BOARDING_TICKS: f32 = 16.0;

#[derive(Default)]
pub(super) struct Speed(BTreeMap<u16, Allowance>);

#[derive(Default)]
struct Allowance {
    /// The sum of the pushes from blasts.
    blasts: f32,
    /// The horizontal speed of the fastest pad that the player has touched.
    pad: f32,
    /// The speed of each mover that the player has been near.
    movers: BTreeMap<usize, f32>,
    last_push_tick: u64,
    /// For how many steps in a row the player has been faster than the allowance explains.
    fast_steps: u32,
}

impl Allowance {
    /// Adds whatever could push `player` in `tick`, and returns whether a mover is near.
    fn gather(&mut self, plan: &Plan, tick: &TraceTick, player: &Player) -> bool {
        let hits = tick.hits().filter(|hit| hit.victim == Some(player.id)).map(|hit| hit.push.length());
        // A player's own blast pushes it by prediction, so the verdict has no push.
        let strongest = plan.room.weapons.iter().map(|weapon| weapon.knockback).fold(0.0, f32::max);
        let widest = plan.room.weapons.iter().map(|weapon| weapon.splash_radius).fold(0.0, f32::max);
        let is_own_and_near = |blast: &&crate::tests::scenario::Event| {
            blast.player == Some(player.id) && blast.position.distance(player.position) < widest + 8.0
        };
        let blasts: f32 = hits.chain(tick.events_of("blast").filter(is_own_and_near).map(|_| strongest)).sum();
        let pads = plan.level.pads.iter().filter(|(pad, speed)| *speed > 0.0 && pad.gap(player.position) < 1.2);
        let pad = pads.map(|&(_, speed)| speed).fold(0.0, f32::max);
        // A late player who boards a mover is blended, over some ticks, to where that mover is by now.
        let lateness_ticks = player.input_tick.map_or(0, |played| tick.tick.saturating_sub(played));
        let speed_factor = 1.1 + lateness_ticks as f32 / BOARDING_TICKS;
        let mut is_near_a_mover = false;
        for (number, mover) in plan.level.movers.iter().enumerate() {
            if mover.path().gap(player.position + Vec3::Y * 0.9) < 1.5 {
                let speed = self.movers.entry(number).or_default();
                *speed = speed.max(mover.speed * speed_factor);
                is_near_a_mover = true;
            }
        }
        if blasts > 0.0 {
            self.last_push_tick = tick.tick;
        }
        self.blasts += blasts;
        self.pad = self.pad.max(pad);
        is_near_a_mover || pad > 0.0
    }

    fn total(&self) -> f32 {
        self.blasts + self.pad + self.movers.values().sum::<f32>()
    }
}

impl Invariant for Speed {
    fn check(&mut self, plan: &Plan, previous: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked {
        let walk_speed = plan.room.movement.walk_speed + TOLERANCE;
        let (dash_speed, dash_ticks) = plan.room.movement.dash;
        for player in &tick.players {
            let allowance = self.0.entry(player.id).or_default();
            let is_near_a_device = allowance.gather(plan, tick, player);
            if tick.has_event("spawned", player.id) {
                allowance.fast_steps = 0;
            }
            let has_jumped = tick.has_event("spawned", player.id) || tick.has_event("teleported", player.id);
            let Some(before) = previous.player(player.id).filter(|_| player.alive && !has_jumped) else { continue };
            let steps = player.input_tick.zip(before.input_tick).map_or(0, |(now, then)| now.saturating_sub(then));
            if steps == 0 {
                continue;
            }
            let velocity = (player.position - before.position) * 60.0 / steps as f32;
            let speed = velocity.with_y(0.0).length();
            let excess = (speed - walk_speed).max(velocity.y - MAX_PAD_RISE) - allowance.total();
            allowance.fast_steps = if excess > 0.0 { allowance.fast_steps + steps as u32 } else { 0 };
            if allowance.fast_steps > dash_ticks + SLIP_TICKS || (!is_near_a_device && excess > dash_speed + SLIP_SPEED)
            {
                let (name, steps) = (&player.name, allowance.fast_steps);
                return Err(format!(
                    "{name} moves at {velocity}, and has been {excess} m/s too fast for {steps} ticks"
                ));
            }
            if speed > walk_speed {
                coverage.count("a player faster than a walk");
            } else if player.grounded
                && before.grounded
                && !is_near_a_device
                && tick.tick > allowance.last_push_tick + PUSH_DELAY_TICKS
            {
                *allowance = Allowance::default();
            }
        }
        Ok(())
    }
}
