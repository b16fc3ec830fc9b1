//! Tests of the rollback module. Most join the real room to the real client over a seeded, lossy link. This file holds
//! the two small games that the tests share.

mod coop;
mod deadlines;
mod effects;
mod garbage;
mod golden;
mod limits;
mod local_players;
mod recording;
mod referee;
mod relay;
mod requests;
mod rig;
mod session;
mod synctest;

use serde::{Deserialize, Serialize};

use super::Game;
use crate::Rng;
use crate::protocol::PlayerId;

/// A game that mixes every input into its state, so that one wrong input changes every later hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mixer {
    mixed: u64,
    frames_left: u32,
    /// How many frames each seat was occupied for.
    present: [u32; 4],
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
struct MixerSettings {
    /// The length of a match. By default a match never ends.
    frames: u32,
}

impl Default for MixerSettings {
    fn default() -> MixerSettings {
        MixerSettings { frames: u32::MAX }
    }
}

impl Game for Mixer {
    type Input = u8;
    type Settings = MixerSettings;

    const PLAYERS: std::ops::RangeInclusive<usize> = 2..=4;

    fn new(settings: &MixerSettings, _: usize, seed: u64) -> Mixer {
        Mixer { mixed: seed, frames_left: settings.frames, present: [0; 4] }
    }

    fn step(&mut self, inputs: &[Option<u8>]) {
        self.frames_left = self.frames_left.saturating_sub(1);
        for (present, input) in self.present.iter_mut().zip(inputs) {
            *present = present.saturating_add(input.is_some().into());
            self.mixed = Rng::new(self.mixed ^ input.map_or(256, u64::from)).next_u64();
        }
    }

    fn is_over(&self) -> bool {
        self.frames_left == 0
    }

    fn score(&self, player: PlayerId) -> i32 {
        100 + i32::from(player.0)
    }

    fn bot_input(&self, _: PlayerId, held: u8, rng: &mut Rng) -> u8 {
        if rng.below(10) == 0 { 1 + rng.below(255) as u8 } else { held }
    }
}

/// A non-deterministic game. From frame 100 on, it reads a random generator that is not part of its state.
#[derive(Clone, Serialize, Deserialize)]
struct UnseededDice {
    frame: u32,
    rolls: [u64; 2],
}

impl Game for UnseededDice {
    type Input = u8;
    type Settings = ();

    fn new(_: &(), _: usize, _: u64) -> UnseededDice {
        UnseededDice { frame: 0, rolls: [0; 2] }
    }

    fn step(&mut self, _: &[Option<u8>]) {
        self.frame += 1;
        if self.frame >= 100 {
            self.rolls[1] = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0);
        }
    }
}
