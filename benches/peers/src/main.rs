//! Benchmarks tickback beside the libraries that it is compared with: quinn, renet, lightyear and ggrs.
//!
//! `scripts/bench` runs the `all` command. The commands that measure a server also start this program again, as the
//! server or as its clients, so that each side has a process and a core of its own.

mod all;
mod arguments;
mod costs;
mod frames;
mod measure;
mod mirrors;
mod plot;
mod rays;
mod report;
mod rewind;
mod rollback;
mod rollback_depth;
mod server;
mod transport;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::report::Format;

#[derive(Parser)]
#[command(about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON instead of a table
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run everything, tickback's server included, and print the ratios
    All(all::Args),
    /// Measure what a player costs beside Godot, renet and an earlier commit
    Costs(costs::Args),
    /// Measure server CPU and memory per client for each transport, with no game
    Transport(transport::Args),
    /// Send each client 300 bytes at 60 Hz
    TransportServer(transport::ServerArgs),
    /// Send a server 40 bytes per client at 60 Hz, and report what arrived
    TransportClients(transport::ClientsArgs),
    /// Fill a tickback server with clients that cost little
    Mirrors(mirrors::Args),
    /// Time a rewound ray among moving capsules (lightyear needs `--features rays`)
    Rays(rays::Args),
    /// Time a rollback session per frame
    Rollback(rollback::Args),
    /// Measure how deep rollbacks are over the same two-hop path, which takes about two minutes
    RollbackDepth(rollback_depth::Args),
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    let format = if cli.json { Format::Json } else { Format::Table };
    match cli.command {
        Command::All(args) => all::run(&args, format),
        Command::Costs(args) => format.print(&costs::compare(&args)?),
        Command::Transport(args) => format.print(&transport::compare(&args)?),
        Command::TransportServer(args) => transport::serve(&args),
        Command::TransportClients(args) => format.print(&[transport::play(&args)?]),
        Command::Mirrors(args) => mirrors::run(&args),
        Command::Rays(args) => format.print(&rays::compare(&args)),
        Command::Rollback(args) => format.print(&rollback::compare(&args)?),
        Command::RollbackDepth(args) => format.print(&rollback_depth::compare(&args)?),
    }
}
