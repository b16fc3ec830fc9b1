//! Implements `tickback inspect`, which serves a web page that shows recorded matches shot by shot.
//!
//! This file opens the recordings and listens on loopback. The page and its routes are in the `inspector` module.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use tokio::net::TcpListener;

use super::{Failure, print, runtime, signals};
use crate::inspector::{self, Catalog};
use crate::mode::Modes;
use crate::net::http;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Recordings that --record wrote, or folders of recordings
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The port on 127.0.0.1 for the page; 0 picks any free port
    #[arg(long, default_value_t = 7790)]
    port: u16,
}

/// Prints the page's URL, and serves the page until a signal stops the process.
pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let catalog = open_catalog(&args.files, modes)?;
    let (stop, _) = signals::listen(signals::stop_signals)?;
    runtime(1)?.block_on(async {
        // Listen on loopback only, because a recording names accounts and the page has no login.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await.map_err(|error| {
            Failure::Run(format!("cannot listen on TCP 127.0.0.1:{}: {error}; choose another with --port", args.port))
        })?;
        print(format!("http://{}/\n", listener.local_addr()?))?;
        // With `true`, the router serves only requests that are addressed to a loopback host.
        let router = inspector::router(catalog, true);
        tokio::select! {
            never = http::serve(listener, None, router, |why| tracing::debug!(why, "closed a connection")) => match never {},
            _ = stop => Ok(()),
        }
    })
}

/// Lists the recordings in `files`, and logs each file that is left out. Fails only if there is no recording to show. A
/// lone recording is opened at once, and any damage in it is logged.
fn open_catalog(files: &[PathBuf], modes: &Modes) -> Result<Catalog, Failure> {
    let mut catalog = Catalog::new(files.into(), modes.clone());
    let count = catalog.list().len();
    if count == 0 {
        let empty = format!("{}: it holds no recording; give a folder that --record wrote to", files[0].display());
        return Err(Failure::Input(catalog.problems().next().map_or(empty, String::from)));
    }
    catalog.problems().for_each(|problem| tracing::warn!("left out {problem}"));
    if count == 1
        && let Some(opened) = catalog.get(None).map_err(Failure::Input)?
    {
        opened.report().describe_file_faults().iter().for_each(|flaw| tracing::warn!("{flaw}"));
    }
    Ok(catalog)
}
