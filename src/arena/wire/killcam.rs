//! A killcam clip as it travels: a head, and then one entry for each tick.
//!
//! Each tick holds an ordinary snapshot and cues, so the client draws a clip with the code that draws the live match.

use serde::{Deserialize, Serialize};

use super::Blame;
use crate::arena::weapons::Scatter;
use crate::geometry::Aim;
use crate::protocol::{Malformed, PlayerId};
use crate::time::{Tick, View};

/// The server makes no longer clip, and a client accepts none.
pub(crate) const MAX_CLIP_BYTES: usize = 1 << 20;

/// Who made the kill, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClipHead {
    pub(crate) killer: PlayerId,
    pub(crate) blame: Blame,
}

/// One tick of a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClipTick<'a> {
    /// The body of a snapshot message, whose baseline is the clip's previous tick. If there is a camera, the snapshot's
    /// own state is the killer's.
    pub(crate) snapshot: &'a [u8],
    /// The body of a cues message.
    pub(crate) cues: &'a [u8],
    pub(crate) camera: Option<Camera>,
}

/// What a player had on screen for one input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Camera {
    /// The view's earlier tick, its span in ticks, and its fraction.
    view: (Tick, u8, u8),
    /// The time at which the movers were drawn, in subticks.
    pub(crate) moment: i64,
    pub(crate) eye: [f32; 3],
    /// The yaw and the pitch.
    aim: (u16, i16),
    /// In a clip's last tick, the origin and direction of the fatal ray. They take the place of the eye and the aim.
    pub(crate) crosshair: Option<[[f32; 3]; 2]>,
    /// The shot that the input fired, if it fired one.
    pub(crate) fire: Option<FiredShot>,
}

/// All that a client needs, beside the eye and the aim, to work out a shot's pellets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FiredShot {
    /// The shot's number, which seeds its spread.
    pub(crate) shot: u64,
    pub(crate) weapon: u8,
    pub(crate) scatter: Scatter,
}

impl Camera {
    pub(crate) fn new(view: View, moment: i64, eye: [f32; 3], aim: Aim) -> Camera {
        let view = (view.from(), view.span(), view.fraction());
        Camera { view, moment, eye, aim: (aim.yaw, aim.pitch), crosshair: None, fire: None }
    }

    pub(crate) fn view(&self) -> Result<View, Malformed> {
        let (from, span, fraction) = self.view;
        View::new(from, from + span.into(), fraction).ok_or(Malformed)
    }

    pub(crate) fn aim(&self) -> Aim {
        Aim { yaw: self.aim.0, pitch: self.aim.1 }
    }
}
