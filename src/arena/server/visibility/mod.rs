//! Decides in each tick which enemies each client is sent. `docs/visibility.md` gives the method.

mod cues;
mod envelope;
mod known_pickups;
mod lookout;
mod pace;
mod watcher;

use std::collections::BTreeMap;

use glam::Vec3;

pub(crate) use self::cues::{CueSieve, ray_past_hidden_player};
pub(crate) use self::known_pickups::KnownPickup;
use self::known_pickups::KnownPickups;
use self::lookout::{Horizons, Lookout};
use self::watcher::{Post, Watcher};
use crate::arena::rules::Rules;
use crate::arena::server::client_state::ClientState;
use crate::arena::server::world::World;
use crate::geometry::{OutOfRays, from_mm};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{BodyState, HISTORY_TICKS, MoverRun};
use crate::time::{Tick, ticks_in_ms};

/// A player is drawn between two snapshots only if both have it, so it is kept for this long after it could last be
/// seen, whatever the config says.
const GAP_TICKS: u64 = 2;
/// No client is further ahead of its view than the history is long.
const LONGEST_LOOK_TICKS: u64 = HISTORY_TICKS as u64;
/// In metres a second. A player whose velocity gains this much more than its own legs can give has been thrown.
const THROWN: f32 = 2.0;

/// Where one player can soon be.
#[derive(Debug, Default)]
struct Track {
    lookout: Lookout,
    /// Where it is, or died.
    feet: Vec3,
    eye: Vec3,
    team: Option<u8>,
    /// Its pose's, which a dead player's teleport does not change. With none, the slot is empty.
    continuity: Option<u32>,
    /// As its lookout was felt out.
    speed: f32,
    /// The last tick in which it spawned or teleported.
    jumped: Tick,
    /// The last tick in which its lookout was felt out before its turn.
    surprised: Tick,
}

/// This tick's rays.
#[derive(Debug, Default)]
struct Budget {
    rays: u32,
    /// How often there were too few to be sure.
    doubts: u64,
}

/// The room in one tick.
struct Round<'a> {
    rules: &'a Rules,
    now: Tick,
    /// The first tick in which what is seen now is hidden again.
    until: Tick,
    /// The ticks between a player's turns.
    period: u64,
    /// The players', by slot.
    poses: &'a [Option<BodyState>],
    runs: &'a [MoverRun],
    /// By slot, of which the first are the pickups'.
    entities: &'a [Option<BodyState>],
    /// By slot, the tick in which each entity last changed.
    entities_changed: &'a [Tick],
    tracks: &'a [Track],
}

#[derive(Debug, Default)]
pub(crate) struct Visibility {
    /// By slot, as are the watchers.
    tracks: Vec<Track>,
    watchers: Vec<Watcher>,
    /// What any player of the room's `spectator_team` has seen.
    spectators_pickups: KnownPickups,
    budget: Budget,
}

/// What one client can see and hear of a tick's effects and pickups.
pub(crate) struct Senses<'a> {
    rules: &'a Rules,
    visibility: &'a mut Visibility,
    /// The slots whose sight it has: its own, or for a spectator those of a team.
    eyes: Eyes,
}

#[derive(Clone, Copy)]
enum Eyes {
    Own(usize),
    Team(u8),
}

impl Budget {
    /// What `look` finds, or true if it runs out of rays.
    fn spend(&mut self, look: impl FnOnce(&mut u32) -> Result<bool, OutOfRays>) -> bool {
        look(&mut self.rays).inspect_err(|_| self.doubts += 1).unwrap_or(true)
    }
}

impl Round<'_> {
    fn is_within_earshot(&self, a: Vec3, b: Vec3) -> bool {
        a.distance_squared(b) <= self.rules.settings().visibility.earshot.powi(2)
    }

    /// Whether something that is shown until then must be looked at in this turn, or it would lapse before the next.
    fn is_running_out(&self, until: Tick) -> bool {
        until <= self.now + self.period + GAP_TICKS
    }
}

impl Visibility {
    /// Settles who is shown whom in the tick that the world has just recorded.
    pub(crate) fn look(&mut self, world: &mut World, clients: &BTreeMap<PlayerId, ClientState>, out: &mut Outbox) {
        let (rules, now) = (&*world.rules, world.now);
        let (settings, count) = (&rules.settings().visibility, rules.data.max_players);
        if !settings.enabled {
            return;
        }
        let (poses, entities) = world.bodies.states().split_at(count);
        out.count("shown_in_doubt", std::mem::take(&mut self.budget.doubts));
        self.budget.rays = settings.rays_per_tick;
        self.tracks.resize_with(count, Track::default);
        self.watchers.resize_with(count, Watcher::default);

        let period = period(poses.iter().flatten().count());
        let is_turn = |slot: usize| (now.0 + slot as u64).is_multiple_of(period);
        for (slot, pose) in poses.iter().enumerate() {
            self.follow(world, clients.get(&PlayerId(slot as u16)).zip(pose.as_ref()), slot, (period, is_turn(slot)));
        }
        let until = now + period + ticks_in_ms(settings.linger_ms).max(GAP_TICKS);
        let round = Round {
            rules,
            now,
            until,
            period,
            poses,
            runs: &world.runs,
            entities,
            entities_changed: &world.bodies.changed()[count..],
            tracks: &self.tracks,
        };
        let post = |slot: usize| {
            let Track { ref lookout, feet, team, surprised, continuity, .. } = self.tracks[slot];
            continuity.map(|_| Post { slot, team, feet, lookout, is_due: is_turn(slot) || surprised == now })
        };
        // Those who come first have the rays when they are short, so all take turns at that.
        for slot in (0..count).map(|slot| (slot + (now.0 / period) as usize) % count) {
            let shown = post(slot).map(|post| self.watchers[slot].look(post, &round, &mut self.budget));
            world.exposure.set(slot, shown.unwrap_or_default());
        }
        self.spectators_pickups.fill(rules, now);
        for post in (0..count).filter_map(post) {
            let is_spectated = post.team.is_some() && post.team == settings.spectator_team;
            let team = is_spectated.then_some(&mut self.spectators_pickups);
            self.watchers[post.slot].look_at_pickups(post, team, &round, &mut self.budget);
        }
        world.settle_exposure();
    }

    /// `None` for a client from which nothing is hidden.
    pub(crate) fn senses<'a>(&'a mut self, world: &'a World, id: PlayerId) -> Option<Senses<'a>> {
        let settings = Some(&world.rules.settings().visibility).filter(|it| it.enabled)?;
        let eyes = world.character(id).map(|_| Eyes::Own(id.slot())).or(settings.spectator_team.map(Eyes::Team))?;
        Some(Senses { rules: &world.rules, visibility: self, eyes })
    }

    /// Call it as a match starts, when everyone knows that every pickup is back.
    pub(crate) fn reset_pickups(&mut self) {
        self.spectators_pickups = KnownPickups::default();
        for watcher in &mut self.watchers {
            watcher.pickups = KnownPickups::default();
        }
    }

    /// Its id may go to another, who has seen nothing.
    pub(crate) fn forget(&mut self, id: PlayerId) {
        if let Some((track, watcher)) = self.tracks.get_mut(id.slot()).zip(self.watchers.get_mut(id.slot())) {
            (*track, *watcher) = Default::default();
        }
    }

    /// Feels out a player's lookout if it is its turn, or it has done something that the last did not allow for. That
    /// of a dead player stays where it died, or it could scout as a ghost.
    fn follow(
        &mut self,
        world: &World,
        player: Option<(&ClientState, &BodyState)>,
        slot: usize,
        (period, is_turn): (u64, bool),
    ) {
        let track = &mut self.tracks[slot];
        let Some(((client, pose), character)) = player.zip(world.character(PlayerId(slot as u16))) else { return };
        let (rules, avatar, now) = (&*world.rules, &character.avatar, world.now);
        let continuity = if pose.alive { pose.continuity() } else { u32::MAX };
        let has_jumped = track.continuity.replace(continuity) != Some(continuity);
        let movement = &rules.class(avatar.state.class).movement;
        let speed = Vec3::from(avatar.state.velocity()).length();
        let own = movement.sprint_speed.unwrap_or(0.0).max(movement.speed).hypot(movement.jump_speed);
        track.team = pose.team;
        if has_jumped {
            track.jumped = now;
        }
        if has_jumped || (pose.alive && speed > track.speed.max(own) + THROWN) {
            track.surprised = now;
        }
        if pose.alive || has_jumped {
            track.feet = from_mm(pose.position_mm);
            track.eye = track.feet + Vec3::Y * movement.eye_height_in(avatar.state.crouched);
        }
        if track.surprised == now || (is_turn && (pose.alive || !track.lookout.is_known())) {
            let debt = client.queue.debt(now).max(0) as u64;
            // One who is behind plays two steps in a tick.
            let (eye, body) = (debt + client.lag.ticks() + period - 1, period + debt.min(period) + 1);
            let ticks = Horizons { eye: eye.min(LONGEST_LOOK_TICKS), body, age: period - 1 };
            track.lookout.feel(rules, avatar, track.feet, ticks, &mut self.budget.rays);
            track.speed = speed;
        }
    }
}

impl Senses<'_> {
    /// Whether the client may see `point`, or is within earshot of something that reaches `metres` from there.
    fn perceives(&mut self, point: Vec3, metres: f32) -> bool {
        let (Visibility { tracks, budget, .. }, rules) = (&mut *self.visibility, self.rules);
        let earshot = rules.settings().visibility.earshot + metres;
        self.eyes.slots(tracks).map(|slot| &tracks[slot]).any(|track| {
            track.feet.distance(point) <= earshot
                || budget.spend(|rays| track.lookout.sees_point(&rules.level, point, rays))
        })
    }

    /// Each pickup as the client last saw it.
    pub(crate) fn pickups(&self) -> &[KnownPickup] {
        match self.eyes {
            Eyes::Own(slot) => self.visibility.watchers.get(slot).map_or(&[], |watcher| &watcher.pickups.0),
            Eyes::Team(_) => &self.visibility.spectators_pickups.0,
        }
    }
}

impl Eyes {
    fn slots(self, tracks: &[Track]) -> impl Iterator<Item = usize> {
        let (slots, team) = match self {
            Eyes::Own(slot) => (slot..tracks.len().min(slot + 1), None),
            Eyes::Team(team) => (0..tracks.len(), Some(team)),
        };
        slots.filter(move |&slot| team.is_none_or(|team| tracks[slot].team == Some(team)))
    }
}

/// The ticks between a player's turns to look, in a room of this many. A longer wait costs fewer rays and hides less.
fn period(players: usize) -> u64 {
    4 + players as u64 / 8
}
