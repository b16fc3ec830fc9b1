//! A sample objective (a game's own rules on top of the shooter) that shows how a game sends messages of its own.
//!
//! A player sends an emote, and the room passes the emote on to everyone. GDScript sends the message with
//! `TickbackClient.send`, and receives the room's copy through the signal `message_received`.

use serde::{Deserialize, Serialize};
use tickback::arena::{FIRST_OBJECTIVE_TAG, Objective, World};
use tickback::mode::Outbox;
use tickback::protocol::{Malformed, Message, PlayerId};

/// The tag (message type) of an emote in both directions, which is the first tag that a game may use. A client's
/// message is one byte that names the emote. The room's message is the sender's id and then that byte.
const EMOTE_TAG: u8 = FIRST_OBJECTIVE_TAG;

/// The rules of a deathmatch with emotes. The objective has no settings.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Emotes {}

impl Objective for Emotes {
    const NAME: &'static str = "emotes";

    /// Broadcasts an emote from the player `from`, and ignores any other message. Fails if the emote's body does not
    /// decode as one byte.
    fn receive(
        &mut self,
        from: PlayerId,
        message: Message<'_>,
        _: &mut World,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        if message.tag == EMOTE_TAG {
            out.broadcast(EMOTE_TAG, &(from, message.decode::<u8>()?));
        }
        Ok(())
    }
}
