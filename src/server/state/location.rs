//! Chooses and creates the folder in which `tickback serve` keeps its state (bans, used join tokens and undelivered
//! match results) when the config names no state file.
//!
//! Each server gets a folder of its own inside the user's state folder.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::config::Environment;
use crate::protocol::text;

/// The characters that are percent-encoded in a folder's name. A dot is encoded too, so that no id can name `..` or a
/// hidden folder.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// The longest encoded id that is used as a name, which is well within any file system's limit. A longer id is hashed.
const MAX_NAME_BYTES: usize = 128;

/// Returns the folder in which this operating system keeps the state of a user's programs, or `None` if the user has no
/// such folder. `environment` looks up an environment variable.
pub(super) fn user_state_folder(environment: Environment) -> Option<PathBuf> {
    let variable = |name| environment(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || std::env::home_dir().filter(|path| path.is_absolute());
    variable("XDG_STATE_HOME").or_else(|| {
        if cfg!(windows) {
            variable("LOCALAPPDATA")
        } else if cfg!(target_os = "macos") {
            Some(home()?.join("Library/Application Support"))
        } else {
            Some(home()?.join(".local/state"))
        }
    })
}

/// Returns the name of one server's folder, which is based on the server's `id`, or else on its `listen` address.
/// `number` starts at 1, and tells apart servers that have no id and the same address.
pub(super) fn folder_name(id: Option<&str>, listen: SocketAddr, number: u32) -> String {
    let Some(id) = id else {
        let name = format!("{}-{}", listen.ip(), listen.port()).replace(':', "_");
        return if number == 1 { format!("listen-{name}") } else { format!("listen-{name}.{number}") };
    };
    let escaped = utf8_percent_encode(id, ESCAPED).to_string();
    if escaped.len() <= MAX_NAME_BYTES {
        format!("id-{escaped}")
    } else {
        format!("id.{}", text::hex(&Sha256::digest(id)))
    }
}

/// Creates `folder` and any missing parents. Only their owner can read the new folders, since bans and results name
/// players.
pub(super) fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_name_is_one_safe_name_whatever_the_id() {
        let name = |id, listen: &str| folder_name(id, listen.parse().unwrap(), 1);
        assert_eq!(name(None, "[::]:7777"), "listen-__-7777");
        assert_eq!(name(None, "10.0.0.5:7778"), "listen-10.0.0.5-7778");
        assert_eq!(name(Some("eu-1"), "[::]:7777"), "id-eu-1");
        assert_eq!(name(Some("../a\\b"), "[::]:7777"), "id-%2E%2E%2Fa%5Cb");
        assert_eq!(name(Some(&"é".repeat(200)), "[::]:7777").len(), "id.".len() + 64);
    }
}
