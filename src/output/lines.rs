//! A file of JSON lines, appended to by a thread of its own so that no tick waits for a disk.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;

use super::file::{NamedFile, Sink, write_most};
use super::wait_until;

const QUEUE_LINES: usize = 8192;
/// In real time the thread lets lines gather this long, so that a busy server does not wake it for each one.
const GATHER: Duration = Duration::from_millis(50);

/// What a close allows for the last batch, even past its deadline.
const LAST_WRITE: Duration = Duration::from_millis(250);

/// What a writer does when its thread cannot keep up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhenFull {
    /// In real time, play must go on.
    Drop,
    /// In virtual time, waiting costs the game nothing.
    Wait,
}

/// Something that is written as one line. It is turned into JSON on the writer's thread.
pub(crate) trait Line: Send + 'static {
    fn to_json(&self) -> serde_json::Value;
}

/// Lines that are lost are counted, and a line `{"gap": N}` stands where they would have been.
pub(crate) struct Lines<T> {
    /// Each line, with how many were dropped just before it. `None` only wakes the thread.
    queue: SyncSender<Option<(u64, T)>>,
    when_full: WhenFull,
    status: Arc<Status>,
    thread: JoinHandle<()>,
}

/// What the two ends of the queue share.
#[derive(Default)]
struct Status {
    name: String,
    lost: Counter,
    /// Lines dropped since the last that was queued.
    dropped: AtomicU64,
    unwritten: AtomicU64,
    must_reopen: AtomicBool,
    is_closing: AtomicBool,
}

impl<T: Line> Lines<T> {
    pub(crate) fn open(path: &Path, when_full: WhenFull, lost: Counter) -> io::Result<Lines<T>> {
        let file = NamedFile::open(path)?;
        let status = Arc::new(Status { name: path.display().to_string(), lost, ..Status::default() });
        Lines::start(Writer { mid_line: file.ends_mid_line(), file, gap: 0, status }, when_full)
    }

    fn start(writer: Writer<impl Sink>, when_full: WhenFull) -> io::Result<Lines<T>> {
        let ((queue, lines), status) = (sync_channel(QUEUE_LINES), Arc::clone(&writer.status));
        let gather = if when_full == WhenFull::Drop { GATHER } else { Duration::ZERO };
        let thread =
            std::thread::Builder::new().name("tickback-lines".into()).spawn(move || writer.run(&lines, gather))?;
        Ok(Lines { queue, when_full, status, thread })
    }

    pub(crate) fn write(&self, line: T) {
        let (status, dropped) = (&self.status, self.status.dropped.swap(0, SeqCst));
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

    /// Whether every line so far has been written or given up.
    pub(crate) fn is_idle(&self) -> bool {
        self.status.unwritten.load(SeqCst) == 0
    }

    /// Has the file opened again by its name. It does not wait.
    pub(crate) fn reopen(&self) {
        self.raise(&self.status.must_reopen);
    }

    /// Writes what is queued, and ends the thread. In real time, what a disk has not taken by `deadline` is lost.
    pub(crate) fn close(&self, deadline: Instant) {
        self.raise(&self.status.is_closing);
        let deadline = deadline.max(Instant::now() + LAST_WRITE);
        wait_until((self.when_full == WhenFull::Drop).then_some(deadline), || self.thread.is_finished());
        if let lines @ 1.. = self.status.unwritten.load(SeqCst) {
            self.status.lost.inc_by(lines);
            tracing::error!(file = self.status.name, lines, "it is not taking lines, so these are lost");
        }
    }

    fn raise(&self, flag: &AtomicBool) {
        flag.store(true, SeqCst);
        // If the queue is full, the thread has more to do anyway.
        let _ = self.queue.try_send(None);
    }
}

struct Writer<W> {
    file: W,
    /// A crash or a full disk cut the last line short, so the next must not be joined to it.
    mid_line: bool,
    /// Lines lost since the last one that was written.
    gap: u64,
    status: Arc<Status>,
}

impl<W: Sink> Writer<W> {
    fn run<T: Line>(mut self, queue: &Receiver<Option<(u64, T)>>, gather: Duration) {
        let status = Arc::clone(&self.status);
        while let Ok(first) = queue.recv() {
            std::thread::sleep(if first.is_some() { gather } else { Duration::ZERO });
            // Each line's text, and for a gap's marker how many lines it stands for.
            let (mut batch, mut taken) = (Vec::from_iter(gap_line(self.gap)), 0);
            for (dropped, line) in std::iter::once(first).chain(queue.try_iter().take(QUEUE_LINES)).flatten() {
                if dropped > 0 {
                    tracing::warn!(file = status.name, lines = dropped, "the disk is too slow, so lines were dropped");
                }
                batch.extend(gap_line(dropped));
                batch.push((format!("{}\n", line.to_json()), None));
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

    fn append(&mut self, batch: &[(String, Option<u64>)]) {
        let text: String = batch.iter().map(|(text, _)| text.as_str()).collect();
        // A file that is rotated and deleted between the look at its name and the write takes the lines with it.
        let attempt = (0..2).find_map(|_| Some(self.put(text.as_bytes())).filter(|_| !self.file.is_deleted()));
        let (written, error) = attempt.unwrap_or_else(|| (0, Some(io::Error::other("it has been deleted"))));
        let (was_failing, mut end) = (std::mem::take(&mut self.gap) > 0, 0);
        for (line, gap) in batch {
            end += line.len();
            if end > written {
                self.gap += gap.unwrap_or(1);
                self.status.lost.inc_by(gap.is_none().into());
            }
        }
        if let Some(error) = error.filter(|_| !was_failing) {
            tracing::error!(file = self.status.name, %error, "cannot write; lines are dropped until it works again");
        }
    }

    /// Writes from the start of a line, and returns how much of `text` went, and why no more did.
    fn put(&mut self, text: &[u8]) -> (usize, Option<io::Error>) {
        let regardless = self.status.must_reopen.swap(false, SeqCst);
        self.mid_line = self.file.follow(regardless).unwrap_or(self.mid_line);
        let lead = usize::from(self.mid_line && !text.is_empty());
        let text = [&b"\n"[..lead], text].concat();
        let (written, error) = write_most(&mut self.file, &text);
        self.mid_line = text[..written].last().map_or(self.mid_line, |&last| last != b'\n');
        (written.saturating_sub(lead), error)
    }
}

fn gap_line(lines: u64) -> Option<(String, Option<u64>)> {
    (lines > 0).then(|| (format!("{{\"gap\":{lines}}}\n"), Some(lines)))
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

    impl Line for u32 {
        fn to_json(&self) -> serde_json::Value {
            (*self).into()
        }
    }

    /// What is on a disk, and how much more fits. A test stalls it by holding the lock.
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

    fn on(disk: &Disk, when_full: WhenFull) -> Lines<u32> {
        Lines::start(Writer { file: disk.clone(), mid_line: false, gap: 0, status: Arc::default() }, when_full).unwrap()
    }

    fn write_now(lines: &Lines<u32>, line: u32) {
        lines.write(line);
        assert!(wait_until(Some(in_a_minute()), || lines.is_idle()));
    }

    #[test]
    fn a_disk_that_never_answers_holds_a_close_only_to_its_deadline_and_its_lines_are_counted() {
        let disk = Disk(Arc::new(Mutex::new((String::new(), usize::MAX))));
        let (lines, _stalled) = (on(&disk, WhenFull::Drop), lock(&disk.0));
        (0..40_000).for_each(|line| lines.write(line));
        lines.close(Instant::now());
        assert_eq!(lines.status.lost.get(), 40_000);
    }

    #[cfg(unix)]
    #[test]
    fn lines_follow_the_name_and_are_counted_while_nothing_can_have_it() {
        let root = tempfile::tempdir().unwrap();
        let [folder, path, old] = ["logs", "logs/it", "old"].map(|name| root.path().join(name));
        let read = |path| fs::read_to_string(path).unwrap();
        fs::create_dir(&folder).unwrap();
        let lines = Lines::open(&path, WhenFull::Wait, Counter::default()).unwrap();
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
        let lines = on(&disk, WhenFull::Wait);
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
        let (lines, stalled) = (on(&disk, WhenFull::Drop), lock(&disk.0));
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
        let lines = Lines::open(file.path(), WhenFull::Wait, Counter::default()).unwrap();
        lines.write(3);
        lines.close(in_a_minute());
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "1\n2\n3\n");
    }
}
