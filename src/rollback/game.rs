//! The trait that a deterministic game implements to get rollback. Four things run the game through this trait: a
//! client's `Session`, the server's own simulation, the replay of a recording, and the sync test, which looks for
//! non-determinism with no network. The file also holds the default state hash, which is used to detect desyncs. A
//! *seat* is one player's slot in a match.

use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StepContext;
use crate::Rng;
use crate::mode::SettingError;
use crate::protocol::PlayerId;

/// The whole state of a deterministic game.
///
/// The state is saved with `clone_from` and sent in the binary encoding of the `postcard` crate, so every field must be
/// both cloned and serialised. A derived `Clone` allocates for each `Vec` in the state. To avoid that, use arrays or
/// write your own `clone_from`.
pub trait Game: Clone + Serialize + DeserializeOwned + Send + 'static {
    /// One player's input for one frame. The default value must mean that no button is held. An input must fit 32 bytes
    /// in postcard's encoding: a longer input fails the sync test, and closes the client that makes it.
    type Input: Copy + Eq + Default + Serialize + DeserializeOwned + Send + 'static;

    /// The game's own keys in the room's config table. Give the type `#[serde(default)]`, or use `()` if there are no
    /// keys.
    type Settings: Default + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The version of the simulation. Raise it whenever the same inputs would give a different state. A client that has
    /// another revision is refused.
    const REVISION: u32 = 1;

    /// The allowed numbers of players, up to 16. A room defaults to the smallest number, or to the largest if
    /// [`DROP_IN`](Game::DROP_IN) is set.
    const PLAYERS: RangeInclusive<usize> = 2..=2;

    /// Whether a match continues when only one player is left, as a co-operative match does.
    const PLAYS_ON_ALONE: bool = false;

    /// Whether a player who joins during a match takes an empty seat. If so, a match starts with one player. A
    /// newcomer's input is `None` until a frame that the server chooses, so a seat's input is always `None` for a while
    /// between two holders.
    const DROP_IN: bool = false;

    /// Returns an error if [`new`](Game::new) cannot use `settings`.
    fn check(settings: &Self::Settings) -> Result<(), SettingError> {
        let _ = settings;
        Ok(())
    }

    /// Creates frame 0 of a match with `players` seats. All randomness must come from `seed`.
    fn new(settings: &Self::Settings, players: usize, seed: u64) -> Self;

    /// Advances the game by one frame. `inputs` has an entry for each seat, which is `None` while the seat is empty.
    ///
    /// This method must not panic, whatever the inputs are and whatever state was deserialised.
    fn step(&mut self, inputs: &[Option<Self::Input>]);

    /// Advances the game as [`step`](Game::step) does, with a `context` that gives the frame's number, says whether
    /// this is a resimulation, and takes effects. tickback always calls this method, whose default calls `step`.
    ///
    /// If you implement it, write `step` as `self.step_with(inputs, &mut StepContext::default())`.
    fn step_with(&mut self, inputs: &[Option<Self::Input>], context: &mut StepContext<'_>) {
        let _ = context;
        self.step(inputs);
    }

    /// Returns the input to assume for the remote `player` in each frame after `last`, its newest known input. The
    /// default repeats `last`. A better guess makes fewer rollbacks, for example by releasing a button that is only
    /// ever tapped. No guess can cause a desync.
    fn predict_input(player: PlayerId, last: Self::Input) -> Self::Input {
        let _ = player;
        last
    }

    /// Returns a hash of the state, which is compared between machines to detect a desync. Equal states must have equal
    /// hashes on every machine. The default is 64-bit FNV-1a over the state's postcard bytes.
    fn state_hash(&self) -> u64 {
        postcard::serialize_with_flavor(self, Fnv1a::default()).unwrap_or_default()
    }

    /// Returns whether the match has been played to its end.
    fn is_over(&self) -> bool {
        false
    }

    /// Returns whether the scores are final, as they are during a pause after the last knock-out. From then on, a
    /// player who leaves does not forfeit. Implement this method if the scores are final before
    /// [`is_over`](Self::is_over) is true.
    fn is_decided(&self) -> bool {
        self.is_over()
    }

    /// Returns the score of `player` for the match's result.
    fn score(&self, player: PlayerId) -> i32 {
        let _ = player;
        0
    }

    /// Chooses the next input of `player` for a bot that is ordered to `fight`, or for the sync test. `held` is that
    /// player's previous input, which the default keeps.
    fn bot_input(&self, player: PlayerId, held: Self::Input, rng: &mut Rng) -> Self::Input {
        let _ = (player, rng);
        held
    }

    /// Returns the summary of this frame that `tickback inspect` shows as JSON. The default is the whole state.
    fn sketch(&self) -> impl Serialize {
        self
    }

    /// Returns how many hits `player` has landed in this match, for the bots' report.
    fn hits_landed(&self, player: PlayerId) -> u32 {
        let _ = player;
        0
    }
}

/// Hashes a state that is already serialised. For a game's postcard bytes, the result equals the default
/// [`Game::state_hash`].
pub(super) fn hash_state_bytes(state: &[u8]) -> u64 {
    let mut hash = Fnv1a::default();
    let _ = postcard::ser_flavors::Flavor::try_extend(&mut hash, state);
    hash.0
}

const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01b3;

/// A 64-bit FNV-1a hasher. Postcard can serialise straight into it, so hashing a state allocates nothing.
struct Fnv1a(u64);

impl Default for Fnv1a {
    fn default() -> Fnv1a {
        Fnv1a(FNV_OFFSET_BASIS)
    }
}

impl postcard::ser_flavors::Flavor for Fnv1a {
    type Output = u64;

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<u64> {
        Ok(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(postcard::serialize_with_flavor(b"foobar", Fnv1a::default()), Ok(0x8594_4171_f739_67e8));
        assert_eq!(hash_state_bytes(b"foobar"), 0x8594_4171_f739_67e8);
    }
}
