//! Replication: the datagram that the server sends each client in each tick. It holds a snapshot of the bodies (players
//! and entities), and the cues (visual effects) of shots.
//!
//! The room calls `Downlink` to build each datagram. `BodyFeed`, `CueFeed` and `SentSnapshots` track what one client
//! has, and `DelayedWorld` serves the spectators who watch with a delay.

mod body_feed;
mod cue_feed;
mod delayed;
mod downlink;
mod sent;

pub(crate) use self::body_feed::BodyFeed;
pub(crate) use self::cue_feed::CueFeed;
pub(crate) use self::delayed::DelayedWorld;
pub(crate) use self::downlink::{Downlink, Recipient, SentWorld};
pub(crate) use self::sent::SentSnapshots;
