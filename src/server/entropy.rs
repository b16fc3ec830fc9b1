//! The server's source of random bytes, for rejoin keys, match ids and the rooms' seeds. A rejoin key is the secret
//! with which a dropped client returns to its slot, and a room's seed starts the game's own random numbers.
//!
//! A real server uses the system's secure generator. A simulation uses a seeded generator, so that every run is the
//! same.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use ring::rand::{SecureRandom, SystemRandom};

use crate::{Rng, lock};

/// A function that fills its argument with random bytes, and returns whether it succeeded.
type ByteSource = Box<dyn FnMut(&mut [u8]) -> bool + Send>;

/// A random generator that all of the server's tasks share.
pub(crate) struct Entropy {
    source: Mutex<ByteSource>,
    /// An insecure generator for values that need only be unique, which is used if `source` fails.
    fallback: Mutex<Rng>,
}

impl Entropy {
    /// Creates a generator. With a `seed`, the bytes are the same in every run. Without a seed, they come from the
    /// system.
    pub(super) fn new(seed: Option<u64>) -> Entropy {
        let source: ByteSource = match seed.map(Rng::new) {
            Some(mut rng) => Box::new(move |bytes| {
                bytes.fill_with(|| rng.next_u64() as u8);
                true
            }),
            None => Box::new(|bytes| SystemRandom::new().fill(bytes).is_ok()),
        };
        let mut hasher = DefaultHasher::new();
        (std::time::SystemTime::now(), std::process::id()).hash(&mut hasher);
        Entropy { source: Mutex::new(source), fallback: Mutex::new(Rng::new(hasher.finish())) }
    }

    /// Returns bytes that nobody can guess, or `None` if the system's generator has failed.
    pub(super) fn secret<const N: usize>(&self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        lock(&self.source)(&mut bytes).then_some(bytes)
    }

    /// Returns bytes that differ from those of every other call. If the system's generator has failed, the bytes may be
    /// guessable.
    pub(super) fn unique<const N: usize>(&self) -> [u8; N] {
        self.secret().unwrap_or_else(|| std::array::from_fn(|_| lock(&self.fallback).next_u64() as u8))
    }

    /// Makes the source fail from this call on, as a broken system generator would.
    #[cfg(test)]
    pub(crate) fn simulate_failure(&self) {
        *lock(&self.source) = Box::new(|_| false);
    }
}
