//! Manages the directory of recordings for the thread that writes them. The [`Store`] chooses file names, tracks the
//! directory's size against its cap, and evicts the oldest recordings if the config allows that. A file is named
//! `MATCH_ID.mcap.part` while it is being written, and `MATCH_ID.mcap` once it is complete.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use prometheus_client::metrics::counter::Counter;

use super::PROFILE;

const COMPLETE_SUFFIX: &str = ".mcap";
const PART_SUFFIX: &str = ".part";
/// How often a full directory is scanned again, to see whether files have been removed.
const RESCAN_INTERVAL: Duration = Duration::from_secs(1);
/// How long an incomplete file must go unmodified before it may be evicted. A newer file may belong to another server.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);
/// How many names `create` tries for one match before it fails.
const MAX_FILES_PER_MATCH_ID: u32 = 1000;

/// The cap on the total size of the recordings in a directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) max_bytes: u64,
    /// Whether the oldest recordings are deleted to make room.
    pub(crate) evict: bool,
}

/// A directory of recordings, and a running count of its size.
pub(super) struct Store {
    directory: PathBuf,
    limits: Limits,
    /// The projected size in bytes of each file that is being written, keyed by the file's final name.
    open_files: BTreeMap<String, u64>,
    /// The total size of the open files and of the other recordings in the directory.
    used_bytes: u64,
    /// The time of the last scan, if that scan failed to find room.
    found_full_at: Option<Instant>,
    /// The metric that counts evicted files.
    evicted: Counter,
}

impl Store {
    /// Creates `directory` if necessary, checks that it is writable, and measures the recordings in it.
    pub(super) fn open(directory: &Path, limits: Limits, evicted: Counter) -> io::Result<Store> {
        fs::create_dir_all(directory)?;
        let probe = directory.join(format!(".tickback-{}", std::process::id()));
        File::create(&probe)?;
        // Another archive in this process may have removed the probe file already.
        let _ = fs::remove_file(probe);
        let mut store = Store {
            directory: directory.into(),
            limits,
            open_files: BTreeMap::new(),
            used_bytes: 0,
            found_full_at: None,
            evicted,
        };
        store.scan()?;
        Ok(store)
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// Returns whether `bytes` more fit under the cap, after evicting the oldest recordings if that is needed and
    /// allowed. The bytes are not reserved: `update_size` counts them. A directory that was found full is not scanned
    /// again within `RESCAN_INTERVAL`.
    pub(super) fn make_room(&mut self, bytes: u64) -> bool {
        let fits = |store: &Store, bytes: u64| store.used_bytes.saturating_add(bytes) <= store.limits.max_bytes;
        if fits(self, bytes) || self.found_full_at.is_some_and(|time| time.elapsed() < RESCAN_INTERVAL) {
            return fits(self, bytes);
        }
        let mut closed = self.scan().unwrap_or_default();
        // Nothing is deleted for a write that would not fit even after every closed file had gone.
        if self.limits.evict && self.open_files.values().sum::<u64>() + bytes <= self.limits.max_bytes {
            closed.sort_unstable();
            // Freeing an extra 1% of the cap avoids a scan for every write that follows.
            let wanted = bytes + self.limits.max_bytes / 100;
            for (modified, path, len) in closed {
                if !fits(self, wanted) && may_evict(&path, modified) && fs::remove_file(&path).is_ok() {
                    tracing::info!(file = %path.display(), "evicted a recording");
                    self.evicted.inc();
                    self.used_bytes -= len;
                }
            }
        }
        self.found_full_at = (!fits(self, bytes)).then(Instant::now);
        self.found_full_at.is_none()
    }

    /// Creates a `.part` file for the match, and returns the file's final name and the file. If the name is taken, a
    /// number is added to the name, so no existing file is replaced.
    pub(super) fn create(&mut self, match_id: &str) -> io::Result<(String, File)> {
        let sanitise = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let stem: String = match_id.chars().take(128).map(sanitise).collect();
        for count in 1..=MAX_FILES_PER_MATCH_ID {
            let name = if count == 1 {
                format!("{stem}{COMPLETE_SUFFIX}")
            } else {
                format!("{stem}.{count}{COMPLETE_SUFFIX}")
            };
            if self.directory.join(&name).exists() {
                continue;
            }
            match File::create_new(self.part_path(&name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return Ok((name, created?)),
            }
        }
        Err(io::Error::other(format!("{MAX_FILES_PER_MATCH_ID} files are named after this match already")))
    }

    /// Records that the open file `name` is projected to take `bytes`, and returns the growth in bytes.
    pub(super) fn update_size(&mut self, name: &str, bytes: u64) -> u64 {
        let before = self.open_files.insert(name.into(), bytes).unwrap_or(0);
        self.used_bytes = (self.used_bytes + bytes).saturating_sub(before);
        bytes.saturating_sub(before)
    }

    /// Renames the `.part` file to its final `name`, in a way that survives a crash.
    pub(super) fn complete(&self, name: &str) -> io::Result<()> {
        crate::disk::rename_durably(&self.part_path(name), &self.directory.join(name))
    }

    /// Stops tracking the file `name` as open, whether or not it is complete, and counts its real size from here on.
    pub(super) fn close(&mut self, name: &str) {
        let file = fs::metadata(self.directory.join(name)).or_else(|_| fs::metadata(self.part_path(name)));
        self.update_size(name, file.map_or(0, |file| file.len()));
        self.open_files.remove(name);
        self.found_full_at = None;
    }

    fn part_path(&self, name: &str) -> PathBuf {
        self.directory.join(format!("{name}{PART_SUFFIX}"))
    }

    /// Measures the directory again. Returns the modification time, path and size of each recording that is not open.
    fn scan(&mut self) -> io::Result<Vec<(SystemTime, PathBuf, u64)>> {
        let is_closed_recording = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            let name = name.to_str().map_or("", |name| name.strip_suffix(PART_SUFFIX).unwrap_or(name));
            name.ends_with(COMPLETE_SUFFIX) && !self.open_files.contains_key(name)
        };
        let describe = |entry: fs::DirEntry| {
            let file = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((file.modified().ok()?, entry.path(), file.len()))
        };
        let entries = fs::read_dir(&self.directory)?.flatten();
        let closed: Vec<_> = entries.filter(is_closed_recording).filter_map(describe).collect();
        self.used_bytes = closed.iter().map(|(.., len)| len).chain(self.open_files.values()).sum();
        Ok(closed)
    }
}

/// Returns whether the file may be deleted: it must be a tickback recording, and either complete or abandoned.
fn may_evict(path: &Path, modified: SystemTime) -> bool {
    let complete = path.to_string_lossy().ends_with(COMPLETE_SUFFIX);
    // A recording is an MCAP file whose profile is `PROFILE`. The profile's name follows the magic bytes, the header
    // record's opcode and length, and the name's length.
    const PROFILE_AT: usize = 8 + 9 + 4;
    let mut start = [0; PROFILE_AT + PROFILE.len()];
    (complete || modified.elapsed().is_ok_and(|age| age >= ABANDONED_AFTER))
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start.starts_with(mcap::MAGIC)
        && start.ends_with(PROFILE.as_bytes())
}
