//! Implements `tickback hashes`, which checks that this build is deterministic across systems.
//!
//! The command plays a fixed walk with the shooter's movement code and a fixed duel (the built-in fighting game), and
//! compares the hashes of their states with pinned values. A build with other hashes would mispredict when it plays
//! with other builds.

use super::{Failure, print};

/// The expected hash of each simulation. If a hash changes, the rules that clients predict have changed, so raise the
/// revision (the version number) of those rules.
const PINNED_HASHES: [(&str, &str); 2] = [("movement", "fa2430cae44581b7"), ("duel", "6c4b2a061ff6a2ee")];

/// Prints each hash, or fails at the first hash that differs.
pub(super) fn run() -> Result<(), Failure> {
    print(compare(crate::determinism_hashes()).map_err(Failure::Run)?)
}

/// Compares this build's `hashes` with the pinned hashes, which are in the same order. `None` stands for a simulation
/// that failed. Returns the text to print, or an error about the first difference.
fn compare(hashes: [Option<String>; 2]) -> Result<String, String> {
    let line = |((name, pinned), hash): ((&str, &str), Option<String>)| match hash.as_deref().unwrap_or("none") {
        hash if hash == pinned => Ok(format!("{name} {hash}, as pinned\n")),
        hash => Err(format!("the {name} hash is {hash}, and not {pinned}: this build would mispredict other builds")),
    };
    PINNED_HASHES.into_iter().zip(hashes).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arena::{Arena, Deathmatch};
    use crate::duel::Duel;
    use crate::mode::Mode;
    use crate::rollback::Game;

    #[test]
    fn these_revisions_give_the_pinned_hashes() {
        assert_eq!((Arena::<Deathmatch>::default().revision(), Duel::REVISION), (3, 1));
        assert_eq!(crate::determinism_hashes(), PINNED_HASHES.map(|(_, hash)| Some(hash.into())));
    }

    #[test]
    fn a_hash_that_differs_is_named() {
        let error = compare([Some(PINNED_HASHES[0].1.into()), Some("0".into())]).unwrap_err();
        assert!(error.starts_with("the duel hash is 0, and not 6c4b"), "{error}");
    }
}
