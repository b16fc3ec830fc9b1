//! The rollback mode in which the server simulates a [`Game`] itself. A game's program registers [`Refereed`] as a
//! mode, which is a kind of game that the server can run. Each room (one game session) of that mode has a [`Referee`],
//! which runs the confirmed frames, whose inputs are final, and so knows the true state, checksums and result.

use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::Value;

use super::authority::Authority;
use super::bot;
use super::input_log::InputLog;
use super::rules::{self, Rules};
use super::seat::{CoopSettings, Seats};
use super::wire::{Finish, MAX_STATE_BYTES, Row, decode_exact};
use super::{Frame, Game, MAX_INPUT_BYTES, StepContext, synctest};
use crate::mode::{
    Blueprint, Bot, Incompatible, Mode, Recorded, Review, SettingError, Setup, SyncReport, SyncTest, Vocabulary,
};
use crate::protocol::{EndReason, Malformed, PlayerId, Welcome};

/// Turns the game `G` into a mode. The server confirms every input, simulates the confirmed frames, checks each
/// client's checksums against its own, and decides the result.
pub struct Refereed<G> {
    name: String,
    game: PhantomData<fn() -> G>,
}

impl<G: Game> Refereed<G> {
    /// Creates the mode, which a config selects with `mode = "<name>"`.
    pub fn new(name: impl Into<String>) -> Self {
        Refereed { name: name.into(), game: PhantomData }
    }
}

impl<G: Game> Mode for Refereed<G> {
    fn name(&self) -> &str {
        &self.name
    }

    /// Returns the version of the game's simulation.
    fn revision(&self) -> u32 {
        G::REVISION
    }

    /// Checks a room's table in the config, and returns the blueprint from which the server opens such rooms.
    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        let coop = CoopSettings { plays_on_alone: G::PLAYS_ON_ALONE, drop_in: G::DROP_IN };
        let default_players =
            if G::DROP_IN { *rules::supported_players(G::PLAYERS).end() } else { *G::PLAYERS.start() };
        let rules = Rules::read::<Referee<G>>(setup, default_players, G::PLAYERS, coop, read_settings::<G>)?;
        let players = rules.players;
        let settings = Arc::clone(&rules.game);
        check_encoding(&G::new(&settings, players, 0)).map_err(|problem| SettingError::new("mode", problem))?;
        Ok(rules.blueprint(coop, move || Referee::<G> { settings: Arc::clone(&settings), players, game: None }))
    }

    /// Returns the reader that checks a recording of this mode.
    fn review(&self, recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        super::review::for_refereed_match::<G>(recorded)
    }

    /// Returns the words that a bot script may use for this mode.
    fn vocabulary(&self) -> Vocabulary {
        bot::vocabulary()
    }

    /// Creates a bot for the room that sent `welcome`, the message that admits a client. `seed` determines the bot's
    /// choices.
    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        bot::new_bot::<G>(welcome, seed)
    }

    /// Tests the game for causes of desyncs. A test with no rules uses the default settings and the most players.
    /// Returns `None` if the test's rules do not parse.
    fn synctest(&self, test: &SyncTest) -> Option<SyncReport> {
        let Some(json) = &test.rules_json else {
            return Some(synctest::<G>(&G::Settings::default(), *rules::supported_players(G::PLAYERS).end(), test));
        };
        let rules: Rules<G::Settings> = serde_json::from_str(json).ok()?;
        Some(synctest::<G>(&rules.game, rules.players, test))
    }
}

/// Reads the game's own keys from the room's table, and has the game check them.
fn read_settings<G: Game>(setup: &mut Setup) -> Result<Arc<G::Settings>, SettingError> {
    // `()` is not a table, and has no keys to read.
    let has_no_keys = serde_json::to_value(G::Settings::default()).is_ok_and(|value| value == Value::Null);
    let settings = if has_no_keys { G::Settings::default() } else { setup.settings()? };
    G::check(&settings)?;
    Ok(Arc::new(settings))
}

/// Checks that the state `game` survives postcard, and that the state and the default input fit their size limits. This
/// finds at start-up a fault that would otherwise stop every client from joining.
fn check_encoding<G: Game>(game: &G) -> Result<(), String> {
    let state_bytes =
        postcard::to_stdvec(game).and_then(|state| postcard::from_bytes::<G>(&state).map(|_| state.len()));
    let input_bytes = postcard::to_stdvec(&G::Input::default()).map(|input| input.len());
    match (state_bytes, input_bytes) {
        (Ok(..=MAX_STATE_BYTES), Ok(..=MAX_INPUT_BYTES)) => Ok(()),
        (Ok(state), Ok(input)) => Err(format!(
            "this game's state is {state} bytes and its input {input}; make them fit {MAX_STATE_BYTES} and \
             {MAX_INPUT_BYTES}"
        )),
        (Err(error), _) | (_, Err(error)) => Err(format!(
            "this game's state or input does not survive postcard ({error}); avoid serde's flatten, untagged and \
             skip_serializing_if"
        )),
    }
}

/// The server's copy of the game in one room. The room handles inputs only as bytes, and calls this type through
/// `Authority` for everything that depends on the game.
struct Referee<G: Game> {
    settings: Arc<G::Settings>,
    players: usize,
    /// The state of the newest confirmed frame, or `None` before the first match.
    game: Option<G>,
}

impl<G: Game> Authority for Referee<G> {
    const SIMULATES: bool = true;

    /// Creates frame 0 of a new match from the random `seed`.
    fn start(&mut self, seed: u64) {
        self.game = Some(G::new(&self.settings, self.players, seed));
    }

    /// Returns an error unless a player's `input` decodes as exactly one `G::Input`. No bytes at all stand for the
    /// neutral input.
    fn check_input(&self, input: &[u8]) -> Result<(), Malformed> {
        if input.is_empty() { Ok(()) } else { decode_exact::<G::Input>(input).map(drop) }
    }

    /// Simulates `frame` with `row`, which holds every player's encoded input, and returns the hash of the new state.
    /// Returns `None` before the first match, or if the row does not decode.
    fn step(&mut self, frame: Frame, mut row: &[u8]) -> Option<u64> {
        let game = self.game.as_mut()?;
        game.step_with(Row::take(&mut row, self.players).ok()?.inputs(), &mut StepContext::at(frame));
        Some(game.state_hash())
    }

    /// Returns the game's serialised state, or `None` before the first match.
    fn state(&self) -> Option<Vec<u8>> {
        // A state that does not encode is sent as no bytes, which clients refuse. Returning `None` would wrongly start
        // the clients from frame 0.
        Some(postcard::to_stdvec(self.game.as_ref()?).unwrap_or_default())
    }

    /// Ignores a player's report of the result, because the referee knows the result from its own simulation.
    fn receive_result(&mut self, _: PlayerId, _: Finish) {}

    /// Returns why the match is over, or `None` while the match goes on. `LIMIT` means that the match was played to its
    /// end. If too few of the `seats` (the players' slots) are taken before the game is decided, the match is forfeited
    /// or abandoned.
    fn outcome(&mut self, seats: &Seats, _: &InputLog) -> Option<EndReason> {
        let game = self.game.as_ref()?;
        if !seats.has_quorum() {
            return Some(if game.is_decided() { EndReason::LIMIT } else { seats.reason_for_too_few_players() });
        }
        game.is_over().then_some(EndReason::LIMIT)
    }

    /// Returns the game's score for `player`, or 0 before the first match.
    fn score(&self, player: PlayerId) -> i32 {
        self.game.as_ref().map_or(0, |game| game.score(player))
    }
}
