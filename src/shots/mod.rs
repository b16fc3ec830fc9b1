//! Connects a mode that has shots to the tools that report on them: the shot log, the metrics, `replay` and the inspector.
//!
//! [`mode`](crate::mode) knows nothing about shots. This module adds [`Outbox::verdict`](crate::mode::Outbox::verdict) and
//! [`Findings::death`](crate::mode::Findings::death) on top of it, through its [`Extensions`](crate::mode::Extensions).

mod live;
mod review;
mod spread;

pub(crate) use self::live::TickVerdicts;
pub(crate) use self::review::{Death, ShotFindings};
pub use self::review::{ShotReview, ShotReviewer};
pub(crate) use self::spread::Spread;
