//! The health, armour and weapons of the [`World`]'s players.

use super::announce::{announce, announce_to};
use super::character::Character;
use super::harm::Harm;
use super::scores::{DEATHS, KILLS};
use super::{Happening, World};
use crate::arena::config::Weapon;
use crate::arena::weapons::Ammunition;
use crate::arena::wire::{Bearing, Damage, Death, tag};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::Verdict;

impl World {
    /// A player's health; 0 while it is dead.
    pub fn health(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.health)
    }

    /// A player's armour.
    pub fn armour(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.armour)
    }

    /// Takes armour and health from a living player, and tells every client that is sent that player. Returns whether the
    /// harm killed it.
    pub fn harm(&mut self, harm: &Harm, out: &mut Outbox) -> bool {
        let Some(is_fatal) = self.apply_harm(harm, out) else { return false };
        self.announce_damage(harm, out);
        if is_fatal {
            self.declare_death(harm, None, out);
        }
        is_fatal
    }

    /// Gives a living player health, up to its class's. Returns how much it gained.
    pub fn heal(&mut self, id: PlayerId, amount: u32) -> u32 {
        let most = self.state(id).filter(|_| self.health(id) > 0).map_or(0, |it| self.rules.class(it.class).health);
        let gained = amount.min(most.saturating_sub(self.health(id)));
        self.set_health(id, self.health(id) + gained);
        gained
    }

    /// Sets a living player's health, to 1 at least. It may be more than its class's.
    pub fn set_health(&mut self, id: PlayerId, health: u32) {
        if let Some(character) = self.living(id) {
            character.health = health.max(1);
        }
    }

    /// Sets a living player's armour.
    pub fn set_armour(&mut self, id: PlayerId, armour: u32) {
        if let Some(character) = self.living(id) {
            character.armour = armour;
        }
    }

    /// The room's weapons, by number.
    pub fn weapons(&self) -> &[Weapon] {
        &self.rules.settings().weapon
    }

    /// What a player has left for a weapon, if it has that weapon.
    pub fn ammunition(&self, id: PlayerId, weapon: u8) -> Option<Ammunition> {
        self.character(id)?.avatar.ammunition(&self.rules, weapon)
    }

    /// Lets a player hold a weapon for the rest of this life.
    pub fn give_weapon(&mut self, id: PlayerId, weapon: u8) {
        let exists = usize::from(weapon) < self.weapons().len();
        if let Some(character) = self.living(id).filter(|_| exists) {
            character.avatar.arms.found |= 1 << weapon;
        }
    }

    /// Adds to the reserve of a weapon that a player has, up to its `max_reserve`. Returns how many rounds it took.
    pub fn give_ammo(&mut self, id: PlayerId, weapon: u8, rounds: u16) -> u16 {
        let has_it = self.ammunition(id, weapon).is_some();
        let character = self.characters.get_mut(id.slot()).and_then(Option::as_mut).filter(|_| has_it);
        character.map_or(0, |character| character.avatar.arms.give_rounds(&self.rules, weapon, rounds))
    }

    /// Takes the health and applies the push, and tells nobody. Returns whether the harm killed its victim, or `None` if
    /// the victim was already dead or gone.
    pub(crate) fn apply_harm(&mut self, harm: &Harm, out: &Outbox) -> Option<bool> {
        let now = out.now();
        // Every hit of the tick in which a player dies still counts, since all were judged before any landed.
        let victim = self
            .characters
            .get_mut(harm.victim.slot())?
            .as_mut()
            .filter(|victim| victim.died.is_none_or(|died| died == now))?;
        victim.suffer(&self.rules, harm.amount);
        if harm.push != [0.0; 3] {
            victim.knock(&self.rules, harm.push);
        }
        let is_fatal = victim.health == 0 && victim.died.is_none();
        if is_fatal {
            victim.died = Some(now);
        }
        Some(is_fatal)
    }

    /// Tells the attacker, and every client that is sent the victim, of harm that has been applied. Only the victim learns
    /// the direction that it came from.
    pub(crate) fn announce_damage(&self, harm: &Harm, out: &mut Outbox) {
        let victim = harm.victim;
        let damage = Damage {
            victim,
            shooter: harm.by,
            amount: harm.amount,
            health: self.health(victim),
            blame: harm.blame(),
            bearing: None,
        };
        let is_witness = |id| id != victim && (Some(id) == harm.by || self.is_shown_to(id, victim));
        announce_to(is_witness, tag::DAMAGE, &damage, out);
        announce_to(
            |id| id == victim,
            tag::DAMAGE,
            &Damage { bearing: harm.from.and_then(Bearing::of), ..damage },
            out,
        );
    }

    /// Tells everyone of a death, counts it, and queues it for the objective. `verdict` is the shot that caused it, if any.
    pub(crate) fn declare_death(&mut self, harm: &Harm, verdict: Option<Verdict>, out: &mut Outbox) {
        announce(tag::DEATH, &Death { victim: harm.victim, killer: harm.by, blame: harm.blame() }, out);
        self.happenings.push_back(Happening::Died(*harm));
        self.deaths.push((*harm, verdict));
        self.count_death(harm.victim, harm.by, out);
    }

    fn count_death(&mut self, victim: PlayerId, by: Option<PlayerId>, out: &mut Outbox) {
        let is_enemy = |&by: &PlayerId| by != victim && (self.team(by).is_none() || self.team(by) != self.team(victim));
        if self.is_playing {
            if let Some(killer) = by.filter(is_enemy) {
                self.add_stat(killer, KILLS, 1, out);
            }
            self.add_stat(victim, DEATHS, 1, out);
        }
    }

    fn living(&mut self, id: PlayerId) -> Option<&mut Character> {
        self.character_mut(id).filter(|character| character.died.is_none())
    }
}
