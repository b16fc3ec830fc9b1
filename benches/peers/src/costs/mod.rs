//! The `costs` command, which measures what a player costs the server beside three others: a plain Godot server, renet
//! with no game, and an earlier commit of tickback. It also checks that the saving costs no accuracy and no time.
//!
//! A shared machine's speed drifts within seconds. So the two sides of each ratio run back to back for several rounds.

mod godot;
mod joining;
mod round_trip;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::value_parser;

use crate::arguments::parse_args;
use crate::report::{Ratio, percent};
use crate::server::{self, Clients, Load, Programs};
use crate::{rewind, transport};

const ROOM_SIZE: u32 = 16;
const MANY_PLAYERS: u32 = 256;
/// The capacity of a core is found to this many players, up to `MAX_CAPACITY_STEPS` of them.
const CAPACITY_STEP_PLAYERS: u32 = 128;
const MAX_CAPACITY_STEPS: u32 = 24;
/// A core holds a load if at least this share of the snapshots arrive.
const HELD_SNAPSHOT_SHARE: f64 = 0.99;

/// The arguments of the `costs` command, which `all` shares.
#[derive(clap::Args)]
pub struct Args {
    /// A release build of tickback
    #[arg(long)]
    pub tickback: PathBuf,
    /// A release build of an earlier commit. Its own bots play on its server, so its protocol may differ
    #[arg(long, requires = "baseline_peers")]
    baseline: Option<PathBuf>,
    /// This program, as built at the commit of `--baseline`
    #[arg(long, requires = "baseline")]
    baseline_peers: Option<PathBuf>,
    /// The Godot 4 executable
    #[arg(long, requires = "godot_project")]
    godot: Option<PathBuf>,
    /// The folder of the plain Godot server to compare with
    #[arg(long, requires = "godot")]
    godot_project: Option<PathBuf>,
    /// A config whose room `range` has a real level, to compare with the built-in level and to time a join
    #[arg(long)]
    pub level_config: Option<PathBuf>,
    /// How long to measure each load, after its warm-up
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=3600))]
    pub seconds: u32,
    /// How often to measure each load. The loads take turns, and each figure is the median
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=99))]
    pub rounds: u32,
}

impl Args {
    /// Returns the programs of the commit that is being measured.
    pub fn programs(&self) -> Result<Programs> {
        Ok(Programs { tickback: self.tickback.canonicalize()?, peers: std::env::current_exe()? })
    }

    fn baseline_programs(&self) -> Result<Option<Programs>> {
        let Some((tickback, peers)) = self.baseline.as_ref().zip(self.baseline_peers.as_ref()) else { return Ok(None) };
        Ok(Some(Programs { tickback: tickback.canonicalize()?, peers: peers.canonicalize()? }))
    }

    pub fn window(&self) -> Duration {
        Duration::from_secs(self.seconds.into())
    }
}

/// The two figures of each comparison in each round, in the order in which the comparisons were first made.
#[derive(Default)]
struct Comparisons(Vec<(&'static str, Vec<(f64, f64)>)>);

impl Comparisons {
    fn add(&mut self, what: &'static str, ours: f64, theirs: f64) {
        match self.0.iter_mut().find(|(known, _)| *known == what) {
            Some((_, rounds)) => rounds.push((ours, theirs)),
            None => self.0.push((what, vec![(ours, theirs)])),
        }
    }
}

/// Makes every comparison that `args` has the programs for.
pub fn compare(args: &Args) -> Result<Vec<Ratio>> {
    let ours = args.programs()?;
    let baseline = args.baseline_programs()?;
    let mut comparisons = Comparisons::default();
    for number in 1..=args.rounds {
        eprintln!("Measuring costs, round {number} of {}", args.rounds);
        compare_one_room(args, &ours, baseline.as_ref(), &mut comparisons)?;
        compare_many_rooms(args, &ours, baseline.as_ref(), &mut comparisons)?;
        let what = "ms of round trip as the server estimates it, beside the link's";
        comparisons.add(what, round_trip::estimate_ms(&ours)?, round_trip::LINK_MS.into());
        if let Some((baseline, config)) = baseline.as_ref().zip(args.level_config.as_ref()) {
            let what = "ms to join a real level at 100 ms, beside the baseline";
            comparisons.add(what, joining::time_ms(&ours, config)?, joining::time_ms(baseline, config)?);
        }
    }
    if let Some(baseline) = &baseline {
        let what = "ticks of rewind beyond the round trip, beside the baseline";
        comparisons.add(what, rewind::measure(&ours.tickback)?, rewind::measure(&baseline.tickback)?);
        eprintln!("Finding how many players a core holds");
        let (our_players, their_players) = capacities(&ours, baseline, args.window())?;
        comparisons.add("players that one core holds, beside the baseline", our_players.into(), their_players.into());
    }
    Ok(comparisons.0.into_iter().map(|(what, rounds)| Ratio::new(what, rounds)).collect())
}

/// Compares the CPU for each player in one room, which is the usual deployment.
fn compare_one_room(args: &Args, ours: &Programs, baseline: Option<&Programs>, into: &mut Comparisons) -> Result<()> {
    let load = Load::new("one room", ROOM_SIZE, ROOM_SIZE);
    let cpu_us =
        |programs| server::measure(programs, &load, args.window()).map(|run| run.cost.cpu_per_client_per_tick_us);
    let baseline_us = baseline.map(cpu_us).transpose()?;
    let our_us = cpu_us(ours)?;
    if let Some(baseline_us) = baseline_us {
        into.add("µs per player per tick in one room of 16, beside the baseline", our_us, baseline_us);
    }
    if let Some((godot, project)) = args.godot.as_ref().zip(args.godot_project.as_ref()) {
        let godot_us = godot::cpu_per_player_per_tick_us(godot, project, ROOM_SIZE)?;
        into.add("µs per player per tick in one room of 16, beside Godot", our_us, godot_us);
    }
    Ok(())
}

/// Compares the CPU, the memory and the verdicts of many players in rooms of 16.
fn compare_many_rooms(args: &Args, ours: &Programs, baseline: Option<&Programs>, into: &mut Comparisons) -> Result<()> {
    let load = Load::new("rooms of 16", MANY_PLAYERS, ROOM_SIZE);
    let theirs = baseline.map(|baseline| server::measure(baseline, &load, args.window())).transpose()?;
    let run = server::measure(ours, &load, args.window())?;
    let renet =
        transport::compare(&parse_args(&["--only", "renet", "--seconds", &args.seconds.to_string()]))?.remove(0);
    let our_us = run.cost.cpu_per_client_per_tick_us;
    if let Some(theirs) = theirs {
        let their_us = theirs.cost.cpu_per_client_per_tick_us;
        into.add("µs per player per tick with 256 players, beside the baseline", our_us, their_us);
        into.add("kB per player, beside the baseline", run.cost.memory_per_client_kb, theirs.cost.memory_per_client_kb);
        into.add("% of shots that agree, beside the baseline", run.agreed_share * 100.0, theirs.agreed_share * 100.0);
    }
    into.add("µs per player per tick with 256 players, beside renet", our_us, renet.cost.cpu_per_client_per_tick_us);
    into.add(
        "ms until a tick's last snapshot leaves, 99th percentile, beside 4 ms",
        run.send_delay_p99_us / 1000.0,
        4.0,
    );
    Ok(())
}

/// Returns the most players that one core holds with each of the two builds. Their bisections take turns.
fn capacities(ours: &Programs, theirs: &Programs, window: Duration) -> Result<(u32, u32)> {
    // Each range is the most steps that are known to be held, and the fewest that are known not to be.
    let mut searches = [ours, theirs].map(|programs| (programs, 0..MAX_CAPACITY_STEPS + 1));
    while searches.iter().any(|(_, range)| range.len() > 1) {
        for (programs, range) in searches.iter_mut().filter(|(_, range)| range.len() > 1) {
            let steps = range.start.midpoint(range.end);
            let load =
                Load { clients: Clients::Mirrors, ..Load::new("mirrors", steps * CAPACITY_STEP_PLAYERS, ROOM_SIZE) };
            if holds(programs, &load, window) {
                range.start = steps;
            } else {
                range.end = steps;
            }
        }
    }
    Ok(searches.map(|(_, range)| range.start * CAPACITY_STEP_PLAYERS).into())
}

/// Returns whether one core holds `load`, and prints the evidence.
fn holds(programs: &Programs, load: &Load, window: Duration) -> bool {
    let heading = format!("{} players on {}", load.players, programs.tickback.display());
    match server::measure(programs, load, window) {
        Ok(run) => {
            let server_share = run.cost.cpu_per_client_per_tick_us * f64::from(load.players) * 60.0 / 1e6;
            let [snapshots, server, clients] = [run.snapshot_share, server_share, run.cost.clients_share].map(percent);
            eprintln!("{heading}: {snapshots} of snapshots, server {server} busy, clients {clients} busy");
            run.snapshot_share >= HELD_SNAPSHOT_SHARE
        }
        // A server that is far past its limit may fail to let its clients in at all.
        Err(error) => {
            eprintln!("{heading}: {error:#}");
            false
        }
    }
}
