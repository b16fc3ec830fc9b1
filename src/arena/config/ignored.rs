//! Refuses keys of an arena's config that would have no effect, such as `reload_ms` on a weapon with no magazine.
//!
//! The arena is tickback's shooter mode. Its `setup` module runs these checks, and only on a config. The settings in a
//! recorded match were accepted by the server that wrote them, so they must still load even if they fail a check that
//! the server did not have.

use serde_json::Value;

use super::{Movement, Settings, Weapon};
use crate::json::given_value;
use crate::mode::SettingError;

impl Settings {
    /// Returns an error for the first key that has no effect, or for a weapon name that is used twice.
    ///
    /// `given` is the room's table as the user wrote it, which shows whether a value was written or is a default.
    pub(crate) fn refuse_ignored_keys(&self, given: &Value) -> Result<(), SettingError> {
        if self.friendly_fire && self.teams == 0 {
            return Err(SettingError::ineffective(
                "friendly_fire",
                "has no effect without `teams`, since nobody has an ally",
            ));
        }
        self.refuse_ignored_movement_keys(given)?;
        for (index, weapon) in self.weapon.iter().enumerate() {
            let checked = refuse_duplicate_name(weapon, &self.weapon[..index])
                .and_then(|()| refuse_ignored_weapon_keys(weapon, &given["weapon"][index]));
            checked.map_err(|error| error.under(&[index]).under(&["weapon"]))?;
        }
        Ok(())
    }

    /// Refuses jump keys for players who have no gravity, and so cannot jump.
    ///
    /// Classes inherit the room's movement keys, so the room's jump keys are accepted if any class has gravity.
    fn refuse_ignored_movement_keys(&self, given: &Value) -> Result<(), SettingError> {
        // In a room that has classes, every player moves by a class, so only the classes' gravity counts.
        let mut has_gravity = self.class.iter().len() == 0 && self.movement.gravity > 0.0;
        for (name, class) in self.class.iter() {
            let Movement { gravity, .. } = *class.movement.as_ref().unwrap_or(&self.movement);
            has_gravity |= gravity > 0.0;
            if gravity == 0.0 {
                refuse_jump_keys(&given["class"][name]).map_err(|error| error.under(&["class", name]))?;
            }
        }
        if has_gravity { Ok(()) } else { refuse_jump_keys(given) }
    }
}

/// Refuses any jump or air-control key in the `movement` of `given`, which is the table of a room or a class with no
/// gravity. A value of 0 is accepted, since it correctly says that the ability is off.
fn refuse_jump_keys(given: &Value) -> Result<(), SettingError> {
    for key in ["jump_speed", "air_jumps", "early_jump_ms", "late_jump_ms", "air_acceleration"] {
        let key = format!("movement.{key}");
        if given_value(given, &key).is_some_and(|value| value.as_f64() != Some(0.0)) {
            return Err(SettingError::ineffective(
                &key,
                "has no effect with `gravity = 0`, since players then cannot jump",
            ));
        }
    }
    Ok(())
}

/// Returns an error if `weapon` has the same name as any of the `earlier` weapons.
fn refuse_duplicate_name(weapon: &Weapon, earlier: &[Weapon]) -> Result<(), SettingError> {
    if earlier.iter().any(|other| other.name == weapon.name) {
        let problem = format!("another weapon is already named {:?}; give each its own name", weapon.name);
        return Err(SettingError::new("name", problem));
    }
    Ok(())
}

/// Refuses any key in `given`, the table that the user wrote for `weapon`, that the weapon's other settings make
/// useless.
fn refuse_ignored_weapon_keys(weapon: &Weapon, given: &Value) -> Result<(), SettingError> {
    if given_value(given, "cooldown_ms").is_some() {
        SettingError::if_given(given, &["shots_per_minute"], "give either this or `cooldown_ms`")?;
    }
    if weapon.magazine.is_none() {
        SettingError::ineffective_if_given(
            given,
            &["reload_ms"],
            "has no effect without `magazine`, since nothing is reloaded",
        )?;
    }
    if weapon.max_reserve.or(weapon.reserve) == Some(0) {
        let problem = "has no effect with `reserve = 0` and no `max_reserve`, since there is never a round to load";
        SettingError::ineffective_if_given(given, &["reload_ms"], problem)?;
    }
    if weapon.projectile.is_some_and(|ballistics| ballistics.bounce_off_players && ballistics.bounce.is_none()) {
        return Err(SettingError::ineffective("projectile.bounce_off_players", "has no effect without a `bounce`"));
    }
    if weapon.recoil.is_none() {
        SettingError::ineffective_if_given(given, &["sights.recoil_share"], "has no effect without `recoil`")?;
    }
    if given_value(given, "bloom.shot_degrees").is_none() {
        let keys = ["bloom.max_degrees", "bloom.recovery_degrees"];
        SettingError::ineffective_if_given(given, &keys, "has no effect without `bloom.shot_degrees`")?;
    }
    Ok(())
}
