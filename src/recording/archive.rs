//! Writes every room's recording on one background thread, so that no tick waits for the disk.
//!
//! The server opens one [`Archive`], and the `Recorder` of each room (a game session) submits [`Job`]s to its bounded
//! queue. The [`Writer`] thread appends each segment (about a second of a match) to that match's file, which is in the
//! MCAP container format. A segment that cannot be written is marked in the file as a gap, and play goes on.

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
use super::{Gap, PendingSegment, Preamble};
use crate::output::WhenFull;

/// The queue's length under `WhenFull::Drop`.
const MAX_QUEUED_JOBS: usize = 8192;
/// Under `WhenFull::Drop`, no segment is accepted while the queued jobs cost this much.
const MAX_QUEUED_BYTES: usize = 64 << 20;
/// The least that a segment counts towards `MAX_QUEUED_BYTES`. Segments can therefore fill at most half of the queue's
/// slots, which leaves room for the jobs that finish matches.
const MIN_SEGMENT_COST_BYTES: usize = 2 * MAX_QUEUED_BYTES / MAX_QUEUED_JOBS;
/// The queue's length under [`WhenFull::Wait`]. A sender that waits needs no slack, and a short queue bounds the bytes
/// that are queued.
const BLOCKING_QUEUE_JOBS: usize = 16;
/// The shortest time between two warnings that a segment could not be written.
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

/// The counters that `/metrics` reports for recordings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counters {
    /// The number of files that were completed.
    pub(crate) completed: Counter,
    /// The number of bytes that were added to files.
    pub(crate) bytes: Counter,
    /// The number of segments that became gaps.
    pub(crate) lost_segments: Counter,
    /// The number of disk errors.
    pub(crate) failures: Counter,
    /// The number of old recordings that were deleted to make room.
    pub(crate) evicted: Counter,
}

/// A request to the writer thread. The `preamble` (the file's header and the map's geometry) identifies the match, and
/// `gap_before` covers any segments that the room has dropped since its previous job.
pub(super) enum Job {
    /// Appends a segment to the match's file, and creates the file if it does not exist yet.
    Append { preamble: Arc<Preamble>, gap_before: Option<Gap>, segment: PendingSegment },
    /// Ends the file with the match's `result`, in JSON. Then calls `on_done` with the file's name, or with `None` if
    /// the file could not be completed.
    Finish {
        preamble: Arc<Preamble>,
        gap_before: Option<Gap>,
        result: String,
        on_done: Box<dyn FnOnce(Option<String>) + Send>,
    },
}

impl Job {
    /// Returns how much this job counts towards `MAX_QUEUED_BYTES`. A `Finish` counts 1, so that the total is 0 only
    /// when no job is left.
    fn queue_cost_bytes(&self) -> usize {
        if let Job::Append { segment, .. } = self { segment.body.len().max(MIN_SEGMENT_COST_BYTES) } else { 1 }
    }
}

/// A handle to the thread that records matches into one directory. The thread ends when the last clone is dropped.
#[derive(Clone, Debug)]
pub(crate) struct Archive {
    jobs: SyncSender<Job>,
    /// The total cost of the jobs that the thread has not finished.
    queued_bytes: Arc<AtomicUsize>,
    /// Whether a full queue blocks the sender or rejects the job.
    when_full: WhenFull,
    counters: Counters,
}

impl Archive {
    /// Starts the writer thread. Creates `directory` if necessary, and fails at once if the directory is not writable.
    /// `limits` caps the directory's size.
    pub(crate) fn open(
        directory: &Path,
        limits: Limits,
        when_full: WhenFull,
        counters: Counters,
    ) -> io::Result<Archive> {
        let store = Store::open(directory, limits, counters.evicted.clone())?;
        let capacity = if when_full == WhenFull::Wait { BLOCKING_QUEUE_JOBS } else { MAX_QUEUED_JOBS };
        let (jobs, queue) = sync_channel(capacity);
        let archive = Archive { jobs, queued_bytes: Arc::default(), when_full, counters: counters.clone() };
        let queued_bytes = Arc::clone(&archive.queued_bytes);
        // The writer is built on its own thread, because its open files are not `Send`.
        let run = move || {
            let writer = Writer { store, recordings: BTreeMap::new(), counters, last_warning: None };
            writer.run(&queue, &queued_bytes);
        };
        std::thread::Builder::new().name("tickback-record".into()).spawn(run)?;
        Ok(archive)
    }

    pub(super) fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Returns whether every submitted job has been written or has failed.
    #[cfg(test)]
    pub(super) fn is_idle(&self) -> bool {
        self.queued_bytes.load(Ordering::Acquire) == 0
    }

    /// Queues `job` for the writer thread. Returns the job as the error if the queue has no room or the thread has
    /// ended.
    pub(super) fn submit(&self, job: Job) -> Result<(), Job> {
        let cost_bytes = job.queue_cost_bytes();
        let queued = self.queued_bytes.fetch_add(cost_bytes, Ordering::Relaxed);
        let sent = match self.when_full {
            WhenFull::Wait => self.jobs.send(job).map_err(|error| error.0),
            WhenFull::Drop if queued >= MAX_QUEUED_BYTES && matches!(job, Job::Append { .. }) => Err(job),
            WhenFull::Drop => {
                self.jobs.try_send(job).map_err(|(TrySendError::Full(job) | TrySendError::Disconnected(job))| job)
            }
        };
        if sent.is_err() {
            self.queued_bytes.fetch_sub(cost_bytes, Ordering::Relaxed);
        }
        sent
    }
}

/// The writer's state for a match that is still being recorded.
struct OpenRecording {
    /// The match's preamble. This pointer dangles if the room has dropped its recorder without finishing the match.
    preamble: Weak<Preamble>,
    /// The file's final name and its encoder, or `None` until the file has been created.
    file: Option<(String, McapFile<File>)>,
    /// The lost ticks that have not been marked in the file yet.
    gap: Option<Gap>,
}

/// The reason why a segment could not be written.
enum WriteError {
    /// The directory has reached its size limit.
    SizeCap,
    Disk(io::Error),
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> WriteError {
        WriteError::Disk(error)
    }
}

/// The state of the writer thread.
struct Writer {
    /// The directory, which names the files and enforces the size cap.
    store: Store,
    /// The open recordings, keyed by the address of each match's preamble. The recording's weak pointer keeps that
    /// address from being reused.
    recordings: BTreeMap<usize, OpenRecording>,
    counters: Counters,
    last_warning: Option<Instant>,
}

impl Writer {
    /// Handles jobs until every sender has been dropped, and subtracts each finished job's cost from `queued_bytes`.
    fn run(mut self, queue: &Receiver<Job>, queued_bytes: &AtomicUsize) {
        for job in queue {
            let cost_bytes = job.queue_cost_bytes();
            match job {
                Job::Append { preamble, gap_before, segment } => {
                    let mut recording = self.take_recording(&preamble, gap_before);
                    if let Err(write_error) = self.append(&preamble, &mut recording, &segment) {
                        self.counters.lost_segments.inc();
                        let cause = self.report_error(&preamble, &write_error);
                        segment.to_gap(cause).merge_into(&mut recording.gap);
                    }
                    self.recordings.insert(Arc::as_ptr(&preamble).addr(), recording);
                }
                Job::Finish { preamble, gap_before, result, on_done } => {
                    let recording = self.take_recording(&preamble, gap_before);
                    on_done(self.finish(recording, &result));
                    self.close_abandoned();
                }
            }
            queued_bytes.fetch_sub(cost_bytes, Ordering::Release);
        }
    }

    /// Removes the match's state from the map, or creates the state for a new match, and adds `gap_before` to its gap.
    fn take_recording(&mut self, preamble: &Arc<Preamble>, gap_before: Option<Gap>) -> OpenRecording {
        let new = || OpenRecording { preamble: Arc::downgrade(preamble), file: None, gap: None };
        let mut recording = self.recordings.remove(&Arc::as_ptr(preamble).addr()).unwrap_or_else(new);
        if let Some(gap) = gap_before {
            gap.merge_into(&mut recording.gap);
        }
        recording
    }

    /// Appends `segment` to the recording's file, creating the file if necessary. An error means that the segment is
    /// lost.
    fn append(
        &mut self,
        preamble: &Preamble,
        recording: &mut OpenRecording,
        segment: &PendingSegment,
    ) -> Result<(), WriteError> {
        // A new file also needs room for the level, and an allowance each for its header and its ending.
        let new_file_bytes =
            if recording.file.is_none() { preamble.header.level_bytes as u64 + 2 * CLOSING_BYTES } else { 0 };
        if !self.store.make_room(new_file_bytes + McapFile::<File>::max_appended_bytes(segment)) {
            return Err(WriteError::SizeCap);
        }
        let (name, mcap_file) = match &mut recording.file {
            Some(file) => file,
            None => {
                let (name, file) = self.store.create(&preamble.header.match_id)?;
                recording.file.insert((name, McapFile::new(file, preamble)?))
            }
        };
        let appended = mcap_file.append(&mut recording.gap, segment);
        self.counters.bytes.inc_by(self.store.update_size(name, mcap_file.projected_bytes()));
        appended?;
        // The encoder keeps any bytes that the disk rejects and retries them later, so this segment is not lost yet.
        if let Err(error) = mcap_file.flush() {
            self.report_error(preamble, &error.into());
        }
        Ok(())
    }

    /// Writes `result`, syncs the file and gives the file its final name. Returns that name, or `None` if the file was
    /// never created or could not be completed.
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

    /// Closes the files of matches whose rooms ended without finishing them. Those files keep their `.part` names.
    fn close_abandoned(&mut self) {
        for (_, recording) in self.recordings.extract_if(.., |_, recording| recording.preamble.strong_count() == 0) {
            if let Some((name, _)) = recording.file {
                self.store.close(&name);
            }
        }
    }

    /// Counts a disk error, logs a rate-limited warning for any error, and returns the cause to put in the [`Gap`].
    fn report_error(&mut self, preamble: &Preamble, write_error: &WriteError) -> &'static str {
        let (cause, problem) = match write_error {
            WriteError::SizeCap => {
                ("size_cap", "it has reached record.max_mb; move files away, or set record.evict".into())
            }
            WriteError::Disk(error) => ("disk_error", error.to_string()),
        };
        if matches!(write_error, WriteError::Disk(_)) {
            self.counters.failures.inc();
        }
        if self.last_warning.is_none_or(|time| time.elapsed() >= WARNING_INTERVAL) {
            self.last_warning = Some(Instant::now());
            let match_id = &preamble.header.match_id;
            let directory = self.store.directory().display();
            tracing::warn!(match_id, "cannot record into {directory}: {problem}. Play goes on");
        }
        cause
    }
}
