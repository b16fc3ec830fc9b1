//! Checks that a platform in steady motion is like one at rest. The same bots make the same random moves on both, and
//! every player, flag and pickup must be at the same place on the deck in every tick, and take the same damage.
//!
//! The blasts come from a hitscan weapon. A projectile flies along the aim and takes none of the deck's speed, so it
//! lands elsewhere. A grenade is therefore checked only for lying still on the deck once it has come to rest.

use glam::Vec3;
use serde_json::{Value, json};

use super::bots::draw_buttons;
use super::config::MovementPlan;
use super::dice::{Dice, to_toml, vector};
use super::{Checked, Coverage};
use crate::tests::scenario::{Match, Player, Scenario, Solid, TraceTick};

pub(super) const SITUATIONS: [&str; 4] = [
    "a jump over a moving deck",
    "a blast on a moving deck",
    "a flag lying on a moving deck",
    "a grenade lying on a moving deck",
];
/// The two ways in which rounding ends a comparison early.
pub(super) const PARTINGS: [&str; 2] = ["a landing or a touch on one deck only", "a drift of 5 cm after a blast"];
const TOLERANCE_M: f32 = 0.05;
/// The most by which rounding to millimetres, here and in the trace, can move a player in one tick.
const ROUNDING_M: f32 = 0.004;
/// A player within this distance of a grenade may have kicked it.
const KICK_M: f32 = 1.0;
/// Nothing happens until the bots' inputs have caught up with the room.
const START_S: f32 = 1.0;
const DURATION_S: f32 = 5.0;
/// A point this far away is in the same direction from everywhere on the deck's path.
const FAR_M: f32 = 500_000.0;

/// Returns the same game on a deck at rest and on a moving deck.
pub(super) fn draw(dice: &mut Dice, seed: u64) -> [Scenario; 2] {
    let velocity = match dice.whole(0..3) {
        0 => Vec3::Y * dice.number(1.0..10.0) * dice.pick(&[-1.0, 1.0]),
        1 => dice.offset(10.0),
        _ => dice.offset(10.0).with_y(dice.number(-8.0..8.0)),
    };
    let splash = json!({"radius": dice.number(2.0..5.0), "knockback": dice.number(2.0..10.0)});
    let mut room = json!({
        "mode": "ctf",
        "health": 1_000_000,
        "flags": [[30, 0, 30], [0, 0, 0]],
        "team_spawns": [[[0, 0, 0]], [[1.5, 0, 1]]],
        "movement": MovementPlan::draw(dice).keys,
        "weapon": [
            {"name": "blaster", "damage": 50, "cooldown_ms": 300, "splash": splash},
            {"name": "grenade", "projectile": {"speed": 2, "gravity": 14, "bounce": 0.1, "fuse_ms": 3500, "bounce_off_players": true}},
        ],
        "node": {
            "deck": {
                "kind": "lift", "min": [-150, -0.3, -150], "max": [150, 0, 150], "wait_ms": 0,
                "travel": vector(velocity * 10.0), "speed": velocity.length().max(0.1),
            },
            "medkit": {"kind": "pickup", "at": [-30, 0.5, 30], "health": 25},
        },
    });
    let script = draw_script(dice);
    let floor = [Solid::cuboid([-1.0, -201.0, -1.0], [1.0, -200.0, 1.0])];
    let moving = Scenario { seed, ..Scenario::new(&floor, to_toml(&room), &script) };
    room["node"]["deck"]["trigger"] = "rules".into();
    [Scenario { room: to_toml(&room), ..moving.clone() }, moving]
}

/// Returns the script of a rider who takes the enemy's flag, moves and fires at random and then leaves, and of a
/// witness who stands nearby and drops one grenade.
fn draw_script(dice: &mut Dice) -> String {
    let mut changes = Vec::new();
    let mut time_s = START_S;
    while time_s < DURATION_S {
        changes.push(json!({
            "time_s": time_s,
            "walk": dice.maybe(0.5, |dice| [0; 2].map(|_| dice.number(-1.0..1.0))),
            "hold": dice.maybe(0.6, draw_buttons),
            "look_at": vector(dice.offset(1.0).with_y(-1.0) * FAR_M),
            "fire": dice.chance(0.3).then_some(true),
        }));
        time_s += dice.number(0.05..0.5);
    }
    let link = json!({"rtt_ms": dice.whole(0..120)});
    let rider = json!({"name": "rider", "move": "manual", "link": link, "leave_s": DURATION_S - 0.7, "at": changes});
    let throw = json!({"time_s": START_S, "look_at": [FAR_M, -FAR_M, 0], "fire": true});
    let witness: Value = json!({"name": "witness", "move": "manual", "weapon": "grenade", "link": link, "at": [throw]});
    format!("duration_s = {DURATION_S}\n\n[[bot]]\n{}\n[[bot]]\n{}", to_toml(&rider), to_toml(&witness))
}

/// Compares the match on the moving deck with the match on the deck at rest.
pub(super) fn compare(at_rest: &Match, moving: &Match, coverage: &mut Coverage) -> Checked {
    let mut errors = [Vec3::ZERO; 2];
    let mut has_blast = false;
    let mut has_only_drifted = true;
    for (still, tick) in at_rest.ticks.iter().zip(&moving.ticks).filter(|(_, tick)| tick.time_s >= START_S.into()) {
        has_blast |= tick.events_of("blast").next().is_some();
        for (expected, player) in still.players.iter().zip(&tick.players) {
            let error = player.position - tick.movers[0] - expected.position;
            let earlier_error = std::mem::replace(&mut errors[usize::from(player.id)], error);
            // A blast's push can round to the next millimetre a tick, and then an error grows slowly.
            has_only_drifted &= error.length() < earlier_error.length() + ROUNDING_M;
        }
        let has_drifted = errors.iter().any(|error| error.length() > TOLERANCE_M - ROUNDING_M);
        let partings = [!has_drifted && crosses_a_threshold_on_one_deck(still, tick), has_drifted && has_blast]
            .map(|has_parted| has_parted && has_only_drifted);
        if let Some(parting) = partings.iter().position(|&has_parted| has_parted) {
            coverage.count(PARTINGS[parting]);
            break;
        }
        compare_tick(still, tick, coverage).map_err(|problem| format!("in tick {}, {problem}", tick.tick))?;
    }
    check_resting_grenade(moving, coverage)
}

/// Checks that the grenade lies still on the deck for the last half second of its fuse, unless a player comes near.
fn check_resting_grenade(moving: &Match, coverage: &mut Coverage) -> Checked {
    let steps = moving.ticks.iter().rev().flat_map(|tick| tick.projectiles.iter().rev().map(move |step| (tick, step)));
    let mut on_deck = Vec::new();
    for (tick, step) in steps.take(30) {
        let position = step.from - step.movers[0];
        let is_near = |player: &Player| (player.position - tick.movers[0]).distance(position) < KICK_M;
        if tick.players.iter().any(is_near) && position.y.abs() <= TOLERANCE_M {
            return Ok(());
        }
        on_deck.push(position);
    }
    if let [last, .., earlier] = on_deck[..] {
        coverage.count("a grenade lying on a moving deck");
        if last.distance(earlier) > TOLERANCE_M || last.y.abs() > TOLERANCE_M {
            return Err(format!("a grenade that should lie still went from {earlier} to {last} on the deck"));
        }
    }
    Ok(())
}

/// Returns whether a player lands, or just touches the flag, on one deck only. A millimetre can decide that, and from
/// then on the same inputs rightly do different things.
fn crosses_a_threshold_on_one_deck(still: &TraceTick, tick: &TraceTick) -> bool {
    let returns = |tick: &TraceTick| tick.events_of("flag_returned").filter(|event| event.player.is_some()).count();
    still.players.iter().zip(&tick.players).any(|(a, b)| a.grounded != b.grounded) || returns(still) != returns(tick)
}

fn compare_tick(still: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked {
    let compare = |what: &str, expected: Vec3, position: Vec3| match position - tick.movers[0] {
        on_deck if on_deck.distance(expected) <= TOLERANCE_M => Ok(()),
        on_deck => Err(format!("{what} is at {on_deck} on the moving deck, and at {expected} on the deck at rest")),
    };
    for (expected, player) in still.players.iter().zip(&tick.players) {
        compare(&player.name, expected.position, player.position)?;
        if !player.grounded {
            coverage.count("a jump over a moving deck");
        }
    }
    for (expected, entity) in still.entities.iter().zip(&tick.entities) {
        compare(&format!("a {}", entity.kind), expected.position, entity.position)?;
        if entity.kind == "flag" && entity.state[0] == 2 {
            coverage.count("a flag lying on a moving deck");
        }
    }
    // A distance that differs by a few millimetres can change the rounded damage by 1.
    for victim in &tick.players {
        let [expected, damage] = [still, tick]
            .map(|tick| tick.hits().filter(|hit| hit.victim == Some(victim.id)).map(|hit| hit.damage).sum::<u32>());
        if damage.abs_diff(expected) > 1 {
            return Err(format!("{} takes {damage} damage on the moving deck, and {expected} at rest", victim.name));
        }
        if damage > 0 {
            coverage.count("a blast on a moving deck");
        }
    }
    Ok(())
}
