//! Generates the input of the ray benchmark from a seed: a history of running capsules, and rays into that history.
//! Both are plain data, which each contender converts to its own types. Y is up.

use std::f64::consts::TAU;

use fastrand::Rng;

pub const RADIUS_M: f64 = 0.4;
/// A capsule's height, from the feet to the top of the head.
pub const HEIGHT_M: f64 = 1.8;
/// The length of every ray.
pub const RANGE_M: f64 = 100.0;
pub const TICK_HZ: f64 = 60.0;
/// How far before the newest tick a ray may look.
pub const WINDOW_TICKS: u32 = 30;

const HISTORY_TICKS: u32 = 64;
const SPEED_M_PER_S: f64 = 6.0;
/// Targets and rays start within this distance of the centre, along X and along Z.
const HALF_WIDTH_M: f64 = 32.0;
const MEAN_TICKS_PER_TURN: u32 = 30;
const EYE_HEIGHT_M: f64 = 1.6;

/// The positions of every target at every tick.
pub struct Scene {
    /// The lowest point of each upright capsule: `feet_mm[tick][target]`, from tick 0.
    pub feet_mm: Vec<Vec<[i32; 3]>>,
}

impl Scene {
    /// Returns a history in which each of `targets` capsules runs about at random.
    pub fn generate(targets: usize, random: &mut Rng) -> Self {
        let paths: Vec<_> = (0..targets).map(|_| random_path(random)).collect();
        Self {
            feet_mm: (0..HISTORY_TICKS as usize).map(|tick| paths.iter().map(|path| path[tick]).collect()).collect(),
        }
    }

    /// Returns the number of targets.
    pub fn targets(&self) -> usize {
        self.feet_mm[0].len()
    }

    pub fn newest_tick(&self) -> u32 {
        self.feet_mm.len() as u32 - 1
    }

    /// Returns where `target` stood, in metres, `fraction` 256ths of the way from `tick` to the next tick.
    pub fn feet_m(&self, target: usize, tick: u32, fraction: u8) -> [f64; 3] {
        let [from, to] = [tick, tick + 1].map(|tick| self.feet_mm[tick as usize][target].map(f64::from));
        std::array::from_fn(|axis| (from[axis] + (to[axis] - from[axis]) * f64::from(fraction) / 256.0) / 1000.0)
    }
}

/// Returns one target's position at each tick, in millimetres. The target runs straight, and turns at random times.
fn random_path(random: &mut Rng) -> Vec<[i32; 3]> {
    let [mut x, mut z] = [(); 2].map(|()| random_within(HALF_WIDTH_M, random));
    let mut heading = random.f64() * TAU;
    let step = |_| {
        if random.u32(..MEAN_TICKS_PER_TURN) == 0 {
            heading = random.f64() * TAU;
        }
        x += heading.cos() * SPEED_M_PER_S / TICK_HZ;
        z += heading.sin() * SPEED_M_PER_S / TICK_HZ;
        [x, 0.0, z].map(|metres| (metres * 1000.0).round() as i32)
    };
    (0..HISTORY_TICKS).map(step).collect()
}

/// A ray of length `RANGE_M`, and the past time at which it is cast.
/// A ray never starts inside a capsule, since libraries define that case differently.
#[derive(Clone, Copy)]
pub struct Ray {
    /// A tick before the scene's newest tick, by at most `WINDOW_TICKS`.
    pub tick: u32,
    /// The time after `tick`, in 256ths of a tick.
    pub fraction: u8,
    pub origin_m: [f32; 3],
    /// A unit vector.
    pub direction: [f32; 3],
}

impl Ray {
    /// Returns a random ray. Half of all rays are aimed at a target. The rest are nearly horizontal, and may still hit.
    pub fn generate(scene: &Scene, random: &mut Rng) -> Self {
        let (tick, fraction) = (scene.newest_tick() - random.u32(1..=WINDOW_TICKS), random.u8(..));
        let feet = |target| scene.feet_m(target, tick, fraction);
        let origin = loop {
            let [x, z] = [(); 2].map(|()| random_within(HALF_WIDTH_M, random));
            if (0..scene.targets()).map(feet).all(|feet| (feet[0] - x).hypot(feet[2] - z) > 2.0 * RADIUS_M) {
                break [x, EYE_HEIGHT_M, z];
            }
        };
        let towards = if random.bool() {
            let [x, y, z] = feet(random.u32(..scene.targets() as u32) as usize);
            let height = HEIGHT_M / 2.0 + random_within(HEIGHT_M / 2.0, random);
            let aim = [x + random_within(RADIUS_M, random), y + height, z + random_within(RADIUS_M, random)];
            std::array::from_fn(|axis| aim[axis] - origin[axis])
        } else {
            let heading = random.f64() * TAU;
            [heading.cos(), random_within(0.1, random), heading.sin()]
        };
        let length = towards.iter().map(|part| part * part).sum::<f64>().sqrt();
        let direction = towards.map(|part| (part / length) as f32);
        Self { tick, fraction, origin_m: origin.map(|part| part as f32), direction }
    }
}

/// Returns a random number between `-limit` and `limit`.
fn random_within(limit: f64, random: &mut Rng) -> f64 {
    (random.f64() * 2.0 - 1.0) * limit
}
