//! The living state of an arena: who is where, their health and their scores.

use std::sync::Arc;

use crate::arena::avatar::Avatar;
use crate::arena::rules::{FIRST_PROP_STANCE, Rules};
use crate::arena::spawns::Spawns;
use crate::arena::wire::{Damage, Death, Score, YAW_STEP, tag};
use crate::geometry::{Aim, Level, from_mm, to_mm};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::Pose;
use crate::time::{Tick, ticks_in_ms};

/// One player's body.
#[derive(Clone, Debug)]
pub(super) struct Character {
    /// It moves on after death, unseen, so that a shot already under way starts where its client predicted.
    pub(super) avatar: Avatar,
    pub(super) aim: Aim,
    pub(super) team: Option<u8>,
    pub(super) life: u8,
    mark: u8,
    pub(super) health: u32,
    pub(super) died: Option<Tick>,
    score: i32,
}

impl Character {
    fn pose(&self) -> Pose {
        Pose {
            position_mm: self.avatar.motion.position_mm,
            yaw: self.aim.yaw / YAW_STEP * YAW_STEP,
            pitch: (self.aim.pitch >> 8) as i8,
            stance: self.avatar.motion.crouched.into(),
            life: self.life,
            mark: self.mark,
            team: self.team,
            alive: self.died.is_none(),
        }
    }
}

/// What an [`Objective`](crate::arena::Objective) can see and change. A call about an empty slot does nothing.
#[derive(Debug)]
pub struct World {
    rules: Arc<Rules>,
    spawns: Arc<Spawns>,
    characters: Vec<Option<Character>>,
    /// The last life of each slot. It outlasts the slot's holder, so that a shot at one never hurts the next.
    lives: Vec<u8>,
    props: Vec<Option<Pose>>,
    /// By team, the points of players who have left this match.
    left_behind: [i32; 256],
}

impl World {
    /// The level's mesh.
    pub fn level(&self) -> &Level {
        &self.rules.level
    }

    /// Every player and its pose, living or dead.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, Pose)> + Clone + '_ {
        (0..).zip(&self.characters).filter_map(|(slot, character)| Some((PlayerId(slot), character.as_ref()?.pose())))
    }

    /// A player's team, if it has one.
    pub fn team(&self, id: PlayerId) -> Option<u8> {
        self.character(id)?.team
    }

    /// A player's health; 0 while it is dead.
    pub fn health(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.health)
    }

    /// A player's score in this match.
    pub fn score(&self, id: PlayerId) -> i32 {
        self.character(id).map_or(0, |character| character.score)
    }

    /// Changes a player's score, and tells everyone. The config's `score_limit` applies to it.
    pub fn add_score(&mut self, id: PlayerId, points: i32, out: &mut Outbox) {
        if let Some(character) = self.character_mut(id).filter(|_| points != 0) {
            character.score = character.score.saturating_add(points);
            out.broadcast(tag::SCORE, &Score { player: id, score: character.score });
        }
    }

    /// Takes health from a living player, and tells everyone. Returns whether that killed it.
    pub fn hurt(&mut self, victim: PlayerId, amount: u32, by: Option<PlayerId>, out: &mut Outbox) -> bool {
        let now = out.now();
        // Every hit of the tick in which a player dies is announced, since all were judged before any landed.
        let Some(character) = self.character_mut(victim).filter(|it| it.died.is_none_or(|died| died == now)) else {
            return false;
        };
        character.health = character.health.saturating_sub(amount);
        out.broadcast(tag::DAMAGE, &Damage { victim, shooter: by, amount, health: character.health });
        let killed = character.health == 0 && character.died.is_none();
        if killed {
            character.died = Some(now);
            out.broadcast(tag::DEATH, &Death { victim, killer: by });
        }
        killed
    }

    /// Moves a player at once. It cannot be hit anywhere on the way.
    pub fn teleport(&mut self, id: PlayerId, feet: [f32; 3]) {
        if let Some(character) = self.character_mut(id) {
            character.avatar = Avatar { arms: character.avatar.arms, ..Avatar::at(to_mm(feet.into())) };
            character.mark = character.mark.wrapping_add(1);
        }
    }

    /// Puts the objective's prop number `prop` at `position`, turned by `yaw` radians.
    pub fn place_prop(&mut self, prop: usize, position: [f32; 3], yaw: f32) {
        if let Some(slot) = self.props.get_mut(prop) {
            let yaw = Aim::from_radians(yaw, 0.0).yaw / YAW_STEP * YAW_STEP;
            *slot = Some(Pose { yaw, stance: FIRST_PROP_STANCE + prop as u8, ..Pose::at(position) });
        }
    }

    /// Takes a prop out of the world.
    pub fn remove_prop(&mut self, prop: usize) {
        self.props.get_mut(prop).and_then(Option::take);
    }

    pub(super) fn new(rules: Arc<Rules>, spawns: Arc<Spawns>) -> World {
        let (players, props) = (rules.terms.max_players, rules.terms.props.len());
        World {
            characters: vec![None; players],
            lives: vec![0; players],
            props: vec![None; props],
            left_behind: [0; 256],
            rules,
            spawns,
        }
    }

    pub(super) fn character(&self, id: PlayerId) -> Option<&Character> {
        self.characters.get(id.slot())?.as_ref()
    }

    pub(super) fn character_mut(&mut self, id: PlayerId) -> Option<&mut Character> {
        self.characters.get_mut(id.slot())?.as_mut()
    }

    pub(super) fn add(&mut self, id: PlayerId, team: Option<u8>) {
        // A token may name a team in a room that has none.
        let team = team.filter(|_| self.rules.settings().teams > 0);
        let earlier = self.players().filter(|&(other, _)| other < id).map(|(_, pose)| pose);
        let turn = earlier.clone().filter(|pose| pose.team == team).count();
        let taken: Vec<_> = earlier.map(|pose| pose.position_mm).collect();
        self.spawn(id, team, self.spawns.in_turn(team, turn, &taken));
    }

    pub(super) fn remove(&mut self, id: PlayerId) {
        let gone = self.characters.get_mut(id.slot()).and_then(Option::take);
        if let Some(Character { team: Some(team), score, .. }) = gone {
            self.left_behind[usize::from(team)] = self.left_behind[usize::from(team)].saturating_add(score);
        }
    }

    /// Puts everyone back at the start, with no score.
    pub(super) fn reset(&mut self, out: &mut Outbox) {
        self.left_behind.fill(0);
        for (id, pose) in self.players().collect::<Vec<_>>() {
            self.add_score(id, self.score(id).saturating_neg(), out);
            self.add(id, pose.team);
        }
    }

    /// Kills whoever has fallen out of the level, and brings back whoever has been dead long enough.
    pub(super) fn tend(&mut self, out: &mut Outbox) {
        let delay = ticks_in_ms(self.rules.settings().respawn_ms).max(1);
        for id in (0..self.characters.len() as u16).map(PlayerId) {
            let Some(&Character { died, team, health, ref avatar, .. }) = self.character(id) else { continue };
            if died.is_some_and(|died| out.now() >= died + delay) {
                let enemies = self.players().filter(|(_, pose)| pose.alive && (team.is_none() || pose.team != team));
                let feet = self.spawns.safest(team, enemies.map(|(_, pose)| from_mm(pose.position_mm)));
                self.spawn(id, team, feet);
            } else if died.is_none() && self.rules.walker.has_fallen_out(&avatar.motion) {
                self.hurt(id, health, None, out);
            }
        }
    }

    /// The highest score of any team, or without teams of any player.
    pub(super) fn top_score(&self) -> i32 {
        let mut teams = self.left_behind;
        let mut top = 0;
        for character in self.characters.iter().flatten() {
            match character.team {
                Some(team) => teams[usize::from(team)] = teams[usize::from(team)].saturating_add(character.score),
                None => top = top.max(character.score),
            }
        }
        teams.into_iter().fold(top, i32::max)
    }

    /// Every slot's pose: players, and then props.
    pub(super) fn poses(&self) -> impl Iterator<Item = Option<Pose>> {
        self.characters
            .iter()
            .map(|character| character.as_ref().map(Character::pose))
            .chain(self.props.iter().copied())
    }

    fn spawn(&mut self, id: PlayerId, team: Option<u8>, feet: [f32; 3]) {
        let (score, aim) =
            self.character(id).map_or_else(Default::default, |character| (character.score, character.aim));
        let Some(life) = self.lives.get_mut(id.slot()) else { return };
        *life = life.wrapping_add(1);
        let (avatar, health) = (Avatar::at(to_mm(feet.into())), self.rules.settings().health);
        self.characters[id.slot()] =
            Some(Character { avatar, aim, team, life: *life, mark: 0, health, died: None, score });
    }
}
