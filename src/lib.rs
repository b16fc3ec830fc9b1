//! A headless game server that answers latency with history.
//!
//! | To | Start at | Cargo feature |
//! |---|---|---|
//! | connect a game | `client`, [`arena::ArenaClient`] | `client` |
//! | connect one over your own transport | [`sans_io`] | none |
//! | host a match inside a game | `server` | `server` |
//! | run your own rules on the server | [`mode`], [`arena::Objective`], [`rollback::Game`], `cli` | `server` |
//! | unit-test a mode | [`harness`] | none |
//! | test a mode in virtual time | `bots` | `server` |
//! | rewind or roll back over your own networking | [`rewind`], [`rollback`] | none |

// Without the server, much of the core's crate-private half has no caller.
#![cfg_attr(not(feature = "server"), allow(dead_code, unused_imports, unreachable_pub))]

// So that a test can hold an example.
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
mod recording;
#[cfg(feature = "server")]
mod replay;
#[cfg(feature = "server")]
pub mod server;
#[cfg(all(test, feature = "server"))]
mod tests;

pub use rng::Rng;

/// Plays a fixed walk and a fixed duel, and gives their hashes. A build that predicts as the server does has the pinned
/// ones.
#[doc(hidden)]
pub fn determinism_hashes() -> [Option<String>; 2] {
    let duel = rollback::Game::state_hash(&duel::fixed_script::played());
    [arena::player::fixed_walk::hash().ok().flatten(), Some(format!("{duel:016x}"))]
}

/// Locks a mutex even if a holder panicked. A room's panic must not spread, and no lock here guards a half-made change.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
