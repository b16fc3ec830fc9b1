//! Who has reached a thing in the [`World`], such as a pickup or a flag.

use glam::Vec3;

use super::World;
use crate::geometry::{Ray, Shape};
use crate::protocol::PlayerId;
use crate::rewind::BodyState;

/// Two players whose distances differ by less than this are equally near.
const A_DRAW_M: f32 = 0.001;

impl World {
    /// The living player whose collider has come nearest to `place` in this tick, of those who came within `reach` with
    /// no wall between and who `may` take it. However fast it passed, it counts. A draw is settled by lot, and not by
    /// id.
    pub fn toucher(&mut self, place: [f32; 3], reach: f32, may: impl Fn(&World, PlayerId) -> bool) -> Option<PlayerId> {
        let touching = self.slots().filter_map(|id| Some((id, self.nearness(id, place, reach)?)));
        let mut rivals: Vec<_> = touching.filter(|&(id, _)| may(self, id)).collect();
        let least = rivals.iter().map(|&(_, metres)| metres).min_by(f32::total_cmp)?;
        rivals.retain(|&(_, metres)| metres < least + A_DRAW_M);
        Some(rivals[self.rng.below(rivals.len() as u32) as usize].0)
    }

    /// How near a player's axis has come on its way from its last recorded pose.
    fn nearness(&self, id: PlayerId, place: [f32; 3], reach: f32) -> Option<f32> {
        let character = self.character(id).filter(|character| character.died.is_none())?;
        let (state, now) = (&character.avatar.state, BodyState::from(self.pose_of(character)));
        let recorded = self.bodies.states()[id.slot()].filter(|recorded| recorded.continuity() == now.continuity());
        let (from, to) = (recorded.unwrap_or(now).position(), now.position());
        let movement = &self.rules.class(state.class).movement;
        let up =
            Vec3::Y * (place[1] - to[1]).min(movement.height_in(state.crouched) - movement.radius).max(movement.radius);
        let way = Shape::Capsule { a: (Vec3::from(from) + up).into(), b: (Vec3::from(to) + up).into(), radius: 0.0 };
        let (ray, metres) = Ray::between(way.nearest(place.into()).into(), place);
        // A thing may lie in the floor.
        (metres < movement.radius + reach && self.cast(&ray, (metres - 0.05).max(0.0)).is_none()).then_some(metres)
    }
}
