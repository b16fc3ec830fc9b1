//! Implements `tickback demo`, which shows what lag compensation and rollback do.
//!
//! The command runs a real server and real bots on loopback for a few seconds, at several round-trip times. It then
//! prints the shooters' hit rates with and without lag compensation, and the rollback figures of bots that play the
//! duel, a fighting game for two.

use std::fmt::Write;
use std::net::Ipv4Addr;
use std::time::Duration;

use serde_json::{Value, json};

use super::bots::progress_bar;
use super::{Failure, built_in, print, print_json, runtime};
use crate::bots::{Destination, Report, Script};
use crate::client::Trust;
use crate::config::{Config, Secrets};
use crate::net::{self, WallClock};
use crate::sans_io::LevelCache;
use crate::server::{Platform, Service};
use crate::time::Tick;

const DURATION_S: u32 = 10;
const ROUND_TRIPS_MS: [u32; 4] = [20, 80, 150, 250];
/// The demo's rooms. The shooter `on` has lag compensation and `off` does not. Players have so much health that nobody
/// dies.
const CONFIG: &str = "
[room.duel]
mode = 'duel'
[room.on]
health = 1000000
[room.off]
health = 1000000
max_rewind_ms = 0
";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print JSON in place of tables
    #[arg(long)]
    json: bool,
}

/// Plays the demo and prints its results.
pub(super) fn run(args: &Args) -> Result<(), Failure> {
    let modes = built_in();
    let config = Config::parse(CONFIG, &modes)?;
    let script = Script::parse(&script_text(), &modes)?;
    if !args.json {
        print(format!("Bots aim at the middle of zigzagging targets for {DURATION_S} s, over QUIC on loopback.\n"))?;
    }
    let report = runtime(1)?.block_on(play(config, &script)).map_err(Failure::Run)?;
    if let Some(failure) = report.failures().first() {
        return Err(Failure::Run(failure.clone()));
    }
    let shooter: Vec<Value> = ROUND_TRIPS_MS.iter().map(|&rtt_ms| shooter_row(&report, rtt_ms)).collect();
    let duel: Vec<Value> = ROUND_TRIPS_MS.iter().map(|&rtt_ms| duel_row(&report, rtt_ms)).collect();
    if args.json {
        return print_json(&json!({"shooter": shooter, "duel": duel}));
    }
    print(shooter_table(&shooter) + &duel_table(&duel))
}

/// Returns the bot script, which is the TOML that tells the bots how to behave. For each round-trip time, it has two
/// shooters in each shooter room and two fighters in a duel. Each shooter room also has three targets.
fn script_text() -> String {
    let mut script = format!("duration_s = {DURATION_S}\n");
    for room in ["on", "off"] {
        let _ = writeln!(script, "[[bot]]\nname = 'target'\nroom = '{room}'\ncount = 3\nmove = 'zigzag'");
        for rtt_ms in ROUND_TRIPS_MS {
            let link = link_key(rtt_ms);
            let orders = "move = 'zigzag'\naim = 'center'\nfire_every_ms = 100";
            let _ = writeln!(script, "[[bot]]\nname = '{room}-{rtt_ms}'\nroom = '{room}'\ncount = 2\n{link}\n{orders}");
        }
    }
    for rtt_ms in ROUND_TRIPS_MS {
        let room = format!("duel/{rtt_ms}");
        let link = link_key(rtt_ms);
        let _ = writeln!(script, "[[bot]]\nname = '{room}'\nroom = '{room}'\ncount = 2\n{link}\nmove = 'fight'");
    }
    script
}

/// Returns the script's `link` line for a round trip of `rtt_ms`.
fn link_key(rtt_ms: u32) -> String {
    format!("link = {{ rtt_ms = {rtt_ms}, jitter_ms = 10, loss = 0.02 }}")
}

/// Starts a server with `config` on a free loopback port, and plays `script` against it.
async fn play(config: Config, script: &Script) -> Result<Report, String> {
    let socket = net::bind_server((Ipv4Addr::LOCALHOST, 0).into())
        .map_err(|error| format!("cannot open a loopback port: {error}"))?;
    let server = Service::start(config, &Secrets::default(), Platform::real(socket))?;
    let address = server.address().map_err(|error| error.to_string())?;
    let trust = Trust::fingerprint(&server.shared.identity.fingerprint()).map_err(|error| error.to_string())?;
    let destination = Destination {
        name: address.to_string(),
        server: address,
        trust,
        issuer: None,
        wall: WallClock::Real,
        memory: None,
        levels: LevelCache::default(),
        simulated_server: None,
    };
    // The bots' random seed is always 1.
    let report = destination.run(script, 1, progress_bar(script)).await;
    server.drain(Duration::ZERO).await;
    Ok(report)
}

/// Returns the figures of the shooters with a round trip of `rtt_ms`, with and without lag compensation.
fn shooter_row(report: &Report, rtt_ms: u32) -> Value {
    let measure = |room: &str| {
        let get = |field| report.get(&format!("{room}-{rtt_ms}"), field).unwrap_or_default();
        let hit_rate = get("hit") / get("fired").max(1.0);
        json!({"fired": get("fired") as u64, "hit": get("hit") as u64, "hit_rate": hit_rate, "max_rewind_ticks": get("max_rewind_ticks")})
    };
    json!({"rtt_ms": rtt_ms, "compensated": measure("on"), "uncompensated": measure("off")})
}

/// Formats the `rows` from `shooter_row` as a table.
fn shooter_table(rows: &[Value]) -> String {
    let mut table = String::from(
        "Every link has 10 ms of jitter and 2% loss.\n\nround trip     hits with rewind        hits without   longest rewind\n",
    );
    for row in rows {
        let figure = |side: &str, field: &str| row[side][field].as_f64().unwrap_or_default();
        let hits = |side| {
            format!("{:.1}% ({}/{})", figure(side, "hit_rate") * 100.0, figure(side, "hit"), figure(side, "fired"))
        };
        let rewind_ms = figure("compensated", "max_rewind_ticks") * Tick(1).elapsed().as_secs_f64() * 1000.0;
        let _ = writeln!(
            table,
            "{:>7} ms {:>20} {:>19} {rewind_ms:>13.0} ms",
            row["rtt_ms"].to_string(),
            hits("compensated"),
            hits("uncompensated")
        );
    }
    table
}

/// Returns the combined figures of both fighters in the duel with a round trip of `rtt_ms`. `replaced_inputs` counts
/// the inputs that reached the server too late.
fn duel_row(report: &Report, rtt_ms: u32) -> Value {
    let get = |field| report.get(&format!("duel/{rtt_ms}"), field).unwrap_or_default() as u64;
    let mut row = json!({"rtt_ms": rtt_ms});
    for field in ["frames", "rollbacks", "max_rollback", "replaced_inputs", "stalls", "hits_landed", "desyncs"] {
        row[field] = get(field).into();
    }
    row["hashes_matched"] = (get("frames") > 0 && get("desyncs") == 0).into();
    row
}

/// Formats the `rows` from `duel_row` as a table.
fn duel_table(rows: &[Value]) -> String {
    let mut table = String::from(
        "\nMeanwhile two bots fought on each of those links, and the server checked their hashes against its own.\n\
         The counts are for both bots together.\n\n\
         round trip   frames   rollbacks   deepest rollback   late inputs   hashes\n",
    );
    for row in rows {
        let [rtt_ms, frames, rollbacks, depth, late] =
            ["rtt_ms", "frames", "rollbacks", "max_rollback", "replaced_inputs"].map(|field| row[field].to_string());
        let hashes = if row["hashes_matched"] == true { "all matched" } else { "NOT all matched" };
        let _ = writeln!(table, "{rtt_ms:>7} ms {frames:>8} {rollbacks:>11} {depth:>11} frames {late:>13}   {hashes}");
    }
    table
}
