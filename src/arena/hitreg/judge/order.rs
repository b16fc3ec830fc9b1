//! What is put before the judge, and what it gives back.

use std::time::Duration;

use super::trail::Trail;
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::weapons::Launch;
use crate::geometry::Aim;
use crate::protocol::PlayerId;
use crate::rewind::{Ruling, Verdict, ViewBounds, VoidReason};
use crate::time::{Tick, ViewTime};

/// One shot, ready to be judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ShotOrder {
    pub(crate) shooter: PlayerId,
    pub(crate) team: Option<u8>,
    pub(crate) shot: u64,
    pub(crate) weapon: u8,
    pub(crate) rtt: Duration,
    pub(crate) ruling: Ruling,
    /// What `ruling` was made within.
    pub(crate) leeway: ViewBounds,
    pub(crate) origin: [f32; 3],
    pub(crate) aim: Aim,
    /// How far through its last step the shooter was drawn, in 256ths.
    pub(crate) fraction: u8,
    pub(crate) launch: Launch,
    /// The slots that both snapshots of the view carried.
    pub(crate) visible: PlayerSet,
    /// Why it was not fired, if it was not.
    pub(crate) refused: Option<VoidReason>,
}

impl ShotOrder {
    /// The shooter's own moment, if the room took the shot at `launched`. A shot is fired before its input's move.
    pub(crate) fn moment(&self, launched: Tick) -> ViewTime {
        RewoundWorld::moment(Tick(self.shot) - 1, self.fraction).min(launched.into())
    }
}

/// What one tick puts before the judge.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ShotBatch {
    pub(crate) orders: Vec<ShotOrder>,
    /// Players who have left. Their projectiles are void, since their ids may be reused.
    pub(crate) departed: Vec<PlayerId>,
    /// Outside a match no shot hurts.
    pub(crate) playing: bool,
}

/// What the judge makes of one tick.
#[derive(Debug, Default)]
pub(crate) struct Judged {
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) cues: Vec<Cue>,
    /// Each shooter and shot whose blast will not be where the shooter's step has foreseen it.
    pub(crate) diverted: Vec<(PlayerId, u64)>,
    /// If this is set, the judge adds the path of each shot to it, for the inspector.
    pub(crate) trail: Option<Trail>,
}
