//! Benchmarks a lag-compensated ray cast. Every contender casts the same rays into the same history of moving
//! capsules, and each answer is compared with that of a brute-force oracle.

mod differences;
#[cfg(feature = "rays")]
mod lightyear;
mod oracle;
mod scene;
mod tickback;

use std::hint::black_box;
use std::time::Instant;

use clap::value_parser;
use serde::Serialize;

use self::differences::Differences;
use self::oracle::Oracle;
use self::scene::{Ray, Scene};
use crate::report::{Row, median, percent};

const TARGET_COUNTS: [usize; 3] = [16, 64, 256];

/// The nearest target that a ray meets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The target's index in the scene.
    pub target: usize,
    pub distance_m: f32,
}

/// A library whose lag compensation is measured.
pub trait Contender {
    /// Records every tick of `scene`, oldest first. This step is not timed.
    fn record(scene: &Scene) -> Self
    where
        Self: Sized;

    /// Writes each ray's nearest hit to the same index of `hits`.
    ///
    /// The rays are cast one by one. They come as a batch only so that work that a server does once per tick, such as
    /// borrowing an ECS query, is not charged to each ray.
    fn cast(&mut self, rays: &[Ray], hits: &mut [Option<Hit>]);
}

/// Returns each contender with its name, after the contender has recorded `scene`.
fn contenders(scene: &Scene) -> Vec<(&'static str, Box<dyn Contender>)> {
    vec![
        ("oracle", Box::new(Oracle::record(scene))),
        ("tickback", Box::new(tickback::Tickback::record(scene))),
        #[cfg(feature = "rays")]
        ("lightyear", Box::new(lightyear::Lightyear::record(scene))),
    ]
}

/// The arguments of the `rays` command.
#[derive(clap::Args)]
pub struct Args {
    /// Rays per round
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    rays: u32,
    /// Timed rounds, of which the median is reported
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// Seeds the scene and the rays
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// The result of one contender among one number of targets.
#[derive(Serialize)]
pub struct Outcome {
    pub contender: &'static str,
    pub targets: usize,
    rays: usize,
    pub per_ray_ns: f64,
    /// The share of the rays that hit a target.
    hit_share: f64,
    differences: Differences,
}

impl Row for Outcome {
    const HEADINGS: &[&str] =
        &["contender", "targets", "rays", "ns/ray", "hit", "other target", "false miss", "false hit", "other distance"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.contender.to_owned(),
            self.targets.to_string(),
            self.rays.to_string(),
            format!("{:.0}", self.per_ray_ns),
            percent(self.hit_share),
            self.differences.other_target.to_string(),
            self.differences.false_miss.to_string(),
            self.differences.false_hit.to_string(),
            self.differences.other_distance.to_string(),
        ]
    }
}

/// Measures every contender with each number of targets.
pub fn compare(args: &Args) -> Vec<Outcome> {
    if cfg!(not(feature = "rays")) {
        eprintln!("lightyear is left out; build with `--features rays` to include it");
    }
    TARGET_COUNTS.into_iter().flat_map(|targets| compare_among(targets, args)).collect()
}

/// Measures every contender in one scene that has `targets` capsules.
fn compare_among(targets: usize, args: &Args) -> Vec<Outcome> {
    let mut random = fastrand::Rng::with_seed(args.seed);
    let scene = Scene::generate(targets, &mut random);
    let rays: Vec<_> = (0..args.rays).map(|_| Ray::generate(&scene, &mut random)).collect();
    let mut expected = vec![None; rays.len()];
    Oracle::record(&scene).cast(&rays, &mut expected);

    // The contenders take turns, so that changes in the machine's speed affect them all alike.
    let mut contenders = contenders(&scene);
    let mut results = vec![(Vec::new(), vec![None; rays.len()]); contenders.len()];
    for _ in 0..args.rounds {
        for ((_, contender), (samples_ns, hits)) in contenders.iter_mut().zip(&mut results) {
            let start = Instant::now();
            contender.cast(black_box(&rays), black_box(hits));
            samples_ns.push(start.elapsed().as_secs_f64() * 1e9 / rays.len() as f64);
        }
    }

    let outcomes = contenders.iter().zip(results).map(|(&(contender, _), (samples_ns, hits))| Outcome {
        contender,
        targets,
        rays: rays.len(),
        per_ray_ns: median(samples_ns),
        hit_share: hits.iter().flatten().count() as f64 / rays.len() as f64,
        differences: Differences::between(&expected, &hits),
    });
    outcomes.collect()
}
