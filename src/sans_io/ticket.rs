//! What takes a new client back into a slot that an earlier one held.

use std::fmt;
use std::str::FromStr;

use crate::protocol::{Malformed, RejoinKey, text};

/// A room and its rejoin key, as text that a game can keep across a reload. Whoever has it can take the slot, so it has no
/// `Debug`.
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
