//! The lag compensation buffer: a ring that holds every body's state for the last 64 ticks, which is about a second.
//! The server records each tick here and rewinds shots into the buffer. A client stores its snapshots in the same
//! structure and interpolates between them. A *body* is a player or an entity, which is an object that the game spawns.

use glam::Vec4;

use super::{BodyState, MoverRun, Picture, Pose};
use crate::time::{Tick, View};

/// How many ticks a [`History`] keeps.
pub const HISTORY_TICKS: usize = 64;
/// How many slots a ray's broad phase tests at once.
pub(super) const LANES: usize = 4;

/// The X and Z of `LANES` slots in metres, laid out for vector instructions. A slot with no living body holds NaN,
/// which fails every comparison.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lanes {
    pub(super) x: Vec4,
    pub(super) z: Vec4,
}

/// Every body and every mover (a lift or a door) at one tick.
#[derive(Clone, Debug)]
pub(super) struct Frame {
    /// The tick that the frame holds, or `None` until the frame is first filled.
    tick: Option<Tick>,
    /// The bodies, indexed by slot. An empty slot holds `None`.
    pub(super) bodies: Vec<Option<BodyState>>,
    /// A copy of the bodies' positions, for the broad phase.
    pub(super) lanes: Vec<Lanes>,
    /// The timetable of each mover, indexed by the mover's number. A timetable gives the ticks at which the mover sets
    /// out and starts back.
    runs: Vec<MoverRun>,
}

impl Frame {
    /// Returns a frame that holds no tick, with `slots` empty slots.
    fn new(slots: usize) -> Frame {
        let empty = Lanes { x: Vec4::NAN, z: Vec4::NAN };
        Frame { tick: None, bodies: vec![None; slots], lanes: vec![empty; slots.div_ceil(LANES)], runs: Vec::new() }
    }

    /// Overwrites the frame with the world at `tick`. If `bodies` ends early, the remaining slots become empty.
    fn fill(&mut self, tick: Tick, mut bodies: impl Iterator<Item = Option<BodyState>>, runs: &[MoverRun]) {
        self.tick = Some(tick);
        runs.clone_into(&mut self.runs);
        for (slot, body) in self.bodies.iter_mut().enumerate() {
            *body = bodies.next().flatten();
            let [x, _, z] = body.as_ref().filter(|body| body.alive).map_or([f32::NAN; 3], BodyState::position);
            let lanes = &mut self.lanes[slot / LANES];
            lanes.x[slot % LANES] = x;
            lanes.z[slot % LANES] = z;
        }
    }
}

/// Every body's state for the last [`HISTORY_TICKS`] ticks. The ring is allocated when the history is created, and
/// recording consecutive ticks allocates nothing.
///
/// Each body has a slot. A player's slot is its id, and the slots of any entities follow those of the players.
#[derive(Clone, Debug)]
#[doc(alias("lag compensation"))]
pub struct History {
    /// A ring of frames, indexed by the tick modulo `HISTORY_TICKS`.
    frames: Vec<Frame>,
    player_slots: usize,
    newest: Option<Tick>,
}

impl History {
    /// Returns an empty history with room for `slots` players, 65,536 at most.
    pub fn new(slots: usize) -> History {
        History::with_entities(slots.min(1 << 16), 0)
    }

    /// Returns an empty history that has slots for entities as well as for players.
    pub(crate) fn with_entities(player_slots: usize, entity_slots: usize) -> History {
        History { frames: vec![Frame::new(player_slots + entity_slots); HISTORY_TICKS], player_slots, newest: None }
    }

    /// Stores `poses` as the world at `tick`. A pose is one player's state, `poses` is indexed by slot, and `None` is
    /// an empty slot. Any ticks that were skipped since the last call are filled with copies of the newest stored tick,
    /// as if the world had stood still.
    pub fn record(&mut self, tick: Tick, poses: &[Option<Pose>]) {
        self.repeat_newest_until(tick);
        self.frame_to_fill(tick).fill(tick, poses.iter().map(|pose| pose.map(BodyState::from)), &[]);
    }

    /// Stores a tick as [`record`](Self::record) does, for a world that also has entities and movers.
    pub(crate) fn record_bodies(&mut self, tick: Tick, bodies: &[Option<BodyState>], runs: &[MoverRun]) {
        self.repeat_newest_until(tick);
        self.insert(tick, bodies, runs);
    }

    /// Stores one tick without filling in skipped ticks. A client needs this, because snapshots get lost or reordered.
    pub(crate) fn insert(&mut self, tick: Tick, bodies: &[Option<BodyState>], runs: &[MoverRun]) {
        self.frame_to_fill(tick).fill(tick, bodies.iter().copied(), runs);
    }

    pub(crate) fn player_slots(&self) -> usize {
        self.player_slots
    }

    /// Returns the newest tick that has been stored.
    pub fn newest(&self) -> Option<Tick> {
        self.newest
    }

    /// Returns the bodies at `tick`, by slot, if the history has that tick.
    pub(crate) fn bodies(&self, tick: Tick) -> Option<&[Option<BodyState>]> {
        self.frame(tick).map(|frame| &frame.bodies[..])
    }

    /// Returns the body in one slot at `tick`, or `None` if the slot was empty or the history lacks that tick.
    pub(crate) fn body(&self, tick: Tick, slot: usize) -> Option<&BodyState> {
        self.bodies(tick)?.get(slot)?.as_ref()
    }

    /// Returns the movers' timetables as they were at the end of `tick`, or an empty list if the history lacks that
    /// tick.
    pub(crate) fn runs(&self, tick: Tick) -> &[MoverRun] {
        self.frame(tick).map_or(&[], |frame| &frame.runs)
    }

    /// Returns the world as `view` shows it, if the history has both of the view's ticks. A view is the moment on a
    /// client's screen, as two ticks and a fraction between them.
    pub fn picture(&self, view: View) -> Option<Picture<'_>> {
        Some(Picture {
            from: self.frame(view.from())?,
            to: self.frame(view.to())?,
            fraction: view.fraction(),
            player_slots: self.player_slots,
            rider_shifts: &[],
        })
    }

    /// Returns the frame of `tick`, unless that tick was never stored or has been overwritten.
    fn frame(&self, tick: Tick) -> Option<&Frame> {
        Some(&self.frames[tick.ring_index(HISTORY_TICKS)]).filter(|frame| frame.tick == Some(tick))
    }

    /// Returns the ring's entry for `tick`, for the caller to overwrite, and updates the newest tick.
    fn frame_to_fill(&mut self, tick: Tick) -> &mut Frame {
        self.newest = self.newest.max(Some(tick));
        &mut self.frames[tick.ring_index(HISTORY_TICKS)]
    }

    /// Copies the newest frame into every tick that lies between that frame and `tick`.
    fn repeat_newest_until(&mut self, tick: Tick) {
        let Some(newest) = self.newest.filter(|&newest| tick > newest + 1) else { return };
        let repeated = self.frames[newest.ring_index(HISTORY_TICKS)].clone();
        for skipped in (newest + 1).max(tick - HISTORY_TICKS as u64).0..tick.0 {
            self.insert(Tick(skipped), &repeated.bodies, &repeated.runs);
        }
    }
}
