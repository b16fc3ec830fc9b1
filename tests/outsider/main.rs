//! The source of the mode `ctf`, compiled as a user's crate, where only the public API can be reached.
//!
//! `scripts/check-layers` builds it, and there is nothing in it to run.

#[path = "../../src/ctf/mod.rs"]
pub mod ctf;

// The paths by which it names that API.
use tickback::{arena, geometry, mode, protocol, rewind, time};
