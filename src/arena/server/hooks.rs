//! Calls the objective as things happen, and then tells it of whatever that has set off.

use super::teams::balance;
use super::world::harm::Harm;
use super::world::pickups::Pickups;
use super::world::{Due, Happening, World};
use crate::arena::Objective;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::tag;
use crate::mode::{Outbox, Phase};
use crate::protocol::{Player, PlayerId};
use crate::rewind::{Cause, VoidReason};

pub(crate) struct Hooks<O> {
    pub(crate) objective: O,
    pickups: Pickups,
}

impl<O: Objective> Hooks<O> {
    pub(crate) fn new(objective: O) -> Hooks<O> {
        Hooks { objective, pickups: Pickups::default() }
    }

    /// Every call of the objective that can kill or send goes through here.
    pub(crate) fn call<T>(
        &mut self,
        world: &mut World,
        out: &mut Outbox,
        hook: impl FnOnce(&mut O, &mut World, &mut Outbox) -> T,
    ) -> T {
        out.with_first_tag(FIRST_OBJECTIVE_TAG, |out| {
            let result = hook(&mut self.objective, world, out);
            // No hook can bring a player back, so this loop ends when all are dead at the latest.
            while let Some(happening) = world.happenings.pop_front() {
                match happening {
                    Happening::Spawned(id) => self.objective.spawned(id, world, out),
                    Happening::Died(harm) => self.report_death(&harm, world, out),
                }
            }
            result
        })
    }

    /// Tells the objective of the spawns and deaths that the arena itself has just caused.
    pub(crate) fn report_happenings(&mut self, world: &mut World, out: &mut Outbox) {
        self.call(world, out, |_, _, _| {});
    }

    fn report_death(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        if let Some(killer) = harm.by.filter(|&killer| killer != harm.victim && world.is_playing) {
            world.add_score(killer, self.objective.kill_points(killer, harm.victim, world), out);
        }
        self.objective.died(harm, world, out);
    }

    pub(crate) fn join(&mut self, player: &Player, world: &mut World, out: &mut Outbox) {
        // A token may name a team in a room that has none.
        let team = player.team.filter(|_| world.rules.settings().teams > 0);
        self.spawn(player.id, team, world.first_spawn(player.id, team), world);
        if let Some(character) = world.character_mut(player.id) {
            character.is_bot = player.is_bot;
        }
        self.call(world, out, |objective, world, out| objective.joined(player.id, world, out));
    }

    pub(crate) fn start(&mut self, world: &mut World, out: &mut Outbox) {
        world.reset(out);
        self.pickups = Pickups::default();
        // Those with the highest ids came last, as a rule.
        world.slots().rev().for_each(|id| _ = balance(id, world, out));
        for (id, pose) in world.players().collect::<Vec<_>>() {
            self.spawn(id, pose.team, world.first_spawn(id, pose.team), world);
        }
        self.call(world, out, O::start);
    }

    /// All that follows the players' steps: the level's harm, spawns, pickups, and the objective's own tick.
    pub(crate) fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        for id in world.slots() {
            match world.tend(id) {
                Some(Due::Spawn) => {
                    let team = balance(id, world, out);
                    self.spawn(id, team, world.safest_spawn(team), world);
                }
                Some(Due::Harm(mut harm)) => {
                    if harm.cause == Cause::Volume {
                        self.objective.harming(&mut harm, world);
                    }
                    world.harm(&harm, out);
                }
                None => {}
            }
        }
        self.report_happenings(world, out);
        self.hand_out_pickups(world, out);
        if world.is_playing {
            return self.call(world, out, O::tick);
        }
        self.call(world, out, O::warm_up);
        Phase::Playing
    }

    /// Lets the objective refuse shots.
    pub(crate) fn vet(&mut self, orders: &mut [ShotOrder], world: &mut World) {
        for order in orders.iter_mut().filter(|order| order.refused.is_none()) {
            if !self.objective.allows_shot(order.shooter, order.weapon, world) {
                order.refused = Some(VoidReason::Refused);
            }
        }
    }

    fn hand_out_pickups(&mut self, world: &mut World, out: &mut Outbox) {
        let mut taken = Vec::new();
        self.pickups.tick(world, out.now(), &mut taken);
        for (player, pickup) in taken {
            out.event(player, tag::PICKED_UP, &pickup);
            self.call(world, out, |objective, world, out| objective.picked_up(player, pickup, world, out));
        }
    }

    fn spawn(&mut self, id: PlayerId, team: Option<u8>, usual: [f32; 3], world: &mut World) {
        let feet = self.objective.spawn_point(id, team, world).unwrap_or(usual);
        world.spawn(id, team, feet);
    }
}
