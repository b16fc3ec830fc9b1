//! Identifies the moment of the past that a client has on screen.
//!
//! A client draws other players by interpolating between two snapshots, and sends that [`View`] with its inputs and
//! shots. For lag compensation, the server rebuilds the same picture from its history.

use super::{SUBTICKS, Tick};

/// A moment on the clock of a room (one running game), in subticks of 1/256 tick. A tick is 1/60 s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ViewTime(pub(crate) i64);

impl ViewTime {
    /// Returns the last tick at or before this moment. A moment before tick 0 gives tick 0.
    pub fn tick(self) -> Tick {
        Tick((self.0.max(0) / SUBTICKS) as u64)
    }

    /// Returns how far past [`tick`](Self::tick) this moment is, in 256ths of a tick.
    pub fn fraction(self) -> u8 {
        (self.0.max(0) % SUBTICKS) as u8
    }

    /// Returns this moment moved by `ticks`, which may be negative or fractional.
    pub fn shifted(self, ticks: f32) -> ViewTime {
        ViewTime(self.0.saturating_add((ticks * SUBTICKS as f32) as i64))
    }

    /// Returns the number of ticks from `earlier` to this moment.
    pub fn since(self, earlier: ViewTime) -> f64 {
        self.0.saturating_sub(earlier.0) as f64 / SUBTICKS as f64
    }
}

impl From<Tick> for ViewTime {
    fn from(tick: Tick) -> Self {
        ViewTime((tick.0 as i64).saturating_mul(SUBTICKS))
    }
}

/// The picture that a client drew: the ticks of two snapshots, and the fraction of the way between them.
///
/// After a lost snapshot the two ticks are not neighbours, so a bare timestamp would name a different picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias("interpolation time", "render time"))]
pub struct View {
    from: Tick,
    /// The number of ticks from the earlier snapshot to the later snapshot.
    span: u8,
    /// The interpolation fraction, in 256ths of the span.
    fraction: u8,
}

impl View {
    /// The most ticks that a view may interpolate across.
    pub const MAX_SPAN: u8 = 12;

    /// Returns the view that is `fraction`/256 of the way from `from` to `to`. Returns `None` if `to` is before `from`,
    /// or more than [`MAX_SPAN`](Self::MAX_SPAN) ticks after `from`.
    pub fn new(from: Tick, to: Tick, fraction: u8) -> Option<View> {
        let span = u8::try_from(to.since(from)).ok().filter(|&span| span <= View::MAX_SPAN)?;
        Some(View { from, span, fraction: if span == 0 { 0 } else { fraction } })
    }

    /// Returns the view that shows `time` by interpolating between neighbouring ticks.
    pub fn at(time: impl Into<ViewTime>) -> View {
        let time = time.into();
        View { from: time.tick(), span: u8::from(time.fraction() != 0), fraction: time.fraction() }
    }

    /// Returns the tick of the earlier snapshot.
    pub fn from(self) -> Tick {
        self.from
    }

    /// Returns the tick of the later snapshot.
    pub fn to(self) -> Tick {
        self.from + u64::from(self.span)
    }

    /// Returns how far the view is from the earlier tick to the later tick, in 256ths.
    pub fn fraction(self) -> u8 {
        self.fraction
    }

    /// Returns the moment that the view shows.
    pub fn time(self) -> ViewTime {
        ViewTime(ViewTime::from(self.from).0.saturating_add(i64::from(self.span) * i64::from(self.fraction)))
    }

    /// Returns the moment that the view shows, in fractional ticks since tick 0.
    pub(crate) fn in_ticks(self) -> f64 {
        self.time().since(ViewTime::default())
    }

    /// Returns the number of ticks between the two snapshots.
    pub(crate) fn span(self) -> u8 {
        self.span
    }

    /// Returns a view with the same span and fraction, `ticks` later.
    pub(crate) fn later(self, ticks: u64) -> View {
        View { from: self.from + ticks, ..self }
    }
}
