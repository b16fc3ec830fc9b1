//! The randomised simulation, which looks for faults where two features meet. `docs/testing.md` describes it.
//!
//! From one seed it makes a level, a config and a bot script, plays them on the real server and clients in virtual
//! time, and checks invariants in every tick of the trace. It then plays one rider's moves on a platform at rest and on
//! one in steady motion, and compares the two. A failure names its seed, and writes the files that reproduce it.
//!
//! To add a feature, draw it in `level`, `config` or `bots`, and say in `invariants` what must hold for it.

mod bots;
mod config;
mod dice;
mod invariants;
mod level;
mod platform;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;

use self::bots::BotPlan;
use self::config::RoomPlan;
use self::dice::Dice;
use self::level::LevelPlan;
use super::scenario::Scenario;

/// The seeds that `cargo test` plays.
const QUICK_SEEDS: Range<u64> = 32..64;
/// A sweep stops after this many seeds have failed, unless `TICKBACK_MAX_FAILURES` gives another number.
const MAX_FAILURES: u64 = 10;

/// Everything that was drawn for one match. The invariants know the game from this alone.
struct Plan {
    level: LevelPlan,
    room: RoomPlan,
    bots: Vec<BotPlan>,
}

/// How many times each invariant had something to check.
#[derive(Debug, Default)]
struct Coverage(BTreeMap<&'static str, u64>);

impl Coverage {
    fn count(&mut self, situation: &'static str) {
        *self.0.entry(situation).or_default() += 1;
    }
}

/// An invariant that does not hold, in words.
type Checked = Result<(), String>;

/// Plays `seed`. On a failure, writes the files that reproduce it, and returns what failed and how to see it.
fn play_seed(seed: u64, coverage: &mut Coverage) -> Checked {
    let mut dice = Dice::new(seed);
    let level = LevelPlan::draw(&mut dice);
    let room = RoomPlan::draw(&mut dice, &level);
    let bots = bots::draw(&mut dice, &level, &room);
    let scenario = Scenario { seed, ..Scenario::new(&level.solids, room.toml.clone(), bots::script(&bots)) };
    let plan = Plan { level, room, bots };
    with_reproduction(&[("match", &scenario)], || invariants::check(&plan, &scenario.run(), coverage))?;

    let [at_rest, moving] = platform::draw(&mut dice, seed);
    with_reproduction(&[("at-rest", &at_rest), ("moving", &moving)], || {
        platform::compare(&at_rest.play(), &moving.play(), coverage)
    })
}

/// Calls `check`. If that fails or panics, writes each of the named `scenarios` under `target/simulation`, and adds the
/// commands that play them to the error.
fn with_reproduction(scenarios: &[(&str, &Scenario)], check: impl FnOnce() -> Checked) -> Checked {
    let outcome = catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| Err("it panicked".into()));
    let Err(mut problem) = outcome else { return Ok(()) };
    for (name, scenario) in scenarios {
        let seed = scenario.seed;
        let folder = format!("target/simulation/{seed}/{name}");
        scenario.write(&Path::new(env!("CARGO_MANIFEST_DIR")).join(&folder));
        problem += &format!(
            "\n    tickback sim {folder}/bots.toml --config {folder}/server.toml --seed {seed} --record {folder}/recordings"
        );
    }
    Err(problem)
}

/// Plays `seeds` on every core, prints each failure, and stops early after `max_failures`. Returns the seeds that
/// failed, and what the invariants checked.
fn sweep(seeds: Range<u64>, max_failures: u64) -> (Vec<u64>, Coverage) {
    let unplayed = Mutex::new(seeds);
    let failed = Mutex::new(Vec::new());
    let next_seed = || unplayed.lock().unwrap().next().filter(|_| (failed.lock().unwrap().len() as u64) < max_failures);
    let play_seeds = || {
        let mut coverage = Coverage::default();
        while let Some(seed) = next_seed() {
            if let Err(problem) = play_seed(seed, &mut coverage) {
                println!("seed {seed} failed: {problem}");
                failed.lock().unwrap().push(seed);
            } else if seed % 500 == 499 {
                println!("reached seed {seed}");
            }
        }
        coverage
    };
    let mut total = Coverage::default();
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        for thread in Vec::from_iter((0..cores).map(|_| scope.spawn(play_seeds))) {
            for (situation, count) in thread.join().unwrap().0 {
                *total.0.entry(situation).or_default() += count;
            }
        }
    });
    (failed.into_inner().unwrap(), total)
}

/// `scripts/simulate` sets the variables that choose other seeds.
#[test]
fn random_matches_keep_every_invariant() {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let first = number("TICKBACK_FIRST_SEED").unwrap_or(QUICK_SEEDS.start);
    let seeds = first..first + number("TICKBACK_SEED_COUNT").unwrap_or(QUICK_SEEDS.end - QUICK_SEEDS.start);
    let (failed, coverage) = sweep(seeds.clone(), number("TICKBACK_MAX_FAILURES").unwrap_or(MAX_FAILURES));
    for (situation, count) in &coverage.0 {
        println!("{count:>10} {situation}");
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    println!("The seeds {seeds:?} passed.");
    if seeds.end - seeds.start >= QUICK_SEEDS.end - QUICK_SEEDS.start {
        let situations = invariants::SITUATIONS.iter().chain(&platform::SITUATIONS);
        let missed = Vec::from_iter(situations.filter(|&situation| !coverage.0.contains_key(situation)));
        assert!(missed.is_empty(), "no seed came to {missed:?}");
        // A fault must not be able to hide among the comparisons that were cut short.
        for (parting, one_seed_in) in platform::PARTINGS.into_iter().zip([100, 1000]) {
            let count = coverage.0.get(parting).copied().unwrap_or(0);
            assert!(count <= 1 + (seeds.end - seeds.start) / one_seed_in, "{count} seeds ended with {parting}");
        }
    }
}
