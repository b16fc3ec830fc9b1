//! Tracks a player's weapons from tick to tick: ammunition, cooldowns, reloading, switching, sights, bloom and recoil.
//!
//! For each input, the player's step calls `WeaponState::advance`, and then `WeaponState::fire` if the input has a
//! shot. The server and client-side prediction run the same code, and the state is all integers, so the two agree
//! exactly.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::scatter::Scatter;
use crate::arena::config::{MAX_WEAPONS, Weapon};
use crate::arena::movement::state::PawnState;
use crate::arena::rules::{FireInterval, Rules};
use crate::rewind::VoidReason;
use crate::time::{TICK_RATE, ticks_in_ms};

/// The amount that one shot adds to `WeaponState::recoil`, which is one entry of the recoil pattern.
const RECOIL_PER_SHOT: u16 = 1000;

/// The ammunition that a player has left for one weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ammunition {
    /// The rounds in the magazine, or `None` if the weapon has no magazine.
    pub rounds: Option<u16>,
    /// The spare rounds outside the magazine, or `None` if they are unlimited.
    pub reserve: Option<u16>,
}

/// The state of all of one player's weapons.
///
/// Timers count down one tick for each input, not by the clock, so a client cannot shorten them by sending inputs in a
/// burst. Ammunition is stored as the amount used, so that every field but `weapon` is 0 at spawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WeaponState {
    /// The number of the weapon in hand.
    pub(crate) weapon: u8,
    /// The ticks left on the cooldown that is shared by all weapons that have no cooldown of their own.
    pub(crate) shared_cooldown_ticks: u16,
    /// The ticks until the reload ends, or 0 if the player is not reloading.
    pub(crate) reload_ticks: u16,
    /// For each weapon, the rounds that are missing from a full magazine.
    pub(crate) magazine_used: [u16; MAX_WEAPONS],
    /// For each weapon, the rounds taken from the reserve since spawn, minus the rounds that the player has been given.
    pub(crate) reserve_used: [i16; MAX_WEAPONS],
    /// For each weapon that has a cooldown of its own, the ticks left on that cooldown.
    pub(crate) own_cooldowns: [u16; MAX_WEAPONS],
    /// The time that was added by rounding the last cooldown up to whole ticks, which is taken off the next cooldown.
    ///
    /// The unit is a fraction of a tick: one tick is `shots_per_minute` units, or 1,000 units for a weapon with a
    /// `cooldown_ms`.
    pub(crate) cooldown_carry: u16,
    /// The ticks until the weapon switch ends, or 0 if the player is not switching.
    pub(crate) switch_ticks: u16,
    /// A bit for each weapon that a pickup or the game has given the player since the player's spawn.
    pub(crate) given_weapons: u8,
    /// How far the sights are raised, in ticks, from 0 up to the time that the weapon takes to raise them.
    pub(crate) sights_ticks: u8,
    /// For each weapon, the spread that its recent shots have added, in thousandths of a degree.
    pub(crate) bloom: [u16; MAX_WEAPONS],
    /// For each weapon, the progress through its recoil pattern, where `RECOIL_PER_SHOT` is one entry.
    pub(crate) recoil: [u16; MAX_WEAPONS],
}

impl WeaponState {
    /// Returns whether a player of `class` owns `weapon`, either from the class's loadout or by being given it.
    pub(crate) fn owns(&self, rules: &Rules, class: u8, weapon: u8) -> bool {
        let was_given = self.given_weapons.checked_shr(weapon.into()).unwrap_or(0) & 1 == 1;
        rules.class(class).weapons.contains(&weapon) || was_given
    }

    /// Returns the weapon that a player of `class` gets by selecting weapon `number`. If the player does not own that
    /// weapon, the result is the class's first weapon.
    pub(crate) fn resolve_selection(&self, rules: &Rules, class: u8, number: u8) -> u8 {
        let number = rules.clamp_weapon_number(number);
        if self.owns(rules, class, number) { number } else { rules.class(class).weapons[0] }
    }

    /// Advances the timers by one input, in which the player selects `weapon` and holds the sights button if
    /// `is_aiming`.
    ///
    /// Switching weapons cancels any reload. It keeps the cooldowns running, and a weapon that is put away loses its
    /// bloom and recoil no sooner than it would in the hand.
    pub(crate) fn advance(&mut self, rules: &Rules, weapon: u8, is_aiming: bool) {
        self.recover(rules);
        for timer in
            [&mut self.shared_cooldown_ticks, &mut self.switch_ticks].into_iter().chain(&mut self.own_cooldowns)
        {
            *timer = timer.saturating_sub(1);
        }
        if weapon != self.weapon {
            *self = self.switched_to(weapon);
            self.switch_ticks = ticks_in_ms(rules.weapon(weapon).switch_ms) as u16;
        }
        if self.reload_ticks == 1 {
            self.finish_reload(rules);
        }
        self.reload_ticks = self.reload_ticks.saturating_sub(1);
        let is_raised = is_aiming && self.reload_ticks == 0 && self.switch_ticks == 0;
        let sights = if is_raised { self.sights_ticks.saturating_add(1) } else { self.sights_ticks.saturating_sub(1) };
        self.sights_ticks = sights.min(ticks_to_raise_sights(rules.weapon(weapon)));
    }

    /// Fires the weapon in hand: starts the cooldown, uses a round, and adds bloom and recoil.
    ///
    /// If the weapon cannot fire, this changes nothing and returns the reason. An empty weapon gives
    /// `VoidReason::Reloading`.
    pub(crate) fn fire(&mut self, rules: &Rules) -> Result<(), VoidReason> {
        let weapon = rules.weapon(self.weapon);
        let index = usize::from(self.weapon);
        let ammunition = self.ammunition_in_hand(rules);
        if self.reload_ticks > 0 || ammunition.rounds.or(ammunition.reserve) == Some(0) {
            return Err(VoidReason::Reloading);
        }
        if self.switch_ticks > 0 {
            return Err(VoidReason::Switching);
        }
        if self.active_cooldown_ticks(rules) > 0 {
            return Err(VoidReason::Cooldown);
        }
        let ticks = self.next_cooldown_ticks(rules);
        if weapon.own_cooldown {
            self.own_cooldowns[index] = ticks;
        } else {
            self.shared_cooldown_ticks = ticks;
        }
        if ammunition.rounds.is_some() {
            self.magazine_used[index] += 1;
        } else if ammunition.reserve.is_some() {
            self.reserve_used[index] += 1;
        }
        if let Some(bloom) = weapon.bloom {
            let widened = self.bloom[index].saturating_add(to_millidegrees(bloom.shot_degrees));
            self.bloom[index] = widened.min(to_millidegrees(bloom.max_degrees));
        }
        if let Some(recoil) = &weapon.recoil {
            let advanced = self.recoil[index].saturating_add(RECOIL_PER_SHOT);
            self.recoil[index] = advanced.min(recoil.pattern.len() as u16 * RECOIL_PER_SHOT);
        }
        Ok(())
    }

    /// Returns the state that would result if the next input fired `weapon`, or the reason why the weapon could not
    /// fire. `self` is a copy, so the caller's state is unchanged.
    pub(crate) fn after_firing(mut self, rules: &Rules, weapon: u8) -> Result<WeaponState, VoidReason> {
        self.advance(rules, weapon, false);
        self.fire(rules)?;
        Ok(self)
    }

    /// Starts a reload, unless a reload is under way, the magazine is full or the reserve is empty.
    pub(crate) fn start_reload(&mut self, rules: &Rules) {
        if self.reload_ticks == 0
            && self.magazine_used[usize::from(self.weapon)] > 0
            && self.ammunition_in_hand(rules).reserve != Some(0)
        {
            self.reload_ticks = ticks_in_ms(rules.weapon(self.weapon).reload_ms).max(1) as u16;
        }
    }

    /// Returns the ammunition left for the weapon in hand.
    pub(crate) fn ammunition_in_hand(&self, rules: &Rules) -> Ammunition {
        self.ammunition(rules, self.weapon)
    }

    /// Returns the ammunition left for the weapon with the number `weapon`.
    pub(crate) fn ammunition(&self, rules: &Rules, weapon: u8) -> Ammunition {
        let index = usize::from(rules.clamp_weapon_number(weapon));
        let weapon = rules.weapon(weapon);
        let remaining = |at_spawn: u16| (i32::from(at_spawn) - i32::from(self.reserve_used[index])).max(0) as u16;
        Ammunition {
            rounds: weapon.magazine.map(|capacity| capacity.saturating_sub(self.magazine_used[index])),
            reserve: weapon.reserve.map(remaining),
        }
    }

    /// Adds up to `rounds` to the reserve of `weapon`, and returns how many fitted. An unlimited reserve takes no
    /// rounds.
    pub(crate) fn give_rounds(&mut self, rules: &Rules, weapon: u8, rounds: u16) -> u16 {
        let Weapon { reserve, max_reserve, .. } = *rules.weapon(weapon);
        let Some(capacity) = max_reserve.or(reserve) else { return 0 };
        let Some(held) = self.ammunition(rules, weapon).reserve else { return 0 };
        let taken = capacity.saturating_sub(held).min(rounds);
        self.reserve_used[usize::from(rules.clamp_weapon_number(weapon))] -= taken as i16;
        taken
    }

    /// Returns the ticks left on whichever cooldown applies to the weapon in hand: the weapon's own, or the shared
    /// cooldown.
    pub(crate) fn active_cooldown_ticks(&self, rules: &Rules) -> u16 {
        self.cooldown_ticks_of(rules.weapon(self.weapon), self.weapon.into())
    }

    /// Returns the ticks left on the cooldown of `weapon`, whose number is `index`.
    fn cooldown_ticks_of(&self, weapon: &Weapon, index: usize) -> u16 {
        if weapon.own_cooldown { self.own_cooldowns[index] } else { self.shared_cooldown_ticks }
    }

    /// Returns how far the sights are raised, from 0 to 1.
    pub(crate) fn sights_fraction(&self, rules: &Rules) -> f32 {
        (f32::from(self.sights_ticks) / f32::from(ticks_to_raise_sights(rules.weapon(self.weapon)).max(1))).min(1.0)
    }

    /// Returns the multiplier that aiming down sights applies to the player's speed.
    pub(crate) fn speed_share(&self, rules: &Rules) -> f32 {
        rules
            .weapon(self.weapon)
            .sights
            .map_or(1.0, |sights| 1.0 + (sights.speed_share - 1.0) * self.sights_fraction(rules))
    }

    /// Returns the spread and recoil that a shot with `weapon` would have in the next input, for a player whose
    /// movement is in `state`. The result depends only on state that the player's screen already shows.
    pub(crate) fn scatter(&self, rules: &Rules, weapon: u8, state: &PawnState) -> Scatter {
        let weapon_state = if weapon == self.weapon { *self } else { self.switched_to(weapon) };
        let weapon = rules.weapon(weapon);
        let movement = &rules.class(state.class).movement;
        let sights = weapon.sights.unwrap_or_default();
        let sights_multiplier = |share: f32| 1.0 + (share - 1.0) * weapon_state.sights_fraction(rules);
        // An airborne player counts as moving at full speed.
        let speed_fraction = if state.grounded || movement.gravity == 0.0 {
            (Vec3::from(state.velocity()).with_y(0.0).length() / movement.speed.max(0.1)).min(1.0)
        } else {
            1.0
        };
        let moving_bloom = weapon.bloom.map_or(0.0, |bloom| bloom.moving_degrees * speed_fraction);
        let bloom = f32::from(self.bloom[usize::from(weapon_state.weapon)]) / 1000.0 + moving_bloom;
        let spread = (weapon.spread_degrees + bloom) * sights_multiplier(sights.spread_share);
        let kick = weapon_state.recoil_degrees(weapon) * sights_multiplier(sights.recoil_share);
        Scatter::new(spread - weapon.spread_degrees, kick)
    }

    /// Returns the accumulated recoil of `weapon`, which is in the hand, in degrees to the right and up. This is the
    /// sum of the pattern's entries so far, of which the last counts only in part while the weapon recovers.
    fn recoil_degrees(&self, weapon: &Weapon) -> Vec2 {
        let entries = (0..).zip(weapon.recoil.iter().flat_map(|recoil| &recoil.pattern));
        let weight = |index: u16| {
            let progress =
                self.recoil[usize::from(self.weapon)].saturating_sub(index * RECOIL_PER_SHOT).min(RECOIL_PER_SHOT);
            f32::from(progress) / f32::from(RECOIL_PER_SHOT)
        };
        entries.map(|(index, &kick)| Vec2::from(kick) * weight(index)).sum()
    }

    /// Returns this state with `weapon` in hand, and with the previous weapon's reload and sights cleared.
    fn switched_to(self, weapon: u8) -> WeaponState {
        WeaponState { weapon, reload_ticks: 0, cooldown_carry: 0, sights_ticks: 0, ..self }
    }

    /// Reduces the bloom and the recoil of each weapon that was ready in the last tick and was not fired.
    fn recover(&mut self, rules: &Rules) {
        // A cooldown is a minimum time, so the first two shots after a pause must be a whole cooldown apart.
        if self.active_cooldown_ticks(rules) == 0 && rules.weapon(self.weapon).shots_per_minute.is_none() {
            self.cooldown_carry = 0;
        }
        if self.bloom == [0; MAX_WEAPONS] && self.recoil == [0; MAX_WEAPONS] {
            return;
        }
        for (index, weapon) in rules.settings().weapon.iter().enumerate() {
            if self.cooldown_ticks_of(weapon, index) > 0 {
                continue;
            }
            if let Some(bloom) = weapon.bloom {
                let recovered = to_millidegrees(bloom.recovery_degrees / TICK_RATE as f32);
                self.bloom[index] = self.bloom[index].saturating_sub(recovered);
            }
            if let Some(recoil) = &weapon.recoil {
                let ticks = ticks_in_ms(recoil.recovery_ms).max(1) as u16;
                let recovered = (recoil.pattern.len() as u16 * RECOIL_PER_SHOT).div_ceil(ticks);
                self.recoil[index] = self.recoil[index].saturating_sub(recovered);
            }
        }
    }

    /// Refills the magazine of the weapon in hand, as far as the reserve allows.
    fn finish_reload(&mut self, rules: &Rules) {
        let index = usize::from(self.weapon);
        let reserve = self.ammunition_in_hand(rules).reserve;
        let loaded = self.magazine_used[index].min(reserve.unwrap_or(u16::MAX));
        self.magazine_used[index] -= loaded;
        if reserve.is_some() {
            self.reserve_used[index] = self.reserve_used[index].saturating_add(loaded as i16);
        }
    }

    /// Returns the cooldown for a shot that is being fired, rounded up to whole ticks. The time that the rounding adds
    /// is stored in `cooldown_carry`, so that the average rate of fire is exact.
    fn next_cooldown_ticks(&mut self, rules: &Rules) -> u16 {
        let (parts_per_shot, parts_per_tick) = match rules.fire_interval(self.weapon) {
            FireInterval::WholeTicks(ticks) => return ticks,
            FireInterval::Fraction { parts_per_shot, parts_per_tick } => (parts_per_shot, parts_per_tick),
        };
        let parts_to_wait = parts_per_shot - u32::from(self.cooldown_carry).min(parts_per_tick - 1);
        self.cooldown_carry = (parts_to_wait.next_multiple_of(parts_per_tick) - parts_to_wait) as u16;
        parts_to_wait.div_ceil(parts_per_tick) as u16
    }
}

/// Returns the ticks that `weapon` takes to raise its sights fully, or 0 if the weapon has no sights.
fn ticks_to_raise_sights(weapon: &Weapon) -> u8 {
    weapon.sights.map_or(0, |sights| ticks_in_ms(sights.time_ms).max(1) as u8)
}

fn to_millidegrees(degrees: f32) -> u16 {
    (degrees * 1000.0 + 0.5) as u16
}
