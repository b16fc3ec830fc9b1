//! What an arena match is played for.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::arena::{EntityKind, Harm, Pawn, Tactics, Viewpoint, World};

use crate::mode::{Map, Outbox, Phase, SettingError, Summary, Vocabulary};
use crate::protocol::{Chat, Malformed, Message, PlayerId};
use crate::rewind::Verdict;

/// Rules on top of the arena's movement and shots. Register `Arena::<YourObjective>::default()` as a mode.
///
/// The value is read from the room's table in the config, beside the arena's own keys, and each room gets a clone. No
/// field may have the name of one of those keys; [`World::settings`] reads them. Give the struct `#[serde(default)]`,
/// and mark its running state `#[serde(skip)]`.
#[doc(alias("game rules"))]
pub trait Objective: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What the config's `mode` key calls it.
    const NAME: &'static str;

    /// Refuses settings that cannot be played.
    fn check(&self) -> Result<(), SettingError> {
        Ok(())
    }

    /// The names of nodes that only mark places. Their meshes are left out of the level, as a spawn's are.
    fn markers(&self) -> Vec<String> {
        Vec::new()
    }

    /// Reads the level once, after [`check`](Self::check), and refuses one that cannot be played. What it puts in its
    /// settings, such as the places of nodes, clients and bots get too.
    fn prepare(&mut self, map: &Map) -> Result<(), SettingError> {
        let _ = map;
        Ok(())
    }

    /// The number of teams, if it can be played with only one number. The config then needs no `teams`.
    fn teams(&self) -> Option<u8> {
        None
    }

    /// Whether a player's points count for its team. If not, a team scores only by [`World::add_team_score`].
    fn points_count_for_teams(&self) -> bool {
        true
    }

    /// Places that players must be able to get to, each with what to call it. `tickback check` warns of any that they
    /// cannot.
    fn landmarks(&self) -> Vec<(String, [f32; 3])> {
        Vec::new()
    }

    /// What a bot with `move = "play"` goes for. With none, it roams and fights. It is asked of a copy that has the
    /// settings and no running state.
    fn tactics(&self) -> Option<Box<dyn Tactics>> {
        None
    }

    /// The arena's words for bot scripts. Add keys of your own by [`Vocabulary::with_keys`].
    fn vocabulary(stock: Vocabulary) -> Vocabulary {
        stock
    }

    /// Up to 127 kinds of entity, numbered from 0 in this order. Make entities with [`World::spawn_entity`].
    fn entity_kinds(&self) -> Vec<EntityKind> {
        Vec::new()
    }

    /// The most entities that it has at once, if that is fixed. It takes the place of the config's `max_entities`.
    fn max_entities(&self) -> Option<u16> {
        None
    }

    /// Movement of the game's own, in place of the [`StockPawn`](crate::arena::StockPawn). It may depend on the objective's
    /// settings, which clients get, and not on its running state.
    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        None
    }

    /// A player has joined, and stands at its spawn. Spectators are not told of.
    fn joined(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// A player is leaving for good. It is still in the world during this call.
    fn left(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// Where a player's feet go as it spawns. With `None`, the arena picks. As a match begins, it is asked before
    /// [`start`](Self::start).
    fn spawn_point(&mut self, player: PlayerId, team: Option<u8>, world: &mut World) -> Option<[f32; 3]> {
        let _ = (player, team, world);
        None
    }

    /// A player has begun a life: on joining, after a death, or as a match begins.
    fn spawned(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        let _ = (player, world, out);
    }

    /// Runs in place of [`tick`](Self::tick) before and between matches.
    fn warm_up(&mut self, world: &mut World, out: &mut Outbox) {
        let _ = (world, out);
    }

    /// A match begins. Everyone has just spawned, with a score of 0, and every entity has been removed.
    fn start(&mut self, world: &mut World, out: &mut Outbox) {
        let _ = (world, out);
    }

    /// Runs in each tick of a match, after players have moved and before shots are judged.
    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let _ = (world, out);
        Phase::Playing
    }

    /// Adds to the result of the match that is ending, which already has the teams' scores.
    fn summarize(&self, summary: &mut Summary, world: &World) {
        let _ = (summary, world);
    }

    /// Whether a line of chat is passed on.
    fn allows_chat(&mut self, chat: &Chat, world: &World) -> bool {
        let _ = (chat, world);
        true
    }

    /// The match has ended, for whatever reason. Its scores have been taken.
    fn ended(&mut self, world: &mut World, out: &mut Outbox) {
        let _ = (world, out);
    }

    /// Whether a shot that its weapon allows is fired. If not, it is void as `refused`, and its round is spent.
    fn allows_shot(&mut self, shooter: PlayerId, weapon: u8, world: &mut World) -> bool {
        let _ = (shooter, weapon, world);
        true
    }

    /// A shot or a hurt volume is about to harm a player. Change the `amount` and the `push` as you like.
    fn harming(&mut self, harm: &mut Harm, world: &mut World) {
        let _ = (harm, world);
    }

    /// A shot has been judged, and any damage to a player has landed. What it does to an entity is up to this call.
    fn judged(&mut self, verdict: &Verdict, world: &mut World, out: &mut Outbox) {
        let _ = (verdict, world, out);
    }

    /// Returns the points that `killer` gets for killing another player in a match, by a shot or by [`World::harm`]. By
    /// default that is 1, or -1 for an ally.
    fn kill_points(&self, killer: PlayerId, victim: PlayerId, world: &World) -> i32 {
        let are_allies = world.team(killer).is_some() && world.team(killer) == world.team(victim);
        if are_allies { -1 } else { 1 }
    }

    /// A player has died of `harm`, whatever its cause, and any killer has been given its points. Your own calls to
    /// [`World::harm`] lead here too.
    fn died(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        let _ = (harm, world, out);
    }

    /// A player has taken the one of [`World::pickups`] with this number.
    fn picked_up(&mut self, player: PlayerId, pickup: usize, world: &mut World, out: &mut Outbox) {
        let _ = (player, pickup, world, out);
    }

    /// A message sent with [`ArenaClient::send_aimed`](crate::arena::ArenaClient::send_aimed), after the shots of the tick
    /// that played its input. Its sender may be dead. By default it goes to [`receive`](Self::receive).
    fn receive_aimed(
        &mut self,
        from: &Viewpoint,
        message: Message<'_>,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        self.receive(from.player, message, world, out)
    }

    /// A client's message with a tag from [`FIRST_OBJECTIVE_TAG`](crate::arena::FIRST_OBJECTIVE_TAG) up.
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

/// The built-in objective: a point for each kill.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deathmatch {}

impl Objective for Deathmatch {
    const NAME: &'static str = "arena";
}
