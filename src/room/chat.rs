//! The rules of a room's chat: how many lines a member may say, and who hears each line.
//!
//! The room applies these rules to each line that a client sends, before it asks the game mode whether to allow the
//! line. A *member* is a player or a spectator in the room.

use std::time::Duration;

use crate::protocol::{Audience, Chat, ChatRefusal, Player, Role, Say, text};

/// The default of a room's `chat_per_minute`.
pub(crate) const DEFAULT_CHAT_PER_MINUTE: u32 = 20;
/// How many lines a member can say at once, after a silence.
const BURST_LINES: u32 = 4;

/// The rate limit on one member's chat. It belongs to the member, so reconnecting does not reset it.
#[derive(Debug, Default)]
pub(super) struct ChatLimiter {
    /// The time at which the member's lines so far would have been said, had they come at the steady rate.
    busy_until: Duration,
}

impl ChatLimiter {
    /// Checks a line that `speaker` sent at the time `now`, and returns the line as others will receive it.
    /// `per_minute` is `None` in a room that has no chat. A spectator's line goes only to spectators, whatever audience
    /// it asked for.
    pub(super) fn accept(
        &mut self,
        speaker: &Player,
        say: &Say<'_>,
        per_minute: Option<u32>,
        now: Duration,
    ) -> Result<Chat, ChatRefusal> {
        let interval = Duration::from_secs(60) / per_minute.ok_or(ChatRefusal::Off)?;
        if say.text.len() > Chat::MAX_BYTES {
            return Err(ChatRefusal::TooLong);
        }
        let busy_until = self.busy_until.max(now) + interval;
        if busy_until > now + interval * BURST_LINES {
            return Err(ChatRefusal::TooFast);
        }
        self.busy_until = busy_until;
        Ok(Chat {
            from: speaker.id,
            name: speaker.name.clone(),
            audience: if speaker.role == Role::Player { say.audience } else { Audience::Spectators },
            text: text::clean(say.text, Chat::MAX_BYTES),
        })
    }
}

/// Returns whether `listener` receives a line that `speaker` says to `audience`. Speakers always hear themselves.
pub(super) fn hears(listener: &Player, speaker: &Player, audience: Audience) -> bool {
    listener.id == speaker.id
        || match audience {
            Audience::Everyone => true,
            Audience::Team => listener.team.is_some() && listener.team == speaker.team,
            Audience::Spectators => listener.role != Role::Player,
        }
}
