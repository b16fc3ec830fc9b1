//! What a room tells each client that it lets in.

use std::sync::Arc;
use std::time::Duration;

use crate::geometry::Level;
use crate::mode::{Blueprint, Mode};
use crate::protocol::{NextMap, Player, RejoinKey, Welcome, WelcomeMessage};

/// A room on one of its maps.
pub(crate) struct About {
    /// For no player yet.
    pub(crate) welcome: Welcome,
    pub(super) teams: u8,
    pub(super) grace: Duration,
}

impl About {
    /// `tick_zero_us` is the server's wall clock at the room's tick 0.
    pub(crate) fn new(name: &str, mode: &dyn Mode, blueprint: &Blueprint, grace: Duration, tick_zero_us: i64) -> About {
        let welcome = Welcome {
            room: name.into(),
            mode: mode.name().into(),
            revision: mode.revision(),
            level: blueprint.level.clone(),
            map: blueprint.map_name.clone(),
            rules_json: blueprint.rules_json.clone(),
            tick_zero_us,
            ..Welcome::default()
        };
        About { welcome, teams: blueprint.teams, grace }
    }

    pub(super) fn level(&self) -> Option<&Level> {
        self.welcome.level.as_ref().map(Arc::as_ref)
    }

    pub(super) fn next_map(&self) -> NextMap {
        NextMap { map_start: self.welcome.map_start, level_hash: self.level().map(Level::hash) }
    }

    pub(super) fn put_welcome(&self, player: &Player, rejoin_key: RejoinKey, buffer: &mut Vec<u8>) {
        let welcome = Welcome { player: player.clone(), ..self.welcome.clone() };
        WelcomeMessage::new(welcome, rejoin_key, self.grace.as_millis() as u32).put(buffer);
    }
}
