//! A player's weapons from tick to tick, and the pellets of a shot. The server and the client both run this.

use std::f32::consts::TAU;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::rules::Rules;
use super::settings::{MAX_WEAPONS, Weapon};
use crate::Rng;
use crate::geometry::{Aim, turn};
use crate::protocol::PlayerId;
use crate::rewind::VoidReason;
use crate::time::ticks_in_ms;

/// Times are counted in inputs, so that no burst of inputs can shorten them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct WeaponState {
    pub(super) weapon: u8,
    pub(super) cooldown: u16,
    pub(super) reload: u16,
    /// Rounds fired from each weapon's magazine.
    pub(super) spent: [u16; MAX_WEAPONS],
}

impl WeaponState {
    /// Lets one input's time pass, with `weapon` in hand. A switch keeps the cooldown and abandons a reload.
    pub(super) fn advance(&mut self, weapon: u8) {
        self.cooldown = self.cooldown.saturating_sub(1);
        if weapon != self.weapon {
            (self.weapon, self.reload) = (weapon, 0);
        }
        if self.reload == 1 {
            self.spent[usize::from(weapon)] = 0;
        }
        self.reload = self.reload.saturating_sub(1);
    }

    pub(super) fn fire(&mut self, rules: &Rules) -> Result<(), VoidReason> {
        if self.reload > 0 || self.rounds(rules) == Some(0) {
            return Err(VoidReason::Reloading);
        }
        if self.cooldown > 0 {
            return Err(VoidReason::Cooldown);
        }
        let weapon = rules.weapon(self.weapon);
        self.cooldown = ticks_in_ms(weapon.cooldown_ms) as u16;
        self.spent[usize::from(self.weapon)] += u16::from(weapon.magazine.is_some());
        Ok(())
    }

    /// The state after a next input that fires `weapon`, or why the weapon would refuse.
    pub(super) fn after_firing(mut self, rules: &Rules, weapon: u8) -> Result<WeaponState, VoidReason> {
        self.advance(weapon);
        self.fire(rules)?;
        Ok(self)
    }

    /// Starts a reload, unless one is under way or the magazine is full.
    pub(super) fn start_reload(&mut self, rules: &Rules) {
        if self.reload == 0 && self.spent[usize::from(self.weapon)] > 0 {
            self.reload = ticks_in_ms(rules.weapon(self.weapon).reload_ms).max(1) as u16;
        }
    }

    /// What is left in the magazine, if the weapon in hand has one.
    pub(super) fn rounds(&self, rules: &Rules) -> Option<u16> {
        Some(rules.weapon(self.weapon).magazine?.saturating_sub(self.spent[usize::from(self.weapon)]))
    }
}

/// The direction of each pellet, spread evenly over the weapon's cone by the shot's number alone.
pub(super) fn pellets(weapon: &Weapon, aim: Aim, shooter: PlayerId, shot: u64) -> impl Iterator<Item = [f32; 3]> {
    let mut rng = Rng::new(shot << 16 | u64::from(shooter.0));
    (0..weapon.pellets).map(move |_| {
        if weapon.spread_degrees == 0.0 {
            return aim.direction();
        }
        let (forward, right) = (Vec3::from(aim.direction()), turn(aim.yaw)(Vec3::X));
        let off = libm::tanf(weapon.spread_degrees.to_radians()) * rng.unit().sqrt();
        let (sin, cos) = libm::sincosf(rng.unit() * TAU);
        (forward + (right * cos + right.cross(forward) * sin) * off).normalize().into()
    })
}

/// What one pellet takes at `metres`, from a part with this multiplier.
pub(super) fn damage(weapon: &Weapon, metres: f32, multiplier: f32) -> u32 {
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

    #[test]
    fn damage_falls_in_a_line_and_is_multiplied() {
        let rules =
            Rules::for_test(json!({"weapon": [{"damage": 40, "falloff": {"start": 10, "end": 30, "share": 0.5}}]}));
        assert_eq!([5.0, 20.0, 90.0].map(|metres| damage(rules.weapon(0), metres, 2.0)), [80, 60, 40]);
    }

    #[test]
    fn pellets_fill_the_cone_and_stay_inside_it() {
        let rules = Rules::for_test(json!({"weapon": [{"pellets": 8, "spread_degrees": 5}]}));
        let aim = Aim::from_radians(1.0, 0.7);
        let all = (0..100).flat_map(|shot| pellets(rules.weapon(0), aim, PlayerId(1), shot));
        let angles: Vec<f32> = all.map(|d| Vec3::from(d).angle_between(aim.direction().into()).to_degrees()).collect();
        assert!(angles.len() == 800 && angles.iter().all(|&angle| angle < 5.01));
        // A quarter of a disc's area is within half of its radius.
        assert!((160..240).contains(&angles.iter().filter(|&&angle| angle < 2.5).count()));
    }
}
