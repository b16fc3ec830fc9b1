//! Tests of recording on real files, and the fixtures that the other test files share. The recorded mode is
//! [`Squares`], which is defined here, so the tests also show that a user's own mode can be recorded and reviewed.

mod cap;
mod damage;
mod disk;
mod mutations;

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::sync::mpsc::channel;

use super::*;
use crate::Rng;
use crate::mode::{Blueprint, Findings, Incompatible, Mode, Modes, Outbox, Phase, Recorded, Review, Room, Segment};
use crate::mode::{SettingError, Setup};
use crate::output::WhenFull;
use crate::protocol::{Malformed, Message, Player, PlayerId};
use crate::replay::{Report, replay};

const NO_CAP: Limits = Limits { max_bytes: u64::MAX, evict: false };
const FIRST_TICK: Tick = Tick(1000);

/// A mode that records the square of each tick. Each key frame also has `noise_bytes` bytes that do not compress.
#[derive(Clone, Copy)]
struct Squares {
    noise_bytes: usize,
}

impl Room for Squares {
    fn join(&mut self, _: &Player, _: &mut Outbox) {}

    fn leave(&mut self, _: PlayerId, _: &mut Outbox) {}

    fn receive(&mut self, _: PlayerId, _: Message<'_>, _: &mut Outbox) -> Result<(), Malformed> {
        Ok(())
    }

    fn tick(&mut self, out: &mut Outbox) -> Phase {
        let mut rng = Rng::new(out.now().0);
        if out.is_key_frame() {
            out.record(17, &(0..self.noise_bytes).map(|_| rng.next_u64() as u8).collect::<Vec<u8>>());
        }
        out.record(16, &out.now().0.pow(2));
        Phase::Playing
    }
}

impl Mode for Squares {
    fn name(&self) -> &str {
        "squares"
    }

    fn configure(&self, _: &mut Setup) -> Result<Blueprint, SettingError> {
        unreachable!("these tests open no room")
    }

    fn review(&self, _: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        Ok(Box::new(*self))
    }
}

impl Review for Squares {
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed> {
        for (tick, records) in segment.ticks() {
            match records.flatten().find(|record| record.tag == 16).map(|record| record.decode::<u64>()) {
                Some(square) if square? == tick.0 * tick.0 => findings.agrees(),
                _ => findings.differs(tick, Some(PlayerId(0)), "not a square"),
            }
        }
        Ok(())
    }
}

/// A match being recorded.
struct Match {
    room: Squares,
    recorder: Recorder,
    segments: crate::room::SegmentBuilder,
    out: Outbox,
}

impl Match {
    fn start(archive: &Archive, match_id: &str, noise_bytes: usize) -> Match {
        let (room, mut out) = (Squares { noise_bytes }, Outbox::default());
        out.now = FIRST_TICK;
        let (blueprint, started) = (Blueprint::new(1, move |_| room), "1970-01-01T00:00:00Z");
        let recorder = Recorder::start(archive, match_id, "room", started, FIRST_TICK, &room, &blueprint);
        let mut segments = crate::room::SegmentBuilder::start(&mut out);
        segments.join(&Player { name: "Ana".into(), ..Player::default() }, "account-1", FIRST_TICK);
        Match { room, recorder, segments, out }
    }

    fn play(mut self, ticks: u32) -> Match {
        for _ in 0..ticks {
            if let Some(segment) = self.segments.before_tick(&mut self.out) {
                self.recorder.store(segment);
            }
            self.room.tick(&mut self.out);
            self.segments.after_tick(&mut self.out);
            self.out.now = self.out.now + 1;
        }
        self
    }

    /// Ends the match, and returns the file name that the result would be published with.
    fn finish(mut self) -> Option<String> {
        let (send, name) = channel();
        if let Some(segment) = self.segments.finish(&mut self.out) {
            self.recorder.store(segment);
        }
        self.recorder.finish(r#"{"reason":"limit"}"#.into(), move |name| send.send(name).unwrap());
        name.recv().unwrap()
    }
}

fn open(directory: &Path, limits: Limits, when_full: WhenFull) -> Archive {
    Archive::open(directory, limits, when_full, Counters::default()).unwrap()
}

/// Replays a recording of [`Squares`].
fn read(bytes: &[u8]) -> Result<Report, OpenError> {
    replay(Cursor::new(bytes), &Modes::default().with(Squares { noise_bytes: 0 }), None)
}

fn read_file(directory: &Path, name: &str) -> Report {
    read(&fs::read(directory.join(name)).unwrap()).unwrap()
}

/// Returns the sorted names of the files in `directory`.
fn names(directory: &Path) -> Vec<String> {
    let names = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// Returns each gap's first tick, last tick and cause. The ticks count from the start of the match.
fn gaps(report: &Report) -> Vec<(u64, u64, &str)> {
    let since = |tick: Tick| tick.0 - FIRST_TICK.0;
    report.gaps.first.iter().map(|gap| (since(gap.first), since(gap.last), gap.cause.as_str())).collect()
}

/// Returns once the archive's thread has finished every submitted job.
fn wait_until_idle(archive: &Archive) {
    while !archive.is_idle() {
        std::thread::yield_now();
    }
}

/// Returns the recording of a match of three seconds.
fn sample() -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let archive = open(directory.path(), NO_CAP, WhenFull::Wait);
    fs::read(directory.path().join(Match::start(&archive, "m", 0).play(180).finish().unwrap())).unwrap()
}

#[test]
fn a_custom_mode_is_recorded_and_reviewed_and_its_file_also_opens_without_the_mode() {
    let report = read(&sample()).unwrap();
    assert_eq!((report.agreed, report.differences.count, report.ending), (180, 0, FileEnd::Complete));
    assert_eq!(report.result, Some(serde_json::json!({"reason": "limit"})));

    let report = replay(Cursor::new(sample()), &Modes::default(), None).unwrap();
    assert_eq!(report.not_reviewed.as_deref(), Some("this program has no mode \"squares\""));
    assert_eq!((report.records, report.players.all[0].account.as_str()), ([(16, 180), (17, 3)].into(), "account-1"));
}

#[test]
fn an_unfinished_file_has_the_part_suffix_and_lacks_at_most_a_second() {
    let directory = tempfile::tempdir().unwrap();
    let archive = open(directory.path(), NO_CAP, WhenFull::Wait);
    let playing = Match::start(&archive, "m", 0).play(180);
    wait_until_idle(&archive);
    assert_eq!(names(directory.path()), ["m.mcap.part"]);
    let report = read_file(directory.path(), "m.mcap.part");
    assert!(report.agreed == 120 && matches!(report.ending, FileEnd::Cut(_)));
    assert_eq!((playing.finish().unwrap().as_str(), names(directory.path())), ("m.mcap", vec!["m.mcap".into()]));
}

#[test]
fn a_match_id_is_never_a_path_and_never_replaces_a_file() {
    let directory = tempfile::tempdir().unwrap();
    let archive = open(directory.path(), NO_CAP, WhenFull::Wait);
    let names = [1, 2].map(|ticks| Match::start(&archive, "../m", 0).play(ticks).finish().unwrap());
    assert_eq!(names, ["___m.mcap", "___m.2.mcap"]);
    assert_eq!(names.map(|name| read_file(directory.path(), &name).agreed), [1, 2]);
}

#[test]
fn the_index_that_other_mcap_readers_use_finds_every_message() {
    let bytes = sample();
    let summary = mcap::Summary::read(&bytes).unwrap().unwrap();
    let messages = summary.chunk_indexes.iter().flat_map(|chunk| summary.stream_chunk(&bytes, chunk).unwrap());
    let found: Vec<_> =
        messages.map(Result::unwrap).map(|it| (it.channel.topic.clone(), it.log_time / 1_000_000)).collect();
    let expected = [("header", 0), ("segment", 0), ("segment", 1000), ("segment", 2000), ("result", 2983)];
    assert_eq!(found, expected.map(|(topic, ms)| (topic.to_string(), ms)));
}
