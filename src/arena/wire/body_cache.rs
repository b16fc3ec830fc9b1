//! Remembers how each player was encoded in this tick, so that the next client's snapshot can copy the bits.
//!
//! A player's encoding depends only on its present state and on its baseline, which is its state some ticks ago.
//! Clients with similar round trips have baselines of the same age, so a room encodes each player only a few times in a
//! tick, and not once for each client.

use super::bits::BitWriter;

/// The encodings of one world's players in one tick.
#[derive(Debug, Default)]
pub(crate) struct BodyCache {
    /// By the baseline's age, and then by slot, each encoding so far.
    by_age: Vec<Vec<Encoding>>,
}

/// The bits of one body, with a 1 above them that marks their length. 0 stands for no encoding.
#[derive(Clone, Copy, Debug, Default)]
struct Encoding(u64);

impl BodyCache {
    /// Forgets every encoding. Call this whenever the present states change.
    pub(crate) fn clear(&mut self) {
        self.by_age.iter_mut().for_each(Vec::clear);
    }

    /// Writes the body in `slot`, against its baseline of `age` ticks ago. Calls `encode` to do so only if the bits are
    /// not known. A rare encoding that is too long to keep is made again each time.
    #[inline]
    pub(super) fn put(
        &mut self,
        bits: &mut BitWriter<'_>,
        slot: usize,
        age: u8,
        encode: impl FnOnce(&mut BitWriter<'_>),
    ) {
        let age = usize::from(age);
        if let Some(&Encoding(marked @ 1..)) = self.by_age.get(age).and_then(|encodings| encodings.get(slot)) {
            let width = marked.ilog2();
            return bits.put(marked ^ 1 << width, width);
        }
        let start = bits.bit_count();
        encode(bits);
        let width = (bits.bit_count() - start) as u32;
        let Some(value) = bits.last_bits(width) else { return };
        if self.by_age.len() <= age {
            self.by_age.resize(age + 1, Vec::new());
        }
        let encodings = &mut self.by_age[age];
        if encodings.len() <= slot {
            encodings.resize(slot + 1, Encoding::default());
        }
        encodings[slot] = Encoding(value | 1 << width);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn cached_encodings_give_the_same_bytes_as_fresh_ones_wherever_they_fall() {
        let (mut rng, mut cache) = (Rng::new(30), BodyCache::default());
        let (mut cached_bytes, mut fresh_bytes) = (Vec::new(), Vec::new());
        let (mut cached, mut fresh) = (BitWriter::new(&mut cached_bytes), BitWriter::new(&mut fresh_bytes));
        let mut encoded_count = 0;
        for tick in 0..50 {
            cache.clear();
            for _ in 0..200 {
                let (slot, age) = (rng.below(8), rng.below(3));
                // From 1 to 70 bits, which depend on nothing but the tick, the slot and the age.
                let encode = |bits: &mut BitWriter<'_>| {
                    let mut source = Rng::new((tick * 100 + slot * 10 + age).into());
                    (0..=source.below(70)).for_each(|_| _ = bits.put_flag(source.below(2) == 1));
                };
                encode(&mut fresh);
                cache.put(&mut cached, slot as usize, age as u8, |bits| {
                    encoded_count += 1;
                    encode(bits);
                });
            }
        }
        cached.finish();
        fresh.finish();
        assert_eq!(cached_bytes, fresh_bytes);
        assert!(encoded_count < 4000, "{encoded_count} of 10,000 were encoded afresh");
    }
}
