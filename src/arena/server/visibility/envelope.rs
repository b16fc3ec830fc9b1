//! An envelope is an estimate of the space that a player's eye or body can soon be in. It is measured with ray casts,
//! so that it does not reach through walls.
//!
//! `ViewerBounds` computes the envelopes of each player, and tests the line of sight from one player's eye envelope to
//! another's body envelope. An envelope is made of fans, each of which is eight horizontal rays from one point.
//!
//! The `rays` argument is the number of ray casts that the server may still spend in this tick, and `OutOfRays` means
//! that a test could not be decided within that budget.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::speed_bounds::TravelBounds;
use crate::geometry::{Level, OcclusionTest, OutOfRays, Ray, RayFan};

/// How far short of a surface a ray ends.
const CLEARANCE_M: f32 = 0.05;
/// The lowest fan clears the ground by this much, which is about the height of an ankle.
pub(crate) const ANKLE_M: f32 = 0.1;
/// The middle fan adds to a silhouette only where it reaches this much further than another fan, as it does through
/// a doorway.
const BULGE_M: f32 = 0.4;
/// The number of rays that computing a player's envelopes is charged. A fan is as much work as two rays.
const RAY_COST: u32 = 9;

/// The position and size of the player that an envelope is computed for, in metres.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlayerShape {
    pub(crate) feet: Vec3,
    /// The current height of the eye above the feet.
    pub(crate) eye_height: f32,
    pub(crate) crouched_eye_height: f32,
    /// The height of the top of the hitboxes above the feet, when the player stands.
    pub(crate) height: f32,
    /// How far the hitboxes reach from the player's vertical axis.
    pub(crate) width: f32,
    /// The displacement that the player will have by the end of the look-ahead time, if it keeps moving as it is.
    pub(crate) expected_motion: Vec3,
}

/// The space that a player's eye or body can reach, as three fans on one vertical axis.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Envelope {
    /// The fans at the lowest reachable height, at the eye's height, and at the highest reachable height.
    fans: [RayFan; 3],
    /// The point that the eye is heading for, short of any wall.
    ahead: Vec3,
}

/// The left and right edges of an envelope, as seen from one direction.
#[derive(Clone, Copy, Debug)]
struct Silhouette {
    /// For the left and the right side, the outermost point of each fan, from low to high.
    sides: [[Vec3; 3]; 2],
    /// For each side, whether the middle fan sticks out far enough to be tested too.
    bulges: [bool; 2],
}

impl Envelope {
    /// Returns the envelope of a player's eye, which can move by `eye_travel`, and then the envelope of the player's
    /// body, which can move by `body_travel`. Fails if too few `rays` remain.
    pub(crate) fn compute(
        level: &Level,
        shape: &PlayerShape,
        eye_travel: TravelBounds,
        body_travel: TravelBounds,
        rays: &mut u32,
    ) -> Result<[Envelope; 2], OutOfRays> {
        *rays = rays.checked_sub(RAY_COST).ok_or(OutOfRays)?;
        let PlayerShape { feet, eye_height, crouched_eye_height, height, width, expected_motion } = *shape;
        let eye = feet + Vec3::Y * eye_height;
        let above_eye = (height - eye_height).max(0.0);
        let free_distance = |direction: Vec3, metres: f32| {
            let ray = Ray { origin: eye.into(), direction: direction.into() };
            level.cast(&ray, metres + CLEARANCE_M).map_or(metres, |wall| (wall - CLEARANCE_M).max(0.0))
        };
        let free_below = free_distance(Vec3::NEG_Y, eye_height + eye_travel.down.max(body_travel.down));
        let drop = (free_below + CLEARANCE_M - ANKLE_M).max(0.0);
        let rise = free_distance(Vec3::Y, above_eye + eye_travel.up.max(body_travel.up));
        let longest = eye_travel.horizontal.max(body_travel.horizontal + width);
        let fans = [-drop, 0.0, rise].map(|up| level.clip(RayFan::new(eye + Vec3::Y * up, longest + CLEARANCE_M)));
        let (heading, metres) = expected_motion.normalize_and_length();
        let ahead = if metres > 0.0 { eye + heading * free_distance(heading, metres) } else { eye };
        // Both envelopes are cut from the same ray casts.
        let limited_to = |reach: f32, down: f32, up: f32| {
            let mut fans = fans.map(|fan| fan.shortened(CLEARANCE_M, reach));
            fans[0].origin.y = eye.y - drop.min(down);
            fans[2].origin.y = eye.y + rise.min(up);
            Envelope { fans, ahead }
        };
        Ok([
            limited_to(eye_travel.horizontal, (eye_height - crouched_eye_height).max(eye_travel.down), eye_travel.up),
            limited_to(longest, eye_height + body_travel.down, above_eye + body_travel.up),
        ])
    }

    /// Returns the points of this envelope from which to test the line of sight to `target`, the likeliest first.
    pub(crate) fn eye_points(&self, target: Vec3) -> impl Iterator<Item = Vec3> {
        let Silhouette { sides: [left, right], bulges: [bulges_left, bulges_right] } = self.silhouette(target);
        let corners = [self.eye(), self.ahead, left[2], right[2], left[0], right[0]];
        corners.into_iter().chain(bulges_left.then_some(left[1])).chain(bulges_right.then_some(right[1]))
    }

    /// Returns whether any of this envelope's eye points can see the part of `body` that is within `metres` of `axis`.
    /// The axis is the vertical line through the other player, given by its two ends. `body` is that player's body
    /// envelope, and `occlusion` tests lines against the level.
    pub(crate) fn sees(
        &self,
        occlusion: &mut OcclusionTest<'_>,
        body: &Envelope,
        axis: [Vec3; 2],
        metres: f32,
    ) -> Result<bool, OutOfRays> {
        let near = Envelope { fans: body.fans.map(|fan| fan.within(axis[0], metres)), ..*body };
        let Silhouette { sides: [left, right], bulges } = near.silhouette(self.eye());
        // The lines to test are the axis, the silhouette's two diagonals, and its middle if that bulges.
        let lines = [axis, [left[2], right[0]], [right[2], left[0]], [left[1], right[1]]];
        let lines = &lines[..3 + usize::from(bulges.contains(&true))];
        for (number, eye) in self.eye_points(axis[0]).enumerate() {
            // The axis adds to the other lines only when seen through a slit, so only the two likeliest points test it.
            if occlusion.is_any_visible(eye, &lines[usize::from(number > 1)..])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns the position of the player's eye when the envelope was computed.
    fn eye(&self) -> Vec3 {
        self.fans[1].origin
    }

    /// Returns the envelope's silhouette as seen along the line between its eye and the point `other`.
    fn silhouette(&self, other: Vec3) -> Silhouette {
        let across = (other - self.eye()).xz().perp().normalize_or(Vec2::X);
        let sides = [-across, across].map(|side| self.fans.map(|fan| fan.furthest(side)));
        let bulges = sides.map(|ends| {
            let [low, middle, high] = ends.map(|end| (end - self.eye()).xz().dot(across).abs());
            middle > low.min(high) + BULGE_M
        });
        Silhouette { sides, bulges }
    }
}
