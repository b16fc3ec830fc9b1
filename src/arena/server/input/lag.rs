//! Holds a player's views to its recent lag: the time from a view to the tick of the input that claims it.
//!
//! A steady lag, however long, gives no choice of pictures. So every view must be near the recent lag, on either side,
//! and that moves only slowly. A view may be further off only with one of the [`LossAllowance`], or while the round trip
//! itself is changing.

use std::time::Duration;

use super::loss_allowance::LossAllowance;
use super::queue::Arrival;
use crate::arena::rules::Rules;
use crate::arena::server::replication::SentSnapshots;
use crate::mode::Link;
use crate::rewind::{Ruling, ViewBounds};
use crate::time::{SUBTICKS, Tick, View, ViewTime, subticks_in};

/// Subticks for each tick by which the recent lag follows the claims. A client's own clocks creep about as fast.
const CREEP: i64 = 24;
/// After claims have strayed to one side for this many ticks, as on a new route, it follows them faster and faster.
const PATIENCE_TICKS: i64 = 8;
const ACCELERATION: i64 = 24;
const TOP_SPEED: i64 = SUBTICKS / 2;
/// A client takes most of a second to follow a new route, so the old round trip is forgotten over about this many
/// ticks.
const ROUTE_MEMORY_TICKS: i64 = 64;
/// A round trip that moves by less than this many subticks is on the same route.
const SAME_ROUTE: i64 = SUBTICKS / 2;
/// A newcomer's view waits at its first snapshot for up to this long, until there are enough to draw between.
const SETTLING_TICKS: i64 = 8;
/// On a link that misses snapshots, its clocks can jump for this long.
const SLOW_SETTLING_TICKS: i64 = 120;
/// Subticks for each message by which the longest round trip of a snapshot is forgotten.
const TRIP_DECAY: i64 = SUBTICKS / 8;

/// On a clean path, a lag is this much more than the round trip.
const USUAL_EXTRA_TICKS: i64 = 3;

/// The rulings on one input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rulings {
    pub(crate) shot: Option<(Ruling, ViewBounds)>,
    /// The view that the input itself is held to.
    pub(crate) own: View,
    /// Whether the input's own view was clamped.
    pub(crate) clamped: bool,
    /// Whether a view was older than the recent lag allows, and the link excused it.
    pub(crate) starved: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Lag {
    recent: Option<Recent>,
    first_input: Option<Tick>,
    /// The earliest view that the next input may use.
    floor: ViewTime,
    pub(crate) excuses: LossAllowance,
    transport_rtt: Duration,
    /// In subticks, a slow average of the round trip.
    usual_rtt: Option<i64>,
    /// In subticks, the longest that a snapshot has lately taken to be acknowledged.
    snapshot_trip: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
struct Recent {
    subticks: i64,
    /// The input that it last followed.
    at: Tick,
    /// Ticks for which claims have strayed: positive if they were too old, and negative if too new.
    astray: i64,
}

impl Lag {
    /// For the same player on a new connection. It is held to its old lag, or it could reconnect to be free of it.
    pub(crate) fn reconnected(&self) -> Lag {
        Lag { excuses: self.excuses.reconnected(), snapshot_trip: None, ..*self }
    }

    /// Call it once in each tick.
    pub(crate) fn measure(&mut self, link: Link) {
        self.transport_rtt = link.rtt;
        self.excuses.tick(link.missed);
        let rtt = subticks_in(self.rtt());
        self.usual_rtt = Some(self.usual_rtt.map_or(rtt, |usual| usual + (rtt - usual) / ROUTE_MEMORY_TICKS));
    }

    /// Notes that at `now`, the newest snapshot that the client admits to is `acknowledged`.
    pub(crate) fn heard(&mut self, acknowledged: Tick, now: Tick) {
        let remembered = self.snapshot_trip.map_or(0, |trip| trip - TRIP_DECAY);
        self.snapshot_trip = Some(remembered.max(now.since(acknowledged).max(0) * SUBTICKS));
    }

    /// The transport's round trip, unless snapshots are acknowledged sooner: then its own acknowledgements are held
    /// back.
    pub(crate) fn rtt(&self) -> Duration {
        let ticks = self.snapshot_trip.map(|trip| Tick((trip as u64).div_ceil(SUBTICKS as u64)).elapsed());
        ticks.map_or(self.transport_rtt, |trip| trip.min(self.transport_rtt))
    }

    /// How many ticks the client's own player is ahead of what it draws, at most.
    pub(crate) fn ticks(&self) -> u64 {
        let least = subticks_in(self.rtt()) + USUAL_EXTRA_TICKS * SUBTICKS;
        (self.recent.map_or(least + SETTLING_TICKS * SUBTICKS, |it| it.subticks.max(least)) as u64)
            .div_ceil(SUBTICKS as u64)
    }

    /// Rules on an input that is being played: first on its shot's view, and then on its own.
    pub(crate) fn rule(&mut self, rules: &Rules, snapshots: &SentSnapshots, arrival: &Arrival, now: Tick) -> Rulings {
        let (input, mut starved) = (&arrival.input, false);
        let age = input.tick.since(*self.first_input.get_or_insert(input.tick));
        if age < if self.excuses.has_missed_any() { SLOW_SETTLING_TICKS } else { SETTLING_TICKS } {
            self.recent = None;
        }
        let mut rule = |lag: &mut Lag, claimed: View, shown: Tick| {
            let (ruling, leeway, is_excused) = lag.rule_on(rules, snapshots, arrival, (claimed, shown), now);
            (lag.floor, starved) = (ruling.floor, starved || is_excused);
            (ruling, leeway)
        };
        // A click is made on the frame before its input's.
        let shot = input.shot.map(|shot| rule(self, shot.view, input.tick - 1));
        let (own, _) = rule(self, input.view, input.tick);
        if starved {
            self.excuses.starve();
        }
        if arrival.is_fresh && !starved {
            self.follow(rules, input.tick, input.view.time());
        }
        Rulings { shot, own: own.used, clamped: arrival.is_fresh && own.clamp.is_some(), starved }
    }

    /// Rules on the view of an aimed message as on a shot's, before its input is ruled on.
    pub(crate) fn rule_aimed(
        &mut self,
        rules: &Rules,
        snapshots: &SentSnapshots,
        arrival: &Arrival,
        claimed: View,
        now: Tick,
    ) -> Ruling {
        let (ruling, _, is_excused) = self.rule_on(rules, snapshots, arrival, (claimed, arrival.input.tick - 1), now);
        if is_excused {
            self.excuses.starve();
        }
        ruling
    }

    /// Rules on the shot of an input that came too late to be played.
    pub(crate) fn rule_expired(&self, rules: &Rules, input: Tick, claimed: View, now: Tick) -> (Ruling, ViewBounds) {
        let leeway = ViewBounds::open(input);
        (rules.policy.within(leeway).rule(claimed, now, self.rtt(), self.floor), leeway)
    }

    /// Rules on a view that was on screen at the tick `shown`. Also returns whether that took an excuse.
    fn rule_on(
        &self,
        rules: &Rules,
        snapshots: &SentSnapshots,
        arrival: &Arrival,
        (claimed, shown): (View, Tick),
        now: Tick,
    ) -> (Ruling, ViewBounds, bool) {
        let [strict, lenient] = self.leeways(rules, snapshots, arrival, shown, now);
        let admits = |it: ViewBounds| claimed.time() >= it.earliest && claimed.from() >= it.oldest_from;
        let is_excused = arrival.withheld == 0 && !admits(strict) && admits(lenient) && self.excuses.may_starve();
        let leeway = if is_excused { lenient } else { strict };
        (rules.policy.within(leeway).rule(claimed, now, self.rtt(), self.floor), leeway, is_excused)
    }

    /// The bounds on a view that was on screen at the tick `shown`: for a client that had every snapshot that it was
    /// sent, and for one that had only those that it acknowledged.
    fn leeways(
        &self,
        rules: &Rules,
        snapshots: &SentSnapshots,
        arrival: &Arrival,
        shown: Tick,
        now: Tick,
    ) -> [ViewBounds; 2] {
        let open = ViewBounds { waited: now.since(arrival.due) as u8, ..ViewBounds::open(arrival.input.tick) };
        let Some(recent) = self.recent else { return [open; 2] };
        let expected = ViewTime::from(shown + arrival.withheld).0 - recent.subticks;
        let rerouted = self.usual_rtt.map_or(0, |usual| ((subticks_in(self.rtt()) - usual).abs() - SAME_ROUTE).max(0));
        let stray = rules.stray + rerouted;
        let (earliest, latest) = (ViewTime(expected - stray), ViewTime(expected + stray).min(open.latest));
        let newest_had = earliest.min(arrival.known.into());
        [
            ViewBounds { earliest, latest, oldest_from: snapshots.sent_by(earliest.tick()), ..open },
            ViewBounds {
                earliest: newest_had,
                latest,
                oldest_from: snapshots.acknowledged_by(newest_had.tick()),
                ..open
            },
        ]
    }

    fn follow(&mut self, rules: &Rules, input: Tick, view: ViewTime) {
        let claimed = (ViewTime::from(input).0 - view.0).clamp(0, rules.policy.longest_lag(self.rtt()));
        let recent = self.recent.get_or_insert(Recent { subticks: claimed, at: input, astray: 0 });
        let (error, passed) = (claimed - recent.subticks, input.since(recent.at).min(PATIENCE_TICKS));
        let side = if error.abs() > rules.stray { error.signum() } else { 0 };
        let before = if recent.astray.signum() == side { recent.astray } else { 0 };
        let astray = (before + side * passed).clamp(-SUBTICKS, SUBTICKS);
        let step = (CREEP + ACCELERATION * (astray.abs() - PATIENCE_TICKS).max(0)).min(TOP_SPEED) * passed;
        *recent = Recent { subticks: recent.subticks + error.clamp(-step, step), at: input, astray };
    }
}
