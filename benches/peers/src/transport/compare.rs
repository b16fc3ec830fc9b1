//! Measures each bare transport in turn, for the `transport` and `all` commands.
//! It starts this program twice for each transport: once as the server, and once as all the clients.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{ValueEnum, value_parser};
use serde::Serialize;

use super::clients::Delivery;
use super::workload::TICK_HZ;
use super::{Kind, MAX_CLIENTS, socket};
use crate::measure::{self, Cost, Plan};
use crate::report::{Row, percent};

const START_UP: Duration = Duration::from_secs(1);
const WARM_UP: Duration = Duration::from_secs(4);
const WIND_DOWN: Duration = Duration::from_secs(30);

/// The arguments of the `transport` command.
#[derive(clap::Args)]
pub struct Args {
    /// How many clients
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(1..=MAX_CLIENTS.into()))]
    clients: u32,
    /// How long to measure each transport, after its warm-up
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// Measure this transport alone
    #[arg(long)]
    only: Option<Kind>,
}

/// What one transport cost its server, and how many of its messages arrived.
#[derive(Serialize)]
pub struct Outcome {
    pub transport: String,
    #[serde(flatten)]
    pub cost: Cost,
    #[serde(flatten)]
    delivery: Delivery,
}

impl Outcome {
    /// Returns the median cost and the worst delivery over `runs`, which are of one transport and must not be empty.
    pub fn median(runs: &[&Outcome]) -> Outcome {
        let worst = |share: fn(&Delivery) -> f64| runs.iter().map(|run| share(&run.delivery)).fold(f64::MAX, f64::min);
        Outcome {
            transport: runs[0].transport.clone(),
            cost: Cost::median(&Vec::from_iter(runs.iter().map(|run| &run.cost))),
            delivery: Delivery {
                clients: runs[0].delivery.clients,
                inputs_share: worst(|delivery| delivery.inputs_share),
                snapshots_share: worst(|delivery| delivery.snapshots_share),
            },
        }
    }
}

impl Row for Outcome {
    const HEADINGS: &[&str] =
        &["transport", "clients", "µs/client/tick", "kB/client", "inputs", "snapshots", "waiting for core"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.transport.clone(),
            self.delivery.clients.to_string(),
            format!("{:.1}", self.cost.cpu_per_client_per_tick_us),
            format!("{:.1}", self.cost.memory_per_client_kb),
            percent(self.delivery.inputs_share),
            percent(self.delivery.snapshots_share),
            percent(self.cost.waiting_share),
        ]
    }
}

/// Measures every transport, or only the transport that `args` names.
pub fn compare(args: &Args) -> Result<Vec<Outcome>> {
    let plan = Plan {
        clients: args.clients,
        tick_hz: TICK_HZ,
        start_up: START_UP,
        warm_up: WARM_UP,
        window: Duration::from_secs(args.seconds.into()),
        wind_down: WIND_DOWN,
        server_cores: "0",
    };
    let kinds = Kind::value_variants().iter().filter(|&&kind| args.only.is_none_or(|only| only == kind));
    let kinds = kinds.filter_map(Kind::to_possible_value);
    kinds
        .map(|kind| measure_transport(kind.get_name(), &plan).with_context(|| format!("measuring {}", kind.get_name())))
        .collect()
}

/// Runs the server and the clients of the transport named `kind`, and measures the server as `plan` says.
fn measure_transport(kind: &str, plan: &Plan) -> Result<Outcome> {
    let program = std::env::current_exe()?;
    let address = socket::free_address()?.to_string();
    let load = plan.warm_up + plan.window;

    let mut server = Command::new(&program);
    server.args(["transport-server", kind, "--listen", &address]);
    server.args(["--seconds", &(plan.start_up + load + plan.wind_down).as_secs().to_string()]);
    let mut clients = Command::new(&program);
    clients.args(["transport-clients", kind, "--server", &address, "--json"]);
    clients.args(["--clients", &plan.clients.to_string(), "--seconds", &load.as_secs().to_string()]);

    let measurement = measure::run(&server, &clients, plan, || Ok(()))?;
    let [delivery]: [Delivery; 1] = serde_json::from_str(&measurement.clients_stdout)?;
    Ok(Outcome { transport: kind.to_owned(), cost: measurement.cost, delivery })
}
