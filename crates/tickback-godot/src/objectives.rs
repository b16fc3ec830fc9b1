//! The objectives that this build has beyond the built-in ones.

use std::sync::Mutex;

use tickback::arena::{Arena, ArenaClient, Objective};
use tickback::mode::{Incompatible, Modes};
use tickback::protocol::Welcome;

use crate::lock;

#[derive(Clone, Copy)]
struct Added {
    name: &'static str,
    register: fn(Modes) -> Modes,
    client: fn(&Welcome) -> Result<ArenaClient, Incompatible>,
}

static ADDED: Mutex<Vec<Added>> = Mutex::new(Vec::new());

/// Lets `TickbackServer` host rooms of `O`, and has `TickbackClient` predict with its pawn. A second call does nothing.
pub fn add_objective<O: Objective>() {
    let mut added = lock(&ADDED);
    if added.iter().all(|it| it.name != O::NAME) {
        added.push(Added {
            name: O::NAME,
            register: |modes| modes.with(Arena::<O>::default()),
            client: client_of::<O>,
        });
    }
}

pub(crate) fn modes() -> Modes {
    lock(&ADDED).iter().fold(tickback::cli::built_in(), |modes, added| (added.register)(modes))
}

pub(crate) fn client(welcome: &Welcome) -> Result<ArenaClient, Incompatible> {
    let added = lock(&ADDED).iter().find(|it| it.name == welcome.mode).copied();
    added.map_or_else(|| ArenaClient::new(welcome), |added| (added.client)(welcome))
}

/// The pawn is made from the room's own settings, as the server's is.
fn client_of<O: Objective>(welcome: &Welcome) -> Result<ArenaClient, Incompatible> {
    let stock = ArenaClient::new(welcome)?;
    stock.objective::<O>()?.pawn().map_or(Ok(stock), |pawn| ArenaClient::with_pawn(welcome, pawn))
}
