//! Tests of a server under clients that are slow, broken or hostile, and under modes that fail.
//!
//! This file has the helpers that the tests share: a server in virtual time, its metrics, honest bots, and ways to
//! watch the heap and the log.

mod addresses;
mod browser;
mod flood;
mod isolation;
mod joining;
mod limits;
mod raw;
mod soak;
mod squatting;
mod tap;
mod toy;
mod transport;
mod waking;
mod web;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tracing::subscriber::{DefaultGuard, NoSubscriber};
use tracing::{Dispatch, Level};

use self::raw::{Raw, dial, hello, socket};
use self::toy::{Counter, Toy};
use crate::bots::{Report, Script, Sim, SimServer};
use crate::client::{Client, Join, Status};
use crate::config::Config;
use crate::duel::Duel;
use crate::mode::Modes;
use crate::net::{ImpairedSocket, Impairment};
use crate::protocol::CloseCode;
use crate::rollback::Refereed;
use crate::server::Command;

/// Nobody dies in this arena, so no rule of the game voids a shot.
const ROOMS: &str = "\n[room.arena]\nhealth = 1000000\nmax_players = 128\n[room.toy]\n";

/// Two bots that shoot at each other in `arena`, over a poor link.
const HONEST: &str = "
[[bot]]
name = 'honest'
count = 2
room = 'arena'
link = { rtt_ms = 100, jitter_ms = 10, loss = 0.02 }
move = 'strafe'
aim = 'center'
";

fn modes() -> Modes {
    crate::cli::built_in().with(Refereed::<Duel>::new("duel")).with(Toy)
}

/// Parses `text`, with [`ROOMS`] after it, as a config.
fn config(text: &str) -> Config {
    Config::parse(&format!("{text}{ROOMS}"), &modes()).unwrap()
}

/// Starts a server in virtual time, whose config is `text` and [`ROOMS`].
fn sim_server(text: &str) -> SimServer {
    Sim::new(config(text)).start(false).unwrap()
}

/// Starts the `[[bot]]` tables in `bots`.
fn start_bots(sim_server: &SimServer, duration_s: u32, bots: &str) -> JoinHandle<Report> {
    let (venue, script) =
        (sim_server.destination(), Script::parse(&format!("duration_s = {duration_s}\n{bots}"), &modes()));
    tokio::spawn(async move { venue.run(&script.unwrap(), 1, |_| {}).await })
}

/// Checks that the [`HONEST`] bots played as if they were alone.
fn assert_undisturbed(report: &Report) {
    let get = |field| report.get("honest", field).unwrap();
    assert!(report.failures().is_empty() && get("hit") >= 10.0 && get("agreed") == get("fired"), "{report}");
    assert_eq!(get("clamped") + get("corrections") + get("rejoined"), 0.0, "{report}");
}

/// Returns one series of `/metrics`, if it has appeared. `series` has `'` in place of its double quotes.
fn sample(sim_server: &SimServer, series: &str) -> Option<u64> {
    let prefix = format!("tickback_{} ", series.replace('\'', "\""));
    sim_server.service.shared.scrape().lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok())
}

/// Returns one series of `/metrics`, and panics if there is no such series.
fn metric(sim_server: &SimServer, series: &str) -> u64 {
    sample(sim_server, series).unwrap_or_else(|| panic!("there is no series {series}"))
}

/// Returns how many connections have closed with `code`. A code's series appears only at its first close, so this
/// function checks that the series of `left`, which always exists, has the expected name.
fn closes(sim_server: &SimServer, code: CloseCode) -> u64 {
    metric(sim_server, "closes_total{code='left'}");
    sample(sim_server, &format!("closes_total{{code='{code}'}}")).unwrap_or(0)
}

/// Returns how many packets or messages the server has dropped for `reason`.
fn drops(sim_server: &SimServer, reason: &str) -> u64 {
    metric(sim_server, &format!("drops_total{{reason='{reason}'}}"))
}

/// Returns the first room's entry in `/rooms`.
async fn describe(sim_server: &SimServer) -> serde_json::Value {
    sim_server.service.shared.lobby.rooms()[0].ask(Command::Describe).await.unwrap()
}

/// Starts a real client of the toy mode, on a link with this impairment.
fn toy_client(sim_server: &SimServer, room: &str, link: Impairment, seed: u64) -> Client<Counter> {
    let join = Join::new(SimServer::ADDRESS.to_string(), sim_server.trust.clone(), room);
    let (client, network) = Client::without_thread(join, |_| Ok(Counter::default()));
    tokio::spawn(network.run(
        ImpairedSocket::new(socket(sim_server, "192.0.2.9"), link, seed),
        SimServer::ADDRESS,
        Some(seed),
    ));
    client
}

/// Runs frames until `client` is in its room, or has been refused.
async fn outcome(client: &mut Client<Counter>) -> Result<(), CloseCode> {
    while *client.update() == Status::Connecting {
        pass_ms(20).await;
    }
    if let Status::Closed(goodbye) = client.status() { Err(goodbye.code) } else { Ok(()) }
}

async fn pass_ms(ms: u64) {
    sleep(Duration::from_millis(ms)).await;
}

/// Returns a runtime whose clock is paused, for a test that measures the heap between stretches of time.
fn paused_runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

/// A count of the bytes that this thread has allocated and not freed, for the server, its clients and their network.
#[derive(Default)]
struct Heap {
    live_bytes: i64,
}

impl Heap {
    /// Runs `work`, and returns the most bytes that were live meanwhile.
    fn peak_during(&mut self, work: impl FnOnce()) -> i64 {
        let (before, counted) = (self.live_bytes, allocation_counter::measure(work));
        self.live_bytes += counted.bytes_current;
        before + counted.bytes_max as i64
    }
}

/// A capture of this thread's log, which lasts until the value is dropped.
struct Log {
    text: Text,
    /// With only one dispatcher alive, `tracing` lets whichever thread first reaches a log line turn it off for all.
    _held: (DefaultGuard, Dispatch),
}

/// A buffer of log text that its clones share.
#[derive(Clone, Default)]
struct Text(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Log {
    fn capture(level: Level) -> Log {
        let (text, spare) = (Text::default(), Dispatch::new(NoSubscriber::new()));
        let writer = text.clone();
        let subscriber = tracing_subscriber::fmt().with_max_level(level).with_ansi(false).without_time();
        let guard = tracing::subscriber::set_default(subscriber.with_writer(move || writer.clone()).finish());
        Log { text, _held: (guard, spare) }
    }

    /// Returns the lines that have been logged since the last call.
    fn take(&self) -> Vec<String> {
        let bytes = std::mem::take(&mut *self.text.0.lock().unwrap());
        String::from_utf8(bytes).unwrap().lines().map(String::from).collect()
    }
}
