//! The settings that every rollback room has, and that its clients are told.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::room::{Authority, RollbackRoom};
use super::seat::Coop;
use super::{Game, MAX_SEATS};
use crate::mode::{Blueprint, SettingError, Setup};

const INPUT_DELAYS: RangeInclusive<u32> = 0..=15;
/// A rollback of the whole window must fit in one advance, with as many frames again to spare.
const WINDOWS: RangeInclusive<u32> = 1..=128;
/// The countdown follows it, so a short one is enough.
const INTERMISSION: Duration = Duration::from_millis(500);

/// How a [`Session`](super::Session) trades delay against rollback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    input_delay: u32,
    window: u32,
}

impl Default for Timing {
    fn default() -> Timing {
        Timing { input_delay: 2, window: 32 }
    }
}

impl Timing {
    /// Frames between a press and its effect, up to 15. Each makes every rollback a frame shorter. The default is 2.
    pub fn with_input_delay(self, input_delay: u32) -> Timing {
        Timing { input_delay, ..self }
    }

    /// The most frames that are predicted before the session stalls, up to 128. The default is 32.
    pub fn with_window(self, window: u32) -> Timing {
        Timing { window, ..self }
    }

    pub(super) fn input_delay(self) -> u32 {
        self.input_delay.min(*INPUT_DELAYS.end())
    }

    pub(super) fn window(self) -> u32 {
        self.window.min(*WINDOWS.end())
    }
}

/// What the welcome and each recording say of a room.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rules<S> {
    pub(crate) players: usize,
    /// Whether the server leaves the simulation to the clients.
    pub(crate) relay: bool,
    pub(crate) timing: Timing,
    pub(crate) game: S,
    /// Whether a player can take an empty seat during a match. The default serves stored recordings that lack the key.
    #[serde(default)]
    pub(crate) drop_in: bool,
}

impl<S: Serialize> Rules<S> {
    /// Reads `max_players`, `input_delay` and `window`, and then the game's own keys by `read_game`.
    pub(super) fn read<A: Authority>(
        setup: &mut Setup,
        default_players: usize,
        players: RangeInclusive<usize>,
        coop: Coop,
        read_game: impl FnOnce(&mut Setup) -> Result<S, SettingError>,
    ) -> Result<Rules<S>, SettingError> {
        let players = setup.max_players(default_players, seats(players))?;
        let timing: Timing = setup.settings()?;
        SettingError::within("input_delay", timing.input_delay, INPUT_DELAYS)?;
        SettingError::within("window", timing.window, WINDOWS)?;
        setup.table.reserve_keys_for("every rollback room");
        Ok(Rules { players, relay: !A::SIMULATES, timing, game: read_game(setup)?, drop_in: coop.drop_in })
    }

    pub(super) fn blueprint<A: Authority>(
        &self,
        coop: Coop,
        authority: impl Fn() -> A + Send + Sync + 'static,
    ) -> Blueprint {
        let players = self.players;
        Blueprint::new(players, move |seed| RollbackRoom::new(authority(), players, coop, seed))
            .rules(self)
            .min_players(if coop.drop_in { 1 } else { players })
            .intermission(INTERMISSION)
    }
}

/// Refuses rules from outside that `G` cannot be played by.
pub(crate) fn check<G: Game>(rules: &Rules<G::Settings>) -> Result<(), SettingError> {
    SettingError::within("max_players", rules.players, seats(G::PLAYERS))?;
    G::check(&rules.game)
}

/// The part of `players` that the wire can carry.
pub(super) fn seats(players: RangeInclusive<usize>) -> RangeInclusive<usize> {
    (*players.start()).clamp(1, MAX_SEATS)..=(*players.end()).clamp(1, MAX_SEATS)
}
