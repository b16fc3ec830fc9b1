//! The living state of an arena: who is where, their health and their scores.

use std::sync::Arc;

use super::character::Character;
use crate::arena::avatar::{Avatar, Surroundings};
use crate::arena::class::Class;
use crate::arena::devices::{Mover, Surface, Volume};
use crate::arena::rules::{FIRST_PROP_STANCE, Rules};
use crate::arena::spawns::Spawns;
use crate::arena::state::PawnState;
use crate::arena::wire::{Damage, Death, Score, YAW_STEP, tag};
use crate::geometry::{Aim, Level, Ray, from_mm, to_mm};
use crate::mode::{Node, Outbox};
use crate::protocol::PlayerId;
use crate::rewind::{HISTORY_TICKS, Pose, Run};
use crate::time::{Tick, ticks_in_ms};

/// A player this far under the level has nothing to land on.
const FATAL_DEPTH_M: f32 = 10.0;

/// What an [`Objective`](crate::arena::Objective) can see and change. A call about an empty slot does nothing.
#[derive(Debug)]
pub struct World {
    pub(super) rules: Arc<Rules>,
    spawns: Arc<Spawns>,
    nodes: Arc<[Node]>,
    /// The tick that is being played, or was played last.
    pub(super) now: Tick,
    /// By mover.
    pub(super) runs: Vec<Run>,
    /// A bit for each mover that starts at the end of this tick.
    triggered: u64,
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
        (0..)
            .zip(&self.characters)
            .filter_map(|(slot, character)| Some((PlayerId(slot), self.pose_of(character.as_ref()?))))
    }

    /// A player's team, if it has one.
    pub fn team(&self, id: PlayerId) -> Option<u8> {
        self.character(id)?.team
    }

    /// A player's health; 0 while it is dead.
    pub fn health(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.health)
    }

    /// A player's armour.
    pub fn armour(&self, id: PlayerId) -> u32 {
        self.character(id).map_or(0, |character| character.armour)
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

    /// Takes armour and health from a living player, and tells everyone. Returns whether that killed it.
    pub fn hurt(&mut self, victim: PlayerId, amount: u32, by: Option<PlayerId>, out: &mut Outbox) -> bool {
        let now = out.now();
        // Every hit of the tick in which a player dies is announced, since all were judged before any landed.
        let Some(character) = self.characters.get_mut(victim.slot()).and_then(Option::as_mut) else { return false };
        if character.died.is_some_and(|died| died != now) {
            return false;
        }
        character.suffer(&self.rules, amount);
        out.broadcast(tag::DAMAGE, &Damage { victim, shooter: by, amount, health: character.health });
        let killed = character.health == 0 && character.died.is_none();
        if killed {
            character.died = Some(now);
            out.broadcast(tag::DEATH, &Death { victim, killer: by });
        }
        killed
    }

    /// Moves a player at once, and brings it to rest. It cannot be hit anywhere on the way.
    pub fn teleport(&mut self, id: PlayerId, feet: [f32; 3]) {
        self.change_state(id, |state| {
            state.teleport(feet);
            (state.velocity_mm_per_s, state.crouched) = ([0; 3], false);
        });
    }

    /// Adds to a player's velocity, in metres a second. Its client learns of that a round trip later, and hides the
    /// correction in [`Me::offset`](crate::arena::Me::offset).
    pub fn push(&mut self, id: PlayerId, velocity: [f32; 3]) {
        self.change_state(id, |state| state.push(velocity));
    }

    /// A player's movement, after the last input that has been played.
    pub fn state(&self, id: PlayerId) -> Option<&PawnState> {
        Some(&self.character(id)?.avatar.state)
    }

    /// Changes a player's movement from outside, as a power-up that its pawn reads does. Move it only by
    /// [`PawnState::teleport`]. A change of class is ignored: use [`set_class`](Self::set_class).
    pub fn change_state(&mut self, id: PlayerId, change: impl FnOnce(&mut PawnState)) {
        let Some(Character { avatar, .. }) = self.character_mut(id) else { return };
        let mut state = avatar.state;
        change(&mut state);
        state = PawnState { class: avatar.state.class, ..state.bounded() };
        if (state.teleports, state.position_mm) != (avatar.state.teleports, avatar.state.position_mm) {
            state.teleports = avatar.state.teleports.wrapping_add(1);
            *avatar = Avatar { previous_mm: state.position_mm, ride: Default::default(), ..*avatar };
        }
        avatar.state = state;
    }

    /// The room's classes, by number.
    pub fn classes(&self) -> &[Class] {
        &self.rules.classes
    }

    /// Makes a player `class` at once, with that class's health, armour and weapons, and holds it to that in later
    /// lives. `None` gives it back its own choice, from its next life.
    pub fn set_class(&mut self, id: PlayerId, class: Option<u8>) {
        let character = self.characters.get_mut(id.slot()).and_then(Option::as_mut);
        let Some(character) = character.filter(|_| class.is_none_or(|class| self.rules.is_class(class))) else {
            return;
        };
        (character.given_class, character.avatar.may_choose) = (class, character.avatar.may_choose && class.is_none());
        if let Some(class) = class.filter(|&class| class != character.avatar.state.class) {
            character.take_class(&self.rules, class);
        }
    }

    /// Every node of the level's file that has a name or is marked.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The first node of this name.
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }

    /// The volumes that a living player is touching.
    pub fn volumes_at(&self, id: PlayerId) -> impl Iterator<Item = &Volume> {
        let state = self.character(id).filter(|it| it.died.is_none()).map(|it| &it.avatar.state);
        let touches = move |volume: &&Volume| {
            state.is_some_and(|it| volume.region.is_crossed(&self.rules.class(it.class).movement, it, it))
        };
        self.rules.terms.devices.volumes.iter().filter(touches)
    }

    /// The room's lifts and doors, by number.
    pub fn movers(&self) -> &[Mover] {
        &self.rules.terms.devices.movers
    }

    /// How far a mover now is from its place in the level.
    pub fn mover_offset(&self, mover: u8) -> [f32; 3] {
        self.rules.solids(&self.runs, self.now).offset(mover).into()
    }

    /// Starts each mover of this name that is not on a timer, or holds it at its far end. Call it in every tick to keep
    /// a door open. Returns whether there is any.
    pub fn trigger(&mut self, name: &str) -> bool {
        let named = (0..).zip(self.movers()).filter(|(_, mover)| mover.name() == name && mover.trigger().is_some());
        let bits = named.fold(0, |bits, (number, _): (u32, _)| bits | 1 << number);
        self.triggered |= bits;
        bits != 0
    }

    /// The first surface of the level or a mover on `ray` within `range`, as they are now.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<Surface> {
        self.rules.solids(&self.runs, self.now).cast(ray, range)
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

    pub(in crate::arena) fn new(rules: Arc<Rules>, spawns: Arc<Spawns>, nodes: Arc<[Node]>) -> World {
        let (players, props) = (rules.terms.max_players, rules.terms.props.len());
        World {
            characters: vec![None; players],
            lives: vec![0; players],
            props: vec![None; props],
            left_behind: [0; 256],
            now: Tick(0),
            runs: vec![Run::default(); rules.terms.devices.movers.len()],
            triggered: 0,
            rules,
            spawns,
            nodes,
        }
    }

    pub(super) fn character(&self, id: PlayerId) -> Option<&Character> {
        self.characters.get(id.slot())?.as_ref()
    }

    pub(super) fn character_mut(&mut self, id: PlayerId) -> Option<&mut Character> {
        self.characters.get_mut(id.slot())?.as_mut()
    }

    /// A player, with what its steps need.
    pub(super) fn stage(&mut self, id: PlayerId) -> Option<(&mut Character, Surroundings<'_>)> {
        Some((self.characters.get_mut(id.slot())?.as_mut()?, Surroundings { rules: &self.rules, runs: &self.runs }))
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

    /// Does to each player what the level does, and brings back whoever has been dead long enough.
    pub(super) fn tend(&mut self, out: &mut Outbox) {
        let delay = ticks_in_ms(self.rules.settings().respawn_ms).max(1);
        for id in (0..self.characters.len() as u16).map(PlayerId) {
            let Some(character) = self.character_mut(id) else { continue };
            let (effects, Character { died, team, avatar, .. }) = (std::mem::take(&mut character.effects), &*character);
            let (died, team, state) = (*died, *team, avatar.state);
            self.triggered |= effects.triggered;
            if died.is_some_and(|died| out.now() >= died + delay) {
                let enemies = self.players().filter(|(_, pose)| pose.alive && (team.is_none() || pose.team != team));
                let feet = self.spawns.safest(team, enemies.map(|(_, pose)| from_mm(pose.position_mm)));
                self.spawn(id, team, feet);
            } else if died.is_none() && (effects.is_crushed || self.has_fallen_out(&state)) {
                if let Some(character) = self.character_mut(id) {
                    character.armour = 0;
                }
                self.hurt(id, self.health(id), None, out);
            } else if effects.damage > 0 {
                self.hurt(id, effects.damage, None, out);
            }
        }
    }

    /// Publishes the runs of the movers that have been triggered, and forgets those that nobody can still be playing.
    pub(super) fn start_movers(&mut self) {
        let triggered = std::mem::take(&mut self.triggered);
        for (number, (run, mover)) in self.runs.iter_mut().zip(&self.rules.terms.devices.movers).enumerate() {
            if triggered >> number & 1 == 1 {
                *run = mover.triggered(*run, self.now);
            } else if self.now > mover.home(*run) + HISTORY_TICKS as u64 {
                *run = Run::default();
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
        let players = self.characters.iter().map(|character| Some(self.pose_of(character.as_ref()?)));
        players.chain(self.props.iter().copied())
    }

    fn pose_of(&self, character: &Character) -> Pose {
        character.pose(Surroundings { rules: &self.rules, runs: &self.runs }, self.now)
    }

    fn has_fallen_out(&self, state: &PawnState) -> bool {
        let lowest = self.movers().iter().map(Mover::lowest).fold(self.level().bounds()[0][1], f32::min);
        self.rules.class(state.class).movement.gravity > 0.0 && state.position()[1] < lowest - FATAL_DEPTH_M
    }

    fn spawn(&mut self, id: PlayerId, team: Option<u8>, feet: [f32; 3]) {
        let Some((life, slot)) = self.lives.get_mut(id.slot()).zip(self.characters.get_mut(id.slot())) else { return };
        *life = life.wrapping_add(1);
        let mut before = slot.take().unwrap_or_default();
        before.team = team;
        *slot = Some(before.reborn(&self.rules, *life, to_mm(feet.into())));
    }
}
