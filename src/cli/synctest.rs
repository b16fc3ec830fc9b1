//! Implements `tickback synctest`, which checks that each rollback game is deterministic.
//!
//! A sync test plays a game with no network. After every frame it rolls back, simulates the same frames again and
//! compares the states. Each mode runs its own test, and this file chooses the modes and prints the results.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::{Failure, load_config, print, print_json};
use crate::mode::{Modes, SyncReport, SyncTest};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Test this config's rooms [default: every rollback mode, at its defaults and with its most players]
    #[arg(long, env = "TICKBACK_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// How many frames to play
    #[arg(long, default_value_t = SyncTest::default().frames, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// How many frames to roll back after each frame
    #[arg(long, default_value_t = SyncTest::default().depth, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=128))]
    depth: u32,
    /// The seed of the first match
    #[arg(long, default_value_t = SyncTest::default().seed, value_name = "N")]
    seed: u64,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
}

/// The result of testing the mode or the room with this `name`.
#[derive(Serialize)]
struct TestResult {
    name: String,
    #[serde(flatten)]
    report: SyncReport,
}

/// Runs the tests and prints their results. Fails if any game diverged.
pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let tests = run_tests(args, modes)?;
    if args.json {
        print_json(&json!({"tests": tests}))?;
    } else {
        print(tests.iter().map(to_text).collect::<String>())?;
    }
    fail_on_divergence(&tests)
}

/// Tests each room of `--config`, or else each of `modes`. A mode that has no sync test is skipped, and it is an error
/// if every mode is skipped.
fn run_tests(args: &Args, modes: &Modes) -> Result<Vec<TestResult>, Failure> {
    let rooms: Vec<_> = match &args.config {
        None => modes.iter().map(|mode| (mode.name().to_owned(), mode.clone(), None)).collect(),
        Some(path) => {
            let kinds = load_config(Some(path), modes)?.kinds;
            kinds
                .iter()
                .map(|kind| (kind.name.clone(), kind.mode.clone(), Some(kind.blueprint.rules_json.clone())))
                .collect()
        }
    };
    let Args { frames, depth, seed, .. } = *args;
    let tests = rooms.into_iter().filter_map(|(name, mode, rules_json)| {
        Some(TestResult { name, report: mode.synctest(&SyncTest { frames, depth, seed, rules_json })? })
    });
    let tests: Vec<_> = tests.collect();
    if tests.is_empty() {
        let problem =
            "there is nothing to test: only a rollback game that the server simulates, such as \"duel\", can be";
        return Err(Failure::Input(problem.into()));
    }
    Ok(tests)
}

/// Returns an error that describes the first divergence in `tests`, if there is one. A divergence is a frame whose
/// state differed when it was simulated again, or whose state or input cannot be sent.
fn fail_on_divergence(tests: &[TestResult]) -> Result<(), Failure> {
    let first = tests.iter().find_map(|test| Some((&test.name, test.report.divergence.as_ref()?)));
    let Some((name, divergence)) = first else { return Ok(()) };
    let fault =
        if divergence.unsendable.is_some() { "cannot be played over a network" } else { "is not deterministic" };
    Err(Failure::Run(format!("{name} {fault}: {divergence}")))
}

/// Returns one line that summarises a test.
fn to_text(TestResult { name, report }: &TestResult) -> String {
    let SyncReport { players, frames, resimulated, input_changes, divergence } = report;
    let outcome = match divergence {
        Some(divergence) if divergence.unsendable.is_some() => format!("cannot send frame {}", divergence.frame),
        Some(divergence) => format!("differs at frame {}", divergence.frame),
        None if *input_changes == 0 => "no difference, but no input ever changed; implement Game::bot_input".into(),
        None => "no difference".into(),
    };
    format!("{name}: {players} players, {frames} frames, {resimulated} run again: {outcome}\n")
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;
    use crate::rollback::{Game, Refereed};

    /// A game that is not deterministic, because its step reads a global counter.
    #[derive(Clone, Serialize, serde::Deserialize)]
    struct Global {
        count: u32,
    }

    impl Game for Global {
        type Input = u8;
        type Settings = ();

        fn new(_: &(), _: usize, _: u64) -> Global {
            Global { count: 0 }
        }

        fn step(&mut self, _: &[Option<u8>]) {
            static COUNT: AtomicU32 = AtomicU32::new(1);
            self.count = COUNT.fetch_add(1, Ordering::Relaxed);
        }
    }

    #[test]
    fn a_users_game_that_diverges_fails_the_run_with_its_frame_and_field() {
        let modes = crate::cli::built_in().with(Refereed::<Global>::new("mine"));
        let args = Args { config: None, frames: 50, depth: 8, seed: 0, json: false };
        let Err(Failure::Run(message)) = run_tests(&args, &modes).and_then(|tests| fail_on_divergence(&tests)) else {
            panic!()
        };
        assert!(message.starts_with("mine is not deterministic: frame 1 of seed 0: count was 1, and 2 when run again"));
    }
}
