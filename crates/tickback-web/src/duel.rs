//! The WebAssembly side of `duel.js`, which plays the built-in fighting game in a browser. The game is simulated,
//! predicted and rolled back in Rust. JavaScript only sets the buttons, and draws the JSON that it gets back. A seat is
//! one player's slot in a match.

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::duel::{Duel, Input};
use tickback::rollback::{Game, InputDelay, RollbackHalf};

use crate::relay::{effect_to_json, stats};

/// A call from JavaScript to the duel's client.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    /// Sets the buttons that a local player is holding, given the player's index and the bits of an [`Input`].
    SetInput(usize, u8),
    /// Sets the input delay, or with null returns to the room's.
    SetInputDelay(Option<InputDelay>),
    /// Removes and returns all waiting instructions to play or cancel an effect.
    Effects,
    /// Returns the player's seat, the predicted and confirmed states in a form for drawing (`sketch`), the number of
    /// frames between those states, and the client's counters. Returns null before the first match.
    Fight,
}

impl Call {
    /// Carries out the call on the client `half`, and returns the JSON answer.
    pub(crate) fn answer(self, half: &mut RollbackHalf<Duel>) -> Value {
        match (self, half.session().zip(half.game())) {
            (Call::Fight, Some((session, game))) => json!({
                "seat": half.seat(),
                "seats": half.seats(),
                "predicted": game.sketch(),
                "confirmed": session.confirmed_game().sketch(),
                "ahead": session.frame().0.saturating_sub(session.confirmed_frame().0),
                "stats": stats(session.frame().0, half.stats()),
            }),
            (Call::Fight, None) => Value::Null,
            (Call::SetInput(index, buttons), _) => {
                half.set_local_input(index, Input(buttons));
                Value::Null
            }
            (Call::SetInputDelay(delay), _) => {
                half.set_input_delay(delay);
                Value::Null
            }
            (Call::Effects, _) => {
                std::iter::from_fn(|| half.next_effect()).map(|event| effect_to_json(&event)).collect()
            }
        }
    }
}
