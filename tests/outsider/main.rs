//! Compiles the source of the mode `ctf` as a user's crate, where only the public API can be reached.
//!
//! `scripts/check-layers` builds this target to prove that the mode needs nothing private. The target has nothing to
//! run.

#[path = "../../src/ctf/mod.rs"]
pub mod ctf;

// The mode's source imports these modules as `crate::arena` and so on.
use tickback::{arena, mode, protocol, rewind, time};
