//! Each shot gets its verdicts once, an undisturbed player has no corrections, and the recording replays with no
//! difference.

use std::collections::{BTreeMap, BTreeSet};

use super::Invariant;
use crate::tests::scenario::{Match, Run, TraceTick};
use crate::tests::simulation::{Checked, Coverage, Plan};

#[derive(Default)]
pub(super) struct Verdicts {
    /// The tick by which each pellet must have a verdict, by shooter, shot and pellet.
    unanswered: BTreeMap<(u16, u64, u8), u64>,
    fired: BTreeSet<(u16, u64)>,
    /// The shooter, shot, pellet and number within the pellet of each verdict so far.
    given: BTreeSet<(u16, u64, u8, u16)>,
}

impl Invariant for Verdicts {
    fn check(&mut self, plan: &Plan, _: &TraceTick, tick: &TraceTick, _: &mut Coverage) -> Checked {
        for shot in tick.events_of("shot") {
            let key = (shot.player.unwrap(), shot.shot.unwrap());
            if !self.fired.insert(key) {
                return Err(format!("the shot {key:?} was fired twice"));
            }
            let weapon = plan.room.weapon(&shot.weapon);
            let flight_ticks = if shot.refused.is_none() { (60.0 * weapon.longest_flight_s).ceil() as u64 } else { 0 };
            self.unanswered
                .extend((0..weapon.pellets).map(|pellet| ((key.0, key.1, pellet), tick.tick + flight_ticks)));
        }
        for verdict in tick.events_of("verdict") {
            let key = (verdict.player.unwrap(), verdict.shot.unwrap());
            self.unanswered.remove(&(key.0, key.1, verdict.pellet));
            if !self.fired.contains(&key) || !self.given.insert((key.0, key.1, verdict.pellet, verdict.further)) {
                return Err(format!("the shot {key:?} has a verdict too many"));
            }
        }
        match self.unanswered.iter().find(|&(_, &deadline)| deadline <= tick.tick) {
            Some((key, _)) => Err(format!("the pellet {key:?} has no verdict")),
            None => Ok(()),
        }
    }
}

pub(super) fn check_replay(played: &Match) -> Checked {
    let replay = &played.replay;
    if replay.differences.count + replay.unchecked.count > 0 || replay.is_damaged() || replay.not_reviewed.is_some() {
        return Err(format!("the recording does not replay:\n{replay}"));
    }
    Ok(())
}

/// Checks what each bot's own client reports.
pub(super) fn check_bots(plan: &Plan, run: &Run, coverage: &mut Coverage) -> Checked {
    if let Some(failure) = run.bots.failures().first() {
        return Err(failure.clone());
    }
    for bot in &plan.bots {
        let is_undisturbed =
            bot.has_steady_link && run.matches.len() == 1 && is_undisturbed(plan, &run.matches[0], &bot.name);
        if is_undisturbed {
            coverage.count("an undisturbed player");
        }
        for (field, must_be_zero) in
            [("doubled", true), ("unanswered", bot.stays_connected), ("corrections", is_undisturbed)]
        {
            let count = run.bots.get(&bot.name, field).ok_or(format!("{} reports no {field}", bot.name))?;
            if must_be_zero && count > 0.0 {
                return Err(format!("{} reports {count} {field}", bot.name));
            }
        }
    }
    Ok(())
}

/// Returns whether nothing that its client could not predict ever happened to the player called `name`.
fn is_undisturbed(plan: &Plan, played: &Match, name: &str) -> bool {
    let has_triggered_movers = plan.level.movers.iter().any(|mover| !mover.is_timed);
    let is_disturbed_in = |tick: &TraceTick| {
        let Some(player) = tick.players.iter().find(|player| player.name == name) else { return false };
        let id = player.id;
        let is_near_a_triggered_mover =
            plan.level.movers.iter().any(|mover| !mover.is_timed && mover.path().gap(player.position) < 4.0);
        // The client predicts its own blast against the level and the timed movers, but not against players.
        let may_mispredict_a_blast = tick.events_of("shot").filter(|shot| shot.player == Some(id)).any(|shot| {
            let weapon = plan.room.weapon(&shot.weapon);
            weapon.knockback > 0.0 && (has_triggered_movers || weapon.bounces_off_players)
        });
        let meets_a_player = |verdict: &&crate::tests::scenario::Event| match verdict.victim {
            Some(victim) if verdict.player == Some(id) => victim != id || verdict.push != glam::Vec3::ZERO,
            victim => victim == Some(id),
        };
        !player.alive
            || is_near_a_triggered_mover
            || may_mispredict_a_blast
            || tick.events_of("verdict").any(|verdict| meets_a_player(&verdict))
            || ["picked_up", "damage", "team_changed"].iter().any(|kind| tick.has_event(kind, id))
    };
    !played.ticks.iter().any(is_disturbed_in)
}
