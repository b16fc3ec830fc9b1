//! The state of a flag in capture the flag, and the events that report changes to that state.
//!
//! The server keeps each flag as an ordinary entity (a replicated object that is not a player), and sends each change
//! as a custom event. A flag's *stand* is its home base. The server's rules, the bots and a game's client all decode
//! those entities and events with the types in this module.

use serde::{Deserialize, Serialize};

use crate::arena::{Entity, Event, FIRST_OBJECTIVE_TAG};
use crate::protocol::{Message, PlayerId};

/// One team's flag. During a match, both flags are among the entities that a client draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flag {
    /// The team that owns and defends the flag.
    pub team: u8,
    /// The position of the foot of the pole, in metres. A carried flag is at its carrier's feet.
    ///
    /// If the local player carries the flag, draw the flag at that player's predicted position instead, because this
    /// position is behind by the latency and the interpolation delay.
    pub position: [f32; 3],
    /// Whether the flag is at home, carried or dropped.
    pub whereabouts: Whereabouts,
}

/// Where a flag is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// The flag is on its stand.
    Home,
    /// This enemy player is carrying the flag.
    Carried(PlayerId),
    /// The flag lies where its carrier dropped it.
    Dropped,
}

/// The kind of change that a [`FlagEvent`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Deed {
    /// An enemy has picked the flag up.
    Taken,
    /// The flag's carrier has died, lost its connection, left or changed team.
    Dropped,
    /// The dropped flag is back on its stand.
    Returned,
    /// An enemy has scored with the flag, and the flag is back on its stand.
    Captured,
}

/// A change to a flag. The server sends each of these events to every client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FlagEvent {
    /// The kind of change.
    pub deed: Deed,
    /// The team that owns the flag.
    pub team: u8,
    /// The player who took, dropped, returned or captured the flag. This is `None` if the flag went home by itself.
    pub player: Option<PlayerId>,
}

impl Flag {
    /// The name of the entity kind that flags have. It is the mode's only kind, so a flag's `Entity::kind` is 0.
    pub const KIND: &str = "flag";

    /// Decodes an entity of a `ctf` room as a flag. Returns `None` if the entity is not a flag.
    pub fn of(entity: &Entity) -> Option<Flag> {
        let whereabouts = match entity.state {
            [0, ..] => Whereabouts::Home,
            [1, carrier, ..] => Whereabouts::Carried(PlayerId(carrier.try_into().ok()?)),
            _ => Whereabouts::Dropped,
        };
        Some(Flag { team: entity.team.filter(|_| entity.kind == 0)?, position: entity.position, whereabouts })
    }

    /// Returns the player who is carrying the flag, if any.
    pub fn carrier(&self) -> Option<PlayerId> {
        if let Whereabouts::Carried(carrier) = self.whereabouts { Some(carrier) } else { None }
    }
}

impl Whereabouts {
    /// Encodes these whereabouts as the `state` of the flag's entity. The first number is 0 for home, 1 for carried or
    /// 2 for dropped, and the second is any carrier's id. `Flag::of` decodes that state.
    pub(super) fn to_entity_state(self) -> [i32; 4] {
        match self {
            Whereabouts::Home => [0; 4],
            Whereabouts::Carried(carrier) => [1, carrier.0.into(), 0, 0],
            Whereabouts::Dropped => [2, 0, 0, 0],
        }
    }
}

impl Deed {
    /// Returns the type of the event that `tickback replay --trace` prints for this deed.
    pub(super) fn trace_name(self) -> &'static str {
        match self {
            Deed::Taken => "flag_taken",
            Deed::Dropped => "flag_dropped",
            Deed::Returned => "flag_returned",
            Deed::Captured => "flag_captured",
        }
    }
}

impl FlagEvent {
    /// The message tag with which flag events are sent. It is the first tag that is free for a game's own rules.
    pub(super) const TAG: u8 = FIRST_OBJECTIVE_TAG;

    /// Decodes one of a client's events as a flag event. Returns `None` for any other event.
    pub fn of(event: &Event) -> Option<FlagEvent> {
        let Event::Custom(tag @ FlagEvent::TAG, body) = event else { return None };
        Message { tag: *tag, body }.decode().ok()
    }
}
