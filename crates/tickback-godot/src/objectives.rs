//! The registry of the custom objectives in this build of the extension.
//!
//! An objective is a game's own rules on top of the shooter. It may have a *pawn*, which is custom movement code that
//! the client needs for prediction. A studio's entry point calls [`add_objective`]. The embedded server then gets its
//! game modes from [`modes`], and each connection gets its client from [`make_client`].

use std::sync::Mutex;

use tickback::arena::{Arena, ArenaClient, Objective};
use tickback::mode::{Incompatible, Modes};
use tickback::protocol::Welcome;

use crate::lock;

/// One custom objective, with its type erased.
#[derive(Clone, Copy)]
struct RegisteredObjective {
    /// The name of the objective's game mode, as a config gives it.
    name: &'static str,
    /// Adds the objective's game mode to a server's modes.
    add_to_modes: fn(Modes) -> Modes,
    /// Makes a client for a room that has this objective.
    make_client: fn(&Welcome) -> Result<ArenaClient, Incompatible>,
}

static REGISTRY: Mutex<Vec<RegisteredObjective>> = Mutex::new(Vec::new());

/// Registers the objective `O`, so that `TickbackServer` can host its rooms and `TickbackClient` predicts with its
/// pawn. A second call for the same objective does nothing.
pub fn add_objective<O: Objective>() {
    let mut registry = lock(&REGISTRY);
    if registry.iter().all(|objective| objective.name != O::NAME) {
        registry.push(RegisteredObjective {
            name: O::NAME,
            add_to_modes: |modes| modes.with(Arena::<O>::default()),
            make_client: make_client_for::<O>,
        });
    }
}

/// Returns the game modes that the server inside the game's process can host: the built-in modes, and one for each
/// registered objective.
pub(crate) fn modes() -> Modes {
    lock(&REGISTRY).iter().fold(tickback::cli::built_in(), |modes, objective| (objective.add_to_modes)(modes))
}

/// Makes the client for the room that sent `welcome`, the message that admits a player. The client has the standard
/// movement unless the room's objective is registered. Fails if this build cannot play in the room.
pub(crate) fn make_client(welcome: &Welcome) -> Result<ArenaClient, Incompatible> {
    let registered = lock(&REGISTRY).iter().find(|objective| objective.name == welcome.mode).copied();
    match registered {
        Some(objective) => (objective.make_client)(welcome),
        None => ArenaClient::new(welcome),
    }
}

/// Makes a client that predicts with the pawn of `O`, if `O` has one. The pawn is built from the room's own settings,
/// as the server's pawn is.
fn make_client_for<O: Objective>(welcome: &Welcome) -> Result<ArenaClient, Incompatible> {
    let stock_client = ArenaClient::new(welcome)?;
    match stock_client.objective::<O>()?.pawn() {
        Some(pawn) => ArenaClient::with_pawn(welcome, pawn),
        None => Ok(stock_client),
    }
}
