//! Team changes and automatic team balancing.
//!
//! The room passes a player's request for another team to `TeamChanges::request`. `balance` runs for each player who is
//! about to respawn, and for every player as a match starts.

use std::collections::BTreeMap;

use super::world::World;
use crate::arena::wire::TeamRefusal;
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::time::{TICK_RATE, Tick};

/// How long a player must wait after one team change before requesting another.
const TICKS_BETWEEN_CHANGES: u64 = 10 * TICK_RATE as u64;

/// The tick at which each player was last granted a team change.
#[derive(Debug, Default)]
pub(crate) struct TeamChanges(BTreeMap<PlayerId, Tick>);

impl TeamChanges {
    /// Moves the player `id` to `team`, or returns the reason why not. The new team must be smaller than the player's
    /// own, unless the new team has a bot, since the server adds and removes bots to even the teams out.
    pub(crate) fn request(
        &mut self,
        id: PlayerId,
        team: u8,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), TeamRefusal> {
        let settings = world.rules.settings();
        let own_team = world.team(id).filter(|_| settings.change_teams).ok_or(TeamRefusal::NotAllowed)?;
        if team == own_team || team >= settings.teams {
            return Err(TeamRefusal::NoSuchTeam);
        }
        if self.0.get(&id).is_some_and(|&last| out.now() < last + TICKS_BETWEEN_CHANGES) {
            return Err(TeamRefusal::TooSoon);
        }
        if members(world, team).count() >= members(world, own_team).count()
            && !members(world, team).any(|member| world.is_bot(member))
        {
            return Err(TeamRefusal::Uneven);
        }
        self.0.insert(id, out.now());
        world.set_team(id, team, out);
        Ok(())
    }

    /// Forgets a player who has left, since the id may go to another player.
    pub(crate) fn forget(&mut self, id: PlayerId) {
        self.0.remove(&id);
    }
}

/// Moves a player who is about to spawn to the smallest team, if the room balances teams and the player's own team is
/// larger by two or more and has no bot. Returns the player's team afterwards, or `None` if the player has no team.
pub(crate) fn balance(id: PlayerId, world: &mut World, out: &mut Outbox) -> Option<u8> {
    let own_team = world.team(id)?;
    let settings = world.rules.settings();
    let size = |&team: &u8| members(world, team).count();
    if settings.balance_teams
        && let Some(smallest) = (0..settings.teams).min_by_key(size)
        && size(&own_team) > size(&smallest) + 1
        // The server evens the teams out with its own bots first.
        && !members(world, own_team).any(|member| world.is_bot(member))
    {
        world.assign_team(id, smallest, out);
    }
    world.team(id)
}

fn members(world: &World, team: u8) -> impl Iterator<Item = PlayerId> {
    world.slots().filter(move |&id| world.team(id) == Some(team))
}
