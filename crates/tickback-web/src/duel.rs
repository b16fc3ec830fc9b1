//! The WebAssembly side of `duel.js`, which plays the built-in fighting game in a browser. The game is simulated,
//! predicted and rolled back in Rust. JavaScript only sets the buttons, and draws the JSON that it gets back. A seat is
//! one player's slot in a match.

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::duel::{Duel, Input};
use tickback::rollback::{Game, RollbackHalf};

use crate::relay::stats;

/// A call from JavaScript to the duel's client.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    /// Sets the buttons that the player is holding, as the bits of an [`Input`].
    SetInput(u8),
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
                "predicted": game.sketch(),
                "confirmed": session.confirmed_game().sketch(),
                "ahead": session.frame().0.saturating_sub(session.confirmed_frame().0),
                "stats": stats(session.frame().0, half.stats()),
            }),
            (Call::Fight, None) => Value::Null,
            (Call::SetInput(buttons), _) => {
                half.set_input(Input(buttons));
                Value::Null
            }
        }
    }
}
