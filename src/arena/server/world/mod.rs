//! The living state of an arena, which an objective is given. This file has its players' places.

mod announce;
mod bodies;
pub(crate) mod character;
mod entities;
mod exposure;
pub(crate) mod harm;
mod level;
pub(crate) mod pickups;
mod scores;
pub(crate) mod spawns;
mod touching;
mod vitals;

use std::collections::VecDeque;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use self::bodies::BodyTable;
use self::character::Character;
use self::entities::Entities;
use self::exposure::Exposure;
use self::harm::Harm;
use self::scores::Scores;
use self::spawns::Spawns;
use crate::Rng;
use crate::arena::hitreg::cues::Cue;
use crate::arena::movement::class::Class;
use crate::arena::movement::state::PawnState;
use crate::arena::player::avatar::{Avatar, Surroundings};
use crate::arena::rules::Rules;
use crate::geometry::{from_mm, to_mm};
use crate::mode::{Node, Outbox};
use crate::protocol::{Malformed, PlayerId};
use crate::rewind::History;
use crate::rewind::{Cause, MoverRun, Pose, Verdict};
use crate::time::{Tick, ticks_in_ms};

/// A player this far under the level has nothing to land on.
const FATAL_DEPTH_M: f32 = 10.0;

/// What the objective has yet to be told.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Happening {
    Spawned(PlayerId),
    Died(Harm),
}

/// What the arena must do about a player after its steps.
pub(crate) enum Due {
    Spawn,
    Harm(Harm),
}

/// What an [`Objective`](crate::arena::Objective) can see and change. A call about an empty slot does nothing.
#[derive(Debug)]
pub struct World {
    pub(crate) rules: Arc<Rules>,
    spawns: Arc<Spawns>,
    nodes: Arc<[Node]>,
    /// The tick that is being played, or was played last.
    pub(crate) now: Tick,
    /// By mover.
    pub(crate) runs: Vec<MoverRun>,
    /// A bit for each mover that starts at the end of this tick.
    triggered: u64,
    characters: Vec<Option<Character>>,
    /// The last life of each slot. It outlasts the slot's holder, so that a shot at one never hurts the next.
    lives: Vec<u8>,

    scores: Scores,
    pub(crate) entities: Entities,
    pub(crate) exposure: Exposure,
    /// Every player and entity as the last tick left it.
    pub(crate) bodies: BodyTable,
    pub(crate) history: History,
    /// Each player can add one spawn and one death before they are taken.
    pub(crate) happenings: VecDeque<Happening>,
    /// Each death since the last tick's were taken, with any verdict that it came of.
    pub(crate) deaths: Vec<(Harm, Option<Verdict>)>,
    /// The rules' own, since the last tick's were sent.
    pub(crate) cues: Vec<Cue>,
    pub(crate) is_playing: bool,
    rng: Rng,
}

impl World {
    /// Whether a match is being played.
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// The arena's keys of the room's config, with their defaults filled in, as any type that has some of them.

    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        self.rules.settings_as()
    }

    /// A generator that is seeded with the room, so that a simulation repeats.
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// Every player and its pose, living or dead.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, Pose)> + Clone + '_ {
        (0..)
            .zip(&self.characters)
            .filter_map(|(slot, character)| Some((PlayerId(slot), self.pose_of(character.as_ref()?))))
    }

    /// Returns one player's pose, whether the player is alive or dead.
    pub fn pose(&self, id: PlayerId) -> Option<Pose> {
        Some(self.pose_of(self.character(id)?))
    }

    /// Returns the position of a player's feet, in metres.
    pub fn position(&self, id: PlayerId) -> Option<[f32; 3]> {
        Some(self.pose(id)?.position())
    }

    /// Returns whether a player is in the room and alive.
    pub fn is_alive(&self, id: PlayerId) -> bool {
        self.character(id).is_some_and(|character| character.died.is_none())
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

    pub(crate) fn new(rules: Arc<Rules>, spawns: Arc<Spawns>, nodes: Arc<[Node]>, seed: u64) -> World {
        let players = rules.data.max_players;
        World {
            characters: vec![None; players],
            lives: vec![0; players],

            scores: Scores::new(players, rules.settings().teams),
            now: Tick(0),
            runs: vec![MoverRun::default(); rules.data.devices.movers.len()],
            triggered: 0,
            entities: Entities::new(rules.data.entity_slots, rules.data.devices.pickups.len()),
            exposure: Exposure::new(if rules.settings().visibility.enabled { players } else { 0 }),
            bodies: BodyTable::new(rules.slots().total()),
            history: rules.new_history(),
            happenings: VecDeque::new(),
            deaths: Vec::new(),
            cues: Vec::new(),
            is_playing: false,
            rng: Rng::new(seed),

            rules,
            spawns,
            nodes,
        }
    }

    pub(crate) fn character(&self, id: PlayerId) -> Option<&Character> {
        self.characters.get(id.slot())?.as_ref()
    }

    pub(crate) fn character_mut(&mut self, id: PlayerId) -> Option<&mut Character> {
        self.characters.get_mut(id.slot())?.as_mut()
    }

    /// A player, with what its steps need.
    pub(crate) fn stage(&mut self, id: PlayerId) -> Option<(&mut Character, Surroundings<'_>)> {
        Some((self.characters.get_mut(id.slot())?.as_mut()?, Surroundings { rules: &self.rules, runs: &self.runs }))
    }

    /// Where a player goes as it joins, or as a match begins.
    pub(crate) fn first_spawn(&self, id: PlayerId, team: Option<u8>) -> [f32; 3] {
        let earlier = self.players().filter(|&(other, _)| other < id).map(|(_, pose)| pose);
        let turn = earlier.clone().filter(|pose| pose.team == team).count();
        let taken: Vec<_> = earlier.map(|pose| pose.position_mm).collect();
        self.spawns.in_turn(team, turn, &taken)
    }

    /// Where it goes after a death.
    pub(crate) fn safest_spawn(&self, team: Option<u8>) -> [f32; 3] {
        let enemies = self.players().filter(|(_, pose)| pose.alive && (team.is_none() || pose.team != team));
        self.spawns.safest(team, enemies.map(|(_, pose)| from_mm(pose.position_mm)))
    }

    pub(crate) fn remove(&mut self, id: PlayerId) {
        self.characters.get_mut(id.slot()).and_then(Option::take);
        self.forget_stats(id);
        self.forget_exposure(id);
    }

    /// Takes away every score and entity.
    pub(crate) fn reset(&mut self, out: &mut Outbox) {
        self.reset_scores(out);
        self.entities.clear();
    }

    pub(crate) fn slots(&self) -> impl DoubleEndedIterator<Item = PlayerId> + use<> {
        (0..self.characters.len() as u16).map(PlayerId)
    }

    /// Takes what a player's steps have set off, and says whether the level harms it or it has been dead long enough.
    pub(crate) fn tend(&mut self, id: PlayerId) -> Option<Due> {
        let character = self.characters.get_mut(id.slot())?.as_mut()?;
        let (upshot, state) = (std::mem::take(&mut character.upshot), character.avatar.state);
        let (died, health) = (character.died, character.health);
        self.triggered |= upshot.triggered;
        if died.is_some_and(|died| self.now >= died + ticks_in_ms(self.rules.settings().respawn_ms).max(1)) {
            return Some(Due::Spawn);
        }
        if died.is_none() && (upshot.is_crushed || self.has_fallen_out(&state)) {
            self.set_armour(id, 0);
            let cause = if upshot.is_crushed { Cause::Crush } else { Cause::Fall };
            return Some(Due::Harm(Harm { cause, ..Harm::new(id, health) }));
        }
        (upshot.damage > 0).then(|| Due::Harm(Harm { cause: Cause::Volume, ..Harm::new(id, upshot.damage) }))
    }

    /// Adds this tick to the history.
    pub(crate) fn record(&mut self) {
        self.start_movers();
        let around = Surroundings { rules: &self.rules, runs: &self.runs };
        let players = self.characters.iter().map(|character| Some(character.as_ref()?.pose(around, self.now).into()));
        for (slot, state) in players.chain(self.entities.body_states(&self.rules)).enumerate() {
            self.bodies.update(slot, state, self.now);
        }
        self.history.record_bodies(self.now, self.bodies.states(), &self.runs);
    }

    fn pose_of(&self, character: &Character) -> Pose {
        character.pose(Surroundings { rules: &self.rules, runs: &self.runs }, self.now)
    }

    fn has_fallen_out(&self, state: &PawnState) -> bool {
        self.rules.class(state.class).movement.gravity > 0.0
            && state.position()[1] < self.rules.lowest() - FATAL_DEPTH_M
    }

    pub(crate) fn spawn(&mut self, id: PlayerId, team: Option<u8>, feet: [f32; 3]) {
        let Some((life, slot)) = self.lives.get_mut(id.slot()).zip(self.characters.get_mut(id.slot())) else { return };
        *life = life.wrapping_add(1);
        let mut before = slot.take().unwrap_or_default();
        before.team = team;
        *slot = Some(before.reborn(&self.rules, id, *life, to_mm(feet.into())));
        self.happenings.push_back(Happening::Spawned(id));
    }
}
