//! Tests of the bit stream that snapshots are packed into.

use crate::Rng;
use crate::arena::wire::bits::{BitReader, BitWriter};
use crate::protocol::Malformed;

/// The widest number that one call writes or reads.
const MAX_WIDTH: u32 = 56;
/// No number in an Exp-Golomb code has more bits than this.
const MAX_CODED_WIDTH: u32 = 48;
/// Every order that a snapshot uses.
const ORDERS: [u32; 5] = [0, 2, 5, 6, 14];

/// Returns the numbers below 2^`width` at which a code changes its length: each power of two, and its neighbours.
fn boundaries(width: u32) -> impl Iterator<Item = u64> + Clone {
    let neighbours = (0..=width).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
    neighbours.filter(move |value| value >> width == 0)
}

/// Asserts that `take` reads back each of `values` that `put` has written, wherever in a word the first value starts.
fn assert_round_trip<T: Copy + PartialEq + std::fmt::Debug>(
    values: impl Iterator<Item = T> + Clone,
    put: impl Fn(&mut BitWriter<'_>, T),
    take: impl Fn(&mut BitReader<'_>) -> Result<T, Malformed>,
) {
    for offset in 0..u64::BITS {
        let mut bytes = Vec::new();
        let mut writer = BitWriter::new(&mut bytes);
        (0..offset).for_each(|_| writer.put(1, 1));
        values.clone().for_each(|value| put(&mut writer, value));
        writer.finish();

        let mut reader = BitReader::new(&bytes);
        (0..offset).for_each(|_| assert_eq!(reader.take_flag(), Ok(true)));
        values.clone().for_each(|value| assert_eq!(take(&mut reader), Ok(value), "after {offset} bits"));
        assert_eq!(reader.finish(), Ok(()));
    }
}

#[test]
fn numbers_of_every_width_fill_each_byte_from_its_lowest_bit() {
    let mut rng = Rng::new(1);
    let mut numbers = Vec::new();
    for _ in 0..2000 {
        let width = rng.below(MAX_WIDTH + 1);
        numbers.push((rng.next_u64() & ((1 << width) - 1), width));
    }
    let bits: Vec<u8> =
        numbers.iter().flat_map(|&(value, width)| (0..width).map(move |bit| (value >> bit & 1) as u8)).collect();
    let expected: Vec<u8> = bits.chunks(8).map(|byte| byte.iter().rev().fold(0, |high, bit| high << 1 | bit)).collect();

    let mut bytes = Vec::new();
    let mut writer = BitWriter::new(&mut bytes);
    numbers.iter().for_each(|&(value, width)| writer.put(value, width));
    assert_eq!(writer.bit_count(), bits.len());
    writer.finish();
    assert_eq!(bytes, expected);

    let mut reader = BitReader::new(&bytes);
    numbers.iter().for_each(|&(value, width)| assert_eq!(reader.take(width), Ok(value)));
    assert_eq!(reader.finish(), Ok(()));
}

#[test]
fn unsigned_numbers_come_back_unchanged_up_to_the_largest() {
    for order in ORDERS {
        let values = boundaries(MAX_CODED_WIDTH).flat_map(|value| [value, value.saturating_sub(1 << order)]);
        assert_round_trip(values, |bits, value| bits.put_unsigned(value, order), |bits| bits.take_unsigned(order));
    }
}

#[test]
fn signed_numbers_come_back_unchanged_up_to_the_largest() {
    for order in ORDERS {
        let values = boundaries(MAX_CODED_WIDTH - 1).map(u64::cast_signed).flat_map(|value| [value, -value - 1]);
        assert_round_trip(values, |bits, value| bits.put_signed(value, order), |bits| bits.take_signed(order));
    }
}

#[test]
fn nonzero_numbers_come_back_unchanged_up_to_both_ends_of_32_bits() {
    let values = boundaries(31).flat_map(|value| [value as i32, -(value as i32) - 1]).filter(|&value| value != 0);
    assert!([i32::MIN, i32::MAX].iter().all(|end| values.clone().any(|value| value == *end)));
    assert_round_trip(values, |bits, value| bits.put_nonzero(value), |bits| bits.take_nonzero());
}

#[test]
fn restoring_a_checkpoint_takes_back_every_later_bit() {
    let written = |kept: u32, taken_back: u32| {
        let mut bytes = Vec::new();
        let mut writer = BitWriter::new(&mut bytes);
        (0..kept).for_each(|_| writer.put(1, 1));
        let checkpoint = writer.checkpoint();
        (0..taken_back).for_each(|_| writer.put(1, 1));
        writer.restore(checkpoint);
        writer.put(0b10_0000, 6);
        writer.finish();
        bytes
    };
    for kept in 0..130 {
        for taken_back in [1, 63, 64, 200] {
            assert_eq!(written(kept, taken_back), written(kept, 0), "{kept} bits and then {taken_back}");
        }
    }
}

#[test]
fn a_reader_refuses_to_pass_the_end() {
    assert_eq!(BitReader::new(&[]).take_flag(), Err(Malformed));
    assert_eq!(BitReader::new(&[0xff]).take(9), Err(Malformed));
    // Four zeros and a 1 call for four more bits, and three are left.
    assert_eq!(BitReader::new(&[0b0001_0000]).take_unsigned(0), Err(Malformed));
    assert_eq!(BitReader::new(&[0xff; 4]).take_nonzero(), Err(Malformed));
}

#[test]
fn a_reader_refuses_a_code_that_is_wider_than_it_can_hold() {
    for zero_bytes in 7..20 {
        let bytes = [vec![0; zero_bytes], vec![0xff; 32]].concat();
        for order in ORDERS {
            assert_eq!(BitReader::new(&bytes).take_unsigned(order), Err(Malformed));
        }
    }
}

#[test]
fn only_zeros_up_to_the_end_of_the_last_byte_may_be_left_over() {
    let finish_after = |width: u32, bytes: &[u8]| {
        let mut reader = BitReader::new(bytes);
        reader.take(width).unwrap();
        reader.finish()
    };
    assert_eq!([finish_after(0, &[]), finish_after(3, &[0b111]), finish_after(8, &[0xff])], [Ok(()); 3]);
    assert_eq!(finish_after(3, &[0b1000_0111]), Err(Malformed));
    assert_eq!(finish_after(3, &[0b111, 0]), Err(Malformed));
    assert_eq!(finish_after(8, &[0xff, 0]), Err(Malformed));
}
