//! Validates the views that a player claims for lag compensation. A *view* is the past moment that the client had on
//! screen, and the player's *lag* is the time from a view to the tick of the input that claims it. `ClientState` asks
//! for a ruling on every input that it plays.
//!
//! A steady lag, however long, gives a cheat no choice of moments to shoot at. So every view must be near the player's
//! recent lag, on either side, and the recent lag changes only slowly. A view may be further off only if the
//! `LossAllowance` excuses it, or while the round-trip time itself is changing.
//!
//! A view lies between two snapshots. A *ruling* gives the view that the server uses, which is the claimed view
//! *clamped* to the limits. A *subtick* is a 256th of a tick.

use std::time::Duration;

use super::loss_allowance::LossAllowance;
use super::queue::QueuedInput;
use crate::arena::rules::Rules;
use crate::arena::server::replication::SentSnapshots;
use crate::mode::Link;
use crate::rewind::{Ruling, ViewBounds};
use crate::time::{SUBTICKS, Tick, View, ViewTime, subticks_in};

/// How many subticks the recent lag moves towards the claimed lag in each tick. A client's own clocks drift about as
/// fast.
const BASE_FOLLOW_SPEED: i64 = 24;
/// Once claims have strayed to one side for this long, as on a new route, the recent lag follows them faster and
/// faster.
const PATIENCE_TICKS: i64 = 8;
/// The count of ticks for which a lag has strayed stops at this number.
const MAX_STRAY_TICKS: i64 = 256;
/// How much that speed, in subticks a tick, grows with each further tick of straying.
const FOLLOW_ACCELERATION: i64 = 24;
/// The highest speed at which the recent lag follows the claims, in subticks a tick.
const MAX_FOLLOW_SPEED: i64 = SUBTICKS / 2;
/// A client takes most of a second to adapt to a new route, so the old round-trip time is forgotten over about this
/// long.
const ROUTE_MEMORY_TICKS: i64 = 64;
/// A round-trip time that changes by less than this is taken to be on the same route.
const SAME_ROUTE_SUBTICKS: i64 = SUBTICKS / 2;
/// A new client's view stays at its first snapshot for up to this long, until there are enough snapshots to
/// interpolate.
const SETTLING_TICKS: i64 = 8;
/// On a connection that loses snapshots, a new client's clocks can jump for this long.
const SLOW_SETTLING_TICKS: i64 = 120;
/// How much the remembered acknowledgement delay shrinks with each input message.
const ACK_DELAY_DECAY_SUBTICKS: i64 = SUBTICKS / 8;

/// On a connection without loss or jitter, a client's lag exceeds its round-trip time by this much.
const USUAL_EXTRA_TICKS: i64 = 3;

/// The ruling on one claimed view, which gives the view that the server uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RuledView {
    pub(crate) ruling: Ruling,
    /// The bounds that the view was held to.
    pub(crate) bounds: ViewBounds,
    /// Whether the view was older than the recent lag allows, and was accepted because of packet loss.
    is_starved: bool,
}

/// The rulings on the views of one input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputRulings {
    /// The ruling on the view of the input's shot, if it has a shot.
    pub(crate) shot: Option<RuledView>,
    /// The input's own view, after any clamping.
    pub(crate) input_view: View,
    /// Whether the input was the newest in its message and its own view was clamped. Older inputs do not count, because
    /// a frame that makes several inputs gives them all the view of the last.
    pub(crate) is_clamped: bool,
    /// Whether either view was older than the recent lag allows, and was accepted because of packet loss.
    pub(crate) is_starved: bool,
}

/// Tracks one player's lag and round-trip time, and rules on the player's views.
#[derive(Debug, Default)]
pub(crate) struct LagTracker {
    /// The recent lag, which is `None` until an input has been measured.
    recent: Option<RecentLag>,
    /// The tick of the first input that was played.
    first_input: Option<Tick>,
    /// The earliest view that the next input may use, so that a player's views do not go back in time.
    floor: ViewTime,
    pub(crate) loss_allowance: LossAllowance,
    /// The round-trip time that QUIC reports.
    transport_rtt: Duration,
    /// A slow moving average of the round-trip time.
    average_rtt_subticks: Option<i64>,
    /// The longest that a snapshot has recently taken to be acknowledged.
    ack_delay_subticks: Option<i64>,
}

/// A slowly moving estimate of a player's lag.
#[derive(Clone, Copy, Debug)]
struct RecentLag {
    subticks: i64,
    /// The tick of the last input that updated the estimate.
    updated_at: Tick,
    /// For how many ticks the claims have strayed from the estimate: positive if they were too old, and negative if too
    /// new.
    stray_ticks: i64,
}

impl LagTracker {
    /// Returns the tracker for the same player on a new connection. The recent lag is kept, or a cheat could reconnect
    /// to escape it.
    pub(crate) fn reconnected(&self) -> LagTracker {
        LagTracker { loss_allowance: self.loss_allowance.reconnected(), ack_delay_subticks: None, ..*self }
    }

    /// Updates the round-trip time and the loss allowance from the connection's statistics. Call this once in each
    /// tick.
    pub(crate) fn measure(&mut self, link: Link) {
        self.transport_rtt = link.rtt;
        self.loss_allowance.tick(link.missed);
        let rtt = subticks_in(self.rtt());
        self.average_rtt_subticks =
            Some(self.average_rtt_subticks.map_or(rtt, |usual| usual + (rtt - usual) / ROUTE_MEMORY_TICKS));
    }

    /// Records that at `now`, the newest snapshot that the client has acknowledged is `acknowledged`.
    pub(crate) fn record_acknowledgement(&mut self, acknowledged: Tick, now: Tick) {
        let remembered = self.ack_delay_subticks.map_or(0, |delay| delay - ACK_DELAY_DECAY_SUBTICKS);
        self.ack_delay_subticks = Some(remembered.max(now.since(acknowledged).max(0) * SUBTICKS));
    }

    /// Returns the round-trip time that QUIC reports, or the time in which snapshots are acknowledged if that is
    /// shorter. In the second case, the client is holding back its QUIC acknowledgements.
    pub(crate) fn rtt(&self) -> Duration {
        let ticks = self.ack_delay_subticks.map(|delay| Tick((delay as u64).div_ceil(SUBTICKS as u64)).elapsed());
        ticks.map_or(self.transport_rtt, |delay| delay.min(self.transport_rtt))
    }

    /// Returns the most ticks by which the client's predicted player is ahead of the other players that the client
    /// draws. The visibility test predicts the player's movement this far ahead.
    pub(crate) fn max_lag_ticks(&self) -> u64 {
        let least = subticks_in(self.rtt()) + USUAL_EXTRA_TICKS * SUBTICKS;
        let subticks = self.recent.map_or(least + SETTLING_TICKS * SUBTICKS, |recent| recent.subticks.max(least));
        (subticks as u64).div_ceil(SUBTICKS as u64)
    }

    /// Rules on an input that is being played, first on its shot's view and then on its own view, and updates the
    /// recent lag.
    pub(crate) fn rule_on_input(
        &mut self,
        rules: &Rules,
        snapshots: &SentSnapshots,
        queued: &QueuedInput,
        now: Tick,
    ) -> InputRulings {
        let input = &queued.input;
        let age = input.tick.since(*self.first_input.get_or_insert(input.tick));
        let settling_ticks = if self.loss_allowance.has_missed_any() { SLOW_SETTLING_TICKS } else { SETTLING_TICKS };
        if age < settling_ticks {
            self.recent = None;
        }
        let mut rule_and_raise_floor = |claimed: View, shown: Tick| {
            let ruled = self.rule_on_view(rules, snapshots, queued, claimed, shown, now);
            self.floor = ruled.ruling.floor;
            ruled
        };
        // The player clicks while looking at the frame before the input's own.
        let shot = input.shot.map(|shot| rule_and_raise_floor(shot.view, input.tick - 1));
        let own = rule_and_raise_floor(input.view, input.tick);
        let is_starved = own.is_starved || shot.is_some_and(|shot| shot.is_starved);
        if is_starved {
            self.loss_allowance.spend_starved_view();
        }
        if queued.is_newest_in_message && !is_starved {
            self.update_recent_lag(rules, input.tick, input.view.time());
        }
        let is_clamped = queued.is_newest_in_message && own.ruling.clamp.is_some();
        InputRulings { shot, input_view: own.ruling.used, is_clamped, is_starved }
    }

    /// Rules on the view of an aimed message (a lag-compensated message for the game's own rules) in the same way as on
    /// a shot's view. Call this before ruling on the message's input.
    pub(crate) fn rule_aimed(
        &mut self,
        rules: &Rules,
        snapshots: &SentSnapshots,
        queued: &QueuedInput,
        claimed: View,
        now: Tick,
    ) -> Ruling {
        let ruled = self.rule_on_view(rules, snapshots, queued, claimed, queued.input.tick - 1, now);
        if ruled.is_starved {
            self.loss_allowance.spend_starved_view();
        }
        ruled.ruling
    }

    /// Rules on the shot of an input that came too late to be played. `input` is the input's tick.
    pub(crate) fn rule_expired(&self, rules: &Rules, input: Tick, claimed: View, now: Tick) -> RuledView {
        let bounds = ViewBounds::open(input);
        let ruling = rules.view_policy.within(bounds).rule(claimed, now, self.rtt(), self.floor);
        RuledView { ruling, bounds, is_starved: false }
    }

    /// Rules on the view `claimed`, which was on screen at the tick `shown`. The lenient bounds apply only if the view
    /// needs them, the input did not come later than packet loss or a hitch explains, and packet loss explains the
    /// view.
    fn rule_on_view(
        &self,
        rules: &Rules,
        snapshots: &SentSnapshots,
        queued: &QueuedInput,
        claimed: View,
        shown: Tick,
        now: Tick,
    ) -> RuledView {
        let [strict, lenient] = self.strict_and_lenient_bounds(rules, snapshots, queued, shown, now);
        let admits = |bounds: ViewBounds| claimed.time() >= bounds.earliest && claimed.from() >= bounds.oldest_from;
        let is_starved = queued.withheld_ticks == 0
            && !admits(strict)
            && admits(lenient)
            && self.loss_allowance.allows_starved_view();
        let bounds = if is_starved { lenient } else { strict };
        let ruling = rules.view_policy.within(bounds).rule(claimed, now, self.rtt(), self.floor);
        RuledView { ruling, bounds, is_starved }
    }

    /// Returns the strict and the lenient bounds on a view that was on screen at the tick `shown`. The strict bounds
    /// assume that the client had every snapshot that it was sent, and the lenient bounds that it had only those that
    /// it acknowledged.
    fn strict_and_lenient_bounds(
        &self,
        rules: &Rules,
        snapshots: &SentSnapshots,
        queued: &QueuedInput,
        shown: Tick,
        now: Tick,
    ) -> [ViewBounds; 2] {
        let open = ViewBounds { waited: now.since(queued.due) as u8, ..ViewBounds::open(queued.input.tick) };
        let Some(recent) = self.recent else { return [open; 2] };
        // Unexplained lateness moves the expected view later, so that holding an input back does not let a cheat shoot
        // further into the past.
        let expected = ViewTime::from(shown + queued.withheld_ticks).0 - recent.subticks;
        let route_change = self
            .average_rtt_subticks
            .map_or(0, |usual| ((subticks_in(self.rtt()) - usual).abs() - SAME_ROUTE_SUBTICKS).max(0));
        let stray = rules.max_stray_subticks + route_change;
        let earliest = ViewTime(expected - stray);
        let latest = ViewTime(expected + stray).min(open.latest);
        let lenient_earliest = earliest.min(queued.acknowledged_before.into());
        [
            ViewBounds { earliest, latest, oldest_from: snapshots.sent_by(earliest.tick()), ..open },
            ViewBounds {
                earliest: lenient_earliest,
                latest,
                oldest_from: snapshots.acknowledged_by(lenient_earliest.tick()),
                ..open
            },
        ]
    }

    /// Moves the recent lag a limited step towards the lag that an input claims, given the input's tick and its `view`.
    fn update_recent_lag(&mut self, rules: &Rules, input: Tick, view: ViewTime) {
        let claimed = (ViewTime::from(input).0 - view.0).clamp(0, rules.view_policy.longest_lag(self.rtt()));
        let recent = self.recent.get_or_insert(RecentLag { subticks: claimed, updated_at: input, stray_ticks: 0 });
        let error = claimed - recent.subticks;
        let elapsed_ticks = input.since(recent.updated_at).min(PATIENCE_TICKS);
        let side = if error.abs() > rules.max_stray_subticks { error.signum() } else { 0 };
        let earlier_stray_ticks = if recent.stray_ticks.signum() == side { recent.stray_ticks } else { 0 };
        let stray_ticks = (earlier_stray_ticks + side * elapsed_ticks).clamp(-MAX_STRAY_TICKS, MAX_STRAY_TICKS);
        let step = (BASE_FOLLOW_SPEED + FOLLOW_ACCELERATION * (stray_ticks.abs() - PATIENCE_TICKS).max(0))
            .min(MAX_FOLLOW_SPEED)
            * elapsed_ticks;
        *recent = RecentLag { subticks: recent.subticks + error.clamp(-step, step), updated_at: input, stray_ticks };
    }
}
