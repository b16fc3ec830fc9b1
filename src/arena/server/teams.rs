//! Players who ask for another team, and teams that are kept even.

use std::collections::BTreeMap;

use super::world::World;
use crate::arena::wire::TeamRefusal;
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::time::{TICK_RATE, Tick};

const TICKS_BETWEEN_CHANGES: u64 = 10 * TICK_RATE as u64;

/// When each player last got its wish.
#[derive(Debug, Default)]
pub(crate) struct TeamChanges(BTreeMap<PlayerId, Tick>);

impl TeamChanges {
    pub(crate) fn grant(
        &mut self,
        id: PlayerId,
        team: u8,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), TeamRefusal> {
        let settings = world.rules.settings();
        let own = world.team(id).filter(|_| settings.change_teams).ok_or(TeamRefusal::NotAllowed)?;
        if team == own || team >= settings.teams {
            return Err(TeamRefusal::NoSuchTeam);
        }
        if self.0.get(&id).is_some_and(|&last| out.now() < last + TICKS_BETWEEN_CHANGES) {
            return Err(TeamRefusal::TooSoon);
        }
        if members(world, team).count() >= members(world, own).count()
            && !members(world, team).any(|it| world.is_bot(it))
        {
            return Err(TeamRefusal::Uneven);
        }
        self.0.insert(id, out.now());
        world.set_team(id, team, out);
        Ok(())
    }

    pub(crate) fn forget(&mut self, id: PlayerId) {
        self.0.remove(&id);
    }
}

/// Moves a player who is about to spawn to the smallest team, if its own has two more. Returns its team.
pub(crate) fn balance(id: PlayerId, world: &mut World, out: &mut Outbox) -> Option<u8> {
    let (own, settings) = (world.team(id)?, world.rules.settings());
    let size = |&team: &u8| members(world, team).count();
    let smallest = settings.balance_teams.then(|| (0..settings.teams).min_by_key(size)).flatten();
    // The server evens its own bots out first.
    let is_needed = |smallest: &u8| size(&own) > size(smallest) + 1 && !members(world, own).any(|it| world.is_bot(it));
    if let Some(team) = smallest.filter(is_needed) {
        world.enlist(id, team, out);
    }
    world.team(id)
}

fn members(world: &World, team: u8) -> impl Iterator<Item = PlayerId> {
    world.slots().filter(move |&id| world.team(id) == Some(team))
}
