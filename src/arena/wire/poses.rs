//! Every body's pose, as its changes from a baseline.

use crate::protocol::{Malformed, Reader, put};
use crate::rewind::Pose;

/// A pose's yaw is a multiple of this: a 1,024th of a turn.
pub(crate) const YAW_STEP: u16 = 64;

/// The low two bits say how X and Z travel: not at all, in 8 bits each, in 12, or as varints.
const GROUND: u8 = 0b11;
const HEIGHT: u8 = 1 << 2;
const YAW: u8 = 1 << 3;
const PITCH: u8 = 1 << 4;
const STATUS: u8 = 1 << 5;

/// Writes a bit for each of `slots`, and then the changes of each body that `pose` gives from what `baseline` gives.
pub(crate) fn put_poses(
    buffer: &mut Vec<u8>,
    slots: usize,
    pose: impl Fn(usize) -> Option<Pose>,
    baseline: impl Fn(usize) -> Option<Pose>,
) {
    let mask_at = buffer.len();
    buffer.resize(mask_at + slots.div_ceil(8), 0);
    for slot in 0..slots {
        if let Some(pose) = pose(slot) {
            buffer[mask_at + slot / 8] |= 1 << (slot % 8);
            put_pose(buffer, &pose, &baseline(slot).unwrap_or_default());
        }
    }
}

/// Turns `poses` from the baseline into what `body` holds.
pub(crate) fn take_poses(body: &mut Reader<'_>, poses: &mut [Option<Pose>]) -> Result<(), Malformed> {
    let mask = body.bytes(poses.len().div_ceil(8))?;
    for (slot, pose) in poses.iter_mut().enumerate() {
        let present = mask[slot / 8] >> (slot % 8) & 1 == 1;
        *pose = if present { Some(take_pose(body, pose.unwrap_or_default())?) } else { None };
    }
    Ok(())
}

fn status(pose: &Pose) -> (bool, u8, u8, u8, Option<u8>) {
    (pose.alive, pose.stance, pose.life, pose.mark, pose.team)
}

pub(crate) fn put_pose(buffer: &mut Vec<u8>, pose: &Pose, baseline: &Pose) {
    let [x, y, z]: [i32; 3] =
        std::array::from_fn(|axis| pose.position_mm[axis].wrapping_sub(baseline.position_mm[axis]));
    let turned = pose.yaw.wrapping_sub(baseline.yaw) as i16 / YAW_STEP as i16;
    let ground = match x.unsigned_abs().max(z.unsigned_abs()) {
        0 => 0,
        1..128 => 1,
        128..2048 => 2,
        _ => 3,
    };
    let changes = [(HEIGHT, y != 0), (YAW, turned != 0), (PITCH, pose.pitch != baseline.pitch)];
    let mut flags = changes.iter().fold(ground, |flags, &(flag, changed)| flags | (flag * u8::from(changed)));
    flags |= STATUS * u8::from(status(pose) != status(baseline));
    buffer.push(flags);
    match ground {
        0 => {}
        1 => buffer.extend([x as u8, z as u8]),
        2 => buffer.extend([x as u8, (x >> 8 & 0xf | z << 4) as u8, (z >> 4) as u8]),
        _ => put(buffer, &(x, z)),
    }
    if flags & HEIGHT != 0 {
        put(buffer, &y);
    }
    if flags & YAW != 0 {
        put(buffer, &turned);
    }
    if flags & PITCH != 0 {
        buffer.push(pose.pitch as u8);
    }
    if flags & STATUS != 0 {
        put(buffer, &status(pose));
    }
}

pub(crate) fn take_pose(body: &mut Reader<'_>, mut pose: Pose) -> Result<Pose, Malformed> {
    let flags: u8 = body.take()?;
    if flags >= STATUS << 1 {
        return Err(Malformed);
    }
    let [x, z] = match flags & GROUND {
        0 => [0, 0],
        1 => body.take::<[i8; 2]>()?.map(i32::from),
        2 => {
            let [low, middle, high] = body.take()?;
            let packed = i32::from_le_bytes([low, middle, high, 0]);
            [packed << 20 >> 20, packed << 8 >> 20]
        }
        _ => body.take()?,
    };
    let y = if flags & HEIGHT != 0 { body.take()? } else { 0 };
    pose.position_mm.iter_mut().zip([x, y, z]).for_each(|(mm, moved)| *mm = mm.wrapping_add(moved));
    if flags & YAW != 0 {
        pose.yaw = pose.yaw.wrapping_add((body.take::<i16>()? as u16).wrapping_mul(YAW_STEP));
    }
    if flags & PITCH != 0 {
        pose.pitch = body.take()?;
    }
    if flags & STATUS != 0 {
        (pose.alive, pose.stance, pose.life, pose.mark, pose.team) = body.take()?;
    }
    Ok(pose)
}
