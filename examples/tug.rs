//! An example of your own rollback game, refereed by the server: a tug of war. Two players each hold one button to pull
//! a flag towards their side. Pulling uses stamina and resting restores it, and a player with more stamina pulls
//! harder.
//!
//! ```text
//! cargo run --example tug -- sim examples/tug-bots.toml --config examples/tug.toml
//! cargo run --example tug -- synctest
//! cargo run --example tug -- serve --config examples/tug.toml
//! ```
//!
//! A client plays this game with a `RollbackHalf<Tug>`.

use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use tickback::Rng;
use tickback::mode::SettingError;
use tickback::protocol::PlayerId;
use tickback::rollback::{Game, Refereed};

const MAX_STAMINA: u8 = 60;

/// The game's keys in `[room.tug]`.
#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    /// How far from the middle the flag must be pulled to win.
    goal_cm: i16,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { goal_cm: 300 }
    }
}

/// The whole state of a match. To be deterministic, it holds everything that a step reads, including the random
/// generator, and it uses only integers.
#[derive(Clone, Serialize, Deserialize)]
struct Tug {
    goal_cm: i16,
    /// The flag's distance from the middle. Player 0 pulls towards negative values, and player 1 towards positive
    /// values.
    flag_cm: i16,
    stamina: [u8; 2],
    rng: Rng,
}

impl Game for Tug {
    /// Whether the player is pulling.
    type Input = bool;
    type Settings = Settings;

    fn check(settings: &Settings) -> Result<(), SettingError> {
        SettingError::within("goal_cm", settings.goal_cm, 10..=10_000)
    }

    fn new(settings: &Settings, _players: usize, seed: u64) -> Tug {
        Tug { goal_cm: settings.goal_cm, flag_cm: 0, stamina: [MAX_STAMINA; 2], rng: Rng::new(seed) }
    }

    fn step(&mut self, inputs: &[Option<bool>]) {
        for ((stamina, &input), direction) in self.stamina.iter_mut().zip(inputs).zip([-1, 1]) {
            // An input of `None` means that the player has left, which counts as not pulling.
            if input == Some(true) {
                let strength = self.rng.below(u32::from(*stamina) / 4) as i16;
                self.flag_cm = self.flag_cm.saturating_add(direction * strength);
                *stamina = stamina.saturating_sub(1);
            } else {
                *stamina = stamina.saturating_add(1).min(MAX_STAMINA);
            }
        }
    }

    fn is_over(&self) -> bool {
        self.flag_cm.unsigned_abs() >= self.goal_cm.unsigned_abs()
    }

    /// Returns 1 for the winner of a finished match, and otherwise 0.
    fn score(&self, player: PlayerId) -> i32 {
        i32::from(self.is_over() && (self.flag_cm > 0) == (player == PlayerId(1)))
    }

    /// Chooses whether a bot pulls. The bot decides again a few times a second, and is more likely to pull when it has
    /// more stamina.
    fn bot_input(&self, player: PlayerId, is_pulling: bool, rng: &mut Rng) -> bool {
        if rng.below(8) == 0 { rng.below(MAX_STAMINA.into()) < self.stamina[player.slot()].into() } else { is_pulling }
    }
}

fn main() -> ExitCode {
    tickback::cli::run(tickback::cli::built_in().with(Refereed::<Tug>::new("tug")))
}
