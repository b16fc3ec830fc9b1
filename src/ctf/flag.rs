//! The flags and what befalls them, as the rules, a game and a bot all read them.

use serde::{Deserialize, Serialize};

use crate::arena::{Entity, Event, FIRST_OBJECTIVE_TAG};
use crate::protocol::{Message, PlayerId};

/// One team's flag. During a match, both are among a scene's entities.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flag {
    /// Whose it is.
    pub team: u8,
    /// The foot of its pole, which for one that is carried is at its carrier's feet. Draw one that the local player
    /// carries from that player, who is ahead of the view.
    pub position: [f32; 3],
    /// How it stands.
    pub whereabouts: Whereabouts,
}

/// Where a flag is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// On its stand.
    Home,
    /// With this enemy.
    Carried(PlayerId),
    /// Where its carrier fell.
    Dropped,
}

/// What has been done with a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Deed {
    /// An enemy has picked it up.
    Taken,
    /// Its carrier has died or left.
    Dropped,
    /// It is back on its stand.
    Returned,
    /// An enemy has scored with it, and it is back on its stand.
    Captured,
}

/// Every client is told of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FlagEvent {
    /// What was done.
    pub deed: Deed,
    /// Whose flag it was done with.
    pub team: u8,
    /// Who did it; nobody, for a flag that has gone home by itself.
    pub player: Option<PlayerId>,
}

impl Flag {
    /// The name of its kind of entity, which is kind 0.
    pub const KIND: &str = "flag";

    /// The flag that an entity of a `ctf` room is, if it is one.
    pub fn of(entity: &Entity) -> Option<Flag> {
        let whereabouts = match entity.state {
            [0, ..] => Whereabouts::Home,
            [1, carrier, ..] => Whereabouts::Carried(PlayerId(carrier.try_into().ok()?)),
            _ => Whereabouts::Dropped,
        };
        Some(Flag { team: entity.team.filter(|_| entity.kind == 0)?, position: entity.position, whereabouts })
    }

    /// Who has it, if anyone has.
    pub fn carrier(&self) -> Option<PlayerId> {
        if let Whereabouts::Carried(carrier) = self.whereabouts { Some(carrier) } else { None }
    }
}

impl Whereabouts {
    pub(super) fn state(self) -> [i32; 4] {
        match self {
            Whereabouts::Home => [0; 4],
            Whereabouts::Carried(carrier) => [1, carrier.0.into(), 0, 0],
            Whereabouts::Dropped => [2, 0, 0, 0],
        }
    }
}

impl FlagEvent {
    pub(super) const TAG: u8 = FIRST_OBJECTIVE_TAG;

    /// The one that a client's event is, if it is one.
    pub fn of(event: &Event) -> Option<FlagEvent> {
        let Event::Custom(tag @ FlagEvent::TAG, body) = event else { return None };
        Message { tag: *tag, body }.decode().ok()
    }
}
