//! Appends JSON lines to a file from a background thread, so that no tick waits for a disk.
//!
//! The server writes its log of shots and its file of match results this way.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::file::{RotatableFile, Sink, write_until_error};
use super::wait_until;

/// The most lines that wait for the writer's thread.
const QUEUE_LINES: usize = 8192;
/// In real time, the thread waits this long for more lines before it writes, so that a busy server does not wake the
/// thread for each line.
const BATCH_DELAY: Duration = Duration::from_millis(50);

/// The least time that a close allows for the last batch, even past its deadline.
const FINAL_WRITE_GRACE: Duration = Duration::from_millis(250);

/// What a caller does when the queue is full because the writer's thread cannot keep up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhenFull {
    /// The caller drops the item. This is for real time, where play must go on.
    Drop,
    /// The caller blocks. This is for a simulation on a virtual clock, where waiting costs the game nothing.
    Wait,
}

/// A value that is written as one line of JSON. The conversion runs on the writer's thread.
pub(crate) trait JsonLine: Send + 'static {
    fn to_json(&self) -> serde_json::Value;
}

/// The handle through which lines are queued for one file. Lost lines are counted, and a line `{"gap": N}` stands where
/// N lines would have been.
pub(crate) struct JsonLinesWriter<T> {
    /// The queue of lines, each with the number of lines dropped just before it. `None` only wakes the thread.
    queue: SyncSender<Option<(u64, T)>>,
    when_full: WhenFull,
    status: Arc<Status>,
    thread: JoinHandle<()>,
}

/// The state that the handle and the writer's thread share.
#[derive(Default)]
struct Status {
    /// The file's path, for log messages.
    name: String,
    /// The metric that counts lost lines.
    lost: Counter,
    /// The number of lines dropped since the last line that was queued.
    dropped: AtomicU64,
    /// The number of lines that are queued or are being written.
    unwritten: AtomicU64,
    /// Whether the thread must open the file's path again before its next write.
    must_reopen: AtomicBool,
    is_closing: AtomicBool,
}

impl<T: JsonLine> JsonLinesWriter<T> {
    /// Opens `path` for appending, and starts the writer's thread. Lost lines are added to `lost`.
    pub(crate) fn open(path: &Path, when_full: WhenFull, lost: Counter) -> io::Result<JsonLinesWriter<T>> {
        let file = RotatableFile::open(path)?;
        let status = Arc::new(Status { name: path.display().to_string(), lost, ..Status::default() });
        JsonLinesWriter::start(Writer { is_mid_line: file.ends_mid_line(), file, gap: 0, status }, when_full)
    }

    /// Runs `writer` on a new thread, and returns the handle to its queue.
    fn start(writer: Writer<impl Sink>, when_full: WhenFull) -> io::Result<JsonLinesWriter<T>> {
        let (queue, lines) = sync_channel(QUEUE_LINES);
        let status = Arc::clone(&writer.status);
        let batch_delay = if when_full == WhenFull::Drop { BATCH_DELAY } else { Duration::ZERO };
        let thread =
            std::thread::Builder::new().name("tickback-lines".into()).spawn(move || writer.run(&lines, batch_delay))?;
        Ok(JsonLinesWriter { queue, when_full, status, thread })
    }

    /// Queues `line`. If the queue is full, the call drops the line or blocks, as [`WhenFull`] says.
    pub(crate) fn write(&self, line: T) {
        let status = &self.status;
        let dropped = status.dropped.swap(0, SeqCst);
        status.unwritten.fetch_add(1, SeqCst);
        let queued = match self.when_full {
            WhenFull::Drop => self.queue.try_send(Some((dropped, line))).is_ok(),
            WhenFull::Wait => self.queue.send(Some((dropped, line))).is_ok(),
        };
        if !queued {
            status.unwritten.fetch_sub(1, SeqCst);
            status.dropped.fetch_add(dropped + 1, SeqCst);
            status.lost.inc();
        }
    }

    /// Returns whether every line so far has been written or counted as lost.
    pub(crate) fn is_idle(&self) -> bool {
        self.status.unwritten.load(SeqCst) == 0
    }

    /// Asks the thread to open the file's path again, and returns without waiting.
    pub(crate) fn reopen(&self) {
        self.signal_writer(&self.status.must_reopen);
    }

    /// Writes the queued lines and ends the thread. Under `WhenFull::Drop`, lines that the disk has not taken by
    /// `deadline` are lost. Under `WhenFull::Wait`, the call waits with no limit.
    pub(crate) fn close(&self, deadline: Instant) {
        self.signal_writer(&self.status.is_closing);
        let deadline = deadline.max(Instant::now() + FINAL_WRITE_GRACE);
        wait_until((self.when_full == WhenFull::Drop).then_some(deadline), || self.thread.is_finished());
        if let lines @ 1.. = self.status.unwritten.load(SeqCst) {
            self.status.lost.inc_by(lines);
            tracing::error!(file = self.status.name, lines, "it is not taking lines, so these are lost");
        }
    }

    /// Sets `flag`, and wakes the writer's thread to act on it.
    fn signal_writer(&self, flag: &AtomicBool) {
        flag.store(true, SeqCst);
        // If the queue is full, the thread is about to wake anyway.
        let _ = self.queue.try_send(None);
    }
}

/// The writer thread's state.
struct Writer<W> {
    file: W,
    /// Whether a crash or a full disk cut the last line short. The next line must then start with a newline.
    is_mid_line: bool,
    /// The number of lines lost since the last line that was written.
    gap: u64,
    status: Arc<Status>,
}

impl<W: Sink> Writer<W> {
    /// Writes the queue's lines in batches, until the handle is closed or dropped. After a batch's first line arrives,
    /// the thread waits `batch_delay` for more.
    fn run<T: JsonLine>(mut self, queue: &Receiver<Option<(u64, T)>>, batch_delay: Duration) {
        let status = Arc::clone(&self.status);
        while let Ok(first) = queue.recv() {
            std::thread::sleep(if first.is_some() { batch_delay } else { Duration::ZERO });
            let mut batch = Vec::from_iter(gap_line(self.gap));
            let mut taken = 0;
            for (dropped, line) in std::iter::once(first).chain(queue.try_iter().take(QUEUE_LINES)).flatten() {
                if dropped > 0 {
                    tracing::warn!(file = status.name, lines = dropped, "the disk is too slow, so lines were dropped");
                }
                batch.extend(gap_line(dropped));
                batch.push(BatchLine { text: format!("{}\n", line.to_json()), gap: None });
                taken += 1;
            }
            let is_last = status.is_closing.load(SeqCst) && status.unwritten.load(SeqCst) == taken;
            if is_last {
                batch.extend(gap_line(status.dropped.swap(0, SeqCst)));
            }
            self.append(&batch);
            status.unwritten.fetch_sub(taken, SeqCst);
            if is_last {
                return;
            }
        }
    }

    /// Writes `batch`. Lines that were not written whole are counted as lost, and go into the next gap marker.
    fn append(&mut self, batch: &[BatchLine]) {
        let text: String = batch.iter().map(|line| line.text.as_str()).collect();
        // A file that is rotated and deleted between the check of its path and the write takes the lines with it, so
        // the write is then tried once more.
        let attempt =
            (0..2).find_map(|_| Some(self.write_from_line_start(text.as_bytes())).filter(|_| !self.file.is_deleted()));
        let (written, error) = attempt.unwrap_or_else(|| (0, Some(io::Error::other("it has been deleted"))));
        let was_failing = std::mem::take(&mut self.gap) > 0;
        let mut end = 0;
        for line in batch {
            end += line.text.len();
            if end > written {
                self.gap += line.gap.unwrap_or(1);
                self.status.lost.inc_by(line.gap.is_none().into());
            }
        }
        if let Some(error) = error.filter(|_| !was_failing) {
            tracing::error!(file = self.status.name, %error, "cannot write; lines are dropped until it works again");
        }
    }

    /// Writes `text`, after a newline if the file ends in the middle of a line. Returns how many bytes of `text` were
    /// written, and the error, if any.
    fn write_from_line_start(&mut self, text: &[u8]) -> (usize, Option<io::Error>) {
        let force = self.status.must_reopen.swap(false, SeqCst);
        self.is_mid_line = self.file.reopen_if_rotated(force).unwrap_or(self.is_mid_line);
        let newline_bytes = usize::from(self.is_mid_line && !text.is_empty());
        let text = [&b"\n"[..newline_bytes], text].concat();
        let (written, error) = write_until_error(&mut self.file, &text);
        self.is_mid_line = text[..written].last().map_or(self.is_mid_line, |&last| last != b'\n');
        (written.saturating_sub(newline_bytes), error)
    }
}

/// One line that is about to be written.
struct BatchLine {
    /// The line's JSON, with its newline.
    text: String,
    /// The number of lost lines that this line stands for, if the line is a gap marker.
    gap: Option<u64>,
}

/// Returns the gap marker for `lines` lost lines, or `None` if no line was lost.
fn gap_line(lines: u64) -> Option<BatchLine> {
    (lines > 0).then(|| BatchLine { text: format!("{{\"gap\":{lines}}}\n"), gap: Some(lines) })
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;
    use std::sync::Mutex;

    use super::*;
    use crate::lock;

    fn in_a_minute() -> Instant {
        Instant::now() + Duration::from_secs(60)
    }

    impl JsonLine for u32 {
        fn to_json(&self) -> serde_json::Value {
            (*self).into()
        }
    }

    /// A fake disk: its content, and how many more bytes fit. A test stalls the disk by holding the lock.
    #[derive(Clone, Default)]
    struct Disk(Arc<Mutex<(String, usize)>>);

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let (text, free) = &mut *lock(&self.0);
            let fits = bytes.len().min(*free);
            text.push_str(std::str::from_utf8(&bytes[..fits]).unwrap());
            *free -= fits;
            if fits == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(fits) }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl Sink for Disk {}

    fn lines_on(disk: &Disk, when_full: WhenFull) -> JsonLinesWriter<u32> {
        JsonLinesWriter::start(
            Writer { file: disk.clone(), is_mid_line: false, gap: 0, status: Arc::default() },
            when_full,
        )
        .unwrap()
    }

    fn write_now(lines: &JsonLinesWriter<u32>, line: u32) {
        lines.write(line);
        assert!(wait_until(Some(in_a_minute()), || lines.is_idle()));
    }

    #[test]
    fn a_disk_that_never_answers_holds_a_close_only_to_its_deadline_and_its_lines_are_counted() {
        let disk = Disk(Arc::new(Mutex::new((String::new(), usize::MAX))));
        let (lines, _stalled) = (lines_on(&disk, WhenFull::Drop), lock(&disk.0));
        (0..40_000).for_each(|line| lines.write(line));
        lines.close(Instant::now());
        assert_eq!(lines.status.lost.get(), 40_000);
    }

    #[cfg(unix)]
    #[test]
    fn lines_follow_the_path_and_are_counted_as_lost_while_it_cannot_be_opened() {
        let root = tempfile::tempdir().unwrap();
        let [folder, path, old] = ["logs", "logs/it", "old"].map(|name| root.path().join(name));
        let read = |path| fs::read_to_string(path).unwrap();
        fs::create_dir(&folder).unwrap();
        let lines = JsonLinesWriter::open(&path, WhenFull::Wait, Counter::default()).unwrap();
        write_now(&lines, 1);
        fs::rename(&path, &old).unwrap();
        write_now(&lines, 2);
        assert_eq!([read(&old), read(&path)], ["1\n", "2\n"]);
        fs::write(&path, "").unwrap();
        write_now(&lines, 3);
        assert_eq!(read(&path), "3\n");

        fs::rename(&path, &old).unwrap();
        fs::remove_dir(&folder).unwrap();
        write_now(&lines, 4);
        assert_eq!(read(&old), "3\n4\n");
        fs::remove_file(&old).unwrap();
        write_now(&lines, 5);
        fs::create_dir(&folder).unwrap();
        write_now(&lines, 6);
        assert_eq!((read(&path), lines.status.lost.get()), ("{\"gap\":1}\n6\n".into(), 1));
    }

    #[test]
    fn a_full_disk_leaves_a_marked_gap_and_writing_resumes() {
        let disk = Disk(Arc::new(Mutex::new((String::new(), 6))));
        let lines = lines_on(&disk, WhenFull::Wait);
        [100, 200, 300].into_iter().for_each(|line| lines.write(line));
        while !lines.is_idle() {
            std::thread::yield_now();
        }
        lock(&disk.0).1 = usize::MAX;
        lines.write(400);
        lines.close(in_a_minute());
        assert_eq!((lock(&disk.0).0.as_str(), lines.status.lost.get()), ("100\n20\n{\"gap\":2}\n400\n", 2));
    }

    #[test]
    fn a_stalled_disk_never_blocks_and_every_line_is_written_or_counted() {
        let disk = Disk(Arc::new(Mutex::new((String::new(), usize::MAX))));
        let (lines, stalled) = (lines_on(&disk, WhenFull::Drop), lock(&disk.0));
        (0..40_000).for_each(|line| lines.write(line));
        drop(stalled);
        lines.close(in_a_minute());
        let text = lock(&disk.0).0.clone();
        let gaps: u64 = text
            .lines()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["gap"].as_u64())
            .sum();
        let written = text.lines().filter(|line| !line.contains("gap")).count() as u64;
        assert!(gaps > 20_000);
        assert_eq!((gaps + written, lines.status.lost.get()), (40_000, gaps));
    }

    #[test]
    fn a_file_cut_mid_line_is_appended_to_on_a_new_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "1\n2").unwrap();
        let lines = JsonLinesWriter::open(file.path(), WhenFull::Wait, Counter::default()).unwrap();
        lines.write(3);
        lines.close(in_a_minute());
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "1\n2\n3\n");
    }
}
