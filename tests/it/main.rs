//! The public API and the real program, as a user has them. One binary, so that it links once.

#![cfg(feature = "server")]

#[cfg(unix)]
mod agones;
mod client;
mod commands;
mod hosting;
mod matches;
#[cfg(unix)]
mod operations;
#[cfg(unix)]
mod outside;
mod pawn;
#[cfg(unix)]
mod play;
mod process;
mod recordings;
mod rollback;
#[cfg(unix)]
#[path = "../../src/tests/sidecar.rs"]
mod sidecar;

// The paths by which the stock pawn names the public API.
use tickback::{arena, geometry, time};
