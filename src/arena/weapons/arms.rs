//! A player's weapons from tick to tick.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::scatter::Scatter;
use crate::arena::config::{MAX_WEAPONS, Weapon};
use crate::arena::movement::state::PawnState;
use crate::arena::rules::{FireInterval, Rules};
use crate::rewind::VoidReason;
use crate::time::{TICK_RATE, ticks_in_ms};

/// One shot's worth of [`WeaponState::recoil`].
const KICK: u16 = 1000;

/// What a player has left for one weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ammunition {
    /// In its magazine, if it has one.
    pub rounds: Option<u16>,
    /// Beside that, if there is a limit.
    pub reserve: Option<u16>,
}

/// Times are counted in inputs, so that no burst of inputs can shorten them. All is 0 at a spawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WeaponState {
    pub(crate) weapon: u8,
    /// The one that weapons share.
    pub(crate) cooldown: u16,
    pub(crate) reload: u16,
    /// Rounds fired from each weapon's magazine.
    pub(crate) spent: [u16; MAX_WEAPONS],
    /// Rounds taken from each weapon's reserve, less those given.
    pub(crate) drawn: [i16; MAX_WEAPONS],
    pub(crate) own_cooldowns: [u16; MAX_WEAPONS],
    /// How much longer than its rate asks the weapon last waited, which is taken off the next wait. The unit is a part
    /// of a tick: `shots_per_minute` of them make a tick, or 1,000 for a weapon with a `cooldown_ms`.
    pub(crate) overtime: u16,
    pub(crate) switch: u16,
    /// A bit for each weapon that it has been given.
    pub(crate) found: u8,
    /// Ticks for which the sights have been raised, up to all that they take.
    pub(crate) sights: u8,
    /// In thousandths of a degree.
    pub(crate) bloom: u16,
    /// How far through the pattern it is.
    pub(crate) recoil: u16,
}

impl WeaponState {
    pub(crate) fn has(&self, rules: &Rules, class: u8, weapon: u8) -> bool {
        rules.class(class).weapons.contains(&weapon) || self.found.checked_shr(weapon.into()).unwrap_or(0) & 1 == 1
    }

    /// What it holds when it asks for weapon `number`: its class's first, if it lacks that.
    pub(crate) fn choice(&self, rules: &Rules, class: u8, number: u8) -> u8 {
        let number = rules.weapon_number(number);
        if self.has(rules, class, number) { number } else { rules.class(class).weapons[0] }
    }

    /// Lets one input's time pass, with `weapon` in hand. A switch keeps the cooldowns and abandons a reload.
    pub(crate) fn advance(&mut self, rules: &Rules, weapon: u8, is_aiming: bool) {
        if self.own_cooldown(rules) == 0 {
            self.recover(rules.weapon(self.weapon));
        }
        for timer in [&mut self.cooldown, &mut self.switch].into_iter().chain(&mut self.own_cooldowns) {
            *timer = timer.saturating_sub(1);
        }
        if weapon != self.weapon {
            *self = WeaponState { switch: ticks_in_ms(rules.weapon(weapon).switch_ms) as u16, ..self.holding(weapon) };
        }
        if self.reload == 1 {
            self.fill_the_magazine(rules);
        }
        self.reload = self.reload.saturating_sub(1);
        let is_raised = is_aiming && self.reload == 0 && self.switch == 0;
        let sights = if is_raised { self.sights.saturating_add(1) } else { self.sights.saturating_sub(1) };
        self.sights = sights.min(ticks_to_aim(rules.weapon(weapon)));
    }

    pub(crate) fn fire(&mut self, rules: &Rules) -> Result<(), VoidReason> {
        let (weapon, number, left) = (rules.weapon(self.weapon), usize::from(self.weapon), self.in_hand(rules));
        if self.reload > 0 || left.rounds.or(left.reserve) == Some(0) {
            return Err(VoidReason::Reloading);
        }
        if self.switch > 0 {
            return Err(VoidReason::Switching);
        }
        if self.own_cooldown(rules) > 0 {
            return Err(VoidReason::Cooldown);
        }
        let ticks = self.ticks_to_wait(rules);
        *(if weapon.own_cooldown { &mut self.own_cooldowns[number] } else { &mut self.cooldown }) = ticks;
        self.spent[number] += u16::from(left.rounds.is_some());
        self.drawn[number] += i16::from(left.rounds.is_none() && left.reserve.is_some());
        if let Some(bloom) = weapon.bloom {
            self.bloom = self.bloom.saturating_add(thousandths(bloom.shot_degrees)).min(thousandths(bloom.max_degrees));
        }
        if let Some(recoil) = &weapon.recoil {
            self.recoil = self.recoil.saturating_add(KICK).min(recoil.pattern.len() as u16 * KICK);
        }
        Ok(())
    }

    /// The state after a next input that fires `weapon`, or why the weapon would refuse.
    pub(crate) fn after_firing(mut self, rules: &Rules, weapon: u8) -> Result<WeaponState, VoidReason> {
        self.advance(rules, weapon, false);
        self.fire(rules)?;
        Ok(self)
    }

    /// Starts a reload, unless one is under way, the magazine is full or the reserve is empty.
    pub(crate) fn start_reload(&mut self, rules: &Rules) {
        if self.reload == 0 && self.spent[usize::from(self.weapon)] > 0 && self.in_hand(rules).reserve != Some(0) {
            self.reload = ticks_in_ms(rules.weapon(self.weapon).reload_ms).max(1) as u16;
        }
    }

    pub(crate) fn in_hand(&self, rules: &Rules) -> Ammunition {
        self.ammunition(rules, self.weapon)
    }

    pub(crate) fn ammunition(&self, rules: &Rules, weapon: u8) -> Ammunition {
        let (number, weapon) = (usize::from(rules.weapon_number(weapon)), rules.weapon(weapon));
        let left = |reserve: u16| (i32::from(reserve) - i32::from(self.drawn[number])).max(0) as u16;
        Ammunition {
            rounds: weapon.magazine.map(|rounds| rounds.saturating_sub(self.spent[number])),
            reserve: weapon.reserve.map(left),
        }
    }

    /// Adds to a weapon's reserve, and returns how many of the rounds there was room for.
    pub(crate) fn give_rounds(&mut self, rules: &Rules, weapon: u8, rounds: u16) -> u16 {
        let Weapon { reserve, max_reserve, .. } = *rules.weapon(weapon);
        let room = max_reserve.or(reserve).zip(self.ammunition(rules, weapon).reserve);
        let taken = room.map_or(0, |(most, left)| most.saturating_sub(left).min(rounds));
        self.drawn[usize::from(rules.weapon_number(weapon))] -= taken as i16;
        taken
    }

    /// The cooldown that holds up the weapon in hand.
    pub(crate) fn own_cooldown(&self, rules: &Rules) -> u16 {
        if rules.weapon(self.weapon).own_cooldown {
            self.own_cooldowns[usize::from(self.weapon)]
        } else {
            self.cooldown
        }
    }

    /// How far the sights are raised, from 0 to 1.
    pub(crate) fn aimed(&self, rules: &Rules) -> f32 {
        (f32::from(self.sights) / f32::from(ticks_to_aim(rules.weapon(self.weapon)).max(1))).min(1.0)
    }

    /// What the sights leave of the player's speed.
    pub(crate) fn speed_share(&self, rules: &Rules) -> f32 {
        rules.weapon(self.weapon).sights.map_or(1.0, |sights| 1.0 + (sights.speed_share - 1.0) * self.aimed(rules))
    }

    /// That of a shot with `weapon` in the next input. It follows from what is already on the player's screen.
    pub(crate) fn scatter(&self, rules: &Rules, weapon: u8, state: &PawnState) -> Scatter {
        let (arms, weapon) = (if weapon == self.weapon { *self } else { self.holding(weapon) }, rules.weapon(weapon));
        let (movement, sights) = (&rules.class(state.class).movement, weapon.sights.unwrap_or_default());
        let through_sights = |share: f32| 1.0 + (share - 1.0) * arms.aimed(rules);
        let pace = if state.grounded || movement.gravity == 0.0 {
            (Vec3::from(state.velocity()).with_y(0.0).length() / movement.speed.max(0.1)).min(1.0)
        } else {
            1.0
        };
        let bloom = f32::from(arms.bloom) / 1000.0 + weapon.bloom.map_or(0.0, |bloom| bloom.moving_degrees * pace);
        let kicks = (0..).zip(weapon.recoil.iter().flat_map(|recoil| &recoil.pattern));
        let share = |number: u16| f32::from(arms.recoil.saturating_sub(number * KICK).min(KICK)) / f32::from(KICK);
        let kick: Vec2 = kicks.map(|(number, &kick)| Vec2::from(kick) * share(number)).sum();
        let spread = (weapon.spread_degrees + bloom) * through_sights(sights.spread_share);
        Scatter::new(spread - weapon.spread_degrees, kick * through_sights(sights.recoil_share))
    }

    /// The same with another weapon in hand, and nothing left of what the last was doing.
    fn holding(self, weapon: u8) -> WeaponState {
        WeaponState { weapon, reload: 0, overtime: 0, sights: 0, bloom: 0, recoil: 0, ..self }
    }

    /// Lets one tick pass in which the weapon was ready and was not fired.
    fn recover(&mut self, weapon: &Weapon) {
        // A cooldown is a minimum time, so the first two shots after a pause must be a whole cooldown apart.
        if weapon.shots_per_minute.is_none() {
            self.overtime = 0;
        }
        if let Some(bloom) = weapon.bloom {
            self.bloom = self.bloom.saturating_sub(thousandths(bloom.recovery_degrees / TICK_RATE as f32));
        }
        if let Some(recoil) = &weapon.recoil {
            let ticks = ticks_in_ms(recoil.recovery_ms).max(1) as u16;
            self.recoil = self.recoil.saturating_sub((recoil.pattern.len() as u16 * KICK).div_ceil(ticks));
        }
    }

    fn fill_the_magazine(&mut self, rules: &Rules) {
        let (number, reserve) = (usize::from(self.weapon), self.in_hand(rules).reserve);
        let loaded = self.spent[number].min(reserve.unwrap_or(u16::MAX));
        self.spent[number] -= loaded;
        self.drawn[number] = self.drawn[number].saturating_add(if reserve.is_some() { loaded as i16 } else { 0 });
    }

    /// Returns the ticks until the next shot, rounded up, and carries what the rounding added over to the shot after.
    fn ticks_to_wait(&mut self, rules: &Rules) -> u16 {
        let (parts_per_shot, parts_per_tick) = match rules.fire_interval(self.weapon) {
            FireInterval::WholeTicks(ticks) => return ticks,
            FireInterval::Fraction { parts_per_shot, parts_per_tick } => (parts_per_shot, parts_per_tick),
        };
        let owed = parts_per_shot - u32::from(self.overtime).min(parts_per_tick - 1);
        self.overtime = (owed.next_multiple_of(parts_per_tick) - owed) as u16;
        owed.div_ceil(parts_per_tick) as u16
    }
}

/// 0 for a weapon with no sights.
fn ticks_to_aim(weapon: &Weapon) -> u8 {
    weapon.sights.map_or(0, |sights| ticks_in_ms(sights.time_ms).max(1) as u8)
}

fn thousandths(degrees: f32) -> u16 {
    (degrees * 1000.0 + 0.5) as u16
}
