//! Implements `tickback replay`, which plays a recorded match again and compares the outcome with the recording.
//!
//! The `replay` module does the work. This file opens the recording, prints the report and chooses the exit code.

use std::fs::File;
use std::io::{BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Failure, print, print_json};
use crate::mode::Modes;
use crate::playback;
use crate::protocol::text;
use crate::recording::OpenError;
use crate::replay::{Report, replay, trace};
use crate::rewind::ViewPolicy;
use crate::rollback::{DesyncState, Frame};

const MAX_WINDOW_MS: i64 = ViewPolicy::MAX_WINDOW_MS as i64;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A recording that --record wrote
    file: PathBuf,
    /// Also report which shots would have had another outcome with this limit on lag compensation
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(..=MAX_WINDOW_MS))]
    max_rewind_ms: Option<u32>,
    /// Also write a rollback match's seed, settings and inputs to this JSON file, for a web game to play back
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    /// Print one line of JSON for each tick, with where everything was and what happened, in place of the report
    #[arg(long, conflicts_with_all = ["json", "max_rewind_ms", "export"])]
    trace: bool,
}

/// Replays the recording and prints the report. Fails if the replay differs from the recording, or if the file is
/// damaged.
pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    if args.trace {
        return check_outcome(&print_trace(&args.file, modes)?, &args.file);
    }
    let window = args.max_rewind_ms.map(|ms| Duration::from_millis(ms.into()));
    let report = read_recording(&args.file, |file| replay(file, modes, window))?;
    if window.is_some() && report.other_window.is_none() {
        return Err(Failure::Input(format!(
            "--max-rewind-ms needs shots, and the mode {:?} replays none",
            report.mode
        )));
    }
    if let Some(path) = &args.export {
        export_inputs(&args.file, path)?;
    }
    if args.json { print_json(&report) } else { print(&report) }?;
    check_outcome(&report, &args.file)
}

/// Prints the trace of the recording at `path`, and returns the replay's report.
fn print_trace(path: &Path, modes: &Modes) -> Result<Report, Failure> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let mut written = Ok(());
    let print_line = |line: Value| {
        if written.is_ok() {
            written = writeln!(out, "{line}");
        }
    };
    let report = read_recording(path, |file| trace(file, modes, print_line))?;
    match written.and_then(|()| out.flush()) {
        // A reader such as `head` closes the pipe once it has enough.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(report),
    }
}

/// Fails if the `report` on the recording at `path` has a difference or a damaged part.
fn check_outcome(report: &Report, path: &Path) -> Result<(), Failure> {
    match report.differences.count {
        0 if report.is_damaged() => Err(Failure::Input(format!("{}: part of it is damaged", path.display()))),
        0 => Ok(()),
        _ => Err(Failure::Run("the replay differs from the recording".into())),
    }
}

/// Writes the rollback match in the file `recording` to `path`, as JSON with its inputs and states in hexadecimal.
fn export_inputs(recording: &Path, path: &Path) -> Result<(), Failure> {
    if std::fs::canonicalize(path).ok() == std::fs::canonicalize(recording).ok() {
        return Err(Failure::Input("--export would overwrite the recording; name another file".into()));
    }
    let recorded = playback::open(recording).map_err(|error| Failure::Input(error.to_string()))?;
    let row_json = |frame| {
        Value::from_iter(recorded.inputs(Frame(frame)).iter().map(|input| Some(text::hex(input.as_ref()?.bytes()))))
    };
    let state_json = |state: &DesyncState| {
        let DesyncState { player, bytes, total_bytes, .. } = state;
        json!({"player": player, "bytes": text::hex(bytes), "total_bytes": total_bytes})
    };
    let desync = recorded.desync().map(|report| {
        let states = Value::from_iter(report.states.iter().map(state_json));
        json!({"frame": report.frame, "states": states, "text": report.to_string()})
    });
    let exported = json!({
        "seed": recorded.seed(),
        "players": recorded.players(),
        "settings": recorded.settings::<Value>().unwrap_or_default(),
        "complete": recorded.is_complete(),
        "desync": desync,
        "inputs": Value::from_iter((1..=recorded.last_frame().0).map(row_json)),
    });
    std::fs::write(path, exported.to_string()).map_err(|error| Failure::Input(format!("{}: {error}", path.display())))
}

/// Opens the recording at `path` and passes it to `read`. Any error names the path.
fn read_recording<T>(path: &Path, read: impl FnOnce(BufReader<File>) -> Result<T, OpenError>) -> Result<T, Failure> {
    let open = || match std::fs::metadata(path)?.is_file() {
        true => read(BufReader::new(File::open(path)?)),
        false => Err(std::io::Error::other("it is not a file; give one of the .mcap files that --record wrote").into()),
    };
    open().map_err(|error| Failure::Input(format!("{}: {error}", path.display())))
}
