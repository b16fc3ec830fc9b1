//! The sync test for a Rust [`Game`], which `tickback synctest` runs. Like GGPO's sync test, it finds non-determinism
//! with no network by simulating every frame several times and comparing the hashes. When two hashes differ, it
//! compares the two states as JSON to name the field that differs.

use std::collections::VecDeque;

use super::difference::{Difference, find_difference};
use super::wire::{Inputs, MAX_STATE_BYTES, decode_input};
use super::{Frame, Game, MAX_SEATS, StepContext};
use crate::Rng;
use crate::mode::{Divergence, SyncReport, SyncTest};
use crate::protocol::{PlayerId, text};

/// The most frames that a sync test rolls back.
pub(super) const MAX_ROLLBACK_DEPTH: u32 = 128;
/// In a game that lets players drop in during a match, the test empties or fills each player's slot once in this many
/// frames, on average.
const MEAN_FRAMES_PER_SEAT_CHANGE: u32 = 300;

/// Tests whether `G` is deterministic, by playing matches with the inputs of [`bot_input`](Game::bot_input).
///
/// After each frame, the test rolls back and resimulates twice: once from a clone, as a client does, and once from
/// serialised bytes, as a late joiner does. The test stops after the number of frames in `test`, at the first hash that
/// differs, or at an input or a state that could not be sent. The report holds the counts and any such *divergence*.
/// `players` is clamped to the range 1 to 16.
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
        report.divergence = test_match::<G>(settings, seed, test, &mut report).err();
        seed = seed.wrapping_add(1);
    }
    report
}

/// The inputs, state and hash of a frame when it was first simulated.
struct SavedFrame<G: Game> {
    seed: u64,
    frame: u32,
    inputs: Vec<Option<G::Input>>,
    game: G,
    hash: u64,
}

/// Plays and tests one match of at least one frame, until the game is over or the test has played all of its frames.
/// Adds its counts to `report`, and returns the first divergence as the error.
fn test_match<G: Game>(
    settings: &G::Settings,
    seed: u64,
    test: &SyncTest,
    report: &mut SyncReport,
) -> Result<(), Divergence> {
    let mut game = G::new(settings, report.players, seed);
    let mut rng = Rng::new(!seed);
    let mut inputs = vec![Some(G::Input::default()); report.players];
    let mut saved = VecDeque::from([SavedFrame::new(seed, 0, &inputs, &game)]);
    saved[0].compare(&G::new(settings, report.players, seed), false)?;
    for frame in 1..=test.frames - report.frames {
        for (player, held) in (0..).map(PlayerId).zip(&mut inputs) {
            let joins_or_leaves = G::DROP_IN && rng.below(MEAN_FRAMES_PER_SEAT_CHANGE) == 0;
            let is_seated = held.is_some() != joins_or_leaves;
            let input = is_seated.then(|| game.bot_input(player, held.unwrap_or_default(), &mut rng));
            report.input_changes += u64::from(*held != input);
            *held = input;
        }
        game.step_with(&inputs, &mut StepContext::at(Frame(frame)));
        report.frames += 1;
        if saved.len() > test.depth.clamp(1, MAX_ROLLBACK_DEPTH) as usize {
            saved.pop_front();
        }
        saved.push_back(SavedFrame::new(seed, frame, &inputs, &game));
        saved[saved.len() - 1].check_sendable()?;
        resimulate(saved[0].game.clone(), &saved, false, report)?;
        resimulate(saved[0].deserialised_copy()?, &saved, true, report)?;
        if game.is_over() {
            break;
        }
    }
    Ok(())
}

/// Resimulates the `saved` frames from `game`, which is a copy of the oldest saved state, and compares each frame with
/// its first simulation. `after_loading` says whether `game` was deserialised instead of cloned.
fn resimulate<G: Game>(
    mut game: G,
    saved: &VecDeque<SavedFrame<G>>,
    after_loading: bool,
    report: &mut SyncReport,
) -> Result<(), Divergence> {
    saved[0].compare(&game, after_loading)?;
    saved.iter().skip(1).try_for_each(|next| {
        game.step_with(&next.inputs, &mut StepContext::new(Frame(next.frame), true, None));
        report.resimulated += 1;
        next.compare(&game, after_loading)
    })
}

impl<G: Game> SavedFrame<G> {
    fn new(seed: u64, frame: u32, inputs: &[Option<G::Input>], game: &G) -> Self {
        SavedFrame { seed, frame, inputs: inputs.to_vec(), game: game.clone(), hash: game.state_hash() }
    }

    /// Checks that each input fits its size limit and survives encoding, and that the state fits its size limit.
    fn check_sendable(&self) -> Result<(), Divergence> {
        let check_input = |input: &G::Input| {
            let mut encoded = Vec::new();
            Inputs::put(&mut encoded, input)?;
            // The first byte is the input's length.
            let survives = decode_input(&encoded[1..]) == Ok(*input);
            survives.then_some(()).ok_or("an input is not the same once it has been encoded and decoded".to_owned())
        };
        let state_check = match postcard::serialize_with_flavor(&self.game, postcard::ser_flavors::Size::default()) {
            Ok(bytes) if bytes > MAX_STATE_BYTES => {
                Err(format!("the state encodes to {bytes} bytes, and the limit is {MAX_STATE_BYTES}"))
            }
            _ => Ok(()),
        };
        let checked = self.inputs.iter().flatten().try_for_each(check_input).and(state_check);
        checked.map_err(|problem| Divergence {
            unsendable: Some(problem),
            ..self.divergence(Difference::default(), false)
        })
    }

    /// Returns a copy of the state that was made by serialising and deserialising it.
    fn deserialised_copy(&self) -> Result<G, Divergence> {
        let game = postcard::to_stdvec(&self.game).and_then(|bytes| postcard::from_bytes(&bytes));
        game.map_err(|error| {
            let difference =
                Difference { path: String::new(), first: "whole".into(), second: format!("unreadable ({error})") };
            self.divergence(difference, true)
        })
    }

    /// Returns a divergence if `resimulated` does not have this frame's hash. `after_loading` says whether the
    /// resimulation started from a deserialised state, and is only copied into the report.
    fn compare(&self, resimulated: &G, after_loading: bool) -> Result<(), Divergence> {
        let hash = resimulated.state_hash();
        if hash == self.hash {
            return Ok(());
        }
        let json = |game: &G| serde_json::to_value(game).unwrap_or_default();
        let hashes = || Difference {
            path: String::new(),
            first: format!("hashed {:016x}", self.hash),
            second: format!("{hash:016x}"),
        };
        let difference = find_difference("", &json(&self.game), &json(resimulated)).unwrap_or_else(hashes);
        Err(self.divergence(difference, after_loading))
    }

    /// Builds the report of a `difference` in this frame, with its texts made safe to print.
    fn divergence(&self, difference: Difference, after_loading: bool) -> Divergence {
        let Difference { path, first, second } = difference;
        let [field, first, second] = [path.trim_start_matches('.'), &first, &second].map(text::reason);
        Divergence { seed: self.seed, frame: self.frame, field, first, second, after_loading, unsendable: None }
    }
}
