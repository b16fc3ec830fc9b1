//! Holds everything about an arena that stays constant during play. The server, its clients and replays all share these
//! rules.
//!
//! `RulesData` is the part that is sent to clients and stored in recordings. `Rules` is that data once it has been
//! checked, together with the level and the lookup tables that are derived from the data. Classes, weapons, kinds of
//! entity and hitbox sets are all identified by number, and `Rules` has the lookups between those numbers.
//!
//! A *view* is the past moment that a client has on screen. A *pawn* is the code that moves a player, and the *stock*
//! pawn is the built-in one.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::config::{Settings, TICKS_PER_MINUTE, Weapon};
use super::level::entity::EntityKind;
use super::level::{Devices, Mover, Solids};
use super::movement::class::Class;
use super::movement::controller::Controller;
use super::movement::pawn::{Pawn, StockPawn};
use crate::geometry::Level;
use crate::mode::{Incompatible, SettingError};
use crate::protocol::{MAX_PLAYERS, Malformed, Role, Welcome};
use crate::rewind::{History, Hitboxes, MoverRun, StartInside, ViewPolicy};
use crate::time::{TICK_RATE, ViewTime, subticks_in};

/// The revision of the movement and weapon code, which is all the code that a client predicts. A client that has
/// another revision is refused.
pub(crate) const REVISION: u32 = 3;
/// The most projectiles in flight in one room. This limit bounds the work of a tick.
pub(crate) const MAX_PROJECTILES: usize = 16_384;
/// The most kinds of entity. Each kind has a hitbox set, a set's number is one byte, and the classes can use 32 of the
/// numbers.
const MAX_ENTITY_KINDS: usize = 224;
/// The most entity slots in a room. This is more than a valid config can ask for, even with the most pickups.
const MAX_ENTITY_SLOTS: usize = 8192;

/// The rules as they are sent to clients and stored in recordings, in JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RulesData {
    pub(crate) max_players: usize,
    /// The number of entities that can exist at once. The first slots are reserved for the pickups, one for each.
    pub(crate) entity_slots: usize,
    pub(crate) settings: Settings,
    /// The settings of the objective, which is the game's own code on top of the arena, such as capture the flag.
    pub(crate) objective: serde_json::Value,
    /// The level's trigger volumes, movers (lifts and doors) and pickups.
    pub(crate) devices: Devices,
    /// The revision of the game's own pawn, which is custom movement code, or `None` if the room uses the stock
    /// movement.
    pub(crate) pawn: Option<u32>,
    /// The kinds of entity, with their hitboxes. A kind's number is its index in this list.
    pub(crate) entity_kinds: Vec<EntityKind>,
    /// A sample of the spawn points, from which bots build their navigation graph.
    pub(crate) starts: Vec<[f32; 3]>,
}

/// The number of slots that a room has for bodies, which are players and entities. The players' slots come first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotCounts {
    pub(crate) players: usize,
    pub(crate) entities: usize,
}

impl SlotCounts {
    pub(crate) fn total(self) -> usize {
        self.players + self.entities
    }
}

/// The time between two shots of a weapon.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FireInterval {
    /// The interval is exactly this many ticks.
    WholeTicks(u16),
    /// The interval is `parts_per_shot / parts_per_tick` ticks. A held trigger keeps that rate exactly.
    Fraction { parts_per_shot: u32, parts_per_tick: u32 },
}

impl FireInterval {
    /// Returns the interval that the weapon's `shots_per_minute` gives, or else the interval that its `cooldown_ms`
    /// gives.
    fn for_weapon(weapon: &Weapon) -> FireInterval {
        let (parts_per_shot, parts_per_tick) = match weapon.shots_per_minute {
            Some(rate) => (u32::from(TICKS_PER_MINUTE), u32::from(rate)),
            None if weapon.cooldown_ms == 0 => return FireInterval::WholeTicks(0),
            None => ((weapon.cooldown_ms * TICK_RATE).max(1000), 1000),
        };
        FireInterval::Fraction { parts_per_shot, parts_per_tick }
    }
}

/// The parameters of hit registration that no config sets. Only the reader of old recordings gives them other values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HitParameters {
    /// Whether a ray that starts inside a player's hitbox hits that hitbox or passes out of it.
    pub(crate) start_inside_player: StartInside,
    /// Whether the part of a hitbox that pokes through a wall is immune to hits.
    pub(crate) walls_cut_hitboxes: bool,
    /// Whether a projectile, after its first step, can hit a player that its shooter's client was not drawing.
    pub(crate) projectiles_hit_undrawn_players: bool,
    /// Whether projectiles and blasts meet a mover (a lift or a door) as it moves. If not, a mover stands still during
    /// each step of a flight, and leaves a blast behind.
    pub(crate) movers_move_during_flights: bool,
    /// Whether a shot spares the team that its shooter has joined since firing, as well as the team that fired it.
    pub(crate) spares_shooters_new_team: bool,
    /// The most projectiles that one player can have in flight. Further pellets are cancelled, and hit nothing.
    pub(crate) max_projectiles_per_player: usize,
    /// The most projectiles that all players together can have in flight.
    pub(crate) max_projectiles_per_room: usize,
}

/// The checked rules of one room.
pub(crate) struct Rules {
    pub(crate) data: RulesData,
    pub(crate) level: Arc<Level>,
    /// The player classes, by number. There is at least one class.
    pub(crate) classes: Vec<Class>,
    /// Whether movement can depend on the aim at a higher precision than a body's state stores. This is true if any
    /// class can dash, or if the game has its own pawn.
    pub(crate) movement_needs_exact_aim: bool,
    /// The game's own movement code, if this program was built with it.
    pub(crate) custom_pawn: Option<Arc<dyn Pawn>>,
    /// The hitbox sets: two for each class, standing and crouched, and then one for each kind of entity.
    pub(crate) hitboxes: Arc<Hitboxes>,
    /// The limits on how far lag compensation rewinds for a client's view.
    pub(crate) view_policy: ViewPolicy,
    /// How far a client's view may be from where the player's recent lag puts it, in subticks (256ths of a tick).
    pub(crate) max_stray_subticks: i64,
    pub(crate) hit_parameters: HitParameters,
    /// The time between shots for each weapon, by weapon number.
    pub(crate) fire_intervals: Vec<FireInterval>,
    /// Whether any kind of entity is cover, which stops shots as a wall does.
    pub(crate) has_cover: bool,
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.data.fmt(f)
    }
}

impl Rules {
    /// Checks `data`, which may come from a server or a file, and builds the rules.
    pub(crate) fn new(
        data: RulesData,
        level: Arc<Level>,
        custom_pawn: Option<Arc<dyn Pawn>>,
    ) -> Result<Rules, SettingError> {
        data.settings.check()?;
        Rules::with_checked_settings(data, level, custom_pawn)
    }

    /// Builds the rules from `data` whose settings have passed `Settings::check`, and checks the rest of `data`. A
    /// config's settings are checked earlier, because the level's volumes, movers and pickups and the spawn points are
    /// built from those settings.
    pub(crate) fn with_checked_settings(
        data: RulesData,
        level: Arc<Level>,
        custom_pawn: Option<Arc<dyn Pawn>>,
    ) -> Result<Rules, SettingError> {
        let settings = &data.settings;
        let kinds = &data.entity_kinds;
        data.devices.check()?;
        let classes = Class::build_all(settings)?;
        SettingError::within("max_players", data.max_players, 1..=MAX_PLAYERS)?;
        SettingError::within("entity_slots", data.entity_slots, data.devices.pickups.len()..=MAX_ENTITY_SLOTS)?;
        SettingError::within("entity_kinds", kinds.len(), 0..=MAX_ENTITY_KINDS)?;
        kinds.iter().try_for_each(EntityKind::check_names)?;

        let mut hitbox_sets: Vec<_> = classes.iter().flat_map(|class| class.hitboxes.hitboxes()).collect();
        hitbox_sets.extend(kinds.iter().map(|kind| kind.hitboxes.clone()));
        let kind_names = kinds.iter().map(|kind| kind.name.clone()).collect();
        let duration = |ms: u32| Duration::from_millis(ms.into());
        Ok(Rules {
            movement_needs_exact_aim: data.pawn.is_some() || classes.iter().any(|class| class.movement.dash.is_some()),
            classes,
            custom_pawn,
            hitboxes: Arc::new(Hitboxes::new(hitbox_sets).with_kinds(kind_names)),
            view_policy: ViewPolicy::new(duration(settings.max_rewind_ms), duration(settings.rewind_allowance_ms)),
            max_stray_subticks: subticks_in(duration(settings.stray_ms())),
            hit_parameters: HitParameters {
                start_inside_player: StartInside::Hits,
                walls_cut_hitboxes: true,
                projectiles_hit_undrawn_players: true,
                movers_move_during_flights: true,
                spares_shooters_new_team: true,
                max_projectiles_per_player: MAX_PROJECTILES / data.max_players.max(8),
                max_projectiles_per_room: MAX_PROJECTILES,
            },
            fire_intervals: settings.weapon.iter().map(FireInterval::for_weapon).collect(),
            has_cover: kinds.iter().any(|kind| kind.is_cover),
            level,
            data,
        })
    }

    /// Builds a client's copy of the rules from `welcome`, the message with which the server admits the client. This
    /// fails if the server has another revision of the movement code, or if the rules are not valid.
    pub(crate) fn from_welcome(welcome: &Welcome, custom_pawn: Option<Arc<dyn Pawn>>) -> Result<Rules, Incompatible> {
        let mut data: RulesData = welcome.rules()?;
        if welcome.revision != REVISION {
            let server_revision = welcome.revision;
            return Err(Incompatible::new(format!(
                "the server has revision {server_revision} of the arena's movement, and this client has {REVISION}; \
                 update the older one"
            )));
        }
        if welcome.player.role == Role::Spectator {
            // A delayed spectator sees the room's past, so its movers must run late by the same amount.
            let delay = data.settings.visibility.spectator_delay_ticks();
            data.devices.movers.iter_mut().for_each(|mover| mover.delay_cycle(delay));
        }
        let level = welcome.level.clone().ok_or_else(|| Incompatible::new("the room has no level"))?;
        Rules::new(data, level, custom_pawn)
            .map_err(|error| Incompatible::new(format!("the room's rules are not playable: {error}")))
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.data.settings
    }

    /// Returns the settings as a game's own type, which may have only some of their keys.
    pub(crate) fn settings_as<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        serde_json::to_value(self.settings()).and_then(serde_json::from_value).map_err(|_| Malformed)
    }

    /// Returns the movement code to run: the game's own pawn if the room uses it and this program has it, or else the
    /// stock pawn.
    pub(crate) fn pawn(&self) -> &dyn Pawn {
        self.custom_pawn.as_deref().filter(|_| self.data.pawn.is_some()).unwrap_or(&StockPawn)
    }

    /// Returns whether [`pawn`](Self::pawn) is the same movement that the room runs.
    pub(crate) fn can_reproduce_movement(&self) -> bool {
        self.data.pawn.is_none_or(|revision| self.custom_pawn.as_ref().is_some_and(|pawn| pawn.revision() == revision))
    }

    /// Returns the collision geometry at `time`: the level, and each mover at its position then. `runs` says when each
    /// triggered mover was set in motion.
    pub(crate) fn solids<'a>(&'a self, runs: &'a [MoverRun], time: impl Into<ViewTime>) -> Solids<'a> {
        Solids { level: &self.level, movers: &self.data.devices.movers, runs, time: time.into(), view: None }
    }

    /// Returns the lowest height, in metres, that any part of the level or of a mover ever reaches.
    pub(crate) fn lowest_height(&self) -> f32 {
        self.data.devices.movers.iter().map(Mover::lowest_y).fold(self.level.bounds()[0][1], f32::min)
    }

    /// Returns the character controller for a player of `class` among `solids`.
    pub(crate) fn controller<'a>(&'a self, class: u8, solids: Solids<'a>) -> Controller<'a> {
        Controller { limits: &self.class(class).limits, solids }
    }

    /// Returns the class with this number, or the first class if there is no such number.
    pub(crate) fn class(&self, number: u8) -> &Class {
        self.classes.get(usize::from(number)).unwrap_or(&self.classes[0])
    }

    /// Returns whether the room has a class with this number.
    pub(crate) fn is_class(&self, number: u8) -> bool {
        usize::from(number) < self.classes.len()
    }

    /// Returns the number of the hitbox set for a player of `class`, crouched or standing. An unknown class counts as
    /// the first.
    pub(crate) fn hitbox_set_of_player(&self, class: u8, crouched: bool) -> u8 {
        let standing = if self.is_class(class) { 2 * class } else { 0 };
        standing + u8::from(crouched)
    }

    /// Returns the class of a player whose hitbox set has the number `stance`, and whether that player is crouched.
    pub(crate) fn class_and_crouch(&self, stance: u8) -> (u8, bool) {
        (stance / 2, stance % 2 == 1)
    }

    /// Returns the number of the hitbox set of a kind of entity, or `None` if there is no such kind.
    pub(crate) fn hitbox_set_of_kind(&self, kind: u8) -> Option<u8> {
        (usize::from(kind) < self.data.entity_kinds.len()).then(|| self.first_entity_hitbox_set() + kind)
    }

    /// Returns the kind of entity that has this hitbox set, or `None` if the set is a player's or does not exist.
    pub(crate) fn kind_of_hitbox_set(&self, set: u8) -> Option<u8> {
        set.checked_sub(self.first_entity_hitbox_set()).filter(|&kind| usize::from(kind) < self.data.entity_kinds.len())
    }

    /// Returns whether a body with this hitbox set is an entity that is cover.
    pub(crate) fn is_cover(&self, set: u8) -> bool {
        self.kind_of_hitbox_set(set).is_some_and(|kind| self.data.entity_kinds[usize::from(kind)].is_cover)
    }

    /// Returns the number of the first hitbox set that follows the classes' sets.
    fn first_entity_hitbox_set(&self) -> u8 {
        2 * self.classes.len() as u8
    }

    pub(crate) fn slots(&self) -> SlotCounts {
        SlotCounts { players: self.data.max_players, entities: self.data.entity_slots }
    }

    /// Returns an empty lag compensation history, with a slot for each of the room's bodies.
    pub(crate) fn new_history(&self) -> History {
        History::with_entities(self.data.max_players, self.data.entity_slots)
    }

    /// Returns the weapon with this number, or the last weapon if there is no such number.
    pub(crate) fn weapon(&self, number: u8) -> &Weapon {
        &self.settings().weapon[usize::from(self.clamp_weapon_number(number))]
    }

    /// Clamps a weapon's number to the weapons that the room has.
    pub(crate) fn clamp_weapon_number(&self, number: u8) -> u8 {
        number.min(self.settings().weapon.len() as u8 - 1)
    }

    /// Returns the time between shots for the weapon with the number `weapon`.
    pub(crate) fn fire_interval(&self, weapon: u8) -> FireInterval {
        self.fire_intervals[usize::from(self.clamp_weapon_number(weapon))]
    }

    /// Returns the rules for the built-in level, with the settings in `json`.
    #[cfg(test)]
    pub(crate) fn for_test(json: serde_json::Value) -> Arc<Rules> {
        Rules::for_test_on(super::level::yard::map(0).unwrap().level, json)
    }

    /// Returns the rules for `level`, with the settings in `json`.
    #[cfg(test)]
    pub(crate) fn for_test_on(level: Arc<Level>, json: serde_json::Value) -> Arc<Rules> {
        Arc::new(Rules::without_objective(level, json).unwrap())
    }

    /// Builds the rules for eight players on `level` with no objective, from the settings in `json`. This serves tests
    /// and self-checks, which have no config.
    pub(crate) fn without_objective(level: Arc<Level>, json: serde_json::Value) -> Result<Rules, SettingError> {
        let settings = Settings::read(&mut crate::mode::Table::new(json))?;
        let (devices, _warnings) = Devices::new(&settings, &crate::mode::Map::new(Arc::clone(&level)))?;
        let data = RulesData {
            max_players: 8,
            entity_slots: devices.pickups.len(),
            objective: serde_json::Value::Null,
            pawn: None,
            entity_kinds: devices.pickup_entity_kind().into_iter().collect(),
            starts: settings.spawns.clone(),
            settings,
            devices,
        };
        Rules::new(data, level, None)
    }
}
