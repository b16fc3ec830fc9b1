//! Messages of a studio's own: a player sends an emote, and everyone is told.

use serde::{Deserialize, Serialize};
use tickback::arena::{FIRST_OBJECTIVE_TAG, Objective, World};
use tickback::mode::Outbox;
use tickback::protocol::{Malformed, Message, PlayerId};

/// From a client, one byte that names the emote. From the room, the player's id and then that byte.
const EMOTE: u8 = FIRST_OBJECTIVE_TAG;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Emotes {}

impl Objective for Emotes {
    const NAME: &'static str = "emotes";

    fn receive(&mut self, from: PlayerId, sent: Message<'_>, _: &mut World, out: &mut Outbox) -> Result<(), Malformed> {
        if sent.tag == EMOTE {
            out.broadcast(EMOTE, &(from, sent.decode::<u8>()?));
        }
        Ok(())
    }
}
