//! Ticks, views, and a client's estimate of the room's clock.
//!
//! Time is counted in whole ticks, or in subticks of 1/256 tick. No float holds an absolute time.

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
