//! Finds non-determinism with no network, by running every frame several times.

use std::collections::VecDeque;

use serde_json::Value;

use super::wire::{Inputs, MAX_STATE_BYTES, decode_input};
use super::{Game, MAX_SEATS};
use crate::Rng;
use crate::mode::{Divergence, SyncReport, SyncTest};
use crate::protocol::{PlayerId, text};

pub(super) const MAX_DEPTH: u32 = 128;
/// In a game that players drop in to, a seat is emptied or taken about this often.
const STAY_FRAMES: u32 = 300;

/// Plays `G` with its [`bot_input`](Game::bot_input). After each frame it rolls back and simulates again, once from a
/// clone, as a client does, and once from serialised bytes, as a late joiner does. It stops at the first hash that
/// differs, and at an input or a state that could not be sent.
///
/// ```
/// use tickback::duel::{Duel, Settings};
/// use tickback::mode::SyncTest;
///
/// let report = tickback::rollback::synctest::<Duel>(&Settings::default(), 2, &SyncTest::default());
/// assert_eq!(report.divergence, None);
/// ```
pub fn synctest<G: Game>(settings: &G::Settings, players: usize, test: &SyncTest) -> SyncReport {
    let mut report = SyncReport { players: players.clamp(1, MAX_SEATS), ..SyncReport::default() };
    let mut seed = test.seed;
    while report.frames < test.frames && report.divergence.is_none() {
        report.divergence = play::<G>(settings, seed, test, &mut report).err();
        seed = seed.wrapping_add(1);
    }
    report
}

/// A frame as it first ran.
struct Saved<G: Game> {
    seed: u64,
    frame: u32,
    inputs: Vec<Option<G::Input>>,
    game: G,
    hash: u64,
}

/// Plays one match, of at least one frame.
fn play<G: Game>(
    settings: &G::Settings,
    seed: u64,
    test: &SyncTest,
    report: &mut SyncReport,
) -> Result<(), Divergence> {
    let (mut game, mut rng) = (G::new(settings, report.players, seed), Rng::new(!seed));
    let mut inputs = vec![Some(G::Input::default()); report.players];
    let mut saved = VecDeque::from([Saved::new(seed, 0, &inputs, &game)]);
    saved[0].compare(&G::new(settings, report.players, seed), false)?;
    for frame in 1..=test.frames - report.frames {
        for (player, held) in (0..).map(PlayerId).zip(&mut inputs) {
            let is_seated = held.is_some() != (G::DROP_IN && rng.below(STAY_FRAMES) == 0);
            let input = is_seated.then(|| game.bot_input(player, held.unwrap_or_default(), &mut rng));
            report.input_changes += u64::from(std::mem::replace(held, input) != input);
        }
        game.step(&inputs);
        report.frames += 1;
        if saved.len() > test.depth.clamp(1, MAX_DEPTH) as usize {
            saved.pop_front();
        }
        saved.push_back(Saved::new(seed, frame, &inputs, &game));
        saved[saved.len() - 1].check_sendable()?;
        run_again(saved[0].game.clone(), &saved, false, report)?;
        run_again(saved[0].reloaded()?, &saved, true, report)?;
        if game.is_over() {
            break;
        }
    }
    Ok(())
}

fn run_again<G: Game>(
    mut game: G,
    saved: &VecDeque<Saved<G>>,
    loaded: bool,
    report: &mut SyncReport,
) -> Result<(), Divergence> {
    saved[0].compare(&game, loaded)?;
    saved.iter().skip(1).try_for_each(|next| {
        game.step(&next.inputs);
        report.resimulated += 1;
        next.compare(&game, loaded)
    })
}

impl<G: Game> Saved<G> {
    fn new(seed: u64, frame: u32, inputs: &[Option<G::Input>], game: &G) -> Self {
        Saved { seed, frame, inputs: inputs.to_vec(), game: game.clone(), hash: game.state_hash() }
    }

    fn check_sendable(&self) -> Result<(), Divergence> {
        let check_input = |input: &G::Input| {
            let mut run = Vec::new();
            Inputs::put(&mut run, input)?;
            let survives = decode_input(&run[1..]) == Ok(*input);
            survives.then_some(()).ok_or("an input is not the same once it has been encoded and decoded".to_owned())
        };
        let state = match postcard::serialize_with_flavor(&self.game, postcard::ser_flavors::Size::default()) {
            Ok(bytes) if bytes > MAX_STATE_BYTES => {
                Err(format!("the state encodes to {bytes} bytes, and the limit is {MAX_STATE_BYTES}"))
            }
            _ => Ok(()),
        };
        let checked = self.inputs.iter().flatten().try_for_each(check_input).and(state);
        checked
            .map_err(|problem| Divergence { unsendable: Some(problem), ..self.divergence(Default::default(), false) })
    }

    fn reloaded(&self) -> Result<G, Divergence> {
        let game = postcard::to_stdvec(&self.game).and_then(|bytes| postcard::from_bytes(&bytes));
        game.map_err(|error| self.divergence((String::new(), "whole".into(), format!("unreadable ({error})")), true))
    }

    fn compare(&self, again: &G, loaded: bool) -> Result<(), Divergence> {
        let hash = again.state_hash();
        if hash == self.hash {
            return Ok(());
        }
        let json = |game: &G| serde_json::to_value(game).unwrap_or_default();
        let hashes = || (String::new(), format!("hashed {:016x}", self.hash), format!("{hash:016x}"));
        Err(self.divergence(difference("", &json(&self.game), &json(again)).unwrap_or_else(hashes), loaded))
    }

    fn divergence(&self, (field, first, second): (String, String, String), after_loading: bool) -> Divergence {
        let [field, first, second] = [field.trim_start_matches('.'), &first, &second].map(text::reason);
        Divergence { seed: self.seed, frame: self.frame, field, first, second, after_loading, unsendable: None }
    }
}

/// The path of the first value that differs, and both values. Order counts in a map, as it does in the hash.
fn difference(path: &str, first: &Value, second: &Value) -> Option<(String, String, String)> {
    match (first, second) {
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.iter().zip(b.values()).find_map(|((key, a), b)| difference(&format!("{path}.{key}"), a, b))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(index, (a, b))| difference(&format!("{path}[{index}]"), a, b))
        }
        _ => Some((path.into(), first.to_string(), second.to_string())).filter(|(_, a, b)| a != b),
    }
}
