//! The recordings that the page can choose from. Each is replayed when it is first asked for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::inspection::Inspection;
use crate::mode::Modes;
use crate::recording::{OpenError, Reader};

const MAX_MATCHES: usize = 10_000;
const MAX_OPEN: usize = 3;

pub(super) type Opened = Inspection<BufReader<File>>;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Listed {
    /// Its name in links: its id, and a number if an earlier file has the same.
    key: String,
    room: String,
    started: String,
    /// Whether its file is still being written, or was never completed.
    is_unfinished: bool,
    #[serde(skip)]
    path: PathBuf,
}

pub(crate) struct Catalog {
    /// Files, and folders of them.
    sources: Vec<PathBuf>,
    modes: Modes,
    /// By path, with its match's id as its key; or else why it cannot be read.
    seen: BTreeMap<PathBuf, Result<Listed, String>>,
    /// Newest first.
    listed: Vec<Listed>,
    /// Each with its key and its file's length. The first was used last.
    open: VecDeque<(String, u64, Opened)>,
}

impl Catalog {
    pub(crate) fn new(sources: Vec<PathBuf>, modes: Modes) -> Catalog {
        Catalog { sources, modes, seen: BTreeMap::new(), listed: Vec::new(), open: VecDeque::new() }
    }

    /// Looks for files again.
    pub(crate) fn list(&mut self) -> &[Listed] {
        let mut before = std::mem::take(&mut self.seen);
        let paths: BTreeSet<_> = self.sources.iter().flat_map(|source| files_of(source)).take(MAX_MATCHES).collect();
        for path in paths {
            let listed = before.remove(&path).filter(Result::is_ok);
            let listed = listed.unwrap_or_else(|| peek(&path).map_err(|error| format!("{}: {error}", path.display())));
            self.seen.insert(path, listed);
        }
        self.listed = self.seen.values().flatten().cloned().collect();
        // `ID.mcap` comes before `ID.2.mcap`.
        self.listed.sort_by_key(|it| (std::cmp::Reverse(it.started.clone()), it.path.as_os_str().len()));
        let mut counts = BTreeMap::<String, u32>::new();
        for listed in &mut self.listed {
            let count = counts.entry(listed.key.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                listed.key = format!("{}.{count}", listed.key);
            }
        }
        &self.listed
    }

    /// Why each file that was left out of the last list was.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &str> {
        self.seen.values().filter_map(|it| it.as_ref().err()).map(String::as_str)
    }

    /// Forgets what it has read of a match whose file has grown.
    pub(super) fn refresh(&mut self, key: Option<&str>) {
        let Some(listed) = self.list().iter().find(|it| key.is_none_or(|key| key == it.key)).cloned() else { return };
        let length = fs::metadata(&listed.path).map_or(0, |it| it.len());
        self.open.retain(|(key, read, _)| *key != listed.key || *read == length);
    }

    /// The match of `key`, or with none the newest. An error names its file.
    pub(crate) fn get(&mut self, key: Option<&str>) -> Result<Option<&mut Opened>, String> {
        let Some(Listed { key, path, .. }) = self.listed.iter().find(|it| key.is_none_or(|key| key == it.key)) else {
            return Ok(None);
        };
        let known = self.open.iter().position(|(other, ..)| other == key).and_then(|place| self.open.remove(place));
        let open = || {
            let file = File::open(path)?;
            Ok::<_, OpenError>((
                key.clone(),
                file.metadata()?.len(),
                Inspection::open(BufReader::new(file), &self.modes)?,
            ))
        };
        let entry = known.map_or_else(open, Ok).map_err(|error| format!("{}: {error}", path.display()))?;
        self.open.truncate(MAX_OPEN - 1);
        self.open.push_front(entry);
        Ok(self.open.front_mut().map(|(.., opened)| opened))
    }
}

fn files_of(source: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(source) else {
        // A match that was being played has ended since.
        let finished = source.to_str().and_then(|path| path.strip_suffix(".part")).map(Path::new);
        return vec![finished.filter(|it| !source.exists() && it.exists()).unwrap_or(source).into()];
    };
    let is_recording = |path: &PathBuf| [".mcap", ".mcap.part"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let mut newest = BTreeSet::new();
    for path in entries.flatten().map(|entry| entry.path()).filter(is_recording) {
        newest.insert((fs::metadata(&path).and_then(|it| it.modified()).ok(), path));
        if newest.len() > MAX_MATCHES {
            newest.pop_first();
        }
    }
    newest.into_iter().rev().map(|(_, path)| path).collect()
}

fn peek(path: &Path) -> Result<Listed, OpenError> {
    if !fs::metadata(path)?.is_file() {
        return Err(
            io::Error::other("it is not a file; give the .mcap files that --record wrote, or their folder").into()
        );
    }
    let header = Reader::peek(BufReader::new(File::open(path)?))?;
    let is_unfinished = path.extension().is_some_and(|extension| extension == "part");
    Ok(Listed { key: header.match_id, room: header.room, started: header.started, is_unfinished, path: path.into() })
}
