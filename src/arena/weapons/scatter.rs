//! Where the pellets of a shot go, given its aim.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::Rng;
use crate::arena::config::{WIDEST_DEGREES, Weapon};
use crate::geometry::{Aim, turn};
use crate::protocol::PlayerId;

/// What bloom, recoil and sights do to one shot. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scatter {
    /// Added to the weapon's spread, in thousandths of a degree.
    widening: i32,
    /// Added to the aim's yaw and pitch.
    kick: (i16, i16),
}

impl Scatter {
    /// Both are in degrees, and the kick is to the right and up.
    pub(crate) fn new(widening: f32, kick: Vec2) -> Scatter {
        if widening == 0.0 && kick == Vec2::ZERO {
            return Scatter::default();
        }
        let Aim { yaw, pitch } = Aim::from_radians(-kick.x.to_radians(), kick.y.to_radians());
        Scatter { widening: libm::roundf(widening * 1000.0) as i32, kick: (yaw as i16, pitch) }
    }

    pub(crate) fn spread_degrees(&self, weapon: &Weapon) -> f32 {
        (weapon.spread_degrees + self.widening as f32 / 1000.0).clamp(0.0, WIDEST_DEGREES)
    }

    /// The middle of the cone.
    pub(crate) fn kicked(&self, aim: Aim) -> Aim {
        Aim { yaw: aim.yaw.wrapping_add_signed(self.kick.0), pitch: aim.pitch.saturating_add(self.kick.1) }
    }

    /// The direction of each pellet, spread evenly over the cone by the shot's number alone.
    pub(crate) fn pellets(
        &self,
        weapon: &Weapon,
        aim: Aim,
        shooter: PlayerId,
        shot: u64,
    ) -> impl Iterator<Item = [f32; 3]> + use<> {
        let (mut rng, aim, spread) =
            (Rng::new(shot << 16 | u64::from(shooter.0)), self.kicked(aim), self.spread_degrees(weapon));
        (0..weapon.pellets).map(move |_| {
            if spread == 0.0 {
                return aim.direction();
            }
            let (forward, right) = (Vec3::from(aim.direction()), turn(aim.yaw)(Vec3::X));
            let off = libm::tanf(spread.to_radians()) * rng.unit().sqrt();
            let (sin, cos) = libm::sincosf(rng.unit() * TAU);
            (forward + (right * cos + right.cross(forward) * sin) * off).normalize().into()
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
        let all = (0..100).flat_map(|shot| Scatter::default().pellets(rules.weapon(0), aim, PlayerId(1), shot));
        let angles: Vec<f32> = all.map(|d| Vec3::from(d).angle_between(aim.direction().into()).to_degrees()).collect();
        assert!(angles.len() == 800 && angles.iter().all(|&angle| angle < 5.01));
        // A quarter of a disc's area is within half of its radius.
        assert!((160..240).contains(&angles.iter().filter(|&&angle| angle < 2.5).count()));
    }
}
