//! Replaces files so that the change survives a power cut, and so that a symbolic link stays a link.
//!
//! The server uses these functions for the files that must outlast a restart: its bans and other state, the match
//! results that it has yet to deliver, and its TLS certificate.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The most symbolic links to follow in one path. Linux has the same limit.
const MAX_LINKS: usize = 40;

/// Returns the absolute path of the file that `path` leads to, which need not exist yet. Rename a new file to that
/// path, since a rename to `path` itself would replace the link.
pub(crate) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

/// Renames a file within its folder, and waits until the new name is on the disk.
pub(crate) fn rename_durably(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    sync_folder_of(to)
}

/// Waits until the folder that holds `file` has its directory entries on the disk.
#[cfg(unix)]
pub(crate) fn sync_folder_of(file: &Path) -> io::Result<()> {
    match fs::File::open(file.with_file_name(".")).and_then(|folder| folder.sync_all()) {
        // Some network file systems cannot sync a folder, and a folder may be writable without being readable.
        Err(error) if is_unavailable(&error) => Ok(()),
        outcome => outcome,
    }
}

/// Returns whether `error` means that this folder cannot be synced at all, as opposed to a failed write.
#[cfg(unix)]
fn is_unavailable(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported | io::ErrorKind::PermissionDenied)
}

/// Does nothing, since Windows has no call that syncs a folder.
#[cfg(not(unix))]
pub(crate) fn sync_folder_of(_: &Path) -> io::Result<()> {
    Ok(())
}
