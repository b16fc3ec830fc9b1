//! What an [`ArenaClient`] knows of its room and of the match, and what it can ask of them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ArenaClient, Scoreboard};
use crate::arena::config::Weapon;
use crate::arena::level::entity::EntityKind;
use crate::arena::level::{Mover, Pickup, Volume};
use crate::arena::movement::class::Class;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::tag;
use crate::geometry::Level;
use crate::protocol::{Malformed, Player, put};
use crate::rewind::Hitboxes;

impl ArenaClient {
    /// The local player or spectator, with the team that it is now on.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// Every player and team, with its figures.
    pub fn scoreboard(&self) -> &Scoreboard {
        &self.scoreboard
    }

    /// Asks to be put on another team. The answer is a [`Notice::TeamChanged`](crate::protocol::Notice::TeamChanged),
    /// or [`Event::TeamRefused`](crate::arena::Event::TeamRefused).
    pub fn ask_for_team(&mut self, team: u8) {
        self.outgoing.push((tag::TEAM_REQUEST, vec![team]));
    }

    /// Asks for the local player's last death as its killer saw it, within 10 s of it, and once. The answer is
    /// [`Event::Killcam`](crate::arena::Event::Killcam). A call while one is still coming does nothing.
    pub fn ask_for_killcam(&mut self) {
        self.outgoing.push((tag::KILLCAM_REQUEST, Vec::new()));
    }

    /// Sends the room's objective a message, once and in order. `tag` starts at
    /// [`FIRST_OBJECTIVE_TAG`]. A lower one closes the client, with a reason that says so.
    pub fn send<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        if tag < FIRST_OBJECTIVE_TAG {
            self.refused_tag = Some(tag);
            return;
        }
        let mut bytes = Vec::new();
        put(&mut bytes, body);
        self.outgoing.push((tag, bytes));
    }

    /// The level's collision mesh.
    pub fn level(&self) -> &Level {
        &self.rules.level
    }

    /// The parts of each stance.
    pub fn hitboxes(&self) -> &Hitboxes {
        &self.rules.hitboxes
    }

    /// The room's classes, by number, each with its movement settings.
    pub fn classes(&self) -> &[Class] {
        &self.rules.classes
    }

    /// The room's weapons, by number.
    pub fn weapons(&self) -> &[Weapon] {
        &self.rules.settings().weapon
    }

    /// The room's kinds of entity, by number.
    pub fn entity_kinds(&self) -> &[EntityKind] {
        &self.rules.data.entity_kinds
    }

    /// The room's pickups, by number. Those that are there now are among the scene's entities.
    pub fn pickups(&self) -> &[Pickup] {
        &self.rules.data.devices.pickups
    }

    /// The room's lifts and doors, by number. [`Scene::movers`](crate::arena::Scene::movers) says where each is.
    pub fn movers(&self) -> &[Mover] {
        &self.rules.data.devices.movers
    }

    /// The room's pads, teleporters, ladders and other volumes.
    pub fn volumes(&self) -> &[Volume] {
        &self.rules.data.devices.volumes
    }

    /// The arena's keys of the room's config, with their defaults filled in, as any type that has some of them.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        self.rules.settings_as()
    }

    /// The settings of the room's [`Objective`](crate::arena::Objective).
    pub fn objective<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules.data.objective).map_err(|_| Malformed)
    }
}
