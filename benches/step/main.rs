//! Wanderers on one level, under today's movement and a release's in turn. `scripts/bench-step` builds it.

use std::sync::Arc;
use std::time::Instant;

use today::Rng;
use today::geometry::{Level, Ray};

const WALKERS: usize = 64;
const TICKS: u32 = 1800;
const ROUNDS: usize = 15;

/// Places on the ground, with walls all round and a roof or the sky well above.
fn starts(level: &Level) -> Vec<[i32; 3]> {
    let (mut rng, [min, max]) = (Rng::new(1), level.bounds());
    let mut place = |_| {
        let origin = [0, 1, 2].map(|axis| min[axis] + (max[axis] - min[axis]) * rng.unit());
        let reach = |direction| level.cast(&Ray { origin, direction }, 100.0);
        let around = [[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]];
        let drop = reach([0.0, -1.0, 0.0]).filter(|drop| (1.0..2.0).contains(drop))?;
        let has_room =
            around.into_iter().all(|way| reach(way) > Some(1.0)) && reach([0.0, 1.0, 0.0]).is_none_or(|it| it > 1.0);
        has_room.then(|| [origin[0], origin[1] - drop + 0.3, origin[2]].map(|metres| (metres * 1000.0) as i32))
    };
    (0..1_000_000).filter_map(&mut place).take(WALKERS).collect()
}

/// Microseconds a step. As a bot does, each turns every second or two, or when it is stuck, and may then jump.
fn wander<W: FnMut([i8; 2], bool) -> [i32; 3]>(starts: &[[i32; 3]], walker: impl Fn([i32; 3]) -> W) -> f64 {
    let mut walkers: Vec<_> = starts.iter().map(|&start| (walker(start), start, [0; 2])).collect();
    let (mut rng, began) = (Rng::new(2), Instant::now());
    for _ in 0..TICKS / 15 {
        let mut ends = vec![[0; 3]; walkers.len()];
        let jumps: Vec<bool> = walkers.iter().map(|_| rng.below(12) == 0).collect();
        for tick in 0..15 {
            for (((step, _, way), end), jump) in walkers.iter_mut().zip(&mut ends).zip(&jumps) {
                *end = step(*way, *jump && tick == 0);
            }
        }
        for ((_, checkpoint, way), end) in walkers.iter_mut().zip(ends) {
            let is_stuck = (end[0] - checkpoint[0]).abs().max((end[2] - checkpoint[2]).abs()) < 500;
            let (sin, cos) = (rng.unit() * std::f32::consts::TAU).sin_cos();
            if rng.below(7) == 0 || is_stuck {
                *way = [sin, cos].map(|part| (part * 127.0) as i8);
            }
            *checkpoint = end;
        }
    }
    began.elapsed().as_secs_f64() * 1e6 / f64::from(TICKS) / starts.len() as f64
}

fn main() {
    let level = today::config::load_map(std::env::args().nth(1).expect("a map")).expect("a map that loads").level;
    let (old_level, starts) = (Arc::new(released::geometry::Level::from_bytes(level.bytes()).unwrap()), starts(&level));
    let round = |_| {
        let now = wander(&starts, |feet| today::arena::walker(Arc::clone(&level), feet));
        let then = wander(&starts, |feet| released::arena::walker(Arc::clone(&old_level), feet));
        [now / then, now, then]
    };
    let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    rounds.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let [ratio, now, then] = rounds[ROUNDS / 2];
    println!("{} walkers: {now:.2} us a step, against the release's {then:.2} us: {ratio:.2} times", starts.len());
    println!("the rounds' ratios ran from {:.2} to {:.2}", rounds[0][0], rounds[ROUNDS - 1][0]);
}
