//! Tests that a full, missing or slow disk leaves a valid recording in which the lost ticks are marked as a gap.

use std::cell::Cell;
use std::io::{self, Write};

use super::*;
use crate::recording::mcap_file::McapFile;

/// A file on a disk whose free space the test controls.
struct Disk<'a> {
    contents: Vec<u8>,
    free_bytes: &'a Cell<usize>,
}

impl Write for Disk<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let fits = bytes.len().min(self.free_bytes.get());
        self.free_bytes.set(self.free_bytes.get() - fits);
        if fits == 0 { Err(io::ErrorKind::StorageFull.into()) } else { self.contents.write(&bytes[..fits]) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_disk_that_fills_at_any_byte_and_is_cleared_leaves_a_sound_file_with_a_gap() {
    let mut reader = Reader::open(Cursor::new(sample())).unwrap();
    let preamble = Preamble { header: reader.header.clone(), level: None };
    let segments = [0, 1, 2].map(|sequence| match reader.next().unwrap() {
        Entry::Segment(_, it) => PendingSegment { sequence, first: it.first(), last: it.last_tick(), body: it.body },
        other => panic!("{other:?}"),
    });
    let mut outcomes = std::collections::BTreeSet::new();
    for room in (0..2000).step_by(7) {
        let (free, mut gap) = (Cell::new(room), None);
        let mut mcap_file = McapFile::new(Disk { contents: Vec::new(), free_bytes: &free }, &preamble).unwrap();
        for segment in &segments {
            free.set(if segment.sequence == 2 { usize::MAX } else { free.get() });
            match mcap_file.append(&mut gap, segment) {
                Ok(()) => drop(mcap_file.flush()),
                Err(_) => segment.to_gap("disk_error").merge_into(&mut gap),
            }
        }
        let report = read(&mcap_file.finish(gap, "{}").unwrap().contents).unwrap();
        let lost: u64 = gaps(&report).iter().map(|(first, last, _)| last + 1 - first).sum();
        assert_eq!((report.ending, report.is_damaged(), report.agreed + lost), (FileEnd::Complete, false, 180));
        outcomes.insert(lost);
    }
    assert_eq!(outcomes, [0, 60, 120].into());
}

#[test]
fn a_directory_that_vanishes_is_counted_and_recording_resumes_when_it_is_back() {
    let directory = tempfile::tempdir().unwrap();
    let archive = open(directory.path(), NO_CAP, WhenFull::Wait);
    fs::remove_dir(directory.path()).unwrap();
    let playing = Match::start(&archive, "m", 0).play(150);
    wait_until_idle(&archive);
    fs::create_dir(directory.path()).unwrap();
    let report = read_file(directory.path(), &playing.play(90).finish().unwrap());
    assert_eq!((gaps(&report), report.agreed), (vec![(0, 119, "disk_error")], 120));
    assert_eq!((archive.counters().failures.get(), archive.counters().lost_segments.get()), (2, 2));
}

#[test]
fn a_stalled_disk_blocks_no_tick_and_what_is_dropped_is_one_marked_gap() {
    let directory = tempfile::tempdir().unwrap();
    let archive = open(directory.path(), NO_CAP, WhenFull::Drop);
    let (resume, stall) = channel::<()>();
    let stalling = Match::start(&archive, "stall", 0);
    stalling.recorder.finish("{}".into(), move |_| stall.recv().unwrap());

    // The queue takes 4,096 small segments.
    let playing = Match::start(&archive, "m", 0).play(4100 * 60 + 1);
    resume.send(()).unwrap();
    wait_until_idle(&archive);
    let report = read_file(directory.path(), &playing.play(59).finish().unwrap());
    assert_eq!((gaps(&report), report.agreed), (vec![(4096 * 60, 4100 * 60 - 1, "slow_disk")], 4097 * 60));
    assert_eq!(archive.counters().lost_segments.get(), 4);
}

#[test]
fn a_tick_too_large_to_be_read_back_is_a_gap() {
    let directory = tempfile::tempdir().unwrap();
    let archive = open(directory.path(), NO_CAP, WhenFull::Wait);
    let mut playing = Match::start(&archive, "m", MAX_MESSAGE_BYTES).play(1);
    playing.room.noise_bytes = 0;
    let report = read_file(directory.path(), &playing.play(10).finish().unwrap());
    assert_eq!((gaps(&report), report.agreed), (vec![(0, 0, "too_large")], 10));
}
