//! Entities as they are recorded: those that differ from the frame before.

use crate::arena::wire::{put_entity, take_entities};
use crate::protocol::{Malformed, Reader};
use crate::rewind::Pose;

/// `before` may be empty.
pub(crate) fn put_changes(body: &mut Vec<u8>, poses: &[Option<Pose>], before: &[Option<Pose>]) {
    for (slot, pose) in (0..).zip(poses) {
        let before = before.get(usize::from(slot)).and_then(Option::as_ref);
        if pose.as_ref() != before {
            put_entity(body, slot, pose.as_ref(), before.map(|before| (1, before)));
        }
    }
}

/// Turns `poses` from the frame before into what `body` holds.
pub(crate) fn take_changes(mut body: Reader<'_>, poses: &mut [Option<Pose>]) -> Result<(), Malformed> {
    let poses = std::cell::Cell::from_mut(poses).as_slice_of_cells();
    take_entities(&mut body, poses.len(), |slot, _| poses[slot].get(), |slot, pose| poses[slot].set(pose))
}
