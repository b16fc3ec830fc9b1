//! Draws a bot script: a few bots on random links, which play, press everything, freeze, drop out, rejoin and change
//! teams.

use glam::Vec3;
use serde_json::{Value, json};

use super::config::RoomPlan;
use super::dice::{Dice, to_toml, vector};
use super::level::{HALF_WIDTH_M, LevelPlan};

const DURATION_S: f32 = 12.0;
pub(super) const BUTTONS: [&str; 7] = ["jump", "crouch", "reload", "sprint", "dash", "sights", "own3"];

/// One bot's `[[bot]]` table.
pub(super) struct BotPlan {
    pub(super) name: String,
    keys: Value,
    /// Whether the bot's link never loses, reorders or holds up a packet.
    pub(super) has_steady_link: bool,
    /// Whether the bot keeps one connection until the script ends.
    pub(super) stays_connected: bool,
}

pub(super) fn draw(dice: &mut Dice, level: &LevelPlan, room: &RoomPlan) -> Vec<BotPlan> {
    // In a match with no fighting, players go undisturbed for long enough to show that they are never corrected.
    let is_peaceful = dice.chance(0.25);
    (0..dice.whole(2..6)).map(|number| draw_bot(dice, number, is_peaceful, level, room)).collect()
}

pub(super) fn script(bots: &[BotPlan]) -> String {
    let tables = bots.iter().map(|bot| format!("\n[[bot]]\n{}", to_toml(&bot.keys)));
    format!("duration_s = {DURATION_S}\n{}", String::from_iter(tables))
}

/// Returns a random set of buttons, in which jump and dash are the most likely.
pub(super) fn draw_buttons(dice: &mut Dice) -> Vec<&'static str> {
    BUTTONS
        .into_iter()
        .filter(|button| dice.chance(if ["jump", "dash"].contains(button) { 0.4 } else { 0.15 }))
        .collect()
}

fn draw_link(dice: &mut Dice, is_steady: bool) -> Value {
    let rtt_ms = dice.whole(0..250);
    if is_steady {
        return json!({"rtt_ms": rtt_ms});
    }
    let jitter_ms = dice.whole(0..1 + rtt_ms / 4);
    json!({"rtt_ms": rtt_ms, "jitter_ms": jitter_ms, "loss": dice.number(0.0..0.08), "duplicate": dice.number(0.0..0.03)})
}

fn draw_bot(dice: &mut Dice, number: u32, is_peaceful: bool, level: &LevelPlan, room: &RoomPlan) -> BotPlan {
    let movement = dice.pick(&["manual", "manual", "acrobat", "acrobat", "play"]);
    let has_steady_link = dice.chance(if is_peaceful { 0.8 } else { 0.4 });
    let mut changes = if movement == "manual" { draw_manual_controls(dice, is_peaceful, level) } else { Vec::new() };
    let mut add_change = |dice: &mut Dice, key: &str, value: Value| {
        changes.push(json!({"time_s": dice.number(0.5..DURATION_S - 1.0), key: value}));
    };
    for _ in 0..dice.whole(1..6) {
        let weapon = room.weapons[dice.whole(0..room.weapons.len() as u32) as usize].name;
        add_change(dice, "weapon", weapon.into());
    }
    if !room.classes.is_empty() {
        let class = dice.pick(&room.classes);
        add_change(dice, "class", class.into());
    }
    for team in (0..room.teams).filter(|_| room.can_change_teams && !is_peaceful) {
        add_change(dice, "ask_for_team", team.into());
    }
    let reconnects = !has_steady_link && dice.chance(0.4);
    let interruptions = [
        reconnects.then(|| ("reconnect_after_ms", dice.whole(0..1500).into())),
        (!has_steady_link && dice.chance(0.3)).then(|| ("freeze_ms", dice.whole(50..1200).into())),
        (!has_steady_link && dice.chance(0.3)).then(|| ("link", draw_link(dice, false))),
    ];
    for (key, value) in interruptions.into_iter().flatten() {
        add_change(dice, key, value);
    }
    changes.sort_by(|a, b| a["time_s"].as_f64().partial_cmp(&b["time_s"].as_f64()).unwrap());

    // The first bot stays throughout, so that the room stays open.
    let leave_s = dice.maybe(if number == 0 { 0.0 } else { 0.25 }, |dice| dice.number(5.0..DURATION_S));
    let name = format!("bot{number}");
    let keys = json!({
        "name": name,
        "move": movement,
        "aim": if movement == "manual" || is_peaceful { "none" } else { "center" },
        "effects": dice.chance(0.5),
        "fps": dice.pick(&[60, 60, 60, 45, 90]),
        "link": draw_link(dice, has_steady_link),
        "join_s": dice.maybe(if number == 0 { 0.0 } else { 0.2 }, |dice| dice.number(0.5..4.0)),
        "leave_s": leave_s,
        "at": changes,
    });
    BotPlan { name, keys, has_steady_link, stays_connected: !reconnects && leave_s.is_none() }
}

/// Returns the `[[bot.at]]` tables of a manual bot that walks, presses buttons and fires at random, often at a mover.
fn draw_manual_controls(dice: &mut Dice, is_peaceful: bool, level: &LevelPlan) -> Vec<Value> {
    let mut changes = Vec::new();
    let mut time_s = 0.0;
    while time_s < DURATION_S {
        let target = match dice.maybe(if level.movers.is_empty() { 0.0 } else { 0.5 }, |dice| dice.pick(&level.movers))
        {
            Some(mover) => mover.solid.min.midpoint(mover.solid.max) + mover.travel * dice.number(0.0..1.0),
            None if dice.chance(0.3) => Vec3::NEG_Y * 50.0,
            None => dice.offset(HALF_WIDTH_M),
        };
        changes.push(json!({
            "time_s": time_s,
            "walk": dice.maybe(0.5, |dice| if dice.chance(0.15) { [0.0; 2] } else { [0; 2].map(|_| dice.number(-2.0..2.0)) }),
            "hold": dice.maybe(0.5, draw_buttons),
            "look_at": vector(target),
            "fire": (!is_peaceful && dice.chance(0.6)).then_some(true),
        }));
        time_s += dice.number(0.05..0.6);
    }
    changes
}
