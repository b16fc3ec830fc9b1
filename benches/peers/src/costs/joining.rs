//! Times how long one bot takes to join a real level over a round trip of 100 ms: from the start of its process until
//! the server has its first input. That covers the handshake, the download and the client's own loading.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::measure::PinnedProcess;
use crate::server::{Load, Programs, RunSetup, Scrape};

const POLL_INTERVAL: Duration = Duration::from_millis(5);
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Returns the time to join the room `range` of `config`, in milliseconds.
pub(super) fn time_ms(programs: &Programs, config: &Path) -> Result<f64> {
    let setup = RunSetup::new(programs)?;
    let load = Load { config: Some(config.into()), link_keys: "rtt_ms = 100", ..Load::new("joining", 1, 1) };
    let _server = PinnedProcess::spawn(&load.server_command(&setup)?, "0")?;
    wait_for(|| Scrape::fetch(setup.admin).is_ok())?;
    let command = load.clients_command(&setup, TIME_LIMIT.as_secs())?;
    let began = Instant::now();
    let _bot = PinnedProcess::spawn(&command, "1")?;
    wait_for(|| Scrape::fetch(setup.admin).is_ok_and(|scrape| scrape.get("tickback_received_bytes_total") > 0.0))?;
    Ok(began.elapsed().as_secs_f64() * 1000.0)
}

/// Waits until `is_done` returns true, and fails after [`TIME_LIMIT`].
fn wait_for(is_done: impl Fn() -> bool) -> Result<()> {
    let began = Instant::now();
    while !is_done() {
        ensure!(began.elapsed() < TIME_LIMIT, "the server or the bot took over {TIME_LIMIT:?} to start");
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
