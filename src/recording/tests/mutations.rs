//! Checksums stop chance damage from reaching a mode. These files are changed first and packed afterwards.

use super::*;
use crate::inspector::Inspection;
use crate::recording::mcap_file::McapFile;

const FIXTURES: [&[u8]; 4] = [
    include_bytes!("../../../tests/fixtures/arena-v1.mcap"),
    include_bytes!("../../../tests/fixtures/duel-v1.mcap"),
    include_bytes!("../../../tests/fixtures/projectiles-v1.mcap"),
    include_bytes!("../../../tests/fixtures/weapons-v2.mcap"),
];

/// The opening and the first few segments.
fn unpack(bytes: &[u8]) -> (Opening, Vec<Batch>) {
    let mut reader = Reader::open(Cursor::new(bytes)).unwrap();
    let batch = |sequence| match reader.next().unwrap() {
        Entry::Segment(_, it) => Batch { sequence, first: it.first(), last: it.last(), body: it.body },
        other => panic!("{other:?}"),
    };
    let batches = (0..3).map(batch).collect();
    (Opening { header: reader.header, level: reader.level }, batches)
}

fn pack(opening: &Opening, batches: &[Batch]) -> Vec<u8> {
    let mut mcap_file = McapFile::new(Vec::new(), opening).unwrap();
    batches.iter().for_each(|batch| mcap_file.append(&mut None, batch).unwrap());
    mcap_file.finish(None, "{}").unwrap()
}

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

/// Makes one of the numbers in `rules` an extreme one.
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

/// Does all that `replay` and `inspect` can, and names what came of it.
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
            let (mut rng, (mut opening, mut batches)) = (Rng::new(seed), unpack(fixture));
            match seed % 5 {
                0 => {}
                1 => mutate_rules(&mut opening.header.rules, &mut rng),
                _ => mutate(&mut batches[rng.below(3) as usize].body, &mut rng),
            }
            let mut bytes = pack(&opening, &batches);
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
    let (opening, mut batches) = unpack(FIXTURES[1]);
    // A step's tag, length and frame, its row's length, and the first seat's input of one byte.
    let input = batches[2].body.windows(5).position(|it| it == [17, 15, 100, 4, 2]).unwrap() + 5;
    batches[2].body[input] ^= 1;
    let report = replay(Cursor::new(pack(&opening, &batches)), &crate::cli::built_in(), None).unwrap();
    assert_eq!(report.differences.count, 1);
    assert!(report.differences.first[0].text.starts_with("frame 100: the hash was recorded as"));
}

#[test]
fn a_duel_of_another_revision_shows_its_inputs_and_is_not_simulated() {
    let (mut opening, batches) = unpack(FIXTURES[1]);
    opening.header.revision += 1;
    let report = replay(Cursor::new(pack(&opening, &batches)), &crate::cli::built_in(), None).unwrap();
    assert_eq!((report.agreed, report.differences.count, report.unchecked.count), (0, 0, 1));
    assert!(report.unchecked.first[0].text.contains("revision 2"));
}

#[test]
fn a_second_that_was_taken_out_is_reported_as_a_gap() {
    for taken in [0, 1] {
        let (opening, mut batches) = unpack(FIXTURES[0]);
        let gap = batches.remove(taken).lost("missing");
        let report = replay(Cursor::new(pack(&opening, &batches)), &crate::cli::built_in(), None).unwrap();
        assert_eq!((report.gaps.first, report.differences.count), (vec![gap], 0));
    }
}
