//! A filter for predicates whose results the processor's branch predictor cannot guess.
//!
//! Collision code uses the filter to pick out which of the nearby triangles are near enough to matter.

/// Returns the items for which `passes` is true, in order and with their indices. Items are tested 64 at a time into a
/// bit mask, with no branch, before any of those items is yielded.
#[inline]
pub(crate) fn filter_branchless<T>(items: &[T], passes: impl Fn(&T) -> bool) -> impl Iterator<Item = (usize, &T)> {
    let (mut start, mut end, mut passed_mask) = (0, 0, 0u64);
    std::iter::from_fn(move || {
        while passed_mask == 0 {
            start = end;
            end = items.len().min(start + u64::BITS as usize);
            if start == end {
                return None;
            }
            passed_mask =
                items[start..end].iter().rev().fold(0, |passed_mask, item| passed_mask << 1 | u64::from(passes(item)));
        }
        let index = start + passed_mask.trailing_zeros() as usize;
        passed_mask &= passed_mask - 1;
        Some((index, &items[index]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_branchless_filter_yields_the_same_items_as_a_plain_filter() {
        for (length, divisor) in (0..200).zip([1, 3, 70].into_iter().cycle()) {
            let items: Vec<u32> = (0..length).collect();
            assert!(
                filter_branchless(&items, |item| item % divisor == 0)
                    .eq(items.iter().enumerate().filter(|(_, item)| *item % divisor == 0))
            );
        }
    }
}
