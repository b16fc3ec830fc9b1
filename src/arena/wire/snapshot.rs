//! The head of a snapshot: its tick, its baseline, and the receiver's own state. The poses follow it.

use crate::arena::config::MAX_WEAPONS;
use crate::arena::hitreg::own_blast::{MAX_OWN_BLASTS, OwnBlast};
use crate::arena::movement::state::{Abilities, Buttons};
use crate::arena::player::avatar::{Avatar, MAX_KNOCKS, PendingKnockback};
use crate::arena::weapons::WeaponState;
use crate::protocol::{Malformed, Reader, put, put_bytes_with};
use crate::time::Tick;

/// What only a player's own client is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct OwnState {
    /// The newest input that has come. Later ones must be sent again.
    pub(crate) received: Tick,
    /// The input tick that `avatar` has played up to.
    pub(crate) played: Tick,
    pub(crate) life: u8,
    /// 0 while dead.
    pub(crate) health: u32,
    pub(crate) armour: u32,
    pub(crate) avatar: Avatar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Snapshot {
    pub(crate) tick: Tick,
    pub(crate) baseline: Option<Tick>,
    /// A spectator has none.
    pub(crate) own: Option<OwnState>,
}

impl Snapshot {
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put(buffer, &(self.tick, self.baseline.map_or(0, |baseline| self.tick.since(baseline) as u8)));
        // The own state has a length of its own, so that it can grow.
        put_bytes_with(buffer, |buffer| self.own.iter().for_each(|own| put_own(buffer, own, self.tick)));
    }

    pub(crate) fn take(body: &mut Reader<'_>) -> Result<Snapshot, Malformed> {
        let (tick, age, own): (Tick, u8, &[u8]) = body.take()?;
        let own = if own.is_empty() { None } else { Some(take_own(Reader(own), tick)?) };
        Ok(Snapshot { tick, baseline: (age > 0).then(|| tick - age.into()), own })
    }
}

fn put_own(buffer: &mut Vec<u8>, own: &OwnState, tick: Tick) {
    let (state, arms) = (&own.avatar.state, &own.avatar.arms);
    let in_use = arms.spent.iter().rposition(|&spent| spent > 0).map_or(0, |last| last + 1);
    put(buffer, &(own.received.since(tick), own.played.since(tick), own.life, own.health));
    put(buffer, &(state.position_mm, state.velocity_mm_per_s[1], state.grounded, state.crouched));
    put(buffer, &(arms.weapon, arms.cooldown, arms.reload, &arms.spent[..in_use]));
    let mut end = buffer.len();
    for numbers in [&more_numbers(own)[..], &weapon_numbers(arms), &blast_numbers(&own.avatar)] {
        if numbers.iter().fold(0, |any, number| any | number) == 0 {
            buffer.push(0);
            continue;
        }
        put(buffer, &numbers.iter().rev().fold(0u32, |bits, &number| bits << 1 | u32::from(number != 0)));
        numbers.iter().filter(|&&number| number != 0).for_each(|number| put(buffer, number));
        end = buffer.len();
    }
    buffer.truncate(end);
}

fn take_own(mut body: Reader<'_>, tick: Tick) -> Result<OwnState, Malformed> {
    let mut relative = || tick.offset(body.take()?).ok_or(Malformed);
    let (received, played) = (relative()?, relative()?);
    let (life, health, position_mm): (u8, u32, [i32; 3]) = body.take()?;
    let mut avatar = Avatar { tick: played, ..Avatar::at(position_mm) };
    let (state, arms) = (&mut avatar.state, &mut avatar.arms);
    (state.velocity_mm_per_s[1], state.grounded, state.crouched) = body.take()?;
    (arms.weapon, arms.cooldown, arms.reload) = body.take()?;
    let in_use: usize = body.take()?;
    if usize::from(arms.weapon) >= MAX_WEAPONS {
        return Err(Malformed);
    }
    for spent in arms.spent.get_mut(..in_use).ok_or(Malformed)? {
        *spent = body.take()?;
    }
    let numbers = take_numbers(&mut body)?;
    avatar.arms = with_weapon_numbers(avatar.arms, take_numbers(&mut body)?);
    avatar = with_blast_numbers(avatar, take_numbers(&mut body)?);
    Ok(with_more_numbers(OwnState { received, played, life, health, armour: 0, avatar }, numbers))
}

fn take_numbers<const N: usize>(body: &mut Reader<'_>) -> Result<[i32; N], Malformed> {
    let (present, mut numbers) = (if body.is_empty() { 0 } else { body.take::<u32>()? }, [0; N]);
    for (_, number) in (0..).zip(&mut numbers).filter(|(bit, _)| present >> bit & 1 == 1) {
        *number = body.take()?;
    }
    Ok(numbers)
}

/// What the first form of the own state lacks. Most of these are 0 in most rooms, and are then left out.
const MORE_NUMBERS: usize = 26;
const WEAPON_NUMBERS: usize = 6 + 2 * MAX_WEAPONS;
const BLAST_NUMBERS: usize = 4 * (MAX_OWN_BLASTS + MAX_KNOCKS);

/// Inlined, this is a few stores. A chain of iterators takes 1% of a server's time.
#[inline(always)]
fn joined<const PARTS: usize, const N: usize>(parts: [&[i32]; PARTS]) -> [i32; N] {
    let (mut all, mut start) = ([0; N], 0);
    for part in parts {
        all[start..][..part.len()].copy_from_slice(part);
        start += part.len();
    }
    all
}

fn more_numbers(
    OwnState { armour, avatar: Avatar { state, held, may_choose, .. }, .. }: &OwnState,
) -> [i32; MORE_NUMBERS] {
    let ([x, _, z], abilities) = (state.velocity_mm_per_s, &state.abilities);
    let flags = i32::from(state.flung) | i32::from(abilities.climbing) << 1 | i32::from(*may_choose) << 2;
    let riding = state.riding.map_or(0, |mover| i32::from(mover) + 1);
    let first = [x, z, held.0 as i32, flags, state.class.into(), *armour as i32, state.teleports.into(), riding];
    let timers = [abilities.dash, abilities.dash_cooldown, abilities.early_jump, abilities.late_jump].map(i32::from);
    let counts = [abilities.air_jumps_used, abilities.ladder_cooldown].map(i32::from);
    joined([&first, &timers, &counts, &state.shown, &state.own])
}

fn with_more_numbers(mut own: OwnState, numbers: [i32; MORE_NUMBERS]) -> OwnState {
    let [x, z, held, flags, class, armour, teleports, riding, rest @ ..] = numbers;
    let [dash, dash_cooldown, early_jump, late_jump, air_jumps_used, ladder_cooldown, rest @ ..] = rest;
    let [a, b, c, d, private @ ..] = rest;
    (own.armour, own.avatar.held, own.avatar.may_choose) = (armour as u32, Buttons(held as u32), flags & 4 != 0);
    let state = &mut own.avatar.state;
    (state.velocity_mm_per_s[0], state.velocity_mm_per_s[2], state.flung) = (x, z, flags & 1 != 0);
    (state.class, state.teleports, state.riding) =
        (class as u8, teleports as u8, (riding != 0).then(|| riding.wrapping_sub(1) as u8));
    (state.shown, state.own) = ([a, b, c, d], private);
    state.abilities = Abilities {
        dash: dash as u16,
        dash_cooldown: dash_cooldown as u16,
        air_jumps_used: air_jumps_used as u8,
        early_jump: early_jump as u16,
        late_jump: late_jump as u16,
        climbing: flags & 2 != 0,
        ladder_cooldown: ladder_cooldown as u8,
    };
    own
}

fn weapon_numbers(arms: &WeaponState) -> [i32; WEAPON_NUMBERS] {
    let first = [arms.overtime, arms.switch, arms.found.into(), arms.sights.into(), arms.bloom, arms.recoil];
    joined([&first.map(i32::from), &arms.drawn.map(i32::from), &arms.own_cooldowns.map(i32::from)])
}

fn with_weapon_numbers(arms: WeaponState, numbers: [i32; WEAPON_NUMBERS]) -> WeaponState {
    let [overtime, switch, found, sights, bloom, recoil, each @ ..] = numbers.map(|number| number as u16);
    let drawn = std::array::from_fn(|weapon| each[weapon] as i16);
    let own_cooldowns = std::array::from_fn(|weapon| each[MAX_WEAPONS + weapon]);
    WeaponState {
        overtime,
        switch,
        found: found as u8,
        sights: sights as u8,
        bloom,
        recoil,
        drawn,
        own_cooldowns,
        ..arms
    }
}

fn blast_numbers(avatar: &Avatar) -> [i32; BLAST_NUMBERS] {
    let four = |head: i32, [x, y, z]: [i32; 3]| [head, x, y, z];
    let blasts = avatar.blasts.map(|it| four(i32::from_le_bytes([it.wait, it.shot, it.weapon, 0]), it.centre_mm));
    let knocks = avatar.knocks.map(|it| four(it.wait.into(), it.mm_per_s));
    joined([blasts.as_flattened(), knocks.as_flattened()])
}

fn with_blast_numbers(avatar: Avatar, numbers: [i32; BLAST_NUMBERS]) -> Avatar {
    let four = |index: usize| {
        let [head, vector @ ..]: [i32; 4] = numbers.as_chunks().0[index];
        (head.to_le_bytes(), vector)
    };
    let blasts = std::array::from_fn(four).map(|([wait, shot, weapon, _], centre_mm)| OwnBlast {
        wait,
        weapon,
        shot,
        centre_mm,
    });
    let knocks = std::array::from_fn(|index| four(MAX_OWN_BLASTS + index))
        .map(|([wait, ..], mm_per_s)| PendingKnockback { wait, mm_per_s });
    Avatar { blasts, knocks, ..avatar }
}
