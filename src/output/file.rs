//! An append-only file that copes with log rotation.
//!
//! The thread that writes a file of JSON lines, such as the log of shots or of match results, checks before each batch
//! whether the file has been renamed, deleted or truncated. If so, the writer opens the path again.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// A destination for lines. Tests replace the real file with a fake disk.
pub(super) trait Sink: Write + Send + 'static {
    /// Opens the destination again if it has been replaced or truncated, or if `force` is true. After reopening,
    /// returns whether the destination ends in the middle of a line. Returns `None` if nothing was reopened. A
    /// destination that is not a regular file, such as a pipe, is never reopened.
    fn reopen_if_rotated(&mut self, force: bool) -> Option<bool> {
        let _ = force;
        None
    }

    /// Returns whether the destination has been deleted, so that nobody can read what is written there.
    fn is_deleted(&self) -> bool {
        false
    }
}

/// A file that is open for appending, and that follows its path when the file at that path changes.
pub(super) struct RotatableFile {
    path: PathBuf,
    file: File,
    /// The file's length after the last write. Only a truncation makes the file shorter than this.
    len: u64,
    /// Whether the last attempt to reopen failed. A series of failures is logged only once.
    is_reopen_failing: bool,
}

impl RotatableFile {
    /// Opens `path` for appending, and creates the file if necessary.
    pub(super) fn open(path: &Path) -> io::Result<RotatableFile> {
        let file = File::options().append(true).create(true).open(path)?;
        // A game that embeds the server may change its working directory later.
        Ok(RotatableFile {
            path: std::path::absolute(path)?,
            len: file.metadata()?.len(),
            file,
            is_reopen_failing: false,
        })
    }

    /// Returns whether the file has content that does not end in a newline.
    pub(super) fn ends_mid_line(&self) -> bool {
        let last_byte = || {
            let (mut file, mut last) = (File::open(&self.path)?, [0]);
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last).map(|()| last)
        };
        // A pipe has no length. Opening a pipe for reading would take bytes that are meant for the pipe's reader.
        self.len > 0 && last_byte().is_ok_and(|last| last != *b"\n")
    }
}

impl Sink for RotatableFile {
    fn reopen_if_rotated(&mut self, force: bool) -> Option<bool> {
        let held = self.file.metadata().ok().filter(Metadata::is_file)?;
        let file = self.path.display().to_string();
        if held.len() < std::mem::replace(&mut self.len, held.len()) {
            tracing::warn!(
                file,
                "it was truncated, which loses any line written since it was copied; rotate by renaming"
            );
        } else if !force && is_same_file(&self.path, &held) {
            return None;
        }
        match RotatableFile::open(&self.path) {
            Ok(fresh) => *self = fresh,
            Err(error) => {
                if !std::mem::replace(&mut self.is_reopen_failing, true) {
                    tracing::warn!(file, %error, "cannot reopen it, so lines go to the old file for as long as that exists");
                }
                return None;
            }
        }
        if force || !is_same_file(&self.path, &held) {
            tracing::info!(file, "reopened");
        }
        Some(self.ends_mid_line())
    }

    fn is_deleted(&self) -> bool {
        // A path such as /dev/stdout can lead to an unlinked file that its creator still reads.
        self.file.metadata().is_ok_and(|held| held.is_file() && is_unlinked(&held) && !is_same_file(&self.path, &held))
    }
}

impl Write for RotatableFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&written| self.len += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns whether `path` names the open file whose metadata is `held`.
#[cfg(unix)]
pub(crate) fn is_same_file(path: &Path, held: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|named| (named.dev(), named.ino()) == (held.dev(), held.ino()))
}

/// Returns whether the file has no directory entry left.
#[cfg(unix)]
fn is_unlinked(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) == 0
}

/// Returns whether `path` appears to name the open file whose metadata is `held`, going by creation time and length.
#[cfg(not(unix))]
pub(crate) fn is_same_file(path: &Path, held: &Metadata) -> bool {
    fs::metadata(path).is_ok_and(|named| (named.created().ok(), named.len()) == (held.created().ok(), held.len()))
}

/// Returns true, since the link count is not available. Any file that is not at its path then counts as deleted.
#[cfg(not(unix))]
fn is_unlinked(_: &Metadata) -> bool {
    true
}

/// Writes `bytes` as `write_all` does, and returns the number of bytes written and the error, if any. The function
/// waits and retries if someone else has made the descriptor non-blocking.
pub(super) fn write_until_error(file: &mut impl Write, bytes: &[u8]) -> (usize, Option<io::Error>) {
    let mut written = 0;
    while written < bytes.len() {
        match file.write(&bytes[written..]) {
            Ok(0) => return (written, Some(io::ErrorKind::WriteZero.into())),
            Ok(more) => written += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(super::POLL_INTERVAL),
            Err(error) => return (written, Some(error)),
        }
    }
    (written, None)
}
