//! The `World`'s entities, which are objects other than players, such as flags, crates and pickups.
//!
//! Entities live in a fixed number of slots. An `EntityId` is a slot and a generation, so the id of a removed entity
//! does not refer to the slot's next entity. The objective (the game's own rules) calls the public methods here, and
//! the arena (the shooter mode) uses them for its pickups.

use std::collections::VecDeque;

use super::World;
use super::resting::Placement;
use crate::arena::level::entity::{Entity, EntityKind};
use crate::arena::rules::Rules;
use crate::rewind::{BodyState, EntityId, Ride};

/// The storage for one entity.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slot {
    pub(super) entity: Option<Entity>,
    pub(super) placement: Placement,
    /// The mover that the entity travels with, and how fully the entity is drawn as attached to it.
    pub(super) ride: Ride,
    /// A count of the entities that the slot has held. It skips 0 when it wraps round.
    generation: u16,
    /// A wrapping count of the entity's teleports, which tells clients and lag compensation not to interpolate.
    teleports: u8,
}

/// The entity slots of one room, and the list of those that are free.
#[derive(Debug)]
pub(crate) struct Entities {
    pub(super) slots: Vec<Slot>,
    /// How many of the first slots are reserved for pickups. Each pickup has its own slot, since the order in which
    /// shared slots were reused would reveal where hidden players have been.
    reserved: u16,
    /// The free slots that are not reserved. The slot that has been free longest comes first, so that ids are slow to
    /// repeat.
    free: VecDeque<u16>,
}

impl Entities {
    /// Creates `slots` empty slots, of which the first `pickups` are reserved.
    pub(crate) fn new(slots: usize, pickups: usize) -> Entities {
        Entities {
            slots: vec![Slot::default(); slots],
            reserved: pickups as u16,
            free: (pickups as u16..slots as u16).collect(),
        }
    }

    /// Removes every entity.
    pub(crate) fn clear(&mut self) {
        for (number, slot) in (0..).zip(&mut self.slots) {
            if slot.entity.take().is_some() && number >= self.reserved {
                self.free.push_back(number);
            }
        }
    }

    /// Returns the state of each entity slot, as the lag compensation history keeps it, or `None` for an empty slot.
    pub(crate) fn body_states(&self, rules: &Rules) -> impl Iterator<Item = Option<BodyState>> {
        self.slots.iter().map(|slot| {
            let entity = slot.entity.as_ref()?;
            let state = entity.body_state(rules.hitbox_set_of_kind(entity.kind)?, slot.generation);
            Some(BodyState { teleports: slot.teleports, ride: slot.ride, ..state })
        })
    }

    /// Puts `entity` in the slot `number` under a new generation, and returns the entity's id.
    fn occupy(&mut self, number: u16, entity: Entity) -> EntityId {
        let slot = &mut self.slots[usize::from(number)];
        *slot =
            Slot { entity: Some(entity), generation: slot.generation.checked_add(1).unwrap_or(1), ..Slot::default() };
        EntityId { slot: number, generation: slot.generation }
    }

    /// Returns the slot of the entity `id`, unless that entity has been removed.
    pub(super) fn occupied_slot(&self, id: EntityId) -> Option<&Slot> {
        self.slots.get(usize::from(id.slot)).filter(|slot| slot.generation == id.generation && slot.entity.is_some())
    }

    /// Returns the slot of the entity `id` for editing, unless that entity has been removed.
    pub(super) fn occupied_slot_mut(&mut self, id: EntityId) -> Option<&mut Slot> {
        self.slots
            .get_mut(usize::from(id.slot))
            .filter(|slot| slot.generation == id.generation && slot.entity.is_some())
    }
}

impl World {
    /// Returns the kinds of entity, indexed by kind number: first the objective's kinds, and then the kind for pickups
    /// if the room has any.
    pub fn entity_kinds(&self) -> &[EntityKind] {
        &self.rules.data.entity_kinds
    }

    /// Adds an entity to the world and returns its id. The entity stays until it is removed or the next match begins.
    ///
    /// Returns `None` if the entity's kind does not exist, or if the room already has its `max_entities`.
    pub fn spawn_entity(&mut self, entity: Entity) -> Option<EntityId> {
        self.rules.hitbox_set_of_kind(entity.kind)?;
        let number = self.entities.free.pop_front()?;
        Some(self.entities.occupy(number, entity))
    }

    /// Returns an entity, or `None` if it has been removed.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.entities.occupied_slot(id)?.entity.as_ref()
    }

    /// Returns every entity with its id, including the pickups that are present.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, &Entity)> + Clone {
        let slots = (0..).zip(&self.entities.slots);
        slots.filter_map(|(number, slot)| {
            Some((EntityId { slot: number, generation: slot.generation }, slot.entity.as_ref()?))
        })
    }

    /// Calls `change` to edit an entity. If the entity moves, it is drawn, and can be hit, along the line from its old
    /// position. A change to a kind that does not exist is ignored.
    pub fn change_entity(&mut self, id: EntityId, change: impl FnOnce(&mut Entity)) {
        let Some(Slot { entity: Some(entity), placement, .. }) = self.entities.occupied_slot_mut(id) else { return };
        let Entity { kind, position, .. } = *entity;
        change(entity);
        if entity.position != position {
            *placement = Placement::Free;
        }
        if self.rules.hitbox_set_of_kind(entity.kind).is_none() {
            entity.kind = kind;
        }
    }

    /// Moves an entity to `position` instantly. The entity is neither drawn nor hit between its old position and the
    /// new one.
    pub fn teleport_entity(&mut self, id: EntityId, position: [f32; 3]) {
        self.change_entity(id, |entity| entity.position = position);
        if let Some(slot) = self.entities.occupied_slot_mut(id) {
            slot.teleports = slot.teleports.wrapping_add(1);
            slot.placement = Placement::Free;
            slot.ride = Ride::default();
        }
    }

    /// Removes an entity from the world and returns it. Returns `None` if the entity was already removed.
    pub fn remove_entity(&mut self, id: EntityId) -> Option<Entity> {
        let entity = self.entities.occupied_slot_mut(id)?.entity.take();
        if id.slot >= self.entities.reserved {
            self.entities.free.push_back(id.slot);
        }
        entity
    }

    /// Puts `entity` in the slot that is reserved for the pickup `number`, and returns the entity's id. A pickup on a
    /// lift travels with the lift.
    pub(crate) fn spawn_pickup(&mut self, number: usize, entity: Entity) -> EntityId {
        let id = self.entities.occupy(number as u16, entity);
        self.mount_entity(id);
        id
    }
}
