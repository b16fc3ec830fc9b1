//! Ticks, the views that clients draw, and a client's estimate of the room's clock.
//!
//! A room is one running game on the server, and a view is the moment between two snapshots that a client has on
//! screen. A room's time is counted in whole ticks, or in subticks of 1/256 tick. No float holds an absolute time, so
//! precision does not fall as a room gets older.

mod clock;
mod loss;
mod pace;
mod tick;
mod view;

pub use clock::Clock;
pub(crate) use loss::LossMeter;
pub use pace::Pace;
pub(crate) use tick::{SUBTICKS, subticks_in};
pub use tick::{TICK_RATE, Tick, ticks_in_ms};
pub use view::{View, ViewTime};
