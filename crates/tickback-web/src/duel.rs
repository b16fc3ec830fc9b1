//! The built-in fighter, behind `duel.js`.

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::duel::{Duel, Input};
use tickback::rollback::{Game, RollbackHalf};

use crate::relay::stats;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    SetInput(u8),
    Fight,
}

impl Call {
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
