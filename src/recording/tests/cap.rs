//! Tests of the cap on the size of the recordings directory, with and without eviction.

use std::time::{Duration, SystemTime};

use super::*;

fn bytes_in(directory: &Path) -> u64 {
    names(directory).iter().map(|name| fs::metadata(directory.join(name)).unwrap().len()).sum()
}

#[test]
fn at_the_cap_recording_stops_and_the_file_is_completed_with_a_gap() {
    let directory = tempfile::tempdir().unwrap();
    let archive = open(directory.path(), Limits { max_bytes: 100_000, evict: false }, WhenFull::Wait);
    let name = Match::start(&archive, "first", 30_000).play(600).finish().unwrap();
    assert_eq!(gaps(&read_file(directory.path(), &name)), [(180, 599, "size_cap")]);
    assert_eq!(Match::start(&archive, "second", 30_000).play(60).finish(), None);
    assert_eq!((names(directory.path()), archive.counters().lost_segments.get()), (vec![name.clone()], 8));
    assert!(bytes_in(directory.path()) <= 100_000);
}

#[test]
fn recording_resumes_when_files_are_taken_away() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("old.mcap"), vec![0; 90_000]).unwrap();
    let archive = open(directory.path(), Limits { max_bytes: 100_000, evict: false }, WhenFull::Wait);
    fs::remove_file(directory.path().join("old.mcap")).unwrap();
    let name = Match::start(&archive, "m", 30_000).play(120).finish().unwrap();
    assert_eq!(read_file(directory.path(), &name).agreed, 120);
}

#[test]
fn eviction_takes_the_oldest_recordings_and_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let set_age = |name: &str, days: u64| {
        let file = fs::File::options().write(true).open(directory.path().join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    };
    for foreign_file in ["robot.mcap", "notes.txt"] {
        fs::write(directory.path().join(foreign_file), [mcap::MAGIC, &[1; 100]].concat()).unwrap();
        set_age(foreign_file, 30);
    }
    fs::write(directory.path().join("another-server.mcap.part"), sample()).unwrap();
    let archive = open(directory.path(), Limits { max_bytes: 115_000, evict: true }, WhenFull::Wait);
    for (id, days) in [("a", 2), ("b", 3), ("c", 1), ("d", 0)] {
        set_age(&Match::start(&archive, id, 30_000).play(60).finish().unwrap(), days);
    }
    assert_eq!(
        names(directory.path()),
        ["a.mcap", "another-server.mcap.part", "c.mcap", "d.mcap", "notes.txt", "robot.mcap"]
    );
    assert!(archive.counters().evicted.get() == 1 && bytes_in(directory.path()) <= 115_000);
}
