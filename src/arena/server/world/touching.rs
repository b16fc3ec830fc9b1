//! Finds which player has touched a thing in the `World`, such as a pickup or a flag.
//!
//! The arena's pickups and the game's objective (its own rules) both call `World::toucher`. The test sweeps each player
//! along its movement in this tick, so a fast player cannot pass through a thing without touching it.

use glam::Vec3;

use super::World;
use crate::geometry::{Ray, Shape};
use crate::protocol::PlayerId;
use crate::rewind::BodyState;

/// Two players whose distances differ by less than this are equally near.
const TIE_M: f32 = 0.001;
/// The test for a wall stops this far short of the thing, since a thing may lie partly in the floor.
const FLOOR_CLEARANCE_M: f32 = 0.05;

impl World {
    /// Returns the living, connected player whose collider came nearest to `place` in this tick, or `None` if nobody
    /// touched it.
    ///
    /// A player counts if its collider came within `reach` metres with no wall in between, and `is_eligible` returns
    /// `true` for the player. The player's whole path in the tick is tested, however fast the player moved. A tie is
    /// settled at random rather than by id.
    pub fn toucher(
        &mut self,
        place: [f32; 3],
        reach: f32,
        is_eligible: impl Fn(&World, PlayerId) -> bool,
    ) -> Option<PlayerId> {
        let touching = self.slots().filter_map(|id| Some((id, self.closest_approach(id, place, reach)?)));
        let mut candidates: Vec<_> = touching.filter(|&(id, _)| is_eligible(self, id)).collect();
        let nearest = candidates.iter().map(|&(_, metres)| metres).min_by(f32::total_cmp)?;
        candidates.retain(|&(_, metres)| metres < nearest + TIE_M);
        Some(candidates[self.rng.below(candidates.len() as u32) as usize].0)
    }

    /// Returns how near the axis of a player's collider came to `place` since the end of the last tick, in metres.
    /// Returns `None` if the player is dead or disconnected, stayed out of `reach`, or was behind a wall.
    fn closest_approach(&self, id: PlayerId, place: [f32; 3], reach: f32) -> Option<f32> {
        let character =
            self.character(id).filter(|character| character.died.is_none() && !character.is_disconnected)?;
        let state = &character.avatar.state;
        let current = BodyState::from(self.pose_of(character));
        // After a spawn or a teleport, the player did not travel from the position recorded in the last tick.
        let recorded =
            self.bodies.states()[id.slot()].filter(|recorded| recorded.continuity_key() == current.continuity_key());
        let from = recorded.unwrap_or(current).position();
        let to = current.position();
        let movement = &self.rules.class(state.class).movement;
        // This is the offset from the feet to the point of the axis that is nearest in height to `place`.
        let up = Vec3::Y
            * (place[1] - to[1]).min(movement.collider_height(state.crouched) - movement.radius).max(movement.radius);
        let path = Shape::Capsule { a: (Vec3::from(from) + up).into(), b: (Vec3::from(to) + up).into(), radius: 0.0 };
        let (ray, metres) = Ray::between(path.nearest(place.into()).into(), place);
        let is_touching =
            metres < movement.radius + reach && self.cast(&ray, (metres - FLOOR_CLEARANCE_M).max(0.0)).is_none();
        is_touching.then_some(metres)
    }
}
