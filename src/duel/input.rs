//! A duel player's input for one frame: a set of buttons, in one byte. This byte is all that travels between the
//! players during a match, and recordings store it too, so each button's bit must not change.

use serde::{Deserialize, Serialize};

/// The buttons that a player holds. Combine buttons with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input(pub u8);

bitflags::bitflags! {
    impl Input: u8 {
        /// Walks towards negative `x`.
        const LEFT = 1;
        /// Walks towards positive `x`.
        const RIGHT = 2;
        /// Jumps, in the direction of the walk.
        const JUMP = 4;
        /// Blocks attacks from the front, while standing.
        const BLOCK = 8;
        /// Punches, once for each press.
        const PUNCH = 16;
        /// Kicks, once for each press.
        const KICK = 32;
    }
}

impl Input {
    /// Returns whether all of `buttons` are held.
    pub fn has(self, buttons: Input) -> bool {
        self.contains(buttons)
    }

    /// Returns the direction to walk along `x`: -1 for left, 1 for right, and 0 for neither or both.
    pub(super) fn direction(self) -> i16 {
        i16::from(self.has(Input::RIGHT)) - i16::from(self.has(Input::LEFT))
    }

    /// Returns the buttons that are held in this input and were not held in `before`.
    pub(super) fn pressed_since(self, before: Input) -> Input {
        self.difference(before)
    }
}
