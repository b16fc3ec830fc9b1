//! Chooses the buttons of a bot in the duel, a 2D fighting game with rollback netcode. The bot walks towards its
//! opponent, attacks when in reach and often blocks, with enough randomness to cause mispredictions as a person would.

use super::fighter::HALF_WIDTH;
use super::{Action, Attack, Fighter, Input};
use crate::Rng;

/// The average number of frames between the bot's choices, which is about as often as a person changes buttons.
const FRAMES_PER_CHOICE: u32 = 7;

/// Returns the next input of the fighter `me` against `opponent`. In most frames, the result is the input that is
/// already `held`.
pub(super) fn choose_input(me: &Fighter, opponent: &Fighter, held: Input, rng: &mut Rng) -> Input {
    if rng.below(FRAMES_PER_CHOICE) != 0 {
        return held;
    }
    let (towards, away) = if opponent.x > me.x { (Input::RIGHT, Input::LEFT) } else { (Input::LEFT, Input::RIGHT) };
    // An attack reaches if its hitbox would touch the near edge of the other fighter's body.
    let reaches = |attack: Attack| i32::from(me.x.abs_diff(opponent.x)) < attack.frame_data().reach + HALF_WIDTH;
    // An attack is `spent` once it has hit or been blocked.
    let is_threatened = matches!(opponent.action, Action::Attack { kind, spent: false, .. } if reaches(kind));
    // The ranges overlap, so a roll whose action does not apply falls through to the next action.
    match rng.below(10) {
        0..6 if is_threatened => Input::BLOCK,
        0..4 if reaches(Attack::Punch) && held != Input::PUNCH => Input::PUNCH,
        0..6 if reaches(Attack::Kick) && held != Input::KICK => Input::KICK,
        0..7 => towards,
        7 => away,
        8 if rng.below(3) == 0 => towards | Input::JUMP,
        _ => Input::default(),
    }
}
