//! Calls the `Objective`, which is a game's own rules, on the room's behalf, and runs the per-tick rules that involve
//! it: spawns, damage by the level, and pickups.
//!
//! A hook (a method of the objective) can kill players, and each death or spawn calls for another hook. The `World`
//! queues those events, and `Hooks::call` reports them after the running hook has returned.

use serde_json::json;

use super::teams::balance;
use super::world::harm::Harm;
use super::world::pickups::Pickups;
use super::world::respawn::SpawnPlace;
use super::world::{PlayerEvent, RequiredAction, World};
use crate::arena::Objective;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::tag;
use crate::mode::{Outbox, Phase};
use crate::protocol::{Player, PlayerId};
use crate::rewind::{Cause, VoidReason};

/// The room's objective, together with the state of the pickups, which the objective is told about.
pub(crate) struct Hooks<O> {
    pub(crate) objective: O,
    pickups: Pickups,
}

impl<O: Objective> Hooks<O> {
    pub(crate) fn new(objective: O) -> Hooks<O> {
        Hooks { objective, pickups: Pickups::default() }
    }

    /// Runs `hook`, reports the spawns and deaths that are then queued, and returns the hook's result. While the hook
    /// runs, `out` refuses the arena's own message tags, so that the objective cannot send the arena's messages.
    ///
    /// Every call to the objective that can kill a player or send a message must go through this function.
    pub(crate) fn call<T>(
        &mut self,
        world: &mut World,
        out: &mut Outbox,
        hook: impl FnOnce(&mut O, &mut World, &mut Outbox) -> T,
    ) -> T {
        out.with_first_tag(FIRST_OBJECTIVE_TAG, |out| {
            let result = hook(&mut self.objective, world, out);
            // No hook can revive a player, so this loop ends, at the latest, when every player is dead.
            while let Some(event) = world.pending_events.pop_front() {
                match event {
                    PlayerEvent::Spawned(id) => self.objective.spawned(id, world, out),
                    PlayerEvent::Died(harm) => self.report_death(&harm, world, out),
                }
            }
            result
        })
    }

    /// Tells the objective of the spawns and deaths that the arena itself has just caused.
    pub(crate) fn report_pending_events(&mut self, world: &mut World, out: &mut Outbox) {
        self.call(world, out, |_, _, _| {});
    }

    /// Gives any killer its points, if a match is being played, and then tells the objective of the death.
    fn report_death(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        if let Some(killer) = harm.by.filter(|&killer| killer != harm.victim && world.is_playing) {
            world.add_score_for_team(killer, harm.team, self.objective.kill_points(harm, world), out);
        }
        self.objective.died(harm, world, out);
    }

    /// Spawns a player who has just joined, and tells the objective.
    pub(crate) fn join(&mut self, player: &Player, world: &mut World, out: &mut Outbox) {
        // A player's join token may name a team even if the room has no teams.
        let team = player.team.filter(|_| world.rules.settings().teams > 0);
        self.spawn(player.id, team, world.first_spawn(player.id, team, |_| true), world, out);
        if let Some(character) = world.character_mut(player.id) {
            character.is_bot = player.is_bot;
        }
        self.call(world, out, |objective, world, out| objective.joined(player.id, world, out));
    }

    /// Notes that the player `id` has lost its connection, and tells the objective. Does nothing for a spectator.
    pub(crate) fn disconnect(&mut self, id: PlayerId, world: &mut World, out: &mut Outbox) {
        let Some(character) = world.character_mut(id) else { return };
        character.is_disconnected = true;
        world.record_event("disconnected", || json!({"player": id}), out);
        self.call(world, out, |objective, world, out| objective.disconnected(id, world, out));
    }

    /// Notes that the player `id` is back on a new connection, and tells the objective. Does nothing for a spectator.
    pub(crate) fn reconnect(&mut self, id: PlayerId, world: &mut World, out: &mut Outbox) {
        let Some(character) = world.character_mut(id) else { return };
        character.is_disconnected = false;
        world.record_event("reconnected", || json!({"player": id}), out);
        self.call(world, out, |objective, world, out| objective.reconnected(id, world, out));
    }

    /// Starts a match: resets scores, entities and pickups, balances the teams, respawns everyone, and tells the
    /// objective.
    pub(crate) fn start(&mut self, world: &mut World, out: &mut Outbox) {
        world.reset(out);
        self.pickups = Pickups::default();
        // The players with the highest ids usually joined last, so they are the first to be moved.
        for id in world.slots().rev() {
            balance(id, world, out);
        }
        for (id, pose) in world.players().collect::<Vec<_>>() {
            // The players with higher ids have yet to leave their old places.
            self.spawn(id, pose.team, world.first_spawn(id, pose.team, |other| other < id), world, out);
        }
        self.call(world, out, O::start);
    }

    /// Runs everything that follows the players' movement: resting entities, damage by the level, respawns, pickups,
    /// and the objective's own tick. Returns the phase that the objective reports, which says whether the match is
    /// over, or `Playing` outside a match.
    pub(crate) fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        world.move_resting_entities();
        for id in world.slots() {
            match world.take_required_action(id) {
                Some(RequiredAction::Spawn) => {
                    let team = balance(id, world, out);
                    self.spawn(id, team, world.safest_spawn(id, team), world, out);
                }
                Some(RequiredAction::Harm(mut harm)) => {
                    // The objective may change the damage of a hurt volume, but not that of a fatal fall or crush.
                    if harm.cause == Cause::Volume {
                        self.objective.harming(&mut harm, world);
                    }
                    world.harm(&harm, out);
                }
                None => {}
            }
        }
        self.report_pending_events(world, out);
        self.hand_out_pickups(world, out);
        if world.is_playing {
            return self.call(world, out, O::tick);
        }
        self.call(world, out, O::warm_up);
        Phase::Playing
    }

    /// Marks each shot in `orders`, the shots that await hit registration, that the objective does not allow as
    /// refused.
    pub(crate) fn refuse_disallowed_shots(&mut self, orders: &mut [ShotOrder], world: &mut World) {
        for order in orders.iter_mut().filter(|order| order.refused.is_none()) {
            if !self.objective.allows_shot(order.shooter, order.weapon, world) {
                order.refused = Some(VoidReason::Refused);
            }
        }
    }

    /// Gives pickups to the players who touch them, and tells those players and the objective.
    fn hand_out_pickups(&mut self, world: &mut World, out: &mut Outbox) {
        let mut taken = Vec::new();
        self.pickups.tick(world, out.now(), &mut taken);
        for (player, pickup) in taken {
            out.event(player, tag::PICKED_UP, &pickup);
            world.record_event("picked_up", || json!({"player": player, "pickup": world.pickups()[pickup].name}), out);
            self.call(world, out, |objective, world, out| objective.picked_up(player, pickup, world, out));
        }
    }

    /// Spawns a player at the point that the objective chooses, or at `default_place` if it chooses none.
    fn spawn(&mut self, id: PlayerId, team: Option<u8>, default_place: SpawnPlace, world: &mut World, out: &Outbox) {
        let chosen = self.objective.spawn_point(id, team, world);
        let place = chosen.map_or(default_place, |feet| world.spawn_place_at(id, feet));
        world.spawn(id, team, place, out.now());
    }
}
