//! The duel, a 2D fighting game, as a rollback [`Game`]: its rounds, and the collisions and attacks between fighters.
//! The server and every client step the same code, at 60 frames a second.
//!
//! Each phase of a step reads the fighters as they were before that phase, so no player gains from the order of the
//! slots. A fighter's slot is its player's id.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::fighter::HALF_WIDTH;
use super::{Action, Fighter, Input, MAX_FIGHTERS, Settings, bot};
use crate::Rng;
use crate::mode::SettingError;
use crate::protocol::PlayerId;
use crate::rollback::{Game, StepContext};
use crate::time::TICK_RATE;

/// The length of the pause before a round.
const READY_FRAMES: u32 = 30;
/// The length of the pause after a round.
const ROUND_OVER_FRAMES: u32 = 60;
/// The distance between neighbouring fighters at the start of a round, in millimetres.
const START_GAP: i16 = 2400;
/// The most random damage that a hit adds to its attack's base damage.
const MAX_DAMAGE_BONUS: u32 = 2;

/// The part of a round that is being played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Period {
    /// The fighters wait at their starting positions.
    Ready,
    /// The fighters respond to buttons, and attacks can hit.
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
    /// The fighter in each slot, or `None` for a slot beyond the match's number of players.
    pub(super) fighters: [Option<Fighter>; MAX_FIGHTERS],
}

impl Duel {
    /// Returns the fighters, in the order of their players' ids.
    pub fn fighters(&self) -> impl Iterator<Item = &Fighter> {
        self.fighters.iter().flatten()
    }

    /// Returns the number of the current round, counted from 1.
    pub fn round(&self) -> u16 {
        self.round
    }

    /// Returns the part of the round that is being played.
    pub fn period(&self) -> Period {
        self.period
    }

    /// Returns the number of frames until the current [`Period`] runs out of time.
    pub fn frames_left(&self) -> u32 {
        self.frames_left
    }

    /// Returns the fighter in `slot`, or `None` if the match has fewer players.
    pub(super) fn fighter(&self, slot: usize) -> Option<&Fighter> {
        self.fighters.get(slot)?.as_ref()
    }

    /// Returns the opponent that is nearest to the fighter in `slot`. Of two equally near opponents, returns the
    /// opponent that the fighter already faces. Returns `None` if the slot is empty, or if no opponent is still in the
    /// round.
    pub(super) fn nearest_opponent(&self, slot: usize) -> Option<&Fighter> {
        let me = self.fighter(slot)?;
        self.opponents(slot).min_by_key(|opponent| (opponent.x.abs_diff(me.x), (opponent.x > me.x) != me.faces_right))
    }

    /// Returns the fighters that are still in the round, other than the fighter in `slot`.
    fn opponents(&self, slot: usize) -> impl Iterator<Item = &Fighter> {
        let others = self.fighters.iter().enumerate().filter(move |&(other, _)| other != slot);
        others.filter_map(|(_, fighter)| fighter.as_ref().filter(|fighter| fighter.is_in_round()))
    }

    /// Returns every fighter with its slot.
    fn fighters_mut(&mut self) -> impl Iterator<Item = (usize, &mut Fighter)> {
        self.fighters.iter_mut().enumerate().filter_map(|(slot, fighter)| Some((slot, fighter.as_mut()?)))
    }

    /// Starts `period`, which lasts for at most `frames` frames.
    fn enter_period(&mut self, period: Period, frames: u32) {
        self.period = period;
        self.frames_left = frames;
    }

    /// Starts the next round, with the fighters at full health and spaced evenly about the middle of the stage. A
    /// fighter whose player has left stays down.
    fn start_round(&mut self) {
        self.round = self.round.saturating_add(1);
        self.enter_period(Period::Ready, READY_FRAMES);
        let count = self.fighters().count() as i16;
        let health = self.settings.health;
        for (slot, fighter) in self.fighters_mut() {
            let x = (2 * slot as i16 + 1 - count) * (START_GAP / 2);
            let Fighter { wins, hits, held, gone, .. } = *fighter;
            let (action, health) = if gone { (Action::Down, 0) } else { (Action::Free, health) };
            *fighter = Fighter { x, faces_right: x < 0, action, health, wins, hits, held, gone, ..Fighter::default() };
        }
    }

    /// Takes out each fighter whose input is `None`, which means that its player has left, and then applies each
    /// fighter's input and moves that fighter. Buttons are ignored outside [`Period::Fight`].
    fn apply_inputs(&mut self, inputs: &[Option<Input>]) {
        let is_fighting = self.period == Period::Fight;
        for (slot, fighter) in self.fighters_mut() {
            if inputs.get(slot).copied().flatten().is_none() {
                fighter.gone = true;
                fighter.action = Action::Down;
                fighter.health = 0;
            }
        }
        let opponent_xs: [_; MAX_FIGHTERS] =
            std::array::from_fn(|slot| self.nearest_opponent(slot).map(|opponent| opponent.x));
        for (slot, fighter) in self.fighters_mut() {
            let input = inputs.get(slot).copied().flatten().filter(|_| is_fighting);
            fighter.apply_input(input.unwrap_or_default(), opponent_xs[slot]);
            fighter.apply_velocity();
        }
    }

    /// Separates overlapping fighters, by moving each of a pair back by half of the overlap.
    fn push_apart(&mut self) {
        let shifts: [i32; MAX_FIGHTERS] = std::array::from_fn(|slot| {
            let Some(me) = self.fighter(slot).filter(|me| me.is_in_round()) else { return 0 };
            let touching = self.opponents(slot).filter(|opponent| opponent.hurtbox().overlaps(me.hurtbox()));
            let offsets = touching.map(|opponent| i32::from(me.x) - i32::from(opponent.x));
            offsets.map(|offset| offset.signum() * (2 * HALF_WIDTH - offset.abs()) / 2).sum()
        });
        self.fighters_mut().for_each(|(slot, fighter)| fighter.move_horizontally(shifts[slot]));
    }

    /// Tests every active hitbox against the other fighters' hurtboxes, and then applies all hits and blocks at once.
    fn resolve_attacks(&mut self, context: &mut StepContext<'_>) {
        // All of a frame's hits share one random bonus, so that two fighters who hit each other trade evenly.
        let damage_bonus = self.rng.below(MAX_DAMAGE_BONUS + 1) as u16;
        let before = self.fighters;
        let in_round = || {
            let fighters = before.iter().enumerate().filter_map(|(slot, fighter)| Some((slot, fighter.as_ref()?)));
            fighters.filter(|(_, fighter)| fighter.is_in_round())
        };
        let mut contacts = [Contact::default(); MAX_FIGHTERS];
        for (slot, attacker) in in_round() {
            let (Action::Attack { kind, spent: false, .. }, Some(hitbox)) = (attacker.action, attacker.hitbox()) else {
                continue;
            };
            let data = kind.frame_data();
            for (other, target) in
                in_round().filter(|&(other, target)| other != slot && hitbox.overlaps(target.hurtbox()))
            {
                contacts[slot].has_connected = true;
                contacts[other].pushback += if attacker.faces_right { data.pushback } else { -data.pushback };
                let is_blocked = target.blocks(attacker);
                context.emit_effect(if is_blocked { "block" } else { "hit" }, other as i32);
                if is_blocked {
                    contacts[other].blockstun = contacts[other].blockstun.max(data.blockstun);
                } else {
                    contacts[slot].hits_landed += 1;
                    contacts[other].damage += data.damage + damage_bonus;
                    contacts[other].hitstun = contacts[other].hitstun.max(data.hitstun);
                }
            }
        }
        self.fighters_mut().for_each(|(slot, fighter)| contacts[slot].apply(fighter));
    }

    /// Awards the round to the fighter with the most health. In a draw, every tied fighter wins the round, so that
    /// every match ends.
    fn end_round(&mut self) {
        let best_health = self.fighters().map(|fighter| fighter.health).max();
        for (_, fighter) in
            self.fighters_mut().filter(|(_, fighter)| Some(fighter.health) == best_health && !fighter.gone)
        {
            fighter.wins = fighter.wins.saturating_add(1);
        }
        self.enter_period(Period::RoundOver, ROUND_OVER_FRAMES);
    }

    /// Counts down one frame. Moves to the next period when time runs out, or when fewer than two fighters are left in
    /// a fight.
    fn advance_round_clock(&mut self) {
        self.frames_left = self.frames_left.saturating_sub(1);
        let is_knockout =
            self.period == Period::Fight && self.fighters().filter(|fighter| fighter.is_in_round()).count() < 2;
        if self.frames_left > 0 && !is_knockout {
            return;
        }
        match self.period {
            Period::Ready => self.enter_period(Period::Fight, u32::from(self.settings.round_s) * TICK_RATE),
            Period::Fight => self.end_round(),
            _ if self.is_decided() || self.fighters().all(|fighter| fighter.gone) => {
                self.enter_period(Period::MatchOver, 0)
            }
            _ => self.start_round(),
        }
    }
}

/// The combined effect of one frame's attacks on one fighter, both as attacker and as target.
#[derive(Clone, Copy, Default)]
struct Contact {
    /// Whether this fighter's attack hit or was blocked.
    has_connected: bool,
    /// The number of unblocked hits that this fighter landed.
    hits_landed: u16,
    /// The total damage that this fighter takes.
    damage: u16,
    /// The longest hitstun of the attacks that hit this fighter, in frames.
    hitstun: u8,
    /// The longest blockstun of the attacks that this fighter blocked, in frames.
    blockstun: u8,
    /// The speed along `x` at which this fighter is knocked back, in millimetres per frame.
    pushback: i16,
}

impl Contact {
    /// Applies the effects to `fighter`. A hit overrides a block in the same frame.
    fn apply(self, fighter: &mut Fighter) {
        fighter.hits = fighter.hits.saturating_add(self.hits_landed);
        if let Action::Attack { spent, .. } = &mut fighter.action {
            *spent |= self.has_connected;
        }
        if self.damage > 0 {
            fighter.health = fighter.health.saturating_sub(self.damage);
            fighter.action = if fighter.health == 0 { Action::Down } else { Action::Hitstun(self.hitstun) };
            fighter.vx = self.pushback;
        } else if self.blockstun > 0 {
            fighter.action = Action::Blockstun(self.blockstun);
            fighter.vx = self.pushback;
        }
    }
}

impl Game for Duel {
    type Input = Input;
    type Settings = Settings;

    const PLAYERS: RangeInclusive<usize> = 2..=MAX_FIGHTERS;

    /// Returns an error if a setting is out of range.
    fn check(settings: &Settings) -> Result<(), SettingError> {
        settings.check()
    }

    /// Creates a match of `players` fighters, at the start of round 1. `seed` decides the random damage bonuses.
    fn new(settings: &Settings, players: usize, seed: u64) -> Duel {
        let fighters = std::array::from_fn(|slot| (slot < players).then(Fighter::default));
        let mut duel = Duel {
            settings: *settings,
            round: 0,
            period: Period::Ready,
            frames_left: 0,
            rng: Rng::new(seed),
            fighters,
        };
        duel.start_round();
        duel
    }

    fn step(&mut self, inputs: &[Option<Input>]) {
        self.step_with(inputs, &mut StepContext::default());
    }

    /// Advances the duel by one frame, unless the match is over. `inputs` is indexed by slot. Emits the effect `hit` or
    /// `block` for each fighter that an attack reaches, with that fighter's slot as its value.
    fn step_with(&mut self, inputs: &[Option<Input>], context: &mut StepContext<'_>) {
        if self.is_over() {
            return;
        }
        self.apply_inputs(inputs);
        self.push_apart();
        if self.period == Period::Fight {
            self.resolve_attacks(context);
        }
        self.advance_round_clock();
    }

    fn is_over(&self) -> bool {
        self.period == Period::MatchOver
    }

    /// Returns whether a fighter has won enough rounds to win the match.
    fn is_decided(&self) -> bool {
        self.fighters().any(|fighter| fighter.wins >= self.settings.rounds_to_win)
    }

    /// Returns the number of rounds that `player` has won.
    fn score(&self, player: PlayerId) -> i32 {
        self.fighter(player.slot()).map_or(0, |fighter| fighter.wins.into())
    }

    /// Returns a bot's next input. `held` is the bot's previous input.
    fn bot_input(&self, player: PlayerId, held: Input, rng: &mut Rng) -> Input {
        match (self.fighter(player.slot()), self.nearest_opponent(player.slot())) {
            (Some(me), Some(opponent)) => bot::choose_input(me, opponent, held, rng),
            _ => Input::default(),
        }
    }

    /// Describes the current frame as JSON, for the web pages that draw a duel.
    fn sketch(&self) -> impl Serialize {
        super::sketch::sketch(self, self.settings.health)
    }

    /// Returns the number of unblocked hits that `player` has landed in this match.
    fn hits_landed(&self, player: PlayerId) -> u32 {
        self.fighter(player.slot()).map_or(0, |fighter| fighter.hits.into())
    }
}
