//! A killcam clip as it travels: a head, and then one entry for each tick.
//!
//! Each tick holds an ordinary snapshot and cues (effects such as tracers), so the client draws a clip with the code
//! that draws the live match. A *view* is the past moment at which a client drew the other players, between two
//! snapshots.

use serde::{Deserialize, Serialize};

use super::Blame;
use crate::arena::weapons::Scatter;
use crate::geometry::Aim;
use crate::protocol::{Malformed, PlayerId};
use crate::time::{Tick, View};

/// The size of the largest clip that the server makes or a client accepts.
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
    /// The body of a snapshot message, whose baseline is the clip's previous tick. If there is a camera, the snapshot
    /// carries the killer's state in place of the receiving player's.
    pub(crate) snapshot: &'a [u8],
    /// The body of a cues message.
    pub(crate) cues: &'a [u8],
    /// The killer's camera. With `None`, the tick is not shown, and only supplies a snapshot for other ticks' views.
    pub(crate) camera: Option<Camera>,
}

/// What a player had on screen for one input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Camera {
    /// The tick of the view's earlier snapshot, the ticks to its later snapshot, and the fraction between them in
    /// 256ths.
    view: (Tick, u8, u8),
    /// The time at which lifts and doors were drawn, in 256ths of a tick.
    pub(crate) moment: i64,
    /// The camera's position, in metres.
    pub(crate) eye: [f32; 3],
    /// The yaw and the pitch, in the units of `Aim`.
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
    /// The shot's extra spread and its recoil.
    pub(crate) scatter: Scatter,
}

impl Camera {
    pub(crate) fn new(view: View, moment: i64, eye: [f32; 3], aim: Aim) -> Camera {
        let view = (view.from(), view.span(), view.fraction());
        Camera { view, moment, eye, aim: (aim.yaw, aim.pitch), crosshair: None, fire: None }
    }

    /// Returns the camera's view. Fails if the numbers that were received do not form a valid view.
    pub(crate) fn view(&self) -> Result<View, Malformed> {
        let (from, span, fraction) = self.view;
        View::new(from, from + span.into(), fraction).ok_or(Malformed)
    }

    pub(crate) fn aim(&self) -> Aim {
        Aim { yaw: self.aim.0, pitch: self.aim.1 }
    }
}
