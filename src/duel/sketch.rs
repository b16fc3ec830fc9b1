//! Describes one frame of a duel (a 2D fighting game) as JSON, for the inspector and the web client to draw. The JSON
//! includes each fighter's hitbox and hurtbox, so the pages need no copy of the frame data. The inspector is the web
//! page that plays a recording back. Lengths are in millimetres.

use serde_json::{Value, json};

use super::{Action, Duel, Fighter, STAGE_HALF_WIDTH};

/// Returns the JSON for the current frame of `duel`. `full_health` is the health that a full health bar stands for.
pub(super) fn sketch(duel: &Duel, full_health: u16) -> Value {
    json!({
        "half_width": STAGE_HALF_WIDTH,
        "health": full_health,
        "round": duel.round(),
        "period": duel.period(),
        "frames_left": duel.frames_left(),
        // The buttons' names, in the order of their bits in an input.
        "buttons": ["left", "right", "jump", "block", "punch", "kick"],
        "fighters": duel.fighters().map(sketch_fighter).collect::<Vec<_>>(),
    })
}

/// Returns the JSON for one fighter, whose action is reduced to a single name.
fn sketch_fighter(fighter: &Fighter) -> Value {
    let action = match fighter.action {
        Action::Attack { kind, .. } => json!(kind),
        Action::Hitstun(_) => json!("hitstun"),
        Action::Blockstun(_) => json!("blockstun"),
        plain => json!(plain),
    };
    json!({
        "hurtbox": fighter.hurtbox(),
        "hitbox": fighter.hitbox(),
        "faces_right": fighter.faces_right,
        "action": action,
        "health": fighter.health,
        "wins": fighter.wins,
    })
}
