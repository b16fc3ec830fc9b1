//! A killcam as it travels: a head, and then each tick's frames and cues, with where the killer looked.

use serde::{Deserialize, Serialize};

use super::Blame;
use crate::arena::weapons::Scatter;
use crate::geometry::Aim;
use crate::protocol::{Malformed, PlayerId};
use crate::time::{Tick, View};

/// No room makes a longer one.
pub(crate) const MAX_CLIP_BYTES: usize = 1 << 20;
pub(crate) const MAX_CLIP_ENTITIES: usize = 48;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClipHead {
    pub(crate) killer: PlayerId,
    pub(crate) blame: Blame,
    /// The slot of each entity that its frames have.
    pub(crate) entities: Vec<u16>,
}

/// Each frame is written as its changes from the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClipTick<'a> {
    pub(crate) tick: Tick,
    pub(crate) players: &'a [u8],
    pub(crate) entities: &'a [u8],
    /// As the body of a message of cues.
    pub(crate) cues: &'a [u8],
    /// With the head of a snapshot, for the killer's own state.
    #[serde(borrow)]
    pub(crate) camera: Option<(Camera, &'a [u8])>,
}

/// What a player had on screen for one input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Camera {
    view: (Tick, u8, u8),
    /// In subticks, the time at which the movers were drawn.
    pub(crate) moment: i64,
    pub(crate) eye: [f32; 3],
    aim: (u16, i16),
    /// A verdict's origin and direction, in place of the eye and the aim.
    pub(crate) crosshair: Option<[[f32; 3]; 2]>,
    pub(crate) fire: Option<Fire>,
}

/// A shot along a camera's aim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fire {
    pub(crate) shot: u64,
    pub(crate) weapon: u8,
    pub(crate) scatter: Scatter,
}

impl Camera {
    pub(crate) fn new(view: View, moment: i64, eye: [f32; 3], aim: Aim) -> Camera {
        let (view, aim) = ((view.from(), view.span(), view.fraction()), (aim.yaw, aim.pitch));
        Camera { view, moment, eye, aim, crosshair: None, fire: None }
    }

    pub(crate) fn view(&self) -> Result<View, Malformed> {
        let (from, span, fraction) = self.view;
        View::new(from, from + span.into(), fraction).ok_or(Malformed)
    }

    pub(crate) fn aim(&self) -> Aim {
        Aim { yaw: self.aim.0, pitch: self.aim.1 }
    }
}
