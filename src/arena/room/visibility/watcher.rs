//! What one player has lately been able to see.

use glam::Vec3;

use super::lookout::Lookout;
use super::pace::overlap;
use super::{Budget, Round};
use crate::arena::mask::Shown;
use crate::geometry::Blockers;
use crate::rewind::{Pose, Run};
use crate::time::Tick;

/// Half the size of what a game may draw for a pickup.
const PICKUP_M: f32 = 0.5;

/// Things of one kind, by number, as one player sees them.
#[derive(Debug, Default)]
struct Sightings {
    /// The first tick in which each is hidden again. For a pickup, the tick in which it was last seen.
    ticks: Vec<Tick>,
    blockers: Vec<Blockers>,
}

#[derive(Debug, Default)]
pub(super) struct Watcher {
    players: Sightings,
    movers: Sightings,
    pickups: Sightings,
}

/// One player's place in a tick.
#[derive(Clone, Copy)]
pub(super) struct Post<'a> {
    pub(super) slot: usize,
    pub(super) team: Option<u8>,
    /// Where it listens from.
    pub(super) feet: Vec3,
    pub(super) lookout: &'a Lookout,
    /// Whether this is its turn to look at everything.
    pub(super) is_due: bool,
}

impl Sightings {
    fn resize(&mut self, count: usize) {
        self.ticks.resize(count, Tick(0));
        self.blockers.resize(count, Blockers::default());
    }
}

impl Watcher {
    /// The players and movers that it may be sent in this tick.
    pub(super) fn look(&mut self, post: Post<'_>, round: &Round<'_>, budget: &mut Budget) -> Shown {
        let mut shown = Shown::default();
        self.players.resize(round.poses.len());
        for (slot, pose) in round.poses.iter().enumerate() {
            if pose.is_some_and(|pose| self.is_shown(post, (slot, &pose), round, budget)) {
                shown.slots.insert(slot);
            }
        }
        self.movers.resize(round.runs.len());
        for (number, _) in round.runs.iter().enumerate().filter(|&(_, run)| *run != Run::default()) {
            shown.movers |= u64::from(self.sees_mover(post, number, round, budget)) << number;
        }
        shown
    }

    /// Looks at each pickup that has changed since it last saw it. `changed` has the ticks, by pickup.
    pub(super) fn look_at_pickups(&mut self, post: Post<'_>, changed: &[Tick], round: &Round<'_>, budget: &mut Budget) {
        let pickups = &round.rules.terms.devices.pickups;
        self.pickups.resize(pickups.len());
        let Sightings { ticks, blockers } = &mut self.pickups;
        for (((seen, blockers), &changed), pickup) in ticks.iter_mut().zip(blockers).zip(changed).zip(pickups) {
            if changed > *seen && (post.is_due || changed == round.now) {
                let (place, level) = (Vec3::from(pickup.position), &round.rules.level);
                let bounds = [place - PICKUP_M, place + PICKUP_M];
                if round.is_within_earshot(post.feet, place)
                    || budget.spend(|rays| post.lookout.sees_box(level, bounds, blockers, rays))
                {
                    *seen = round.now;
                }
            }
        }
    }

    /// The tick in which it last saw a pickup.
    pub(super) fn saw_pickup(&self, number: usize) -> Tick {
        self.pickups.ticks.get(number).copied().unwrap_or_default()
    }

    fn is_shown(
        &mut self,
        post: Post<'_>,
        (slot, pose): (usize, &Pose),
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
        let (mover, until) = (&round.rules.terms.devices.movers[number], &mut self.movers.ticks[number]);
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
