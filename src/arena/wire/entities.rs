//! Entities that have changed, each against a baseline of its own. Snapshots and recordings both use it.

use super::frame::{has_new_details, put_details, take_details};
use super::poses::{put_pose, take_pose};
use crate::protocol::{Malformed, Reader, put};
use crate::rewind::Pose;

/// How many ticks old the baseline is; 0 for none.
const AGE: u8 = 0x3f;
const GONE: u8 = 0x40;
const DETAILS: u8 = 0x80;

/// `baseline` has its age, which is from 1 to 63.
pub(crate) fn put_entity(buffer: &mut Vec<u8>, slot: u16, pose: Option<&Pose>, baseline: Option<(u8, &Pose)>) {
    put(buffer, &slot);
    let Some(pose) = pose else { return buffer.push(GONE) };
    let (age, before) = baseline.map_or((0, Pose::default()), |(age, before)| (age, *before));
    let has_details = has_new_details(pose, &before);
    buffer.push(age | (DETAILS * u8::from(has_details)));
    put_pose(buffer, pose, &before);
    if has_details {
        put_details(buffer, pose, &before);
    }
}

/// Reads the rest of `body`. `baseline` gives a slot's pose at an age.
pub(crate) fn take_entities(
    body: &mut Reader<'_>,
    slots: usize,
    baseline: impl Fn(usize, u8) -> Option<Pose>,
    mut give: impl FnMut(usize, Option<Pose>),
) -> Result<(), Malformed> {
    while !body.is_empty() {
        let (slot, form) = body.take::<(u16, u8)>().map(|(slot, form)| (usize::from(slot), form))?;
        if slot >= slots {
            return Err(Malformed);
        }
        if form & GONE != 0 {
            give(slot, None);
            continue;
        }
        let before = if form & AGE == 0 { Pose::default() } else { baseline(slot, form & AGE).ok_or(Malformed)? };
        let mut pose = take_pose(body, before)?;
        if form & DETAILS != 0 {
            take_details(body, &mut pose)?;
        }
        give(slot, Some(pose));
    }
    Ok(())
}
