//! The shooter: server-authoritative movement on a mesh, and shots judged against what the shooter saw.
//!
//! [`Arena`] is the mode, [`ArenaClient`] is what a game draws from, an [`Objective`] adds rules of your own, and a
//! [`Pawn`] movement of your own.

mod avatar;
mod bot;
mod class;
mod client;
mod controller;
mod devices;
mod entity;
mod evidence;
pub(crate) mod fixed_walk;
mod harm;
mod judge;
mod judging;
mod mask;
mod navigation;
mod objective;
mod own_blast;
mod pawn;
mod pickups;
mod probe;
mod reach;
mod record;
mod remarks;
mod room;
mod rules;
mod settings;
mod sight;
mod spawns;
mod state;
#[cfg(test)]
mod tests;
mod trace;
mod weapon;
mod wire;
mod yard;

use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::Value;

#[cfg(all(test, feature = "server"))]
pub(crate) use self::record::migrate_and_read_rules;
pub use bot::{Goal, Tactics};
pub use class::Class;
pub use client::{
    ArenaClient, Controls, Details, Effect, Event, Fired, Killcam, KillcamFrame, Me, NotSent, Projectile, Reply, Row,
    Scene, Scoreboard,
};
pub use devices::{Mover, Pickup, Surface, Volume, VolumeKind};
pub use entity::{Entity, EntityKind};
pub use harm::Harm;
pub use objective::{Deathmatch, FIRST_OBJECTIVE_TAG, Objective};
pub use pawn::{Pawn, Step, StockPawn, Touch};
pub use probe::{Probe, Viewpoint};
pub use room::World;
pub use settings::{Ballistics, Bloom, Dash, Falloff, Melee, Movement, Recoil, Sights, Splash, Weapon};
pub use state::{Abilities, Buttons, Command, PawnState};
pub use trace::{Struck, Target};
pub use weapon::Ammunition;
pub use wire::{ProjectileId, TeamRefusal};

use self::devices::Devices;
use self::judging::Judging;
use self::room::ArenaRoom;
use self::rules::{Rules, RulesData};
use self::settings::Settings;
use self::spawns::Spawns;
use crate::mode::{Blueprint, Bot, Incompatible, Mode, Recorded, Review, SettingError, Setup, Vocabulary};
use crate::protocol::{MAX_PLAYERS, Malformed, Welcome};

/// The revision of movement and weapons. A client of another revision plays on without predicting its movement.
pub(crate) const REVISION: u32 = 2;

/// The shooter mode, played for the objective `O`.
#[derive(Debug)]
pub struct Arena<O = Deathmatch>(PhantomData<fn() -> O>);

impl<O> Default for Arena<O> {
    fn default() -> Self {
        Arena(PhantomData)
    }
}

impl<O: Objective> Mode for Arena<O> {
    fn name(&self) -> &str {
        O::NAME
    }

    fn revision(&self) -> u32 {
        REVISION
    }

    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        let max_players = setup.max_players(16, 1..=MAX_PLAYERS)?;
        let settings = Settings::read(&mut setup.table);
        setup.table.reserve_keys_for("the arena");
        // The objective's error comes first. If it has a key of the arena's, the arena's error would only mislead.
        let mut objective: O = setup.settings()?;
        let mut settings = settings?;
        objective.check()?;
        apply_fixed_settings(&objective, &mut settings, setup.table.given())?;
        settings.check()?;
        settings.refuse_ignored_keys(setup.table.given())?;
        let map = setup.map().cloned().map_or_else(|| yard::map(settings.teams), Ok)?;
        let nodes = settings.node.iter().filter(|(_, marking)| marking.corners().is_none());
        let markers = objective.markers();
        let map =
            map.without(&Vec::from_iter(nodes.map(|(name, _)| name).chain(markers.iter().map(String::as_str))))?;
        let (devices, device_warnings) = Devices::new(&settings, &map)?;
        objective.prepare(&map)?;
        let spawns = Arc::new(Spawns::new(&settings, &map)?);
        let (props, judging, own_pawn) = (objective.props(), Judging::REVISION, objective.pawn());
        let pawn = own_pawn.as_ref().map(|pawn| pawn.revision());
        let entity_kinds = objective.entity_kinds().into_iter().chain(devices.entity_kind()).collect();
        let terms = RulesData {
            max_players,
            settings,
            props,
            objective: serde_json::to_value(&objective).unwrap_or_default(),
            judging,
            devices,
            pawn,
            entity_kinds,
            starts: spawns.some(),
        };
        let rules = Arc::new(Rules::new(terms, Arc::clone(&map.level), own_pawn)?);

        let notes = spawns.note().into_iter().chain(remarks::notes(&rules)).collect();
        let warnings =
            device_warnings.into_iter().chain(spawns.warnings(&rules)).chain(remarks::warnings(&rules)).collect();
        let (room_rules, spawn_count) = (Arc::clone(&rules), spawns.len());
        let (surveyed, starts, landmarks) = (Arc::clone(&rules), spawns.all().to_vec(), objective.landmarks());
        let open = move |seed| {
            let world = World::new(Arc::clone(&room_rules), Arc::clone(&spawns), Arc::clone(&map.nodes), seed);
            ArenaRoom::new(world, objective.clone())
        };
        let blueprint = Blueprint::new(max_players, open)
            .rules(&rules.terms)
            .teams(rules.settings().teams)
            .last_side_wins()
            .slow_warnings(move || navigation::doubts(&surveyed, &starts, &landmarks))
            .level(Arc::clone(&rules.level), spawn_count);
        let lacks_a_limit = rules.settings().time_limit_s.is_none() && rules.settings().score_limit.is_none();
        let built_on = Some(Deathmatch::NAME);
        Ok(Blueprint { notes, warnings, lacks_a_limit, built_on, recording_version: 2, ..blueprint })
    }

    fn review(&self, recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        Ok(Box::new(record::ArenaReview::new(recorded, objective_in::<O>(recorded.rules()).and_then(|it| it.pawn()))?))
    }

    fn vocabulary(&self) -> Vocabulary {
        O::vocabulary(bot::vocabulary())
    }

    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        let outfit = |welcome: &Welcome| {
            objective_in::<O>(welcome.rules()).map(|it| (it.pawn(), it.tactics())).unwrap_or_default()
        };
        Ok(Box::new(bot::ArenaBot::new(welcome, outfit, seed)?))
    }
}

/// Applies the settings that an objective fixes, and refuses a config that asks for other values.
fn apply_fixed_settings(
    objective: &impl Objective,
    settings: &mut Settings,
    given: &Value,
) -> Result<(), SettingError> {
    if let Some(teams) = objective.teams().filter(|&teams| teams != settings.teams) {
        let problem = format!("this mode is played with {teams}, not {}", settings.teams);
        SettingError::if_given(given, &["teams"], &problem)?;
        settings.teams = teams;
    }
    if let Some(most) = objective.max_entities().filter(|&most| most != settings.max_entities) {
        SettingError::if_given(given, &["max_entities"], &format!("this mode always has {most}; remove the key"))?;
        settings.max_entities = most;
    }
    if objective.entity_kinds().is_empty() {
        SettingError::if_given(given, &["max_entities"], "has no effect, since this mode has no entities of its own")?;
    }
    Ok(())
}

/// The part of the rules that an objective is made from.
#[derive(serde::Deserialize)]
struct ObjectiveIn<O> {
    objective: O,
}

fn objective_in<O: Objective>(rules: Result<ObjectiveIn<O>, Malformed>) -> Option<O> {
    Some(rules.ok()?.objective)
}
