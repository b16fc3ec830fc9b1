//! Benchmarks bare transports: what it costs a server to move a game's bytes, with no game.
//! Plain UDP, quinn and renet each have a server and a client here, and all of them carry the messages of `workload`.

mod clients;
mod compare;
pub mod identity;
mod quinn;
mod renet;
mod socket;
mod udp;
mod workload;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use clap::{ValueEnum, value_parser};

use self::clients::Delivery;
pub use self::compare::{Args, Outcome, compare};
pub use self::socket::{free_address, listen, parse_loopback};

/// The most clients that renet's netcode layer allows.
const MAX_CLIENTS: u32 = 1024;

/// A transport to measure.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Udp,
    Quinn,
    Renet,
}

/// The arguments of the `transport-server` command.
#[derive(clap::Args)]
pub struct ServerArgs {
    kind: Kind,
    /// A loopback address and port
    #[arg(long, value_parser = socket::parse_loopback)]
    listen: SocketAddr,
    /// Exit after this long
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

/// The arguments of the `transport-clients` command.
#[derive(clap::Args)]
pub struct ClientsArgs {
    kind: Kind,
    /// A loopback address and port
    #[arg(long, value_parser = socket::parse_loopback)]
    server: SocketAddr,
    /// How many clients, each with its own socket
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(1..=MAX_CLIENTS.into()))]
    clients: u32,
    /// How long to count messages, once every client has joined
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
}

/// Runs one transport's server until its time is up.
pub fn serve(args: &ServerArgs) -> Result<()> {
    let socket = socket::listen(args.listen)?;
    let lifetime = Duration::from_secs(args.seconds.into());
    match args.kind {
        Kind::Udp => udp::serve(&socket, lifetime),
        Kind::Quinn => runtime()?.block_on(quinn::serve(socket, lifetime)),
        Kind::Renet => renet::serve(socket, lifetime),
    }
}

/// Runs one transport's clients, and returns the share of messages that arrived.
pub fn play(args: &ClientsArgs) -> Result<Delivery> {
    let runtime = runtime()?;
    match args.kind {
        Kind::Udp => runtime.block_on(clients::run::<udp::UdpClient>(args)),
        Kind::Quinn => runtime.block_on(clients::run::<quinn::QuinnClient>(args)),
        Kind::Renet => runtime.block_on(clients::run::<renet::NetcodeClient>(args)),
    }
}

/// Returns a tokio runtime with a single thread.
fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}
