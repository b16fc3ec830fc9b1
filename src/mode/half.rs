//! The part of a game mode that runs on a player's machine, which is called the client's *half*.
//!
//! A mode implements `ClientHalf`, which is the counterpart of the server's `Room`. In each frame, the client's
//! connection passes the half every message that has arrived, and then updates the half. The half writes its outgoing
//! messages to an `Uplink`. A message has a one-byte *tag* that gives its type. A reliable message is called an
//! *event*, and a `Welcome` is the server's message that admits a client and gives the room's rules and level.

use serde::Serialize;

use crate::protocol::{FIRST_MODE_TAG, MODE_DATAGRAM_BYTES, Malformed, Message, Notice, Welcome, put_message};
use crate::time::Clock;

/// The reason that a client, a bot or a reader of recordings cannot work with a room's mode or rules.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Incompatible(String);

impl Incompatible {
    /// Creates an error whose message is `why`.
    pub fn new(why: impl Into<String>) -> Incompatible {
        Incompatible(why.into())
    }
}

impl From<Malformed> for Incompatible {
    /// Treats a failure to decode the room's rules as a sign that the room plays another mode.
    fn from(_: Malformed) -> Incompatible {
        Incompatible::new("the room's rules are not those of this mode")
    }
}

/// The part of a mode that runs on a player's machine. In each frame, the connection passes on the messages and notices
/// that have arrived, and then calls [`update`](Self::update).
pub trait ClientHalf: Send {
    /// Handles a `message` from the room, which came by datagram or by the reliable stream. Ignore any tag that you do
    /// not know, and return an error if the body of a known message cannot be decoded.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed>;

    /// Handles a change in the room's members or in its match. Notices arrive in order with the room's events.
    fn notice(&mut self, notice: &Notice) {
        let _ = notice;
    }

    /// Advances the client to this frame, and writes any outgoing messages to `uplink`. `clock` estimates the room's
    /// time. Frames can come at any rate.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink);

    /// Handles a reconnection to the same player slot. Any message that was in flight when the connection dropped is
    /// lost.
    fn rejoined(&mut self) {}

    /// Handles the room's change to the next map of its `rotation`, the config's list of maps. Start afresh from
    /// `welcome`, as a new client would. An error closes the client, and the default returns an error.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        Err(Incompatible::new(format!("this client of the mode {:?} cannot follow a change of map", welcome.mode)))
    }

    /// Handles a change of map, with access to `make_half`, the function that the game gave the connection to create
    /// this half. The connection calls this method, whose default calls [`change_map`](Self::change_map).
    ///
    /// Implement this method in place of `change_map` if `make_half` supplies something that may depend on the map's
    /// settings, such as the game's movement code.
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

/// The messages that a client sends in one frame.
///
/// A mode's tags start at [`FIRST_MODE_TAG`]. Sending a lower tag closes the client, with a reason that names the tag.
#[derive(Debug, Default)]
pub struct Uplink {
    /// The encoded messages for this frame's datagram.
    pub(crate) datagram: Vec<u8>,
    /// The encoded messages for the reliable stream.
    pub(crate) stream: Vec<u8>,
    /// The reason that a message could not be sent. If a reason is set, the client closes and reports the reason.
    pub(crate) close_reason: Option<String>,
}

impl Uplink {
    /// Adds a message to this frame's datagram, which may be lost. Returns false, and adds nothing, if the message
    /// would take the datagram past 1,120 bytes, or if its tag is too low.
    pub fn datagram<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) -> bool {
        if tag < FIRST_MODE_TAG {
            self.refuse_tag(tag, FIRST_MODE_TAG);
            return false;
        }
        put_within(&mut self.datagram, MODE_DATAGRAM_BYTES, |buffer| put_message(buffer, tag, body))
    }

    /// Takes every message out of this frame's datagram. A half that wraps another can then send its own in their
    /// place.
    pub fn clear_datagram(&mut self) {
        self.datagram.clear();
    }

    /// Sends a reliable message, which arrives once and in order unless the connection drops.
    ///
    /// If the message is larger than the server's `limits.message_bytes`, 8 KiB by default, the server closes the
    /// client with a reason that gives both sizes.
    pub fn event<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        if tag < FIRST_MODE_TAG {
            return self.refuse_tag(tag, FIRST_MODE_TAG);
        }
        put_message(&mut self.stream, tag, body);
    }

    /// Closes the client, with a reason which says that `tag` is below `first_allowed`. Call this method in place of
    /// sending a message whose tag the server would mistake for one of tickback's own.
    pub fn refuse_tag(&mut self, tag: u8, first_allowed: u8) {
        self.close_reason = Some(format!("a message's tag must be from {first_allowed} to 255, and not {tag}"));
    }
}

/// Lets `write` append to `buffer`, and undoes the write if `buffer` is then longer than `limit` bytes. Returns whether
/// the write was kept.
pub(super) fn put_within(buffer: &mut Vec<u8>, limit: usize, write: impl FnOnce(&mut Vec<u8>)) -> bool {
    let start = buffer.len();
    write(buffer);
    let fits = buffer.len() <= limit;
    if !fits {
        buffer.truncate(start);
    }
    fits
}
