//! Settings for how a player moves.

use serde::{Deserialize, Serialize};

use super::MAX_SPEED;
use crate::mode::SettingError;

/// A `[movement]` table, in metres, seconds and degrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Movement {
    /// On foot.
    pub speed: f32,
    /// While crouched.
    pub crouch_speed: f32,
    /// Upwards, as a jump starts.
    pub jump_speed: f32,
    /// With 0, a player keeps its height.
    pub gravity: f32,
    /// Of the collider, which is an upright capsule.
    pub radius: f32,
    /// Of the collider.
    pub height: f32,
    /// Of the collider, while crouched.
    pub crouch_height: f32,
    /// Above the feet.
    pub eye_height: f32,
    /// Above the feet, while crouched.
    pub crouch_eye_height: f32,
    /// The highest step that is climbed with no jump.
    pub step_height: f32,
    /// The steepest ground that can be stood on.
    pub max_slope_degrees: f32,
    /// On the ground, towards the wished velocity. With none, that is reached at once.
    pub acceleration: Option<f32>,
    /// On the ground, with no wish to move. With none, it is the `acceleration`.
    pub friction: Option<f32>,
    /// In the air, towards the wished velocity. With none, that is reached at once.
    pub air_acceleration: Option<f32>,
    /// On foot while sprint is held.
    pub sprint_speed: Option<f32>,
    /// How many more jumps can be made before landing.
    pub air_jumps: u8,
    /// How long before landing a press of jump still counts.
    pub early_jump_ms: u32,
    /// How long after walking off an edge a press of jump still counts.
    pub late_jump_ms: u32,
    /// With none, the dash button does nothing.
    pub dash: Option<Dash>,
}

/// A short level burst of speed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Dash {
    /// While it lasts.
    pub speed: f32,
    /// How long it lasts.
    pub duration_ms: u32,
    /// From the start of one to the start of the next.
    pub cooldown_ms: u32,
}

impl Default for Dash {
    fn default() -> Dash {
        Dash { speed: 18.0, duration_ms: 150, cooldown_ms: 2000 }
    }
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
            acceleration: None,
            friction: None,
            air_acceleration: None,
            sprint_speed: None,
            air_jumps: 0,
            early_jump_ms: 0,
            late_jump_ms: 0,
            dash: None,
        }
    }
}

impl Movement {
    pub(crate) fn height_in(&self, crouched: bool) -> f32 {
        if crouched { self.crouch_height } else { self.height }
    }

    pub(crate) fn eye_height_in(&self, crouched: bool) -> f32 {
        if crouched { self.crouch_eye_height } else { self.eye_height }
    }

    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let (within, speeds) = (SettingError::within::<f32>, 0.0..=MAX_SPEED);
        within("speed", self.speed, speeds.clone())?;
        within("crouch_speed", self.crouch_speed, speeds.clone())?;
        within("sprint_speed", self.sprint_speed.unwrap_or(0.0), speeds.clone())?;
        within("jump_speed", self.jump_speed, 0.0..=50.0)?;
        within("gravity", self.gravity, 0.0..=200.0)?;
        within("radius", self.radius, 0.1..=5.0)?;
        within("height", self.height, 2.0 * self.radius..=16.0 * self.radius)?;
        within("crouch_height", self.crouch_height, 2.0 * self.radius..=self.height)?;
        within("eye_height", self.eye_height, 0.0..=self.height)?;
        within("crouch_eye_height", self.crouch_eye_height, 0.0..=self.crouch_height)?;
        within("step_height", self.step_height, 0.0..=self.height / 2.0)?;
        within("max_slope_degrees", self.max_slope_degrees, 1.0..=80.0)?;
        within("acceleration", self.acceleration.unwrap_or(1.0), 0.1..=10_000.0)?;
        within("friction", self.friction.unwrap_or(0.0), 0.0..=10_000.0)?;
        within("air_acceleration", self.air_acceleration.unwrap_or(0.0), 0.0..=10_000.0)?;
        SettingError::within("early_jump_ms", self.early_jump_ms, 0..=1000)?;
        SettingError::within("late_jump_ms", self.late_jump_ms, 0..=1000)?;
        let dash = self.dash.unwrap_or_default();
        within("dash.speed", dash.speed, speeds)?;
        SettingError::within("dash.duration_ms", dash.duration_ms, 1..=10_000)?;
        SettingError::within("dash.cooldown_ms", dash.cooldown_ms, 0..=600_000)
    }
}
