//! View angles, rays, and conversions between metres and millimetres.
//!
//! Angles are quantised to 16 bits and positions to millimetres. The server, its lag compensation history and the
//! client's prediction all use these quantised forms, so they hold exactly the same values.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

const RADIANS_PER_YAW_UNIT: f32 = TAU / 65536.0;
const RADIANS_PER_PITCH_UNIT: f32 = PI / 65536.0;

/// The direction in which a player looks, with 16 bits for each angle. Point the camera with this value, so that the
/// image on screen and the shot agree exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Aim {
    /// The horizontal angle, in 65,536ths of a turn. 0 looks along -Z, and a quarter turn looks along -X.
    pub yaw: u16,
    /// The vertical angle, in 65,536ths of a half turn. A positive pitch looks up.
    pub pitch: i16,
}

impl Aim {
    /// Returns the aim that is nearest to these angles. The pitch is clamped at straight up and straight down.
    pub fn from_radians(yaw: f32, pitch: f32) -> Aim {
        Aim {
            yaw: libm::roundf(yaw / RADIANS_PER_YAW_UNIT) as i64 as u16,
            pitch: libm::roundf(pitch / RADIANS_PER_PITCH_UNIT) as i16,
        }
    }

    /// Returns the aim that looks from `eye` towards `point`.
    pub fn towards(eye: [f32; 3], point: [f32; 3]) -> Aim {
        let offset = Vec3::from(point) - Vec3::from(eye);
        Aim::from_radians(libm::atan2f(-offset.x, -offset.z), libm::atan2f(offset.y, libm::hypotf(offset.x, offset.z)))
    }

    /// Returns the yaw and the pitch, in radians.
    pub fn radians(self) -> (f32, f32) {
        (f32::from(self.yaw) * RADIANS_PER_YAW_UNIT, f32::from(self.pitch) * RADIANS_PER_PITCH_UNIT)
    }

    /// Returns the unit vector that points along this aim.
    pub fn direction(self) -> [f32; 3] {
        let (sin, cos) = libm::sincosf(self.radians().1);
        yaw_rotation(self.yaw)(Vec3::new(0.0, sin, -cos)).into()
    }
}

/// A line that starts at a point and goes on for ever in one direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The point at which the ray starts, in metres.
    pub origin: [f32; 3],
    /// The ray's direction, as a unit vector.
    pub direction: [f32; 3],
}

impl Ray {
    /// Returns the ray from `origin` through `point`, and the distance between the two points in metres. If the points
    /// coincide, the ray points along -Z.
    pub fn between(origin: [f32; 3], point: [f32; 3]) -> (Ray, f32) {
        let offset = Vec3::from(point) - Vec3::from(origin);
        (Ray { origin, direction: offset.normalize_or(Vec3::NEG_Z).into() }, offset.length())
    }

    /// Returns the point that is `distance` metres along the ray.
    pub fn at(&self, distance: f32) -> [f32; 3] {
        (Vec3::from(self.origin) + Vec3::from(self.direction) * distance).into()
    }
}

/// Returns a function that rotates a vector about the Y axis by `yaw`, in the units of [`Aim::yaw`].
pub(crate) fn yaw_rotation(yaw: u16) -> impl Fn(Vec3) -> Vec3 + Copy {
    let (sin, cos) = if yaw == 0 { (0.0, 1.0) } else { libm::sincosf(f32::from(yaw) * RADIANS_PER_YAW_UNIT) };
    move |v| Vec3::new(v.x * cos + v.z * sin, v.y, v.z * cos - v.x * sin)
}

/// Returns a function that rotates a vector about the X axis by `pitch`, in the units of [`Aim::pitch`]. A positive
/// pitch turns -Z upwards.
pub(crate) fn pitch_rotation(pitch: i32) -> impl Fn(Vec3) -> Vec3 {
    let (sin, cos) = libm::sincosf(pitch as f32 * RADIANS_PER_PITCH_UNIT);
    move |v| Vec3::new(v.x, v.y * cos - v.z * sin, v.z * cos + v.y * sin)
}

/// Converts a vector in metres to the nearest whole millimetres.
pub(crate) fn to_mm(metres: Vec3) -> [i32; 3] {
    metres.to_array().map(|m| nearest_mm(m.into()))
}

/// Converts a length in metres to the nearest whole millimetre. Halves round away from zero.
pub(crate) fn nearest_mm(metres: f64) -> i32 {
    (metres * 1000.0 + 0.5f64.copysign(metres)) as i32
}

/// Converts a vector in millimetres to metres.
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
