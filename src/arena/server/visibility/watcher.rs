//! What one player has lately been able to see.

use glam::Vec3;

use super::known_pickups::KnownPickups;
use super::lookout::Lookout;
use super::pace::overlap;
use super::{Budget, Round};
use crate::arena::hitreg::interest::InterestSet;
use crate::geometry::Blockers;
use crate::rewind::{BodyState, MoverRun};
use crate::time::Tick;

/// Half the size of what a game may draw for a pickup.
const PICKUP_M: f32 = 0.5;

/// Things of one kind, by number, as one player sees them.
#[derive(Debug, Default)]
struct Sightings {
    /// The first tick in which each is hidden again.
    ticks: Vec<Tick>,
    blockers: Vec<Blockers>,
}

#[derive(Debug, Default)]
pub(crate) struct Watcher {
    players: Sightings,
    movers: Sightings,
    pub(crate) pickups: KnownPickups,
    /// By pickup, the triangles that hid it last time.
    pickup_blockers: Vec<Blockers>,
}

/// One player's place in a tick.
#[derive(Clone, Copy)]
pub(crate) struct Post<'a> {
    pub(crate) slot: usize,
    pub(crate) team: Option<u8>,
    /// Where it listens from.
    pub(crate) feet: Vec3,
    pub(crate) lookout: &'a Lookout,
    /// Whether this is its turn to look at everything.
    pub(crate) is_due: bool,
}

impl Sightings {
    fn resize(&mut self, count: usize) {
        self.ticks.resize(count, Tick(0));
        self.blockers.resize(count, Blockers::default());
    }
}

impl Watcher {
    /// The players and movers that it may be sent in this tick.
    pub(crate) fn look(&mut self, post: Post<'_>, round: &Round<'_>, budget: &mut Budget) -> InterestSet {
        let mut shown = InterestSet::default();
        self.players.resize(round.poses.len());
        for (slot, pose) in round.poses.iter().enumerate() {
            if pose.is_some_and(|pose| self.is_shown(post, (slot, &pose), round, budget)) {
                shown.players.insert(slot);
            }
        }
        self.movers.resize(round.runs.len());
        for (number, _) in round.runs.iter().enumerate().filter(|&(_, run)| *run != MoverRun::default()) {
            shown.movers |= u64::from(self.sees_mover(post, number, round, budget)) << number;
        }
        shown
    }

    /// Looks at each pickup that is not as this player last saw it. `team` is what the spectators of its team know, if
    /// it has any, and learns whatever the player sees.
    pub(crate) fn look_at_pickups(
        &mut self,
        post: Post<'_>,
        mut team: Option<&mut KnownPickups>,
        round: &Round<'_>,
        budget: &mut Budget,
    ) {
        let pickups = &round.rules.data.devices.pickups;
        self.pickups.fill(round.rules, round.now);
        self.pickup_blockers.resize(pickups.len(), Blockers::default());
        for (number, (pickup, blockers)) in pickups.iter().zip(&mut self.pickup_blockers).enumerate() {
            if !post.is_due && round.entities_changed[number] != round.now {
                continue;
            }
            let actual = round.entities[number];
            let is_news = |known: &KnownPickups| known.is_out_of_date(number, actual);
            if !is_news(&self.pickups) && !team.as_deref().is_some_and(is_news) {
                continue;
            }
            let place = Vec3::from(pickup.position);
            let bounds = [place - PICKUP_M, place + PICKUP_M];
            if round.is_within_earshot(post.feet, place)
                || budget.spend(|rays| post.lookout.sees_box(&round.rules.level, bounds, blockers, rays))
            {
                self.pickups.learn(number, actual, round.now);
                if let Some(team) = &mut team {
                    team.learn(number, actual, round.now);
                }
            }
        }
    }

    fn is_shown(
        &mut self,
        post: Post<'_>,
        (slot, pose): (usize, &BodyState),
        round: &Round<'_>,
        budget: &mut Budget,
    ) -> bool {
        if slot == post.slot || (post.team.is_some() && pose.team == post.team) {
            return true;
        }
        let (until, other) = (&mut self.players.ticks[slot], &round.tracks[slot]);
        if other.jumped == round.now && pose.alive {
            *until = Tick(0);
        }
        let is_due = (post.is_due || other.surprised == round.now) && round.is_running_out(*until);
        let mut sees = || {
            let blockers = &mut self.players.blockers[slot];
            budget.spend(|rays| post.lookout.sees(&round.rules.level, (&other.lookout, other.feet), blockers, rays))
        };
        if pose.alive && (round.is_within_earshot(post.feet, other.feet) || (is_due && sees())) {
            *until = round.until;
        }
        round.now < *until
    }

    fn sees_mover(&mut self, post: Post<'_>, number: usize, round: &Round<'_>, budget: &mut Budget) -> bool {
        let (mover, until) = (&round.rules.data.devices.movers[number], &mut self.movers.ticks[number]);
        let (sweep, blockers) = (mover.sweep(), &mut self.movers.blockers[number]);
        let is_due = (post.is_due || mover.announced(round.runs[number]) == round.now) && round.is_running_out(*until);
        if overlap(post.lookout.reach, sweep)
            || round.is_within_earshot(post.feet, post.feet.clamp(sweep[0], sweep[1]))
            || (is_due && budget.spend(|rays| post.lookout.sees_box(&round.rules.level, sweep, blockers, rays)))
        {
            *until = round.until;
        }
        round.now < *until
    }
}
