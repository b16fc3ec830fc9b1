//! `tickback inspect`.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use tokio::net::TcpListener;

use super::{Failure, print, runtime, signals};
use crate::inspector::{self, Catalog};
use crate::mode::Modes;
use crate::net::http;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Files that --record wrote, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The port on 127.0.0.1 to serve the page at; 0 takes any that is free
    #[arg(long, default_value_t = 7790)]
    port: u16,
}

pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let catalog = open(&args.files, modes)?;
    let (stop, _) = signals::listen(signals::stops)?;
    runtime(1)?.block_on(async {
        // On loopback only: a recording names accounts, and the page has no login.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await.map_err(|error| {
            Failure::Run(format!("cannot listen on TCP 127.0.0.1:{}: {error}; choose another with --port", args.port))
        })?;
        print(format!("http://{}/\n", listener.local_addr()?))?;
        let router = inspector::router(catalog, true);
        tokio::select! {
            never = http::serve(listener, None, router, |why| tracing::debug!(why, "closed a connection")) => match never {},
            _ = stop => Ok(()),
        }
    })
}

/// It fails only if there is nothing to show.
fn open(files: &[PathBuf], modes: &Modes) -> Result<Catalog, Failure> {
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
        opened.report().flaws().iter().for_each(|flaw| tracing::warn!("{flaw}"));
    }
    Ok(catalog)
}
