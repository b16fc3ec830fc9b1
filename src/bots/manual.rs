//! The keys of a `[[bot.at]]` table that work a bot's controls directly, for a bot with `move = "manual"`. With them, a
//! bug report can be written as a bot script, which is the TOML file that tells test bots how to behave.

use super::script::{Group, TimedChange};
use crate::config::suggest;
use crate::mode::{ManualControls, SettingError, Vocabulary};

/// The greatest coordinate of a point to look at, in metres. A very distant point gives a fixed direction.
const MAX_COORDINATE_M: f32 = 1e6;

impl TimedChange {
    /// Returns the name of the first key of this table that needs `move = "manual"`, if it has one.
    pub(super) fn manual_key(&self) -> Option<&'static str> {
        let keys = [
            ("walk", self.walk.is_some()),
            ("look_at", self.look_at.is_some()),
            ("hold", self.hold.is_some()),
            ("fire", self.fire),
        ];
        keys.into_iter().find_map(|(key, is_given)| is_given.then_some(key))
    }

    /// Applies this table's manual keys to `controls`.
    pub(super) fn apply_to(&self, controls: &mut ManualControls) {
        controls.walk = self.walk.unwrap_or(controls.walk);
        controls.look_at = self.look_at.or(controls.look_at);
        if let Some(buttons) = &self.hold {
            controls.hold.clone_from(buttons);
        }
        controls.shots.extend(self.fire.then_some(controls.look_at));
    }

    /// Returns an error if a manual key has a bad value. `vocabularies` list the buttons.
    fn check_manual_values(&self, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        let limits = -MAX_COORDINATE_M..=MAX_COORDINATE_M;
        self.walk.iter().flatten().try_for_each(|&value| SettingError::within("walk", value, limits.clone()))?;
        self.look_at.iter().flatten().try_for_each(|&value| SettingError::within("look_at", value, limits.clone()))?;
        let buttons = || vocabularies.iter().flat_map(|vocabulary| vocabulary.buttons).copied();
        match self.hold.iter().flatten().find(|&name| !buttons().any(|button| button == name)) {
            Some(name) => {
                let known = indexmap::IndexSet::<_>::from_iter(buttons());
                Err(SettingError::new("hold", format!("unknown button {name:?}; {}", suggest(name, known))))
            }
            None => Ok(()),
        }
    }
}

impl Group {
    /// Returns an error if a manual key has a bad value, or comes at a time at which the bot is not manual. A manual
    /// bot does only what it is told, so it is an error for one to aim by itself too.
    pub(super) fn check_manual_keys(&self, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        let check_aim = |movement: Option<&str>, aim: Option<&str>| match (movement, aim) {
            (Some(ManualControls::MOVE), Some(aim)) if !["none", "watch"].contains(&aim) => Err(SettingError::new(
                "aim",
                format!("a manual bot cannot aim by {aim:?}; set `aim = \"none\"`, and use `look_at` and `fire`"),
            )),
            _ => Ok(()),
        };
        let mut movement = self.movement.as_deref();
        let mut aim = self.aim.as_deref();
        check_aim(movement, aim)?;
        let mut changes = Vec::from_iter(self.at.iter().enumerate());
        changes.sort_by(|(_, a), (_, b)| a.time_s.total_cmp(&b.time_s));
        for (index, change) in changes {
            movement = change.movement.as_deref().or(movement);
            aim = change.aim.as_deref().or(aim);
            let checked = match change.manual_key().filter(|_| movement != Some(ManualControls::MOVE)) {
                Some(key) => Err(SettingError::new(key, "needs `move = \"manual\"` in its [[bot]], or in this table")),
                None => change.check_manual_values(vocabularies).and_then(|()| check_aim(movement, aim)),
            };
            checked.map_err(|error| error.under(&[index]).under(&["at"]))?;
        }
        Ok(())
    }
}
