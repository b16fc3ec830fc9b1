//! Lines of text between the members of a room.

use super::{Malformed, Notice, PlayerId, Reader, put_message, tag, text};

/// Who a line is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// Every player and spectator.
    Everyone,
    /// The speaker's team. A player with no team is heard by nobody else.
    Team,
    /// The spectators. All that a spectator says goes to them, so that it cannot tell a player what it sees.
    Spectators,
}

/// A line that someone has said. Its speaker gets it too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chat {
    /// Who said it.
    pub from: PlayerId,
    /// The speaker's name, since a spectator is in no roster.
    pub name: String,
    /// Who has been told.
    pub audience: Audience,
    /// At most [`MAX_BYTES`](Self::MAX_BYTES), with no control characters.
    pub text: String,
}

/// Why a line has not been passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChatRefusal {
    /// The room has no `chat`.
    #[error("this room has no chat")]
    Off,
    /// The speaker is over the room's `chat_per_minute`.
    #[error("too many lines; wait a moment")]
    TooFast,
    /// It is over [`Chat::MAX_BYTES`].
    #[error("a line can hold {} bytes", Chat::MAX_BYTES)]
    TooLong,
    /// The game's own rules have refused it, or the server has for a reason that this build does not know.
    #[error("the game does not allow that line")]
    NotAllowed,
    /// The client is not in a room.
    #[error("there is no connection")]
    NotConnected,
}

/// A line on its way to the room.
pub(crate) struct Said<'a> {
    pub(crate) audience: Audience,
    pub(crate) text: &'a str,
}

impl Audience {
    /// One that this build does not know must not be taken for everyone.
    fn from_code(code: u8) -> Audience {
        [Audience::Everyone, Audience::Team, Audience::Spectators].get(usize::from(code)).copied().unwrap_or(Self::Team)
    }
}

impl<'a> Said<'a> {
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::CHAT, &(self.audience as u8, self.text));
    }

    pub(crate) fn take(mut body: Reader<'a>) -> Result<Said<'a>, Malformed> {
        Ok(Said { audience: Audience::from_code(body.take()?), text: body.take()? })
    }
}

impl Chat {
    /// The longest line, in UTF-8.
    pub const MAX_BYTES: usize = 256;

    pub(super) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::CHAT, &(0u8, self.from, &self.name, self.audience as u8, &self.text));
    }

    /// A line, or the refusal of one.
    pub(super) fn take(mut body: Reader<'_>) -> Result<Notice, Malformed> {
        if let Some(code) = body.take::<u8>()?.checked_sub(1) {
            let known = [ChatRefusal::Off, ChatRefusal::TooFast, ChatRefusal::TooLong];
            return Ok(Notice::ChatRefused(known.get(usize::from(code)).copied().unwrap_or(ChatRefusal::NotAllowed)));
        }
        let (from, name, audience, line) = body.take()?;
        let (name, audience) = (text::name(name), Audience::from_code(audience));
        Ok(Notice::Chat(Chat { from, name, audience, text: text::clean(line, Chat::MAX_BYTES) }))
    }
}

impl ChatRefusal {
    pub(super) fn put(self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::CHAT, &(self as u8 + 1));
    }
}
