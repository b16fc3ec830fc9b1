//! The health, armour and weapons of the [`World`]'s players.

use super::scores::{DEATHS, KILLS};
use super::{Happening, World};
use crate::arena::harm::Harm;
use crate::arena::room::character::Character;
use crate::arena::settings::Weapon;
use crate::arena::weapon::Ammunition;
use crate::arena::wire::{Bearing, Damage, Death, tag};
use crate::mode::Outbox;
use crate::protocol::{PlayerId, put_message};

impl World {
    /// A player's health; 0 while it is dead.
    pub fn health(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.health)
    }

    /// A player's armour.
    pub fn armour(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.armour)
    }

    /// Takes armour and health from a living player, and tells all who are sent it. Returns whether that killed it.
    pub fn hurt(&mut self, victim: PlayerId, amount: u32, by: Option<PlayerId>, out: &mut Outbox) -> bool {
        self.harm(&Harm { by, ..Harm::new(victim, amount) }, out)
    }

    /// As [`hurt`](Self::hurt), with a weapon to blame, a part or a push.
    pub fn harm(&mut self, harm: &Harm, out: &mut Outbox) -> bool {
        self.harm_in_volley(harm, |_| Some(*harm), out)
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

    /// Lands one pellet's harm. Clients are told of whatever `whole` gives, which
    /// is asked whether the victim has died.
    pub(in crate::arena::room) fn harm_in_volley(
        &mut self,
        harm: &Harm,
        whole: impl FnOnce(bool) -> Option<Harm>,
        out: &mut Outbox,
    ) -> bool {
        let (now, Harm { victim, by, .. }) = (out.now(), *harm);
        // Every hit of the tick in which a player dies is announced, since all were judged before any landed.
        let character = self.characters.get_mut(victim.slot()).and_then(Option::as_mut);
        let Some(character) = character.filter(|it| it.died.is_none_or(|died| died == now)) else { return false };
        character.suffer(&self.rules, harm.amount);
        if harm.push != [0.0; 3] {
            character.knock(&self.rules, harm.push);
        }
        let (health, killed) = (character.health, character.health == 0 && character.died.is_none());
        character.died = character.died.or(killed.then_some(now));
        self.tell_of_damage(harm, whole(killed), health, out);
        if killed {
            out.broadcast_reserved(tag::DEATH, &(Death { victim, killer: by }, harm.blame()));
            self.happenings.push_back(Happening::Died(*harm));
            self.deaths.push((*harm, None));
            self.count_death(victim, by, out);
        }
        killed
    }

    fn tell_of_damage(&self, harm: &Harm, whole: Option<Harm>, health: u32, out: &mut Outbox) {
        let Harm { victim, by, .. } = *harm;
        let damage = |harm: &Harm| Damage { victim, shooter: by, amount: harm.amount, health };
        let is_told = |id: PlayerId| Some(id) == by || self.is_shown_to(id, victim);
        let Some(whole) = whole else { return };
        let (body, bearing) = ((damage(&whole), whole.blame()), whole.from.and_then(Bearing::of));
        let has_bearing = |id: PlayerId| id == victim && bearing.is_some();
        let wanted = |id| is_told(id) && !has_bearing(id);
        out.broadcast_where(wanted, |buffer| put_message(buffer, tag::DAMAGE, &body));
        if let Some(bearing) = bearing {
            let wanted = |id| is_told(id) && has_bearing(id);
            out.broadcast_where(wanted, |buffer| put_message(buffer, tag::DAMAGE, &(body, bearing)));
        }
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
