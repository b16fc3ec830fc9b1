//! Turns a script's direct orders into the controls of a bot with `move = "manual"`, which does nothing of its own
//! accord. `ArenaBot` calls this module in each frame. `me` is the bot's own predicted player.

use glam::Vec2;

use crate::arena::{Buttons, Controls, Me};
use crate::geometry::Aim;
use crate::mode::ManualControls;

/// The names that a script's `hold` may list: the six stock buttons, and then the game's own 16.
pub(super) const BUTTON_NAMES: [&str; 22] = [
    "jump", "crouch", "reload", "sprint", "dash", "sights", "own0", "own1", "own2", "own3", "own4", "own5", "own6",
    "own7", "own8", "own9", "own10", "own11", "own12", "own13", "own14", "own15",
];
const STOCK_BUTTON_COUNT: usize = 6;

/// Sets the walk, the aim and the buttons in `controls` as `manual` says.
pub(super) fn apply(manual: &ManualControls, me: &Me, controls: &mut Controls) {
    let holds = |name: &str| manual.hold.iter().any(|held| held == name);
    let own_buttons = (0..).zip(&BUTTON_NAMES[STOCK_BUTTON_COUNT..]);
    *controls = Controls {
        walk: Vec2::from(manual.walk).normalize_or_zero().into(),
        aim: manual.look_at.map_or(controls.aim, |point| Aim::towards(me.eye, point)),
        jump: holds("jump"),
        crouch: holds("crouch"),
        reload: holds("reload"),
        sprint: holds("sprint"),
        dash: holds("dash"),
        sights: holds("sights"),
        buttons: own_buttons.fold(Buttons::NONE, |held, (number, name)| held | Buttons::own(number).when(holds(name))),
        ..*controls
    };
}

/// The shots that a script has asked one bot for.
#[derive(Debug, Default)]
pub(super) struct ManualTrigger {
    /// The number of the script's shots that have been fired or given up.
    handled: usize,
}

impl ManualTrigger {
    /// Returns the aim of the next shot that is waiting for the weapon to be ready, if any. `present_aim` serves for a
    /// script that has no `look_at`. The waiting shots are given up if the bot is dead or has no ammunition.
    pub(super) fn next_aim(&mut self, manual: &ManualControls, me: &Me, present_aim: Aim) -> Option<Aim> {
        let is_empty = me.reserve == Some(0) && me.rounds.unwrap_or(0) == 0;
        if me.health == 0 || is_empty {
            self.handled = manual.shots.len();
        }
        Some(manual.shots.get(self.handled)?.map_or(present_aim, |point| Aim::towards(me.eye, point)))
    }

    /// Notes that the next shot has been fired.
    pub(super) fn note_shot(&mut self) {
        self.handled += 1;
    }
}
