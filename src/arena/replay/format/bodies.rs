//! Delta-encodes the world at one tick for a recording. The world is its bodies (players and entities) and its movers
//! (lifts and doors), and each tick is stored as its changes from the previous tick.
//!
//! The records are whole bytes and mostly zeros, which suits the file's compression. A body that keeps its velocity and
//! its facing is not written at all.
//!
//! A mover's *run* is the timetable of its latest trip: the ticks at which it opens and closes. A *slot* is a body's
//! index, and the players' slots come first.

use serde::{Deserialize, Serialize};

use crate::arena::level::MAX_MOVERS;
use crate::arena::rules::SlotCounts;
use crate::protocol::Malformed;
use crate::rewind::{BodyRole, BodyState, MoverRun, Ride, YAW_STEP};
use crate::time::Tick;

/// Every body and every mover's timetable at one tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// The bodies, indexed by slot. An empty slot holds `None`.
    pub(crate) bodies: Vec<Option<BodyState>>,
    /// The timetable of each mover, indexed by number. A mover past the end of the list has never been triggered.
    pub(crate) runs: Vec<MoverRun>,
}

/// The differences between one frame and the previous frame.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct FrameChanges {
    /// The changed bodies in order of slot. Each change comes with the number of unchanged slots since the previous
    /// change.
    bodies: Vec<(u16, BodyChange)>,
    /// The number of each mover whose timetable has changed, with the timetable's `previous_closes`, `opens` and
    /// `closes` ticks.
    runs: Vec<(u8, [Tick; 3])>,
}

/// The way in which a body differs from its prediction, which is that the body keeps its velocity and its facing.
#[derive(Debug, Serialize, Deserialize)]
enum BodyChange {
    /// The slot has become empty.
    Removed,
    /// The body has turned by this many steps of yaw (1,024 to a turn) and of pitch (256 to a half turn).
    Turned(i16, i8),
    /// The body has turned as in `Turned`, and its velocity has changed by this many millimetres a tick.
    Steered(i16, i8, [i32; 3]),
    /// Anything else has happened, such as a spawn or a crouch, so the whole state is stored.
    Replaced(BodyRecord),
}

/// Every field of a `BodyState`. This is a separate type so that a change to `BodyState` cannot change the file format.
#[derive(Debug, Serialize, Deserialize)]
struct BodyRecord {
    position_mm: [i32; 3],
    velocity_mm_per_tick: [i32; 3],
    yaw: u16,
    pitch: i8,
    hitbox_set: u8,
    /// A counter that changes when the slot gets a new occupant, or its player respawns.
    generation: u16,
    teleports: u8,
    team: Option<u8>,
    alive: bool,
    /// The mover that carries the body.
    ride: Ride,
    /// Values that the game defines and every client receives.
    shown: [i32; 4],
    role: BodyRole,
}

impl From<BodyState> for BodyRecord {
    fn from(state: BodyState) -> BodyRecord {
        let BodyState { position_mm, velocity_mm_per_tick, yaw, pitch, hitbox_set, generation, .. } = state;
        let BodyState { teleports, team, alive, ride, shown, role, .. } = state;
        BodyRecord {
            position_mm,
            velocity_mm_per_tick,
            yaw,
            pitch,
            hitbox_set,
            generation,
            teleports,
            team,
            alive,
            ride,
            shown,
            role,
        }
    }
}

impl From<&BodyRecord> for BodyState {
    fn from(record: &BodyRecord) -> BodyState {
        let BodyRecord { position_mm, velocity_mm_per_tick, yaw, pitch, hitbox_set, generation, .. } = *record;
        let BodyRecord { teleports, team, alive, ride, shown, role, .. } = *record;
        BodyState {
            position_mm,
            velocity_mm_per_tick,
            yaw,
            pitch,
            hitbox_set,
            generation,
            teleports,
            team,
            alive,
            ride,
            shown,
            role,
        }
    }
}

/// Returns `state` one tick later, after the body has turned by the given steps and added `acceleration` to its
/// velocity. The acceleration is in millimetres a tick.
fn advance_one_tick(state: &BodyState, yaw_steps: i16, pitch_steps: i8, acceleration: [i32; 3]) -> BodyState {
    let steered = BodyState {
        velocity_mm_per_tick: std::array::from_fn(|axis| {
            state.velocity_mm_per_tick[axis].wrapping_add(acceleration[axis])
        }),
        yaw: state.yaw.wrapping_add(yaw_steps.cast_unsigned().wrapping_mul(YAW_STEP)),
        pitch: state.pitch.wrapping_add(pitch_steps),
        ..*state
    };
    BodyState { position_mm: steered.position_after(1), ..steered }
}

impl BodyChange {
    /// Returns the shortest change that leads from `old` to `new`, or `None` if `new` is exactly as predicted.
    fn between(old: Option<&BodyState>, new: Option<&BodyState>) -> Option<BodyChange> {
        let Some(new) = new else { return old.map(|_| BodyChange::Removed) };
        let Some(old) = old else { return Some(BodyChange::Replaced((*new).into())) };
        let yaw_steps = new.yaw.wrapping_sub(old.yaw).cast_signed() / YAW_STEP.cast_signed();
        let pitch_steps = new.pitch.wrapping_sub(old.pitch);
        let acceleration =
            std::array::from_fn(|axis| new.velocity_mm_per_tick[axis].wrapping_sub(old.velocity_mm_per_tick[axis]));
        match (yaw_steps, pitch_steps, acceleration) {
            _ if advance_one_tick(old, yaw_steps, pitch_steps, acceleration) != *new => {
                Some(BodyChange::Replaced((*new).into()))
            }
            (0, 0, [0, 0, 0]) => None,
            (_, _, [0, 0, 0]) => Some(BodyChange::Turned(yaw_steps, pitch_steps)),
            _ => Some(BodyChange::Steered(yaw_steps, pitch_steps, acceleration)),
        }
    }
}

impl Frame {
    /// Returns a frame with no bodies. The first frame of a segment, which is a part of the recording that decodes on
    /// its own, is encoded against an empty frame.
    pub(crate) fn empty(slots: SlotCounts) -> Frame {
        Frame { bodies: vec![None; slots.total()], runs: Vec::new() }
    }

    /// Makes this frame a copy of `bodies` and `runs`, and overwrites `changes` with the differences from the old
    /// contents.
    pub(crate) fn advance_to(&mut self, bodies: &[Option<BodyState>], runs: &[MoverRun], changes: &mut FrameChanges) {
        changes.bodies.clear();
        let mut skipped = 0;
        for (old, new) in self.bodies.iter().zip(bodies) {
            match BodyChange::between(old.as_ref(), new.as_ref()) {
                Some(change) => changes.bodies.push((std::mem::take(&mut skipped), change)),
                None => skipped += 1,
            }
        }
        changes.runs.clear();
        for (mover, run) in (0..).zip(runs) {
            if *run != self.runs.get(usize::from(mover)).copied().unwrap_or_default() {
                changes.runs.push((mover, [run.previous_closes, run.opens, run.closes]));
            }
        }
        bodies.clone_into(&mut self.bodies);
        runs.clone_into(&mut self.runs);
    }

    /// Turns this frame into the next frame by applying `changes`. A body that has no change moves on at its velocity.
    /// Fails if a change names a slot or a mover that cannot exist, or turns a body in an empty slot.
    pub(crate) fn apply(&mut self, changes: &FrameChanges) -> Result<(), Malformed> {
        let coast = |body: &mut Option<BodyState>| *body = body.map(|state| advance_one_tick(&state, 0, 0, [0; 3]));
        let mut bodies = self.bodies.iter_mut();
        for (skipped, change) in &changes.bodies {
            bodies.by_ref().take((*skipped).into()).for_each(coast);
            let body = bodies.next().ok_or(Malformed)?;
            *body = match *change {
                BodyChange::Removed => None,
                BodyChange::Turned(yaw, pitch) => Some(advance_one_tick(&body.ok_or(Malformed)?, yaw, pitch, [0; 3])),
                BodyChange::Steered(yaw, pitch, acceleration) => {
                    Some(advance_one_tick(&body.ok_or(Malformed)?, yaw, pitch, acceleration))
                }
                BodyChange::Replaced(ref record) => Some(record.into()),
            };
        }
        bodies.for_each(coast);
        for &(mover, [previous_closes, opens, closes]) in &changes.runs {
            self.set_run(mover, MoverRun { previous_closes, opens, closes })?;
        }
        Ok(())
    }

    /// Sets the timetable of the mover with the number `mover`. Fails if no level can have so many movers.
    pub(crate) fn set_run(&mut self, mover: u8, run: MoverRun) -> Result<(), Malformed> {
        let mover = usize::from(mover);
        if mover >= MAX_MOVERS {
            return Err(Malformed);
        }
        self.runs.resize(self.runs.len().max(mover + 1), MoverRun::default());
        self.runs[mover] = run;
        Ok(())
    }
}
