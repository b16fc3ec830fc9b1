//! What must hold in every tick of every match, whatever was drawn.
//!
//! The invariants read only the plan, the trace and the reports that a user gets. They use none of the server's code,
//! so a fault in that code cannot hide itself.

mod flags;
mod netcode;
mod scores;
mod solids;
mod spawns;
mod speed;

use super::{Checked, Coverage, Plan};
use crate::tests::scenario::{Run, TraceTick};

/// The situations that a few dozen seeds must come to, or the invariant about each would check nothing.
pub(super) const SITUATIONS: [&str; 11] = [
    "a player beside a mover",
    "a projectile beside a mover",
    "a hit",
    "a player faster than a walk",
    "a kill",
    "a kill by the level after an attack",
    "a change of team",
    "a dropped flag",
    "a carrier's lost connection",
    "a respawn",
    "an undisturbed player",
];

/// A rule about one match, which sees the ticks in order.
trait Invariant {
    /// Checks `tick`. `previous` is the tick before, or the same tick as a match begins.
    fn check(&mut self, plan: &Plan, previous: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked;
}

/// Checks every invariant on the `run` of `plan`.
pub(super) fn check(plan: &Plan, run: &Run, coverage: &mut Coverage) -> Checked {
    if run.matches.is_empty() {
        return Err("no match was recorded".into());
    }
    for played in &run.matches {
        let mut scores = scores::Scores::default();
        let invariants: &mut [&mut dyn Invariant] = &mut [
            &mut solids::Solids::default(),
            &mut speed::Speed::default(),
            &mut flags::Flags::default(),
            &mut spawns::Spawns,
            &mut netcode::Verdicts::default(),
            &mut scores,
        ];
        let previous_ticks = played.ticks.first().into_iter().chain(&played.ticks);
        for (previous, tick) in previous_ticks.zip(&played.ticks) {
            let checked =
                invariants.iter_mut().try_for_each(|invariant| invariant.check(plan, previous, tick, coverage));
            checked.map_err(|problem| format!("in tick {}, {problem}", tick.tick))?;
        }
        scores.check_result(played)?;
        netcode::check_replay(played)?;
    }
    netcode::check_bots(plan, run, coverage)
}
