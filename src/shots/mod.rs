//! Connects a game mode that has shots to the tools that report on them: the shot log, the metrics, `tickback replay`
//! and the inspector.
//!
//! The [`mode`](crate::mode) module knows nothing about shots. This module adds
//! [`Outbox::verdict`](crate::mode::Outbox::verdict) and [`Findings::death`](crate::mode::Findings::death) to that
//! module's types, and stores their data in [`Extensions`](crate::mode::Extensions). A verdict is the result of hit
//! registration for one pellet, `Outbox` collects a live match's output, and `Findings` collects the results of
//! checking a recording. The inspector is the web page that plays a recording back.

mod live;
mod review;
mod rewind_stats;

pub(crate) use self::live::TickVerdicts;
pub(crate) use self::review::{Death, ShotFindings};
pub use self::review::{ShotReview, ShotReviewer};
pub(crate) use self::rewind_stats::RewindStats;
