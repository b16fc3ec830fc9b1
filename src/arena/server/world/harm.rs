//! `Harm`, which describes damage that is about to be done to a player.
//!
//! The arena makes a `Harm` for each hit and for damage by the level. An objective (a game's own rules) can change one
//! in `Objective::harming`, or make its own and pass it to `World::harm`.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use crate::arena::wire::Blame;
use crate::protocol::PlayerId;
use crate::rewind::{Cause, Outcome, Verdict};

/// Damage to one player, with its cause and its knockback.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Harm {
    /// The player who takes the damage.
    pub victim: PlayerId,
    /// The amount of damage, including the share that armour absorbs.
    pub amount: u32,
    /// The attacker, if there is one.
    pub by: Option<PlayerId>,
    /// The team that the attacker was on when the attack began, such as when it threw a grenade. That team gets the
    /// points for a kill. [`World::harm`](crate::arena::World::harm) takes `None` to mean the attacker's present team.
    pub team: Option<u8>,
    /// The kind of thing that did the damage, such as a shot or a fall.
    pub cause: Cause,
    /// The number of the weapon, if there was one.
    pub weapon: Option<u8>,
    /// The stance (the set of hitboxes, such as standing or crouched) in which the attacker saw the victim, and the
    /// index of the hitbox that was hit within that set. This is `None` if no hitbox was hit.
    pub part: Option<(u8, u8)>,
    /// The knockback, in metres a second. It is added to the victim's velocity as soon as the victim's client can
    /// predict it.
    pub push: [f32; 3],
    /// The direction from the victim to the source of the damage, if there is one. The victim's client is sent a rough
    /// bearing, for a damage indicator.
    pub from: Option<[f32; 3]>,
}

impl Harm {
    /// Returns `amount` of damage to `victim` by the game's rules, with no attacker, weapon or knockback.
    pub fn new(victim: PlayerId, amount: u32) -> Harm {
        Harm {
            victim,
            amount,
            by: None,
            team: None,
            cause: Cause::Rules,
            weapon: None,
            part: None,
            push: [0.0; 3],
            from: None,
        }
    }

    /// Returns the same harm with `attacker` as its attacker, who is credited with any kill.
    pub fn by(self, attacker: PlayerId) -> Harm {
        Harm { by: Some(attacker), ..self }
    }

    /// Returns the harm that a verdict (the result of hit registration for one pellet) does, or `None` unless the
    /// verdict is a hit on a player.
    pub(crate) fn from_verdict(verdict: &Verdict) -> Option<Harm> {
        let hit = verdict.player_hit().filter(|_| verdict.outcome == Outcome::Hit)?;
        Some(Harm {
            victim: hit.body.id,
            amount: verdict.damage,
            by: Some(verdict.shooter),
            team: verdict.team,
            cause: verdict.cause,
            weapon: Some(verdict.weapon),
            part: Some((hit.body.stance, hit.part)),
            push: verdict.push,
            from: Some(verdict.ray.direction.map(|component| -component)),
        })
    }

    /// Returns the cause, weapon and body part in the form that damage and death events carry.
    pub(crate) fn blame(&self) -> Blame {
        Blame { cause: self.cause as u8, weapon: self.weapon, part: self.part }
    }
}
