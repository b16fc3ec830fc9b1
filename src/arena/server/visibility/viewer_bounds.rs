//! The places from which one player may soon be looking, and the line-of-sight tests from those places.
//!
//! `Visibility` recomputes a player's `ViewerBounds` every few ticks, and then asks whether the player may see an
//! enemy, a box or a point. Each test spends from a count of `rays`. It returns `Err(OutOfRays)` if it cannot decide,
//! which callers treat as visible.
//!
//! The server uses the answers to withhold unseen enemies from clients. An *envelope* is the space that an eye or a
//! body can soon reach without passing through walls. Players take *turns* to be tested, one turn every few ticks.

use glam::Vec3;

use super::envelope::{ANKLE_M, Envelope, PlayerShape};
use super::speed_bounds::{SpeedBounds, boxes_overlap};
use crate::arena::level::VolumeKind;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::geometry::{Level, OccluderCache, OcclusionTest, OutOfRays, Ray};
use crate::time::TICK_RATE;

/// A player who can reach more teleporters than this is shown everything.
const MAX_TELEPORTER_EXITS: usize = 4;

/// Bounds on where one player's eye and body can be in the near future.
#[derive(Clone, Debug, Default)]
pub(crate) struct ViewerBounds {
    /// The space that the eye can reach: first around the player, and then around the exit of each teleporter within
    /// reach. This is empty if the bounds are unknown.
    eyes: Vec<Envelope>,
    /// The space in which other clients may have to draw the player.
    body: Option<Envelope>,
    /// The height of the player's hitboxes when standing, in metres.
    height: f32,
    /// How far the hitboxes can get horizontally from the player's position before another viewer's next turn, in
    /// metres.
    spread: f32,
    /// The lowest and highest corners of the box that the player can touch.
    pub(crate) reach: [Vec3; 2],
}

/// How many ticks ahead to predict a player's movement for the visibility test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LookAheadTicks {
    /// How far ahead to predict the eye, which covers the client's own prediction.
    pub(crate) eye: u64,
    /// The most ticks of movement for which one decision about the player's body must hold.
    pub(crate) body: u64,
    /// The most ticks by which the bounds can be out of date when such a decision is made.
    pub(crate) age: u64,
}

impl ViewerBounds {
    /// Recomputes the bounds for the player whose state is `avatar`, starting from the position `feet`. The bounds
    /// become unknown if the rays run out, or if too many teleporters are within reach.
    pub(crate) fn compute(
        &mut self,
        rules: &Rules,
        avatar: &Avatar,
        feet: Vec3,
        ticks: LookAheadTicks,
        rays: &mut u32,
    ) {
        let [eye_s, body_s, spread_s] =
            [ticks.eye, ticks.body + ticks.age, ticks.body].map(|ticks| ticks as f32 / TICK_RATE as f32);
        let state = &avatar.state;
        let movement = &rules.class(state.class).movement;
        let speeds = SpeedBounds::of(rules, avatar, eye_s.max(body_s));
        let predicted_speeds = speeds.with_a_rocket_jump(rules, avatar, eye_s);

        let eye_height = movement.eye_height_for(state.crouched);
        let mut eye_travel = predicted_speeds.travel(eye_s);
        // A crouching player may stand up.
        eye_travel.up = eye_travel.up + movement.eye_height - eye_height;
        let body_travel = speeds.travel(body_s);
        let (height, width) = rules.hitboxes.extent(rules.hitbox_set_of_player(state.class, false));
        let mean_fall_speed = if state.grounded { 0.0 } else { movement.gravity * eye_s / 2.0 };
        let shape = PlayerShape {
            feet,
            eye_height,
            crouched_eye_height: movement.eye_height_for(true),
            height,
            width,
            expected_motion: (Vec3::from(state.total_velocity()) - Vec3::Y * mean_fall_speed) * eye_s,
        };

        let reach = predicted_speeds.reachable_box(feet, eye_s);
        let exits = rules.data.devices.volumes.iter().filter_map(|volume| match volume.kind {
            VolumeKind::Teleporter { to } if boxes_overlap(reach, volume.bounds().map(Vec3::from)) => {
                Some(Vec3::from(to))
            }
            _ => None,
        });
        self.eyes.clear();
        self.body = None;
        self.reach = reach;
        self.height = height;
        self.spread = speeds.travel(spread_s).horizontal + width;
        for (number, feet) in [feet].into_iter().chain(exits).enumerate() {
            if number <= MAX_TELEPORTER_EXITS
                && let Ok([eyes, body]) =
                    Envelope::compute(&rules.level, &PlayerShape { feet, ..shape }, eye_travel, body_travel, rays)
            {
                self.eyes.push(eyes);
                self.body = self.body.or(Some(body));
            } else {
                self.eyes.clear();
                return;
            }
        }
    }

    /// Returns whether the last computation of the bounds succeeded. Every test from unknown bounds is undecided.
    pub(crate) fn is_known(&self) -> bool {
        !self.eyes.is_empty()
    }

    /// Returns whether this player may come to see any part of the player `other`, who stands at `feet`. `occluders`
    /// caches the triangles that hid that player last time.
    pub(crate) fn sees_player(
        &self,
        level: &Level,
        other: &ViewerBounds,
        feet: Vec3,
        occluders: &mut OccluderCache,
        rays: &mut u32,
    ) -> Result<bool, OutOfRays> {
        let body = other.body.as_ref().ok_or(OutOfRays)?;
        let mut occlusion = OcclusionTest::new(level, occluders, rays);
        let axis = [other.height, ANKLE_M].map(|up| feet + Vec3::Y * up);
        self.test_each_envelope(|eyes| eyes.sees(&mut occlusion, body, axis, other.spread))
    }

    /// Returns whether this player may come to see any part of the box between the corners `min` and `max`.
    pub(crate) fn sees_box(
        &self,
        level: &Level,
        [min, max]: [Vec3; 2],
        occluders: &mut OccluderCache,
        rays: &mut u32,
    ) -> Result<bool, OutOfRays> {
        // Bits 0, 1 and 2 of a corner's number choose `max` over `min` for X, Y and Z.
        let corner = |bits: u8| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), max, min);
        // The lines to test are the box's four diagonals, the two diagonals of its top, and its four upright edges.
        let lines = [[0, 7], [1, 6], [2, 5], [3, 4], [2, 7], [3, 6], [0, 2], [1, 3], [4, 6], [5, 7]];
        let lines = lines.map(|ends| ends.map(corner));
        let mut occlusion = OcclusionTest::new(level, occluders, rays);
        self.test_each_envelope(|eyes| {
            first_not_hidden(eyes.eye_points(min.midpoint(max)).map(|eye| occlusion.is_any_visible(eye, &lines)))
        })
    }

    /// Returns whether this player may come to see `point`.
    pub(crate) fn sees_point(&self, level: &Level, point: Vec3, rays: &mut u32) -> Result<bool, OutOfRays> {
        self.test_each_envelope(|eyes| {
            // The triangle that blocked one eye point often blocks the next too, which saves a ray.
            let mut last_blocker = None;
            for eye in eyes.eye_points(point) {
                let (ray, metres) = Ray::between(eye.into(), point.into());
                if last_blocker
                    .is_none_or(|triangle| level.triangle(triangle).cast(&ray).is_none_or(|wall| wall >= metres))
                {
                    *rays = rays.checked_sub(1).ok_or(OutOfRays)?;
                    last_blocker = level.find_blocker(eye, point);
                }
                if last_blocker.is_none() {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// Runs the test `sees` from each of the eye's envelopes, and returns the first result that is visible or
    /// undecided.
    fn test_each_envelope(&self, sees: impl FnMut(&Envelope) -> Result<bool, OutOfRays>) -> Result<bool, OutOfRays> {
        if self.is_known() { first_not_hidden(self.eyes.iter().map(sees)) } else { Err(OutOfRays) }
    }
}

/// Returns the first result that is visible or undecided, or `Ok(false)` if every result is hidden.
fn first_not_hidden(mut results: impl Iterator<Item = Result<bool, OutOfRays>>) -> Result<bool, OutOfRays> {
    results.find(|&result| result != Ok(false)).unwrap_or(Ok(false))
}
