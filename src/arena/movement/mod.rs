//! How one player moves for one tick: its state, its class, the character controller, and the `Pawn` that steers it.
//!
//! The server and the predicting client both run this code, and must reach exactly the same result.

pub(crate) mod class;
pub(crate) mod controller;
pub(crate) mod input;
pub(crate) mod pawn;
mod regions;
pub(crate) mod state;
