//! Defines the input and the output of the judge, which performs the server's hit registration.
//!
//! In each tick the server collects its players' shots into a `ShotBatch`, and the judge adds its results to a
//! `JudgeOutput`. Recordings store the batches, so that a replay can judge the same shots again. The inspector is the
//! web page that plays a recording back. A *verdict* records what one pellet hit, and a *void* verdict says why a
//! pellet did not count.
//!
//! A weapon's *number* is its index in the room's list of weapons.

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

/// Everything that the judge needs to know about one shot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ShotOrder {
    pub(crate) shooter: PlayerId,
    /// The shooter's team, if the room has teams.
    pub(crate) team: Option<u8>,
    /// The shot's number, which is the tick of the input that carried the shot.
    pub(crate) shot: u64,
    /// The number of the weapon that was fired.
    pub(crate) weapon: u8,
    /// The shooter's round-trip time, as the server measured it.
    pub(crate) rtt: Duration,
    /// The view (the past moment on the shooter's screen) that the client claimed, and the view that the server uses
    /// after clamping the claim.
    pub(crate) ruling: Ruling,
    /// The bounds to which the claimed view was clamped to make `ruling`.
    pub(crate) view_bounds: ViewBounds,
    /// The position of the shooter's eye, where the shot starts.
    pub(crate) origin: [f32; 3],
    /// The shooter's aim, before recoil and spread.
    pub(crate) aim: Aim,
    /// How far through its last movement step the shooter was drawn when it fired, in 256ths.
    pub(crate) fraction: u8,
    /// The shot's spread and recoil, and whether the shooter predicts the knockback of the shot's blast.
    pub(crate) launch: Launch,
    /// The players that were in both snapshots of the view, and that the shooter's client was therefore drawing.
    pub(crate) visible: PlayerSet,
    /// The reason why the server refused to fire the shot, if it did. A refused shot still gets a void verdict for each
    /// pellet.
    pub(crate) refused: Option<VoidReason>,
}

impl ShotOrder {
    /// Returns the time at which the shooter was drawing its own player and the movers (lifts and doors) when it fired.
    /// The result is never later than `launched`, the tick in which the server took the shot.
    ///
    /// A shot is fired before its own input's movement, so the time falls within the step of the previous input.
    pub(crate) fn moment(&self, launched: Tick) -> ViewTime {
        RewoundWorld::moment(Tick(self.shot) - 1, self.fraction).min(launched.into())
    }
}

/// The judge's input for one tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ShotBatch {
    /// The shots of this tick.
    pub(crate) orders: Vec<ShotOrder>,
    /// The players who have left the room. Their projectiles become void, since another player may be given the same
    /// id.
    pub(crate) departed: Vec<PlayerId>,
    /// Whether a match is in progress. Outside a match, no shot deals damage.
    pub(crate) is_match_running: bool,
}

/// The judge's output for one tick.
#[derive(Debug, Default)]
pub(crate) struct JudgeOutput {
    /// The outcome of each pellet, and a further verdict for each extra victim of a blast or a swing.
    pub(crate) verdicts: Vec<Verdict>,
    /// The messages from which clients draw the shots.
    pub(crate) cues: Vec<Cue>,
    /// The shooter and the number of each shot whose blast will not be where the shooter's movement predicted. A
    /// player's movement predicts its own blasts so that a rocket jump needs no correction. The server cancels the
    /// predicted knockback of these shots.
    pub(crate) mispredicted_blasts: Vec<(PlayerId, u64)>,
    /// If this is set, the judge adds the path of each shot to it, for the inspector.
    pub(crate) trail: Option<Trail>,
}
