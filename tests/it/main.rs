//! Integration tests, which use the public API and the real `tickback` program as a user would.
//!
//! All of the tests are in one binary, so that the crate is linked only once.

#![cfg(feature = "server")]

#[cfg(unix)]
mod agones;
mod client;
mod commands;
mod hosting;
#[cfg(unix)]
mod large_level;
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

// The stock pawn's source, which `pawn` includes, imports these modules as `crate::arena` and so on.
use tickback::{arena, geometry, time};
