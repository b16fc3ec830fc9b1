//! Implements `tickback token`, which signs a join token and prints it.
//!
//! A join token admits one account to one room for a limited time. In production a game's backend signs the tokens, and
//! this command is for trying a server by hand or from a script.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::PathBuf;

use super::{Failure, load_config, print, secret_env};
use crate::config::{Config, Secret, Secrets, suggest};
use crate::mode::Modes;
use crate::net::WallClock;
use crate::protocol::{MAX_LOCAL_PLAYERS, Role, text};
use crate::room::Applicant;
use crate::server::{Claims, sign};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The account that the token admits
    #[arg(long)]
    account: String,
    /// The room, as KIND or KIND/NAME
    #[arg(long)]
    room: String,
    /// The team, counted from 0
    #[arg(long, value_name = "N")]
    team: Option<u8>,
    /// Admit a spectator, and not a player
    #[arg(long)]
    spectator: bool,
    /// How many players may share the connection, in a rollback room [default: 1]
    #[arg(long, value_name = "N", conflicts_with = "spectator", value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_LOCAL_PLAYERS)))]
    local_players: Option<u8>,
    /// How long the token is valid, up to a day
    #[arg(long, default_value_t = 300, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..=86_400))]
    expires_in_s: u32,
    /// The server's config file, which gives the server's id and its first key
    #[arg(long, env = "TICKBACK_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Sign with the key in this file [default: the first of TICKBACK_TOKEN_KEYS, or of the config]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// The id of the server that the token is for [default: the config's server.id]
    #[arg(long, env = "TICKBACK_SERVER_ID", value_name = "ID")]
    server_id: Option<String>,
}

/// Checks the arguments, signs the token and prints it. Warns if the server that `--config` describes would refuse the
/// token.
pub(super) fn run(args: &Args, modes: &Modes) -> Result<(), Failure> {
    if args.account.is_empty() || text::name(&args.account) != args.account {
        return Err(Failure::Input("--account must be 1 to 64 bytes with no control characters".into()));
    }
    if !args.room.splitn(2, '/').all(text::is_room_part) {
        return Err(Failure::Input(
            "--room must be KIND or KIND/NAME, each 1 to 64 letters, digits, dots, dashes and underscores, with no dot first".into(),
        ));
    }
    let config = load_config(args.config.as_deref(), modes)?;
    if let Some(reason) = args.config.as_ref().and_then(|_| reason_for_refusal(args, &config)) {
        let _ = writeln!(std::io::stderr(), "warning: this token will be refused, since {reason}");
    }
    let settings = config.settings;
    let key = match &args.key_file {
        Some(path) => Some(Secret::key_from_file(path)?),
        None => Secrets::token_keys(&settings, secret_env)?.into_iter().next(),
    };
    let key = key.ok_or_else(|| {
        Failure::Input("there is no key to sign with; give --key-file, --config or TICKBACK_TOKEN_KEYS".into())
    })?;
    let server = args.server_id.as_deref().unwrap_or(settings.server.id());
    let expires_s = WallClock::Real.now_s() + i64::from(args.expires_in_s);
    // The last argument is a random id for the token.
    let claims = Claims::new(&args.account, &args.room, server, expires_s, RandomState::new().hash_one(()));
    let role = if args.spectator { Role::Spectator } else { Role::Player };
    let claims = Claims { team: args.team, role, local_players: args.local_players, ..claims };
    print(sign(&claims, &key).map_err(Failure::Run)? + "\n")
}

/// Returns the reason that a server with `config` would refuse the token, if the token's room or team does not exist
/// there.
fn reason_for_refusal(args: &Args, config: &Config) -> Option<String> {
    let name = args.room.split('/').next()?;
    let Some(kind) = config.kind(name) else {
        let hint = suggest(name, config.kinds.iter().map(|kind| kind.name.as_str()));
        return Some(format!("the config has no room {name:?}; {hint}"));
    };
    let applicant = Applicant { team: args.team, ..Applicant::default() };
    applicant.check_fits(&kind.blueprint).err().map(|goodbye| goodbye.reason)
}
