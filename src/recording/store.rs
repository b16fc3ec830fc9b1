//! The directory of recordings: their names, and the cap on their size.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use prometheus_client::metrics::counter::Counter;

use super::PROFILE;

const COMPLETE: &str = ".mcap";
const PART: &str = ".part";
/// While the cap is reached, the directory is read this often, to see whether files have been taken away.
const RESCAN_INTERVAL: Duration = Duration::from_secs(1);
/// An incomplete file that is younger than this may be another server's.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);
const MAX_NAMESAKES: u32 = 1000;

/// How much a directory may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) max_bytes: u64,
    /// Whether the oldest recordings are deleted to make room.
    pub(crate) evict: bool,
}

pub(super) struct Store {
    directory: PathBuf,
    limits: Limits,
    /// What each file that is being written will come to, by its final name.
    open: BTreeMap<String, u64>,
    /// Those, and the other recordings in the directory.
    used_bytes: u64,
    /// When a scan last failed to find room.
    found_full: Option<Instant>,
    evicted: Counter,
}

impl Store {
    pub(super) fn open(directory: &Path, limits: Limits, evicted: Counter) -> io::Result<Store> {
        fs::create_dir_all(directory)?;
        let probe = directory.join(format!(".tickback-{}", std::process::id()));
        File::create(&probe)?;
        // Another archive of this process may have removed it already.
        let _ = fs::remove_file(probe);
        let (directory, open) = (directory.into(), BTreeMap::new());
        let mut store = Store { directory, limits, open, used_bytes: 0, found_full: None, evicted };
        store.scan()?;
        Ok(store)
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// Whether `bytes` more fit under the cap, after any evictions that are allowed.
    pub(super) fn make_room(&mut self, bytes: u64) -> bool {
        let fits = |store: &Store, bytes: u64| store.used_bytes.saturating_add(bytes) <= store.limits.max_bytes;
        if fits(self, bytes) || self.found_full.is_some_and(|then| then.elapsed() < RESCAN_INTERVAL) {
            return fits(self, bytes);
        }
        let mut closed = self.scan().unwrap_or_default();
        // Nothing is deleted for a segment that would not fit even then.
        if self.limits.evict && self.open.values().sum::<u64>() + bytes <= self.limits.max_bytes {
            closed.sort_unstable();
            // The slack saves a scan for every segment that follows.
            let wanted = bytes + self.limits.max_bytes / 100;
            for (modified, path, len) in closed {
                if !fits(self, wanted) && may_evict(&path, modified) && fs::remove_file(&path).is_ok() {
                    tracing::info!(file = %path.display(), "evicted a recording");
                    self.evicted.inc();
                    self.used_bytes -= len;
                }
            }
        }
        self.found_full = (!fits(self, bytes)).then(Instant::now);
        self.found_full.is_none()
    }

    /// A new incomplete file, and the name that it will have. It never replaces another.
    pub(super) fn create(&mut self, match_id: &str) -> io::Result<(String, File)> {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let stem: String = match_id.chars().take(128).map(plain).collect();
        for count in 1..=MAX_NAMESAKES {
            let name = if count == 1 { format!("{stem}{COMPLETE}") } else { format!("{stem}.{count}{COMPLETE}") };
            if self.directory.join(&name).exists() {
                continue;
            }
            match File::create_new(self.part(&name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return Ok((name, created?)),
            }
        }
        Err(io::Error::other(format!("{MAX_NAMESAKES} files are named after this match already")))
    }

    /// Notes what an open file will come to, and returns how much that has grown.
    pub(super) fn resize(&mut self, name: &str, bytes: u64) -> u64 {
        let before = self.open.insert(name.into(), bytes).unwrap_or(0);
        self.used_bytes = (self.used_bytes + bytes).saturating_sub(before);
        bytes.saturating_sub(before)
    }

    /// Gives a file its final name.
    pub(super) fn complete(&self, name: &str) -> io::Result<()> {
        crate::disk::rename_durably(&self.part(name), &self.directory.join(name))
    }

    /// Nothing more will be written to a file, complete or not.
    pub(super) fn close(&mut self, name: &str) {
        let file = fs::metadata(self.directory.join(name)).or_else(|_| fs::metadata(self.part(name)));
        self.resize(name, file.map_or(0, |file| file.len()));
        self.open.remove(name);
        self.found_full = None;
    }

    fn part(&self, name: &str) -> PathBuf {
        self.directory.join(format!("{name}{PART}"))
    }

    /// Counts the directory again, and returns the age, path and length of each file that is not being written.
    fn scan(&mut self) -> io::Result<Vec<(SystemTime, PathBuf, u64)>> {
        let is_closed_recording = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            let name = name.to_str().map_or("", |name| name.strip_suffix(PART).unwrap_or(name));
            name.ends_with(COMPLETE) && !self.open.contains_key(name)
        };
        let describe = |entry: fs::DirEntry| {
            let file = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((file.modified().ok()?, entry.path(), file.len()))
        };
        let entries = fs::read_dir(&self.directory)?.flatten();
        let closed: Vec<_> = entries.filter(is_closed_recording).filter_map(describe).collect();
        self.used_bytes = closed.iter().map(|(.., len)| len).chain(self.open.values()).sum();
        Ok(closed)
    }
}

/// Only a recording of ours is deleted, and only one that nobody is writing.
fn may_evict(path: &Path, modified: SystemTime) -> bool {
    let complete = path.to_string_lossy().ends_with(COMPLETE);
    // The magic, the header record's opcode and length, and its profile's length.
    const PROFILE_AT: usize = 8 + 9 + 4;
    let mut start = [0; PROFILE_AT + PROFILE.len()];
    (complete || modified.elapsed().is_ok_and(|age| age >= ABANDONED_AFTER))
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start.starts_with(mcap::MAGIC)
        && start.ends_with(PROFILE.as_bytes())
}
