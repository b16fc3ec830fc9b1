//! Each flag is in exactly one place, and comes back into play within its time. The place is the flag's stand, the feet
//! of a living and connected enemy, or ground from which a player could fetch it. Lengths are in metres.

use glam::Vec3;

use super::{Invariant, solids};
use crate::tests::scenario::{Event, TraceTick};
use crate::tests::simulation::{Checked, Coverage, Plan};

const TOLERANCE_M: f32 = 0.01;
/// The heights of the foot of a flag's pole and of the point that players touch.
const POLE_HEIGHTS_M: [f32; 2] = [0.02, 0.78];

/// Where the events say that a flag is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Whereabouts {
    #[default]
    Home,
    Carried(u16),
    DroppedAt(u64),
}

#[derive(Default)]
pub(super) struct Flags([Whereabouts; 2]);

impl Flags {
    fn apply(&mut self, tick: u64, event: &Event) -> Checked {
        let Some(flag) =
            event.team.filter(|_| event.kind.starts_with("flag_")).map(|team| &mut self.0[usize::from(team)])
        else {
            return Ok(());
        };
        *flag = match (event.kind.as_str(), *flag, event.player) {
            ("flag_taken", Whereabouts::Home | Whereabouts::DroppedAt(_), Some(id)) => Whereabouts::Carried(id),
            ("flag_dropped", Whereabouts::Carried(carrier), Some(id)) if id == carrier => Whereabouts::DroppedAt(tick),
            ("flag_captured", Whereabouts::Carried(carrier), Some(id)) if id == carrier => Whereabouts::Home,
            ("flag_returned", Whereabouts::DroppedAt(_), _) => Whereabouts::Home,
            (kind, flag, player) => return Err(format!("a flag that is {flag:?} has the event {kind} by {player:?}")),
        };
        Ok(())
    }
}

impl Invariant for Flags {
    fn check(&mut self, plan: &Plan, previous: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked {
        if !plan.room.is_ctf {
            return Ok(());
        }
        if tick.entities.iter().filter(|entity| entity.kind == "flag").count() != 2 {
            return Err("there are not two flags".into());
        }
        let before = self.0;
        tick.events.iter().try_for_each(|event| self.apply(tick.tick, event))?;
        for (team, before) in (0..).zip(before) {
            if let Whereabouts::Carried(id) = before
                && tick.has_event("disconnected", id)
            {
                coverage.count("a carrier's lost connection");
                if !tick.has_event("flag_dropped", id) {
                    return Err(format!("player {id} has lost its connection, and keeps the flag of team {team}"));
                }
            }
            // A shot's damage comes after the tick's positions, so a flag that has changed hands is checked next time.
            if tick.events.iter().all(|event| !event.kind.starts_with("flag_") || event.team != Some(team)) {
                check_place(plan, previous, tick, team, before, coverage)?;
            }
        }
        Ok(())
    }
}

/// Checks that the flag of `team` is where its `whereabouts` say.
fn check_place(
    plan: &Plan,
    previous: &TraceTick,
    tick: &TraceTick,
    team: u8,
    whereabouts: Whereabouts,
    coverage: &mut Coverage,
) -> Checked {
    let flag = tick.flag(team);
    let (state, expected) = match whereabouts {
        Whereabouts::Home => ([0, 0], plan.level.stands[usize::from(team)].among(&tick.movers)),
        Whereabouts::Carried(id) => {
            let carrier = tick.player(id).filter(|player| player.alive && player.team != Some(team));
            ([1, id.into()], carrier.ok_or(format!("player {id} carries a flag, and is no living enemy"))?.position)
        }
        Whereabouts::DroppedAt(since) => {
            coverage.count("a dropped flag");
            if (tick.tick - since) * 1000 / 60 > u64::from(plan.room.return_ms) + 34 {
                return Err(format!("the flag of team {team} has lain since tick {since}"));
            }
            check_fetchable(plan, flag.position, tick)?;
            let ridden = place_on_deck(plan, previous, tick, team).filter(|_| tick.tick > since + 1);
            ([2, 0], ridden.unwrap_or(flag.position))
        }
    };
    if flag.state[..2] != state || flag.position.distance(expected) > TOLERANCE_M {
        return Err(format!("the flag of team {team} should be {whereabouts:?} at {expected}, and is {flag:?}"));
    }
    Ok(())
}

/// Fails if a flag that lies at `foot` is inside a solid or in lava.
fn check_fetchable(plan: &Plan, foot: Vec3, tick: &TraceTick) -> Checked {
    for point in POLE_HEIGHTS_M.map(|height| foot + Vec3::Y * height) {
        // A flag may stand under a low part of the level, where its carrier could crouch, or on the foot of a ramp.
        if point.y < foot.y + 0.1 || plan.level.solids.iter().all(|solid| solid.gap(point) > 0.0) {
            solids::check_point(plan, "a dropped flag", point, &tick.movers)?;
        }
        if plan.level.lava.iter().any(|lava| lava.gap(point) < 0.0) {
            return Err(format!("a dropped flag lies in lava at {foot}"));
        }
    }
    Ok(())
}

/// Returns where the flag of `team` must be in `tick`, if it lay on a mover in the `previous` tick and nothing else is
/// near enough to scrape it off.
fn place_on_deck(plan: &Plan, previous: &TraceTick, tick: &TraceTick, team: u8) -> Option<Vec3> {
    let foot = previous.flag(team).position;
    let movers = Vec::from_iter(
        plan.level.movers.iter().zip(&previous.movers).map(|(mover, &offset)| mover.solid.moved(offset)),
    );
    let under = movers
        .iter()
        .position(|deck| (foot.y - deck.max.y).abs() < TOLERANCE_M && deck.gap(foot - Vec3::Y * 0.05) < -0.02)?;
    let expected = foot + tick.movers[under] - previous.movers[under];
    let mut others = movers.iter().enumerate().filter(|&(number, _)| number != under).map(|(_, solid)| solid);
    let is_clear = others.all(|solid| solid.gap(expected) > 0.4)
        && plan.level.solids.iter().all(|solid| solid.gap(expected).min(solid.gap(foot)) > 0.05);
    is_clear.then_some(expected)
}
