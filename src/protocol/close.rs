//! The reasons for which a connection ends: the numbered [`CloseCode`]s, and the [`Goodbye`] that adds text to a code.
//!
//! The server sends a goodbye as its last message. The client reports the goodbye to the game.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::framing::FramingError;
use super::{Malformed, put_message, tag, text};

/// QUIC's application close code. It is a number, so that a client can be told a reason that it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CloseCode(pub u32);

/// Defines a constant for each close code, and `CloseCode::name`.
macro_rules! close_codes {
    ($($(#[$doc:meta])* $constant:ident = $code:literal, $name:literal;)*) => {
        impl CloseCode {
            $($(#[$doc])* pub const $constant: CloseCode = CloseCode($code);)*

            /// Returns the code's name in logs, metrics and reports, or "unknown" for a code that this build lacks.
            pub fn name(self) -> &'static str {
                match self.0 {
                    $($code => $name,)*
                    _ => "unknown",
                }
            }
        }
    };
}

close_codes! {
    /// The connection ended with no goodbye. The player's slot is kept for a grace period, in which the player can
    /// rejoin.
    DROPPED = 0, "dropped";
    /// The client left for good.
    LEFT = 1, "left";
    /// The server is shutting down.
    SHUTDOWN = 2, "shutdown";
    /// The client's first message, called the hello, or a message on the reliable stream did not decode.
    PROTOCOL = 3, "protocol";
    /// The client speaks another protocol version than the server.
    VERSION = 4, "version";
    /// The game's build is not the one that the server requires, or the client cannot play by the room's rules.
    BUILD = 5, "build";
    /// The hello, the level download or the room took too long.
    TIMEOUT = 6, "timeout";
    /// The server's config has no such kind of room, or the room's name is not allowed.
    NO_SUCH_ROOM = 7, "no_such_room";
    /// The room has no free slot.
    ROOM_FULL = 8, "room_full";
    /// The server has reached a limit.
    SERVER_FULL = 9, "server_full";
    /// The server needs a join token, which is a signed pass from the game's backend, and the client gave none.
    TOKEN_MISSING = 10, "token_missing";
    /// The token is not a well-formed HS256 JWT with the claims that it needs.
    TOKEN_INVALID = 11, "token_invalid";
    /// The token is unsigned, or signed by no key that the server has.
    TOKEN_SIGNATURE = 12, "token_signature";
    /// The token has expired.
    TOKEN_EXPIRED = 13, "token_expired";
    /// The token is for another server.
    TOKEN_SERVER = 14, "token_server";
    /// The token is for another room.
    TOKEN_ROOM = 15, "token_room";
    /// The token has already been used.
    TOKEN_USED = 16, "token_used";
    /// The account is banned.
    BANNED = 17, "banned";
    /// A moderator removed the player.
    KICKED = 18, "kicked";
    /// The secret with which the client asked to rejoin matches no player's slot.
    REJOIN_REFUSED = 19, "rejoin_refused";
    /// A newer connection took over this player's slot.
    REPLACED = 20, "replaced";
    /// The client stopped reading its stream, or stopped sending.
    TOO_SLOW = 21, "too_slow";
    /// The client kept sending messages that had to be dropped.
    FLOOD = 22, "flood";
    /// The match is over or cancelled, and the room has closed.
    MATCH_OVER = 23, "match_over";
    /// The code of the room's game mode panicked.
    ROOM_FAILED = 24, "room_failed";
    /// A browser's page is not of an origin that the server lists.
    ORIGIN = 25, "origin";
}

impl fmt::Display for CloseCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The reason that a connection ended, as a code for a program and as text for a person.
///
/// Its wire form is the same in every version of the protocol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{reason} ({code})")]
#[non_exhaustive]
pub struct Goodbye {
    /// The kind of reason.
    pub code: CloseCode,
    /// Text to show the player: at most 256 bytes, with no control characters.
    #[serde(deserialize_with = "text::deserialize_reason")]
    pub reason: String,
}

impl Goodbye {
    /// Returns a goodbye, with `reason` cut to 256 bytes and its control characters replaced.
    pub fn new(code: CloseCode, reason: impl AsRef<str>) -> Goodbye {
        Goodbye { code, reason: text::reason(reason.as_ref()) }
    }

    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::GOODBYE, self);
    }
}

impl From<Malformed> for Goodbye {
    fn from(_: Malformed) -> Goodbye {
        Goodbye::new(CloseCode::PROTOCOL, "a message on the stream did not decode")
    }
}

impl From<FramingError> for Goodbye {
    fn from(problem: FramingError) -> Goodbye {
        Goodbye::new(CloseCode::PROTOCOL, problem.to_string())
    }
}
