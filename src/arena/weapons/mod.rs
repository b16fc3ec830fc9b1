//! What a weapon does, as the server and the client both work it out.

mod arms;
mod course;
mod scatter;

pub use self::arms::Ammunition;
pub(crate) use self::arms::WeaponState;
pub(crate) use self::course::{Contact, Course, Leg, Progress};
pub(crate) use self::scatter::Scatter;
use crate::arena::config::Weapon;

/// What a shooter's step works out for a shot that it fires, and passes on to the judge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Launch {
    /// The shot's spread and recoil.
    pub(crate) scatter: Scatter,
    /// Whether the shooter's own steps predict the knockback of the shot's blast, so that the server must not add it.
    pub(crate) is_foreseen: bool,
}

/// What one pellet takes at `metres`, from a part with this multiplier.
pub(crate) fn damage(weapon: &Weapon, metres: f32, multiplier: f32) -> u32 {
    let share = weapon.falloff.map_or(1.0, |falloff| {
        let along = ((metres - falloff.start) / (falloff.end - falloff.start).max(1e-6)).clamp(0.0, 1.0);
        1.0 + (falloff.share - 1.0) * along
    });
    libm::roundf(weapon.damage as f32 * multiplier * share) as u32
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::arena::rules::Rules;

    #[test]
    fn damage_falls_in_a_line_and_is_multiplied() {
        let rules =
            Rules::for_test(json!({"weapon": [{"damage": 40, "falloff": {"start": 10, "end": 30, "share": 0.5}}]}));
        assert_eq!([5.0, 20.0, 90.0].map(|metres| damage(rules.weapon(0), metres, 2.0)), [80, 60, 40]);
    }
}
