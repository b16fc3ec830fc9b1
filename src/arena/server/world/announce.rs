//! Sends the arena's own events from inside an objective's hooks.
//!
//! While a hook runs, the outbox refuses the arena's tags, so that an objective cannot send one by mistake. A hook may
//! call the `World`, which must still be able to send them.

use serde::Serialize;

use crate::mode::Outbox;
use crate::protocol::{FIRST_MODE_TAG, PlayerId};

/// Sends one of the arena's events to every client.
pub(crate) fn announce(tag: u8, body: &impl Serialize, out: &mut Outbox) {
    announce_to(|_| true, tag, body, out);
}

/// Sends one of the arena's events to the clients that `is_recipient` accepts.
pub(crate) fn announce_to(is_recipient: impl Fn(PlayerId) -> bool, tag: u8, body: &impl Serialize, out: &mut Outbox) {
    out.with_first_tag(FIRST_MODE_TAG, |out| out.broadcast_to(is_recipient, tag, body));
}
