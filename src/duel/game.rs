//! A match: rounds, and what fighters do to each other.
//!
//! Each part of a step reads the fighters as they were before it, so slot order decides nothing.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::fighter::HALF_WIDTH;
use super::{Action, Fighter, Input, MAX_FIGHTERS, Settings, bot};
use crate::Rng;
use crate::mode::SettingError;
use crate::protocol::PlayerId;
use crate::rollback::Game;
use crate::time::TICK_RATE;

const READY_FRAMES: u32 = 30;
const ROUND_OVER_FRAMES: u32 = 60;
const START_GAP: i16 = 2400;
/// A hit deals up to this much more than its base damage.
const MAX_DAMAGE_ROLL: u32 = 2;

/// The part of a round that is being played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Period {
    /// The fighters wait at their marks.
    Ready,
    /// The buttons count.
    Fight,
    /// The round has been decided.
    RoundOver,
    /// The match has been decided, and nothing changes any more.
    MatchOver,
}

/// The whole state of a duel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Duel {
    settings: Settings,
    round: u16,
    period: Period,
    frames_left: u32,
    rng: Rng,
    pub(super) fighters: [Option<Fighter>; MAX_FIGHTERS],
}

impl Duel {
    /// The fighters, in the order of their players' ids.
    pub fn fighters(&self) -> impl Iterator<Item = &Fighter> {
        self.fighters.iter().flatten()
    }

    /// The round, counted from 1.
    pub fn round(&self) -> u16 {
        self.round
    }

    /// The part of the round that is being played.
    pub fn period(&self) -> Period {
        self.period
    }

    /// Frames until that part ends by the clock.
    pub fn frames_left(&self) -> u32 {
        self.frames_left
    }

    pub(super) fn fighter(&self, slot: usize) -> Option<&Fighter> {
        self.fighters.get(slot)?.as_ref()
    }

    /// The nearest fighter that is up. Between two as near, the one that it already faces.
    pub(super) fn nearest_foe(&self, slot: usize) -> Option<&Fighter> {
        let me = self.fighter(slot)?;
        self.foes(slot).min_by_key(|foe| (foe.x.abs_diff(me.x), (foe.x > me.x) != me.faces_right))
    }

    fn foes(&self, slot: usize) -> impl Iterator<Item = &Fighter> {
        let others = self.fighters.iter().enumerate().filter(move |&(other, _)| other != slot);
        others.filter_map(|(_, fighter)| fighter.as_ref().filter(|fighter| fighter.is_up()))
    }

    fn each(&mut self) -> impl Iterator<Item = (usize, &mut Fighter)> {
        self.fighters.iter_mut().enumerate().filter_map(|(slot, fighter)| Some((slot, fighter.as_mut()?)))
    }

    fn enter(&mut self, period: Period, frames: u32) {
        (self.period, self.frames_left) = (period, frames);
    }

    fn start_round(&mut self) {
        self.round = self.round.saturating_add(1);
        self.enter(Period::Ready, READY_FRAMES);
        let (count, health) = (self.fighters().count() as i16, self.settings.health);
        for (slot, fighter) in self.each() {
            let x = (2 * slot as i16 + 1 - count) * (START_GAP / 2);
            let Fighter { wins, hits, held, gone, .. } = *fighter;
            let (action, health) = if gone { (Action::Down, 0) } else { (Action::Free, health) };
            *fighter = Fighter { x, faces_right: x < 0, action, health, wins, hits, held, gone, ..Fighter::default() };
        }
    }

    fn take_inputs(&mut self, inputs: &[Option<Input>]) {
        let fighting = self.period == Period::Fight;
        for (slot, fighter) in self.each() {
            if inputs.get(slot).copied().flatten().is_none() {
                (fighter.gone, fighter.action, fighter.health) = (true, Action::Down, 0);
            }
        }
        let foes: [_; MAX_FIGHTERS] = std::array::from_fn(|slot| self.nearest_foe(slot).map(|foe| foe.x));
        for (slot, fighter) in self.each() {
            let input = inputs.get(slot).copied().flatten().filter(|_| fighting);
            fighter.act(input.unwrap_or_default(), foes[slot]);
            fighter.travel();
        }
    }

    /// Moves each of two bodies that overlap back by half of the overlap.
    fn separate(&mut self) {
        let shifts: [i32; MAX_FIGHTERS] = std::array::from_fn(|slot| {
            let Some(me) = self.fighter(slot).filter(|me| me.is_up()) else { return 0 };
            let touching = self.foes(slot).filter(|foe| foe.hurtbox().overlaps(me.hurtbox()));
            let apart = touching.map(|foe| i32::from(me.x) - i32::from(foe.x));
            apart.map(|apart| apart.signum() * (2 * HALF_WIDTH - apart.abs()) / 2).sum()
        });
        self.each().for_each(|(slot, fighter)| fighter.shift(shifts[slot]));
    }

    fn strike(&mut self) {
        // One roll for the frame, so that a trade is even.
        let roll = self.rng.below(MAX_DAMAGE_ROLL + 1) as u16;
        let before = self.fighters;
        let up = || before.iter().enumerate().filter_map(|(slot, f)| Some((slot, f.as_ref().filter(|f| f.is_up())?)));
        let mut contacts = [Contact::default(); MAX_FIGHTERS];
        for (slot, attacker) in up() {
            let (Action::Attack { kind, spent: false, .. }, Some(hitbox)) = (attacker.action, attacker.hitbox()) else {
                continue;
            };
            let data = kind.data();
            for (other, target) in up().filter(|&(other, target)| other != slot && hitbox.overlaps(target.hurtbox())) {
                contacts[slot].met = true;
                contacts[other].push += if attacker.faces_right { data.pushback } else { -data.pushback };
                if target.blocks(attacker) {
                    contacts[other].blockstun = contacts[other].blockstun.max(data.blockstun);
                } else {
                    contacts[slot].landed += 1;
                    contacts[other].damage += data.damage + roll;
                    contacts[other].hitstun = contacts[other].hitstun.max(data.hitstun);
                }
            }
        }
        self.each().for_each(|(slot, fighter)| contacts[slot].apply(fighter));
    }

    /// The round goes to the healthiest, and to all of them in a draw, so that every match ends.
    fn end_round(&mut self) {
        let best = self.fighters().map(|fighter| fighter.health).max();
        for (_, fighter) in self.each().filter(|(_, fighter)| Some(fighter.health) == best && !fighter.gone) {
            fighter.wins = fighter.wins.saturating_add(1);
        }
        self.enter(Period::RoundOver, ROUND_OVER_FRAMES);
    }

    fn run_clock(&mut self) {
        self.frames_left = self.frames_left.saturating_sub(1);
        let decided = self.period == Period::Fight && self.fighters().filter(|fighter| fighter.is_up()).count() < 2;
        if self.frames_left > 0 && !decided {
            return;
        }
        match self.period {
            Period::Ready => self.enter(Period::Fight, u32::from(self.settings.round_s) * TICK_RATE),
            Period::Fight => self.end_round(),
            _ if self.is_decided() || self.fighters().all(|fighter| fighter.gone) => self.enter(Period::MatchOver, 0),
            _ => self.start_round(),
        }
    }
}

/// What one fighter gave and took in a frame.
#[derive(Clone, Copy, Default)]
struct Contact {
    met: bool,
    landed: u16,
    damage: u16,
    hitstun: u8,
    blockstun: u8,
    push: i16,
}

impl Contact {
    fn apply(self, fighter: &mut Fighter) {
        fighter.hits = fighter.hits.saturating_add(self.landed);
        if let Action::Attack { spent, .. } = &mut fighter.action {
            *spent |= self.met;
        }
        if self.damage > 0 {
            fighter.health = fighter.health.saturating_sub(self.damage);
            fighter.action = if fighter.health == 0 { Action::Down } else { Action::Hitstun(self.hitstun) };
            fighter.vx = self.push;
        } else if self.blockstun > 0 {
            fighter.action = Action::Blockstun(self.blockstun);
            fighter.vx = self.push;
        }
    }
}

impl Game for Duel {
    type Input = Input;
    type Settings = Settings;

    const PLAYERS: RangeInclusive<usize> = 2..=MAX_FIGHTERS;

    fn check(settings: &Settings) -> Result<(), SettingError> {
        settings.check()
    }

    fn new(settings: &Settings, players: usize, seed: u64) -> Duel {
        let fighters = std::array::from_fn(|slot| (slot < players).then(Fighter::default));
        let (settings, rng) = (*settings, Rng::new(seed));
        let mut duel = Duel { settings, round: 0, period: Period::Ready, frames_left: 0, rng, fighters };
        duel.start_round();
        duel
    }

    fn step(&mut self, inputs: &[Option<Input>]) {
        if self.is_over() {
            return;
        }
        self.take_inputs(inputs);
        self.separate();
        if self.period == Period::Fight {
            self.strike();
        }
        self.run_clock();
    }

    fn is_over(&self) -> bool {
        self.period == Period::MatchOver
    }

    fn is_decided(&self) -> bool {
        self.fighters().any(|fighter| fighter.wins >= self.settings.rounds_to_win)
    }

    fn score(&self, player: PlayerId) -> i32 {
        self.fighter(player.slot()).map_or(0, |fighter| fighter.wins.into())
    }

    fn bot_input(&self, player: PlayerId, held: Input, rng: &mut Rng) -> Input {
        match (self.fighter(player.slot()), self.nearest_foe(player.slot())) {
            (Some(me), Some(foe)) => bot::choose(me, foe, held, rng),
            _ => Input::default(),
        }
    }

    fn sketch(&self) -> impl Serialize {
        super::sketch::sketch(self, self.settings.health)
    }

    fn hits_landed(&self, player: PlayerId) -> u32 {
        self.fighter(player.slot()).map_or(0, |fighter| fighter.hits.into())
    }
}
