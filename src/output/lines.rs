//! A file of JSON lines, appended to by a thread of its own so that no tick waits for a disk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;

use crate::lock;

const QUEUE_LINES: usize = 8192;
/// In real time the thread lets lines gather this long, so that a busy server does not wake it for each one.
const GATHER: Duration = Duration::from_millis(50);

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
    /// Each line, with how many were dropped just before it. `None` ends the thread.
    queue: SyncSender<(u64, Option<T>)>,
    when_full: WhenFull,
    dropped: AtomicU64,
    lost: Counter,
    unwritten: Arc<AtomicU64>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl<T: Line> Lines<T> {
    pub(crate) fn open(path: &Path, when_full: WhenFull, lost: Counter) -> io::Result<Lines<T>> {
        let file = File::options().append(true).create(true).open(path)?;
        let mid_line = file.metadata()?.is_file() && ends_mid_line(path).unwrap_or(false);
        Lines::start(Writer { file, name: path.display().to_string(), mid_line, gap: 0, lost }, when_full)
    }

    fn start(writer: Writer<impl Write + Send + 'static>, when_full: WhenFull) -> io::Result<Lines<T>> {
        let ((queue, lines), lost, unwritten) =
            (sync_channel(QUEUE_LINES), writer.lost.clone(), Arc::new(AtomicU64::new(0)));
        let (gather, left) =
            (if when_full == WhenFull::Drop { GATHER } else { Duration::ZERO }, Arc::clone(&unwritten));
        let thread = std::thread::Builder::new()
            .name("tickback-lines".into())
            .spawn(move || writer.run(&lines, gather, &left))?;
        Ok(Lines { queue, when_full, dropped: AtomicU64::new(0), lost, unwritten, thread: Mutex::new(Some(thread)) })
    }

    pub(crate) fn write(&self, line: T) {
        let dropped = self.dropped.swap(0, Relaxed);
        self.unwritten.fetch_add(1, Relaxed);
        let queued = match self.when_full {
            WhenFull::Drop => self.queue.try_send((dropped, Some(line))).is_ok(),
            WhenFull::Wait => self.queue.send((dropped, Some(line))).is_ok(),
        };
        if !queued {
            self.unwritten.fetch_sub(1, Relaxed);
            self.dropped.fetch_add(dropped + 1, Relaxed);
            self.lost.inc();
        }
    }

    /// Whether every line so far has been written or given up.
    pub(crate) fn is_idle(&self) -> bool {
        self.unwritten.load(Relaxed) == 0
    }

    /// Writes what is queued, and ends the thread.
    pub(crate) fn close(&self) {
        let _ = self.queue.send((self.dropped.swap(0, Relaxed), None));
        let _ = lock(&self.thread).take().map(JoinHandle::join);
    }
}

fn ends_mid_line(path: &Path) -> io::Result<bool> {
    let (mut file, mut last) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}

struct Writer<W> {
    file: W,
    name: String,
    /// A crash or a full disk cut the last line short, so the next must not be joined to it.
    mid_line: bool,
    /// Lines lost since the last one that was written.
    gap: u64,
    lost: Counter,
}

impl<W: Write> Writer<W> {
    fn run<T: Line>(mut self, queue: &Receiver<(u64, Option<T>)>, gather: Duration, unwritten: &AtomicU64) {
        let mut open = true;
        while open && let Ok(first) = queue.recv() {
            std::thread::sleep(if first.1.is_some() { gather } else { Duration::ZERO });
            // Each line's text, and for a gap's marker how many lines it stands for.
            let mut batch = Vec::from_iter(gap_line(self.gap));
            let mut taken = 0;
            for (dropped, line) in std::iter::once(first).chain(queue.try_iter().take(QUEUE_LINES)) {
                if dropped > 0 {
                    tracing::warn!(file = self.name, lines = dropped, "the disk is too slow, so lines were dropped");
                }
                batch.extend(gap_line(dropped));
                batch.extend(line.as_ref().map(|line| (format!("{}\n", line.to_json()), None)));
                taken += u64::from(line.is_some());
                open &= line.is_some();
            }
            self.append(&batch);
            unwritten.fetch_sub(taken, Relaxed);
        }
    }

    fn append(&mut self, batch: &[(String, Option<u64>)]) {
        let text: String =
            self.mid_line.then_some("\n").into_iter().chain(batch.iter().map(|(text, _)| text.as_str())).collect();
        let (written, error) = write_most(&mut self.file, text.as_bytes());
        let was_failing = std::mem::take(&mut self.gap) > 0;
        let mut end = usize::from(self.mid_line);
        for (line, gap) in batch {
            end += line.len();
            if end > written {
                self.gap += gap.unwrap_or(1);
                self.lost.inc_by(gap.is_none().into());
            }
        }
        self.mid_line = text.as_bytes()[..written].last().map_or(self.mid_line, |&last| last != b'\n');
        if let Some(error) = error.filter(|_| !was_failing) {
            tracing::error!(file = self.name, %error, "cannot write; lines are dropped until it works again");
        }
    }
}

/// As `write_all`, but it also says how far it got.
fn write_most(file: &mut impl Write, bytes: &[u8]) -> (usize, Option<io::Error>) {
    let mut written = 0;
    while written < bytes.len() {
        match file.write(&bytes[written..]) {
            Ok(0) => return (written, Some(io::ErrorKind::WriteZero.into())),
            Ok(more) => written += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return (written, Some(error)),
        }
    }
    (written, None)
}

fn gap_line(lines: u64) -> Option<(String, Option<u64>)> {
    (lines > 0).then(|| (format!("{{\"gap\":{lines}}}\n"), Some(lines)))
}

#[cfg(test)]
mod tests {
    use super::*;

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

    fn on(disk: &Disk, when_full: WhenFull) -> Lines<u32> {
        let writer =
            Writer { file: disk.clone(), name: String::new(), mid_line: false, gap: 0, lost: Counter::default() };
        Lines::start(writer, when_full).unwrap()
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
        lines.close();
        assert_eq!((lock(&disk.0).0.as_str(), lines.lost.get()), ("100\n20\n{\"gap\":2}\n400\n", 2));
    }

    #[test]
    fn a_stalled_disk_never_blocks_and_every_line_is_written_or_counted() {
        let disk = Disk(Arc::new(Mutex::new((String::new(), usize::MAX))));
        let (lines, stalled) = (on(&disk, WhenFull::Drop), lock(&disk.0));
        (0..40_000).for_each(|line| lines.write(line));
        drop(stalled);
        lines.close();
        let text = lock(&disk.0).0.clone();
        let gaps: u64 = text
            .lines()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["gap"].as_u64())
            .sum();
        let written = text.lines().filter(|line| !line.contains("gap")).count() as u64;
        assert!(gaps > 20_000);
        assert_eq!((gaps + written, lines.lost.get()), (40_000, gaps));
    }

    #[test]
    fn a_file_cut_mid_line_is_appended_to_on_a_new_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "1\n2").unwrap();
        let lines = Lines::open(file.path(), WhenFull::Wait, Counter::default()).unwrap();
        lines.write(3);
        lines.close();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "1\n2\n3\n");
    }
}
