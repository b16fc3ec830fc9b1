//! A duel (the built-in fighting game) that is played from a fixed sequence of inputs. `tickback hashes` and the tests
//! compare its final hash with a pinned value, to check that the simulation is the same on every platform.

use super::{Duel, Input, Settings};
use crate::Rng;
use crate::rollback::Game;

/// Plays a four-player duel with seeded random buttons, and returns its state at frame 10,000.
pub(crate) fn played() -> Duel {
    // The last two arguments are the number of players and the seed.
    let mut duel = Duel::new(&Settings { rounds_to_win: 99, ..Settings::default() }, 4, 2026);
    let mut rng = Rng::new(1);
    let mut inputs = [Some(Input::default()); 4];
    for _ in 0..10_000 {
        // One player changes buttons in each frame. ANDing two random masks holds each button a quarter of the time. An
        // input has six buttons, so a mask is below 64.
        inputs[rng.below(4) as usize] = Some(Input(rng.below(64) as u8 & rng.below(64) as u8));
        duel.step(&inputs);
    }
    duel
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fighter_lands_blows_over_several_rounds() {
        let duel = played();
        assert!(duel.round() > 2 && duel.fighters().all(|fighter| fighter.hits > 10), "{duel:?}");
    }
}
