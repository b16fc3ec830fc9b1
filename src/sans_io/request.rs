//! The [`Request`] that says which room a client wants to join, and the cache of levels that the client already has.
//!
//! A game builds a request and gives it to a dialer, which runs the handshake. The dialer turns the request into a
//! *hello*, the first message that a client sends.
//!
//! A *slot* is a player's place in a room, which the room keeps for a while after the player's connection drops. A
//! *ticket* holds the secret that proves who owns a slot. A *token* is a matchmaker's signed permission to join.

use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};

use super::ticket::Ticket;
use crate::geometry::{Level, LevelError};
use crate::lock;
use crate::protocol::{Hello, LevelHash, Role};

/// The most levels whose hashes go into a hello.
const MAX_OFFERED_LEVELS: usize = 32;

/// The room to join, and the identity to join it with. Clones of a request share one cache of downloaded levels.
#[derive(Clone)]
pub struct Request {
    pub(super) hello: Hello,
    pub(crate) levels: LevelCache,
    /// The ticket for the client's earlier slot, which is tried before joining as a newcomer.
    pub(super) ticket: Option<Ticket>,
}

impl Request {
    /// Returns a request to play in `room`. `arena` means any room of that kind with space, and `arena/abc` means the
    /// room named abc. With a token, `room` may be empty.
    pub fn new(room: impl Into<String>) -> Request {
        Request { hello: Hello { room: room.into(), ..Hello::default() }, levels: LevelCache::default(), ticket: None }
    }

    /// Sets the name that other players see.
    pub fn name(mut self, name: impl Into<String>) -> Request {
        self.hello.name = name.into();
        self
    }

    /// Sets the join token from the matchmaker. The token's room, team and role override the request's.
    pub fn token(mut self, token: impl Into<String>) -> Request {
        self.hello.token = Some(token.into());
        self
    }

    /// Asks to watch, which takes no player slot.
    pub fn spectator(mut self) -> Request {
        self.hello.role = Role::Spectator;
        self
    }

    /// Asks to play with `count` players on this connection, such as friends at one screen. The default is 1. The
    /// room's `max_local_players`, and the token's `local_players` if there is a token, must allow that many.
    pub fn local_players(mut self, count: u8) -> Request {
        self.hello.guests = count.saturating_sub(1);
        self
    }

    /// Sets the game's own build id, such as its version. If the server's config sets `server.build`, the server
    /// refuses a client whose id is different.
    pub fn build(mut self, build: impl Into<String>) -> Request {
        self.hello.build = build.into();
        self
    }

    /// Asks to return to the slot that the player held on an earlier connection. `ticket` came from
    /// [`Dialer::ticket`](super::Dialer::ticket). If that slot has gone, the client joins as a newcomer.
    pub fn resume(self, ticket: Ticket) -> Request {
        Request { ticket: Some(ticket), ..self }
    }

    /// Adds a level that the game already has, so that the level is not downloaded. The last 32 levels are kept.
    pub fn level(self, level: Arc<Level>) -> Request {
        self.levels.keep(level);
        self
    }
}

/// The levels that a client has, newest first. Bots share one cache, so that each level is built once.
#[derive(Clone, Debug, Default)]
pub(crate) struct LevelCache(Arc<Mutex<Vec<Arc<Level>>>>);

impl LevelCache {
    /// Returns the hash of each cached level.
    pub(super) fn hashes(&self) -> Vec<LevelHash> {
        lock(&self.0).iter().map(|level| level.hash()).collect()
    }

    pub(super) fn contains(&self, hash: LevelHash) -> bool {
        lock(&self.0).iter().any(|level| level.hash() == hash)
    }

    /// Returns the level with `hash`. If the level is not cached, it is built from the compressed download `packed`,
    /// checked against the hash, and cached.
    pub(super) fn resolve(&self, hash: LevelHash, packed: &[u8]) -> Result<Arc<Level>, LevelError> {
        if let Some(kept) = lock(&self.0).iter().find(|level| level.hash() == hash) {
            return Ok(Arc::clone(kept));
        }
        let plain = Level::unpack(packed)?;
        if Sha256::digest(&plain)[..] != hash {
            return Err(LevelError::Damaged);
        }
        let level = Arc::new(Level::from_bytes(&plain)?);
        self.keep(Arc::clone(&level));
        Ok(level)
    }

    /// Caches `level` as the newest, and drops the oldest level if the cache is full.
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
