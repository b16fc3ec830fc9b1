//! Measures what its clients cost a server, given any pair of commands. Needs Linux, `taskset` and two cores.

mod process;

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

pub use self::process::Pinned;
use crate::report::median;

const CLIENTS_CORE: &str = "1";

/// The load that the commands produce, and when to look at it.
pub struct Plan {
    pub clients: u32,
    pub tick_hz: u32,
    /// Time for the server to start listening. Its idle memory is read at the end.
    pub start_up: Duration,
    /// Time for every client to join and settle.
    pub warm_up: Duration,
    /// The measured time. The clients must outlive the warm-up and the window.
    pub window: Duration,
    /// How long after the window the clients may take to exit.
    pub wind_down: Duration,
    /// As `taskset` lists them.
    pub server_cores: &'static str,
}

#[derive(Clone, Serialize)]
pub struct Cost {
    pub cpu_per_client_per_tick_us: f64,
    /// Resident memory under load less that when idle, so what a server reserves at start-up is left out.
    pub memory_per_client_kb: f64,
    /// The share of the window in which the server was ready to run but had no core: high on a busy machine.
    pub waiting_share: f64,
    /// The threads that each did over a tenth of the work.
    pub busy_threads: usize,
    /// How busy the clients' core was. Near 1, they no longer give the server the full load.
    pub clients_share: f64,
}

impl Cost {
    /// Each figure's median over `runs`, of which there is at least one.
    pub fn median(runs: &[&Cost]) -> Cost {
        let of = |figure: fn(&Cost) -> f64| median(runs.iter().map(|run| figure(run)).collect());
        Cost {
            cpu_per_client_per_tick_us: of(|it| it.cpu_per_client_per_tick_us),
            memory_per_client_kb: of(|it| it.memory_per_client_kb),
            waiting_share: of(|it| it.waiting_share),
            busy_threads: of(|it| it.busy_threads as f64) as usize,
            clients_share: of(|it| it.clients_share),
        }
    }
}

pub struct Measurement {
    pub cost: Cost,
    /// What the clients printed, which tells whether the server really did the work.
    pub clients_stdout: String,
}

/// Runs the two commands on a core each. The clients must exit by themselves; the server is then killed.
/// `probe` is called as the window opens and as it closes.
pub fn run(
    server: &Command,
    clients: &Command,
    plan: &Plan,
    mut probe: impl FnMut() -> Result<()>,
) -> Result<Measurement> {
    let mut server = Pinned::spawn(server, plan.server_cores)?;
    sleep(plan.start_up);
    let idle = server.usage().context("the server did not start")?;

    let mut clients = Pinned::spawn(clients, CLIENTS_CORE)?;
    sleep(plan.warm_up);
    probe()?;
    let before = server.usage().context("the server did not outlive the warm-up")?;
    let clients_before = clients.usage().context("the clients did not outlive the warm-up")?;
    let opened = Instant::now();
    sleep(plan.window);
    let after = server.usage().context("the server did not outlive the window")?;
    let window_s = opened.elapsed().as_secs_f64();
    let clients_after = clients.usage().context("the clients did not outlive the window")?;
    probe()?;

    // A thread takes its counters with it when it ends.
    let lost = "a server thread ended during the window, so its time is unknown";
    anyhow::ensure!(before.threads.keys().all(|thread| after.threads.contains_key(thread)), lost);
    let count = f64::from(plan.clients);
    let client_ticks = count * f64::from(plan.tick_hz) * window_s;
    let cost = Cost {
        cpu_per_client_per_tick_us: (after.running - before.running).as_secs_f64() * 1e6 / client_ticks,
        memory_per_client_kb: (after.resident_kb as f64 - idle.resident_kb as f64) / count,
        busy_threads: before
            .threads
            .iter()
            .filter(|&(id, &ran)| (after.threads[id] - ran) * 10 > after.running - before.running)
            .count(),
        clients_share: (clients_after.running - clients_before.running).as_secs_f64() / window_s,
        waiting_share: (after.waiting - before.waiting).as_secs_f64() / window_s,
    };
    Ok(Measurement { cost, clients_stdout: clients.finish(plan.wind_down).context("the clients failed")? })
}
