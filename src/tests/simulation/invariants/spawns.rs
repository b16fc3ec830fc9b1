//! No player respawns on top of another while its team has a free spawn point.

use super::Invariant;
use crate::tests::scenario::TraceTick;
use crate::tests::simulation::{Checked, Coverage, Plan};

/// Two players whose feet are this near stand on one point.
const STACKED_M: f32 = 0.2;
/// A spawn point with nobody this near to it is plainly free.
const FREE_M: f32 = 0.6;

pub(super) struct Spawns;

impl Invariant for Spawns {
    fn check(&mut self, plan: &Plan, _: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked {
        let has_respawned = |id| tick.has_event("spawned", id) && !tick.has_event("joined", id);
        for player in tick.players.iter().filter(|player| has_respawned(player.id)) {
            coverage.count("a respawn");
            // A player whom the level kills in this tick was alive when an earlier player's point was chosen.
            let others = tick
                .players
                .iter()
                .filter(|other| other.id != player.id && (other.alive || tick.has_event("died", other.id)));
            let is_anyone_within =
                |metres: f32, point| others.clone().any(|other| other.position.distance(point) < metres);
            let is_own = |team: u8| plan.room.teams != 2 || player.team == Some(team);
            let spawns = (0..).zip(&plan.level.spawns).filter(|&(team, _)| is_own(team)).flat_map(|(_, spawns)| spawns);
            let is_fixed_point =
                spawns.clone().any(|spawn| spawn.mover.is_none() && spawn.home.distance(player.position) < 0.01);
            let free = spawns.filter(|spawn| spawn.mover.is_none()).find(|spawn| !is_anyone_within(FREE_M, spawn.home));
            if let Some(free) = free.filter(|_| is_fixed_point && is_anyone_within(STACKED_M, player.position)) {
                return Err(format!("{} respawned on another player, though {} was free", player.name, free.home));
            }
        }
        Ok(())
    }
}
