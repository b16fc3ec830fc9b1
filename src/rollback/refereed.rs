//! The mode in which the server simulates a [`Game`] itself.

use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::Value;

use super::bot::{self, VOCABULARY};
use super::log::Log;
use super::room::Authority;
use super::rules::{self, Rules};
use super::seat::{Coop, Seats};
use super::wire::{Finish, MAX_STATE_BYTES, Row, decode_exact};
use super::{Game, MAX_INPUT_BYTES, synctest};
use crate::mode::{
    Blueprint, Bot, Incompatible, Mode, Recorded, Review, SettingError, Setup, SyncReport, SyncTest, Vocabulary,
};
use crate::protocol::{EndReason, Malformed, PlayerId, Welcome};

/// Makes `G` a mode. The server confirms every input, simulates the confirmed frames, checks each client's hashes
/// against its own, and decides the result.
pub struct Refereed<G> {
    name: String,
    game: PhantomData<fn() -> G>,
}

impl<G: Game> Refereed<G> {
    /// The mode that a config calls `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Refereed { name: name.into(), game: PhantomData }
    }
}

impl<G: Game> Mode for Refereed<G> {
    fn name(&self) -> &str {
        &self.name
    }

    fn revision(&self) -> u32 {
        G::REVISION
    }

    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        let coop = Coop { plays_on_alone: G::PLAYS_ON_ALONE, drop_in: G::DROP_IN };
        let usual = if G::DROP_IN { *rules::seats(G::PLAYERS).end() } else { *G::PLAYERS.start() };
        let rules = Rules::read::<Referee<G>>(setup, usual, G::PLAYERS, coop, read_settings::<G>)?;
        let (players, settings) = (rules.players, Arc::clone(&rules.game));
        check_encoding(&G::new(&settings, players, 0)).map_err(|problem| SettingError::new("mode", problem))?;
        Ok(rules.blueprint(coop, move || Referee::<G> { settings: Arc::clone(&settings), players, game: None }))
    }

    fn review(&self, recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        super::review::refereed::<G>(recorded)
    }

    fn vocabulary(&self) -> Vocabulary {
        VOCABULARY
    }

    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        bot::new::<G>(welcome, seed)
    }

    fn synctest(&self, test: &SyncTest) -> Option<SyncReport> {
        let Some(json) = &test.rules_json else {
            return Some(synctest::<G>(&G::Settings::default(), *rules::seats(G::PLAYERS).end(), test));
        };
        let rules: Rules<G::Settings> = serde_json::from_str(json).ok()?;
        Some(synctest::<G>(&rules.game, rules.players, test))
    }
}

fn read_settings<G: Game>(setup: &mut Setup) -> Result<Arc<G::Settings>, SettingError> {
    // `()` is not a table, and has no keys to read.
    let keyless = serde_json::to_value(G::Settings::default()).is_ok_and(|value| value == Value::Null);
    let settings = if keyless { G::Settings::default() } else { setup.settings()? };
    G::check(&settings)?;
    Ok(Arc::new(settings))
}

/// Finds at start-up what would otherwise stop every client from joining.
fn check_encoding<G: Game>(game: &G) -> Result<(), String> {
    let state = postcard::to_stdvec(game).and_then(|state| postcard::from_bytes::<G>(&state).map(|_| state.len()));
    let input = postcard::to_stdvec(&G::Input::default()).map(|input| input.len());
    match (state, input) {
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

struct Referee<G: Game> {
    settings: Arc<G::Settings>,
    players: usize,
    game: Option<G>,
}

impl<G: Game> Authority for Referee<G> {
    const SIMULATES: bool = true;

    fn start(&mut self, seed: u64) {
        self.game = Some(G::new(&self.settings, self.players, seed));
    }

    fn check_input(&self, input: &[u8]) -> Result<(), Malformed> {
        if input.is_empty() { Ok(()) } else { decode_exact::<G::Input>(input).map(drop) }
    }

    fn step(&mut self, mut row: &[u8]) -> Option<u64> {
        let game = self.game.as_mut()?;
        game.step(Row::take(&mut row, self.players).ok()?.inputs());
        Some(game.state_hash())
    }

    fn state(&self) -> Option<Vec<u8>> {
        // A state that does not encode goes as no bytes, which clients refuse; `None` would start them from frame 0.
        Some(postcard::to_stdvec(self.game.as_ref()?).unwrap_or_default())
    }

    /// The referee takes nobody's word.
    fn finish(&mut self, _: PlayerId, _: Finish) {}

    fn outcome(&mut self, seats: &Seats, _: &Log) -> Option<EndReason> {
        let game = self.game.as_ref()?;
        if !seats.are_enough() {
            return Some(if game.is_decided() { EndReason::LIMIT } else { seats.reason_for_too_few() });
        }
        game.is_over().then_some(EndReason::LIMIT)
    }

    fn score(&self, player: PlayerId) -> i32 {
        self.game.as_ref().map_or(0, |game| game.score(player))
    }
}
