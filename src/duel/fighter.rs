//! One fighter in a duel (a 2D fighting game): its state, how it responds to buttons, and how it moves. `game.rs` steps
//! each fighter, and handles everything that involves two fighters. Lengths are in millimetres, and speeds are in
//! millimetres per frame.
//!
//! Fields have at most 16 bits, and arithmetic either has 32 bits or saturates, so no state can make a step overflow.

use serde::{Deserialize, Serialize};

use super::{Attack, Input, Rect, STAGE_HALF_WIDTH};

/// Half the width of a fighter's body.
pub(super) const HALF_WIDTH: i32 = 300;
const HEIGHT: i32 = 1700;
const WALK_SPEED: i16 = 45;
const JUMP_SPEED: i16 = 180;
/// The vertical speed that an airborne fighter loses in each frame.
const GRAVITY: i16 = 8;
/// The horizontal speed that a grounded fighter loses in each frame.
const FRICTION: i16 = 4;

/// A fighter's current action, which decides whether it responds to buttons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// The fighter is standing, walking or jumping, and can start another action.
    #[default]
    Free,
    /// The fighter blocks attacks from the front.
    Block,
    /// The fighter is in the start-up, active or recovery frames of an attack.
    Attack {
        /// The kind of attack.
        kind: Attack,
        /// The number of frames since the attack began.
        age: u8,
        /// Whether the attack has already hit or been blocked. An attack connects in only one frame.
        spent: bool,
    },
    /// The fighter was hit, and cannot act for this many more frames.
    Hitstun(u8),
    /// The fighter blocked an attack, and must keep blocking for this many more frames.
    Blockstun(u8),
    /// The fighter is out of this round, because it was knocked out or its player left.
    Down,
}

/// One player's character, with that player's score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fighter {
    /// The position of the fighter's middle along the stage, in millimetres.
    pub x: i16,
    /// The height of the fighter's feet above the floor, in millimetres.
    pub y: i16,
    /// The speed along `x`, in millimetres per frame.
    pub vx: i16,
    /// The speed along `y`, in millimetres per frame.
    pub vy: i16,
    /// Whether the fighter faces towards positive `x`.
    pub faces_right: bool,
    /// The fighter's current action.
    pub action: Action,
    /// The health that remains in this round.
    pub health: u16,
    /// The number of rounds won.
    pub wins: u8,
    /// The number of unblocked hits that the fighter has landed in this match.
    pub hits: u16,
    /// The buttons that were held in the previous frame, which are needed to detect new presses.
    pub held: Input,
    /// Whether the fighter's player has left the match.
    pub gone: bool,
}

impl Fighter {
    /// Returns the area in which the fighter can be hit.
    pub fn hurtbox(&self) -> Rect {
        let (x, y) = (i32::from(self.x), i32::from(self.y));
        Rect { left: x - HALF_WIDTH, right: x + HALF_WIDTH, bottom: y, top: y + HEIGHT }
    }

    /// Returns the area that the fighter's attack hits, or `None` outside an attack's active frames.
    pub fn hitbox(&self) -> Option<Rect> {
        let Action::Attack { kind, age, .. } = self.action else { return None };
        let data = kind.frame_data();
        let (x, y) = (i32::from(self.x), i32::from(self.y));
        let (left, right) = if self.faces_right { (x, x + data.reach) } else { (x - data.reach, x) };
        let is_active = (data.startup..data.startup + data.active).contains(&age);
        is_active.then_some(Rect { left, right, bottom: y + data.bottom, top: y + data.top })
    }

    /// Returns whether the fighter is still fighting in this round.
    pub(super) fn is_in_round(&self) -> bool {
        self.action != Action::Down
    }

    /// Advances the current action by one frame. If the fighter is then free, it turns towards `opponent_x`, and
    /// attacks, blocks, walks or jumps as `input` says. An airborne fighter can only attack. `opponent_x` is the
    /// position of the nearest opponent, or `None` if no opponent is left.
    pub(super) fn apply_input(&mut self, input: Input, opponent_x: Option<i16>) {
        let pressed = input.pressed_since(self.held);
        self.held = input;
        self.action = self.action.after_one_frame();
        if self.action != Action::Free {
            return;
        }
        let is_grounded = self.y == 0;
        if let Some(opponent_x) = opponent_x.filter(|&opponent_x| is_grounded && opponent_x != self.x) {
            self.faces_right = opponent_x > self.x;
        }
        let attacks = [(Input::KICK, Attack::Kick), (Input::PUNCH, Attack::Punch)];
        if let Some((_, kind)) = attacks.into_iter().find(|&(button, _)| pressed.has(button)) {
            self.action = Action::Attack { kind, age: 0, spent: false };
        } else if is_grounded && input.has(Input::BLOCK) {
            self.action = Action::Block;
        }
        if is_grounded {
            let is_free = self.action == Action::Free;
            self.vx = if is_free { input.direction() * WALK_SPEED } else { 0 };
            self.vy = if is_free && input.has(Input::JUMP) { JUMP_SPEED } else { 0 };
        }
    }

    /// Moves the fighter by one frame of its velocity, and then applies gravity in the air or friction on the floor.
    pub(super) fn apply_velocity(&mut self) {
        self.move_horizontally(self.vx.into());
        self.y = self.y.saturating_add(self.vy).max(0);
        if self.y > 0 {
            self.vy = self.vy.saturating_sub(GRAVITY);
        } else {
            self.vy = 0;
            self.vx -= self.vx.clamp(-FRICTION, FRICTION);
        }
    }

    /// Moves the fighter by `distance` along `x`, as far as the walls allow.
    pub(super) fn move_horizontally(&mut self, distance: i32) {
        let limit = STAGE_HALF_WIDTH - HALF_WIDTH;
        self.x = (i32::from(self.x) + distance).clamp(-limit, limit) as i16;
    }

    /// Returns whether this fighter blocks an attack from `attacker`. The two must face in opposite directions.
    pub(super) fn blocks(&self, attacker: &Fighter) -> bool {
        matches!(self.action, Action::Block | Action::Blockstun(_)) && self.faces_right != attacker.faces_right
    }
}

impl Action {
    /// Returns the action one frame later, before any button is read. A block ends in every frame, and starts again if
    /// its button is still held.
    fn after_one_frame(self) -> Action {
        match self {
            Action::Attack { kind, age, spent } => {
                let data = kind.frame_data();
                let age = age.saturating_add(1);
                let continues = age < data.startup + data.active + data.recovery;
                if continues { Action::Attack { kind, age, spent } } else { Action::Free }
            }
            Action::Hitstun(frames_left @ 1..) => Action::Hitstun(frames_left - 1),
            Action::Blockstun(frames_left @ 1..) => Action::Blockstun(frames_left - 1),
            Action::Down => Action::Down,
            _ => Action::Free,
        }
    }
}
