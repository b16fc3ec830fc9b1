//! Decodes the frames of recording format versions 1 and 2, for `LegacyTickReader`. A frame is the pose of every
//! player, prop and entity at one tick, and the timetable (the *run*) of every lift and door. A pose is a body's
//! position, facing and status. A prop is a shape that stops shots. A *mover* is a lift or a door. Each pose is stored
//! as its changes from the same slot a tick earlier.
//!
//! Throughout this file, `body` is the unread part of a record's bytes.

use bitflags::bitflags;

use super::{LegacyFormat, PROP_GENERATION};
use crate::arena::replay::format::bodies::Frame;
use crate::protocol::{Malformed, Reader};
use crate::rewind::{BodyRole, BodyState, MoverRun, Pose, YAW_STEP};
use crate::time::Tick;

bitflags! {
    /// The byte that opens a pose, and says which changes follow.
    #[derive(Clone, Copy)]
    struct PoseFlags: u8 {
        /// These two bits say how X and Z are stored: not at all, in 8 bits each, in 12 bits each, or as varints.
        const XZ_ENCODING = 0b11;
        const HEIGHT = 1 << 2;
        const YAW = 1 << 3;
        const PITCH = 1 << 4;
        /// The pose's `alive`, `stance` (hitbox set), `life` (spawn counter), `mark` (teleport counter) and `team`
        /// follow.
        const STATUS = 1 << 5;
    }

    /// The byte that opens a pose's details, which version 2 added. The details are the values that only drawing and
    /// riding on movers need.
    #[derive(Clone, Copy)]
    struct DetailFlags: u8 {
        const GROUNDED = 1;
        const WEAPON = 1 << 1;
        const RIDE = 1 << 2;
        /// A change to the first of the four `shown` values, which the game defines and every client receives, follows.
        /// The next three bits are for the other values.
        const FIRST_SHOWN = 1 << 4;
    }

    /// The byte that follows an entity's slot number.
    #[derive(Clone, Copy)]
    struct EntityFlags: u8 {
        /// Any of these bits says that the pose is stored against the entity's previous pose, and not against zeros.
        const HAS_BASELINE = 0x3f;
        /// The entity has been removed.
        const GONE = 0x40;
        /// The pose is followed by its details.
        const DETAILS = 0x80;
    }
}

/// The byte that ends a frame's list of runs, in place of a mover's number.
const END_OF_RUNS: u8 = u8::MAX;

/// The world at one tick, laid out as the old versions stored it.
#[derive(Clone, Debug)]
pub(super) struct OldFrame {
    /// The players' poses by slot, followed by the props' poses.
    poses: Vec<Option<Pose>>,
    pub(super) entities: OldEntities,
    /// A frame that holds only the movers' runs, and no bodies.
    movers: Frame,
}

/// The entities, indexed by slot. The old versions stored each entity in the fields of a player's pose.
#[derive(Clone, Debug)]
pub(super) struct OldEntities(Vec<Option<Pose>>);

impl OldFrame {
    pub(super) fn empty(format: &LegacyFormat) -> OldFrame {
        OldFrame {
            poses: vec![None; format.player_slots + usize::from(format.prop_count)],
            entities: OldEntities(vec![None; format.entity_slots]),
            movers: Frame::default(),
        }
    }

    /// Reads a bit mask of the slots that are occupied, and then applies the changes to the pose in each of those
    /// slots.
    pub(super) fn read_poses(&mut self, body: &mut Reader<'_>) -> Result<(), Malformed> {
        let mask = body.bytes(self.poses.len().div_ceil(8))?;
        for (slot, pose) in self.poses.iter_mut().enumerate() {
            let is_present = mask[slot / 8] >> (slot % 8) & 1 == 1;
            *pose = if is_present { Some(read_pose(body, pose.unwrap_or_default())?) } else { None };
        }
        Ok(())
    }

    /// Reads the poses, and then any details and runs that follow them. The runs' ticks are stored relative to `now`.
    pub(super) fn read_poses_and_tail(&mut self, mut body: Reader<'_>, now: Tick) -> Result<(), Malformed> {
        self.read_poses(&mut body)?;
        if body.is_empty() {
            return Ok(());
        }
        for _ in 0..body.take::<u8>()? {
            let slot = self.poses.get_mut(usize::from(body.take::<u8>()?));
            read_details(&mut body, slot.and_then(Option::as_mut).ok_or(Malformed)?)?;
        }
        while let mover = body.take::<u8>()?
            && mover != END_OF_RUNS
        {
            let mut read_tick =
                || body.take::<Option<i64>>()?.map_or(Some(Tick(0)), |ticks| now.offset(ticks)).ok_or(Malformed);
            self.movers.set_run(
                mover,
                MoverRun { previous_closes: read_tick()?, opens: read_tick()?, closes: read_tick()? },
            )?;
        }
        Ok(())
    }

    /// Returns the frame in the current layout: the players, then the entities, then the props as entities.
    pub(super) fn convert(&self, format: &LegacyFormat) -> Frame {
        let body = |pose: &Pose| BodyState { hitbox_set: format.hitbox_set(pose.stance), ..BodyState::from(*pose) };
        let entity = |pose: &Pose, generation: u16| {
            // Each player class has two hitbox sets, and the sets of the kinds of entity follow those.
            let kind = format.hitbox_set(pose.stance).wrapping_sub(2 * format.class_count);
            BodyState { generation, role: BodyRole::Entity { kind }, ..body(pose) }
        };
        // An entity's 16-bit generation, which tells the occupants of a slot apart, was stored in `life` and `weapon`.
        let stored_entity = |pose: &Pose| entity(pose, u16::from_le_bytes([pose.life, pose.weapon]));
        let (players, props) = self.poses.split_at(format.player_slots);
        let mut bodies = Vec::from_iter(players.iter().map(|pose| pose.as_ref().map(body)));
        bodies.extend(self.entities.0.iter().map(|pose| pose.as_ref().map(stored_entity)));
        bodies.extend(props.iter().map(|pose| pose.as_ref().map(|pose| entity(pose, PROP_GENERATION))));
        Frame { bodies, runs: self.movers.runs.clone() }
    }
}

impl OldEntities {
    /// Reads and applies a list of the entities that have changed. The list extends to the end of `body`.
    pub(super) fn read_changes(&mut self, mut body: Reader<'_>) -> Result<(), Malformed> {
        while !body.is_empty() {
            let entity = self.0.get_mut(usize::from(body.take::<u16>()?)).ok_or(Malformed)?;
            let flags = EntityFlags::from_bits_retain(body.take()?);
            if flags.contains(EntityFlags::GONE) {
                *entity = None;
                continue;
            }
            let previous =
                if flags.intersects(EntityFlags::HAS_BASELINE) { entity.ok_or(Malformed)? } else { Pose::default() };
            let pose = entity.insert(read_pose(&mut body, previous)?);
            if flags.contains(EntityFlags::DETAILS) {
                read_details(&mut body, pose)?;
            }
        }
        Ok(())
    }
}

/// Reads one pose's changes from `body`, and returns `pose` with those changes applied.
fn read_pose(body: &mut Reader<'_>, mut pose: Pose) -> Result<Pose, Malformed> {
    let flags = PoseFlags::from_bits(body.take()?).ok_or(Malformed)?;
    let [x, z] = match (flags & PoseFlags::XZ_ENCODING).bits() {
        0 => [0, 0],
        1 => body.take::<[i8; 2]>()?.map(i32::from),
        2 => {
            let [low, middle, high] = body.take()?;
            let packed = i32::from_le_bytes([low, middle, high, 0]);
            // Each pair of shifts extends the sign of 12 bits.
            [packed << 20 >> 20, packed << 8 >> 20]
        }
        _ => body.take()?,
    };
    let y = if flags.contains(PoseFlags::HEIGHT) { body.take()? } else { 0 };
    for (mm, moved) in pose.position_mm.iter_mut().zip([x, y, z]) {
        *mm = mm.wrapping_add(moved);
    }
    if flags.contains(PoseFlags::YAW) {
        pose.yaw = pose.yaw.wrapping_add(body.take::<i16>()?.cast_unsigned().wrapping_mul(YAW_STEP));
    }
    if flags.contains(PoseFlags::PITCH) {
        pose.pitch = body.take()?;
    }
    if flags.contains(PoseFlags::STATUS) {
        (pose.alive, pose.stance, pose.life, pose.mark, pose.team) = body.take()?;
    }
    Ok(pose)
}

/// Reads one pose's details from `body` into `pose`: whether it is grounded, its weapon, the mover that it rides and
/// its shown values.
fn read_details(body: &mut Reader<'_>, pose: &mut Pose) -> Result<(), Malformed> {
    let flags = DetailFlags::from_bits_retain(body.take()?);
    pose.grounded = flags.contains(DetailFlags::GROUNDED);
    if flags.contains(DetailFlags::WEAPON) {
        pose.weapon = body.take()?;
    }
    if flags.contains(DetailFlags::RIDE) {
        pose.ride = body.take()?;
    }
    for (index, value) in pose.shown.iter_mut().enumerate() {
        if flags.bits() & DetailFlags::FIRST_SHOWN.bits() << index != 0 {
            *value = value.wrapping_add(body.take()?);
        }
    }
    Ok(())
}
