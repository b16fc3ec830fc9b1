//! The part of a welcome that is the same for every client of a room. A *welcome* is the message that lets a client in.
//! The room fills in the player and its rejoin key (the secret with which it can return to its slot) for each client. A
//! blueprint holds a room's checked rules and level for one map.

use std::sync::Arc;
use std::time::Duration;

use crate::geometry::Level;
use crate::mode::{Blueprint, Mode};
use crate::protocol::{NextMap, Player, RejoinKey, Welcome, WelcomeMessage};
use crate::time::Tick;

/// The facts that a room tells every client about itself and its current map.
pub(crate) struct WelcomeTemplate {
    /// A welcome whose `player` is blank.
    pub(crate) welcome: Welcome,
    /// How long a client that has lost its connection keeps its slot.
    pub(super) grace: Duration,
}

impl WelcomeTemplate {
    /// Returns the template of the room `name` on the map of `blueprint`. `tick_zero_us` is the server's wall clock at
    /// the room's tick 0, in microseconds since 1970.
    pub(crate) fn new(name: &str, mode: &dyn Mode, blueprint: &Blueprint, grace: Duration, tick_zero_us: i64) -> Self {
        let welcome = Welcome {
            room: name.into(),
            mode: mode.name().into(),
            revision: mode.revision(),
            tick_zero_us,
            ..Welcome::default()
        };
        let mut template = WelcomeTemplate { welcome, grace };
        template.set_map(blueprint, Tick(0));
        template
    }

    /// Makes the template describe the map of `blueprint`, to which the room changed at the tick `map_start`.
    pub(super) fn set_map(&mut self, blueprint: &Blueprint, map_start: Tick) {
        self.welcome.level = blueprint.level.clone();
        self.welcome.map = blueprint.map_name.clone();
        self.welcome.rules_json = blueprint.rules_json.clone();
        self.welcome.map_start = map_start;
    }

    pub(super) fn level(&self) -> Option<&Arc<Level>> {
        self.welcome.level.as_ref()
    }

    /// Returns the message that tells a member to load the current map.
    pub(super) fn next_map(&self) -> NextMap {
        NextMap { map_start: self.welcome.map_start, level_hash: self.level().map(|level| level.hash()) }
    }

    /// Appends the welcome for `player` to `stream`.
    pub(super) fn put_welcome(&self, player: &Player, rejoin_key: RejoinKey, stream: &mut Vec<u8>) {
        let welcome = Welcome { player: player.clone(), ..self.welcome.clone() };
        WelcomeMessage::new(welcome, rejoin_key, self.grace.as_millis() as u32).put(stream);
    }
}
