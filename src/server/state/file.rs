//! The file in which a ledger outlives its server. `docs/matches.md` specifies it.
//!
//! A thread of its own appends each change. It keeps its own copy of the ledger, so that it can write the file afresh,
//! when that has grown stale or has failed, without holding a lock that a connection needs.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use prometheus_client::metrics::counter::Counter;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::disk;
use crate::encoding::decode_text;
use crate::net::WallClock;
use crate::output::{is_at, wait_until};
use crate::protocol::text;
use crate::server::ledger::{Ban, Entry, Ledger, MAX_BANS, MAX_SPENT_TOKENS};

const VERSION: u32 = 1;
const QUEUE_ENTRIES: usize = 16_384;
const MAX_LINE_BYTES: u64 = 4096;
/// The file is written afresh once it has this many lines more than twice what it needs.
const SLACK_LINES: usize = 1024;
/// How often an idle thread sees to a file that has failed, or has been taken away.
const RETRY_EVERY: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Header { tickback_state: u32 },
    Ban { ban: Arc<str>, until_s: Option<i64>, reason: String },
    Pardon { pardon: Arc<str> },
    Spent { spent: String, expires_s: i64 },
}

impl From<Entry> for Line {
    fn from(entry: Entry) -> Line {
        match entry {
            Entry::Ban(ban, Ban { until_s, reason }) => Line::Ban { ban, until_s, reason },
            Entry::Pardon(pardon) => Line::Pardon { pardon },
            Entry::Spent((expires_s, hash)) => Line::Spent { spent: STANDARD.encode(hash), expires_s },
        }
    }
}

impl Line {
    fn into_entry(self) -> Option<Entry> {
        Some(match self {
            Line::Header { .. } => return None,
            Line::Ban { ban, until_s, reason } => Entry::Ban(ban, Ban { until_s, reason: text::reason(&reason) }),
            Line::Pardon { pardon } => Entry::Pardon(pardon),
            Line::Spent { spent, expires_s } => {
                Entry::Spent((expires_s, STANDARD.decode(spent).ok()?.try_into().ok()?))
            }
        })
    }
}

/// An entry, and who is to be told once it is on the disk. `None` ends the thread.
type Job = Option<(Entry, oneshot::Sender<()>)>;

pub(in crate::server) struct StateFile {
    jobs: SyncSender<Job>,
    lost: Counter,
    thread: JoinHandle<()>,
}

impl StateFile {
    /// Reads the file or makes it, and proves that it can be written. `path` must not be a symbolic link, since the file
    /// is replaced by renaming. The error's kind is `ResourceBusy` if another server has the file.
    pub(super) fn open(path: &Path, lost: Counter) -> io::Result<(StateFile, Ledger)> {
        let exists = path.exists();
        if exists && !path.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut writer = Writer {
            path: path.to_owned(),
            ledger: Ledger::default(),
            file: None,
            lines: 0,
            lost: lost.clone(),
            lock: None,
        };
        // A full disk must not keep a server from enforcing the bans that it has already saved.
        let can_wait = |error: &io::Error| exists && is_disk_full(error);
        writer.lock().or_else(|error| if can_wait(&error) { Ok(()) } else { Err(error) })?;
        writer.ledger = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ledger::default(),
            file => read(BufReader::new(file?))?,
        };
        match writer.rewrite() {
            Err(error) if can_wait(&error) => writer.report_failure(&error),
            outcome => outcome?,
        }
        let ((jobs, queue), ledger) = (sync_channel(QUEUE_ENTRIES), writer.ledger.clone());
        let thread = std::thread::Builder::new().name("tickback-state".into()).spawn(move || writer.run(&queue))?;
        Ok((StateFile { jobs, lost, thread }, ledger))
    }

    /// Never waits. The receiver hears once the entry is on the disk, and is closed if that failed.
    pub(in crate::server) fn save(&self, entry: Entry) -> oneshot::Receiver<()> {
        let (tell, saved) = oneshot::channel();
        if self.jobs.try_send(Some((entry, tell))).is_err() {
            self.lost.inc();
        }
        saved
    }

    pub(in crate::server) fn close(&self, deadline: Instant) {
        // It keeps asking, since the queue may be full.
        let is_done = || self.jobs.try_send(None).is_err() && self.thread.is_finished();
        if !wait_until(Some(deadline.max(Instant::now() + RETRY_EVERY)), is_done) {
            tracing::error!("the state file is not taking writes, so its last bans and spent tokens may be lost");
        }
    }
}

#[cfg(any(fuzzing, test))]
pub(crate) fn entries_of_state_file(bytes: &[u8]) -> usize {
    read(bytes).map_or(0, |ledger| ledger.len())
}

fn read(mut file: impl BufRead) -> io::Result<Ledger> {
    let (mut ledger, mut has_header, mut bytes) = (Ledger::default(), false, Vec::new());
    for number in 1u64.. {
        bytes.clear();
        if file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let decoded = decode_text(&bytes);
        let text = decoded.text.trim_ascii();
        let problem = match serde_json::from_str(text).ok().filter(|_| decoded.is_utf8 && !decoded.is_malformed) {
            _ if text.is_empty() => continue,
            Some(Line::Header { tickback_state: ..=VERSION }) => {
                has_header = true;
                continue;
            }
            Some(Line::Header { .. }) => "is from a newer tickback",
            _ if !has_header => "is not the start of a state file in UTF-8",
            line => match line.and_then(Line::into_entry) {
                Some(_) if ledger.len() > 2 * (MAX_BANS + MAX_SPENT_TOKENS) => "is more than a server can hold",
                Some(entry) => {
                    ledger.apply(entry);
                    continue;
                }
                None if !bytes.ends_with(b"\n") && file.fill_buf()?.is_empty() => {
                    tracing::warn!(line = number, "the state file's last line was cut short, and is left out");
                    break;
                }
                None => "is no ban, pardon or spent token; mend it or remove it",
            },
        };
        return Err(io::Error::other(format!("line {number} {problem}")));
    }
    Ok(ledger)
}

struct Writer {
    path: PathBuf,
    ledger: Ledger,
    /// `None` after a failure, when the file may lack anything.
    file: Option<File>,
    lines: usize,
    lost: Counter,
    /// `None` only while the disk is too full for the lock's file. Nothing is written until the lock is held.
    lock: Option<File>,
}

impl Writer {
    fn run(mut self, queue: &Receiver<Job>) {
        let mut is_open = true;
        while is_open {
            let first = match queue.recv_timeout(RETRY_EVERY) {
                Err(RecvTimeoutError::Timeout) => None,
                first => Some(first.unwrap_or(None)),
            };
            let jobs: Vec<Job> = first.into_iter().chain(queue.try_iter().take(QUEUE_ENTRIES)).collect();
            is_open = jobs.iter().all(Option::is_some);
            let (entries, askers): (Vec<_>, Vec<_>) = jobs.into_iter().flatten().unzip();
            let was_whole = self.file.is_some();
            match self.write(entries) {
                Ok(()) => askers.into_iter().for_each(|asker| _ = asker.send(())),
                Err(error) => {
                    self.lost.inc_by(askers.len() as u64);
                    if was_whole {
                        self.report_failure(&error);
                    }
                }
            }
        }
    }

    fn report_failure(&self, error: &io::Error) {
        tracing::error!(file = %self.path.display(), %error, "cannot save; it is tried again each second");
    }

    /// Locks a file beside the state file, since a lock on the state file itself would be lost when that is replaced.
    fn lock(&mut self) -> io::Result<()> {
        if self.lock.is_some() {
            return Ok(());
        }
        // Windows cannot lock a file that is open only for appending.
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.path.with_added_extension("lock"))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let problem = "another server is using it; give each its own `server.id` or state file";
                return Err(io::Error::new(io::ErrorKind::ResourceBusy, problem));
            }
            Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => {
                tracing::warn!(file = %self.path.display(), "its file system has no locks, so let no other server use it");
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
        self.lock = Some(file);
        Ok(())
    }

    fn write(&mut self, entries: Vec<Entry>) -> io::Result<()> {
        entries.iter().for_each(|entry| self.ledger.apply(entry.clone()));
        self.ledger.forget_expired_tokens(WallClock::Real.now_s());
        self.lines += entries.len();
        let is_in_place = |file: &File| file.metadata().is_ok_and(|held| is_at(&self.path, &held));
        match self.file.take().filter(is_in_place) {
            Some(file) if self.lines <= 2 * self.ledger.len() + SLACK_LINES => {
                if !entries.is_empty() {
                    put(&file, entries.into_iter().map(Line::from))?;
                }
                self.file = Some(file);
                Ok(())
            }
            _ => self.rewrite(),
        }
    }

    /// Replaces the file, whole or not at all.
    fn rewrite(&mut self) -> io::Result<()> {
        let (draft, now_s) = (self.path.with_added_extension("part"), WallClock::Real.now_s());
        self.ledger.forget_expired_tokens(now_s);
        self.ledger.forget_expired_bans(now_s);
        self.lock()?;
        // Half of a draft would only take more of a full disk.
        let file = self.write_draft(&draft).inspect_err(|_| _ = fs::remove_file(&draft))?;
        disk::rename_durably(&draft, &self.path)?;
        self.file = Some(file);
        self.lines = self.ledger.len();
        Ok(())
    }

    fn write_draft(&self, draft: &Path) -> io::Result<File> {
        let file = File::create(draft)?;
        if let Ok(old) = fs::metadata(&self.path) {
            file.set_permissions(old.permissions())?;
        }
        let header = Line::Header { tickback_state: VERSION };
        put(&file, std::iter::once(header).chain(self.ledger.entries().map(Line::from)))?;
        Ok(file)
    }
}

fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge)
}

fn put(file: &File, lines: impl Iterator<Item = Line>) -> io::Result<()> {
    let mut buffer = BufWriter::new(file);
    for line in lines {
        serde_json::to_writer(&mut buffer, &line)?;
        buffer.write_all(b"\n")?;
    }
    buffer.flush()?;
    file.sync_data()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Version 1, which every later one must open.
    const FILE: &str = r#"{"tickback_state":1}
{"ban":"ada","until_s":null,"reason":"aimbot"}
{"ban":"bob","until_s":4102444800,"reason":"spam"}
{"spent":"BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc=","expires_s":4102444800}
{"pardon":"bob"}
"#;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved_and_damage_is_named() {
        let bans = [("ada".into(), Ban { until_s: None, reason: "aimbot".into() })].into();
        let ledger = Ledger { bans, spent: [(4_102_444_800, [7; 32])].into() };
        let saved = [FILE.into(), format!("\u{feff}{}\r\n", FILE.replace('\n', "\r\n")), FILE.trim_end().into()];
        for text in saved.into_iter().chain([format!("{FILE}{{\"ban\":\"c")]) {
            assert_eq!(read(text.as_bytes()).unwrap(), ledger, "{text}");
        }
        for (text, problem) in [
            (FILE.replace(":1}", ":2}"), "line 1 is from a newer"),
            (FILE.replace("Bwc=", ""), "line 4 is no ban"),
            ("{\"version\":1,\"match_id\":\"a\"}".into(), "line 1 is not the start"),
        ] {
            assert!(read(text.as_bytes()).unwrap_err().to_string().starts_with(problem), "{problem}");
        }
    }

    #[test]
    fn a_file_that_the_release_wrote_has_its_bans_and_its_spent_token() {
        let ledger = read(&include_bytes!("../../../tests/fixtures/c5fa5b2/state.jsonl")[..]).unwrap();
        let bans = [
            ("ada".into(), Ban { until_s: None, reason: "aimbot".into() }),
            ("bö b".into(), Ban { until_s: Some(4_102_444_800), reason: "spam \"quoted\"".into() }),
        ];
        assert_eq!(ledger.bans, bans.into());
        let spent = Vec::from_iter(ledger.spent.iter().map(|(expires_s, hash)| (*expires_s, STANDARD.encode(hash))));
        assert_eq!(spent, [(1_798_992_303, "9M8OuJ/H7+Xdc2fXStDSbBq6FbfaIwZxxtzoew5gVzU=".into())]);
    }

    #[test]
    fn a_second_server_on_the_same_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let open = || StateFile::open(&folder.path().join("state"), Counter::default());
        let _first = open().unwrap();
        assert_eq!(open().err().map(|error| error.kind()), Some(io::ErrorKind::ResourceBusy));
    }

    /// Windows locks only a file that is open for reading or writing, and other systems lock any.
    #[test]
    fn the_lock_is_held_on_a_file_that_is_open_for_reading() {
        let folder = tempfile::tempdir().unwrap();
        let (path, ledger, lost) = (folder.path().join("state"), Ledger::default(), Counter::default());
        let mut writer = Writer { path, ledger, file: None, lines: 0, lost, lock: None };
        writer.lock().unwrap();
        assert_eq!(writer.lock.unwrap().read(&mut [0]).unwrap(), 0);
    }

    /// Windows cannot delete a folder while the lock in it is open.
    #[cfg(unix)]
    #[test]
    fn the_file_stays_small_and_is_made_again_whole_after_it_has_been_deleted() {
        let root = tempfile::tempdir().unwrap();
        let (folder, path, lost) = (root.path().join("a"), root.path().join("a/state"), Counter::default());
        fs::create_dir(&folder).unwrap();
        let (state, _) = StateFile::open(&path, lost.clone()).unwrap();
        let ban = |account: &str| state.save(Entry::Ban(account.into(), Ban { until_s: None, reason: String::new() }));
        (0..5000).for_each(|_| drop(ban("ada")));
        ban("ada").blocking_recv().unwrap();
        assert!(fs::read_to_string(&path).unwrap().lines().count() < 1100);

        fs::remove_dir_all(&folder).unwrap();
        assert!(ban("bob").blocking_recv().is_err() && lost.get() == 1);
        fs::create_dir(&folder).unwrap();
        ban("cy").blocking_recv().unwrap();
        state.close(Instant::now() + Duration::from_secs(60));
        let (_, ledger) = StateFile::open(&path, lost).unwrap();
        assert!(ledger.bans.keys().map(|account| &**account).eq(["ada", "bob", "cy"]));
    }
}
