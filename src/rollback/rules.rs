//! The settings that every rollback room has. The modes `Refereed` and `Relay` (in which the server does and does not
//! simulate the game) read them from the room's config table, and build the room's blueprint from them. The same
//! settings go as JSON to each client in its welcome message, and into the header of each recording. A seat is one
//! player's slot in a match. A blueprint holds a room's checked rules and level for one map.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::authority::Authority;
use super::input_delay::{InputDelay, MAX_INPUT_DELAY};
use super::room::RollbackRoom;
use super::seat::CoopSettings;
use super::time_sync::TimeSync;
use super::{Game, MAX_SEATS};
use crate::mode::{Blueprint, SettingError, Setup};
use crate::protocol::MAX_LOCAL_PLAYERS;

/// The allowed prediction windows, in frames. One advance simulates at most 256 frames, which must cover a rollback of
/// the whole window and as many new frames again.
const WINDOWS: RangeInclusive<u32> = 1..=128;
/// The default pause between matches. The next match's countdown follows the pause, so a short pause is enough.
const INTERMISSION: Duration = Duration::from_millis(500);

/// The input delay and the prediction window of a [`Session`](super::Session). Together they trade delay against
/// rollback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    input_delay: u32,
    window: u32,
}

impl Default for Timing {
    fn default() -> Timing {
        Timing { input_delay: 2, window: 40 }
    }
}

impl Timing {
    /// Sets the number of frames between a press and its effect, up to 15. Each frame of input delay makes every
    /// rollback one frame shorter. The default is 2.
    pub fn with_input_delay(self, input_delay: u32) -> Timing {
        Timing { input_delay, ..self }
    }

    /// Sets the most frames that the session predicts before it stalls, up to 128. The default is 40.
    pub fn with_window(self, window: u32) -> Timing {
        Timing { window, ..self }
    }

    /// Returns the input delay in frames, capped at the largest allowed delay.
    pub(super) fn input_delay(self) -> u32 {
        self.input_delay.min(MAX_INPUT_DELAY)
    }

    /// Returns the prediction window in frames, capped at the largest allowed window.
    pub(super) fn window(self) -> u32 {
        self.window.min(*WINDOWS.end())
    }
}

/// The keys of a room's table that set its clients' input delay and prediction window.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RoomTiming {
    /// The input delay of each player who has not chosen its own.
    pub(super) input_delay: InputDelay,
    /// The most frames of delay that `"auto"` chooses.
    pub(super) max_auto_delay: u32,
    pub(super) window: u32,
}

impl Default for RoomTiming {
    fn default() -> RoomTiming {
        let Timing { input_delay, window } = Timing::default();
        RoomTiming { input_delay: InputDelay::Frames(input_delay), max_auto_delay: 4, window }
    }
}

/// The key of a room's table that lets several players share a connection.
#[derive(Serialize, Deserialize)]
struct LocalPlayerSettings {
    max_local_players: Option<u8>,
}

/// A room's settings, as the welcome and each recording's header carry them. `S` is the type of the game's own
/// settings.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rules<S> {
    /// The number of seats.
    pub(crate) players: usize,
    /// Whether the server leaves the simulation to the clients.
    pub(crate) relay: bool,
    pub(crate) timing: RoomTiming,
    /// The game's own settings.
    pub(crate) game: S,
    /// Whether a player can take an empty seat during a match. The default serves stored recordings that lack the key.
    #[serde(default)]
    pub(crate) drop_in: bool,
    /// The most players that may share one connection. The default serves stored recordings that lack the key.
    #[serde(default)]
    pub(crate) max_local_players: u8,
}

impl<S: Serialize> Rules<S> {
    /// Reads the keys of every rollback room from the room's table, and then calls `read_game` to read the game's own
    /// keys. `max_players` defaults to `default_players`, and must be within `allowed_players`. `A` is the room's
    /// authority, which either simulates the game or only collects the players' results.
    pub(super) fn read<A: Authority>(
        setup: &mut Setup,
        default_players: usize,
        allowed_players: RangeInclusive<usize>,
        coop: CoopSettings,
        read_game: impl FnOnce(&mut Setup) -> Result<S, SettingError>,
    ) -> Result<Rules<S>, SettingError> {
        let players = setup.max_players(default_players, supported_players(allowed_players))?;
        let max_local_players = setup.settings::<LocalPlayerSettings>()?.max_local_players.unwrap_or(1);
        SettingError::within("max_local_players", max_local_players, 1..=MAX_LOCAL_PLAYERS.min(players as u8))?;
        let timing: RoomTiming = setup.settings()?;
        SettingError::within("max_auto_delay", timing.max_auto_delay, 0..=MAX_INPUT_DELAY)?;
        SettingError::within("window", timing.window, WINDOWS)?;
        setup.table.reserve_keys_for("every rollback room");
        Ok(Rules {
            players,
            relay: !A::SIMULATES,
            timing,
            game: read_game(setup)?,
            drop_in: coop.drop_in,
            max_local_players,
        })
    }

    /// Returns the blueprint for rooms with these rules. Each new room gets its authority from `new_authority`.
    pub(super) fn blueprint<A: Authority>(
        &self,
        coop: CoopSettings,
        new_authority: impl Fn() -> A + Send + Sync + 'static,
    ) -> Blueprint {
        let players = self.players;
        let input_delay = if let InputDelay::Frames(frames) = self.timing.input_delay { frames } else { 0 };
        let max_unconfirmed_frames = self.timing.window + input_delay;
        let open =
            move |seed| RollbackRoom::new(new_authority(), players, coop, TimeSync::new(max_unconfirmed_frames), seed);
        Blueprint::new(players, open)
            .rules(self)
            .receives_between_ticks()
            .max_local_players(self.max_local_players)
            .min_players(if coop.drop_in { 1 } else { players })
            .intermission(INTERMISSION)
    }
}

/// Returns an error if `G` cannot be played by `rules`, which came from a server or a recording and are not trusted.
pub(crate) fn check<G: Game>(rules: &Rules<G::Settings>) -> Result<(), SettingError> {
    SettingError::within("max_players", rules.players, supported_players(G::PLAYERS))?;
    G::check(&rules.game)
}

/// Clamps a range of player counts to the counts that the protocol can carry, which are 1 to [`MAX_SEATS`].
pub(super) fn supported_players(players: RangeInclusive<usize>) -> RangeInclusive<usize> {
    (*players.start()).clamp(1, MAX_SEATS)..=(*players.end()).clamp(1, MAX_SEATS)
}
