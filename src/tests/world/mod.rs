//! Tests of the places where two of the arena's features meet, such as a rocket and a rising lift. Each is written as a
//! user would report it: a level, a config and a script of manual bots, with the result read from the trace.

mod bots;
mod flags;
mod manual_bots;
mod movers;
mod placement;
mod scoring;
mod spawns;
mod weapons;

use glam::Vec3;

use super::scenario::{Match, Scenario, Solid, TraceTick};

/// Returns a floor that is 60 m square, with its top at the height 0.
fn floor() -> Solid {
    Solid::cuboid([-30.0, -1.0, -30.0], [30.0, 0.0, 30.0])
}

/// Returns the `[[bot]]` table of a manual bot, on a link of 80 ms. `changes` holds the keys of one `[[bot.at]]` table
/// in each line.
fn manual(name: &str, changes: &str) -> String {
    let tables = changes.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| format!("{{ {line} }},\n"));
    format!(
        "[[bot]]\nname = '{name}'\nmove = 'manual'\nlink = {{ rtt_ms = 80 }}\nat = [\n{}]\n",
        String::from_iter(tables)
    )
}

/// Returns a scenario in which `bots` play for `seconds`. They join in order, so they take the spawns in order.
fn scenario(solids: &[Solid], room: &str, seconds: f32, bots: &[String]) -> Scenario {
    Scenario::new(solids, room, format!("duration_s = {seconds}\n{}", bots.concat()))
}

/// Plays the `scenario` that these arguments describe.
fn play(solids: &[Solid], room: &str, seconds: f32, bots: &[String]) -> Match {
    scenario(solids, room, seconds, bots).play()
}

#[track_caller]
fn assert_near(actual: Vec3, expected: impl Into<Vec3>, tolerance_m: f32) {
    let expected = expected.into();
    assert!(actual.distance(expected) <= tolerance_m, "{actual} is not within {tolerance_m} m of {expected}");
}
