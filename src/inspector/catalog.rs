//! Finds the match recordings that the inspector (the web page that plays recordings back) can choose from, and caches
//! the few that were used last. Listing a recording reads only its header. The whole recording is replayed when a
//! request first asks for it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::inspection::Inspection;
use crate::mode::Modes;
use crate::recording::{OpenError, Reader};

/// The most files that are listed.
const MAX_MATCHES: usize = 10_000;
const MAX_CACHED_MATCHES: usize = 3;

/// A replayed and indexed recording that is read from a file.
pub(super) type FileInspection = Inspection<BufReader<File>>;

/// One entry in the page's list of matches.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct MatchListing {
    /// The match's name in links. The name is the match's id, followed by a number if an earlier file has the same id.
    key: String,
    /// The name of the room in which the match was played.
    room: String,
    /// The date and time at which the match started, as text that sorts in order of time.
    started: String,
    /// Whether the file is still being written, or was never completed.
    is_unfinished: bool,
    #[serde(skip)]
    path: PathBuf,
}

/// A recording that has been replayed and indexed.
struct CachedMatch {
    key: String,
    /// The file's length when it was opened.
    file_bytes: u64,
    inspection: FileInspection,
}

/// The recordings that were found in a set of files and folders.
pub(crate) struct Catalog {
    /// The files and folders in which to look for recordings.
    sources: Vec<PathBuf>,
    /// The game modes, which know how to replay their own recordings.
    modes: Modes,
    /// For each file, its listing or the reason why it cannot be read. These listings have the bare match id as `key`.
    by_path: BTreeMap<PathBuf, Result<MatchListing, String>>,
    /// The readable recordings with unique keys, newest first.
    listed: Vec<MatchListing>,
    /// The open recordings, most recently used first.
    cache: VecDeque<CachedMatch>,
}

impl Catalog {
    /// Creates a catalogue that is empty until `list` scans the `sources`.
    pub(crate) fn new(sources: Vec<PathBuf>, modes: Modes) -> Catalog {
        Catalog { sources, modes, by_path: BTreeMap::new(), listed: Vec::new(), cache: VecDeque::new() }
    }

    /// Scans the sources again, and returns the readable recordings, newest first.
    pub(crate) fn list(&mut self) -> &[MatchListing] {
        let mut previous_scan = std::mem::take(&mut self.by_path);
        let paths: BTreeSet<_> =
            self.sources.iter().flat_map(|source| recording_paths(source)).take(MAX_MATCHES).collect();
        for path in paths {
            let listed = previous_scan.remove(&path).filter(Result::is_ok);
            let listed =
                listed.unwrap_or_else(|| read_listing(&path).map_err(|error| format!("{}: {error}", path.display())));
            self.by_path.insert(path, listed);
        }
        self.listed = self.by_path.values().flatten().cloned().collect();
        // Among files with the same start time, the shorter path comes first, so `ID.mcap` precedes `ID.2.mcap`.
        self.listed.sort_by_key(|listing| (std::cmp::Reverse(listing.started.clone()), listing.path.as_os_str().len()));
        let mut counts = BTreeMap::<String, u32>::new();
        for listed in &mut self.listed {
            let count = counts.entry(listed.key.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                listed.key = format!("{}.{count}", listed.key);
            }
        }
        &self.listed
    }

    /// Returns an error message for each file that the last scan could not read.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &str> {
        self.by_path.values().filter_map(|listing| listing.as_ref().err()).map(String::as_str)
    }

    /// Scans the sources again, and drops the match `key` (by default the newest) from the cache if its file's length
    /// has changed. The next [`get`](Self::get) then reads the file again.
    pub(super) fn reload_if_changed(&mut self, key: Option<&str>) {
        let Some(listed) = self.list().iter().find(|listing| key.is_none_or(|key| key == listing.key)).cloned() else {
            return;
        };
        let length = fs::metadata(&listed.path).map_or(0, |metadata| metadata.len());
        self.cache.retain(|cached| cached.key != listed.key || cached.file_bytes == length);
    }

    /// Returns the match `key`, or the newest match if `key` is `None`, replaying its file unless it is cached. Returns
    /// `Ok(None)` if no such match is listed. An error message names the file.
    pub(crate) fn get(&mut self, key: Option<&str>) -> Result<Option<&mut FileInspection>, String> {
        let Some(MatchListing { key, path, .. }) =
            self.listed.iter().find(|listing| key.is_none_or(|key| key == listing.key))
        else {
            return Ok(None);
        };
        let position = self.cache.iter().position(|cached| cached.key == *key);
        let cached = position.and_then(|position| self.cache.remove(position));
        let open = || -> Result<CachedMatch, OpenError> {
            let file = File::open(path)?;
            let file_bytes = file.metadata()?.len();
            let inspection = Inspection::open(BufReader::new(file), &self.modes)?;
            Ok(CachedMatch { key: key.clone(), file_bytes, inspection })
        };
        let entry = cached.map_or_else(open, Ok).map_err(|error| format!("{}: {error}", path.display()))?;
        self.cache.truncate(MAX_CACHED_MATCHES - 1);
        self.cache.push_front(entry);
        Ok(self.cache.front_mut().map(|cached| &mut cached.inspection))
    }
}

/// Returns the recordings in the folder `source`, newest first. If `source` is not a folder, returns that one file.
fn recording_paths(source: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(source) else {
        // A `.part` file loses that suffix when its match ends, so the renamed file takes its place.
        let finished = source.to_str().and_then(|path| path.strip_suffix(".part")).map(Path::new);
        return vec![finished.filter(|path| !source.exists() && path.exists()).unwrap_or(source).into()];
    };
    let is_recording = |path: &PathBuf| [".mcap", ".mcap.part"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let mut newest = BTreeSet::new();
    for path in entries.flatten().map(|entry| entry.path()).filter(is_recording) {
        newest.insert((fs::metadata(&path).and_then(|metadata| metadata.modified()).ok(), path));
        if newest.len() > MAX_MATCHES {
            newest.pop_first();
        }
    }
    newest.into_iter().rev().map(|(_, path)| path).collect()
}

/// Reads the header of the file at `path`, and returns the file's listing.
fn read_listing(path: &Path) -> Result<MatchListing, OpenError> {
    if !fs::metadata(path)?.is_file() {
        return Err(
            io::Error::other("it is not a file; give the .mcap files that --record wrote, or their folder").into()
        );
    }
    let header = Reader::read_header(BufReader::new(File::open(path)?))?;
    let is_unfinished = path.extension().is_some_and(|extension| extension == "part");
    Ok(MatchListing {
        key: header.match_id,
        room: header.room,
        started: header.started,
        is_unfinished,
        path: path.into(),
    })
}
