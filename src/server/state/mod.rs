//! Opens the state that a server keeps on disk across restarts, when the server starts.
//!
//! The state is a file of bans and spent join tokens (single-use passes that have been used), and beside that file a
//! folder of the match results that the webhook has not yet accepted. The webhook is the URL on the game's backend to
//! which results are posted. `docs/matches.md` specifies both.

mod file;
mod location;

use std::io;
use std::path::{Path, PathBuf};

pub(super) use self::file::StateFile;
#[cfg(any(fuzzing, test))]
pub(crate) use self::file::entries_of_state_file;
use super::ledger::Ledger;
use super::metrics::Metrics;
use crate::config::{Config, Secrets, StateLocation};
use crate::output::Spool;

/// The most servers that can listen on port 0 of one address at once, each with a state folder of its own.
const MAX_SERVERS_ON_PORT_ZERO: u32 = 256;

/// A server's state, opened and locked.
pub(super) struct State {
    /// The state file's absolute path, with symbolic links followed.
    pub(super) path: PathBuf,
    pub(super) file: StateFile,
    /// The bans and spent tokens that the file held when it was opened.
    pub(super) ledger: Ledger,
    /// The folder of undelivered results, or `None` if the server has no webhook.
    pub(super) spool: Option<Spool>,
}

impl State {
    /// Opens the state at the place that the config chooses. Returns `None` if the config chooses no place on disk, or
    /// if the place is the default folder and the server has no token keys, admin token or webhook, and so nothing to
    /// keep. An error says how to choose another place.
    pub(super) fn open(config: &Config, secrets: &Secrets, metrics: &Metrics) -> Result<Option<State>, String> {
        let has_something_to_keep =
            !secrets.token_keys.is_empty() || secrets.admin_token.is_some() || config.settings.webhook.url.is_some();
        match &config.settings.server.state {
            Some(StateLocation::File(path)) => {
                State::open_at(path, config, metrics).map(Some).map_err(|error| describe_open_error(path, &error))
            }
            Some(StateLocation::UserFolder) if has_something_to_keep => {
                State::open_in_user_folder(config, metrics).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Opens the state in this server's own folder inside the user's state folder. The user's state folder is the
    /// operating system's place for such data, such as `~/.local/state`.
    fn open_in_user_folder(config: &Config, metrics: &Metrics) -> Result<State, String> {
        let server = &config.settings.server;
        let home = location::user_state_folder(config.environment).ok_or_else(|| {
            describe_open_error(Path::new("the user's state folder"), &io::Error::other("it has no home folder"))
        })?;
        // Port 0 is the only address that several servers can have at once. Each such server takes the first free
        // folder.
        let is_name_shared = server.id.is_none() && server.listen.port() == 0;
        let mut number = 1;
        loop {
            let folder = home.join("tickback").join(location::folder_name(server.id.as_deref(), server.listen, number));
            let path = folder.join("state.jsonl");
            match location::create_private_folder(&folder).and_then(|()| State::open_at(&path, config, metrics)) {
                Err(error)
                    if error.kind() == io::ErrorKind::ResourceBusy
                        && is_name_shared
                        && number < MAX_SERVERS_ON_PORT_ZERO =>
                {
                    number += 1;
                }
                outcome => return outcome.map_err(|error| describe_open_error(&path, &error)),
            }
        }
    }

    /// Opens the state file at `path` and, if the server has a webhook, the folder of results beside the file.
    fn open_at(path: &Path, config: &Config, metrics: &Metrics) -> io::Result<State> {
        let path = crate::disk::follow_links(path)?;
        let (file, ledger) = StateFile::open(&path, metrics.lost_writes("state"))?;
        let open_spool = |_| Spool::open(path.with_added_extension("undelivered"), metrics.lost_writes("state"));
        let spool = config.settings.webhook.url.as_ref().map(open_spool).transpose()?;
        Ok(State { path, file, ledger, spool })
    }
}

/// Returns the message for a state that cannot be opened, with advice on what to do.
fn describe_open_error(path: &Path, error: &io::Error) -> String {
    format!(
        "cannot keep bans, spent tokens and undelivered results in {}: {error}. Name another file with `--state FILE` or \
         `server.state`, or give `{}` there to keep them in memory alone and lose them at a restart",
        path.display(),
        StateLocation::MEMORY
    )
}
