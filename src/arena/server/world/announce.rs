//! Sends the arena's own events from inside an objective's hooks. The *objective* is the game's own rules, such as
//! capture the flag. Its hooks are the callbacks that the arena (the shooter mode) makes to those rules.
//!
//! While a hook runs, the outbox (the room's queue of outgoing messages) refuses the arena's tags (message type
//! numbers), so that an objective cannot send one by mistake. A hook may call the `World`, which must still be able to
//! send them.

use serde::Serialize;

use crate::mode::Outbox;
use crate::protocol::{FIRST_MODE_TAG, PlayerId};

/// Sends one of the arena's events to every client.
pub(crate) fn announce(tag: u8, body: &impl Serialize, out: &mut Outbox) {
    announce_to(|_| true, tag, body, out);
}

/// Sends one of the arena's events to the clients that `is_recipient` accepts. The outbox allows the arena's tags,
/// which start at `FIRST_MODE_TAG`, for this call only.
pub(crate) fn announce_to(is_recipient: impl Fn(PlayerId) -> bool, tag: u8, body: &impl Serialize, out: &mut Outbox) {
    out.with_first_tag(FIRST_MODE_TAG, |out| out.broadcast_to(is_recipient, tag, body));
}
