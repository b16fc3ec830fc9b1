//! The `World`, which is the authoritative state of an arena room: its players, entities, scores and lag compensation
//! history.
//!
//! The room changes the world in each tick, and passes it to the game's `Objective` (its own rules, such as scoring),
//! for which the public methods are the API. This file has the struct itself, and the methods about players' positions
//! and classes. Each submodule adds the methods for one other topic.

mod announce;
mod bodies;
pub(crate) mod character;
mod entities;
pub(crate) mod harm;
mod interest;
mod level;
pub(crate) mod pickups;
pub(crate) mod respawn;
mod resting;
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
use self::harm::Harm;
use self::interest::InterestSets;
use self::scores::Scores;
use self::spawns::Spawns;
use crate::Rng;
use crate::arena::hitreg::cues::Cue;
use crate::arena::movement::class::Class;
use crate::arena::movement::state::PawnState;
use crate::arena::player::avatar::{Avatar, StepContext};
use crate::arena::rules::Rules;
use crate::mode::{Node, Outbox};
use crate::protocol::{Malformed, PlayerId};
use crate::rewind::History;
use crate::rewind::{Cause, MoverRun, Pose, Verdict};
use crate::time::{Tick, ticks_in_ms};

/// A player this far below the lowest point of the level has nothing to land on, and dies.
const FATAL_DEPTH_M: f32 = 10.0;
/// An attacker is credited if the level kills its victim within this time, or before the victim next has a footing.
const KILL_CREDIT_MS: u32 = 5000;

/// A spawn or a death that has yet to be reported to the objective.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PlayerEvent {
    Spawned(PlayerId),
    Died(Harm),
}

/// Something that the arena must do to a player after the player has moved.
pub(crate) enum RequiredAction {
    /// Respawn the player, who has been dead for long enough.
    Spawn,
    /// Apply harm from the level: a hurt volume, a crushing mover, or a fall out of the level.
    Harm(Harm),
}

/// The state of an arena room, which an [`Objective`](crate::arena::Objective) can read and change.
///
/// Positions are in metres, with Y up. A method that is given the id of a player who is not in the room changes
/// nothing, and returns `None`, zero or `false` unless it says otherwise.
#[derive(Debug)]
pub struct World {
    pub(crate) rules: Arc<Rules>,
    spawns: Arc<Spawns>,
    /// The nodes of the level's glTF file that have a name, or are marked to be kept out of the static collision mesh.
    nodes: Arc<[Node]>,
    /// The tick that is being played, or was played last.
    pub(crate) now: Tick,
    /// The timetable of each mover (a lift or a door), by mover number.
    pub(crate) runs: Vec<MoverRun>,
    /// A bit for each mover that starts at the end of this tick.
    triggered: u64,
    /// The players, by slot, or `None` for a free slot. A player's slot is its id.
    characters: Vec<Option<Character>>,
    /// The number of the latest life in each slot, which goes up with each spawn. The count continues when the slot
    /// changes hands, so that a shot at one player never hurts the next player in that slot.
    lives: Vec<u8>,

    scores: Scores,
    pub(crate) entities: Entities,
    /// Which players and movers each client may be sent.
    pub(crate) interest: InterestSets,
    /// The state of every player and entity at the end of the last tick.
    pub(crate) bodies: BodyTable,
    /// The recent ticks' bodies, which lag compensation rewinds to.
    pub(crate) history: History,
    /// The spawns and deaths that the objective has yet to be told of. Each player adds at most one of each before the
    /// queue is drained.
    pub(crate) pending_events: VecDeque<PlayerEvent>,
    /// The deaths that the recording and the killcams have yet to take, each with the verdict (the hit registration
    /// result) that caused it, if any.
    pub(crate) deaths: Vec<(Harm, Option<Verdict>)>,
    /// The visual effects that the objective has asked for since the last snapshots were sent.
    pub(crate) cues: Vec<Cue>,
    pub(crate) is_playing: bool,
    rng: Rng,
}

impl World {
    /// Returns whether a match is being played. Before and between matches, the room is warming up.
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// Deserialises the arena's keys of the room's config, with their defaults filled in, into a `T`. Declare a struct
    /// with only the keys that you need. Fails if the keys do not fit `T`.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        self.rules.settings_as()
    }

    /// Returns the room's random number generator. It is seeded with the room, so a simulation that uses it is
    /// repeatable.
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// Returns the id and the pose (position, facing and other visible state) of every player, alive or dead, in order
    /// of id.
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

    /// Moves a player's feet to `feet` instantly, and leaves the player standing at rest. The player cannot be hit
    /// anywhere between the old position and the new one.
    pub fn teleport(&mut self, id: PlayerId, feet: [f32; 3]) {
        self.change_state(id, |state| {
            state.teleport(feet);
            state.velocity_mm_per_s = [0; 3];
            state.crouched = false;
        });
    }

    /// Adds `velocity`, in metres a second, to a player's velocity. The player's client learns of the push a round trip
    /// later, and smooths the correction through [`Me::offset`](crate::arena::Me::offset).
    pub fn push(&mut self, id: PlayerId, velocity: [f32; 3]) {
        self.change_state(id, |state| state.push(velocity));
    }

    /// Returns a player's movement state, as of the last input that has been played.
    pub fn state(&self, id: PlayerId) -> Option<&PawnState> {
        Some(&self.character(id)?.avatar.state)
    }

    /// Calls `change` to edit a player's movement state, for example to grant a power-up that your pawn (your own
    /// movement code) reads. Change the position only with [`PawnState::teleport`]. A change of class is ignored: use
    /// [`set_class`](Self::set_class).
    pub fn change_state(&mut self, id: PlayerId, change: impl FnOnce(&mut PawnState)) {
        let Some(Character { avatar, .. }) = self.character_mut(id) else { return };
        let mut state = avatar.state;
        change(&mut state);
        state = PawnState { class: avatar.state.class, ..state.clamped() };
        if (state.teleports, state.position_mm) != (avatar.state.teleports, avatar.state.position_mm) {
            state.teleports = avatar.state.teleports.wrapping_add(1);
            *avatar = Avatar { previous_position_mm: state.position_mm, ride: Default::default(), ..*avatar };
        }
        avatar.state = state;
    }

    /// Returns the room's player classes, indexed by class number.
    pub fn classes(&self) -> &[Class] {
        &self.rules.classes
    }

    /// Changes a player's class immediately, with that class's health, armour and weapons, and keeps the player in that
    /// class in later lives. With `None`, the player's own choice applies again from its next life. A class that does
    /// not exist is ignored.
    pub fn set_class(&mut self, id: PlayerId, class: Option<u8>) {
        let character = self.characters.get_mut(id.slot()).and_then(Option::as_mut);
        let Some(character) = character.filter(|_| class.is_none_or(|class| self.rules.is_class(class))) else {
            return;
        };
        character.given_class = class;
        character.avatar.can_change_class &= class.is_none();
        if let Some(class) = class.filter(|&class| class != character.avatar.state.class) {
            character.take_class(&self.rules, class);
        }
    }

    /// Creates a world with no players. `seed` seeds its random number generator.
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
            interest: InterestSets::new(if rules.settings().visibility.enabled { players } else { 0 }),
            bodies: BodyTable::new(rules.slots().total()),
            history: rules.new_history(),
            pending_events: VecDeque::new(),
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

    /// Returns a player's character, together with the rules and movers that its movement steps need.
    pub(crate) fn character_and_step_context(&mut self, id: PlayerId) -> Option<(&mut Character, StepContext<'_>)> {
        Some((self.characters.get_mut(id.slot())?.as_mut()?, StepContext { rules: &self.rules, runs: &self.runs }))
    }

    /// Removes a player who has left, with the player's stats and interest set.
    pub(crate) fn remove(&mut self, id: PlayerId) {
        self.characters.get_mut(id.slot()).and_then(Option::take);
        // The id may go to another player, who must not be credited with this player's attacks.
        for character in self.characters.iter_mut().flatten() {
            character.last_attack.take_if(|attack| attack.by == id);
        }
        self.forget_stats(id);
        self.forget_interest(id);
    }

    /// Clears every score, stat and entity for a new match.
    pub(crate) fn reset(&mut self, out: &mut Outbox) {
        self.reset_scores(out);
        self.entities.clear();
    }

    /// Returns the id of every player slot, whether or not the slot is occupied.
    pub(crate) fn slots(&self) -> impl DoubleEndedIterator<Item = PlayerId> + use<> {
        (0..self.characters.len() as u16).map(PlayerId)
    }

    /// Takes the outcome of a player's movement steps, and triggers any movers that the steps set off. Returns the
    /// respawn or the harm from the level that is due to the player, or `None` if neither is due. A fatal crush or fall
    /// also strips the player's armour, so that the harm kills.
    pub(crate) fn take_required_action(&mut self, id: PlayerId) -> Option<RequiredAction> {
        let character = self.characters.get_mut(id.slot())?.as_mut()?;
        let step_effects = std::mem::take(&mut character.step_effects);
        let state = character.avatar.state;
        let Character { died, health, .. } = *character;
        self.triggered |= step_effects.triggered;
        if let Some(attack) = character.last_attack
            && self.now > attack.tick + ticks_in_ms(KILL_CREDIT_MS)
            && (state.grounded || state.abilities.climbing || self.rules.class(state.class).movement.gravity == 0.0)
        {
            character.last_attack = None;
        }
        if died.is_some_and(|died| self.now >= died + ticks_in_ms(self.rules.settings().respawn_ms).max(1)) {
            return Some(RequiredAction::Spawn);
        }
        if died.is_none() && (step_effects.is_crushed || self.has_fallen_out(&state)) {
            self.set_armour(id, 0);
            let cause = if step_effects.is_crushed { Cause::Crush } else { Cause::Fall };
            return Some(RequiredAction::Harm(Harm { cause, ..Harm::new(id, health) }));
        }
        (step_effects.damage > 0)
            .then(|| RequiredAction::Harm(Harm { cause: Cause::Volume, ..Harm::new(id, step_effects.damage) }))
    }

    /// Ends the tick's movement: starts the triggered movers, updates the body table, and adds the tick to the history.
    pub(crate) fn record_history(&mut self) {
        self.start_movers();
        let step_context = StepContext { rules: &self.rules, runs: &self.runs };
        let players =
            self.characters.iter().map(|character| Some(character.as_ref()?.pose(step_context, self.now).into()));
        for (slot, state) in players.chain(self.entities.body_states(&self.rules)).enumerate() {
            self.bodies.update(slot, state, self.now);
        }
        self.history.record_bodies(self.now, self.bodies.states(), &self.runs);
    }

    fn pose_of(&self, character: &Character) -> Pose {
        character.pose(StepContext { rules: &self.rules, runs: &self.runs }, self.now)
    }

    /// Returns whether a player who is subject to gravity has fallen far below the level.
    fn has_fallen_out(&self, state: &PawnState) -> bool {
        self.rules.class(state.class).movement.gravity > 0.0
            && state.position()[1] < self.rules.lowest_height() - FATAL_DEPTH_M
    }
}
