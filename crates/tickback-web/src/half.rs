//! The client half of whichever kind of room the game has asked for.

use serde::Deserialize;
use tickback::arena::{ArenaClient, Objective};
use tickback::ctf::Ctf;
use tickback::duel::Duel;
use tickback::mode::{ClientHalf, Incompatible, Uplink};
use tickback::protocol::{Malformed, Message, Notice, Welcome};
use tickback::rollback::{RelayHalf, RollbackHalf};
use tickback::time::Clock;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Kind {
    Arena,
    Relay,
    Duel,
}

pub(crate) enum Half {
    Arena { client: Box<ArenaClient>, is_ctf: bool },
    Relay(Box<RelayHalf>),
    Duel(Box<RollbackHalf<Duel>>),
}

const OTHER_KIND: &str = "that call is for another kind of room";

impl Half {
    pub(crate) fn new(kind: Kind, welcome: &Welcome) -> Result<Half, Incompatible> {
        Ok(match kind {
            Kind::Arena => Half::Arena { client: ArenaClient::new(welcome)?.into(), is_ctf: welcome.mode == Ctf::NAME },
            Kind::Relay => Half::Relay(RelayHalf::new(welcome)?.into()),
            Kind::Duel => Half::Duel(RollbackHalf::new(welcome)?.into()),
        })
    }

    pub(crate) fn arena(&mut self) -> Result<(&mut ArenaClient, bool), String> {
        if let Half::Arena { client, is_ctf } = self { Ok((client, *is_ctf)) } else { Err(OTHER_KIND.into()) }
    }

    pub(crate) fn relay(&mut self) -> Result<&mut RelayHalf, String> {
        if let Half::Relay(half) = self { Ok(half) } else { Err(OTHER_KIND.into()) }
    }

    pub(crate) fn duel(&mut self) -> Result<&mut RollbackHalf<Duel>, String> {
        if let Half::Duel(half) = self { Ok(half) } else { Err(OTHER_KIND.into()) }
    }

    fn inner(&mut self) -> &mut dyn ClientHalf {
        match self {
            Half::Arena { client, .. } => &mut **client,
            Half::Relay(half) => &mut **half,
            Half::Duel(half) => &mut **half,
        }
    }
}

impl ClientHalf for Half {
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
