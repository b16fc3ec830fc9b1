//! The built-in rollback game: a small fighting game for two to four players. It uses only integers, so that it gives
//! the same result on every platform.
//!
//! Lengths are in millimetres and times are in frames. `x` runs along the stage from its middle, and `y` runs up from
//! the floor. The server runs the game as `Refereed::<Duel>::new("duel")`, which simulates the match itself to decide
//! the result. A client runs it as `RollbackHalf<Duel>`, which predicts and rolls back.

mod attack;
mod bot;
mod fighter;
pub(crate) mod fixed_script;
mod game;
mod input;
mod settings;
mod sketch;
#[cfg(test)]
mod tests;

pub use attack::{Attack, Rect};
pub use fighter::{Action, Fighter};
pub use game::{Duel, Period};
pub use input::Input;
pub use settings::Settings;

/// The distance from the middle of the stage to each wall, in millimetres.
pub const STAGE_HALF_WIDTH: i32 = 5000;

const MAX_FIGHTERS: usize = 4;
