//! Limits how far into the past lag compensation rewinds a shot. Each input claims a view, which is the moment that was
//! on the shooter's screen. A view consists of two snapshots' ticks, an earlier and a later, and the fraction by which
//! the client interpolated between them. A cheat could claim any view, so the server passes every claim to a
//! [`ViewPolicy`]. The policy returns a [`Ruling`], which holds the view to use and the reason for any change.

use std::time::Duration;

use super::HISTORY_TICKS;
use crate::time::{SUBTICKS, Tick, View, ViewTime, subticks_in};

/// A limit of lag compensation, called a bound, that a claimed view broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Clamp {
    /// The view was later than the present, or later than the tick of its own input.
    Future,
    /// The view was older than the rewind window.
    Window,
    /// The view was older than the shooter's round-trip time plus the allowance.
    Latency,
    /// The view was earlier than the [`floor`](Ruling::floor) that the previous input set.
    Backwards,
    /// The view's lag behind its input was much longer or shorter than the shooter's recent lag.
    Stray,
}

impl Clamp {
    /// Every bound, in the order of the codes. The order is part of the wire protocol and of recordings.
    pub(crate) const ALL: [Clamp; 5] = [Clamp::Future, Clamp::Window, Clamp::Latency, Clamp::Backwards, Clamp::Stray];

    /// Returns the bound's name in the shot log and the metrics.
    pub fn name(self) -> &'static str {
        ["future", "window", "latency", "backwards", "stray"][self as usize]
    }

    /// Returns the byte that stands for `clamp` on the wire and in recordings. `None` has the code 0.
    pub(crate) fn code(clamp: Option<Clamp>) -> u8 {
        clamp.map_or(0, |clamp| clamp as u8 + 1)
    }

    /// Returns the bound with this `code`, or `None` if the code is 0 or unknown.
    pub(crate) fn from_code(code: u8) -> Option<Clamp> {
        Clamp::ALL.get(usize::from(code.checked_sub(1)?)).copied()
    }

    /// Returns this bound's bit in `Ruling::broken`.
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// Further limits on the view of one input, for [`ViewPolicy::within`]. With these limits a server can hold a player to
/// its recent lag, so that a cheat cannot pick whichever past moment suits its shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViewBounds {
    /// The input's tick. Nothing later was on screen when the input was made.
    pub input: Tick,
    /// The number of ticks for which the server kept the input waiting. That delay is added to the lag that is allowed,
    /// because the network did not cause it.
    pub waited: u8,
    /// The earliest time that the view may have.
    pub earliest: ViewTime,
    /// The latest time that the view may have.
    pub latest: ViewTime,
    /// The oldest tick that the view may start from. This has its own limit because a view takes from its earlier tick
    /// whether each body is alive, and its stance, such as crouching.
    pub oldest_from: Tick,
}

impl ViewBounds {
    /// Returns bounds whose only limit is that the view is no later than the tick `input`.
    pub fn open(input: Tick) -> ViewBounds {
        ViewBounds { input, waited: 0, earliest: ViewTime(0), latest: input.into(), oldest_from: Tick(0) }
    }
}

/// The limits on how far into the past a shot is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("max unlag", "backtracking"))]
pub struct ViewPolicy {
    /// The longest rewind for any player, in subticks. A tick has 256 subticks.
    window: i64,
    /// The rewind that is allowed on top of a player's round-trip time, in subticks.
    allowance: i64,
    bounds: Option<ViewBounds>,
}

impl Default for ViewPolicy {
    /// Returns a policy with a window of 500 ms and an allowance of 200 ms.
    fn default() -> Self {
        ViewPolicy::new(Duration::from_millis(500), Duration::from_millis(200))
    }
}

impl ViewPolicy {
    /// The longest window that a [`History`](super::History) can serve, in milliseconds.
    pub const MAX_WINDOW_MS: u32 = (HISTORY_TICKS as u32 - 1) * 1000 / 60;

    /// Returns a policy under which a view may be no older than `window`, and no older than the shooter's round-trip
    /// time plus `allowance`. The allowance covers the interpolation delay, the time by which a client sends its inputs
    /// ahead of the server's tick, and resends. A window of zero turns lag compensation off, and a window over
    /// [`MAX_WINDOW_MS`](Self::MAX_WINDOW_MS) is reduced to that limit.
    pub fn new(window: Duration, allowance: Duration) -> ViewPolicy {
        let window = window.min(Duration::from_millis(ViewPolicy::MAX_WINDOW_MS.into()));
        ViewPolicy { window: subticks_in(window), allowance: subticks_in(allowance), bounds: None }
    }

    /// Returns the same policy with further limits for one input.
    pub fn within(self, bounds: ViewBounds) -> ViewPolicy {
        ViewPolicy { bounds: Some(bounds), ..self }
    }

    /// Returns the longest lag, in subticks, that is allowed for a player whose round-trip time is `rtt`.
    pub(crate) fn longest_lag(&self, rtt: Duration) -> i64 {
        subticks_in(rtt) + self.allowance
    }

    /// Decides which view to use at tick `now` for an input that `claimed` a view. `rtt` is the shooter's round-trip
    /// time. Call this for every input, with or without a shot, and pass each ruling's [`floor`](Ruling::floor) as the
    /// `floor` of the next call. For a player's first input, pass `ViewTime::default()`.
    pub fn rule(&self, claimed: View, now: Tick, rtt: Duration, floor: ViewTime) -> Ruling {
        let bounds = self.bounds.unwrap_or(ViewBounds::open(now));
        let time = claimed.time();
        let present = ViewTime::from(now);
        let input_tick = bounds.input.min(now);
        let window_start = ViewTime(present.0 - self.window);
        let latency_start = ViewTime(present.0 - i64::from(bounds.waited) * SUBTICKS - self.longest_lag(rtt));
        let capped = time.min(bounds.latest).min(input_tick.into());

        let mut used = capped;
        let mut clamp = None;
        let mut broken = 0;
        if time > bounds.latest && bounds.latest < input_tick.into() {
            clamp = Some(Clamp::Stray);
            broken |= Clamp::Stray.bit();
        }
        let is_future = claimed.to() > input_tick;
        if is_future {
            clamp = Some(Clamp::Future);
            broken |= Clamp::Future.bit();
        }
        // If two bounds are equally tight, the ruling names the first in this list.
        let lower_bounds = [
            (Clamp::Window, window_start),
            (Clamp::Latency, latency_start),
            (Clamp::Stray, bounds.earliest),
            (Clamp::Backwards, floor),
        ];
        for (bound, earliest) in lower_bounds {
            broken |= if time < earliest { bound.bit() } else { 0 };
            if used < earliest {
                used = earliest.min(present);
                clamp = Some(bound);
            }
        }
        // A cheat may send an input late, with a view from after the input's own tick. The lower bounds still decide
        // which view is used, but the ruling names the false claim.
        if is_future && input_tick < now {
            clamp = Some(Clamp::Future);
        }
        if clamp.is_none() {
            clamp = self.bound_broken_by_earlier_tick(
                claimed,
                [window_start.tick(), latency_start.tick(), bounds.oldest_from],
                now,
            );
            broken = clamp.map_or(broken, Clamp::bit);
        }
        // The next floor does not depend on `window_start`, which only moves forwards and is checked in every call.
        // That lets a recording be judged again with another window.
        let floor = capped.max(latency_start).max(bounds.earliest).max(floor).min(present);
        Ruling { claimed, used: if clamp.is_some() { View::at(used) } else { claimed }, clamp, floor, broken }
    }

    /// Returns the first bound that `claimed.from()` breaks, if any. That tick is the earlier of the two ticks that the
    /// view interpolates between. A view that spans many ticks can start too far back even though its interpolated time
    /// is allowed. `oldest` holds the oldest ticks that the window, the latency and the player's recent lag allow, in
    /// that order.
    fn bound_broken_by_earlier_tick(&self, claimed: View, oldest: [Tick; 3], now: Tick) -> Option<Clamp> {
        if now.since(claimed.from()) >= HISTORY_TICKS as i64 {
            return Some(Clamp::Window);
        }
        let mut bounds = [Clamp::Window, Clamp::Latency, Clamp::Stray].into_iter().zip(oldest);
        bounds.find(|&(_, oldest)| claimed.from() < oldest).map(|(bound, _)| bound)
    }
}

/// The decision of a [`ViewPolicy`] on a claimed view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    /// The view that the client sent.
    pub claimed: View,
    /// The view that the server judges the shot against.
    pub used: View,
    /// The main reason why the claimed view was replaced, or `None` if the claimed view was accepted.
    pub clamp: Option<Clamp>,
    /// The earliest time that the view of this client's next input may have.
    pub floor: ViewTime,
    /// A bit for each bound that the claimed view broke.
    pub(crate) broken: u8,
}

impl Ruling {
    /// Returns every bound that the claimed view broke.
    pub fn broken(&self) -> impl Iterator<Item = Clamp> + use<> {
        let broken = self.broken;
        Clamp::ALL.into_iter().filter(move |&bound| broken & bound.bit() != 0)
    }
}
