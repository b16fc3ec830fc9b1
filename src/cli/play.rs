//! `tickback play`.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Failure, print, runtime, signals};
use crate::arena::ArenaClient;
use crate::config::{Config, Document, Settings, suggest};
use crate::inspector::Catalog;
use crate::mode::Modes;
use crate::net::SharedImpairment;
use crate::play::{Play, Rooms};
use crate::server::Server;

const MOST_BOTS: usize = 10;
/// The cap on recordings that nobody has asked to keep.
const PASSING_MB: u64 = 200;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A config whose shooter to play [default: capture the flag]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Which of its rooms [default: the first shooter]
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
    /// The address of the page, on TCP, and of the game, on UDP. Beyond loopback, anyone who can reach it can play
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7700")]
    listen: SocketAddr,
    /// Keep the matches' recordings here [default: a temporary folder, which is deleted at the end]
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    let stop = signals::first_stop()?;
    let (mut config, rooms) = configure(args, modes)?;
    let listener = TcpListener::bind(args.listen).map_err(|error| {
        Failure::Run(format!("cannot listen on TCP {}: {error}; choose another with --listen", args.listen))
    })?;
    listener.set_nonblocking(true)?;
    let page = listener.local_addr()?;
    // Beyond loopback, a browser gives WebTransport only to a page that came by HTTPS.
    let is_secure =
        !page.ip().is_loopback() || config.settings.tls.cert.is_some() || config.settings.tls.keep.is_some();
    let scheme = if is_secure { "https" } else { "http" };
    config.settings = for_play(config.settings, args.listen, scheme, page);
    let passing = args.record.is_none().then(|| tempfile::Builder::new().prefix("tickback-play-").tempdir());
    let passing =
        passing.and_then(|made| made.inspect_err(|error| tracing::warn!("no match is recorded: {error}")).ok());
    let record = &mut config.settings.record;
    record.dir.clone_from(&args.record);
    if let Some(folder) = &passing {
        (record.dir, record.max_mb, record.evict) = (Some(folder.path().into()), PASSING_MB, true);
    }
    let recordings = Catalog::new(record.dir.iter().cloned().collect(), modes.clone());

    let links = SharedImpairment::default();
    let server = Server::start_behind(config, Some(links.clone()))?;
    let tls = is_secure.then(|| server.shared.identity.acceptor()).transpose().map_err(Failure::Run)?;
    let shown = if page.ip().is_unspecified() { format!("localhost:{}", page.port()) } else { page.to_string() };
    print(format!("{scheme}://{shown}/\n"))?;
    runtime(1)?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        tokio::select! {
            never = Play::new(&server, rooms, links).serve(listener, tls, recordings) => match never {},
            _ = stop => Ok(()),
        }
    })
}

/// The chosen room with bots, the same with no rewinding, and a duel. The config's other rooms stay as they are.
fn configure(args: &Args, modes: &Modes) -> Result<(Config, Rooms), Failure> {
    let mut document = match &args.config {
        Some(path) => Document::load(path)?,
        None => Document::parse("ctf.toml", include_str!("../../config/ctf.toml"))?
            .with_map(include_bytes!("../../config/foundry.gltf")),
    };
    let plain = Config::read(&document, modes)?;
    let shooters = Vec::from_iter(plain.kinds.iter().filter(|kind| ArenaClient::new(&kind.welcome()).is_ok()));
    let Some(kind) = shooters.iter().find(|kind| args.room.as_ref().is_none_or(|room| *room == kind.name)) else {
        return Err(Failure::Input(match args.room.as_ref().filter(|_| !shooters.is_empty()) {
            Some(room) => {
                format!("no shooter is named {room:?}; {}", suggest(room, shooters.iter().map(|it| &*it.name)))
            }
            None => "the config has no shooter to play; add a room such as [room.arena]".into(),
        }));
    };

    let mut table = json!({
        "mode": kind.mode.name(),
        "fill_with_bots": kind.blueprint.max_players.min(MOST_BOTS),
        "bot_reaction_ms": 450,
        "bot_aim_error_degrees": 4,
    });
    for (key, value) in document.value["room"][&kind.name].as_object().into_iter().flatten() {
        table[key] = value.clone();
    }
    let unused =
        |name: &str| (1..).map(|count| format!("{name}{}", "-".repeat(count - 1))).find(|it| plain.kind(it).is_none());
    let rooms = Rooms {
        rewind: kind.name.clone(),
        no_rewind: unused("no-rewind").unwrap_or_default(),
        duel: unused("bot-duel").filter(|_| modes.get("duel").is_some()),
    };
    let tables: &mut Value = &mut document.value["room"];
    tables[&rooms.rewind] = table.clone();
    table["max_rewind_ms"] = 0.into();
    tables[&rooms.no_rewind] = table;
    if let Some(duel) = &rooms.duel {
        tables[duel] = json!({"mode": "duel", "fill_with_bots": 2, "intermission_s": 3});
    }
    Ok((Config::read(&document, modes)?, rooms))
}

/// A production config is safe to try: this keeps none of its secrets, files or webhook.
fn for_play(given: Settings, listen: SocketAddr, scheme: &str, page: SocketAddr) -> Settings {
    let mut settings = Settings { tls: given.tls, web: given.web, limits: given.limits, ..Settings::default() };
    settings.server.listen = listen;
    settings.web.origins.extend(match page.ip().is_loopback() {
        true => vec![format!("{scheme}://{page}"), format!("{scheme}://localhost:{}", page.port())],
        // It cannot know the names by which others reach it.
        false => vec!["*".into()],
    });
    settings
}
