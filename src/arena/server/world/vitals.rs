//! The health, armour and weapons of the `World`'s players, and the handling of damage and death.
//!
//! An objective (a game's own rules) calls the public methods. `World::harm` applies damage, announces it and declares
//! any death in one call. The arena's own shots call those three steps separately, so that a shot's pellets are
//! announced as one total.

use serde_json::json;

use super::announce::{announce, announce_to};
use super::character::{Attack, Character};
use super::harm::Harm;
use super::scores::{DEATHS, KILLS};
use super::{PlayerEvent, World};
use crate::arena::config::Weapon;
use crate::arena::weapons::Ammunition;
use crate::arena::wire::{Bearing, Damage, Death, tag};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::Verdict;

impl World {
    /// Returns a player's health, which is 0 while the player is dead.
    pub fn health(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.health)
    }

    /// Returns a player's armour.
    pub fn armour(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.armour)
    }

    /// Takes armour and health from a living player and applies any knockback. Tells the victim, the attacker, and
    /// every client that can see the victim. Returns whether the harm killed the victim.
    ///
    /// A death is reported to [`Objective::died`](crate::arena::Objective::died) after the objective's current callback
    /// returns.
    pub fn harm(&mut self, harm: &Harm, out: &mut Outbox) -> bool {
        let harm = &Harm { team: harm.team.or(harm.by.and_then(|by| self.team(by))), ..*harm };
        let Some(is_fatal) = self.apply_harm(harm, out) else { return false };
        self.announce_damage(harm, out);
        let Harm { victim, by, amount, .. } = *harm;
        self.record_event(
            "damage",
            || json!({"player": victim, "by": by, "damage": amount, "cause": harm.cause.name()}),
            out,
        );
        if is_fatal {
            self.declare_death(&self.with_last_attacker(harm), None, out);
        }
        is_fatal
    }

    /// Gives a living player up to `amount` of health, without exceeding the health of its class. Returns how much the
    /// player gained.
    pub fn heal(&mut self, id: PlayerId, amount: u32) -> u32 {
        let max_health =
            self.state(id).filter(|_| self.health(id) > 0).map_or(0, |state| self.rules.class(state.class).health);
        let gained = amount.min(max_health.saturating_sub(self.health(id)));
        self.set_health(id, self.health(id) + gained);
        gained
    }

    /// Sets a living player's health, to at least 1. The value may exceed the health of the player's class. To kill a
    /// player, use [`harm`](Self::harm).
    pub fn set_health(&mut self, id: PlayerId, health: u32) {
        if let Some(character) = self.living_character_mut(id) {
            character.health = health.max(1);
        }
    }

    /// Sets a living player's armour.
    pub fn set_armour(&mut self, id: PlayerId, armour: u32) {
        if let Some(character) = self.living_character_mut(id) {
            character.armour = armour;
        }
    }

    /// Returns the settings of the room's weapons, indexed by weapon number.
    pub fn weapons(&self) -> &[Weapon] {
        &self.rules.settings().weapon
    }

    /// Returns a player's ammunition for a weapon, or `None` if the player does not have that weapon.
    pub fn ammunition(&self, id: PlayerId, weapon: u8) -> Option<Ammunition> {
        self.character(id)?.avatar.ammunition(&self.rules, weapon)
    }

    /// Gives a living player a weapon until the player next spawns. A weapon that does not exist is ignored.
    pub fn give_weapon(&mut self, id: PlayerId, weapon: u8) {
        let exists = usize::from(weapon) < self.weapons().len();
        if let Some(character) = self.living_character_mut(id).filter(|_| exists) {
            character.avatar.weapons.given_weapons |= 1 << weapon;
        }
    }

    /// Adds up to `rounds` to the reserve of a weapon that a player has, without exceeding the weapon's `max_reserve`.
    /// Returns how many rounds were added.
    pub fn give_ammo(&mut self, id: PlayerId, weapon: u8, rounds: u16) -> u16 {
        let has_weapon = self.ammunition(id, weapon).is_some();
        let character = self.characters.get_mut(id.slot()).and_then(Option::as_mut).filter(|_| has_weapon);
        character.map_or(0, |character| character.avatar.weapons.give_rounds(&self.rules, weapon, rounds))
    }

    /// Applies a harm's damage and knockback without telling anyone. Returns whether the harm killed its victim, or
    /// `None` if the victim has left or died in an earlier tick.
    pub(crate) fn apply_harm(&mut self, harm: &Harm, out: &Outbox) -> Option<bool> {
        let now = out.now();
        // Every hit of the tick in which a player dies still counts, since all were judged before any landed.
        let victim = self
            .characters
            .get_mut(harm.victim.slot())?
            .as_mut()
            .filter(|victim| victim.died.is_none_or(|died| died == now))?;
        victim.take_damage(&self.rules, harm.amount);
        if let Some(by) = harm.by.filter(|&by| by != harm.victim && (harm.amount > 0 || harm.push != [0.0; 3])) {
            victim.last_attack = Some(Attack { by, team: harm.team, tick: now });
        }
        if harm.push != [0.0; 3] {
            victim.knock_back(&self.rules, harm.push);
        }
        let is_fatal = victim.health == 0 && victim.died.is_none();
        if is_fatal {
            victim.died = Some(now);
        }
        Some(is_fatal)
    }

    /// Tells the victim, the attacker, and every client that can see the victim, of harm that has been applied. Only
    /// the victim learns the direction that the harm came from.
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

    /// Tells every client of a death, counts the death, and queues it for the objective. `verdict` is the hit that
    /// caused the death, if any.
    pub(crate) fn declare_death(&mut self, harm: &Harm, verdict: Option<Verdict>, out: &mut Outbox) {
        announce(tag::DEATH, &Death { victim: harm.victim, killer: harm.by, blame: harm.blame() }, out);
        self.pending_events.push_back(PlayerEvent::Died(*harm));
        self.deaths.push((*harm, verdict));
        self.count_death(harm, out);
    }

    /// Returns whether `harm` is an attack by the victim's own team. The attacker's team is the one that it was on when
    /// the attack began.
    pub fn is_friendly_fire(&self, harm: &Harm) -> bool {
        harm.team.is_some() && harm.team == self.team(harm.victim)
    }

    /// Returns a fatal `harm`, credited to the victim's last attacker if the level did the harm. A rocket that throws a
    /// player into a pit therefore earns the kill.
    fn with_last_attacker(&self, harm: &Harm) -> Harm {
        let is_by_level = harm.by.is_none() && harm.cause.is_the_level();
        match self.character(harm.victim).and_then(|victim| victim.last_attack).filter(|_| is_by_level) {
            Some(attack) => Harm { by: Some(attack.by), team: attack.team, ..*harm },
            None => *harm,
        }
    }

    /// During a match, adds to the `deaths` of the victim of `harm`, and to the `kills` of an attacker who is an enemy.
    fn count_death(&mut self, harm: &Harm, out: &mut Outbox) {
        if self.is_playing {
            if let Some(killer) = harm.by.filter(|&by| by != harm.victim && !self.is_friendly_fire(harm)) {
                self.add_stat(killer, KILLS, 1, out);
            }
            self.add_stat(harm.victim, DEATHS, 1, out);
        }
    }

    fn living_character_mut(&mut self, id: PlayerId) -> Option<&mut Character> {
        self.character_mut(id).filter(|character| character.died.is_none())
    }
}
