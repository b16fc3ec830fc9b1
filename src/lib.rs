//! A headless game server over QUIC, with lag compensation for shooters and refereed rollback for fighting games.
//! Refereed means that the server simulates the match too, and decides its result.
//!
//! The crate has a pure core, which does no I/O, and a shell that owns the sockets, files and clocks. Cargo features
//! select the parts of the shell.
//!
//! | To | Start at | Cargo feature |
//! |---|---|---|
//! | connect a game | `client`, [`arena::ArenaClient`] | `client` |
//! | connect a game over your own transport | [`sans_io`] | none |
//! | host a match inside a game | `server` | `server` |
//! | run your own rules on the server | [`mode`], [`arena::Objective`], [`rollback::Game`], `cli` | `server` |
//! | play back a recorded rollback match | `playback` | `server` |
//! | unit-test a mode | [`harness`] | none |
//! | test a mode in virtual time | `bots` | `server` |
//! | rewind or roll back over your own networking | [`rewind`], [`rollback`] | none |

// Without the `server` feature, many of the core's crate-private items have no caller.
#![cfg_attr(not(feature = "server"), allow(dead_code, unused_imports, unreachable_pub))]

// Some unit tests include an example's source, which refers to this crate as `tickback`.
#[cfg(test)]
extern crate self as tickback;

// The core: pure, with time and randomness as arguments.
pub mod arena;
pub mod ctf;
pub mod duel;
pub mod geometry;
pub mod harness;
mod json;
pub mod mode;
pub mod protocol;
pub mod rewind;
mod rng;
pub mod rollback;
mod room;
pub mod sans_io;
pub mod shots;
pub mod time;

// The shell: sockets, files, clocks and tasks.
#[cfg(feature = "server")]
pub mod bots;
#[cfg(feature = "server")]
pub mod cli;
#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "server")]
pub mod config;
#[cfg(feature = "server")]
mod disk;
#[cfg(feature = "client")]
mod encoding;
#[cfg(all(any(fuzzing, test), feature = "server"))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "server")]
mod inspector;
#[cfg(feature = "client")]
mod net;
#[cfg(feature = "server")]
mod output;
#[cfg(feature = "server")]
mod play;
#[cfg(feature = "server")]
pub mod playback;
#[cfg(feature = "server")]
mod recording;
#[cfg(feature = "server")]
mod replay;
#[cfg(feature = "server")]
pub mod server;
#[cfg(all(test, feature = "server"))]
mod tests;

pub use rng::Rng;

/// Plays fixed inputs through the shooter's player movement (the *walk*) and through the fighting game, and returns
/// their state hashes in that order, as hexadecimal text. A build whose prediction matches the server's returns the
/// hashes that the tests pin. The walk's hash is `None` if the walk fails, or misses a feature that the walk is meant
/// to cover.
#[doc(hidden)]
pub fn determinism_hashes() -> [Option<String>; 2] {
    let duel = rollback::Game::state_hash(&duel::fixed_script::played());
    [arena::player::fixed_walk::hash().ok().flatten(), Some(format!("{duel:016x}"))]
}

/// Locks `mutex` even if an earlier holder panicked. A panic in one room must not spread to other rooms, and no mutex
/// in this crate guards data that a panic could leave half-changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
