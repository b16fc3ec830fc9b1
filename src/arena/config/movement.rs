//! The settings for how a player moves, with their defaults and valid ranges.
//!
//! The room has one set, and each player class can override it. The character controller and the movement code read
//! these settings, both on the server and in client-side prediction. `docs/movement.md` describes each key.

use serde::{Deserialize, Serialize};

use super::MAX_SPEED;
use crate::mode::SettingError;

/// The settings in a `[movement]` table. Units are metres, seconds and degrees, unless a name says otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Movement {
    /// The walking speed.
    pub speed: f32,
    /// The walking speed while crouched.
    pub crouch_speed: f32,
    /// The upward speed at the start of a jump.
    pub jump_speed: f32,
    /// The downward acceleration. With a value of 0, a player stays at the same height, as in a top-down game.
    pub gravity: f32,
    /// The radius of the player's collider, which is an upright capsule.
    pub radius: f32,
    /// The height of the collider while standing.
    pub height: f32,
    /// The height of the collider while crouched.
    pub crouch_height: f32,
    /// The height of the eye above the feet while standing.
    pub eye_height: f32,
    /// The height of the eye above the feet while crouched.
    pub crouch_eye_height: f32,
    /// The height of the tallest step that a player climbs without jumping.
    pub step_height: f32,
    /// The steepest slope that a player can stand on.
    pub max_slope_degrees: f32,
    /// The acceleration on the ground, towards the velocity that the input asks for. If unset, the player reaches that
    /// velocity instantly.
    pub acceleration: Option<f32>,
    /// The deceleration on the ground while there is no movement input. If unset, `acceleration` is used.
    pub friction: Option<f32>,
    /// The acceleration in the air, towards the velocity that the input asks for. If unset, the player reaches that
    /// velocity instantly.
    pub air_acceleration: Option<f32>,
    /// The speed while the sprint button is held. If unset, the player cannot sprint.
    pub sprint_speed: Option<f32>,
    /// The number of extra jumps that a player can make before landing. A value of 1 gives a double jump.
    pub air_jumps: u8,
    /// The jump buffer: how long before landing a press of jump still counts.
    pub early_jump_ms: u32,
    /// The coyote time: how long after walking off an edge a press of jump still counts.
    pub late_jump_ms: u32,
    /// The dash ability. If unset, the dash button does nothing.
    pub dash: Option<Dash>,
}

/// The settings of a dash, which is a short horizontal burst of speed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Dash {
    /// The speed during the dash, in metres a second.
    pub speed: f32,
    /// How long the dash lasts.
    pub duration_ms: u32,
    /// The shortest time from the start of one dash to the start of the next.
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
    /// Returns the collider's height in metres, crouched or standing.
    pub(crate) fn collider_height(&self, crouched: bool) -> f32 {
        if crouched { self.crouch_height } else { self.height }
    }

    /// Returns the eye's height above the feet in metres, crouched or standing.
    pub(crate) fn eye_height_for(&self, crouched: bool) -> f32 {
        if crouched { self.crouch_eye_height } else { self.eye_height }
    }

    /// Checks that every value is in range, and that the heights suit the collider. The error names the first bad key.
    /// An unset value is checked as a valid stand-in.
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let within = SettingError::within::<f32>;
        let speed_range = 0.0..=MAX_SPEED;
        within("speed", self.speed, speed_range.clone())?;
        within("crouch_speed", self.crouch_speed, speed_range.clone())?;
        within("sprint_speed", self.sprint_speed.unwrap_or(0.0), speed_range.clone())?;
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
        within("dash.speed", dash.speed, speed_range)?;
        SettingError::within("dash.duration_ms", dash.duration_ms, 1..=10_000)?;
        SettingError::within("dash.cooldown_ms", dash.cooldown_ms, 0..=600_000)
    }
}
