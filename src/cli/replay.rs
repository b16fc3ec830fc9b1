//! Implements `tickback replay`, which plays a recorded match again and compares the outcome with the recording.
//!
//! The `replay` module does the work. This file opens the recording, prints the report and chooses the exit code.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Failure, print, print_json};
use crate::mode::Modes;
use crate::recording::OpenError;
use crate::replay::replay;
use crate::rewind::ViewPolicy;

const MAX_WINDOW_MS: i64 = ViewPolicy::MAX_WINDOW_MS as i64;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A recording that --record wrote
    file: PathBuf,
    /// Also report which shots would have had another outcome with this limit on lag compensation
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(..=MAX_WINDOW_MS))]
    max_rewind_ms: Option<u32>,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
}

/// Replays the recording and prints the report. Fails if the replay differs from the recording, or if the file is
/// damaged.
pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let window = args.max_rewind_ms.map(|ms| Duration::from_millis(ms.into()));
    let report = read_recording(&args.file, |file| replay(file, modes, window))?;
    if window.is_some() && report.other_window.is_none() {
        return Err(Failure::Input(format!(
            "--max-rewind-ms needs shots, and the mode {:?} replays none",
            report.mode
        )));
    }
    if args.json { print_json(&report) } else { print(&report) }?;
    match report.differences.count {
        0 if report.is_damaged() => Err(Failure::Input(format!("{}: part of it is damaged", args.file.display()))),
        0 => Ok(()),
        _ => Err(Failure::Run("the replay differs from the recording".into())),
    }
}

/// Opens the recording at `path` and passes it to `read`. Any error names the path.
fn read_recording<T>(path: &Path, read: impl FnOnce(BufReader<File>) -> Result<T, OpenError>) -> Result<T, Failure> {
    let open = || match std::fs::metadata(path)?.is_file() {
        true => read(BufReader::new(File::open(path)?)),
        false => Err(std::io::Error::other("it is not a file; give one of the .mcap files that --record wrote").into()),
    };
    open().map_err(|error| Failure::Input(format!("{}: {error}", path.display())))
}
