//! Wanderers on one level, under today's movement and a release's in turn. `scripts/bench-step` builds it.

use std::sync::Arc;
use std::time::Instant;

use today::Rng;

const WALKERS: usize = 64;
const TICKS: u32 = 1800;
const ROUNDS: usize = 41;

/// Microseconds a step. As a bot does, each turns every second or two, or when it is stuck, and may then jump.
fn wander<W: FnMut([i8; 2], bool) -> [i32; 3]>(starts: &[[i32; 3]], seed: u64, walker: impl Fn([i32; 3]) -> W) -> f64 {
    let mut walkers: Vec<_> = starts.iter().map(|&start| (walker(start), start, [0; 2], false)).collect();
    let (mut rng, began) = (Rng::new(seed), Instant::now());
    for _ in 0..TICKS / 15 {
        let mut ends = vec![[0; 3]; walkers.len()];
        for tick in 0..15 {
            for ((step, _, way, jump), end) in walkers.iter_mut().zip(&mut ends) {
                *end = step(*way, *jump && tick == 0);
            }
        }
        for ((_, checkpoint, way, jump), end) in walkers.iter_mut().zip(ends) {
            let is_stuck = ((end[0] - checkpoint[0]) as f32).hypot((end[2] - checkpoint[2]) as f32) < 500.0;
            let (sin, cos) = (rng.unit() * std::f32::consts::TAU).sin_cos();
            if rng.below(7) == 0 || is_stuck {
                *way = [sin, cos].map(|part| (part * 127.0) as i8);
            }
            (*checkpoint, *jump) = (end, is_stuck && rng.below(3) == 0);
        }
    }
    began.elapsed().as_secs_f64() * 1e6 / f64::from(TICKS) / starts.len() as f64
}

fn main() {
    let path = std::path::PathBuf::from(std::env::args().nth(1).expect("a config"));
    let config: toml::Table = std::fs::read_to_string(&path).unwrap().parse().unwrap();
    let room = config["room"].as_table().and_then(|rooms| rooms.values().next()).expect("a room");
    let level = today::config::load_map(path.with_file_name(room["map"].as_str().expect("a map"))).unwrap().level;
    let old_level = Arc::new(released::geometry::Level::from_bytes(level.bytes()).unwrap());
    let spawns: Vec<[f32; 3]> = room["spawns"].clone().try_into().unwrap();
    let starts: Vec<_> =
        spawns.iter().cycle().take(WALKERS).map(|it| it.map(|metres| (metres * 1000.0) as i32)).collect();
    let round = |seed| {
        let now = wander(&starts, seed, |feet| today::arena::walker(Arc::clone(&level), feet));
        let then = wander(&starts, seed, |feet| released::arena::walker(Arc::clone(&old_level), feet));
        [now / then, now, then]
    };
    let mut rounds: Vec<_> = (0..ROUNDS as u64).map(round).collect();
    rounds.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let [ratio, now, then] = rounds[ROUNDS / 2];
    println!("{} walkers: {now:.2} us a step, against the release's {then:.2} us: {ratio:.2} times", starts.len());
    println!("the rounds' ratios ran from {:.2} to {:.2}", rounds[0][0], rounds[ROUNDS - 1][0]);
}
