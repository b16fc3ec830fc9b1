//! Finds the links of a survey that depend on a mover: the ride on a lift, and the ways that are open only while a
//! mover is at one stop. A *mover* is a lift or a door that travels between two stops: its home and its far end.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::Survey;
use crate::arena::ai::navigation::traversal::{Traversal, TraversalKind};
use crate::arena::ai::navigation::{MoverStop, NavLink, NodeId};
use crate::arena::level::Mover;

impl<'a> Survey<'a> {
    fn movers(&self) -> &'a [Mover] {
        &self.simulator.rules.data.devices.movers
    }

    /// Returns the indices of the movers whose paths come near `feet`, with the nearest first.
    pub(super) fn movers_near(&self, feet: Vec3) -> Vec<u8> {
        let distance_to = |mover: &Mover| feet.distance(feet.clamp(mover.path_bounds()[0], mover.path_bounds()[1]));
        let max_distance = 2.0 * self.graph.cell_size_m + 1.0;
        let mut near: Vec<_> =
            (0..).zip(self.movers()).filter(|(_, mover)| distance_to(mover) < max_distance).collect();
        // The bits of a float that is not negative sort in the same order as the float.
        near.sort_by_key(|&(index, mover)| (distance_to(mover).to_bits(), index));
        near.into_iter().map(|(index, _)| index).collect()
    }

    /// Returns the links from node `id`, found once with all of `movers` at home and once with all at their far ends.
    ///
    /// A link that exists in only one of the two cases is taken to depend on the nearest mover, which is `movers[0]`.
    pub(super) fn find_links_near_movers(&mut self, id: NodeId, movers: &[u8]) -> Vec<NavLink> {
        let all_at = |is_far| Vec::from_iter(movers.iter().map(|&mover| MoverStop { mover, is_far }));
        let home_links = self.find_links(id, &all_at(false));
        let far_links = self.find_links(id, &all_at(true));
        let has_equivalent = |links: &[NavLink], link: &NavLink| {
            links.iter().any(|other| other.to == link.to && other.is_plain_walk == link.is_plain_walk)
        };
        let requiring_stop = |link: &NavLink, is_far| {
            let required_stop = link.required_stop.or(Some(MoverStop { mover: movers[0], is_far }));
            NavLink { required_stop, ..*link }
        };
        let mut links = Vec::new();
        for link in &home_links {
            links.push(if has_equivalent(&far_links, link) { *link } else { requiring_stop(link, false) });
        }
        for link in &far_links {
            if !has_equivalent(&home_links, link) {
                links.push(requiring_stop(link, true));
            }
        }
        links
    }

    /// Returns the link that rides a lift from node `id`, which is on the lift at `stop`, to the lift's other stop.
    ///
    /// Returns `None` if the node is near the edge of the lift, if the rider would have no node on the lift at the
    /// other stop, or if the level would block the rider on the way.
    pub(super) fn find_ride_link(&mut self, id: NodeId, stop: MoverStop) -> Option<NavLink> {
        let mover = &self.movers()[usize::from(stop.mover)];
        let movement = self.simulator.movement();
        let feet = self.graph.node(id).feet;
        let travel = Vec3::from(mover.travel());
        let end = if stop.is_far { feet - travel } else { feet + travel };

        // The bounds of the mover's mesh are those that the mover has at home.
        let feet_at_home = if stop.is_far { end } else { feet };
        let [min, max] = mover.mesh().bounds().map(Vec3::from);
        let margin = ((max - min).xz() / 2.0 - self.graph.cell_size_m / 2.0).min(Vec2::splat(movement.radius));
        if feet_at_home.xz().cmplt(min.xz() + margin).any() || feet_at_home.xz().cmpgt(max.xz() - margin).any() {
            return None;
        }

        let other_stop = MoverStop { is_far: !stop.is_far, ..stop };
        self.simulator.place_movers(&[other_stop]);
        let mut landing = self.simulator.settle(end)?;
        if self.simulator.stop_under(&landing.state) != Some(other_stop) {
            return None;
        }
        let up = Vec3::Y * movement.height;
        // The way must be clear at the height of the rider's knees and of the top of the head.
        for height_share in [0.3, 1.0] {
            if self.simulator.rules.level.blocks((feet + up * height_share).into(), (end + up * height_share).into()) {
                return None;
            }
        }
        let (travel_seconds, _) = mover.travel_and_wait_seconds();
        Some(NavLink {
            to: self.find_or_add_node(&mut landing)?,
            traversal: Traversal { kind: TraversalKind::Ride, target: end.xz() },
            seconds: travel_seconds,
            penalty_seconds: 0.0,
            damage: 0,
            is_plain_walk: false,
            required_stop: Some(other_stop),
            may_wait_forever: false,
        })
    }
}
