//! The [`Ticket`] with which a game returns to its slot after it has restarted, or after its page has been reloaded.
//!
//! The dialer, which runs the client's handshake, issues a ticket when the client receives the server's `Welcome`, and
//! a later request presents it.

use std::fmt;
use std::str::FromStr;

use crate::protocol::{Malformed, RejoinKey, text};

/// A room's name and a rejoin key, which is the secret that proves who holds a slot. A game stores a ticket as the text
/// `ROOM#KEY`, through `Display` and `FromStr`.
///
/// Anyone who has the ticket can take the slot, so the type has no `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct Ticket {
    pub(crate) room: String,
    pub(crate) key: RejoinKey,
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.room, text::hex(&self.key))
    }
}

impl FromStr for Ticket {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Ticket, Malformed> {
        let (room, key) = text.rsplit_once('#').ok_or(Malformed)?;
        Ok(Ticket { room: room.into(), key: u128::from_str_radix(key, 16).map_err(|_| Malformed)?.to_be_bytes() })
    }
}
