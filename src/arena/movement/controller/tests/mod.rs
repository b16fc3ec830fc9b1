//! The rules of `docs/movement.md`, as seeded properties over generated levels and bodies.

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
use crate::arena::level::yard::{block, quad};
use crate::arena::movement::input::Intent;
use crate::arena::player::avatar::{Avatar, Surroundings};
use crate::arena::rules::Rules;
use crate::arena::{Buttons, Movement};
use crate::geometry::{Level, to_mm};

type Mesh = Vec<[[f32; 3]; 3]>;

const EAST: [f32; 2] = [1.0, 0.0];
const STILL: [f32; 2] = [0.0; 2];

/// Runs a property on each of `count` seeds. `TICKBACK_CASES` multiplies that.
fn cases(count: u64, property: impl Fn(&mut Rng)) {
    let times = std::env::var("TICKBACK_CASES").map_or(1, |it| it.parse().unwrap());
    let fails =
        |&seed: &u64| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| property(&mut Rng::new(seed)))).is_err();
    let failed: Vec<u64> = (0..count * times).filter(fails).take(4).collect();
    assert!(failed.is_empty(), "seeds {failed:?}");
}

/// Each end comes up one time in eight.
fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    (low + (high - low) * (rng.unit() * 4.0 / 3.0 - 1.0 / 6.0)).clamp(low, high)
}

/// Any body that `check` accepts with a `step_height` of at least `least_step`, at an ordinary speed.
fn any_body(rng: &mut Rng, least_step: f32) -> Movement {
    let radius = if rng.below(4) == 0 { 0.4 } else { (0.1 * 50f32.powf(between(rng, 0.0, 1.0))).min(5.0) };
    let height = between(rng, (2.0 * radius).max(2.0 * least_step), 16.0 * radius);
    let movement = Movement {
        radius,
        height,
        crouch_height: between(rng, 2.0 * radius, height),
        eye_height: 0.1,
        crouch_eye_height: 0.1,
        step_height: between(rng, least_step, (height / 2.0).min(1.0)),
        max_slope_degrees: if rng.below(2) == 0 { 50.0 } else { between(rng, 25.0, 70.0) },
        speed: between(rng, 2.0, 12.0),
        crouch_speed: between(rng, 1.0, 4.0),
        acceleration: (rng.below(3) == 0).then_some(30.0),
        ..Movement::default()
    };
    movement.check().unwrap();
    movement
}

/// A level that is the same all along Z, from its points in X and Y.
fn extrude(profile: &[[f32; 2]]) -> Mesh {
    let mut mesh = Mesh::new();
    for ends in profile.windows(2) {
        let ([x0, y0], [x1, y1]) = (ends[0], ends[1]);
        quad(&mut mesh, [[x0, y0, -90.0], [x0, y0, 90.0], [x1, y1, 90.0], [x1, y1, -90.0]]);
    }
    mesh
}

/// A square of ground, `cells` on a side, whose height is a function of X and Z.
fn terrain(half_width: f32, cells: u16, mut height: impl FnMut(f32, f32) -> f32) -> Mesh {
    let along = |index: u16| half_width * (2.0 * f32::from(index) / f32::from(cells) - 1.0);
    let mut row = |x: f32| (0..=cells).map(|z| [x, height(x, along(z)), along(z)]).collect::<Vec<_>>();
    let (points, mut mesh): (Vec<_>, _) = ((0..=cells).map(|x| row(along(x))).collect(), Mesh::new());
    for (x, z) in (0..usize::from(cells)).flat_map(|x| (0..usize::from(cells)).map(move |z| (x, z))) {
        // The diagonals run out from the middle, as the creases of a pit or a pyramid do.
        let mut corners = [points[x][z], points[x][z + 1], points[x + 1][z + 1], points[x + 1][z]];
        corners.rotate_left(usize::from((2 * x < cells.into()) != (2 * z < cells.into())));
        quad(&mut mesh, corners);
    }
    mesh
}

fn floor() -> Mesh {
    extrude(&[[-90.0, 0.0], [90.0, 0.0]])
}

fn tan(degrees: f32) -> f32 {
    degrees.to_radians().tan()
}

/// A player on a level, seen in the level's own axes however the level is placed in the world.
struct Walker {
    rules: Arc<Rules>,
    avatar: Avatar,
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
    fn new(movement: Value, mesh: &Mesh, feet: [f32; 3]) -> Walker {
        Walker::placed(movement, mesh, feet, Affine3A::IDENTITY)
    }

    /// The level is turned, and up to 300 m from the origin.
    fn anywhere(rng: &mut Rng, movement: &Movement, mesh: &Mesh, feet: [f32; 3]) -> Walker {
        let turn = Quat::from_rotation_y(if rng.below(4) == 0 { 0.0 } else { rng.unit() * TAU });
        let place = Vec3::from([(); 3].map(|()| rng.unit() * 600.0 - 300.0));
        Walker::placed(json!(movement), mesh, feet, Affine3A::from_rotation_translation(turn, place))
    }

    fn placed(movement: Value, mesh: &Mesh, feet: [f32; 3], to_world: Affine3A) -> Walker {
        let mesh: Mesh =
            mesh.iter().map(|it| it.map(|corner| to_world.transform_point3(corner.into()).into())).collect();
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

    fn step(&mut self, [x, z]: [f32; 2], buttons: Buttons) -> Vec3 {
        let way = self.to_world.transform_vector3(Vec3::new(x, 0.0, z)) * 127.0;
        let intent = Intent { walk: [way.x.round() as i8, way.z.round() as i8], buttons, ..Intent::default() };
        self.avatar.step(Surroundings { rules: &self.rules, runs: &[] }, self.avatar.tick + 1, &intent, None);
        self.feet()
    }

    fn run(&mut self, way: [f32; 2], buttons: Buttons, ticks: u32) -> Vec3 {
        (0..ticks).for_each(|_| _ = self.step(way, buttons));
        self.feet()
    }

    /// Walks east until it is past `x`, for long enough to get there twice over, and returns whether it did.
    fn reaches(&mut self, x: f32, buttons: Buttons) -> bool {
        let speed = if buttons.has(Buttons::CROUCH) { self.movement().crouch_speed } else { self.movement().speed };
        (0..((x - self.feet().x) / speed * 120.0) as u32 + 60).any(|_| self.step(EAST, buttons).x > x)
    }

    /// Whether it stands, and holding `way` does not move it by a millimetre.
    fn rests(&mut self, way: [f32; 2]) -> bool {
        let place = self.feet();
        (0..30).all(|_| self.step(way, Buttons::NONE) == place && self.is_grounded())
    }

    /// How high a jump takes it. In the open that is v^2 / 2g, less half a tick's travel: 1.17 m.
    fn jump(&mut self) -> f32 {
        let (start, _) = (self.feet(), self.step(STILL, Buttons::JUMP));
        (0..90).map(|_| self.step(STILL, Buttons::NONE).y - start.y).fold(0.0, f32::max)
    }

    /// How deep the collider is in the level, as another library finds by trying every triangle.
    fn overlap(&self) -> f32 {
        let (movement, feet) = (self.movement(), Vec3::from(self.avatar.state.position()));
        let heights = [movement.radius, movement.height_in(self.avatar.state.crouched) - movement.radius];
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

/// Changes `held` to any way and any buttons, about once in `every` calls.
fn fidget(rng: &mut Rng, held: &mut ([f32; 2], Buttons), every: u32) {
    if rng.below(every) == 0 {
        let buttons = Buttons::JUMP.when(rng.below(2) == 0) | Buttons::CROUCH.when(rng.below(5) == 0);
        *held = ((rng.unit() * TAU).sin_cos().into(), buttons);
    }
}
