//! Everything about an arena that does not change while it is played. The server, clients and replays share it.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::judging::Judging;
use super::movement::Walker;
use super::settings::{Settings, Weapon};
use crate::geometry::{Level, Shape};
use crate::mode::{Incompatible, SettingError};
use crate::protocol::{MAX_PLAYERS, PlayerId, Welcome};
use crate::rewind::{Hitbox, Hitboxes, ViewPolicy};
use crate::time::subticks_in;

pub(super) const MAX_PROPS: usize = 32;
/// In a room. It bounds the work of a tick.
pub(super) const MAX_PROJECTILES: usize = 16_384;
/// Standing and crouching come first.
pub(super) const FIRST_PROP_STANCE: u8 = 2;

/// The rules as they travel and are recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RulesData {
    pub(super) max_players: usize,
    pub(super) settings: Settings,
    pub(super) props: Vec<Shape>,
    /// The objective's own settings.
    pub(super) objective: serde_json::Value,
    /// The revision of [`Judging`].
    #[serde(default = "Judging::first_revision")]
    pub(super) judging: u32,
}

/// The rules once they have been checked, with what follows from them.
#[derive(Debug)]
pub(super) struct Rules {
    pub(super) terms: RulesData,
    pub(super) level: Arc<Level>,
    pub(super) walker: Walker,
    pub(super) hitboxes: Arc<Hitboxes>,
    pub(super) policy: ViewPolicy,
    pub(super) judging: Judging,
    /// In subticks, how far a view may be from the player's recent lag.
    pub(super) stray: i64,
}

impl Rules {
    pub(super) fn new(terms: RulesData, level: Arc<Level>) -> Result<Rules, SettingError> {
        let settings = &terms.settings;
        settings.check()?;
        SettingError::within("max_players", terms.max_players, 1..=MAX_PLAYERS)?;
        if terms.props.len() > MAX_PROPS {
            return Err(SettingError::new("mode", format!("its objective has more than {MAX_PROPS} props")));
        }
        let props = terms.props.iter().map(|&shape| vec![Hitbox::new("prop", shape)]);
        let ms = |ms: u32| Duration::from_millis(ms.into());
        let judging = Judging::at(terms.judging);
        Ok(Rules {
            walker: Walker::new(settings.movement.clone(), Arc::clone(&level)),
            hitboxes: Arc::new(Hitboxes::new(settings.hitbox.hitboxes().chain(props).collect())),
            policy: ViewPolicy::new(ms(settings.max_rewind_ms), ms(settings.rewind_allowance_ms))
                .with_span(judging.span),
            judging,
            stray: subticks_in(ms(settings.stray_ms())),
            level,
            terms,
        })
    }

    pub(super) fn from_welcome(welcome: &Welcome) -> Result<Rules, Incompatible> {
        let terms = welcome.rules()?;
        let level = welcome.level.clone().ok_or_else(|| Incompatible::new("the room has no level"))?;
        Rules::new(terms, level)
            .map_err(|error| Incompatible::new(format!("the room's rules are not playable: {error}")))
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.terms.settings
    }

    /// Players, and then props.
    pub(super) fn slots(&self) -> usize {
        self.terms.max_players + self.terms.props.len()
    }

    pub(super) fn is_prop(&self, id: PlayerId) -> bool {
        id.slot() >= self.terms.max_players
    }

    /// The last weapon, if there is no such number.
    pub(super) fn weapon(&self, number: u8) -> &Weapon {
        &self.settings().weapon[usize::from(self.weapon_number(number))]
    }

    pub(super) fn weapon_number(&self, number: u8) -> u8 {
        number.min(self.settings().weapon.len() as u8 - 1)
    }

    /// How many projectiles one player can have in the air.
    pub(super) fn projectiles_each(&self) -> usize {
        MAX_PROJECTILES / self.terms.max_players.max(8)
    }

    /// The built-in level under the settings in `json`.
    #[cfg(test)]
    pub(super) fn for_test(json: serde_json::Value) -> Arc<Rules> {
        Rules::for_test_on(super::yard::map(0).unwrap().level, json)
    }

    #[cfg(test)]
    pub(super) fn for_test_on(level: Arc<Level>, json: serde_json::Value) -> Arc<Rules> {
        let (settings, objective) = (serde_json::from_value(json).unwrap(), serde_json::Value::Null);
        let terms = RulesData { max_players: 8, settings, props: Vec::new(), objective, judging: Judging::REVISION };
        Arc::new(Rules::new(terms, level).unwrap())
    }
}
