//! What each player had on its screen: how far behind it drew the others, and which of them it was sent.

use serde::{Deserialize, Serialize};

use crate::arena::hitreg::interest::PlayerSet;
use crate::protocol::PlayerId;
use crate::time::SUBTICKS;

/// A smaller change of lag is not recorded.
const LAG_STEP: u32 = SUBTICKS as u32 / 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Screen {
    /// In subticks, from the view of its last input to the tick that played it.
    pub(crate) lag: u32,
    /// `None` for every slot.
    pub(crate) shown: Option<PlayerSet>,
}

/// By slot, each as it was last recorded.
#[derive(Debug, Default)]
pub(crate) struct Screens(Vec<Option<Screen>>);

impl Screens {
    pub(crate) fn get(&self, id: PlayerId) -> Option<Screen> {
        *self.0.get(id.slot())?
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn differs(&self, id: PlayerId, screen: Screen) -> bool {
        self.get(id).is_none_or(|last| last.shown != screen.shown || last.lag.abs_diff(screen.lag) > LAG_STEP)
    }

    pub(crate) fn set(&mut self, id: PlayerId, screen: Screen) {
        self.0.resize(self.0.len().max(id.slot() + 1), None);
        self.0[id.slot()] = Some(screen);
    }
}
