//! Writes and reads the bit stream that a snapshot is packed into.
//!
//! Bits fill each byte from its lowest bit up, and a number's lowest bit comes first. Numbers that are usually small
//! use an Exp-Golomb code, whose `order` is the number of low bits that are always written.

use crate::protocol::Malformed;

/// The most bits that one call of `put` or `take` handles.
const MAX_WIDTH: u32 = 56;

/// Appends bits to a buffer. Call [`finish`](Self::finish) to write the last byte.
#[derive(Debug)]
pub(super) struct BitWriter<'a> {
    bytes: &'a mut Vec<u8>,
    /// The bits that have not reached `bytes` yet. There are fewer than 64.
    pending: u64,
    pending_count: u32,
}

/// A place in a `BitWriter`'s output, to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Checkpoint {
    byte_count: usize,
    pending: u64,
    pending_count: u32,
}

impl<'a> BitWriter<'a> {
    /// Empties `bytes`, and returns a writer that fills it.
    pub(super) fn new(bytes: &'a mut Vec<u8>) -> BitWriter<'a> {
        bytes.clear();
        BitWriter { bytes, pending: 0, pending_count: 0 }
    }

    /// Writes `value` in `width` bits. The value must fit in them.
    #[inline]
    pub(super) fn put(&mut self, value: u64, width: u32) {
        debug_assert!(width <= MAX_WIDTH && value >> width == 0);
        self.pending |= value << self.pending_count;
        self.pending_count += width;
        if self.pending_count >= u64::BITS {
            self.bytes.extend_from_slice(&self.pending.to_le_bytes());
            self.pending_count -= u64::BITS;
            self.pending = value >> (width - self.pending_count);
        }
    }

    /// Writes one bit, and returns `flag` so that the caller can branch on it.
    #[inline]
    pub(super) fn put_flag(&mut self, flag: bool) -> bool {
        self.put(flag.into(), 1);
        flag
    }

    /// Writes a number below 2^48 in the Exp-Golomb code.
    #[inline]
    pub(super) fn put_unsigned(&mut self, value: u64, order: u32) {
        let offset_value = value + (1 << order);
        let width = offset_value.ilog2();
        let zeros = width - order;
        self.put(1 << zeros, zeros + 1);
        self.put(offset_value ^ 1 << width, width);
    }

    /// Writes the zigzag form of a number in the Exp-Golomb code.
    #[inline]
    pub(super) fn put_signed(&mut self, value: i64, order: u32) {
        self.put_unsigned(zigzag(value), order);
    }

    /// Writes a number that is not 0 and may well be large: first the index of the highest set bit of its zigzag form,
    /// in 5 bits, and then the bits below that bit.
    #[inline]
    pub(super) fn put_nonzero(&mut self, value: i32) {
        let unsigned = zigzag(value.into());
        let width = unsigned.ilog2();
        self.put(u64::from(width) | (unsigned ^ 1 << width) << 5, 5 + width);
    }

    /// Returns how many bits have been written.
    pub(super) fn bit_count(&self) -> usize {
        8 * self.bytes.len() + self.pending_count as usize
    }

    /// Returns the last `width` bits that were written, as `put` would take them. Returns `None` if there are too many
    /// for one call of `put`. `width` must be at least 1, and no more than have been written.
    pub(super) fn last_bits(&self, width: u32) -> Option<u64> {
        if width > MAX_WIDTH {
            return None;
        }
        let last_word = self.bytes.last_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        let recent = u128::from(self.pending) << u64::BITS | u128::from(last_word);
        Some((recent >> (u64::BITS + self.pending_count - width)) as u64)
    }

    /// Returns the current place in the output, which `restore` can go back to.
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { byte_count: self.bytes.len(), pending: self.pending, pending_count: self.pending_count }
    }

    /// Takes back everything that was written after `checkpoint`.
    pub(super) fn restore(&mut self, checkpoint: Checkpoint) {
        self.bytes.truncate(checkpoint.byte_count);
        self.pending = checkpoint.pending;
        self.pending_count = checkpoint.pending_count;
    }

    /// Writes the pending bits, padded with zeros to a whole byte.
    pub(super) fn finish(self) {
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..self.pending_count.div_ceil(8) as usize]);
    }
}

/// Reads what a `BitWriter` wrote. Each `take` call undoes the `put` call of the same name. A call fails if the bits
/// run out.
#[derive(Debug)]
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    /// How many bits have been read.
    position: usize,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> BitReader<'a> {
        BitReader { bytes, position: 0 }
    }

    /// Reads a number of `width` bits. Fails if `width` is over `MAX_WIDTH`.
    #[inline]
    pub(super) fn take(&mut self, width: u32) -> Result<u64, Malformed> {
        if width > MAX_WIDTH || self.position + width as usize > 8 * self.bytes.len() {
            return Err(Malformed);
        }
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        Ok(value)
    }

    #[inline]
    pub(super) fn take_flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.take(1)? == 1)
    }

    #[inline]
    pub(super) fn take_unsigned(&mut self, order: u32) -> Result<u64, Malformed> {
        let zeros = self.peek().trailing_zeros();
        self.take(zeros + 1)?;
        let low_bits = self.take(zeros + order)?;
        Ok((low_bits | 1 << (zeros + order)) - (1 << order))
    }

    #[inline]
    pub(super) fn take_signed(&mut self, order: u32) -> Result<i64, Malformed> {
        self.take_unsigned(order).map(unzigzag)
    }

    pub(super) fn take_nonzero(&mut self) -> Result<i32, Malformed> {
        let width = self.take(5)? as u32;
        Ok(unzigzag(self.take(width)? | 1 << width) as i32)
    }

    /// Checks that nothing is left but the zeros that pad the last byte.
    pub(super) fn finish(self) -> Result<(), Malformed> {
        if self.position.div_ceil(8) == self.bytes.len() && self.peek() == 0 { Ok(()) } else { Err(Malformed) }
    }

    /// Returns at least the next `MAX_WIDTH` bits, with zeros for any that lie past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let word = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 8];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        u64::from_le_bytes(word) >> (self.position % 8)
    }
}

/// Maps 0, -1, 1, -2 and so on to 0, 1, 2, 3, so that a small number of either sign stays small.
fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

/// Undoes `zigzag`.
fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
