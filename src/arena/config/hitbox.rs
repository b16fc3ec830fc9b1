//! The settings for a player's hitboxes, standing and crouching.
//!
//! The room and each player class can have a `[hitbox]` table. The rules convert each table to the `Hitbox` lists that
//! shots are tested against. Positions are in metres, relative to the feet of a player who faces -Z.

use serde::{Deserialize, Serialize};

use super::{check_count, check_name};
use crate::geometry::Shape;
use crate::mode::SettingError;
use crate::rewind::Hitbox;

/// A player's hitboxes in each stance (standing or crouching), from a `[hitbox]` table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HitboxSettings {
    standing: Vec<Part>,
    /// The hitboxes while crouching. If the list is empty, the standing hitboxes are used.
    #[serde(default)]
    crouching: Vec<Part>,
}

/// One hitbox: a capsule whose axis runs from `a` to `b`, or a sphere at `a` if `b` is unset.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part {
    /// The name that hit results report for a hit on this part, such as "head".
    name: String,
    a: [f32; 3],
    b: Option<[f32; 3]>,
    radius: f32,
    /// The damage multiplier for a hit on this part. The default is 1.
    multiplier: Option<f32>,
    /// The point about which the part tilts with the pitch of the player's aim. If unset, the part does not tilt.
    pivot: Option<[f32; 3]>,
}

impl Default for HitboxSettings {
    /// Returns a capsule for the body and a sphere for the head, sized for a player who is 1.8 m tall.
    fn default() -> HitboxSettings {
        let upright_capsule = |name: &str, bottom, top, radius| Part {
            name: name.into(),
            a: [0.0, bottom, 0.0],
            b: Some([0.0, top, 0.0]),
            radius,
            multiplier: Some(1.0),
            pivot: None,
        };
        HitboxSettings {
            standing: vec![upright_capsule("body", 0.4, 1.1, 0.4), upright_capsule("head", 1.6, 1.6, 0.2)],
            crouching: vec![upright_capsule("body", 0.4, 0.58, 0.4), upright_capsule("head", 1.1, 1.1, 0.2)],
        }
    }
}

impl HitboxSettings {
    /// Checks that each stance has from 1 to 32 parts, and that each part is valid.
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        for (key, parts) in ["standing", "crouching"].into_iter().zip(self.parts_by_stance()) {
            check_count(key, parts.len(), 32)?;
            for (index, part) in parts.iter().enumerate() {
                part.check().map_err(|error| error.under(&[index]).under(&[key]))?;
            }
        }
        Ok(())
    }

    /// Returns two lists of hitboxes: the standing list, and then the crouching list.
    pub(crate) fn hitboxes(&self) -> impl Iterator<Item = Vec<Hitbox>> {
        self.parts_by_stance().into_iter().map(|parts| parts.iter().map(Part::hitbox).collect())
    }

    /// Returns the standing parts and the crouching parts, which default to the standing parts.
    fn parts_by_stance(&self) -> [&[Part]; 2] {
        [&self.standing, if self.crouching.is_empty() { &self.standing } else { &self.crouching }]
    }
}

impl Part {
    /// Checks the part's name, and that its numbers are in range.
    fn check(&self) -> Result<(), SettingError> {
        check_name(&self.name)?;
        for (key, point) in [("a", self.a), ("b", self.b.unwrap_or(self.a)), ("pivot", self.pivot.unwrap_or(self.a))] {
            point.into_iter().try_for_each(|metres| SettingError::within(key, metres, -100.0..=100.0))?;
        }
        SettingError::within("radius", self.radius, 0.01..=20.0)?;
        SettingError::within("multiplier", self.multiplier.unwrap_or(1.0), 0.0..=1000.0)
    }

    /// Converts the part to a `Hitbox`, with the defaults filled in.
    fn hitbox(&self) -> Hitbox {
        let shape = Shape::Capsule { a: self.a, b: self.b.unwrap_or(self.a), radius: self.radius };
        Hitbox { name: self.name.clone(), shape, multiplier: self.multiplier.unwrap_or(1.0), pivot: self.pivot }
    }
}
