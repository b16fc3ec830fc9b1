//! What a client asks for, and the levels that it already has.

use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};

use super::download::Pieces;
use super::ticket::Ticket;
use crate::geometry::{Level, LevelError};
use crate::lock;
use crate::protocol::{Hello, Role, Takes};

/// The most levels whose hashes go into a hello.
const MAX_OFFERED_LEVELS: usize = 32;

/// Which room to join, and as whom. Its clones share the levels that any of them has downloaded.
#[derive(Clone)]
pub struct Request {
    pub(super) hello: Hello,
    pub(crate) levels: LevelCache,
    pub(super) ticket: Option<Ticket>,
}

impl Request {
    /// A player for `room`. The room `arena` is any of that kind with space, and `arena/abc` is the one named abc. With
    /// a token, it may be empty.
    pub fn new(room: impl Into<String>) -> Request {
        Request {
            hello: Hello { room: room.into(), takes: Takes::ALL, ..Hello::default() },
            levels: LevelCache::default(),
            ticket: None,
        }
    }

    /// The name that other players see.
    pub fn name(mut self, name: impl Into<String>) -> Request {
        self.hello.name = name.into();
        self
    }

    /// The join token from the matchmaker. Its room, team and role are the ones that count.
    pub fn token(mut self, token: impl Into<String>) -> Request {
        self.hello.token = Some(token.into());
        self
    }

    /// Watches, and takes no slot.
    pub fn spectator(mut self) -> Request {
        self.hello.role = Role::Spectator;
        self
    }

    /// The game's own build id, for a server that requires one.
    pub fn build(mut self, build: impl Into<String>) -> Request {
        self.hello.build = build.into();
        self
    }

    /// Tries first for the slot that [`Dialer::ticket`](super::Dialer::ticket) gave this for. If that has gone, it joins as
    /// it would have.
    pub fn resume(self, ticket: Ticket) -> Request {
        Request { ticket: Some(ticket), ..self }
    }

    /// A level that the game already has. If it is the room's, it is not downloaded. The last 32 count.
    pub fn level(self, level: Arc<Level>) -> Request {
        self.levels.keep(level);
        self
    }
}

/// The levels that a client has. Bots share one, so that each level is built once.
#[derive(Clone, Debug, Default)]
pub(crate) struct LevelCache(Arc<Mutex<Vec<Arc<Level>>>>);

impl LevelCache {
    pub(super) fn hashes(&self) -> Vec<[u8; 32]> {
        lock(&self.0).iter().map(|level| level.hash()).collect()
    }

    pub(super) fn has(&self, hash: [u8; 32]) -> bool {
        lock(&self.0).iter().any(|level| level.hash() == hash)
    }

    /// The level with `hash`: a kept one, or else the one in `downloaded`.
    pub(super) fn resolve(&self, hash: [u8; 32], downloaded: &Pieces) -> Result<Arc<Level>, LevelError> {
        if let Some(kept) = lock(&self.0).iter().find(|level| level.hash() == hash) {
            return Ok(Arc::clone(kept));
        }
        let downloaded = downloaded.level_bytes()?;
        if Sha256::digest(&downloaded)[..] != hash {
            return Err(LevelError::Damaged);
        }
        let level = Arc::new(Level::from_bytes(&downloaded)?);
        self.keep(Arc::clone(&level));
        Ok(level)
    }

    pub(crate) fn keep(&self, level: Arc<Level>) {
        let mut levels = lock(&self.0);
        levels.retain(|kept| kept.hash() != level.hash());
        levels.insert(0, level);
        levels.truncate(MAX_OFFERED_LEVELS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_given_again_and_again_pushes_no_other_out() {
        let level = |size| Arc::new(Level::new(&[[[0.0; 3], [size, 0.0, 0.0], [0.0, 0.0, size]]]).unwrap());
        let cache = LevelCache::default();
        cache.keep(level(1.0));
        (0..2 * MAX_OFFERED_LEVELS).for_each(|_| cache.keep(level(2.0)));
        assert_eq!(cache.hashes(), [level(2.0).hash(), level(1.0).hash()]);
    }
}
