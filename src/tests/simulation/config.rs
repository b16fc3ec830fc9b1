//! Draws a room's config, with a random subset of the arena's features.

use serde_json::{Value, json};

use super::dice::{Dice, to_toml, vector};
use super::level::{LevelPlan, Place};

/// The config, and the facts about it that the invariants need.
pub(super) struct RoomPlan {
    pub(super) toml: String,
    pub(super) is_ctf: bool,
    pub(super) teams: u8,
    pub(super) has_friendly_fire: bool,
    pub(super) can_change_teams: bool,
    /// How long a dropped flag may lie.
    pub(super) return_ms: u32,
    pub(super) movement: MovementPlan,
    pub(super) weapons: Vec<WeaponPlan>,
    pub(super) classes: Vec<&'static str>,
}

/// A `movement` table, and its speeds in metres a second.
pub(super) struct MovementPlan {
    pub(super) keys: Value,
    /// The highest speed on foot.
    pub(super) walk_speed: f32,
    /// A dash's speed and its duration in ticks, or zeros if players cannot dash.
    pub(super) dash: (f32, u32),
}

pub(super) struct WeaponPlan {
    pub(super) name: &'static str,
    keys: Value,
    /// The speed that a blast adds at its centre, or 0.
    pub(super) knockback: f32,
    pub(super) splash_radius: f32,
    pub(super) pellets: u8,
    /// The longest that a shot can fly, in seconds. It is 0 for a weapon that fires no projectile.
    pub(super) longest_flight_s: f64,
    pub(super) bounces_off_players: bool,
}

impl MovementPlan {
    pub(super) fn draw(dice: &mut Dice) -> MovementPlan {
        let speed = dice.number(4.0..8.0);
        let sprint_speed = dice.maybe(0.4, |dice| speed + dice.number(1.0..3.0));
        let dash = dice.maybe(0.7, |dice| (dice.number(14.0..22.0), dice.whole(100..300)));
        let cooldown_ms = dice.whole(900..1500);
        let keys = json!({
            "speed": speed,
            "sprint_speed": sprint_speed,
            "jump_speed": dice.number(5.0..9.0),
            "gravity": dice.number(14.0..28.0),
            "acceleration": dice.maybe(0.4, |dice| dice.number(20.0..80.0)),
            "friction": dice.maybe(0.3, |dice| dice.number(20.0..60.0)),
            "air_acceleration": dice.maybe(0.4, |dice| dice.number(2.0..30.0)),
            "air_jumps": dice.maybe(0.3, |dice| dice.whole(1..3)),
            "early_jump_ms": dice.maybe(0.3, |dice| dice.whole(50..200)),
            "late_jump_ms": dice.maybe(0.3, |dice| dice.whole(50..200)),
            "dash": dash.map(|(speed, ms)| json!({"speed": speed, "duration_ms": ms, "cooldown_ms": cooldown_ms})),
        });
        let dash = dash.map_or((0.0, 0), |(speed, ms)| (speed, ms.div_ceil(16)));
        MovementPlan { keys, walk_speed: sprint_speed.unwrap_or(speed), dash }
    }
}

impl WeaponPlan {
    fn draw(dice: &mut Dice, name: &'static str) -> WeaponPlan {
        let has_splash = ["rocket", "grenade", "blaster"].contains(&name);
        let splash_radius = if has_splash { dice.number(1.5..5.0) } else { 0.0 };
        let knockback = if has_splash && dice.chance(0.7) { dice.number(3.0..14.0) } else { 0.0 };
        let bounces_off_players = name == "grenade" && dice.chance(0.5);
        let projectile = match name {
            "rocket" | "nails" => json!({"speed": dice.number(12.0..60.0), "gravity": dice.pick(&[0, 0, 5])}),
            "grenade" => json!({
                "speed": dice.number(3.0..15.0),
                "gravity": 14,
                "bounce": dice.number(0.0..0.8),
                "fuse_ms": dice.maybe(0.85, |dice| dice.whole(600..3000)),
                "bounce_off_players": bounces_off_players,
            }),
            _ => Value::Null,
        };
        let number = |key: &str| projectile[key].as_f64();
        let longest_flight_s = match (number("speed"), number("fuse_ms")) {
            (None, _) => 0.0,
            (_, Some(fuse_ms)) => fuse_ms / 1000.0,
            _ if name == "grenade" => 30.0,
            // A shot that gravity slows has its launch speed again once it has fallen back.
            (Some(speed), None) => 100.0 / speed + if number("gravity") == Some(0.0) { 0.0 } else { 2.0 * speed / 5.0 },
        };
        let pellets = if name == "shotgun" { 5 } else { 1 };
        let magazine = dice.maybe(0.3, |dice| dice.whole(2..12));
        let keys = json!({
            "name": name,
            "damage": dice.whole(10..70),
            "range": match name { "knife" => 2, "grenade" => 30, _ => 100 },
            "cooldown_ms": if has_splash { dice.whole(300..900) } else { dice.whole(100..500) },
            "own_cooldown": dice.chance(0.2),
            "switch_ms": dice.pick(&[0, 0, 200]),
            "magazine": magazine,
            "reload_ms": magazine.map(|_| dice.whole(200..1000)),
            "pellets": pellets,
            "spread_degrees": if name == "shotgun" { 6 } else { 0 },
            "bloom": (name == "rifle" && dice.chance(0.5)).then(|| json!({"shot_degrees": 0.5, "moving_degrees": 1})),
            "recoil": (name == "rifle" && dice.chance(0.5)).then(|| json!({"pattern": [[0, 1], [0.5, 1]]})),
            "sights": (name == "rifle" && dice.chance(0.5)).then(|| json!({})),
            "melee": (name == "knife").then(|| json!({"arc_degrees": 70})),
            "projectile": projectile,
            "splash": has_splash.then(|| json!({"radius": splash_radius, "knockback": knockback, "self_share": 0.3})),
        });
        WeaponPlan { name, pellets, longest_flight_s, keys, knockback, splash_radius, bounces_off_players }
    }
}

impl RoomPlan {
    pub(super) fn draw(dice: &mut Dice, level: &LevelPlan) -> RoomPlan {
        let is_ctf = dice.chance(0.6);
        let teams = if is_ctf { 2 } else { dice.pick(&[0, 2, 2, 3]) };
        let has_friendly_fire = teams > 0 && dice.chance(0.3);
        let can_change_teams = teams > 0 && dice.chance(0.7);
        let return_ms = dice.whole(1500..8000);
        let movement = MovementPlan::draw(dice);
        let mut names = vec!["rifle", "shotgun", "knife", "nails", "blaster", "rocket", "grenade"];
        let mut chosen = vec![names.remove(dice.whole(5..7) as usize)];
        chosen.extend((0..dice.whole(1..4)).map(|_| dice.take(&mut names)));
        let weapons = Vec::from_iter(chosen.into_iter().map(|name| WeaponPlan::draw(dice, name)));
        let classes = if dice.chance(0.3) { vec!["light", "heavy"] } else { Vec::new() };
        let time_limit_s = dice.maybe(0.15, |dice| dice.whole(4..9));
        let places = |places: &[Place]| Value::from_iter(places.iter().map(|place| vector(place.home)));
        let keys = json!({
            "mode": if is_ctf { "ctf" } else { "arena" },
            "teams": teams,
            "flags": is_ctf.then(|| places(&level.stands)),
            "return_ms": is_ctf.then_some(return_ms),
            "spawns": (teams != 2).then(|| places(&level.spawns.concat())),
            "team_spawns": (teams == 2).then(|| level.spawns.each_ref().map(|spawns| places(spawns))),
            "friendly_fire": has_friendly_fire,
            "change_teams": can_change_teams,
            "balance_teams": teams > 0 && dice.chance(0.4),
            "health": dice.pick(&[60, 100, 300]),
            "armour": dice.pick(&[0, 0, 50]),
            "respawn_ms": dice.whole(100..1500),
            "time_limit_s": time_limit_s,
            "intermission_s": time_limit_s.map(|_| 1),
            "max_rewind_ms": dice.maybe(0.3, |dice| dice.whole(0..600)),
            "cover_limit_ms": dice.maybe(0.2, |dice| dice.whole(50..200)),
            "shots_outlive_shooter": dice.chance(0.3),
            "killcam_ms": dice.maybe(0.2, |_| 1000),
            "fill_with_bots": dice.maybe(0.1, |dice| dice.whole(4..8)),
            "visibility": dice.maybe(0.25, |dice| json!({"earshot": dice.whole(0..5)})),
            "movement": movement.keys,
            "class": (!classes.is_empty()).then(|| json!({"light": {"health": 50}, "heavy": {"health": 200, "armour": 50}})),
            "weapon": Value::from_iter(weapons.iter().map(|weapon| weapon.keys.clone())),
            "node": level.nodes,
        });
        let toml = to_toml(&keys);
        RoomPlan { toml, is_ctf, teams, has_friendly_fire, can_change_teams, return_ms, movement, weapons, classes }
    }

    pub(super) fn weapon(&self, name: &str) -> &WeaponPlan {
        self.weapons.iter().find(|weapon| weapon.name == name).expect("the room has the weapon")
    }
}
