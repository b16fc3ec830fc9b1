//! How bots play capture the flag.

use serde::{Deserialize, Serialize};

use super::flag::{Deed, Flag, FlagEvent, Whereabouts};
use crate::arena::{ArenaClient, Event, Goal, Tactics};
use crate::mode::{Orders, Tally};
use crate::protocol::PlayerId;

/// How far a defender strays from its flag, and an escort from its carrier.
const DEFEND_M: f32 = 8.0;
const ESCORT_M: f32 = 5.0;
/// Whatever its role, a bot goes for its own flag when that is astray and this near.
const RESCUE_M: f32 = 15.0;

/// A bot script's keys of this mode's own.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BotKeys {
    /// With none, the second of each four in a team defends.
    role: Option<Duty>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Duty {
    Attack,
    Defend,
}

pub(super) struct CtfTactics {
    stands: [[f32; 3]; 2],
    me: Option<PlayerId>,
    /// How often it has done each deed.
    deeds: [u64; 4],
}

impl CtfTactics {
    pub(super) fn new(stands: [[f32; 3]; 2]) -> CtfTactics {
        CtfTactics { stands, me: None, deeds: [0; 4] }
    }
}

impl Tactics for CtfTactics {
    fn goal(&mut self, client: &ArenaClient, orders: &Orders) -> Option<Goal> {
        let (me, team, scene) = (*self.me.insert(client.player().id), client.player().team?, client.scene()?);
        let flags = || scene.entities.iter().filter_map(|(_, entity)| Flag::of(entity));
        let (ours, theirs) = (flags().find(|flag| flag.team == team)?, flags().find(|flag| flag.team != team)?);
        let (stand, feet) = (*self.stands.get(usize::from(team))?, scene.me?.position);
        let is_near = (0..3).map(|axis| (ours.position[axis] - feet[axis]).powi(2)).sum::<f32>() < RESCUE_M.powi(2);
        let rank = client.scoreboard().rows().filter(|row| row.player.team == Some(team) && row.player.id < me).count();
        let defends = orders.keys::<BotKeys>().role.map_or(rank % 4 == 1, |role| role == Duty::Defend);
        Some(match (ours.whereabouts, theirs.carrier()) {
            (Whereabouts::Home, Some(carrier)) if carrier == me => Goal::Reach(stand),
            (Whereabouts::Dropped, _) if is_near => Goal::Reach(ours.position),
            (_, Some(carrier)) if carrier == me => Goal::Guard(stand, ESCORT_M),
            (Whereabouts::Home, _) if defends => Goal::Guard(stand, DEFEND_M),
            (Whereabouts::Home, Some(_)) => Goal::Guard(theirs.position, ESCORT_M),
            (Whereabouts::Home, None) => Goal::Reach(theirs.position),
            (_, None) if !defends && !is_near => Goal::Reach(theirs.position),
            _ => Goal::Reach(ours.position),
        })
    }

    fn hear(&mut self, event: &Event) {
        if let Some(event) = FlagEvent::of(event).filter(|event| event.player.is_some() && event.player == self.me) {
            self.deeds[event.deed as usize] += 1;
        }
    }

    fn report(&self, tally: &mut Tally) {
        for (field, deed) in [("flags_taken", Deed::Taken), ("returns", Deed::Returned), ("captures", Deed::Captured)] {
            tally.add(field, self.deeds[deed as usize]);
        }
    }
}
