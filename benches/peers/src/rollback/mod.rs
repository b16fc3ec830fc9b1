//! Benchmarks a rollback session's cost for each frame, with the encoding of its messages included.
//! Every contender plays the same inputs at the same rollback depths, and must end in the state that a plain loop gives.

mod game;
mod ggrs;
mod link;
mod script;
mod tickback;

use std::time::Instant;

use anyhow::Result;
use clap::value_parser;
use serde::Serialize;

use self::game::State;
use self::script::Script;
use crate::report::{Row, median};

/// The numbers of frames by which every frame rolls back.
const DEPTHS: [usize; 4] = [0, 1, 4, 7];
const SESSIONS: usize = 2;

/// A rollback library under test: both players' sessions, and the link between them.
pub trait Contender: Sized {
    const NAME: &str;

    /// Joins two sessions by a link whose delay makes each frame roll back by `depth` frames. This step is not timed.
    fn connect(depth: usize) -> Result<Self>;

    /// Plays the next frame of the script in both sessions.
    fn advance(&mut self, script: &Script) -> Result<()>;

    /// Returns the number of frames simulated again so far, by both sessions together.
    fn resimulated_frames(&self) -> u64;

    /// Plays on until the timed frames are confirmed, and returns each session's state after those frames.
    /// This step is not timed.
    fn confirm(&mut self, script: &Script) -> Result<[State; 2]>;
}

/// Plays a script at a rollback depth, with one contender.
type Play = fn(usize, &Script) -> Result<Outcome>;

const CONTENDERS: &[Play] = &[play::<ggrs::Ggrs>, play::<tickback::Tickback>];

/// The arguments of the `rollback` command.
#[derive(clap::Args)]
pub struct Args {
    /// Frames per round
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    frames: u32,
    /// Timed rounds, of which the median is reported
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// Seeds the inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// The result of one contender at one rollback depth.
#[derive(Clone, Serialize)]
pub struct Outcome {
    contender: &'static str,
    pub depth: usize,
    pub per_session_per_frame_ns: f64,
    /// The measured number of frames simulated again for each frame, which should be close to `depth`.
    mean_depth: f64,
    /// The hash of the final state. It is in hexadecimal, since a JSON number does not hold 64 bits.
    hash: String,
    /// Whether both sessions ended in the state that a plain loop gives.
    matches_plain_loop: bool,
}

impl Row for Outcome {
    const HEADINGS: &[&str] =
        &["contender", "depth", "ns/session/frame", "mean depth", "confirmed state", "plain loop"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.contender.to_owned(),
            self.depth.to_string(),
            format!("{:.0}", self.per_session_per_frame_ns),
            format!("{:.2}", self.mean_depth),
            self.hash.clone(),
            if self.matches_plain_loop { "same" } else { "DIFFERS" }.to_owned(),
        ]
    }
}

/// Measures every contender at each depth. The outcomes are ordered by depth, and then as in `CONTENDERS`.
pub fn compare(args: &Args) -> Result<Vec<Outcome>> {
    let script = Script::generate(args.frames as usize, args.seed);
    let mut outcomes = Vec::new();
    for depth in DEPTHS {
        // The contenders take turns, so that changes in the machine's speed affect them all alike.
        let mut rounds = vec![Vec::new(); CONTENDERS.len()];
        for _ in 0..args.rounds {
            for (play, rounds) in CONTENDERS.iter().zip(&mut rounds) {
                rounds.push(play(depth, &script)?);
            }
        }
        outcomes.extend(rounds.iter().map(|rounds| Outcome {
            per_session_per_frame_ns: median(rounds.iter().map(|round| round.per_session_per_frame_ns).collect()),
            matches_plain_loop: rounds.iter().all(|round| round.matches_plain_loop),
            ..rounds[0].clone()
        }));
    }
    Ok(outcomes)
}

/// Times one run of `script` with the contender `C`, in which each frame rolls back by `depth` frames.
fn play<C: Contender>(depth: usize, script: &Script) -> Result<Outcome> {
    let mut contender = C::connect(depth)?;
    let start = Instant::now();
    for _ in 0..script.frames {
        contender.advance(script)?;
    }
    let elapsed = start.elapsed();

    let session_frames = (SESSIONS * script.frames) as f64;
    let mean_depth = contender.resimulated_frames() as f64 / session_frames;
    let states = contender.confirm(script)?;
    let expected = script.final_state();
    Ok(Outcome {
        contender: C::NAME,
        depth,
        per_session_per_frame_ns: elapsed.as_secs_f64() * 1e9 / session_frames,
        mean_depth,
        hash: format!("{:016x}", states[0].hash()),
        matches_plain_loop: states.iter().all(|state| *state == expected),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_contender_rolls_back_by_the_depth_and_ends_as_a_plain_loop_does() {
        for outcome in compare(&Args { frames: 2000, rounds: 1, seed: 7 }).unwrap() {
            assert!(outcome.matches_plain_loop, "{} at depth {}", outcome.contender, outcome.depth);
            // The first few frames have nothing to correct.
            assert!((outcome.mean_depth - outcome.depth as f64).abs() < 0.05, "mean depth {}", outcome.mean_depth);
        }
    }
}
