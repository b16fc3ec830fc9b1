//! How far into the past a shooter is believed.

use std::time::Duration;

use super::HISTORY_TICKS;
use crate::time::{SUBTICKS, Tick, View, ViewTime, subticks_in};

/// A bound that a claimed view broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Clamp {
    /// It had not happened yet, or not by the tick of its input.
    Future,
    /// It was older than the window.
    Window,
    /// It was older than the round trip and the allowance can explain.
    Latency,
    /// It was earlier than the view used for the previous input.
    Backwards,
    /// It was much older or newer than the shooter's recent views, for the tick of its input.
    Stray,
}

impl Clamp {
    /// The order is part of the wire and of recordings.
    pub(crate) const ALL: [Clamp; 5] = [Clamp::Future, Clamp::Window, Clamp::Latency, Clamp::Backwards, Clamp::Stray];

    /// Its name in the shot log and metrics.
    pub fn name(self) -> &'static str {
        ["future", "window", "latency", "backwards", "stray"][self as usize]
    }

    pub(crate) fn code(clamp: Option<Clamp>) -> u8 {
        clamp.map_or(0, |clamp| clamp as u8 + 1)
    }

    pub(crate) fn from_code(code: u8) -> Option<Clamp> {
        Clamp::ALL.get(usize::from(code.checked_sub(1)?)).copied()
    }

    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// Further limits on the view of one input, for [`ViewPolicy::within`]. They let a server hold a player to its recent
/// lag, so that a cheat cannot pick whichever past moment suits its shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViewBounds {
    /// The input's tick. Nothing later was on screen when the input was made.
    pub input: Tick,
    /// For how many ticks the server kept the input waiting. That delay is not the network's.
    pub waited: u8,
    /// The earliest time that the view may have.
    pub earliest: ViewTime,
    /// The latest time that the view may have.
    pub latest: ViewTime,
    /// The oldest tick that the view may start from. That tick gives bodies their stances and lives.
    pub oldest_from: Tick,
}

impl ViewBounds {
    /// Returns bounds that say only that the input is for the tick `input`.
    pub fn open(input: Tick) -> ViewBounds {
        ViewBounds { input, waited: 0, earliest: ViewTime(0), latest: input.into(), oldest_from: Tick(0) }
    }
}

/// The limits on how far into the past a shot is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("max unlag", "backtracking"))]
pub struct ViewPolicy {
    window: i64,
    allowance: i64,
    bounds: Option<ViewBounds>,
}

impl Default for ViewPolicy {
    /// A window of 500 ms and an allowance of 200 ms.
    fn default() -> Self {
        ViewPolicy::new(Duration::from_millis(500), Duration::from_millis(200))
    }
}

impl ViewPolicy {
    /// The longest window that a [`History`](super::History) can serve, in milliseconds.
    pub const MAX_WINDOW_MS: u32 = (HISTORY_TICKS as u32 - 1) * 1000 / 60;

    /// No view is older than `window`, nor than the shooter's round trip plus `allowance`. The allowance covers
    /// interpolation, input lead and resends. A window of zero turns compensation off.
    pub fn new(window: Duration, allowance: Duration) -> ViewPolicy {
        let window = window.min(Duration::from_millis(ViewPolicy::MAX_WINDOW_MS.into()));
        ViewPolicy { window: subticks_in(window), allowance: subticks_in(allowance), bounds: None }
    }

    /// Returns the same policy with further limits for one input.
    pub fn within(self, bounds: ViewBounds) -> ViewPolicy {
        ViewPolicy { bounds: Some(bounds), ..self }
    }

    /// In subticks, the longest lag that a path with this round trip explains.
    pub(crate) fn longest_lag(&self, rtt: Duration) -> i64 {
        subticks_in(rtt) + self.allowance
    }

    /// Decides which view to use at tick `now`. Call it for every input, with or without a shot, and pass each ruling's
    /// [`floor`](Ruling::floor) to the next call.
    pub fn rule(&self, claimed: View, now: Tick, rtt: Duration, floor: ViewTime) -> Ruling {
        let bounds = self.bounds.unwrap_or(ViewBounds::open(now));
        let (time, present, made) = (claimed.time(), ViewTime::from(now), bounds.input.min(now));
        let window = ViewTime(present.0 - self.window);
        let latency = ViewTime(present.0 - i64::from(bounds.waited) * SUBTICKS - self.longest_lag(rtt));
        let capped = time.min(bounds.latest).min(made.into());

        let (mut used, mut clamp, mut broken) = (capped, None, 0);
        if time > bounds.latest && bounds.latest < made.into() {
            (clamp, broken) = (Some(Clamp::Stray), Clamp::Stray.bit());
        }
        let is_future = claimed.to() > made;
        if is_future {
            (clamp, broken) = (Some(Clamp::Future), broken | Clamp::Future.bit());
        }
        // Of two that are equally tight, the first is named.
        let lower = [
            (Clamp::Window, window),
            (Clamp::Latency, latency),
            (Clamp::Stray, bounds.earliest),
            (Clamp::Backwards, floor),
        ];
        for (bound, earliest) in lower {
            broken |= if time < earliest { bound.bit() } else { 0 };
            if used < earliest {
                (used, clamp) = (earliest.min(present), Some(bound));
            }
        }
        // An input that was held back and given a later view is put wherever its lateness allows, and named for the lie.
        if is_future && made < now {
            clamp = Some(Clamp::Future);
        }
        if clamp.is_none() {
            clamp = self.stretched(claimed, [window.tick(), latency.tick(), bounds.oldest_from], now);
            broken = clamp.map_or(broken, Clamp::bit);
        }
        // The window is left out of the floor. It only ever moves forwards, so this changes no ruling, and it lets a
        // recording be judged again with another window.
        let floor = capped.max(latency).max(bounds.earliest).max(floor).min(present);
        Ruling { claimed, used: if clamp.is_some() { View::at(used) } else { claimed }, clamp, floor, broken }
    }

    /// The bound that a view's earlier tick breaks, though its time breaks none.
    fn stretched(&self, claimed: View, oldest: [Tick; 3], now: Tick) -> Option<Clamp> {
        if now.since(claimed.from()) >= HISTORY_TICKS as i64 {
            return Some(Clamp::Window);
        }
        let mut bounds = [Clamp::Window, Clamp::Latency, Clamp::Stray].into_iter().zip(oldest);
        bounds.find(|&(_, oldest)| claimed.from() < oldest).map(|(bound, _)| bound)
    }
}

/// What a [`ViewPolicy`] made of a claimed view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    /// The view that the client sent.
    pub claimed: View,
    /// The view to judge by.
    pub used: View,
    /// The bound that decided `used`, if it is not `claimed`.
    pub clamp: Option<Clamp>,
    /// The earliest view that this client's next input may use.
    pub floor: ViewTime,
    pub(crate) broken: u8,
}

impl Ruling {
    /// Every bound that the claimed view broke.
    pub fn broken(&self) -> impl Iterator<Item = Clamp> + use<> {
        let broken = self.broken;
        Clamp::ALL.into_iter().filter(move |&bound| broken & bound.bit() != 0)
    }
}
