//! Every benchmark in one run, and the ratios between tickback and its peers.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use serde::Serialize;

use crate::measure::Cost;
use crate::plot::{self, Panel};
use crate::report::{Format, Row, median};
use crate::server::{self, Clients, Load, Outcome, ROOT};
use crate::{frames, mirrors, rays, rewind, rollback, transport};

/// As many as the transports are given.
const FULL_LOAD: u32 = 256;
const CTF_LOAD: u32 = 100;
const CROWD_STEP: u32 = 128;
const MAX_CROWD: u32 = 2048;
const ROOM_SIZES: [u32; 4] = [16, 32, 64, 128];

#[derive(clap::Args)]
pub struct Args {
    /// A release build of tickback
    #[arg(long)]
    tickback: PathBuf,
    /// Another release build of tickback to compare with. Its own bots play on its server, so its protocol may differ
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// Leave out the browsers, which need Chromium and Node.js
    #[arg(long)]
    no_browsers: bool,
    /// A config whose room `range` has a real level, to set beside the built-in one
    #[arg(long)]
    level_config: Option<PathBuf>,
    /// Write the plots to this SVG file
    #[arg(long)]
    plot: Option<PathBuf>,
    /// How long to measure each load, after its warm-up
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// How often to measure each load. They take turns, and each figure is the median
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=99))]
    rounds: u32,
}

#[derive(Serialize)]
struct Ratio {
    what: String,
    tickback: f64,
    peer: f64,
    ratio: f64,
}

impl Ratio {
    /// From tickback's figure and the peer's in each round. The machine's pace drifts, so each round has its own ratio.
    fn of(what: String, rounds: impl IntoIterator<Item = (f64, f64)>) -> Ratio {
        let (ours, theirs): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
        let ratio = median(ours.iter().zip(&theirs).map(|(ours, theirs)| ours / theirs).collect());
        Ratio { what, tickback: median(ours), peer: median(theirs), ratio }
    }
}

impl Row for Ratio {
    const HEADINGS: &[&str] = &["ratio", "tickback", "peer", "tickback / peer"];

    fn cells(&self) -> Vec<String> {
        let Ratio { what, tickback, peer, ratio } = self;
        vec![what.clone(), format!("{tickback:.1}"), format!("{peer:.1}"), format!("{ratio:.3}")]
    }
}

/// One turn of every load that has a server.
struct Round {
    transports: Vec<transport::Outcome>,
    full: Outcome,
    baseline: Option<Outcome>,
    ctf: Outcome,
    /// With as many clients as `ctf`.
    fewer_quinn: transport::Outcome,
    /// Native clients, and then browsers.
    doors: Vec<Outcome>,
    crowds: Vec<Outcome>,
    rooms: Vec<Outcome>,
    portable_timer: Outcome,
    /// The built-in level, and the real one if there is one.
    levels: Vec<Outcome>,
    others: Vec<Outcome>,
}

/// A benchmark's own arguments, as its subcommand would parse them.
fn parse<A: clap::Args>(args: &[&str]) -> A {
    #[derive(Parser)]
    struct Only<A: clap::Args> {
        #[command(flatten)]
        args: A,
    }
    Only::parse_from(["peers"].iter().chain(args)).args
}

pub fn run(args: &Args, format: Format) -> Result<()> {
    let mut ratios = compare_libraries(format)?;
    ratios.extend(compare_clients(args)?);
    let rounds = (1..=args.rounds).map(|number| {
        eprintln!("Measuring servers, round {number} of {}", args.rounds);
        play_round(args)
    });
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    ratios.extend(compare_servers(&rounds));

    let loads = |part: fn(&Round) -> &[Outcome]| medians(&rounds, part, Outcome::median);
    let (crowds, rooms, levels) = (loads(|it| &it.crowds), loads(|it| &it.rooms), loads(|it| &it.levels));
    let (timers, others) = (loads(|it| std::slice::from_ref(&it.portable_timer)), loads(|it| &it.others));
    format.print(&medians(&rounds, |it| &it.transports, transport::Outcome::median))?;
    let load = |part: fn(&Round) -> &Outcome| Outcome::median(&Vec::from_iter(rounds.iter().map(part)));
    let games = [vec![load(|it| &it.full)], loads(|it| it.baseline.as_slice()), vec![load(|it| &it.ctf)]].concat();
    format.print(&[&games[..], &loads(|it| &it.doors), &crowds, &rooms, &timers, &levels, &others].concat())?;
    format.print(&ratios)?;
    Ok(args.plot.iter().try_for_each(|path| std::fs::write(path, plot::svg(&panels(&crowds, &rooms, &levels))))?)
}

fn compare_libraries(format: Format) -> Result<Vec<Ratio>> {
    let (mut ratios, rays) = (Vec::new(), rays::compare(&parse(&[])));
    format.print(&rays)?;
    for peer in rays.iter().filter(|outcome| outcome.contender == "lightyear") {
        let ours =
            rays.iter().find(|it| it.contender == "tickback" && it.targets == peer.targets).context("no rays")?;
        let what = format!("ns per ray, {} targets, beside lightyear", peer.targets);
        ratios.push(Ratio::of(what, [(ours.per_ray_ns, peer.per_ray_ns)]));
    }
    let sessions = rollback::compare(&parse(&[]))?;
    format.print(&sessions)?;
    for [peer, ours] in sessions.as_chunks().0 {
        let what = format!("ns per frame, depth {}, beside ggrs", peer.depth);
        ratios.push(Ratio::of(what, [(ours.per_session_per_frame_ns, peer.per_session_per_frame_ns)]));
    }
    Ok(ratios)
}

fn compare_clients(args: &Args) -> Result<Vec<Ratio>> {
    let (ours, frame) = (frames::measure(&args.tickback)?, mirrors::FRAME.as_secs_f64() * 1e6);
    let rewind_ticks = rewind::measure(&args.tickback)?;
    let mut ratios = vec![
        Ratio::of("µs of a client's frame, beside a whole one".into(), [(ours.plain, frame)]),
        Ratio::of("the same, as it replays its prediction".into(), [(ours.replaying, frame)]),
        Ratio::of("ticks of rewind beyond the round trip, beside one tick".into(), [(rewind_ticks, 1.0)]),
    ];
    if let Some(baseline) = &args.baseline {
        let what = "ticks of rewind beyond the round trip, beside the baseline";
        ratios.push(Ratio::of(what.into(), [(rewind_ticks, rewind::measure(baseline)?)]));
    }
    Ok(ratios)
}

fn play_round(args: &Args) -> Result<Round> {
    let window = Duration::from_secs(args.seconds.into());
    let measure = |load: Load| {
        server::measure(&args.tickback, &load, window).with_context(|| format!("{}, {}", load.label, load.players))
    };
    let seconds = &args.seconds.to_string();
    let transports = transport::compare(&parse(&["--seconds", seconds]))?;
    let full = measure(Load::new("rooms of 16", FULL_LOAD, 16))?;
    let measure_baseline = |binary| server::measure(binary, &Load::new("the baseline", FULL_LOAD, 16), window);
    let baseline = args.baseline.as_deref().map(measure_baseline).transpose()?;
    let config = Some(format!("{ROOT}/config/ctf.toml").into());
    let ctf = measure(Load { clients: Clients::Players, config, ..Load::new("capture the flag", CTF_LOAD, 10) })?;
    let fewer = parse(&["--seconds", seconds, "--only", "quinn", "--clients", &CTF_LOAD.to_string()]);
    let fewer_quinn = transport::compare(&fewer)?.remove(0);
    let doors = [("native, strafing", Clients::Strafers), ("browsers, strafing", Clients::Browsers)].into_iter();
    let doors =
        doors.filter(|_| !args.no_browsers).map(|(label, clients)| Load { clients, ..Load::new(label, 16, 16) });
    let doors = doors.map(measure).collect::<Result<_>>()?;
    let mut crowds: Vec<Outcome> = Vec::new();
    for players in (CROWD_STEP..=MAX_CROWD).step_by(CROWD_STEP as usize) {
        if crowds.last().is_some_and(Outcome::is_saturated) {
            break;
        }
        crowds.push(measure(Load { clients: Clients::Mirrors, ..Load::new("mirrors", players, 16) })?);
    }
    let portable_timer = measure(Load { server: "precise_timer = false", ..Load::new("tokio's timer", 16, 16) })?;
    let rooms = ROOM_SIZES.into_iter().map(|size| measure(Load::new("one room", size, size))).collect::<Result<_>>()?;
    let real = args.level_config.clone().map(|path| Load { config: Some(path), ..Load::new("a real level", 128, 16) });
    let levels = [Load::new("built-in level", 128, 16)].into_iter().chain(real).map(measure).collect::<Result<_>>()?;
    let others = vec![
        measure(Load { link: "rtt_ms = 100, jitter_ms = 10, loss = 0.02", ..Load::new("one room, 100 ms", 64, 64) })?,
        measure(Load { server: "threads = 2", server_cores: "0,1", ..Load::new("two threads", FULL_LOAD, 16) })?,
    ];
    Ok(Round { transports, full, baseline, ctf, fewer_quinn, doors, crowds, rooms, portable_timer, levels, others })
}

fn compare_servers(rounds: &[Round]) -> Vec<Ratio> {
    let mut ratios = Vec::new();
    for (index, transport::Outcome { transport, .. }) in rounds[0].transports.iter().enumerate() {
        let costs = || rounds.iter().map(|round| (&round.full.cost, &round.transports[index].cost));
        let cpu = costs().map(|(ours, peer)| (ours.cpu_per_client_per_tick_us, peer.cpu_per_client_per_tick_us));
        ratios.push(Ratio::of(format!("µs per player per tick, beside bare {transport}"), cpu));
        if transport == "quinn" {
            let memory = costs().map(|(ours, peer)| (ours.memory_per_client_kb, peer.memory_per_client_kb));
            ratios.push(Ratio::of("kB per player, beside bare quinn".into(), memory));
        }
    }
    let mut cpu = |beside: &str, costs: fn(&Round) -> [&Cost; 2]| {
        let rounds = rounds.iter().map(|round| costs(round).map(|cost| cost.cpu_per_client_per_tick_us).into());
        ratios.push(Ratio::of(format!("µs per player per tick, {beside}"), rounds));
    };
    if rounds[0].baseline.is_some() {
        cpu("beside the baseline", |it| [&it.full.cost, &it.baseline.as_ref().expect("all rounds have one").cost]);
    }
    cpu("capture the flag beside bare quinn", |it| [&it.ctf.cost, &it.fewer_quinn.cost]);
    if !rounds[0].doors.is_empty() {
        cpu("a browser beside a native client", |it| [&it.doors[1].cost, &it.doors[0].cost]);
    }
    let lateness = rounds.iter().map(|round| (round.rooms[0].lateness_p50_us, round.portable_timer.lateness_p50_us));
    ratios.push(Ratio::of("µs late, median, beside tokio's timer".into(), lateness));
    ratios
}

/// The median of each row of `part` that every round has. Rounds may saturate at different loads.
fn medians<T>(rounds: &[Round], part: fn(&Round) -> &[T], median: fn(&[&T]) -> T) -> Vec<T> {
    let row = |index| rounds.iter().map(|round| part(round).get(index)).collect::<Option<Vec<_>>>();
    (0..).map_while(row).map(|runs| median(&runs)).collect()
}

fn panels(crowds: &[Outcome], rooms: &[Outcome], levels: &[Outcome]) -> [Panel; 4] {
    let by_players = |title, outcomes: &[Outcome], value: fn(&Outcome) -> f64| Panel {
        title,
        bars: outcomes.iter().map(|it| (it.players.to_string(), value(it))).collect(),
    };
    [
        by_players("Ticks on time (%), by players on one core", crowds, |it| it.on_time_share * 100.0),
        by_players("µs per player per tick, by players in rooms of 16", crowds, |it| {
            it.cost.cpu_per_client_per_tick_us
        }),
        by_players("µs per player per tick, by size of one room", rooms, |it| it.cost.cpu_per_client_per_tick_us),
        Panel {
            title: "µs per player inside the tick, by level",
            bars: levels.iter().map(|it| (it.label.to_owned(), it.tick_per_player_us)).collect(),
        },
    ]
}
