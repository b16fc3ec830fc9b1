//! Tests what one player can see, and remembers the results for a while.
//!
//! `Visibility::update` calls each player's `ViewerMemory` in every tick. The costly line-of-sight tests run mostly on
//! the player's *turn*, which comes once every few ticks, and anything that is seen stays shown until after the next
//! turn. A *mover* is a lift or a door, and its *run* is the timetable of its current trip.

use glam::Vec3;

use super::known_pickups::KnownPickups;
use super::speed_bounds::boxes_overlap;
use super::viewer_bounds::ViewerBounds;
use super::{RayBudget, VisibilityPass};
use crate::arena::hitreg::interest::InterestSet;
use crate::geometry::OccluderCache;
use crate::rewind::{BodyState, MoverRun};
use crate::time::Tick;

/// Half the size of the box within which a game is assumed to draw a pickup.
const PICKUP_HALF_SIZE_M: f32 = 0.5;

/// One viewer's sightings of either players or movers, indexed by slot or by mover number.
#[derive(Debug, Default)]
struct Sightings {
    /// The tick at which each target becomes hidden again.
    shown_until: Vec<Tick>,
    /// The triangles that last hid each target, which the next test tries first.
    occluders: Vec<OccluderCache>,
}

/// The players, movers and pickups that one player has recently seen.
#[derive(Debug, Default)]
pub(crate) struct ViewerMemory {
    players: Sightings,
    movers: Sightings,
    /// A bit for each triggered mover whose run the player is sent in this tick.
    pub(crate) shown_movers: u64,
    pub(crate) pickups: KnownPickups,
    /// The triangles that last hid each pickup, which the next test tries first.
    pickup_occluders: Vec<OccluderCache>,
}

/// The player whose sight is being tested in this tick.
#[derive(Clone, Copy)]
pub(crate) struct Viewer<'a> {
    pub(crate) slot: usize,
    pub(crate) team: Option<u8>,
    /// The position from which earshot is measured.
    pub(crate) feet: Vec3,
    /// The places from which the player may soon be looking.
    pub(crate) bounds: &'a ViewerBounds,
    /// Whether this tick is the player's turn to test everything.
    pub(crate) is_turn: bool,
}

impl Sightings {
    fn resize(&mut self, count: usize) {
        self.shown_until.resize(count, Tick(0));
        self.occluders.resize(count, OccluderCache::default());
    }
}

impl ViewerMemory {
    /// Runs the tests that are due, and returns the players and movers that `viewer` may be sent in this tick. `pass`
    /// holds the room's state in this tick, and `budget` limits the rays that the tests cast. A test that runs out of
    /// rays counts as a sighting.
    pub(crate) fn update_interest(
        &mut self,
        viewer: Viewer<'_>,
        pass: &VisibilityPass<'_>,
        budget: &mut RayBudget,
    ) -> InterestSet {
        let mut shown = InterestSet::default();
        self.players.resize(pass.poses.len());
        for (slot, pose) in pass.poses.iter().enumerate() {
            if pose.is_some_and(|pose| self.is_player_shown(viewer, slot, &pose, pass, budget)) {
                shown.players.insert(slot);
            }
        }
        self.movers.resize(pass.runs.len());
        // A mover with the default run is at rest, so it has no timetable to send.
        for (number, _) in pass.runs.iter().enumerate().filter(|&(_, run)| *run != MoverRun::default()) {
            shown.movers |= u64::from(self.is_mover_shown(viewer, number, pass, budget)) << number;
        }
        self.shown_movers = shown.movers;
        shown
    }

    /// Tests each pickup whose state differs from what `viewer` last saw, and learns the state if the pickup is visible
    /// or within earshot. If spectators follow the viewer's team, `team` is their knowledge, which learns whatever the
    /// viewer sees.
    pub(crate) fn update_pickups(
        &mut self,
        viewer: Viewer<'_>,
        mut team: Option<&mut KnownPickups>,
        pass: &VisibilityPass<'_>,
        budget: &mut RayBudget,
    ) {
        self.pickups.assume_present(pass.rules, pass.now);
        self.pickup_occluders.resize(self.pickups.0.len(), OccluderCache::default());
        for (number, occluders) in self.pickup_occluders.iter_mut().enumerate() {
            if !viewer.is_turn && pass.entities_changed[number] != pass.now {
                continue;
            }
            let actual = pass.entities[number];
            let is_outdated = |known: &KnownPickups| known.is_out_of_date(number, actual);
            if !is_outdated(&self.pickups) && !team.as_deref().is_some_and(is_outdated) {
                continue;
            }
            let place = self.pickups.place(number, pass.rules, &pass.rules.solids(pass.runs, pass.now));
            let pickup_box = [place - PICKUP_HALF_SIZE_M, place + PICKUP_HALF_SIZE_M];
            if pass.is_within_earshot(viewer.feet, place)
                || budget.run_test(|rays| viewer.bounds.sees_box(&pass.rules.level, pickup_box, occluders, rays))
            {
                self.pickups.learn(number, actual, pass.now);
                if let Some(team) = &mut team {
                    team.learn(number, actual, pass.now);
                }
            }
        }
        self.pickups.follow_movers(pass.rules, pass.runs, self.shown_movers, pass.now);
    }

    /// Returns whether `viewer` may be sent the player in `slot`. Allies are always shown. An enemy is shown for a
    /// while after being heard or possibly seen, unless the enemy has since respawned or teleported.
    fn is_player_shown(
        &mut self,
        viewer: Viewer<'_>,
        slot: usize,
        pose: &BodyState,
        pass: &VisibilityPass<'_>,
        budget: &mut RayBudget,
    ) -> bool {
        if slot == viewer.slot || (viewer.team.is_some() && pose.team == viewer.team) {
            return true;
        }
        let until = &mut self.players.shown_until[slot];
        let other = &pass.tracks[slot];
        if other.discontinuous_at == pass.now && pose.alive {
            *until = Tick(0);
        }
        let is_due = (viewer.is_turn || other.forced_update_at == pass.now) && pass.expires_before_next_turn(*until);
        let mut sees = || {
            let occluders = &mut self.players.occluders[slot];
            budget.run_test(|rays| {
                viewer.bounds.sees_player(&pass.rules.level, &other.bounds, other.feet, occluders, rays)
            })
        };
        if pose.alive && (pass.is_within_earshot(viewer.feet, other.feet) || (is_due && sees())) {
            *until = pass.until;
        }
        pass.now < *until
    }

    /// Returns whether `viewer` may be sent the timetable of the mover `number`. That is so for a while after the
    /// viewer could touch, hear or see any part of the mover's path.
    fn is_mover_shown(
        &mut self,
        viewer: Viewer<'_>,
        number: usize,
        pass: &VisibilityPass<'_>,
        budget: &mut RayBudget,
    ) -> bool {
        let mover = &pass.rules.data.devices.movers[number];
        let path_bounds = mover.path_bounds();
        let until = &mut self.movers.shown_until[number];
        let occluders = &mut self.movers.occluders[number];
        let is_due = (viewer.is_turn || mover.trigger_tick(pass.runs[number]) == pass.now)
            && pass.expires_before_next_turn(*until);
        if boxes_overlap(viewer.bounds.reach, path_bounds)
            || pass.is_within_earshot(viewer.feet, viewer.feet.clamp(path_bounds[0], path_bounds[1]))
            || (is_due
                && budget.run_test(|rays| viewer.bounds.sees_box(&pass.rules.level, path_bounds, occluders, rays)))
        {
            *until = pass.until;
        }
        pass.now < *until
    }
}
