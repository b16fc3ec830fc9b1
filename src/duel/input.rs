//! A duel player's input for one frame: a set of buttons, in one byte. This byte is all that travels between the
//! players during a match, and recordings store it too, so each button's bit must not change.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

/// The buttons that a player holds. Combine buttons with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input(pub u8);

impl Input {
    /// Walks towards negative `x`.
    pub const LEFT: Input = Input(1);
    /// Walks towards positive `x`.
    pub const RIGHT: Input = Input(2);
    /// Jumps, in the direction of the walk.
    pub const JUMP: Input = Input(4);
    /// Blocks attacks from the front, while standing.
    pub const BLOCK: Input = Input(8);
    /// Punches, once for each press.
    pub const PUNCH: Input = Input(16);
    /// Kicks, once for each press.
    pub const KICK: Input = Input(32);

    /// Returns whether all of `buttons` are held.
    pub fn has(self, buttons: Input) -> bool {
        self.0 & buttons.0 == buttons.0
    }

    /// Returns the direction to walk along `x`: -1 for left, 1 for right, and 0 for neither or both.
    pub(super) fn direction(self) -> i16 {
        i16::from(self.has(Input::RIGHT)) - i16::from(self.has(Input::LEFT))
    }

    /// Returns the buttons that are held in this input and were not held in `before`.
    pub(super) fn pressed_since(self, before: Input) -> Input {
        Input(self.0 & !before.0)
    }
}

impl BitOr for Input {
    type Output = Input;

    fn bitor(self, other: Input) -> Input {
        Input(self.0 | other.0)
    }
}
