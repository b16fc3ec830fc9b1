//! How the `World`'s entities meet the level and its movers (lifts and doors).
//!
//! Any entity that lies on a mover rides it. The objective (the game's own rules) can also *place* an entity at a point
//! of the level's file, as a pickup or a flag's stand is, or *drop* an entity, which then falls, is pushed by movers
//! and can be lost. The room calls `move_resting_entities` once in each tick, before the objective's own tick.

use glam::Vec3;

use super::World;
use crate::arena::level::moving_surfaces::{CLEARANCE_M, RESTING_HEIGHT_M};
use crate::arena::level::{Solids, Volume, VolumeKind};
use crate::arena::rules::Rules;
use crate::geometry::{Level, Ray};
use crate::rewind::{EntityId, Ride};
use crate::time::TICK_RATE;

/// The speed at which a dropped entity falls, which is 12 m/s.
const FALL_M_PER_TICK: f32 = 12.0 / TICK_RATE as f32;
/// No two points of a level differ in height by more than this.
const DEEPEST_FALL_M: f32 = 2.0 * Level::MAX_EXTENT;
/// A hurt volume that kills every class within this time is deadly: nobody could fetch an entity from it.
const FETCH_TIME_MS: u32 = 2000;

/// What holds an entity in its place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Placement {
    /// The entity stays where the objective puts it, unless it lies on a mover.
    #[default]
    Free,
    /// The entity is at `home` while `mover` is at its own home, and travels with that mover.
    Mounted { mover: u8, home: Vec3 },
    /// The entity is an upright pole of this height, which falls to the ground.
    Dropped { height: f32 },
    /// The entity was dropped, and has come to a place from which no player could fetch it.
    Lost,
}

impl World {
    /// Moves an entity at once to `place`, which is a point of the level as its file has it. If that point is on a
    /// lift, or up to 1.25 m above one, the entity travels with the lift until you next move the entity.
    pub fn place_entity(&mut self, id: EntityId, place: [f32; 3]) {
        self.teleport_entity(id, place);
        self.mount_entity(id);
    }

    /// Lets go of an entity, which is taken to be an upright pole that is `height` metres tall. Until you next move the
    /// entity, it falls to the ground, rides lifts and is pushed by doors. It may then be [lost](Self::is_entity_lost).
    pub fn drop_entity(&mut self, id: EntityId, height: f32) {
        let solids = self.rules.solids(&self.runs, self.now);
        let Some(slot) = self.entities.occupied_slot_mut(id) else { return };
        let Some(entity) = &mut slot.entity else { return };
        // A player who floats over a kerb, or leans on a step, has its feet inside that obstacle.
        let height = height.max(CLEARANCE_M);
        let middle = Vec3::from(entity.position) + Vec3::Y * (height / 2.0);
        if let Some(depth) = depth_of_ground(&solids, middle, height / 2.0) {
            entity.position[1] = middle.y - depth;
        }
        slot.placement = Placement::Dropped { height };
    }

    /// Returns whether a [dropped](Self::drop_entity) entity has come to a place from which no player could fetch it:
    /// it is over nothing, a lift or a door has crushed it, or it has touched a hurt volume that kills every class
    /// within two seconds. A lost entity stays where it is.
    pub fn is_entity_lost(&self, id: EntityId) -> bool {
        self.entities.occupied_slot(id).is_some_and(|slot| slot.placement == Placement::Lost)
    }

    /// Mounts an entity on the mover, if any, that its position is on in the level's file.
    pub(super) fn mount_entity(&mut self, id: EntityId) {
        let solids = self.rules.solids(&self.runs, self.now);
        let Some(slot) = self.entities.occupied_slot_mut(id) else { return };
        let Some(entity) = &mut slot.entity else { return };
        let home = Vec3::from(entity.position);
        if let Some(mover) = solids.mount_of(home) {
            entity.position = (home + solids.mover_offset(mover)).into();
            slot.placement = Placement::Mounted { mover, home };
            slot.ride = Ride { mover, weight: Ride::FULL };
        }
    }

    /// Moves every entity as the movers and gravity have moved it since the last tick.
    pub(crate) fn move_resting_entities(&mut self) {
        let rules = &*self.rules;
        let now = rules.solids(&self.runs, self.now);
        let before = now.at(self.history.newest().unwrap_or(self.now));
        for slot in &mut self.entities.slots {
            let Some(entity) = &mut slot.entity else { continue };
            let foot = Vec3::from(entity.position);
            let (position, support) = match slot.placement {
                Placement::Lost => continue,
                Placement::Free if now.movers.is_empty() => continue,
                Placement::Free => {
                    let raised = foot + Vec3::Y * CLEARANCE_M;
                    let carried = before.carry(raised, 0.0, &now, RESTING_HEIGHT_M);
                    (if carried.support.is_some() { foot + (carried.point - raised) } else { foot }, carried.support)
                }
                Placement::Mounted { mover, home } => (home + now.mover_offset(mover), Some(mover)),
                Placement::Dropped { height } => {
                    move_dropped(rules, &before, &now, foot, height).unwrap_or_else(|| {
                        slot.placement = Placement::Lost;
                        (foot, None)
                    })
                }
            };
            entity.position = position.into();
            slot.ride = slot.ride.after_tick_on(support);
        }
    }
}

/// Moves a dropped pole of `height`, whose foot is at `foot` among the solids `before`, on to the solids `now`. Returns
/// the foot's new position and the mover under it, or `None` if the pole is lost.
///
/// A pole rides a mover even while it falls towards that mover, as the player who dropped it in a jump was doing.
fn move_dropped(
    rules: &Rules,
    before: &Solids<'_>,
    now: &Solids<'_>,
    foot: Vec3,
    height: f32,
) -> Option<(Vec3, Option<u8>)> {
    let carried = before.carry(foot + Vec3::Y * CLEARANCE_M, 0.0, now, DEEPEST_FALL_M);
    let depth = depth_of_ground(now, carried.point, DEEPEST_FALL_M).filter(|_| !carried.is_crushed)?;
    let fallen = carried.point - Vec3::Y * depth.min(FALL_M_PER_TICK);

    let up = Ray { origin: (fallen + Vec3::Y * CLEARANCE_M).into(), direction: [0.0, 1.0, 0.0] };
    // A player whose inputs are late can drop the pole where a door has since arrived.
    let is_squeezed = now.is_inside_a_mover(up.origin.into())
        || now.cast(&up, height).is_some_and(|roof| roof.mover.or(carried.support).is_some());
    let is_destroyed = rules.data.devices.volumes.iter().any(|volume| {
        is_deadly(rules, volume) && volume.region.meets_path(foot + Vec3::Y * height, fallen, |_| CLEARANCE_M)
    });
    (!is_squeezed && !is_destroyed).then_some((fallen, carried.support))
}

/// Returns how far below `point` the first surface is, if there is one within `reach`.
fn depth_of_ground(solids: &Solids<'_>, point: Vec3, reach: f32) -> Option<f32> {
    Some(solids.cast(&Ray { origin: point.into(), direction: [0.0, -1.0, 0.0] }, reach)?.distance)
}

/// Returns whether `volume` takes the full health of every class within `FETCH_TIME_MS`.
fn is_deadly(rules: &Rules, volume: &Volume) -> bool {
    let VolumeKind::Hurt { damage, interval_ms } = volume.kind else { return false };
    let doses = 1 + FETCH_TIME_MS / interval_ms.max(1000 / TICK_RATE);
    rules.classes.iter().all(|class| damage.saturating_mul(doses) >= class.health)
}
