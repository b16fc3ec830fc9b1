//! Damage on its way to a player.

use crate::arena::wire::Blame;
use crate::protocol::PlayerId;
use crate::rewind::{Cause, Outcome, Verdict};

/// Damage to one player, and what is to blame for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Harm {
    /// Who takes it.
    pub victim: PlayerId,
    /// Armour's share included.
    pub amount: u32,
    /// Who did it, if anyone.
    pub by: Option<PlayerId>,
    /// How.
    pub cause: Cause,
    /// The number of the weapon, if there was one.
    pub weapon: Option<u8>,
    /// The stance that the victim was seen in, and the index of the part that was hit among that stance's hitboxes.
    pub part: Option<(u8, u8)>,
    /// What it adds to the victim's velocity, in metres a second, as soon as its client can predict that.
    pub push: [f32; 3],
    /// The way from the victim to where it came from, if anywhere. Its client is told that roughly.
    pub from: Option<[f32; 3]>,
}

impl Harm {
    /// Damage by the rules, from nobody and with no weapon.
    pub fn new(victim: PlayerId, amount: u32) -> Harm {
        Harm { victim, amount, by: None, cause: Cause::Rules, weapon: None, part: None, push: [0.0; 3], from: None }
    }

    /// Returns the same harm, done by `attacker`. A kill with it counts for that player.
    pub fn by(self, attacker: PlayerId) -> Harm {
        Harm { by: Some(attacker), ..self }
    }

    /// That of a verdict, if it hurts a player.
    pub(crate) fn of(verdict: &Verdict) -> Option<Harm> {
        let hit = verdict.player_hit().filter(|_| verdict.outcome == Outcome::Hit)?;
        let Verdict { shooter, cause, weapon, push, damage, .. } = *verdict;
        let (by, weapon, part) = (Some(shooter), Some(weapon), Some((hit.body.stance, hit.part)));
        let from = Some(verdict.ray.direction.map(|it| -it));
        Some(Harm { victim: hit.body.id, amount: damage, by, cause, weapon, part, push, from })
    }

    pub(crate) fn blame(&self) -> Blame {
        Blame { cause: self.cause as u8, weapon: self.weapon, part: self.part }
    }
}
