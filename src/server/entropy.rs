//! The server's random choices.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use ring::rand::{SecureRandom, SystemRandom};

use crate::{Rng, lock};

/// Fills its argument, and returns whether it could.
type Source = Box<dyn FnMut(&mut [u8]) -> bool + Send>;

pub(crate) struct Entropy {
    source: Mutex<Source>,
    /// For what need only differ, should the source fail.
    fallback: Mutex<Rng>,
}

impl Entropy {
    /// With a seed, every choice repeats.
    pub(super) fn new(seed: Option<u64>) -> Entropy {
        let source: Source = match seed.map(Rng::new) {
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

    /// Bytes that nobody can guess, unless the system's generator has failed.
    pub(super) fn secret<const N: usize>(&self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        lock(&self.source)(&mut bytes).then_some(bytes)
    }

    /// Bytes that differ from those of every other call.
    pub(super) fn unique<const N: usize>(&self) -> [u8; N] {
        self.secret().unwrap_or_else(|| std::array::from_fn(|_| lock(&self.fallback).next_u64() as u8))
    }

    #[cfg(test)]
    pub(crate) fn break_down(&self) {
        *lock(&self.source) = Box::new(|_| false);
    }
}
