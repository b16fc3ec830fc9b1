//! Tests that truncated, damaged, foreign and oversized files are reported, and that their intact parts still open.

use super::*;
use crate::recording::mcap_file::McapFile;

#[test]
fn a_file_truncated_at_any_byte_opens_up_to_its_last_whole_segment_and_reports_the_cut() {
    let bytes = sample();
    // A segment is whole from the end of its chunk, which MCAP's own index gives.
    let chunks = mcap::Summary::read(&bytes).unwrap().unwrap().chunk_indexes;
    let ends: Vec<usize> = chunks.iter().map(|it| (it.chunk_start_offset + it.chunk_length) as usize).collect();
    for len in 0..bytes.len() {
        match read(&bytes[..len]) {
            Err(OpenError::Cut(at)) => assert!(len < ends[0] && at == len as u64),
            Err(other) => panic!("{len}: {other}"),
            Ok(report) => {
                let whole = ends[1..4].iter().filter(|&&end| end <= len).count() as u64;
                assert_eq!((report.agreed, report.ending), (60 * whole, FileEnd::Cut(len as u64)));
                assert!(!report.is_damaged() && report.describe_file_faults()[0].contains("cut short"));
            }
        }
    }
}

#[test]
fn damage_to_any_byte_is_reported_and_never_read_as_play() {
    let bytes = sample();
    let mut skipped_one = 0;
    for (at, bits) in (0..bytes.len()).flat_map(|at| [(at, 0x01), (at, 0x80)]) {
        let mut damaged = bytes.clone();
        damaged[at] ^= bits;
        if let Ok(report) = read(&damaged) {
            assert!(report.is_damaged() && report.differences.count == 0, "byte {at}: {:?}", report.ending);
            skipped_one += u32::from(report.agreed == 120 && report.result.is_some());
        }
    }
    assert!(skipped_one > 500, "a damaged segment should cost only itself: {skipped_one}");
}

#[test]
fn foreign_and_newer_files_are_refused_with_different_errors() {
    let mut robot = mcap::WriteOptions::new().profile("ros2").create(Cursor::new(Vec::new())).unwrap();
    robot.finish().unwrap();
    for foreign in [&b"{\"shot\": 1}\n"[..], &[0; 4096], robot.into_inner().get_ref()] {
        assert!(matches!(read(foreign), Err(OpenError::Foreign)));
    }
    let header = Header { version: VERSION + 1, ..Reader::open(Cursor::new(sample())).unwrap().header };
    let preamble = Preamble { header, level: None };
    let newer = McapFile::new(Vec::new(), &preamble).unwrap().finish(None, "{}").unwrap();
    let message = read(&newer).unwrap_err().to_string();
    assert_eq!(message, "it has format version 4, and this tickback reads up to version 3; use a newer tickback");
}

#[test]
fn a_small_chunk_that_unpacks_to_more_than_the_limit_is_skipped() {
    let mut reader = Reader::open(Cursor::new(sample())).unwrap();
    let Entry::Segment(_, mut segment) = reader.next().unwrap() else { panic!("no segment") };
    // Readers skip messages with this tag, so only the size makes the segment unreadable.
    crate::protocol::put_message(&mut segment.body, 9, &vec![0u8; 2 * MAX_MESSAGE_BYTES]);
    let preamble = Preamble { header: reader.header, level: None };
    let mut mcap_file = McapFile::new(Vec::new(), &preamble).unwrap();
    mcap_file
        .append(&mut None, &PendingSegment { sequence: 0, first: FIRST_TICK, last: FIRST_TICK, body: segment.body })
        .unwrap();
    let bytes = mcap_file.finish(None, "{}").unwrap();
    let report = read(&bytes).unwrap();
    assert!(bytes.len() < 10_000 && (report.damaged_at.count, report.agreed) == (1, 0));
}
