//! An example of your own movement: a grappling hook. A player holds the game's button 0 to fire the hook along the aim
//! and be reeled in. Releasing the button lets go of the rope, and the player flies on.
//!
//! ```sh
//! cargo run --example grapple -- sim examples/grapple-bots.toml --config examples/grapple.toml
//! ```
//!
//! The server and the player's client both run [`Hook::step`], so client-side prediction starts the pull in the tick of
//! the press. Shots at a swinging player are lag-compensated like any other shot. A game connects with
//! `ArenaClient::with_pawn(welcome, Arc::new(hook))`, and draws each rope to the end that [`rope`] returns.

use std::process::ExitCode;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickback::arena::{Arena, Buttons, Command, Objective, Pawn, PawnState, Step, StockPawn};
use tickback::geometry::Ray;
use tickback::mode::SettingError;
use tickback::time::ticks_in_ms;

const HOOK_BUTTON: Buttons = Buttons::own(0);
/// The index in `PawnState::own` of the number of ticks until the hook can be fired again.
const COOLDOWN: usize = 0;
/// The length at which the rope lets go, in metres.
const SHORTEST_ROPE: f32 = 1.5;

/// The hook's settings. Each field is a key of the room's table in the config, and clients receive the values with the
/// room's rules.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Hook {
    /// The hook's reach, in metres.
    hook_range: f32,
    /// The speed at which the rope reels the player in, in metres a second.
    hook_speed: f32,
    /// The time from letting go until the hook can be fired again.
    hook_cooldown_ms: u32,
}

impl Default for Hook {
    fn default() -> Hook {
        Hook { hook_range: 25.0, hook_speed: 14.0, hook_cooldown_ms: 500 }
    }
}

/// Returns the far end of a player's rope in metres, or `None` if the rope is not out.
///
/// The argument is the player's `shown` values, which every client receives. The first value is 1 while the rope is
/// out, and the other three are the position of the rope's end in millimetres.
pub fn rope([is_out, end @ ..]: [i32; 4]) -> Option<[f32; 3]> {
    (is_out == 1).then(|| end.map(|mm| mm as f32 / 1000.0))
}

impl Pawn for Hook {
    fn revision(&self) -> u32 {
        1
    }

    /// Moves the player by one tick: fires the hook, pulls on the rope or lets go, and then runs the stock movement.
    fn step(&self, state: &mut PawnState, command: &Command, world: &mut Step<'_>) {
        state.own[COOLDOWN] = (state.own[COOLDOWN] - 1).max(0);
        let eye = world.eye(state);
        if command.pressed.has(HOOK_BUTTON) && state.own[COOLDOWN] == 0 {
            let throw = Ray { origin: eye, direction: command.aim.direction() };
            // The hook attaches only to the static level, and not to a mover such as a lift or a door.
            if let Some(surface) = world.cast(&throw, self.hook_range).filter(|surface| surface.mover.is_none()) {
                let [x, y, z] = throw.at(surface.distance).map(|metres| (metres * 1000.0) as i32);
                state.shown = [1, x, y, z];
            }
        }
        if let Some((line, length)) = rope(state.shown).map(|end| Ray::between(eye, end)) {
            let is_snagged = world.cast(&line, length - 0.1).is_some();
            if command.held.has(HOOK_BUTTON) && length > SHORTEST_ROPE && !is_snagged {
                // The velocity turns towards the hook over about a sixth of a second, so the player swings in.
                let velocity = state.velocity();
                state.push([0, 1, 2].map(|axis| (line.direction[axis] * self.hook_speed - velocity[axis]) * 0.1));
                // Cancel the gravity that the stock movement is about to apply.
                state.push([0.0, world.movement().gravity * Step::SECONDS, 0.0]);
            } else {
                state.shown = [0; 4];
                state.own[COOLDOWN] = ticks_in_ms(self.hook_cooldown_ms) as i32;
            }
        }
        // The stock pawn handles walking, jumping, gravity, collisions, jump pads and ladders, as the config sets them.
        StockPawn.step(state, command, world);
    }

    fn extra_speed(&self, _: &PawnState) -> f32 {
        self.hook_speed
    }
}

impl Objective for Hook {
    const NAME: &'static str = "grapple";

    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("hook_range", self.hook_range, 2.0..=200.0)?;
        SettingError::within("hook_speed", self.hook_speed, 1.0..=60.0)?;
        SettingError::within("hook_cooldown_ms", self.hook_cooldown_ms, 0..=60_000)
    }

    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        Some(Arc::new(self.clone()))
    }
}

fn main() -> ExitCode {
    tickback::cli::run(tickback::cli::built_in().with(Arena::<Hook>::default()))
}
