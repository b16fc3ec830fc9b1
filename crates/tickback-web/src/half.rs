//! Holds the game's half of the client, for whichever kind of room JavaScript has asked to join.
//!
//! A *half* is the client's side of a game mode: it decodes the room's messages, predicts, and produces inputs. The
//! connection drives [`AnyHalf`] through [`ClientHalf`], and JavaScript's game-specific calls reach the half inside.

use serde::Deserialize;
use tickback::arena::{ArenaClient, Objective};
use tickback::ctf::Ctf;
use tickback::duel::Duel;
use tickback::mode::{ClientHalf, Incompatible, Uplink};
use tickback::protocol::{Malformed, Message, Notice, Welcome};
use tickback::rollback::{RelayHalf, RollbackHalf};
use tickback::time::Clock;

/// The kinds of room that a browser can join.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum RoomKind {
    /// A shooter.
    Arena,
    /// A room that relays the inputs of a rollback game written in JavaScript.
    Relay,
    /// The built-in fighting game, which is simulated in Rust.
    Duel,
}

/// The game's half of the client, with one variant for each [`RoomKind`].
pub(crate) enum AnyHalf {
    /// `is_ctf` says whether the room plays capture the flag, whose entities and messages are decoded as flags.
    Arena {
        client: Box<ArenaClient>,
        is_ctf: bool,
    },
    Relay(Box<RelayHalf>),
    Duel(Box<RollbackHalf<Duel>>),
}

const WRONG_ROOM_KIND: &str = "that call is for another kind of room";

impl AnyHalf {
    /// Makes the half for a room of this `kind`. Fails if the room that sent `welcome`, the message that admits a
    /// player, is not compatible.
    pub(crate) fn new(kind: RoomKind, welcome: &Welcome) -> Result<AnyHalf, Incompatible> {
        Ok(match kind {
            RoomKind::Arena => {
                AnyHalf::Arena { client: ArenaClient::new(welcome)?.into(), is_ctf: welcome.mode == Ctf::NAME }
            }
            RoomKind::Relay => AnyHalf::Relay(RelayHalf::new(welcome)?.into()),
            RoomKind::Duel => AnyHalf::Duel(RollbackHalf::new(welcome)?.into()),
        })
    }

    /// Returns the shooter's client, and whether the room plays capture the flag. Fails in another kind of room.
    pub(crate) fn arena(&mut self) -> Result<(&mut ArenaClient, bool), String> {
        if let AnyHalf::Arena { client, is_ctf } = self { Ok((client, *is_ctf)) } else { Err(WRONG_ROOM_KIND.into()) }
    }

    /// Returns the client of a relay room. Fails in another kind of room.
    pub(crate) fn relay(&mut self) -> Result<&mut RelayHalf, String> {
        if let AnyHalf::Relay(half) = self { Ok(half) } else { Err(WRONG_ROOM_KIND.into()) }
    }

    /// Returns the client of a duel. Fails in another kind of room.
    pub(crate) fn duel(&mut self) -> Result<&mut RollbackHalf<Duel>, String> {
        if let AnyHalf::Duel(half) = self { Ok(half) } else { Err(WRONG_ROOM_KIND.into()) }
    }

    /// Returns the half inside, whatever its kind.
    fn inner(&mut self) -> &mut dyn ClientHalf {
        match self {
            AnyHalf::Arena { client, .. } => &mut **client,
            AnyHalf::Relay(half) => &mut **half,
            AnyHalf::Duel(half) => &mut **half,
        }
    }
}

/// Each method forwards to the half inside. `receive` takes one of the game mode's messages, and `notice` a room event
/// such as a join. `update` runs one frame, and queues outgoing messages in `uplink`. `rejoined` follows a
/// reconnection, and `change_map` loads the room's next map.
impl ClientHalf for AnyHalf {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.inner().receive(message)
    }

    fn notice(&mut self, notice: &Notice) {
        self.inner().notice(notice);
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.inner().update(clock, uplink);
    }

    fn rejoined(&mut self) {
        self.inner().rejoined();
    }

    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        self.inner().change_map(welcome)
    }
}
