//! Moves one player for one tick. This layer has the player's input, movement state and character class, the character
//! controller that collides the player with the level, and the `Pawn`, which is the replaceable code that turns an
//! input into a velocity and runs the controller.
//!
//! The server and the predicting client both run this code, and must reach exactly the same result.

pub(crate) mod class;
pub(crate) mod controller;
pub(crate) mod input;
pub(crate) mod pawn;
mod regions;
pub(crate) mod state;
