//! Keeps each result on disk until the webhook has taken it, so that neither a crash nor an outage loses one.
//!
//! A result is the file `MATCH_ID.json` in one folder. A thread of its own writes and deletes those, so no tick and no
//! delivery waits for the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;

use crate::{disk, lock};

const MAX_FILES: usize = 1_000_000;
/// The most results that wait in memory while the disk fails.
const MAX_UNSAVED: usize = 16_384;
/// Several times the largest result, which lists 1,152 players.
const MAX_RESULT_BYTES: u64 = 16 << 20;
const RETRY_EVERY: Duration = Duration::from_secs(1);

/// By match id, the text that each file is to have, or `None` if it is to be deleted.
type Changes = BTreeMap<Arc<str>, Option<Arc<str>>>;

#[derive(Clone)]
pub(crate) struct Spool {
    folder: Arc<Path>,
    /// Those that the thread has not yet carried out.
    changes: Arc<Mutex<Changes>>,
    /// Wakes the thread, which ends once every clone of this has been dropped.
    wake_writer: SyncSender<()>,
    /// The match ids of the results that were in the folder when it was opened.
    found: Arc<[Arc<str>]>,
    lost: Counter,
}

impl Spool {
    /// Lists the folder, which is created when it is first needed.
    pub(crate) fn open(folder: PathBuf, lost: Counter) -> io::Result<Spool> {
        let stored = match list(&folder) {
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

    /// The match ids of the results that an earlier run left undelivered.
    pub(super) fn found(&self) -> &[Arc<str>] {
        &self.found
    }

    pub(super) fn path_of(&self, match_id: &str) -> PathBuf {
        path_in(&self.folder, match_id)
    }

    /// Reads a result that an earlier run left.
    pub(super) fn read(&self, match_id: &str) -> io::Result<Arc<str>> {
        let mut text = String::new();
        File::open(self.path_of(match_id))?.take(MAX_RESULT_BYTES).read_to_string(&mut text)?;
        serde_json::from_str::<serde::de::IgnoredAny>(&text)?;
        Ok(text.into())
    }

    /// Has a result written, in place of any with its id. It never waits for the disk.
    pub(super) fn save(&self, match_id: &Arc<str>, body: &Arc<str>) {
        self.change(match_id, Some(Arc::clone(body)));
    }

    pub(super) fn delete(&self, match_id: &Arc<str>) {
        self.change(match_id, None);
    }

    /// How many saves and deletions have not yet reached the disk.
    pub(super) fn unsaved(&self) -> usize {
        lock(&self.changes).len()
    }

    fn change(&self, match_id: &Arc<str>, body: Option<Arc<str>>) {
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

fn list(folder: &Path) -> io::Result<BTreeSet<Arc<str>>> {
    let is_match_id = |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut match_ids = BTreeSet::new();
    for entry in fs::read_dir(folder)?.take(MAX_FILES) {
        let name = entry?.file_name();
        match_ids.extend(name.to_str().and_then(|name| name.strip_suffix(".json")).filter(is_match_id).map(Arc::from));
    }
    Ok(match_ids)
}

struct Writer {
    folder: Arc<Path>,
    changes: Arc<Mutex<Changes>>,
    /// The match ids of the files in the folder.
    stored: BTreeSet<Arc<str>>,
    lost: Counter,
}

impl Writer {
    fn run(mut self, wake_ups: &Receiver<()>) {
        let mut is_failing = false;
        loop {
            let patience = if is_failing { RETRY_EVERY } else { Duration::MAX };
            let is_last_round = wake_ups.recv_timeout(patience) == Err(RecvTimeoutError::Disconnected);
            let outcome = self.carry_out_changes();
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

    /// Writes every file before it syncs any, since a write alone is quick and already survives the process being
    /// killed. A change that fails stays in the list, and holds up no other.
    fn carry_out_changes(&mut self) -> io::Result<()> {
        let mut batch = lock(&self.changes).clone();
        let mut outcome = Ok(());
        let mut succeeds = |step: io::Result<()>| step.map_err(|error| outcome = Err(error)).is_ok();
        batch.retain(|match_id, body| match body {
            Some(body) => succeeds(self.write(match_id, body)),
            None => succeeds(self.delete(match_id)),
        });
        batch.retain(|match_id, _| !self.stored.contains(match_id) || succeeds(self.sync(match_id)));
        // A change that was made meanwhile to the same result is still to be carried out.
        lock(&self.changes).retain(|match_id, body| batch.get(match_id) != Some(body));
        outcome
    }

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

    fn sync(&self, match_id: &str) -> io::Result<()> {
        let path = path_in(&self.folder, match_id);
        File::options().write(true).open(&path)?.sync_data()?;
        disk::sync_folder_of(&path)
    }

    /// A deletion is not synced. If a power cut undoes it, the result is only delivered twice.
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
