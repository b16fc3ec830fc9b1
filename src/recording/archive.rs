//! The thread that writes every room's recording, and the bounded queue before it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::mcap_file::{CLOSING_BYTES, McapFile};
use super::store::{Limits, Store};
use super::{Batch, Gap, Opening};
use crate::output::WhenFull;

const MAX_QUEUED_JOBS: usize = 8192;
const MAX_QUEUED_BYTES: usize = 64 << 20;
/// Each segment weighs at least this, so that segments fill half of the queue at most and a match's end finds room.
const LEAST_WEIGHT: usize = 2 * MAX_QUEUED_BYTES / MAX_QUEUED_JOBS;
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

/// What `/metrics` says of recordings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counters {
    pub(crate) completed: Counter,
    pub(crate) bytes: Counter,
    pub(crate) lost_segments: Counter,
    pub(crate) failures: Counter,
    pub(crate) evicted: Counter,
}

pub(super) enum Job {
    Append { opening: Arc<Opening>, lost: Option<Gap>, batch: Batch },
    Finish { opening: Arc<Opening>, lost: Option<Gap>, result: String, then: Box<dyn FnOnce(Option<String>) + Send> },
}

impl Job {
    fn weight(&self) -> usize {
        if let Job::Append { batch, .. } = self { batch.body.len().max(LEAST_WEIGHT) } else { 1 }
    }
}

/// A directory that matches are recorded into. Its thread ends when the last clone is dropped.
#[derive(Clone, Debug)]
pub(crate) struct Archive {
    jobs: SyncSender<Job>,
    queued_bytes: Arc<AtomicUsize>,
    when_full: WhenFull,
    counters: Counters,
}

impl Archive {
    /// Creates `directory` if need be, and fails now if it cannot be written to.
    pub(crate) fn open(
        directory: &Path,
        limits: Limits,
        when_full: WhenFull,
        counters: Counters,
    ) -> io::Result<Archive> {
        let store = Store::open(directory, limits, counters.evicted.clone())?;
        // One who waits needs no slack, and a short queue bounds the bytes in it.
        let (jobs, queue) = sync_channel(if when_full == WhenFull::Wait { 16 } else { MAX_QUEUED_JOBS });
        let archive = Archive { jobs, queued_bytes: Arc::default(), when_full, counters: counters.clone() };
        let queued_bytes = Arc::clone(&archive.queued_bytes);
        let run =
            move || Writer { store, recordings: BTreeMap::new(), counters, warned: None }.run(&queue, &queued_bytes);
        std::thread::Builder::new().name("tickback-record".into()).spawn(run)?;
        Ok(archive)
    }

    pub(super) fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Whether all that was submitted has been written or given up.
    #[cfg(test)]
    pub(super) fn is_idle(&self) -> bool {
        self.queued_bytes.load(Ordering::Acquire) == 0
    }

    /// Gives the job back if there is no room for it.
    pub(super) fn submit(&self, job: Job) -> Result<(), Job> {
        let weight = job.weight();
        let queued = self.queued_bytes.fetch_add(weight, Ordering::Relaxed);
        let sent = match self.when_full {
            WhenFull::Wait => self.jobs.send(job).map_err(|error| error.0),
            WhenFull::Drop if queued >= MAX_QUEUED_BYTES && matches!(job, Job::Append { .. }) => Err(job),
            WhenFull::Drop => {
                self.jobs.try_send(job).map_err(|(TrySendError::Full(job) | TrySendError::Disconnected(job))| job)
            }
        };
        if sent.is_err() {
            self.queued_bytes.fetch_sub(weight, Ordering::Relaxed);
        }
        sent
    }
}

/// One match that is being written.
struct OpenRecording {
    /// Dead once its room has dropped the recorder without finishing.
    opening: Weak<Opening>,
    /// The file's name and contents. `None` until the disk has taken it.
    file: Option<(String, McapFile<File>)>,
    gap: Option<Gap>,
}

enum Refusal {
    Cap,
    Disk(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        Refusal::Disk(error)
    }
}

struct Writer {
    store: Store,
    /// By the address of each opening, which its weak pointer keeps from being reused.
    recordings: BTreeMap<usize, OpenRecording>,
    counters: Counters,
    warned: Option<Instant>,
}

impl Writer {
    fn run(mut self, queue: &Receiver<Job>, queued_bytes: &AtomicUsize) {
        for job in queue {
            let weight = job.weight();
            match job {
                Job::Append { opening, lost, batch } => {
                    let mut recording = self.take_recording(&opening, lost);
                    if let Err(refusal) = self.append(&opening, &mut recording, &batch) {
                        self.counters.lost_segments.inc();
                        batch.lost(self.complain(&opening, &refusal)).merge_into(&mut recording.gap);
                    }
                    self.recordings.insert(Arc::as_ptr(&opening).addr(), recording);
                }
                Job::Finish { opening, lost, result, then } => {
                    let recording = self.take_recording(&opening, lost);
                    then(self.finish(recording, &result));
                    self.close_abandoned();
                }
            }
            queued_bytes.fetch_sub(weight, Ordering::Release);
        }
    }

    fn take_recording(&mut self, opening: &Arc<Opening>, lost: Option<Gap>) -> OpenRecording {
        let new = || OpenRecording { opening: Arc::downgrade(opening), file: None, gap: None };
        let mut recording = self.recordings.remove(&Arc::as_ptr(opening).addr()).unwrap_or_else(new);
        lost.into_iter().for_each(|lost| lost.merge_into(&mut recording.gap));
        recording
    }

    fn append(&mut self, opening: &Opening, recording: &mut OpenRecording, batch: &Batch) -> Result<(), Refusal> {
        let unopened = if recording.file.is_none() { opening.header.level_bytes as u64 + 2 * CLOSING_BYTES } else { 0 };
        if !self.store.make_room(unopened + McapFile::<File>::most_bytes(batch)) {
            return Err(Refusal::Cap);
        }
        let (name, mcap_file) = match &mut recording.file {
            Some(file) => file,
            None => {
                let (name, file) = self.store.create(&opening.header.match_id)?;
                recording.file.insert((name, McapFile::new(file, opening)?))
            }
        };
        let appended = mcap_file.append(&mut recording.gap, batch);
        self.counters.bytes.inc_by(self.store.resize(name, mcap_file.final_bytes()));
        appended?;
        // The file keeps what the disk refuses, so this segment is not lost yet.
        if let Err(error) = mcap_file.flush() {
            self.complain(opening, &error.into());
        }
        Ok(())
    }

    fn finish(&mut self, recording: OpenRecording, result: &str) -> Option<String> {
        let (name, mcap_file) = recording.file?;
        let completed = mcap_file.finish(recording.gap, result).and_then(|file| file.sync_all());
        let completed = completed.and_then(|()| self.store.complete(&name));
        self.store.close(&name);
        if let Err(error) = completed {
            self.counters.failures.inc();
            tracing::error!(%error, "cannot complete the recording {name}.part");
            return None;
        }
        self.counters.completed.inc();
        Some(name)
    }

    fn close_abandoned(&mut self) {
        for (_, recording) in self.recordings.extract_if(.., |_, recording| recording.opening.strong_count() == 0) {
            recording.file.into_iter().for_each(|(name, _)| self.store.close(&name));
        }
    }

    /// Counts and logs a refusal, and returns the cause that a gap gives for it.
    fn complain(&mut self, opening: &Opening, refusal: &Refusal) -> &'static str {
        let (cause, problem) = match refusal {
            Refusal::Cap => ("size_cap", "it has reached record.max_mb; move files away, or set record.evict".into()),
            Refusal::Disk(error) => ("disk_error", error.to_string()),
        };
        self.counters.failures.inc_by(matches!(refusal, Refusal::Disk(_)).into());
        if self.warned.is_none_or(|warned| warned.elapsed() >= WARNING_INTERVAL) {
            self.warned = Some(Instant::now());
            let (match_id, directory) = (&opening.header.match_id, self.store.directory().display());
            tracing::warn!(match_id, "cannot record into {directory}: {problem}. Play goes on");
        }
        cause
    }
}
