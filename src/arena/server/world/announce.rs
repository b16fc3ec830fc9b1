//! Sends and records the arena's own events from inside an objective's hooks. The *objective* is the game's own rules,
//! such as capture the flag. Its hooks are the callbacks that the arena (the shooter mode) makes to those rules.
//!
//! While a hook runs, the outbox (the room's queue of outgoing messages) refuses the arena's tags (message type
//! numbers), so that an objective cannot send one by mistake. A hook may call the `World`, which must still be able to
//! send them.

use serde::Serialize;
use serde_json::Value;

use super::World;
use crate::arena::replay::record_event;
use crate::mode::Outbox;
use crate::protocol::{FIRST_MODE_TAG, PlayerId};

impl World {
    /// Adds an event to the match's recording, for `tickback replay --trace` to print. The event is the JSON object
    /// that `fields` returns, with `kind` as its `type`. `fields` is called only while the match is being recorded.
    ///
    /// An event of over 1,024 bytes is left out, and is counted in the metrics as `oversized_trace_events`.
    pub fn record_event(&self, kind: &str, fields: impl FnOnce() -> Value, out: &mut Outbox) {
        if out.is_recording() {
            out.with_first_tag(0, |out| record_event(kind, fields(), out));
        }
    }
}

/// Sends one of the arena's events to every client.
pub(crate) fn announce(tag: u8, body: &impl Serialize, out: &mut Outbox) {
    announce_to(|_| true, tag, body, out);
}

/// Sends one of the arena's events to the clients that `is_recipient` accepts. The outbox allows the arena's tags,
/// which start at `FIRST_MODE_TAG`, for this call only.
pub(crate) fn announce_to(is_recipient: impl Fn(PlayerId) -> bool, tag: u8, body: &impl Serialize, out: &mut Outbox) {
    out.with_first_tag(FIRST_MODE_TAG, |out| out.broadcast_to(is_recipient, tag, body));
}
