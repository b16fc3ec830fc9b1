//! Who hears a line of chat, and how many lines a member may say.

use std::time::Duration;

use crate::protocol::{Audience, Chat, ChatRefusal, Player, Role, Say, text};

pub(crate) const USUAL_CHAT_PER_MINUTE: u32 = 20;
/// How many lines can be said at once, after a silence.
const BURST: u32 = 4;

/// One member's allowance. It outlasts a connection.
#[derive(Debug, Default)]
pub(super) struct Voice {
    /// When all that it has said would have been said at the steady rate.
    spent_until: Duration,
}

impl Voice {
    /// The line as others would get it. `per_minute` is `None` in a room with no chat.
    pub(super) fn say(
        &mut self,
        speaker: &Player,
        said: &Say<'_>,
        per_minute: Option<u32>,
        now: Duration,
    ) -> Result<Chat, ChatRefusal> {
        let each = Duration::from_secs(60) / per_minute.ok_or(ChatRefusal::Off)?;
        if said.text.len() > Chat::MAX_BYTES {
            return Err(ChatRefusal::TooLong);
        }
        let spent_until = self.spent_until.max(now) + each;
        if spent_until > now + each * BURST {
            return Err(ChatRefusal::TooFast);
        }
        self.spent_until = spent_until;
        let audience = if speaker.role == Role::Player { said.audience } else { Audience::Spectators };
        let (name, text) = (speaker.name.clone(), text::clean(said.text, Chat::MAX_BYTES));
        Ok(Chat { from: speaker.id, name, audience, text })
    }
}

pub(super) fn hears(listener: &Player, speaker: &Player, audience: Audience) -> bool {
    listener.id == speaker.id
        || match audience {
            Audience::Everyone => true,
            Audience::Team => listener.team.is_some() && listener.team == speaker.team,
            Audience::Spectators => listener.role != Role::Player,
        }
}
