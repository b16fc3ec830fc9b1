//! A filter for tests that the processor cannot foresee, such as which of the nearby triangles are near enough.

/// The items that pass, with their indices. Each run of them is tested with no branch before any is given.
#[inline]
pub(crate) fn sieve<T>(items: &[T], passes: impl Fn(&T) -> bool) -> impl Iterator<Item = (usize, &T)> {
    let (mut start, mut end, mut bits) = (0, 0, 0u64);
    std::iter::from_fn(move || {
        while bits == 0 {
            (start, end) = (end, items.len().min(end + u64::BITS as usize));
            if start == end {
                return None;
            }
            bits = items[start..end].iter().rev().fold(0, |bits, item| bits << 1 | u64::from(passes(item)));
        }
        let index = start + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some((index, &items[index]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_what_a_filter_gives() {
        for (length, divisor) in (0..200).zip([1, 3, 70].into_iter().cycle()) {
            let items: Vec<u32> = (0..length).collect();
            assert!(
                sieve(&items, |it| it % divisor == 0).eq(items.iter().enumerate().filter(|(_, it)| *it % divisor == 0))
            );
        }
    }
}
