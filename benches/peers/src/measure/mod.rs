//! Measures the CPU time and the memory that clients cost a server, given a command for each side.
//! The benchmarks of tickback's server and of the bare transports both use it. It needs Linux, `taskset` and two cores.

mod process;

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

pub use self::process::PinnedProcess;
use crate::report::median;

const CLIENTS_CORE: &str = "1";

/// The size of the load that the commands produce, and the timing of the measurement.
pub struct Plan {
    pub clients: u32,
    pub tick_hz: u32,
    /// The time for the server to start listening. The server's idle memory is read at the end of this time.
    pub start_up: Duration,
    /// The time for every client to join and settle.
    pub warm_up: Duration,
    /// The measured time. The clients must outlive the warm-up and the window.
    pub window: Duration,
    /// How long after the window the clients may take to exit.
    pub wind_down: Duration,
    /// The cores that the server may use, as `taskset` lists them.
    pub server_cores: &'static str,
}

/// What a load cost the server during the measured window.
#[derive(Clone, Serialize)]
pub struct Cost {
    pub cpu_per_client_per_tick_us: f64,
    /// The resident memory under load less that when idle, so memory that is reserved at start-up is left out.
    pub memory_per_client_kb: f64,
    /// The share of the window in which the server was ready to run but had no core. It is high on a busy machine.
    pub waiting_share: f64,
    /// The number of the server's threads that each did over a tenth of the work.
    pub busy_threads: usize,
    /// How busy the clients' core was, from 0 to 1. Near 1, the clients cannot give the server the full load.
    pub clients_share: f64,
}

impl Cost {
    /// Returns each figure's median over `runs`, which must not be empty.
    pub fn median(runs: &[&Cost]) -> Cost {
        let median_of = |figure: fn(&Cost) -> f64| median(runs.iter().map(|run| figure(run)).collect());
        Cost {
            cpu_per_client_per_tick_us: median_of(|cost| cost.cpu_per_client_per_tick_us),
            memory_per_client_kb: median_of(|cost| cost.memory_per_client_kb),
            waiting_share: median_of(|cost| cost.waiting_share),
            busy_threads: median_of(|cost| cost.busy_threads as f64) as usize,
            clients_share: median_of(|cost| cost.clients_share),
        }
    }
}

/// The result of one run of a server and its clients.
pub struct Measurement {
    pub cost: Cost,
    /// The clients' standard output, which shows whether the server really did the work.
    pub clients_stdout: String,
}

/// Runs `server` and `clients` on separate cores, and measures the server as `plan` says.
///
/// The clients must exit by themselves, and the server is then killed. `probe` is called as the window opens and again
/// as the window closes.
pub fn run(
    server: &Command,
    clients: &Command,
    plan: &Plan,
    mut probe: impl FnMut() -> Result<()>,
) -> Result<Measurement> {
    let mut server = PinnedProcess::spawn(server, plan.server_cores)?;
    sleep(plan.start_up);
    let idle = server.usage().context("the server did not start")?;

    let mut clients = PinnedProcess::spawn(clients, CLIENTS_CORE)?;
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

    // The kernel drops a thread's counters when the thread ends.
    let lost = "a server thread ended during the window, so its time is unknown";
    anyhow::ensure!(before.threads.keys().all(|thread| after.threads.contains_key(thread)), lost);
    let client_count = f64::from(plan.clients);
    let client_ticks = client_count * f64::from(plan.tick_hz) * window_s;
    let running = after.running - before.running;
    let busy_threads = before.threads.iter().filter(|&(id, &ran)| (after.threads[id] - ran) * 10 > running).count();
    let cost = Cost {
        cpu_per_client_per_tick_us: running.as_secs_f64() * 1e6 / client_ticks,
        memory_per_client_kb: (after.resident_kb as f64 - idle.resident_kb as f64) / client_count,
        busy_threads,
        clients_share: (clients_after.running - clients_before.running).as_secs_f64() / window_s,
        waiting_share: (after.waiting - before.waiting).as_secs_f64() / window_s,
    };
    Ok(Measurement { cost, clients_stdout: clients.finish(plan.wind_down).context("the clients failed")? })
}
