//! Drives many clients of any transport at 60 Hz, and counts the messages that arrive in each direction.
//! The `transport-clients` command runs it, as the load for a transport's server.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval_at, timeout};

use super::ClientsArgs;
use super::workload::{TICK, TICK_HZ, Tally};
use crate::report::{Row, percent};

const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// The time for handshakes to end and backlogs to drain, before counting starts.
const SETTLE: Duration = Duration::from_secs(1);

/// One client of a transport.
pub trait Client: Sized + Send + 'static {
    /// Connects to `server`. The `id` is unique among this process's clients.
    async fn connect(server: SocketAddr, id: u32) -> Result<Self>;

    /// Sends one input, and returns the counts of messages so far.
    fn tick(&mut self) -> Result<Tally>;
}

/// The messages received, as a share of those due at the full rate. A slow sender lowers a share, as packet loss does.
/// The start and the end of the count can move a share by one tick's messages either way.
#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub clients: u32,
    pub inputs_share: f64,
    pub snapshots_share: f64,
}

impl Row for Delivery {
    const HEADINGS: &[&str] = &["clients", "inputs received", "snapshots received"];

    fn cells(&self) -> Vec<String> {
        vec![self.clients.to_string(), percent(self.inputs_share), percent(self.snapshots_share)]
    }
}

/// Connects the clients, spreads their ticks evenly over the tick's length, and counts their messages.
pub async fn run<C: Client>(args: &ClientsArgs) -> Result<Delivery> {
    let mut clients = Vec::new();
    for id in 0..args.clients {
        let connected = timeout(CONNECT_LIMIT, C::connect(args.server, id)).await;
        clients.push(connected.with_context(|| format!("no answer from {}", args.server))??);
    }

    let start = Instant::now();
    let counted = Duration::from_secs(args.seconds.into());
    let tasks: JoinSet<_> =
        (0..).zip(clients).map(|(id, client)| drive(client, start + TICK * id / args.clients, counted)).collect();
    let tallies = tasks.join_all().await.into_iter().collect::<Result<Vec<_>>>()?;

    let due = f64::from(args.clients) * f64::from(args.seconds) * f64::from(TICK_HZ);
    let share = |count: fn(&Tally) -> u32| tallies.iter().map(count).map(f64::from).sum::<f64>() / due;
    Ok(Delivery {
        clients: args.clients,
        inputs_share: share(|tally| tally.inputs),
        snapshots_share: share(|tally| tally.snapshots),
    })
}

/// Ticks `client` from `start`, and returns the messages that arrived in the time `counted`, after settling.
async fn drive(mut client: impl Client, start: Instant, counted: Duration) -> Result<Tally> {
    let mut interval = interval_at(start, TICK);
    let mut tick_until = async |end: Instant| loop {
        interval.tick().await;
        let tally = client.tick()?;
        if Instant::now() >= end {
            return anyhow::Ok(tally);
        }
    };
    let first = tick_until(start + SETTLE).await?;
    let last = tick_until(start + SETTLE + counted).await?;
    Ok(Tally { snapshots: last.snapshots - first.snapshots, inputs: last.inputs - first.inputs })
}
