//! The [`World`]'s entities.

use std::collections::VecDeque;

use super::World;
use crate::arena::level::entity::{Entity, EntityKind};
use crate::arena::rules::Rules;
use crate::rewind::{EntityId, Pose};
use crate::time::Tick;

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    entity: Option<Entity>,
    generation: u16,
    teleports: u8,
}

#[derive(Debug)]
pub(crate) struct Entities {
    slots: Vec<Slot>,
    /// How many of the first slots are the pickups'. Each has its own, or their order would tell who has been where.
    reserved: u16,
    /// The one that has been free for longest comes first, so that an id is slow to come round again.
    free: VecDeque<u16>,
    /// By slot, as the last tick left it.
    poses: Vec<Option<Pose>>,
    /// By slot, the tick at which its pose last changed.
    changed: Vec<Tick>,
}

impl Entities {
    pub(crate) fn new(slots: usize, pickups: usize) -> Entities {
        Entities {
            slots: vec![Slot::default(); slots],
            reserved: pickups as u16,
            free: (pickups as u16..slots as u16).collect(),
            poses: vec![None; slots],
            changed: vec![Tick(0); slots],
        }
    }

    pub(crate) fn clear(&mut self) {
        let taken = (0..).zip(&mut self.slots).filter_map(|(number, slot)| slot.entity.take().map(|_| number));
        self.free.extend(taken.filter(|&number| number >= self.reserved));
    }

    /// Every slot's pose at the end of tick `now`.
    pub(crate) fn settle(&mut self, rules: &Rules, now: Tick) -> &[Option<Pose>] {
        for ((slot, kept), changed) in self.slots.iter().zip(&mut self.poses).zip(&mut self.changed) {
            let pose = slot.entity.and_then(|entity| {
                let pose =
                    Pose { mark: slot.teleports, ..entity.pose(rules.stance_of_kind(entity.kind)?, slot.generation) };
                let has_moved =
                    |then: Pose| then.continuity() == pose.continuity() && then.position_mm != pose.position_mm;
                Some(Pose { grounded: !kept.is_some_and(has_moved), ..pose })
            });
            if std::mem::replace(kept, pose) != pose {
                *changed = now.max(Tick(1));
            }
        }
        &self.poses
    }

    /// By slot, the tick at which each last changed.
    pub(crate) fn changed(&self) -> &[Tick] {
        &self.changed
    }

    fn fill(&mut self, number: u16, entity: Entity) -> EntityId {
        let slot = &mut self.slots[usize::from(number)];
        *slot = Slot { entity: Some(entity), generation: slot.generation.checked_add(1).unwrap_or(1), teleports: 0 };
        EntityId { slot: number, generation: slot.generation }
    }

    fn slot(&mut self, id: EntityId) -> Option<&mut Slot> {
        self.slots.get_mut(usize::from(id.slot)).filter(|it| it.generation == id.generation && it.entity.is_some())
    }
}

impl World {
    /// The objective's kinds of entity, and then that of pickups, if the room has any.
    pub fn entity_kinds(&self) -> &[EntityKind] {
        &self.rules.data.entity_kinds
    }

    /// Puts an entity in the world, until it is removed or the next match begins. `None` if there is no such kind, or
    /// the room has its `max_entities`.
    pub fn spawn_entity(&mut self, entity: Entity) -> Option<EntityId> {
        self.rules.stance_of_kind(entity.kind)?;
        let number = self.entities.free.pop_front()?;
        Some(self.entities.fill(number, entity))
    }

    /// An entity, unless it has been removed.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.entities.slots.get(usize::from(id.slot)).filter(|it| it.generation == id.generation)?.entity.as_ref()
    }

    /// Every entity.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, &Entity)> + Clone {
        let slots = (0..).zip(&self.entities.slots);
        slots.filter_map(|(slot, it)| Some((EntityId { slot, generation: it.generation }, it.entity.as_ref()?)))
    }

    /// Changes an entity. It is drawn, and can be hit, on the line from where it was. A kind that there is not is
    /// ignored.
    pub fn change_entity(&mut self, id: EntityId, change: impl FnOnce(&mut Entity)) {
        let Some(entity) = self.entities.slot(id).and_then(|slot| slot.entity.as_mut()) else { return };
        let kind = entity.kind;
        change(entity);
        entity.kind = self.rules.stance_of_kind(entity.kind).map_or(kind, |_| entity.kind);
    }

    /// Moves an entity at once. It is neither drawn nor hit on the way.
    pub fn teleport_entity(&mut self, id: EntityId, position: [f32; 3]) {
        self.change_entity(id, |entity| entity.position = position);
        if let Some(slot) = self.entities.slot(id) {
            slot.teleports = slot.teleports.wrapping_add(1);
        }
    }

    /// Takes an entity out of the world, and returns it.
    pub fn remove_entity(&mut self, id: EntityId) -> Option<Entity> {
        let entity = self.entities.slot(id)?.entity.take();
        self.entities.free.extend((id.slot >= self.entities.reserved).then_some(id.slot));
        entity
    }

    /// As [`spawn_entity`](Self::spawn_entity), in the slot that is kept for a pickup.
    pub(crate) fn spawn_pickup(&mut self, number: usize, entity: Entity) -> EntityId {
        self.entities.fill(number as u16, entity)
    }
}
