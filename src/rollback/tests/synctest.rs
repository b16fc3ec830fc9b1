//! Tests that the sync test passes a deterministic game, and names the frame and field at which another game diverges.

use serde::{Deserialize, Serialize};

use super::{Mixer, MixerSettings, UnseededDice};
use crate::mode::SyncTest;
use crate::rollback::{Game, synctest};

#[test]
fn a_deterministic_game_passes_over_several_matches() {
    let report = synctest::<Mixer>(&MixerSettings { frames: 100 }, 3, &SyncTest { frames: 300, ..SyncTest::default() });
    // In each match, the first seven rollbacks resimulate 1 to 7 frames, and the other 93 resimulate 8.
    // Each rollback is made twice: from a clone and from bytes.
    assert_eq!((report.divergence, report.frames, report.resimulated), (None, 300, 3 * 2 * (28 + 93 * 8)));
    assert!(report.input_changes > 50);
}

#[test]
fn an_unseeded_generator_is_caught_with_its_frame_and_field() {
    let divergence = synctest::<UnseededDice>(&(), 2, &SyncTest::default()).divergence.unwrap();
    assert_eq!((divergence.frame, divergence.field.as_str(), divergence.after_loading), (100, "rolls[1]", false));
}

#[test]
fn a_field_that_is_not_serialised_is_caught_by_its_effect() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Leaky {
        position: u32,
        #[serde(skip)]
        speed: u32,
    }

    impl Game for Leaky {
        type Input = ();
        type Settings = ();

        fn new(_: &(), _: usize, _: u64) -> Leaky {
            Leaky { position: 0, speed: 0 }
        }

        fn step(&mut self, _: &[Option<()>]) {
            self.position += self.speed;
            self.speed = 1;
        }
    }

    let divergence = synctest::<Leaky>(&(), 2, &SyncTest::default()).divergence.unwrap();
    assert_eq!((divergence.frame, divergence.field.as_str(), divergence.after_loading), (2, "position", true));
}
