//! Chooses the spawn point at which a player appears, and starts the player's life there.
//!
//! A spawn point that stands on a mover (a lift or a door) travels with it. The choice avoids a point that a mover
//! covers or has carried into a hurt volume, and one on which another player stands. After a death, it also prefers a
//! point that no enemy can see.

use glam::Vec3;

use super::{PlayerEvent, World};
use crate::arena::level::{Solids, Volume, VolumeKind};
use crate::arena::movement::state::PawnState;
use crate::arena::player::avatar::Avatar;
use crate::geometry::{Aim, from_mm, to_mm};
use crate::mode::Spawn;
use crate::protocol::PlayerId;
use crate::rewind::Ride;
use crate::time::Tick;

/// A player whose feet are this near to a spawn point occupies that point.
const OCCUPIED_M: f32 = 0.4;
/// The most lines of sight that are tested for one respawn.
const MAX_SIGHT_TESTS: usize = 1024;
/// A mover may come this far into the box around a spawning player, as the lift that the player stands on does.
const MOVER_TOLERANCE_M: f32 = 0.15;

/// The place at which a life begins.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SpawnPlace {
    /// The position of the feet, in metres. With a `mover`, this is the position while that mover is at its home.
    feet: Vec3,
    /// The mover that the place stands on.
    mover: Option<u8>,
    /// The yaw that the player starts with, if the level sets one.
    yaw: Option<u16>,
}

impl SpawnPlace {
    /// Returns the position of the feet while the movers stand as they do in `solids`.
    fn feet_among(&self, solids: &Solids<'_>) -> Vec3 {
        self.feet + self.mover.map_or(Vec3::ZERO, |mover| solids.mover_offset(mover))
    }
}

/// A spawn point that a player could take in this tick.
struct Candidate {
    place: SpawnPlace,
    /// The present position of the feet, in metres.
    feet: Vec3,
    /// Whether a mover has made the point unsafe, and then the number of players who stand on it. The lowest is best.
    obstruction: (bool, usize),
}

impl World {
    /// Returns the place for a player who is joining or starting a match. Players take their team's points in order of
    /// id, and pass over a point on which one of the players that `is_placed` accepts stands.
    pub(crate) fn first_spawn(
        &self,
        id: PlayerId,
        team: Option<u8>,
        is_placed: impl Fn(PlayerId) -> bool,
    ) -> SpawnPlace {
        let turn = self.players().filter(|&(other, pose)| other < id && pose.team == team).count();
        let candidates = self.candidates(id, team, is_placed);
        let in_turn = candidates.iter().cycle().skip(turn).take(candidates.len());
        in_turn.min_by_key(|candidate| candidate.obstruction).map(|candidate| candidate.place).unwrap_or_default()
    }

    /// Returns the place for a player of `team` after a death. Of the least obstructed points, that is the farthest
    /// from the enemy that no enemy can see, or simply the farthest if every point is in sight.
    pub(crate) fn safest_spawn(&self, id: PlayerId, team: Option<u8>) -> SpawnPlace {
        let is_enemy = |&other: &PlayerId| self.is_alive(other) && (team.is_none() || self.team(other) != team);
        let eye_of = |enemy: PlayerId| Some(Vec3::from(self.character(enemy)?.avatar.eye(&self.rules, u8::MAX)));
        let enemy_eyes = Vec::from_iter(self.slots().filter(is_enemy).filter_map(eye_of));

        let mut candidates = self.candidates(id, team, |_| true);
        let least = candidates.iter().map(|candidate| candidate.obstruction).min();
        candidates.retain(|candidate| Some(candidate.obstruction) == least);
        // The bits of a float that is not negative sort in the same order as the float.
        let nearest_enemy = |feet: Vec3| enemy_eyes.iter().map(|eye| eye.distance(feet).to_bits()).min();
        candidates.sort_by_cached_key(|candidate| std::cmp::Reverse(nearest_enemy(candidate.feet)));

        let solids = self.rules.solids(&self.runs, self.now);
        let height = self.rules.class(self.next_class(id)).movement.height;
        let mut tests = 0..MAX_SIGHT_TESTS;
        let is_hidden = |candidate: &&Candidate| {
            let head_and_waist = [0.95, 0.5].map(|share| candidate.feet + Vec3::Y * height * share);
            let mut lines = enemy_eyes.iter().flat_map(|&eye| head_and_waist.map(|point| (eye, point)));
            lines.all(|(eye, point)| tests.next().is_some() && solids.blocks(eye.into(), point.into()))
        };
        candidates.iter().find(is_hidden).or(candidates.first()).map(|candidate| candidate.place).unwrap_or_default()
    }

    /// Returns the place for `feet`, a position that the objective has chosen. The position of one of the room's spawn
    /// points stands for that point, with its facing and any mover under it.
    pub(crate) fn spawn_place_at(&self, id: PlayerId, feet: [f32; 3]) -> SpawnPlace {
        let spawn = self.spawns.all().iter().find(|spawn| spawn.position == feet);
        spawn.map_or(SpawnPlace { feet: feet.into(), ..SpawnPlace::default() }, |spawn| self.place_of(id, spawn))
    }

    /// Starts a new life for a player at `place`, creating the player if the slot is empty, and queues the event for
    /// the objective. A new player's first step is the one after the tick `now`.
    pub(crate) fn spawn(&mut self, id: PlayerId, team: Option<u8>, place: SpawnPlace, now: Tick) {
        let Some((life, slot)) = self.lives.get_mut(id.slot()).zip(self.characters.get_mut(id.slot())) else { return };
        *life = life.wrapping_add(1);
        // A player whose inputs are late is behind the room, and so must find the mover where it was at that time.
        let tick = slot.as_ref().map_or(now, |character| character.avatar.tick);
        let mut before = slot.take().unwrap_or_default();
        before.team = team;
        let feet_mm = to_mm(place.feet_among(&self.rules.solids(&self.runs, tick)));
        let mut character = before.respawned(&self.rules, id, *life, feet_mm);
        character.avatar.tick = tick;
        // A weightless player stands on nothing, and would keep the mover's velocity for ever.
        let has_weight = self.rules.class(character.avatar.state.class).movement.gravity > 0.0;
        if let Some(mover) = place.mover.filter(|_| has_weight) {
            character.avatar.state.riding = Some(mover);
            character.avatar.ride = Ride { mover, weight: Ride::FULL };
        }
        if let Some(yaw) = place.yaw {
            character.avatar.facing = Avatar::facing_from_aim(Aim { yaw, pitch: 0 });
            character.spawn_yaw = Some(yaw);
        }
        *slot = Some(character);
        self.pending_events.push_back(PlayerEvent::Spawned(id));
    }

    /// Returns each point at which the player `id` of `team` may spawn, in the level's order. Only the living players
    /// that `is_placed` accepts can occupy a point.
    fn candidates(&self, id: PlayerId, team: Option<u8>, is_placed: impl Fn(PlayerId) -> bool) -> Vec<Candidate> {
        let solids = self.solids_met_by(id);
        let others = self.players().filter(|&(other, pose)| other != id && pose.alive && is_placed(other));
        let others = Vec::from_iter(others.map(|(_, pose)| from_mm(pose.position_mm)));
        let movement = &self.rules.class(self.next_class(id)).movement;
        let candidate = |spawn: &Spawn| {
            let place = self.place_of(id, spawn);
            let feet = place.feet_among(&solids);
            let side = Vec3::new(movement.radius, 0.0, movement.radius);
            let body = [feet - side + MOVER_TOLERANCE_M, feet + side.with_y(movement.height) - MOVER_TOLERANCE_M];
            let is_covered = solids.movers_around(body).any(|mover| Some(mover) != place.mover);
            let state = PawnState::at(to_mm(feet));
            let hurts = |volume: &Volume| {
                matches!(volume.kind, VolumeKind::Hurt { .. })
                    && volume.region.is_touched_between(movement, &state, &state)
            };
            let is_in_hazard = place.mover.is_some() && self.rules.data.devices.volumes.iter().any(hurts);
            let is_left_behind = place.mover.is_none() && solids.mount_of(feet).is_some();
            let occupants = others.iter().filter(|other| other.distance(feet) < OCCUPIED_M).count();
            Candidate { place, feet, obstruction: (is_covered || is_in_hazard || is_left_behind, occupants) }
        };
        self.spawns.for_team(team).map(candidate).collect()
    }

    /// Returns the place of `spawn` for the player `id`. A point does not follow its mover into a wall.
    fn place_of(&self, id: PlayerId, spawn: &Spawn) -> SpawnPlace {
        let solids = self.solids_met_by(id);
        let feet = Vec3::from(spawn.position);
        let level_alone = self.rules.controller(self.next_class(id), Solids { movers: &[], ..solids });
        let height = self.rules.class(self.next_class(id)).movement.height;
        let is_in_the_open = |&mover: &u8| {
            let moved = feet + solids.mover_offset(mover);
            let [home_ankle, ankle] = [feet, moved].map(|feet| feet + Vec3::Y * MOVER_TOLERANCE_M);
            // A body that is wholly inside a solid touches none of its faces, so the way there is tested too.
            let is_walled_off = |to: Vec3| self.rules.level.blocks(ankle.into(), to.into());
            level_alone.fits_at(moved.into()) && ![home_ankle, moved + Vec3::Y * height].into_iter().any(is_walled_off)
        };
        let mover = solids.mount_of(feet).filter(is_in_the_open);
        SpawnPlace { feet, mover, yaw: spawn.yaw }
    }

    /// Returns the level with the movers where the player `id` finds them, which is in the past if its inputs are late.
    fn solids_met_by(&self, id: PlayerId) -> Solids<'_> {
        self.rules.solids(&self.runs, self.character(id).map_or(self.now, |character| character.avatar.tick))
    }

    /// Returns the class that the player `id` has in its next life.
    fn next_class(&self, id: PlayerId) -> u8 {
        self.character(id).map_or(0, |character| character.next_class())
    }
}
