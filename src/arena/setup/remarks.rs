//! What `check` says of settings that can be played, and may not play as they read.

use glam::Vec3;

use crate::arena::config::{TICKS_PER_MINUTE, Weapon};
use crate::arena::movement::class::Class;
use crate::arena::rules::Rules;
use crate::rewind::Hitbox;
use crate::time::TICK_RATE;

const ROUNDING_M: f32 = 0.001;

/// Each weapon's real rate of fire, and the classes, volumes, movers, pickups and visibility.
pub(crate) fn notes(rules: &Rules) -> impl Iterator<Item = String> {
    let note = |weapon: &Weapon| format!("weapon {}: {:.0} shots a minute", weapon.name, per_minute(weapon));
    let classes = rules.classes.iter().take(rules.settings().class.iter().len()).map(|class| {
        let weapons: Vec<&str> = class.weapons.iter().map(|&number| rules.weapon(number).name.as_str()).collect();
        let Class { name, health, armour, movement, .. } = class;
        format!("class {name}: {health} health, {armour} armour, {} m/s, {}", movement.speed, weapons.join(", "))
    });
    let devices = rules.data.devices.notes(rules.settings());
    rules.settings().weapon.iter().map(note).chain(classes).chain(devices).chain(visibility(rules))
}

fn visibility(rules: &Rules) -> Option<String> {
    let settings = Some(&rules.settings().visibility).filter(|it| it.enabled)?;
    let spectators = match settings.spectator_team {
        Some(team) => format!("see what team {team} does"),
        None => format!("are {:.1} s behind", settings.spectator_delay() as f32 / TICK_RATE as f32),
    };
    Some(format!("visibility: hidden enemies are withheld beyond {} m, and spectators {spectators}", settings.earshot))
}

pub(crate) fn warnings(rules: &Rules) -> impl Iterator<Item = String> {
    let weapons = rules.settings().weapon.iter().flat_map(|it| [too_fast(it), crowded_sky(rules, it)]);
    let stances = (0..rules.classes.len() as u8).flat_map(|class| [false, true].map(|it| rules.stance(class, it)));
    let parts = stances.flat_map(move |stance| {
        rules.hitboxes.parts(stance).iter().map(move |part| outside_the_collider(rules, stance, part))
    });
    weapons.chain(parts).chain([too_small(rules)]).flatten()
}

fn too_small(rules: &Rules) -> Option<String> {
    let [min, max] = rules.level.bounds().map(Vec3::from);
    let (across, height) = ((max - min).with_y(0.0).max_element(), rules.class(0).movement.height);
    (across < height)
        .then(|| format!("the level is {across:.2} m across, and a player is {height} m tall; export it in metres"))
}

fn per_minute(weapon: &Weapon) -> f64 {
    let by_cooldown = (60_000.0 / f64::from(weapon.cooldown_ms)).min(TICKS_PER_MINUTE.into());
    weapon.shots_per_minute.map_or(by_cooldown, f64::from)
}

/// A cooldown of 0 or of 16 ms is how a config says "in every tick", so neither is warned of.
fn too_fast(weapon: &Weapon) -> Option<String> {
    let Weapon { name, cooldown_ms, .. } = weapon;
    (1..1000 / TICK_RATE).contains(cooldown_ms).then(|| {
        format!(
            "weapon {name} fires {TICKS_PER_MINUTE} shots a minute, which is one in each tick, though its cooldown_ms is \
             {cooldown_ms}; give it more pellets for more rounds"
        )
    })
}

fn crowded_sky(rules: &Rules, weapon: &Weapon) -> Option<String> {
    let flight_s = weapon.projectile?.fuse_ms.map_or(weapon.range / weapon.projectile?.speed, |ms| ms as f32 / 1000.0);
    let in_the_air = (f64::from(flight_s) * per_minute(weapon) / 60.0).ceil() as usize * usize::from(weapon.pellets);
    let most = rules.hit_parameters.max_projectiles_per_player;
    (in_the_air > most).then(|| {
        format!(
            "weapon {} can have {in_the_air} projectiles in the air, and a player's shots past {most} are void; \
             shorten its range, or raise its speed or cooldown_ms",
            weapon.name
        )
    })
}

/// The collider counts as reaching down to the feet at its full width.
fn outside_the_collider(rules: &Rules, stance: u8, part: &Hitbox) -> Option<String> {
    let ((class, crouched), (a, b, radius)) = (rules.class_and_crouch(stance), part.shape.as_capsule());
    let Class { name, movement, .. } = rules.class(class);
    let whose = if rules.classes.len() > 1 { format!(" of the class {name}") } else { String::new() };
    let top = movement.height_in(crouched) - movement.radius;
    let beyond = |end: Vec3| (end.distance(Vec3::Y * end.y.min(top)) + radius - movement.radius).max(radius - end.y);
    let metres = beyond(a).max(beyond(b));
    (metres > ROUNDING_M).then(|| {
        format!(
            "the {} hitbox {}{whose} reaches {:.1} cm outside the collider, so it can poke through a wall, \
             where it cannot be hit",
            ["standing", "crouching"][usize::from(crouched)],
            part.name,
            metres * 100.0
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn warned(settings: Value) -> Vec<String> {
        warnings(&Rules::for_test(settings)).collect()
    }

    #[test]
    fn the_defaults_give_no_warning() {
        assert_eq!(warned(json!({})), [""; 0]);
    }

    #[test]
    fn a_rate_of_fire_is_given_as_it_is_played() {
        let weapons = [0, 10, 40, 75, 90, 100].map(|ms| json!({"name": format!("w{ms}"), "cooldown_ms": ms}));
        let settings = json!({"weapon": weapons});
        let rates = [(0, 3600), (10, 3600), (40, 1500), (75, 800), (90, 667), (100, 600)]
            .map(|(ms, rate)| format!("weapon w{ms}: {rate} shots a minute"));
        assert_eq!(notes(&Rules::for_test(settings.clone())).collect::<Vec<_>>(), rates);
        let [warning] = &warned(settings)[..] else { panic!("there should be one warning") };
        assert!(warning.starts_with("weapon w10 fires 3600 shots a minute"), "{warning}");
    }

    #[test]
    fn a_hitbox_outside_the_collider_is_named_in_each_stance_and_direction() {
        let ball = |a: [f32; 3]| json!([{"name": "ball", "a": a, "radius": 0.2}]);
        let reach = |a| {
            let warnings = warned(json!({"hitbox": {"standing": ball(a), "crouching": ball([0.0, 1.1, 0.0])}}));
            warnings.iter().map(|it| it[..it.find(" outside").unwrap()].to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(reach([0.0, 1.62, 0.0]), ["the standing hitbox ball reaches 2.0 cm"]);
        assert_eq!(reach([0.0, 1.0, -0.5]), ["the standing hitbox ball reaches 30.0 cm"]);
        assert_eq!(reach([0.0, 0.1, 0.0]), ["the standing hitbox ball reaches 10.0 cm"]);
        assert_eq!(reach([0.2, 0.2, 0.0]), [""; 0]);
        let [tall] = &warned(json!({"hitbox": {"standing": ball([0.0, 1.6, 0.0])}}))[..] else { panic!("not one") };
        assert!(tall.starts_with("the crouching hitbox ball reaches 50.0 cm"), "{tall}");
    }

    #[test]
    fn a_weapon_that_can_fill_a_players_share_of_the_air_is_named() {
        let weapon = |range| json!({"weapon": [{"pellets": 32, "range": range, "projectile": {"speed": 20}}]});
        assert_eq!(warned(weapon(100)), [""; 0]);
        assert!(warned(weapon(200))[0].contains("3200 projectiles in the air, and a player's shots past 2048"));
    }
}
