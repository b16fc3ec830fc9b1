//! Settings for where a player can be hit.

use serde::{Deserialize, Serialize};

use super::{check_count, check_name};
use crate::geometry::Shape;
use crate::mode::SettingError;
use crate::rewind::Hitbox;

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
    /// The point about which it tilts with the aim.
    pivot: Option<[f32; 3]>,
}

impl Default for Stances {
    fn default() -> Stances {
        let upright = |name: &str, low, high, radius| Part {
            name: name.into(),
            a: [0.0, low, 0.0],
            b: Some([0.0, high, 0.0]),
            radius,
            multiplier: Some(1.0),
            pivot: None,
        };
        Stances {
            standing: vec![upright("body", 0.4, 1.1, 0.4), upright("head", 1.6, 1.6, 0.2)],
            crouching: vec![upright("body", 0.4, 0.58, 0.4), upright("head", 1.1, 1.1, 0.2)],
        }
    }
}

impl Stances {
    pub(crate) fn check(&self) -> Result<(), SettingError> {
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
        for (key, end) in [("a", self.a), ("b", self.b.unwrap_or(self.a)), ("pivot", self.pivot.unwrap_or(self.a))] {
            end.into_iter().try_for_each(|metres| SettingError::within(key, metres, -100.0..=100.0))?;
        }
        SettingError::within("radius", self.radius, 0.01..=20.0)?;
        SettingError::within("multiplier", self.multiplier.unwrap_or(1.0), 0.0..=1000.0)
    }

    fn hitbox(&self) -> Hitbox {
        let shape = Shape::Capsule { a: self.a, b: self.b.unwrap_or(self.a), radius: self.radius };
        Hitbox { name: self.name.clone(), shape, multiplier: self.multiplier.unwrap_or(1.0), pivot: self.pivot }
    }
}
