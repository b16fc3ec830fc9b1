//! Settings for how a player moves and where it can be hit.

use serde::{Deserialize, Serialize};

use super::{check_count, check_name};
use crate::geometry::Shape;
use crate::mode::SettingError;
use crate::rewind::Hitbox;

/// In metres, seconds and degrees.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Movement {
    pub(crate) speed: f32,
    pub(crate) crouch_speed: f32,
    pub(crate) jump_speed: f32,
    pub(crate) gravity: f32,
    pub(crate) radius: f32,
    pub(crate) height: f32,
    pub(crate) crouch_height: f32,
    pub(crate) eye_height: f32,
    pub(crate) crouch_eye_height: f32,
    pub(crate) step_height: f32,
    pub(crate) max_slope_degrees: f32,
}

impl Default for Movement {
    fn default() -> Movement {
        Movement {
            speed: 6.0,
            crouch_speed: 3.0,
            jump_speed: 7.0,
            gravity: 20.0,
            radius: 0.4,
            height: 1.8,
            crouch_height: 1.3,
            eye_height: 1.62,
            crouch_eye_height: 1.1,
            step_height: 0.45,
            max_slope_degrees: 50.0,
        }
    }
}

impl Movement {
    /// The collider's height in a stance.
    pub(crate) fn height_in(&self, stance: u8) -> f32 {
        if stance == 1 { self.crouch_height } else { self.height }
    }

    pub(super) fn check(&self) -> Result<(), SettingError> {
        let within = SettingError::within::<f32>;
        within("speed", self.speed, 0.0..=120.0)?;
        within("crouch_speed", self.crouch_speed, 0.0..=120.0)?;
        within("jump_speed", self.jump_speed, 0.0..=50.0)?;
        within("gravity", self.gravity, 0.0..=200.0)?;
        within("radius", self.radius, 0.1..=5.0)?;
        within("height", self.height, 2.0 * self.radius..=16.0 * self.radius)?;
        within("crouch_height", self.crouch_height, 2.0 * self.radius..=self.height)?;
        within("eye_height", self.eye_height, 0.0..=self.height)?;
        within("crouch_eye_height", self.crouch_eye_height, 0.0..=self.crouch_height)?;
        within("step_height", self.step_height, 0.0..=self.height / 2.0)?;
        within("max_slope_degrees", self.max_slope_degrees, 1.0..=80.0)
    }
}

/// The hitboxes of each stance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stances {
    standing: Vec<Part>,
    /// The standing ones, if there are none.
    #[serde(default)]
    crouching: Vec<Part>,
}

/// A capsule from `a` to `b`, or a sphere at `a`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part {
    name: String,
    a: [f32; 3],
    b: Option<[f32; 3]>,
    radius: f32,
    multiplier: Option<f32>,
}

impl Default for Stances {
    fn default() -> Stances {
        let upright = |name: &str, low, high, radius| Part {
            name: name.into(),
            a: [0.0, low, 0.0],
            b: Some([0.0, high, 0.0]),
            radius,
            multiplier: Some(1.0),
        };
        Stances {
            standing: vec![upright("body", 0.4, 1.1, 0.4), upright("head", 1.6, 1.6, 0.2)],
            crouching: vec![upright("body", 0.4, 0.58, 0.4), upright("head", 1.1, 1.1, 0.2)],
        }
    }
}

impl Stances {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        for (key, parts) in ["standing", "crouching"].into_iter().zip(self.both()) {
            check_count(key, parts.len(), 32)?;
            for (index, part) in parts.iter().enumerate() {
                part.check().map_err(|error| error.under(&[index]).under(&[key]))?;
            }
        }
        Ok(())
    }

    /// Stance 0 is standing, and 1 crouching.
    pub(crate) fn hitboxes(&self) -> impl Iterator<Item = Vec<Hitbox>> {
        self.both().into_iter().map(|parts| parts.iter().map(Part::hitbox).collect())
    }

    fn both(&self) -> [&[Part]; 2] {
        [&self.standing, if self.crouching.is_empty() { &self.standing } else { &self.crouching }]
    }
}

impl Part {
    fn check(&self) -> Result<(), SettingError> {
        check_name(&self.name)?;
        for (key, end) in [("a", self.a), ("b", self.b.unwrap_or(self.a))] {
            end.into_iter().try_for_each(|metres| SettingError::within(key, metres, -100.0..=100.0))?;
        }
        SettingError::within("radius", self.radius, 0.01..=20.0)?;
        SettingError::within("multiplier", self.multiplier.unwrap_or(1.0), 0.0..=1000.0)
    }

    fn hitbox(&self) -> Hitbox {
        let shape = Shape::Capsule { a: self.a, b: self.b.unwrap_or(self.a), radius: self.radius };
        Hitbox { name: self.name.clone(), shape, multiplier: self.multiplier.unwrap_or(1.0) }
    }
}
