//! Tests that altered recordings are detected and never cause a panic. Checksums keep accidental damage from reaching a
//! mode, so most of these tests alter a recording's contents first and then pack them with valid checksums.

use super::*;
use crate::inspector::Inspection;
use crate::recording::mcap_file::McapFile;

const FIXTURES: [&[u8]; 4] = [
    include_bytes!("../../../tests/fixtures/arena-v1.mcap"),
    include_bytes!("../../../tests/fixtures/duel-v1.mcap"),
    include_bytes!("../../../tests/fixtures/projectiles-v1.mcap"),
    include_bytes!("../../../tests/fixtures/weapons-v2.mcap"),
];

/// Returns a recording's header and level, and its first three segments.
fn unpack(bytes: &[u8]) -> (Preamble, Vec<PendingSegment>) {
    let mut reader = Reader::open(Cursor::new(bytes)).unwrap();
    let segment = |sequence| match reader.next().unwrap() {
        Entry::Segment(_, it) => PendingSegment { sequence, first: it.first(), last: it.last_tick(), body: it.body },
        other => panic!("{other:?}"),
    };
    let segments = (0..3).map(segment).collect();
    (Preamble { header: reader.header, level: reader.level }, segments)
}

/// Encodes a complete recording with valid checksums.
fn pack(preamble: &Preamble, segments: &[PendingSegment]) -> Vec<u8> {
    let mut mcap_file = McapFile::new(Vec::new(), preamble).unwrap();
    segments.iter().for_each(|segment| mcap_file.append(&mut None, segment).unwrap());
    mcap_file.finish(None, "{}").unwrap()
}

/// Makes one to three small random changes to `bytes`.
fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    for _ in 0..=rng.below(3) {
        let (at, other) = (rng.below(bytes.len() as u32) as usize, rng.below(bytes.len() as u32) as usize);
        let len = (1 + rng.below(10) as usize).min(bytes.len() - at.max(other));
        match rng.below(8) {
            0 => bytes[at..at + len].fill(0xff),
            1 => bytes.copy_within(other..other + len, at),
            2 => bytes.insert(at, rng.next_u64() as u8),
            3 => bytes[at] = rng.next_u64() as u8,
            _ => bytes[at] ^= 1 << rng.below(8),
        }
    }
}

/// Replaces one random value in `rules` with an extreme number or null.
fn mutate_rules(rules: &mut serde_json::Value, rng: &mut Rng) {
    let mut inner: Vec<_> = match rules {
        serde_json::Value::Array(items) => items.iter_mut().collect(),
        serde_json::Value::Object(fields) => fields.values_mut().collect(),
        leaf => {
            let extremes = serde_json::json!([0, 1, -1, 128, 255, u32::MAX, u64::MAX, 1e-40, 1e300, null]);
            return *leaf = extremes[rng.below(10) as usize].clone();
        }
    };
    let pick = rng.below(inner.len() as u32) as usize;
    inner.get_mut(pick).into_iter().for_each(|value| mutate_rules(value, rng));
}

/// Replays a recording, also runs the inspector's queries if `inspect` is set, and returns a label for the outcome.
fn exercise(bytes: &[u8], inspect: bool) -> &'static str {
    let modes = crate::cli::built_in();
    let Ok(report) = replay(Cursor::new(bytes), &modes, Some(std::time::Duration::from_millis(50))) else {
        return "refused";
    };
    assert!(!report.to_string().chars().any(|c| c.is_control() && c != '\n'));
    if inspect {
        Inspection::open(Cursor::new(bytes), &modes).unwrap().exercise();
    }
    match report {
        _ if report.not_reviewed.is_some() => "not reviewed",
        _ if report.is_damaged() => "damaged",
        _ if report.differences.count > 0 => "differs",
        _ => "agrees",
    }
}

#[test]
fn no_change_to_a_recording_or_to_what_is_packed_in_it_panics() {
    for fixture in FIXTURES {
        let mut outcomes = std::collections::BTreeSet::new();
        for seed in 0..1000 {
            let (mut rng, (mut preamble, mut segments)) = (Rng::new(seed), unpack(fixture));
            match seed % 5 {
                0 => {}
                1 => mutate_rules(&mut preamble.header.rules, &mut rng),
                _ => mutate(&mut segments[rng.below(3) as usize].body, &mut rng),
            }
            let mut bytes = pack(&preamble, &segments);
            if seed % 5 == 0 {
                mutate(&mut bytes, &mut rng);
            }
            outcomes.insert(exercise(&bytes, seed % 7 == 0));
        }
        assert_eq!(outcomes, ["agrees", "damaged", "differs", "not reviewed", "refused"].into());
    }
}

#[test]
fn a_changed_input_of_a_duel_is_found_at_its_frame() {
    let (preamble, mut segments) = unpack(FIXTURES[1]);
    // The pattern is a step's tag, length and frame, its row's length, and the prefix of the first seat's one-byte
    // input.
    let input = segments[2].body.windows(5).position(|it| it == [17, 15, 100, 4, 2]).unwrap() + 5;
    segments[2].body[input] ^= 1;
    let report = replay(Cursor::new(pack(&preamble, &segments)), &crate::cli::built_in(), None).unwrap();
    assert_eq!(report.differences.count, 1);
    assert!(report.differences.first[0].text.starts_with("frame 100: the hash was recorded as"));
}

#[test]
fn a_duel_of_another_revision_shows_its_inputs_and_is_not_simulated() {
    let (mut preamble, segments) = unpack(FIXTURES[1]);
    preamble.header.revision += 1;
    let report = replay(Cursor::new(pack(&preamble, &segments)), &crate::cli::built_in(), None).unwrap();
    assert_eq!((report.agreed, report.differences.count, report.unchecked.count), (0, 0, 1));
    assert!(report.unchecked.first[0].text.contains("revision 2"));
}

#[test]
fn a_second_that_was_taken_out_is_reported_as_a_gap() {
    for taken in [0, 1] {
        let (preamble, mut segments) = unpack(FIXTURES[0]);
        let gap = segments.remove(taken).to_gap("missing");
        let report = replay(Cursor::new(pack(&preamble, &segments)), &crate::cli::built_in(), None).unwrap();
        assert_eq!((report.gaps.first, report.differences.count), (vec![gap], 0));
    }
}
