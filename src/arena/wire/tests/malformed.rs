//! Gives the decoders bytes that no encoder writes. They must refuse what the page calls malformed, and never panic.

use super::{PAGE, PAGE_SLOTS, Snapshot, client_of_the_page, empty_history};
use crate::Rng;
use crate::arena::ArenaClient;
use crate::arena::wire::bits::BitWriter;
use crate::arena::wire::fields::put_changes;
use crate::arena::wire::{FIRST_OBJECTIVE_TAG, Inputs, tag};
use crate::mode::ClientHalf;
use crate::protocol::{FIRST_MODE_TAG, Malformed, Message, Reader};
use crate::rewind::{BodyRole, BodyState};
use crate::time::Tick;

/// Returns the tag and the body of every whole message that the page shows in hex, in the page's order.
fn examples() -> Vec<(u8, Vec<u8>)> {
    let mut examples = Vec::new();
    for (index, part) in PAGE.split("```").enumerate() {
        let is_block = index % 2 == 1;
        let texts: Vec<String> = match is_block {
            true => vec![part.lines().skip(1).filter_map(|line| line.split("  ").next()).collect::<Vec<_>>().join(" ")],
            false => part.split('`').skip(1).step_by(2).map(String::from).collect(),
        };
        for text in texts {
            let byte = |word: &str| u8::from_str_radix(word, 16).ok().filter(|_| word.len() == 2);
            if let Some([tag, length, body @ ..]) =
                text.split_whitespace().map(byte).collect::<Option<Vec<u8>>>().as_deref()
                && usize::from(*length) == body.len()
            {
                examples.push((*tag, body.to_vec()));
            }
        }
    }
    examples
}

/// Decodes a message as its receiver does. The two requests have no decoder of their own, and are left to the caller.
fn receive(client: &mut ArenaClient, tag: u8, body: &[u8]) -> Result<(), Malformed> {
    match tag {
        tag::INPUTS => Inputs::default().decode(Reader(body)),
        _ => client.receive(Message { tag, body }),
    }
}

/// Calls `check` for each example but the two requests. `check` is given the example's tag and body, and a function
/// that decodes any body under that tag, with a client that has the snapshots which the example needs.
fn for_each_example(mut check: impl FnMut(u8, &[u8], &dyn Fn(&[u8]) -> Result<(), Malformed>)) {
    let examples = examples();
    let snapshots: Vec<&[u8]> =
        examples.iter().filter(|(tag, _)| *tag == tag::SNAPSHOT).map(|(_, body)| &body[..]).collect();
    // The last snapshot on the page is a player's, and does not follow from the spectator's.
    let spectators = &snapshots[..snapshots.len() - 1];
    for (tag, body) in examples.iter().filter(|(tag, _)| ![tag::TEAM_REQUEST, tag::KILLCAM_REQUEST].contains(tag)) {
        let earlier_count = match *tag {
            tag::SNAPSHOT => spectators.iter().position(|snapshot| snapshot == body).unwrap_or(0),
            tag::CUES => 1,
            _ => 0,
        };
        let decode = |body: &[u8]| {
            let mut client = client_of_the_page();
            spectators[..earlier_count]
                .iter()
                .for_each(|earlier| receive(&mut client, tag::SNAPSHOT, earlier).unwrap());
            receive(&mut client, *tag, body)
        };
        assert_eq!(decode(body), Ok(()), "tag {tag}: {body:02x?}");
        check(*tag, body, &decode);
    }
}

#[test]
fn the_page_has_an_example_of_every_message() {
    let mut tags: Vec<u8> = examples().into_iter().map(|(tag, _)| tag).collect();
    tags.dedup();
    assert_eq!(tags, (tag::INPUTS..=tag::KILLCAM_REQUEST).chain(tag::SNAPSHOT..=tag::KILLCAM).collect::<Vec<_>>());
}

#[test]
fn a_message_that_is_cut_short_is_refused() {
    for_each_example(|tag, body, decode| {
        for length in 0..body.len() {
            // Cues have no count, so a body that ends where a batch does is a whole message.
            let is_whole = tag == tag::CUES && [0, 2 + usize::from(body[1])].contains(&length);
            assert_eq!(decode(&body[..length]).is_ok(), is_whole, "tag {tag}: {:02x?}", &body[..length]);
        }
    });
}

#[test]
fn a_message_with_a_byte_left_over_is_refused() {
    for_each_example(|tag, body, decode| {
        for spare in [0x00, 0x01, 0xff] {
            assert_eq!(decode(&[body, &[spare]].concat()), Err(Malformed), "tag {tag}: {body:02x?} and {spare}");
        }
    });
}

#[test]
fn no_damaged_message_causes_a_panic() {
    let mut rng = Rng::new(1);
    for_each_example(|_, body, decode| {
        for _ in 0..4 * body.len() {
            let mut damaged = body.to_vec();
            let start = rng.below(body.len() as u32) as usize;
            let end = body.len().min(start + 1 + rng.below(10) as usize);
            match rng.below(4) {
                0 => damaged[start] ^= 1 << rng.below(8),
                1 => damaged[start..end].fill(0x00),
                2 => damaged[start..end].fill(0xff),
                _ => damaged[start..end].fill_with(|| rng.next_u64() as u8),
            }
            let _ = decode(&damaged);
        }
    });
}

#[test]
fn no_random_message_causes_a_panic() {
    let mut rng = Rng::new(2);
    for tag in FIRST_MODE_TAG..FIRST_OBJECTIVE_TAG {
        let mut client = client_of_the_page();
        // Cues are read only after a snapshot.
        let snapshot = Snapshot::empty(1000, None).encode(PAGE_SLOTS, &empty_history(PAGE_SLOTS), |_| None);
        receive(&mut client, tag::SNAPSHOT, &snapshot).unwrap();
        for _ in 0..1000 {
            // Small bytes get further, since they are valid options, variants and counts.
            let bound = [2, 6, 256][rng.below(3) as usize];
            let body: Vec<u8> = (0..rng.below(60)).map(|_| rng.below(bound) as u8).collect();
            let _ = receive(&mut client, tag, &body);
        }
    }
}

#[test]
fn a_client_refuses_an_arena_tag_that_no_server_sends() {
    let mut client = client_of_the_page();
    for tag in (FIRST_MODE_TAG..tag::SNAPSHOT).chain(tag::KILLCAM + 1..FIRST_OBJECTIVE_TAG) {
        assert_eq!(client.receive(Message { tag, body: &[] }), Err(Malformed), "tag {tag}");
    }
}

#[test]
fn inputs_with_a_value_out_of_range_are_refused() {
    let is_accepted =
        |after_receipt: &[u8]| Inputs::default().decode(Reader(&[&[0; 3], after_receipt].concat())).is_ok();
    let one_input = |input: &[u8]| is_accepted(&[&[0, 100, 1], input].concat());
    assert_eq!([one_input(&[0x00]), one_input(&[0x80])], [true, false], "the flags");
    assert_eq!([one_input(&[0x08, 0x20]), one_input(&[0x08, 0x40])], [true, false], "the buttons");
    assert_eq!([one_input(&[0x20, 0, 12, 0]), one_input(&[0x20, 0, 13, 0])], [true, false], "the span");
    assert_eq!([one_input(&[0x20, 0xc8, 1, 0, 0]), one_input(&[0x20, 0xca, 1, 0, 0])], [true, false], "before tick 0");

    let idle_inputs = |count: u8| is_accepted(&[vec![0, 100, count], vec![0; count.into()]].concat());
    assert_eq!([idle_inputs(128), idle_inputs(129)], [true, false]);

    let aimed = |tag: u8, length: &[u8], body_bytes: usize| {
        is_accepted(&[&[1, 100], &[0; 8][..], &[tag], length, &vec![0; body_bytes], &[0, 0]].concat())
    };
    assert_eq!([aimed(64, &[0], 0), aimed(63, &[0], 0)], [true, false]);
    assert_eq!([aimed(64, &[0x80, 1], 128), aimed(64, &[0x81, 1], 129)], [true, false]);
}

/// A snapshot of the page's room that lists one slot, written bit by bit so that any value can be out of range.
#[derive(Clone, Copy)]
struct RawSnapshot {
    tick: u64,
    baseline_age: u64,
    /// The number of the own state's one changed field, and the field's value.
    own_field: (usize, i32),
    slot: u64,
    age: u64,
    /// The number of the body's one changed status field, and the change.
    status_field: (usize, i32),
}

impl RawSnapshot {
    const VALID: RawSnapshot =
        RawSnapshot { tick: 1000, baseline_age: 0, own_field: (0, 1), slot: 0, age: 0, status_field: (0, 1) };

    /// Returns whether a reader accepts the snapshot. The reader has a body in slot 0 at ticks 0 and 937 to 999.
    fn is_accepted(self) -> bool {
        let put_field = |bits: &mut BitWriter<'_>, (number, change): (usize, i32)| {
            put_changes(bits, &[vec![0; number], vec![change]].concat(), &vec![0; number + 1]);
        };
        let mut bytes = Vec::new();
        let mut bits = BitWriter::new(&mut bytes);
        bits.put_unsigned(self.tick, 14);
        bits.put(self.baseline_age, 6);
        bits.put_flag(true); // There is an own state.
        bits.put_signed(0, 2);
        bits.put_signed(0, 2);
        put_field(&mut bits, self.own_field);
        bits.put_flag(false); // There are no runs.
        bits.put_flag(false);
        bits.put(self.slot, 3);
        bits.put_flag(false);
        bits.put(self.age, 6);
        bits.put(0b1000, 4); // The position, the yaw and the pitch are as predicted.
        put_field(&mut bits, self.status_field);
        bits.put_flag(false);
        bits.put(PAGE_SLOTS.total() as u64, 3);
        bits.put_flag(false); // No player is deferred.
        bits.finish();

        let mut history = empty_history(PAGE_SLOTS);
        let player = BodyState::blank(BodyRole::Player { grounded: false, weapon: 0 });
        // Tick 0 shares its place in the history's ring with tick 960.
        for tick in (937..1000).chain([0]) {
            history.insert(Tick(tick), &[Some(player)], &[]);
        }
        Snapshot::decode(&bytes, PAGE_SLOTS, &history).is_ok()
    }
}

/// Asserts that the snapshot which `with` makes of `valid` is accepted, and the one that it makes of `invalid` is not.
#[track_caller]
fn assert_limit<T>(valid: T, invalid: T, with: impl Fn(T) -> RawSnapshot) {
    assert_eq!([with(valid).is_accepted(), with(invalid).is_accepted()], [true, false]);
}

#[test]
fn a_snapshot_with_a_tick_or_a_slot_out_of_range_is_refused() {
    assert_limit(1 << 40, (1 << 40) + 1, |tick| RawSnapshot { tick, ..RawSnapshot::VALID });
    assert_limit(5, 7, |slot| RawSnapshot { slot, ..RawSnapshot::VALID });
}

#[test]
fn a_baseline_that_is_too_old_or_before_tick_0_is_refused() {
    for too_old in 57..=62 {
        assert_limit(56, too_old, |baseline_age| RawSnapshot { baseline_age, ..RawSnapshot::VALID });
        assert_limit(56, too_old, |age| RawSnapshot { age, ..RawSnapshot::VALID });
    }
    assert_limit(56, 63, |baseline_age| RawSnapshot { baseline_age, ..RawSnapshot::VALID });
    assert_limit(3, 4, |baseline_age| RawSnapshot { tick: 3, baseline_age, ..RawSnapshot::VALID });
    assert_limit(3, 4, |age| RawSnapshot { tick: 3, age, ..RawSnapshot::VALID });
}

#[test]
fn a_body_whose_baseline_the_client_lacks_is_refused() {
    assert_limit(1000, 1001, |tick| RawSnapshot { tick, age: 1, ..RawSnapshot::VALID });
    assert_limit(0, 1, |slot| RawSnapshot { slot, age: 1, ..RawSnapshot::VALID });
}

#[test]
fn a_change_to_a_field_that_does_not_exist_is_refused() {
    assert_limit(120, 121, |number| RawSnapshot { own_field: (number, 1), ..RawSnapshot::VALID });
    assert_limit(12, 13, |number| RawSnapshot { status_field: (number, 1), ..RawSnapshot::VALID });
    assert_limit(11, 12, |number| RawSnapshot { slot: 4, status_field: (number, 1), ..RawSnapshot::VALID });
}

#[test]
fn a_field_that_does_not_fit_its_type_is_refused() {
    // These are the life, grounded, the weapon, the held buttons, riding, and the rounds drawn for weapon 0.
    for (number, valid, invalid) in
        [(0, 255, 256), (2, 1, 2), (10, 7, 8), (13, 32, 64), (18, 256, 257), (41, -32_768, -32_769)]
    {
        assert_limit(valid, invalid, |value| RawSnapshot { own_field: (number, value), ..RawSnapshot::VALID });
    }
    // These are alive, the generation, and the team twice.
    for (number, valid, invalid) in [(0, 1, -1), (1, 65_535, 65_536), (3, 256, 257), (3, 1, i32::MIN)] {
        assert_limit(valid, invalid, |change| RawSnapshot { status_field: (number, change), ..RawSnapshot::VALID });
    }
}
