//! A file that is appended to by its name, whatever a log rotator does to it.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// Where lines go.
pub(super) trait Sink: Write + Send + 'static {
    /// Opens it afresh if it has been replaced, or if `regardless`. If it now ends differently, returns whether that is
    /// in the middle of a line.
    fn follow(&mut self, regardless: bool) -> Option<bool> {
        let _ = regardless;
        None
    }

    /// Whether what is written to it can no longer be read by anyone.
    fn is_deleted(&self) -> bool {
        false
    }
}

pub(super) struct NamedFile {
    path: PathBuf,
    file: File,
    /// Its length after the last write. Only a truncation makes it shorter.
    len: u64,
    is_failing: bool,
}

impl NamedFile {
    pub(super) fn open(path: &Path) -> io::Result<NamedFile> {
        let file = File::options().append(true).create(true).open(path)?;
        // A game that hosts the server may change its working directory later.
        Ok(NamedFile { path: std::path::absolute(path)?, len: file.metadata()?.len(), file, is_failing: false })
    }

    pub(super) fn ends_mid_line(&self) -> bool {
        let last_byte = || {
            let (mut file, mut last) = (File::open(&self.path)?, [0]);
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last).map(|()| last)
        };
        // A pipe has no length, and to open it for reading would take what is meant for its reader.
        self.len > 0 && last_byte().is_ok_and(|last| last != *b"\n")
    }
}

impl Sink for NamedFile {
    fn follow(&mut self, regardless: bool) -> Option<bool> {
        let (held, file) = (self.file.metadata().ok().filter(Metadata::is_file)?, self.path.display().to_string());
        if held.len() < std::mem::replace(&mut self.len, held.len()) {
            tracing::warn!(
                file,
                "it was truncated, which loses any line written since it was copied; rotate by renaming"
            );
        } else if !regardless && is_at(&self.path, &held) {
            return None;
        }
        match NamedFile::open(&self.path) {
            Ok(fresh) => *self = fresh,
            Err(error) => {
                if !std::mem::replace(&mut self.is_failing, true) {
                    tracing::warn!(file, %error, "cannot reopen it, so lines go to the old file for as long as that exists");
                }
                return None;
            }
        }
        if regardless || !is_at(&self.path, &held) {
            tracing::info!(file, "reopened");
        }
        Some(self.ends_mid_line())
    }

    fn is_deleted(&self) -> bool {
        // A name such as /dev/stdout can lead to a file that has no other, and that whoever made it still reads.
        self.file.metadata().is_ok_and(|held| held.is_file() && has_no_name(&held) && !is_at(&self.path, &held))
    }
}

impl Write for NamedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&written| self.len += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether `path` names the file that is `held` open.
#[cfg(unix)]
pub(crate) fn is_at(path: &Path, held: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|named| (named.dev(), named.ino()) == (held.dev(), held.ino()))
}

#[cfg(unix)]
fn has_no_name(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) == 0
}

#[cfg(not(unix))]
pub(crate) fn is_at(path: &Path, held: &Metadata) -> bool {
    fs::metadata(path).is_ok_and(|named| (named.created().ok(), named.len()) == (held.created().ok(), held.len()))
}

/// There is no telling, so any file that has lost its name is taken for deleted.
#[cfg(not(unix))]
fn has_no_name(_: &Metadata) -> bool {
    true
}

/// As `write_all`, but it also says how far it got. It waits for a descriptor that someone else has made non-blocking.
pub(super) fn write_most(file: &mut impl Write, bytes: &[u8]) -> (usize, Option<io::Error>) {
    let mut written = 0;
    while written < bytes.len() {
        match file.write(&bytes[written..]) {
            Ok(0) => return (written, Some(io::ErrorKind::WriteZero.into())),
            Ok(more) => written += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(super::POLL),
            Err(error) => return (written, Some(error)),
        }
    }
    (written, None)
}
