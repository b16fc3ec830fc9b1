//! The ray benchmark's contender for tickback. It uses the public API of the `rewind` module, with one capsule as each
//! target's only hitbox.

use tickback::geometry::{self, Shape};
use tickback::rewind::{History, Hitbox, Hitboxes, Pose};
use tickback::time::{Tick, View};

use super::scene::{HEIGHT_M, RADIUS_M, RANGE_M, Ray, Scene};
use super::{Contender, Hit};

/// The recorded poses, and the hitbox that every target has.
pub struct Tickback {
    history: History,
    hitboxes: Hitboxes,
}

impl Contender for Tickback {
    fn record(scene: &Scene) -> Self {
        let (radius, top) = (RADIUS_M as f32, (HEIGHT_M - RADIUS_M) as f32);
        let capsule = Shape::Capsule { a: [0.0, radius, 0.0], b: [0.0, top, 0.0], radius };
        let mut history = History::new(scene.targets());
        for (tick, feet_mm) in (0..).zip(&scene.feet_mm) {
            let poses: Vec<_> = feet_mm.iter().map(|mm| Some(Pose::at(mm.map(|mm| mm as f32 / 1000.0)))).collect();
            history.record(Tick(tick), &poses);
        }
        Self { history, hitboxes: Hitboxes::new(vec![vec![Hitbox::new("body", capsule)]]) }
    }

    fn cast(&mut self, rays: &[Ray], hits: &mut [Option<Hit>]) {
        for (ray, hit) in rays.iter().zip(hits) {
            let from = Tick(ray.tick.into());
            let picture = View::new(from, from + 1, ray.fraction).and_then(|view| self.history.picture(view));
            let ray = geometry::Ray { origin: ray.origin_m, direction: ray.direction };
            let impact = picture.and_then(|picture| picture.cast(&self.hitboxes, &ray, RANGE_M as f32, |_| true));
            *hit = impact.map(|impact| Hit { target: impact.body.id.slot(), distance_m: impact.distance });
        }
    }
}
