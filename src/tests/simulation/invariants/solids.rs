//! Nothing passes through a solid or ends inside one, and no damage passes through one. A pickup stays on its deck.
//!
//! A path is tested against a mover in the mover's own space, in which the mover is still. Lengths are in metres.

use std::collections::BTreeMap;

use glam::Vec3;

use super::Invariant;
use crate::tests::scenario::{Solid, TraceTick};
use crate::tests::simulation::{Checked, Coverage, Plan};

/// The heights above the feet of two points on the axis of a player's collider, standing or crouched.
const AXIS_HEIGHTS_M: [f32; 2] = [0.4, 0.9];
/// The axis is 0.4 m from the collider's surface. It can be nearer to a face's plane at a corner, or in a squeeze.
const MIN_AXIS_GAP_M: f32 = 0.1;
/// The trace is rounded to millimetres, so a point that is less deep than this counts as on the surface.
const SKIN_M: f32 = 0.01;
/// A projectile that bounces follows a bent path, so the straight line between two steps may cut a corner by this much.
const CORNER_CUT_M: f32 = 0.04;

/// A position, and the offsets of the movers at that moment.
#[derive(Clone, Copy)]
struct Moment<'a> {
    point: Vec3,
    movers: &'a [Vec3],
}

#[derive(Default)]
pub(super) struct Solids {
    /// The start of each projectile's last step, with the movers' offsets then, by shooter, shot and pellet.
    flights: BTreeMap<(u16, u64, u8), (Vec3, Vec<Vec3>)>,
}

/// Returns each solid at its home, with the way to turn a moment into a point in that solid's own space.
fn solids_of(plan: &Plan) -> impl Iterator<Item = (Solid, impl Fn(Moment<'_>) -> Option<Vec3>)> {
    let fixed = plan.level.solids.iter().map(|&solid| (solid, None));
    let moving = plan.level.movers.iter().enumerate().map(|(number, mover)| (mover.solid, Some(number)));
    fixed.chain(moving).map(|(solid, mover): (Solid, Option<usize>)| {
        (solid, move |at: Moment<'_>| {
            Some(at.point - *mover.map_or(Some(&Vec3::ZERO), |number| at.movers.get(number))?)
        })
    })
}

/// Fails if `at` is nearer than `min_gap` to a solid. A mover that `at` has no offset for is left out.
fn check_outside(plan: &Plan, what: &str, at: Moment<'_>, min_gap: f32) -> Checked {
    match solids_of(plan).find(|(solid, local)| local(at).is_some_and(|point| solid.gap(point) < min_gap)) {
        Some((solid, _)) => {
            Err(format!("{what} at {} is inside {solid:?}, with the movers at {:?}", at.point, at.movers))
        }
        None => Ok(()),
    }
}

/// Fails if the straight path from `from` to `to` goes more than `depth` into a solid.
fn check_clear(plan: &Plan, what: &str, from: Moment<'_>, to: Moment<'_>, depth: f32) -> Checked {
    for (solid, local) in solids_of(plan) {
        if local(from).zip(local(to)).is_some_and(|(from, to)| solid.length_inside(from, to, depth) > 0.0) {
            let (from, movers, to) = (from.point, to.movers, to.point);
            return Err(format!("{what} went from {from} to {to} through {solid:?}, with the movers at {movers:?}"));
        }
    }
    Ok(())
}

fn is_beside_a_mover(plan: &Plan, at: Moment<'_>) -> bool {
    plan.level.movers.iter().zip(at.movers).any(|(mover, &offset)| mover.solid.gap(at.point - offset) < 0.5)
}

impl Invariant for Solids {
    fn check(&mut self, plan: &Plan, previous: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked {
        check_players(plan, previous, tick, coverage)?;
        check_entities(plan, tick)?;
        for step in &tick.projectiles {
            let what = format!("the projectile {} of player {}", step.shot, step.player);
            let at = Moment { point: step.from, movers: &step.movers };
            let key = (step.player, step.shot, step.pellet);
            // A muzzle can be inside a door that the shooter has just heard of, so a flight is checked once it is
            // clear.
            if let Some((point, movers)) = self.flights.get(&key) {
                check_outside(plan, &what, at, -SKIN_M)?;
                check_clear(plan, &what, Moment { point: *point, movers }, at, CORNER_CUT_M)?;
            }
            if self.flights.contains_key(&key) || check_outside(plan, &what, at, SKIN_M).is_ok() {
                self.flights.insert(key, (step.from, step.movers.clone()));
            }
            if is_beside_a_mover(plan, at) {
                coverage.count("a projectile beside a mover");
            }
        }
        for blast in tick.events_of("blast") {
            let key = (blast.player.unwrap(), blast.shot.unwrap(), blast.pellet);
            if let Some((point, movers)) = self.flights.get(&key) {
                let what = format!("the blast of shot {} of player {}", key.1, key.0);
                let at = Moment { point: blast.position, movers: &blast.movers };
                check_clear(plan, &what, Moment { point: *point, movers }, at, CORNER_CUT_M)?;
            }
        }
        // A projectile's last step takes time, so the steps above have checked it.
        for hit in tick.hits().filter(|hit| hit.cause != "projectile") {
            coverage.count("a hit");
            let [from, to] = [hit.from, hit.to.unwrap()].map(|point| Moment { point, movers: &hit.movers });
            let what = format!("the damage of shot {} of player {}", hit.shot.unwrap(), hit.player.unwrap());
            if check_outside(plan, &what, from, -SKIN_M).is_ok() {
                check_clear(plan, &what, from, to, SKIN_M)?;
            }
        }
        Ok(())
    }
}

fn check_players(plan: &Plan, previous: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked {
    // A player whose inputs are late has yet to meet the movers of the room's tick.
    let moment_of = |tick, id: u16, height: f32| {
        let tick: &TraceTick = tick;
        let player = tick.player(id).filter(|player| player.alive)?;
        let movers = if player.input_tick == Some(tick.tick) { &tick.movers[..] } else { &[] };
        let may_be_shifted =
            movers.is_empty() && plan.level.movers.iter().any(|mover| mover.path().gap(player.position) < 6.0);
        (!may_be_shifted).then_some(Moment { point: player.position + Vec3::Y * height, movers })
    };
    for player in &tick.players {
        let has_jumped = tick.has_event("spawned", player.id) || tick.has_event("teleported", player.id);
        for height in AXIS_HEIGHTS_M {
            let Some(at) = moment_of(tick, player.id, height) else { continue };
            check_outside(plan, &player.name, at, MIN_AXIS_GAP_M)?;
            if let Some(from) = moment_of(previous, player.id, height).filter(|_| !has_jumped) {
                check_clear(plan, &player.name, from, at, SKIN_M)?;
            }
            if is_beside_a_mover(plan, at) {
                coverage.count("a player beside a mover");
            }
        }
    }
    Ok(())
}

fn check_entities(plan: &Plan, tick: &TraceTick) -> Checked {
    for entity in &tick.entities {
        if entity.kind == "pickup" {
            let expected = plan.level.pickups[entity.state[0] as usize].among(&tick.movers);
            if entity.position.distance(expected) > SKIN_M {
                return Err(format!("a pickup is at {}, and its place is at {expected}", entity.position));
            }
        }
    }
    Ok(())
}

/// Fails if `point` is inside a solid while the movers are at the offsets `movers`.
pub(super) fn check_point(plan: &Plan, what: &str, point: Vec3, movers: &[Vec3]) -> Checked {
    check_outside(plan, what, Moment { point, movers }, -SKIN_M)
}
