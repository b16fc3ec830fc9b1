//! Tests the character controller against the rules of `docs/movement.md`, as seeded properties over generated levels
//! and body sizes. This file has the shared tools: builders for levels, and a `Walker` that plays one player on a
//! level. Lengths are in metres, and east is +X.

mod climbing;
mod resting;
mod solidity;

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use parry3d::math::Pose;
use parry3d::shape;
use serde_json::{Value, json};

use crate::Rng;
use crate::arena::level::yard::{add_block, add_quad};
use crate::arena::movement::input::Intent;
use crate::arena::player::avatar::{Avatar, StepContext};
use crate::arena::rules::Rules;
use crate::arena::{Buttons, Movement};
use crate::geometry::{Level, to_mm};

/// A list of triangles, each given by its three corners.
type Mesh = Vec<[[f32; 3]; 3]>;

const EAST: [f32; 2] = [1.0, 0.0];
const STILL: [f32; 2] = [0.0; 2];

/// Runs `property` with each of `count` seeds, and reports the first few seeds that fail. The environment variable
/// `TICKBACK_CASES` multiplies the count.
fn for_each_seed(count: u64, property: impl Fn(&mut Rng)) {
    let multiplier = std::env::var("TICKBACK_CASES").map_or(1, |text| text.parse().unwrap());
    let fails =
        |&seed: &u64| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| property(&mut Rng::new(seed)))).is_err();
    let failed: Vec<u64> = (0..count * multiplier).filter(fails).take(4).collect();
    assert!(failed.is_empty(), "seeds {failed:?}");
}

/// Returns a random number from `low` to `high`. Each end of the range comes up one time in eight.
fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    (low + (high - low) * (rng.unit() * 4.0 / 3.0 - 1.0 / 6.0)).clamp(low, high)
}

/// Returns random valid movement settings, with an ordinary speed and a `step_height` of at least `min_step_height`.
fn random_body(rng: &mut Rng, min_step_height: f32) -> Movement {
    let radius = if rng.below(4) == 0 { 0.4 } else { (0.1 * 50f32.powf(between(rng, 0.0, 1.0))).min(5.0) };
    let height = between(rng, (2.0 * radius).max(2.0 * min_step_height), 16.0 * radius);
    let movement = Movement {
        radius,
        height,
        crouch_height: between(rng, 2.0 * radius, height),
        eye_height: 0.1,
        crouch_eye_height: 0.1,
        step_height: between(rng, min_step_height, (height / 2.0).min(1.0)),
        max_slope_degrees: if rng.below(2) == 0 { 50.0 } else { between(rng, 25.0, 70.0) },
        speed: between(rng, 2.0, 12.0),
        crouch_speed: between(rng, 1.0, 4.0),
        acceleration: (rng.below(3) == 0).then_some(30.0),
        ..Movement::default()
    };
    movement.check().unwrap();
    movement
}

/// Returns a level that is the same all along Z. `profile` is its outline, as points in X and Y.
fn extrude(profile: &[[f32; 2]]) -> Mesh {
    let mut mesh = Mesh::new();
    for ends in profile.windows(2) {
        let ([x0, y0], [x1, y1]) = (ends[0], ends[1]);
        add_quad(&mut mesh, [[x0, y0, -90.0], [x0, y0, 90.0], [x1, y1, 90.0], [x1, y1, -90.0]]);
    }
    mesh
}

/// Returns a square of ground with `cells` cells on each side, whose `height` is a function of X and Z.
fn terrain(half_width: f32, cells: u16, mut height: impl FnMut(f32, f32) -> f32) -> Mesh {
    let along = |index: u16| half_width * (2.0 * f32::from(index) / f32::from(cells) - 1.0);
    let mut row = |x: f32| (0..=cells).map(|z| [x, height(x, along(z)), along(z)]).collect::<Vec<_>>();
    let points: Vec<_> = (0..=cells).map(|x| row(along(x))).collect();
    let mut mesh = Mesh::new();
    for (x, z) in (0..usize::from(cells)).flat_map(|x| (0..usize::from(cells)).map(move |z| (x, z))) {
        // The diagonals run out from the middle, as the creases of a pit or a pyramid do.
        let mut corners = [points[x][z], points[x][z + 1], points[x + 1][z + 1], points[x + 1][z]];
        corners.rotate_left(usize::from((2 * x < cells.into()) != (2 * z < cells.into())));
        add_quad(&mut mesh, corners);
    }
    mesh
}

/// Returns a large flat floor at a height of 0.
fn floor() -> Mesh {
    extrude(&[[-90.0, 0.0], [90.0, 0.0]])
}

fn tan(degrees: f32) -> f32 {
    degrees.to_radians().tan()
}

/// A player on a test level. Its methods take and return positions in the level's own axes, wherever the level is
/// placed in the world.
struct Walker {
    rules: Arc<Rules>,
    avatar: Avatar,
    /// The transform from the level's own axes to the world.
    to_world: Affine3A,
}

impl std::fmt::Debug for Walker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Movement { radius, height, step_height, max_slope_degrees, speed, acceleration, .. } = self.movement();
        let (feet, state) = (self.feet(), self.avatar.state);
        write!(
            f,
            "at {feet:.4} going {:?}, grounded {}, crouched {}; ",
            state.velocity(),
            state.grounded,
            state.crouched
        )?;
        write!(f, "{radius} by {height}, step {step_height}, slope {max_slope_degrees}, {speed} m/s {acceleration:?}")
    }
}

impl Walker {
    /// Returns a player at `feet` on `mesh`, with the level at the origin. `movement` holds the config's movement keys.
    fn new(movement: Value, mesh: &Mesh, feet: [f32; 3]) -> Walker {
        Walker::placed(movement, mesh, feet, Affine3A::IDENTITY)
    }

    /// Returns a player at `feet` on `mesh`, with the level turned at random and moved up to 300 m along each axis.
    fn anywhere(rng: &mut Rng, movement: &Movement, mesh: &Mesh, feet: [f32; 3]) -> Walker {
        let turn = Quat::from_rotation_y(if rng.below(4) == 0 { 0.0 } else { rng.unit() * TAU });
        let place = Vec3::from([(); 3].map(|()| rng.unit() * 600.0 - 300.0));
        Walker::placed(json!(movement), mesh, feet, Affine3A::from_rotation_translation(turn, place))
    }

    /// Returns a player at `feet` on `mesh`, with the level and the player both transformed by `to_world`.
    fn placed(movement: Value, mesh: &Mesh, feet: [f32; 3], to_world: Affine3A) -> Walker {
        let mesh: Mesh = mesh
            .iter()
            .map(|triangle| triangle.map(|corner| to_world.transform_point3(corner.into()).into()))
            .collect();
        let rules = Rules::for_test_on(Arc::new(Level::new(&mesh).unwrap()), json!({"movement": movement}));
        Walker { rules, avatar: Avatar::at(to_mm(to_world.transform_point3(feet.into()))), to_world }
    }

    fn movement(&self) -> &Movement {
        &self.rules.class(0).movement
    }

    fn feet(&self) -> Vec3 {
        self.to_world.inverse().transform_point3(self.avatar.state.position().into())
    }

    fn is_grounded(&self) -> bool {
        self.avatar.state.grounded
    }

    /// Plays one tick of walking along `x` and `z` with `buttons` held, and returns the position of the feet.
    fn step(&mut self, [x, z]: [f32; 2], buttons: Buttons) -> Vec3 {
        let direction = self.to_world.transform_vector3(Vec3::new(x, 0.0, z)) * 127.0;
        let intent =
            Intent { walk: [direction.x.round() as i8, direction.z.round() as i8], buttons, ..Intent::default() };
        self.avatar.step(StepContext { rules: &self.rules, runs: &[] }, self.avatar.tick + 1, &intent, None);
        self.feet()
    }

    /// Plays `ticks` ticks with the same controls, and returns the position of the feet.
    fn run(&mut self, direction: [f32; 2], buttons: Buttons, ticks: u32) -> Vec3 {
        for _ in 0..ticks {
            self.step(direction, buttons);
        }
        self.feet()
    }

    /// Walks east until the player is past `x`, and returns whether the player got there. The walk gives up after twice
    /// the time that it should need.
    fn reaches(&mut self, x: f32, buttons: Buttons) -> bool {
        let speed = if buttons.has(Buttons::CROUCH) { self.movement().crouch_speed } else { self.movement().speed };
        (0..((x - self.feet().x) / speed * 120.0) as u32 + 60).any(|_| self.step(EAST, buttons).x > x)
    }

    /// Holds `direction` for 30 ticks, and returns whether the player stayed on the ground without moving at all.
    fn rests(&mut self, direction: [f32; 2]) -> bool {
        let place = self.feet();
        (0..30).all(|_| self.step(direction, Buttons::NONE) == place && self.is_grounded())
    }

    /// Jumps, and returns the height gained. In the open the height is v^2 / 2g less half a tick's travel, or 1.17 m.
    fn jump(&mut self) -> f32 {
        let start = self.feet();
        self.step(STILL, Buttons::JUMP);
        (0..90).map(|_| self.step(STILL, Buttons::NONE).y - start.y).fold(0.0, f32::max)
    }

    /// Returns how deep the collider is in the level, or a negative number if it is clear. The `parry3d` library
    /// measures this against every triangle, as an independent oracle.
    fn overlap(&self) -> f32 {
        let (movement, feet) = (self.movement(), Vec3::from(self.avatar.state.position()));
        let heights = [movement.radius, movement.collider_height(self.avatar.state.crouched) - movement.radius];
        let axis = shape::Segment::new([0.0, heights[0], 0.0].into(), [0.0, heights[1], 0.0].into());
        let distance = |corners: [[f32; 3]; 3]| {
            let [a, b, c] = corners.map(|corner| (Vec3::from(corner) - feet).to_array().into());
            parry3d::query::distance(&Pose::IDENTITY, &axis, &Pose::IDENTITY, &shape::Triangle { a, b, c })
                .unwrap()
                .distance
        };
        movement.radius - self.rules.level.triangles().map(distance).fold(f32::MAX, f32::min)
    }
}

/// Changes `held` to a random direction and random buttons, about once in `every` calls.
fn vary_controls(rng: &mut Rng, held: &mut ([f32; 2], Buttons), every: u32) {
    if rng.below(every) == 0 {
        let buttons = Buttons::JUMP.when(rng.below(2) == 0) | Buttons::CROUCH.when(rng.below(5) == 0);
        *held = ((rng.unit() * TAU).sin_cos().into(), buttons);
    }
}
