//! The methods of an [`ArenaClient`] that are about the room and the match. A game calls them to read the level, the
//! settings and the scoreboard, and to send requests to the server on the reliable stream. A *scene* is everything that
//! one frame draws.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ArenaClient, Scoreboard};
use crate::arena::config::Weapon;
use crate::arena::level::entity::EntityKind;
use crate::arena::level::{Mover, Pickup, Volume};
use crate::arena::movement::class::Class;
use crate::arena::wire::{FIRST_OBJECTIVE_TAG, tag};
use crate::geometry::Level;
use crate::protocol::{Malformed, Player, put};
use crate::rewind::Hitboxes;

impl ArenaClient {
    /// Returns the local player or spectator, with its current team.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// Returns the scores and statistics of every player and team.
    pub fn scoreboard(&self) -> &Scoreboard {
        &self.scoreboard
    }

    /// Asks the server to move the local player to `team`. The answer is either
    /// [`Notice::TeamChanged`](crate::protocol::Notice::TeamChanged) or
    /// [`Event::TeamRefused`](crate::arena::Event::TeamRefused).
    pub fn ask_for_team(&mut self, team: u8) {
        self.outgoing.push((tag::TEAM_REQUEST, vec![team]));
    }

    /// Asks for a replay of the local player's last death, as the killer saw it. Each death can be requested once,
    /// within 10 seconds. The answer is [`Event::Killcam`](crate::arena::Event::Killcam). A request does nothing while
    /// an earlier killcam is still arriving.
    pub fn ask_for_killcam(&mut self) {
        self.outgoing.push((tag::KILLCAM_REQUEST, Vec::new()));
    }

    /// Sends a message to the room's objective, which is the game's own rules on the server. Messages arrive once and
    /// in order. `tag` is the message's type number, and must be at least [`FIRST_OBJECTIVE_TAG`]. A lower tag closes
    /// the client, with a reason that names the mistake.
    pub fn send<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        if tag < FIRST_OBJECTIVE_TAG {
            self.refused_tag = Some(tag);
            return;
        }
        let mut bytes = Vec::new();
        put(&mut bytes, body);
        self.outgoing.push((tag, bytes));
    }

    /// Returns the level's collision mesh.
    pub fn level(&self) -> &Level {
        &self.rules.level
    }

    /// Returns every set of hitboxes: standing and crouching for each class, and one set for each kind of entity.
    pub fn hitboxes(&self) -> &Hitboxes {
        &self.rules.hitboxes
    }

    /// Returns the room's player classes, indexed by number. Each class has its own movement settings.
    pub fn classes(&self) -> &[Class] {
        &self.rules.classes
    }

    /// Returns the room's weapons, indexed by number.
    pub fn weapons(&self) -> &[Weapon] {
        &self.rules.settings().weapon
    }

    /// Returns the room's kinds of entity, indexed by number. An entity is a pickup, or one of the game's own objects,
    /// such as a flag.
    pub fn entity_kinds(&self) -> &[EntityKind] {
        &self.rules.data.entity_kinds
    }

    /// Returns the room's pickups, indexed by number. A pickup that is available to collect is also among the scene's
    /// entities.
    pub fn pickups(&self) -> &[Pickup] {
        &self.rules.data.devices.pickups
    }

    /// Returns the room's lifts and doors, indexed by number. [`Scene::movers`](crate::arena::Scene::movers) gives
    /// their current offsets.
    pub fn movers(&self) -> &[Mover] {
        &self.rules.data.devices.movers
    }

    /// Returns the room's jump pads, teleporters, ladders and other trigger volumes.
    pub fn volumes(&self) -> &[Volume] {
        &self.rules.data.devices.volumes
    }

    /// Deserialises the arena's keys of the room's config, with their defaults filled in. `T` can be any type that has
    /// some of those keys as fields. Fails if the settings do not fit `T`.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        self.rules.settings_as()
    }

    /// Deserialises the settings of the room's [`Objective`](crate::arena::Objective), which is the game's own rules.
    /// Fails if the settings do not fit `T`.
    pub fn objective<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules.data.objective).map_err(|_| Malformed)
    }
}
