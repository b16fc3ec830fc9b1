//! Which weapon a playing bot holds against an enemy, and whether it is worth firing.

use std::time::Duration;

use crate::Rng;
use crate::arena::{ArenaClient, Weapon};

/// It keeps a weapon that suits for this long, and up to as long again.
const LOYALTY: Duration = Duration::from_millis(1500);
/// A projectile that takes longer than this is too easy to step away from.
const LONGEST_LEAD_S: f32 = 1.2;

#[derive(Debug, Default)]
pub(crate) struct Arming {
    pub(crate) weapon: u8,
    until: Duration,
}

impl Arming {
    /// Picks among the weapons that suit an enemy `metres` away, melee first. Returns whether any does.
    pub(crate) fn choose(&mut self, client: &ArenaClient, metres: f32, now: Duration, rng: &mut Rng) -> bool {
        let is_loaded = |&number: &u8| {
            client
                .ammunition(number)
                .is_some_and(|left| left.reserve != Some(0) || left.rounds.is_some_and(|it| it > 0))
        };
        let loaded = (0..client.weapons().len() as u8).filter(is_loaded);
        let mut fit: Vec<_> = loaded.filter(|&number| suits(client.rules().weapon(number), metres)).collect();
        let is_melee = |&number: &u8| client.rules().weapon(number).melee.is_some();
        if fit.iter().any(is_melee) {
            fit.retain(is_melee);
        }
        if !fit.is_empty() && (now >= self.until || !fit.contains(&self.weapon)) {
            self.weapon = fit[rng.below(fit.len() as u32) as usize];
            self.until = now + LOYALTY.mul_f32(1.0 + rng.unit());
        }
        !fit.is_empty()
    }

    /// After a shot that takes long to repeat, another weapon is worth a thought.
    pub(crate) fn has_fired(&mut self, weapon: &Weapon) {
        if weapon.own_cooldown {
            self.until = Duration::ZERO;
        }
    }
}

pub(crate) fn suits(weapon: &Weapon, metres: f32) -> bool {
    let nearest = weapon.splash.filter(|splash| splash.self_share > 0.0).map_or(0.0, |splash| splash.radius + 1.0);
    let flown =
        weapon.projectile.map_or(f32::MAX, |it| it.speed * LONGEST_LEAD_S.min(it.speed / (2.0 * it.gravity.abs())));
    (nearest..(weapon.range + super::SWING_EARLY_M).min(flown)).contains(&metres)
}
