//! The state file, which keeps the ledger of bans and spent join tokens across restarts. A join token is a signed pass
//! that admits one player once, so each used ("spent") token is remembered until it expires. The file is an append-only
//! log of JSON lines, and `docs/matches.md` specifies its format.
//!
//! A background thread appends each change. The thread keeps its own copy of the ledger, so that it can rewrite a
//! bloated or failed file without holding a lock that a connection needs.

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
use crate::output::{is_same_file, wait_until};
use crate::protocol::text;
use crate::server::ledger::{Ban, Ledger, LedgerEntry, MAX_BANS, MAX_SPENT_TOKENS};

/// The newest version of the file's format, which is the version that is written.
const VERSION: u32 = 1;
/// The most changes that can wait for the writer thread. Any further change is not saved, and is counted as lost.
const QUEUE_ENTRIES: usize = 16_384;
const MAX_LINE_BYTES: u64 = 4096;
/// The file is rewritten once its lines exceed twice the ledger's size by more than this number.
const COMPACTION_SLACK_LINES: usize = 1024;
/// How often an idle writer checks for a file that has failed or has been removed.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// One line of the file, as JSON. The header comes first, and each other line is one [`LedgerEntry`].
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    /// The version of the file's format.
    Header { tickback_state: u32 },
    /// A ban on the account `ban`. `until_s` is in seconds since 1970, and is `None` for a ban with no end.
    Ban { ban: Arc<str>, until_s: Option<i64>, reason: String },
    /// The lifting of the ban on the account `pardon`.
    Pardon { pardon: Arc<str> },
    /// A used token's hash in Base64, and the token's expiry in seconds since 1970.
    Spent { spent: String, expires_s: i64 },
}

impl From<LedgerEntry> for Line {
    fn from(entry: LedgerEntry) -> Line {
        match entry {
            LedgerEntry::Ban(ban, Ban { until_s, reason }) => Line::Ban { ban, until_s, reason },
            LedgerEntry::Pardon(pardon) => Line::Pardon { pardon },
            LedgerEntry::Spent((expires_s, hash)) => Line::Spent { spent: STANDARD.encode(hash), expires_s },
        }
    }
}

impl Line {
    /// Returns the change that this line records, or `None` for a header or a malformed token hash.
    fn into_entry(self) -> Option<LedgerEntry> {
        Some(match self {
            Line::Header { .. } => return None,
            Line::Ban { ban, until_s, reason } => LedgerEntry::Ban(ban, Ban { until_s, reason: text::reason(&reason) }),
            Line::Pardon { pardon } => LedgerEntry::Pardon(pardon),
            Line::Spent { spent, expires_s } => {
                LedgerEntry::Spent((expires_s, STANDARD.decode(spent).ok()?.try_into().ok()?))
            }
        })
    }
}

/// An entry to save, and the sender to notify once the entry is on the disk. `None` ends the thread.
type SaveJob = Option<(LedgerEntry, oneshot::Sender<()>)>;

/// The handle through which the server saves changes to the state file.
pub(in crate::server) struct StateFile {
    jobs: SyncSender<SaveJob>,
    /// The metric that counts entries that could not be saved.
    lost: Counter,
    thread: JoinHandle<()>,
}

impl StateFile {
    /// Locks the file, reads or creates it, and rewrites it to prove that it is writable. Returns the handle and the
    /// stored ledger. `lost` is the metric that will count unsaved entries.
    ///
    /// `path` must not be a symbolic link, since the file is replaced by renaming. The error's kind is `ResourceBusy`
    /// if another server has the file. A full disk is only logged, provided that the file exists.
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
        let can_retry_later = |error: &io::Error| exists && is_disk_full(error);
        writer.lock().or_else(|error| if can_retry_later(&error) { Ok(()) } else { Err(error) })?;
        writer.ledger = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ledger::default(),
            file => read_ledger(BufReader::new(file?))?,
        };
        match writer.rewrite() {
            Err(error) if can_retry_later(&error) => writer.report_failure(&error),
            outcome => outcome?,
        }
        let (jobs, queue) = sync_channel(QUEUE_ENTRIES);
        let ledger = writer.ledger.clone();
        let thread = std::thread::Builder::new().name("tickback-state".into()).spawn(move || writer.run(&queue))?;
        Ok((StateFile { jobs, lost, thread }, ledger))
    }

    /// Queues `entry` without waiting. The returned receiver gets a message once the entry is on the disk, and is
    /// closed if the save failed.
    pub(in crate::server) fn save(&self, entry: LedgerEntry) -> oneshot::Receiver<()> {
        let (on_saved, saved) = oneshot::channel();
        if self.jobs.try_send(Some((entry, on_saved))).is_err() {
            self.lost.inc();
        }
        saved
    }

    /// Writes the queued entries and ends the thread. The call waits until `deadline`, or for a second if that is
    /// longer.
    pub(in crate::server) fn close(&self, deadline: Instant) {
        // The request to stop is sent again at each check, since the queue may be full.
        let is_done = || self.jobs.try_send(None).is_err() && self.thread.is_finished();
        if !wait_until(Some(deadline.max(Instant::now() + RETRY_INTERVAL)), is_done) {
            tracing::error!("the state file is not taking writes, so its last bans and spent tokens may be lost");
        }
    }
}

/// Parses `bytes` as a state file, for fuzzing. Returns the size of the ledger, or 0 if the file is refused.
#[cfg(any(fuzzing, test))]
pub(crate) fn entries_of_state_file(bytes: &[u8]) -> usize {
    read_ledger(bytes).map_or(0, |ledger| ledger.len())
}

/// Reads a state file into a ledger. A last line that was cut short is skipped with a warning. Any other bad line is an
/// error that gives the line's number.
fn read_ledger(mut file: impl BufRead) -> io::Result<Ledger> {
    let mut ledger = Ledger::default();
    let mut has_header = false;
    let mut bytes = Vec::new();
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

/// The writer thread's state.
struct Writer {
    path: PathBuf,
    ledger: Ledger,
    /// The open state file. It is `None` after a failure, when the file on disk may be incomplete and must be
    /// rewritten.
    file: Option<File>,
    /// The number of entries in the file, including entries that later entries have superseded.
    lines: usize,
    lost: Counter,
    /// The locked file that keeps other servers out. It is `None` only while the disk is too full to create that file.
    /// Nothing is written until the lock is held.
    lock: Option<File>,
}

impl Writer {
    /// Saves the queued entries in batches and notifies their waiters, until told to stop.
    fn run(mut self, queue: &Receiver<SaveJob>) {
        let mut is_open = true;
        while is_open {
            let first = match queue.recv_timeout(RETRY_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => None,
                first => Some(first.unwrap_or(None)),
            };
            let jobs: Vec<SaveJob> = first.into_iter().chain(queue.try_iter().take(QUEUE_ENTRIES)).collect();
            is_open = jobs.iter().all(Option::is_some);
            let (entries, waiters): (Vec<_>, Vec<_>) = jobs.into_iter().flatten().unzip();
            let was_healthy = self.file.is_some();
            match self.write(entries) {
                Ok(()) => waiters.into_iter().for_each(|waiter| _ = waiter.send(())),
                Err(error) => {
                    self.lost.inc_by(waiters.len() as u64);
                    if was_healthy {
                        self.report_failure(&error);
                    }
                }
            }
        }
    }

    /// Logs that the file cannot be written. `run` retries the write each second.
    fn report_failure(&self, error: &io::Error) {
        tracing::error!(file = %self.path.display(), %error, "cannot save; it is tried again each second");
    }

    /// Takes the lock, unless this writer already holds it. Fails with `ResourceBusy` if another server holds the lock.
    /// The lock is on a separate file beside the state file, since a lock on the state file would be lost when the
    /// state file is replaced.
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

    /// Applies `entries` to the ledger and appends them to the file. If the file has failed, has been moved or has
    /// grown too long, the whole file is rewritten instead.
    fn write(&mut self, entries: Vec<LedgerEntry>) -> io::Result<()> {
        entries.iter().for_each(|entry| self.ledger.apply(entry.clone()));
        self.ledger.forget_expired_tokens(WallClock::Real.now_s());
        self.lines += entries.len();
        let is_in_place = |file: &File| file.metadata().is_ok_and(|held| is_same_file(&self.path, &held));
        match self.file.take().filter(is_in_place) {
            Some(file) if self.lines <= 2 * self.ledger.len() + COMPACTION_SLACK_LINES => {
                if !entries.is_empty() {
                    write_and_sync(&file, entries.into_iter().map(Line::from))?;
                }
                self.file = Some(file);
                Ok(())
            }
            _ => self.rewrite(),
        }
    }

    /// Atomically replaces the file with the ledger's unexpired contents.
    fn rewrite(&mut self) -> io::Result<()> {
        let draft = self.path.with_added_extension("part");
        let now_s = WallClock::Real.now_s();
        self.ledger.forget_expired_tokens(now_s);
        self.ledger.forget_expired_bans(now_s);
        self.lock()?;
        // A partly written draft is removed, since it would only take up more of a full disk.
        let file = self.write_draft(&draft).inspect_err(|_| _ = fs::remove_file(&draft))?;
        disk::rename_durably(&draft, &self.path)?;
        self.file = Some(file);
        self.lines = self.ledger.len();
        Ok(())
    }

    /// Writes the whole ledger to the temporary file `draft`, with the state file's permissions, and returns the open
    /// draft.
    fn write_draft(&self, draft: &Path) -> io::Result<File> {
        let file = File::create(draft)?;
        if let Ok(old) = fs::metadata(&self.path) {
            file.set_permissions(old.permissions())?;
        }
        let header = Line::Header { tickback_state: VERSION };
        write_and_sync(&file, std::iter::once(header).chain(self.ledger.entries().map(Line::from)))?;
        Ok(file)
    }
}

fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge)
}

/// Writes `lines` to `file` as JSON, and waits until they are on the disk.
fn write_and_sync(file: &File, lines: impl Iterator<Item = Line>) -> io::Result<()> {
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

    /// A file of version 1, which every later release must be able to open.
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
            assert_eq!(read_ledger(text.as_bytes()).unwrap(), ledger, "{text}");
        }
        for (text, problem) in [
            (FILE.replace(":1}", ":2}"), "line 1 is from a newer"),
            (FILE.replace("Bwc=", ""), "line 4 is no ban"),
            ("{\"version\":1,\"match_id\":\"a\"}".into(), "line 1 is not the start"),
        ] {
            assert!(read_ledger(text.as_bytes()).unwrap_err().to_string().starts_with(problem), "{problem}");
        }
    }

    #[test]
    fn a_file_that_the_release_wrote_has_its_bans_and_its_spent_token() {
        let ledger = read_ledger(&include_bytes!("../../../tests/fixtures/c5fa5b2/state.jsonl")[..]).unwrap();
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

    /// Windows can lock only a file that is open for reading or writing. Other systems can lock any open file.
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
        let ban =
            |account: &str| state.save(LedgerEntry::Ban(account.into(), Ban { until_s: None, reason: String::new() }));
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
