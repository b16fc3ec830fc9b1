//! The `Objective` trait, through which a game adds its own rules to the arena.
//!
//! The arena handles movement, weapons, hit registration and networking. It calls the objective while a room is being
//! set up, and then as players join, spawn, shoot and die. `Deathmatch` is the built-in objective.
//!
//! A *room* is one running instance of the game, which plays one match after another. An *entity* is an object that the
//! game creates and the arena replicates, such as a flag.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::arena::{EntityKind, Harm, Pawn, Tactics, Viewpoint, World};

use crate::mode::{Map, Outbox, Phase, SettingError, Summary, Vocabulary};
use crate::protocol::{Chat, Malformed, Message, PlayerId};
use crate::rewind::Verdict;

/// A game's rules, on top of the arena's movement and shots. Register `Arena::<YourObjective>::default()` as a mode.
///
/// Only [`NAME`](Self::NAME) is required. Most hooks get the [`World`], through which they read and change the room,
/// and an [`Outbox`], through which they send messages.
///
/// The objective is deserialised from the room's table in the config, beside the arena's own keys, and each room gets a
/// clone. No field may have the name of one of the arena's keys; read those keys with [`World::settings`]. Give the
/// struct `#[serde(default)]`, and mark its running state `#[serde(skip)]`.
#[doc(alias("game rules"))]
pub trait Objective: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The value of the config's `mode` key that selects this objective.
    const NAME: &'static str;

    /// Validates the objective's settings. Return an error to refuse a config that cannot be played.
    fn check(&self) -> Result<(), SettingError> {
        Ok(())
    }

    /// Returns the names of the nodes in the level's glTF file that only mark places. Their meshes are left out of the
    /// level, as the mesh of a spawn point is.
    fn markers(&self) -> Vec<String> {
        Vec::new()
    }

    /// Reads the level once, after [`check`](Self::check). Return an error to refuse a level that cannot be played.
    /// Anything that this method stores in the objective's settings, such as the positions of nodes, also reaches
    /// clients and bots.
    fn prepare(&mut self, map: &Map) -> Result<(), SettingError> {
        let _ = map;
        Ok(())
    }

    /// Returns the number of teams, if the objective works with only one number. The config then needs no `teams` key.
    fn teams(&self) -> Option<u8> {
        None
    }

    /// Returns whether a player's points also count for the player's team. If not, a team scores only through
    /// [`World::add_team_score`].
    fn points_count_for_teams(&self) -> bool {
        true
    }

    /// Returns the name and position, in metres, of each place that players must be able to reach. `tickback check`
    /// warns of any place that is unreachable.
    fn landmarks(&self) -> Vec<(String, [f32; 3])> {
        Vec::new()
    }

    /// Returns the tactics that choose goals for the bots that play the game, which are those with `move = "play"` in
    /// their script. With `None`, those bots roam and fight. This method is called on a copy of the objective that has
    /// the settings but no running state.
    fn tactics(&self) -> Option<Box<dyn Tactics>> {
        None
    }

    /// Returns the keys and values that bot scripts (the TOML files that configure test bots) may use, given the
    /// arena's own in `stock`. Add keys of your own with [`Vocabulary::with_keys`].
    fn vocabulary(stock: Vocabulary) -> Vocabulary {
        stock
    }

    /// Returns up to 127 kinds of entity, which are numbered from 0 in this order. Create entities with
    /// [`World::spawn_entity`].
    fn entity_kinds(&self) -> Vec<EntityKind> {
        Vec::new()
    }

    /// Returns the most entities that the objective has at once, if that number is fixed. The result replaces the
    /// config's `max_entities`.
    fn max_entities(&self) -> Option<u16> {
        None
    }

    /// Returns the game's own movement code, which replaces the [`StockPawn`](crate::arena::StockPawn). Clients run the
    /// pawn for prediction, so it may depend on the objective's settings, which clients get, but not on its running
    /// state.
    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        None
    }

    /// Runs when a player has joined and stands at a spawn point. It does not run for spectators.
    fn joined(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// Runs when a player is leaving for good. The player is still in the world during this call.
    fn left(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// Runs when a player's connection has been lost. The player's body stays in the world, standing still, until the
    /// player has [`reconnected`](Self::reconnected) or [`left`](Self::left).
    fn disconnected(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// Runs when a player who was [`disconnected`](Self::disconnected) is back. The player's client remembers nothing
    /// that it was sent before.
    fn reconnected(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// Returns the position of a spawning player's feet, in metres, or `None` to let the arena choose. When a match
    /// begins, this method is called before [`start`](Self::start).
    fn spawn_point(&mut self, player: PlayerId, team: Option<u8>, world: &mut World) -> Option<[f32; 3]> {
        let _ = (player, team, world);
        None
    }

    /// Runs when a player has begun a life: on joining, after a death, or as a match begins.
    fn spawned(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// Runs in place of [`tick`](Self::tick) before and between matches.
    fn warm_up(&mut self, world: &mut World, out: &mut Outbox) {
        let _ = (world, out);
    }

    /// Runs when a match begins. Every player has just spawned with a score of 0, and every entity has been removed.
    fn start(&mut self, world: &mut World, out: &mut Outbox) {
        let _ = (world, out);
    }

    /// Runs in each tick of a match, after players have moved and before shots are judged. Return [`Phase::Over`] to
    /// end the match.
    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let _ = (world, out);
        Phase::Playing
    }

    /// Adds to `summary`, the result of the match that is ending. The summary already has the teams' scores.
    fn summarize(&self, summary: &mut Summary, world: &World) {
        let _ = (summary, world);
    }

    /// Returns whether a line of chat is passed on to its recipients.
    fn allows_chat(&mut self, chat: &Chat, world: &World) -> bool {
        let _ = (chat, world);
        true
    }

    /// Runs when the match has ended, for any reason. The match's result already has its final scores.
    fn ended(&mut self, world: &mut World, out: &mut Outbox) {
        let _ = (world, out);
    }

    /// Returns whether `shooter` may fire a shot that the weapon itself allows. If not, the shot hits nothing, its
    /// outcome is void with the reason `refused`, and its round is still spent.
    fn allows_shot(&mut self, shooter: PlayerId, weapon: u8, world: &mut World) -> bool {
        let _ = (shooter, weapon, world);
        true
    }

    /// Runs just before a shot or a hurt volume harms a player. You may change the harm's `amount` of damage and its
    /// `push`, which is the knockback.
    fn harming(&mut self, harm: &mut Harm, world: &mut World) {
        let _ = (harm, world);
    }

    /// Runs for each verdict, which is the result of hit registration for one pellet or for one victim of a blast or a
    /// swing, after any damage to a player has been applied. The arena does nothing to an entity that is hit, so apply
    /// any such effect here.
    fn judged(&mut self, verdict: &Verdict, world: &mut World, out: &mut Outbox) {
        let _ = (verdict, world, out);
    }

    /// Returns the points that the attacker of a fatal `harm` gets for killing another player in a match. By default
    /// that is 1, or -1 for an ally. If a fall, a hurt volume or a crush kills a player who was attacked in the last
    /// five seconds, or who has had no footing since, the last attacker counts as the killer.
    fn kill_points(&self, harm: &Harm, world: &World) -> i32 {
        if world.is_friendly_fire(harm) { -1 } else { 1 }
    }

    /// Runs when a player has died of `harm`, whatever its cause, after any killer has been given its points. Deaths
    /// from your own calls to [`World::harm`] are reported here too.
    fn died(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        let _ = (harm, world, out);
    }

    /// Runs when a player has taken a pickup. `pickup` is an index into [`World::pickups`].
    fn picked_up(&mut self, player: PlayerId, pickup: usize, world: &mut World, out: &mut Outbox) {
        let _ = (player, pickup, world, out);
    }

    /// Handles a message sent with [`ArenaClient::send_aimed`](crate::arena::ArenaClient::send_aimed), which gets lag
    /// compensation as a shot does. Pass `from` to [`World::seen_from`] to query the world as the sender saw it.
    ///
    /// This method runs after the shots of the tick that played the message's input, so the sender may be dead. By
    /// default it passes the message to [`receive`](Self::receive).
    fn receive_aimed(
        &mut self,
        from: &Viewpoint,
        message: Message<'_>,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        self.receive(from.player, message, world, out)
    }

    /// Handles a client's message whose tag is [`FIRST_OBJECTIVE_TAG`](crate::arena::FIRST_OBJECTIVE_TAG) or higher.
    /// Return [`Malformed`] if the message cannot be decoded.
    fn receive(
        &mut self,
        from: PlayerId,
        message: Message<'_>,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        let _ = (from, message, world, out);
        Ok(())
    }
}

/// The built-in objective, which gives a point for each kill.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deathmatch {}

impl Objective for Deathmatch {
    const NAME: &'static str = "arena";
}
