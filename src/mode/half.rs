//! The client half of a mode.

use serde::Serialize;

use crate::protocol::{FIRST_MODE_TAG, MODE_DATAGRAM_BYTES, Malformed, Message, Notice, Welcome, put_message};
use crate::time::Clock;

/// Why a client cannot play in the room that welcomed it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Incompatible(String);

impl Incompatible {
    /// A refusal with this explanation.
    pub fn new(why: impl Into<String>) -> Incompatible {
        Incompatible(why.into())
    }
}

impl From<Malformed> for Incompatible {
    fn from(_: Malformed) -> Incompatible {
        Incompatible::new("the room's rules are not those of this mode")
    }
}

/// What runs on a player's machine. In each frame it is given what has arrived, and then updated.
pub trait ClientHalf: Send {
    /// A message from the room, by datagram or stream. Skip tags that you do not know.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed>;

    /// A change in the room's members or its match, in order with the room's events.
    fn notice(&mut self, notice: &Notice) {
        let _ = notice;
    }

    /// Advances to this frame, at whatever rate frames come.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink);

    /// The connection dropped and has been made again, into the same slot. Whatever was in flight is lost.
    fn rejoined(&mut self) {}

    /// The room has gone on to the next map of its `rotation`. Start afresh from `welcome`, as a new client would. An
    /// error closes the client.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        Err(Incompatible::new(format!("this client of the mode {:?} cannot follow a change of map", welcome.mode)))
    }

    /// What the connection calls at a change of map, with the function that the game gave it to make this half.
    /// Implement it in place of [`change_map`](Self::change_map) if the game passes in something that may depend on the
    /// map's settings, as it does an arena's pawn.
    fn remake_for_map(
        &mut self,
        welcome: &Welcome,
        make_half: impl FnOnce(&Welcome) -> Result<Self, Incompatible>,
    ) -> Result<(), Incompatible>
    where
        Self: Sized,
    {
        let _ = make_half;
        self.change_map(welcome)
    }
}

/// What a client sends in one frame. Tags start at [`FIRST_MODE_TAG`]. A lower one closes the client, with a
/// reason that says so.
#[derive(Debug, Default)]
pub struct Uplink {
    pub(crate) datagram: Vec<u8>,
    pub(crate) stream: Vec<u8>,
    /// Why the half cannot send what the game has given it. The client closes with this.
    pub(crate) problem: Option<String>,
}

impl Uplink {
    /// Adds a message to this frame's datagram, which may be lost. Returns false if it does not fit in 1,120 bytes.
    pub fn datagram<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) -> bool {
        if tag < FIRST_MODE_TAG {
            self.refuse_tag(tag, FIRST_MODE_TAG);
            return false;
        }
        put_within(&mut self.datagram, MODE_DATAGRAM_BYTES, |buffer| put_message(buffer, tag, body))
    }

    /// Sends a message that arrives once and in order, unless the connection drops. A server closes a client whose
    /// message is over its `limits.message_bytes`, 8 KiB by default, and tells it both sizes.
    pub fn event<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        if tag < FIRST_MODE_TAG {
            return self.refuse_tag(tag, FIRST_MODE_TAG);
        }
        put_message(&mut self.stream, tag, body);
    }

    /// Closes the client, since the server would take a message with `tag` for one of tickback's own.
    pub fn refuse_tag(&mut self, tag: u8, first_allowed: u8) {
        self.problem = Some(format!("a message's tag must be from {first_allowed} to 255, and not {tag}"));
    }
}

/// Keeps what `write` appends only if `buffer` is then no longer than `limit`.
pub(super) fn put_within(buffer: &mut Vec<u8>, limit: usize, write: impl FnOnce(&mut Vec<u8>)) -> bool {
    let start = buffer.len();
    write(buffer);
    let fits = buffer.len() <= limit;
    if !fits {
        buffer.truncate(start);
    }
    fits
}
