//! Lag compensation: casts a ray against the world as a shooter saw it. This module needs no server, so a game with
//! its own networking can use it alone.
//!
//! Record every player's [`Pose`] (its position and facing) in a [`History`] each tick. When a shot arrives, ask a
//! [`ViewPolicy`] whether to accept the view that the shot claims, which is the past moment that was on the shooter's
//! screen. Then take the [`Picture`] of the resulting view, which is the rewound world, and cast the ray against it.
//! The live state of the game is never moved.
//!
//! ```
//! use std::time::Duration;
//! use tickback::geometry::{Ray, Shape};
//! use tickback::rewind::{History, Hitbox, Hitboxes, Pose, ViewPolicy};
//! use tickback::time::{Tick, View, ViewTime};
//!
//! let ball = Shape::Capsule { a: [0.0; 3], b: [0.0; 3], radius: 0.4 };
//! let hitboxes = Hitboxes::new(vec![vec![Hitbox::new("body", ball)]]);
//! let mut history = History::new(1);
//! for tick in 0..=20 {
//!     history.record(Tick(tick), &[Some(Pose::at([tick as f32 * 0.1, 0.0, -10.0]))]);
//! }
//!
//! // At tick 20 the target is at x = 2, but the shooter saw tick 10 and aimed at x = 1.
//! let rtt = Duration::from_millis(100);
//! let ruling = ViewPolicy::default().rule(View::at(Tick(10)), Tick(20), rtt, ViewTime::default());
//! let ray = Ray { origin: [1.0, 0.0, 0.0], direction: [0.0, 0.0, -1.0] };
//! let picture = history.picture(ruling.used).unwrap();
//! assert!(picture.cast(&hitboxes, &ray, 100.0, |_| true).is_some());
//! ```

mod body;
mod history;
mod hit;
mod hitboxes;
mod ids;
mod picture;
mod policy;
mod pose;
mod riding;
mod verdict;

#[cfg(test)]
mod tests;

pub use body::Body;
pub(crate) use body::{BodyRole, BodyState, YAW_STEP};
pub use history::{HISTORY_TICKS, History};
pub use hit::{EntityHit, Hit};
pub use hitboxes::{Hitbox, Hitboxes};
pub(crate) use ids::BodyId;
pub use ids::{EntityId, Target};
pub(crate) use picture::{BodyFilter, StartInside};
pub use picture::{Impact, NearMiss, Picture};
pub use policy::{Clamp, Ruling, ViewBounds, ViewPolicy};
pub use pose::Pose;
pub(crate) use riding::{MoverRun, Ride};
pub use verdict::{Cause, Flight, Outcome, Pass, Verdict, VoidReason};
