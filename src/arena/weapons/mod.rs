//! The simulation of weapons: ammunition and cooldowns, spread and recoil, the flight of projectiles, and damage.
//!
//! The server and client-side prediction both run this code, so it must be deterministic. Deciding what a shot hits is
//! the job of `hitreg`.

mod projectile;
mod scatter;
mod state;

pub(crate) use self::projectile::{Contact, ContactKind, FlightOutcome, FlightSegment, ProjectileState};
pub(crate) use self::scatter::Scatter;
pub use self::state::Ammunition;
pub(crate) use self::state::WeaponState;
use crate::arena::config::Weapon;

/// The facts about a shot that the shooter's movement step computes and passes on to hit registration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Launch {
    /// The shot's spread and recoil.
    pub(crate) scatter: Scatter,
    /// Whether the shooter's movement predicts the knockback from the shot's blast, as in a rocket jump. If so, the
    /// server must not apply that knockback a second time.
    pub(crate) is_blast_predicted: bool,
}

/// Returns the damage that one pellet of `weapon` deals at a distance of `metres`, to a hitbox with the damage
/// `multiplier`. With a falloff, the damage drops linearly from full at `start` metres to the fraction `share` at `end`
/// metres.
pub(crate) fn damage(weapon: &Weapon, metres: f32, multiplier: f32) -> u32 {
    let share = weapon.falloff.map_or(1.0, |falloff| {
        let progress = ((metres - falloff.start) / (falloff.end - falloff.start).max(1e-6)).clamp(0.0, 1.0);
        1.0 + (falloff.share - 1.0) * progress
    });
    libm::roundf(weapon.damage as f32 * multiplier * share) as u32
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::arena::rules::Rules;

    #[test]
    fn damage_falls_off_linearly_and_is_scaled_by_the_hitbox_multiplier() {
        let rules =
            Rules::for_test(json!({"weapon": [{"damage": 40, "falloff": {"start": 10, "end": 30, "share": 0.5}}]}));
        assert_eq!([5.0, 20.0, 90.0].map(|metres| damage(rules.weapon(0), metres, 2.0)), [80, 60, 40]);
    }
}
