//! What the server sends each client in a tick's datagram: a snapshot of the bodies, and the cues for shots' effects.

pub(crate) mod cue_feed;
pub(crate) mod delayed;
pub(crate) mod downlink;
pub(crate) mod entity_feed;
pub(crate) mod sent;
pub(crate) mod snapshots;
