//! Chooses the weapon with which a bot fights its enemy, if the bot's test script sets `move = "play"`.
//!
//! The choice depends on the distance to the enemy and on the bot's ammunition. `ArenaBot` asks in each frame in which
//! an enemy is in sight, and holds its fire if no weapon suits the distance.

use std::time::Duration;

use crate::Rng;
use crate::arena::{ArenaClient, Weapon};

/// A bot keeps a suitable weapon for a random time, from this long to twice as long.
const MIN_HOLD_TIME: Duration = Duration::from_millis(1500);
/// A projectile that flies for longer than this is too easy to dodge.
const MAX_FLIGHT_SECONDS: f32 = 1.2;

/// One bot's present choice of weapon.
#[derive(Debug, Default)]
pub(crate) struct WeaponSelector {
    /// The chosen weapon, as an index into the room's weapons.
    pub(crate) weapon: u8,
    /// The time at which the bot chooses again, even if the weapon is still suitable.
    reconsider_at: Duration,
}

impl WeaponSelector {
    /// Keeps `weapon`, or picks at random among the loaded weapons that suit an enemy at `distance_m`. A suitable melee
    /// weapon is always preferred. Returns whether any weapon is suitable.
    pub(crate) fn choose(&mut self, client: &ArenaClient, distance_m: f32, now: Duration, rng: &mut Rng) -> bool {
        // `reserve` is `None` if spare rounds are unlimited, and `rounds` is `None` if the weapon has no magazine.
        let has_ammunition = |&number: &u8| {
            client
                .ammunition(number)
                .is_some_and(|left| left.reserve != Some(0) || left.rounds.is_some_and(|rounds| rounds > 0))
        };
        let loaded = (0..client.weapons().len() as u8).filter(has_ammunition);
        let mut suitable: Vec<_> =
            loaded.filter(|&number| suits_distance(client.rules().weapon(number), distance_m)).collect();
        if suitable.is_empty() {
            return false;
        }
        let is_melee = |&number: &u8| client.rules().weapon(number).melee.is_some();
        if suitable.iter().any(is_melee) {
            suitable.retain(is_melee);
        }
        if now >= self.reconsider_at || !suitable.contains(&self.weapon) {
            self.weapon = suitable[rng.below(suitable.len() as u32) as usize];
            self.reconsider_at = now + MIN_HOLD_TIME.mul_f32(1.0 + rng.unit());
        }
        true
    }

    /// Notes a shot with `weapon`. If the weapon's cooldown does not hold up the other weapons, as with a grenade, the
    /// bot chooses again immediately instead of waiting for the cooldown.
    pub(crate) fn on_fired(&mut self, weapon: &Weapon) {
        if weapon.own_cooldown {
            self.reconsider_at = Duration::ZERO;
        }
    }
}

/// Returns whether `weapon` is worth firing at an enemy at `distance_m`. The enemy must be in range, near enough for a
/// projectile to arrive soon, and far enough away that splash damage does not hurt the shooter.
pub(crate) fn suits_distance(weapon: &Weapon, distance_m: f32) -> bool {
    let self_damaging_splash = weapon.splash.filter(|splash| splash.self_share > 0.0);
    let min_distance = self_damaging_splash.map_or(0.0, |splash| splash.radius + 1.0);
    let projectile_reach = weapon.projectile.map_or(f32::MAX, |ballistics| {
        // Gravity limits a lobbed projectile to half of its greatest possible range.
        let max_lob_seconds = ballistics.speed / (2.0 * ballistics.gravity.abs());
        ballistics.speed * MAX_FLIGHT_SECONDS.min(max_lob_seconds)
    });
    let max_distance = (weapon.range + super::RANGE_MARGIN_M).min(projectile_reach);
    (min_distance..max_distance).contains(&distance_m)
}
