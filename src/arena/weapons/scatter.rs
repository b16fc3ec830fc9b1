//! Computes the direction of each pellet of a shot from the aim, the spread and the recoil.
//!
//! The pattern is seeded by the shooter's id and the shot's number. The server and the shooter's client therefore
//! compute the same directions without sending them.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::Rng;
use crate::arena::config::{MAX_SPREAD_DEGREES, Weapon};
use crate::geometry::{Aim, yaw_rotation};
use crate::protocol::PlayerId;

/// The effect of bloom (extra spread from firing and moving), recoil and aiming down sights on one shot. The default
/// value has no effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scatter {
    /// The amount added to the weapon's spread, in thousandths of a degree. Sights can make this amount negative.
    widening: i32,
    /// The recoil that is added to the aim's yaw and pitch, in 65,536ths of a turn for the yaw and of a half turn for
    /// the pitch.
    kick: (i16, i16),
}

impl Scatter {
    /// Quantises the extra spread and the recoil of a shot. In `kick_degrees`, x is to the right and y is up.
    pub(crate) fn new(widening_degrees: f32, kick_degrees: Vec2) -> Scatter {
        if widening_degrees == 0.0 && kick_degrees == Vec2::ZERO {
            return Scatter::default();
        }
        let Aim { yaw, pitch } = Aim::from_radians(-kick_degrees.x.to_radians(), kick_degrees.y.to_radians());
        Scatter { widening: libm::roundf(widening_degrees * 1000.0) as i32, kick: (yaw as i16, pitch) }
    }

    /// Returns the half-angle of the shot's spread cone: the spread of `weapon` plus the widening.
    pub(crate) fn spread_degrees(&self, weapon: &Weapon) -> f32 {
        (weapon.spread_degrees + self.widening as f32 / 1000.0).clamp(0.0, MAX_SPREAD_DEGREES)
    }

    /// Returns `aim` with the recoil added, which is the centre of the spread cone.
    pub(crate) fn apply_recoil(&self, aim: Aim) -> Aim {
        Aim { yaw: aim.yaw.wrapping_add_signed(self.kick.0), pitch: aim.pitch.saturating_add(self.kick.1) }
    }

    /// Returns the unit direction of each pellet, uniformly distributed over the spread cone.
    ///
    /// The random pattern depends only on `shooter` and on `shot`, the shot's number.
    pub(crate) fn pellet_directions(
        &self,
        weapon: &Weapon,
        aim: Aim,
        shooter: PlayerId,
        shot: u64,
    ) -> impl Iterator<Item = [f32; 3]> + use<> {
        let mut rng = Rng::new(shot << 16 | u64::from(shooter.0));
        let aim = self.apply_recoil(aim);
        let spread_degrees = self.spread_degrees(weapon);
        (0..weapon.pellets).map(move |_| {
            if spread_degrees == 0.0 {
                return aim.direction();
            }
            let forward = Vec3::from(aim.direction());
            let right = yaw_rotation(aim.yaw)(Vec3::X);
            // This picks a point on a disc one metre ahead. The square root makes the points uniform over the disc's
            // area.
            let radius = libm::tanf(spread_degrees.to_radians()) * rng.unit().sqrt();
            let (sin, cos) = libm::sincosf(rng.unit() * TAU);
            (forward + (right * cos + right.cross(forward) * sin) * radius).normalize().into()
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::arena::rules::Rules;

    #[test]
    fn pellets_fill_the_cone_and_stay_inside_it() {
        let rules = Rules::for_test(json!({"weapon": [{"pellets": 8, "spread_degrees": 5}]}));
        let aim = Aim::from_radians(1.0, 0.7);
        let directions =
            (0..100).flat_map(|shot| Scatter::default().pellet_directions(rules.weapon(0), aim, PlayerId(1), shot));
        let angles: Vec<f32> =
            directions.map(|pellet| Vec3::from(pellet).angle_between(aim.direction().into()).to_degrees()).collect();
        assert!(angles.len() == 800 && angles.iter().all(|&angle| angle < 5.01));
        // A quarter of a disc's area is within half of its radius.
        assert!((160..240).contains(&angles.iter().filter(|&&angle| angle < 2.5).count()));
    }
}
