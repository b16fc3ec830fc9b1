//! The world at one tick, as its changes from a baseline: the poses, and then an optional tail that clients of the
//! first form ignore. Snapshots and recordings both use it.

use super::poses::{put_pose, put_poses, take_poses};
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::level::MAX_MOVERS;
use crate::protocol::{Malformed, Reader, put};
use crate::rewind::{History, MoverRun, Pose};
use crate::time::Tick;

const GROUNDED: u8 = 1;
const WEAPON: u8 = 1 << 1;
const RIDE: u8 = 1 << 2;
/// This bit and the three above it, for each shown value.
const SHOWN: u8 = 1 << 4;

/// One tick of a history, or the part of it that one client is sent.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub(crate) poses: &'a [Option<Pose>],
    pub(crate) runs: &'a [MoverRun],
    pub(crate) carried: PlayerSet,
}

/// A frame that has been read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct OwnedFrame {
    pub(crate) poses: Vec<Option<Pose>>,
    pub(crate) runs: Vec<MoverRun>,
}

impl<'a> Frame<'a> {
    /// The baseline of a frame that has none.
    pub(crate) const EMPTY: Frame<'static> = Frame { poses: &[], runs: &[], carried: PlayerSet::ALL };

    pub(crate) fn of(history: &'a History, tick: Tick) -> Option<Frame<'a>> {
        Some(Frame { poses: history.poses(tick)?, runs: history.runs(tick), carried: PlayerSet::ALL })
    }

    /// Its ticks are written as they lie from `now`.
    pub(crate) fn put(&self, baseline: &Frame<'_>, now: Tick, buffer: &mut Vec<u8>) {
        put_poses(buffer, self.poses.len(), |slot| self.pose(slot), |slot| baseline.pose(slot));
        let (tail_at, mut details) = (buffer.len(), 0);
        buffer.push(0);
        for (slot, pose) in (0..self.poses.len()).filter_map(|slot| Some((slot, self.pose(slot)?))) {
            details += u8::from(put_any_details(buffer, slot, &pose, &baseline.pose(slot).unwrap_or_default()));
        }
        buffer[tail_at] = details;
        let runs_at = buffer.len();
        for (mover, &run) in self.runs.iter().enumerate() {
            if run != baseline.runs.get(mover).copied().unwrap_or_default() {
                let ticks = [run.closed, run.opens, run.closes].map(|tick| (tick != Tick(0)).then(|| tick.since(now)));
                put(buffer, &(mover as u8, ticks));
            }
        }
        if details == 0 && buffer.len() == runs_at {
            buffer.truncate(tail_at);
        } else {
            buffer.push(u8::MAX);
        }
    }

    /// Writes one slot alone, to see how much it adds.
    pub(crate) fn put_slot(&self, slot: usize, baseline: &Frame<'_>, buffer: &mut Vec<u8>) {
        let [pose, before] = [self.pose(slot), baseline.pose(slot)].map(Option::unwrap_or_default);
        put_pose(buffer, &pose, &before);
        put_any_details(buffer, slot, &pose, &before);
    }

    fn pose(&self, slot: usize) -> Option<Pose> {
        self.poses.get(slot).copied().flatten().filter(|_| self.carried.contains(slot))
    }
}

impl OwnedFrame {
    pub(crate) fn new(slots: usize) -> OwnedFrame {
        OwnedFrame { poses: vec![None; slots], runs: Vec::new() }
    }

    pub(crate) fn borrowed(&self) -> Frame<'_> {
        Frame { poses: &self.poses, runs: &self.runs, carried: PlayerSet::ALL }
    }

    /// Becomes `frame`, keeping its number of slots and its allocations.
    pub(crate) fn set(&mut self, frame: Frame<'_>) {
        self.poses.iter_mut().enumerate().for_each(|(slot, pose)| *pose = frame.pose(slot));
        frame.runs.clone_into(&mut self.runs);
    }

    /// Turns from the baseline into what `body` holds.
    pub(crate) fn take(&mut self, body: &mut Reader<'_>, now: Tick) -> Result<(), Malformed> {
        take_poses(body, &mut self.poses)?;
        if body.is_empty() {
            return Ok(());
        }
        for _ in 0..body.take::<u8>()? {
            let slot = self.poses.get_mut(usize::from(body.take::<u8>()?));
            take_details(body, slot.and_then(Option::as_mut).ok_or(Malformed)?)?;
        }
        for _ in 0..=MAX_MOVERS {
            let mover = match body.take::<u8>()? {
                u8::MAX => return Ok(()),
                mover => Some(usize::from(mover)).filter(|&mover| mover < MAX_MOVERS).ok_or(Malformed)?,
            };
            let ticks = body.take::<[Option<i64>; 3]>()?.map(|it| it.map_or(Some(Tick(0)), |ticks| now.offset(ticks)));
            let [Some(closed), Some(opens), Some(closes)] = ticks else { break };
            self.runs.resize(self.runs.len().max(mover + 1), MoverRun::default());
            self.runs[mover] = MoverRun { closed, opens, closes };
        }
        Err(Malformed)
    }
}

/// Returns false, and writes nothing, if none has changed.
fn put_any_details(buffer: &mut Vec<u8>, slot: usize, pose: &Pose, before: &Pose) -> bool {
    let has_any = has_new_details(pose, before);
    if has_any {
        buffer.push(slot as u8);
        put_details(buffer, pose, before);
    }
    has_any
}

pub(crate) fn has_new_details(pose: &Pose, before: &Pose) -> bool {
    let details = |pose: &Pose| (pose.grounded, pose.weapon, pose.ride, pose.shown);
    details(pose) != details(before)
}

pub(crate) fn put_details(buffer: &mut Vec<u8>, pose: &Pose, before: &Pose) {
    let flags_at = buffer.len();
    buffer.push(GROUNDED * u8::from(pose.grounded));
    if pose.weapon != before.weapon {
        buffer[flags_at] |= WEAPON;
        buffer.push(pose.weapon);
    }
    if pose.ride != before.ride {
        buffer[flags_at] |= RIDE;
        put(buffer, &pose.ride);
    }
    for (index, (value, old)) in
        pose.shown.into_iter().zip(before.shown).enumerate().filter(|(_, (new, old))| new != old)
    {
        buffer[flags_at] |= SHOWN << index;
        put(buffer, &value.wrapping_sub(old));
    }
}

pub(crate) fn take_details(body: &mut Reader<'_>, pose: &mut Pose) -> Result<(), Malformed> {
    let flags: u8 = body.take()?;
    pose.grounded = flags & GROUNDED != 0;
    if flags & WEAPON != 0 {
        pose.weapon = body.take()?;
    }
    if flags & RIDE != 0 {
        pose.ride = body.take()?;
    }
    for (_, value) in (0..).zip(&mut pose.shown).filter(|(index, _)| flags & (SHOWN << index) != 0) {
        *value = value.wrapping_add(body.take()?);
    }
    Ok(())
}
