//! Counts the rays for which a library's answer differs from the brute-force oracle's, by the kind of difference.
//! The ray benchmark prints the counts beside each library's time.

use serde::Serialize;

use super::Hit;

/// Distances this close count as equal. This is well above the error of single precision, and is a twentieth of a
/// target's movement in one tick.
const TOLERANCE_M: f32 = 0.005;

/// The number of wrong answers of each kind.
#[derive(Default, Serialize)]
pub struct Differences {
    /// The library hit a different target than the oracle did.
    pub other_target: usize,
    /// The library missed where the oracle hit.
    pub false_miss: usize,
    /// The library hit where the oracle missed.
    pub false_hit: usize,
    /// The library hit the right target, but at a distance outside the tolerance.
    pub other_distance: usize,
}

impl Differences {
    /// Compares the oracle's `expected` answers with a library's `actual` answers, ray by ray.
    pub fn between(expected: &[Option<Hit>], actual: &[Option<Hit>]) -> Self {
        let mut differences = Self::default();
        for answers in expected.iter().zip(actual) {
            match answers {
                (None, None) => {}
                (Some(_), None) => differences.false_miss += 1,
                (None, Some(_)) => differences.false_hit += 1,
                (Some(a), Some(b)) if a.target != b.target => differences.other_target += 1,
                (Some(a), Some(b)) if (a.distance_m - b.distance_m).abs() <= TOLERANCE_M => {}
                (Some(_), Some(_)) => differences.other_distance += 1,
            }
        }
        differences
    }
}
