//! Writes the notes and warnings that `tickback check` prints about an arena's settings.
//!
//! A note summarises what the settings amount to. A warning points out a setting that is valid, but that may not play
//! as its author expects. The arena's `configure` attaches both to the room's blueprint. A blueprint holds a room's
//! checked rules and level for one map.

use glam::Vec3;

use crate::arena::config::{TICKS_PER_MINUTE, Weapon};
use crate::arena::movement::class::Class;
use crate::arena::rules::Rules;
use crate::rewind::Hitbox;
use crate::time::TICK_RATE;

/// A hitbox may stick out of the collider by this much without a warning, to allow for rounding.
const PROTRUSION_TOLERANCE_M: f32 = 0.001;

/// Returns lines that describe each weapon's effective rate of fire, the classes, the level's devices (its trigger
/// volumes, lifts, doors and pickups), and the visibility settings.
pub(crate) fn notes(rules: &Rules) -> impl Iterator<Item = String> {
    let settings = rules.settings();
    let weapons = settings.weapon.iter().map(weapon_note);
    // A room that configures no classes has one implicit class, which gets no note.
    let configured_classes = rules.classes.iter().take(settings.class.iter().len());
    let classes = configured_classes.map(|class| class_note(rules, class));
    let devices = rules.data.devices.describe(settings);
    weapons.chain(classes).chain(devices).chain(visibility_note(rules))
}

fn weapon_note(weapon: &Weapon) -> String {
    format!("weapon {}: {:.0} shots a minute", weapon.name, effective_shots_per_minute(weapon))
}

fn class_note(rules: &Rules, class: &Class) -> String {
    let weapons: Vec<&str> = class.weapons.iter().map(|&number| rules.weapon(number).name.as_str()).collect();
    let Class { name, health, armour, movement, .. } = class;
    format!("class {name}: {health} health, {armour} armour, {} m/s, {}", movement.speed, weapons.join(", "))
}

/// Describes what players and spectators are sent, or returns `None` if the room sends hidden enemies too.
fn visibility_note(rules: &Rules) -> Option<String> {
    let settings = &rules.settings().visibility;
    if !settings.enabled {
        return None;
    }
    let spectators = match settings.spectator_team {
        Some(team) => format!("see what team {team} does"),
        None => format!("are {:.1} s behind", settings.spectator_delay_ticks() as f32 / TICK_RATE as f32),
    };
    Some(format!("visibility: hidden enemies are withheld beyond {} m, and spectators {spectators}", settings.earshot))
}

/// Returns the warnings about the weapons, the hitboxes and the size of the level, in that order.
pub(crate) fn warnings(rules: &Rules) -> impl Iterator<Item = String> {
    let mut warnings = Vec::new();
    for weapon in &rules.settings().weapon {
        warnings.extend(short_cooldown_warning(weapon));
        warnings.extend(projectile_limit_warning(rules, weapon));
    }
    for class in 0..rules.classes.len() as u8 {
        for crouched in [false, true] {
            let stance = rules.hitbox_set_of_player(class, crouched);
            for part in rules.hitboxes.parts(stance) {
                warnings.extend(protruding_hitbox_warning(rules, stance, part));
            }
        }
    }
    warnings.extend(small_level_warning(rules));
    warnings.into_iter()
}

/// Returns a warning if the level is narrower than a player is tall, which suggests that it was exported in the wrong
/// unit.
fn small_level_warning(rules: &Rules) -> Option<String> {
    let [min, max] = rules.level.bounds().map(Vec3::from);
    let across = (max - min).with_y(0.0).max_element();
    let height = rules.class(0).movement.height;
    (across < height)
        .then(|| format!("the level is {across:.2} m across, and a player is {height} m tall; export it in metres"))
}

/// Returns the rate of fire with the trigger held, which is at most one shot in each tick. A weapon's
/// `shots_per_minute` overrides its `cooldown_ms`.
fn effective_shots_per_minute(weapon: &Weapon) -> f64 {
    let by_cooldown = (60_000.0 / f64::from(weapon.cooldown_ms)).min(TICKS_PER_MINUTE.into());
    weapon.shots_per_minute.map_or(by_cooldown, f64::from)
}

/// Returns a warning if the weapon's cooldown is shorter than a tick, since the weapon cannot fire that fast.
///
/// A cooldown of 0 ms or 16 ms is how a config asks for a shot in every tick, so neither gives a warning.
fn short_cooldown_warning(weapon: &Weapon) -> Option<String> {
    let Weapon { name, cooldown_ms, .. } = weapon;
    (1..1000 / TICK_RATE).contains(cooldown_ms).then(|| {
        format!(
            "weapon {name} fires {TICKS_PER_MINUTE} shots a minute, which is one in each tick, though its cooldown_ms is \
             {cooldown_ms}; give it more pellets for more rounds"
        )
    })
}

/// Returns a warning if a player who holds the trigger of `weapon` can exceed the limit on projectiles in flight.
fn projectile_limit_warning(rules: &Rules, weapon: &Weapon) -> Option<String> {
    let ballistics = weapon.projectile?;
    let flight_s = ballistics.fuse_ms.map_or(weapon.range / ballistics.speed, |ms| ms as f32 / 1000.0);
    let in_the_air =
        (f64::from(flight_s) * effective_shots_per_minute(weapon) / 60.0).ceil() as usize * usize::from(weapon.pellets);
    let limit = rules.hit_parameters.max_projectiles_per_player;
    (in_the_air > limit).then(|| {
        format!(
            "weapon {} can have {in_the_air} projectiles in the air, and a player's shots past {limit} are void; \
             shorten its range, or raise its speed or cooldown_ms",
            weapon.name
        )
    })
}

/// Returns a warning if `part`, a hitbox of the hitbox set `stance` (one class, standing or crouched), sticks out of
/// the player's collider.
///
/// The collider is a capsule, but this test treats it as keeping its full width down to the feet.
fn protruding_hitbox_warning(rules: &Rules, stance: u8, part: &Hitbox) -> Option<String> {
    let (class, crouched) = rules.class_and_crouch(stance);
    let (a, b, radius) = part.shape.as_capsule();
    let Class { name, movement, .. } = rules.class(class);
    let class_suffix = if rules.classes.len() > 1 { format!(" of the class {name}") } else { String::new() };
    let axis_top = movement.collider_height(crouched) - movement.radius;
    let protrusion =
        |end: Vec3| (end.distance(Vec3::Y * end.y.min(axis_top)) + radius - movement.radius).max(radius - end.y);
    let metres = protrusion(a).max(protrusion(b));
    (metres > PROTRUSION_TOLERANCE_M).then(|| {
        format!(
            "the {} hitbox {}{class_suffix} reaches {:.1} cm outside the collider, so it can poke through a wall, \
             where it cannot be hit",
            if crouched { "crouching" } else { "standing" },
            part.name,
            metres * 100.0
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn warnings_for(settings: Value) -> Vec<String> {
        warnings(&Rules::for_test(settings)).collect()
    }

    #[test]
    fn the_defaults_give_no_warning() {
        assert_eq!(warnings_for(json!({})), [""; 0]);
    }

    #[test]
    fn the_notes_give_the_effective_rate_of_fire() {
        let weapons = [0, 10, 40, 75, 90, 100].map(|ms| json!({"name": format!("w{ms}"), "cooldown_ms": ms}));
        let settings = json!({"weapon": weapons});
        let rates = [(0, 3600), (10, 3600), (40, 1500), (75, 800), (90, 667), (100, 600)]
            .map(|(ms, rate)| format!("weapon w{ms}: {rate} shots a minute"));
        assert_eq!(notes(&Rules::for_test(settings.clone())).collect::<Vec<_>>(), rates);
        let [warning] = &warnings_for(settings)[..] else { panic!("there should be one warning") };
        assert!(warning.starts_with("weapon w10 fires 3600 shots a minute"), "{warning}");
    }

    #[test]
    fn a_hitbox_outside_the_collider_is_named_in_each_stance_and_direction() {
        let ball = |a: [f32; 3]| json!([{"name": "ball", "a": a, "radius": 0.2}]);
        let reach = |a| {
            let warnings = warnings_for(json!({"hitbox": {"standing": ball(a), "crouching": ball([0.0, 1.1, 0.0])}}));
            warnings.iter().map(|text| text[..text.find(" outside").unwrap()].to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(reach([0.0, 1.62, 0.0]), ["the standing hitbox ball reaches 2.0 cm"]);
        assert_eq!(reach([0.0, 1.0, -0.5]), ["the standing hitbox ball reaches 30.0 cm"]);
        assert_eq!(reach([0.0, 0.1, 0.0]), ["the standing hitbox ball reaches 10.0 cm"]);
        assert_eq!(reach([0.2, 0.2, 0.0]), [""; 0]);
        let [tall] = &warnings_for(json!({"hitbox": {"standing": ball([0.0, 1.6, 0.0])}}))[..] else {
            panic!("not one")
        };
        assert!(tall.starts_with("the crouching hitbox ball reaches 50.0 cm"), "{tall}");
    }

    #[test]
    fn a_weapon_that_can_exceed_a_players_projectile_limit_gives_a_warning() {
        let weapon = |range| json!({"weapon": [{"pellets": 32, "range": range, "projectile": {"speed": 20}}]});
        assert_eq!(warnings_for(weapon(100)), [""; 0]);
        assert!(warnings_for(weapon(200))[0].contains("3200 projectiles in the air, and a player's shots past 2048"));
    }
}
