//! Interest management against wallhacks: decides in each tick which enemies, movers (lifts and doors) and pickups each
//! client is sent. The room calls `Visibility::update` once in each tick, and `docs/visibility.md` explains the method.
//!
//! A client predicts its own movement, so it must be sent every enemy that it *could* see from anywhere that it can
//! soon be. `ViewerBounds` holds those places for one player, and `ViewerMemory` remembers what the player has recently
//! seen. Ray casts are limited, so players take turns to be tested, and anything that cannot be decided counts as
//! visible. A *view* is the past moment that a client has on screen.

mod cue_filter;
mod envelope;
mod known_pickups;
mod speed_bounds;
mod viewer_bounds;
mod viewer_memory;

use std::collections::BTreeMap;

use glam::Vec3;

pub(crate) use self::cue_filter::{CueFilter, CueRecipient, ray_past_hidden_player};
pub(crate) use self::known_pickups::KnownPickup;
use self::known_pickups::KnownPickups;
use self::viewer_bounds::{LookAheadTicks, ViewerBounds};
use self::viewer_memory::{Viewer, ViewerMemory};
use crate::arena::rules::Rules;
use crate::arena::server::client_state::ClientState;
use crate::arena::server::world::World;
use crate::geometry::{OutOfRays, from_mm};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{BodyState, HISTORY_TICKS, MoverRun};
use crate::time::{Tick, ticks_in_ms};

/// A client can interpolate a player only between two snapshots that both have the player. So a player stays shown for
/// at least this long after it could last be seen, whatever the config says.
const MIN_LINGER_TICKS: u64 = 2;
/// The furthest ahead that a player's eye is predicted. No client is further ahead of its view than the history is
/// long.
const MAX_LOOK_AHEAD_TICKS: u64 = HISTORY_TICKS as u64;
/// A player whose speed exceeds both its earlier speed and its own top speed by this much has been thrown, as by a
/// blast.
const THROWN_MARGIN_M_PER_S: f32 = 2.0;

/// One player's position, and the places where the player can soon be.
#[derive(Debug, Default)]
struct TrackedPlayer {
    bounds: ViewerBounds,
    /// The position of the player's feet, or the place where the player died.
    feet: Vec3,
    eye: Vec3,
    team: Option<u8>,
    /// A key that changes when the player spawns, dies or teleports while alive. It is `None` if the slot is empty.
    continuity: Option<u32>,
    /// The player's speed when `bounds` was last computed, in metres a second.
    speed: f32,
    /// The last tick in which the player spawned, died or teleported.
    discontinuous_at: Tick,
    /// The last tick in which `bounds` had to be computed regardless of the player's turn.
    forced_update_at: Tick,
}

/// The ray casts that the visibility tests may still make in this tick.
#[derive(Debug, Default)]
struct RayBudget {
    rays: u32,
    /// How many tests ran out of rays, and so counted as visible.
    undecided_tests: u64,
}

/// The state of the room that every visibility test in one tick reads.
struct VisibilityPass<'a> {
    rules: &'a Rules,
    now: Tick,
    /// The tick at which something that is seen now becomes hidden again, unless it is seen again.
    until: Tick,
    /// The number of ticks between a player's turns to be tested.
    period: u64,
    /// The state of each player, such as its position, by slot, or `None` for a slot with no body. A player's slot is
    /// its id.
    poses: &'a [Option<BodyState>],
    /// The timetable of each mover.
    runs: &'a [MoverRun],
    /// The entities' bodies, by entity slot. The pickups have the first slots. A slot with no body holds `None`.
    entities: &'a [Option<BodyState>],
    /// The tick in which each entity last changed.
    entities_changed: &'a [Tick],
    tracks: &'a [TrackedPlayer],
}

/// The interest management state of one room.
#[derive(Debug, Default)]
pub(crate) struct Visibility {
    /// Where each player is and can soon be, by slot.
    tracks: Vec<TrackedPlayer>,
    /// What each player has recently seen, by slot.
    memories: Vec<ViewerMemory>,
    /// The pickups as any player of the room's `spectator_team` last saw them.
    spectators_pickups: KnownPickups,
    budget: RayBudget,
}

/// Answers which effects and pickups one client can see or hear in this tick.
pub(crate) struct Perception<'a> {
    rules: &'a Rules,
    visibility: &'a mut Visibility,
    /// The players through whose eyes the client sees.
    sight_source: SightSource,
}

/// The players through whose eyes a client sees.
#[derive(Clone, Copy)]
enum SightSource {
    /// A player sees from its own slot.
    Own(usize),
    /// A spectator sees whatever any player of this team sees.
    Team(u8),
}

impl RayBudget {
    /// Runs a visibility `test` with the remaining rays, and returns its result. A test that runs out of rays counts as
    /// visible.
    fn run_test(&mut self, test: impl FnOnce(&mut u32) -> Result<bool, OutOfRays>) -> bool {
        test(&mut self.rays).unwrap_or_else(|OutOfRays| {
            self.undecided_tests += 1;
            true
        })
    }
}

impl VisibilityPass<'_> {
    /// Returns whether two points are so near that an enemy is sent even through walls, since it could be heard.
    fn is_within_earshot(&self, a: Vec3, b: Vec3) -> bool {
        a.distance_squared(b) <= self.rules.settings().visibility.earshot.powi(2)
    }

    /// Returns whether something that is shown up to the tick `until` must be tested in this turn, because it would
    /// otherwise lapse before the next turn.
    fn expires_before_next_turn(&self, until: Tick) -> bool {
        until <= self.now + self.period + MIN_LINGER_TICKS
    }
}

impl Visibility {
    /// Decides which players, movers and pickups each player may be sent in the tick that `world` has just recorded,
    /// and stores the decisions in `world`. Does nothing unless the config's `[visibility]` table enables hiding.
    pub(crate) fn update(&mut self, world: &mut World, clients: &BTreeMap<PlayerId, ClientState>, out: &mut Outbox) {
        let rules = &*world.rules;
        let now = world.now;
        let settings = &rules.settings().visibility;
        let player_slots = rules.data.max_players;
        if !settings.enabled {
            return;
        }
        let (poses, entities) = world.bodies.states().split_at(player_slots);
        out.count("shown_in_doubt", std::mem::take(&mut self.budget.undecided_tests));
        self.budget.rays = settings.rays_per_tick;
        self.tracks.resize_with(player_slots, TrackedPlayer::default);
        self.memories.resize_with(player_slots, ViewerMemory::default);

        let period = turn_period_ticks(poses.iter().flatten().count());
        let is_turn = |slot: usize| (now.0 + slot as u64).is_multiple_of(period);
        for (slot, pose) in poses.iter().enumerate() {
            if let Some((client, pose)) = clients.get(&PlayerId(slot as u16)).zip(pose.as_ref()) {
                self.track_player(world, client, pose, period, is_turn(slot));
            }
        }
        let until = now + period + ticks_in_ms(settings.linger_ms).max(MIN_LINGER_TICKS);
        let pass = VisibilityPass {
            rules,
            now,
            until,
            period,
            poses,
            runs: &world.runs,
            entities,
            entities_changed: &world.bodies.changed()[player_slots..],
            tracks: &self.tracks,
        };
        let viewer_in = |slot: usize| {
            let TrackedPlayer { ref bounds, feet, team, forced_update_at, continuity, .. } = self.tracks[slot];
            continuity.map(|_| Viewer { slot, team, feet, bounds, is_turn: is_turn(slot) || forced_update_at == now })
        };
        // When rays are short, the players who are tested first get them, so the order rotates.
        for slot in (0..player_slots).map(|slot| (slot + (now.0 / period) as usize) % player_slots) {
            let shown =
                viewer_in(slot).map(|viewer| self.memories[slot].update_interest(viewer, &pass, &mut self.budget));
            world.interest.set(slot, shown.unwrap_or_default());
        }
        self.spectators_pickups.assume_present(rules, now);
        let mut spectators_movers = 0;
        for viewer in (0..player_slots).filter_map(viewer_in) {
            let is_spectated = viewer.team.is_some() && viewer.team == settings.spectator_team;
            let team = is_spectated.then_some(&mut self.spectators_pickups);
            self.memories[viewer.slot].update_pickups(viewer, team, &pass, &mut self.budget);
            spectators_movers |= if is_spectated { self.memories[viewer.slot].shown_movers } else { 0 };
        }
        self.spectators_pickups.follow_movers(rules, &world.runs, spectators_movers, now);
        world.finalise_interest();
    }

    /// Returns the perception of the client `id`, or `None` if nothing is hidden from that client.
    pub(crate) fn perception<'a>(&'a mut self, world: &'a World, id: PlayerId) -> Option<Perception<'a>> {
        let settings = Some(&world.rules.settings().visibility).filter(|settings| settings.enabled)?;
        let sight_source = world
            .character(id)
            .map(|_| SightSource::Own(id.slot()))
            .or(settings.spectator_team.map(SightSource::Team))?;
        Some(Perception { rules: &world.rules, visibility: self, sight_source })
    }

    /// Forgets what every viewer knows of the pickups. Call this as a match starts, when everyone knows that every
    /// pickup is back.
    pub(crate) fn reset_pickups(&mut self) {
        self.spectators_pickups = KnownPickups::default();
        for memory in &mut self.memories {
            memory.pickups = KnownPickups::default();
        }
    }

    /// Forgets a player who has left. The id may go to another player, who has seen nothing.
    pub(crate) fn forget(&mut self, id: PlayerId) {
        if let Some((track, memory)) = self.tracks.get_mut(id.slot()).zip(self.memories.get_mut(id.slot())) {
            *track = TrackedPlayer::default();
            *memory = ViewerMemory::default();
        }
    }

    /// Updates the tracked position of `client`'s player. Also recomputes the player's bounds if it is the player's
    /// turn, or if the player has moved in a way that the old bounds did not allow for.
    ///
    /// `period` is the number of ticks between turns. A dead player's bounds stay where the player died, or the player
    /// could scout as a ghost.
    fn track_player(&mut self, world: &World, client: &ClientState, pose: &BodyState, period: u64, is_turn: bool) {
        let Some(character) = world.character(client.id) else { return };
        let track = &mut self.tracks[client.id.slot()];
        let rules = &*world.rules;
        let avatar = &character.avatar;
        let now = world.now;
        let continuity = if pose.alive { pose.continuity_key() } else { u32::MAX };
        let is_discontinuous = track.continuity.replace(continuity) != Some(continuity);
        let movement = &rules.class(avatar.state.class).movement;
        let speed = Vec3::from(avatar.state.total_velocity()).length();
        let own_top_speed = movement.sprint_speed.unwrap_or(0.0).max(movement.speed).hypot(movement.jump_speed);
        let is_thrown = pose.alive && speed > track.speed.max(own_top_speed) + THROWN_MARGIN_M_PER_S;
        track.team = pose.team;
        if is_discontinuous {
            track.discontinuous_at = now;
        }
        if is_discontinuous || is_thrown {
            track.forced_update_at = now;
        }
        if pose.alive || is_discontinuous {
            track.feet = from_mm(pose.position_mm);
            track.eye = track.feet + Vec3::Y * movement.eye_height_for(avatar.state.crouched);
        }
        if track.forced_update_at == now || (is_turn && (pose.alive || !track.bounds.is_known())) {
            // The debt is the number of ticks by which late inputs have left the player behind the room.
            let debt = client.queue.debt(now).max(0) as u64;
            let ticks = LookAheadTicks {
                eye: (debt + client.lag.max_lag_ticks() + period - 1).min(MAX_LOOK_AHEAD_TICKS),
                // A player who is behind the room can play two steps in a tick.
                body: period + debt.min(period) + 1,
                age: period - 1,
            };
            track.bounds.compute(rules, avatar, track.feet, ticks, &mut self.budget.rays);
            track.speed = speed;
        }
    }
}

impl Perception<'_> {
    /// Returns whether the client may see `point`, or is within earshot of an effect that extends `metres` from that
    /// point.
    fn perceives(&mut self, point: Vec3, metres: f32) -> bool {
        let Visibility { tracks, budget, .. } = &mut *self.visibility;
        let rules = self.rules;
        let earshot = rules.settings().visibility.earshot + metres;
        self.sight_source.slots(tracks).map(|slot| &tracks[slot]).any(|track| {
            track.feet.distance(point) <= earshot
                || budget.run_test(|rays| track.bounds.sees_point(&rules.level, point, rays))
        })
    }

    /// Returns each pickup as the client last saw it, by pickup number.
    pub(crate) fn pickups(&self) -> &[KnownPickup] {
        match self.sight_source {
            SightSource::Own(slot) => self.visibility.memories.get(slot).map_or(&[], |memory| &memory.pickups.0),
            SightSource::Team(_) => &self.visibility.spectators_pickups.0,
        }
    }
}

impl SightSource {
    /// Returns the slots of the players through whose eyes the client sees.
    fn slots(self, tracks: &[TrackedPlayer]) -> impl Iterator<Item = usize> {
        let (slots, team) = match self {
            SightSource::Own(slot) => (slot..tracks.len().min(slot + 1), None),
            SightSource::Team(team) => (0..tracks.len(), Some(team)),
        };
        slots.filter(move |&slot| team.is_none_or(|team| tracks[slot].team == Some(team)))
    }
}

/// Returns the number of ticks between a player's turns to be tested, in a room of this many `players`. A longer period
/// costs fewer rays, but hides less.
fn turn_period_ticks(players: usize) -> u64 {
    4 + players as u64 / 8
}
