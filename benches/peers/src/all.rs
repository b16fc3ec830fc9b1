//! The `all` command, which `scripts/bench` runs. It plays every benchmark, prints each one's table and the ratios
//! between tickback and its peers, and draws the plots of `docs/performance.md`.
//!
//! A shared machine's speed drifts within minutes. So the server loads take turns for several rounds, and each printed
//! figure is the median over the rounds.

use std::path::PathBuf;
use std::slice;

use anyhow::{Context, Result};

use crate::arguments::parse_args;
use crate::measure::Cost;
use crate::plot::{self, Panel};
use crate::report::{Format, Ratio};
use crate::server::{self, Clients, Load, Outcome, ROOT};
use crate::{costs, frames, mirrors, rays, rewind, rollback, rollback_depth, transport};

/// The number of players in the main load, which is also the transports' default number of clients.
const FULL_LOAD_PLAYERS: u32 = 256;
const CTF_PLAYERS: u32 = 100;
/// The scaling test adds this many players at a time, until the server is saturated or has `MAX_SCALING_PLAYERS`.
const SCALING_STEP_PLAYERS: u32 = 256;
const MAX_SCALING_PLAYERS: u32 = 3072;
const ROOM_SIZES: [u32; 4] = [16, 32, 64, 128];

/// The arguments of the `all` command.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    costs: costs::Args,
    /// Leave out the browsers, which need Chromium and Node.js
    #[arg(long)]
    no_browsers: bool,
    /// Write the plots to this SVG file
    #[arg(long)]
    plot: Option<PathBuf>,
}

/// One measurement of every load that has a server.
struct Round {
    /// Each bare transport, with as many clients as `full_load` has players.
    transports: Vec<transport::Outcome>,
    /// Shooters in rooms of 16.
    full_load: Outcome,
    ctf: Outcome,
    /// Bare quinn, with as many clients as `ctf` has players.
    quinn_beside_ctf: transport::Outcome,
    /// Native clients and then browsers, or nothing with `--no-browsers`.
    native_and_browsers: Vec<Outcome>,
    /// More and more players in rooms of 16, up to the first load that saturates the server.
    scaling: Vec<Outcome>,
    /// One room of each of `ROOM_SIZES`.
    room_sizes: Vec<Outcome>,
    /// One room of 16 that ticks by tokio's timer, in place of the precise timer.
    tokio_timer: Outcome,
    /// The built-in level, and then the level of `--level-config` if there is one.
    levels: Vec<Outcome>,
    /// The loads that appear in no ratio and no plot.
    others: Vec<Outcome>,
}

/// Runs every benchmark, and prints the results in `format`.
pub fn run(args: &Args, format: Format) -> Result<()> {
    let mut ratios = compare_rays(format)?;
    ratios.extend(compare_rollback(format)?);
    format.print(&rollback_depth::compare(&parse_args(&["--tickback", &args.costs.tickback.to_string_lossy()]))?)?;
    ratios.extend(compare_clients(args)?);
    let mut rounds = Vec::new();
    for number in 1..=args.costs.rounds {
        eprintln!("Measuring servers, round {number} of {}", args.costs.rounds);
        rounds.push(play_round(args)?);
    }
    ratios.extend(compare_servers(&rounds));
    ratios.extend(costs::compare(&args.costs)?);

    let median_loads = |part: fn(&Round) -> &[Outcome]| median_rows(&rounds, part, Outcome::median);
    let scaling = median_loads(|round| &round.scaling);
    let room_sizes = median_loads(|round| &round.room_sizes);
    let levels = median_loads(|round| &round.levels);
    let loads = [
        median_loads(|round| slice::from_ref(&round.full_load)),
        median_loads(|round| slice::from_ref(&round.ctf)),
        median_loads(|round| &round.native_and_browsers),
        scaling.clone(),
        room_sizes.clone(),
        median_loads(|round| slice::from_ref(&round.tokio_timer)),
        levels.clone(),
        median_loads(|round| &round.others),
    ];
    format.print(&median_rows(&rounds, |round| &round.transports, transport::Outcome::median))?;
    format.print(&loads.concat())?;
    format.print(&ratios)?;
    if let Some(path) = &args.plot {
        std::fs::write(path, plot::svg(&panels(&scaling, &room_sizes, &levels)))?;
    }
    Ok(())
}

/// Runs the ray benchmark, prints its table, and returns the ratio to lightyear for each number of targets.
fn compare_rays(format: Format) -> Result<Vec<Ratio>> {
    let outcomes = rays::compare(&parse_args(&[]));
    format.print(&outcomes)?;
    let mut ratios = Vec::new();
    for peer in outcomes.iter().filter(|outcome| outcome.contender == "lightyear") {
        let ours = outcomes.iter().find(|outcome| outcome.contender == "tickback" && outcome.targets == peer.targets);
        let what = format!("ns per ray, {} targets, beside lightyear", peer.targets);
        ratios.push(Ratio::new(what, [(ours.context("no rays")?.per_ray_ns, peer.per_ray_ns)]));
    }
    Ok(ratios)
}

/// Runs the rollback benchmark, prints its table, and returns the ratio to ggrs for each rollback depth.
fn compare_rollback(format: Format) -> Result<Vec<Ratio>> {
    let outcomes = rollback::compare(&parse_args(&[]))?;
    format.print(&outcomes)?;
    let mut ratios = Vec::new();
    for [peer, ours] in outcomes.as_chunks().0 {
        let what = format!("ns per frame, depth {}, beside ggrs", peer.depth);
        ratios.push(Ratio::new(what, [(ours.per_session_per_frame_ns, peer.per_session_per_frame_ns)]));
    }
    Ok(ratios)
}

/// Measures what the client costs a game's frame, and how far the server rewinds a client's shots.
fn compare_clients(args: &Args) -> Result<Vec<Ratio>> {
    let frame_cost = frames::measure(&args.costs.tickback)?;
    let whole_frame_us = mirrors::FRAME.as_secs_f64() * 1e6;
    let rewind_ticks = rewind::measure(&args.costs.tickback)?;
    Ok(vec![
        Ratio::new("µs of a client's frame, beside a whole one", [(frame_cost.plain_us, whole_frame_us)]),
        Ratio::new("the same, as it replays its prediction", [(frame_cost.reconciling_us, whole_frame_us)]),
        Ratio::new("ticks of rewind beyond the round trip, beside one tick", [(rewind_ticks, 1.0)]),
    ])
}

/// Measures every server load once. Loads that are compared with each other run next to each other.
fn play_round(args: &Args) -> Result<Round> {
    let (programs, window) = (args.costs.programs()?, args.costs.window());
    let measure = |load: Load| {
        server::measure(&programs, &load, window).with_context(|| format!("{}, {}", load.label, load.players))
    };
    let seconds = &args.costs.seconds.to_string();

    let transports = transport::compare(&parse_args(&["--seconds", seconds]))?;
    let full_load = measure(Load::new("rooms of 16", FULL_LOAD_PLAYERS, 16))?;

    let config = Some(format!("{ROOT}/config/ctf.toml").into());
    let ctf = measure(Load { clients: Clients::CtfPlayers, config, ..Load::new("capture the flag", CTF_PLAYERS, 10) })?;
    let quinn_args = parse_args(&["--seconds", seconds, "--only", "quinn", "--clients", &CTF_PLAYERS.to_string()]);
    let quinn_beside_ctf = transport::compare(&quinn_args)?.remove(0);

    let mut native_and_browsers = Vec::new();
    if !args.no_browsers {
        for (label, clients) in [("native, strafing", Clients::Strafers), ("browsers, strafing", Clients::Browsers)] {
            native_and_browsers.push(measure(Load { clients, ..Load::new(label, 16, 16) })?);
        }
    }

    let mut scaling: Vec<Outcome> = Vec::new();
    for players in (SCALING_STEP_PLAYERS..=MAX_SCALING_PLAYERS).step_by(SCALING_STEP_PLAYERS as usize) {
        if scaling.last().is_some_and(Outcome::is_saturated) {
            break;
        }
        scaling.push(measure(Load { clients: Clients::Mirrors, ..Load::new("mirrors", players, 16) })?);
    }

    let tokio_timer = measure(Load { server_keys: "precise_timer = false", ..Load::new("tokio's timer", 16, 16) })?;
    let mut room_sizes = Vec::new();
    for size in ROOM_SIZES {
        room_sizes.push(measure(Load::new("one room", size, size))?);
    }

    let mut levels = vec![measure(Load::new("built-in level", 128, 16))?];
    if let Some(path) = &args.costs.level_config {
        levels.push(measure(Load { config: Some(path.clone()), ..Load::new("a real level", 128, 16) })?);
    }

    let link_keys = "rtt_ms = 100, jitter_ms = 10, loss = 0.02";
    let poor_link = Load { link_keys, ..Load::new("one room, 100 ms", 64, 64) };
    let two_threads =
        Load { server_keys: "threads = 2", server_cores: "0,1", ..Load::new("two threads", FULL_LOAD_PLAYERS, 16) };
    let others = vec![measure(poor_link)?, measure(two_threads)?];

    Ok(Round {
        transports,
        full_load,
        ctf,
        quinn_beside_ctf,
        native_and_browsers,
        scaling,
        room_sizes,
        tokio_timer,
        levels,
        others,
    })
}

/// Returns the ratios between the loads of `rounds`, which must not be empty.
fn compare_servers(rounds: &[Round]) -> Vec<Ratio> {
    let mut ratios = Vec::new();
    for (index, transport::Outcome { transport, .. }) in rounds[0].transports.iter().enumerate() {
        let costs = || rounds.iter().map(|round| (&round.full_load.cost, &round.transports[index].cost));
        ratios.push(cpu_ratio(&format!("beside bare {transport}"), costs()));
        if transport == "quinn" {
            let memory = costs().map(|(ours, peer)| (ours.memory_per_client_kb, peer.memory_per_client_kb));
            ratios.push(Ratio::new("kB per player, beside bare quinn", memory));
        }
    }
    let ctf_costs = rounds.iter().map(|round| (&round.ctf.cost, &round.quinn_beside_ctf.cost));
    ratios.push(cpu_ratio("capture the flag beside bare quinn", ctf_costs));
    if !rounds[0].native_and_browsers.is_empty() {
        let costs = rounds.iter().map(|round| (&round.native_and_browsers[1].cost, &round.native_and_browsers[0].cost));
        ratios.push(cpu_ratio("a browser beside a native client", costs));
    }
    let lateness = rounds.iter().map(|round| (round.room_sizes[0].lateness_p50_us, round.tokio_timer.lateness_p50_us));
    ratios.push(Ratio::new("µs late, median, beside tokio's timer", lateness));
    ratios
}

/// Returns the ratio of CPU per player. `costs` has tickback's cost and then the peer's, for each round.
fn cpu_ratio<'a>(comparison: &str, costs: impl Iterator<Item = (&'a Cost, &'a Cost)>) -> Ratio {
    let cpu = costs.map(|(ours, peer)| (ours.cpu_per_client_per_tick_us, peer.cpu_per_client_per_tick_us));
    Ratio::new(format!("µs per player per tick, {comparison}"), cpu)
}

/// Returns the `median` over the rounds of each row in `part` of a round.
///
/// A row that some round lacks is left out, since rounds may saturate the server at different loads.
fn median_rows<T>(rounds: &[Round], part: fn(&Round) -> &[T], median: fn(&[&T]) -> T) -> Vec<T> {
    let row_of_each_round = |index| rounds.iter().map(|round| part(round).get(index)).collect::<Option<Vec<_>>>();
    (0..).map_while(row_of_each_round).map(|runs| median(&runs)).collect()
}

/// Returns the four bar charts of `docs/performance.svg`.
fn panels(scaling: &[Outcome], room_sizes: &[Outcome], levels: &[Outcome]) -> [Panel; 4] {
    let by_players = |title, outcomes: &[Outcome], value: fn(&Outcome) -> f64| Panel {
        title,
        bars: outcomes.iter().map(|outcome| (outcome.players.to_string(), value(outcome))).collect(),
    };
    let cpu_us = |outcome: &Outcome| outcome.cost.cpu_per_client_per_tick_us;
    [
        by_players("Ticks on time (%), by players on one core", scaling, |outcome| outcome.on_time_share * 100.0),
        by_players("µs per player per tick, by players in rooms of 16", scaling, cpu_us),
        by_players("µs per player per tick, by size of one room", room_sizes, cpu_us),
        Panel {
            title: "µs per player inside the tick, by level",
            bars: levels.iter().map(|outcome| (outcome.label.to_owned(), outcome.tick_per_player_us)).collect(),
        },
    ]
}
