//! Implements [`Mode`] for the arena, which is how the server, the bots and the replay tools reach the shooter.
//!
//! `configure` turns a room's table in the config into checked rules, and into a blueprint from which the server opens
//! rooms. A *pawn* is a game's own movement code, and *devices* are the level's trigger volumes, lifts, doors and
//! pickups. `review` makes the reader of a recorded match, and `bot` makes a bot for a room.

mod diagnostics;
mod placement;

use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::Value;

use super::ai::{bot, navigation};
use super::config::Settings;
use super::level::entity::{EntityKind, MAX_OBJECTIVE_KINDS};
use super::level::{Devices, yard};
use super::replay::ArenaReview;
use super::rules::{REVISION, Rules, RulesData};
use super::server::objective::{Deathmatch, Objective};
use super::server::world::spawns::Spawns;
use super::server::{ArenaRoom, World};
use crate::mode::{Blueprint, Bot, Incompatible, Map, Mode, Recorded, Review, SettingError, Setup, Vocabulary};
use crate::protocol::{MAX_PLAYERS, Malformed, Welcome};

/// The shooter mode. The objective `O` supplies the game's own rules, such as scoring, and is deathmatch by default.
#[derive(Debug)]
pub struct Arena<O = Deathmatch>(PhantomData<fn() -> O>);

impl<O> Default for Arena<O> {
    fn default() -> Self {
        Arena(PhantomData)
    }
}

impl<O: Objective> Mode for Arena<O> {
    /// Returns the name by which a config's `mode` key selects this mode.
    fn name(&self) -> &str {
        O::NAME
    }

    /// Returns the version of the movement code.
    fn revision(&self) -> u32 {
        REVISION
    }

    /// Checks a room's table in the config, and returns the blueprint from which the server opens such rooms.
    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        // The `max_players` key is 16 by default.
        let max_players = setup.max_players(16, 1..=MAX_PLAYERS)?;
        let (settings, mut objective) = read_settings::<O>(setup)?;
        let map = collision_map(setup, &settings, &objective)?;
        let (devices, device_warnings) = Devices::new(&settings, &map)?;
        objective.prepare(&map)?;
        let spawns = Arc::new(Spawns::new(&settings, &map)?);

        let custom_pawn = objective.pawn();
        let mut entity_kinds = checked_entity_kinds(&objective)?;
        let objective_slots = if entity_kinds.is_empty() { 0 } else { settings.max_entities.into() };
        entity_kinds.extend(devices.pickup_entity_kind());
        let data = RulesData {
            max_players,
            entity_slots: devices.pickups.len() + objective_slots,
            settings,
            objective: serde_json::to_value(&objective).unwrap_or_default(),
            devices,
            pawn: custom_pawn.as_ref().map(|pawn| pawn.revision()),
            entity_kinds,
            starts: spawns.sample_positions(),
        };
        let rules = Arc::new(Rules::with_checked_settings(data, Arc::clone(&map.level), custom_pawn)?);

        let notes = spawns.describe_team_counts().into_iter().chain(diagnostics::notes(&rules));
        let warnings = (device_warnings.into_iter())
            .chain(placement::warnings(&rules, spawns.all(), &objective.landmarks()))
            .chain(spawns.team_warnings(rules.settings().teams))
            .chain(diagnostics::warnings(&rules));
        let blueprint = build_blueprint(&rules, &spawns, map, objective);
        let blueprint = notes.fold(blueprint, Blueprint::note);
        Ok(warnings.fold(blueprint, Blueprint::warning))
    }

    /// Returns the reader that replays a recording of this mode and checks its results. Fails if this build cannot read
    /// the recording's rules.
    fn review(&self, recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        let custom_pawn = objective_from_rules::<O>(recorded.rules()).and_then(|objective| objective.pawn());
        Ok(Box::new(ArenaReview::new(recorded, custom_pawn)?))
    }

    /// Returns the words that a bot script (a TOML file of instructions for test bots) may use for this mode.
    fn vocabulary(&self) -> Vocabulary {
        O::vocabulary(bot::vocabulary())
    }

    /// Creates a bot for the room that sent `welcome`. `seed` determines the bot's choices.
    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        let pawn_and_tactics = |welcome: &Welcome| {
            objective_from_rules::<O>(welcome.rules())
                .map(|objective| (objective.pawn(), objective.tactics()))
                .unwrap_or_default()
        };
        Ok(Box::new(bot::ArenaBot::new(welcome, pawn_and_tactics, seed)?))
    }
}

/// Reads and checks the arena's keys and the objective's, which share the room's table.
fn read_settings<O: Objective>(setup: &mut Setup) -> Result<(Settings, O), SettingError> {
    let settings = Settings::read(setup.table());
    setup.table().reserve_keys_for("the arena");
    // The objective's error is reported first. If the objective declares a key that the arena also has, the arena's
    // error about that key would only mislead.
    let objective: O = setup.settings()?;
    let mut settings = settings?;
    objective.check()?;
    apply_fixed_settings(&objective, &mut settings, setup.table().given())?;
    settings.check()?;
    settings.refuse_ignored_keys(setup.table().given())?;
    Ok((settings, objective))
}

/// Returns the room's map, or the built-in map if the config names none. The meshes of the nodes that the config turns
/// into devices, and of the objective's marker nodes, are removed from the static collision geometry, since those
/// meshes either move or only mark a place.
fn collision_map(setup: &Setup, settings: &Settings, objective: &impl Objective) -> Result<Map, SettingError> {
    let map = setup.map().cloned().map_or_else(|| yard::map(settings.teams), Ok)?;
    let marked_nodes =
        settings.node.iter().filter(|(_, node_settings)| node_settings.corners().is_none()).map(|(name, _)| name);
    let markers = objective.markers();
    map.without(&Vec::from_iter(marked_nodes.chain(markers.iter().map(String::as_str))))
}

/// Returns the objective's kinds of entity, after checking their count and their hitbox shapes.
fn checked_entity_kinds(objective: &impl Objective) -> Result<Vec<EntityKind>, SettingError> {
    let kinds = objective.entity_kinds();
    if kinds.len() > MAX_OBJECTIVE_KINDS {
        return Err(SettingError::new(
            "mode",
            format!("its objective has more than {MAX_OBJECTIVE_KINDS} kinds of entity"),
        ));
    }
    kinds.iter().try_for_each(EntityKind::check_shapes)?;
    Ok(kinds)
}

/// Returns the blueprint that opens rooms with these rules, each with its own clone of `objective`.
fn build_blueprint(rules: &Arc<Rules>, spawns: &Arc<Spawns>, map: Map, objective: impl Objective) -> Blueprint {
    let find_unreachable_places = {
        let rules = Arc::clone(rules);
        let spawn_points = spawns.all().to_vec();
        let landmarks = objective.landmarks();
        move || navigation::reachability_warnings(&rules, &spawn_points, &landmarks)
    };
    let open_room = {
        let rules = Arc::clone(rules);
        let spawns = Arc::clone(spawns);
        move |seed| {
            let world = World::new(Arc::clone(&rules), Arc::clone(&spawns), Arc::clone(&map.nodes), seed);
            ArenaRoom::new(world, objective.clone())
        }
    };
    let settings = rules.settings();
    Blueprint::new(rules.data.max_players, open_room)
        .rules(&rules.data)
        .teams(settings.teams)
        .last_side_wins()
        .endless(settings.time_limit_s.is_none() && settings.score_limit.is_none())
        // A program that lacks this objective can still check the room's recordings as a deathmatch.
        .reviewable_as(Deathmatch::NAME)
        .slow_warnings(find_unreachable_places)
        .level(Arc::clone(&rules.level), spawns.len())
}

/// Overwrites the settings whose values `objective` dictates, which are `teams` and `max_entities`.
///
/// `given` is the room's table as the user wrote it. The function fails if that table asks for another value, or sets
/// `max_entities` for an objective that has no entities.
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
    if let Some(max_entities) = objective.max_entities().filter(|&max_entities| max_entities != settings.max_entities) {
        SettingError::if_given(
            given,
            &["max_entities"],
            &format!("this mode always has {max_entities}; remove the key"),
        )?;
        settings.max_entities = max_entities;
    }
    if objective.entity_kinds().is_empty() {
        SettingError::ineffective_if_given(
            given,
            &["max_entities"],
            "has no effect, since this mode has no entities of its own",
        )?;
    }
    Ok(())
}

/// The serialised rules, with every field skipped except the objective's settings.
#[derive(serde::Deserialize)]
struct RulesWithObjective<O> {
    objective: O,
}

/// Rebuilds the objective from the rules that a server sent or a recording stored, or returns `None` if they did not
/// parse. The objective has its settings, but none of the state of a running match.
fn objective_from_rules<O: Objective>(rules: Result<RulesWithObjective<O>, Malformed>) -> Option<O> {
    Some(rules.ok()?.objective)
}
