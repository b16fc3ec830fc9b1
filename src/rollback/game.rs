//! What a rollback game implements.

use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Rng;
use crate::mode::SettingError;
use crate::protocol::PlayerId;

/// The whole state of a deterministic game.
///
/// It is saved with `clone_from` and sent with postcard, so every field must be both cloned and serialised. A derived
/// `Clone` allocates for each `Vec` that it holds; arrays, or a `clone_from` of your own, avoid that.
pub trait Game: Clone + Serialize + DeserializeOwned + Send + 'static {
    /// What one player does in one frame. The default is no button held. In postcard it must fit 32 bytes: a longer
    /// one fails the sync test, and closes the client that makes it.
    type Input: Copy + Eq + Default + Serialize + DeserializeOwned + Send + 'static;

    /// The game's own keys in the room's table. Give it `#[serde(default)]`, or use `()` for none.
    type Settings: Default + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// Raise it whenever the same inputs would give another state. A client of another revision is refused.
    const REVISION: u32 = 1;

    /// How many can play, up to 16. The fewest is the default, or with [`DROP_IN`](Game::DROP_IN) the most.
    const PLAYERS: RangeInclusive<usize> = 2..=2;

    /// Whether a match goes on when only one of its players is left, as a co-operative one does.
    const PLAYS_ON_ALONE: bool = false;

    /// Whether a player who comes during a match takes an empty seat. Its input is `None` until the frame that the
    /// server chooses, and a seat that changes hands is `None` for a while between. A match then starts with one
    /// player.
    const DROP_IN: bool = false;

    /// Refuses settings that [`new`](Game::new) cannot use.
    fn check(settings: &Self::Settings) -> Result<(), SettingError> {
        let _ = settings;
        Ok(())
    }

    /// Frame 0 of a match. All randomness must come from `seed`.
    fn new(settings: &Self::Settings, players: usize, seed: u64) -> Self;

    /// Advances one frame. There is an input for each player, which is `None` while its seat is empty.
    ///
    /// It must not panic, whatever the inputs and whatever state was deserialised.
    fn step(&mut self, inputs: &[Option<Self::Input>]);

    /// A hash that is the same on every machine: unless replaced, 64-bit FNV-1a over the state's postcard bytes.
    fn state_hash(&self) -> u64 {
        postcard::serialize_with_flavor(self, Fnv::default()).unwrap_or_default()
    }

    /// Whether the match has been played to its end.
    fn is_over(&self) -> bool {
        false
    }

    /// Whether the scores are final, as they are during a pause after the last knock-out. From then on, a player who
    /// leaves does not forfeit. Implement it if that comes before [`is_over`](Self::is_over).
    fn is_decided(&self) -> bool {
        self.is_over()
    }

    /// A player's score in the match's result.
    fn score(&self, player: PlayerId) -> i32 {
        let _ = player;
        0
    }

    /// What a `fight` bot, or the sync test, does in the next frame, having last done `held`.
    fn bot_input(&self, player: PlayerId, held: Self::Input, rng: &mut Rng) -> Self::Input {
        let _ = (player, rng);
        held
    }

    /// What `tickback inspect` shows of this frame, as JSON. The default is the whole state.
    fn sketch(&self) -> impl Serialize {
        self
    }

    /// How many hits a player has landed in this match, for the bots' report.
    fn hits_landed(&self, player: PlayerId) -> u32 {
        let _ = player;
        0
    }
}

/// The hash of a state that is already bytes. For a game's postcard bytes it is the default `state_hash`.
pub(super) fn hash_of(state: &[u8]) -> u64 {
    let mut hash = Fnv::default();
    let _ = postcard::ser_flavors::Flavor::try_extend(&mut hash, state);
    hash.0
}

struct Fnv(u64);

impl Default for Fnv {
    fn default() -> Fnv {
        Fnv(0xcbf2_9ce4_8422_2325)
    }
}

impl postcard::ser_flavors::Flavor for Fnv {
    type Output = u64;

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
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
        assert_eq!(postcard::serialize_with_flavor(b"foobar", Fnv::default()), Ok(0x8594_4171_f739_67e8));
        assert_eq!(hash_of(b"foobar"), 0x8594_4171_f739_67e8);
    }
}
