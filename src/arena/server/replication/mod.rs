//! What the server sends each client in a tick's datagram: a snapshot of the bodies, and the cues for shots' effects.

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
