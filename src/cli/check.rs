//! Implements `tickback check`, which loads a config and its levels without starting a server.
//!
//! The command prints each room's mode, players, level and warnings. A wrong config is an error. A problem that depends
//! on the machine, such as a missing secret, is only a warning. A *kind* of room is one `[room.NAME]` table of the
//! config, and a *blueprint* holds its checked rules and level for one map.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::json;

use super::{Failure, load_config, print, print_json, secret_env};
use crate::config::{DEFAULT_ADMIN, RoomKind, Secrets, Settings, StateLocation};
use crate::mode::{Blueprint, Modes};
use crate::net::Identity;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The config file [default: the rooms `arena` and `duel`]
    #[arg(env = "TICKBACK_CONFIG")]
    config: Option<PathBuf>,
    /// The config file, given as a flag as for the other commands
    #[arg(long = "config", value_name = "FILE")]
    flagged_config: Option<PathBuf>,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
}

/// Checks the config, and prints a summary of each room followed by the warnings about the server as a whole.
pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let mut config = load_config(args.flagged_config.as_deref().or(args.config.as_deref()), modes)?;
    // The warnings are about `serve`, which always has an admin port.
    config.settings.server.admin.get_or_insert(DEFAULT_ADMIN);
    // A config is often checked far from its secrets and its folders, so these problems are only warnings.
    let secrets = Secrets::load(&config.settings, secret_env).err().map(|error| error.to_string());
    let tls = config.settings.tls.cert.as_ref().and_then(|_| Identity::new(&config.settings.tls).err());
    let ignored = config.settings.refuse_keys_ignored_at_start(&config.given).err().map(|error| error.to_string());
    let problems = secrets.into_iter().chain(tls).chain(ignored).chain(missing_folders(&config.settings));
    let warnings: Vec<String> = problems.map(|problem| format!("serve would not start here: {problem}")).collect();
    if args.json {
        return print_json(
            &json!({"rooms": Vec::from_iter(config.kinds.iter().map(|kind| room_to_json(kind))), "warnings": warnings}),
        );
    }
    let warnings = warnings.iter().map(|warning| format!("warning: {warning}\n"));
    print(config.kinds.iter().map(|kind| room_to_text(kind)).chain(warnings).collect::<String>())
}

/// Returns a message for each of the server's output files whose folder does not exist. The server creates these files,
/// but not their folders.
fn missing_folders(Settings { server, tls, .. }: &Settings) -> impl Iterator<Item = String> {
    let files = [
        ("server.shot_log", server.shot_log.as_deref()),
        ("server.results", server.results.as_deref()),
        ("server.state", server.state.as_ref().and_then(StateLocation::file)),
        ("tls.keep", tls.keep.as_deref()),
    ];
    files.into_iter().filter_map(|(key, file)| {
        let folder = file?.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())?;
        Some(format!("{key}: there is no folder {folder:?}"))
    })
}

/// Describes a `kind` of room for `--json`. The top-level fields are about the first map, and `later_maps` has the rest
/// of the rotation.
fn room_to_json(kind: &RoomKind) -> serde_json::Value {
    let room = |blueprint: &Blueprint| {
        json!({
            "name": kind.name,
            "mode": kind.mode.name(),
            "map": blueprint.map_name,
            "max_players": blueprint.max_players,
            "triangles": blueprint.level.as_ref().map_or(0, |level| level.triangle_count()),
            "bounds": blueprint.level.as_ref().map(|level| level.bounds().map(|corner| corner.map(round_to_mm))),
            "spawns": blueprint.spawn_count,
            "notes": blueprint.notes,
            "warnings": blueprint.all_warnings(),
        })
    };
    let mut first = room(&kind.blueprint);
    first["later_maps"] = kind.rotation.iter().map(room).collect();
    first
}

/// Describes a `kind` of room in lines of text, with a section for each map.
fn room_to_text(kind: &RoomKind) -> String {
    let (fewest, most) = (kind.blueprint.min_players, kind.blueprint.max_players);
    let players = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
    let bots = (kind.bot_fill.players > 0).then(|| format!(", filled to {} with bots", kind.bot_fill.players));
    let mut text =
        format!("room {}: mode {}, {players} players{}\n", kind.name, kind.mode.name(), bots.unwrap_or_default());
    for (number, blueprint) in (1..).zip(kind.blueprints()) {
        if !kind.rotation.is_empty() {
            let _ = writeln!(text, " map {number}: {}", blueprint.map_name.as_deref().unwrap_or("no file"));
        }
        if let Some(level) = &blueprint.level {
            let [min, max] = level.bounds().map(|corner| corner.map(round_to_mm));
            let count = level.triangle_count();
            let _ = writeln!(text, "  {count} triangles from {min:?} to {max:?}, {} spawns", blueprint.spawn_count);
        }
        text.extend(blueprint.notes.iter().map(|note| format!("  {note}\n")));
        text.extend(blueprint.all_warnings().iter().map(|warning| format!("  warning: {warning}\n")));
    }
    text
}

/// Returns a length in `metres`, rounded to three decimal places.
fn round_to_mm(metres: f32) -> f64 {
    (f64::from(metres) * 1000.0).round() / 1000.0
}
