//! A small fighter for two to four players, in integers.
//!
//! Lengths are millimetres and times are frames. `x` runs along the stage from its middle, and `y` up from the floor.
//! The server runs it as `Refereed::<Duel>::new("duel")`, and a client as `RollbackHalf<Duel>`.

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

/// The walls stand this far either side of the middle.
pub const STAGE_HALF_WIDTH: i32 = 5000;

const MAX_FIGHTERS: usize = 4;
