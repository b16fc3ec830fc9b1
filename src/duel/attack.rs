//! The attacks of the duel, a 2D fighting game, and their frame data: the timing, hitbox and effect of a punch and of a
//! kick. Fighters, the game's hit detection and the bot all read this data. Lengths are in millimetres and times are in
//! frames.

use serde::{Deserialize, Serialize};

/// An axis-aligned rectangle on the stage, such as a hitbox or a hurtbox. Its edges are in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Rect {
    /// The smallest `x`.
    pub left: i32,
    /// The largest `x`.
    pub right: i32,
    /// The smallest `y`.
    pub bottom: i32,
    /// The largest `y`.
    pub top: i32,
}

impl Rect {
    /// Returns whether the two rectangles overlap. Rectangles that only touch do not overlap.
    pub(super) fn overlaps(self, other: Rect) -> bool {
        self.left < other.right && other.left < self.right && self.bottom < other.top && other.bottom < self.top
    }
}

/// A kind of attack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Attack {
    /// A quick, high attack with a short reach.
    Punch,
    /// A slow, low attack with a long reach.
    Kick,
}

/// The timing, hitbox and effect of one kind of attack.
pub(super) struct FrameData {
    /// The number of frames before the hitbox appears.
    pub(super) startup: u8,
    /// The number of frames in which the hitbox can hit.
    pub(super) active: u8,
    /// The number of frames after the active frames in which the attacker still cannot act.
    pub(super) recovery: u8,
    /// How far the hitbox extends forwards from the attacker's middle.
    pub(super) reach: i32,
    /// The height of the hitbox's lower edge above the attacker's feet.
    pub(super) bottom: i32,
    /// The height of the hitbox's upper edge above the attacker's feet.
    pub(super) top: i32,
    /// The health that an unblocked hit takes, before the random bonus.
    pub(super) damage: u16,
    /// The number of frames for which a target that is hit cannot act.
    pub(super) hitstun: u8,
    /// The number of frames for which a target that blocks cannot act.
    pub(super) blockstun: u8,
    /// The speed at which the target starts to slide away, in millimetres per frame.
    pub(super) pushback: i16,
}

const PUNCH: FrameData = FrameData {
    startup: 4,
    active: 3,
    recovery: 8,
    reach: 800,
    bottom: 1100,
    top: 1500,
    damage: 4,
    hitstun: 14,
    blockstun: 8,
    pushback: 48,
};

const KICK: FrameData = FrameData {
    startup: 9,
    active: 4,
    recovery: 16,
    reach: 1150,
    bottom: 300,
    top: 900,
    damage: 8,
    hitstun: 22,
    blockstun: 12,
    pushback: 80,
};

impl Attack {
    pub(super) fn frame_data(self) -> &'static FrameData {
        match self {
            Attack::Punch => &PUNCH,
            Attack::Kick => &KICK,
        }
    }
}
