//! The shooter: server-authoritative movement on a mesh, and shots judged against what the shooter saw.
//!
//! [`Arena`] is the mode, [`ArenaClient`] is what a game draws from, and an [`Objective`] adds rules of your own.

mod avatar;
mod bot;
mod client;
mod evidence;
mod judge;
mod judging;
mod mask;
mod movement;
mod objective;
mod record;
mod remarks;
mod room;
mod rules;
mod settings;
mod spawns;
mod trace;
mod weapon;
mod wire;
mod yard;

use std::marker::PhantomData;
use std::sync::Arc;

pub use client::{ArenaClient, Controls, Event, Fired, Me, Reply, Scene};
pub use objective::{Deathmatch, FIRST_OBJECTIVE_TAG, Objective};
pub use room::World;

use self::judging::Judging;
use self::room::ArenaRoom;
use self::rules::{Rules, RulesData};
use self::settings::Settings;
use self::spawns::Spawns;
use crate::mode::{Blueprint, Bot, Incompatible, Mode, Recorded, Review, SettingError, Setup, Vocabulary};
use crate::protocol::{MAX_PLAYERS, Welcome};

/// The revision of movement and weapons. A client of another revision plays on without predicting its movement.
const REVISION: u32 = 1;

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
        let (settings, objective): (Settings, O) = (setup.settings()?, setup.settings()?);
        objective.check()?;
        let map = setup.map().cloned().map_or_else(|| yard::map(settings.teams), Ok)?;
        let objective_json = serde_json::to_value(&objective).unwrap_or_default();
        let (props, judging) = (objective.props(), Judging::REVISION);
        let terms = RulesData { max_players, settings, props, objective: objective_json, judging };
        let rules = Arc::new(Rules::new(terms, Arc::clone(&map.level))?);
        let spawns = Arc::new(Spawns::new(&rules.terms.settings, &map)?);

        let (room_rules, room_spawns) = (Arc::clone(&rules), Arc::clone(&spawns));
        let open = move |_seed| ArenaRoom::new(Arc::clone(&room_rules), Arc::clone(&room_spawns), objective.clone());
        let blueprint = Blueprint::new(max_players, open)
            .rules(&rules.terms)
            .teams(rules.terms.settings.teams)
            .level(map.level, spawns.len());
        let blueprint = Blueprint { built_on: Some(Deathmatch::NAME), recording_version: 2, ..blueprint };
        let blueprint = remarks::notes(&rules).fold(blueprint, Blueprint::note);
        Ok(spawns.warnings(&rules).chain(remarks::warnings(&rules)).fold(blueprint, Blueprint::warning))
    }

    fn review(&self, recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        Ok(Box::new(record::ArenaReview::new(recorded)?))
    }

    fn vocabulary(&self) -> Vocabulary {
        bot::vocabulary()
    }

    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        Ok(Box::new(bot::ArenaBot::new(ArenaClient::new(welcome)?, seed)))
    }
}
