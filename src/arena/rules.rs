//! Everything about an arena that does not change while it is played. The server, clients and replays share it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::class::Class;
use super::controller::Controller;
use super::devices::{Devices, Mover, Solids};
use super::entity::{EntityKind, MAX_KINDS};
use super::judging::Judging;
use super::pawn::{Pawn, StockPawn};
use super::settings::{Settings, Weapon};
use crate::geometry::{Level, Shape};
use crate::mode::{Incompatible, SettingError};
use crate::protocol::{MAX_PLAYERS, Malformed, PlayerId, Role, Welcome};
use crate::rewind::{Hitbox, Hitboxes, Run, ViewPolicy};
use crate::time::{ViewTime, subticks_in};

pub(super) const MAX_PROPS: usize = 32;
/// In a room. It bounds the work of a tick.
pub(super) const MAX_PROJECTILES: usize = 16_384;
/// The first class's standing and crouching come first. The other classes' follow the props, and then the kinds of
/// entity.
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
    #[serde(default)]
    pub(super) devices: Devices,
    /// The revision of the game's own pawn, if it has one.
    #[serde(default)]
    pub(super) pawn: Option<u32>,
    #[serde(default)]
    pub(super) entity_kinds: Vec<EntityKind>,
    /// Some of the spawns, from which bots survey the level.
    #[serde(default)]
    pub(super) starts: Vec<[f32; 3]>,
}

/// The rules once they have been checked, with what follows from them.
pub(super) struct Rules {
    pub(super) terms: RulesData,
    pub(super) level: Arc<Level>,
    /// At least one.
    pub(super) classes: Vec<Class>,
    /// Whether a step can depend on more of the aim than a pose has, as a dash or a game's own pawn does.
    pub(super) moves_by_aim: bool,
    /// The game's own, as this program has it.
    pub(super) own_pawn: Option<Arc<dyn Pawn>>,
    pub(super) hitboxes: Arc<Hitboxes>,
    pub(super) policy: ViewPolicy,
    pub(super) judging: Judging,
    /// In subticks, how far a view may be from the player's recent lag.
    pub(super) stray: i64,
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.terms.fmt(f)
    }
}

impl Rules {
    pub(super) fn new(
        terms: RulesData,
        level: Arc<Level>,
        own_pawn: Option<Arc<dyn Pawn>>,
    ) -> Result<Rules, SettingError> {
        let settings = &terms.settings;
        settings.check()?;
        terms.devices.check()?;
        let classes = Class::all(settings)?;
        SettingError::within("max_players", terms.max_players, 1..=MAX_PLAYERS)?;
        if terms.props.len() > MAX_PROPS {
            return Err(SettingError::new("mode", format!("its objective has more than {MAX_PROPS} props")));
        }
        if terms.entity_kinds.len() > MAX_KINDS {
            return Err(SettingError::new("mode", format!("its objective has more than {MAX_KINDS} kinds of entity")));
        }
        terms.entity_kinds.iter().try_for_each(EntityKind::check)?;
        let props = terms.props.iter().map(|&shape| vec![Hitbox::new("prop", shape)]);
        let mut stances: Vec<_> = classes.iter().flat_map(|class| class.hitbox.hitboxes()).collect();
        stances.splice(usize::from(FIRST_PROP_STANCE)..usize::from(FIRST_PROP_STANCE), props);
        stances.extend(terms.entity_kinds.iter().map(|kind| kind.hitboxes.clone()));
        let kinds = terms.entity_kinds.iter().map(|kind| kind.name.clone()).collect();
        let ms = |ms: u32| Duration::from_millis(ms.into());
        let judging = Judging::at(terms.judging);
        Ok(Rules {
            moves_by_aim: terms.pawn.is_some() || classes.iter().any(|class| class.movement.dash.is_some()),
            classes,
            own_pawn,
            hitboxes: Arc::new(Hitboxes::new(stances).with_kinds(kinds)),
            policy: ViewPolicy::new(ms(settings.max_rewind_ms), ms(settings.rewind_allowance_ms))
                .with_span(judging.span),
            judging,
            stray: subticks_in(ms(settings.stray_ms())),
            level,
            terms,
        })
    }

    pub(super) fn from_welcome(welcome: &Welcome, own_pawn: Option<Arc<dyn Pawn>>) -> Result<Rules, Incompatible> {
        let mut terms: RulesData = welcome.rules()?;
        if welcome.player.role == Role::Spectator {
            let delay = terms.settings.visibility.spectator_delay();
            terms.devices.movers.iter_mut().for_each(|mover| mover.delay(delay));
        }
        let level = welcome.level.clone().ok_or_else(|| Incompatible::new("the room has no level"))?;
        Rules::new(terms, level, own_pawn)
            .map_err(|error| Incompatible::new(format!("the room's rules are not playable: {error}")))
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.terms.settings
    }

    /// The settings as a game's own type, which may have only some of their keys.
    pub(super) fn settings_as<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        serde_json::to_value(self.settings()).and_then(serde_json::from_value).map_err(|_| Malformed)
    }

    pub(super) fn pawn(&self) -> &dyn Pawn {
        self.own_pawn.as_deref().filter(|_| self.terms.pawn.is_some()).unwrap_or(&StockPawn)
    }

    /// Whether [`pawn`](Self::pawn) is the one that the room runs.
    pub(super) fn has_the_rooms_pawn(&self) -> bool {
        self.terms.pawn.is_none_or(|revision| self.own_pawn.as_ref().is_some_and(|pawn| pawn.revision() == revision))
    }

    pub(super) fn solids<'a>(&'a self, runs: &'a [Run], time: impl Into<ViewTime>) -> Solids<'a> {
        Solids { level: &self.level, movers: &self.terms.devices.movers, runs, time: time.into(), view: None }
    }

    /// The lowest that any of the level or of a mover ever is.
    pub(super) fn lowest(&self) -> f32 {
        self.terms.devices.movers.iter().map(Mover::lowest).fold(self.level.bounds()[0][1], f32::min)
    }

    pub(super) fn controller<'a>(&'a self, class: u8, solids: Solids<'a>) -> Controller<'a> {
        Controller { limits: &self.class(class).limits, solids }
    }

    /// The first class, if there is no such number.
    pub(super) fn class(&self, number: u8) -> &Class {
        self.classes.get(usize::from(number)).unwrap_or(&self.classes[0])
    }

    pub(super) fn is_class(&self, number: u8) -> bool {
        usize::from(number) < self.classes.len()
    }

    pub(super) fn stance(&self, class: u8, crouched: bool) -> u8 {
        let before = if class > 0 && self.is_class(class) { 2 * class + self.terms.props.len() as u8 } else { 0 };
        before + u8::from(crouched)
    }

    /// The class of a player in this stance, and whether it is crouched.
    pub(super) fn bearer(&self, stance: u8) -> (u8, bool) {
        let own = if stance < FIRST_PROP_STANCE { stance } else { stance.saturating_sub(self.terms.props.len() as u8) };
        (own / 2, own % 2 == 1)
    }

    /// Players, and then props.
    pub(super) fn slots(&self) -> usize {
        self.terms.max_players + self.terms.props.len()
    }

    pub(super) fn entity_slots(&self) -> usize {
        let pickups = self.terms.devices.pickups.len();
        let has_own = self.terms.entity_kinds.len() > usize::from(pickups > 0);
        pickups + if has_own { self.settings().max_entities.into() } else { 0 }
    }

    /// `None` if there is no such kind.
    pub(super) fn stance_of_kind(&self, kind: u8) -> Option<u8> {
        (usize::from(kind) < self.terms.entity_kinds.len()).then(|| self.first_kind_stance() + kind)
    }

    pub(super) fn kind_of_stance(&self, stance: u8) -> Option<u8> {
        stance.checked_sub(self.first_kind_stance()).filter(|&kind| usize::from(kind) < self.terms.entity_kinds.len())
    }

    fn first_kind_stance(&self) -> u8 {
        (2 * self.classes.len() + self.terms.props.len()) as u8
    }

    /// The number of the prop in this slot.
    pub(super) fn prop(&self, id: PlayerId) -> Option<u8> {
        id.slot().checked_sub(self.terms.max_players).map(|number| number as u8)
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
        Arc::new(Rules::plain(level, json).unwrap())
    }

    /// For eight players and no objective.
    pub(super) fn plain(level: Arc<Level>, json: serde_json::Value) -> Result<Rules, SettingError> {
        let objective = serde_json::Value::Null;
        let settings = Settings::read(&mut crate::mode::Table::new(json))?;
        let devices = Devices::new(&settings, &crate::mode::Map::new(Arc::clone(&level)))?.0;
        let (props, judging) = (Vec::new(), Judging::REVISION);
        let (entity_kinds, starts) = (devices.entity_kind().into_iter().collect(), settings.spawns.clone());
        let terms = RulesData {
            max_players: 8,
            settings,
            props,
            objective,
            judging,
            devices,
            pawn: None,
            entity_kinds,
            starts,
        };
        Rules::new(terms, level, None)
    }
}
