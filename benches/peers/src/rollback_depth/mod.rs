//! Measures how deep tickback and ggrs roll back, and how often they stall, over the same two-hop path.
//!
//! Each player has its own link to a point in the middle, which is the server for tickback and only a router for ggrs.
//! Both use an input delay of 2 frames, and draw 60 frames a second from a random starting moment. ggrs reads the real
//! clock, so its matches are played in real time. tickback's are played by `tickback sim`, over real QUIC in virtual
//! time.

mod ggrs;
mod tickback;

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use serde::Serialize;

use crate::report::Row;

const INPUT_DELAY: usize = 2;
/// tickback's default prediction window, which is wide enough for every path here.
const WIDE_WINDOW: usize = 40;

/// The arguments of the `rollback-depth` command.
#[derive(clap::Args)]
pub struct Args {
    /// A build of tickback
    #[arg(long)]
    tickback: PathBuf,
    /// The length of each match
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(5..=3600))]
    seconds: u32,
    /// How many matches are played on each path, each with its own seed
    #[arg(long, default_value_t = 16, value_parser = value_parser!(u32).range(1..=64))]
    matches: u32,
}

/// The two players' links, and the prediction window.
#[derive(Clone, Copy, Serialize)]
struct Path {
    /// Each player's round trip to the middle.
    rtt_ms: [f64; 2],
    /// The width of the range over which the delay of each hop varies.
    jitter_ms: f64,
    /// The share of packets that each hop loses.
    loss: f64,
    window: usize,
}

impl Path {
    /// Returns the depth that no rollback can avoid: the time from one player to the other, less the input delay.
    fn floor_frames(self) -> f64 {
        ((self.rtt_ms[0] + self.rtt_ms[1]) / 2.0 * 0.06 - INPUT_DELAY as f64).max(0.0)
    }
}

/// The counts of all players of one contender on one path.
#[derive(Clone, Copy, Default, Serialize)]
struct Totals {
    frames: f64,
    rollbacks: f64,
    resimulated_frames: f64,
    deepest: f64,
    stalls: f64,
}

impl Totals {
    fn add(&mut self, other: Totals) {
        self.frames += other.frames;
        self.rollbacks += other.rollbacks;
        self.resimulated_frames += other.resimulated_frames;
        self.deepest = self.deepest.max(other.deepest);
        self.stalls += other.stalls;
    }

    /// Returns the mean and the deepest rollback, and the percentages of frames that rolled back and that stalled.
    fn cells(self) -> [String; 3] {
        [
            format!("{:.2} / {}", self.resimulated_frames / self.rollbacks.max(1.0), self.deepest),
            format!("{:.2}", 100.0 * self.rollbacks / self.frames),
            format!("{:.2}", 100.0 * self.stalls / self.frames),
        ]
    }
}

/// Both contenders' results on one path.
#[derive(Serialize)]
pub struct Outcome {
    path: Path,
    tickback: Totals,
    ggrs: Totals,
}

impl Row for Outcome {
    const HEADINGS: &[&str] = &[
        "path",
        "floor",
        "tickback mean / max",
        "rolled back %",
        "stalled %",
        "ggrs mean / max",
        "rolled back %",
        "stalled %",
    ];

    fn cells(&self) -> Vec<String> {
        let Path { rtt_ms: [first, second], jitter_ms, loss, window } = self.path;
        let name = format!("{first} and {second} ms, jitter {jitter_ms}, loss {loss}, window {window}");
        let floor = format!("{:.1}", self.path.floor_frames());
        [name, floor].into_iter().chain(self.tickback.cells()).chain(self.ggrs.cells()).collect()
    }
}

/// Plays both contenders on every path.
pub fn compare(args: &Args) -> Result<Vec<Outcome>> {
    let clean = |rtt_ms| Path { rtt_ms, jitter_ms: 0.0, loss: 0.0, window: WIDE_WINDOW };
    let mut paths = Vec::new();
    for loss in [0.0, 0.05] {
        paths.extend([20.0, 60.0, 120.0, 200.0].map(|rtt_ms| Path { loss, ..clean([rtt_ms; 2]) }));
    }
    paths.push(clean([10.0, 150.0]));
    paths.push(Path { jitter_ms: 20.0, loss: 0.02, window: 7, ..clean([120.0; 2]) });
    let peer_totals = ggrs::play(&paths, args)?;
    let outcome = |(path, ggrs)| Ok(Outcome { path, tickback: tickback::play(path, args)?, ggrs });
    paths.into_iter().zip(peer_totals).map(outcome).collect()
}
