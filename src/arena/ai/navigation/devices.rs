//! The survey's knowledge of jump pads, ladders and movers (lifts and doors).
//!
//! The survey builds the navigation graph mostly by simulating walks between grid cells. A *traversal* is one move to
//! try, and a *link* is an edge of the graph. A mover travels between two *stops*: its home and its far stop. Such
//! walks cannot discover how to use a pad or a ladder, or how long a player waits for a mover. These functions work
//! that out from the level's description of each pad, ladder and mover.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::simulator::TraversalSimulator;
use super::traversal::{Traversal, TraversalKind};
use super::{MoverStop, NavLink, NavNode};
use crate::arena::PawnState;
use crate::arena::level::{Mover, MoverTrigger, VolumeKind};
use crate::geometry::to_mm;

/// The distances from a vertical jump pad at which the survey looks for a ledge to land on.
const LEDGE_DISTANCES_M: [f32; 2] = [3.0, 6.0];
/// The penalty for waiting on a mover that has a trigger instead of a timer.
const TRIGGERED_WAIT_SECONDS: f32 = 0.3;
/// A mover that never rises higher than this above a player's feet is a floor, and does not run into the player.
const MAX_DECK_HEIGHT_M: f32 = 0.1;

/// Returns the moves to try from `feet` that step onto a nearby jump pad or climb a nearby ladder. `feet` is the
/// player's position, and `cell_size_m` is the spacing of the graph's grid.
pub(crate) fn pad_and_ladder_traversals(
    simulator: &TraversalSimulator<'_>,
    feet: Vec3,
    cell_size_m: f32,
) -> Vec<Traversal> {
    let mut traversals = Vec::new();
    let reach_m = simulator.movement().radius + cell_size_m;
    for volume in &simulator.rules.data.devices.volumes {
        let [min, max] = volume.bounds().map(Vec3::from);
        let centre = min.midpoint(max).xz();
        let nearest = feet.clamp(min, max);
        if nearest.xz().distance(feet.xz()) > reach_m || (nearest.y - feet.y).abs() > 1.0 {
            continue;
        }
        match volume.kind {
            VolumeKind::Ladder { towards, .. } => {
                let towards_wall = Vec3::from(towards).xz();
                let sideways_offset = (centre - feet.xz()).perp_dot(towards_wall).abs();
                let half_width = (max - min).xz().dot(towards_wall.perp().abs()) / 2.0;
                if sideways_offset < half_width + 0.3 {
                    let target = feet.xz() + towards_wall * 2.0 * reach_m;
                    traversals.push(Traversal { kind: TraversalKind::Climb, target });
                }
            }
            VolumeKind::Pad { .. } | VolumeKind::AimedPad { .. } => {
                let use_pad = |air_target| Traversal { kind: TraversalKind::JumpPad { air_target }, target: centre };
                // A vertical pad leads nowhere unless the player steers in the air, so try eight directions.
                if matches!(volume.kind, VolumeKind::Pad { velocity: [0.0, _, 0.0], .. }) {
                    for eighth in 0..8 {
                        let direction = Vec2::from(libm::sincosf(eighth as f32 * TAU / 8.0));
                        for distance in LEDGE_DISTANCES_M {
                            traversals.push(use_pad(Some(centre + direction * distance)));
                        }
                    }
                }
                traversals.push(use_pad(None));
            }
            _ => {}
        }
    }
    traversals
}

/// Returns a mover that can run into a player who stands at `feet`, if there is one. A door that this very player holds
/// out of the way does not count.
pub(crate) fn mover_that_sweeps(simulator: &TraversalSimulator<'_>, feet: Vec3) -> Option<u8> {
    let movement = simulator.movement();
    let side = Vec3::new(movement.radius, 0.0, movement.radius);
    let body =
        [feet - side + Vec3::Y * movement.step_height.min(MAX_DECK_HEIGHT_M), feet + side.with_y(movement.height)];
    let overlaps = |[min, max]: [Vec3; 2]| min.cmplt(body[1]).all() && max.cmpgt(body[0]).all();
    let state = PawnState::at(to_mm(feet));
    let sweeps = |mover: &Mover| {
        let is_held_away = matches!(mover.trigger(), Some(MoverTrigger::Region(region))
            if region.is_touched_between(movement, &state, &state))
            && !overlaps(mover.mesh().bounds().map(|corner| Vec3::from(corner) + Vec3::from(mover.travel())));
        overlaps(mover.path_bounds()) && !is_held_away
    };
    simulator.rules.data.devices.movers.iter().position(sweeps).map(|number| number as u8)
}

/// Returns `link`, which starts at `node`, with the expected wait for its mover added to its penalty, which is an extra
/// cost for pathfinding. Also records whether that wait might never end. A link that requires no mover is returned
/// unchanged.
pub(crate) fn add_mover_wait(simulator: &TraversalSimulator<'_>, node: &NavNode, link: NavLink) -> NavLink {
    let Some(MoverStop { mover, is_far }) = link.required_stop else { return link };
    let mover = &simulator.rules.data.devices.movers[usize::from(mover)];
    let state = simulator.starting_state(node.feet, node.is_crouched, link.traversal);
    // This says whether the mover ends up at its far stop while a player waits at `node`. A mover on a timer visits
    // both stops, so it has `None`.
    let settles_at_far_stop = match mover.trigger() {
        // A player starts the mover by standing in the region, or else by riding the mover.
        Some(MoverTrigger::Region(region)) => Some(region.is_touched_between(simulator.movement(), &state, &state)),
        Some(MoverTrigger::Rider) => Some(node.on_mover.is_some()),
        // The game's rules may do anything, so assume that the mover stays at the wrong stop.
        Some(MoverTrigger::Rules) => Some(!is_far),
        None => None,
    };
    let (travel_seconds, pause_seconds) = mover.travel_and_wait_seconds();
    let wait_seconds = if node.on_mover.is_some() {
        0.0
    } else if settles_at_far_stop.is_some() {
        TRIGGERED_WAIT_SECONDS
    } else {
        (travel_seconds + pause_seconds) / 2.0
    };
    let is_already_at_stop = node.on_mover == link.required_stop;
    NavLink {
        penalty_seconds: link.penalty_seconds + wait_seconds,
        may_wait_forever: !is_already_at_stop && settles_at_far_stop == Some(!is_far),
        is_plain_walk: false,
        ..link
    }
}
