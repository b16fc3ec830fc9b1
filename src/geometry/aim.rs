//! Directions and positions in the quantised forms that the server, its history and the client all share.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

const YAW_UNIT: f32 = TAU / 65536.0;
const PITCH_UNIT: f32 = PI / 65536.0;

/// Where a player looks, to 16 bits an angle. Draw with this value, so that the picture and the shot agree exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Aim {
    /// In 65,536ths of a turn. 0 looks along -Z, and a quarter turn along -X.
    pub yaw: u16,
    /// In 65,536ths of a half turn. Positive looks up.
    pub pitch: i16,
}

impl Aim {
    /// The nearest aim to these angles. Pitch stops at straight up and straight down.
    pub fn from_radians(yaw: f32, pitch: f32) -> Aim {
        Aim { yaw: libm::roundf(yaw / YAW_UNIT) as i64 as u16, pitch: libm::roundf(pitch / PITCH_UNIT) as i16 }
    }

    /// The aim from `eye` towards `point`.
    pub fn towards(eye: [f32; 3], point: [f32; 3]) -> Aim {
        let to = Vec3::from(point) - Vec3::from(eye);
        Aim::from_radians(libm::atan2f(-to.x, -to.z), libm::atan2f(to.y, libm::hypotf(to.x, to.z)))
    }

    /// Yaw and pitch in radians.
    pub fn radians(self) -> (f32, f32) {
        (f32::from(self.yaw) * YAW_UNIT, f32::from(self.pitch) * PITCH_UNIT)
    }

    /// The unit vector along this aim.
    pub fn direction(self) -> [f32; 3] {
        let (sin, cos) = libm::sincosf(self.radians().1);
        turn(self.yaw)(Vec3::new(0.0, sin, -cos)).into()
    }
}

/// A half-line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: [f32; 3],
    /// A unit vector.
    pub direction: [f32; 3],
}

impl Ray {
    /// The ray from `origin` through `point`, and the distance between them. It points along -Z if they coincide.
    pub fn between(origin: [f32; 3], point: [f32; 3]) -> (Ray, f32) {
        let to = Vec3::from(point) - Vec3::from(origin);
        (Ray { origin, direction: to.normalize_or(Vec3::NEG_Z).into() }, to.length())
    }

    /// The point `distance` metres along.
    pub fn at(&self, distance: f32) -> [f32; 3] {
        (Vec3::from(self.origin) + Vec3::from(self.direction) * distance).into()
    }
}

/// The rotation about Y by `yaw`.
pub(crate) fn turn(yaw: u16) -> impl Fn(Vec3) -> Vec3 + Copy {
    let (sin, cos) = if yaw == 0 { (0.0, 1.0) } else { libm::sincosf(f32::from(yaw) * YAW_UNIT) };
    move |v| Vec3::new(v.x * cos + v.z * sin, v.y, v.z * cos - v.x * sin)
}

/// The rotation about X by `pitch`, which lifts -Z.
pub(crate) fn tilt(pitch: i32) -> impl Fn(Vec3) -> Vec3 {
    let (sin, cos) = libm::sincosf(pitch as f32 * PITCH_UNIT);
    move |v| Vec3::new(v.x, v.y * cos - v.z * sin, v.z * cos + v.y * sin)
}

pub(crate) fn to_mm(metres: Vec3) -> [i32; 3] {
    metres.to_array().map(|m| nearest_mm(m.into()))
}

pub(crate) fn nearest_mm(metres: f64) -> i32 {
    (metres * 1000.0 + 0.5f64.copysign(metres)) as i32
}

pub(crate) fn from_mm(mm: [i32; 3]) -> Vec3 {
    Vec3::from(mm.map(|mm| mm as f32 / 1000.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_aim_is_within_two_millimetres_at_thirty_metres() {
        for point in [[30.0, 0.0, 0.0], [-7.0, 20.0, 21.0], [0.1, -30.0, -0.2], [0.0, 0.0, 30.0]] {
            let ray = Ray { origin: [0.0; 3], direction: Aim::towards([0.0; 3], point).direction() };
            assert!(Vec3::from(ray.at(Vec3::from(point).length())).distance(point.into()) < 0.002);
        }
    }

    #[test]
    fn millimetres_survive_a_trip_through_metres_across_the_whole_world() {
        for mm in (-4_000_000..=4_000_000).step_by(997) {
            assert_eq!(to_mm(from_mm([mm, -mm, 0])), [mm, -mm, 0]);
        }
    }
}
