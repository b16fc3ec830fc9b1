//! Implements `tickback play`, which lets a person play against bots in a browser.
//!
//! The command takes one shooter room from a config, fills it with bots, and adds a copy without lag compensation and a
//! duel (the built-in fighting game). It then starts a game server, and the web server of the `play` module on the same
//! port number.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::{Failure, print, runtime, signals};
use crate::arena::ArenaClient;
use crate::config::{Config, Document, RoomKind, Settings, suggest};
use crate::inspector::Catalog;
use crate::json::fill_missing_keys;
use crate::mode::{Blueprint, Modes};
use crate::net::SharedImpairment;
use crate::play::{Play, Rooms};
use crate::server::Server;

/// The most players up to which a room is filled with bots, unless the room's `min_players` is higher.
const USUAL_MAX_BOTS: usize = 10;
/// The cap on the size of the recordings when there is no `--record`, and they go to a temporary folder.
const TEMPORARY_RECORDINGS_MB: u64 = 200;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The config file that has the shooter to play [default: capture the flag]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The room of the config to play [default: the first shooter]
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
    /// The address for the page (TCP) and the game (UDP). Unless it is loopback, anyone who can reach it can play
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7700")]
    listen: SocketAddr,
    /// Keep the matches' recordings in this directory [default: a temporary folder, which is deleted at the end]
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

/// Starts the game server and the page, prints the page's URL, and serves until a signal stops the process.
pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let (stop, exit_hook) = signals::listen(signals::stop_and_hangup_signals)?;
    let (mut config, rooms) = configure(args, modes)?;
    let listener = TcpListener::bind(args.listen).map_err(|error| {
        Failure::Run(format!("cannot listen on TCP {}: {error}; choose another with --listen", args.listen))
    })?;
    listener.set_nonblocking(true)?;
    let page_address = listener.local_addr()?;
    // Beyond loopback, a browser gives WebTransport only to a page that came by HTTPS.
    let is_secure =
        !page_address.ip().is_loopback() || config.settings.tls.cert.is_some() || config.settings.tls.keep.is_some();
    let scheme = if is_secure { "https" } else { "http" };
    config.settings = settings_for_play(config.settings, args.listen, scheme, page_address);
    // The file's raw keys are forgotten, so that the server does not check keys whose settings have been dropped.
    config.given = Default::default();
    let temporary_folder = args.record.is_none().then(|| tempfile::Builder::new().prefix("tickback-play-").tempdir());
    let temporary_folder = temporary_folder
        .and_then(|made| made.inspect_err(|error| tracing::warn!("no match is recorded: {error}")).ok());
    let record = &mut config.settings.record;
    record.dir.clone_from(&args.record);
    if let Some(folder) = &temporary_folder {
        record.dir = Some(folder.path().into());
        record.max_mb = TEMPORARY_RECORDINGS_MB;
        record.evict = true;
        // A closing terminal may send two hangups, and the second exits without running the folder's destructor.
        let folder = folder.path().to_owned();
        exit_hook.set(move || _ = std::fs::remove_dir_all(folder));
    }
    let recordings = Catalog::new(record.dir.iter().cloned().collect(), modes.clone());

    // The page sets each player's simulated latency and packet loss through this handle.
    let links = SharedImpairment::default();
    let server = Server::start_behind(config, Some(links.clone()))?;
    let tls = is_secure.then(|| server.shared.identity.acceptor()).transpose().map_err(Failure::Run)?;
    let shown_address = if page_address.ip().is_unspecified() {
        format!("localhost:{}", page_address.port())
    } else {
        page_address.to_string()
    };
    print(format!("{scheme}://{shown_address}/\n"))?;
    runtime(1)?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        tokio::select! {
            never = Play::new(&server, rooms, links).serve(listener, tls, recordings) => match never {},
            _ = stop => Ok(()),
        }
    })
}

/// Returns the config to serve, and the names of the rooms that the page offers. Those rooms are the chosen shooter
/// with bots, a copy of it without lag compensation, and a duel. The config's other rooms stay as they are.
fn configure(args: &Args, modes: &Modes) -> Result<(Config, Rooms), Failure> {
    let mut document = match &args.config {
        Some(path) => Document::load(path)?,
        None => Document::parse("ctf.toml", include_str!("../../config/ctf.toml"))?
            .with_map(include_bytes!("../../config/foundry.gltf")),
    };
    let given_rooms = document.value["room"].clone();
    // A room's bot skills need `fill_with_bots`, and a config that is written for `play` may leave that key out.
    for room in document.value.get_mut("room").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
        fill_missing_keys(room, &json!({"fill_with_bots": 0}));
    }
    let original = Config::read(&document, modes)?;
    // A room is a shooter if the shooter's client accepts its welcome message.
    let shooters = Vec::from_iter(original.kinds.iter().filter(|kind| ArenaClient::new(&kind.welcome()).is_ok()));
    let Some(kind) = shooters.iter().find(|kind| args.room.as_ref().is_none_or(|room| *room == kind.name)) else {
        return Err(Failure::Input(match args.room.as_ref().filter(|_| !shooters.is_empty()) {
            Some(room) => {
                format!("no shooter is named {room:?}; {}", suggest(room, shooters.iter().map(|kind| &*kind.name)))
            }
            None => "the config has no shooter to play; add a room such as [room.arena]".into(),
        }));
    };

    let table = with_bots(&given_rooms[&kind.name], kind);
    let unused_name = |name: &str| {
        (1..).map(|count| format!("{name}{}", "-".repeat(count - 1))).find(|name| original.kind(name).is_none())
    };
    let rooms = Rooms {
        rewind: kind.name.clone(),
        no_rewind: unused_name("no-rewind").unwrap_or_default(),
        duel: unused_name("bot-duel").filter(|_| modes.get("duel").is_some()),
    };
    let tables: &mut Value = &mut document.value["room"];
    tables[&rooms.rewind] = table.clone();
    tables[&rooms.no_rewind] = without_rewind(table);
    if let Some(duel) = &rooms.duel {
        tables[duel] = json!({"mode": "duel", "fill_with_bots": 2, "intermission_s": 3});
    }
    Ok((Config::read(&document, modes)?, rooms))
}

/// Returns `given`, the room's table as the config has it, with enough bots for one person to start a match. `kind` is
/// the same room, already checked.
fn with_bots(given: &Value, kind: &RoomKind) -> Value {
    let Blueprint { min_players, max_players, .. } = kind.blueprint;
    let bots = max_players.min(USUAL_MAX_BOTS).max(min_players);
    let mut table = Value::Object(given.as_object().cloned().unwrap_or_default());
    let defaults =
        json!({"mode": kind.mode.name(), "fill_with_bots": bots, "bot_reaction_ms": 450, "bot_aim_error_degrees": 4});
    fill_missing_keys(&mut table, &defaults);
    if given.get("fill_with_bots").is_some() {
        table["min_players"] = min_players.min(kind.bot_fill.players.max(1)).into();
    }
    table
}

/// Returns the room's `table` with lag compensation off on every map.
fn without_rewind(mut table: Value) -> Value {
    table["max_rewind_ms"] = 0.into();
    let entries = table.get_mut("rotation").and_then(Value::as_array_mut).into_iter().flatten();
    for entry in entries.filter_map(Value::as_object_mut) {
        entry.shift_remove("max_rewind_ms");
    }
    table
}

/// Returns the server's settings for `play`, which let in the page at `page_address`. Only the TLS, web and limits
/// tables of `given` are kept. So a production config is safe to try, because its tokens, output files and webhook are
/// not used.
fn settings_for_play(given: Settings, listen: SocketAddr, scheme: &str, page_address: SocketAddr) -> Settings {
    let mut settings = Settings { tls: given.tls, web: given.web, limits: given.limits, ..Settings::default() };
    settings.server.listen = listen;
    settings.web.origins.extend(match page_address.ip().is_loopback() {
        true => vec![format!("{scheme}://{page_address}"), format!("{scheme}://localhost:{}", page_address.port())],
        // The server cannot know the host names by which other machines reach it.
        false => vec!["*".into()],
    });
    settings
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the room that `play` makes from the TOML `keys`, and its copy without lag compensation.
    fn rooms(keys: &str) -> [std::sync::Arc<RoomKind>; 2] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("[room.arena]\n{keys}")).unwrap();
        let args =
            Args { config: Some(file.path().into()), room: None, listen: "127.0.0.1:0".parse().unwrap(), record: None };
        let Ok((config, rooms)) = configure(&args, &crate::cli::built_in()) else { panic!("{keys} was refused") };
        [rooms.rewind, rooms.no_rewind].map(|name| config.kind(&name).unwrap().clone())
    }

    #[test]
    fn the_rewind_switch_works_on_a_map_that_has_a_window_of_its_own() {
        let windows = rooms("rotation = [{ max_rewind_ms = 300 }, {}]").map(|kind| {
            let rules = kind.blueprints().map(|map| serde_json::from_str::<Value>(&map.rules_json).unwrap());
            Vec::from_iter(rules.map(|rules| rules["settings"]["max_rewind_ms"].clone()))
        });
        assert_eq!(windows, [[300, 500], [0, 0]]);
    }

    #[test]
    fn one_person_and_the_bots_are_always_enough_to_start_the_match() {
        for (keys, expected) in [
            ("", (1, 10)),
            ("bot_reaction_ms = 100", (1, 10)),
            ("min_players = 12", (12, 12)),
            ("min_players = 12\nfill_with_bots = 4", (4, 4)),
            ("min_players = 12\nfill_with_bots = 0", (1, 0)),
        ] {
            assert_eq!(
                rooms(keys).map(|kind| (kind.blueprint.min_players, kind.bot_fill.players)),
                [expected; 2],
                "{keys}"
            );
        }
    }
}
