//! Tracks what each player could see: how far in the past the player's client drew the other players, and which players
//! the server sent to that client. The recording stores these values only when they change, and the inspector uses them
//! to show the match from one player's point of view. The inspector is the web page that plays a recording back.

use serde::{Deserialize, Serialize};

use crate::arena::hitreg::interest::PlayerSet;
use crate::protocol::PlayerId;
use crate::time::SUBTICKS;

/// A change of lag is recorded only if it is larger than this.
const LAG_TOLERANCE_SUBTICKS: u32 = SUBTICKS as u32 / 2;

/// The lag and the visible players of one client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Screen {
    /// The time in subticks (256ths of a tick) from the moment that the player's last input had on screen to the tick
    /// in which the server played that input.
    pub(crate) lag_subticks: u32,
    /// The players that were sent to the client. `None` stands for all players.
    pub(crate) visible_players: Option<PlayerSet>,
}

/// The last recorded screen of each player, indexed by slot.
#[derive(Debug, Default)]
pub(crate) struct Screens(Vec<Option<Screen>>);

impl Screens {
    pub(crate) fn get(&self, id: PlayerId) -> Option<Screen> {
        *self.0.get(id.slot())?
    }

    /// Returns whether no screen has been recorded for any player.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether `screen` differs enough from the player's last recorded screen to be recorded.
    pub(crate) fn needs_recording(&self, id: PlayerId, screen: Screen) -> bool {
        self.get(id).is_none_or(|last| {
            last.visible_players != screen.visible_players
                || last.lag_subticks.abs_diff(screen.lag_subticks) > LAG_TOLERANCE_SUBTICKS
        })
    }

    pub(crate) fn set(&mut self, id: PlayerId, screen: Screen) {
        self.0.resize(self.0.len().max(id.slot() + 1), None);
        self.0[id.slot()] = Some(screen);
    }
}
