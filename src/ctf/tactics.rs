//! The tactics with which bots play capture the flag.
//!
//! The arena's bot asks these tactics for a goal in each frame, and does the pathfinding and fighting itself. An
//! attacker fetches the enemy's flag, or escorts the team-mate who has that flag. A defender guards the team's own
//! flag, and goes after that flag when it is taken. A *stand* is a flag's home base.

use serde::{Deserialize, Serialize};

use super::flag::{Deed, Flag, FlagEvent, Whereabouts};
use crate::arena::{ArenaClient, Event, Goal, Tactics};
use crate::mode::{Orders, Tally};
use crate::protocol::PlayerId;

/// The radius that a defender patrols around its team's stand.
const DEFEND_RADIUS_M: f32 = 8.0;
/// The radius that an escort keeps around the carrier. A carrier who cannot score yet also waits within this radius of
/// the stand.
const ESCORT_RADIUS_M: f32 = 5.0;
/// Even an attacker goes for its team's own flag when that flag is away from home and within this distance.
const RESCUE_RADIUS_M: f32 = 15.0;

/// The settings that this mode adds to a bot script, which is the TOML file that tells test bots how to behave.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BotKeys {
    /// If unset, a team's 2nd, 6th, 10th and so on players defend, counting in the order of their ids.
    role: Option<BotRole>,
}

/// The values of a bot script's key `role`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum BotRole {
    Attack,
    Defend,
}

/// One bot's tactics, and its statistics for the report that is printed after a run of bots.
pub(super) struct CtfTactics {
    /// The home position of each team's flag.
    stands: [[f32; 3]; 2],
    /// The bot's own id, which is known from the first call of `goal`.
    me: Option<PlayerId>,
    /// The number of times that the bot has taken, dropped, returned and captured a flag, indexed by `Deed`.
    deed_counts: [u64; 4],
}

impl CtfTactics {
    pub(super) fn new(stands: [[f32; 3]; 2]) -> CtfTactics {
        CtfTactics { stands, me: None, deed_counts: [0; 4] }
    }
}

impl Tactics for CtfTactics {
    /// Chooses a goal from the bot's role and the state of both flags. Returns `None` while the bot has no team, or the
    /// scene lacks the bot or a flag.
    fn goal(&mut self, client: &ArenaClient, orders: &Orders) -> Option<Goal> {
        let me = client.player().id;
        self.me = Some(me);
        let team = client.player().team?;
        let scene = client.scene()?;
        let flags = || scene.entities.iter().filter_map(|(_, entity)| Flag::of(entity));
        let our_flag = flags().find(|flag| flag.team == team)?;
        let their_flag = flags().find(|flag| flag.team != team)?;
        let our_stand = *self.stands.get(usize::from(team))?;

        let feet = scene.me?.position;
        let distance_squared: f32 = (0..3).map(|axis| (our_flag.position[axis] - feet[axis]).powi(2)).sum();
        let is_our_flag_near = distance_squared < RESCUE_RADIUS_M.powi(2);
        let index_in_team =
            client.scoreboard().rows().filter(|row| row.player.team == Some(team) && row.player.id < me).count();
        let is_defender = orders.keys::<BotKeys>().role.map_or(index_in_team % 4 == 1, |role| role == BotRole::Defend);

        Some(match (our_flag.whereabouts, their_flag.carrier()) {
            // Bring their flag home to score.
            (Whereabouts::Home, Some(carrier)) if carrier == me => Goal::Reach(our_flag.position),
            // Return our flag, which is lying nearby.
            (Whereabouts::Dropped, _) if is_our_flag_near => Goal::Reach(our_flag.position),
            // Wait with their flag until our flag is back.
            (_, Some(carrier)) if carrier == me => Goal::Guard(our_stand, ESCORT_RADIUS_M),
            (Whereabouts::Home, _) if is_defender => Goal::Guard(our_flag.position, DEFEND_RADIUS_M),
            // Escort the team-mate who has their flag.
            (Whereabouts::Home, Some(_)) => Goal::Guard(their_flag.position, ESCORT_RADIUS_M),
            (Whereabouts::Home, None) => Goal::Reach(their_flag.position),
            // Our flag is away. A distant attacker keeps attacking while nobody has their flag, and everyone else goes
            // to recover our flag.
            (_, None) if !is_defender && !is_our_flag_near => Goal::Reach(their_flag.position),
            _ => Goal::Reach(our_flag.position),
        })
    }

    /// Receives each event of the bot's client, and counts the flag events that this bot caused.
    fn hear(&mut self, event: &Event) {
        if let Some(event) = FlagEvent::of(event).filter(|event| event.player.is_some() && event.player == self.me) {
            self.deed_counts[event.deed as usize] += 1;
        }
    }

    /// Adds the numbers of flags that this bot took, returned and captured to `tally`, the totals of the bot's group.
    fn report(&self, tally: &mut Tally) {
        for (field, deed) in [("flags_taken", Deed::Taken), ("returns", Deed::Returned), ("captures", Deed::Captured)] {
            tally.add(field, self.deed_counts[deed as usize]);
        }
    }
}
