//! `tickback inspect`.

use std::path::PathBuf;

use super::{Failure, print, replay, runtime, signals};
use crate::inspector::{self, Inspection};
use crate::mode::Modes;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file that --record wrote
    file: PathBuf,
    /// The port on 127.0.0.1 to serve the page at; 0 takes any that is free
    #[arg(long, default_value_t = 7790)]
    port: u16,
}

pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let inspection = replay::read(&args.file, |file| Inspection::open(file, modes))?;
    inspection.report().flaws().iter().for_each(|flaw| tracing::warn!("{flaw}"));
    let stop = signals::first_stop()?;
    runtime(1)?.block_on(async {
        let listener = inspector::listen(args.port).await.map_err(|error| {
            Failure::Run(format!("cannot listen on TCP 127.0.0.1:{}: {error}; choose another with --port", args.port))
        })?;
        print(format!("http://{}/\n", listener.local_addr()?))?;
        tokio::select! {
            never = inspector::serve(listener, inspection) => match never {},
            _ = stop => Ok(()),
        }
    })
}
