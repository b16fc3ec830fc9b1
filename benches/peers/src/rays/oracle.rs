//! Gives the right answers for the ray benchmark, by brute force.
//! It tests every capsule, in double precision, as two spheres and a cylinder.

use super::scene::{HEIGHT_M, RADIUS_M, RANGE_M, Ray, Scene};
use super::{Contender, Hit};

/// The heights of the centres of a capsule's two end spheres, above its feet.
const AXIS_ENDS_M: [f64; 2] = [RADIUS_M, HEIGHT_M - RADIUS_M];

/// The contender whose answers the others are compared with.
pub struct Oracle(Scene);

impl Contender for Oracle {
    fn record(scene: &Scene) -> Self {
        Self(Scene { feet_mm: scene.feet_mm.clone() })
    }

    fn cast(&mut self, rays: &[Ray], hits: &mut [Option<Hit>]) {
        for (ray, hit) in rays.iter().zip(hits) {
            *hit = nearest(&self.0, ray);
        }
    }
}

/// Returns the nearest target within range that `ray` meets, with the targets where they stood at the ray's time.
fn nearest(scene: &Scene, ray: &Ray) -> Option<Hit> {
    let entry = |target| {
        let feet = scene.feet_m(target, ray.tick, ray.fraction);
        let origin = std::array::from_fn(|axis| f64::from(ray.origin_m[axis]) - feet[axis]);
        Some((target, enter_capsule(origin, ray.direction.map(f64::from))?))
    };
    let (target, distance) = (0..scene.targets()).filter_map(entry).min_by(|a, b| a.1.total_cmp(&b.1))?;
    (distance <= RANGE_M).then_some(Hit { target, distance_m: distance as f32 })
}

/// Returns the distance at which a ray enters an upright capsule. The ray's origin is relative to the capsule's feet.
fn enter_capsule([x, y, z]: [f64; 3], direction: [f64; 3]) -> Option<f64> {
    let [low, high] = AXIS_ENDS_M;
    let side = enter_sphere([x, 0.0, z], [direction[0], 0.0, direction[2]])
        .filter(|distance| (low..=high).contains(&(y + direction[1] * distance)));
    let caps = AXIS_ENDS_M.map(|end| enter_sphere([x, y - end, z], direction));
    caps.into_iter().flatten().chain(side).min_by(f64::total_cmp)
}

/// Returns the distance at which a ray enters a sphere of `RADIUS_M` at the origin, unless that is behind the ray.
/// The distance is the lesser root t of |origin + t × direction| = radius.
fn enter_sphere(origin: [f64; 3], direction: [f64; 3]) -> Option<f64> {
    let dot = |u: [f64; 3], v: [f64; 3]| u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
    let (a, b, c) = (dot(direction, direction), dot(origin, direction), dot(origin, origin) - RADIUS_M * RADIUS_M);
    let discriminant = b * b - a * c;
    (a > 0.0 && discriminant >= 0.0).then(|| (-b - discriminant.sqrt()) / a).filter(|&distance| distance >= 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearer_of_two_targets_is_hit_where_it_stood_between_ticks() {
        let feet_mm = vec![vec![[20_000, 0, 0], [10_000, 0, 0]], vec![[20_000, 0, 0], [10_100, 0, 0]]];
        let ray = Ray { tick: 0, fraction: 64, origin_m: [0.0, 1.0, 0.0], direction: [1.0, 0.0, 0.0] };
        assert_eq!(nearest(&Scene { feet_mm }, &ray), Some(Hit { target: 1, distance_m: 9.625 }));
    }

    #[test]
    fn a_capsule_is_round_at_the_top() {
        // 0.24, 0.32 and 0.4 are the sides of a right triangle.
        let distance = enter_capsule([0.24, 5.0, 0.0], [0.0, -1.0, 0.0]).unwrap();
        assert!((distance - (5.0 - 1.4 - 0.32)).abs() < 1e-9);
        assert_eq!(enter_capsule([-5.0, 1.73, 0.24], [1.0, 0.0, 0.0]), None);
    }

    #[test]
    fn a_capsule_behind_the_origin_is_missed() {
        assert_eq!(enter_capsule([5.0, 1.0, 0.0], [1.0, 0.0, 0.0]), None);
    }
}
