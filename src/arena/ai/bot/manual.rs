//! Turns a script's direct orders into the controls of a bot with `move = "manual"`, which does nothing of its own
//! accord. `ArenaBot` calls this module in each frame. `me` is the bot's own predicted player.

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
        walk: manual.walk,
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
    /// The script's count of shots, as of the last one that was fired or given up.
    handled: u32,
}

impl ManualTrigger {
    /// Returns whether a shot is waiting for the weapon to be ready. A shot is given up if the bot is dead or has no
    /// ammunition, and several that wait count as one.
    pub(super) fn is_pulled(&mut self, manual: &ManualControls, me: &Me) -> bool {
        let is_empty = me.reserve == Some(0) && me.rounds.unwrap_or(0) == 0;
        if me.health == 0 || is_empty {
            self.release(manual);
        }
        self.handled != manual.shots
    }

    /// Notes that no shot is waiting any longer.
    pub(super) fn release(&mut self, manual: &ManualControls) {
        self.handled = manual.shots;
    }
}
