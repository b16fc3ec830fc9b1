//! Keeps each match result on disk until the webhook has accepted it, so that neither a crash nor an outage loses a
//! result.
//!
//! Each result is a file `MATCH_ID.json` in one folder. A background thread writes and deletes the files, so no tick
//! and no delivery waits for the disk. A *run* is one lifetime of the server process.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;

use crate::{disk, lock};

/// The most results that the folder holds.
const MAX_FILES: usize = 1_000_000;
/// The most changes that wait in memory while the disk is failing.
const MAX_UNSAVED: usize = 16_384;
/// The most that is read of one file. This is several times the size of the largest result, which lists 1,152 players.
const MAX_RESULT_BYTES: u64 = 16 << 20;
/// How long the writer waits before it tries a failing disk again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Pending changes by match id: the text that the match's file should have, or `None` to delete the file.
type Changes = BTreeMap<Arc<str>, Option<Arc<str>>>;

/// A handle to the folder of undelivered results. Clones share one writer thread.
#[derive(Clone)]
pub(crate) struct Spool {
    folder: Arc<Path>,
    /// The changes that the writer's thread has not yet applied.
    changes: Arc<Mutex<Changes>>,
    /// Wakes the writer's thread, which ends once every clone of this sender has been dropped.
    wake_writer: SyncSender<()>,
    /// The match ids of the results that were in the folder when it was opened.
    found: Arc<[Arc<str>]>,
    /// The metric that counts results that could not be saved.
    lost: Counter,
}

impl Spool {
    /// Lists the results in `folder`, and starts the writer's thread. Results that cannot be saved are added to `lost`.
    /// The folder is created when it is first needed.
    pub(crate) fn open(folder: PathBuf, lost: Counter) -> io::Result<Spool> {
        let stored = match list_match_ids(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeSet::new(),
            listed => listed?,
        };
        let (wake_writer, wake_ups) = sync_channel(1);
        let found = stored.iter().cloned().collect();
        let spool = Spool { folder: folder.into(), changes: Arc::default(), wake_writer, found, lost: lost.clone() };
        let writer = Writer { folder: Arc::clone(&spool.folder), changes: Arc::clone(&spool.changes), stored, lost };
        std::thread::Builder::new().name("tickback-spool".into()).spawn(move || writer.run(&wake_ups))?;
        Ok(spool)
    }

    /// Returns the match ids of the results that an earlier run left undelivered.
    pub(super) fn found(&self) -> &[Arc<str>] {
        &self.found
    }

    /// Returns the path of the file for a match's result.
    pub(super) fn path_of(&self, match_id: &str) -> PathBuf {
        path_in(&self.folder, match_id)
    }

    /// Reads a result that an earlier run left, and checks that the result is valid JSON.
    pub(super) fn read(&self, match_id: &str) -> io::Result<Arc<str>> {
        let mut text = String::new();
        File::open(self.path_of(match_id))?.take(MAX_RESULT_BYTES).read_to_string(&mut text)?;
        serde_json::from_str::<serde::de::IgnoredAny>(&text)?;
        Ok(text.into())
    }

    /// Queues `body` to be written, in place of any result with the same id. The call never waits for the disk.
    pub(super) fn save(&self, match_id: &Arc<str>, body: &Arc<str>) {
        self.queue_change(match_id, Some(Arc::clone(body)));
    }

    /// Queues the deletion of a result's file. The call never waits for the disk.
    pub(super) fn delete(&self, match_id: &Arc<str>) {
        self.queue_change(match_id, None);
    }

    /// Returns how many saves and deletions have not yet reached the disk.
    pub(super) fn unsaved(&self) -> usize {
        lock(&self.changes).len()
    }

    /// Records a change and wakes the writer's thread. If too many changes are pending, the change is dropped.
    fn queue_change(&self, match_id: &Arc<str>, body: Option<Arc<str>>) {
        let mut changes = lock(&self.changes);
        if changes.len() < MAX_UNSAVED || changes.contains_key(match_id) {
            changes.insert(Arc::clone(match_id), body);
        } else if body.is_some() {
            self.lost.inc();
        }
        // If a wake-up is already waiting, the thread will find this change too.
        let _ = self.wake_writer.try_send(());
    }
}

fn path_in(folder: &Path, match_id: &str) -> PathBuf {
    folder.join(format!("{match_id}.json"))
}

/// Returns the match ids of the result files in `folder`. A match id is hexadecimal, and files with other names are
/// ignored.
fn list_match_ids(folder: &Path) -> io::Result<BTreeSet<Arc<str>>> {
    let is_match_id = |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut match_ids = BTreeSet::new();
    for entry in fs::read_dir(folder)?.take(MAX_FILES) {
        let name = entry?.file_name();
        match_ids.extend(name.to_str().and_then(|name| name.strip_suffix(".json")).filter(is_match_id).map(Arc::from));
    }
    Ok(match_ids)
}

/// The writer thread's state.
struct Writer {
    folder: Arc<Path>,
    changes: Arc<Mutex<Changes>>,
    /// The match ids of the files in the folder.
    stored: BTreeSet<Arc<str>>,
    lost: Counter,
}

impl Writer {
    /// Applies the pending changes at each wake-up, and retries while the disk fails, until every [`Spool`] is dropped.
    fn run(mut self, wake_ups: &Receiver<()>) {
        let mut is_failing = false;
        loop {
            let timeout = if is_failing { RETRY_INTERVAL } else { Duration::MAX };
            let is_last_round = wake_ups.recv_timeout(timeout) == Err(RecvTimeoutError::Disconnected);
            let outcome = self.apply_changes();
            if let Some(error) = outcome.as_ref().err().filter(|_| !is_failing) {
                let folder = self.folder.display();
                tracing::error!(%folder, %error, "cannot save undelivered results; it is tried again each second");
            }
            is_failing = outcome.is_err();
            if is_last_round {
                return;
            }
        }
    }

    /// Applies the pending changes. A change that fails stays pending, and does not hold up the other changes. Returns
    /// the last error, if there was any.
    ///
    /// Every file is written before any file is synced, since a write alone is quick and already survives the process
    /// being killed.
    fn apply_changes(&mut self) -> io::Result<()> {
        let mut batch = lock(&self.changes).clone();
        let mut outcome = Ok(());
        let mut succeeds = |step: io::Result<()>| step.map_err(|error| outcome = Err(error)).is_ok();
        batch.retain(|match_id, body| match body {
            Some(body) => succeeds(self.write(match_id, body)),
            None => succeeds(self.delete(match_id)),
        });
        batch.retain(|match_id, _| !self.stored.contains(match_id) || succeeds(self.sync(match_id)));
        // If the same result was changed again meanwhile, the newer change stays pending.
        lock(&self.changes).retain(|match_id, body| batch.get(match_id) != Some(body));
        outcome
    }

    /// Writes a result's file atomically, without syncing it. If the folder is full, the result is counted as lost.
    fn write(&mut self, match_id: &Arc<str>, body: &str) -> io::Result<()> {
        if self.stored.len() >= MAX_FILES && !self.stored.contains(match_id) {
            tracing::error!(%match_id, "{MAX_FILES} undelivered results are on disk, so this one is not saved");
            self.lost.inc();
            return Ok(());
        }
        if !self.folder.is_dir() {
            fs::create_dir(&self.folder)?;
            disk::sync_folder_of(&self.folder)?;
        }
        let path = path_in(&self.folder, match_id);
        let draft = path.with_added_extension("part");
        let written = File::create(&draft).and_then(|mut file| file.write_all(body.as_bytes()));
        written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))?;
        self.stored.insert(Arc::clone(match_id));
        Ok(())
    }

    /// Waits until a result's file and its directory entry are on the disk.
    fn sync(&self, match_id: &str) -> io::Result<()> {
        let path = path_in(&self.folder, match_id);
        File::options().write(true).open(&path)?.sync_data()?;
        disk::sync_folder_of(&path)
    }

    /// Deletes a result's file. The deletion is not synced: if a power cut undoes the deletion, the result is merely
    /// delivered twice.
    fn delete(&mut self, match_id: &str) -> io::Result<()> {
        match fs::remove_file(path_in(&self.folder, match_id)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => self.stored.remove(match_id),
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::output::wait_until;

    #[test]
    fn results_wait_in_memory_while_the_disk_fails_and_are_found_by_the_next_run() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("volume/undelivered");
        let spool = Spool::open(folder.clone(), Counter::default()).unwrap();
        let [kept, delivered] = ["0a", "0b"].map(Arc::from);
        spool.save(&kept, &r#"{"recording":null}"#.into());
        spool.save(&delivered, &"{}".into());
        spool.delete(&delivered);
        let soon = || Some(Instant::now() + Duration::from_secs(60));
        assert!(wait_until(soon(), || spool.unsaved() == 1));

        spool.save(&kept, &r#"{"recording":"0a.mcap"}"#.into());
        fs::create_dir(root.path().join("volume")).unwrap();
        assert!(wait_until(soon(), || spool.unsaved() == 0));
        fs::write(folder.join("notes.json"), "").unwrap();
        fs::write(folder.join("0c.json"), "{\"cut short").unwrap();
        let next_run = Spool::open(folder, Counter::default()).unwrap();
        assert_eq!(next_run.found(), [kept, "0c".into()]);
        assert_eq!(&*next_run.read("0a").unwrap(), r#"{"recording":"0a.mcap"}"#);
        assert!(next_run.read("0c").is_err());
    }
}
