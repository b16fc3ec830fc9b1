//! The [`World`]'s entities.

use std::collections::VecDeque;

use super::World;
use crate::arena::level::entity::{Entity, EntityKind};
use crate::arena::rules::Rules;
use crate::rewind::{BodyState, EntityId};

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
}

impl Entities {
    pub(crate) fn new(slots: usize, pickups: usize) -> Entities {
        Entities {
            slots: vec![Slot::default(); slots],
            reserved: pickups as u16,
            free: (pickups as u16..slots as u16).collect(),
        }
    }

    pub(crate) fn clear(&mut self) {
        let taken = (0..).zip(&mut self.slots).filter_map(|(number, slot)| slot.entity.take().map(|_| number));
        self.free.extend(taken.filter(|&number| number >= self.reserved));
    }

    /// Returns the state of each entity slot, as the history keeps it.
    pub(crate) fn body_states(&self, rules: &Rules) -> impl Iterator<Item = Option<BodyState>> {
        self.slots.iter().map(|slot| {
            let entity = slot.entity.as_ref()?;
            let state = entity.body_state(rules.hitbox_set_of_kind(entity.kind)?, slot.generation);
            Some(BodyState { teleports: slot.teleports, ..state })
        })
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
        self.rules.hitbox_set_of_kind(entity.kind)?;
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
        entity.kind = self.rules.hitbox_set_of_kind(entity.kind).map_or(kind, |_| entity.kind);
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
