//! The types that say what a player does in one tick. A client makes one `Input` for each tick, predicts its own player
//! with that input, and sends it to the server. The server then plays the same input.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use super::state::Buttons;
use crate::geometry::Aim;
use crate::time::{Tick, View};

/// The controls that a player holds during one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Intent {
    /// The direction to walk along the world's X and Z, in 127ths of full speed.
    pub(crate) walk: [i8; 2],
    /// The direction in which the player looks.
    pub(crate) aim: Aim,
    pub(crate) buttons: Buttons,
    /// The number of the weapon that the player wants to hold.
    pub(crate) weapon: u8,
    /// The number of the character class that the player asks for, which is under 255, or `None` for no request.
    pub(crate) class: Option<u8>,
}

/// A click of the trigger, with the player's view at that moment, which the server needs for lag compensation. The shot
/// is fired before its input's move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shot {
    /// The past moment at which the client was drawing the other players.
    pub(crate) view: View,
    /// The direction in which the player looked at the click.
    pub(crate) aim: Aim,
    /// How far through the previous input's move the shooter was drawn, in 256ths.
    pub(crate) fraction: u8,
}

/// Everything that a client tells the server about one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Input {
    /// The tick at which the input is to be played.
    pub(crate) tick: Tick,
    pub(crate) intent: Intent,
    /// A counter that changes at each spawn of the player, as the client knew it. The server refuses a shot that was
    /// fired before the latest spawn.
    pub(crate) life: u8,
    /// The past moment at which the client was drawing the other players.
    pub(crate) view: View,
    /// The shot that the player fired during this tick, if any.
    pub(crate) shot: Option<Shot>,
}
